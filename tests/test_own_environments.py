"""A researcher's own environment and function: what they are called, and when their code may run."""

import os
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch

import silver_core
from silver_core import SilverError, load_agent, wrap_policy
from silver_core.agents.play import play
from silver_core.files.workspace import Workspace
from silver_core.jobs import JOB_VARIABLE
from silver_core.packing import pack, unpack
from silver_core.schema.cards import AgentCard
from silver_core.schema.env_setup import EnvSetup, Wrapper
from silver_core.schema.settings import PlayProtocol
from tests.own_code import Robot, seek
from tests.researchers_folder import forget_myenv, project, silver  # noqa: F401
from tests.support import SMALL

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore")]


def imported(*options, function="myenv:seek", env="myenv:Robot-v0"):
    silver("import", function, "--env", env, "--name", "mine", "--episodes", 3, *options)
    return load_agent("mine")


def returns(agent, games=4):
    return play(agent, range(games), PlayProtocol()).returns.tolist()


@pytest.mark.parametrize("env", ["myenv:Tennis-v0", "myenv:mine/CartPole-v0", "myenv:robot", "Tennis-v0"])
def test_an_environment_is_not_taken_for_another_of_its_name(env):
    spec = imported(env=env).card.env
    assert not spec.atari and not spec.family
    assert spec.observation_names == ("Observation 1", "Observation 2") and spec.action_names[0] == "ACTION 0"
    forget_myenv()
    assert silver("evaluate", "mine", "--episodes", 3)["return_mean"] == load_agent("mine").card.score.returns.mean


def test_arguments_wrappers_and_names_are_kept():
    options = "--env-arg", "size=30", "--wrapper", "myenv:Mirror(about=29)", "--action-names", "back,stay, go on"
    agent = imported(*options, "--observation-names", "place, goal")
    played = play(agent, range(4), PlayProtocol())
    assert agent.card.feature_names == ("place", "goal") and agent.card.env.action_names == ("back", "stay", "go on")
    assert played.features.max() > 7 and played.features[0].tolist() == (29 - Robot(30).reset(seed=0)[0]).tolist()


def test_names_follow_a_stack(project):  # noqa: F811
    (project / "stacked.py").write_text("from myenv import seek\ndef act(frames):\n    return seek(frames[-1])")
    stack = "gymnasium.wrappers:FrameStackObservation(stack_size=2)"
    agent = imported("--wrapper", stack, "--observation-names", "place,goal", function="stacked:act")
    assert agent.card.feature_names == ("place 1 step ago", "goal 1 step ago", "place", "goal")
    del sys.modules["stacked"]


@pytest.mark.parametrize(
    "options, message",
    [
        (("--observation-names", "a,b,c"), "3 names were given for 2 observations"),
        (("--action-names", "a,A,b"), "a name of its own"),
        (("--env-arg", "colour=red"), "unexpected keyword argument 'colour'"),
        (("--env-arg", "sees=dict"), r"seek raised ValueError.*myenv\.py, line"),
        (("--wrapper", "Sharpen"), "no built-in wrapper called 'Sharpen'"),
        (("--wrapper", "myenv:Mirror(about=print(1))"), "plain values"),
        (("--wrapper", "myenv:Absent"), "no function or class called Absent"),
        (("--env", "myenv:Absent-v0"), "no environment called 'Absent-v0'"),
        (("--env", "absent:Robot-v0"), "no module called absent.*silver trust absent"),
        (("--env", "Pong"), r"seek raised ValueError.*of shape \(4, 84, 84\)"),
        (("--env", "Pong", "--masks"), "Leave out the masks"),
        (("--env", "PongDeterministic-v4", "--frame-stack", 4), "--env-arg frameskip=4"),
        (("--sample",), "gives only its action"),
    ],
)
def test_a_mistake_is_named(workspace, options, message):
    with pytest.raises(SilverError, match=message):
        imported(*options)
    assert "mine" not in workspace.names("agent")


