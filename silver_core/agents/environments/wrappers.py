"""Wrappers that need no trust: a few of Gymnasium's, and ones that act as RL Zoo's and Stable-Baselines3's do."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from silver_core.agents.environments.atari_wrappers import atari_preprocessing, sb3_atari_wrapper
from silver_core.agents.environments.names import minigrid_view
from silver_core.errors import unknown
from silver_core.files import trust
from silver_core.schema.env_setup import Wrapper

MOST_REMEMBERED = 64


def _count(value: Any) -> int:
    if not isinstance(value, int) or not 1 <= value <= MOST_REMEMBERED:
        raise ValueError(f"a number of steps must be from 1 to {MOST_REMEMBERED}")
    return value


def _box(env: gym.Env) -> spaces.Box:
    if not isinstance(env.observation_space, spaces.Box):
        raise TypeError(f"the wrapper needs a Box observation, not {type(env.observation_space).__name__}")
    return env.observation_space


def _unbounded(size: int) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, (size,))


def _earlier(names: Sequence[str], steps: int) -> list[str]:
    return [f"{name} {steps} step{'s' * (steps > 1)} ago" if steps else name for name in names]


def _through_time(names: Sequence[str], steps: int) -> list[str]:
    """Names for whole observations laid one after another, the oldest first."""
    return [name for ago in reversed(range(steps)) for name in _earlier(names, ago)]


class FrameStack(gym.Wrapper):
    """As VecFrameStack: the latest observations joined along their last axis, after `padding` at an episode's start."""

    def __init__(self, env: gym.Env, n_stack: int, padding: float | list[float] = 0.0) -> None:
        super().__init__(env)
        self._one = _box(env)
        self._frames: deque[np.ndarray] = deque(maxlen=_count(n_stack))
        self._padding = [np.resize(padding, self._one.shape).astype(self._one.dtype)] * n_stack
        low = np.concatenate([self._one.low] * n_stack, axis=-1)
        high = np.concatenate([self._one.high] * n_stack, axis=-1)
        self.observation_space = spaces.Box(low, high, dtype=self._one.dtype.type)

    def _stacked(self, observation: np.ndarray) -> np.ndarray:
        self._frames.append(np.array(observation))
        return np.concatenate(self._frames, axis=-1)

    def reset(self, **options: Any) -> tuple[np.ndarray, dict]:
        observation, info = self.env.reset(**options)
        self._frames.extend(self._padding)
        return self._stacked(observation), info

    def step(self, action: Any) -> Any:
        observation, *rest = self.env.step(action)
        return self._stacked(observation), *rest

    def renamed(self, names: Sequence[str]) -> list[str]:
        frames = np.reshape(_through_time(names, len(self._padding)), (-1, *self._one.shape))
        return np.concatenate(frames, axis=-1).ravel().tolist()


class TimeFeature(gym.Wrapper):
    """As sb3-contrib's TimeFeatureWrapper: adds the share of the episode's steps that is left."""

    def __init__(self, env: gym.Env, max_steps: int = 1000, test_mode: bool = False) -> None:
        super().__init__(env)
        self.observation_space = _unbounded(_box(env).shape[0] + 1)
        self._limit = (env.spec.max_episode_steps if env.spec else None) or max_steps
        self._frozen = test_mode
        self._steps = 0

    def reset(self, **options: Any) -> tuple[np.ndarray, dict]:
        self._steps = 0
        observation, info = self.env.reset(**options)
        return np.append(observation, 1.0), info

    def step(self, action: Any) -> Any:
        self._steps += not self._frozen
        observation, *rest = self.env.step(action)
        return np.append(observation, 1 - self._steps / self._limit), *rest

    def renamed(self, names: Sequence[str]) -> list[str]:
        return [*names, "time left"]


class ObservationHistory(gym.Wrapper):
    """As RL Zoo's HistoryWrapper: the latest observations, and then the latest controls."""

    def __init__(self, env: gym.Env, horizon: int = 2) -> None:
        super().__init__(FrameStack(env, horizon))
        self._horizon = horizon
        self._controls = np.zeros((horizon, *(env.action_space.shape or ())))
        self.observation_space = _unbounded(_box(self.env).shape[0] + self._controls.size)

    def reset(self, **options: Any) -> tuple[np.ndarray, dict]:
        self._controls[:] = 0
        observation, info = self.env.reset(**options)
        return np.append(observation, self._controls), info

    def step(self, action: Any) -> Any:
        self._controls = np.concatenate([self._controls[1:], [action]])
        observation, *rest = self.env.step(action)
        return np.append(observation, self._controls), *rest

    def renamed(self, names: Sequence[str]) -> list[str]:
        controls = [f"control {index + 1}" for index in range(self._controls[0].size)]
        return [*names, *_through_time(controls, self._horizon + 1)[: -len(controls)]]


