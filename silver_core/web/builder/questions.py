"""The researcher's own questions."""

import streamlit as st

from silver_core.web.builder import fields
from silver_core.web.draft import Draft, Place
from silver_core.web.widgets import free_name, section

_KINDS = {"likert": "Rating", "choice": "One choice", "text": "Free text"}


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _item(draft: Draft, place: Place) -> None:
    fields.line(draft, (*place, "prompt"), "Question")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields.line(draft, (*place, "id"), "Id", help="Names the item in the export.")
        fields.choice(draft, (*place, "kind"), "Kind", _KINDS)
        fields.switch(draft, (*place, "required"), "Required")
    options = "\n".join(draft.get(*place, "options"))
    st.text_area("Options, one a line", options, height="content", **fields.bound(draft, (*place, "options"), _lines))


def show(draft: Draft) -> None:
    taken = [item["id"] for item in draft.get("background") + draft.get("items")]
    for name, title in (("background", "Before the trials"), ("items", "At the end")):
        section(title)
        for index in range(len(draft.get(name))):
            with st.container(border=True):
                _item(draft, (name, index))
                fields.remove_button(draft, (name,), index)
        new = {"id": free_name("question", taken), "kind": "text", "prompt": "", "options": [], "required": True}
        fields.add_button(draft, (name,), "Add a question", new)
