"""One contract that every kind of `Inputs` passes, one more for each game's concepts, and binding by name."""

import numpy as np
import pytest

from silver_core import SilverError
from silver_core.agents import environments, episodes
from silver_core.concepts import Features, States, Variables, concepts_for, has_concepts, variables
from silver_core.concepts.games import GAMES
from silver_core.schema.settings import PlayProtocol
from silver_core.surrogates import ConceptTree, Labels, Linear
from silver_core.surrogates.concept_tree import Split
from silver_core.surrogates.rules import parse_rules, rule_text

ENVIRONMENTS = [*GAMES, "CartPole", "MountainCar", "Acrobot", "LunarLander", "Pendulum"]


def random_states(env, steps=400):
    game = episodes.start(env, PlayProtocol(), 0)
    seen = []
    for action in np.random.default_rng(0).integers(len(env.choices), size=steps // 4).repeat(4):
        seen.append(game.ram if env.rom else game.observation)
        game.step(env.carried_out(np.array([action]))[0])
        if game.over:
            break
    seen = np.array(seen)
    return States(seen, np.vstack([seen[:1], seen[:-1]])) if env.rom else States(observations=seen)


def check_inputs(inputs, states):
    table = inputs.read(states)
    assert table.shape == (len(states), len(inputs.columns)) and table.dtype == np.float32
    assert np.isfinite(table).all() and np.ptp(table, axis=0).any()
    assert len({name.lower() for name in inputs.names}) == len(inputs.columns)
    assert set(np.unique(table[:, inputs.flags])) <= {0, 1}
    assert sorted(index for group in inputs.groups.values() for index in group) == list(range(table.shape[1]))
    assert (inputs.read(states, inputs.names[::-1]) == table[:, ::-1]).all()
    assert (inputs.read(states[[7]]) == table[[7]]).all(), "a state's values must not depend on its batch"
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
def test_concepts_keep_the_contract(name):
    env = environments.resolve(name)
    concepts, states = concepts_for(env), random_states(env)
    check_inputs(concepts, states)
    assert not concepts.needs_network and concepts.goal and concepts.figure
    assert concepts.actions == env.choices
    assert sorted(action for move in concepts.moves for action in move.actions) == sorted(env.choices)
    assert all(column.phrase.count("{}") == 1 for column in concepts.columns if column.phrase)
    assert_rules_can_say_every_statement(concepts, env)
    assert_an_exported_model_reads_alike(concepts, env, states)
    for tactic in concepts.tactics:
        assert len(tactic.flags) == len(concepts.moves) and concepts.read(states, tactic.flags).sum(axis=1).max() <= 1

    possible, decisions = concepts.possible(states), concepts.decisions(states)
    assert possible.any(axis=1).all() and decisions.any() and concepts.live(states)[decisions].all()
    for move in range(len(concepts.moves)):
        made = concepts.moves_made(states, concepts.actions_for(np.full(len(states), move)))
        assert (made[decisions & possible[:, move]] == move).all()
    by_actions = [concepts.moves_made(states, np.full(len(states), action)) for action in range(len(env.choices))]
    for moves in (*by_actions, *concepts.habits(states).values()):
        assert moves.shape == (len(states),) and set(moves) <= set(range(len(concepts.moves)))

    place = concepts.place(states)
    assert place is None or ((place[decisions] >= 0) & (place[decisions] < (160, 210))).all()
    if env.rom:
        for ram in states.ram[decisions][::10]:
            sprites = concepts.sprites(ram)
            assert [sprite.kind for sprite in sprites].count("player") == 1
            for kind in {sprite.kind for sprite in sprites}:
                edited = concepts.without(ram, [sprite for sprite in sprites if sprite.kind == kind])
                assert edited is None or (edited != ram).any()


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
