"""Looking states up on a policy map."""

import numpy as np

from silver_core.account.records import CellKey, PolicyMap
from silver_core.concepts import Concepts, States

UNKNOWN = -1


def cells_of(policy_map: PolicyMap, concepts: Concepts, states: States) -> list[CellKey | None]:
    """Where each state lies on the map. None in a scene that the map does not show."""
    if policy_map.axes:
        values = concepts.read(states, [axis.concept for axis in policy_map.axes])
        bands = [axis.bands(column).tolist() for axis, column in zip(policy_map.axes, values.T, strict=True)]
        return [(across, down, "") for across, down in zip(*bands, strict=True)]
    places, moves = concepts.place(states), concepts.heading(states)
    assert places is not None
    headings = [""] * len(states) if moves is None else [concepts.moves[move].name for move in moves]
    cells = [(int(across), int(down), heading) for (across, down), heading in zip(places, headings, strict=True)]
    shown = concepts.scene(states) == policy_map.scene
    return [cell if inside else None for cell, inside in zip(cells, shown, strict=True)]


def usual_moves(policy_map: PolicyMap, concepts: Concepts, states: States) -> np.ndarray:
    """The move that the map shows for each state, or `UNKNOWN` where it is blank."""
    index = {move.name: number for number, move in enumerate(concepts.moves)}
    usual: dict[object, int] = {cell.key: index.get(cell.usual, UNKNOWN) for cell in policy_map.cells}
    return np.array([usual.get(cell, UNKNOWN) for cell in cells_of(policy_map, concepts, states)], int)
