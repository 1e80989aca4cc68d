"""A researcher's unsaved edits to one study. They last from view to view, and are saved whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any
from uuid import uuid4

import streamlit as st

from silver_core.errors import SilverError
from silver_core.study.design.definition import MOMENTS, Definition
from silver_core.study.design.trials import Version
from silver_core.study.managing import editing
from silver_core.study.study import Study
from silver_core.ui.state import key_for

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


def _with_identities(value: Any, before: Any = None) -> Any:
    """The value with a `DraftRow` for each row. A row inherits the identity of its namesake in `before`."""
    if isinstance(value, dict):
        return {name: _with_identities(part, (before or {}).get(name)) for name, part in value.items()}
    if isinstance(value, list) and all(isinstance(row, dict) for row in value):
        identities = {_row_name(row): row.identity for row in before or ()}
        return [DraftRow(deepcopy(row), identities.pop(_row_name(row), None)) for row in value]
    return deepcopy(value)


def _differences(one: Any, other: Any, place: Place = ()) -> Iterator[Place]:
    """The places where two definitions differ. A list differs as a whole, since saved rows have no identities."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for name in one:
            yield from _differences(one[name], other[name], (*place, name))
    elif one != other:
        yield place


def _index(rows: Sequence[DraftRow], identity: str) -> int:
    for index, row in enumerate(rows):
        if row.identity == identity:
            return index
    raise RowRemoved(identity)


def _at(values: Any, place: Place) -> Any:
    for part in place:
        values = values[_index(values, part) if isinstance(values, list) else part]
    return values


def _holds(values: Any, place: Place) -> bool:
    return not place or (place[0] in values and _holds(values[place[0]], place[1:]))


def _overlap(one: Place, other: Place) -> Place | None:
    """The wider of two places, if it holds the other."""
    wider, narrower = sorted((one, other), key=len)
    return wider if narrower[: len(wider)] == wider else None


def place_name(place: Place) -> str:
    """What the researcher reads for a place that is outside any row, such as "texts: consent"."""
    if place[0] in MOMENTS:
        return f"questions {MOMENTS[place[0]].lower()}"
    return ": ".join(part.replace("_", " ") for part in place)


