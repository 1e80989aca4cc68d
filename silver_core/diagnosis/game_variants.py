"""Variants of five Atari games that are meant to be no harder, each with a control that checks it.

Editing a game's memory to test an agent follows HackAtari (Delfosse et al., 2024).
"""

from functools import partial

import numpy as np

from silver_core.concepts.games import breakout, freeway, pong, road_runner_screen
from silver_core.concepts.games import ms_pacman_memory as ms_pacman
from silver_core.diagnosis.variant import Variant

OPPONENT_PLACE = 21
"""The byte that moves Pong's opponent. The one that its concepts read is a copy of it."""
OPPONENT_IN_THE_MIDDLE = 114
HEAD_START = 30
"""In dots."""
WALL_SHIFT = 4
"""In bricks."""
DIRECTION = 0b11
"""The bits of a ghost's mode that hold its heading."""

_FOLLOW_THE_BALL = """
if ball's aim from the paddle > 24: down
if ball's aim from the paddle < -24: up
if ball's aim from the paddle > 6 and the paddle is not moving down: down
if ball's aim from the paddle < -6 and the paddle is not moving up: up
stay
"""
_MEET_THE_BALL = """
if the ball is waiting to be served: serve
if ball's aim from the paddle > 20: right
if ball's aim from the paddle < -20: left
if ball's aim from the paddle > 4 and the paddle is not moving right: right
if ball's aim from the paddle < -4 and the paddle is not moving left: left
stay
"""
_EAT_DOTS = "toward the nearest safe dot, else away from the ghosts, else toward the nearest dot"
_CROSS = "up"
_FOLLOW_THE_SEEDS = """
if a truck is coming in its lane and a truck is in the top lanes: ahead down
if a truck is coming in its lane: ahead up
if distance to the next crack <= 16: jump, else ahead
if next seed's height from the bird > 3: ahead down
if next seed's height from the bird < -3: ahead up
ahead
"""


def _ball_is_coming(ram: np.ndarray) -> bool:
    return bool(ram[pong.BALL_Y] > 0 and ram[pong.BALL_LEFTWARD_SPEED] > 127)


def _lazy_opponent(ram: np.ndarray, before: np.ndarray | None) -> None:
    if before is not None and _ball_is_coming(ram):
        ram[OPPONENT_PLACE] = before[OPPONENT_PLACE]


def _resting_opponent(ram: np.ndarray, before: np.ndarray | None) -> None:
    if _ball_is_coming(ram):
        ram[OPPONENT_PLACE] = OPPONENT_IN_THE_MIDDLE


def _late_ghosts(ram: np.ndarray, before: np.ndarray | None) -> None:
    if ram[ms_pacman.DOTS_EATEN] < HEAD_START:
        ram[ms_pacman.GHOST_MODES] = ms_pacman.PENNED
        ram[ms_pacman.GHOSTS_X] = ms_pacman.PEN_X
        ram[ms_pacman.GHOSTS_Y] = ms_pacman.PEN_Y


def _slow_ghosts(ram: np.ndarray, before: np.ndarray | None) -> None:
    eaten = ms_pacman.DOTS_EATEN
    if before is not None and ram[eaten] > before[eaten] and ram[eaten] % 3:
        # One that has just turned blue, or been eaten, must stay so.
        unchanged = ram[ms_pacman.GHOST_MODES] ^ before[ms_pacman.GHOST_MODES] <= DIRECTION
        for addresses in (ms_pacman.GHOST_MODES, ms_pacman.GHOSTS_X, ms_pacman.GHOSTS_Y):
            ram[addresses[unchanged]] = before[addresses[unchanged]]


def _ball_was_lost(ram: np.ndarray, before: np.ndarray | None) -> bool:
    return before is not None and bool(before[breakout.BALL_Y] > 0 and ram[breakout.BALL_Y] == 0)


def _mirrored_wall(ram: np.ndarray, before: np.ndarray | None) -> None:
    if _ball_was_lost(ram, before):
        breakout.set_bricks(ram, breakout.bricks(ram)[:, ::-1])


def _shifted_wall(ram: np.ndarray, before: np.ndarray | None) -> None:
    if _ball_was_lost(ram, before):
        breakout.set_bricks(ram, np.roll(breakout.bricks(ram), WALL_SHIFT, axis=1))


def _parked(lanes: range, ram: np.ndarray, before: np.ndarray | None) -> None:
    ram[freeway.FIRST_CAR + np.array(lanes)] = 110


def _seeds_elsewhere(ram: np.ndarray, before: np.ndarray | None) -> None:
    if before is not None and ram[road_runner_screen.LAYOUT] != before[road_runner_screen.LAYOUT]:
        ram[road_runner_screen.LAYOUT] ^= 4


def _trucks_swapped(ram: np.ndarray, before: np.ndarray | None) -> None:
    lane = road_runner_screen.TRUCK_LANE
    if before is not None and ram[lane] and not before[lane]:
        ram[lane] = 3 - ram[lane]


GAME_VARIANTS: dict[str | None, tuple[Variant, ...]] = {
    "pong": (
        Variant(
            "lazy opponent",
            "The opponent stands still while the ball travels toward the agent.",
            memory=_lazy_opponent,
            control=_FOLLOW_THE_BALL,
        ),
        Variant(
            "resting opponent",
            "The opponent waits in the middle while the ball travels toward the agent.",
            memory=_resting_opponent,
            control=_FOLLOW_THE_BALL,
        ),
    ),
    "ms_pacman": (
        Variant(
            "late ghosts",
            f"The ghosts stay in the pen until she has eaten {HEAD_START} dots.",
            memory=_late_ghosts,
            control=_EAT_DOTS,
        ),
        Variant(
            "slow ghosts",
            "The ghosts lose a step for two in three of the dots that she eats.",
            memory=_slow_ghosts,
            control=_EAT_DOTS,
        ),
    ),
    "breakout": (
        Variant(
            "mirrored wall",
            "After each lost life, the wall is mirrored from left to right.",
            memory=_mirrored_wall,
            control=_MEET_THE_BALL,
        ),
        Variant(
            "shifted wall",
            f"After each lost life, the wall's gaps move {WALL_SHIFT} bricks to the right.",
            memory=_shifted_wall,
            control=_MEET_THE_BALL,
        ),
    ),
    "freeway": (
        Variant(
            "half the traffic",
            "The cars of the lower five lanes are parked out of the chicken's way.",
            memory=partial(_parked, range(5)),
            control=_CROSS,
        ),
        Variant(
            "no traffic",
            "Every car is parked out of the chicken's way.",
            memory=partial(_parked, range(freeway.LANES)),
            control=_CROSS,
        ),
    ),
    "road_runner": (
        Variant(
            "seeds elsewhere",
            "The game's patterns of seeds come in another order.",
            memory=_seeds_elsewhere,
            control=_FOLLOW_THE_SEEDS,
        ),
        Variant(
            "trucks swapped",
            "Each truck comes on the other side of the road.",
            memory=_trucks_swapped,
            control=_FOLLOW_THE_SEEDS,
        ),
    ),
}
