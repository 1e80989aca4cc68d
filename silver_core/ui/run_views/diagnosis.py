"""The diagnosis, with a way to keep its repair."""

import streamlit as st
from markupsafe import Markup

from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.findings.headline import findings_of
from silver_core.report.blocks import blocks_style
from silver_core.report.opening import diagnosis_html, opening_style
from silver_core.runs.run import Run
from silver_core.ui import rule_editor
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import key_for
from silver_core.ui.steady_html import steady_html
from silver_core.ui.widgets import free_name, link, name_box

_NAME = "--name="
# The view's own name stands in for the report's heading.
_STYLE = Markup("<style>.opening.diagnosis { h2 { display: none; } h3:first-of-type { margin-top: 0; } }</style>")


def _on_to_the_editor(job: jobs.Job) -> None:
    name = job.record.arguments[-1].removeprefix(_NAME)
    link("agents", "Edit its rules", view=rule_editor.VIEW, start=f"agent/{name}")


def _keep_repair(run: Run) -> None:
    topic, workspace = key_for(run, "repair"), Workspace.default()

    def start() -> None:
        workspace.vacant("agent", name)
        launch(f"Keep {name}", topic, name, ["repair", run.name, f"{_NAME}{name}"])

    with st.container(width=280):
        name = name_box("Repaired agent's name", topic, free_name("repaired", workspace.names("agent")))
    job_button("Keep it as an agent", topic, start, _on_to_the_editor, help="It plays 20 episodes, for its card.")


def show(run: Run) -> None:
    findings = findings_of(run)
    if findings is None or findings.diagnosis is None:
        return
    steady_html(blocks_style() + opening_style() + _STYLE + diagnosis_html(findings), key_for(run, "diagnosis"))
    if any(repair.helps for repair in findings.diagnosis.repairs.found) and run.card.stored:
        _keep_repair(run)
    link("run", "Step through its failures, and force another move", run=run.name, view="Replay")
