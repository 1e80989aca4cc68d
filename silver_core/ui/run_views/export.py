"""The way to a study, the report, and the run's tables."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from silver_core.figures import exports, tables
from silver_core.files.text import to_csv
from silver_core.phrasing import capitalised
from silver_core.report.pages import report
from silver_core.runs.run import Run
from silver_core.runs.surrogate_labels import surrogate_labels
from silver_core.ui.choices import choose
from silver_core.ui.deleting import delete_run_button
from silver_core.ui.state import key_for
from silver_core.ui.widgets import download, link, section


def _labels(run: Run, names: Iterable[str]) -> dict[str, str]:
    """A surrogate's table is named after it and then its rows, as in `tree-leaves`."""
    surrogates, labels = surrogate_labels(run), {}
    for name in names:
        surrogate, _, rows = name.rpartition("-")
        is_its_own = surrogate in surrogates and rows in ("leaves", "coefficients")
        labels[name] = capitalised(f"{rows}: {surrogates[surrogate]}" if is_its_own else name.replace("-", " "))
    return labels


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
        name = choose("Table", _labels(run, found), key_for(run, "table"), width=700)
        download("CSV", f"{run.name}-{name}.csv", partial(to_csv, found[name]))
        download("LaTeX", f"{run.name}-{name}.tex", partial(tables.to_latex, found[name]))
    st.dataframe(found[name].round(3), hide_index=True, placeholder="")
    delete_run_button(run)
