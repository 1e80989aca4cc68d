"""A researcher's unsaved edits to one study. They last from view to view, and are saved whole or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import streamlit as st
from pydantic import ValidationError

from silver_core.errors import SilverError
from silver_core.files.validation import SettingError, setting_errors
from silver_core.phrasing import listed
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import NotPrepared
from silver_core.study.design.trials import Version
from silver_core.study.managing import editing
from silver_core.study.study import Study
from silver_core.ui.builder.history import History
from silver_core.ui.builder.labels import Field, field_at
from silver_core.ui.builder.places import (
    DraftRow,
    Place,
    RowRemoved,
    at,
    differences,
    holds,
    overlap,
    place_of,
    with_identities,
)
from silver_core.ui.state import key_for

MOST_NAMED = 3


@dataclass(frozen=True)
class Problem:
    """Why a draft cannot be saved, in the page's words. `field` is None where no one setting is to blame."""

    field: Field | None
    text: str
    needs_preparing: bool = False

    def __str__(self) -> str:
        return f"{self.field.trail}: {self.text}" if self.field else self.text


class InvalidDraft(SilverError):
    """The edits are not a study that could be run."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        super().__init__(" ".join(map(str, self.problems)))


class Draft:
    """The definition as plain JSON values, which need not be valid until they are saved.

    Args:
        study: The study whose latest version the draft starts from.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.conflicts: list[Place] = []
        """What was changed both here and elsewhere."""
        self.shows_problems = False
        """Whether they are listed. That waits until they have been in the way, so that typing is not scolded."""
        self._saved = self._stored()
        self._values = with_identities(self._saved)
        self._history = History(self._values)
        self._redrawn = 0
        self._frozen: tuple[Definition, Version] | None = None

    @classmethod
    def of(cls, study: Study) -> "Draft":
        """This browser session's draft of `study`, merged with whatever has since been saved elsewhere.

        All that one click has changed since the last call becomes one step to undo.
        """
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
        self._history.record(self._values)
        if stored == self._saved:
            return
        mine, edited = self._values, self.edited
        theirs = list(differences(self._saved, stored))
        self._saved = stored
        self._values = with_identities(stored, mine)
        for place in edited:
            shared = [wider for other in theirs if (wider := overlap(place, other))]
            place = min([place, *shared], key=len)
            if shared and at(mine, place) != at(stored, place) and place not in self.conflicts:
                self.conflicts.append(place)
            self.put(place, at(mine, place))
        self._history.accept(self._values, theirs)
        self.redraw()

    def redraw(self) -> None:
        """Reset every widget to the draft's value. Call it after changing a value that another widget shows."""
        self._redrawn += 1
        self.conflicts = [place for place in self.conflicts if holds(self._values, place) and holds(self._saved, place)]

    @property
    def edited(self) -> list[Place]:
        """The places where the draft differs from the saved definition."""
        return list(differences(self._saved, self._values))

    def get(self, *place: str) -> Any:
        """A copy of the draft's value at `place`. The rows of a list come as `DraftRow`s."""
        return deepcopy(at(self._values, place))

    def saved(self, *place: str) -> Any:
        """A copy of the saved value at `place`, which must be outside any row."""
        return deepcopy(at(self._saved, place))

    def field(self, *place: str) -> Field:
        """How the page shows the setting at `place`."""
        return field_at(self._values, self.study.materials, place)

    def setting_label(self, name: str) -> str:
        """The top-level setting with this `name`, as a sentence quotes it."""
        return self.named([(name,)])

    def named(self, places: Sequence[Place]) -> str:
        """The labels of the first few `places`, as a phrase."""
        return listed(dict.fromkeys(f"“{self.field(*place).name}”" for place in places), most=MOST_NAMED)

    def key(self, *parts: object) -> str:
        """The key of a widget that shows part of the draft, told from the others by `parts`. `redraw` changes it."""
        return key_for(self.study, "draft", self._redrawn, *parts)

    def put(self, place: Place, value: Any) -> None:
        """Set the setting at `place` to `value`. An edit to a row that has been removed is dropped."""
        with suppress(RowRemoved):
            at(self._values, place[:-1])[place[-1]] = value

    def fill(self, place: Place, value: Any) -> None:
        """Like `put`, for a default that the page supplies as it is drawn, which is undone with the last edit."""
        self._history.record(self._values)
        self.put(place, value)
        self._history.extend(self._values)

    def rows(self, place: Place, identities: Sequence[str]) -> list[DraftRow]:
        """Copies of the rows of the list at `place` that have these `identities` and are still there."""
        return [deepcopy(row) for row in at(self._values, place) if row.identity in identities]

    def insert(self, place: Place, rows: Sequence[DraftRow], after: str | None = None) -> None:
        """Add rows to a list, or move them if it holds them already. Doing so twice is the same as doing so once.

        Args:
            place: The list.
            rows: What to add or move.
            after: The identity of the row that they follow. None, or a removed row, puts them at the end.
        """
        self.remove(place, [row.identity for row in rows])
        held = at(self._values, place)
        index = next((index + 1 for index, row in enumerate(held) if row.identity == after), len(held))
        held[index:index] = deepcopy(rows)

    def update(self, place: Place, row: DraftRow) -> None:
        """Put `row` in place of the one with its identity in the list at `place`, if that is still there."""
        self.put(place, [row if held.identity == row.identity else held for held in at(self._values, place)])
        self.redraw()

    def remove(self, place: Place, identities: Sequence[str]) -> None:
        """Remove the rows with these `identities` from the list at `place`, if they are still there."""
        self.put(place, [row for row in at(self._values, place) if row.identity not in identities])

    def load(self, definition: Definition) -> None:
        """Replace every value with those of `definition`, without saving."""
        self._values = with_identities(definition.model_dump(mode="json"), self._values)
        self.redraw()

    def _problem(self, error: SettingError) -> Problem:
        place = place_of(self._values, error.at)
        return Problem(
            self.field(*place) if place else None, f"{error.in_form.rstrip('.')}.", isinstance(error, NotPrepared)
        )

    @contextmanager
    def _in_own_words(self) -> Iterator[None]:
        """Turn a refusal of the values, which names stored keys, into one that names the page's fields."""
        try:
            yield
        except ValidationError as error:
            raise InvalidDraft([self._problem(one) for one in setting_errors(error)]) from None
        except SettingError as error:
            raise InvalidDraft([self._problem(error)]) from None
        except SilverError as error:
            raise InvalidDraft([Problem(None, str(error))]) from None

    def definition(self, **replaced: Any) -> Definition:
        """The draft, with any settings `replaced`, as a definition. Raises `InvalidDraft` if it is not a valid one."""
        with self._in_own_words():
            return Definition.model_validate(self._values | replaced)

    def version(self) -> Version:
        """The study as participants would meet it, were the edits saved."""
        if not self.edited:
            return self.study.version()
        definition = self.definition()
        if self._frozen is None or self._frozen[0] != definition:
            with self._in_own_words():
                self._frozen = definition, self.study.frozen(definition)
        return self._frozen[1]

    def problems(self) -> list[Problem]:
        """All that is known to keep the edits from being saved."""
        try:
            self.version()
        except InvalidDraft as error:
            return error.problems
        return []

    def is_refused(self, place: Place) -> bool:
        """Whether the setting at `place`, or a part of it, makes the definition invalid. No trials are drawn."""
        try:
            self.definition()
        except InvalidDraft as error:
            return any(problem.field and overlap(place, problem.field.place) for problem in error.problems)
        return False

    def undo(self) -> list[Place]:
        """Take back the last edit, even one that has been saved, and return the places that change."""
        places = self._history.undo(self._values)
        self.redraw()
        return places

    def redo(self) -> list[Place]:
        """Make the last undone edit again, and return the places that change."""
        places = self._history.redo(self._values)
        self.redraw()
        return places

    def settle(self, place: Place, keep_mine: bool) -> None:
        """Resolve the conflict at `place`: keep the draft's value if `keep_mine`, or else take the saved one."""
        self.conflicts = [other for other in self.conflicts if other != place]
        if not keep_mine:
            self.put(place, with_identities(self.saved(*place), self.get(*place)))
            self.redraw()

    def discard(self) -> None:
        """Drop every unsaved edit. That too can be undone."""
        self._history.record(self._values)
        self.conflicts, self.shows_problems = [], False
        self._saved = self._stored()
        self._values = with_identities(self._saved, self._values)
        self.redraw()

    def save(self) -> int:
        """Store the edits, and return the number of the version that holds them."""
        with editing(self.study) as latest:
            self._merge(latest.model_dump(mode="json"))
            if self.conflicts:
                remedy = "Choose which to keep, at the top of the Builder."
                raise SilverError(f"Not saved: this was changed elsewhere too ({self.named(self.conflicts)}). {remedy}")
            with self._in_own_words():
                number = self.study.revise(Definition.model_validate(self._values))
        self.discard()
        self._history.accept(self._values)
        return number
