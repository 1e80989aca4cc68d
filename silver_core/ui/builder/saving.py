"""The bar that saves or discards a draft, and edits that collide with another tab's."""

import json
from contextlib import suppress

import streamlit as st

from silver_core.errors import SilverError
from silver_core.study.edits import consequences
from silver_core.ui.builder.draft import Draft, place_name
from silver_core.ui.state import announce, key_for
from silver_core.ui.widgets import plain, reporting


def conflicts(draft: Draft) -> None:
    """For each setting of `draft` that was also changed elsewhere, show both values and let the researcher choose."""
    for place in draft.conflicts:
        with st.container(border=True):
            st.warning(f"**{plain(place_name(place))}** was changed elsewhere while you were editing it.")
            sides = (("Keep mine", draft.get(*place), True), ("Take the saved one", draft.saved(*place), False))
            for column, (label, value, mine) in zip(st.columns(2), sides, strict=True):
                text = value if isinstance(value, str) else json.dumps(value, indent=1, ensure_ascii=False)
                column.code(text, None, wrap_lines=True, height=140)
                column.button(label, key=draft.key(label, *place), on_click=draft.settle, args=(place, mine))


def _save(draft: Draft) -> None:
    announce(f"Saved as version {draft.save()}.")
    st.rerun()


def _forecast(draft: Draft) -> None:
    """What Save would do. Edits that are not yet a valid study are reported when it is pressed."""
    with suppress(SilverError):
        if draft.edited and (said := consequences(draft.study, draft.definition())):
            st.caption(f"**If you save:** {plain(' '.join(said))}")


def save_bar(draft: Draft) -> None:
    """Draw the unsaved edits of `draft`, with Save and Discard.

    The buttons are never disabled or moved. Typed text reaches the draft only when its box loses focus, and the click
    on Save that takes the focus away must still count.
    """
    with st.bottom:
        problems = st.container()
        with st.container():
            _forecast(draft)
        with st.container(horizontal=True, vertical_alignment="center"):
            edited = ", ".join(map(place_name, draft.edited))
            state = f":orange-badge[Not saved] {plain(edited)}" if edited else ":gray[No unsaved edits]"
            st.markdown(state, width="stretch")
            st.button("Discard", key=key_for(draft.study, "discard"), on_click=draft.discard)
            pressed = st.button("Save", key=key_for(draft.study, "save"), type="primary")
    if pressed and draft.edited:
        with problems, reporting():
            _save(draft)
