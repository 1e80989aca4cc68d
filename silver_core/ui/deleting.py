"""Deleting a run or an agent from its page."""

from functools import partial

import streamlit as st

from silver_core import jobs
from silver_core.errors import SilverError
from silver_core.files.workspace import Kind, Workspace
from silver_core.runs.run import Run
from silver_core.ui.confirm import confirm
from silver_core.ui.state import key_for
from silver_core.ui.widgets import forget


def stop_jobs(kind: Kind, name: str) -> None:
    """Cancel the jobs that were started from the pages of the `kind` of thing called `name`."""
    for job in jobs.list_jobs(Workspace.default()):
        # `state.identity` starts their topics with the kind and the name.
        if job.record.topic.startswith(f"{kind}/{name}/"):
            job.cancel()
            job.dismiss()


def delete(kind: Kind, name: str) -> str:
    """Delete the `kind` of thing called `name`, with its jobs, and return a sentence that says so."""
    stop_jobs(kind, name)
    Workspace.default().delete(kind, name)
    forget(kind)
    return f"Deleted the {kind} {name}."


def delete_run_button(run: Run, where: str = "export") -> None:
    """Draw a button that asks, and then deletes `run`. `where` tells it from another such button on the page."""
    if st.button("Delete this run", key=key_for(run, "delete", where), icon=":material/delete:"):
        about = "Its jobs are stopped. Studies made from it keep their own copies."
        confirm(
            f"Delete the run {run.name}?", about, "Delete for good", partial(delete, "run", run.name), folder=run.folder
        )


def offer_if_damaged(run: Run) -> None:
    """Draw a Delete button if `run` is damaged, since the view that holds the usual one may not open."""
    try:
        run.check()
    except SilverError:
        delete_run_button(run, "damaged")
