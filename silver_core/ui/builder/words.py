"""The study's language, and the file that replaces every word that a participant sees."""

from pathlib import Path

import streamlit as st

from silver_core.files.text import parse_toml
from silver_core.server.sources import page_phrases
from silver_core.study.delivery.word_list import phrases, words_file
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.state import announce
from silver_core.ui.widgets import download, reporting, section


def show(draft: Draft) -> None:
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

        download("Download the words file", f"{draft.study.name}-words.toml", file)
    if upload := st.file_uploader("Load a words file", "toml", max_upload_size=1, key=draft.key("words-upload")):
        with reporting():
            draft.load(draft.definition().overlaid(parse_toml(upload.getvalue(), upload.name), Path(upload.name)))
            announce(f"Loaded {upload.name}. Save it, then look it over in the preview.")
            st.rerun()
