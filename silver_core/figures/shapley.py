"""Views of a run's Shapley values and clusters."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from silver_core.figures.style import (
    BLUE,
    DIVERGING,
    GREY,
    ORANGE,
    action_colour,
    categories,
    figure,
    heatmap,
    rows_height,
    steady,
    text,
    texts,
)
from silver_core.runs.run import Run
from silver_core.schema.arrays import Attributions
from silver_core.surrogates.base import number_text

MOST_FEATURES = 20
SWARM_POINTS, SWARM_SHADES = 180, 6
SCATTER_POINTS = 1_500
WATERFALL_FEATURES = 7


def unit(attributions: Attributions) -> str:
    return "action index" if attributions.target == "index" else "probability"


def _sample(run: Run, most: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(run.attributions.rows))[:most]


def _ranked(run: Run) -> np.ndarray:
    return np.argsort(-np.abs(run.attributions.values).mean(axis=0), kind="stable")[:MOST_FEATURES]


def _swarm_offsets(values: np.ndarray, span: float) -> np.ndarray:
    """Points that share a narrow bin fan out from its centre, so a row's thickness shows density."""
    bins, places = np.rint(values / span * 60), np.zeros(len(values))
    for occupied in np.unique(bins):
        count = np.arange((bins == occupied).sum())
        places[bins == occupied] = (count + 1) // 2 * (-1.0) ** count
    return 0.42 * places / max(np.abs(places).max(), 1)


def beeswarm(run: Run) -> go.Figure:
    rows, ranked = _sample(run, SWARM_POINTS), _ranked(run)
    values = run.attributions.values[rows][:, ranked]
    states = run.rollouts.features[run.attributions.rows[rows]][:, ranked]
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in states.T]) / len(rows)
    heights = np.column_stack(
        [row + _swarm_offsets(column, np.ptp(values) or 1) for row, column in enumerate(values.T)]
    )
    scale = {
        "title": {"text": "Feature's value", "side": "right"},
        "tickvals": [0, 1],
        "ticktext": ["low", "high"],
        "thickness": 10,
    }
    # A few traces of one colour each draw several times faster than one with a colour for each dot.
    # Half the dots go down in each order of colours, so that neither end of the scale hides the other.
    layers = (ranks * SWARM_SHADES).astype(int)
    layers[::2] = 2 * SWARM_SHADES - 1 - layers[::2]
    colours = sample_colorscale(DIVERGING, SWARM_SHADES)
    dots = [
        {"x": values[layers == layer], "y": heights[layers == layer], "marker": {"size": 4.5, "color": colour}}
        for layer, colour in enumerate([*colours, *colours[::-1]])
    ]
    key = {
        "x": [None],
        "y": [None],
        "marker": {"color": [0], "colorscale": DIVERGING, "cmin": 0, "cmax": 1, "colorbar": scale},
    }
    traces = [trace | {"mode": "markers", "hoverinfo": "skip"} for trace in (*dots, key)]
    names = texts([run.feature_names[feature] for feature in ranked])
    y = {"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.4, -0.6], "zeroline": False}
    swarm = figure(traces, f"Shapley value ({unit(run.attributions)})", y, max(300, rows_height(len(names))))
    return steady(swarm, run.feature_names, right=80)


def importance(run: Run) -> go.Figure:
    """Each bar is a feature's mean absolute value, divided among the states by the agent's action."""
    ranked, actions = _ranked(run), run.card.env.action_names
    sizes, taken = np.abs(run.attributions.values[:, ranked]), run.rollouts.actions[run.attributions.rows]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": text(actions[action]),
            "x": sizes[taken == action].sum(axis=0) / len(sizes),
            "y": texts([run.feature_names[feature] for feature in ranked]),
            "marker": {"color": action_colour(actions, action)},
        }
        for action in np.unique(taken)
    ]
    x, height = f"Mean absolute Shapley value ({unit(run.attributions)})", max(300, rows_height(len(ranked)))
    legend = {"traceorder": "normal", "font": {"size": 11}}
    stacked = figure(bars, x, categories(), height, barmode="stack", legend=legend, showlegend=True)
    return steady(stacked, run.feature_names, right=60 + 8 * max(map(len, actions)))


