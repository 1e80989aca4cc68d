"""Refining a surrogate over features by DAgger, with mistakes weighed as in VIPER (Bastani et al., 2018)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from silver_core.distill.dagger import Model, Round, dagger

MOST_AGENT_STATES = 40_000
MOST_REACHED_STATES = 20_000
REGRET_SHARE = 0.5
MOST_REGRET = 5.0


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
    """Each action's cost in each state: partly for differing from the agent, partly for the Q-value or logit lost."""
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
    """Fit a model, let it play, add the states that it reaches with the agent's labels, and fit it again.

    Args:
        boundary: The boundary states, which every round is fitted to.
        visited: The agent's own states, which every round samples.
        fit: Makes a model from labelled states and the previous round's model.
        rounds: The fewest rounds.
        most_rounds: The most rounds. Those beyond `rounds` are played only while no model has reached the `goal`.
        goal: The mean return that is good enough.
        play: Gives the states that a model reaches, and its mean return.
        rng: Draws the samples.
        report: Called with the share done.

    Returns:
        The model with the best mean return.
    """

    def fit_next(earlier: Sequence[Round[Model, Labelled]]) -> Model:
        parts = [boundary, visited.sample(MOST_AGENT_STATES, rng)]
        if earlier:
            parts.append(Labelled.join([done.reached for done in earlier]).sample(MOST_REACHED_STATES, rng))
        return fit(Labelled.join(parts), earlier[-1].model if earlier else None)

    def play_and_sample(model: Model) -> tuple[Labelled, float]:
        states, mean_return = play(model)
        return states.sample(MOST_REACHED_STATES, rng), mean_return

    def good_enough(count: int, best_return: float) -> bool:
        return count >= rounds and best_return >= goal

    tried = dagger(fit_next, play_and_sample, most_rounds=most_rounds, good_enough=good_enough, report=report)
    # Of equal returns the latest wins, since it has learned from the most states.
    return max(reversed(tried), key=lambda done: done.mean_return).model
