"""One contract that every kind of surrogate passes, and checks against scikit-learn."""

import json

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from silver_core import SilverError
from silver_core.agents import environments
from silver_core.concepts import States, concepts_for
from silver_core.distill.boundary import find_boundary
from silver_core.distill.concept_tree import LabelledDecisions, fit_concept_tree
from silver_core.distill.controls import fit_control_linear, fit_control_tree
from silver_core.distill.cost_tree import fit_cost_tree
from silver_core.distill.fitting import fit_all
from silver_core.distill.planes import fit_pairwise
from silver_core.distill.refine import action_costs
from silver_core.schema.cards import EnvSpec
from silver_core.schema.controls import Controls
from silver_core.schema.settings import RunSettings
from silver_core.shapley import on_manifold
from silver_core.surrogates import AnySurrogate, ConceptTree, Labels, Linear, Node, Quantity, Surrogate, Tree

LABELS = Labels(features=["a", 'b"""\\', "c\nimport os", "d"], actions=["UP", "DOWN", "LEFT"])
CONTROLS = Controls(names=["thrust", "turn"], low=[-2, -1], high=[2, 1])
RANGES = LABELS.changed(actions=CONTROLS.ranges)
RNG = np.random.default_rng(0)
STATES, FRESH = RNG.normal(size=(2, 300, 4)).astype(np.float32)
OUTPUTS = STATES @ RNG.normal(size=(4, 3))
ACTIONS = OUTPUTS.argmax(axis=1)


def concept_tree():
    env = EnvSpec(id="Toy-v0", observation_names=LABELS.features, action_names=LABELS.actions)
    concepts = concepts_for(env)
    decisions = LabelledDecisions.of(concepts, States(observations=STATES), OUTPUTS)
    return ConceptTree.of(fit_concept_tree(concepts, decisions, 8, np.random.default_rng(0)), concepts, env)


@pytest.fixture(scope="module")
def fitted():
    attributions = on_manifold(STATES, ACTIONS)
    return fit_all(STATES, ACTIONS, LABELS, RunSettings()) | {
        "refined": fit_cost_tree(STATES, action_costs(OUTPUTS), LABELS, 8),
        "concept": concept_tree(),
        "control tree": fit_control_tree(STATES, OUTPUTS[:, :2], RANGES, CONTROLS, 8),
        "control linear": fit_control_linear(STATES, OUTPUTS[:, :2], RANGES, CONTROLS),
        "pairwise": fit_pairwise(STATES, attributions, find_boundary(attributions, ACTIONS, 3, 36, 0), LABELS),
    }


def test_every_kind_keeps_the_contract(fitted):
    assert {type(surrogate) for surrogate in fitted.values()} == set(Surrogate.KINDS.values())
    for surrogate in fitted.values():
        actions = surrogate.predict(FRESH)
        chosen = set(surrogate.choose(FRESH))
        assert chosen <= set(range(len(surrogate.labels.actions))) and len(chosen) > 1
        assert surrogate.size > 0 and surrogate.rules()
        stored = surrogate.model_dump_json()
        assert json.loads(stored)["format_version"] == 2
        assert (TypeAdapter(AnySurrogate).validate_json(stored).predict(FRESH) == actions).all()
        exec(surrogate.to_python(), module := {})
        np.testing.assert_allclose([module["act"](state.tolist()) for state in FRESH], actions, atol=1e-6)
        assert module["FEATURES"] == list(LABELS.features)
        with pytest.raises(SilverError):
            surrogate.predict(FRESH[:, :3])


def test_the_tree_agrees_with_scikit_learn_even_at_its_thresholds(fitted):
    model = DecisionTreeClassifier(random_state=0).fit(STATES, ACTIONS)
    at_thresholds = np.repeat(model.tree_.threshold[:, None], 4, axis=1)
    states = np.vstack([FRESH, at_thresholds, at_thresholds + 1e-9, at_thresholds - 1e-9])
    assert (fitted["tree"].predict(states) == model.predict(states)).all()


@pytest.mark.parametrize("actions", [ACTIONS, np.minimum(ACTIONS, 1) * 2])
def test_the_logistic_model_agrees_with_scikit_learn(actions):
    model = LogisticRegression(solver="saga", max_iter=10_000, random_state=0).fit(STATES.astype(float), actions)
    assert (fit_all(STATES, actions, LABELS, RunSettings())["logistic"].predict(FRESH) == model.predict(FRESH)).all()


@pytest.mark.parametrize("rounding, function", [("floor", np.floor), ("round", np.rint)])
def test_the_linear_model_floors_or_rounds_and_clips(rounding, function):
    expected = function(LinearRegression().fit(STATES, ACTIONS).predict(3 * FRESH)).clip(0, 2)
    assert (
        fit_all(STATES, ACTIONS, LABELS, RunSettings(rounding=rounding))["linear"].predict(3 * FRESH) == expected
    ).all()


def test_one_label_gives_constant_models():
    for surrogate in fit_all(STATES, np.full(300, 2), LABELS, RunSettings()).values():
        assert set(surrogate.predict(FRESH)) == {2}


@pytest.mark.parametrize(
    "links",
    [[(0, 1), None], [(1, 2), None, None, None], [(1, 1), None], [(1, 2), (2, 3), None, None], [None, None]],
    ids=["a loop", "an orphan", "both ways alike", "a shared leaf", "two roots"],
)
def test_nodes_that_make_no_tree_are_refused(links):
    nodes = [Node(quantity=Quantity(feature=0), low=to[0], high=to[1]) if to else Node(action=0) for to in links]
    with pytest.raises(ValidationError):
        Tree(labels=LABELS, nodes=nodes)


def test_a_rule_gives_each_quantity_one_range_and_negates_only_its_statement():
    def split(feature, threshold, low, high):
        return Node(quantity=Quantity(feature=feature), threshold=threshold, low=low, high=high)

    up, down = Node(action=0), Node(action=1)
    tree = Tree(
        labels=Labels(features=["x", "fruit is near"], actions=["UP", "DOWN"], flags=[1]),
        nodes=[split(1, 0, 1, 6), split(0, 9, 2, 5), split(0, 4, 3, 4), up, down, up, down],
    )
    assert tree.rules() == [
        "If “fruit is near” is false, and x is at most 4, then UP.",
        "If “fruit is near” is false, and x is above 4 but at most 9, then DOWN.",
        "If “fruit is near” is false, and x is above 9, then UP.",
        "If fruit is near, then DOWN.",
    ]


def test_a_regression_gives_no_bare_number_for_something_that_may_be_absent():
    env = environments.resolve("RoadRunner")
    over_concepts = Labels.over_concepts(env, ["lead over the coyote"])
    lead = Linear(labels=over_concepts, intercepts=[0], weights=[[1]]).stand_in(0, np.array([70.0]))
    assert lead == "lead over the coyote is 70, unless the coyote is out of sight"
    raw = Labels(features=["truck x", "truck lane"], actions=env.choices, source="variables", rom=env.rom)
    model = Linear(labels=raw, intercepts=[0], weights=[[1, 1]]).with_stand_ins()
    assert [model.stand_in(0, np.array([40.0, lane])) for lane in (0, 1)] == ["no truck is on the road", ""]
