"""The changes that can be made to what an agent is shown: in one moment, or all through an episode."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import dist, inf

import numpy as np

from silver_core.account.interventions.occlusion import Occluder
from silver_core.account.interventions.replayed_states import AgentInput, ReplayedState, Screens
from silver_core.agents.agent import Agent
from silver_core.agents.environments.taps import Reading
from silver_core.agents.episodes import AtariEpisode, Episode, WrappedAtariEpisode, shrink_changes
from silver_core.agents.networks import one_thread
from silver_core.agents.play import Sight
from silver_core.concepts import Concepts, Sprite, States

PLAYER = "player"
BATCH = 32


def _centre(sprite: Sprite) -> tuple[float, float]:
    return sprite.left + sprite.width / 2, sprite.top + sprite.height / 2


@lru_cache(128)
def _sprites(concepts: Concepts, ram: bytes) -> list[Sprite]:
    """Cached, because one state is ablated in many ways."""
    return concepts.sprites(np.frombuffer(ram, np.uint8))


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
        return self.among(_sprites(self.concepts, ram.tobytes()))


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
        return lambda: (episode.observation, episode.ram)


def _stacked(frames: Sequence[np.ndarray]) -> np.ndarray:
    return np.stack([*[np.zeros_like(frames[0])] * (4 - len(frames)), *frames])


def _with_frames(screens: Screens, observation: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each screen with its memory, and the frame that it shrank to."""
    return [(*pair, frame) for pair, frame in zip(screens, observation[-len(screens) :], strict=True)]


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

    def _memory(self, ram: np.ndarray) -> np.ndarray:
        return RemovedFromMemory(self.objects).memory(ram) if self.in_memory_too and not self.placebo else ram

    def screen(self, screen: np.ndarray, ram: np.ndarray, seed: int) -> np.ndarray:
        altered = self.occluder.retouched(screen, screen, self.objects.on_screen(ram), self.shift)
        return self.occluder.placebo(screen, altered, seed) if self.placebo else altered

    def pixels_changed(self, replayed: ReplayedState) -> int:
        screen, ram = replayed.screens[-1]
        return int((self.screen(screen, ram, replayed.seed) != screen).sum())

    def _frame(self, screen: np.ndarray, ram: np.ndarray, true_frame: np.ndarray, seed: int) -> np.ndarray:
        altered = self.screen(screen, ram, seed)
        return true_frame if altered is screen else shrink_changes(altered, screen, true_frame)

    def _reading(self, seed: int, reading: Reading) -> np.ndarray:
        """Beneath a policy's own wrappers, each screen is painted as they read it, in colour or in grey."""
        if reading.of_memory or reading.screen is None or reading.ram is None:
            return reading.content
        if not self.placebo:
            sprites = self.objects.on_screen(reading.ram)
            return self.occluder.retouched(reading.content, reading.screen, sprites, self.shift)
        change = self.screen(reading.screen, reading.ram, seed).astype(np.int16) - reading.screen
        result, places = reading.content.copy(), change.nonzero()
        result[places] = (result[places].T + change[places]).T.clip(0, 255)
        return result

    def shown(self, replayed: ReplayedState) -> AgentInput:
        if replayed.wrapped:
            shown = replayed.retouched(partial(self._reading, replayed.seed))
        else:
            frames = [
                self._frame(*seen, replayed.seed) for seen in _with_frames(replayed.screens, replayed.observation)
            ]
            shown = replayed.as_it_was()._replace(observation=_stacked(frames))
        return shown._replace(ram=self._memory(replayed.ram), previous_ram=self._memory(replayed.previous_ram))

    def __call__(self, episode: Episode, seed: int) -> Sight:
        if isinstance(episode, WrappedAtariEpisode):
            episode.console.retouch = partial(self._reading, seed)
            return lambda: (episode.observation, self._memory(episode.ram))
        assert isinstance(episode, AtariEpisode)
        painted: list[tuple[np.ndarray, np.ndarray]] = []

        def frame(screen: np.ndarray, ram: np.ndarray, true_frame: np.ndarray) -> np.ndarray:
            """A screen stays in view for four steps, and is occluded once."""
            known = [result for source, result in painted if source is screen]
            return known[0] if known else self._frame(screen, ram, true_frame, seed)

        def sight() -> tuple[np.ndarray, np.ndarray]:
            painted[:] = [(seen[0], frame(*seen)) for seen in _with_frames(episode.screens, episode.observation)]
            return _stacked([result for _, result in painted]), self._memory(episode.ram)

        return sight


@dataclass(frozen=True)
class RemovedFromMemory(Change):
    """Objects taken out of the memory, for an agent that reads that."""

    objects: Objects

    def memory(self, ram: np.ndarray) -> np.ndarray:
        sprites = self.objects.on_screen(ram)
        altered = self.objects.concepts.without(ram, sprites) if sprites else None
        return ram if altered is None else altered

    def _reading(self, reading: Reading) -> np.ndarray:
        return self.memory(reading.content) if reading.of_memory else reading.content

    def shown(self, replayed: ReplayedState) -> AgentInput:
        shown = replayed.retouched(self._reading)
        return shown._replace(ram=self.memory(replayed.ram), previous_ram=self.memory(replayed.previous_ram))

    def __call__(self, episode: Episode, seed: int) -> Sight:
        if isinstance(episode, WrappedAtariEpisode):
            episode.console.retouch = self._reading
        return lambda: (episode.observation, self.memory(episode.ram))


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
        return lambda: (self._observation(episode.observation, rng), episode.ram)


def moves_when_shown(agent: Agent, concepts: Concepts, truth: States, shown: Sequence[AgentInput]) -> np.ndarray:
    """The move that the agent's action makes in each true state, when it is shown something else.

    An agent that samples meets the draw that it met there, so only its changed answer can change its move.
    """
    actions = []
    with one_thread():
        for start in range(0, len(shown), BATCH):
            ram, previous_ram, observations, policy_states, draws = zip(*shown[start : start + BATCH], strict=True)
            states = States(np.array(ram), np.array(previous_ram), np.array(observations))
            actions.append(agent.decide(states, policy_states, draws).choices)
    return concepts.moves_made(truth, np.concatenate(actions))


def moves_changed_by(
    changes: Sequence[Change | None], agent: Agent, concepts: Concepts, truth: States, seen: Sequence[ReplayedState]
) -> np.ndarray:
    """(changes, moments): whether the change alters the agent's move there. None alters nothing."""

    def moves_under(change: Change) -> np.ndarray:
        return moves_when_shown(agent, concepts, truth, [change.shown(replayed) for replayed in seen])

    own = moves_under(Unchanged())
    moves = [moves_under(change) if change else own for change in changes]
    return np.reshape(moves, (len(changes), len(seen))) != own
