"""Stated rules for leaving people or trials out of the analysis. The export always holds everyone."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import pandas as pd

from silver_core.study.analysis.export import StudyData

FASTEST_MEDIAN_MS = 1_000


@dataclass(frozen=True)
class Rule:
    description: str
    unit: str
    """The table whose rows the rule marks."""
    marks: Callable[[StudyData], pd.Series]
    default: bool = False

    def marked(self, data: StudyData) -> pd.Series:
        return self.marks(data).fillna(False).astype(bool)

    def account(self, data: StudyData) -> str:
        return f"{self.description} ({self.marked(data).sum()} of {len(getattr(data, self.unit))} {self.unit})"


def _rushed(data: StudyData) -> pd.Series:
    medians = data.trials[data.trials.task != "practice"].groupby("participant").rt_ms.median()
    return data.participants.participant.isin(medians.index[medians < FASTEST_MEDIAN_MS])


RULES = {
    "attention": Rule("Failed an attention check", "participants", lambda d: d.participants.attention_failed > 0, True),
    "comprehension": Rule(
        "Failed the comprehension check twice",
        "participants",
        lambda d: (d.participants.comprehension_passed == 0) & (d.participants.comprehension_tries == 2),
        True,
    ),
    "unfinished": Rule("Did not finish", "participants", lambda d: d.participants.status != "completed"),
    "rushed": Rule("Median response time under one second", "participants", _rushed),
    "disturbed": Rule(
        "Trial shown more than once, or hidden",
        "trials",
        lambda d: (d.trials.exposures > 1) | (d.trials.hidden_ms > 0),
        True,
    ),
    "unwatched": Rule("Clips not played to the end", "ratings", lambda d: d.ratings.watched == 0, True),
}
DEFAULT_RULES = tuple(name for name, rule in RULES.items() if rule.default)


def keep_participants(data: StudyData, kept: pd.Series) -> StudyData:
    """The data of the participants marked true."""
    people = data.participants[kept]
    trials, ratings = (table[table.participant.isin(people.participant)] for table in (data.trials, data.ratings))
    return replace(data, participants=people, trials=trials, ratings=ratings)


def apply_rules(data: StudyData, names: Collection[str]) -> StudyData:
    tables = {unit: getattr(data, unit) for unit in ("participants", "trials", "ratings")}
    kept = {unit: pd.Series(True, table.index) for unit, table in tables.items()}
    for name in names:
        kept[RULES[name].unit] &= ~RULES[name].marked(data)
    thinned = replace(data, trials=data.trials[kept["trials"]], ratings=data.ratings[kept["ratings"]])
    return keep_participants(thinned, kept["participants"])
