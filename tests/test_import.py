"""An imported Stable-Baselines3 model acts as that library's own `predict` does, or is refused by name."""

import io
import json
import pickle
import zipfile
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from sb3_contrib import ARS, QRDQN, TQC, TRPO, CrossQ, MaskablePPO
from sb3_contrib.common.wrappers import TimeFeatureWrapper
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from torch import nn

from silver_core import SilverError, load_agent
from silver_core.agents import environments, episodes
from silver_core.agents.environments.wrappers import wrapped, wrapper_called
from silver_core.agents.play import episode_seeds, play
from silver_core.agents.training.envs import AtariTrainingEnv
from silver_core.files.workspace import Workspace
from silver_core.schema.portraits import PORTRAIT
from silver_core.schema.settings import PlayProtocol
from tests.own_code import Robot
from tests.researchers_folder import project, silver  # noqa: F401
from tests.support import SHARED, needs_shared

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore")]
SMALL = {"net_arch": [8, 8]}


def saved(model, path="model.zip"):
    """Weights far from their start, so that a wrong layer shows in the actions."""
    torch.manual_seed(0)
    for name, tensor in model.policy.state_dict().items():
        if tensor.is_floating_point():
            drawn = torch.randn_like(tensor) * (0.1 if "bias" in name else 0.6)
            tensor.copy_(drawn.abs() + 0.5 if "ra_var" in name else drawn)
    model.save(path)
    return model


def imported(env, *options, source="model.zip"):
    silver("import", source, "--env", env, "--name", "mine", "--episodes", 1, *options)
    return load_agent("mine")


def assert_same_games(agent, model, env, seeds=range(4), steps=60):
    """The library's own environment, wrappers and all, and ours are given the same actions, random where allowed."""
    ours = environments.example(agent.card.env).actions
    rng, taken = np.random.default_rng(0), []
    for seed in seeds:
        game = episodes.start(agent.card.env, PlayProtocol(), seed)
        env.seed(seed)
        observation = env.reset()
        for _ in range(steps):
            (outputs,) = agent.observe(game.observation[None]).outputs
            own = outputs if ours.bounds else outputs.argmax()
            masks = {"action_masks": env.env_method("action_masks")} if isinstance(model, MaskablePPO) else {}
            theirs = model.predict(observation, deterministic=True, **masks)[0][0]
            np.testing.assert_allclose(ours.for_env(own), theirs, atol=2e-4)
            taken.append(np.ravel(theirs).tolist())
            action = own if masks else rng.uniform(*ours.bounds) if ours.bounds else rng.integers(len(ours))
            observation = env.step(np.array([ours.for_env(action)]))[0]
            game.step(action)
            if game.over:
                break
    assert len({tuple(action) for action in taken}) > 1, "a constant policy would match anything"


@pytest.mark.parametrize(
    "name, algorithm, env, options, arguments",
    [
        ("ppo", PPO, "Acrobot-v1", {"net_arch": {"pi": [8, 7, 6], "vf": [5]}, "activation_fn": nn.ReLU}, {}),
        ("ppo", PPO, "Pendulum-v1", {"activation_fn": partial(nn.LeakyReLU, 0.2), **SMALL}, {}),
        ("ppo", PPO, "Pendulum-v1", {"squash_output": True, **SMALL}, {"use_sde": True}),
        ("a2c", A2C, "Acrobot-v1", {"activation_fn": partial(nn.LeakyReLU, negative_slope=0.3, inplace=True)}, {}),
        ("trpo", TRPO, "Acrobot-v1", {"activation_fn": nn.Mish}, {}),
        ("dqn", DQN, "Acrobot-v1", {"activation_fn": nn.ELU}, {}),
        ("qr-dqn", QRDQN, "Acrobot-v1", {"n_quantiles": 7}, {}),
        ("sac", SAC, "Pendulum-v1", SMALL, {}),
        ("sac", SAC, "Pendulum-v1", {"clip_mean": 0.7, **SMALL}, {"use_sde": True}),
        ("tqc", TQC, "Pendulum-v1", SMALL, {}),
        ("crossq", CrossQ, "Pendulum-v1", {"net_arch": [4]}, {}),
        ("td3", TD3, "Pendulum-v1", SMALL, {}),
        ("ddpg", DDPG, "Pendulum-v1", SMALL, {}),
        ("ars", ARS, "Pendulum-v1", SMALL, {}),
        ("ars", ARS, "Pendulum-v1", {}, {"policy": "LinearPolicy"}),
    ],
)
def test_every_algorithm_acts_as_its_library_does(name, algorithm, env, options, arguments):
    model = saved(algorithm(**{"policy": "MlpPolicy", "env": env, "policy_kwargs": dict(options)} | arguments))
    agent = imported(env)
    assert agent.card.algo == name
    assert_same_games(agent, model, model.get_env())


