"""Taking the researcher to a field: its view, its question's editor, and then the box itself."""

from typing import Any

import streamlit as st

from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.item_editor import choose
from silver_core.ui.builder.labels import QUESTIONS, Field
from silver_core.ui.components import point_out
from silver_core.ui.state import key_for

BUILDER = "pages/researcher/builder.py"


def aim(draft: Draft, field: Field, focus: bool) -> None:
    """Have the Builder point out a `field` of `draft` when its view is next drawn, and perhaps `focus` it."""
    if field.view == QUESTIONS and len(field.place) > 1:
        choose(draft, field.place[1])
    st.session_state[key_for(draft.study, "aim")] = field.place, focus


def lead_button(draft: Draft, field: Field, label: str, key: str, **look: Any) -> None:
    """Draw a button, on any page or in a dialog, that leads to a `field` of `draft`. `look` goes to `st.button`."""
    if st.button(label, key=key_for(draft.study, "lead", key), icon=":material/arrow_forward:", **look):
        aim(draft, field, focus=True)
        st.switch_page(BUILDER, query_params={"study": draft.study.name, "view": field.view})


def arrive(draft: Draft) -> None:
    """Point out the field of `draft` that was aimed at, or else the nearest thing around it that is drawn."""
    if aimed := st.session_state.pop(key_for(draft.study, "aim"), None):
        place, focus = aimed
        point_out([draft.key(*place[:length]) for length in range(len(place), 0, -1)], focus)
