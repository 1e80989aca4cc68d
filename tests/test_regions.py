from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from silver_core import SilverError
from silver_core.agents.agent import Agent
from silver_core.agents.basis import relu_parts
from silver_core.experiments.count_regions import count_regions
from silver_core.regions import plane as planes
from silver_core.regions import trace, tracing
from silver_core.regions.measures import ReluNetwork
from silver_core.regions.plane import Plane, plane_regions, tree_cells
from silver_core.regions.records import PlaneRegions, regions_folder
from silver_core.regions.scales import scales
from silver_core.regions.tracing import line_switches
from silver_core.schema.cards import AgentCard

exactly = np.vectorize(Fraction, otypes=[object])


def random_layers(rng, sizes, whole=False):
    def draw(*shape):
        return rng.integers(-2, 3, shape).astype(float) if whole else rng.normal(size=shape)

    return [(draw(width, before), draw(width)) for before, width in pairwise(sizes)]


def sums_at(layers, point):
    sums = []
    for weight, bias in layers:
        sums.append(weight @ point + bias)
        point = np.maximum(sums[-1], 0)
    return np.concatenate(sums)


def patterns_in_rationals(layers, points):
    """Neuron by neuron in exact arithmetic, with each piece's pattern read at its middle."""
    layers, patterns = [(exactly(weight), exactly(bias)) for weight, bias in layers], []
    for start, end in pairwise(exactly(points)):
        knots = [Fraction(0), Fraction(1)]
        sums = {knot: sums_at(layers, start + knot * (end - start)) for knot in knots}
        for neuron in range(len(sums[0])):
            for a, b in pairwise(sorted(sums)):
                if sums[a][neuron] * sums[b][neuron] < 0:
                    root = a + (b - a) * sums[a][neuron] / (sums[a][neuron] - sums[b][neuron])
                    sums[root] = sums_at(layers, start + root * (end - start))
        if (start != end).any():
            patterns += [tuple(sums[a] + sums[b] > 0) for a, b in pairwise(sorted(sums))]
    return patterns


@given(st.integers(0, 10**6), st.lists(st.integers(1, 6), min_size=1, max_size=3), st.booleans())
def test_counts_agree_with_exact_arithmetic(seed, widths, whole):
    """Small whole numbers make coincident crossings, touches and lines along a boundary common."""
    rng = np.random.default_rng(seed)
    layers = random_layers(rng, [2, *widths], whole)
    points = rng.integers(-3, 4, (6, 2)).astype(float) if whole else rng.normal(size=(4, 2))
    patterns, found = patterns_in_rationals(layers, points), trace(*zip(*layers, strict=True), points)
    assert (found.transitions, found.unique_regions) == (sum(a != b for a, b in pairwise(patterns)), len(set(patterns)))


def test_with_zero_biases_the_origin_is_one_transition_but_every_neuron_switches():
    rng = np.random.default_rng(0)
    layers = [(weight, 0 * bias) for weight, bias in random_layers(rng, [3, 70, 1])][:1]
    point = rng.normal(size=3)
    found = trace(*zip(*layers, strict=True), [point, -0.7 * point, point])
    assert (found.transitions, found.unique_regions, found.repeat_visits) == (2, 2, 1)
    assert found.density == pytest.approx(2 / (3.4 * np.linalg.norm(point) * 70))
    assert line_switches(layers, np.zeros(3), point) == 70


def test_chunks_do_not_change_the_counts(monkeypatch):
    rng = np.random.default_rng(1)
    network = *zip(*random_layers(rng, [3, 70, 9]), strict=True), rng.normal(size=(50, 3))
    whole = trace(*network)
    monkeypatch.setattr(tracing, "VALUES_PER_CHUNK", 1)
    assert trace(*network) == whole


@given(st.integers(0, 10**6), st.booleans())
def test_an_infinite_line_has_the_switches_of_a_very_long_one(seed, zero_biases):
    rng = np.random.default_rng(seed)
    layers, direction = [(w, b * (not zero_biases)) for w, b in random_layers(rng, [3, 5, 4, 3])], rng.normal(size=3)
    patterns = np.array(patterns_in_rationals(layers, np.array([-(2.0**30) * direction, 2.0**30 * direction])))
    assert line_switches(layers, np.zeros(3), direction) == (patterns[1:] != patterns[:-1]).sum()


