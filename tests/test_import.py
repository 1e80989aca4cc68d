import base64
import io
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from silver_core import SilverError
from silver_core.agents.agent import Agent, network_agent
from silver_core.agents.environments import resolve
from silver_core.agents.importing import to_network
from silver_core.agents.sb3_files import read_saved_model, read_statistics
from silver_core.agents.training_envs import AtariTrainingEnv
from silver_core.pipeline.import_agent import import_agent
from tests.support import SHARED, needs_shared


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A folder with a PPO model for CartPole and its statistics, and the objects that were saved."""
    folder, env = tmp_path_factory.mktemp("saved"), VecNormalize(DummyVecEnv([lambda: gym.make("CartPole-v1")]))
    model = PPO("MlpPolicy", env, n_steps=64, seed=0).learn(64)
    model.save(folder / "model.zip")
    env.save(folder / "vecnormalize.pkl")
    return folder, model, env


def repacked(source, target, changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            new.writestr(name, content)
    return target


@pytest.mark.parametrize(
    "algorithm, env, options",
    [
        (PPO, "Acrobot-v1", {"net_arch": {"pi": [8, 7, 6], "vf": [5]}, "activation_fn": torch.nn.ReLU}),
        (A2C, "CartPole-v1", {}),
        (DQN, "MountainCar-v0", {"activation_fn": torch.nn.ELU}),
        (PPO, "Pendulum-v1", {}),
        (SAC, "Pendulum-v1", {"net_arch": [8, 8]}),
    ],
)
def test_an_imported_agent_acts_as_stable_baselines3_does(tmp_path, algorithm, env, options):
    (model := algorithm("MlpPolicy", env, policy_kwargs=options, seed=0)).save(tmp_path / "model.zip")
    network, algo = to_network(read_saved_model(tmp_path / "model.zip"), spec := resolve(env))
    states = 5 * np.random.default_rng(0).normal(size=(200, len(spec.observation_names))).astype(np.float32)
    outputs = network_agent("x", spec, network, algo=algo, outputs="scores", origin="imported").observe(states)[1]
    assert algo == algorithm.__name__.lower()
    np.testing.assert_allclose(
        outputs if spec.continuous else outputs.argmax(axis=1), model.predict(states, deterministic=True)[0], atol=1e-5
    )


def test_statistics_are_applied_from_a_zipped_folder(workspace, saved, tmp_path):
    folder, model, env = saved
    import_agent(
        workspace, Path(shutil.make_archive(tmp_path / "folder", "zip", folder)), "CartPole", "mine", episodes=1
    )
    states = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    expected = model.predict(env.normalize_obs(states), deterministic=True)[0]
    assert (Agent.named(workspace, "mine").observe(states)[1].argmax(axis=1) == expected).all()


def test_a_wide_pixel_network_gets_a_bottleneck_and_keeps_its_actions(workspace, tmp_path):
    (model := PPO("CnnPolicy", env := AtariTrainingEnv("ms_pacman", 2, 0), n_steps=32, seed=0)).save(
        tmp_path / "model.zip"
    )
    card = import_agent(workspace, tmp_path / "model.zip", "MsPacmanNoFrameskip-v4", "wide", episodes=1)
    features, outputs = Agent.named(workspace, "wide").observe(frames := env.reset())
    logits = model.policy.get_distribution(torch.from_numpy(frames)).distribution.logits.detach()
    torch.testing.assert_close(torch.from_numpy(outputs).log_softmax(dim=1), logits, atol=1e-3, rtol=0)
    assert features.shape == (2, 16) and card.bottleneck_agreement > 0.9 and "bottleneck" in card.notes[0]


@needs_shared
@pytest.mark.parametrize(
    "folder, published, tolerance, episodes",
    [
        ("ppo/LunarLander-v2", 242, 20, 30),
        ("ppo/Acrobot-v1", -73.5, 8, 30),
        ("dqn/MountainCar-v0", -101, 6, 30),
        ("a2c/CartPole-v1", 500, 0, 10),
        ("ppo/HalfCheetah-v3", 5819, 600, 5),
    ],
)
def test_zoo_agents_keep_their_published_returns(workspace, folder, published, tolerance, episodes):
    card = import_agent(workspace, SHARED / "zoo" / f"{folder}_1", folder.split("/")[1], "zoo", episodes=episodes)
    assert card.score.returns.mean == pytest.approx(published, abs=tolerance)


def test_no_code_in_a_file_is_run(workspace, saved, tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    model, weights = saved[0] / "model.zip", io.BytesIO()
    data = json.loads(zipfile.ZipFile(model).read("data"))
    data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(Payload())).decode()
    assert read_saved_model(repacked(model, tmp_path / "data.zip", {"data": json.dumps(data)})).tensors
    torch.save({"weight": Payload()}, weights)
    with pytest.raises(SilverError, match="more than plain tensors"):
        read_saved_model(repacked(model, tmp_path / "weights.zip", {"policy.pth": weights.getvalue()}))
    (tmp_path / "statistics.pkl").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(SilverError, match="VecNormalize"):
        read_statistics(tmp_path / "statistics.pkl")
    assert not (tmp_path / "ran").exists()


def test_unfit_files_are_refused_by_name_and_leave_nothing(workspace, saved, tmp_path):
    model = saved[0] / "model.zip"
    (tmp_path / "cut.zip").write_bytes(model.read_bytes()[:5000])
    zipfile.ZipFile(tmp_path / "foreign.zip", "w").close()
    TD3("MlpPolicy", "Pendulum-v1", buffer_size=10, policy_kwargs={"net_arch": [4]}).save(tmp_path / "td3.zip")
    with (
        zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
        bomb.open("data", "w") as member,
    ):
        for _ in range(410):
            member.write(bytes(2**20))
    (tmp_path / "zoo").mkdir()
    shutil.copy(model, tmp_path / "zoo")
    (tmp_path / "zoo" / "config.yml").write_text("normalize: true")
    cases = {
        "cut.zip": "not a whole zip",
        "foreign.zip": "no Stable-Baselines3 model",
        "td3.zip": "TD3",
        "bomb.zip": "limit",
    }
    for name, message in (cases | {"zoo": "vecnormalize.pkl is missing", "absent.zip": "no file"}).items():
        with pytest.raises(SilverError, match=message):
            import_agent(workspace, tmp_path / name, "CartPole", "mine")
    with pytest.raises(SilverError, match="takes 4 numbers and has 2 discrete actions, but Acrobot-v1 gives 6"):
        import_agent(workspace, model, "Acrobot", "mine")
    assert not workspace.root.exists()


@given(
    st.sampled_from(["zip", "data", "policy.pth", "statistics"]),
    st.integers(0, 10**6),
    st.binary(min_size=1, max_size=8),
)
def test_any_damage_gives_a_working_network_or_a_message(saved, tmp_path_factory, part, place, junk):
    def damaged(content):
        return content[: place % len(content)] + junk + content[place % len(content) + len(junk) :]

    folder = Path(shutil.copytree(saved[0], tmp_path_factory.mktemp("damaged") / "agent"))
    if part in ("zip", "statistics"):
        path = folder / ("model.zip" if part == "zip" else "vecnormalize.pkl")
        path.write_bytes(damaged(path.read_bytes()))
    else:
        repacked(
            saved[0] / "model.zip",
            folder / "model.zip",
            {part: damaged(zipfile.ZipFile(saved[0] / "model.zip").read(part))},
        )
    try:
        network, _ = to_network(read_saved_model(folder), resolve("CartPole"))
    except SilverError as error:
        assert str(error).endswith(".")
    else:
        assert network(torch.zeros(1, 4))[1].isfinite().all()
