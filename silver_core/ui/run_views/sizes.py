"""Return and fidelity against the number of leaves."""

import streamlit as st

from silver_core.figures import performance
from silver_core.runs.run import Run
from silver_core.ui import glossary
from silver_core.ui.run_views.common import prepare, side_by_side
from silver_core.ui.state import kept
from silver_core.ui.widgets import chart, link


def show(run: Run) -> None:
    curve = run.size_curve
    if curve is None:
        about = (
            "Refine and evaluate trees of 2 to 64 leaves, to see what each size costs. "
            "On Atari this takes some minutes."
        )
        prepare(run, "sizes", "Try other sizes", about)
        return
    columns = side_by_side(("Fidelity", glossary.FIDELITY), ("Return", glossary.RETURN))
    for column, measure in zip(columns, ("fidelity", "returns"), strict=True):
        with column:
            chart(performance.size_curve(curve.results, run.record.agent, measure))
    st.caption(
        "Picking the highest point flatters it, since these are the episodes that it is scored on. "
        "Confirm it with another seed."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        leaves = st.selectbox("Most leaves", list(curve.results), width=160, **kept(run, "leaves"))
        link("distil", "Make a run with this size; it reuses these episodes", like=run.name, leaves=str(leaves))
