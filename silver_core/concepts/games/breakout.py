"""Breakout. The addresses of the ball and the paddle are AtariARI's (Anand et al., 2019)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from silver_core.concepts.game import Concepts, Move, Sprite
from silver_core.concepts.games.offsets import FIXED, LEFT_RIGHT, bounced, flag, offset_column, only_if, speed_toward
from silver_core.concepts.inputs import Column, Cut, StandIn, States

BALL_X, BALL_Y, PADDLE_X = 99, 101, 72

LEFT_WALL, RIGHT_WALL, MIDDLE = 8, 152, 80
BELOW_BRICKS, UNSERVED_TOP = 93, 120
PADDLE_TOP, PADDLE_WIDTH = 189, 16
WAIT, SERVE, LEFT, RIGHT = range(4)

# The wall is stored as the console draws it: six bytes a row, whose bits run in alternating directions.
_BRICK_BYTES = np.array([30, 24, 24, 24, 24, 18, 18, 18, 18, 12, 12, 6, 6, 6, 6, 0, 0, 0]) + np.arange(6)[:, None]
_BRICK_BITS = np.array([6, 6, 4, 2, 0, 0, 2, 4, 6, 4, 6, 6, 4, 2, 0, 0, 2, 4])
_ROW_COLOURS = ((66, 72, 200), (72, 160, 72), (162, 162, 42), (180, 122, 48), (198, 108, 58), (200, 72, 72))
_RED = (200, 72, 72)
_NEARBY = (2, 4, 8, 12, 16, 24, 32, 48)
_UNSERVED = "the ball is waiting to be served"
_SERVED, _FALLING = "the ball is in play", "the ball is falling"
_SIDE, _AIM, _HEIGHT = "ball's side of the paddle", "ball's aim from the paddle", "ball's height over the paddle"
_BALL_PLACE, _ACROSS, _DOWN = "ball's place", "ball's speed to the right", "ball's speed downward"


def bricks(ram: np.ndarray) -> np.ndarray:
    """(..., 6, 18): which bricks stand, the lowest row first."""
    return (ram[..., _BRICK_BYTES] >> _BRICK_BITS) & 1 > 0


def set_bricks(ram: np.ndarray, standing: np.ndarray) -> None:
    """Write a wall, as `bricks` gives it, into one state of memory."""
    for (row, column), stands in np.ndenumerate(standing):
        address, bits = _BRICK_BYTES[row, column], 0b11 << int(_BRICK_BITS[column])
        ram[address] = ram[address] | bits if stands else ram[address] & (0xFF ^ bits)


def _brick_name(row: int, column: int) -> str:
    return f"brick {column + 1} of row {row + 1}"


def _paddle(ram: np.ndarray) -> np.ndarray:
    """Its middle."""
    return ram[..., PADDLE_X] - 47 + PADDLE_WIDTH // 2


def _ball(ram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its middle and its top. Before a serve it counts as waiting over the middle of the screen."""
    served = ram[..., BALL_Y] > 0
    return np.where(served, ram[..., BALL_X] - 48, MIDDLE), np.where(served, ram[..., BALL_Y] + 9, UNSERVED_TOP)


def _ball_column(column: Column) -> Column:
    return only_if(
        _SERVED, column, StandIn(_UNSERVED), "Before a serve, the ball counts as in the middle of the screen."
    )


def _derived(measured: Mapping[str, Any]) -> dict[str, Any]:
    """What follows from the places and speeds, for a batch of states or for one."""
    x, paddle, down = measured[_BALL_PLACE], measured["paddle's place"], measured[_DOWN]
    steps_left = np.where(down > 0, measured[_HEIGHT] / np.maximum(down, 1), 0)
    # The aim is where the ball will come down.
    aim = bounced(x + measured[_ACROSS] * steps_left, LEFT_WALL, RIGHT_WALL)
    return {
        _SIDE: x - paddle,
        _AIM: np.round(aim - paddle),
        "the ball is moving left": measured[_ACROSS] < 0,
        _FALLING: down > 0,
    }


