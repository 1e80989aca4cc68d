"""What is stored of an episode, which is enough to play it again and to tell whether it came out the same."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from silver_core.agents.episodes.base import Episode
from silver_core.schema.arrays import Evaluation, Rollouts


def _unknown() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Recording:
    seed: int
    actions: np.ndarray
    """Those that were carried out."""
    fingerprints: np.ndarray = field(default_factory=_unknown)
    """Of the observation before each action. Empty where they were not stored."""
    rewards: np.ndarray = field(default_factory=_unknown)
    """Empty where they were not stored."""
    total: float | None = None
    """The return, of an episode that was played to its end."""
    source: tuple[Rollouts | Evaluation, int] | None = None
    """The episodes that it was played among, and its number there."""

    @classmethod
    def of(cls, played: Rollouts | Evaluation, number: int) -> Self:
        """The recording of the episode with that number."""
        first = int(played.lengths[:number].sum())
        rows = slice(first, first + int(played.lengths[number]))
        rewards = played.rewards[rows] if isinstance(played, Rollouts) else _unknown()
        total = rewards.sum(dtype=np.float64) if isinstance(played, Rollouts) else played.returns[number]
        seed = int(played.seeds[number])
        return cls(seed, played.executed[rows], played.fingerprints[rows], rewards, float(total), (played, int(number)))

    def earlier(self) -> list["Recording"]:
        """The episodes that were played before it."""
        return [self.of(self.source[0], number) for number in range(self.source[1])] if self.source else []

    def state_differs(self, episode: Episode) -> str | None:
        """What of an episode, about to take one of the recorded actions, is not as it was. None if nothing is."""
        if episode.over:
            return "length" if self.total is not None else None
        if len(self.fingerprints) and episode.fingerprint != self.fingerprints[episode.steps]:
            return "observation"
        return None

    def outcome_differs(self, episode: Episode, reward: float, total: float) -> str | None:
        """The same, for an episode that has just earned `reward`, and `total` in all."""
        if len(self.rewards) and np.float32(reward) != self.rewards[episode.steps - 1]:
            return "reward"
        if episode.steps < len(self.actions) or self.total is None:
            return None
        if not episode.over:
            return "length"
        return None if np.isclose(total, self.total, rtol=1e-4, atol=1e-3) else "return"
