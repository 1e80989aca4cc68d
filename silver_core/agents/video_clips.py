"""Clips for people to watch: the opening of a game with word of how it ended, and excerpts round chosen moments."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from silver_core.agents.episodes import Episode, start
from silver_core.agents.pictures import FPS, fitted, revisit
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

SHORTEST_SECONDS = 2.5
"""A game that is over sooner is slowed down to last this long."""
HELD_SECONDS = 1


@dataclass(frozen=True)
class VideoClip:
    frames: list[np.ndarray]
    note: str
    """For the viewer, when the game ended within the film."""


def steps_per_second(spec: EnvSpec, protocol: PlayProtocol) -> float:
    return start(spec, protocol, 0, pictures=True).steps_per_second


def _enlarged(spec: EnvSpec, picture: np.ndarray) -> np.ndarray:
    return picture.repeat(2, 0).repeat(2, 1) if spec.atari else fitted(picture)


def _timed(pictures: Sequence[np.ndarray], seconds: float) -> list[np.ndarray]:
    """Pictures dropped or repeated to fill that time at `FPS`."""
    shown = np.linspace(0, len(pictures) - 1, max(1, round(seconds * FPS))).round().astype(int)
    return [pictures[index] for index in shown] if pictures else []


def _was_lost(spec: EnvSpec, game: Episode, last_reward: float) -> bool:
    """Elsewhere an early end may as well be a win, such as reaching the flag."""
    crashed = spec.family == "LunarLander" and last_reward < 0
    return game.terminated and (spec.atari or spec.family == "CartPole" or crashed)


def opening(
    spec: EnvSpec,
    protocol: PlayProtocol,
    seed: int,
    actions: Sequence[int] | np.ndarray,
    seconds: float,
    begun: Callable[[Episode], bool] = lambda game: True,
) -> VideoClip:
    """The first seconds of the game that these actions play, from when `begun` first holds."""
    game = start(spec, protocol, seed, pictures=True)
    stride = max(1, int(game.steps_per_second // FPS))
    pictures: list[np.ndarray] = []
    steps = 0
    reward = 0.0
    for action in actions:
        if game.over or steps >= seconds * game.steps_per_second:
            break
        if steps or begun(game):
            # Drawing is slow, so a fast game is drawn at every step only while it might yet be slowed down.
            early = steps < SHORTEST_SECONDS * game.steps_per_second
            picture = game.picture() if early or steps % stride == 0 else pictures[-1]
            if picture is None:
                break
            pictures.append(picture)
            steps += 1
        reward = game.step(np.asarray(action))
    if not pictures or (last := game.picture()) is None:
        return VideoClip([], "")

    lasted = steps / game.steps_per_second
    shown = max(lasted, SHORTEST_SECONDS) if game.over else lasted
    frames = [_enlarged(spec, picture) for picture in _timed([*pictures, last], shown)]
    if not game.over:
        return VideoClip(frames, "")
    ending = "was lost" if _was_lost(spec, game, reward) else "ended"
    note = f"This game {ending} after {lasted:.1f} seconds."
    if shown > lasted:
        note = f"This game {ending} after {lasted:.1f} seconds, so it is shown slowed down."
    return VideoClip(frames + [frames[-1] // 2] * (HELD_SECONDS * FPS), note)


def excerpts(
    spec: EnvSpec, protocol: PlayProtocol, games: Rollouts, rows: Sequence[int], steps: int
) -> Iterator[list[np.ndarray]]:
    """For each of the rows, in increasing order, the frames of that many steps round it, in real time."""
    rate = steps_per_second(spec, protocol)
    spans = []
    for row in sorted(rows):
        game = games.rows(games.games[row])
        span = range(max(game.start, row - steps // 2), min(game.stop, row + steps // 2 + 1))
        spans.append(np.linspace(span[0], span[-1], max(1, round(len(span) / rate * FPS))).round().astype(int).tolist())
    pictures = {row: picture for row, picture, _ in revisit(spec, protocol, games, np.concatenate(spans or [[]]))}
    for shown in spans:
        yield [_enlarged(spec, pictures[row]) for row in shown if row in pictures]
