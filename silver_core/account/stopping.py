"""When a test of the score has played enough: a group-sequential rule, with repeated confidence intervals.

A test may stop half way. Its interval there is wider, and the one at the end a little wider, so that together they
miss at most 5% of the time (Bonferroni). `benchmarks.stopping` measures that on skewed scores, and the power.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from silver_core.account.records import PlaceboContrast
from silver_core.schema.cards import Estimate
from silver_core.stats import CONFIDENCE, mean_interval

FEWEST_TRIALS, FEWEST_SAVED = 5, 2
"""An early look needs so many trials, and is worth its price only if it can save so many."""
EARLY_CONFIDENCE, LAST_CONFIDENCE = 0.99, 0.96
FAINT = 1.0
"""In standard errors. A difference below this at the early look seldom becomes clear by the last."""


def looks(most: int) -> list[int]:
    """The numbers of trials after which a test of at most so many may stop. More looks would make batches too small."""
    early = max(most // 2, FEWEST_TRIALS)
    return [early, most] if most - early >= FEWEST_SAVED else [most]


def _is_faint(differences: np.ndarray) -> bool:
    return bool(abs(differences.mean()) <= FAINT * differences.std(ddof=1) / np.sqrt(len(differences)))


@dataclass(frozen=True, eq=False)
class Look:
    """A test's scores so far, with one entry for each trial."""

    altered: np.ndarray
    placebo: np.ndarray
    unaltered: np.ndarray
    schedule: list[int]
    """Its `looks`."""
    stake: float | None
    """As `Effect.stake`."""

    @property
    def _is_last(self) -> bool:
        return len(self.altered) == self.schedule[-1]

    def _interval(self, differences: np.ndarray, stake: float | None = None) -> Estimate:
        if self._is_last:
            return mean_interval(differences, confidence=LAST_CONFIDENCE if len(self.schedule) > 1 else CONFIDENCE)
        found = mean_interval(differences, confidence=EARLY_CONFIDENCE)
        assert found.high is not None
        # A few trials that agree say nothing of a rare failure, so leave room for one in which all is lost.
        margin = max(found.high - found.mean, (stake or 0) / len(differences))
        return Estimate(mean=found.mean, low=found.mean - margin, high=found.mean + margin)

    @cached_property
    def contrast(self) -> PlaceboContrast:
        return PlaceboContrast(
            effect=self._interval(self.altered - self.unaltered, self.stake),
            placebo=self._interval(self.placebo - self.unaltered),
            excess=self._interval(self.altered - self.placebo, self.stake),
        )

    @property
    def is_settled(self) -> bool:
        """Whether the effect is clear; or is too faint to become so, and is clearly not a large loss."""
        if self._is_last or self.contrast.direction:
            return True
        faint = _is_faint(self.altered - self.unaltered) or _is_faint(self.altered - self.placebo)
        return faint and not self.contrast.may_lose_much(self.stake)
