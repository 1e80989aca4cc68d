"""A compact layout for flowcharts with long questions: one answer leads right, and the other down.

There is one row a leaf, where a drawing in levels needs a column of its own for every leaf or every level.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

Point = tuple[float, float]

ACROSS = 38
"""In points: the room for an arrow that leads right, with its word above it."""
DOWN = 14
"""The least room for an arrow that leads down, with its word beside it."""
APART = 4
INSET = 14
"""From a box's left edge to its arrow down."""


@dataclass(frozen=True)
class Arrow:
    start: Point
    end: Point
    word: Point
    """The middle of its yes or no."""


@dataclass
class Stepped:
    """Places in points, with y growing downward."""

    sizes: Mapping[int, Point]
    """The width and height of each box, of which 0 is the start."""
    answers: Mapping[int, tuple[int, int]]
    """For each question, the boxes for yes and for no."""
    room: float
    """Yes leads right, unless the drawing would then be wider than this and need not be."""
    middles: dict[int, Point] = field(default_factory=dict)
    arrows: dict[int, Arrow] = field(default_factory=dict)
    """By the box that each leads to."""

    def __post_init__(self) -> None:
        self._lefts: dict[int, float] = {}
        self._rows: list[list[int]] = [[]]
        self._links: dict[int, tuple[int, int]] = {}
        self._least_width = cache(self._narrowest)
        self._arrange(0, 0)
        self._place_rows()
        for box, (right, below) in self._links.items():
            self._join(box, right, below)

    def _width(self, box: int, right: int, below: int) -> float:
        return max(self.sizes[box][0] + ACROSS + self._least_width(right), self._least_width(below))

    def _narrowest(self, box: int) -> float:
        if box not in self.answers:
            return self.sizes[box][0]
        yes, no = self.answers[box]
        return min(self._width(box, yes, no), self._width(box, no, yes))

    def _arrange(self, box: int, left: float) -> None:
        self._lefts[box] = left
        self._rows[-1].append(box)
        if box not in self.answers:
            return
        right, below = self.answers[box]
        if left + self._width(box, right, below) > max(self.room, self._least_width(0)) + 0.01:
            right, below = below, right
        self._links[box] = right, below
        self._arrange(right, left + self.sizes[box][0] + ACROSS)
        self._rows.append([])
        self._arrange(below, left)

    def _place_rows(self) -> None:
        asked_by = {below: box for box, (_, below) in self._links.items()}
        bottom = 0.0
        for row in self._rows:
            half = max(self.sizes[box][1] for box in row) / 2
            middle = bottom + APART + half
            if (above := asked_by.get(row[0])) is not None:
                clearance = (self.sizes[above][1] + self.sizes[row[0]][1]) / 2 + DOWN
                middle = max(middle, self.middles[above][1] + clearance)
            self.middles |= {box: (self._lefts[box] + self.sizes[box][0] / 2, middle) for box in row}
            bottom = middle + half

    def _join(self, box: int, right: int, below: int) -> None:
        width, height = self.sizes[box]
        left = self._lefts[box]
        y = self.middles[box][1]
        self.arrows[right] = Arrow((left + width, y), (self._lefts[right], y), (left + width + 15, y - 8))
        foot = y + height / 2
        head = self.middles[below][1] - self.sizes[below][1] / 2
        self.arrows[below] = Arrow((left + INSET, foot), (left + INSET, head), (left + INSET + 16, foot + 6))
