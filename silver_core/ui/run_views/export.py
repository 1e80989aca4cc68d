"""The way to a study, the report, and the run's tables."""

from functools import partial

import streamlit as st

from silver_core.figures import exports, tables
from silver_core.files.text import to_csv
from silver_core.report.pages import report
from silver_core.runs.run import Run
from silver_core.ui.deleting import delete_run_button
from silver_core.ui.state import kept
from silver_core.ui.widgets import download, link, section


def show(run: Run) -> None:
    section("Study")
    st.write("Find out whether this run's explanations help people to predict the agent.")
    link("studies", "Create a study from this run", run=run.name)
    section("Report")
    st.write("One self-contained page with the figures, settings, seeds and versions, for a paper's supplement.")
    with st.container(horizontal=True):
        download("Download the report", f"{run.name}.html", partial(report, run), "primary")
        if run.distilled:
            values = partial(exports.exported, run, exports.SHAPLEY, "csv")
            download("Shapley values (CSV)", f"{run.name}-shapley.csv", values)
    section("Tables")
    found = tables.run_tables(run)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Table", list(found), width=280, **kept(run, "table"))
        download("CSV", f"{run.name}-{name}.csv", partial(to_csv, found[name]))
        download("LaTeX", f"{run.name}-{name}.tex", partial(tables.to_latex, found[name]))
    st.dataframe(found[name].round(3), hide_index=True, placeholder="")
    delete_run_button(run)
