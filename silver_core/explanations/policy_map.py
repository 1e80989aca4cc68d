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
from silver_core.concepts.words import stand_in
from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Picture, Table
from silver_core.explanations.of_account import OfAccount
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


def _of_concepts(account: Account, lettered: bool) -> Picture:
    policy_map, concepts = account.found.policy_map, account.concepts
    assert policy_map.axes is not None
    across, down = (axis_title(axis, concepts) for axis in policy_map.axes)
    drawn = map_of_concepts(policy_map, concepts, ("A", "B") if lettered else (across, down))
    used = dict.fromkeys(account.move_named(cell.usual) for cell in policy_map.cells)
    legend = ", ".join(f"{move.arrow} {move.about}" for move in used if move.arrow)
    notes = [f"Each box shows the usual move there, and how often it is made{': ' * bool(legend)}{legend}."]
    if lettered:
        notes.append(f"A is {across}, and B is {down}." if across != down else f"A is {across}.")
    columns = dict.fromkeys(concepts.column(axis.concept) for axis in policy_map.axes)
    notes += [gloss(column) for column in columns if column.about]
    notes += [
        note for axis in dict.fromkeys(policy_map.axes) for note in _stand_in_notes(axis, concepts.column(axis.concept))
    ]
    return Picture.of(drawn, "A grid of the agent's usual moves", " ".join(notes), "large", "svg+xml")


def map_picture(account: Account, lettered: bool = False) -> Picture:
    """With `lettered`, no words are drawn, so that all of them can be translated."""
    return _of_concepts(account, lettered) if account.found.policy_map.axes else _of_places(account)


class PolicyMap(OfAccount):
    NAME: ClassVar = "policy-map"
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
