"""A researcher's unsaved edits to one study. They last from view to view, and are saved whole or not at all."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import streamlit as st

from silver_core.errors import SilverError
from silver_core.study.design.definition import MOMENTS, Definition
from silver_core.study.design.trials import Version, freeze
from silver_core.study.study import Study
from silver_core.ui.state import key_for

Place = tuple[str | int, ...]
"""Where a value lies in a definition, such as `("conditions", 0, "name")`."""


def _differences(one: Any, other: Any, place: Place = ()) -> Iterator[Place]:
    """A list differs as a whole, since its positions mean nothing once a row is added or removed."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for name in one:
            yield from _differences(one[name], other[name], (*place, name))
    elif one != other:
        yield place


def _at(values: Any, place: Place) -> Any:
    for part in place:
        values = values[part]
    return values


def _holds(values: Any, place: Place) -> bool:
    return not place or (place[0] in values and _holds(values[place[0]], place[1:]))


def _overlap(one: Place, other: Place) -> Place | None:
    """The wider of two places, if it holds the other."""
    wider, narrower = sorted((one, other), key=len)
    return wider if narrower[: len(wider)] == wider else None


def place_name(place: Place) -> str:
    if place[0] in MOMENTS:
        return f"questions {MOMENTS[str(place[0])].lower()}"
    return ": ".join(str(part).replace("_", " ") for part in place)


class Draft:
    """The definition as plain JSON values, which need not be valid until they are saved."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.conflicts: list[Place] = []
        """What was changed both here and elsewhere."""
        self._saved = self._stored()
        self._values = deepcopy(self._saved)
        self._redrawn = 0
        self._frozen: tuple[Definition, Version] | None = None

    @classmethod
    def of(cls, study: Study) -> "Draft":
        """This session's draft of the study, with whatever has since been saved elsewhere."""
        key = key_for(study, "draft")
        if key not in st.session_state:
            st.session_state[key] = cls(study)
        draft: Draft = st.session_state[key]
        draft.study = study
        draft._catch_up()
        return draft

    def _stored(self) -> dict[str, Any]:
        return self.study.version().definition.model_dump(mode="json")

    def _catch_up(self) -> None:
        stored = self._stored()
        if stored == self._saved:
            return
        mine, edited = self._values, self.edited
        theirs = list(_differences(self._saved, stored))
        self._saved = stored
        self._values = deepcopy(stored)
        for place in edited:
            shared = [wider for other in theirs if (wider := _overlap(place, other))]
            place = min([place, *shared], key=len)
            if shared and _at(mine, place) != _at(stored, place) and place not in self.conflicts:
                self.conflicts.append(place)
            self.put(place, _at(mine, place))
        self._redraw()

    def _redraw(self) -> None:
        """Have every widget start again from the draft."""
        self._redrawn += 1
        self.conflicts = [
            place for place in self.conflicts if _holds(self._values, place) and _holds(self._saved, place)
        ]

    @property
    def edited(self) -> list[Place]:
        return list(_differences(self._saved, self._values))

    def get(self, *place: str | int) -> Any:
        return deepcopy(_at(self._values, place))

    def saved(self, *place: str | int) -> Any:
        return deepcopy(_at(self._saved, place))

    def key(self, *place: object) -> str:
        """The key of a widget that shows part of the draft. It changes when the draft does behind its back."""
        return key_for(self.study, "draft", self._redrawn, *place)

    def put(self, place: Place, value: Any) -> None:
        """For a widget's own change, which it already shows."""
        _at(self._values, place[:-1])[place[-1]] = value

    def replace(self, place: Place, value: Any) -> None:
        """For any other change, such as a row added. Use it in a button's `on_click`, or rerun after it."""
        self.put(place, value)
        self._redraw()

    def append(self, place: Place, row: Any) -> None:
        self.replace(place, [*self.get(*place), row])

    def remove(self, place: Place, index: int) -> None:
        rows = self.get(*place)
        self.replace(place, rows[:index] + rows[index + 1 :])

    def load(self, definition: Definition) -> None:
        self._values = definition.model_dump(mode="json")
        self._redraw()

    def definition(self) -> Definition:
        """Raises `SilverError` while the edits are not a valid study."""
        return Definition.parse(self._values, "the study")

    def version(self) -> Version:
        """The study as participants would meet it, were the edits saved."""
        if not self.edited:
            return self.study.version()
        definition = self.definition()
        if self._frozen is None or self._frozen[0] != definition:
            self._frozen = definition, freeze(definition, self.study.materials)
        return self._frozen[1]

    def settle(self, place: Place, keep_mine: bool) -> None:
        self.conflicts = [other for other in self.conflicts if other != place]
        if not keep_mine:
            self.replace(place, self.saved(*place))

    def discard(self) -> None:
        self.conflicts = []
        self._saved = self._stored()
        self._values = deepcopy(self._saved)
        self._redraw()

    def save(self) -> int:
        """Store the edits, and return the version that holds them."""
        self._catch_up()
        if self.conflicts:
            places = ", ".join(map(place_name, self.conflicts))
            raise SilverError(f"Not saved: this was changed elsewhere too ({places}). Choose which to keep first.")
        number = self.study.revise(self.definition())
        self.discard()
        return number
