"""The Overview's diagnosis, with a way to keep its repair; or the button that starts it."""

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.findings.headline import Findings
from silver_core.report.opening import diagnosis_html
from silver_core.runs.run import Run
from silver_core.ui import rule_editor
from silver_core.ui.job_panel import job_panel, launch
from silver_core.ui.state import key_for
from silver_core.ui.widgets import free_name, link, name_box, reporting

_NAME = "--name="


def _offer(run: Run) -> None:
    topic = key_for(run, "diagnose")
    if job_panel(topic):
        return
    if not run.card.stored:
        st.info("To diagnose a Python function, call `silver_core.diagnose(run, agent=agent)` in its session.")
        return
    with st.container(border=True):
        st.markdown(
            "**Where does it fail?** Find its failures and the moves that would have saved it, test it on variants "
            "of its environment, and search for a rule that mends it."
        )
        if st.button("Diagnose this agent", key=f"start-{topic}"):
            with reporting():
                launch("Diagnosing", topic, topic, ["diagnose", run.name])


def _on_to_the_editor(job: jobs.Job) -> None:
    name = job.record.arguments[-1].removeprefix(_NAME)
    link("agents", "Edit its rules", view=rule_editor.VIEW, start=f"agent/{name}")


def _keep_repair(run: Run) -> None:
    topic, workspace = key_for(run, "repair"), Workspace.default()
    with st.container(horizontal=True, vertical_alignment="bottom", width=520):
        name = name_box("Repaired agent's name", topic, free_name("repaired", workspace.names("agent")))
        keep = st.button("Keep it as an agent", key=f"start-{topic}", help="It plays 20 episodes, for its card.")
    if keep:
        with reporting():
            workspace.vacant("agent", name)
            launch(f"Keep {name}", topic, name, ["repair", run.name, f"{_NAME}{name}"])
    job_panel(topic, when_done=_on_to_the_editor)


def show(run: Run, findings: Findings | None) -> None:
    if findings is None or findings.diagnosis is None:
        _offer(run)
        return
    st.html(diagnosis_html(findings))
    if any(repair.helps for repair in findings.diagnosis.repairs.found) and run.card.stored:
        _keep_repair(run)
