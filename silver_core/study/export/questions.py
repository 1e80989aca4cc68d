"""The exported rows and columns for the researcher's own questions, and every wording that each has had."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from silver_core.study.delivery.plans import Walk
from silver_core.study.delivery.values import ticked
from silver_core.study.design.definition import MOMENTS, Definition
from silver_core.study.design.items import Item
from silver_core.study.store import Value

Row = dict[str, Any]
Column = tuple[str, str]
"""A type and a description."""


@dataclass(frozen=True)
class ItemWording:
    """One form of an item, and the versions of the study that asked it so."""

    item: Item
    moment: str
    number: int
    versions: list[int]


def wordings(definitions: Sequence[Definition]) -> dict[str, list[ItemWording]]:
    """By item id, given the definitions from version 1 on. Making an item optional does not reword it."""
    found: dict[str, list[ItemWording]] = {}
    for version, definition in enumerate(definitions, 1):
        for moment in MOMENTS:
            for asked in getattr(definition, moment):
                item = asked.model_copy(update={"required": True})
                known = found.setdefault(item.id, [])
                same = next((old for old in known if (old.item, old.moment) == (item, moment)), None)
                if same:
                    same.versions.append(version)
                else:
                    known.append(ItemWording(item, moment, len(known) + 1, [version]))
    return found


def wording_number(known: Mapping[str, Sequence[ItemWording]], item: str, version: int) -> int:
    return next((wording.number for wording in known.get(item, ()) if version in wording.versions), 1)


def rating_cells(item: Item, stored: Value) -> Row:
    return {
        "item": item.id,
        "value": item.value(int(stored)),
        "scale": len(item.points),
        "questionnaire": item.scale,
        "subscale": item.subscale,
        "reverse": item.reverse,
    }


def _stem(item: Item, block: int | None) -> str:
    """No id holds a dot, so no suffix can make another item's column."""
    return f"q_{item.id}" if block is None else f"q_{item.id}.block{block}"


def _cells(item: Item, stem: str, stored: Value | None) -> Row:
    if item.kind != "multiple":
        return {stem: stored}
    numbers = ticked(str(stored)) if stored else []
    cells: Row = {f"{stem}.{number}": number in numbers for number in range(1, len(item.options) + 1)}
    return {stem: "; ".join(item.options[number - 1] for number in numbers) or None, **cells}


def answer_cells(walk: Walk) -> Row:
    """One participant's answers to the questions that are not ratings."""
    cells: Row = {}
    for step in walk.done:
        for item in step.items if step.task in ("background", "questions") else ():
            if not item.is_rating:
                cells |= _cells(item, _stem(item, step.number), walk.given[step.id].get(item.id))
    return cells


def _dated(text: str, wording: ItemWording, others: Sequence[ItemWording]) -> str:
    if len(others) == 1:
        return text
    return f"[version{'s' * (len(wording.versions) > 1)} {', '.join(map(str, wording.versions))}] {text}"


def _columns(item: Item, block: int | None) -> Iterator[tuple[str, Column]]:
    stem = _stem(item, block)
    when = "" if block is None else f" (asked after the participant's condition number {block})"
    yield stem, ("number" if item.kind == "number" else "text", f"Answer to: {item.prompt}{when}")
    if item.kind == "multiple":
        for number, label in enumerate(item.options, 1):
            yield f"{stem}.{number}", ("integer", f"1 when “{label}” was chosen for: {item.prompt}{when}")


def answer_columns(definitions: Sequence[Definition]) -> dict[str, Column]:
    """The codebook's entries for `answer_cells`."""
    columns: dict[str, Column] = {}
    for forms in wordings(definitions).values():
        for wording in (form for form in forms if not form.item.is_rating):
            most_blocks = max(definitions[version - 1].blocks for version in wording.versions)
            blocks = range(1, most_blocks + 1) if wording.moment == "after_each" else [None]
            for block in blocks:
                for name, (kind, text) in _columns(wording.item, block):
                    earlier_kind, earlier_text = columns.get(name, (kind, ""))
                    description = f"{earlier_text} {_dated(text, wording, forms)}".strip()
                    columns[name] = (kind if kind == earlier_kind else "text", description)
    return columns


def rating_key(definitions: Sequence[Definition]) -> str:
    """Each rating's question and ends, in every wording, to follow the description of `item`."""
    parts = []
    for forms in wordings(definitions).values():
        for wording in (form for form in forms if form.item.is_rating):
            item = wording.item
            first, *_, last = item.options or ("", "")
            ends = f"{item.points[0]} {first}".strip() + f", {item.points[-1]} {last}".rstrip()
            parts.append(" " + _dated(f"{item.id}: {item.prompt} ({ends})", wording, forms))
    return "".join(parts)


def item_rows(definitions: Sequence[Definition]) -> Iterator[Row]:
    """One row for each item of each version."""
    known = wordings(definitions)
    for version, definition in enumerate(definitions, 1):
        for moment, when in MOMENTS.items():
            for item in getattr(definition, moment):
                yield dict(item) | {
                    "version": version,
                    "item": item.id,
                    "wording": wording_number(known, item.id, version),
                    "asked": when.lower(),
                    "intro": item.intro or None,
                    "options": json.dumps(item.options, ensure_ascii=False) if item.options else None,
                    "values": json.dumps(list(item.points)) if item.kind == "likert" else None,
                    "low": item.lowest if item.is_rating else item.low,
                    "high": item.highest if item.is_rating else item.high,
                    "questionnaire": item.scale,
                }
