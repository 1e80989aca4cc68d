"""Deleting a run or an agent from its page."""

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import Kind, Workspace
from silver_core.runs.run import Run
from silver_core.web.confirm import confirm
from silver_core.web.state import key_for
from silver_core.web.widgets import forget


def stop_jobs(kind: Kind, name: str) -> None:
    """Those that the subject's own pages began: `state.identity` starts their topics with its kind and name."""
    for job in jobs.list_jobs(Workspace.default()):
        if job.record.topic.startswith(f"{kind}/{name}/"):
            job.cancel()
            job.dismiss()


def delete(kind: Kind, name: str) -> str:
    stop_jobs(kind, name)
    Workspace.default().delete(kind, name)
    forget(kind)
    return f"Deleted the {kind} {name}."


def delete_run_button(run: Run, where: str = "export") -> None:
    if st.button("Delete this run", key=key_for(run, "delete", where), icon=":material/delete:"):
        about = "Its jobs are stopped. Studies made from it keep their own copies."
        confirm(f"Delete the run {run.name}?", about, "Delete for good", lambda: delete("run", run.name))
