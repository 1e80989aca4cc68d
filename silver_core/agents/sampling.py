"""Sampling a stochastic policy's actions. The draws follow from the episode's seed and the step alone.

So a moment that is replayed, forked or altered meets the same draw, and only a change in the policy's answer changes
its action (the Gumbel-max model of Oberst and Sontag, 2019).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_STREAM = 0x5A3C
"""Keeps these draws apart from the environment's, which has the same seed."""


class Draw(NamedTuple):
    """Which random numbers a decision gets."""

    seed: int
    step: int

    def generator(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, _STREAM, self.step])


def sampled_actions(probabilities: np.ndarray, draws: Sequence[Draw]) -> np.ndarray:
    """An action's index for each row of probabilities."""
    waits = np.array([draw.generator().standard_exponential(probabilities.shape[1]) for draw in draws])
    return (probabilities / waits).argmax(axis=1)


def standard_noise(controls: int, draws: Sequence[Draw]) -> np.ndarray:
    """(draws, controls) float32: standard normal numbers."""
    return np.array([draw.generator().standard_normal(controls, np.float32) for draw in draws])
