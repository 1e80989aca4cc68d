"""Stated rules for leaving people or trials out of the analysis. The export always holds everyone, with flags."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from silver_core.study.export.tidy import StudyData

FASTEST_MEDIAN_MS = 1_000
UNITS = ("participants", "trials", "ratings")


@dataclass(frozen=True)
class Rule:
    description: str
    unit: str
    """The table whose rows the rule marks."""
    marks: Callable[["StudyData"], pd.Series]

    def marked(self, data: "StudyData") -> pd.Series:
        return self.marks(data).fillna(False).astype(bool)

    def account(self, data: "StudyData") -> str:
        return f"{self.description} ({self.marked(data).sum()} of {len(getattr(data, self.unit))} {self.unit})"


def _rushed(data: "StudyData") -> pd.Series:
    medians = data.trials[data.trials.task != "practice"].groupby("participant").rt_ms.median()
    return data.participants.participant.isin(medians.index[medians < FASTEST_MEDIAN_MS])


RULES = {
    "attention": Rule("Failed an attention check", "participants", lambda d: d.participants.attention_failed > 0),
    "comprehension": Rule(
        "Failed the comprehension check twice",
        "participants",
        lambda d: (d.participants.comprehension_passed == 0) & (d.participants.comprehension_tries == 2),
    ),
    "rejoined": Rule("Withdrew and joined again", "participants", lambda d: d.participants.rejoined == 1),
    "unfinished": Rule("Did not finish", "participants", lambda d: d.participants.status != "completed"),
    "rushed": Rule("Median response time under one second", "participants", _rushed),
    "disturbed": Rule(
        "Trial shown more than once, or hidden",
        "trials",
        lambda d: (d.trials.exposures > 1) | (d.trials.hidden_ms > 0),
    ),
    "unwatched": Rule("Clips not played to the end", "ratings", lambda d: d.ratings.watched == 0),
}


def _excluded(data: "StudyData", names: Collection[str]) -> dict[str, pd.Series]:
    """For each table, the rows that a rule marks or whose participant it marks."""
    marked = {unit: pd.Series(False, getattr(data, unit).index) for unit in UNITS}
    for name in names:
        marked[RULES[name].unit] |= RULES[name].marked(data)
    people = data.participants.participant[marked["participants"]]
    return {unit: rows | getattr(data, unit).participant.isin(people) for unit, rows in marked.items()}


def with_flags(data: "StudyData", names: Collection[str]) -> "StudyData":
    """With a column for every rule, and `excluded` for the named ones together."""
    flags = {unit: {"excluded": rows} for unit, rows in _excluded(data, names).items()}
    for name, rule in RULES.items():
        flags[rule.unit][f"flag_{name}"] = rule.marked(data)
    tables = {unit: getattr(data, unit).assign(**flags[unit]) for unit in UNITS}
    return replace(data, **{unit: tables[unit].astype(dict.fromkeys(flags[unit], "Int64")) for unit in UNITS})


def apply_rules(data: "StudyData", names: Collection[str]) -> "StudyData":
    return replace(data, **{unit: getattr(data, unit)[~rows] for unit, rows in _excluded(data, names).items()})


def of_versions(data: "StudyData", numbers: Collection[int]) -> "StudyData":
    tables = {unit: getattr(data, unit) for unit in UNITS}
    return replace(data, **{unit: table[table.version.isin(numbers)] for unit, table in tables.items()})
