"""Agents from other people's repositories, each with its own preprocessing. Episodes are cut short."""

import shutil
import sys
from pathlib import Path

import gymnasium as gym
import joblib
import numpy as np
import pytest

from silver_core import load_agent
from silver_core.agents.play import play
from silver_core.schema.settings import PlayProtocol
from tests.researchers_folder import project, silver  # noqa: F401
from tests.support import SHARED, needs_shared
from tests.test_docs import blocks, commands

pytestmark = [needs_shared, pytest.mark.slow, pytest.mark.filterwarnings("ignore")]


@pytest.fixture
def theirs(project, monkeypatch):  # noqa: F811
    """The researcher's module, in the working folder beside the weights."""
    shutil.copy(Path(__file__).with_name("outside_agents.py"), project / "theirs.py")
    (project / "weights").symlink_to(SHARED / "outside-agents")
    monkeypatch.syspath_prepend(project)
    for name, value in {"ENOUGH_STATES": 1, "FITTING_EPISODES": 1, "FITTING_STEPS": 60}.items():
        monkeypatch.setattr(f"silver_core.agents.importing.code_features.{name}", value)
    with joblib.parallel_config(backend="sequential"):
        yield __import__("theirs")
    del sys.modules["theirs"]


@pytest.mark.parametrize("name", ["pong-80", "invaders-blind", "breakout"])
def test_it_takes_the_actions_of_its_own_plain_loop(theirs, name):
    short = {"max_num_frames_per_episode": 400, "repeat_action_probability": 0.25}
    card = silver(*theirs.import_words(name, **short), "--episodes", 1)
    played = play(load_agent(name), [7], PlayProtocol())
    ((actions, total),) = theirs.plain_loop(name, [7], **short)
    assert played.executed.tolist() == actions and len(set(actions)) > 1 and played.returns.tolist() == [total]
    assert card["n_features"] == 16 and "last hidden layer" in " ".join(card["notes"])


def test_the_manuals_recipe_gives_the_same_agent(theirs, project):  # noqa: F811
    (recipe,) = (block for block in blocks("docs/agents.md", "python") if block.startswith("# theirs.py"))
    (words,) = (words for words in commands("docs/agents.md") if "theirs:Player" in words)
    (project / "theirs.py").write_text(recipe)
    del sys.modules["theirs"]
    assert silver(*words, "--env-arg=max_num_frames_per_episode=120", "--episodes=1")["samples"]
    played = play(load_agent("baby-a3c"), [0], PlayProtocol())
    env, policy = theirs.PongFrame(gym.make("Pong-v4")), theirs.Pong40()
    frame = env.reset(seed=0)[0]
    for action, outputs in zip(played.executed, played.outputs, strict=True):
        np.testing.assert_allclose(policy(frame).detach(), outputs, atol=0.05)
        frame = env.step(action)[0]
