"""Imported policies with memory, or with a spread of controls, against their own libraries."""

import io
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, RecurrentPPO
from stable_baselines3 import PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from silver_core.agents.play import play
from silver_core.concepts import States
from silver_core.schema.settings import PlayProtocol
from tests.researchers_folder import project  # noqa: F401
from tests.test_import import saved
from tests.test_onnx import mlp
from tests.test_onnx_layouts import export, export_as_ml_agents, ml_agents_continuous, outputs_of, read, some_states

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore")]


def assert_plays_as(agent, env_id, act, seeds=range(3)):
    """`act` takes an observation and a state, None at first, and returns an action and the next state."""
    played = play(agent, seeds, PlayProtocol())
    env, forgetful = gym.make(env_id), []
    for seed, executed in zip(seeds, np.split(played.executed, played.offsets[1:-1]), strict=True):
        observation, state = env.reset(seed=seed)[0], None
        for own in executed[:40]:
            action, state = act(observation, state)
            np.testing.assert_allclose(own, action, atol=2e-4)
            forgetful.append(np.allclose(act(observation, None)[0], action, atol=2e-4))
            observation = env.step(own)[0]
    assert not all(forgetful), "a policy that ignored its state would match"
    return played


@pytest.mark.parametrize(
    "env_id, options",
    [
        ("CartPole-v1", {"lstm_hidden_size": 12, "n_lstm_layers": 2, "net_arch": [20]}),
        ("Pendulum-v1", {"lstm_hidden_size": 18, "net_arch": [], "shared_lstm": True, "enable_critic_lstm": False}),
    ],
)
def test_recurrent_ppo_acts_as_its_predict_does(env_id, options):
    env = VecNormalize(DummyVecEnv([lambda: gym.make(env_id)]))
    env.obs_rms.update(np.random.default_rng(0).normal(0, 0.2, (9, *env.observation_space.shape)))
    env.save("vecnormalize.pkl")
    model = saved(RecurrentPPO("MlpLstmPolicy", env, policy_kwargs=options))
    agent = read(env_id, "model.zip")

    def act(observation, state):
        return model.predict(env.normalize_obs(observation), state, deterministic=True)

    played = assert_plays_as(agent, env_id, act)
    assert agent.card.algo == "recurrent ppo" and played.features.shape[1] == 16
    # The features keep what decides: the controls, or the gap between the logits.
    deciding = np.asarray if agent.card.env.continuous else np.diff
    np.testing.assert_allclose(
        deciding(agent.policy.from_features(played.features)), deciding(played.outputs), atol=1e-2
    )


def with_lstm(layers, observation, hidden, cell):
    output, (hidden, cell) = layers[0](observation[None], (hidden, cell))
    return layers[1](output[0]), output.sum(dim=2)[0], hidden, cell


def with_gru_cell(layers, observation, hidden):
    hidden = layers[0](observation, hidden)
    return hidden, layers[1](hidden)


def with_one_memory(layers, observation, memory):
    """ML-Agents keeps both halves of an LSTM's state in one tensor."""
    output, state = layers[0](observation[None], [half.transpose(0, 1) for half in memory.chunk(2, dim=2)])
    return layers[1](output[0]).argmax(dim=1, keepdim=True), torch.cat(state, dim=2).transpose(0, 1)


@pytest.mark.parametrize(
    "function, cell, states, outputs, axis",
    [
        (with_lstm, nn.LSTM, {"h0": (2, 1, 6), "c0": (2, 1, 6)}, ["logits", "value", "hn", "cn"], 1),
        (with_lstm, nn.LSTM, {"first": (2, 1, 6), "second": (2, 1, 6)}, None, None),
        (with_gru_cell, nn.GRUCell, {"hx": (1, 6)}, ["next_hx", "q"], 0),
        (with_one_memory, nn.LSTM, {"recurrent_in": (1, 1, 12)}, ["discrete_actions", "recurrent_out"], 0),
    ],
)
def test_onnx_carries_its_state_as_torch_does(function, cell, states, outputs, axis):
    torch.manual_seed(1)
    layers = nn.Sequential(cell(6, 6, 2) if function is with_lstm else cell(6, 6), nn.Linear(6, 3, bias=False))
    for parameter in layers.requires_grad_(False).parameters():
        parameter.normal_()
    zeros = {name: torch.zeros(shape) for name, shape in states.items()}
    axes = {} if axis is None else {"obs": {0: "batch"}} | {name: {axis: "batch"} for name in states}
    export(function, layers, {"obs": torch.zeros(1, 6)} | zeros, outputs, axes=axes)

    def act(observation, state):
        given = function(layers, torch.from_numpy(observation)[None], *(state or zeros.values()))
        answer, following = (given[1], given[:1]) if function is with_gru_cell else (given[0], given[-len(zeros) :])
        return (answer.argmax() if answer.is_floating_point() else answer).item(), following

    agent = read("Acrobot-v1")
    assert assert_plays_as(agent, "Acrobot-v1", act, range(2)).features.shape[1] == 6
    assert "recurrent state starts each episode at zero" in agent.card.notes[-1]


