"""A plot for each analysis of a study. Each takes that analysis's table."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from silver_core.figures.style import BLUE, DIVERGING, GREY, ORANGE, categories, figure, rows_height, text

SHARE = {"tickformat": ".0%", "range": [0, 1.03]}


def _groups(table: pd.DataFrame) -> list[str]:
    return ["<br>".join(map(text, textwrap.wrap(group, 38))) for group in table.group]


def _bars(table: pd.DataFrame, prefix: str = "") -> dict[str, Any]:
    mean, low, high = (table[prefix + column] for column in ("mean", "low", "high"))
    return {"array": high - mean, "arrayminus": mean - low, "thickness": 2, "width": 0}


def _dots(table: pd.DataFrame, name: str) -> dict[str, Any]:
    return {
        "mode": "markers",
        "name": name,
        "x": table["mean"],
        "y": _groups(table),
        "error_x": _bars(table),
        "marker": {"color": BLUE, "size": 11},
    }


def _marks(table: pd.DataFrame, column: str, name: str, symbol: str, colour: str) -> dict[str, Any]:
    return {
        "mode": "markers",
        "name": name,
        "x": table[column],
        "y": _groups(table),
        "marker": {"symbol": symbol, "size": 10, "color": colour},
    }


def _forest(table: pd.DataFrame, traces: list[dict[str, Any]], x: dict[str, Any], **layout: Any) -> go.Figure:
    return figure(traces, x, categories(), rows_height(len(table) + 1, 44), **layout)


def accuracy(table: pd.DataFrame) -> go.Figure:
    levels = [
        _marks(table, "chance", "Chance", "x", GREY),
        _marks(table, "commonest", "Commonest answer", "diamond", ORANGE),
    ]
    return _forest(table, [_dots(table, "Accuracy"), *levels], {"title": "Share of right answers", **SHARE})


def response_times(table: pd.DataFrame) -> go.Figure:
    traces = [_dots(table, "Median"), _marks(table, "geometric_mean", "Mean on the log scale", "diamond", ORANGE)]
    return _forest(table, traces, {"title": "Seconds", "rangemode": "tozero"})


def ratings(table: pd.DataFrame) -> go.Figure:
    scale = max(map(len, table.counts))
    shares = np.array([np.pad(counts, (0, scale - len(counts))) / sum(counts) for counts in table.counts])
    colours = sample_colorscale(DIVERGING, scale)[::-1]
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": str(level),
            "x": column,
            "y": _groups(table),
            "marker": {"color": colour},
        }
        | {
            "text": [str(level) if share > 0.03 else "" for share in column],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
        }
        for level, (column, colour) in enumerate(zip(shares.T, colours, strict=True), 1)
    ]
    return _forest(
        table, bars, {"title": "Share of participants giving each rating", **SHARE}, barmode="stack", showlegend=False
    )


def _around_zero(table: pd.DataFrame, title: str) -> go.Figure:
    reach = 1.1 * max(table.low.abs().max(), table.high.abs().max(), 0.5)
    x = {"title": title, "range": [-reach, reach], "zeroline": True, "zerolinecolor": GREY, "zerolinewidth": 2}
    return _forest(table, [_dots(table, title)], x)


def calibration(table: pd.DataFrame) -> go.Figure:
    dots = {
        "mode": "markers+text",
        "x": table.fidelity,
        "y": table["mean"],
        "error_y": _bars(table),
        "text": _groups(table),
    }
    dots |= {"textposition": "top right", "marker": {"color": BLUE, "size": 11}}
    x = {"title": "Measured fidelity", "tickformat": ".0%", "range": [0, 1.2], "tickvals": np.linspace(0, 1, 6)}
    return figure([dots], x, {"title": "Mean trust (1 to 5)", "range": [0.9, 5.2]})


def drop_out(table: pd.DataFrame) -> go.Figure:
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": part.participants,
            "y": list(map(text, part.step)),
            "marker": {"color": colour},
        }
        for status, name, colour in (("active", "Under way", BLUE), ("abandoned", "Left here", ORANGE))
        if len(part := table[table.status == status])
    ]
    return figure(
        bars,
        {"title": "Participants", "tickformat": "d"},
        categories(),
        rows_height(table.step.nunique()),
        barmode="stack",
        showlegend=True,
    )


PLOTS: dict[str, Callable[[pd.DataFrame], go.Figure]] = {
    "accuracy": accuracy,
    "response_times": response_times,
    "ratings": ratings,
    "paired_trust": lambda table: _around_zero(table, "Trust in the surrogate less trust in the agent"),
    "calibration": calibration,
    "reliance": lambda table: _forest(
        table, [_dots(table, "Followed")], {"title": "Predictions that followed the surrogate", **SHARE}
    ),
    "contrasts": lambda table: _around_zero(table, "Effect size, in standard deviations"),
    "drop_out": drop_out,
}
