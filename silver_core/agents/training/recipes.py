"""The algorithms and their hyperparameters. Those for named tasks start from RL Baselines3 Zoo's tuned values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec, Outputs
from silver_core.schema.settings import TrainSettings


@dataclass(frozen=True)
class Recipe:
    n_envs: int
    rate: float
    options: dict[str, Any] = field(default_factory=dict)
    hidden: tuple[int, ...] = (64, 64)
    normalise: bool = False
    validation_episodes: int = 0
    """When above zero, the checkpoint that scores best on this many episodes is kept, not the last."""
    anneal: bool = True
    tanh_critic: bool = False
    """Where every step costs, a ReLU critic rates unvisited states worst, and the agent never explores."""
    episode_steps: int | None = None
    """Training episodes are cut short at this length. Evaluation plays whole ones."""

    def tuned(self, changes: dict[str, Any]) -> Self:
        """A change that names none of its fields is an option of the algorithm."""
        own = {name: value for name, value in changes.items() if name in vars(self)}
        options = {name: value for name, value in changes.items() if name not in own}
        return replace(self, **own, options=self.options | options)

    def schedule(self) -> Callable[[float], float]:
        """The rate falls over the last third of training, which steadies the final policy."""
        return lambda remaining: self.rate * (min(1.0, 0.05 + 3 * max(remaining, 0)) if self.anneal else 1.0)


def _atari_dqn(settings: TrainSettings) -> Recipe:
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


def _atari_ppo(settings: TrainSettings) -> Recipe:
    options = {"n_steps": 64, "batch_size": 256, "n_epochs": 2, "clip_range": 0.1, "ent_coef": 0.01}
    return Recipe(16, 2e-5, options) if settings.parent else Recipe(16, 2.5e-4, options | {"n_epochs": 4})


def _atari_a2c(settings: TrainSettings) -> Recipe:
    options = {"n_steps": 16, "gae_lambda": 0.95, "vf_coef": 0.25, "normalize_advantage": True, "use_rms_prop": False}
    return Recipe(16, 2e-5 if settings.parent else 2.5e-4, options | {"ent_coef": 0.01})


@dataclass(frozen=True)
class Algorithm:
    """A way to train. It has no recipe for the kinds of environment that it cannot learn."""

    class_name: str
    """In Stable-Baselines3. That takes seconds to import, and settings are checked without it."""
    discrete: Recipe | None = None
    continuous: Recipe | None = None
    atari: Callable[[TrainSettings], Recipe] | None = None
    outputs: Outputs = "logits"
    """What it gives when actions are discrete."""
    critic: Literal["vf", "qf"] | None = None
    """The critic's key in `net_arch`, where it has a network of its own."""
    adam: bool = True
    """Whether its optimiser on vector observations is Adam."""

    @property
    def model(self) -> Any:
        import stable_baselines3

        return getattr(stable_baselines3, self.class_name)

    @property
    def on_policy(self) -> bool:
        from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

        return issubclass(self.model, OnPolicyAlgorithm)

    def can_learn(self, spec: EnvSpec) -> bool:
        return (self.continuous if spec.continuous else self.discrete) is not None


_DQN_OPTIONS = {
    "batch_size": 128,
    "buffer_size": 50_000,
    "learning_starts": 1_000,
    "train_freq": 16,
    "gradient_steps": 8,
    "target_update_interval": 600,
    "exploration_fraction": 0.2,
    "exploration_final_eps": 0.07,
}
ALGORITHMS = {
    "ppo": Algorithm(
        "PPO",
        discrete=Recipe(16, 1e-3, {"n_steps": 128, "batch_size": 256, "gae_lambda": 0.95}, normalise=True),
        continuous=Recipe(8, 3e-4, {"n_steps": 256, "batch_size": 128}, normalise=True, anneal=False),
        atari=_atari_ppo,
        critic="vf",
    ),
    "a2c": Algorithm(
        "A2C",
        discrete=Recipe(8, 7e-4, normalise=True),
        continuous=Recipe(8, 7e-4, normalise=True, anneal=False),
        atari=_atari_a2c,
        critic="vf",
        adam=False,
    ),
    "dqn": Algorithm("DQN", discrete=Recipe(1, 1e-3, _DQN_OPTIONS), atari=_atari_dqn, outputs="values"),
    "sac": Algorithm(
        "SAC", continuous=Recipe(1, 3e-4, {"ent_coef": "auto_0.1", "buffer_size": 1_000_000}, anneal=False), critic="qf"
    ),
}
_TUNED: dict[tuple[str, str], dict[str, Any]] = {
    ("Acrobot", "ppo"): {"rate": 3e-4, "n_steps": 256, "batch_size": 64, "n_epochs": 4, "gae_lambda": 0.94},
    ("LunarLander", "ppo"): {"n_steps": 512, "gamma": 0.999, "gae_lambda": 0.98, "ent_coef": 0.01},
    ("MountainCar", "dqn"): {"gamma": 0.99, "n_steps": 3},
    # In whole episodes an untrained car strays so far that, once normalised, all places near the goal look alike.
    # And a push pays off so much later that with the usual `gae_lambda` it parks short of the goal.
    ("ToyCar", "ppo"): {
        "gae_lambda": 0.99,
        "episode_steps": 200,
        "n_envs": 16,
        "rate": 2e-3,
        "anneal": True,
        "n_steps": 128,
        "batch_size": 512,
    },
}


def recipe_for(settings: TrainSettings, spec: EnvSpec) -> Recipe:
    algorithm = ALGORITHMS[settings.algo]
    if spec.atari and algorithm.atari:
        return algorithm.atari(settings)
    recipe = algorithm.continuous if spec.continuous else algorithm.discrete
    if recipe is None:
        kind = "continuous" if spec.continuous else "discrete"
        others = ", ".join(name for name, other in ALGORITHMS.items() if other.can_learn(spec))
        raise SilverError(
            f"{settings.algo.upper()} needs {'discrete' if spec.continuous else 'continuous'} actions, "
            f"and those of {spec.id} are {kind}. Use one of {others}."
        )
    recipe = recipe.tuned(_TUNED.get((spec.family, settings.algo), {}))
    if not spec.continuous:
        recipe = replace(recipe, validation_episodes=50)
        if spec.family in ("Acrobot", "MountainCar"):
            recipe = replace(recipe, normalise=True, tanh_critic=True)
    return replace(recipe, hidden=settings.hidden or recipe.hidden)


def outputs_of(settings: TrainSettings, spec: EnvSpec) -> Outputs:
    """What the network that these settings train will give."""
    if spec.continuous:
        return "controls"
    return "logits" if settings.cloning else ALGORITHMS[settings.algo].outputs
