"""The changes that can be made to what an agent is shown: in one moment, or all through an episode."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from math import dist, inf

import numpy as np

from silver_core.account.interventions.occlusion import Occluder
from silver_core.account.interventions.replayed_states import AgentInput, KeptScreen, ReplayedState, screens_of
from silver_core.agents.agent import Agent, Decision
from silver_core.agents.environments.taps import Reading
from silver_core.agents.episodes import AtariEpisode, Episode, GymEpisode, WrappedAtariEpisode, shrink, shrink_changes
from silver_core.agents.episodes.sightings import objects_among
from silver_core.agents.networks import one_thread
from silver_core.agents.play import Sight, unaltered
from silver_core.concepts import Concepts, Sprite, States
from silver_core.concepts.found.concepts import ObjectConcepts

PLAYER = "player"
BATCH = 32


def _centre(sprite: Sprite) -> tuple[float, float]:
    return sprite.left + sprite.width / 2, sprite.top + sprite.height / 2


@lru_cache(512)
def _sprites(concepts: Concepts, ram: bytes, dtype: np.dtype, shape: tuple[int, ...]) -> list[Sprite]:
    """Cached, because one state is ablated in many ways."""
    return concepts.sprites(np.frombuffer(ram, dtype).reshape(shape))


@dataclass(frozen=True)
class Objects:
    """Some of the objects of one kind."""

    concepts: Concepts
    kind: str
    name: str | None = None
    beyond: float = -inf
    within: float = inf
    """Distances from the player, in pixels."""

    def among(self, sprites: Sequence[Sprite]) -> list[Sprite]:
        chosen = [sprite for sprite in sprites if sprite.kind == self.kind and self.name in (None, sprite.name)]
        if (self.beyond, self.within) == (-inf, inf):
            return chosen
        player = next((_centre(sprite) for sprite in sprites if sprite.kind == PLAYER), None)
        return [sprite for sprite in chosen if player and self.beyond < dist(player, _centre(sprite)) <= self.within]

    def on_screen(self, ram: np.ndarray) -> list[Sprite]:
        """`ram` is what `Concepts.sprites` reads: a screen's memory, or the boxes that were found on it."""
        return self.among(_sprites(self.concepts, ram.tobytes(), ram.dtype, ram.shape))


class Change(ABC):
    @abstractmethod
    def shown(self, replayed: ReplayedState) -> AgentInput:
        """What the agent is shown in place of this moment."""

    @abstractmethod
    def __call__(self, episode: Episode, seed: int) -> Sight:
        """The same change all through an episode, as `play` takes it."""


class Unchanged(Change):
    def shown(self, replayed: ReplayedState) -> AgentInput:
        return replayed.as_it_was()

    def __call__(self, episode: Episode, seed: int) -> Sight:
        return unaltered(episode, seed)


def _stacked(frames: Sequence[np.ndarray]) -> np.ndarray:
    return np.stack([*[np.zeros_like(frames[0])] * (4 - len(frames)), *frames])


def _frame(altered: np.ndarray, screen: np.ndarray, true_frame: np.ndarray) -> np.ndarray:
    return true_frame if altered is screen else shrink_changes(altered, screen, true_frame)


