"""A tree surrogate, drawn as a flowchart."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Flowchart, Table
from silver_core.explanations.of_surrogate import OfSurrogate
from silver_core.figures.trees import boxes_of
from silver_core.surrogates import Tree
from silver_core.surrogates.base import number_text, shown


def measures(tree: Tree, state: np.ndarray, path: Sequence[int] = ()) -> Table:
    """The value of all that the tree asks about. Those that are asked on the path are marked."""
    values: dict[str, str] = {}
    asked = set()
    for quantity in tree.quantities():
        value = float(quantity.of(state))
        stand_in = "" if quantity.sign else tree.stand_in(quantity.feature, state)
        for index in (index for index, node in enumerate(tree.nodes) if node.quantity == quantity):
            name = tree.name_of(quantity)
            if tree.asks_in_words(quantity):
                name, _, yes, _ = tree.question(index)
                node = tree.nodes[index]
                holds = yes == (node.low if value <= node.threshold else node.high)
                values[name] = ("counts as yes" if stand_in else "yes") if holds else "no"
            else:
                values[name] = stand_in or number_text(value)
            asked |= {name} if index in path else set()
    terms = tree.leaf_terms(state)
    values |= terms
    asked |= {term for term in terms if path and term in tree.action_name(path[-1])}
    marked = [row for row, name in enumerate(values) if name in asked]
    return Table(header=("Measure", "Value"), rows=list(values.items()), marked=marked)


def readable_path(tree: Tree, state: np.ndarray) -> list[int] | None:
    """The way through the tree. None when hidden digits would decide it, or a stand-in whose value is not shown."""
    path = tree.path(state)
    for index in path[:-1]:
        node = tree.nodes[index]
        assert node.quantity is not None
        value = float(node.quantity.of(state))
        none = tree.column(node.quantity.feature).none
        if (
            none
            and none.value is None
            and not tree.asks_in_words(node.quantity)
            and tree.stand_in(node.quantity.feature, state)
        ):
            return None
        hides_digits = value != shown(value) or (value > node.threshold and tree.question(index)[1])
        if hides_digits and shown(value) == shown(node.threshold) and not tree.asks_in_words(node.quantity):
            return None
    return path


class OfTree(OfSurrogate[Tree]):
    """A tree in some form, read with a table of the state's measures."""

    shows: ClassVar = (Tree,)

    @classmethod
    @abstractmethod
    def drawn(cls, surrogate: Tree, path: Sequence[int] = ()) -> Blocks:
        """With the path, if there is one, stressed."""

    @classmethod
    def answer(cls, surrogate: Tree, state: np.ndarray) -> int | None:
        return None if readable_path(surrogate, state) is None else int(surrogate.choose(state[None])[0])

    @classmethod
    def applied(cls, surrogate: Tree, state: np.ndarray) -> AtState:
        path = surrogate.path(state)
        working = (measures(surrogate, state, path), *cls.drawn(surrogate, path))
        return AtState(blocks=(measures(surrogate, state),), action=cls.answer(surrogate, state), working=working)


class DecisionTree(OfTree):
    kind: ClassVar = "tree"
    guide: ClassVar = (
        "Begin at the box marked Start. Answer its question, and follow the yes or the no arrow. Go on until you reach "
        "a coloured box, which says what to do. If it lists several moves, take the first that is possible. "
        "The sign ≤ means “is at most”."
    )

    @classmethod
    def drawn(cls, surrogate: Tree, path: Sequence[int] = ()) -> Blocks:
        return (Flowchart(boxes=boxes_of(surrogate), lit=path),)
