"""The contract that every kind of policy keeps, and what playing offers any of them."""

import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from silver_core import SilverError, wrap_policy
from silver_core.agents import environments, episodes, policies
from silver_core.agents.agent import Agent
from silver_core.agents.flaws import flawed_agent
from silver_core.agents.importing import Request, read_agent
from silver_core.agents.play import play
from silver_core.agents.requests import NO_STEP
from silver_core.agents.scripted import repaired_agent, rules_agent
from silver_core.concepts import States
from silver_core.files import trust
from silver_core.files.versions import NewerFormatError
from silver_core.files.workspace import PRETRAINED, Workspace
from silver_core.schema.cards import AgentCard
from silver_core.schema.flaws import PlantedFlaw
from silver_core.schema.settings import PlayProtocol


def lean(observation):
    return int(observation[2] + observation[3] > 0)


def leaning_rules(folder):
    (folder / "lean.rules").write_text("if pole angular velocity > 0: right\nelse: left")
    return rules_agent(folder / "lean.rules", environments.resolve("CartPole-v1"), "lean")


def named_function(folder):
    trust.grant(Workspace.default(), [f"{__name__}:lean"])
    return read_agent(Request(f"{__name__}:lean", "CartPole-v1", "lean"))


def onnx_graph(folder):
    torch.onnx.export(torch.nn.Linear(6, 3), (torch.zeros(1, 6),), folder / "agent.onnx", dynamo=False)
    return read_agent(Request(folder / "agent.onnx", "Acrobot-v1", "linear"))


def repaired(folder):
    text = "if pole angle > 0.01: right\nelse: ask the agent"
    return repaired_agent(text, Agent.load(PRETRAINED / "cartpole-ppo"), "repaired", "the rules")


def flawed(folder):
    return flawed_agent(Agent.load(PRETRAINED / "cartpole-ppo"), PlantedFlaw(kind="late", about="late", delay=2))


EXAMPLES = {
    "flawed network": flawed,
    "rules over a network": repaired,
    "named function": named_function,
    "onnx": onnx_graph,
    "network on numbers": lambda folder: Agent.load(PRETRAINED / "acrobot-ppo"),
    "network on pixels": lambda folder: Agent.load(PRETRAINED / "mspacman-dqn"),
    "network with controls": lambda folder: Agent.load(PRETRAINED / "toycar-ppo"),
    "rules on memory": lambda folder: Agent.load(PRETRAINED / "mspacman-hunter"),
    "rules on numbers": leaning_rules,
    "function of a session": lambda folder: wrap_policy(lean, "CartPole-v1"),
}
"""Each is given an empty folder, and makes an agent. Every kind of policy needs one."""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SILVER_HOME", str(tmp_path_factory.mktemp("home")))
        yield {name: make(tmp_path_factory.mktemp("policy")) for name, make in EXAMPLES.items()}


@pytest.fixture(params=EXAMPLES)
def agent(request, examples):
    return examples[request.param]


def some_states(agent, steps=12):
    """The opening of a game that the agent plays, one row a step."""
    game = episodes.start(agent.card.env, PlayProtocol(), 0)
    observations, memories = [], [game.ram]
    while len(observations) < steps and not game.over:
        observations.append(game.observation)
        memories.append(game.ram)
        states = States(np.array(memories[1:]), np.array(memories[:-1]), np.array(observations))
        outputs = agent.policy.respond(states).outputs[-1]
        game.step(outputs if agent.card.env.continuous else outputs.argmax())
    return states


def test_every_kind_has_an_example_and_a_name_of_its_own(examples):
    assert {type(agent.policy) for agent in examples.values()} == set(policies.KINDS)
    assert len({kind.KIND for kind in policies.KINDS}) == len(policies.KINDS)


def test_a_response_fits_the_card(agent):
    card, states = agent.card, some_states(agent)
    features, outputs = agent.policy.respond(states)
    assert card.policy == agent.policy.KIND
    assert features.shape == (len(states), len(card.feature_names)) and features.dtype == np.float32
    assert outputs.shape == (len(states), len(card.env.action_names)) and outputs.dtype == np.float32
    assert np.isfinite(features).all() and np.isfinite(outputs).all()
    assert (card.outputs == "controls") == card.env.continuous


def test_a_row_is_answered_alone_and_from_what_the_card_says_it_reads(agent):
    states = some_states(agent)
    expected = agent.policy.respond(states).outputs
    unread = ("observations",) if agent.card.reads == "memory" else ("ram", "previous_ram")
    blinded = replace(states, **{part: np.zeros_like(getattr(states, part)) for part in unread})
    np.testing.assert_array_equal(agent.policy.respond(blinded).outputs, expected)
    np.testing.assert_allclose(agent.policy.respond(states[[5, 2]]).outputs, expected[[5, 2]], atol=1e-3)


def test_features_give_the_outputs_or_a_refusal(agent):
    features, outputs = agent.policy.respond(some_states(agent))
    try:
        np.testing.assert_allclose(agent.policy.from_features(features), outputs, atol=1e-3)
    except SilverError as refusal:
        assert "on-manifold" in str(refusal)


def test_a_policy_is_the_same_from_disk_and_in_a_worker(agent, tmp_path):
    states = some_states(agent)
    agent.save(tmp_path)
    if not agent.card.stored:
        with pytest.raises(SilverError, match="cannot play again"):
            Agent.load(tmp_path)
        return
    for again in (Agent.load(tmp_path), pickle.loads(pickle.dumps(agent))):
        assert again.card == agent.card
        np.testing.assert_array_equal(again.policy.respond(states).outputs, agent.policy.respond(states).outputs)
    path = tmp_path / agent.policy.FILE
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(SilverError, match="damaged"):
        Agent.load(tmp_path)


def test_an_unknown_kind_may_be_a_newer_releases(tmp_path):
    AgentCard.load(PRETRAINED / "cartpole-ppo" / "card.json").changed(policy="hologram").save(tmp_path / "card.json")
    with pytest.raises(NewerFormatError, match="hologram"):
        Agent.load(tmp_path)


def hiding(column, game, seed):
    return lambda: (np.where(np.arange(4) == column, np.float32(0), game.observation), game.ram, game.objects)


def test_an_alteration_changes_what_is_seen_and_not_the_game():
    agent = wrap_policy(lean, "CartPole-v1")
    plain = play(agent, [0, 1], PlayProtocol())
    unread, needed = (play(agent, [0, 1], PlayProtocol(), alteration=partial(hiding, column)) for column in (0, 3))
    assert not unread.features[:, 0].any() and (unread.fingerprints == plain.fingerprints).all()
    assert needed.returns.max() < plain.returns.min() / 2


def test_a_tree_over_game_variables_plays_the_same_game_with_no_agent(pacman):
    tree, played = pacman.surrogate("variable-tree"), pacman.evaluation("variable-tree")
    alone = play(Agent.load(pacman.folder / "agent"), played.seeds[:1], PlayProtocol(), tree, labelling=NO_STEP)
    assert (alone.executed == played.actions_of(0)).all() and alone.returns[0] == played.returns[0]