@dataclass(frozen=True)
class Occluded(Change):
    """Objects occluded in the frames, or shifted in them."""

    occluder: Occluder
    objects: Objects
    shift: tuple[int, int] | None = None
    placebo: bool = False
    """Leave the objects alone, and change as much of the scenery."""
    in_memory_too: bool = False
    """For an agent that also reads the memory: take the objects out of that as well."""

    @property
    def _in_memory(self) -> "RemovedFromMemory | None":
        return RemovedFromMemory(self.objects) if self.in_memory_too and not self.placebo else None

    def _sight(self, episode: Episode, observation: Callable[[], np.ndarray]) -> Sight:
        if removal := self._in_memory:
            return lambda: (observation(), *removal.read(episode))
        return lambda: (observation(), episode.ram, episode.objects)

    def screen(self, screen: np.ndarray, ram: np.ndarray, seed: int) -> np.ndarray:
        altered = self.occluder.retouched(screen, screen, self.objects.on_screen(ram), self.shift, ram)
        return self.occluder.placebo(screen, altered, seed) if self.placebo else altered

    def pixels_changed(self, replayed: ReplayedState) -> int:
        screen, ram = replayed.screens[-1]
        return int((self.screen(screen, ram, replayed.seed) != screen).sum())

    def _reading(self, seed: int, reading: Reading, logged: bool = False) -> np.ndarray:
        """Beneath a policy's own wrappers, each screen is painted as they read it, in colour or in grey."""
        if reading.of_memory:
            return reading.content
        screen, ram = self.occluder.located(reading, logged)
        if not self.placebo:
            return self.occluder.retouched(reading.content, screen, self.objects.on_screen(ram), self.shift, ram)
        change = self.screen(screen, ram, seed).astype(np.int16) - screen
        result, places = reading.content.copy(), change.nonzero()
        result[places] = (result[places].T + change[places]).T.clip(0, 255)
        return result

    def shown(self, replayed: ReplayedState) -> AgentInput:
        if replayed.wrapped:
            shown = replayed.retouched(partial(self._reading, replayed.seed, logged=True))
        else:
            frames = [_painted_frame(self, kept, replayed.seed) for kept in replayed.kept_screens]
            shown = replayed.as_it_was()._replace(observation=_stacked(frames))
        return removal.taken_from(shown, replayed) if (removal := self._in_memory) else shown

    def __call__(self, episode: Episode, seed: int) -> Sight:
        if isinstance(episode, GymEpisode) and episode.tap:
            episode.tap.retouch = partial(self._reading, seed)
            return self._sight(episode, lambda: episode.observation)
        assert isinstance(episode, AtariEpisode)
        painted: list[tuple[np.ndarray, np.ndarray]] = []

        def frame(screen: np.ndarray, ram: np.ndarray, true_frame: np.ndarray) -> np.ndarray:
            """A screen stays in view for four steps, and is occluded once."""
            known = [result for source, result in painted if source is screen]
            return known[0] if known else _frame(self.screen(screen, ram, seed), screen, true_frame)

        def observation() -> np.ndarray:
            screens = screens_of(episode)
            in_view = zip(screens, episode.observation[-len(screens) :], strict=True)
            painted[:] = [(screen, frame(screen, ram, true_frame)) for (screen, ram), true_frame in in_view]
            return _stacked([result for _, result in painted])

        return self._sight(episode, observation)


@lru_cache(64)
def _true_frame(kept: KeptScreen) -> np.ndarray:
    return shrink(kept.compressed.array)


@lru_cache(8)
def _painted_screen(change: Occluded, kept: KeptScreen) -> np.ndarray:
    """Cached, because a placebo copies the size of the real change."""
    return change.screen(kept.compressed.array, kept.source, 0)


@lru_cache(256)
def _painted_frame(change: Occluded, kept: KeptScreen, seed: int) -> np.ndarray:
    """Cached, because a screen stays in view for four moments."""
    screen = kept.compressed.array
    if change.placebo:
        altered = change.occluder.placebo(screen, _painted_screen(replace(change, placebo=False), kept), seed)
    else:
        altered = _painted_screen(change, kept)
    return _frame(altered, screen, _true_frame(kept))


@dataclass(frozen=True)
class RemovedFromMemory(Change):
    """Objects taken out of the memory, or out of those that were found, for an agent that reads that."""

    objects: Objects

    def memory(self, ram: np.ndarray) -> np.ndarray:
        sprites = self.objects.on_screen(ram)
        altered = self.objects.concepts.without(ram, sprites) if sprites else None
        return ram if altered is None else altered

    def _reading(self, reading: Reading) -> np.ndarray:
        return self.memory(reading.content) if reading.of_memory else reading.content

    def _found(self, boxes: Sequence[np.ndarray], as_they_are: np.ndarray) -> np.ndarray:
        if not isinstance(concepts := self.objects.concepts, ObjectConcepts):
            return as_they_are
        return objects_among(concepts.found, [self.memory(one) for one in boxes])

    def read(self, episode: Episode) -> tuple[np.ndarray, np.ndarray]:
        """The episode's memory and found objects, without these."""
        return self.memory(episode.ram), self._found(episode.boxes, episode.objects)

    def taken_from(self, shown: AgentInput, replayed: ReplayedState) -> AgentInput:
        ram, previous_ram = self.memory(replayed.ram), self.memory(replayed.previous_ram)
        return shown._replace(ram=ram, previous_ram=previous_ram, objects=self._found(replayed.boxes, shown.objects))

    def shown(self, replayed: ReplayedState) -> AgentInput:
        return self.taken_from(replayed.retouched(self._reading), replayed)

    def __call__(self, episode: Episode, seed: int) -> Sight:
        if isinstance(episode, WrappedAtariEpisode):
            episode.console.retouch = self._reading
        return lambda: (episode.observation, *self.read(episode))


