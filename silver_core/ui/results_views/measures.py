"""Each measure over its raw data, beside its contrasts."""

from collections.abc import Sequence

import streamlit as st

from silver_core.figures import study as plots
from silver_core.study.models.findings import TOO_FEW
from silver_core.study.models.rows import Position, Results, as_frame
from silver_core.study.reporting import sentences, tables
from silver_core.study.reporting.panels import FigurePanel, panels
from silver_core.ui import widgets
from silver_core.ui.results_views.contrasts import show_table
from silver_core.ui.widgets import chart, plain, section

MOST_RATINGS_OPEN = 6
_FORWARD_SIMULATION = "Predicting the agent is the task known as forward simulation. "
READING = (
    "Large dots are estimates with 95% intervals. A contrast is grey when it is not clear after Holm's correction, "
    "which applies to the p-values and not to the intervals."
)


def _plots(results: Results, panel: FigurePanel) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        chart(plots.dots(panel.averages, panel.axis), panel.name)
    with right:
        if panel.differences:
            chart(plots.dots(panel.differences, panel.difference_axis), f"{panel.name}-differences")
        elif not panel.by_agent:
            widgets.sentences([sentences.average(results, row)[1] for row in panel.rows])
    if panel.differences and not panel.by_agent:
        with st.expander("In words"):
            said = [sentences.average(results, row)[1] for row in panel.rows]
            widgets.sentences(said + [sentences.contrast(results, test) for test in panel.tests])


def _show(results: Results, chosen: Sequence[FigurePanel], folded: bool = False) -> None:
    by_agent = {(panel.task, panel.measure): panel for panel in chosen if panel.by_agent}
    for panel in (panel for panel in chosen if not panel.by_agent):
        with st.expander(plain(panel.title)) if folded else st.container():
            if not folded:
                section(plain(panel.title), _FORWARD_SIMULATION * (panel.task == "prediction") + READING)
            _plots(results, panel)
            if (panel.task, panel.measure) in by_agent:
                with st.expander("By agent"):
                    for test in results.interactions:
                        if (test.task, test.measure) == (panel.task, panel.measure):
                            widgets.sentences([sentences.interaction(results, test)])
                    _plots(results, by_agent[panel.task, panel.measure])


def waiting(results: Results, *topics: str) -> None:
    """Draw what, among the `topics` of `results`, has too few participants for an estimate."""
    lines = [line for topic in topics for line in results.sentences[topic] if TOO_FEW in line]
    if lines:
        widgets.sentences(lines)


def show_trials(results: Results) -> None:
    waiting(results, "accuracy")
    _show(
        results,
        [
            panel
            for panel in panels(results)
            if panel.measure in ("accuracy", "gain", "time") and panel.task != "rating"
        ],
    )
    positions(results)
    if not (results.positions or results.estimates) and TOO_FEW not in (absence := results.sentences["accuracy"][0]):
        st.write(absence)


def positions(results: Results) -> None:
    """Draw the plain averages at each place in the order of trials, unfolded while `results` have nothing better."""
    if not results.positions:
        return
    table = as_frame(results.positions, Position)
    table = table.loc[:, (table != "").any()].rename(columns=lambda name: name.replace("_", " ").capitalize())
    formats = {"Accuracy": "{:.0%}", "Mean seconds": "{:.1f}", "Median seconds": "{:.1f}"}
    with st.expander("Answers so far, by position in the order", expanded=not results.estimates):
        st.table(table.style.format(formats), hide_index=True, border="horizontal")


def _calibration(results: Results) -> None:
    section("Trust against reliability", "Each dot is one person, set against the trials that they themselves met.")
    groups = [(sentences.rated(results, row), row.by_participant) for row in results.calibration if row.by_participant]
    left, right = st.columns(2, gap="large")
    if groups:
        with left:
            chart(plots.calibration(groups), "calibration")
    with right if groups else left:
        widgets.sentences(results.sentences["calibration"])


def show_ratings(results: Results) -> None:
    waiting(results, "ratings", "reliability")
    every = panels(results)
    rated = [panel for panel in every if panel.task == "rating"]
    of_trust = [panel for panel in rated if panel.measure in ("trust", "clip_trust_gap")]
    of_clips = [panel for panel in rated if panel.measure in ("clip_trust_agent", "clip_trust_surrogate")]
    own = [panel for panel in rated if panel not in of_trust + of_clips]
    _show(results, of_trust)
    _show(results, of_clips, folded=True)
    if results.calibration:
        _calibration(results)
    _show(
        results, [panel for panel in every if panel.task != "rating" and panel.measure in ("followed", "reliance_gap")]
    )
    if results.scales:
        section("Reliability of the scales", "A scale's score is the mean of its items, after reversal.")
        show_table(tables.scales_table(results.scales))
    _show(results, own, folded=len(own) > MOST_RATINGS_OPEN)
    if not rated:
        st.write("No rating has an estimate yet.")
