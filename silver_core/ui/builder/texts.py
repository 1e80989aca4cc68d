"""The title, consent, instructions and debrief, and the words file that translates all else that people see."""

from typing import Any

import streamlit as st

from silver_core.errors import SilverError
from silver_core.server.sources import page_phrases
from silver_core.study.delivery import screens
from silver_core.study.delivery.word_list import phrases, words_file
from silver_core.study.design.definition import Definition, Texts
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.uploads import settings_upload
from silver_core.ui.components import text_preview
from silver_core.ui.widgets import download_typed

_MARKDOWN = "Write `# A heading`, `- a list`, `**bold**` or `[a link](https://example.org)`, but no HTML or pictures. "
_HINTS = {
    "consent": "Add your email address and your ethics approval. Screening, a bonus and signals add paragraphs.",
    "instructions": "Each task is also explained just before it begins.",
    "debrief": "Any completion code is shown below it.",
}


def _as_typed(draft: Draft) -> Definition:
    """While the edits are no valid study, the saved one with the texts that were typed."""
    try:
        return draft.definition()
    except SilverError:
        typed = {"title": draft.get("title"), "texts": Texts.model_construct(**draft.get("texts"))}
        return draft.study.version().definition.model_copy(update=typed)


def _screens(draft: Draft) -> dict[str, dict[str, Any]]:
    """What a participant's browser would be sent for each text."""
    version = draft.study.version().model_copy(update={"definition": _as_typed(draft)})
    instructions = screens.Screen(screen="form", title="Instructions", text=version.definition.texts.instructions)
    return {
        "consent": screens.consent(version).sent(),
        "instructions": instructions.under(version).sent(),
        "debrief": screens.debrief(version, code="").sent(),
    }


def _words(draft: Draft) -> None:
    fields.heading(draft, "words")
    st.write(
        "To translate the study, or to reword a button, an action or a concept, fill in the words file and load it. "
        f"Phrases replaced so far: {len(draft.get('words'))}."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Such as de or pt-BR. With ar, fa, he or ur, the pages run from right to left."
        fields.line(draft, "language", help=hint, width=200)

        def file() -> str:
            version = draft.version()
            return words_file(version.definition, phrases(draft.study, version, page_phrases()), draft.study.name)

        download_typed("Download the words file", f"{draft.study.name}-words.toml", file)
    settings_upload(draft, "Load a words file")


def show(draft: Draft) -> None:
    """Draw the Texts view of `draft`."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        fields.line(draft, "title")
        fields.switch(draft, ("texts", "markdown"))
    st.caption(_MARKDOWN * draft.get("texts", "markdown") + "An empty line starts a paragraph.")
    for name, screen in _screens(draft).items():
        typed, drawn = st.columns(2)
        with typed:
            fields.prose(draft, ("texts", name))
            st.caption(_HINTS[name])
        with drawn, st.container(gap="xxsmall"):
            st.caption("As participants will see it. Click outside the box to update it.")
            text_preview(screen, f"preview-of-{name}")
    _words(draft)
