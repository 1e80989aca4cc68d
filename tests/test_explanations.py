"""The contract that every kind of explanation keeps, and the ways that blocks are drawn."""

import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from silver_core import check_explanation, explanations
from silver_core.explanations import KINDS, AtState, Explanation, explanations_of
from silver_core.explanations.blocks import Picture, Row, Table, Text
from silver_core.report.blocks import blocks_html
from silver_core.report.pages import report
from silver_core.runs.run import inputs_for
from silver_core.surrogates import Tree
from silver_core.surrogates.base import shown


@pytest.fixture(scope="module")
def runs(explained_pacman, explained_cartpole):
    """Between them they must give every kind."""
    return [explained_pacman, explained_cartpole]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_every_kind_keeps_the_contract(kind, runs):
    suited = [run for run in runs if kind.of(run)]
    assert suited
    for run in suited:
        check_explanation(kind, run)
        explanation = kind.of(run)[0]
        (said,) = explanation.at(explanation.rows()[:1])
        blocks = (*explanation.whole(), *said.blocks, *said.working)
        hostile = blocks_html(tuple(block.reworded(lambda words: "<blink>") for block in blocks))
        assert "&lt;blink&gt;" in hostile and "<blink>" not in hostile


def rounding_hides_the_answer(model, state):
    """A tree's value is shown just as its threshold is; or four terms, each shown to a tenth, could tip a sum."""
    if isinstance(model, Tree):
        asked = [model.nodes[node] for node in model.path(state)[:-1]]
        return any(shown(float(node.quantity.of(state))) == shown(node.threshold) for node in asked)
    sums = model.sums(state[None])
    nudges = 4 * 0.05 * (2 * np.eye(sums.shape[1]) - 1)
    return len(set(model.decide(np.vstack([sums + nudges, sums - nudges])))) > 1


def test_a_reader_of_a_surrogate_reaches_its_action_unless_rounding_hides_it(runs):
    for run in runs:
        rows = list(range(0, len(run.held_out), 7))[:150]
        for explanation in (found for found in explanations_of(run).values() if found.model):
            model = run.surrogate(explanation.model)
            states = inputs_for(model, run.held_out)[rows].astype(np.float32)
            for state, action, said in zip(states, model.predict(states), explanation.at(rows), strict=True):
                if said.action != action:
                    assert rounding_hides_the_answer(model, state), explanation.name
                    assert said.action is None or not isinstance(model, Tree), explanation.name


def test_a_new_kind_reaches_the_report_with_no_other_edit(cartpole, monkeypatch):
    class Motto(Explanation):
        kind, scope, guide = "motto", "policy", "Read it."

        @classmethod
        def of(cls, run):
            return [cls(run, "motto")]

        def whole(self):
            return (Row(blocks=[Text(text="Lean & follow", points=["the pole"])]),)

    monkeypatch.setattr(explanations, "KINDS", [*KINDS, Motto])
    page = report(cartpole)
    assert "<h2>Motto</h2>" in page and "Lean &amp; follow" in page and "<li>the pole</li>" in page
    assert Motto(cartpole, "motto").at([0, 1]) == [AtState(), AtState()]


def test_bars_share_one_zero():
    table = Table(header=["a"], rows=[["x"], ["y"], ["z"]], bars=[3, -1, 0])
    assert table.bar_spans() == [(0.25, 0.75), (0, 0.25), (0.25, 0)]


def test_a_picture_cannot_point_elsewhere():
    with pytest.raises(ValidationError):
        Picture(source="https://example.org/track.png", alt="")


def test_listing_explanations_loads_no_network(pacman):
    script = (
        "import sys, pathlib; from silver_core.runs.run import Run; from silver_core.report.pages import report;"
        "report(Run(pathlib.Path(sys.argv[1]))); assert not {'torch', 'numba', 'gymnasium'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, str(pacman.folder)], check=True)
