"""The vector environments that Stable-Baselines3 trains on."""

import time
from typing import Any

import ale_py
import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecMonitor, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from silver_core.agents import environments
from silver_core.agents.training.recipes import Recipe
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol


class AtariTrainingEnv(VecEnv):
    """ALE's vector emulator with clipped rewards and a lost life as the end of an episode.

    The scores that it reports for the learning curve are raw, and for whole episodes.
    """

    def __init__(self, rom: str, n_envs: int, seed: int) -> None:
        protocol = PlayProtocol()
        self.emulator = ale_py.AtariVectorEnv(
            rom,
            n_envs,
            num_threads=torch.get_num_threads(),
            repeat_action_probability=protocol.sticky,
            noop_max=protocol.noops,
            reward_clipping=False,
            use_fire_reset=False,
            autoreset_mode="SameStep",
        )
        self.first_seed = seed
        self.scores = np.zeros(n_envs)
        self.lives = np.zeros(n_envs)
        super().__init__(n_envs, self.emulator.single_observation_space, self.emulator.single_action_space)

    def reset(self) -> np.ndarray:
        frames, info = self.emulator.reset(seed=self.first_seed)
        self.lives = info["lives"].copy()
        return frames

    def step_async(self, actions: np.ndarray) -> None:
        self.emulator.send(actions.astype(np.int64))

    def step_wait(self) -> VecEnvStepReturn:
        frames, rewards, terminated, truncated, info = self.emulator.recv()
        self.scores += rewards
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for episode in np.flatnonzero(terminated | truncated):
            infos[episode]["episode"] = {"r": float(self.scores[episode]), "l": 0, "t": time.time()}
            self.scores[episode] = 0
        ended = terminated | truncated | (info["lives"] < self.lives)
        self.lives = info["lives"].copy()
        return frames, np.sign(rewards).astype(np.float32), ended, infos

    def close(self) -> None:
        self.emulator.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.emulator, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self.emulator, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def training_env(spec: EnvSpec, recipe: Recipe, seed: int) -> VecEnv:
    if spec.rom:
        return AtariTrainingEnv(spec.rom, recipe.n_envs, seed)

    def make() -> gym.Env:
        env = environments.make(spec)
        return gym.wrappers.TimeLimit(env, recipe.episode_steps) if recipe.episode_steps else env

    env = VecMonitor(DummyVecEnv([make] * recipe.n_envs))
    return VecNormalize(env, gamma=recipe.options.get("gamma", 0.99)) if recipe.normalise else env
