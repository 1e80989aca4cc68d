"""Every saved version as a file, and loading one."""

from pathlib import Path

import streamlit as st

from silver_core.files.text import parse_toml
from silver_core.web.draft import Draft
from silver_core.web.state import announce
from silver_core.web.widgets import download, reporting


def show(draft: Draft) -> None:
    study = draft.study
    definition = study.version().definition
    st.write(f"Keep this file with a preregistration. This version's digest is `{study.version().digest}`.")
    download("Download the definition", f"{study.name}.toml", definition.to_toml)
    if upload := st.file_uploader("Load a definition", "toml", max_upload_size=1, key=draft.key("upload")):
        with reporting():
            draft.load(draft.definition().overlaid(parse_toml(upload.getvalue(), upload.name), Path(upload.name)))
            announce(f"Loaded {upload.name}. Look it over, then save.")
            st.rerun()
    st.code(definition.to_toml(), "toml", height=360, wrap_lines=True)
