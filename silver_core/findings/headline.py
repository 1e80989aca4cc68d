"""Choosing a run's findings, and the headline that they add up to. It claims only what has been tested so far."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from silver_core.account.account import Account, account_of
from silver_core.account.plain_rule import has_figures, plain_rule
from silver_core.account.summary import figures, introduction, repeats_routes
from silver_core.concepts.wording import PlainWords, wording_of
from silver_core.diagnosis.records import DIAGNOSIS, Diagnosis, diagnosis_of
from silver_core.findings.finding import Finding
from silver_core.findings.of_account import Dependence, MeanReturn, Route, Simplicity, Tendency
from silver_core.findings.of_diagnosis import Failing, Fragility, Mending, Shortcut, diagnosis_findings
from silver_core.findings.of_objects import Blindness, ObjectReport
from silver_core.findings.parts import parts_of
from silver_core.runs.run import Run

FEWEST, MOST = 3, 5
_READING_ORDER = (MeanReturn, Blindness, Route, Shortcut, Tendency, Dependence, Failing, Mending, Fragility, Simplicity)
_OWN_TERMS = PlainWords(
    terms={
        "episode": "An episode is one whole game.",
        "test episode": "Test episodes were set aside to check what we found.",
    }
)
Kind = TypeVar("Kind", bound=Finding)


def _account_findings(account: Account) -> list[Finding]:
    found: list[Finding] = [Simplicity(account)]
    if repeats_routes(account):
        found.append(Route(account))
    if rule := plain_rule(account):
        found.append(Tendency(account, rule))
    if (dependence := Dependence(account)).effects:
        found.append(dependence)
    return found + [Blindness(account, effect) for effect in dependence.effects if effect.unseen]


def _rank(finding: Finding) -> int:
    """Lower for what a researcher would least want left out."""
    if isinstance(finding, Failing):
        return 0 if finding.verdict == "avoidably" else 2
    if isinstance(finding, Dependence):
        return 1 if finding.clause else 5
    ranks: dict[type, int] = {Tendency: 3, Fragility: 4}
    return ranks.get(type(finding), 0)


@dataclass(frozen=True, eq=False)
class Findings:
    """At least one of the account and the diagnosis is there."""

    run: Run
    account: Account | None
    diagnosis: Diagnosis | None

    @cached_property
    def chosen(self) -> list[Finding]:
        """In the order in which they are read."""
        found = _account_findings(self.account) if self.account else []
        found += diagnosis_findings(self.run, self.diagnosis) if self.diagnosis else []
        if self.account and len(found) < FEWEST:
            found.append(MeanReturn(self.account))
        kept = sorted(found, key=_rank)[:MOST]
        return sorted(kept, key=lambda finding: _READING_ORDER.index(type(finding)))

    def of_kind(self, kind: type[Kind]) -> Kind | None:
        return next((finding for finding in self.chosen if isinstance(finding, kind)), None)

    def _stands_alone(self, words: str) -> bool:
        """Whether the words can be read first: they hold no figure, and no term that needs explaining."""
        return bool(words) and not has_figures(words) and not wording_of(self.run.card.env).explanations([words])

    def _habit(self) -> str:
        """What it does, as a clause. A route counts as memorised only if no simple rule produces it."""
        simplicity = self.of_kind(Simplicity)
        verdict = simplicity and simplicity.verdict
        if (route := self.of_kind(Route)) and verdict != "simple":
            memorised = simplicity and verdict == "not off its route" and not simplicity.doubt
            return "has memorised a route" if memorised else route.clause
        clauses = [finding.clause for finding in (self.of_kind(Tendency), self.of_kind(Dependence), route) if finding]
        return next(filter(self._stands_alone, clauses), "")

    def _fault(self) -> str:
        """What is wrong with it, as a clause."""
        failing = self.of_kind(Failing)
        avoidable = failing if failing and failing.verdict == "avoidably" else None
        faults = (self.of_kind(Blindness), avoidable, self.of_kind(Shortcut), self.of_kind(Mending))
        return next((fault.clause for fault in faults if fault and self._stands_alone(fault.clause)), "")

    @cached_property
    def headline(self) -> str:
        """One sentence without figures, made only of the chosen findings."""
        shortcut, simplicity, failing = self.of_kind(Shortcut), self.of_kind(Simplicity), self.of_kind(Failing)
        if shortcut and not self.of_kind(Route):
            return shortcut.headline
        habit, fault = self._habit(), self._fault()
        if fault:
            return f"It {habit}, and {fault}." if habit else f"It {fault}."
        if simplicity is None:
            assert failing is not None
            return failing.claim
        if not habit:
            return simplicity.claim
        if simplicity.doubt:
            return f"It {habit}; {simplicity.doubt}."
        endings = {
            "simple": f"and is well described by {simplicity.rules}",
            "not off its route": f"and follows no simple rule away from {'it' if 'route' in habit else 'its route'}",
            "untested off its route": "and is untested away from it",
            "none": "but we could not find a simple account of all its moves",
        }
        return f"It {habit}, {endings[simplicity.verdict]}."

    @cached_property
    def setting(self) -> str:
        """What a newcomer must know before the findings: the game, the agent's figure, and the terms that they use."""
        told = [self.account.concepts.goal, introduction(self.account)] if self.account else []
        words = [part for finding in self.chosen for part in finding.words]
        origin = [self.objects.origin()] if self.objects else []
        terms = [*wording_of(self.run.card.env).explanations(words), *_OWN_TERMS.explanations(words)]
        return " ".join([*told, *terms, *origin])

    @cached_property
    def objects(self) -> ObjectReport | None:
        """How well the objects were found, where the findings rest on them."""
        return ObjectReport.of(self.run) if self.run.card.env.objects else None

    def lines(self) -> list[str]:
        """For a terminal."""
        told = [line for finding in self.chosen for line in (f"- {finding.claim}", f"  {finding.evidence}")]
        return [self.headline, "", self.setting, "", *told]

    def figures(self) -> dict[str, Any]:
        """As plain JSON values."""
        told = [
            {"kind": one.kind, "claim": one.claim, "evidence": one.evidence, "detail": one.detail}
            for one in self.chosen
        ]
        return {"headline": self.headline, "findings": told} | (
            {"objects": self.objects.figures()} if self.objects else {}
        )


@lru_cache(2)
def _findings(folder: Path, account: Account | None, diagnosed: int | None, objects: object) -> Findings | None:
    run = Run(folder)
    diagnosis = diagnosis_of(run)
    return Findings(run, account, diagnosis) if account or diagnosis else None


def findings_of(run: Run) -> Findings | None:
    """None until the run has been explained or diagnosed."""
    try:
        diagnosed = run.extra(DIAGNOSIS).stat().st_mtime_ns
    except FileNotFoundError:
        diagnosed = None
    return _findings(run.folder, account_of(run), diagnosed, run.card.env.objects)


def explained_figures(run: Run) -> dict[str, Any]:
    """What `silver explain --json` prints, for whichever parts the run has."""
    findings, instead = findings_of(run), ObjectReport.in_place_of_an_account(run)
    told: dict[str, Any] = {"name": run.name, "headline": None, "findings": [], "summary": [], "tree": None}
    told |= findings.figures() if findings else {}
    told |= figures(findings.account) if findings and findings.account else {}
    told |= instead.fallback_figures() if instead else {}
    return told | {"parts": [part.value for part in parts_of(run)], "run": run.summary()}
