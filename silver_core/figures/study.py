"""A study's plots for the screen: averages over their raw data, contrasts, trust and drop-out."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from silver_core.figures.style import BLUE, GREY, ORANGE, SERIES, categories, figure, rows_height, text

MOST_POINTS = 400
SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class PlotAxis:
    title: str
    ends: tuple[float, float] | None = None
    logarithmic: bool = False
    marks_zero: bool = False

    def limits(self, values: Sequence[float]) -> tuple[float, float]:
        """With a margin. A difference has zero in the middle."""
        reach = max(map(abs, values)) or 1
        if self.logarithmic:
            return min(values) / 1.2, reach * 1.2
        low, high = self.ends or (-reach, reach)
        return low - (high - low) / 30, high + (high - low) / 30


@dataclass(frozen=True)
class Dot:
    """An estimate with its interval, and what else is drawn on its row."""

    label: str
    estimate: float
    low: float
    high: float
    colour: int = 0
    faint: bool = False
    primary: bool = False
    people: Sequence[float] = ()
    stimuli: Sequence[float] = ()
    chance: float | None = None
    bound: float | None = None

    @property
    def extent(self) -> list[float]:
        return [self.low, self.high, *self.people, *self.stimuli, *filter(None, [self.bound])]

    @property
    def ink(self) -> str:
        return GREY if self.faint else SERIES[self.colour % len(SERIES)]

    def name(self, width: int) -> list[str]:
        """Its label, in lines."""
        return textwrap.wrap(self.label + " (primary)" * self.primary, width, break_on_hyphens=False)


def swarm(values: Sequence[float], span: float) -> tuple[np.ndarray, np.ndarray]:
    """Sorted values, thinned evenly if there are very many, and offsets within ±1 that spread equal ones apart."""
    kept = np.asarray(values, float)[np.linspace(0, len(values) - 1, min(len(values), MOST_POINTS)).astype(int)]
    rng = np.random.default_rng(0)
    is_tied = pd.Series(kept).duplicated(keep=False).to_numpy()
    return kept + is_tied * rng.uniform(-1, 1, len(kept)) * span / 120, rng.uniform(-1, 1, len(kept))


def _marks(name: str, x: Any, y: Any, shown: bool, **marker: Any) -> dict[str, Any]:
    trace = {"mode": "markers", "name": name, "x": x, "y": y, "marker": marker, "hoverinfo": "skip"}
    return trace | {"legendgroup": name, "showlegend": shown}


def _estimate(dot: Dot, row: int) -> dict[str, Any]:
    bars = {"array": [dot.high - dot.estimate], "arrayminus": [dot.estimate - dot.low], "thickness": 3, "width": 0}
    hover = f"{text(dot.label)}: {dot.estimate:.3g} ({dot.low:.3g} to {dot.high:.3g})<extra></extra>"
    trace = _marks("Estimate", [dot.estimate], [row], False, color=dot.ink, size=12)
    return trace | {"error_x": bars | {"color": dot.ink}, "hoverinfo": "text", "hovertemplate": hover}


def _line(colour: str, width: float) -> dict[str, Any]:
    return {"symbol": "line-ns", "line": {"color": colour, "width": width}}


def _traces(dot: Dot, row: int, span: float) -> list[dict[str, Any]]:
    traces = []
    if dot.people:
        x, offsets = swarm(dot.people, span)
        traces.append(
            _marks("A participant", x, row - 0.27 + 0.13 * offsets, not row, color=dot.ink, size=5, opacity=0.4)
        )
    if dot.stimuli:
        heights = [row + 0.24] * len(dot.stimuli)
        traces.append(
            _marks("A stimulus", list(dot.stimuli), heights, not row, size=7, opacity=0.7, **_line(dot.ink, 1))
        )
    if dot.chance is not None:
        traces.append(_marks("Chance", [dot.chance], [row], not row, symbol="x", color=GREY, size=9))
    if dot.bound:
        traces.append(
            _marks("Equivalence bound", [-dot.bound, dot.bound], [row, row], True, size=20, **_line(ORANGE, 2))
        )
    return [*traces, _estimate(dot, row)]


def dots(rows: Sequence[Dot], axis: PlotAxis) -> go.Figure:
    """One row for each estimate, with participants above it and stimuli below."""
    low, high = axis.limits([value for dot in rows for value in dot.extent])
    x: dict[str, Any] = {"title": axis.title, "range": [low, high], "showgrid": True, "zeroline": axis.marks_zero}
    x |= {"zerolinecolor": GREY, "zerolinewidth": 2}
    if axis.logarithmic:
        x |= {"type": "log", "range": np.log10([low, high]), "tickvals": SECONDS}
    names = ["<br>".join(map(text, dot.name(26))) for dot in rows]
    y = {"tickvals": list(range(len(rows))), "ticktext": names, "range": [len(rows) - 0.5, -0.5]}
    span = 0 if axis.logarithmic else high - low
    traces = [trace for row, dot in enumerate(rows) for trace in _traces(dot, row, span)]
    height = rows_height(len(rows), 58 if rows[0].people else 46)
    return figure(traces, x, y | {"showgrid": False, "zeroline": False}, height, showlegend=True)


def compact_height(rows: int) -> int:
    """For `dots` with this many `rows`, where they must share a laptop's screen with their sentence."""
    return max(rows_height(2 if rows < 3 else 3, 54), rows_height(rows, 32))


def calibration(groups: Sequence[tuple[str, Sequence[tuple[float, float]]]]) -> go.Figure:
    """For each surrogate, each person's share of trials on which it was right, and their trust."""
    rng = np.random.default_rng(0)
    traces = []
    for index, (name, pairs) in enumerate(groups):
        points = np.array(pairs) + rng.uniform(-1, 1, (len(pairs), 2)) * [0.015, 0.15]
        traces.append(
            _marks(
                text(name), points[:, 0], points[:, 1], True, color=SERIES[index % len(SERIES)], size=7, opacity=0.55
            )
        )
    x = {"title": "Share of their predictions on which it was right", "tickformat": ".0%", "range": [-0.03, 1.03]}
    return figure(traces, x, {"title": "Trust (1 to 5)", "range": [0.7, 5.3], "dtick": 1}, showlegend=True)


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


def power_curve(participants: Sequence[int], powers: Sequence[float], target: float) -> go.Figure:
    line = {"mode": "lines+markers", "x": participants, "y": powers, "line": {"color": BLUE}}
    x = {"title": "Participants in all (log scale)", "type": "log", "tickvals": [10, 20, 50, 100, 200, 500, 1000, 2000]}
    chart = figure([line], x, {"title": "Power", "tickformat": ".0%", "range": [0, 1.03]}, 280)
    return chart.add_hline(target, line_dash="dot", line_color=GREY)
