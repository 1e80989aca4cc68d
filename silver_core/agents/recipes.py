"""Hyperparameters. Those for named Gymnasium tasks start from RL Baselines3 Zoo's tuned values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import TrainSettings


@dataclass(frozen=True)
class Recipe:
    n_envs: int
    rate: float
    options: dict[str, Any] = field(default_factory=dict)
    hidden: tuple[int, ...] = (64, 64)
    normalise: bool = False
    validation_games: int = 0
    """When above zero, the checkpoint that scores best on this many games is kept, not the last."""
    anneal: bool = True
    tanh_critic: bool = False
    """Where every step costs, a ReLU critic rates unvisited states worst, and the agent never explores."""

    def schedule(self) -> Callable[[float], float]:
        """The rate falls over the last third of training, which steadies the final policy."""
        return lambda remaining: self.rate * (min(1.0, 0.05 + 3 * max(remaining, 0)) if self.anneal else 1.0)


def _atari(settings: TrainSettings) -> Recipe:
    if settings.algo == "dqn":
        options = {
            "n_steps": 8,
            "batch_size": 64,
            "train_freq": 1,
            "target_update_interval": 4_000,
            "buffer_size": min(100_000, settings.steps + 1_000),
            "learning_starts": min(4_000, settings.steps // 2),
            "exploration_fraction": min(1.0, max(0.1, 40_000 / settings.steps)),
            "exploration_final_eps": 0.03,
        }
        return Recipe(16, 2e-4, options)
    if settings.algo == "ppo":
        options = {"n_steps": 64, "batch_size": 256, "n_epochs": 2, "clip_range": 0.1, "ent_coef": 0.01}
        return Recipe(
            16, 2e-5 if settings.parent else 2.5e-4, options if settings.parent else options | {"n_epochs": 4}
        )
    options = {"n_steps": 16, "gae_lambda": 0.95, "vf_coef": 0.25, "normalize_advantage": True, "use_rms_prop": False}
    return Recipe(16, 2e-5 if settings.parent else 2.5e-4, options | {"ent_coef": 0.01})


_DISCRETE = {
    "ppo": Recipe(16, 1e-3, {"n_steps": 128, "batch_size": 256, "gae_lambda": 0.95}, normalise=True),
    "a2c": Recipe(8, 7e-4, normalise=True),
    "dqn": Recipe(
        1,
        1e-3,
        {
            "batch_size": 128,
            "buffer_size": 50_000,
            "learning_starts": 1_000,
            "train_freq": 16,
            "gradient_steps": 8,
            "target_update_interval": 600,
            "exploration_fraction": 0.2,
            "exploration_final_eps": 0.07,
        },
    ),
}
_TUNED: dict[tuple[str, str], dict[str, Any]] = {
    ("Acrobot", "ppo"): {"rate": 3e-4, "n_steps": 256, "batch_size": 64, "n_epochs": 4, "gae_lambda": 0.94},
    ("LunarLander", "ppo"): {"n_steps": 512, "gamma": 0.999, "gae_lambda": 0.98, "ent_coef": 0.01},
    ("MountainCar", "dqn"): {"gamma": 0.99, "n_steps": 3},
}
_CONTINUOUS = {
    "ppo": Recipe(8, 3e-4, {"n_steps": 256, "batch_size": 128}, normalise=True, anneal=False),
    "a2c": Recipe(8, 7e-4, normalise=True, anneal=False),
    "sac": Recipe(1, 3e-4, {"ent_coef": "auto_0.1", "buffer_size": 1_000_000}, anneal=False),
}


def recipe_for(settings: TrainSettings, spec: EnvSpec) -> Recipe:
    if spec.pixels:
        return _atari(settings)
    if spec.continuous:
        recipe = _CONTINUOUS[settings.algo]
    else:
        recipe = _DISCRETE[settings.algo]
        options = recipe.options | _TUNED.get((spec.family, settings.algo), {})
        recipe = replace(recipe, rate=options.pop("rate", recipe.rate), options=options, validation_games=50)
        if spec.family in ("Acrobot", "MountainCar"):
            recipe = replace(recipe, normalise=True, tanh_critic=True)
    return replace(recipe, hidden=settings.hidden or recipe.hidden)
