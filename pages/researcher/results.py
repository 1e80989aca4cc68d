import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.ui import results_views
from silver_core.ui.job_panel import on_demand
from silver_core.ui.results_views import fitting, progress
from silver_core.ui.state import kept, key_for
from silver_core.ui.study_views.status import pick_study
from silver_core.ui.widgets import link, view

workspace = require_researcher()
study = pick_study(workspace, "Results")
people, everyone = (study.headcount(simulated).stored for simulated in (False, True))
with st.container(horizontal=True, vertical_alignment="center"):
    simulated = everyone > people and st.toggle(
        f"Include {everyone - people} simulated participants", **kept(study, "simulated")
    )
    if simulated:
        st.badge("These figures include simulated answers, which say nothing about people", color="orange")
progress.counts(study, simulated)

with st.container(horizontal=True, vertical_alignment="center"):
    chosen = view(results_views.VIEWS)
    rules = fitting.choose_rules(study) if chosen in results_views.OF_RESULTS else []
if chosen in results_views.OF_STUDY:
    results_views.OF_STUDY[chosen](study, simulated)
elif people or simulated:
    with st.container():
        results = fitting.fitted(study, simulated, rules)
    if results:
        fitting.preamble(results)
        results_views.OF_RESULTS[chosen](results)
else:
    st.info("Nobody has taken part yet. Open the study and send out its link.", icon=":material/lightbulb:")
    link("studies", "Get the link")
    if not everyone:
        about = (
            "Or see how this page will look. Simulated participants are flagged, and left out unless you ask for them."
        )
        on_demand(
            "Simulate 30 participants",
            about,
            key_for(study, "simulate"),
            ["study", "simulate", study.name, "--participants", 30],
        )
