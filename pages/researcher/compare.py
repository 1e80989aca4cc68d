from functools import partial

import pandas as pd
import streamlit as st

from silver_core.figures import performance, tables
from silver_core.files.text import to_csv
from silver_core.runs import findings
from silver_core.runs.fidelity import TITLES
from silver_core.runs.run import Run
from silver_core.runs.staleness import staleness_warnings
from silver_core.server.gate import require_researcher
from silver_core.sweeps.grid import sweep_results
from silver_core.ui import glossary
from silver_core.ui.diff_view import show_diff
from silver_core.ui.state import kept
from silver_core.ui.widgets import chart, download, header, link, nothing_yet, pick, plain, section, usable_runs, view

MOST_AT_FIRST = 6
FIRST_SHOWN = ("refined-tree.fidelity", "density")

workspace = require_researcher()
header("Compare", "Runs beside one another, two agents on the same states, and the results of sweeps.")

if (shown_view := view(["Runs", "Two agents", "Sweeps"])) != "Sweeps":
    runs = usable_runs(workspace)
    if not runs:
        nothing_yet("There is no run to compare yet. Explain an agent first.", "home", "Pick an agent")
    if shown_view == "Two agents":
        show_diff(runs)
        st.stop()
    offered = {run.name: run for run in runs}
    names = st.multiselect("Runs", list(offered), list(offered)[:MOST_AT_FIRST], **kept("compare", *sorted(offered)))
    for name in names:
        if not offered[name].distilled:
            lacks = "has not been through SILVER's stages" if offered[name].results else "has no surrogate yet"
            link("run", f"{plain(name)} {lacks}. Open it", run=name, view="Surrogates")
    if not (chosen := [offered[name] for name in names if offered[name].results]):
        st.stop()
    by_environment: dict[str, list[Run]] = {}
    for run in chosen:
        by_environment.setdefault(run.card.env.title, []).append(run)
    for warning in (warning for run in chosen for warning in staleness_warnings(run)):
        st.warning(plain(warning), icon=":material/warning:")
    left, right = st.columns(2, gap="large")
    with left:
        section("Fidelity", glossary.FIDELITY)
        measures = performance.shared_measures(chosen)
        states = st.radio(
            "States",
            measures,
            format_func=TITLES.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            **kept("compare", "states", *measures),
        )
        chart(performance.across_runs(chosen, "fidelity", states), "fidelity")
        st.caption(plain(findings.about_fidelity(chosen)))
        if len(by_environment) > 1:
            st.caption("Fidelity comes easier with fewer actions. Each environment has its own scale of return.")
    with right:
        for environment, played in by_environment.items():
            section(f"Return in {plain(environment)}", glossary.RETURN)
            chart(performance.across_runs(played, "returns", beside=chosen), f"returns-{environment}")
    for note in dict.fromkeys(f"{run.name}: {note}" for run in chosen for note in findings.agent_notes(run)):
        st.caption(plain(note))
    table, stem = tables.runs_table(chosen), "runs"
    shown = tables.readable_comparison(chosen)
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
            x = st.selectbox("Across", varied, **kept(stem, "across"))
            y = st.selectbox(
                "Show",
                numeric,
                next((i for i, c in enumerate(numeric) if c.endswith(FIRST_SHOWN)), 0),
                **kept(stem, "show"),
            )
        chart(performance.sweep_cells(table, x, y))
    shown = table.round(3)

st.dataframe(shown, hide_index=True, placeholder="")
with st.container(horizontal=True):
    download("CSV", f"{stem}.csv", partial(to_csv, table))
    download("LaTeX", f"{stem}.tex", partial(tables.to_latex, table))
