"""Freeway. The addresses of the chicken and the cars are AtariARI's (Anand et al., 2019)."""

from collections.abc import Mapping, Sequence

import numpy as np

from silver_core.concepts.game import Concepts, Move, Sprite
from silver_core.concepts.games.offsets import flag
from silver_core.concepts.inputs import Column, StandIn, States

CHICKEN_HEIGHT, STUNNED = 14, 106
FIRST_CAR = 108
"""The cars' places, the lowest lane first."""

LANES, LANE_HEIGHT = 10, 16
CHICKEN_X, SCREEN_WIDTH = 44, 160
SPEEDS = np.array([0.8, 1, 4 / 3, 2, 4, -4, -2, -4 / 3, -1, -0.8])
"""Pixels a step, to the right."""
STEPS_A_SECOND = 15
LONGEST_WAIT = 3.0
"""A car that is more seconds away than this counts as this far."""
STAY, UP, DOWN = range(3)

_CAR_COLOURS = (
    (210, 210, 64),
    (135, 183, 84),
    (184, 50, 50),
    (84, 92, 214),
    (162, 98, 33),
    (24, 26, 167),
    (228, 111, 111),
    (105, 105, 15),
    (180, 231, 117),
    (167, 26, 26),
)
_ROAD_TOP, _ROAD_BOTTOM = 15, 196
_TIMES = tuple(f"time to the car in lane {lane + 1}" for lane in range(LANES))
_NEIGHBOURS = {"the lane below": -1, "its own lane": 0, "the lane above": 1, "the second lane above": 2}


def _car_name(lane: int) -> str:
    return f"the car in lane {lane + 1}"


def _time_to(place: str) -> str:
    return f"time to the car in {place}"


def _car_column(place: str) -> Column:
    return Column(
        _time_to(place),
        f"car in {place}",
        unit="seconds",
        phrase=f"the car in {place} is {{}} away",
        zero=f"the car in {place} is across the chicken's path",
        none=StandIn(f"{place} is off the road", LONGEST_WAIT),
        cap=StandIn(f"the car in {place} is far away", LONGEST_WAIT),
        needs=f"{place} is on the road",
    )


def _around(lanes: np.ndarray, seconds: np.ndarray) -> dict[str, np.ndarray]:
    """The cars around the chicken, from its lane's number and the (states, lanes) times to every car."""
    values = {}
    for place, step in _NEIGHBOURS.items():
        index = lanes + step - 1
        values[f"{place} is on the road"] = on_road = (index >= 0) & (index < LANES)
        values[_time_to(place)] = np.where(on_road, seconds[np.arange(len(lanes)), index % LANES], LONGEST_WAIT)
    return values


def _lane(ram: np.ndarray) -> np.ndarray:
    """From 0 for the lowest. The kerbs are −1 and 10."""
    return (ram[:, CHICKEN_HEIGHT] - 13) // LANE_HEIGHT


def _seconds_to_cars(ram: np.ndarray) -> np.ndarray:
    """(states, lanes): how long until each car touches the chicken's path; 0 while it is across it."""
    left_edges = ram[:, FIRST_CAR : FIRST_CAR + LANES] - 3
    reach = 7
    to_clear = (np.sign(SPEEDS) * (CHICKEN_X - left_edges) + reach) % SCREEN_WIDTH
    seconds = np.maximum(to_clear - 2 * reach, 0) / np.abs(SPEEDS) / STEPS_A_SECOND
    return np.minimum(seconds, LONGEST_WAIT).round(1)


class Freeway(Concepts):
    goal = (
        "In Freeway a chicken crosses ten lanes of traffic, from the bottom of the screen to the top. Each crossing "
        "scores a point, and a car that hits the chicken knocks it back."
    )
    figure = "the yellow chicken on the left"
    actions = ("NOOP", "UP", "DOWN")
    moves = (
        Move("stay", "•", "wait", ("NOOP",)),
        Move("up", "↑", "go up", ("UP",)),
        Move("down", "↓", "go back down", ("DOWN",)),
    )
    columns = (
        Column(
            "lane",
            "place",
            about="From 1 at the bottom; 0 is the kerb.",
            phrase="its lane's number is {}",
            zero="it is on the bottom kerb",
            cap=StandIn("it is on the top kerb", LANES + 1),
        ),
        flag("it is near the top of its lane", "place", "it is in the lower half of its lane"),
        *map(_car_column, _NEIGHBOURS),
    )
    near: Mapping[str, int] = {"cars": 40}

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        ram = states.ram.astype(int)
        lanes, seconds = _lane(ram) + 1, _seconds_to_cars(ram)
        return {
            "lane": lanes,
            "it is near the top of its lane": (ram[:, CHICKEN_HEIGHT] - 13) % LANE_HEIGHT >= LANE_HEIGHT // 2,
            **dict(zip(_TIMES, seconds.T, strict=True)),
            **_around(lanes, seconds),
        }

    def follow(self, state: dict[str, float], changed: str, previous: float) -> None:
        lane = int(state["lane"])
        for place, step in _NEIGHBOURS.items():
            if changed == _time_to(place) and 1 <= lane + step <= LANES:
                state[_TIMES[lane + step - 1]] = state[changed]
        around = _around(np.array([lane]), np.array([[state[name] for name in _TIMES]]))
        state |= {name: values[0] for name, values in around.items()}

    def live(self, states: States) -> np.ndarray:
        return states.ram[:, STUNNED] == 0

    def habits(self, states: States) -> Mapping[str, np.ndarray]:
        blocked = self.values(states)["time to the car in the lane above"] < 0.4
        return {"always go up": np.full(len(states), UP), "wait for a gap": np.where(blocked, STAY, UP)}

    def sprites(self, ram: np.ndarray) -> list[Sprite]:
        top = 192 - int(ram[CHICKEN_HEIGHT])
        crossing = (CHICKEN_X, _ROAD_TOP, CHICKEN_X + 7, _ROAD_BOTTOM)
        sprites = [Sprite("player", "the chicken", CHICKEN_X, top, 7, 10, (252, 252, 84), crossing)]
        for lane, colour in enumerate(_CAR_COLOURS):
            left = int(ram[FIRST_CAR + lane]) - 3
            top = 171 - LANE_HEIGHT * lane
            sprites.append(Sprite("cars", _car_name(lane), left, top, 8, 10, colour, (8, top, SCREEN_WIDTH, top + 10)))
        return sprites

    def without(self, ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
        """A lane always has its car, so that is put just past the chicken, as far off as it can be."""
        names = {sprite.name for sprite in sprites}
        if "the chicken" in names:
            return None
        edited = ram.copy()
        for lane, speed in enumerate(SPEEDS):
            if _car_name(lane) in names:
                edited[FIRST_CAR + lane] = CHICKEN_X + 3 + 8 * np.sign(speed)
        return edited
