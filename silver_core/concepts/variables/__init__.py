"""The few plain readings of an Atari game's memory that `variable-tree` tests and feature cards track."""

from collections.abc import Callable, Mapping

import numpy as np

from silver_core.concepts.inputs import Column, Inputs, States
from silver_core.concepts.variables import ms_pacman, road_runner
from silver_core.errors import unknown

GAMES: dict[str | None, Callable[[np.ndarray], dict[str, np.ndarray]]] = {
    "ms_pacman": ms_pacman.read,
    "road_runner": road_runner.read,
}
"""For each ROM, a function from (m, 128) integers to columns. Boolean columns are statements."""


class Variables(Inputs):
    def __init__(self, rom: str | None) -> None:
        if rom not in GAMES:
            raise unknown("game with variables", str(rom), map(str, GAMES))
        self._read = GAMES[rom]
        sample = self._read(np.zeros((1, 128), np.int64))
        self.columns = tuple(Column(name, kind="flag" if sample[name].dtype == bool else "number") for name in sample)

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        return self._read(states.ram.astype(np.int64))
