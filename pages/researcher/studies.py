import streamlit as st

from silver_core.study.recruiting import NO_CODE, PROLIFIC_ADVICE, recruitment_warnings
from silver_core.web import new_study
from silver_core.web.gate import require_researcher
from silver_core.web.job_panel import job_panel
from silver_core.web.studies import open_study
from silver_core.web.study_widgets import PROLIFIC_QUERY, address, status_button, status_line
from silver_core.web.widgets import header, link, nothing_yet, plain, reporting, usable_runs

workspace = require_researcher()
header("Studies", "Ask people to follow a surrogate, and to say how far they trust it.")
job_panel("studies")
studies = workspace.names("study")
runs = [run.name for run in usable_runs(workspace)]
if not studies and not runs:
    nothing_yet(
        "A study shows a run's surrogate, and there is no run yet. Distil an agent first.", "distil", "Distil an agent"
    )

for name in studies:
    with st.container(border=True), reporting():
        study = open_study(name)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(name)}** {status_line(study)} · from {plain(study.materials.run)}", width="stretch")
            link("builder", "Edit and preview", study=name)
            link("results", "Results", study=name)
            status_button(study)
        if study.status == "open":
            with st.container(horizontal=True, vertical_alignment="center"):
                st.code(address(study.join_path), None)
                with st.popover("For Prolific"):
                    if not study.version().definition.completion_code:
                        st.warning(NO_CODE, icon=":material/warning:")
                    st.write("Give Prolific this address.")
                    st.code(address(study.join_path) + PROLIFIC_QUERY, None, wrap_lines=True)
                    st.caption(PROLIFIC_ADVICE)
        for warning in recruitment_warnings(study):
            st.warning(plain(warning), icon=":material/warning:")
if studies and address("").startswith(("http://127.", "http://localhost")):
    st.caption("These links work on this computer only. docs/hosting.md shows how to get a public one.")

if runs:
    with reporting():
        new_study.show(workspace, runs)
