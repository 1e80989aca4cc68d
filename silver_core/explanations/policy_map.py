"""The agent's usual move at each place; in a game without places, for each pair of values of two concepts."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from silver_core.account.account import Account
from silver_core.account.map_reading import UNKNOWN, usual_moves
from silver_core.account.records import Axis
from silver_core.account.scenes import axis_title, map_of_concepts, map_of_places
from silver_core.account.summary import gloss
from silver_core.concepts import Column, States
from silver_core.concepts.wording import wording_of
from silver_core.concepts.words import stand_in
from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Picture, Table
from silver_core.explanations.of_account import OfAccount
from silver_core.phrasing import listed
from silver_core.surrogates.base import number_text


def _of_places(account: Account) -> Picture:
    policy_map, decision = account.found.policy_map, account.concepts.decision
    drawn = map_of_places(policy_map, account.concepts, account.frame(policy_map.backdrop))
    shape = "comes in the way that the agent arrives, and leaves" if policy_map.cells[0].heading else "points"
    caption = (
        f"Each blue arrow {shape} the way that it usually goes at that {decision}. "
        "Thick arrows are taken often. Orange ones are a frequent second choice."
    )
    return Picture.of(drawn, "The game, with an arrow for the usual move at each place", caption, "large", "svg+xml")


def _stand_in_notes(axis: Axis, column: Column) -> list[str]:
    """Which of an axis's bands hold the states that have no measurement."""
    notes = []
    for one in (column.none, column.cap):
        if one and one.value is not None and axis.edges:
            band = int(axis.bands(np.array([one.value]))[0])
            where = "last band" if band == len(axis.edges) else f"band that ends at {number_text(axis.edges[band])}"
            notes.append(f"Where {one.statement}, use the {where} of “{column.name}”.")
    return notes


def axis_titles(account: Account) -> list[str]:
    """For a researcher: each axis's concept, after its plain name if it has one."""
    wording = wording_of(account.run.card.env)
    titles = []
    for axis in account.found.policy_map.axes or ():
        title, plain = axis_title(axis, account.concepts), wording.plain(axis.concept)
        titles.append(title if plain == axis.concept else f"{plain}: {title}")
    return titles


def _of_concepts(account: Account, lettered: bool, brief: bool) -> Picture:
    policy_map, concepts, wording = account.found.policy_map, account.concepts, wording_of(account.run.card.env)
    assert policy_map.axes is not None
    first, second = (axis_title(axis, concepts) for axis in policy_map.axes)
    drawn = map_of_concepts(policy_map, concepts, ("A", "B") if lettered else axis_titles(account), wording.ways)
    used = dict.fromkeys(account.move_named(cell.usual) for cell in policy_map.cells)
    legend = ", ".join(f"{move.arrow} {move.about}" for move in used if move.arrow)
    notes = [f"Each box shows the usual move there, and how often it is made{': ' * bool(legend)}{legend}."]
    if lettered:
        notes += wording.explanations([first, second])
        notes.append(f"A is {first}, and B is {second}." if first != second else f"A is {first}.")
    if not brief:
        axes = {axis: concepts.column(axis.concept) for axis in policy_map.axes}
        notes += [gloss(column) for column in dict.fromkeys(axes.values()) if column.about]
        notes += [note for axis, column in axes.items() for note in _stand_in_notes(axis, column)]
    alt = f"A grid of the agent's usual moves{'' if lettered else ', by ' + listed(policy_map.concepts)}"
    return Picture.of(drawn, alt, " ".join(notes), "large", "svg+xml")


def map_picture(account: Account, lettered: bool = False, brief: bool = False) -> Picture:
    """The policy map.

    Args:
        account: The explained run.
        lettered: Draw no words, so that all of them can be translated.
        brief: Caption a grid with its legend alone.
    """
    return _of_concepts(account, lettered, brief) if account.found.policy_map.axes else _of_places(account)


class PolicyMapExplanation(OfAccount):
    NAME: ClassVar = "policy-map"
    needs_ablations: ClassVar = False
    kind: ClassVar = "policy map"
    scope: ClassVar = "policy"
    guide: ClassVar = "Find the present moment on the map. The arrow there shows what the agent usually does."

    def whole(self) -> Blocks:
        return (map_picture(self.account, lettered=True),)

    def _whereabouts(self, states: States) -> Blocks:
        """A place is seen in the frame itself. The values of concepts must be told."""
        axes, concepts = self.account.found.policy_map.axes, self.account.concepts
        if axes is None:
            return ()
        rows, state = [], concepts.state(states)
        for axis in axes:
            column, value = concepts.column(axis.concept), state[axis.concept]
            words = ("✓" if value else "✗") if column.kind == "flag" else stand_in(column, state) or number_text(value)
            if column.none and column.none.value is None and words == column.none.statement:
                words = f"counts as {number_text(value)}, since {words}"
            rows.append((axis_title(axis, concepts), words))
        return (Table(header=("Measure", "Value"), rows=list(dict.fromkeys(rows))),)

    def at(self, rows: Sequence[int]) -> list[AtState]:
        concepts, states = self.account.concepts, States.of(self.run.held_out, list(rows))
        moves = usual_moves(self.account.found.policy_map, concepts, states)
        return [
            AtState(blocks=self._whereabouts(states[[place]]), action=None if move == UNKNOWN else action)
            for place, (move, action) in enumerate(zip(moves, concepts.actions_for(moves), strict=True))
        ]
