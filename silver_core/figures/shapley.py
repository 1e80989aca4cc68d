"""Plots of Shapley values and their clusters, over features or over concepts."""

import textwrap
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
from silver_core.runs.shapley_view import ShapleyView
from silver_core.schema.arrays import Attributions
from silver_core.surrogates.base import number_text

MOST_FEATURES = 20
SWARM_POINTS, SWARM_SHADES = 180, 6
SCATTER_POINTS = 1_500
WATERFALL_FEATURES = 7
LINE_LENGTH, MOST_WRAPPED_ROWS = 18, 6
FADED = "#C4C8CF"
"""The colour of whatever does not clear the noise floor."""


def unit(attributions: Attributions, choice: str = "action") -> str:
    return f"{choice} index" if attributions.target == "index" else "probability"


def _colour(view: ShapleyView, choice: int) -> str:
    """A move has the colour of the joystick direction of that name."""
    return action_colour([name.upper() for name in view.choices], choice)


def _sample(view: ShapleyView, most: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(view.taken))[:most]


def _ranked(view: ShapleyView) -> np.ndarray:
    return np.argsort(-view.importance, kind="stable")[:MOST_FEATURES]


def _lines(view: ShapleyView, name: str) -> list[str]:
    """A long name would leave the plot no width, so it is broken where the rows are tall enough."""
    if len(view.names) > MOST_WRAPPED_ROWS:
        return [name]
    return textwrap.wrap(name, max(LINE_LENGTH, len(name) // 2), break_long_words=False) or [name]


def _all_lines(view: ShapleyView) -> list[str]:
    return [line for name in view.names for line in _lines(view, name)]


def _row_names(view: ShapleyView, ranked: np.ndarray) -> list[str]:
    names = ["<br>".join(texts(_lines(view, view.names[feature]))) for feature in ranked]
    clears = view.clears[ranked]
    return [
        name if clear else f'<span style="color:{GREY}">{name}</span>'
        for name, clear in zip(names, clears, strict=True)
    ]


def _with_floor(chart: go.Figure, view: ShapleyView, both_ways: bool = False) -> go.Figure:
    """A band as wide as the importance of pure noise."""
    if not view.floor:
        return chart
    line = {"color": GREY, "width": 1.5, "dash": "dash"}
    start = -view.floor if both_ways else 0
    place = {"x0": start, "x1": view.floor, "y0": 0, "y1": 1, "yref": "paper"}
    chart.add_shape(type="rect", fillcolor="rgba(138,143,152,0.15)", line=line, **place)
    label = {"text": f"Pure noise: {view.floor_share:.0%} of the top", "showarrow": False, "font": {"size": 12}}
    chart.add_annotation(x=view.floor, y=1, yref="paper", xanchor="left", yanchor="bottom", **label)
    return chart.update_layout(margin_t=20)


def _swarm_offsets(values: np.ndarray, span: float) -> np.ndarray:
    """Points that share a narrow bin fan out from its centre, so a row's thickness shows density."""
    bins, places = np.rint(values / span * 60), np.zeros(len(values))
    for occupied in np.unique(bins):
        count = np.arange((bins == occupied).sum())
        places[bins == occupied] = (count + 1) // 2 * (-1.0) ** count
    return 0.42 * places / max(np.abs(places).max(), 1)


def beeswarm(view: ShapleyView) -> go.Figure:
    rows, ranked = _sample(view, SWARM_POINTS), _ranked(view)
    values = view.attributions.values[rows][:, ranked]
    states = view.levels[rows][:, ranked]
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in states.T]) / len(rows)
    heights = np.column_stack(
        [row + _swarm_offsets(column, np.ptp(values) or 1) for row, column in enumerate(values.T)]
    )
    scale = {
        "title": {"text": f"{view.subject.capitalize()}'s value", "side": "right"},
        "tickvals": [0, 1],
        "ticktext": ["low", "high"],
        "thickness": 10,
    }
    # A few traces of one colour each draw several times faster than one with a colour for each dot.
    # Half the dots go down in each order of colours, so that neither end of the scale hides the other.
    layers = (ranks * SWARM_SHADES).astype(int)
    layers[::2] = 2 * SWARM_SHADES - 1 - layers[::2]
    layers[:, ~view.clears[ranked]] = 2 * SWARM_SHADES
    colours = sample_colorscale(DIVERGING, SWARM_SHADES)
    dots = [
        {"x": values[layers == layer], "y": heights[layers == layer], "marker": {"size": 4.5, "color": colour}}
        for layer, colour in enumerate([*colours, *colours[::-1], FADED])
    ]
    key = {
        "x": [None],
        "y": [None],
        "marker": {"color": [0], "colorscale": DIVERGING, "cmin": 0, "cmax": 1, "colorbar": scale},
    }
    traces = [trace | {"mode": "markers", "hoverinfo": "skip"} for trace in (*dots, key)]
    names = _row_names(view, ranked)
    y = {"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.4, -0.6], "zeroline": False}
    x = f"Shapley value ({unit(view.attributions, view.choice)})"
    swarm = figure(traces, x, y, max(300, rows_height(len(names))))
    return _with_floor(steady(swarm, _all_lines(view), right=80), view, both_ways=True)


def importance(view: ShapleyView) -> go.Figure:
    """Each bar is a feature's mean absolute value, divided among the states by the agent's choice."""
    ranked = _ranked(view)
    sizes, clears = np.abs(view.attributions.values[:, ranked]), view.clears[ranked]
    places = {"type": "bar", "orientation": "h", "y": texts([view.names[feature] for feature in ranked])}
    bars = [
        places
        | {
            "name": text(view.choices[choice]),
            "x": clears * sizes[view.taken == choice].sum(axis=0) / len(sizes),
            "marker": {"color": _colour(view, choice)},
        }
        for choice in np.unique(view.taken)
    ]
    if not clears.all():
        hatched = {"color": FADED, "pattern": {"shape": "/"}}
        bars.append(places | {"name": "Like noise", "x": ~clears * sizes.mean(axis=0), "marker": hatched})
    x = f"Mean absolute Shapley value ({unit(view.attributions, view.choice)})"
    y = categories() | {"tickvals": places["y"], "ticktext": _row_names(view, ranked)}
    legend = {"traceorder": "normal", "font": {"size": 11}}
    stacked = figure(bars, x, y, max(300, rows_height(len(ranked))), barmode="stack", legend=legend, showlegend=True)
    return _with_floor(steady(stacked, _all_lines(view), right=60 + 8 * max(10, *map(len, view.choices))), view)


def _by_action(view: ShapleyView, rows: np.ndarray, x: np.ndarray, y: np.ndarray) -> list[dict]:
    actions, taken = view.choices, view.taken[rows]
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "name": text(actions[action]),
            "x": x[taken == action].astype(np.float32),
            "y": y[taken == action].astype(np.float32),
            "marker": {"size": 5, "opacity": 0.75, "color": _colour(view, action)},
        }
        for action in np.unique(taken)
    ]


