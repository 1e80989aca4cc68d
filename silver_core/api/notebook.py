"""A run in a notebook: its steps as a data frame, and the figures and tables of its account and diagnosis."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from silver_core.account.account import Account
from silver_core.account.shapley_view import over_concepts
from silver_core.api.printable import Printable, PrintableTable, printable_chart, printable_clip, printable_picture
from silver_core.diagnosis.failures import default_kinds
from silver_core.diagnosis.records import Diagnosis
from silver_core.errors import SilverError, unknown
from silver_core.explanations.blocks import Clip, Picture, Table
from silver_core.explanations.opening import opening
from silver_core.figures.bars import Bar, bar_chart
from silver_core.files.workspace import Workspace
from silver_core.findings.diagnosis_view import clip_still, diagnosis_view
from silver_core.findings.headline import Findings, findings_of
from silver_core.phrasing import percent
from silver_core.report.blocks import blocks_style
from silver_core.report.opening import findings_html
from silver_core.runs.run import Run
from silver_core.schema.arrays import Ending
from silver_core.schema.cards import Estimate

_OUTPUTS = {"values": "Q-value", "logits": "logit", "scores": "score", "controls": "control"}
_Named = Iterator[tuple[str, Printable]]


def _opened(run: Run | str) -> Run:
    return Run(Workspace.default().find("run", run)) if isinstance(run, str) else run


def run_steps(run: Run | str, episodes: Literal["collected", "held-out"] = "collected") -> pd.DataFrame:
    """What happened at each step of the run's episodes.

    Args:
        run: A finished run, or its name.
        episodes: The `collected` ones, whose rows match those of `run_states`, or the `held-out` ones.

    Returns:
        A row for each step: its `episode` and `step`, from 0; the episode's `seed`; the agent's `action`; the `reward`;
        the kind of any `failure` in that step; the episode's `outcome` and `episode_return`; and a column for each of
        the agent's outputs, such as `Q-value: LEFT` or `logit: LEFT`.
    """
    if episodes not in ("collected", "held-out"):
        raise unknown("kind of episodes", episodes, ("collected", "held-out"))
    run = _opened(run)
    env, played = run.card.env, run.rollouts if episodes == "collected" else run.held_out
    failure = np.full(len(played), None, object)
    for kind in reversed(default_kinds(env, run.rollouts)):
        failure[kind.happens(played)] = kind.name
    outcomes = np.array([Ending(ending).name.lower() for ending in played.endings.tolist()])
    columns = {
        "episode": played.episode_of_row,
        "step": np.arange(len(played)) - played.offsets[played.episode_of_row],
        "seed": played.seeds[played.episode_of_row],
        "action": np.array(env.choices)[played.actions],
        "reward": played.rewards,
        "failure": failure,
        "outcome": outcomes[played.episode_of_row],
        "episode_return": played.returns[played.episode_of_row],
    }
    names = [f"{_OUTPUTS[run.card.outputs]}: {action}" for action in env.action_names]
    return pd.DataFrame(columns | dict(zip(names, played.outputs.T, strict=True)))


def _table(table: Table) -> PrintableTable:
    return PrintableTable.of(pd.DataFrame(list(table.rows), columns=list(table.header)))


def _medium(run: Run, medium: Picture | Clip) -> Printable:
    return printable_picture(medium) if isinstance(medium, Picture) else printable_clip(medium, clip_still(run, medium))


def _importance(account: Account) -> Picture:
    view, title = over_concepts(account.run, account.found), "Mean absolute Shapley value"
    ranked = sorted(zip(view.importance.tolist(), view.names, view.clears.tolist(), strict=True), reverse=True)
    bars = [Bar(name, Estimate(mean=value), f"{value:.3f}", clears) for value, name, clears in ranked]
    return Picture.of(bar_chart(title, bars), title, view.floor_sentence(), "large", "svg+xml")


def _of_account(account: Account) -> _Named:
    parts = opening(account)
    yield "map", printable_picture(parts.map)
    yield "tree", printable_chart(parts.tree)
    if parts.clip:
        yield "clip", printable_clip(parts.clip, account.frame(0))
    for number, (moment, _) in enumerate(parts.rules, 1):
        if isinstance(moment, Picture):
            yield f"rule {number}", printable_picture(moment)
    rules = [
        (rule.text, percent(rule.share), rule.fidelity.words("cases") if rule.fidelity else "")
        for rule in account.rules
    ]
    yield "rules", _table(Table(header=("Rule", "Applies at", "Right in"), rows=rules))
    if parts.reliance:
        yield "importance", printable_picture(_importance(account))
        yield "ablations", _table(parts.reliance[0])
    yield "fidelity", _table(parts.fidelity[0])


def _of_diagnosis(run: Run, diagnosis: Diagnosis, account: Account | None) -> _Named:
    view = diagnosis_view(run, diagnosis, account)
    if view.map:
        yield "failure map", printable_picture(view.map)
    for group in view.groups:
        if group.clip:
            yield f"failure group {group.number}", _medium(run, group.clip.changed(caption=group.example))
    found = diagnosis.failures
    number_of = {member: number for number, group in enumerate(found.groups, 1) for member in group.members}
    rows = [
        (one.episode, one.step, one.kind, number_of[index], one.verdict, one.rescue.move if one.rescue else "")
        for index, one in enumerate(found.failures)
    ]
    header = ["episode", "step", "failure", "group", "verdict", "saving_move"]
    yield "failures", PrintableTable.of(pd.DataFrame(rows, columns=header))
    yield "variants", _table(view.variants[1])
    if view.repairs:
        yield "repair", printable_picture(view.repairs[0].chart)


@dataclass(frozen=True)
class RunAccount:
    """A run's headline and findings, which it shows in Jupyter, and its figures and tables by name."""

    _findings: Findings
    _printables: dict[str, Printable]

    @property
    def headline(self) -> str:
        return self._findings.headline

    @property
    def findings(self) -> list[dict[str, str]]:
        """Each one's `kind`, `claim`, `evidence` and `detail`."""
        return self._findings.figures()["findings"]

    @property
    def names(self) -> list[str]:
        """Of the figures and tables that this run has."""
        return list(self._printables)

    def __getitem__(self, name: str) -> Printable:
        if name not in self._printables:
            raise unknown("figure or table of this run", name, self._printables)
        return self._printables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._printables)

    def __repr__(self) -> str:
        return "\n".join(self._findings.lines())

    def _repr_html_(self) -> str:
        return str(blocks_style() + findings_html(self._findings))


def run_account(run: Run | str) -> RunAccount:
    """What `explain` and `diagnose` have found so far, to display and to save. It plays nothing.

    Args:
        run: A run that has been explained or diagnosed, or its name.
    """
    run = _opened(run)
    if (findings := findings_of(run)) is None:
        raise SilverError(f"{run.name} has no account yet. Explain or diagnose it first.")
    printables = {f"finding: {finding.kind}": _medium(run, finding.picture()) for finding in findings.chosen}
    if findings.account:
        printables |= _of_account(findings.account)
    if findings.diagnosis:
        printables |= _of_diagnosis(run, findings.diagnosis, findings.account)
    return RunAccount(findings, printables)
