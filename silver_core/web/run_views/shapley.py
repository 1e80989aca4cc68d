"""Shapley values and their clusters."""

from collections.abc import Callable

import streamlit as st

from silver_core.figures import shapley
from silver_core.runs import findings
from silver_core.runs.run import Run
from silver_core.web import glossary
from silver_core.web.run_views.common import pick_feature, side_by_side
from silver_core.web.state import kept
from silver_core.web.widgets import chart, plain, section


def _two_plots(run: Run, *panels: tuple[str, str, Callable]) -> None:
    for column, (_, _, plot) in zip(side_by_side(*(panel[:2] for panel in panels)), panels, strict=True):
        with column:
            chart(plot(run))


def _importance(run: Run) -> None:
    bars = "Importance by action", glossary.IMPORTANCE, shapley.importance
    _two_plots(run, ("Beeswarm", glossary.BEESWARM, shapley.beeswarm), bars)


def _dependence(run: Run) -> None:
    section("Dependence", glossary.DEPENDENCE)
    chart(shapley.dependence(run, pick_feature(run)))


def _clusters(run: Run) -> None:
    purity = "Clusters against actions", glossary.PURITY, shapley.clusters_against_actions
    _two_plots(run, ("Clusters", glossary.CLUSTERS, shapley.clusters), purity)


def show(run: Run) -> None:
    st.caption(plain(findings.attribution(run)))
    plots = {"Importance": _importance, "Dependence": _dependence, "Clusters": _clusters}
    plots[st.radio("Plots", list(plots), horizontal=True, label_visibility="collapsed", **kept(run, "plots"))](run)
