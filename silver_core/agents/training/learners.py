"""Stable-Baselines3 models: making one, and reading its network out."""

import copy
from typing import Any, Literal

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import DQN, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from silver_core.agents.networks import N_FEATURES, Network, Normalise, pixel_encoder
from silver_core.agents.training.envs import training_env
from silver_core.agents.training.recipes import ALGORITHMS, Recipe
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import TrainSettings


class PixelExtractor(BaseFeaturesExtractor):
    def __init__(self, space: gym.Space, extractor: Literal["layernorm", "paper"]) -> None:
        super().__init__(space, N_FEATURES)
        self.layers = pixel_encoder(extractor).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        return self.layers(frames)


def _policy_options(settings: TrainSettings, spec: EnvSpec, recipe: Recipe) -> dict[str, Any]:
    algorithm = ALGORITHMS[settings.algo]
    on_policy = algorithm.on_policy
    if spec.pixels:
        return {
            "features_extractor_class": PixelExtractor,
            "features_extractor_kwargs": {"extractor": settings.extractor},
            "net_arch": [],
            "normalize_images": False,
            "optimizer_kwargs": {"eps": 1e-5 if on_policy else 1.5e-4, "fused": True},
            # Orthogonal initialisation cannot write to channels-last tensors.
            **({"ortho_init": False} if on_policy else {}),
        }
    hidden = list(recipe.hidden)
    options: dict[str, Any] = {"activation_fn": nn.ReLU, "net_arch": hidden}
    if algorithm.adam:
        options["optimizer_kwargs"] = {"fused": True, "eps": 1e-5 if on_policy else 1e-8}
    if on_policy:
        options["log_std_init"] = -1.0
    if algorithm.critic:
        options["net_arch"] = {"pi": hidden, algorithm.critic: [64, 64]}
    return options


def make_learner(settings: TrainSettings, spec: EnvSpec, recipe: Recipe, steps_done: int = 0) -> BaseAlgorithm:
    """A model on CUDA when it is there. A resumed one plays new episodes, not the first ones again."""
    seed = (settings.seed + steps_done) % 2**30
    model = ALGORITHMS[settings.algo].model(
        "CnnPolicy" if spec.pixels else "MlpPolicy",
        training_env(spec, recipe, seed),
        learning_rate=recipe.schedule(),
        policy_kwargs=_policy_options(settings, spec, recipe),
        seed=seed,
        device="auto",
        **recipe.options,
    )
    if recipe.tanh_critic and not isinstance(model, DQN):
        critic = model.policy.mlp_extractor.value_net
        for index in range(1, len(critic), 2):
            critic[index] = nn.Tanh()
    return model


def network_of(model: BaseAlgorithm) -> Network:
    """A copy of the model's greedy policy and critic, with the current observation statistics."""
    policy: Any = model.policy
    value: list[nn.Module] = []
    if isinstance(model, DQN):
        extractor, head = policy.q_net.features_extractor, list(policy.q_net.q_net)
    elif isinstance(model, SAC):
        extractor, head = policy.actor.features_extractor, [*policy.actor.latent_pi, policy.actor.mu]
    else:
        extractor, head = policy.features_extractor, [*policy.mlp_extractor.policy_net, policy.action_net]
        value = [*policy.mlp_extractor.value_net, policy.value_net]
    if isinstance(extractor, PixelExtractor):
        return Network(encoder=copy.deepcopy(extractor.layers), head=copy.deepcopy(head))
    if statistics := model.get_vec_normalize_env():
        moments: Any = statistics.obs_rms
        normalise = Normalise(moments.mean, np.sqrt(moments.var + statistics.epsilon), statistics.clip_obs)
        head, value = [normalise, *head], [normalise, *value] if value else []
    squash = [nn.Tanh()] if isinstance(model, SAC) else []
    return Network(head=copy.deepcopy(head), value=copy.deepcopy(value), squash=squash)
