"""Detours: a few random steps that take an agent off its usual route, after which it plays on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.schema.arrays import Rollouts

DETOUR_STEPS = 15


class Detour(Frozen):
    start: int = Field(ge=0)
    """The first step whose action is not the agent's."""
    actions: tuple[int, ...] | tuple[tuple[float, ...], ...]
    """For each of its steps, an action's index or the controls."""

    @property
    def end(self) -> int:
        """The step at which the agent takes over again."""
        return self.start + len(self.actions)


class DetourPlan(Document):
    detours: tuple[Detour, ...]
    """One for each episode."""


@dataclass(frozen=True, eq=False)
class OffRoute:
    """Whole episodes, each with one detour."""

    plan: DetourPlan
    episodes: Rollouts

    @cached_property
    def after_detour(self) -> np.ndarray:
        """For each step, whether its episode's detour is over. An episode that ends sooner has no such step."""
        episode = self.episodes.episode_of_row
        steps = np.arange(len(episode)) - self.episodes.offsets[episode]
        return steps >= np.array([detour.end for detour in self.plan.detours])[episode]


def beside_held_out(held_out: Rollouts, off_route: OffRoute | None) -> tuple[Rollouts, np.ndarray, np.ndarray]:
    """The held-out episodes followed by those with a detour, so that a model is asked about both at once.

    Returns:
        The episodes; for each step, whether it is held-out; and whether it follows a detour.
    """
    episodes = Rollouts.join([held_out, off_route.episodes]) if off_route else held_out
    is_held_out = np.arange(len(episodes)) < len(held_out)
    after_detour = ~is_held_out
    if off_route:
        after_detour[len(held_out) :] = off_route.after_detour
    return episodes, is_held_out, after_detour
