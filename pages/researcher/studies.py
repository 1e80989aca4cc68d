import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.server.studies import open_study
from silver_core.ui.study_views import actions as study_actions
from silver_core.ui.study_views import new_study
from silver_core.ui.study_views.listing import summary
from silver_core.ui.study_views.status import local_warning
from silver_core.ui.widgets import header, nothing_yet, reporting, usable_runs

workspace = require_researcher()
header("Studies", "Find out which explanations help people to predict an agent, and how far they trust them.")
studies = workspace.names("study")
runs = [run.name for run in usable_runs(workspace)]
if not studies and not runs:
    nothing_yet(
        "A study shows people what a run has found, and there is no run yet. Explain an agent first.",
        "home",
        "Pick an agent",
    )

any_open = False
for name in studies:
    with st.container(border=True):
        line = st.container(horizontal=True, vertical_alignment="center")
        with reporting():
            summary(study := open_study(name), line)
            any_open |= study.status == "open"
        with line:
            study_actions.menu(workspace, name)
if any_open:
    local_warning()

if runs:
    with reporting():
        new_study.show(workspace, runs)
