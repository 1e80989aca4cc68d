"""Results before anyone has taken part."""

import streamlit as st

from silver_core.study.study import Study
from silver_core.ui.results_views import simulating
from silver_core.ui.widgets import link

_NEXT_STEPS = {
    "draft": ("It is a draft, which nobody can join.", "builder", "Finish it and open it"),
    "open": ("The study is open, so send out its link.", "studies", "Get the link"),
    "closed": ("The study is closed.", "studies", "Open it again"),
}


def show(study: Study) -> None:
    """Say what `study` waits for, and offer simulated participants meanwhile."""
    state, page, step = _NEXT_STEPS[study.status]
    absence = "Everyone has withdrawn or been erased" if study.headcount().withdrawn else "Nobody has taken part yet"
    st.info(f"{absence}, so there is no answer. {state}", icon=":material/lightbulb:")
    link(page, step, **{"study": study.name} if page == "builder" else {})
    if study.store.count_simulated():
        st.write("Its simulated participants are left out. Include them, above, to see how this page will look.")
    simulating.offer(study)