@pytest.mark.parametrize(
    "algorithm, sees, moves, normalised",
    [
        (DQN, "discrete", "discrete", None),
        (PPO, "multi", "multi", None),
        (A2C, "dict", "binary", ["place"]),
        (PPO, "image", "discrete", None),
        (MaskablePPO, "dict", "discrete", None),
    ],
)
def test_every_kind_of_observation_and_action(algorithm, sees, moves, normalised):
    strict = algorithm is MaskablePPO
    env = DummyVecEnv([lambda: gym.wrappers.TimeLimit(Robot(sees=sees, moves=moves, strict=strict), 12)])
    if normalised:
        env = VecNormalize(env, norm_obs_keys=normalised, clip_obs=0.8, training=False)
        env.obs_rms["place"].update(np.array([[1.0], [5.0]]))
        env.save("vecnormalize.pkl")
    model = saved(algorithm("MultiInputPolicy" if sees == "dict" else "MlpPolicy", env))
    options = [f"--env-arg={key}={value}" for key, value in {"sees": sees, "moves": moves, "strict": strict}.items()]
    assert_same_games(imported("myenv:Robot-v0", *options), model, env, seeds=range(12))


def test_taxi_reads_in_words_and_keeps_its_actions():
    model = saved(DQN("MlpPolicy", "Taxi-v4"))
    agent = imported("Taxi")
    assert agent.card.feature_names == ("taxi row", "taxi column", "passenger place", "destination")
    rows = np.array([list(gym.make("Taxi-v4").unwrapped.decode(state)) for state in range(0, 500, 7)], np.float32)
    expected = model.predict(np.arange(0, 500, 7), deterministic=True)[0]
    assert (agent.observe(rows).outputs.argmax(axis=1) == expected).all() and len(set(expected)) > 1


@pytest.mark.parametrize("stacked_first", [False, True])
def test_the_zoos_arguments_wrappers_and_frame_stack(project, stacked_first):  # noqa: F811
    env = DummyVecEnv([lambda: TimeFeatureWrapper(gym.make("Pendulum-v1", g=3.0))])
    statistics = VecNormalize(VecFrameStack(env, 3) if stacked_first else env, training=False)
    statistics.obs_rms.update(np.random.default_rng(0).normal(1, 2, (9, *statistics.observation_space.shape)))
    env = statistics if stacked_first else VecFrameStack(statistics, 3)
    (record := project / "Pendulum-v1").mkdir()
    statistics.save(record / "vecnormalize.pkl")
    config = {"normalize": True, "frame_stack": 3, "env_wrapper": ["sb3_contrib.common.wrappers.TimeFeatureWrapper"]}
    (record / "config.yml").write_text(yaml.dump(config))
    (record / "args.yml").write_text(yaml.dump({"env": "Pendulum-v1", "env_kwargs": {"g": 3.0}}))
    model = saved(PPO("MlpPolicy", env, policy_kwargs=SMALL), "Pendulum-v1.zip")
    agent = imported("Pendulum-v1", source=project)
    assert_same_games(agent, model, env)
    assert agent.card.feature_names[3:5] == ("time left 2 steps ago", "cos θ 1 step ago")
    assert "g=3.0" in " ".join(agent.card.notes)


