"""Shapley values and their clusters."""

from collections.abc import Callable
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from silver_core.account.account import account_of
from silver_core.account.shapley_view import about_concept_values, over_concepts
from silver_core.figures import shapley
from silver_core.findings.parts import Part
from silver_core.runs import findings
from silver_core.runs.run import Run
from silver_core.runs.shapley_view import ShapleyView, over_features
from silver_core.ui import glossary
from silver_core.ui.run_views import parts
from silver_core.ui.run_views.common import in_concepts, pick_feature, prepare, side_by_side
from silver_core.ui.state import kept
from silver_core.ui.widgets import chart, plain, section

SOURCES = Part.ABLATIONS, Part.SILVER
"""The parts that give Shapley values: over concepts, and over features."""


def _two_plots(view: ShapleyView, *panels: tuple[str, str, Callable[[ShapleyView], go.Figure]]) -> None:
    for column, (_, _, plot) in zip(side_by_side(*(panel[:2] for panel in panels)), panels, strict=True):
        with column:
            chart(plot(view))


def _importance(run: Run, view: ShapleyView) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        chosen = st.selectbox(
            "States",
            [-1, *sorted(set(view.taken.tolist()))],
            format_func=lambda choice: "All" if choice < 0 else f"Where the {view.choice} is {view.choices[choice]}",
            width=280,
            **kept(run, "ranked for", view.subject),
        )
        view = view if chosen < 0 else view.where_taken(chosen)
        st.markdown(plain(view.floor_sentence()), help=glossary.NOISE_FLOOR)
    if view.noise is None:
        prepare(run, "noise", "Measure the noise floor", "It takes a few seconds.")
    bars = f"Importance by {view.choice}", glossary.IMPORTANCE, shapley.importance
    _two_plots(view, ("Beeswarm", glossary.BEESWARM, shapley.beeswarm), bars)


def _dependence(run: Run, view: ShapleyView) -> None:
    section("Dependence", glossary.DEPENDENCE)
    if view.subject == "feature":
        chosen = pick_feature(run)
    else:
        name = st.selectbox(view.subject.capitalize(), view.names, width=280, **kept(run, "dependence"))
        chosen = view.names.index(name)
    chart(shapley.dependence(view, chosen))


def _clusters(run: Run, view: ShapleyView) -> None:
    purity = f"Clusters against {view.choice}s", glossary.PURITY, shapley.clusters_against_actions
    _two_plots(view, ("Clusters", glossary.CLUSTERS, shapley.clusters), purity)


def _pick_control(run: Run) -> int:
    if len(run.attributions_by_control) == 1:
        return 0
    names = run.card.env.action_names
    focus = run.card.env.focus
    chosen = st.selectbox("Control", names, focus, width=220, label_visibility="collapsed", **kept(run, "control"))
    return names.index(chosen)


def _show(plot: Callable[[Run, ShapleyView], None], run: Run) -> None:
    """Over concepts or over features: whichever the run has, and the researcher's choice if it has both."""
    account = account_of(run)
    account = account if account and account.is_tested else None
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        account = in_concepts(run) if account and run.distilled else account
        control = None if account else _pick_control(run)
    view = over_concepts(run, account.found) if account else over_features(run, control)
    st.caption(plain(about_concept_values(account.found, view) if account else findings.attribution(run)))
    plot(run, view)
    for part in SOURCES:
        parts.offer(run, part)


PLOTS = {
    "Importance": partial(_show, _importance),
    "Dependence": partial(_show, _dependence),
    "Clusters": partial(_show, _clusters),
}
