"""An episode of any environment that Gymnasium makes."""

import weakref
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any

import gymnasium as gym
import numpy as np

from silver_core.agents import environments
from silver_core.agents.environments.faults import EnvironmentFault, ReplayError
from silver_core.agents.environments.global_chance import GlobalChance
from silver_core.agents.episodes.base import Episode
from silver_core.agents.episodes.recordings import Recording
from silver_core.agents.snapshots import Snapshot, UncopyableError
from silver_core.schema.cards import EnvSpec

PROBE_STEPS = 24

_COPIES_FAITHFULLY: dict[tuple[Any, bool], bool] = {}


class GymEpisode(Episode):
    _env: environments.FlatEnv
    _release: weakref.finalize

    def __init__(
        self, spec: EnvSpec, seed: int, pictures: bool, after: "GymEpisode | Sequence[Recording]" = ()
    ) -> None:
        """Start an episode.

        Args:
            spec: Its environment.
            seed: Given to `reset`.
            pictures: Whether it is to be drawn.
            after: For an environment whose episodes are not independent: the finished episode whose instance this
                one takes over, or the recordings of those that came before it.
        """
        self._spec, self._pictures, self.seed = spec, pictures, seed
        self._earlier: Sequence[Recording] = ()
        if isinstance(after, GymEpisode):
            after._release.detach()
            self._env, self._earlier = after._env, (*after._earlier, after._recording())
        else:
            self._env, self._earlier = environments.borrow(spec, pictures), after
            for recording in after:
                self._play_unwatched(recording)
        self._release = weakref.finalize(self, environments.give_back, self._env)
        self._actions: list[np.ndarray] = []
        self._reseeded: dict[int, int] = {}
        self._chance = self._chance_from(seed)
        with self._chance:
            self.observation = self._env.reset(seed=seed)[0]
        self.steps_per_second = self._env.metadata.get("render_fps") or 30

    def _chance_from(self, seed: int) -> AbstractContextManager[None]:
        return GlobalChance(seed) if self._spec.quirks and self._spec.quirks.global_chance else nullcontext()

    def _play_unwatched(self, recording: Recording) -> None:
        with self._chance_from(recording.seed):
            self._env.reset(seed=recording.seed)
            for action in recording.actions:
                self._env.step(action)

    def _recording(self) -> Recording:
        return Recording(self.seed, np.array(self._actions))

    def step(self, action: np.ndarray) -> float:
        with self._chance:
            self.observation, reward, self.terminated, truncated, _ = self._env.step(action)
        self.over = self.terminated or truncated
        self._actions.append(action)
        self.steps += 1
        return reward

    def picture(self) -> np.ndarray | None:
        return self._env.picture()

    def close(self) -> None:
        self._release()

    def pose(self, observation: np.ndarray) -> bool:
        """Put the environment in the state that gives this observation, if its state simply is its observation."""
        state = getattr(self._env.unwrapped, "state", None)
        if state is None or np.shape(state) != observation.shape or not np.allclose(state, self.observation):
            return False
        self._env.unwrapped.state = self.observation = observation  # type: ignore[attr-defined]
        return True

    def _reseed(self, seed: int) -> None:
        self._env.unwrapped.np_random = gym.utils.seeding.np_random(seed)[0]
        self._chance = self._chance_from(seed)
        self._reseeded[self.steps] = seed

    def _copied(self) -> "GymEpisode":
        twin = copy(self)
        twin._env = Snapshot.of(self._env).restore()
        # A copy shares windows and fonts with its original, so it is neither closed nor lent again.
        twin._release = weakref.finalize(twin, lambda: None)
        twin._chance, twin._actions, twin._reseeded = copy(self._chance), [*self._actions], {**self._reseeded}
        return twin

    def _replayed(self) -> "GymEpisode":
        twin = GymEpisode(self._spec, self.seed, self._pictures, self._earlier)
        for step in range(self.steps + 1):
            if step in self._reseeded:
                twin._reseed(self._reseeded[step])
            if step < self.steps and not twin.over:
                twin.step(self._actions[step])
        if (twin.steps, twin.fingerprint) != (self.steps, self.fingerprint):
            raise ReplayError.differing(self._spec, self.seed, self.steps, "observation")
        return twin

    def fork(self, seed: int | None = None) -> "GymEpisode":
        environments.check_replayable(self._spec)
        key = (self._env.source, self._pictures)
        if key not in _COPIES_FAITHFULLY:
            _COPIES_FAITHFULLY[key] = _copies_faithfully(self._spec, self._pictures)
        try:
            twin = self._copied() if _COPIES_FAITHFULLY[key] else self._replayed()
        except UncopyableError:
            twin = self._replayed()
        if seed is not None:
            twin._reseed(seed)
        return twin


def _played(episode: GymEpisode, actions: Sequence[np.ndarray]) -> list[tuple[float, int]]:
    return [(episode.step(action), episode.fingerprint) for action in actions if not episode.over]


def _copies_faithfully(spec: EnvSpec, pictures: bool) -> bool:
    """Whether a copy plays on as its original does, and leaves it alone. State kept in a closure or a module fails."""
    rng = np.random.default_rng(0)
    actions = [environments.random_action(spec, rng) for _ in range(PROBE_STEPS)]
    original = GymEpisode(spec, 0, pictures)
    try:
        _played(original, actions[:2])
        expected = _played(original._replayed(), actions)
        return _played(original._copied(), actions) == expected == _played(original, actions)
    except (UncopyableError, EnvironmentFault):
        return False
