"""ONNX files as exporters write them: several outputs, draws, open shapes, unscaled controls."""

from functools import partial

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import torch
from stable_baselines3 import PPO, SAC

from silver_core import SilverError
from silver_core.agents import episodes
from silver_core.agents.importing import Request, read_agent
from silver_core.agents.play import play
from silver_core.schema.settings import PlayProtocol
from tests.researchers_folder import project, silver  # noqa: F401
from tests.support import SHARED, needs_shared
from tests.test_onnx import Calling, mlp

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore")]


def export(function, layers, inputs, outputs=None, opset=17, axes=None):
    """`inputs` gives an example by name. Unless `axes` says otherwise, each first axis is the batch."""
    torch.onnx.export(
        Calling(function, *layers).eval(),
        tuple(inputs.values()),
        "agent.onnx",
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={name: {0: "batch"} for name in inputs} if axes is None else axes,
        opset_version=opset,
        dynamo=False,
    )


def read(env, source="agent.onnx", **options):
    return read_agent(Request(source, env, "mine", **options))


def some_states(agent):
    return torch.from_numpy(episodes.sample_states(agent.card.env, 60).observations)


def outputs_of(agent, rows):
    return agent.observe(rows.numpy()).outputs


def plain_return(env_id, act, seed):
    env, total = gym.make(env_id), 0.0
    observation, over = env.reset(seed=seed)[0], False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, over = total + reward, terminated or truncated
    return total


@needs_shared
@pytest.mark.parametrize(
    "case, env, act, note",
    [
        ("pend_value_first", "Pendulum-v1", lambda outputs: outputs[1][0], "'action' is played"),
        ("sac_pend", "Pendulum-v1", lambda outputs: 2 * outputs[0][0], "scaled to the bounds (−2 to 2)"),
        ("pend_mean_logstd", "Pendulum-v1", lambda outputs: outputs[0][0, :1], "the means, and then"),
        ("softmax0", "CartPole-v1", lambda outputs: outputs[0].argmax(), "one state at a time"),
        ("rllib_layout", "CartPole-v1", lambda outputs: outputs[0].argmax(), "'y' is played"),
        ("cp_anydim", "CartPole-v1", lambda outputs: outputs[0].argmax(), ""),
    ],
)
def test_a_reported_file_plays_as_it_does_in_a_plain_loop(case, env, act, note):
    path = SHARED / "cases" / f"{case}.onnx"
    session, agent = onnxruntime.InferenceSession(path), read(env, path)
    first, *others = (slot.name for slot in session.get_inputs())

    def policy(observation):
        return act(session.run(None, {first: observation[None]} | dict.fromkeys(others, np.zeros(1, np.float32))))

    expected = [plain_return(env, policy, seed) for seed in range(3)]
    np.testing.assert_allclose(play(agent, range(3), PlayProtocol()).returns, expected, rtol=1e-3)
    assert note in " ".join(agent.card.notes)


def ml_agents_discrete(layers, observation, masks, memories, sizes):
    """As SimpleActor.forward: two constants, the sampled actions, the branches' sizes, and the likeliest actions."""
    logits = layers(observation) * masks - 1e8 * (1 - masks)
    branches = [branch.softmax(dim=-1) for branch in logits.split(sizes, dim=1)]
    sampled = torch.cat([torch.multinomial(branch, 1) for branch in branches], dim=1)
    likeliest = torch.cat([branch.argmax(dim=1, keepdim=True) for branch in branches], dim=1)
    return torch.tensor([3.0]), torch.tensor([0.0]), sampled, torch.tensor([sizes]), likeliest


def export_as_ml_agents(function, network, width, kind, options=0):
    inputs = {
        "obs_0": torch.zeros(1, width),
        "action_masks": torch.ones(1, options),
        "recurrent_in": torch.zeros(1, 1, 0),
    }
    names = [f"{kind}_actions", f"{kind}_action_output_shape", f"deterministic_{kind}_actions"]
    export(function, [network], inputs, ["version_number", "memory_size", *names], opset=9)


