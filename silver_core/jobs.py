"""Background jobs. Each is a detached, low-priority `silver` command with a status file, so it outlives its page."""

import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
from filelock import FileLock

from silver_core.errors import SilverError
from silver_core.files.atomic import retry_while_in_use, write_file
from silver_core.files.documents import Document, now
from silver_core.files.workspace import Workspace
from silver_core.schema.progress import Progress, no_progress

JOB_VARIABLE = "SILVER_JOB"
MOST_RUNNING = 4
SECONDS_BETWEEN_REPORTS = 0.3

JobState = Literal["running", "done", "failed", "cancelled"]


class AlreadyRunningError(SilverError):
    """The job that was asked for is under way."""


class JobRecord(Document):
    title: str
    topic: str
    """Which page shows the job."""
    subject: str
    arguments: tuple[str, ...]
    created: str
    pid: int
    process_started: float


class JobStatus(Document):
    state: JobState = "running"
    stage: str = "Starting"
    share: float = 0.0
    message: str = ""


@dataclass(frozen=True)
class Job:
    folder: Path
    record: JobRecord

    def _process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.record.pid)
            # Process IDs are reused, so the start time must match too.
            same = abs(process.create_time() - self.record.process_started) < 2
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        return None

    def status(self) -> JobStatus:
        alive = self._process() is not None
        status = retry_while_in_use(lambda: JobStatus.load(self.folder / "status.json"))
        if (self.folder / "cancelled").exists() and status.state != "done":
            return status.changed(state="cancelled")
        if status.state == "running" and not alive:
            return status.changed(state="failed", message="The job was stopped before it finished.")
        return status

    def last_heard(self) -> float:
        """When it last reported, in seconds since 1970: for a job that has ended, when it ended."""
        with suppress(OSError):
            return (self.folder / "status.json").stat().st_mtime
        return 0.0

    def cancel(self) -> None:
        write_file(self.folder / "cancelled", "")
        if process := self._process():
            with suppress(psutil.Error):
                for member in [process, *process.children(recursive=True)]:
                    member.kill()
                process.wait(5)

    def output(self) -> str:
        """What the command printed."""
        return (self.folder / "output.txt").read_text(encoding="utf-8")

    def file(self, name: str) -> Path:
        """A file that the command was given, or that it wrote beside them."""
        return self.folder / "input" / name

    def dismiss(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def run_again(self, workspace: Workspace) -> "Job":
        uploads = {path.name: path.read_bytes() for path in self.folder.glob("input/*")}
        record = self.record
        return start(workspace, record.title, record.topic, record.subject, record.arguments, uploads)


def list_jobs(workspace: Workspace, topic: str | None = None) -> list[Job]:
    """The jobs of a topic, or all of them, newest first. One whose files are damaged is left out."""
    jobs = []
    for path in sorted(workspace.root.glob("jobs/*/job.json"), reverse=True):
        with suppress(SilverError):
            job = Job(path.parent, JobRecord.load(path))
            if topic in (None, job.record.topic) and job.status():
                jobs.append(job)
    return jobs


def start(
    workspace: Workspace,
    title: str,
    topic: str,
    subject: str,
    arguments: Sequence[str],
    files: dict[str, bytes] | None = None,
) -> Job:
    """Start a `silver` command in the background.

    Args:
        workspace: Where the command works, and where the job's folder is made.
        title: What pages call the job.
        topic: Which page shows it.
        subject: What it works on. Only one job of a topic may run for each subject, and it takes the place of
            any that failed or was cancelled.
        arguments: The command line after `silver`.
        files: Contents by file name, written into the command's working directory.

    Returns:
        The running job.
    """
    # Two tabs may ask at once.
    with FileLock(workspace.root / "locks" / "jobs.lock"):
        states = [(job, job.status().state) for job in list_jobs(workspace)]
        same = [(job, state) for job, state in states if (job.record.topic, job.record.subject) == (topic, subject)]
        if any(state == "running" for _, state in same):
            raise AlreadyRunningError(f"A job for {subject!r} is already running. Wait for it, or use another name.")
        if sum(state == "running" for _, state in states) >= MOST_RUNNING:
            raise SilverError(f"{MOST_RUNNING} jobs are already running. Wait for one to finish, or cancel one.")
        for job, state in same:
            if state != "done":
                job.dismiss()
        return _spawn(workspace, title, topic, subject, arguments, files or {})


def _spawn(
    workspace: Workspace, title: str, topic: str, subject: str, arguments: Sequence[str], files: dict[str, bytes]
) -> Job:
    folder = workspace.root / "jobs" / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}"
    (folder / "input").mkdir(parents=True)
    for name, content in files.items():
        write_file(folder / "input" / name, content)
    JobStatus().save(folder / "status.json")
    with (folder / "log.txt").open("wb") as log, (folder / "output.txt").open("wb") as output:
        process = psutil.Popen(
            [sys.executable, "-P", "-m", "silver_core", *arguments],
            cwd=folder / "input",
            env={**os.environ, "SILVER_HOME": str(workspace.root), JOB_VARIABLE: str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
            # A process group, not a session: Linux shares the CPU equally between sessions, ignoring priority.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    with suppress(psutil.Error):
        process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 15))
    record = JobRecord(
        title=title,
        topic=topic,
        subject=subject,
        arguments=tuple(arguments),
        created=now(),
        pid=process.pid,
        process_started=process.create_time(),
    )
    record.save(folder / "job.json")
    return Job(folder, record)


def _status_file() -> Path | None:
    return Path(os.environ[JOB_VARIABLE]) / "status.json" if JOB_VARIABLE in os.environ else None


def own_reporter() -> Progress:
    """A progress callback that writes to this process's status file, or does nothing if it is not a job."""
    path, last = _status_file(), ("", 0.0)
    if path is None:
        return no_progress

    def report(stage: str, share: float) -> None:
        nonlocal last
        if stage != last[0] or time.monotonic() - last[1] > SECONDS_BETWEEN_REPORTS:
            # Should Windows keep refusing to replace the file, the next report will do.
            with suppress(PermissionError):
                JobStatus(stage=stage, share=min(1.0, share)).save(path)
            last = stage, time.monotonic()

    return report


def run_as_job(command: Callable[[], None]) -> None:
    """Run the command and, if this process is a job, record how it ended."""
    path = _status_file()
    try:
        command()
    except BaseException as error:
        if path:
            outcome = error.code if isinstance(error, SystemExit) else f"An unexpected fault: {error!r}."
            message = (
                outcome.removeprefix("Error: ") if isinstance(outcome, str) else f"See {path.with_name('log.txt')}."
            )
            status = JobStatus(state="failed", message=message) if outcome else JobStatus(state="done", share=1)
            status.save(path)
        raise
