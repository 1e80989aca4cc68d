"""Pong. The addresses of the ball and the paddles are AtariARI's (Anand et al., 2019); y grows down the screen."""

from collections.abc import Mapping, Sequence

import numpy as np

from silver_core.concepts.game import Concepts, Move, Sprite
from silver_core.concepts.games.offsets import UP_DOWN, bounced, flag, offset_column
from silver_core.concepts.inputs import Column, Cut, States

BALL_X, BALL_Y = 49, 54
BALL_LEFTWARD_SPEED = 58
PADDLE_Y, RIVAL_Y = 51, 50

COURT_TOP, COURT_BOTTOM = 34, 194
COURT_MIDDLE = (COURT_TOP + COURT_BOTTOM) // 2
PADDLE_X, RIVAL_X = 140, 16
PADDLE_HEIGHT = 16
STAY, UP, DOWN = range(3)
PADDLE_SPEED = 22
"""Pixels a step, at its fastest."""
GLIDE = 0.75
"""Once the stick is let go, the paddle moves on by about this share of its last step."""
PLENTY_OF_STEPS = 99

_NEARBY = (2, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48)
_SPARE_STEPS = (0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 6, 8, 12, 16, 24)
_THIRDS = (
    Cut(87, "{} is in the top third", "{} is below the top third"),
    Cut(COURT_MIDDLE, "{} is in the top half", "{} is in the bottom half"),
    Cut(141, "{} is above the bottom third", "{} is in the bottom third"),
)


def _height_column(name: str, group: str, subject: str) -> Column:
    cuts = tuple(Cut(cut.threshold, cut.at_most.format(subject), cut.above.format(subject)) for cut in _THIRDS)
    return Column(name, group, unit="pixels", about="From the top of the screen.", cuts=cuts)


def _spare_column(way: str) -> Column:
    def words(bound: str, steps: float) -> str:
        return f"the paddle has {bound} {steps:g} step{'s' * (steps != 1)} to spare for a sweep {way}"

    return Column(
        f"time to spare for a sweep {way}",
        "timing",
        unit="steps",
        about=f"Until the ball arrives, less the time to move {way} to its aim. {PLENTY_OF_STEPS} if it is going away.",
        cuts=tuple(Cut(steps, words("at most", steps), words("more than", steps)) for steps in _SPARE_STEPS),
    )


def _in_play(ram: np.ndarray) -> np.ndarray:
    return (ram[..., BALL_Y] > 0) & (ram[..., BALL_X] > 49)


