"""The jobs that make a run and its parts. A run's page follows them from before its folder exists."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.findings.parts import Part

EVERYTHING = "everything"


def topic_for(run: str, button: str) -> str:
    """The topic of the jobs that one `button` starts for the run called `run`. Deleting the run finds them by it."""
    return f"run/{run}/parts/{button}"


def only(parts: Sequence[Part]) -> list[str]:
    """The options that ask `silver explain` for just these `parts`."""
    return [word for part in parts for word in ("--only", part.value)]


@dataclass(frozen=True)
class PartsJob:
    """A `silver explain` that the app started, with its status when it was listed."""

    job: jobs.Job
    status: jobs.JobStatus

    @property
    def run(self) -> str:
        return self.job.record.topic.split("/")[1]

    @property
    def running(self) -> bool:
        return self.status.state == "running"

    @property
    def stopped(self) -> bool:
        """Whether it failed or was cancelled."""
        return self.status.state in ("failed", "cancelled")

    @property
    def agent(self) -> str | None:
        """The agent that it makes a new run of. None if it adds to a run."""
        arguments = self.job.record.arguments
        return arguments[1] if "--name" in arguments else None

    @property
    def parts(self) -> list[Part]:
        """Those that it was asked for, in its order."""
        named = [Part(name) for option, name in pairwise(self.job.record.arguments) if option == "--only"]
        return named or list(Part)


def parts_jobs(workspace: Workspace, run: str | None = None) -> list[PartsJob]:
    """Those in `workspace` for the run called `run`, or for any, the newest first."""
    listed = [job for job in jobs.list_jobs(workspace) if job.record.topic.split("/")[:3:2] == ["run", "parts"]]
    return [found for job in listed if run in (None, (found := PartsJob(job, job.status())).run)]


def awaited_runs(workspace: Workspace) -> dict[str, PartsJob]:
    """By name, the runs in `workspace` that have no folder yet, since their job is playing or was stopped."""
    begun = [job for job in parts_jobs(workspace) if job.agent and job.status.state != "done"]
    stored = workspace.names("run")
    return {job.run: job for job in begun if job.run not in stored}
