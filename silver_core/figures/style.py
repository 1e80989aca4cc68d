"""One visual language. The colours are Paul Tol's and Okabe and Ito's, made for colour-blind readers."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from silver_core.schema.cards import Estimate

GREY, BLUE, ORANGE = "#8A8F98", "#0072B2", "#E69F00"
SERIES = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", GREY, "#999933")
DIVERGING = [[0, "rgb(0,114,178)"], [0.5, "rgb(190,190,200)"], [1, "rgb(213,94,0)"]]
SEQUENTIAL = [[0, "#EEF4F8"], [1, BLUE]]

_ACTIONS = ("#BBBBBB", "#88CCEE", "#CC6677", "#117733", "#DDCC77", "#AA4499", "#44AA99", "#882255", "#5548B8")
_JOYSTICK = ("NOOP", "UP", "RIGHT", "LEFT", "DOWN", "UPRIGHT", "UPLEFT", "DOWNRIGHT", "DOWNLEFT")
_POLICIES = {
    "agent": "#C3C7CE",
    "tree": BLUE,
    "linear": ORANGE,
    "logistic": "#CC79A7",
    "refined-tree": "#009E73",
    "concept-tree": "#D55E00",
    "tree-on-concepts": "#88CCEE",
    "linear-on-concepts": "#DDCC77",
    "logistic-on-concepts": "#882255",
}
_OTHER_POLICIES = ("#5548B8", "#999933", "#44AA99", "#CC6677", "#6B4423")


def tint(colour: str, white: float) -> str:
    return "#" + "".join(f"{round(channel + (255 - channel) * white):02x}" for channel in hex_to_rgb(colour))


def action_colour(names: Sequence[str], action: int) -> str:
    """A joystick direction has the same colour in every game, and a paler one with the button pressed."""
    direction = names[action].removesuffix("FIRE") or "NOOP"
    if all((name.removesuffix("FIRE") or "NOOP") in _JOYSTICK for name in names):
        return tint(_ACTIONS[_JOYSTICK.index(direction)], 0.45 * names[action].endswith("FIRE"))
    return tint(_ACTIONS[(action + 1) % len(_ACTIONS)], 0.45 * (action // len(_ACTIONS) % 2))


def policy_colours(names: Iterable[str]) -> dict[str, str]:
    """A colour of its own for each. The usual models have the same one in every plot."""
    colours, others = {}, 0
    for name in names:
        if name in _POLICIES:
            colours[name] = _POLICIES[name]
            continue
        cycle, place = divmod(others, len(_OTHER_POLICIES))
        colours[name] = tint(_OTHER_POLICIES[place], 1 - 0.6**cycle)
        others += 1
    return colours


def text(value: object) -> str:
    """Plotly reads tags in labels, and MathJax between dollars."""
    return html.escape(str(value), quote=False).replace("$", "&#36;")


def texts(values: Sequence[object]) -> list[str]:
    return [text(value) for value in values]


def error_bars(estimates: Sequence[Estimate]) -> dict[str, Any]:
    return {
        "array": [0 if e.high is None else e.high - e.mean for e in estimates],
        "arrayminus": [0 if e.low is None else e.mean - e.low for e in estimates],
        "color": "#7A7F88",  # shows on light and dark pages
        "thickness": 2,
        "width": 4,
    }


def figure(
    traces: Sequence[dict[str, Any]],
    x: str | dict[str, Any],
    y: str | dict[str, Any],
    height: int = 320,
    **layout: Any,
) -> go.Figure:
    """An axis is its title, or its settings with a title among them."""
    xaxis, yaxis = ({"automargin": True} | ({"title": axis} if isinstance(axis, str) else axis) for axis in (x, y))
    plain = {
        "xaxis": xaxis,
        "yaxis": yaxis,
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 30, "b": 8},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0},
        "showlegend": sum("name" in trace for trace in traces) > 1,
    }
    return go.Figure(list(traces), plain | layout)


def categories(title: str = "") -> dict[str, Any]:
    """A vertical axis of names, read from the top."""
    return {"title": title, "type": "category", "autorange": "reversed", "dtick": 1}


def steady(chart: go.Figure, labels: Sequence[str], right: int = 8) -> go.Figure:
    """Margins set from the labels' length. Plotly would draw the chart twice to measure them."""
    margin = {"l": 12 + 7 * max(map(len, labels)), "r": right, "t": 0, "b": 48, "autoexpand": False}
    return chart.update_layout(margin=margin, xaxis_automargin=False, yaxis_automargin=False)


def rows_height(rows: int, each: int = 26) -> int:
    return 110 + each * rows


def heatmap(counts: np.ndarray, rows: Sequence[str], columns: Sequence[str], y: str, x: str) -> go.Figure:
    """Counts, shaded by their share of the row."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    trace = {
        "type": "heatmap",
        "z": shares,
        "x": texts(columns),
        "y": texts(rows),
        "customdata": counts,
        "text": [[f"{share:.0%}" if share >= 0.05 else "" for share in row] for row in shares],
        "texttemplate": "%{text}",
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "hovertemplate": "%{y}, %{x}: %{customdata} states<extra></extra>",
    }
    return figure(
        [trace],
        {"title": x, "type": "category", "dtick": 1},
        categories(y) | {"showgrid": False},
        rows_height(len(rows)) + 60,
    )
