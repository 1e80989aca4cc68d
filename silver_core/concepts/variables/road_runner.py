"""Road Runner. The addresses are OCAtari's (Delfosse et al., 2023); y grows down the screen."""

import numpy as np

PLAYER_X, PLAYER_Y = 80, 3
COYOTE_X, COYOTE_Y = 81, 5
TRUCK_X, TRUCK_LANE = 42, 43


def read(ram: np.ndarray) -> dict[str, np.ndarray]:
    x, y = ram[:, PLAYER_X], ram[:, PLAYER_Y]
    return {
        "player x": x,
        "player y": y,
        "coyote x": ram[:, COYOTE_X],
        "coyote y": ram[:, COYOTE_Y],
        "lead over the coyote": ram[:, COYOTE_X] - x,
        "coyote is above the player": ram[:, COYOTE_Y] < y,
        "truck x": ram[:, TRUCK_X],
        "truck lane": ram[:, TRUCK_LANE],
    }
