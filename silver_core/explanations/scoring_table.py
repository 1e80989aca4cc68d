"""A regression as points that a person can add up."""

from functools import singledispatch
from itertools import pairwise
from typing import ClassVar

import numpy as np

from silver_core.explanations.base import AtState
from silver_core.explanations.blocks import Blocks, Row, Table, Text
from silver_core.explanations.of_surrogate import OfSurrogate
from silver_core.surrogates import Affine, ControlLinear, Linear, Logistic
from silver_core.surrogates.base import number_text

TERMS = 3
"""A regression's largest terms are shown one by one and the rest as one, so that people can add them up."""
REST = "Everything else"


def _terms(model: Affine, state: np.ndarray, sums: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
    """The features with the largest terms in these sums, and each sum's terms in tenths, with the remainder last."""
    terms = np.array(model.weights)[sums] * state
    largest = np.sort(np.argsort(-np.abs(terms).max(axis=0), kind="stable")[:TERMS])
    rest = model.sums(state[None])[0, sums] - terms[:, largest].sum(axis=1)
    return largest, np.rint(10 * np.column_stack([terms[:, largest], rest])).astype(int)


def _value(model: Affine, state: np.ndarray, feature: int) -> str:
    return model.stand_in(feature, state) or number_text(state[feature])


def _tenths(value: int) -> str:
    return f"{value / 10:+.1f}".replace("-", "−")


@singledispatch
def _scored(model: Affine, state: np.ndarray) -> AtState:
    raise NotImplementedError(model.kind)


@_scored.register
def _total_of_the_index(model: Linear, state: np.ndarray) -> AtState:
    return _one_total(model, state, np.arange(1, len(model.labels.actions)) - model.shift)


@_scored.register
def _total_of_the_control_in_focus(model: ControlLinear, state: np.ndarray) -> AtState:
    return _one_total(model, state, model.controls.edges, model.controls.focus)


def _one_total(model: Affine, state: np.ndarray, limits: np.ndarray, which: int = 0) -> AtState:
    """`limits` are the totals at which one action gives way to the next, and `which` is the model's sum."""
    largest, (tenths,) = _terms(model, state, slice(which, which + 1))
    rows = [
        (model.labels.features[f], _value(model, state, f), number_text(model.weights[which][f]), _tenths(term))
        for f, term in zip(largest, tenths, strict=False)
    ]
    rows.append((REST, "", "", _tenths(tenths[-1])))
    points = Table(header=("Measure", "Value", "Weight", "Points"), rows=rows)
    edges = [f"{limit:g}".replace("-", "−") for limit in limits]
    ranges = [f"below {edges[0]}", *(f"{a} to {b}" for a, b in pairwise(edges)), f"above {edges[-1]}"]
    lookup = Table(header=("Total", "Action"), rows=list(zip(ranges, model.labels.actions, strict=True)))
    blocks = (Text(text="Add up the points. Then find the total below."), Row(blocks=(points, lookup)))

    total = tenths.sum() / 10
    if np.isclose(total, limits).any():
        return AtState(blocks=blocks)
    action = int(np.searchsorted(limits, total))
    summed = points.changed(rows=[*rows, ("Total", "", "", _tenths(tenths.sum()))], marked=[len(rows)])
    return AtState(blocks=blocks, action=action, working=(Row(blocks=(summed, lookup.changed(marked=[action]))),))


@_scored.register
def _total_for_each_action(model: Logistic, state: np.ndarray) -> AtState:
    largest, tenths = _terms(model, state)
    header = (
        "Action",
        *(model.stand_in(f, state) or f"{model.labels.features[f]} = {number_text(state[f])}" for f in largest),
        REST,
    )
    rows = [(name, *map(_tenths, row)) for name, row in zip(model.sum_names(), tenths, strict=True)]
    how = Text(text="Each measure gives points to each action. The action whose row adds up highest is taken.")
    blocks = (how, Table(header=header, rows=rows))

    totals = tenths.sum(axis=1)
    if (totals == totals.max()).sum() > 1:
        return AtState(blocks=blocks)
    summed = [(*row, _tenths(total)) for row, total in zip(rows, totals, strict=True)]
    working = Table(header=(*header, "Total"), rows=summed, marked=[totals.argmax()])
    return AtState(blocks=blocks, action=model.decide(totals[None])[0], working=(working,))


class ScoringTable(OfSurrogate[Affine]):
    kind: ClassVar = "scoring table"
    shows: ClassVar = (Linear, Logistic, ControlLinear)
    stands_alone: ClassVar = True
    guide: ClassVar = "Measures taken from the game give points. Add them up as the table says to find its action."

    @classmethod
    def drawn(cls, model: Affine) -> Blocks:
        """The points that one unit of each measure gives."""
        rows = [("To begin with", *map(number_text, model.intercepts))]
        for name, weights in zip(model.labels.features, np.transpose(model.weights), strict=True):
            if weights.any():
                rows.append((name, *map(number_text, weights)))
        weights_table = Table(header=("Points for each unit of", *model.sum_names()), rows=rows)
        return (weights_table, Text(text=model.decision_rule(), style="note"))

    @classmethod
    def applied(cls, surrogate: Affine, state: np.ndarray) -> AtState:
        return _scored(surrogate, state)