def test_a_missing_library_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "highway_env", None)
    with pytest.raises(SilverError, match="pip install highway-env"):
        imported(env="highway_env:highway-v0")


def test_a_function_must_be_greedy_and_stay_what_it_was(project):  # noqa: F811
    with pytest.raises(SilverError, match="different answers"):
        imported(function="myenv:dither")
    imported()
    source = (project / "myenv.py").read_text()
    for old, new, message in [
        ("1 + int(np.sign", "1 - int(np.sign", "no longer acts as it did"),
        ("spaces.Discrete(3)", "spaces.Discrete(4)", "have changed since"),
    ]:
        (project / "myenv.py").write_text(source.replace(old, new))
        forget_myenv()
        with pytest.raises(SilverError, match=message):
            load_agent("mine")


def test_a_pack_or_a_job_imports_nothing_until_the_researcher_names_it(workspace, project, monkeypatch):  # noqa: F811
    before = returns(imported())
    pack(workspace, "agent", "mine", project / "mine.zip")
    forget_myenv()
    monkeypatch.syspath_prepend(project)
    monkeypatch.setenv("MYENV_MARKER", str(marker := project / "imported"))
    monkeypatch.setenv("SILVER_HOME", str(project / "other"))
    unpack(Workspace.default(), project / "mine.zip")
    with pytest.raises(SilverError, match="`silver trust myenv:seek myenv`"):
        silver("evaluate", "mine")
    with monkeypatch.context() as as_a_job:
        as_a_job.setenv(JOB_VARIABLE, str(project))
        for words in (
            ("import", "myenv:seek", "--env", "CartPole-v1"),
            ("train", "myenv:Robot-v0", "--algo=ppo", "--steps=1"),
        ):
            with pytest.raises(SilverError, match="silver trust myenv"):
                silver(*words, "--name", "typed-in-a-page")
    assert not marker.exists() and silver("trust") == {}
    assert silver("trust", "myenv", "myenv:seek") == {"myenv": str(project), "myenv:seek": str(project)}
    assert silver("evaluate", "mine", "--episodes", 1) and marker.exists()
    assert returns(load_agent("mine")) == before
    silver("trust", "--revoke", "myenv")
    with pytest.raises(SilverError, match="`silver trust myenv`"):
        load_agent("mine")


@pytest.mark.parametrize(
    "setup, needed",
    [
        (EnvSetup(wrappers=[Wrapper(name="myenv:dither")]), "myenv:dither"),
        (EnvSetup(wrappers=[Wrapper(name="RecordVideo")]), "no built-in wrapper"),
        (EnvSetup(entry_point="os:getcwd"), "os:getcwd"),
        (EnvSetup(arguments={"config": {"vehicle": ["other.module.Car"]}}), "other.module.Car"),
    ],
)
def test_trust_in_a_module_covers_nothing_else_that_a_card_names(workspace, setup, needed):
    card = imported().card
    card.changed(env=card.env.changed(setup=setup)).save(workspace.find("agent", "mine") / "card.json")
    with pytest.raises(SilverError, match=needed):
        silver("evaluate", "mine")


def test_masks_reach_the_function_and_keep_surrogates_out_of_walls():
    agent = imported("--env-arg=sees=dict", "--env-arg=strict=true", function="myenv:seek_by_key")
    assert set(agent.card.feature_names) > {"place", "goal", "far 2", "ACTION 0 is allowed"}
    run = silver_core.make_run(agent, "masked", **SMALL)
    assert run.summary()["surrogates"]["refined-tree"]["fidelity"] > 0.7
    with pytest.raises(SilverError, match=r"walked into a wall.*--masks"):
        returns(wrap_policy(lambda observation: 0, Robot(strict=True)))


def test_training_on_an_own_environment(workspace):
    silver("train", "myenv:Robot-v0", "--algo", "a2c", "--steps", 100, "--name", "mine", "--episodes", 2)
    assert AgentCard.named(workspace, "mine").command.startswith("silver train myenv:Robot-v0 ")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a screen")
