"""What an environment really gives once it is wrapped, which is often not what it declares."""

from collections import Counter
from typing import Any

import gymnasium as gym
import numpy as np
from ale_py import Action

from silver_core.agents.environments.flat import FlatEnv
from silver_core.agents.environments.probing import trace
from silver_core.agents.environments.spaces import MOST_COLUMNS, Layout
from silver_core.agents.environments.taps import Console, Reading, Retouch
from silver_core.schema.env_setup import ArrayForm, Source

STEPS = 12


def true_form(space: gym.Space, observation: Any, pixels: bool) -> ArrayForm | None:
    """The observation's shape and type, where its space misstates them in a way that would alter it."""
    if isinstance(observation, dict | tuple) or not (isinstance(space, gym.spaces.Box) or np.ndim(observation)):
        return None
    given = np.asarray(observation)
    if given.dtype.kind not in "biuf" or isinstance(space, gym.spaces.MultiDiscrete | gym.spaces.MultiBinary):
        return None
    form = ArrayForm(shape=given.shape, dtype=given.dtype.name)
    if not isinstance(space, gym.spaces.Box):
        return None if isinstance(space, gym.spaces.Discrete | gym.spaces.Tuple) else form
    if pixels or given.size > MOST_COLUMNS:
        return None if (given.shape, given.dtype) == (space.shape, space.dtype) else form
    lossless = space.dtype.kind == "f" or np.can_cast(given.dtype, space.dtype)
    return None if given.size == np.prod(space.shape) and lossless else form


def is_too_wide(space: gym.Space) -> bool:
    """Whether the observation has more numbers than can be named and stored."""
    return Layout(space, pixels=True).width > MOST_COLUMNS


def _logged_step(env: FlatEnv, console: Console, action: int) -> list[Any]:
    """What the emulator is told to press, frame by frame, for one action."""
    presses: list[Any] = []

    def act(press: Any, *strength: Any) -> int:
        presses.append(press)
        return console.emulator.act(press, *strength)

    vars(console)["act"] = act
    try:
        over = any(env.step(action)[2:4])
    finally:
        del vars(console)["act"]
    if over:
        env.reset()
    return presses


def atari_actions(env: FlatEnv, console: Console) -> tuple[list[str], float]:
    """ALE's name for what each action presses, or none if two press the same; and the mean frames in a step."""
    env.reset(seed=0)
    if env.actions.bounds:
        before = console.emulator.getFrameNumber()
        env.step(env.action_space.sample())
        return [], console.emulator.getFrameNumber() - before
    steps = [_logged_step(env, console, action) for action in range(len(env.actions))]
    more = [_logged_step(env, console, 0) for _ in range(STEPS)]
    names = [Action(Counter(presses).most_common(1)[0][0]).name if presses else "" for presses in steps]
    distinct = len(set(names) - {""}) == len(names)
    return names if distinct else [], float(np.mean([len(presses) for presses in steps + more]))


def _scrambled(memory: bool) -> Retouch:
    rng = np.random.default_rng(0)

    def retouch(reading: Reading) -> np.ndarray:
        if reading.of_memory != memory:
            return reading.content
        return np.roll(reading.content, rng.integers(1, len(reading.content)), axis=0)[::-1] // 2

    return retouch


def source_of_observations(env: FlatEnv) -> Source:
    """Whether the observation changes with the screen beneath the wrappers, or else with the memory."""
    if env.tap is None:
        return "unknown"
    plain = trace(env, STEPS)
    for source in ("screen", "memory"):
        env.tap.retouch = _scrambled(source == "memory")
        try:
            if trace(env, STEPS) != plain:
                return source
        finally:
            env.tap.retouch = None
    return "unknown"
