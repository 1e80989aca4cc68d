from functools import partial

import pandas as pd
import streamlit as st

from silver_core.figures import performance, tables
from silver_core.files.text import to_csv
from silver_core.runs.run import readable_runs
from silver_core.sweeps.grid import sweep_results
from silver_core.web import glossary
from silver_core.web.gate import require_researcher
from silver_core.web.widgets import chart, download, header, nothing_yet, pick, plain, section, view

MOST_AT_FIRST = 6

workspace = require_researcher()
header("Compare", "Runs beside one another, and the results of sweeps.")

if view(["Runs", "Sweeps"]) == "Runs":
    runs, problems = readable_runs(workspace)
    for problem in problems:
        st.error(plain(problem))
    if not runs:
        nothing_yet("There is no run to compare yet. Distil an agent first.", "distil", "Distil an agent")
    with st.container(horizontal=True):
        games = list(dict.fromkeys(run.card.env.title for run in runs))
        game = st.selectbox("Environment", games, width=220, help="Returns are comparable only within one environment.")
        offered = {run.name: run for run in runs if run.card.env.title == game}
        chosen = [offered[name] for name in st.multiselect("Runs", list(offered), list(offered)[:MOST_AT_FIRST])]
    if not chosen:
        st.stop()
    panels = (("Fidelity", glossary.FIDELITY, "fidelity"), ("Return", glossary.RETURN, "returns"))
    for column, (title, hint, measure) in zip(st.columns(2, gap="large"), panels, strict=True):
        with column:
            section(title, hint)
            chart(performance.across_runs(chosen, measure))
    for note in dict.fromkeys(f"{run.card.name}: {note}" for run in chosen for note in run.card.notes):
        st.caption(plain(note))
    table, stem = tables.runs_table(chosen), "runs"
else:
    if not (sweeps := workspace.names("sweep")):
        st.info(
            "There is no sweep yet. Start one in a terminal, and its cells appear here as they finish.",
            icon=":material/lightbulb:",
        )
        st.code("silver sweep examples/sweep.toml", None)
        st.stop()
    record, rows = sweep_results(workspace, stem := pick("sweep", sweeps))
    st.write(f"{len(rows)} of {len(record.cells)} cells are finished.")
    for failure in record.failed[:10]:
        st.error(plain(f"{failure.settings}: {failure.error}"))
    table = pd.DataFrame(rows).map(lambda cell: str(cell) if isinstance(cell, list) else cell)
    if varied := [column for column in table.columns if column != "name" and table[column].nunique() > 1]:
        numeric = list(table.select_dtypes("number").columns)
        with st.container(horizontal=True):
            x = st.selectbox("Across", varied)
            y = st.selectbox(
                "Show",
                numeric,
                next((i for i, c in enumerate(numeric) if c.endswith(("refined-tree.fidelity", "density"))), 0),
            )
        chart(performance.sweep_cells(table, x, y))

st.dataframe(table.round(3), hide_index=True, placeholder="")
with st.container(horizontal=True):
    download("CSV", f"{stem}.csv", partial(to_csv, table))
    download("LaTeX", f"{stem}.tex", partial(tables.to_latex, table))
