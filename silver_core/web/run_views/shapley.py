"""Shapley values and their clusters."""

import streamlit as st

from silver_core import findings
from silver_core.figures import shapley
from silver_core.runs import Run
from silver_core.web import glossary
from silver_core.web.run_views.common import side_by_side
from silver_core.web.widgets import chart, plain, section


def _importance(run: Run) -> None:
    columns = side_by_side(("Beeswarm", glossary.BEESWARM), ("Importance by action", glossary.IMPORTANCE))
    for column, plot in zip(columns, (shapley.beeswarm, shapley.importance), strict=True):
        with column:
            chart(plot(run))


def _dependence(run: Run) -> None:
    names = run.feature_names
    section("Dependence", glossary.DEPENDENCE)
    chart(shapley.dependence(run, st.selectbox("Feature", range(len(names)), format_func=names.__getitem__, width=280)))


def _clusters(run: Run) -> None:
    columns = side_by_side(("Clusters", glossary.CLUSTERS), ("Clusters against actions", glossary.PURITY))
    for column, plot in zip(columns, (shapley.clusters, shapley.clusters_against_actions), strict=True):
        with column:
            chart(plot(run))


def show(run: Run) -> None:
    st.caption(plain(findings.attribution(run)))
    plots = {"Importance": _importance, "Dependence": _dependence, "Clusters": _clusters}
    plots[st.radio("Plots", list(plots), horizontal=True, label_visibility="collapsed")](run)