def test_the_zoos_own_wrappers_do_what_it_documents():
    def stepped(name, *actions, **arguments):
        env = gym.make("Pendulum-v1")
        env = wrapped(env, wrapper_called(f"rl_zoo3.wrappers.{name}", arguments)) if name else env
        return [(env.reset(seed=0)[0], 0), *(env.step(np.array([action], np.float32))[:2] for action in actions)]

    (first, _), (second, reward), (third, later_reward) = stepped(None, 1, 1)
    history = stepped("HistoryWrapper", 1)
    np.testing.assert_allclose([row for row, _ in history], [[0, 0, 0, *first, 0, 0], [*first, *second, 0, 1]])
    skipped, summed = stepped("FrameSkip", 1, skip=2)[1]
    assert (skipped == third).all() and summed == reward + later_reward
    smoothed = stepped("ActionSmoothingWrapper", 2, 2, smoothing_coef=0.5)
    assert (smoothed[2][0] == stepped(None, 1, 1.5)[2][0]).all()
    assert stepped("MaskVelocityWrapper", 1)[1][0].tolist() == [*second[:2], 0]


class ReluPolicy(ActorCriticPolicy):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options, activation_fn=nn.ReLU)


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


@pytest.mark.parametrize(
    "model, env, message",
    [
        (lambda: PPO(ReluPolicy, "CartPole-v1"), "CartPole", r"policy class of its own \(ReluPolicy in .*ONNX"),
        ({"features_extractor_class": Doubling}, "CartPole", "feature extractor Doubling.*ONNX"),
        ({"activation_fn": partial(nn.ELU, alpha=2)}, "CartPole", r"the activation ELU\(alpha=2\)"),
        ({"activation_fn": lambda: nn.ReLU()}, "CartPole", "an activation of its own"),
        ({"activation_fn": nn.PReLU}, "CartPole", "the activation PReLU"),
        ({}, "Acrobot", "takes 4 numbers and has 2 discrete actions, but Acrobot-v1 gives 6"),
        (lambda: PPO("MlpPolicy", VecFrameStack(DummyVecEnv([Robot]), 2)), "myenv:Robot", "add --frame-stack 2"),
        (lambda: MaskablePPO("MlpPolicy", "CartPole-v1"), "CartPole", "needs action masks"),
        (
            lambda: PPO("MlpPolicy", gym.wrappers.RescaleAction(gym.make("Pendulum-v1"), -1, 1)),
            "Pendulum",
            r"controls run from \[-1.0\] to \[1.0\].*RescaleAction",
        ),
    ],
)
def test_what_cannot_be_rebuilt_exactly_is_refused_by_name(workspace, model, env, message):
    (model() if callable(model) else PPO("MlpPolicy", "CartPole-v1", policy_kwargs=model)).save("model.zip")
    with pytest.raises(SilverError, match=message):
        imported(env)
    assert "mine" not in workspace.names("agent")


