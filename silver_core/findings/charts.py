"""Bars of scores and of shares, as blocks."""

from collections.abc import Sequence

from silver_core.explanations.blocks import Picture
from silver_core.figures.bars import Bar, bar_chart
from silver_core.phrasing import percent
from silver_core.runs.findings import points
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate

Row = tuple[str, Estimate, bool]
"""A label, its value, and whether it is stressed."""


def _chart(title: str, bars: Sequence[Bar], most: float = 0) -> Picture:
    alt = f"{title}. " + "; ".join(f"{bar.label}: {bar.figure}" for bar in bars)
    return Picture.of(bar_chart(title, bars, most), alt, size="large", file_format="svg+xml")


def score_chart(run: Run, title: str, rows: Sequence[Row], sign: str = "") -> Picture:
    return _chart(title, [Bar(label, value, points(run, value.mean, sign), bold) for label, value, bold in rows])


def share_chart(title: str, rows: Sequence[Row]) -> Picture:
    return _chart(title, [Bar(label, value, percent(value.mean), bold) for label, value, bold in rows], most=1)
