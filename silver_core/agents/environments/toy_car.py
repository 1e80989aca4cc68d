"""The toy car of Cohan et al. (2022): drive to x = 100 and stay there."""

from typing import Any

import gymnasium as gym
import numpy as np

DT = 0.2
GOAL = 100.0
SPEED_LIMIT = 100.0


class ToyCar(gym.Env[np.ndarray, np.ndarray]):
    def __init__(self) -> None:
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2,), np.float32)
        self.action_space = gym.spaces.Box(-1.0, 1.0, (1,), np.float32)
        self.position = self.velocity = 0.0

    def _observe(self) -> np.ndarray:
        return np.array([self.position, self.velocity], np.float32)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.position, self.velocity = self.np_random.uniform(-1, 1), self.np_random.uniform(-0.1, 0.1)
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        push = min(max(float(action[0]), -1.0), 1.0)
        self.position += self.velocity * DT + push * DT**2 / 2
        self.velocity = min(max(self.velocity + push * DT, -SPEED_LIMIT), SPEED_LIMIT)
        reward = 1 - 0.01 * abs(GOAL - self.position) - 0.001 * abs(push) - 0.01 * (abs(self.velocity) == SPEED_LIMIT)
        return self._observe(), reward, False, False, {}
