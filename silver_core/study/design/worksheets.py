"""The numbers that a participant sees for one state, and the answer that those rounded numbers give."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from silver_core.errors import SilverError
from silver_core.files.frozen import Frozen
from silver_core.surrogates import Affine, Linear, Logistic, Surrogate, Tree
from silver_core.surrogates.base import number_text, shown

TERMS = 3
"""A regression's largest terms are shown one by one and the rest as one, so that people can add them up."""


class Worksheet(Frozen):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    guide: str = ""
    lookup: tuple[tuple[str, str], ...] = ()


def values_sheet(names: Sequence[str], state: Sequence[float]) -> Worksheet:
    return Worksheet(header=("Measure", "Value"), rows=list(zip(names, map(number_text, state), strict=True)))


def _tree_sheet(tree: Tree, state: np.ndarray) -> tuple[Worksheet, int | None]:
    values = {quantity: shown(float(quantity.of(state))) for quantity in tree.quantities()}
    rows = [
        (tree.name_of(quantity), ("yes" if value else "no") if tree.is_flag(quantity) else number_text(value))
        for quantity, value in values.items()
    ]
    sheet, node = Worksheet(header=("Measure", "Value"), rows=rows), tree.nodes[0]
    while node.quantity:
        if values[node.quantity] == shown(node.threshold) and not tree.is_flag(node.quantity):
            return sheet, None
        node = tree.nodes[node.low if values[node.quantity] <= shown(node.threshold) else node.high]
    return sheet, node.action


def _terms(model: Affine, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features with the largest terms, and each sum's terms in tenths, with the remainder last."""
    terms = np.array(model.weights) * state
    largest = np.sort(np.argsort(-np.abs(terms).max(axis=0), kind="stable")[:TERMS])
    rest = model.sums(state[None])[0] - terms[:, largest].sum(axis=1)
    return largest, np.rint(10 * np.column_stack([terms[:, largest], rest])).astype(int)


def _tenths(value: int) -> str:
    return f"{value / 10:+.1f}".replace("-", "−")


def _linear_sheet(model: Linear, state: np.ndarray) -> tuple[Worksheet, int | None]:
    largest, (tenths,) = _terms(model, state)
    rows = [
        (model.labels.features[f], number_text(state[f]), number_text(model.weights[0][f]), _tenths(term))
        for f, term in zip(largest, tenths, strict=False)
    ]
    edges = [f"{action - model.shift:g}" for action in range(1, len(model.labels.actions))]
    ranges = [
        f"below {edges[0]}",
        *(f"{a} to {b}" for a, b in pairwise(edges)),
        f"above {edges[-1]}",
    ]
    sheet = Worksheet(
        header=("Measure", "Value", "Weight", "Points"),
        rows=[*rows, ("Everything else", "", "", _tenths(tenths[-1]))],
        guide="Add up the points. Then find the total below.",
        lookup=list(zip(ranges, model.labels.actions, strict=True)),
    )
    total = tenths.sum() / 10
    return sheet, None if (total + model.shift) % 1 == 0 else int(model.decide(np.array([[total]]))[0])


def _logistic_sheet(model: Logistic, state: np.ndarray) -> tuple[Worksheet, int | None]:
    largest, tenths = _terms(model, state)
    sheet = Worksheet(
        header=(
            "Action",
            *(f"{model.labels.features[f]} = {number_text(state[f])}" for f in largest),
            "Everything else",
        ),
        rows=[(name, *map(_tenths, row)) for name, row in zip(model.sum_names(), tenths, strict=True)],
        guide="Each measure gives points to each action. The action whose row adds up highest is taken.",
    )
    totals = tenths.sum(axis=1)
    return sheet, None if (totals == totals.max()).sum() > 1 else int(model.decide(totals[None])[0])


def worksheet(surrogate: Surrogate, state: np.ndarray) -> tuple[Worksheet, int | None]:
    """The answer is None when the numbers on screen tie, so that hidden digits would decide."""
    if isinstance(surrogate, Tree):
        return _tree_sheet(surrogate, state)
    if isinstance(surrogate, Linear):
        return _linear_sheet(surrogate, state)
    if isinstance(surrogate, Logistic):
        return _logistic_sheet(surrogate, state)
    raise SilverError(f"A {surrogate.kind} surrogate has no display for participants. Choose a tree or a regression.")
