"""A tree surrogate as a list of rules, exactly one of which fits any state."""

from typing import ClassVar

import numpy as np

from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Table
from silver_core.explanations.of_surrogate import OfSurrogate
from silver_core.explanations.tree import measures, readable_path
from silver_core.surrogates import Tree


def _rules(tree: Tree, fitting: int | None = None) -> Table:
    rows = [(str(number), tree.rule(leaf)) for number, leaf in enumerate(tree.leaves, 1)]
    marked = [row for row, leaf in enumerate(tree.leaves) if leaf == fitting]
    return Table(header=("Rule", "What it says"), rows=rows, marked=marked, prose=True)


class RuleList(OfSurrogate[Tree]):
    kind: ClassVar = "rule list"
    shows: ClassVar = (Tree,)
    suffix: ClassVar = "-rules"
    guide: ClassVar = (
        "Check each rule against the table of measures. At any moment exactly one rule fits, and it says what to do."
    )

    def whole(self) -> Blocks:
        return (_rules(self.surrogate),)

    @classmethod
    def applied(cls, surrogate: Tree, state: np.ndarray) -> AtState:
        blocks = (measures(surrogate, state),)
        path = readable_path(surrogate, state)
        if path is None:
            return AtState(blocks=blocks)
        working = (measures(surrogate, state, path), _rules(surrogate, path[-1]))
        return AtState(blocks=blocks, action=surrogate.predict(state[None])[0], working=working)
