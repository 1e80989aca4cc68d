"""The trials in which an ablation's effect on the score is measured: whole episodes, or stretches of long ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from silver_core.account.interventions.changes import Change
from silver_core.agents.forks import Fork
from silver_core.agents.requests import EpisodeRequest
from silver_core.runs.run import Run
from silver_core.schema.arrays import Rollouts

ATARI_STEPS, VECTOR_STEPS = 8_500, 50_000
"""About the most steps that are played under one change."""
FEWEST_EPISODES = 6
STRETCH_STEPS = 400


def _stretch_starts(held_out: Rollouts, rng: np.random.Generator) -> np.ndarray:
    """In random order. The stretches tile as few episodes as fill the budget, since each has to be replayed."""
    most, starts = ATARI_STEPS // STRETCH_STEPS, []
    for first, length in zip(held_out.offsets.tolist(), held_out.lengths.tolist(), strict=False):
        count, spare = divmod(length, STRETCH_STEPS)
        starts += (first + rng.integers(spare + 1) + STRETCH_STEPS * np.arange(count)).tolist()
        if len(starts) >= most:
            break
    return rng.permutation(starts)[:most]


@dataclass(frozen=True, eq=False)
class Trials:
    """Each is paired with a part of the held-out episodes, which shows what the agent scored there unaltered."""

    held_out: Rollouts
    starts: np.ndarray
    """The row at which each begins, in the order of playing."""
    stretch: int | None
    """The steps in each. None for whole episodes."""

    @classmethod
    def of(cls, run: Run) -> Self:
        """Stretches need cheap forks, and a run whose budgets are in steps. Any other run reports whole returns."""
        env, settings, held_out = run.card.env, run.record.settings, run.held_out
        affordable = round((ATARI_STEPS if env.pixels else VECTOR_STEPS) / held_out.lengths.mean())
        if affordable < FEWEST_EPISODES and env.standard_atari and settings.budget.evaluate:
            return cls(held_out, _stretch_starts(held_out, np.random.default_rng(settings.seed)), STRETCH_STEPS)
        return cls(held_out, held_out.offsets[:-1][: max(FEWEST_EPISODES, affordable)], None)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def episodes(self) -> int:
        """How many of the held-out episodes they draw on, from the first."""
        return int(self.held_out.episode_of_row[self.starts].max()) + 1

    @property
    def rows_forked(self) -> list[int]:
        return self.starts.tolist() if self.stretch else []

    def _totals(self, values: np.ndarray) -> np.ndarray:
        lengths = [self.stretch] * len(self) if self.stretch else self.held_out.lengths
        spans = zip(self.starts, lengths, strict=False)
        return np.array([values[start : start + length].sum(dtype=float) for start, length in spans])

    @property
    def unaltered(self) -> np.ndarray:
        """The score of each, as it was stored."""
        return self._totals(self.held_out.rewards) if self.stretch else self.held_out.returns[: len(self)]

    @property
    def stake(self) -> float:
        """The points that are won or lost in an average trial. Unlike a score, it is large in a close game too."""
        return float(self._totals(np.abs(self.held_out.rewards)).mean())

    def units_of(self, rows: np.ndarray) -> np.ndarray:
        """For an interval across held-out `rows`: the number of each one's episode, or of its stretch of that."""
        episode = self.held_out.episode_of_row[rows]
        first = self.held_out.offsets[episode]
        opening = rows - (rows - first) % self.stretch if self.stretch else first
        return np.unique(opening, return_inverse=True)[1]

    def request(self, number: int, change: Change, forks: Mapping[int, Fork]) -> EpisodeRequest:
        """One trial under a `change`, with the chance that it had unaltered. `forks` are those of `rows_forked`."""
        start = int(self.starts[number])
        seed = int(self.held_out.seeds[self.held_out.episode_of_row[start]])
        return EpisodeRequest(
            None, seed, change, origin=forks[start] if self.stretch else None, most_steps=self.stretch
        )
