"""A tree surrogate as a list of rules, exactly one of which fits any state."""

from collections.abc import Sequence
from typing import ClassVar

from silver_core.explanations.blocks import Blocks, Table
from silver_core.explanations.tree import OfTree
from silver_core.surrogates import Tree


class RuleList(OfTree):
    kind: ClassVar = "rule list"
    suffix: ClassVar = "-rules"
    guide: ClassVar = (
        "Check each rule against the table of measures. At any moment exactly one rule fits, and it says what to do."
    )

    @classmethod
    def drawn(cls, surrogate: Tree, path: Sequence[int] = ()) -> Blocks:
        rows = [(str(number), surrogate.rule(leaf)) for number, leaf in enumerate(surrogate.leaves, 1)]
        marked = [row for row, leaf in enumerate(surrogate.leaves) if leaf in path]
        return (Table(header=("Rule", "What it says"), rows=rows, marked=marked, prose=True),)
