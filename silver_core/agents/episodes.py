"""One game at a time, wholly determined by its seed and its actions, so that it can be replayed."""

import zlib
from collections.abc import Iterator
from functools import cache
from typing import Protocol

import ale_py
import cv2
import numpy as np

from silver_core.agents import environments
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

FRAMESKIP = 4
STALLED_STEPS = 450
"""A game ends after 30 seconds without a new frame, as when an agent never serves the ball."""
_NO_RAM = np.zeros(0, np.uint8)
_TILE_OF_WORD = np.arange(42 * 4).reshape(42, 4).repeat(5, axis=0).repeat(5, axis=1)
"""A word is eight pixels of a row."""


class Game(Protocol):
    observation: np.ndarray
    ram: np.ndarray
    lives: int
    over: bool
    terminated: bool
    """Whether it is over by its own rules, and not for lack of time."""
    steps_per_second: float

    def step(self, action: np.ndarray) -> float: ...

    def picture(self) -> np.ndarray | None:
        """The state in colour, for a game started with `pictures`; None when the environment draws none."""


@cache
def _console(rom: str) -> tuple[ale_py.ALEInterface, ale_py.ALEState]:
    """Loading a ROM takes as long as 250 steps, so games share one emulator and swap their states into it."""
    cv2.setNumThreads(1)
    emulator = environments.load_emulator(rom)
    emulator.reset_game()
    return emulator, emulator.cloneState()


def shrink(screen: np.ndarray) -> np.ndarray:
    """The 84×84 frame that an agent is given for a full-size grey screen."""
    return cv2.resize(screen, (84, 84), interpolation=cv2.INTER_AREA)


def shrink_changes(screen: np.ndarray, earlier_screen: np.ndarray, earlier_frame: np.ndarray) -> np.ndarray:
    """The same as `shrink(screen)`, but quicker. A tile of 5×40 pixels shrinks to 2×21, and few tiles have changed."""
    if screen.shape != (210, 160):
        return shrink(screen)
    changed = np.zeros(42 * 4, bool)
    changed[_TILE_OF_WORD[screen.view(np.uint64) != earlier_screen.view(np.uint64)]] = True
    rows, columns = changed.reshape(42, 4).nonzero()
    frame = earlier_frame.copy()
    if len(rows):
        tiles = screen.reshape(42, 5, 4, 40)[rows, :, columns].reshape(-1, 40)
        shrunk = cv2.resize(tiles, (21, 2 * len(rows)), interpolation=cv2.INTER_AREA)
        frame.reshape(42, 2, 4, 21)[rows, :, columns] = shrunk.reshape(-1, 2, 21)
    return frame


class AtariGame:
    """The frames of ALE's vector emulator, with the memory and colour that it does not give.

    Sticky actions follow ALE's rule, frame by frame, but draw on the game's own generator.
    """

    steps_per_second = 60 / FRAMESKIP

    def __init__(self, spec: EnvSpec, protocol: PlayProtocol, seed: int, pictures: bool) -> None:
        self._emulator, start = _console(spec.rom)
        self._actions = self._emulator.getMinimalActionSet()
        self._rng = np.random.default_rng(seed)
        self._sticky, self._pictures = protocol.sticky, pictures
        self._fire = spec.press_fire and "FIRE" in spec.action_names
        self._held, self._steps = ale_py.Action.NOOP, 0
        self.observation = np.zeros((4, 84, 84), np.uint8)
        self.screens: tuple[tuple[np.ndarray, np.ndarray], ...] = ()
        """The full-size screens behind the observation, each with its memory: oldest first, and fewer at the start."""
        self.lives = 256
        self._seen: set[int] = set()
        self._last_new_frame = 0
        self._emulator.restoreState(start)
        # The first observation is the brighter of two frames, so at least two must pass.
        self._advance([self._held] * max(2, int(self._rng.integers(protocol.noops + 1))))

    def step(self, action: np.ndarray) -> float:
        presses = []
        for draw in self._rng.random(FRAMESKIP).tolist():
            self._held = self._held if draw < self._sticky else self._actions[int(action)]
            presses.append(self._held)
        self._steps += 1
        self._emulator.restoreState(self._state)
        return self._advance(presses)

    def _advance(self, presses: list[ale_py.Action]) -> float:
        emulator = self._emulator
        reward: float = sum(emulator.act(press) for press in presses[:-1])
        earlier = emulator.getScreenGrayscale()
        earlier_colour = emulator.getScreenRGB() if self._pictures else None
        reward += emulator.act(presses[-1])
        # Sprites flicker on alternate frames.
        screen = np.maximum(earlier, emulator.getScreenGrayscale(), out=earlier)
        frame = shrink_changes(screen, self.screens[-1][0], self.observation[-1]) if self.screens else shrink(screen)
        self._colours = (earlier_colour, emulator.getScreenRGB()) if earlier_colour is not None else None
        self.observation = np.concatenate([self.observation[1:], frame[None]])
        self.ram, self._state = emulator.getRAM(), emulator.cloneState()
        self.screens = (*self.screens[-3:], (screen, self.ram))
        if (checksum := zlib.crc32(frame.data)) not in self._seen:
            self._seen.add(checksum)
            self._last_new_frame = self._steps
        limit = min(environments.MAX_EPISODE_STEPS, self._last_new_frame + STALLED_STEPS)
        self.terminated = emulator.game_over()
        self.over = self.terminated or self._steps >= limit
        new_life, self.lives = emulator.lives() < self.lives, emulator.lives()
        if self._fire and new_life and not self.over:
            reward += self._advance([ale_py.Action.FIRE] * FRAMESKIP)
        return float(reward)

    def picture(self) -> np.ndarray | None:
        return np.maximum(*self._colours) if self._colours else None


