"""A game's concepts for an agent that has other than ALE's minimal actions: all eighteen, or a chosen few."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from silver_core.concepts.game import Concepts
from silver_core.concepts.inputs import States

_PRESS = re.compile(r"NOOP|(UP|DOWN)?(LEFT|RIGHT)?(FIRE)?")


def _buttons(action: str) -> set[str] | None:
    parts = _PRESS.fullmatch(action)
    return set(filter(None, parts.groups())) if parts else None


def _equivalent(action: str, minimal: tuple[str, ...]) -> int:
    """The minimal action that has the most of this one's buttons. The game ignores the others."""
    pressed = _buttons(action) or set()
    within = {index: own for index, name in enumerate(minimal) if (own := _buttons(name) or set()) <= pressed}
    return max(within, key=lambda index: len(within[index]))


@cache
def for_actions(game: Concepts, actions: tuple[str, ...]) -> Concepts | None:
    """The game's concepts, with each move made by these actions. A move that none of them makes is left out.

    Returns:
        None if the actions are not ALE's, or if they lack a move that the game's tactics need.
    """
    if actions == game.actions:
        return game
    if any(_buttons(action) is None for action in actions):
        return None
    minimal = np.array([_equivalent(action, game.actions) for action in actions])
    ways = [
        [
            action
            for name in move.actions
            for action, own in zip(actions, minimal, strict=True)
            if game.actions[own] == name
        ]
        for move in game.moves
    ]
    kept = [index for index, own in enumerate(ways) if own]
    if len(kept) < 2 or (game.tactics and len(kept) < len(game.moves)):
        return None
    renumbered = np.array([kept.index(index) if index in kept else -1 for index in range(len(game.moves))])

    class WithActions(type(game)):  # type: ignore[misc]
        def __init__(self) -> None:
            plain_first = [sorted(own, key=lambda action: action not in game.actions) for own in ways]
            moves = tuple(replace(game.moves[index], actions=tuple(plain_first[index])) for index in kept)
            self.__dict__ = dict(vars(game), actions=actions, moves=moves)

        def moves_made(self, states: States, taken: np.ndarray) -> np.ndarray:
            # A push against a wall counts as standing still, unless that is no move of this agent's.
            made = renumbered[game.moves_made(states, minimal[taken])]
            return np.where(made < 0, Concepts.moves_made(self, states, taken), made)

        def habits(self, states: States) -> Mapping[str, np.ndarray]:
            """Where one would make a move that is left out, it makes the first."""
            return {name: renumbered[moves].clip(0) for name, moves in game.habits(states).items()}

    return WithActions()
