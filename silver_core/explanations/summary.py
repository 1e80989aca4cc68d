"""The agent in a few sentences, with a frame for each rule that they tell."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from silver_core.account.account import Account, TreeRule
from silver_core.account.summary import gloss, summary, told_rules
from silver_core.concepts import States
from silver_core.concepts.wording import wording_of
from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Picture, Row, Table, Text
from silver_core.explanations.of_account import OfAccount, scene
from silver_core.explanations.tree import measures
from silver_core.surrogates import Tree


def illustrated(account: Account, rule: TreeRule) -> Picture | Text:
    """A rule under a moment at which it applies."""
    picture = None if rule.row is None else scene(account, rule.row, account.move_at(rule.row), rule.text)
    return picture or Text(text=rule.text)


def terms(account: Account) -> Text:
    """What the summary's terms mean, and the signs of the numbers that its rules ask about."""
    tree = account.tree
    asked = [tree.columns[quantity.feature] for rule in told_rules(account) for quantity in tree.ranges(rule.leaf)]
    bare = [column for column in dict.fromkeys(asked) if column.kind == "number" and not (column.phrase or column.cuts)]
    notes = wording_of(account.run.card.env).explanations([*summary(account), *tree.rules()])
    notes += [gloss(column) for column in bare if column.about]
    if fair := account.fidelity.fair:
        notes.append(f"A new {account.concepts.decision} repeats none that the rules were learned from.")
        notes += ["In a detour, a few random moves put the agent off its usual route."] * bool(fair.off_route)
    return Text(text=" ".join(notes), style="note")


def _values_needed(tree: Tree, state: np.ndarray, leaves: set[int]) -> Blocks:
    """What a reader must know of a state to apply the rules of these leaves. It does not show which of them applies."""
    tables = [measures(tree, state, tree.paths()[leaf]) for leaf in leaves]
    needed = sorted({row for table in tables for row in table.marked})
    return (Table(header=tables[0].header, rows=[tables[0].rows[row] for row in needed]),) if needed else ()


class Summary(OfAccount):
    NAME: ClassVar = "summary"
    kind: ClassVar = "summary"
    scope: ClassVar = "policy"
    guide: ClassVar = "These sentences say how the agent plays. Each was measured by watching it, or by testing it."

    def whole(self) -> Blocks:
        pictures = [illustrated(self.account, rule) for rule in told_rules(self.account)]
        return Text(points=summary(self.account, alone=True)), terms(self.account), Row(blocks=pictures)

    def at(self, rows: Sequence[int]) -> list[AtState]:
        """Its reader knows the move only where one of the rules that it tells applies."""
        tree, told = self.account.tree, {rule.leaf for rule in told_rules(self.account)}
        table = tree.read(States.of(self.run.held_out, list(rows)))
        return [
            AtState(blocks=_values_needed(tree, state, told), action=action if leaf in told else None)
            for state, leaf, action in zip(table, tree.leaf_of(table), tree.predict(table), strict=True)
        ]
