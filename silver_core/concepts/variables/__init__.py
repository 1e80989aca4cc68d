"""Private. Named variables read from an Atari game's memory. A new game is a new file, and an entry in `GAMES`."""

from collections.abc import Callable

import numpy as np

from silver_core.concepts.variables import ms_pacman, road_runner

GAMES: dict[str | None, Callable[[np.ndarray], dict[str, np.ndarray]]] = {
    "ms_pacman": ms_pacman.read,
    "road_runner": road_runner.read,
}
"""For each ROM, a function from (m, 128) integers to columns. Boolean columns are statements."""


def describe(rom: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The variables' names, and the indices of those that are statements."""
    columns = GAMES[rom](np.zeros((1, 128), np.int64))
    return tuple(columns), tuple(index for index, column in enumerate(columns.values()) if column.dtype == bool)


def read(rom: str, ram: np.ndarray) -> np.ndarray:
    return np.column_stack(list(GAMES[rom](ram.astype(np.int64)).values())).astype(np.float32)