class GymGame:
    ram = _NO_RAM
    lives = 0

    def __init__(self, spec: EnvSpec, seed: int, pictures: bool) -> None:
        self._env = environments.make(spec, render=pictures)
        self.steps_per_second = self._env.metadata.get("render_fps") or 30
        self.observation = self._env.reset(seed=seed)[0]
        self.over = self.terminated = False

    def step(self, action: np.ndarray) -> float:
        observation, reward, terminated, truncated, _ = self._env.step(action)
        self.observation, self.over = observation, terminated or truncated
        self.terminated = bool(terminated)
        return float(reward)

    def picture(self) -> np.ndarray | None:
        return self._env.picture()

    def pose(self, observation: np.ndarray) -> bool:
        """Put the environment in the state that gives this observation, if its state simply is its observation."""
        state = getattr(self._env.unwrapped, "state", None)
        if state is None or np.shape(state) != observation.shape or not np.allclose(state, self.observation):
            return False
        self._env.unwrapped.state = self.observation = observation  # type: ignore[attr-defined]
        return True


class _Undrawn:
    observation = np.zeros(0, np.float32)
    ram = _NO_RAM
    lives = 0
    over = True
    terminated = False
    steps_per_second = 1.0

    def step(self, action: np.ndarray) -> float:
        return 0.0

    def picture(self) -> None:
        return None


def start(spec: EnvSpec, protocol: PlayProtocol, seed: int, pictures: bool = False) -> Game:
    """A new game. With `pictures`, one that could not be the stored game of this seed draws none."""
    if pictures and not environments.can_replay(spec):
        return _Undrawn()
    return AtariGame(spec, protocol, int(seed), pictures) if spec.atari else GymGame(spec, int(seed), pictures)


def sample_states(spec: EnvSpec, count: int = 24) -> States:
    """States of seeded random play: the same ones each time, if the environment is repeatable."""
    rng = np.random.default_rng(0)
    game = start(spec, PlayProtocol(), 0)
    observations = [game.observation]
    while len(observations) < count:
        action = rng.uniform(*spec.action_bounds) if spec.action_bounds else rng.integers(len(spec.action_names))
        try:
            game.step(np.asarray(action))
        except SilverError:  # it may refuse what its own agent would never do
            game.over = True
        if game.over:
            game = start(spec, PlayProtocol(), len(observations))
        observations.append(game.observation)
    return States(observations=np.array(observations))


def replay(spec: EnvSpec, protocol: PlayProtocol, seed: int, actions: np.ndarray) -> Iterator[Game]:
    """The game as it stood before each of the stored actions."""
    game = start(spec, protocol, seed, pictures=True)
    for action in actions:
        yield game
        game.step(action)
