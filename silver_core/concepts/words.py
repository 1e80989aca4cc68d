"""Conditions on concepts, as a person would say them."""

import math
from collections.abc import Callable, Sequence

from silver_core.concepts.inputs import Column

NumberText = Callable[[float], str]


def _amount(column: Column, value: float, text: NumberText) -> str:
    unit = column.unit
    if value == 1 and "/" not in unit:
        unit = unit.replace("lives", "life").removesuffix("s")
    return f"{text(value)} {unit}".strip()


def _statement(column: Column, amount: str) -> str:
    return column.phrase.replace("{}", amount) if column.phrase else f"{column.name} is {amount}"


def side_words(column: Column, threshold: float, above: bool, text: NumberText) -> str:
    """That the column is above the threshold, or at most it."""
    if column.kind == "flag":
        return column.name if above else column.opposite or f"“{column.name}” is false"
    for cut in column.cuts:
        if cut.threshold == threshold:
            return cut.above if above else cut.at_most
    return _statement(column, f"{'more than' if above else 'at most'} {_amount(column, threshold, text)}")


def range_words(column: Column, above: float, at_most: float, text: NumberText) -> list[str]:
    """That the column is above one limit and at most the other. An infinite limit goes unsaid."""
    if column.kind == "number" and not column.cuts and math.isfinite(above) and math.isfinite(at_most):
        return [_statement(column, f"more than {text(above)} but at most {_amount(column, at_most, text)}")]
    limits = ((above, True), (at_most, False))
    return [side_words(column, limit, side, text) for limit, side in limits if math.isfinite(limit)]


def _listed(parts: Sequence[str], last: str) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])}{last}{parts[-1]}"


def joined(statements: Sequence[str]) -> str:
    """One clause of them all. Those about one subject share it: "she is in the top half and heading left"."""
    said: dict[str, list[str]] = {}
    for statement in statements:
        subject, verb, rest = statement.partition(" is ")
        said.setdefault(subject + verb, []).append(rest)
    return _listed([subject + _listed(rests, " and ") for subject, rests in said.items()], ", and ")
