"""One study in the list of studies."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from silver_core.study.recruiting import recruitment_warnings
from silver_core.study.study import Study
from silver_core.ui.builder import opening
from silver_core.ui.study_views.status import links, status_line
from silver_core.ui.widgets import link, plain


def summary(study: Study, line: DeltaGenerator) -> None:
    """Draw `study`: its status and buttons in the container `line`, and its links below."""
    with line:
        runs = ", ".join(study.materials.runs)
        st.markdown(f"**{plain(study.name)}** {status_line(study)} · from {plain(runs)}", width="stretch")
        link("builder", opening.progress(study) if study.status == "draft" else "Edit and preview", study=study.name)
        link("results", "Results", study=study.name)
        opening.status_button(study)
    if study.status == "open":
        links(study)
    for warning in recruitment_warnings(study):
        st.warning(plain(warning), icon=":material/warning:")
