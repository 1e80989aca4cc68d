import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.server.studies import open_study
from silver_core.ui import results_views
from silver_core.ui.results_views import choices, outside, progress
from silver_core.ui.widgets import header, link, pick, view

workspace = require_researcher()
names = workspace.names("study")
if not names or st.query_params.get("source") == "file":
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            header("Results")
        if names:
            link("results", "The results of your own studies")
        else:
            st.markdown("There is no study yet.", width="content")
            link("studies", "Create a study")
    outside.show(workspace)
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    with st.container(width=150):
        header("Results")
    headcount = st.container()
    study = open_study(pick("study", names, turn_to=choices.turn_to))
choices.read("view", "view", results_views.VIEWS)
chosen = choices.Choices.from_address(study)
choices.remember(study)
with headcount:
    progress.counts(study, chosen.simulated)

with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    shown = view(results_views.VIEWS)
    link("results", "Analyse a file of trials", source="file")
results_views.show(study, shown, chosen)