@dataclass(frozen=True, eq=False)
class Permuted(Change):
    """One number of the observation, drawn anew at each step from `values`: those that it had at other moments."""

    column: int
    values: np.ndarray

    def _observation(self, observation: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        altered = observation.copy()
        altered[self.column] = self.values[rng.integers(len(self.values))]
        return altered

    def shown(self, replayed: ReplayedState) -> AgentInput:
        rng = np.random.default_rng([replayed.seed, replayed.row])
        return replayed.as_it_was()._replace(observation=self._observation(replayed.observation, rng))

    def __call__(self, episode: Episode, seed: int) -> Sight:
        rng = np.random.default_rng([seed, self.column])
        return lambda: (self._observation(episode.observation, rng), episode.ram, episode.objects)


def decisions_when_shown(agent: Agent, shown: Sequence[AgentInput]) -> list[Decision]:
    """What the agent makes of each of these versions of a moment, a batch at a time."""
    decisions = []
    with one_thread():
        for start in range(0, len(shown), BATCH):
            batch = shown[start : start + BATCH]
            ram, previous_ram, observations, policy_states, draws, objects = zip(*batch, strict=True)
            states = States(np.array(ram), np.array(previous_ram), np.array(observations), objects=np.array(objects))
            decisions.append(agent.decide(states, policy_states, draws))
    return decisions


def moves_when_shown(agent: Agent, concepts: Concepts, truth: States, shown: Sequence[AgentInput]) -> np.ndarray:
    """The move that the agent's action makes in each true state, when it is shown something else.

    An agent that samples meets the draw that it met there, so only its changed answer can change its move.
    """
    actions = [decision.choices for decision in decisions_when_shown(agent, shown)]
    return concepts.moves_made(truth, np.concatenate(actions))


def _same(shown: AgentInput, usual: AgentInput) -> bool:
    """A policy's states cannot be compared, so one that has a state is always asked."""
    fields = "observation", "ram", "previous_ram", "objects"
    return shown.policy_state is None and all(np.array_equal(getattr(shown, f), getattr(usual, f)) for f in fields)


@dataclass(frozen=True, eq=False)
class Questioning:
    """Asks an agent about changes to some moments. It asks many questions at once, as a network likes batches."""

    agent: Agent
    concepts: Concepts
    truth: States
    seen: Sequence[ReplayedState]

    @cached_property
    def _usual(self) -> list[AgentInput]:
        return [replayed.as_it_was() for replayed in self.seen]

    @cached_property
    def own(self) -> np.ndarray:
        """Its move at each moment, with nothing changed."""
        return moves_when_shown(self.agent, self.concepts, self.truth, self._usual)

    def moves(self, questions: Sequence[tuple[int, Change]]) -> np.ndarray:
        """Its move for each of the `questions`, which are a moment's number and a change."""
        numbers = np.array([number for number, _ in questions], int)
        moves, shown = self.own[numbers], [change.shown(self.seen[number]) for number, change in questions]
        if altered := [place for place, number in enumerate(numbers) if not _same(shown[place], self._usual[number])]:
            truth = self.truth[numbers[altered]]
            moves[altered] = moves_when_shown(self.agent, self.concepts, truth, [shown[place] for place in altered])
        return moves


def moves_changed_by(
    changes: Sequence[Change | None], agent: Agent, concepts: Concepts, truth: States, seen: Sequence[ReplayedState]
) -> np.ndarray:
    """(changes, moments): whether the change alters the agent's move there. None alters nothing."""
    asking, changed = Questioning(agent, concepts, truth, seen), np.zeros((len(changes), len(seen)), bool)
    real = {place: change for place, change in enumerate(changes) if change}
    moves = asking.moves([(number, change) for number in range(len(seen)) for change in real.values()])
    changed[list(real)] = asking.own != moves.reshape(len(seen), len(real)).T
    return changed
