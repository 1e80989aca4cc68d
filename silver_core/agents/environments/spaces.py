"""Any observation as one row of numbers, and any action as an index or a row of controls."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces

from silver_core.errors import SilverError
from silver_core.schema.env_setup import ArrayForm

MOST_COLUMNS = 4_096
MOST_ACTIONS = 256
_NUMERIC = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)

Path = tuple[str | int, ...]
"""The keys that lead to a part of a dictionary or tuple."""


def box_of(form: ArrayForm) -> spaces.Box:
    """A space that holds every array of that shape and type."""
    kind = np.dtype(form.dtype)
    low, high = (
        (-np.inf, np.inf)
        if kind.kind == "f"
        else (0, 1)
        if kind.kind == "b"
        else (np.iinfo(kind).min, np.iinfo(kind).max)
    )
    return spaces.Box(low, high, form.shape, kind.type)


def _leaves(space: spaces.Space, path: Path = ()) -> Iterator[tuple[Path, spaces.Space]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(inner, (*path, key))
    else:
        yield path, space


@dataclass(frozen=True)
class ObservationPart:
    """One array or category of an observation, and its columns."""

    path: Path
    space: Any
    start: int
    digits: tuple[int, ...] = ()
    """For a category that numbers the cells of a grid, the grid's shape: it takes a column for each axis."""

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + (len(self.digits) or math.prod(self.space.shape)))

    @property
    def categories(self) -> list[range]:
        """The values that each of its entries can take. Empty for numbers."""
        if not isinstance(self.space, spaces.Discrete | spaces.MultiDiscrete):
            return []
        counts = self.space.n if isinstance(self.space, spaces.Discrete) else self.space.nvec
        return [range(first, first + n) for first, n in zip(np.ravel(self.space.start), np.ravel(counts), strict=True)]

    def entries(self, observation: Any) -> np.ndarray:
        value = reduce(getitem, self.path, observation)
        return np.ravel(np.unravel_index(value, self.digits) if self.digits else value)

    def values(self, rows: np.ndarray) -> np.ndarray:
        """This part of each row, in the environment's own shape and type."""
        own = rows.reshape(len(rows), -1)[:, self.columns]
        if self.digits:
            return np.ravel_multi_index(tuple(own.T.astype(int)), self.digits)
        return own.reshape(len(rows), *self.space.shape).astype(self.space.dtype)

    def one_hot(self, rows: np.ndarray) -> np.ndarray:
        """This part of each row as networks take it: a column for each value of a category."""
        values = self.values(rows).reshape(len(rows), -1)
        spread = [values[:, [entry]] == np.array(options) for entry, options in enumerate(self.categories)]
        return np.hstack(spread or [values]).astype(np.float32)

    def names(self) -> list[str]:
        stem = " ".join(str(key + 1) if isinstance(key, int) else key for key in self.path)
        if not self.path or isinstance(self.path[0], int):
            stem = f"Observation {stem}".strip()
        if self.path and math.prod(self.space.shape) == 1:
            return [stem]
        return [f"{stem} {'.'.join(str(i + 1) for i in index)}".strip() for index in np.ndindex(self.space.shape)]


