"""Ms. Pac-Man. The addresses are AtariARI's (Anand et al., 2019); y grows down the screen."""

import numpy as np

PLAYER_X, PLAYER_Y = 10, 16
GHOSTS_X, GHOSTS_Y = slice(6, 10), slice(12, 16)
FRUIT_X, FRUIT_Y = 11, 17
DIRECTION, DOTS_EATEN, LIVES = 56, 119, 123
HEADINGS = ("up", "right", "down", "left")


def read(ram: np.ndarray) -> dict[str, np.ndarray]:
    x, y = ram[:, PLAYER_X], ram[:, PLAYER_Y]
    across, down = ram[:, GHOSTS_X] - x[:, None], ram[:, GHOSTS_Y] - y[:, None]
    distances = np.abs(across) + np.abs(down)
    nearest = np.arange(len(ram)), distances.argmin(axis=1)
    fruit = ram[:, FRUIT_X] > 0
    return {
        "player x": x,
        "player y": y,
        **{f"player faces {name}": ram[:, DIRECTION] % 4 == code for code, name in enumerate(HEADINGS)},
        "distance to nearest ghost": distances[nearest],
        "nearest ghost is left of the player": across[nearest] < 0,
        "nearest ghost is above the player": down[nearest] < 0,
        "ghosts' mean x": ram[:, GHOSTS_X].mean(axis=1),
        "ghosts' mean y": ram[:, GHOSTS_Y].mean(axis=1),
        "fruit is on screen": fruit,
        "fruit is left of the player": fruit & (ram[:, FRUIT_X] < x),
        "fruit is above the player": fruit & (ram[:, FRUIT_Y] < y),
        "dots eaten": ram[:, DOTS_EATEN],
        "spare lives": ram[:, LIVES] % 16,
    }