class Breakout(Concepts):
    goal = (
        "In Breakout a paddle bounces a ball against a wall of bricks. Each brick that the ball breaks scores "
        "points, and a life is lost when the ball gets past the paddle."
    )
    figure = "the red paddle at the bottom"
    actions = ("NOOP", "FIRE", "RIGHT", "LEFT")
    moves = (
        Move("stay", "•", "hold still", ("NOOP",)),
        Move("serve", "◎", "serve the ball", ("FIRE",), needs=_UNSERVED),
        Move("left", "←", "move left", ("LEFT",)),
        Move("right", "→", "move right", ("RIGHT",)),
    )
    columns = (
        _ball_column(offset_column(_SIDE, "ball's side", "the ball", "the paddle", LEFT_RIGHT, _NEARBY)),
        only_if(
            _FALLING,
            offset_column(_AIM, "ball's side", "the ball's aim", "the paddle", LEFT_RIGHT, _NEARBY),
            StandIn("the ball is not falling"),
            "Unless it is falling, its place counts as its aim.",
        ),
        flag("the ball is moving left", "ball's side", "the ball is not moving left"),
        _ball_column(
            Column(
                _HEIGHT,
                "ball's approach",
                unit="pixels",
                phrase="the ball is {} up",
                zero="the ball is no higher than the paddle",
            )
        ),
        flag(_FALLING, "ball's approach", "the ball is not falling"),
        flag(_UNSERVED, "ball's approach", _SERVED),
        Column(
            "paddle's place",
            "own paddle",
            unit="pixels",
            about="From the left of the screen.",
            cuts=(
                Cut(56, "the paddle is in the left third", "the paddle is past the left third"),
                Cut(MIDDLE, "the paddle is in the left half", "the paddle is in the right half"),
                Cut(104, "the paddle is short of the right third", "the paddle is in the right third"),
            ),
        ),
        flag("the paddle is moving left", "own paddle", "the paddle is not moving left", "paddle"),
        flag("the paddle is moving right", "own paddle", "the paddle is not moving right", "paddle"),
        Column("bricks left", "bricks", unit="bricks", phrase="it has {} left to break", zero="no bricks are left"),
        flag("the left half has more bricks", "bricks", "the left half has no more bricks than the right"),
    )
    derived = (_AIM,)

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        ram = states.ram.astype(int)
        before = states.previous_ram.astype(int)
        x, y = _ball(ram)
        earlier_x, earlier_y = _ball(before)
        flying = (ram[:, BALL_Y] > 0) & (before[:, BALL_Y] > 0)
        paddle_speed = _paddle(ram) - _paddle(before)
        by_column = bricks(ram).sum(axis=1)
        measured = {
            _HEIGHT: np.maximum(PADDLE_TOP - y, 0),
            _UNSERVED: ram[:, BALL_Y] == 0,
            "paddle's place": _paddle(ram),
            "the paddle is moving left": paddle_speed < -2,
            "the paddle is moving right": paddle_speed > 2,
            "bricks left": by_column.sum(axis=1),
            "the left half has more bricks": by_column[:, :9].sum(axis=1) > by_column[:, 9:].sum(axis=1),
            _SERVED: ram[:, BALL_Y] > 0,
            _BALL_PLACE: x,
            _ACROSS: np.where(flying, x - earlier_x, 0),
            _DOWN: np.where(flying, y - earlier_y, 0),
        }
        return measured | _derived(measured)

    def follow(self, state: dict[str, float], changed: str, previous: float) -> None:
        if changed == _SIDE:
            state[_BALL_PLACE] = np.clip(state["paddle's place"] + state[_SIDE], LEFT_WALL, RIGHT_WALL)
        elif changed == "the ball is moving left":
            state |= {_SERVED: 1, _ACROSS: speed_toward(-1 if state[changed] else 1, state[_ACROSS])}
        elif changed == _FALLING:
            state |= {_SERVED: 1, _DOWN: speed_toward(1 if state[changed] else -1, state[_DOWN])}
        elif changed == _UNSERVED:
            state[_SERVED] = not state[_UNSERVED]
        state[_UNSERVED] = not state[_SERVED]
        if state[_UNSERVED]:
            state |= {_BALL_PLACE: MIDDLE, _HEIGHT: PADDLE_TOP - UNSERVED_TOP, _ACROSS: 0, _DOWN: 0}
        state["the left half has more bricks"] *= state["bricks left"] > 0
        state |= _derived(state)

    def moves_made(self, states: States, actions: np.ndarray) -> np.ndarray:
        """The button does nothing once the ball is in play."""
        moves = super().moves_made(states, actions)
        return np.where((moves == SERVE) & (states.ram[:, BALL_Y] > 0), WAIT, moves)

    def habits(self, states: States) -> Mapping[str, np.ndarray]:
        values = self.values(states)
        offset = values[_SIDE]
        reach = PADDLE_WIDTH // 2
        following = [values[_UNSERVED], offset < -reach, offset > reach]
        return {"follow the ball": np.select(following, [SERVE, LEFT, RIGHT], WAIT)}

    def sprites(self, ram: np.ndarray) -> list[Sprite]:
        memory = ram.astype(int)
        left = int(_paddle(memory)) - PADDLE_WIDTH // 2
        track = (LEFT_WALL, PADDLE_TOP, RIGHT_WALL, PADDLE_TOP + 4)
        sprites = [Sprite("player", "the paddle", left, PADDLE_TOP, PADDLE_WIDTH, 4, _RED, track)]
        x, y = map(int, _ball(memory))
        if memory[BALL_Y] and y < PADDLE_TOP + 4:
            # Below the wall, since a ball that is moved within it could land in a brick.
            court = (LEFT_WALL, BELOW_BRICKS, RIGHT_WALL, PADDLE_TOP) if y >= BELOW_BRICKS else FIXED
            sprites.append(Sprite("the ball", "the ball", x - 1, y, 2, 4, _RED, court))
        for row, column in np.argwhere(bricks(memory)).tolist():
            name = _brick_name(row, column)
            sprites.append(Sprite("bricks", name, LEFT_WALL + 8 * column, 87 - 6 * row, 8, 6, _ROW_COLOURS[row], FIXED))
        return sprites

    def without(self, ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
        names = {sprite.name for sprite in sprites}
        if "the paddle" in names:
            return None
        edited = ram.copy()
        if "the ball" in names:
            edited[BALL_Y] = 0
        gone = [_brick_name(row, column) in names for row, column in np.ndindex(_BRICK_BYTES.shape)]
        set_bricks(edited, bricks(ram) & ~np.reshape(gone, _BRICK_BYTES.shape))
        return edited
