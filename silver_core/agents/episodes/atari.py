"""An episode of an Atari game with the standard preprocessing, played on the emulator directly."""

import zlib
from copy import copy, deepcopy
from functools import cache

import ale_py
import cv2
import numpy as np

from silver_core.agents import environments, flicker, tally
from silver_core.agents.episodes.base import Episode
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

FRAMESKIP = 4
PICTURE_STEPS = flicker.FRAMES_NEEDED // FRAMESKIP
STALLED_STEPS = 450
"""An episode ends after 30 seconds without a new frame, as when an agent never serves the ball."""
_TILE_OF_WORD = np.arange(42 * 4).reshape(42, 4).repeat(5, axis=0).repeat(5, axis=1)
"""A word is eight pixels of a row."""


@cache
def _console(rom: str, mode: int | None, difficulty: int | None) -> tuple[ale_py.ALEInterface, ale_py.ALEState]:
    """Loading a ROM takes as long as 250 steps, so episodes share one emulator and swap their states into it."""
    cv2.setNumThreads(1)
    emulator = environments.load_emulator(rom, mode, difficulty)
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


class AtariEpisode(Episode):
    """The frames of ALE's vector emulator, with the memory and colour that it does not give.

    Sticky actions follow ALE's rule, frame by frame, but draw on the episode's own generator.
    """

    steps_per_second = 60 / FRAMESKIP

    def __init__(self, spec: EnvSpec, protocol: PlayProtocol, seed: int, pictures: bool) -> None:
        self._rom, self.seed = spec.rom, seed
        self._cartridge = spec.rom, protocol.mode, protocol.difficulty
        emulator, self._state = _console(*self._cartridge)
        self._actions = emulator.getMinimalActionSet()
        self._rng = np.random.default_rng(seed)
        self._sticky, self._pictures = protocol.sticky, pictures or bool(spec.objects)
        self._found = spec.objects
        self._fire = spec.press_fire and "FIRE" in spec.action_names
        self._held = ale_py.Action.NOOP
        self.observation = np.zeros((4, 84, 84), np.uint8)
        self.screens: tuple[tuple[np.ndarray, np.ndarray], ...] = ()
        """The full-size screens behind the observation, each with its memory: oldest first, and fewer at the start."""
        self._colours: tuple[np.ndarray, ...] = ()
        self.lives = 256
        self._seen: set[int] = set()
        self._last_new_frame = 0
        emulator.restoreState(self._state)
        # The first observation is the brighter of two frames, so at least two must pass.
        self._advance([self._held] * max(2, int(self._rng.integers(protocol.noops + 1))))

    def step(self, action: np.ndarray) -> float:
        presses = []
        for draw in self._rng.random(FRAMESKIP).tolist():
            self._held = self._held if draw < self._sticky else self._actions[int(action)]
            presses.append(self._held)
        self.steps += 1
        tally.count(played=1)
        _console(*self._cartridge)[0].restoreState(self._state)
        return self._advance(presses)

    def _act_and_keep_frame(self, press: ale_py.Action) -> int:
        emulator = _console(*self._cartridge)[0]
        reward = emulator.act(press)
        self._colours = (*self._colours[1 - flicker.FRAMES_NEEDED :], emulator.getScreenRGB())
        return reward

    def _advance(self, presses: list[ale_py.Action]) -> float:
        emulator = _console(*self._cartridge)[0]
        act = self._act_and_keep_frame if self._pictures else emulator.act
        reward: float = sum(act(press) for press in presses[:-1])
        earlier = emulator.getScreenGrayscale()
        reward += act(presses[-1])
        # Sprites flicker on alternate frames.
        screen = np.maximum(earlier, emulator.getScreenGrayscale(), out=earlier)
        frame = shrink_changes(screen, self.screens[-1][0], self.observation[-1]) if self.screens else shrink(screen)
        self.observation = np.concatenate([self.observation[1:], frame[None]])
        self.ram, self._state = emulator.getRAM(), emulator.cloneState()
        self.screens = (*self.screens[-3:], (screen, self.ram))
        self._sight(self._found)
        if (checksum := zlib.crc32(frame.data)) not in self._seen:
            self._seen.add(checksum)
            self._last_new_frame = self.steps
        limit = min(environments.MAX_EPISODE_STEPS, self._last_new_frame + STALLED_STEPS)
        self.terminated = emulator.game_over()
        self.over = self.terminated or self.steps >= limit
        new_life, self.lives = emulator.lives() < self.lives, emulator.lives()
        if self._fire and new_life and not self.over:
            reward += self._advance([ale_py.Action.FIRE] * FRAMESKIP)
        return float(reward)

    def set_pictures(self, pictures: bool) -> None:
        """Start or stop keeping colour frames, which slows a step by a third. A picture needs `PICTURE_STEPS`."""
        self._pictures = pictures or bool(self._found)
        self._colours = self._colours if self._pictures else ()

    def picture(self) -> np.ndarray | None:
        return flicker.steady_picture(self._rom, self._colours, self.ram) if self._colours else None

    def frames(self) -> tuple[np.ndarray, ...]:
        return self._colours[-2:]

    def write_ram(self, ram: np.ndarray) -> None:
        if len(changed := np.flatnonzero(ram != self.ram)):
            emulator = _console(*self._cartridge)[0]
            emulator.restoreState(self._state)
            for address in changed.tolist():
                emulator.setRAM(address, int(ram[address]))
            self.ram, self._state = emulator.getRAM(), emulator.cloneState()

    def fork(self, seed: int | None = None) -> "AtariEpisode":
        twin = copy(self)
        twin._rng = deepcopy(self._rng) if seed is None else np.random.default_rng(seed)
        twin._seen = set(self._seen)
        return twin
