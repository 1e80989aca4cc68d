"""An episode of any environment that Gymnasium makes."""

import weakref
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from operator import methodcaller
from typing import Any, Self

import gymnasium as gym
import numpy as np

from silver_core.agents import environments, tally
from silver_core.agents.environments.faults import EnvironmentFault, ReplayError
from silver_core.agents.environments.global_chance import GlobalChance
from silver_core.agents.environments.taps import Tap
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
        pictures = pictures or (spec.atari and bool(spec.objects))  # any other tap has its picture anyway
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
        self._edits: list[tuple[int, Callable[[Any], None]]] = []
        """What else was done to it, each after so many steps, which a replay must do too."""
        if self.tap:
            self.tap.retouch = self.tap.log = None
        self._chance = self._chance_from(seed)
        with self._chance:
            self.observation = self._env.reset(seed=seed)[0]
        self._sight(spec.objects)
        self.steps_per_second = self._env.metadata.get("render_fps") or 30

    def _chance_from(self, seed: int) -> AbstractContextManager[None]:
        return GlobalChance(seed) if self._spec.quirks and self._spec.quirks.global_chance else nullcontext()

    def _play_unwatched(self, recording: Recording) -> None:
        with self._chance_from(recording.seed):
            self._env.reset(seed=recording.seed)
            for action in recording.actions:
                self._env.step(action)
        tally.count(played=len(recording.actions))

    def _recording(self) -> Recording:
        return Recording(self.seed, np.array(self._actions))

    def step(self, action: np.ndarray) -> float:
        with self._chance:
            self.observation, reward, self.terminated, truncated, _ = self._env.step(action)
        self.over = self.terminated or truncated
        self._actions.append(action)
        self.steps += 1
        tally.count(played=1)
        self._sight(self._spec.objects)
        return reward

    def picture(self) -> np.ndarray | None:
        return self._env.picture()

    def frames(self) -> tuple[np.ndarray, ...]:
        return self.tap.frames() if self.tap else super().frames()

    @property
    def tap(self) -> Tap | None:
        """Where the raw screen beneath the wrappers is read and altered. None if there is none."""
        return self._env.tap

    def wrappers(self) -> Snapshot:
        """All that lies above the tap, as it stands. It is restored with another `tap`."""
        return Snapshot.of(self._env, tap=self.tap)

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
        self._edits.append((self.steps, methodcaller("_reseed", seed)))

    def _copied_env(self) -> environments.FlatEnv:
        return Snapshot.of(self._env).restore()

    def _copied(self) -> Self:
        twin = copy(self)
        twin._env = self._copied_env()
        # A copy shares windows and fonts with its original, so it is neither closed nor lent again.
        twin._release = weakref.finalize(twin, lambda: None)
        twin._chance, twin._actions, twin._edits = copy(self._chance), [*self._actions], [*self._edits]
        return twin

    def _replayed(self) -> "GymEpisode":
        twin = type(self)(self._spec, self.seed, self._pictures, self._earlier)
        edits = defaultdict(list)
        for step, edit in self._edits:
            edits[step].append(edit)
        for step in range(self.steps + 1):
            for edit in edits[step]:
                edit(twin)
            if step < self.steps and not twin.over:
                twin.step(self._actions[step])
        if (twin.steps, twin.fingerprint) != (self.steps, self.fingerprint):
            raise ReplayError.differing(self._spec, self.seed, self.steps, "observation")
        return twin

    @property
    def replays_to_fork(self) -> bool:
        key = (self._env.source, self._pictures)
        if key not in _COPIES_FAITHFULLY:
            _COPIES_FAITHFULLY[key] = _copies_faithfully(type(self)(self._spec, 0, self._pictures))
        return not _COPIES_FAITHFULLY[key]

    def fork(self, seed: int | None = None) -> "GymEpisode":
        environments.check_replayable(self._spec)
        try:
            twin = self._replayed() if self.replays_to_fork else self._copied()
        except UncopyableError:
            twin = self._replayed()
        if seed is not None:
            twin._reseed(seed)
        return twin


def _played(episode: GymEpisode, actions: Sequence[np.ndarray]) -> list[tuple[float, int]]:
    return [(episode.step(action), episode.fingerprint) for action in actions if not episode.over]


def _copies_faithfully(original: GymEpisode) -> bool:
    """Whether a copy plays on as its original does, and leaves it alone. State kept in a closure or a module fails."""
    rng = np.random.default_rng(0)
    actions = [environments.random_action(original._spec, rng) for _ in range(PROBE_STEPS)]
    try:
        _played(original, actions[:2])
        expected = _played(original._replayed(), actions)
        return _played(original._copied(), actions) == expected == _played(original, actions)
    except (UncopyableError, EnvironmentFault):
        return False