class Branches(gym.Env):
    observation_space, action_space = gym.spaces.Box(-9, 9, (6,)), gym.spaces.MultiDiscrete([3, 2])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(None)[0], {}

    def step(self, action):
        return self.np_random.normal(size=6).astype(np.float32), 0.0, False, False, {}


def test_ml_agents_discrete_files_give_the_logits_behind_their_actions(monkeypatch):
    monkeypatch.setitem(gym.registry, "Branches-v0", gym.envs.registration.EnvSpec("Branches-v0", Branches))
    for env, sizes in [("Acrobot-v1", [3]), ("Branches-v0", [3, 2])]:
        network = mlp(6, sum(sizes)).requires_grad_(False)
        export_as_ml_agents(partial(ml_agents_discrete, sizes=sizes), network, 6, "discrete", sum(sizes))
        agent = read(env)
        rows = some_states(agent)
        first, *second = (branch.log_softmax(dim=1) for branch in network(rows).split(sizes, 1))
        expected = (first[:, :, None] + second[0][:, None]).flatten(1) if second else first
        np.testing.assert_allclose(outputs_of(agent, rows), expected, atol=1e-5)
        assert agent.card.outputs == "logits" and not agent.card.env.setup.masks
        assert "'deterministic_discrete_actions' is played." in agent.card.notes[0] and "ones" in agent.card.notes[1]


def ml_agents_continuous(layers, observation, masks, memories):
    mean = 4 * layers(observation)
    sampled = mean + torch.randn_like(mean) * 0.3
    return torch.tensor([3.0]), torch.tensor([0.0]), sampled.clamp(-3, 3) / 3, torch.tensor([1]), mean.clamp(-3, 3) / 3


def test_ml_agents_continuous_files_play_their_deterministic_controls():
    export_as_ml_agents(ml_agents_continuous, network := mlp(2, 1).requires_grad_(False), 2, "continuous")
    agent = read("MountainCarContinuous-v0")
    rows = some_states(agent)
    np.testing.assert_allclose(outputs_of(agent, rows), (4 * network(rows)).clamp(-3, 3) / 3, atol=1e-6)
    assert agent.card.notes == ("Its output 'deterministic_continuous_actions' is played.",)


