"""Simulated participants, for a Results page that has too few people to show what it will look like."""

import streamlit as st

from silver_core.study.study import Study
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.results_views.choices import include_simulated
from silver_core.ui.state import key_for

SIMULATED = 30


def offer(study: Study) -> None:
    """Draw the button that adds simulated participants to `study`, unless it has some."""
    if study.store.count_simulated():
        return
    st.write("Meanwhile, see how this page will look. Simulated participants are flagged, and never counted as people.")
    label, topic = f"Simulate {SIMULATED} participants", key_for(study, "simulate")

    def start() -> None:
        include_simulated()
        launch(label, topic, topic, ["study", "simulate", study.name, "--participants", SIMULATED])

    job_button(label, topic, start, quiet=True, type="primary")