def _ball(ram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its left edge and its middle's height. Between points it counts as waiting in the centre."""
    playing = _in_play(ram)
    return np.where(playing, ram[..., BALL_X] - 49, 78), np.where(playing, ram[..., BALL_Y] - 12, COURT_MIDDLE)


def _paddle(ram: np.ndarray) -> np.ndarray:
    """Its middle's height."""
    return ram[..., PADDLE_Y] - 6


def _paddle_sprite(kind: str, name: str, left: int, middle: int, colour: tuple[int, int, int]) -> Sprite:
    # Memory and screen differ by a pixel on alternate lines.
    top = max(COURT_TOP, middle - PADDLE_HEIGHT // 2 - 1)
    bottom = min(COURT_BOTTOM, middle + PADDLE_HEIGHT // 2 + 1)
    return Sprite(kind, name, left, top, 4, max(bottom - top, 0), colour)


class Pong(Concepts):
    goal = (
        "Pong is table tennis seen from above. A player wins a point when the ball gets past the other paddle, "
        "and the first to 21 points wins."
    )
    figure = "the green paddle on the right"
    actions = ("NOOP", "FIRE", "RIGHT", "LEFT", "RIGHTFIRE", "LEFTFIRE")
    moves = (
        Move("stay", "•", "hold still", ("NOOP", "FIRE")),
        Move("up", "↑", "move up", ("RIGHT", "RIGHTFIRE")),
        Move("down", "↓", "move down", ("LEFT", "LEFTFIRE")),
    )
    columns = (
        offset_column("ball's height from the paddle", "ball's height", "the ball", "the paddle", UP_DOWN, _NEARBY),
        offset_column("ball's aim from the paddle", "ball's height", "the ball's aim", "the paddle", UP_DOWN, _NEARBY),
        _height_column("ball's height", "ball's height", "the ball"),
        Column("ball's aim", "ball's height", unit="pixels", phrase="the ball's aim is {} from the top of the screen"),
        _spare_column("up"),
        _spare_column("down"),
        Column("distance to the ball", "ball's approach", unit="pixels", phrase="the ball is {} away"),
        flag("the ball is coming", "ball's approach", "the ball is going away"),
        flag("the ball is rising", "ball's slope", "the ball is not rising"),
        flag("the ball is falling", "ball's slope", "the ball is not falling"),
        _height_column("paddle's height", "own paddle", "the paddle"),
        Column(
            "paddle's speed",
            "own paddle",
            unit="pixels a step",
            about="Negative while it moves up.",
            cuts=(
                Cut(-12.5, "the paddle is moving up fast", "the paddle is not moving up fast"),
                Cut(-3.5, "the paddle is moving up", "the paddle is not moving up"),
                Cut(3.5, "the paddle is not moving down", "the paddle is moving down"),
                Cut(12.5, "the paddle is not moving down fast", "the paddle is moving down fast"),
            ),
        ),
        _height_column("opponent's height", "opponent", "the opponent"),
    )

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        ram = states.ram.astype(int)
        before = states.previous_ram.astype(int)
        x, y = _ball(ram)
        earlier_x, earlier_y = _ball(before)
        flying = _in_play(ram) & _in_play(before)
        across = np.where(flying, x - earlier_x, 0)
        down = np.where(flying, y - earlier_y, 0)
        coming = _in_play(ram) & (ram[:, BALL_LEFTWARD_SPEED] > 127)
        distance = np.maximum(PADDLE_X - x, 0)
        # The aim is the height at which the ball will reach the paddle's side. Going away, it is just its height.
        arriving = coming & (across > 0)
        steps_left = np.where(arriving, distance / np.maximum(across, 1), 0)
        aim = bounced(y + down * steps_left, COURT_TOP, COURT_BOTTOM)
        speed = _paddle(ram) - _paddle(before)
        steps_down = (aim - _paddle(ram) - GLIDE * speed) / PADDLE_SPEED
        return {
            "ball's height from the paddle": y - _paddle(ram),
            "ball's aim from the paddle": np.round(aim - _paddle(ram)),
            "ball's height": y,
            "ball's aim": np.round(aim),
            "time to spare for a sweep up": np.where(arriving, steps_left + steps_down, PLENTY_OF_STEPS),
            "time to spare for a sweep down": np.where(arriving, steps_left - steps_down, PLENTY_OF_STEPS),
            "distance to the ball": distance,
            "the ball is coming": coming,
            "the ball is rising": down < 0,
            "the ball is falling": down > 0,
            "paddle's height": _paddle(ram),
            "paddle's speed": speed,
            "opponent's height": ram[:, RIVAL_Y] - 7,
        }

    def live(self, states: States) -> np.ndarray:
        return _in_play(states.ram)

    def habits(self, states: States) -> Mapping[str, np.ndarray]:
        values = self.values(states)
        offset = values["ball's height from the paddle"]
        speed = values["paddle's speed"]
        reach = PADDLE_HEIGHT // 2
        return {
            "follow the ball": np.select([offset < -reach, offset > reach], [UP, DOWN], STAY),
            "keep going": np.select([speed < -3, speed > 3], [UP, DOWN], STAY),
        }

    def sprites(self, ram: np.ndarray) -> list[Sprite]:
        memory = ram.astype(int)
        sprites = [_paddle_sprite("player", "the paddle", PADDLE_X, int(_paddle(memory)), (92, 186, 92))]
        if memory[RIVAL_Y] > COURT_TOP:
            middle = int(memory[RIVAL_Y]) - 7
            sprites.append(_paddle_sprite("the opponent", "the opponent", RIVAL_X, middle, (213, 130, 74)))
        if _in_play(memory):
            x, y = map(int, _ball(memory))
            top = max(y - 2, COURT_TOP)
            sprites.append(Sprite("the ball", "the ball", x, top, 2, min(y + 2, COURT_BOTTOM) - top, (236, 236, 236)))
        return sprites

    def without(self, ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
        kinds = {sprite.kind for sprite in sprites}
        if "player" in kinds:
            return None
        edited = ram.copy()
        if "the ball" in kinds:
            edited[BALL_Y] = 0
        if "the opponent" in kinds:
            edited[RIVAL_Y] = 0
        return edited