def test_a_wide_pixel_network_keeps_its_actions_and_is_scored_as_it_was_trained(project, monkeypatch):  # noqa: F811
    monkeypatch.setattr("silver_core.agents.importing.wide_features.ALIGNMENT_EPISODES", 4)
    (model := PPO("CnnPolicy", env := AtariTrainingEnv("ms_pacman", 2, 0), n_steps=32, seed=0)).save("model.zip")
    (project / "model").mkdir()
    (project / "model" / "config.yml").write_text("env_wrapper: [atari_wrappers.AtariWrapper]\nframe_stack: 4")
    agent = imported("MsPacmanNoFrameskip-v4")
    card = agent.card
    features, outputs = agent.observe(frames := env.reset())
    logits = model.policy.get_distribution(torch.from_numpy(frames)).distribution.logits.detach()
    torch.testing.assert_close(torch.from_numpy(outputs).log_softmax(dim=1), logits, atol=1e-5, rtol=0)
    assert features.shape == (2, 16) and card.bottleneck_agreement > 0.9 and "bottleneck" in card.notes[0]
    assert card.score.protocol.sticky == 0 and "never met sticky actions" in card.notes[-1]
    assert Image.open(Workspace.default().find("agent", "mine") / PORTRAIT).size == (160, 210)
    assert silver("evaluate", "mine", "--episodes", 1)["return_mean"] == card.score.returns.mean


class OldPickle(pickle.Unpickler):
    """The Zoo's statistics name spaces of the old gym, which play no part here."""

    def find_class(self, module, name):
        if module.startswith(("gym.", "numpy.random")):
            return type(name, (), {"__init__": lambda *_: None, "__setstate__": lambda *_: None})
        return super().find_class(module, name)


@needs_shared
@pytest.mark.parametrize(
    "algorithm, folder, published, tolerance, episodes",
    [
        (PPO, "ppo/LunarLander-v2", 242, 20, 30),
        (PPO, "ppo/Acrobot-v1", -73.5, 8, 30),
        (DQN, "dqn/MountainCar-v0", -101, 6, 30),
        (A2C, "a2c/CartPole-v1", 500, 0, 10),
        (PPO, "ppo/HalfCheetah-v3", 5819, 600, 5),
        (TRPO, "trpo/CartPole-v1", 500, 0, 10),
        (QRDQN, "qrdqn/CartPole-v1", 500, 0, 10),
        (ARS, "ars/Acrobot-v1", -83, 10, 30),
        # The Zoo's figures for these two come from few games. The library on the same seeds is the reference.
        (SAC, "sac/Pendulum-v1", None, 1, 10),
        (TQC, "tqc/MountainCarContinuous-v0", None, 1, 10),
    ],
)
def test_zoo_agents_keep_their_returns_and_actions(algorithm, folder, published, tolerance, episodes):
    source, env_id = SHARED / "zoo" / f"{folder}_1", folder.split("/")[1]
    returned = silver("import", source, "--env", env_id, "--name", "zoo", "--episodes", episodes)["return_mean"]
    agent = load_agent("zoo")
    env = gym.make(agent.card.env.id)
    weights = load_from_zip_file(source / f"{env_id}.zip", load_data=False)[1]
    data = json.loads(zipfile.ZipFile(source / f"{env_id}.zip").read("data"))
    options = {key: value for key, value in data["policy_kwargs"].items() if key in ("net_arch", "n_quantiles")}
    options |= {"activation_fn": nn.ReLU} if "activation_fn" in data["policy_kwargs"] else {}
    model = algorithm("MlpPolicy", env, policy_kwargs=options, **({"use_sde": True} if data["use_sde"] else {}))
    model.policy.load_state_dict(weights["policy"], strict=algorithm is not SAC)  # its critics have older names
    statistics = source / env_id / "vecnormalize.pkl"
    normalise = OldPickle(io.BytesIO(statistics.read_bytes())).load().normalize_obs if statistics.exists() else np.array

    def predicted(observations):
        return model.predict(normalise(observations), deterministic=True)[0]

    def library_return(seed):
        observation, total, over = env.reset(seed=seed)[0], 0, False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(predicted(observation))
            total, over = total + reward, terminated or truncated
        return total

    own = play(agent, [0], PlayProtocol())
    np.testing.assert_allclose(own.executed, predicted(own.features), atol=1e-4)
    expected = published or np.mean([library_return(seed) for seed in episode_seeds(0, "evaluate", episodes)])
    assert returned == pytest.approx(expected, abs=tolerance)
