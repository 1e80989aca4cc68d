"""A researcher's own concepts, from a file of theirs to a tree, a later process and a pack."""

import json
import runpy
import sys
import uuid

import numpy as np
import pytest

import silver_core
from silver_core import SilverError
from silver_core.account.concept_tree import fit_tree
from silver_core.agents import environments, episodes
from silver_core.agents.own_concepts import random_states
from silver_core.concepts import Column, Sprite, StandIn, States, Tactic, concepts_for, has_concepts
from silver_core.packing import pack, unpack
from silver_core.pipeline.resuming import resume
from silver_core.runs.run import Run
from silver_core.schema.progress import no_progress
from silver_core.schema.settings import PlayProtocol
from tests.support import ROOT, SMALL, silver
from tests.test_docs import blocks


@pytest.fixture
def module(tmp_path, workspace, monkeypatch):
    """Writes a module in the working folder, under a name that no other test has imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(source):
        name = f"own_{uuid.uuid4().hex}"
        (tmp_path / f"{name}.py").write_text(source, encoding="utf-8")
        return name

    return write


def test_the_manuals_concepts_explain_an_agent_and_travel_as_data(module, workspace, tmp_path, monkeypatch):
    name = module(blocks("docs/concepts.md", "python")[0])
    silver_core.add_concepts("CartPole-v1", f"{name}:balance")
    agent = silver_core.wrap_policy(lambda seen: int(seen[2] + 0.5 * seen[3] > 0), "CartPole-v1")
    run = silver_core.make_run(agent, "leaning", **SMALL)
    fit_tree(run, resume(run, no_progress, agent).with_leaves(4)).store(run)
    tree = run.surrogate("concept-tree")
    assert tree.rules() == ["If the pole is tipping left: push left.", "If the pole is tipping right: push right."]
    assert run.results["concept-tree"].decision_fidelity.mean == 1

    (tmp_path / "exported.py").write_text(tree.to_python(), encoding="utf-8")
    exported = runpy.run_path(str(tmp_path / "exported.py"))
    assert [exported["act"](exported["read"]([0, 0, -0.1, speed])) for speed in (0.1, 0.3)] == [0, 1]

    later = silver(workspace, "concepts", "run/leaning", "--json", cwd=ROOT)
    assert "the pole is tipping right" in [row["name"] for row in json.loads(later.stdout)["concepts"]]

    pack(workspace, "run", "leaning", tmp_path / "run.zip")
    monkeypatch.setenv("SILVER_HOME", str(tmp_path / "elsewhere"))
    unpack(elsewhere := type(workspace).default(), tmp_path / "run.zip")
    arrived = Run(elsewhere.find("run", "leaning")).surrogate("concept-tree")
    assert arrived.rules() == tree.rules()
    with pytest.raises(SilverError, match="silver concepts --add"):
        arrived.act(States.of(run.held_out))


def test_a_game_without_concepts_gains_them_from_a_function_or_a_class(module):
    env = environments.resolve("Skiing")
    states = States(np.full((3, 128), 5, np.uint8), np.full((3, 128), 7, np.uint8))
    name = module(
        blocks("docs/concepts.md", "python")[1] + "\ndef drift(s): return {'drift': (s.ram - s.previous_ram)[:, 25]}"
    )
    assert not has_concepts(env)
    silver_core.add_concepts("Skiing", f"{name}:drift")
    assert concepts_for(env).read(states).tolist() == [[-2]] * 3 and len(concepts_for(env).moves) == 3
    silver_core.add_concepts("Skiing", sys.modules[name].Skiing)
    assert concepts_for(env).read(states).tolist() == [[5]] * 3 and concepts_for(env).moves[1].about == "turn right"


@pytest.mark.parametrize(
    "body, message",
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("[1, 2]", "must return a dictionary"),
        ("{'a': 1}", "one number or truth value for each"),
        ("{'a': ['x', 'y']}", "one number or truth value for each"),
        ("{'Pole angle': states.observations[:, 0]}", "a concept already"),
    ],
)
def test_a_faulty_function_is_named_and_not_kept(module, body, message):
    with pytest.raises(SilverError, match=message):
        silver_core.add_concepts("CartPole-v1", module(f"def faulty(states): return {body}") + ":faulty")
    assert len(concepts_for(environments.resolve("CartPole-v1")).columns) == 4


@pytest.fixture(scope="module")
def manual():
    exec("\n".join(blocks("docs/concepts.md", "python")), examples := {})
    return examples


@pytest.fixture(scope="module")
def slope():
    return random_states(environments.resolve("Skiing"), 100)


@pytest.mark.slow
def test_the_manuals_concepts_keep_the_contract_and_the_skier_is_in_his_box(manual, workspace):
    silver_core.check_concepts(manual["balance"], "CartPole-v1")
    silver_core.check_concepts(manual["Skiing"], "Skiing")
    env = environments.resolve("Skiing")
    assert not has_concepts(env)
    episode = episodes.start(env, PlayProtocol(), 0, pictures=True)
    for action in np.repeat([1, 2, 2, 1], 10):
        episode.step(action)
        red, (skier,) = (episode.picture() == (214, 92, 92)).all(axis=2), manual["Skiing"]().sprites(episode.ram)
        assert red[skier.box].sum() > 0.9 * red.sum()


def column_of(read, **words):
    return {"columns": (Column("x", **words),), "values": lambda self, states: {"x": read(states.ram[:, 25] + 0.0)}}


@pytest.mark.parametrize(
    "changes, message",
    [
        (column_of(lambda x: x - x.mean()), "depends on the other states"),
        (column_of(lambda x: x * np.nan), "not always a finite number"),
        (column_of(lambda x: 0 * x), "no concept ever changes"),
        (column_of(abs, kind="flag", phrase="x"), "not always 0 or 1; the phrase of “x” needs one {}"),
        (column_of(np.negative, zero="none"), "can be negative"),
        (column_of(abs, cap=StandIn("far", 5)), "must give its highest value"),
        (column_of(abs, none=StandIn("gone")), "both `none` and `needs`"),
        (column_of(lambda x: x[[999]]), "Faulty raised IndexError"),
        ({"tactics": (Tactic("left", ()),)}, "are called “left”; “left” needs one flag for each move"),
        ({"habits": lambda self, states: {"jump": np.full(len(states), 3)}}, "the baseline “jump” must give"),
        ({"live": lambda self, states: np.zeros(len(states), bool)}, "some states must be `decisions`"),
        ({"moves_made": lambda self, states, actions: 0 * actions}, "first action of “right” does not"),
        ({"place": lambda self, states: np.full((len(states), 2), 200)}, "`place` must give"),
        ({"sprites": lambda self, ram: [Sprite("trees", "a tree", 0, 0, 1, 1)]}, "exactly one of the kind"),
        ({"without": lambda self, ram, sprites: ram}, "`without` must remove"),
        ({"follow": lambda self, state, changed, previous: state.update({changed: -1})}, "`follow` and `values`"),
    ],
)
def test_the_check_names_each_fault(manual, slope, monkeypatch, changes, message):
    monkeypatch.setattr("silver_core.agents.own_concepts.random_states", lambda env: slope)
    with pytest.raises(SilverError, match=message):
        silver_core.check_concepts(type("Faulty", (manual["Skiing"],), changes), "Skiing")


def test_a_functions_concepts_follow_an_edited_observation(module):
    silver_core.add_concepts("CartPole-v1", module(blocks("docs/concepts.md", "python")[0]) + ":balance")
    concepts = concepts_for(environments.resolve("CartPole-v1"))
    state = concepts.edited(concepts.state(States(observations=np.zeros((1, 4)))), "pole angle", 0.1)
    assert state["the pole is tipping right"] and "the pole is tipping right" in concepts.derived


def test_a_function_that_no_later_process_could_import_is_refused(workspace):
    with pytest.raises(SilverError, match="top level of a file"):
        silver_core.add_concepts("CartPole-v1", lambda states: {})
