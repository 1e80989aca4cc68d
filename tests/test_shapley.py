from itertools import combinations
from math import factorial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from silver_core import SilverError
from silver_core.schema.settings import ShapleySettings
from silver_core.shapley import cohort, on_manifold
from silver_core.shapley.explain import ExplainedPolicy, explain


def shapley_by_definition(n, worth):
    values = np.zeros(n)
    for i in range(n):
        for size in range(n):
            for others in combinations(set(range(n)) - {i}, size):
                weight = factorial(size) * factorial(n - size - 1) / factorial(n)
                values[i] += weight * (worth([*others, i]) - worth(list(others)))
    return values


def brute_force(states, outputs, weights, row):
    def worth(features):
        agree = (states[:, features] == states[row, features]).all(axis=1)
        return np.average(outputs[agree], weights=weights[agree])

    return shapley_by_definition(states.shape[1], worth)


def test_gridworld_values_of_beechey_smith_and_simsek():
    result = on_manifold([(0, 0), (1, 0), (1, 1), (1, 2)], [0, 1, 1, 1], weights=np.array([1, 2, 2, 2]) / 7)
    expected = [(-16 / 21, -2 / 21), (5 / 21, -2 / 21), (1 / 14, 1 / 14), (1 / 14, 1 / 14)]
    np.testing.assert_allclose(result.values, expected, atol=1e-12)


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(1, 40), st.integers(2, 9), st.booleans())
def test_agrees_with_brute_force(seed, n, m, levels, whole):
    rng = np.random.default_rng(seed)
    states = rng.integers(levels, size=(m, n))
    outputs, weights = (rng.integers(9, size=m), np.ones(m)) if whole else (rng.normal(size=m), rng.random(m))
    result, row = on_manifold(states, outputs, bins=levels, weights=weights), rng.integers(m)
    np.testing.assert_allclose(result.values[row], brute_force(states, outputs, weights, row), atol=1e-10)


def test_sixteen_continuous_features_agree_with_enumerated_coalitions():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(200, 16))
    outputs = (states @ rng.normal(size=(16, 9))).argmax(axis=1)
    quartiles = states.argsort(axis=0).argsort(axis=0) // 50
    agreeing, coalitions = (quartiles == quartiles[7]) @ (1 << np.arange(16)), np.arange(1 << 16)
    members = (coalitions[:, None] & agreeing) == coalitions[:, None]
    worth = members @ outputs / members.sum(axis=1)
    weight = np.array([factorial(s) * factorial(15 - s) / factorial(16) for s in range(16)])
    without = [coalitions[coalitions >> i & 1 == 0] for i in range(16)]
    expected = [weight[np.bitwise_count(s)] @ (worth[s | 1 << i] - worth[s]) for i, s in enumerate(without)]
    np.testing.assert_allclose(on_manifold(states, outputs).values[7], expected, atol=1e-10)


def test_a_state_outside_the_reference_counts_in_its_own_cohort():
    rng = np.random.default_rng(1)
    states, outputs = rng.integers(3, size=(30, 4)), rng.normal(size=30)
    values, _, _ = cohort.cohort_values(states.astype(np.uint8), outputs, np.ones(30), np.array([29]), np.arange(10))
    kept = [*range(10), 29]
    np.testing.assert_allclose(values[0], brute_force(states[kept], outputs[kept], np.ones(11), 10), atol=1e-12)


def test_constant_features_get_zero_but_saturated_ones_count():
    saturated = np.minimum(np.linspace(0, 10, 100), 1)
    result = on_manifold(np.column_stack([np.ones(100), saturated]), saturated < 1)
    assert not result.values[:, 0].any()
    assert result.gap == pytest.approx(0)


def test_sampled_values_lie_within_their_standard_error_of_the_exact_ones(monkeypatch):
    rng = np.random.default_rng(2)
    states = rng.normal(size=(300, 8))
    exact = on_manifold(states, states[:, 0] > states[:, 1])
    monkeypatch.setattr(cohort, "MOST_EXACT_FEATURES", 4)
    sampled = on_manifold(states, states[:, 0] > states[:, 1])
    misses = np.abs(sampled.values - exact.values) / sampled.errors[:, None]
    assert 0.2 < misses.mean() < 1 and misses.max() < 6


def test_more_than_twenty_features_are_sampled_and_still_add_up():
    states = np.random.default_rng(3).normal(size=(100, 30))
    result = on_manifold(states, states[:, 0])
    assert result.errors.min() > 0 and result.gap == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("states, outputs", [([[1.0], [np.nan]], [0, 1]), ([[1.0]], [0, 1]), ([], [])])
def test_bad_arrays_are_refused(states, outputs):
    with pytest.raises(SilverError):
        on_manifold(states, outputs)


@pytest.mark.parametrize("named", [None, 2])
def test_equation_3_explains_the_probability_of_the_taken_or_named_action(named):
    rng = np.random.default_rng(4)
    states, head = rng.integers(3, size=(40, 3)).astype(float), rng.normal(size=(3, 3))
    logits = states @ head
    found = explain(
        ExplainedPolicy(None, "logits"), states, logits, ShapleySettings(target="probability"), named, 0, print
    )
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    for row in (0, 11, 25):
        output = probabilities[:, logits[row].argmax() if named is None else named]
        np.testing.assert_allclose(found.values[row], brute_force(states, output, np.ones(40), row), atol=1e-12)


def test_interventional_values_agree_with_brute_force():
    rng = np.random.default_rng(5)
    states, head = rng.normal(size=(25, 3)), rng.normal(size=(3, 4))
    policy = ExplainedPolicy(lambda rows: rows @ head, "values")
    found = explain(policy, states, states @ head, ShapleySettings(method="interventional"), None, 0, print)

    def worth(features):
        mixed = states.copy()
        mixed[:, features] = states[3, features]
        return (mixed @ head).argmax(axis=1).mean()

    np.testing.assert_allclose(found.values[3], shapley_by_definition(3, worth), atol=1e-9)