def test_clipping_bends_the_trajectory():
    network = ReluNetwork([], (None, None), mean=1.0, scale=2.0, clip=1.0)
    assert network.inputs_along(np.array([[1.0, 1], [9, 3]])).tolist() == [[0, 0], [1, 0.25], [1, 1]]


def area(polygon):
    x, y = polygon[:, :2].astype(float).T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_polygons_tile_the_plane_and_each_has_a_pattern_of_its_own():
    rng = np.random.default_rng(2)
    layers, states = random_layers(rng, [5, 10, 8]), rng.normal(size=(3, 5))
    plane = Plane.through(states)
    np.testing.assert_allclose(plane.lift(plane.project(states)), states, atol=1e-12)
    np.testing.assert_allclose(np.linalg.norm(plane.project(states), axis=1) * 1.25, plane.window[1])
    polygons = plane_regions(layers, plane)
    patterns = {tuple(sums_at(layers, plane.lift(polygon[:, :2].mean(axis=0))) > 0) for polygon in polygons}
    sampled = {tuple(sums_at(layers, plane.lift(point)) > 0) for point in rng.uniform(*plane.window[:2], (3000, 2))}
    assert len(patterns) == len(polygons) and sampled <= patterns
    assert sum(map(area, polygons)) == pytest.approx(area(plane.corners()))


def test_a_plane_past_the_limit_or_through_a_line_is_refused(monkeypatch):
    rng = np.random.default_rng(3)
    with pytest.raises(SilverError, match="one line"):
        Plane.through(np.outer([0, 1, 2], [1.0, 2, 3]))
    monkeypatch.setattr(planes, "MOST_POLYGONS", 20)
    with pytest.raises(SilverError, match="more than 20 regions"):
        plane_regions(random_layers(rng, [3, 30]), Plane.through(rng.normal(size=(3, 3))))


def test_an_agents_regions_carry_its_actions_and_its_trees(workspace, cartpole):
    study, agent = count_regions(workspace, "cartpole-ppo"), Agent.named(workspace, "cartpole-ppo")
    assert {checkpoint.network for checkpoint in study.checkpoints} == {"policy", "value"}
    assert study.final.fixed == study.final.current and study.checkpoints[0].fixed != study.checkpoints[0].current
    regions = PlaneRegions.load(regions_folder(workspace, "cartpole-ppo") / f"plane-{agent.card.steps}.npz")
    plane, tree = study.view.plane, cartpole.surrogate("refined-tree")
    centres = plane.lift(np.array([polygon.mean(axis=0) for polygon in regions.polygons])).astype(np.float32)
    assert (agent.observe(centres)[1].argmax(axis=1) == regions.actions).mean() > 0.995
    assert study.summary()["neurons"] == 128
    assert study.view.holds_trajectory
    left, right, bottom, top = next(iter(scales(study.view, regions).values()))
    # Across the opening view's 900 pixels there are borders, and they are at least ten pixels apart on average.
    hidden = ReluNetwork(**relu_parts(agent.network.head))
    rows = [plane.lift(np.array([[left, y], [right, y]])) for y in np.linspace(bottom, top, 9)]
    assert 10 < np.mean([hidden.along([row]).transitions for row in rows]) < 90
    cells = tree_cells(tree, plane)
    assert [tree.predict(plane.lift(polygon.mean(axis=0))[None])[0] for _, polygon in cells] == [
        action for action, _ in cells
    ]
    assert sum(area(polygon) for _, polygon in cells) == pytest.approx(area(plane.corners()))


def test_agents_without_regions_are_refused_in_a_sentence(workspace):
    card = AgentCard.named(workspace, "cartpole-ppo")
    with pytest.raises(SilverError, match="uses Tanh"):
        card.changed(architecture={"head": ("linear", "tanh", "linear")}).check_piecewise_linear()
    with pytest.raises(SilverError, match="reads pixels"):
        count_regions(workspace, "mspacman-dqn")
