"""The title, consent, instructions and debrief, and the words file that translates all else that people see."""

import streamlit as st

from silver_core.server.sources import page_phrases
from silver_core.study.delivery.word_list import phrases, words_file
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.uploads import settings_upload
from silver_core.ui.widgets import download_typed, section


def _words(draft: Draft) -> None:
    section("Language and other words")
    st.write(
        "To translate the study, or to reword a button, an action or a concept, fill in the words file and load it. "
        f"Phrases replaced so far: {len(draft.get('words'))}."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Such as de or pt-BR. With ar, fa, he or ur, the pages run from right to left."
        fields.line(draft, "language", "Language code", help=hint, width=200)

        def file() -> str:
            version = draft.version()
            return words_file(version.definition, phrases(draft.study, version, page_phrases()), draft.study.name)

        download_typed("Download the words file", f"{draft.study.name}-words.toml", file)
    settings_upload(draft, "Load a words file")


def show(draft: Draft) -> None:
    """Draw the Texts view of `draft`."""
    st.caption("An empty line starts a paragraph. Add your contact details and ethics approval to the consent text.")
    fields.line(draft, "title", "Title")
    hint = "# A heading, - a list, **bold**, [a link](https://example.org). HTML and pictures are not shown."
    fields.switch(draft, ("texts", "markdown"), "The texts are Markdown", help=hint)
    for name in ("consent", "instructions", "debrief"):
        fields.prose(draft, ("texts", name), name.capitalize())
    _words(draft)
