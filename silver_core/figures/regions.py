"""Linear regions: curves over training, and a plane cut into polygons."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from silver_core.figures.style import SERIES, action_colour, figure, text, tint

INK, PATH = "#16181d", "#D55E00"
_BORDER = {"width": 0.6, "color": "rgba(22, 24, 29, 0.45)"}


def over_training(rows: pd.DataFrame, measure: str, title: str) -> go.Figure:
    """Mean and standard error across agents, one line for each depth."""
    traces: list[dict[str, Any]] = []
    for (depth, part), colour in zip(rows.groupby("depth"), cycle(SERIES)):
        curve = part.groupby("steps")[measure].agg(["mean", "sem"]).fillna(0)
        low, high = curve["mean"] - curve["sem"], curve["mean"] + curve["sem"]
        band = {"x": [*curve.index, *curve.index[::-1]], "y": [*high, *low[::-1]], "fill": "toself", "mode": "none"}
        traces.append(
            band | {"fillcolor": f"rgba{(*hex_to_rgb(colour), 0.2)}", "showlegend": False, "hoverinfo": "skip"}
        )
        count = part.agent.nunique()
        name = f"Depth {depth} ({count} agent{'s' * (count > 1)})"
        traces.append(
            {"x": curve.index, "y": curve["mean"], "mode": "lines+markers", "name": name, "line": {"color": colour}}
        )
    return figure(traces, "Training steps", {"title": title, "rangemode": "tozero"}, 340, showlegend=True)


def _outlines(polygons: Sequence[np.ndarray]) -> dict[str, Any]:
    """Many closed shapes as one trace: a gap parts each from the next."""
    gap = np.full((1, 2), np.nan)
    x, y = np.concatenate([part for polygon in polygons for part in (polygon, polygon[:1], gap)]).astype(np.float32).T
    return {"x": x, "y": y, "mode": "lines", "hoverinfo": "skip"}


def plane(
    polygons: Sequence[np.ndarray],
    actions: np.ndarray,
    action_names: Sequence[str],
    view: dict[str, Any],
    tree_cells: Sequence[np.ndarray] = (),
) -> go.Figure:
    """Coloured by action, or at random where the actions are continuous (marked by -1)."""
    discrete = actions.min() >= 0
    groups = actions if discrete else np.random.default_rng(0).integers(len(SERIES), size=len(actions))
    traces = []
    for group in np.unique(groups):
        colour = tint(action_colour(action_names, group), 0.55) if discrete else tint(SERIES[group], 0.6)
        shapes = _outlines([polygons[index] for index in np.flatnonzero(groups == group).tolist()])
        label = {"name": text(action_names[group])} if discrete else {"showlegend": False}
        traces.append(shapes | label | {"fill": "toself", "fillcolor": colour, "line": _BORDER})
    if len(tree_cells):
        traces.append(
            _outlines(tree_cells) | {"name": "Tree's boundaries", "line": {"width": 2.5, "color": INK, "dash": "dot"}}
        )
    for points, name, look in (
        (
            view["trajectory"],
            "Final policy's trajectory",
            # A projected trajectory may zigzag across the whole plot, and its lines would hide the borders.
            {
                "mode": "markers" if view["anchors"] else "lines",
                "line": {"color": PATH},
                "marker": {"size": 5, "color": PATH},
            },
        ),
        (
            view["anchors"],
            "States that fix the plane",
            {"mode": "markers", "marker": {"size": 10, "color": INK, "line": {"width": 1, "color": "white"}}},
        ),
    ):
        traces += [dict(zip("xy", np.transpose(points), strict=True)) | {"name": name} | look] if points else []
    x, y = (
        {"title": text(name), "range": view["window"][2 * i : 2 * i + 2], "showgrid": False, "zeroline": False}
        for i, name in enumerate(view["axis_names"])
    )
    return figure(traces, x, y, 415, showlegend=True)
