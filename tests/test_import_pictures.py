"""Models that read pictures under wrappers of their own, against their library's `predict` on its own environment."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from minigrid.wrappers import ImgObsWrapper, RGBImgPartialObsWrapper
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

from silver_core import SilverError
from silver_core.agents import episodes
from silver_core.agents.importing import Request, read_agent
from silver_core.cli.importing import _setup
from silver_core.concepts import States
from silver_core.files import trust
from silver_core.files.workspace import Workspace
from silver_core.schema.settings import PlayProtocol
from tests.researchers_folder import project  # noqa: F401
from tests.test_onnx_layouts import export

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore"), pytest.mark.slow]
NARROW = {"features_extractor_kwargs": {"features_dim": 20}, "net_arch": []}
SHORT = "TimeLimit(max_episode_steps=12)"


@pytest.fixture(autouse=True)
def one_episode_to_fit(monkeypatch):
    monkeypatch.setattr("silver_core.agents.importing.wide_features.ALIGNMENT_EPISODES", 1)


def imported(source, env, *wrappers, arguments=(), stack=1):
    request = Request(source, env, "mine", _setup(list(arguments), list(wrappers), stack, False))
    trust.grant(Workspace.default(), request.code_names())
    return read_agent(request)


def assert_same_outputs(agent, model, env):
    """Both environments are given the same actions. Logits are compared, since few pictures change an action."""
    env.seed(3)
    observation, episode = env.reset(), episodes.start(agent.card.env, PlayProtocol(), 3)
    ours, theirs, states, their_state = [], [], [agent.policy.initial_state()], None
    for step in range(8):
        action, their_state = model.predict(observation, their_state, deterministic=True)
        if not agent.card.env.continuous:
            action = np.array([step % 3])
        theirs.append(action[0] if agent.card.env.continuous else model.policy.action_dist.distribution.logits[0])
        response, states, _ = agent.policy.step(States(observations=episode.observation[None]), states)
        own = torch.from_numpy(response.outputs[0])
        ours.append(own if agent.card.env.continuous else own.log_softmax(dim=0))
        episode.step(action[0])
        observation = env.step(action)[0]
    np.testing.assert_allclose(ours, theirs, atol=2e-6)
    assert np.ptp(np.array(theirs), axis=0).max() > 2e-5, "outputs that never change would match any pictures"


def freeway(stack, **options):
    env = DummyVecEnv([lambda: AtariWrapper(gym.make("ALE/Freeway-v5"), **options)])
    return VecFrameStack(env, stack) if stack > 1 else env


def test_a_zip_from_make_atari_env_on_a_v5_game_is_warned_of_and_plays_16_frames_when_told(monkeypatch):
    monkeypatch.setattr("silver_core.agents.environments.MAX_EPISODE_STEPS", 12)
    (model := PPO("CnnPolicy", env := freeway(4), n_steps=64, seed=0, policy_kwargs=NARROW)).save("model.zip")
    remedy = (
        "16 frames. If it was trained so, import it with --env ALE/Freeway-v5 --wrapper AtariWrapper --frame-stack 4"
    )
    assert remedy in " ".join(imported("model.zip", "ALE/Freeway-v5").card.notes)
    agent = imported("model.zip", "ALE/Freeway-v5", "AtariWrapper", SHORT, stack=4)
    assert agent.card.env.frames_per_step == 16 and "16 frames" not in " ".join(agent.card.notes)
    assert_same_outputs(agent, model, env)


def test_a_recurrent_model_on_single_small_frames_takes_the_wrappers_of_its_zoo_folder(project):  # noqa: F811
    env = freeway(1, frame_skip=2, screen_size=42)
    model = RecurrentPPO("CnnLstmPolicy", env, n_steps=64, seed=0, policy_kwargs=NARROW | {"lstm_hidden_size": 8})
    model.save("model.zip")
    with pytest.raises(SilverError, match=r"shape \(1, 42, 42\).*--wrapper AtariWrapper"):
        imported("model.zip", "Freeway")
    (project / "model").mkdir()
    (project / "model" / "args.yml").write_text("env: ALE/Freeway-v5")
    wrapper = (
        "stable_baselines3.common.atari_wrappers.AtariWrapper: {frame_skip: 2, screen_size: 42, clip_reward: true}"
    )
    (project / "model" / "config.yml").write_text(f"env_wrapper: [{{{wrapper}}}]")
    assert_same_outputs(imported("model.zip", "Freeway"), model, env)


def test_a_model_of_the_consoles_memory():
    env = DummyVecEnv([lambda: gym.make("ALE/Freeway-v5", obs_type="ram")])
    (model := PPO("MlpPolicy", env, n_steps=64, seed=0, policy_kwargs={"net_arch": [20]})).save("model.zip")
    assert_same_outputs(imported("model.zip", "ALE/Freeway-v5", SHORT, arguments=["obs_type=ram"]), model, env)


def test_car_racing_with_continuous_controls():
    pytest.importorskip("Box2D", reason="CarRacing needs Box2D")
    env = DummyVecEnv([lambda: gym.make("CarRacing-v3")])
    (model := PPO("CnnPolicy", env, n_steps=64, seed=0, policy_kwargs=NARROW)).save("model.zip")
    agent = imported("model.zip", "CarRacing-v3", SHORT)
    assert agent.policy.samples_controls and len(agent.card.feature_names) == 16
    assert_same_outputs(agent, model, env)


@pytest.mark.parametrize("source", ["model.zip", "agent.onnx"])
def test_minigrids_pictures_from_a_zip_and_from_its_export(source):
    env = DummyVecEnv([lambda: ImgObsWrapper(RGBImgPartialObsWrapper(gym.make("MiniGrid-Empty-5x5-v0")))])
    (model := PPO("CnnPolicy", env, n_steps=64, seed=0, policy_kwargs=NARROW)).save("model.zip")
    if source == "agent.onnx":
        export(lambda layers, x: layers[0](x, deterministic=True), [model.policy], {"input": torch.zeros(1, 3, 56, 56)})
    wrappers = "minigrid.wrappers:RGBImgPartialObsWrapper", "minigrid.wrappers:ImgObsWrapper", SHORT
    agent = imported(source, "minigrid:MiniGrid-Empty-5x5-v0", *wrappers)
    assert agent.card.outputs == "logits" and len(agent.card.feature_names) == 16
    assert_same_outputs(agent, model, env)