def dependence(view: ShapleyView, feature: int) -> go.Figure:
    rows = _sample(view, SCATTER_POINTS)
    x, y = view.levels[rows, feature], view.attributions.values[rows, feature]
    title = f"Shapley value of {text(view.names[feature])} ({unit(view.attributions, view.choice)})"
    return figure(
        _by_action(view, rows, x, y), text(view.level_names[feature]), title, 460, legend={"itemsizing": "constant"}
    )


def clusters(view: ShapleyView) -> go.Figure:
    """The Shapley vectors on their first two principal components."""
    rows, values, boundary = _sample(view, SCATTER_POINTS), view.attributions.values, view.boundary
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
            **place(values[np.searchsorted(view.attributions.rows, boundary.rows)]),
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
    return figure(
        [*_by_action(view, rows, **place(values[rows])), *marks], x, y, 480, legend={"itemsizing": "constant"}
    )


def clusters_against_actions(view: ShapleyView) -> go.Figure:
    actions, boundary = view.choices, view.boundary
    counts = np.zeros((len(boundary.centroids), len(actions)), int)
    np.add.at(counts, (boundary.clusters, view.taken), 1)
    return heatmap(counts, [f"Cluster {i + 1}" for i in range(len(counts))], actions, "", f"Agent's {view.choice}")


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
