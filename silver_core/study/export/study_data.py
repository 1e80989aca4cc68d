"""A study's tidy tables, held together."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from silver_core.study.design.tasks.base import PRACTICE

UNITS = ("participants", "trials", "ratings")
"""The tables whose rows belong to a participant."""


@dataclass(frozen=True)
class StudyData:
    participants: pd.DataFrame
    trials: pd.DataFrame
    ratings: pd.DataFrame
    items: pd.DataFrame
    versions: pd.DataFrame
    codebook: pd.DataFrame

    def tables(self) -> dict[str, pd.DataFrame]:
        return dict(vars(self))

    def without_practice(self) -> Self:
        return replace(self, trials=self.trials[self.trials.task != PRACTICE])

    def of_versions(self, numbers: Collection[int]) -> Self:
        tables = {unit: getattr(self, unit) for unit in UNITS}
        return replace(self, **{unit: table[table.version.isin(numbers)] for unit, table in tables.items()})