def _by_action(run: Run, rows: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[dict]:
    actions, taken = run.card.env.action_names, run.rollouts.actions[run.attributions.rows[rows]]
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "name": text(actions[action]),
            "x": x[taken == action].astype(np.float32),
            "y": y[taken == action].astype(np.float32),
            "marker": {"size": 5, "opacity": 0.75, "color": action_colour(actions, action)},
        }
        for action in np.unique(taken)
    ]


def dependence(run: Run, feature: int) -> go.Figure:
    rows = _sample(run, SCATTER_POINTS)
    x, y = run.rollouts.features[run.attributions.rows[rows], feature], run.attributions.values[rows, feature]
    title = f"Its Shapley value ({unit(run.attributions)})"
    return figure(
        _by_action(run, rows, x, y), text(run.feature_names[feature]), title, 460, legend={"itemsizing": "constant"}
    )


def clusters(run: Run) -> go.Figure:
    """The Shapley vectors on their first two principal components."""
    rows, values, boundary = _sample(run, SCATTER_POINTS), run.attributions.values, run.boundary
    centre = values[rows].mean(axis=0)
    _, spreads, directions = np.linalg.svd(values[rows] - centre, full_matrices=False)
    directions, spreads = np.pad(directions, ((0, 1), (0, 0)))[:2], np.append(spreads, 0)

    def place(vectors: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip("xy", directions @ (vectors - centre).T, strict=True))

    outline = {"width": 1.5, "color": "#16181d"}
    marks = [
        {
            "name": "Boundary points",
            "mode": "markers",
            "marker": {"symbol": "diamond", "size": 8, "color": "white", "line": outline},
            **place(values[np.searchsorted(run.attributions.rows, boundary.rows)]),
        },
        {
            "name": "Centroids",
            "mode": "markers+text",
            "text": [str(cluster + 1) for cluster in range(len(boundary.centroids))],
            "textfont": {"color": "white", "size": 11},
            "marker": {"size": 20, "color": "#16181d", "line": {"width": 1.5, "color": "white"}},
            **place(boundary.centroids),
        },
    ]
    shares = spreads[:2] ** 2 / max((spreads**2).sum(), 1e-12)
    x, y = (f"Component {i + 1} ({share:.0%} of variance)" for i, share in enumerate(shares))
    return figure([*_by_action(run, rows, **place(values[rows])), *marks], x, y, 480, legend={"itemsizing": "constant"})


def clusters_against_actions(run: Run) -> go.Figure:
    actions, boundary = run.card.env.action_names, run.boundary
    counts = np.zeros((len(boundary.centroids), len(actions)), int)
    np.add.at(counts, (boundary.clusters, run.rollouts.actions[run.attributions.rows]), 1)
    return heatmap(counts, [f"Cluster {i + 1}" for i in range(len(counts))], actions, "", "Agent's action")


def waterfall(attributions: Attributions, row: int, names: Sequence[str], state: np.ndarray) -> go.Figure:
    values = attributions.values[row]
    order = np.argsort(-np.abs(values), kind="stable")
    shown, rest = order[:WATERFALL_FEATURES], order[WATERFALL_FEATURES:]
    steps = {f"{names[f]} = {number_text(state[f])}": values[f] for f in shown}
    steps |= {f"{len(rest)} others": values[rest].sum()} if len(rest) else {}
    trace = {
        "type": "waterfall",
        "orientation": "h",
        "y": texts(["Mean over states", *steps, "This state"]),
        "x": [attributions.base[row], *steps.values(), 0],
        "measure": ["absolute", *["relative"] * len(steps), "total"],
        "increasing": {"marker": {"color": ORANGE}},
        "decreasing": {"marker": {"color": BLUE}},
        "totals": {"marker": {"color": GREY}},
        "connector": {"line": {"width": 0.5, "color": GREY}},
    }
    labels = [f"{name} = −0.000" for name in names]
    return steady(figure([trace], unit(attributions).capitalize(), categories(), 250), labels)
