"""Conditions on concepts, as a person would say them."""

import math
from collections.abc import Sequence

import numpy as np

from silver_core.concepts.inputs import Column
from silver_core.phrasing import listed


def just_below(value: float) -> float:
    """Trees only ask "at most". To be less than a value is to be at most this."""
    return math.nextafter(value, -math.inf)


def limit_of(threshold: float) -> tuple[str, bool]:
    """A threshold as it was written, and whether that number itself lies on the low side. It undoes `just_below`."""
    next_up = math.nextafter(threshold, math.inf) + 0.0
    included = len(repr(threshold)) <= len(repr(next_up))
    text = np.format_float_positional(threshold if included else next_up, trim="-")
    return text.replace("-", "−"), included


def _bound(column: Column, threshold: float, above: bool, with_unit: bool = True) -> str:
    limit, included = limit_of(threshold)
    words = ("more than" if included else "at least") if above else ("at most" if included else "less than")
    unit = column.unit if with_unit else ""
    if limit == "1" and "/" not in unit:
        unit = unit.removesuffix("s")
    return f"{words} {limit} {unit}".strip()


def _statement(column: Column, amount: str) -> str:
    return column.phrase.replace("{}", amount) if column.phrase else f"{column.name} is {amount}"


def side_words(column: Column, threshold: float, above: bool) -> str:
    """That the column is above the threshold, or at most it."""
    if column.kind == "flag":
        return column.name if above else column.opposite or f"“{column.name}” is false"
    for cut in column.cuts:
        if cut.threshold == threshold:
            return cut.above if above else cut.at_most
    return _statement(column, _bound(column, threshold, above))


def range_words(column: Column, above: float, at_most: float) -> list[str]:
    """That the column is above one limit and at most the other. An infinite limit goes unsaid."""
    if column.kind == "number" and not column.cuts and math.isfinite(above) and math.isfinite(at_most):
        lower = _bound(column, above, True, with_unit=False)
        return [_statement(column, f"{lower} but {_bound(column, at_most, False)}")]
    limits = ((above, True), (at_most, False))
    return [side_words(column, limit, side) for limit, side in limits if math.isfinite(limit)]


def _clause(subject: str, rests: list[str]) -> str:
    """After "no truck is", an "and" would deny only that one truck does both."""
    return subject + listed(rests, " or " if subject.startswith("no ") else " and ")


def joined(statements: Sequence[str]) -> str:
    """One clause of them all. Those about one subject share it: "she is in the top half and heading left"."""
    said: dict[str, list[str]] = {}
    for statement in statements:
        subject, verb, rest = statement.partition(" is ")
        said.setdefault(subject + verb, []).append(rest)
    for rests in said.values():
        # Denials go last, or a reader would carry their "not" over to what follows.
        rests.sort(key=lambda rest: rest.startswith(("no ", "not ")))
    return listed([_clause(subject, rests) for subject, rests in said.items()], ", and ")
