"""A researcher's own environments and functions. Tests copy this file into a folder as `myenv.py`."""

import os
from pathlib import Path
from typing import ClassVar

import gymnasium as gym
import numpy as np
from gymnasium import spaces

if "MYENV_MARKER" in os.environ:
    Path(os.environ["MYENV_MARKER"]).touch()
    print("myenv says hello on standard output")


class Robot(gym.Env):
    """Walks along a corridor to a goal. Stepping through a wall is forbidden."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": 4}

    def __init__(self, size=7, sees="box", moves="discrete", strict=False, render_mode=None):
        self.size, self.sees, self.strict, self.render_mode = size, sees, strict, render_mode
        self.observation_space = {
            "box": spaces.Box(0, size, (2,)),
            "discrete": spaces.Discrete(size * size),
            "multi": spaces.MultiDiscrete([size, size]),
            "dict": spaces.Dict(place=spaces.Box(0, size, (1,)), goal=spaces.Discrete(size), far=spaces.MultiBinary(2)),
            "image": spaces.Box(0, 255, (5, 4, 3), np.uint8),
        }[sees]
        self.action_space = {
            "discrete": spaces.Discrete(3),
            "multi": spaces.MultiDiscrete([3, 2]),
            "binary": spaces.MultiBinary(3),
        }[moves]

    def observe(self):
        far = np.array([self.goal > self.place + 2, self.goal < self.place - 2], np.int8)
        return {
            "box": np.array([self.place, self.goal], np.float32),
            "discrete": self.place * self.size + self.goal,
            "multi": np.array([self.place, self.goal]),
            "dict": {"place": np.array([self.place], np.float32), "goal": self.goal, "far": far},
            "image": np.random.default_rng([self.place, self.goal]).integers(256, size=(5, 4, 3), dtype=np.uint8),
        }[self.sees]

    def action_masks(self):
        return np.array([self.place > 0, True, self.place < self.size - 1])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.goal = (int(cell) for cell in self.np_random.integers(self.size, size=2))
        return self.observe(), {}

    def step(self, action):
        move = int(np.ravel(action)[0])
        if self.strict and not self.action_masks()[move]:
            raise ValueError("walked into a wall")
        self.place = int(np.clip(self.place + move - 1, 0, self.size - 1))
        return self.observe(), -abs(self.place - self.goal), False, False, {}

    def render(self):
        picture = np.full((40, 20 * self.size, 3), 255, np.uint8)
        picture[:20, 20 * self.goal : 20 * self.goal + 20] = (0, 160, 0)
        picture[20:, 20 * self.place : 20 * self.place + 20] = (0, 0, 200)
        return picture


class Careless(Robot):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=int.from_bytes(os.urandom(4)))


class Mirror(gym.ObservationWrapper):
    def __init__(self, env, about=6):
        super().__init__(env)
        self.about = about

    def observation(self, observation):
        return self.about - observation


if __name__ == "myenv":
    for env_id in ("Robot-v0", "Tennis-v0", "mine/CartPole-v0"):
        gym.register(env_id, Robot, max_episode_steps=12)
    gym.register("Careless-v0", Careless, max_episode_steps=12, kwargs={"size": 1000})


def seek(observation):
    place, goal = observation
    return 1 + int(np.sign(goal - place))


def seek_by_key(observation, mask):
    assert isinstance(observation["goal"], int) and mask.dtype == bool
    return np.where(mask, -np.abs(observation["place"] + [-1, 0, 1] - observation["goal"]), -np.inf)


def dither(observation):
    return os.urandom(1)[0] % 3


def taxi(state):
    """Drives along the middle row, which has no walls."""
    row, column, passenger, destination = np.unravel_index(state, (5, 5, 5, 4))
    to_row, to_column = [(0, 0), (0, 4), (4, 0), (4, 3)][destination if passenger == 4 else passenger]
    if column != to_column:
        return (2 if to_column > column else 3) if row == 2 else int(row > 2)
    if row != to_row:
        return int(row > to_row)
    return 5 if passenger == 4 else 4


def follow_the_wall(observation):
    """MiniGrid: forward, and right at a wall."""
    return 1 if observation["image"][3, 5, 0] == 2 else 2


def keep_distance(observation):
    """highway-env: slow down behind a near car in the own lane, and otherwise speed up."""
    _, ahead, aside, _, _ = observation[1:].T
    return 4 if ((ahead > 0) & (ahead < 0.2) & (np.abs(aside) < 0.1)).any() else 3
