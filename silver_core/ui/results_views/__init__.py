"""The Results page's views. They draw what a job has fitted, and fit nothing themselves."""

from collections.abc import Callable

import streamlit as st

from silver_core.study.models.rows import Results
from silver_core.study.reporting.answer import Answer
from silver_core.study.reporting.standing import Standing, outcomes_of
from silver_core.study.study import Study
from silver_core.ui.results_views import (
    answer,
    choices,
    contrasts,
    downloads,
    fitting,
    measures,
    nobody,
    progress,
    simulating,
)
from silver_core.ui.results_views.choices import Choices
from silver_core.ui.study_views import payment

OF_RESULTS: dict[str, Callable[[Results], None]] = {
    "Accuracy and time": measures.show_trials,
    "Trust and ratings": measures.show_ratings,
    "Conditions": contrasts.show,
}
OF_STUDY: dict[str, Callable[[Study, bool], None]] = {
    "Progress": progress.show,
    "Payment": payment.show,
    "Export": downloads.show,
}
VIEWS = (answer.VIEW, *OF_RESULTS, *OF_STUDY)


def _controls(study: Study, view: str, chosen: Choices, is_analysed: bool) -> None:
    choices.simulated_toggle(study, chosen)
    if is_analysed:
        choices.rules_menu(study, chosen)
        choices.agents_menu(study, chosen)
        choices.way_back(study, chosen)
    if chosen.simulated and view != answer.VIEW:
        st.badge("Simulated answers say nothing about people", color="orange")


def show(study: Study, view: str, chosen: Choices) -> None:
    """Draw the `view` of `study` that is named, as `chosen`, beneath the row of widgets that bear on it."""
    is_analysed = view not in OF_STUDY and study.headcount(chosen.simulated).stored > 0
    outcome = chosen.outcome if is_analysed and view == answer.VIEW else None
    controls = st.container(horizontal=True, vertical_alignment="center")
    with controls:
        if outcome:
            choices.measure_list(outcomes_of(study), outcome)
        _controls(study, view, chosen, is_analysed)
    if view in OF_STUDY:
        OF_STUDY[view](study, chosen.simulated)
    elif not is_analysed:
        nobody.show(study)
    elif results := fitting.fitted(study, chosen):
        if outcome:
            found = Answer(results, outcome, Standing.of(study), chosen.version)
            with controls:
                choices.version_list(found)
            answer.show(found)
            if not found.tests:
                simulating.offer(study)
            fitting.preamble(results)
            answer.show_numbers(found)
        else:
            fitting.preamble(results)
            OF_RESULTS.get(view, contrasts.show)(results)
