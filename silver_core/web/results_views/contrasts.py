"""Every contrast's numbers, clear or not, and the models behind them."""

from functools import partial

import pandas as pd
import streamlit as st

from silver_core.files.text import to_csv
from silver_core.study.analysis import labels
from silver_core.study.analysis.rows import TABLES, Results
from silver_core.web.widgets import download, plain, section, sentences

_FAMILIES = {
    "primary": "Named in the study's plan, and corrected among themselves by Holm's method.",
    "exploratory": "Not named in the plan. Corrected among themselves by Holm's method; report them as exploratory.",
}


def _table(table: pd.DataFrame) -> None:
    shown = table.map(plain)
    if "Verdict" in shown:
        shown["Verdict"] = shown.Verdict.where(shown.Verdict == "not clear", "**" + shown.Verdict + "**")
    st.table(shown, hide_index=True, border="horizontal")


def show(results: Results) -> None:
    sentences(results.sentences["plan"] + results.sentences["contrasts"])
    for family, about in _FAMILIES.items():
        if tests := [test for test in results.tests if test.family == family]:
            section(f"{family.capitalize()} contrasts", about)
            _table(labels.tests_table(results, tests))
    if results.estimates:
        with st.expander("Every estimate"):
            _table(labels.estimates_table(results))
    if results.models:
        with st.expander("The mixed models"):
            st.caption(
                "In log odds for accuracy, and log seconds for time. A contrast whose method is quasi-F does not use "
                "its model. “Shown” is the explanation that had been studied, if any."
            )
            _table(labels.models_table(results))
    with st.container(horizontal=True):
        for name in TABLES:
            download(f"{name}.csv", f"{name}.csv", partial(to_csv, results.table(name)))
