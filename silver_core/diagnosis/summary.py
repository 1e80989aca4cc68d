"""A diagnosis in sentences, in tables, and as plain JSON values. Each says no more than was measured."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from silver_core.diagnosis.failures import concepts_or_moves
from silver_core.diagnosis.records import (
    FEWEST_MEMBERS,
    Diagnosis,
    FailureGroup,
    PairedReturns,
    Repair,
    VariantResult,
    last_chance,
)
from silver_core.phrasing import capitalised, counted, listed, percent, plural
from silver_core.runs.findings import points
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate
from silver_core.stats import direction, flattened

RARE = 0.1
"""What holds at no more than this share of all steps holds at "only" so many."""
FIDELITY = "Tree's fidelity"
Table = tuple[tuple[str, ...], list[tuple[str, ...]]]
"""A header and rows."""


def _some(count: int, total: int) -> str:
    return str(count) if count < total else "it" if total == 1 else "all"


_flat = partial(flattened, mean_suffix="_mean")


def _compared(comparison: PairedReturns) -> dict[str, Any]:
    return {
        "episodes": comparison.episodes,
        **_flat("return", comparison.returns),
        **_flat("change", comparison.change),
    }


def variant_verdict(variant: VariantResult) -> str:
    if variant.exposes_shortcut:
        return "Harms it, and not the control"
    if variant.harms:
        return "Harms it, and may be harder" if variant.control else "Harms it"
    return "Helps it" if direction(variant.agent.change) > 0 else "No clear change"


def repair_caveats(repair: Repair) -> list[str]:
    """What a repair's gain must be read with: how much of the play is its own, and the episodes that did not end."""
    changes = "The rule changes" if len(repair.rules) == 1 else "The rules change"
    sentences = [f"{changes} {percent(repair.overridden)} of its moves."]
    if repair.cut_short:
        sentences.append(f"We stopped {repair.cut_short} of those episodes, at twice the agent's longest.")
    return sentences


