"""Finding one's way in a definition that is held as plain JSON values."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any
from uuid import uuid4

from silver_core.files.validation import Location

Place = tuple[str, ...]
"""Where a value lies in a definition, such as `("conditions", row.identity, "name")`."""


class DraftRow(dict[str, Any]):
    """One row of a list, such as a condition or a question, which compares and saves as a plain dict.

    A click can arrive after the list has changed, so widgets name a row by its identity, never by its position.

    Args:
        settings: The row's values.
        identity: That of the row which this one replaces. A new row gets a new one.
    """

    def __init__(self, settings: dict[str, Any], identity: str | None = None) -> None:
        super().__init__(settings)
        self.identity = identity or uuid4().hex


class RowRemoved(LookupError):
    """A place names a row that is no longer in its list."""


def _row_name(row: dict[str, Any]) -> str | None:
    return row.get("id", row.get("name"))


def _is_rows(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def with_identities(value: Any, before: Any = None) -> Any:
    """The `value` with a `DraftRow` for each row. A row inherits the identity of its namesake in `before`."""
    if isinstance(value, dict):
        return {name: with_identities(part, (before or {}).get(name)) for name, part in value.items()}
    if _is_rows(value):
        identities = {_row_name(row): row.identity for row in before or ()}
        return [DraftRow(deepcopy(row), identities.pop(_row_name(row), None)) for row in value]
    return deepcopy(value)


def differences(one: Any, other: Any, place: Place = ()) -> Iterator[Place]:
    """The places where two definitions differ. A list differs as a whole, since saved rows have no identities."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for name in one:
            yield from differences(one[name], other[name], (*place, name))
    elif one != other:
        yield place


def narrowed(place: Place, old: Any, new: Any) -> Place:
    """Within a `place` whose value went from `old` to `new`, the first row or setting that appeared or changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        return next(((*place, name) for name in (*new, *old) if old.get(name) != new.get(name)), place)
    if _is_rows(old) and _is_rows(new):
        before = {row.identity: row for row in old}
        for row in new:
            if row.identity not in before:
                return (*place, row.identity)
            if row != before[row.identity]:
                return narrowed((*place, row.identity), before[row.identity], row)
    return place


def position(rows: Sequence[DraftRow], identity: str) -> int:
    """Where among `rows` the one with this `identity` stands. Raises `RowRemoved` if none has it."""
    for index, row in enumerate(rows):
        if row.identity == identity:
            return index
    raise RowRemoved(identity)


def at(values: Any, place: Place) -> Any:
    """What `values` hold at `place`, and not a copy of it."""
    for part in place:
        values = values[position(values, part) if isinstance(values, list) else part]
    return values


def holds(values: Any, place: Place) -> bool:
    """Whether `values` have the `place`, which is outside any row."""
    return not place or (place[0] in values and holds(values[place[0]], place[1:]))


def overlap(one: Place, other: Place) -> Place | None:
    """The wider of two places, if it holds the other."""
    wider, narrower = sorted((one, other), key=len)
    return wider if narrower[: len(wider)] == wider else None


def place_of(values: Any, location: Location) -> Place:
    """The place in `values` of a validator's `location`. One box holds a whole list of texts or numbers."""
    place: list[str] = []
    for part in location:
        if isinstance(part, int) and _is_rows(values):
            values = values[part]
            place.append(values.identity)
        elif isinstance(part, str) and isinstance(values, dict):
            values = values.get(part)
            place.append(part)
        else:
            break
    return tuple(place)
