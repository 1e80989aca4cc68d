import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.server.studies import open_study
from silver_core.ui.job_panel import job_panel
from silver_core.ui.study_views import actions as study_actions
from silver_core.ui.study_views import new_study
from silver_core.ui.study_views.status import address, summary
from silver_core.ui.widgets import header, nothing_yet, reporting, usable_runs

workspace = require_researcher()
header("Studies", "Find out which explanations help people to predict an agent, and how far they trust them.")
job_panel("studies")
studies = workspace.names("study")
runs = [run.name for run in usable_runs(workspace)]
if not studies and not runs:
    nothing_yet(
        "A study shows a run's surrogate, and there is no run yet. Distil an agent first.", "distil", "Distil an agent"
    )

for name in studies:
    with st.container(border=True):
        line = st.container(horizontal=True, vertical_alignment="center")
        with reporting():
            summary(open_study(name), line)
        with line:
            study_actions.menu(workspace, name)
if studies and address("").startswith(("http://127.", "http://localhost")):
    st.caption("These links work on this computer only. docs/hosting.md shows how to get a public one.")

if runs:
    with reporting():
        new_study.show(workspace, runs)
