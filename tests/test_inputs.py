"""One contract that every kind of `Inputs` passes, one more for each game's concepts, and binding by name."""

import numpy as np
import pytest

from silver_core import SilverError, check_concepts
from silver_core.agents import environments
from silver_core.agents.own_concepts import random_states
from silver_core.concepts import Features, States, Variables, concepts_for, has_concepts, variables
from silver_core.concepts.contract import faults_of_inputs
from silver_core.concepts.games import GAMES
from silver_core.surrogates import ConceptTree, Labels, Linear
from silver_core.surrogates.concept_tree import Split
from silver_core.surrogates.rules import parse_rules, rule_text

ENVIRONMENTS = [*GAMES, "CartPole", "MountainCar", "Acrobot", "LunarLander", "Pendulum"]


def check_inputs(inputs, states):
    table = inputs.read(states)
    assert table.shape == (len(states), len(inputs.columns)) and table.dtype == np.float32
    assert not list(faults_of_inputs(inputs, states))
    assert sorted(index for group in inputs.groups.values() for index in group) == list(range(table.shape[1]))
    assert (inputs.read(states, inputs.names[::-1]) == table[:, ::-1]).all()
    with pytest.raises(SilverError, match="no concept called 'luck'"):
        inputs.read(states, ["luck"])


def assert_rules_can_say_every_statement(concepts, env):
    for column in concepts.columns:
        threshold = column.cuts[0].threshold if column.cuts else 0.0
        first, second = (move.name for move in concepts.moves[:2])
        tree = ConceptTree.of(Split(column.name, threshold, (first,), (second,)), concepts, env)
        assert parse_rules(rule_text(tree), env) == tree
        if words := column.cuts[0].at_most if column.cuts else column.opposite:
            assert parse_rules(f"if {words}: {first}\nelse: {second}", env) == tree


def assert_an_exported_model_reads_alike(concepts, env, states):
    model = Linear(
        labels=Labels.over_concepts(env, concepts.names), intercepts=[0], weights=[[1] * len(concepts.names)]
    )
    source = model.to_python()
    assert "silver_core" not in source
    exec(source, exported := {"__name__": "exported"})
    row = len(states) - 1
    raw = (states.ram[row], states.previous_ram[row]) if env.rom else (states.observations[row],)
    assert np.float32(exported["read"](*raw)).tolist() == concepts.read(states)[row].tolist()


def test_features_keep_the_contract(pacman):
    check_inputs(Features(pacman.feature_names), States.of(pacman.held_out))


@pytest.mark.parametrize("rom", variables.GAMES)
def test_variables_keep_the_contract(rom):
    check_inputs(Variables(rom), random_states(environments.resolve(rom), 100))


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_concepts_keep_the_contract(name, monkeypatch):
    env = environments.resolve(name)
    concepts, states = concepts_for(env), random_states(env)
    monkeypatch.setattr("silver_core.agents.own_concepts.random_states", lambda env: states)
    check_concepts(concepts, name)
    check_inputs(concepts, states)
    assert not concepts.needs_network
    assert all(bool(concepts.sprites(ram)) == env.atari for ram in states.ram[::10])
    assert_rules_can_say_every_statement(concepts, env)
    assert_an_exported_model_reads_alike(concepts, env, states)


def test_a_game_without_concepts_says_so():
    env = environments.resolve("Boxing")
    assert not has_concepts(env)
    with pytest.raises(SilverError, match=r"docs/concepts\.md"):
        concepts_for(env)


def test_stored_states_know_the_step_before_within_their_own_game(pacman):
    played = pacman.held_out
    second = played.offsets[1]
    states = States.of(played, [0, 50, second, second + 1])
    assert (states.previous_ram == played.ram[[0, 49, second, second]]).all()


def test_a_stored_tree_finds_its_variables_by_name(pacman, monkeypatch):
    tree, states = pacman.surrogate("variable-tree"), States.of(pacman.held_out)
    before, read = tree.act(states), variables.GAMES["ms_pacman"]
    assert len(set(before)) > 1 and not tree.needs_network

    def reordered(ram):
        return {"a new one": ram[:, 0], **dict(reversed(read(ram).items()))}

    monkeypatch.setitem(variables.GAMES, "ms_pacman", reordered)
    assert (tree.act(States(states.ram)) == before).all()
    monkeypatch.setitem(variables.GAMES, "ms_pacman", lambda ram: {"a new one": ram[:, 0]})
    with pytest.raises(SilverError, match="no concept called 'player x'"):
        tree.act(states)


def test_a_studys_tree_keeps_the_values_that_it_was_made_with(study, pacman):
    tree = study.materials.surrogates["variable-tree"]
    visited = {tuple(row) for row in tree.read(States.of(pacman.held_out))}
    assert {tuple(row) for row in study.materials.inputs("variable-tree")} <= visited


def test_any_kind_of_model_can_read_some_of_the_concepts():
    labels = Labels.over_concepts(environments.resolve("CartPole"), ["pole angular velocity", "pole angle"])
    model = Linear(labels=labels, intercepts=[1], weights=[[1, 0]])
    assert model.act(States(observations=np.array([[0, 0, 9, -0.5], [0, 0, -9, 0.5]]))).tolist() == [0, 1]