@dataclass(frozen=True)
class DiagnosisSummary:
    run: Run
    diagnosis: Diagnosis

    def _rescues(self) -> list[str]:
        found = self.diagnosis.failures
        if found.unforked:
            return [f"No other moves were tried, so none can be called avoidable. {found.unforked}"]
        avoidable, by_chance = found.judged("avoidable"), found.judged("chance")
        unsolved, examined = len(found.judged("no move found")), len(found.examined)
        scope = f"the first {examined} of them" if examined < len(found.failures) else "these" if examined > 1 else "it"
        outcomes = [f"{_some(len(avoidable), examined)} could have been avoided by another move"] if avoidable else []
        if by_chance:
            were = "was" if len(by_chance) == 1 else "were"
            outcomes.append(f"{_some(len(by_chance), examined)} {were} bad luck, which reruns often escape")
        if unsolved:
            outcomes.append(f"for {unsolved} " * (unsolved < examined) + "no single move was found that helps")
        sentences = [f"Other moves were tried before {scope}: {listed(outcomes, ', and ')}."]
        if lead := last_chance(avoidable):
            when = "The last chance came" if len(avoidable) == 1 else "The last chance typically came"
            sentences.append(f"{when} {counted(lead, 'step')} before the failure.")
        return sentences

    def failure_sentences(self) -> list[str]:
        found = self.diagnosis.failures
        episodes = counted(found.episodes, "episode")
        if not found.failures:
            return [f"It had no failure in {episodes}. {found.definition}"]
        kinds = Counter(failure.kind for failure in found.failures)
        had = listed([counted(count, kind) for kind, count in kinds.most_common()])
        return [f"In {episodes} it had {had}. {found.definition}", *self._rescues()]

    def _ungrouped(self, failures: str) -> str:
        """Why no group was found among all these failures."""
        if not concepts_or_moves(self.run.card).columns:
            return f"{self.run.card.env.title} has no concepts in which to describe its {failures}."
        if len(self.diagnosis.failures.failures) < FEWEST_MEMBERS:
            return f"It had too few {failures} to look for a pattern."
        return f"We found nothing simple that sets its {failures} apart from ordinary play."

    def group_sentence(self, group: FailureGroup, alone: bool = False) -> str:
        """What the group's failures have in common. Unless it is read `alone`, it follows the groups before it."""
        found, count = self.diagnosis.failures, len(group.members)
        kinds, total = {failure.kind for failure in found.failures}, len(found.failures)
        failures = plural(kinds.pop() if len(kinds) == 1 else "failure")
        if group.ordinary_share is None:
            if count == total:
                return self._ungrouped(failures)
            others = "One more fits" if count == 1 else f"The other {count:,} {failures} fit"
            return f"{others} none of these descriptions."
        members = f"All {total:,} {failures}" if count == total else f"{count:,} of the {total:,} {failures}"
        if group != found.groups[0]:  # its description may also fit failures of earlier groups
            members = f"At least {members}" if alone else f"Another {count:,}"
        share = percent(group.ordinary_share) if group.ordinary_share else "under 1%"
        only = "only " * (0.005 < group.ordinary_share <= RARE)
        when = f"{counted(found.lead, 'step')} earlier, " * bool(found.lead)
        return f"{members} have this in common: {when}{group.description}. That is true at {only}{share} of all steps."

    def example_sentence(self, group: FailureGroup) -> str:
        """What the group's clip shows."""
        failure = self.diagnosis.failures.failures[group.example]
        which = "It" if len(group.members) == 1 else "One of them"
        where = f"{which} came at step {failure.step:,} of examined episode {failure.episode}."
        if (rescue := failure.rescue) is None:
            return where
        held = f", held for {rescue.held} steps," if rescue.held > 1 else ""
        return (
            f"{where} Its move {counted(rescue.lead, 'step')} earlier was “{rescue.own_move}”. "
            f"With “{rescue.move}”{held} it came through {rescue.saved} of {rescue.reruns} reruns on fresh seeds, "
            f"against {rescue.saved_by_own or 'none'} when left alone."
        )

    def _fall(self, variant: VariantResult) -> str:
        return f"from {points(self.run, variant.agent.usual_return)} to {points(self.run, variant.agent.returns.mean)}"

    def variant_sentences(self) -> list[str]:
        variants, sentences = self.diagnosis.variants, []
        for variant in variants:
            if variant.exposes_shortcut and variant.control:
                control = points(self.run, variant.control.change, "+")
                control += " in the opening of each episode" * (variant.control_share < 0.9)
                sentences.append(
                    f"It relies on something that the task does not need. With “{variant.name}” its return falls "
                    f"{self._fall(variant)} over {counted(variant.agent.episodes, 'episode')}, while a simple "
                    f"control's changes by {control}."
                )
        if others := [variant for variant in variants if variant.harms and not variant.exposes_shortcut]:
            falls = listed([f"“{variant.name}” ({self._fall(variant)})" for variant in others])
            sentences.append(f"Its return{' also' * bool(sentences)} falls with {falls}, which may simply be harder.")
        return [*(sentences or ["No variant clearly lowers its return."]), *self.diagnosis.variants_left_out]

    def repair_sentence(self, repair: Repair) -> str:
        result, one = repair.result, len(repair.rules) == 1
        rules = ("One rule", "Two rules", "Three rules")[len(repair.rules) - 1]
        figures = (
            f"{points(self.run, result.usual_return)} to {points(self.run, result.returns.mean)}, a change of "
            f"{points(self.run, result.change, '+')}, on {counted(result.episodes, 'episode')} not used to choose it"
        )
        if not repair.helps:
            return f"No repair clearly helps. The best candidate takes its return from {figures}."
        lifts = f"{rules} laid over it {'lifts' if one else 'lift'} its return from {figures}."
        return " ".join([lifts, *repair_caveats(repair)])

    def repair_sentences(self) -> list[str]:
        repairs = self.diagnosis.repairs
        if repairs.skipped:
            return [f"No repair was tried. {repairs.skipped}"]
        if not repairs.found:
            return [f"No repair was found: of {counted(repairs.tried, 'candidate')}, none gained on the agent."]
        return [self.repair_sentence(repair) for repair in repairs.found]

    def variant_table(self) -> Table:
        def fidelity(estimate: Estimate | None) -> str:
            if estimate is None:
                return ""
            return f"{estimate.mean:.2f}" if self.run.card.env.continuous else percent(estimate.mean)

        header: tuple[str, ...] = ("Variant", "Episodes", "Return", "Change", "Control's change", FIDELITY, "Verdict")
        usual = (
            "As usual",
            "",
            points(self.run, self.diagnosis.agent.mean),
            "",
            "",
            fidelity(self.diagnosis.usual_fidelity),
            "",
        )
        rows: list[tuple[str, ...]] = [
            (
                capitalised(variant.name),
                f"{variant.agent.episodes}" + f" ({variant.cut_short} cut short)" * bool(variant.cut_short),
                points(self.run, variant.agent.returns.mean),
                points(self.run, variant.agent.change, "+"),
                points(self.run, variant.control.change, "+") if variant.control else "",
                fidelity(variant.fidelity),
                variant_verdict(variant),
            )
            for variant in self.diagnosis.variants
        ]
        shown = [column for column, title in enumerate(header) if self.diagnosis.tree or title != FIDELITY]
        header, *rows = (tuple(row[column] for column in shown) for row in (header, usual, *rows))
        return header, rows

    def _group_figures(self, group: FailureGroup) -> dict[str, Any]:
        verdicts = [self.diagnosis.failures.failures[index].verdict for index in group.members]
        return {
            "description": group.description,
            "count": len(verdicts),
            "examined": len(verdicts) - verdicts.count("not examined"),
            "avoidable": verdicts.count("avoidable"),
            "share_of_all_steps": group.ordinary_share,
        }

    def figures(self) -> dict[str, Any]:
        """What `silver diagnose --json` prints."""
        diagnosis, found = self.diagnosis, self.diagnosis.failures
        return {
            "name": self.run.name,
            "summary": [*self.failure_sentences(), *self.variant_sentences(), *self.repair_sentences()],
            "faults": diagnosis.faults,
            "agent": {"name": self.run.card.name, **_flat("return", diagnosis.agent)},
            "failures": {
                "definition": found.definition,
                "episodes": found.episodes,
                "count": len(found.failures),
                "examined": len(found.examined),
                "avoidable": len(found.judged("avoidable")),
                "chance": len(found.judged("chance")),
                "steps_before": found.lead,
                "groups": [self._group_figures(group) for group in found.groups],
                "not_forked": found.unforked or None,
            },
            "tree": {"name": diagnosis.tree, **_flat("fidelity", diagnosis.usual_fidelity)},
            "variants": [
                {
                    "name": variant.name,
                    **_compared(variant.agent),
                    "harms": variant.harms,
                    "shortcut": variant.exposes_shortcut,
                    **_flat("fidelity", variant.fidelity),
                    "control": _compared(variant.control) if variant.control else None,
                }
                for variant in diagnosis.variants
            ],
            "repairs": [
                {
                    "rule": " ".join(repair.rules),
                    **_compared(repair.result),
                    "helps": repair.helps,
                    "overridden": repair.overridden,
                    "rule_file": repair.text,
                }
                for repair in diagnosis.repairs.found
            ],
            "steps_played": diagnosis.steps_played,
        }
