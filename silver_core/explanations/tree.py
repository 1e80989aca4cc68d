"""A tree surrogate, drawn as a flowchart."""

from typing import ClassVar

import numpy as np

from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Flowchart, Table
from silver_core.explanations.of_surrogate import OfSurrogate
from silver_core.figures.trees import boxes_of
from silver_core.surrogates import Tree
from silver_core.surrogates.base import number_text, shown


def measures(tree: Tree, state: np.ndarray, path: list[int] | None = None) -> Table:
    """The value of all that the tree asks about. Those that are asked on the path are marked."""
    quantities = tree.quantities()
    rows = []
    for quantity in quantities:
        value = shown(float(quantity.of(state)))
        text = ("yes" if value else "no") if tree.is_flag(quantity) else number_text(value)
        rows.append((tree.name_of(quantity), text))
    asked = {tree.nodes[index].quantity for index in path or ()}
    marked = [row for row, quantity in enumerate(quantities) if quantity in asked]
    return Table(header=("Measure", "Value"), rows=rows, marked=marked)


def readable_path(tree: Tree, state: np.ndarray) -> list[int] | None:
    """The way through the tree. None when the numbers on screen tie, so that hidden digits would decide."""
    path = tree.path(state)
    for node in (tree.nodes[index] for index in path):
        if node.quantity is None or tree.is_flag(node.quantity):
            continue
        if shown(float(node.quantity.of(state))) == shown(node.threshold):
            return None
    return path


class DecisionTree(OfSurrogate[Tree]):
    kind: ClassVar = "decision tree"
    shows: ClassVar = (Tree,)
    guide: ClassVar = (
        "Begin at the box marked Start. Answer its question from the table of measures, and follow the yes or the no "
        "arrow. Go on until you reach a coloured box, which says what to do."
    )

    def whole(self) -> Blocks:
        return (Flowchart(boxes=boxes_of(self.surrogate)),)

    @classmethod
    def applied(cls, surrogate: Tree, state: np.ndarray) -> AtState:
        blocks = (measures(surrogate, state),)
        path = readable_path(surrogate, state)
        if path is None:
            return AtState(blocks=blocks)
        working = (measures(surrogate, state, path), Flowchart(boxes=boxes_of(surrogate), lit=path))
        return AtState(blocks=blocks, action=surrogate.predict(state[None])[0], working=working)
