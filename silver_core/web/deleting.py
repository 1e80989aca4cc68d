"""Deleting a run or an agent from its page."""

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import Kind, Workspace
from silver_core.runs.run import Run
from silver_core.web.confirm import confirm
from silver_core.web.state import identity, key_for
from silver_core.web.widgets import forget


def delete(kind: Kind, name: str, topic: str) -> str:
    """Stop the jobs that the subject's pages began, delete it, and say so."""
    workspace = Workspace.default()
    for job in jobs.list_jobs(workspace):
        if job.record.topic.startswith(f"{topic}/"):
            job.cancel()
            job.dismiss()
    workspace.delete(kind, name)
    forget(kind)
    return f"Deleted the {kind} {name}."


def delete_run_button(run: Run, where: str = "export") -> None:
    if st.button("Delete this run", key=key_for(run, "delete", where), icon=":material/delete:"):
        topic = identity(run)
        about = "Its jobs are stopped. Studies made from it keep their own copies."
        confirm(f"Delete the run {run.name}?", about, "Delete for good", lambda: delete("run", run.name, topic))
