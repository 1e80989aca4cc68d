"""A few labelled bars with their intervals, and plain tables, as SVG that needs no script."""

from collections.abc import Sequence
from dataclasses import dataclass

from silver_core.figures import svg
from silver_core.figures.style import BLUE, GREY, tint
from silver_core.schema.cards import Estimate

WIDTH, MARGIN = 360, 12
ROW_HEIGHT, BAR_HEIGHT, TITLE_HEIGHT, LETTERS = 48, 16, 34, 14
CELL_HEIGHT, CELL_PADDING = 26, 10
BOLD = 'font-weight="bold"'


@dataclass(frozen=True)
class Bar:
    label: str
    value: Estimate
    figure: str
    """The value as it is written."""
    stressed: bool = False


def _ends(value: Estimate) -> list[float]:
    return [end for end in (value.mean, value.low, value.high) if end is not None]


def bar_chart(title: str, bars: Sequence[Bar], most: float = 0) -> bytes:
    """Bars that start at zero, each under its label, with a line for its interval.

    Args:
        title: What the bars measure.
        bars: From the top.
        most: A value that the scale must reach, such as 1 for shares.
    """
    ends = [0.0, most, *(end for bar in bars for end in _ends(bar.value))]
    longest = max(len(title), *(len(bar.label) + len(bar.figure) for bar in bars))
    width = max(WIDTH, longest * LETTERS * svg.LETTER_WIDTH + MARGIN)
    height = TITLE_HEIGHT + ROW_HEIGHT * len(bars) + MARGIN / 2

    def across(value: float) -> float:
        return MARGIN + (width - 2 * MARGIN) * (value - min(ends)) / (max(ends) - min(ends) or 1)

    body = [svg.rectangle(0, 0, width, height, "white"), svg.text(title, MARGIN, 22, LETTERS, f"{svg.START} {BOLD}")]
    for row, bar in enumerate(bars):
        top = TITLE_HEIGHT + row * ROW_HEIGHT + 22
        middle = top + BAR_HEIGHT / 2
        left, right = sorted((across(0), across(bar.value.mean)))
        body += [
            svg.text(bar.label, MARGIN, top - 6, LETTERS, svg.START),
            svg.text(bar.figure, width - MARGIN, top - 6, LETTERS, f"{svg.END} {BOLD}"),
            svg.rectangle(MARGIN, top, width - 2 * MARGIN, BAR_HEIGHT, tint(GREY, 0.9)),
            svg.rectangle(left, top, right - left, BAR_HEIGHT, tint(BLUE, 0.25) if bar.stressed else tint(GREY, 0.4)),
            svg.line((across(0), top - 2), (across(0), top + BAR_HEIGHT + 2)),
            svg.line((across(min(_ends(bar.value))), middle), (across(max(_ends(bar.value))), middle), width=2),
        ]
    return svg.picture(body, width, height)


def table_picture(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bytes:
    """A table with a line to each row, ruled as journals rule them."""
    lines = [header, *rows]
    letters = [max(map(len, column)) for column in zip(*lines, strict=True)]
    widths = [count * LETTERS * svg.LETTER_WIDTH + 2 * CELL_PADDING for count in letters]
    width, height = sum(widths), CELL_HEIGHT * len(lines) + 2
    body = [svg.rectangle(0, 0, width, height, "white")]
    for row, cells in enumerate(lines):
        look = svg.START if row else f"{svg.START} {BOLD}"
        for column, cell in enumerate(cells):
            body.append(svg.text(cell, sum(widths[:column]) + CELL_PADDING, CELL_HEIGHT * row + 19, LETTERS, look))
    body += [svg.line((0, y), (width, y)) for y in (1, CELL_HEIGHT + 1, height - 1)]
    return svg.picture(body, width, height)
