"""Moments of stored episodes, brought back with all that the agent was shown and all that it remembered."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from silver_core.account.interventions.compressed import CompressedArray
from silver_core.account.interventions.occlusion import in_grey
from silver_core.agents import episodes
from silver_core.agents.agent import Agent
from silver_core.agents.environments.taps import Retouch, untouched
from silver_core.agents.episodes.atari import PICTURE_STEPS
from silver_core.agents.episodes.base import NO_OBJECTS
from silver_core.agents.forks import Fork, with_policy_state
from silver_core.agents.networks import one_thread
from silver_core.agents.pictures import revisit
from silver_core.agents.policies.base import PolicyState
from silver_core.agents.rewinds import Rewind, rewinds
from silver_core.agents.sampling import Draw
from silver_core.agents.snapshots import Snapshot
from silver_core.agents.workers import results_of, workers_for
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

Screens = tuple[tuple[np.ndarray, np.ndarray], ...]


class AgentInput(NamedTuple):
    """One version of a moment, for the agent to decide on once."""

    ram: np.ndarray
    previous_ram: np.ndarray
    observation: np.ndarray
    policy_state: PolicyState
    draw: Draw
    objects: np.ndarray = NO_OBJECTS


def screens_of(episode: episodes.Episode) -> Screens:
    """The grey screens behind the observation, oldest first, each with its memory or the boxes found on it."""
    if not isinstance(episode, episodes.AtariEpisode | episodes.WrappedAtariEpisode):
        return ((in_grey(episode.frames()[-1]), episode.sightings[-1].boxes),)
    screens = episode.screens
    if not episode.sightings:
        return screens
    return tuple(
        (screen, seen.boxes) for (screen, _), seen in zip(screens, episode.sightings[-len(screens) :], strict=True)
    )


@dataclass(frozen=True, eq=False)
class KeptScreen:
    """One of `screens_of`. Moments that follow each other share it, so it is compressed and painted once for all."""

    compressed: CompressedArray
    source: np.ndarray


class _ScreenKeeper:
    def __init__(self) -> None:
        self._last: list[tuple[np.ndarray, KeptScreen]] = []

    def keep(self, screens: Screens) -> tuple[KeptScreen, ...]:
        def kept(screen: np.ndarray, source: np.ndarray) -> KeptScreen:
            known = (one for earlier, one in self._last if earlier is screen and one.source is source)
            return next(known, None) or KeptScreen(CompressedArray.of(screen), source)

        self._last = [(screen, kept(screen, source)) for screen, source in screens]
        return tuple(one for _, one in self._last)


@dataclass(frozen=True, eq=False)
class ReplayedState:
    row: int
    draw: Draw
    """Its episode's seed, and its step there."""
    kept_observation: CompressedArray
    ram: np.ndarray
    previous_ram: np.ndarray
    kept_screens: tuple[KeptScreen, ...]
    kept_picture: CompressedArray | None
    policy_state: Snapshot | None = None
    """What a recurrent policy remembered. A `rewind` has its own."""
    rewind: Rewind | None = None
    """Under a policy's own wrappers, the steps that led up to it. An episode's first moment has none."""
    wrapped: bool = False
    """Whether the observation comes from a policy's own wrappers."""
    boxes: tuple[np.ndarray, ...] = ()
    objects: np.ndarray = field(default_factory=lambda: NO_OBJECTS)
    """Its episode's `boxes` and `objects` at that moment."""
    fork: Fork | None = None
    """To play on from, if that was asked for."""

    @property
    def observation(self) -> np.ndarray:
        return self.kept_observation.array

    @property
    def screens(self) -> Screens:
        """As `screens_of` gives them. Empty for a vector observation."""
        return tuple((kept.compressed.array, kept.source) for kept in self.kept_screens)

    @property
    def picture(self) -> np.ndarray | None:
        return self.kept_picture.array if self.kept_picture else None

    @property
    def whereabouts(self) -> np.ndarray:
        """What its sprites are read from: the boxes that were found, or else the memory."""
        return self.kept_screens[-1].source if self.boxes else self.ram

    @property
    def seed(self) -> int:
        return self.draw.seed

    def as_it_was(self) -> AgentInput:
        if self.rewind:
            return self.retouched(untouched)
        state = self.policy_state.restore() if self.policy_state else None
        return AgentInput(self.ram, self.previous_ram, self.observation, state, self.draw, self.objects)

    def retouched(self, retouch: Retouch) -> AgentInput:
        """With what lay beneath the wrappers altered for the last few steps."""
        if self.rewind is None:
            return self.as_it_was()
        return AgentInput(self.ram, self.previous_ram, *self.rewind.seen(retouch), self.draw, self.objects)


def _kept(picture: np.ndarray | None) -> CompressedArray | None:
    return None if picture is None else CompressedArray.of(picture)


def _stored_policy_states(agent: Agent | None, played: Rollouts, rows: set[int]) -> dict[int, Snapshot]:
    if agent is None or not agent.policy.recurrent:
        return {}
    policy, states, kept = agent.policy, States.of(played), {}
    for number in {played.episode_of_row[row] for row in rows}:
        state, last = policy.initial_state(), max(row for row in rows if played.episode_of_row[row] == number)
        for row in range(played.offsets[number], last + 1):
            if row in rows:
                kept[row] = policy.snapshot(state)
            with one_thread():
                (state,) = policy.step(States(observations=states.observations[[row]]), [state]).policy_states
    return kept