class Layout:
    """Where each part of an observation lies in its row. Text has no columns, and is left out."""

    def __init__(self, space: spaces.Space, digits: tuple[int, ...] = (), pixels: bool = False) -> None:
        """With `pixels` it may be of any width, and an observation that is one array keeps its shape and type."""
        self.space = space
        self.whole = pixels and isinstance(space, spaces.Box)
        self.parts: list[ObservationPart] = []
        self.left_out: list[Path] = []
        self.width = 0
        for path, leaf in _leaves(space):
            if isinstance(leaf, _NUMERIC):
                self.parts.append(ObservationPart(path, leaf, self.width, digits))
                self.width = self.parts[-1].columns.stop
            elif path and isinstance(leaf, spaces.Text) | (leaf.dtype is not None and leaf.dtype.kind == "U"):
                self.left_out.append(path)
            else:
                raise SilverError(
                    f"Its observations are of the unsupported kind {type(leaf).__name__}. "
                    "Add a wrapper that turns them into numbers of a fixed shape."
                )
        if not self.width or (self.width > MOST_COLUMNS and not pixels):
            raise SilverError(
                f"Its observations hold {self.width:,} numbers, and from 1 to {MOST_COLUMNS:,} can be explained. "
                "Add a wrapper that gives fewer."
            )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.parts[0].space.shape if self.whole else (self.width,)

    def flatten(self, observation: Any) -> np.ndarray:
        if self.whole:
            return np.asarray(observation).astype(self.space.dtype)
        return np.concatenate([part.entries(observation) for part in self.parts]).astype(np.float32)

    def restore(self, row: np.ndarray) -> Any:
        """The observation as the environment gave it, but in single precision and without its text."""
        if self.whole:
            return row.copy()
        values = {part.path: part.values(row[None])[0] for part in self.parts}

        def built(space: spaces.Space, path: Path) -> Any:
            if isinstance(space, spaces.Dict):
                return {key: built(space[key], (*path, key)) for key in space if (*path, key) not in self.left_out}
            if isinstance(space, spaces.Tuple):
                return tuple(built(inner, (*path, index)) for index, inner in enumerate(space))
            return int(values[path]) if isinstance(space, spaces.Discrete) else values.get(path)

        return built(self.space, ())

    def names(self) -> list[str]:
        return [name for part in self.parts for name in part.names()]


class Actions:
    """Several choices made at once count as one action for each combination."""

    def __init__(self, space: Any) -> None:
        self.space = space
        self.bounds: tuple[tuple[float, ...], tuple[float, ...]] | None = None
        self.choices: list[range] = []
        """The options of each choice. Empty for continuous controls."""
        if isinstance(space, spaces.Box) and space.is_bounded() and space.dtype.kind == "f":
            self.bounds = (tuple(space.low.ravel().tolist()), tuple(space.high.ravel().tolist()))
        elif isinstance(space, spaces.MultiBinary):
            self.choices = [range(2)] * math.prod(space.shape)
        elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            self.choices = ObservationPart((), space, 0).categories
        else:
            raise SilverError(
                f"Its actions are of the unsupported kind {space}. Add a wrapper that makes them Discrete, "
                "MultiDiscrete, MultiBinary, or a Box of floats with bounds."
            )
        if (count := math.prod(map(len, self.choices))) > MOST_ACTIONS:
            raise SilverError(f"It has {count:,} actions, and the limit is {MOST_ACTIONS}. Add a wrapper with fewer.")
        self.combinations = np.array(list(product(*self.choices)), int)
        """(actions, choices): the option that each action takes in each choice."""

    def __len__(self) -> int:
        return len(self.bounds[0] if self.bounds else self.combinations)

    def options_taken(self) -> np.ndarray:
        """(actions, options): 1 where an action takes an option, with the choices' options side by side."""
        taken = [self.combinations[:, [choice]] == np.array(options) for choice, options in enumerate(self.choices)]
        return np.hstack(taken).astype(np.float32)

    def for_env(self, action: Any) -> Any:
        if self.bounds:
            return np.array(action, self.space.dtype).reshape(self.space.shape)
        chosen = self.combinations[int(action)]
        return chosen.reshape(self.space.shape).astype(self.space.dtype) if self.space.shape else int(chosen[0])

    def index_of(self, action: np.ndarray) -> int | None:
        """The index of an action as the environment takes it; None if it is no such action."""
        if action.size != len(self.choices):
            return None
        found = np.flatnonzero((self.combinations == action.ravel()).all(axis=1))
        return int(found[0]) if len(found) else None

    def names(self) -> list[str]:
        if self.bounds:
            return [f"Control {index + 1}" for index in range(len(self))]
        return [f"ACTION {'/'.join(map(str, chosen))}" for chosen in self.combinations]
