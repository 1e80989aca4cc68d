"""Making a run's parts, one after another and in any order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout

from silver_core.agents.agent import Agent
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.findings.of_objects import NoObjectsError, ObjectReport
from silver_core.findings.parts import Part, parts_of
from silver_core.pipeline.diagnose import diagnose
from silver_core.pipeline.distil import with_silver
from silver_core.pipeline.episodes import begin_run, steps_for
from silver_core.pipeline.explain import explain, first_account
from silver_core.runs.run import Run
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import RunSettings


def run_to_explain(workspace: Workspace, agent: Agent, name: str, settings: RunSettings, progress: Progress) -> Run:
    """A new run of the agent or, so that a command that was stopped can be given again, the one that it began."""
    if name in workspace.names("run"):
        run, steps = Run(workspace.use("run", name)), steps_for(agent, settings, progress)
        if (run.stored_card, run.record.settings) == (steps.agent.card, steps.settings):
            return run
    begin_run(workspace, agent, name, settings, progress)
    return Run(workspace.use("run", name))


@contextmanager
def _turn_at(run: Run, part: Part, progress: Progress) -> Iterator[None]:
    """Wait while another command makes the part, as when a study is created from a run that is still filling in."""
    written = Part.ACCOUNT if part == Part.ABLATIONS else part
    lock = FileLock(run.folder / "stages" / f".{written}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another job that is at work on this run", 0)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def make_parts(
    run: Run,
    parts: Sequence[Part],
    leaves: int | None = None,
    progress: Progress = no_progress,
    agent: Agent | None = None,
    objects: bool | None = None,
    landed: Callable[[Part], None] = lambda part: None,
) -> Run:
    """Add parts to a run. What it already has is reused, and so is what another command is making.

    Args:
        run: It needs only its episodes.
        parts: In the order in which they are made.
        leaves: The concept tree's most leaves; by default, as many as the run's refined tree may have.
        progress: Told of each stage.
        agent: Needed only for an agent that cannot be loaded from the run, such as a wrapped function.
        objects: Whether its concepts are to come from the screen from now on. None leaves that as it is.
        landed: Told of each part once it is stored.

    Returns:
        The run, read afresh.

    Raises:
        SilverError: The first that any part raised. The others are still made, since none needs another. Where no
            objects were found and there are no other concepts, the run says so in place of an account.
    """
    makers: dict[Part, Callable[[Run], object]] = {
        Part.ACCOUNT: lambda run: first_account(run, leaves, progress, agent, objects),
        Part.ABLATIONS: lambda run: explain(run, leaves, progress, agent, objects),
        Part.SILVER: lambda run: with_silver(run, progress, agent),
        Part.DIAGNOSIS: lambda run: Part.DIAGNOSIS in parts_of(run) or diagnose(run, progress=progress, agent=agent),
    }
    failures: list[SilverError] = []
    for part in dict.fromkeys(parts):
        try:
            with _turn_at(run, part, progress):
                makers[part](Run(run.folder))
        except SilverError as failure:
            is_told_instead = isinstance(failure, NoObjectsError) and ObjectReport.in_place_of_an_account(run)
            failures += [] if is_told_instead else [failure]
        else:
            landed(part)
    if failures:
        raise failures[0]
    return Run(run.folder)
