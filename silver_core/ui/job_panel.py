"""Starting jobs from a page, and showing their progress."""

from collections.abc import Callable, Sequence

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.ui.widgets import plain, reporting

MOST_FINISHED_SHOWN = 3

Extra = Callable[[jobs.Job], None]


def launch(
    title: str, topic: str, subject: str, arguments: Sequence[object], files: dict[str, bytes] | None = None
) -> None:
    """Start a `silver` command as a job, and rerun the page.

    Args:
        title: What the researcher sees it called.
        topic: That of the `job_panel` that shows it.
        subject: What it makes or works on.
        arguments: The command's words, after `silver`.
        files: Contents by name, to write into the job's folder first.
    """
    jobs.start(Workspace.default(), title, topic, subject, [str(argument) for argument in arguments], files)
    st.rerun()


def _running(job: jobs.Job, status: jobs.JobStatus) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(status.share, f"**{plain(job.record.title)}**: {plain(status.stage)}")
        if st.button("Cancel", key=f"cancel-{job.folder.name}"):
            job.cancel()
            st.rerun()


def _ended(job: jobs.Job, status: jobs.JobStatus, when_done: Extra | None) -> None:
    badge = {"done": ":green-badge[Finished]", "failed": ":red-badge[Failed]", "cancelled": ":gray-badge[Cancelled]"}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{badge[status.state]} **{plain(job.record.title)}** {plain(status.message)}", width="stretch")
        if status.state == "done" and when_done:
            when_done(job)
        if status.state != "done" and st.button("Run again", key=f"again-{job.folder.name}"):
            with reporting():
                job.run_again(Workspace.default())
                st.rerun()
        st.button("Dismiss", key=f"dismiss-{job.folder.name}", type="tertiary", on_click=job.dismiss)


def job_panel(topic: str, when_done: Extra | None = None, while_running: Extra | None = None) -> bool:
    """Draw the progress of some jobs, and rerun the page when one ends.

    Args:
        topic: The one that they were launched with.
        when_done: Draws more beside a finished job. Without it, only failed and cancelled jobs stay listed.
        while_running: Draws more below a running job.

    Returns:
        Whether any is running.
    """

    def look() -> list[tuple[jobs.Job, jobs.JobStatus]]:
        return [(job, job.status()) for job in jobs.list_jobs(Workspace.default(), topic)]

    def busy(found: list[tuple[jobs.Job, jobs.JobStatus]]) -> list[tuple[jobs.Job, jobs.JobStatus]]:
        return [(job, status) for job, status in found if status.state == "running"]

    at_first = len(busy(look()))

    @st.fragment(run_every=1 if at_first else None)
    def panel() -> None:
        found = look()
        if len(busy(found)) != at_first:
            st.rerun()
        for job, status in busy(found):
            with st.container(border=True):
                _running(job, status)
                if while_running:
                    while_running(job)
        # Where finished work simply appears on the page, only failures need a line.
        ended = [(job, s) for job, s in found if s.state != "running" and (when_done or s.state != "done")]
        for job, status in ended[:MOST_FINISHED_SHOWN]:
            with st.container(border=True):
                _ended(job, status, when_done)

    panel()
    return at_first > 0


def on_demand(label: str, explanation: str, topic: str, arguments: Sequence[object]) -> None:
    """Draw a button for something that a job must prepare, or that job's progress.

    Args:
        label: The button's words, and the job's title.
        explanation: What stands above the button.
        topic: The job's topic and subject.
        arguments: The command's words, after `silver`.
    """
    if not job_panel(topic):
        st.write(explanation)
        if st.button(label, type="primary", key=f"start-{topic}"):
            with reporting():
                launch(label, topic, topic, arguments)
