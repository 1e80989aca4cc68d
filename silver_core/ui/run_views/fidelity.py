"""Each model's fidelity and return, beside the agent's and beside the alternatives."""

import streamlit as st

from silver_core.figures import performance, tables
from silver_core.runs import findings
from silver_core.runs.run import Run
from silver_core.ui import glossary
from silver_core.ui.run_views.common import side_by_side
from silver_core.ui.widgets import chart, link, plain, section, sentences


def about(run: Run) -> None:
    """Draw what `run` was made from, with its caveats and warnings."""
    st.caption(plain(" ".join([findings.extent(run), *findings.caveats(run)])))
    for warning in findings.warnings(run):
        st.warning(plain(warning), icon=":material/warning:")


def show(run: Run) -> None:
    about(run)
    columns = side_by_side(("Fidelity", glossary.FIDELITY), ("Return", glossary.RETURN))
    for column, measure in zip(columns, ("fidelity", "returns"), strict=True):
        with column:
            chart(performance.by_policy(run, measure))
    said = [findings.performance(name, result, run.record.agent) for name, result in run.results.items()]
    sentences([*said, findings.novelty(run)])
    st.table(tables.readable_results(run).map(plain), hide_index=True, border="horizontal")
    st.caption(plain(findings.about_fidelity([run])))
    section("Did the method beat the alternatives?", glossary.BASELINES)
    sentences(findings.verdicts(run))
    measures = performance.baseline_measures(run)
    for pair in (measures[:2], measures[2:]):
        for column, measure in zip(st.columns(2, gap="large"), pair, strict=False):
            with column:
                chart(performance.baselines(run, measure))
    link("studies", "Create a study from this run", run=run.name)
