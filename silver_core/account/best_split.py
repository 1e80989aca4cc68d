"""The best single split of a policy map: a threshold on its leading concept, and the usual move on each side."""

from dataclasses import dataclass

import numpy as np

from silver_core.account.account import Account
from silver_core.account.records import Axis
from silver_core.concepts import Column, Cut
from silver_core.concepts.words import side_words

SMALLEST_SIDE = 0.1


@dataclass(frozen=True)
class SplitSide:
    condition: str
    move: int
    share: float
    """Of the held-out decisions on this side, those with that move."""


def _cuts(column: Column, axis: Axis) -> list[Cut]:
    if column.signs:
        return [Cut(0, *column.signs)]
    edges = [cut.threshold for cut in column.cuts] or axis.edges
    return [Cut(edge, side_words(column, edge, False), side_words(column, edge, True)) for edge in edges]


def _side(condition: str, moves: np.ndarray) -> SplitSide:
    counts = np.bincount(moves)
    return SplitSide(condition, int(counts.argmax()), float(counts.max() / len(moves)))


def best_single_split(account: Account) -> tuple[SplitSide, SplitSide] | None:
    """The best threshold on the map's first axis. None if the usual move is the same on both sides."""
    axes, decisions = account.found.policy_map.axes, account.held_out
    if axes is None:
        return None
    values = decisions.column(axes[0].concept)
    best, most_right = None, 0.0
    for cut in _cuts(account.concepts.column(axes[0].concept), axes[0]):
        low = values <= cut.threshold
        if not SMALLEST_SIDE <= low.mean() <= 1 - SMALLEST_SIDE:
            continue
        sides = _side(cut.at_most, decisions.moves[low]), _side(cut.above, decisions.moves[~low])
        right = low.mean() * sides[0].share + (1 - low.mean()) * sides[1].share
        if sides[0].move != sides[1].move and right > most_right:
            best, most_right = sides, right
    return best
