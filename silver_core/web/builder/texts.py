"""The title, consent, instructions and debrief."""

import streamlit as st

from silver_core.web.builder import fields
from silver_core.web.draft import Draft


def show(draft: Draft) -> None:
    st.caption(
        "Plain text; an empty line starts a paragraph. "
        "Add your contact details and ethics approval to the consent text."
    )
    fields.line(draft, "title", "Title")
    for name in draft.get("texts"):
        fields.prose(draft, ("texts", name), name.capitalize())