class FrameSkip(gym.Wrapper):
    """As RL Zoo's: repeats each action, and adds up the rewards."""

    def __init__(self, env: gym.Env, skip: int = 4) -> None:
        super().__init__(env)
        self._skip = _count(skip)

    def step(self, action: Any) -> Any:
        total = 0.0
        for _ in range(self._skip):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class ActionSmoothing(gym.Wrapper):
    """As RL Zoo's ActionSmoothingWrapper: plays a moving average of the controls."""

    def __init__(self, env: gym.Env, smoothing_coef: float = 0.0) -> None:
        super().__init__(env)
        self._kept = float(smoothing_coef)
        self._average = 0.0

    def reset(self, **options: Any) -> tuple[np.ndarray, dict]:
        self._average = 0.0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        self._average = self._kept * self._average + (1 - self._kept) * action
        return self.env.step(self._average)


_VELOCITIES = {"CartPole": [1, 3], "MountainCar": [1], "Pendulum": [2], "LunarLander": [2, 3, 5]}


def _mask_velocity(env: Any) -> gym.Env:
    """As RL Zoo's MaskVelocityWrapper."""
    hidden = _VELOCITIES[env.unwrapped.spec.name.removesuffix("Continuous")]
    kept = ~np.isin(np.arange(_box(env).shape[0]), hidden)
    return gym.wrappers.TransformObservation(env, lambda observation: observation * kept, env.observation_space)


def _stack_observations(env: gym.Env, stack_size: int, **options: Any) -> gym.Env:
    return gym.wrappers.FrameStackObservation(env, _count(stack_size), **options)


BUILT_IN: dict[str, Callable[..., gym.Env]] = {
    "FrameStack": FrameStack,
    "TimeFeatureWrapper": TimeFeature,
    "HistoryWrapper": ObservationHistory,
    "FrameSkip": FrameSkip,
    "ActionSmoothingWrapper": ActionSmoothing,
    "MaskVelocityWrapper": _mask_velocity,
    "FrameStackObservation": _stack_observations,
    "FlattenObservation": gym.wrappers.FlattenObservation,
    "FilterObservation": gym.wrappers.FilterObservation,
    "TimeAwareObservation": gym.wrappers.TimeAwareObservation,
    "RescaleAction": gym.wrappers.RescaleAction,
    "TimeLimit": gym.wrappers.TimeLimit,
    "AtariWrapper": sb3_atari_wrapper,
    "AtariPreprocessing": atari_preprocessing,
}
_LIBRARIES = ("gym", "gymnasium", "rl_zoo3", "sb3_contrib", "utils")
"""Where the originals live. Early versions of RL Zoo called themselves utils."""


def wrapper_called(name: str, arguments: dict[str, Any]) -> Wrapper:
    """From MODULE:NAME, MODULE.NAME or a bare name. A built-in wrapper stands in for its original."""
    module, _, attribute = name.strip().replace(":", ".").rpartition(".")
    if not module or (attribute in BUILT_IN and module.split(".")[0] in _LIBRARIES):
        return Wrapper.parse({"name": attribute, "arguments": arguments}, "the wrapper")
    return Wrapper.parse({"name": f"{module}:{attribute}", "arguments": arguments}, "the wrapper")


def as_tuples(arguments: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in arguments.items()}


def wrapped(env: gym.Env, wrapper: Wrapper) -> gym.Env:
    # JSON has no tuples, and Gymnasium's wrappers take nothing else for a shape.
    shaped = wrapper.name.startswith(("gymnasium.", "AtariPreprocessing"))
    arguments = as_tuples(wrapper.arguments) if shaped else wrapper.arguments
    if ":" in wrapper.name:
        return trust.load(wrapper.name)(env, **arguments)
    if wrapper.name not in BUILT_IN:
        raise unknown("built-in wrapper", wrapper.name, BUILT_IN, "Give your own as MODULE:NAME.")
    return BUILT_IN[wrapper.name](env, **arguments)


def names_after(wrapper: Any, names: Sequence[str]) -> Sequence[str]:
    """The columns' names outside a wrapper, given those inside it. Empty where they cannot be known."""
    inner = wrapper.env.observation_space
    if type(wrapper).__module__ == "minigrid.wrappers" and type(wrapper).__name__ == "ImgObsWrapper":
        partial_view = wrapper.observation_space == wrapper.unwrapped.observation_space["image"]
        return minigrid_view(wrapper.observation_space.shape[0]) if partial_view else ()
    if isinstance(wrapper, FrameStack | TimeFeature | ObservationHistory):
        return wrapper.renamed(names)
    if isinstance(wrapper, gym.wrappers.FrameStackObservation) and isinstance(inner, spaces.Box):
        return _through_time(names, wrapper.stack_size)
    if isinstance(wrapper, gym.wrappers.TimeAwareObservation) and isinstance(inner, spaces.Box):
        return [*names, "steps taken"]
    return names if isinstance(wrapper, gym.wrappers.FlattenObservation) or wrapper.observation_space == inner else ()