def test_mujoco_with_no_screen_draws_no_pictures_and_goes_on():
    program = """
from silver_core.agents import episodes
from silver_core.agents import environments
spec = environments.resolve("InvertedPendulum")
print([episodes.start(spec, None, seed, pictures=True).picture() for seed in range(3)])
"""
    blind = {key: value for key, value in os.environ.items() if "DISPLAY" not in key} | {"MUJOCO_GL": "glfw"}
    done = subprocess.run([sys.executable, "-c", program], env=blind, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout == "[None, None, None]\n" and "MUJOCO_GL" in done.stderr


def lean(observation):
    return int(observation[2] + observation[3] > 0)


@pytest.mark.parametrize(
    "policy",
    [
        lambda x: [-np.inf, 0.0] if lean(x) else [-5.0, -np.inf],
        lambda x: [0, np.inf] if lean(x) else [np.inf, 7],
        lambda x: torch.tensor([0.5, lean(x)], requires_grad=True),
        lambda x: [torch.tensor(0.5, requires_grad=True), torch.tensor(float(lean(x)), requires_grad=True)],
        lambda x: (np.array(lean(x)), None),
        lambda x: bool(lean(x)),
    ],
)
def test_any_way_of_answering_is_the_same_policy(policy):
    ours, plain = (play(wrap_policy(each, "CartPole-v1"), [0], PlayProtocol()) for each in (policy, lean))
    assert (ours.executed == plain.executed).all() and np.isfinite(ours.outputs).all()


def test_a_policy_that_masks_by_minus_infinity_distils_as_its_index_does():
    agent = wrap_policy(lambda x: [-np.inf, 0.0] if lean(x) else [0.0, -np.inf], "CartPole-v1")
    assert silver_core.make_run(agent, "masked", **SMALL).summary()["surrogates"]["refined-tree"]["return_mean"] > 400


def test_an_instance_is_played_as_it_stands():
    plain, heavy = gym.make("CartPole-v1"), gym.make("CartPole-v1")
    heavy.unwrapped.gravity = 300
    assert returns(wrap_policy(lean, plain)) == returns(wrap_policy(lean, "CartPole-v1"))
    assert max(returns(wrap_policy(lean, heavy))) < 100
    assert returns(wrap_policy(lean, gym.make("CartPole-v1", max_episode_steps=30))) == [30] * 4
    assert wrap_policy(seek, gym.wrappers.TimeLimit(Robot(), 5)).card.env.title == "Robot"


def test_a_list_of_features_picks_or_names_the_observations():
    row = np.array([[1, 2, 3, 4]], np.float32)
    picked = wrap_policy(lean, "CartPole-v1", features=[3, "pole angle"])
    assert picked.card.feature_names == ("pole angular velocity", "pole angle")
    assert picked.observe(row).features.tolist() == [[4, 3]]
    assert wrap_policy(lean, "CartPole-v1", features=list("xvaw")).card.feature_names == tuple("xvaw")
    with_gradients = wrap_policy(lean, "CartPole-v1", features=lambda x: torch.tensor(x[:2], requires_grad=True))
    assert with_gradients.observe(row).features.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    "policy, env, features, message",
    [
        (lean, "CartPole-v1", ["x", "v"], "a name for each of the 4"),
        (lean, "CartPole-v1", 7, "a name for each of the 4"),
        (lean, Robot, None, "one Gymnasium environment"),
        (7, "CartPole-v1", None, "must be a function"),
        (lambda x: [np.nan, 0], "CartPole-v1", None, "no NaN"),
        (lambda x: "LEFT", "CartPole-v1", None, "not numbers"),
        (lambda x: 2, "CartPole-v1", None, "or 2 scores"),
    ],
)
def test_what_is_no_policy_is_said(policy, env, features, message):
    with pytest.raises(SilverError, match=message):
        returns(wrap_policy(policy, env, features=features))
