import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from silver_core import SilverError
from silver_core.agents.agent import Agent
from silver_core.agents.environments import resolve
from silver_core.agents.training.checkpoints import checkpoint_status, restore_checkpoint, save_checkpoint
from silver_core.agents.training.learners import make_learner, network_of
from silver_core.agents.training.recipes import recipe_for
from silver_core.agents.training.train import train
from silver_core.agents.training.warm_start import warm_start
from silver_core.schema.cards import TrainingStatus
from silver_core.schema.portraits import PORTRAIT
from silver_core.schema.settings import TrainSettings


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def test_a_stopped_training_resumes_and_learns(workspace):
    settings, shares = TrainSettings(env="CartPole", algo="ppo", steps=12_000, episodes=10, snapshots=3), []

    def stop_halfway(stage, share):
        if share > 0.52:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(workspace, "mine", settings, stop_halfway)
    assert "mine" not in workspace.names("agent")
    with pytest.raises(SilverError, match="other settings"):
        train(workspace, "mine", settings.changed(seed=1))
    card = train(workspace, "mine", settings, lambda stage, share: shares.append(share))
    assert 0.5 < shares[0] < 0.52 and card.score.returns.mean > 100
    assert card.snapshots == (0, 4000, 8000) and card.curve[0][0] < 1000 and not workspace.training("mine").exists()
    early, late = (Agent.load(workspace.find("agent", "mine"), steps).network.head[0] for steps in (0, 8000))
    assert not early.mean.any() and late.mean.any()
    picture = np.array(Image.open(workspace.find("agent", "mine") / PORTRAIT).convert("RGB"), int)
    assert (np.abs(picture - (202, 152, 101)).max(axis=2) < 8).sum() > 200  # Gymnasium's colour for the pole


@pytest.mark.parametrize("env, algo", [("CartPole", "dqn"), ("CartPole", "a2c"), ("ToyCar", "sac")])
def test_a_checkpoint_holds_the_whole_state(tmp_path, env, algo):
    settings, spec = TrainSettings(env=env, algo=algo, steps=1100 if algo == "dqn" else 200), resolve(env)
    trained, fresh = (make_learner(settings, spec, recipe_for(settings, spec)) for _ in range(2))
    trained.learn(settings.steps)
    save_checkpoint(trained, status := TrainingStatus(settings=settings, steps=settings.steps), tmp_path / "first")
    restore_checkpoint(fresh, settings.steps, tmp_path / "first")
    save_checkpoint(fresh, status, tmp_path / "second")
    torch.testing.assert_close(load_file(tmp_path / "second"), first := load_file(tmp_path / "first"))
    assert any(name.startswith("optimiser") for name in first) and checkpoint_status(tmp_path / "second") == status


def test_atari_trains_with_the_papers_extractor_and_raw_features(workspace):
    settings = TrainSettings(env="MsPacman", algo="dqn", steps=64, extractor="paper", basis="raw", episodes=1)
    card = train(workspace, "tiny", settings)
    assert card.architecture["encoder"][-6:] == ("linear", "relu") * 3 and len(card.feature_names) == 16
    types = {
        name: tensor.dtype
        for name, tensor in load_file(workspace.find("agent", "tiny") / "weights.safetensors").items()
    }
    assert (
        types["encoder.7.weight"] == torch.float16
        and types["encoder.11.weight"] == types["head.0.weight"] == torch.float32
    )


def test_ppo_starts_out_acting_as_its_parent(workspace):
    settings, parent = (
        TrainSettings(env="MsPacman", algo="ppo", steps=1, parent="mspacman-dqn"),
        Agent.named(workspace, "mspacman-dqn"),
    )
    warm_start(model := make_learner(settings, parent.card.env, recipe_for(settings, parent.card.env)), parent, 0)
    frames = torch.from_numpy(model.env.reset())
    assert (network_of(model)(frames)[1].argmax(dim=1) == parent.network(frames)[1].argmax(dim=1)).all()
    torch.testing.assert_close(
        model.policy.predict_values(frames)[:, 0], parent.network(frames)[1].amax(dim=1), atol=0.5, rtol=0.1
    )


def test_behaviour_cloning_copies_its_expert(workspace):
    settings = TrainSettings(
        env="MountainCar", algo="bc", steps=40_000, parent="mountaincar-dqn", hidden=(32, 16), episodes=10
    )
    card = train(workspace, "copy", settings)
    assert card.score.returns.mean > -130 and card.has_regions and len(card.snapshots) == 10


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"algo": "sac"}, "continuous"),
        ({"env": "ToyCar", "algo": "dqn"}, "discrete"),
        ({"algo": "bc"}, "expert"),
        ({"parent": "mspacman-dqn"}, "plays ALE/MsPacman"),
    ],
)
def test_unfit_settings_leave_nothing_behind(workspace, changes, message):
    with pytest.raises(SilverError, match=message):
        train(workspace, "mine", TrainSettings(env="CartPole", algo="ppo", steps=100).changed(**changes))
    assert not workspace.root.exists()
