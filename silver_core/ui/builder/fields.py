"""Widgets that each show one value of a draft, and write it back as soon as it changes.

They write in a callback, so an edit is kept even when the click that ends it hides the widget. All take the same
first arguments: the `draft`, and the `place` of the value in it (a name alone for a top-level setting), by which
`labels` has its label. Further keyword arguments go to Streamlit's widget.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.places import DraftRow, Place
from silver_core.ui.widgets import section


def _place(place: str | Place) -> Place:
    return (place,) if isinstance(place, str) else place


def label(draft: Draft, place: str | Place) -> str:
    """The label of the widget for a value of `draft`, as Markdown."""
    return draft.field(*_place(place)).markdown


def heading(draft: Draft, place: str | Place, help_text: str | None = None) -> DeltaGenerator:
    """Begin the section for a list or a table. A message that leads to it points out the returned container."""
    area = st.container(key=draft.key(*_place(place)))
    with area:
        section(label(draft, place), help_text)
    return area


def bound(draft: Draft, place: str | Place, read: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
    """Tie any widget to a value of the draft.

    Args:
        draft: What the widget edits.
        place: Where the value lies.
        read: Turns the widget's value into the definition's.

    Returns:
        The widget's `key` and `on_change` arguments.
    """
    key = draft.key(*_place(place))
    return {"key": key, "on_change": lambda: draft.put(_place(place), read(st.session_state[key]))}


def line(draft: Draft, place: str | Place, **options: Any) -> None:
    """A box for one line of text."""
    st.text_input(label(draft, place), draft.get(*_place(place)), **bound(draft, place), **options)


def prose(draft: Draft, place: str | Place, **options: Any) -> None:
    """A box for paragraphs, which grows with them."""
    st.text_area(label(draft, place), draft.get(*_place(place)), height="content", **bound(draft, place), **options)


def number(draft: Draft, place: str | Place, least: float | None, most: float | None, **options: Any) -> None:
    """A box for a number from `least` to `most`. None is no limit."""
    st.number_input(label(draft, place), least, most, draft.get(*_place(place)), **bound(draft, place), **options)


def switch(draft: Draft, place: str | Place, **options: Any) -> None:
    """A checkbox."""
    st.checkbox(label(draft, place), draft.get(*_place(place)), **bound(draft, place), **options)


def choice(draft: Draft, place: str | Place, choices: Mapping[Any, str], radio: bool = False, **options: Any) -> None:
    """A drop-down list, or with `radio` a set of radio buttons. `choices` maps each value to its label."""
    by_label = {text: value for value, text in choices.items()}
    current = draft.get(*_place(place))
    index = list(choices).index(current) if current in choices else None
    widget: Any = st.radio if radio else st.selectbox
    widget(label(draft, place), list(by_label), index, **bound(draft, place, by_label.get), **options)


def several(draft: Draft, place: str | Place, choices: Mapping[Any, str], **options: Any) -> None:
    """A box for any number of values. `choices` maps each value to its label."""
    current = [value for value in draft.get(*_place(place)) if value in choices]
    st.multiselect(label(draft, place), list(choices), current, choices.__getitem__, **bound(draft, place), **options)


def remove_button(draft: Draft, place: Place, row: DraftRow, **options: Any) -> None:
    """A button that removes `row` from the list at `place`."""
    key = draft.key(*place, row.identity, "remove")
    st.button("Remove", key=key, type="tertiary", on_click=draft.remove, args=(place, [row.identity]), **options)


def add_button(draft: Draft, place: Place, words: str, settings: dict[str, Any], **options: Any) -> None:
    """A button that adds a row with these `settings` to the end of the list at `place`."""
    key, rows = draft.key(*place, "add", words), [DraftRow(settings)]
    st.button(words, key=key, icon=":material/add:", on_click=draft.insert, args=(place, rows), **options)
