from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from silver_core.distill.boundary import find_boundary
from silver_core.distill.cost_tree import fit_cost_tree
from silver_core.distill.refine import action_costs
from silver_core.distill.tracking import track
from silver_core.schema.cards import EnvSpec
from silver_core.schema.return_ranges import return_range
from silver_core.shapley import on_manifold
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Labels


def problem(seed, n_actions, m=600, n=5):
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(m, n)).astype(np.float32)
    labels = Labels(features=[f"f{i}" for i in range(n)], actions=[f"a{i}" for i in range(n_actions)])
    return states, states @ rng.normal(size=(n, n_actions)), labels


def test_each_boundary_point_minimises_equation_5_and_has_the_agents_label():
    states, outputs, _ = problem(0, 9)
    attributions = on_manifold(states, actions := outputs.argmax(axis=1))
    found = find_boundary(attributions, actions, 9, 36, 0)
    assert found.pairs.tolist() == [list(pair) for pair in combinations(range(9), 2)]
    for row, label, (first, second) in zip(found.rows, found.labels, found.centroids[found.pairs], strict=True):
        gaps = [abs(np.dot(x - first, x - first) - np.dot(x - second, x - second)) for x in attributions.values]
        assert gaps[row] == pytest.approx(min(gaps), abs=1e-12) and label == actions[row]


@pytest.mark.parametrize("n_actions, points, expected", [(2, 36, 36), (3, 36, 36), (18, 36, 153), (3, 1, 3)])
def test_few_actions_give_several_points_a_pair(n_actions, points, expected):
    states, outputs, _ = problem(1, n_actions)
    actions = outputs.argmax(axis=1)
    assert len(find_boundary(on_manifold(states, actions), actions, n_actions, points, 0).rows) == expected


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(2, 12))
def test_the_cost_tree_keeps_its_budget_merges_twins_and_beats_cart(seed, leaves):
    states, outputs, labels = problem(seed, 5)
    costs, rows = action_costs(outputs), np.arange(len(states))
    tree = fit_cost_tree(states, costs, labels, leaves)
    cart = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0).fit(states, outputs.argmax(axis=1))
    assert tree.size <= leaves and set(tree.leaf_of(states)) == set(tree.leaves)
    assert costs[rows, tree.predict(states)].sum() <= costs[rows, cart.predict(states)].sum()
    for node in (node for node in tree.nodes if node.quantity):
        assert tree.nodes[node.low].action is None or tree.nodes[node.low].action != tree.nodes[node.high].action


def test_the_cost_tree_finds_a_comparison_of_two_features():
    states, _, labels = problem(2, 2)
    tree = fit_cost_tree(states, action_costs(states[:, [1, 3]]), labels, 2)
    assert tree.name_of(tree.nodes[0].quantity) == "f1 − f3" and abs(tree.nodes[0].threshold) < 0.1


def test_tracking_finds_a_real_link_and_is_not_fooled_by_drift():
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(3, 12, 200)).cumsum(axis=2).reshape(3, -1)
    clock = np.tile(np.arange(200.0), 12)
    features = np.column_stack([np.abs(walks[0]), walks[1], clock + rng.normal(size=2400)])
    scores, baselines = track(features, np.column_stack([walks[2], walks[0], clock]), np.full(12, 200), rng)
    assert scores[0].argmax() == 1 and scores[0, 1] > 0.7
    assert (scores.max(axis=1) > baselines).tolist() == [True, False, True]


def test_the_mean_interval_is_students():
    sample = np.random.default_rng(0).normal(size=9)
    estimate = mean_interval(sample)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(stats.ttest_1samp(sample, 0).confidence_interval()))
    assert mean_interval([3.0]).low is None


def test_the_fidelity_interval_covers_95_percent_when_games_differ():
    rng = np.random.default_rng(0)
    lengths = rng.integers(300, 1200, (1500, 16))
    estimates = [ratio_interval(rng.binomial(steps, rng.beta(12, 8, 16)), steps) for steps in lengths]
    assert 0.93 < np.mean([estimate.low < 0.6 < estimate.high for estimate in estimates]) < 0.97


@pytest.mark.parametrize(
    "env, returns, low, high",
    [
        ("CartPole-v1", [9, 10, 9, 500], 0, 500),
        ("ALE/Pong-v5", [-21, -21, -20], -21, np.inf),
        ("ALE/MsPacman-v5", [60, 70, 900], 0, np.inf),
        ("Own-v0", [*[3] * 15, 100], 3, 100),
    ],
)
def test_an_interval_of_returns_stays_in_the_possible_range(env, returns, low, high):
    assert mean_interval(returns).low < low
    estimate = mean_interval(returns, return_range(EnvSpec(id=env, action_names=["a"]), np.array(returns)))
    assert estimate.low == low and estimate.mean < estimate.high <= high
