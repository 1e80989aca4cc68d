"""A game in a person's words: its concepts, moves, decisions, habits and the objects on its screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from silver_core.concepts.inputs import Inputs, States

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Move:
    """What some actions do on screen."""

    name: str
    """One or two words, such as "left"."""
    arrow: str
    about: str
    """An instruction that can end a sentence, such as "go left"."""
    actions: tuple[str, ...]
    """The actions that make this move. The first carries it out."""
    needs: str = ""
    """The flag that holds where this move can be chosen. With none, it always can."""

    @property
    def direction(self) -> tuple[int, int]:
        """Its arrow's way on screen, where y grows downward; (0, 0) for a move that goes nowhere."""
        across = any(arrow in self.arrow for arrow in "↗→↘") - any(arrow in self.arrow for arrow in "↖←↙")
        return across, any(arrow in self.arrow for arrow in "↙↓↘") - any(arrow in self.arrow for arrow in "↖↑↗")


@dataclass(frozen=True)
class Tactic:
    """A way to choose a move, for the leaves of rule files."""

    name: str
    """Such as "toward the nearest dot"."""
    flags: tuple[str, ...]
    """For each of the game's moves, the flag that holds where the tactic takes it. Where none holds, it passes.

    `values` gives these flags. They need not be columns, and then trees do not test them.
    """
    plain: bool = False
    """Whether fitted trees may use it too. It must be as easy to follow as a move, and take only possible ones."""
    about: str = ""


@dataclass(frozen=True)
class Sprite:
    """An object on the 160 × 210 screen, with the box that holds it."""

    kind: str
    """The game's word for all such objects, in the plural, such as "ghosts". The agent's figure is "player"."""
    name: str
    left: int
    top: int
    width: int
    height: int
    colour: Colour | None = None
    """Its commonest colour, where that is fixed."""

    @cached_property
    def box(self) -> tuple[slice, slice]:
        """Its rows and columns in a picture."""
        rows = slice(max(self.top, 0), max(self.top + self.height, 0))
        return rows, slice(max(self.left, 0), max(self.left + self.width, 0))


class Concepts(Inputs):
    """One game's concepts. A subclass sets the attributes, writes `values`, and overrides what the game needs.

    Each method takes a batch of states and gives one entry a state. A move is its index in `moves`.
    """

    goal: str
    """A sentence or two on what the game is about, for someone who has never seen it."""
    figure: str
    """Which figure the agent controls, such as "the yellow figure"."""
    actions: tuple[str, ...]
    """The environment's actions, in its order."""
    moves: tuple[Move, ...]
    tactics: tuple[Tactic, ...] = ()
    decision = "step"
    """The word for one decision, such as "junction"."""
    near: Mapping[str, int] = {}
    """For kinds of sprite that are worth telling apart by distance, how many pixels from the player are near."""
    fingerprint = ""
    """For concepts whose code lies outside this package: a digest of it, so that a changed one is fitted afresh."""

    def live(self, states: States) -> np.ndarray:
        """Whether play is on: not a death's animation, a pause, or the wait for a serve."""
        return np.ones(len(states), bool)

    def possible(self, states: States) -> np.ndarray:
        """(states, moves): the moves that can be chosen."""
        possible = np.ones((len(states), len(self.moves)), bool)
        limited = [index for index, move in enumerate(self.moves) if move.needs]
        if limited:
            possible[:, limited] = self.read(states, [self.moves[index].needs for index in limited]) > 0
        return possible

    def decisions(self, states: States) -> np.ndarray:
        """Whether there is a real choice."""
        return self.live(states) & (self.possible(states).sum(axis=1) > 1)

    def moves_made(self, states: States, actions: np.ndarray) -> np.ndarray:
        """The move that each state's action makes there."""
        move_of = {action: index for index, move in enumerate(self.moves) for action in move.actions}
        return np.array([move_of[action] for action in self.actions])[actions]

    def actions_for(self, moves: np.ndarray) -> np.ndarray:
        """The action that carries out each move."""
        return np.array([self.actions.index(move.actions[0]) for move in self.moves])[moves]

    def habits(self, states: States) -> Mapping[str, np.ndarray]:
        """The moves of simple habits, such as "keep going", that an explanation should beat."""
        return {}

    def place(self, states: States) -> np.ndarray | None:
        """(states, 2): x and y on screen of the place where the player decides. None where a map would say little."""
        return None

    def heading(self, states: States) -> np.ndarray | None:
        """The move by which the player is arriving at its place, in a game where that matters."""
        return None

    def scene(self, states: States) -> np.ndarray:
        """A number for each layout of the screen, such as the maze. Places in different scenes are different."""
        return np.zeros(len(states), np.int64)

    def sprites(self, ram: np.ndarray) -> list[Sprite]:
        """The objects on screen in one state of memory."""
        return []

    def without(self, ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
        """A copy of one state of memory whose concepts read as if these sprites were gone. None if that cannot be."""
        return None