@pytest.mark.parametrize("kind, env", [(PPO, "Acrobot-v1"), (PPO, "Pendulum-v1"), (SAC, "Pendulum-v1")])
@pytest.mark.parametrize("deterministic", [True, False])
def test_the_export_in_sb3s_manual_acts_as_predict_does(kind, env, deterministic):
    model = kind("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [8]})
    example = {"input": torch.zeros(1, *model.observation_space.shape)}
    acting = model.policy if kind is PPO else model.policy.actor
    export(lambda layers, x: layers[0](x, deterministic=deterministic), [acting], example, axes={})
    agent = read(env)
    outputs = outputs_of(agent, rows := some_states(agent))
    acts = outputs if agent.card.env.continuous else outputs.argmax(axis=1)
    np.testing.assert_allclose(acts, model.predict(rows.numpy(), deterministic=True)[0], atol=1e-5)
    assert agent.card.outputs == ("controls" if agent.card.env.continuous else "logits")


def test_a_doubtful_output_is_warned_of_and_the_researcher_may_name_another():
    network = mlp(3, 2).requires_grad_(False)
    export(lambda layers, x: layers(x).split(1, dim=1), [network], {"obs": torch.zeros(1, 3)}, ["a", "b"])
    assert "'a' is played, but 'b' would fit too" in read("Pendulum").card.notes[0]
    named = read("Pendulum", output="b")
    np.testing.assert_allclose(outputs_of(named, rows := some_states(named)), network(rows)[:, 1:], atol=1e-5)
    with pytest.raises(SilverError, match=r"no output called 'c'\. Choose from: a, b"):
        silver("import", "agent.onnx", "--env", "Pendulum", "--name", "mine", "--output", "c")
    export(lambda layers, x: layers(x).split(1, dim=1), [network], {"obs": torch.zeros(1, 3)}, ["value", "log_prob"])
    with pytest.raises(SilverError, match=r"Only the model's 'value' and 'log_prob' would fit.*--output"):
        read("Pendulum")


@pytest.mark.parametrize(
    "last, controls, played, note",
    [
        (torch.tanh, None, lambda x: 2 * x.tanh(), "--controls as-is"),
        (torch.tanh, "as-is", torch.tanh, "imported with --controls as-is"),
        (lambda x: 2 * x.tanh() + 0, None, lambda x: 2 * x.tanh(), None),
        (lambda x: (5 * x).clamp(-1, 1), None, lambda x: 2 * (5 * x).clamp(-1, 1), "scaled to the bounds"),
        (lambda x: 5 * x, None, lambda x: (5 * x).clamp(-2, 2), "--controls scaled if"),
        (lambda x: 5 * x, "scaled", lambda x: 2 * (5 * x).clamp(-1, 1), "imported with"),
        (lambda x: 5 * x, "squashed", lambda x: 2 * (5 * x).tanh(), "imported with"),
    ],
)
def test_controls_are_scaled_as_the_graph_or_the_researcher_says(last, controls, played, note):
    export(lambda layers, x: last(layers(x)), [network := mlp(3, 1).requires_grad_(False)], {"obs": torch.zeros(1, 3)})
    agent = read("Pendulum", controls=controls)
    np.testing.assert_allclose(outputs_of(agent, rows := some_states(agent)), played(network(rows)), atol=1e-5)
    assert note in agent.card.notes[0] if note else not agent.card.notes


def test_the_options_for_onnx_are_refused_where_they_would_do_nothing():
    export(lambda layers, x: layers(x), [mlp(4, 2)], {"obs": torch.zeros(1, 4)})
    with pytest.raises(SilverError, match="no controls to scale"):
        silver("import", "agent.onnx", "--env", "CartPole", "--name", "mine", "--controls", "scaled")
    with pytest.raises(SilverError, match="ONNX files alone"):
        read("CartPole", "model.zip", output="logits")


@pytest.mark.parametrize(
    "function, example, axes",
    [
        (lambda layers, x: layers(x), torch.zeros(1, 6), {0: "batch", 1: "width"}),
        (lambda layers, x: layers(x), torch.zeros(6), {0: "width"}),
        (lambda layers, x: layers(x[:, -1]), torch.zeros(1, 1, 6), {0: "batch", 1: "time"}),
        (lambda layers, x: layers(x[-1]), torch.zeros(1, 1, 6), {0: "time", 1: "batch"}),
        (lambda layers, x: layers(x.reshape(1, 6)), torch.zeros(1, 6), {0: "batch"}),
        (lambda layers, x: layers(x - x.mean(dim=0) + x[:1]), torch.zeros(1, 6), {0: "batch"}),
    ],
)
def test_open_axes_and_false_batches_give_what_one_state_gets(function, example, axes):
    export(function, [network := mlp(6, 3).requires_grad_(False)], {"obs": example}, axes={"obs": axes})
    agent = read("Acrobot")
    np.testing.assert_allclose(outputs_of(agent, rows := some_states(agent)), network(rows), atol=1e-5)


def test_a_stored_model_imports_again_as_the_same_agent(project):  # noqa: F811
    export(lambda layers, x: layers(x), [mlp(3, 2)], {"obs": torch.zeros(1, 3)})
    first = read("Pendulum", controls="squashed")
    (project / "again.onnx").write_bytes(first.policy.to_bytes())
    np.testing.assert_array_equal(
        outputs_of(read("Pendulum", "again.onnx"), rows := some_states(first)), outputs_of(first, rows)
    )
