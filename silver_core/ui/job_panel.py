"""Starting jobs from a page, and showing their progress and outcome beside the button that was pressed."""

import time
from collections.abc import Callable, Sequence
from typing import Unpack

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.ui.widgets import ButtonLook, plain, reporting

MOST_FINISHED_SHOWN = 3
SECONDS_FINISHED_SHOWN = 15 * 60
_BADGES = {
    "done": ":green-badge[:material/check: Finished]",
    "failed": ":red-badge[Failed]",
    "cancelled": ":gray-badge[Cancelled]",
}

Extra = Callable[[jobs.Job], None]
Reword = Callable[[str], str]
Listed = list[tuple[jobs.Job, jobs.JobStatus]]


def launch(
    title: str, topic: str, subject: str, arguments: Sequence[object], files: dict[str, bytes] | None = None
) -> None:
    """Start a `silver` command as a job, and rerun the page.

    Args:
        title: What the researcher sees it called.
        topic: That of the `job_button` or `job_panel` that shows it.
        subject: What it makes or works on.
        arguments: The command's words, after `silver`.
        files: Contents by name, to write into the job's folder first.
    """
    jobs.start(Workspace.default(), title, topic, subject, [str(argument) for argument in arguments], files)
    st.rerun()


def progress_line(job: jobs.Job, status: jobs.JobStatus, where: str = "") -> None:
    """Draw a running `job`'s `status`, with Cancel. `where` tells it from another line for the same job."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(status.share, f"**{plain(job.record.title)}**: {plain(status.stage)}")
        if st.button("Cancel", key=f"cancel-{where}{job.folder.name}"):
            job.cancel()
            st.rerun()


def outcome_text(job: jobs.Job, status: jobs.JobStatus) -> str:
    """Markdown that says how `job` ended, by its `status`."""
    why = f": {plain(status.message)}" if status.message else ""
    return f"{_BADGES[status.state]} **{plain(job.record.title)}**{why}"


def _outcome_line(job: jobs.Job, status: jobs.JobStatus, when_done: Extra | None, offer_again: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(outcome_text(job, status), width="stretch")
        if status.state == "done" and when_done:
            when_done(job)
        if status.state != "done" and offer_again and st.button("Run again", key=f"again-{job.folder.name}"):
            with reporting():
                job.run_again(Workspace.default())
                st.rerun()
        if status.state != "done" or when_done:
            st.button("Dismiss", key=f"dismiss-{job.folder.name}", type="tertiary", on_click=job.dismiss)


def _listed(topic: str) -> Listed:
    return [(job, job.status()) for job in jobs.list_jobs(Workspace.default(), topic)]


def _running(found: Listed) -> Listed:
    return [(job, status) for job, status in found if status.state == "running"]


def _ended(found: Listed, keep_all: bool, quiet: bool) -> Listed:
    """A bare success is news only for a while, and only until the topic's next job."""

    def is_news(job: jobs.Job) -> bool:
        return not quiet and job is found[0][0] and time.time() - job.last_heard() < SECONDS_FINISHED_SHOWN

    ended = [(job, status) for job, status in found if status.state != "running"]
    return [(job, s) for job, s in ended if s.state != "done" or keep_all or is_news(job)][:MOST_FINISHED_SHOWN]


def _follow(
    topic: str, when_done: Extra | None, while_running: Extra | None, quiet: bool, reword: Reword, alone: bool
) -> bool:
    """`alone` is for lines with no button of their own beside them: they are framed, and offer to run again."""
    listed = _listed(topic)
    at_first = len(_running(listed))

    @st.fragment(run_every=1 if at_first else None)
    def lines() -> None:
        found = _listed(topic)
        if len(_running(found)) != at_first:
            st.rerun()
        for job, status in _running(found):
            with st.container(border=alone):
                progress_line(job, status)
                if while_running:
                    while_running(job)
        for job, status in _ended(found, when_done is not None, quiet):
            with st.container(border=alone):
                _outcome_line(job, status.changed(message=reword(status.message)), when_done, offer_again=alone)

    if at_first or _ended(listed, when_done is not None, quiet):
        lines()
    return at_first > 0


def job_panel(
    topic: str,
    when_done: Extra | None = None,
    while_running: Extra | None = None,
    quiet: bool = False,
    reword: Reword = str,
) -> bool:
    """Draw the progress and outcome of some jobs, and rerun the page when one ends.

    For jobs that one button starts, use `job_button`.

    Args:
        topic: The one that they were launched with.
        when_done: Draws more beside a finished job, which then stays listed until it is dismissed.
        while_running: Draws more below a running job.
        quiet: Say nothing of a success, where the job's result is drawn in the same place.
        reword: Puts a failure's message into the page's words.

    Returns:
        Whether any is running.
    """
    return _follow(topic, when_done, while_running, quiet, reword, alone=True)


def job_button(
    label: str,
    topic: str,
    start: Callable[[], None],
    when_done: Extra | None = None,
    while_running: Extra | None = None,
    quiet: bool = False,
    several: bool = False,
    reword: Reword = str,
    **look: Unpack[ButtonLook],
) -> bool:
    """Draw a button that starts a job, and beside it the job's progress, success or failure.

    Args:
        label: The button's words.
        topic: The job's topic, which no other button on the page shares.
        start: Checks what was typed, and calls `launch` with `topic`. Its `SilverError` is shown beside the button.
        when_done: As for `job_panel`.
        while_running: As for `job_panel`.
        quiet: As for `job_panel`.
        several: Leave the button on while a job runs, since another may be started for another subject.
        reword: As for `job_panel`.
        look: The button's `type`, `icon`, `help` and `disabled`.

    Returns:
        Whether a job of the topic is running.
    """
    busy = not several and bool(_running(_listed(topic)))
    look["disabled"] = busy or look.get("disabled", False)
    with st.container(horizontal=True, vertical_alignment="top" if while_running else "center"):
        if st.button(label, key=f"start-{topic}", **look) and not look["disabled"]:
            with reporting():
                start()
        return _follow(topic, when_done, while_running, quiet, reword, alone=False)


def on_demand(label: str, explanation: str, topic: str, arguments: Sequence[object]) -> None:
    """Draw a button for something that a job must prepare, in the place where it will appear.

    Args:
        label: The button's words, and the job's title.
        explanation: What stands above the button.
        topic: The job's topic and subject.
        arguments: The command's words, after `silver`.
    """
    st.write(explanation)
    job_button(label, topic, lambda: launch(label, topic, topic, arguments), quiet=True, type="primary")
