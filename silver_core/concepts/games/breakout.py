"""Breakout. The addresses of the ball and the paddle are AtariARI's (Anand et al., 2019)."""

from collections.abc import Mapping, Sequence

import numpy as np

from silver_core.concepts.game import Concepts, Move, Sprite
from silver_core.concepts.games.offsets import LEFT_RIGHT, bounced, flag, offset_column
from silver_core.concepts.inputs import Column, Cut, States

BALL_X, BALL_Y, PADDLE_X = 99, 101, 72

LEFT_WALL, RIGHT_WALL, MIDDLE = 8, 152, 80
PADDLE_TOP, PADDLE_WIDTH = 189, 16
WAIT, SERVE, LEFT, RIGHT = range(4)

# The wall is stored as the console draws it: six bytes a row, whose bits run in alternating directions.
_BRICK_BYTES = np.array([30, 24, 24, 24, 24, 18, 18, 18, 18, 12, 12, 6, 6, 6, 6, 0, 0, 0]) + np.arange(6)[:, None]
_BRICK_BITS = np.array([6, 6, 4, 2, 0, 0, 2, 4, 6, 4, 6, 6, 4, 2, 0, 0, 2, 4])
_ROW_COLOURS = ((66, 72, 200), (72, 160, 72), (162, 162, 42), (180, 122, 48), (198, 108, 58), (200, 72, 72))
_RED = (200, 72, 72)
_NEARBY = (2, 4, 8, 12, 16, 24, 32, 48)
_UNSERVED = "the ball is waiting to be served"


def _bricks(ram: np.ndarray) -> np.ndarray:
    """(..., 6, 18): which bricks stand, the lowest row first."""
    return (ram[..., _BRICK_BYTES] >> _BRICK_BITS) & 1 > 0


def _brick_name(row: int, column: int) -> str:
    return f"brick {column + 1} of row {row + 1}"


def _paddle(ram: np.ndarray) -> np.ndarray:
    """Its middle."""
    return ram[..., PADDLE_X] - 47 + PADDLE_WIDTH // 2


def _ball(ram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its middle and its top. Before a serve it counts as waiting over the middle of the screen."""
    served = ram[..., BALL_Y] > 0
    return np.where(served, ram[..., BALL_X] - 48, MIDDLE), np.where(served, ram[..., BALL_Y] + 9, 120)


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
        offset_column("ball's side of the paddle", "ball's side", "the ball", "the paddle", LEFT_RIGHT, _NEARBY),
        offset_column("ball's aim from the paddle", "ball's side", "the ball's aim", "the paddle", LEFT_RIGHT, _NEARBY),
        flag("the ball is moving left", "ball's side", "the ball is not moving left"),
        Column("ball's height over the paddle", "ball's approach", unit="pixels", phrase="the ball is {} up"),
        flag("the ball is falling", "ball's approach", "the ball is not falling"),
        flag(_UNSERVED, "ball's approach", "the ball is in play"),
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
        flag("the paddle is moving left", "own paddle", "the paddle is not moving left"),
        flag("the paddle is moving right", "own paddle", "the paddle is not moving right"),
        Column("bricks left", "bricks", unit="bricks", phrase="{} are left"),
        flag("the left half has more bricks", "bricks", "the left half has no more bricks than the right"),
    )

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        ram = states.ram.astype(int)
        before = states.previous_ram.astype(int)
        x, y = _ball(ram)
        earlier_x, earlier_y = _ball(before)
        flying = (ram[:, BALL_Y] > 0) & (before[:, BALL_Y] > 0)
        across = np.where(flying, x - earlier_x, 0)
        down = np.where(flying, y - earlier_y, 0)
        height = np.maximum(PADDLE_TOP - y, 0)
        # The aim is where the ball will come down. On its way up, it is just its place.
        steps_left = np.where(down > 0, height / np.maximum(down, 1), 0)
        aim = bounced(x + across * steps_left, LEFT_WALL, RIGHT_WALL)
        paddle_speed = _paddle(ram) - _paddle(before)
        by_column = _bricks(ram).sum(axis=1)
        return {
            "ball's side of the paddle": x - _paddle(ram),
            "ball's aim from the paddle": np.round(aim - _paddle(ram)),
            "the ball is moving left": across < 0,
            "ball's height over the paddle": height,
            "the ball is falling": down > 0,
            _UNSERVED: ram[:, BALL_Y] == 0,
            "paddle's place": _paddle(ram),
            "the paddle is moving left": paddle_speed < -2,
            "the paddle is moving right": paddle_speed > 2,
            "bricks left": by_column.sum(axis=1),
            "the left half has more bricks": by_column[:, :9].sum(axis=1) > by_column[:, 9:].sum(axis=1),
        }

    def moves_made(self, states: States, actions: np.ndarray) -> np.ndarray:
        """The button does nothing once the ball is in play."""
        moves = super().moves_made(states, actions)
        return np.where((moves == SERVE) & (states.ram[:, BALL_Y] > 0), WAIT, moves)

    def habits(self, states: States) -> Mapping[str, np.ndarray]:
        values = self.values(states)
        offset = values["ball's side of the paddle"]
        reach = PADDLE_WIDTH // 2
        following = [values[_UNSERVED], offset < -reach, offset > reach]
        return {"follow the ball": np.select(following, [SERVE, LEFT, RIGHT], WAIT)}

    def sprites(self, ram: np.ndarray) -> list[Sprite]:
        memory = ram.astype(int)
        left = int(_paddle(memory)) - PADDLE_WIDTH // 2
        sprites = [Sprite("player", "the paddle", left, PADDLE_TOP, PADDLE_WIDTH, 4, _RED)]
        x, y = map(int, _ball(memory))
        if memory[BALL_Y] and y < PADDLE_TOP + 4:
            sprites.append(Sprite("the ball", "the ball", x - 1, y, 2, 4, _RED))
        for row, column in np.argwhere(_bricks(memory)).tolist():
            name = _brick_name(row, column)
            sprites.append(Sprite("bricks", name, LEFT_WALL + 8 * column, 87 - 6 * row, 8, 6, _ROW_COLOURS[row]))
        return sprites

    def without(self, ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
        names = {sprite.name for sprite in sprites}
        if "the paddle" in names:
            return None
        edited = ram.copy()
        if "the ball" in names:
            edited[BALL_Y] = 0
        for row, column in np.ndindex(_BRICK_BYTES.shape):
            if _brick_name(row, column) in names:
                edited[_BRICK_BYTES[row, column]] &= 0xFF ^ (0b11 << int(_BRICK_BITS[column]))
        return edited
