"""Refinement: fit, play, have the agent label the states reached, and fit again.

After DAgger (Ross, Gordon and Bagnell, 2011) and VIPER (Bastani, Pu and Solar-Lezama, 2018).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from silver_core.surrogates import Surrogate

MOST_AGENT_STATES = 40_000
MOST_REACHED_STATES = 20_000
REGRET_SHARE = 0.5
MOST_REGRET = 5.0

Model = TypeVar("Model", bound=Surrogate)


@dataclass(frozen=True)
class Labelled:
    """States with the agent's outputs in them."""

    states: np.ndarray
    outputs: np.ndarray

    def sample(self, most: int, rng: np.random.Generator) -> "Labelled":
        rows = rng.permutation(len(self.states))[:most]
        return Labelled(self.states[rows], self.outputs[rows])

    @classmethod
    def join(cls, parts: list["Labelled"]) -> "Labelled":
        return cls(np.concatenate([part.states for part in parts]), np.concatenate([part.outputs for part in parts]))


def action_costs(outputs: np.ndarray) -> np.ndarray:
    """Part for differing from the agent at all, and part for the action value or logit given up."""
    regret = outputs.max(axis=1, keepdims=True) - outputs
    scaled = np.minimum(regret / (regret.mean() + 1e-12), MOST_REGRET)
    differs = np.arange(outputs.shape[1]) != outputs.argmax(axis=1, keepdims=True)
    return ((1 - REGRET_SHARE) * differs + REGRET_SHARE * scaled).astype(np.float32)


def refine(
    boundary: Labelled,
    visited: Labelled,
    fit: Callable[[Labelled, Model | None], Model],
    *,
    rounds: int,
    most_rounds: int,
    goal: float,
    play: Callable[[Model], tuple[Labelled, float]],
    rng: np.random.Generator,
    report: Callable[[float], None],
) -> Model:
    """`fit` is given the round before's model. `play` gives the states that one reaches, and its mean return.

    After `rounds`, it goes on to `most_rounds` only while no model has reached the `goal`.
    """
    reached: list[Labelled] = []
    tried: list[tuple[float, int, Model]] = []
    for round_ in range(most_rounds):
        if round_ >= rounds and max(tried)[0] >= goal:
            break
        report(round_ / most_rounds)
        parts = [boundary, visited.sample(MOST_AGENT_STATES, rng)]
        if reached:
            parts.append(Labelled.join(reached).sample(MOST_REACHED_STATES, rng))
        model = fit(Labelled.join(parts), tried[-1][2] if tried else None)
        states, mean_return = play(model)
        reached.append(states.sample(MOST_REACHED_STATES, rng))
        tried.append((mean_return, round_, model))
    return max(tried)[2]
