"""Judging a run's surrogates on its held-out episodes, and on the same episodes with a detour."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from silver_core.concepts import States
from silver_core.runs.fidelity import FairFidelity, Subsets, critical, unseen
from silver_core.runs.records import PolicyResult
from silver_core.runs.run import Run
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.detours import OffRoute, beside_held_out
from silver_core.schema.return_ranges import return_range
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Surrogate


def agreement_per_episode(surrogate: Surrogate, held_out: Rollouts) -> np.ndarray:
    states = States.of(held_out)
    acts = surrogate.act(states)
    return held_out.per_episode(
        held_out.agreement(acts) if acts.ndim > 1 else surrogate.agrees(states, held_out.actions)
    )


def fidelity_range(env: EnvSpec) -> tuple[float, float]:
    """R² has no lower limit."""
    return -np.inf if env.continuous else 0, 1


def policy_result(
    env: EnvSpec, played: Evaluation, held_out: Rollouts, surrogate: Surrogate | None = None
) -> PolicyResult:
    """The figures of a policy's evaluation episodes, and a surrogate's fidelity on all held-out states."""
    clipped_each_life = played.clipped_returns / played.lives
    result = PolicyResult(
        returns=mean_interval(played.returns, return_range(env, played.returns)),
        clipped_per_life=ratio_interval(played.clipped_returns, played.lives, return_range(env, clipped_each_life)),
    )
    if surrogate is None:
        return result
    episodes = len(played.seeds)
    return result.changed(
        first_episodes=episodes if episodes < len(held_out.seeds) else None,
        size=surrogate.size,
        of_controls=env.continuous and not surrogate.names_moves,
        fidelity=ratio_interval(agreement_per_episode(surrogate, held_out), held_out.lengths, fidelity_range(env)),
        own_fidelity=ratio_interval(played.agreed, played.labelled, fidelity_range(env))
        if played.labelled.any()
        else None,
        return_difference=mean_interval(played.returns - held_out.returns[:episodes]),
    )


@dataclass(frozen=True, eq=False)
class EvaluationStates:
    """The states on which surrogates that choose actions are judged."""

    env: EnvSpec
    collected: Rollouts
    held_out: Rollouts
    off_route: OffRoute | None
    _new_by_source: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run.card.env, run.rollouts, run.held_out, run.off_route)

    @cached_property
    def _joined(self) -> tuple[Rollouts, Subsets]:
        episodes, held_out, off_route = beside_held_out(self.held_out, self.off_route)
        ranked = held_out & (not self.env.continuous)  # controls rank no choices
        return episodes, Subsets(episodes.episode_of_row, held_out, off_route, critical(episodes.outputs, ranked))

    def _new(self, surrogate: Surrogate) -> np.ndarray:
        """Neither the observation nor the model's inputs were collected. Features alone vary in their last bit."""
        episodes, source = self._joined[0], surrogate.labels.source
        if source not in self._new_by_source:
            inputs = unseen(surrogate.read(States.of(episodes)), [surrogate.read(States.of(self.collected))])
            self._new_by_source[source] = inputs & ~np.isin(episodes.fingerprints, self.collected.fingerprints)
        return self._new_by_source[source]

    def fair_fidelity(self, surrogate: Surrogate) -> FairFidelity:
        episodes, subsets = self._joined
        acts = surrogate.act(States.of(episodes))

        def agreement(chosen: np.ndarray) -> np.ndarray:
            if acts.ndim == 1:
                return acts[chosen] == episodes.actions[chosen]
            controls = episodes.outputs[chosen]  # R² is taken against the variance of these states alone
            return 1 - ((acts[chosen] - controls) ** 2).sum(axis=1) / max(controls.var(axis=0).sum(), 1e-12)

        return subsets.fidelity(agreement, self._new(surrogate), fidelity_range(self.env))

    def result(self, surrogate: Surrogate, played: Evaluation) -> PolicyResult:
        """All the figures of a surrogate that played these evaluation episodes."""
        return policy_result(self.env, played, self.held_out, surrogate).changed(fair=self.fair_fidelity(surrogate))
