"""The title, consent, instructions and debrief."""

import streamlit as st

from silver_core.ui.builder import fields, words
from silver_core.ui.builder.draft import Draft


def show(draft: Draft) -> None:
    st.caption("An empty line starts a paragraph. Add your contact details and ethics approval to the consent text.")
    fields.line(draft, "title", "Title")
    hint = "# A heading, - a list, **bold**, [a link](https://example.org). HTML and pictures are not shown."
    fields.switch(draft, ("texts", "markdown"), "The texts are Markdown", help=hint)
    for name in ("consent", "instructions", "debrief"):
        fields.prose(draft, ("texts", name), name.capitalize())
    words.show(draft)
