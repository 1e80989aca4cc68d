"""What several of the Run page's views share."""

import streamlit as st

from silver_core.runs.records import REFINED
from silver_core.runs.run import Run
from silver_core.web.job_panel import on_demand
from silver_core.web.widgets import section


def current_surrogate(names: list[str]) -> str:
    """The one last picked in any view."""
    last = str(st.session_state.get("last-surrogate"))
    return last if last in names else REFINED


def pick_surrogate(names: list[str]) -> str:
    chosen = st.selectbox("Surrogate", names, names.index(current_surrogate(names)), key="surrogate", width=200)
    st.session_state["last-surrogate"] = chosen
    return chosen


def prepare(run: Run, command: str, label: str, explanation: str, *options: object) -> None:
    on_demand(label, explanation, f"{command} {run.name}", [command, run.name, *options])


def side_by_side(*panels: tuple[str, str]) -> list:
    """Columns under their titles and help texts."""
    columns = st.columns(len(panels), gap="large")
    for column, (title, help_text) in zip(columns, panels, strict=True):
        with column:
            section(title, help_text)
    return list(columns)
