"""Deleting a run or an agent from its page."""

import streamlit as st

from silver_core import jobs
from silver_core.errors import SilverError
from silver_core.files.workspace import Kind, Workspace
from silver_core.runs.run import Run
from silver_core.ui.confirm import confirm
from silver_core.ui.state import identity, key_for
from silver_core.ui.widgets import forget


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
    shown = identity(run)

    def act() -> str:
        if identity(run) != shown:
            raise SilverError(f"{run.name} has been deleted or made again meanwhile, so nothing was done.")
        return delete("run", run.name)

    if st.button("Delete this run", key=key_for(run, "delete", where), icon=":material/delete:"):
        about = "Its jobs are stopped. Studies made from it keep their own copies."
        confirm(f"Delete the run {run.name}?", about, "Delete for good", act)


def offer_if_damaged(run: Run) -> None:
    """A damaged run may never draw the view that holds the usual button."""
    try:
        run.check()
    except SilverError:
        delete_run_button(run, "damaged")