def sampled(agent, rows, noise):
    return agent.policy.step(States(observations=rows.numpy()), [None] * len(rows), noise.numpy()).sampled_controls


@pytest.mark.parametrize(
    "algorithm, options, sde",
    [(PPO, {}, False), (PPO, {"use_expln": True, "full_std": False}, True), (SAC, {}, False), (SAC, {}, True)],
)
def test_sb3s_controls_are_sampled_from_its_own_distribution(algorithm, options, sde):
    model = saved(algorithm("MlpPolicy", "Pendulum-v1", use_sde=sde, policy_kwargs={"net_arch": [4]} | options))
    agent = read("Pendulum-v1", "model.zip")
    rows, noise = some_states(agent), torch.randn(60, 1) / 3
    with torch.no_grad():
        model.policy(rows)
    normal = (model.policy if algorithm is PPO else model.actor).action_dist.distribution
    drawn = normal.mean + normal.stddev * noise
    expected = drawn.clamp(-2, 2) if algorithm is PPO else 2 * drawn.tanh()
    np.testing.assert_allclose(sampled(agent, rows, noise), expected, atol=1e-4)
    assert not np.allclose(expected, outputs_of(agent, rows), atol=0.01)


def test_a_model_without_a_spread_does_not_claim_one():
    saved(TD3("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [4]}))
    export(lambda layers, x: layers(x), [mlp(3, 1)], {"obs": torch.zeros(1, 3)})
    assert not read("Pendulum", "model.zip").policy.samples_controls and not read("Pendulum").policy.samples_controls


def test_onnx_controls_are_sampled_wherever_the_file_gives_a_spread():
    network, noise, example = mlp(3, 2).requires_grad_(False), torch.randn(60, 1), {"obs": torch.zeros(1, 3)}
    for function, names in [(lambda layers, x: layers(x), ["y"]), (lambda f, x: f(x).split(1, 1), ["mu", "log_std"])]:
        export(function, [network], example, names)
        agent = read("Pendulum", controls="squashed")
        mean, log_std = network(rows := some_states(agent)).split(1, dim=1)
        np.testing.assert_allclose(sampled(agent, rows, noise), 2 * (mean + log_std.exp() * noise).tanh(), atol=1e-5)
    export_as_ml_agents(ml_agents_continuous, network := mlp(2, 1).requires_grad_(False), 2, "continuous")
    agent = read("MountainCarContinuous-v0")
    rows = some_states(agent)
    np.testing.assert_allclose(
        sampled(agent, rows, noise), (4 * network(rows) + 0.3 * noise).clamp(-3, 3) / 3, atol=1e-5
    )


def test_an_older_linear_ars_policy_has_one_bare_tensor():
    model = saved(ARS("LinearPolicy", "Pendulum-v1"), "new.zip")
    weights = io.BytesIO()
    torch.save({"action_net.weight": model.policy.action_net[0].weight.data}, weights)
    with zipfile.ZipFile("new.zip") as new, zipfile.ZipFile("old.zip", "w") as old:
        old.writestr("data", new.read("data"))
        old.writestr("policy.pth", weights.getvalue())
    agent = read("Pendulum-v1", "old.zip")
    rows = some_states(agent)
    np.testing.assert_allclose(outputs_of(agent, rows), model.predict(rows.numpy())[0], atol=1e-5)