class Draft:
    """The definition as plain JSON values, which need not be valid until they are saved.

    Args:
        study: The study whose latest version the draft starts from.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.conflicts: list[Place] = []
        """What was changed both here and elsewhere."""
        self._saved = self._stored()
        self._values = _with_identities(self._saved)
        self._redrawn = 0
        self._frozen: tuple[Definition, Version] | None = None

    @classmethod
    def of(cls, study: Study) -> "Draft":
        """This browser session's draft of `study`, merged with whatever has since been saved elsewhere."""
        key = key_for(study, "draft")
        if key not in st.session_state:
            st.session_state[key] = cls(study)
        draft: Draft = st.session_state[key]
        draft.study = study
        draft._merge(draft._stored())
        return draft

    def _stored(self) -> dict[str, Any]:
        return self.study.version().definition.model_dump(mode="json")

    def _merge(self, stored: dict[str, Any]) -> None:
        """Lay the unsaved edits over the stored definition, and note where both have changed the same setting."""
        if stored == self._saved:
            return
        mine, edited = self._values, self.edited
        theirs = list(_differences(self._saved, stored))
        self._saved = stored
        self._values = _with_identities(stored, mine)
        for place in edited:
            shared = [wider for other in theirs if (wider := _overlap(place, other))]
            place = min([place, *shared], key=len)
            if shared and _at(mine, place) != _at(stored, place) and place not in self.conflicts:
                self.conflicts.append(place)
            self.put(place, _at(mine, place))
        self.redraw()

    def redraw(self) -> None:
        """Reset every widget to the draft's value. Call it after changing a value that another widget shows."""
        self._redrawn += 1
        self.conflicts = [
            place for place in self.conflicts if _holds(self._values, place) and _holds(self._saved, place)
        ]

    @property
    def edited(self) -> list[Place]:
        """The places where the draft differs from the saved definition."""
        return list(_differences(self._saved, self._values))

    def get(self, *place: str) -> Any:
        """A copy of the draft's value at `place`. The rows of a list come as `DraftRow`s."""
        return deepcopy(_at(self._values, place))

    def saved(self, *place: str) -> Any:
        """A copy of the saved value at `place`, which must be outside any row."""
        return deepcopy(_at(self._saved, place))

    def key(self, *parts: object) -> str:
        """The key of a widget that shows part of the draft, told from the others by `parts`. `redraw` changes it."""
        return key_for(self.study, "draft", self._redrawn, *parts)

    def put(self, place: Place, value: Any) -> None:
        """Set the setting at `place` to `value`. An edit to a row that has been removed is dropped."""
        with suppress(RowRemoved):
            _at(self._values, place[:-1])[place[-1]] = value

    def rows(self, place: Place, identities: Sequence[str]) -> list[DraftRow]:
        """Copies of the rows of the list at `place` that have these `identities` and are still there."""
        return [deepcopy(row) for row in _at(self._values, place) if row.identity in identities]

    def insert(self, place: Place, rows: Sequence[DraftRow], after: str | None = None) -> None:
        """Add rows to a list, or move them if it holds them already. Doing so twice is the same as doing so once.

        Args:
            place: The list.
            rows: What to add or move.
            after: The identity of the row that they follow. None, or a removed row, puts them at the end.
        """
        self.remove(place, [row.identity for row in rows])
        held = _at(self._values, place)
        index = next((index + 1 for index, row in enumerate(held) if row.identity == after), len(held))
        held[index:index] = deepcopy(rows)

    def update(self, place: Place, row: DraftRow) -> None:
        """Put `row` in place of the one with its identity in the list at `place`, if that is still there."""
        self.put(place, [row if held.identity == row.identity else held for held in _at(self._values, place)])
        self.redraw()

    def remove(self, place: Place, identities: Sequence[str]) -> None:
        """Remove the rows with these `identities` from the list at `place`, if they are still there."""
        self.put(place, [row for row in _at(self._values, place) if row.identity not in identities])

    def load(self, definition: Definition) -> None:
        """Replace every value with those of `definition`, without saving."""
        self._values = _with_identities(definition.model_dump(mode="json"), self._values)
        self.redraw()

    def definition(self) -> Definition:
        """The draft as a validated definition. Raises `SilverError` while the edits are not a valid study."""
        return Definition.parse(self._values, "the study")

    def version(self) -> Version:
        """The study as participants would meet it, were the edits saved."""
        if not self.edited:
            return self.study.version()
        definition = self.definition()
        if self._frozen is None or self._frozen[0] != definition:
            self._frozen = definition, self.study.frozen(definition)
        return self._frozen[1]

    def settle(self, place: Place, keep_mine: bool) -> None:
        """Resolve the conflict at `place`: keep the draft's value if `keep_mine`, or else take the saved one."""
        self.conflicts = [other for other in self.conflicts if other != place]
        if not keep_mine:
            self.put(place, _with_identities(self.saved(*place), self.get(*place)))
            self.redraw()

    def discard(self) -> None:
        """Drop every unsaved edit."""
        self.conflicts = []
        self._saved = self._stored()
        self._values = _with_identities(self._saved, self._values)
        self.redraw()

    def save(self) -> int:
        """Store the edits, and return the number of the version that holds them."""
        with editing(self.study) as latest:
            self._merge(latest.model_dump(mode="json"))
            if self.conflicts:
                places = ", ".join(map(place_name, self.conflicts))
                raise SilverError(f"Not saved: this was changed elsewhere too ({places}). Choose which to keep first.")
            number = self.study.revise(self.definition())
        self.discard()
        return number
