"""The raw readings of memory that `variable-tree` splits on. Stored trees read them by name, so they must not change.

Everything else reads `Concepts`. In both games y grows down the screen.
"""

from collections.abc import Callable, Mapping

import numpy as np

from silver_core.concepts.games import ms_pacman_memory as maze
from silver_core.concepts.games import road_runner_screen as road
from silver_core.concepts.games.ms_pacman_mazes import WAYS
from silver_core.concepts.inputs import Column, Inputs, StandIn, States
from silver_core.errors import unknown

_FACING = 56
_SOMETIMES_ABSENT = {"truck x": Column("truck x", none=StandIn("no truck is on the road"), needs="truck lane")}


def _ms_pacman(ram: np.ndarray) -> dict[str, np.ndarray]:
    x, y = ram[:, maze.PLAYER_X], ram[:, maze.PLAYER_Y]
    across, down = ram[:, maze.GHOSTS_X] - x[:, None], ram[:, maze.GHOSTS_Y] - y[:, None]
    distances = np.abs(across) + np.abs(down)
    nearest = np.arange(len(ram)), distances.argmin(axis=1)
    fruit = ram[:, maze.FRUIT_X] > 0
    return {
        "player x": x,
        "player y": y,
        **{f"player faces {name}": ram[:, _FACING] % 4 == code for code, name in enumerate(WAYS)},
        "distance to nearest ghost": distances[nearest],
        "nearest ghost is left of the player": across[nearest] < 0,
        "nearest ghost is above the player": down[nearest] < 0,
        "ghosts' mean x": ram[:, maze.GHOSTS_X].mean(axis=1),
        "ghosts' mean y": ram[:, maze.GHOSTS_Y].mean(axis=1),
        "fruit is on screen": fruit,
        "fruit is left of the player": fruit & (ram[:, maze.FRUIT_X] < x),
        "fruit is above the player": fruit & (ram[:, maze.FRUIT_Y] < y),
        "dots eaten": ram[:, maze.DOTS_EATEN],
        "spare lives": ram[:, maze.LIVES] % 16,
    }


def _road_runner(ram: np.ndarray) -> dict[str, np.ndarray]:
    x, y = ram[:, road.PLAYER_X], ram[:, road.PLAYER_Y]
    return {
        "player x": x,
        "player y": y,
        "coyote x": ram[:, road.COYOTE_X],
        "coyote y": ram[:, road.COYOTE_Y],
        "lead over the coyote": ram[:, road.COYOTE_X] - x,
        "coyote is above the player": ram[:, road.COYOTE_Y] < y,
        "truck x": ram[:, road.TRUCK_X],
        "truck lane": ram[:, road.TRUCK_LANE],
    }


GAMES: dict[str | None, Callable[[np.ndarray], dict[str, np.ndarray]]] = {
    "ms_pacman": _ms_pacman,
    "road_runner": _road_runner,
}


class Variables(Inputs):
    def __init__(self, rom: str | None) -> None:
        if rom not in GAMES:
            raise unknown("game with variables", str(rom), map(str, GAMES))
        self._read = GAMES[rom]
        sample = self._read(np.zeros((1, 128), np.int64))
        self.columns = tuple(
            _SOMETIMES_ABSENT.get(name, Column(name, kind="flag" if sample[name].dtype == bool else "number"))
            for name in sample
        )

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        return self._read(states.ram.astype(np.int64))
