"""The values that stand beside a summary in a trial."""

import math
from itertools import pairwise

import pytest

from silver_core.account.summary import told_rules
from silver_core.explanations import explanation_named


def applies(tree, leaf, values):
    """Whether a reader who has only the values on screen finds that the leaf's rule fits."""
    for index, child in pairwise(tree.paths()[leaf]):
        node = tree.nodes[index]
        if tree.asks_in_words(node.quantity):
            statement, _, yes, no = tree.question(index)
            followed = no if values[statement] == "no" else yes
        else:
            shown = values[tree.name_of(node.quantity)].replace("−", "-")
            number = float(shown) if shown[-1].isdigit() else math.inf  # the distance to something that is absent
            followed = node.low if number <= node.threshold else node.high
        if followed != child:
            return False
    return True


@pytest.mark.parametrize("run", ["explained_pacman", "explained_cartpole"])
def test_the_values_beside_a_summary_are_enough_to_apply_its_rules(run, request):
    summary = explanation_named(request.getfixturevalue(run), "summary")
    tree, leaves = summary.account.tree, [rule.leaf for rule in told_rules(summary.account)]
    said = summary.at(summary.rows()[::7][:200])
    found = [any(applies(tree, leaf, dict(at.blocks[0].rows)) for leaf in leaves) for at in said]
    assert any(found) and found == [at.action is not None for at in said]
    assert not any(at.blocks[0].marked for at in said)