def _stored(
    spec: EnvSpec, protocol: PlayProtocol, played: Rollouts, rows: set[int], drawn: set[int], agent: Agent | None
) -> Iterator[ReplayedState]:
    """Vector observations are stored, so they serve even where an episode cannot be replayed."""
    pictures = {row: picture for row, picture, _ in revisit(spec, protocol, played, drawn)}
    observations, policy_states = States.of(played).observations, _stored_policy_states(agent, played, rows)
    for row in sorted(rows):
        number, ram = played.episode_of_row[row], played.ram[row]
        draw = Draw(int(played.seeds[number]), int(row - played.offsets[number]))
        observation, picture = CompressedArray.of(observations[row]), _kept(pictures.get(row))
        yield ReplayedState(row, draw, observation, ram, ram, (), picture, policy_states.get(row))


def _moments(
    spec: EnvSpec,
    protocol: PlayProtocol,
    played: Rollouts,
    number: int,
    steps: set[int],
    drawn: set[int],
    agent: Agent | None,
) -> Iterator[tuple[Fork, Rewind | None]]:
    if agent and spec.preprocessing:
        if spec.preprocessing.source == "unknown":
            raise SilverError(
                f"The observations of {agent.card.name} follow neither the emulator's screen nor its memory, so "
                "nothing can be hidden from it. Let its wrappers read the observation from below."
            )
        yield from rewinds(agent, protocol, played, number, steps)
        return
    # Under a policy's own wrappers, the grey screens are kept only along with the pictures.
    replayed = episodes.replay(
        spec, protocol, episodes.Recording.of(played, number), bool(drawn) or not spec.standard_atari
    )
    for moment in islice(with_policy_state(agent, replayed), max(steps) + 1):
        if moment.episode.steps in steps:
            yield moment, None
        if isinstance(episode := moment.episode, episodes.AtariEpisode):
            episode.set_pictures(any(episode.steps + ahead + 1 in drawn for ahead in range(PICTURE_STEPS)))


def _fork(moment: Fork, agent: Agent) -> Fork:
    episode = moment.episode.fork()
    if isinstance(episode, episodes.AtariEpisode):
        episode.set_pictures(False)
    return Fork(episode, agent.policy.copy_state(moment.policy_state), moment.previous_ram)


def _picture(spec: EnvSpec, episode: episodes.Episode) -> np.ndarray | None:
    """Beyond Atari, what is drawn for people may be another view than the one in which the objects were found."""
    return episode.picture() if spec.atari else episode.frames()[-1]


def _of_episode(
    spec: EnvSpec,
    protocol: PlayProtocol,
    played: Rollouts,
    wanted: set[int],
    pictured: set[int],
    forked: Collection[int],
    agent: Agent | None,
    number: int,
) -> list[ReplayedState]:
    own, start = {row for row in wanted if played.episode_of_row[row] == number}, int(played.offsets[number])
    steps, drawn = {row - start for row in own}, {row - start for row in own & pictured}
    keeper, states = _ScreenKeeper(), []
    for moment, rewind in _moments(spec, protocol, played, number, steps, drawn, agent):
        episode, row = moment.episode, start + moment.episode.steps
        remembers = agent and agent.policy.recurrent and not rewind
        state = ReplayedState(
            row,
            Draw(episode.seed, episode.steps),
            CompressedArray.of(episode.observation),
            episode.ram,
            moment.previous_ram,
            keeper.keep(screens_of(episode)),
            _kept(_picture(spec, episode)) if row in pictured else None,
            agent.policy.snapshot(moment.policy_state) if agent and remembers else None,
            rewind,
            not spec.standard_atari,
            episode.boxes,
            episode.objects,
            _fork(moment, agent) if agent and row in forked else None,
        )
        states.append(state)
    return states


def replayed_states(
    spec: EnvSpec,
    protocol: PlayProtocol,
    played: Rollouts,
    rows: Iterable[int],
    drawn: Iterable[int] = (),
    agent: Agent | None = None,
    forked: Collection[int] = (),
) -> Iterator[ReplayedState]:
    """Bring back moments, by replaying their episodes.

    Args:
        spec: Their environment.
        protocol: The one that they were played under.
        played: The stored episodes.
        rows: The moments.
        drawn: Further moments, which also get a picture.
        agent: The agent that played, if it is to be asked about them.
        forked: Further moments of a game with pictures, which also get a fork. They need the `agent`.

    Yields:
        All those moments, in order.
    """
    pictured = {int(row) for row in drawn}
    wanted = pictured | {int(row) for row in (*rows, *forked)}
    if not spec.pixels:
        yield from _stored(spec, protocol, played, wanted, pictured, agent)
        return
    numbers = sorted({int(played.episode_of_row[row]) for row in wanted})
    replay = partial(_of_episode, spec, protocol, played, wanted, pictured, forked, agent)
    workers = workers_for(agent) if agent else 1
    for states in results_of([partial(replay, number) for number in numbers], workers, lambda share: None):
        yield from states
