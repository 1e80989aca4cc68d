"""Continuous actions, and the ranges in which people are asked about them."""

from itertools import pairwise

import numpy as np

from silver_core.files.frozen import Frozen

RANGES = 5


class Controls(Frozen):
    """Continuous controls. Where a discrete choice is needed, it is the range in which one of them, the focus, lies."""

    names: tuple[str, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    focus: int = 0

    def model_post_init(self, context: object) -> None:
        if not len(self.names) == len(self.low) == len(self.high) > 0:
            raise ValueError("each control needs a name and both limits")
        if not 0 <= self.focus < len(self.names):
            raise ValueError("the focus is none of the controls")

    @property
    def levels(self) -> np.ndarray:
        """The value that stands for each range. The outer two are the limits themselves."""
        return np.linspace(self.low[self.focus], self.high[self.focus], RANGES, dtype=np.float32)

    @property
    def edges(self) -> np.ndarray:
        return (self.levels[:-1] + self.levels[1:]) / 2

    @property
    def ranges(self) -> tuple[str, ...]:
        numbers = (self.low[self.focus], *self.edges, self.high[self.focus])
        limits = [f"{limit:.3g}".replace("-", "−") for limit in numbers]
        return tuple(f"{self.names[self.focus]} {start} to {end}" for start, end in pairwise(limits))

    def range_of(self, values: np.ndarray) -> np.ndarray:
        """The index into `ranges` for each row of controls."""
        return np.searchsorted(self.edges, values[:, self.focus])

    def set_to(self, ranges: np.ndarray, values: np.ndarray) -> np.ndarray:
        """These rows of controls, each with its focus at the level of a range."""
        result = values.copy()
        result[:, self.focus] = self.levels[ranges]
        return result

    def clipped(self, values: np.ndarray) -> np.ndarray:
        return values.clip(self.low, self.high).astype(np.float32)
