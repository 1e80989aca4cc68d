"""Answers with known effects in them, for simulated participants, for power, and for measuring error rates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

from silver_core.study.analysis.crossed import average_accuracy, shown

SLOPE_SHARE = 0.5
"""An explanation helps some people, and on some stimuli, more than others: by this share of their own SD."""


@dataclass(frozen=True)
class Spread:
    """Standard deviations, in logits."""

    person_sd: float = 0.7
    item_sd: float = 0.7

    @property
    def total_sd(self) -> float:
        return float(np.hypot(self.person_sd, self.item_sd) * np.hypot(1, SLOPE_SHARE))

    def logit(self, accuracy: float) -> float:
        """The log odds that give this accuracy on average, over all participants and stimuli."""
        return float(optimize.brentq(lambda logit: average_accuracy(logit, self.total_sd) - accuracy, -80, 80))


def deviations(trials: pd.DataFrame, spread: Spread, rng: np.random.Generator) -> np.ndarray:
    """Each trial's distance from its cell's average, for newly drawn participants and stimuli.

    Args:
        trials: With the columns `participant`, `stimulus`, `explanation` and `phase`.
        spread: How much participants and stimuli differ.
        rng: The source of the draws.
    """
    explanation = shown(trials)
    total = np.zeros(len(trials))
    for column, sd in (("participant", spread.person_sd), ("stimulus", spread.item_sd)):
        member, members = pd.factorize(trials[column])
        total += rng.normal(0, sd, len(members))[member]
        total += rng.normal(0, sd * SLOPE_SHARE, (len(members), explanation.max() + 1))[member, explanation]
    return total


def draw_correct(trials: pd.DataFrame, accuracies: np.ndarray, spread: Spread, rng: np.random.Generator) -> np.ndarray:
    """Whether each trial is answered rightly, given the true average accuracy of each trial's cell."""
    distinct, which = np.unique(accuracies, return_inverse=True)
    logits = np.array([spread.logit(accuracy) for accuracy in distinct])[which]
    return rng.random(len(trials)) < special.expit(logits + deviations(trials, spread, rng))
