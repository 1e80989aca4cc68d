"""Moments of stored games, brought back with all that the agent was shown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.pictures import revisit
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

Screens = tuple[tuple[np.ndarray, np.ndarray], ...]


@dataclass(frozen=True, eq=False)
class ReplayedState:
    row: int
    seed: int
    """Its game's."""
    observation: np.ndarray
    ram: np.ndarray
    previous_ram: np.ndarray
    screens: Screens
    """On Atari, the full-size grey screens behind the observation, each with its memory, oldest first."""
    picture: np.ndarray | None


def _stored(
    spec: EnvSpec, protocol: PlayProtocol, played: Rollouts, rows: set[int], drawn: set[int]
) -> Iterator[ReplayedState]:
    """Vector observations are stored, so they serve even where a game cannot be replayed."""
    pictures = {row: picture for row, picture, _ in revisit(spec, protocol, played, drawn)}
    for row in sorted(rows):
        seed = int(played.seeds[played.games[row]])
        yield ReplayedState(row, seed, played.features[row], played.ram[row], played.ram[row], (), pictures.get(row))


def glimpses(
    spec: EnvSpec, protocol: PlayProtocol, played: Rollouts, rows: Iterable[int], drawn: Iterable[int] = ()
) -> Iterator[ReplayedState]:
    """The `rows` and the `drawn` rows, in order, by replaying their games. Only the `drawn` get a picture."""
    pictured = {int(row) for row in drawn}
    wanted = pictured | {int(row) for row in rows}
    if not spec.atari:
        yield from _stored(spec, protocol, played, wanted, pictured)
        return
    for number in sorted({played.games[row] for row in wanted}):
        own = [row for row in wanted if played.games[row] == number]
        seed, start = int(played.seeds[number]), int(played.offsets[number])
        recording = episodes.Recording.of(played, number)
        replayed = episodes.replay(spec, protocol, recording, pictures=not pictured.isdisjoint(own))
        for row, episode in zip(range(start, max(own) + 1), replayed, strict=False):
            assert isinstance(episode, episodes.AtariEpisode)
            if row in wanted:
                picture = episode.picture() if row in pictured else None
                previous_ram = played.ram[max(row - 1, start)]
                yield ReplayedState(row, seed, episode.observation, episode.ram, previous_ram, episode.screens, picture)
