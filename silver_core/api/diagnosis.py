"""Diagnosing a run's agent from Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from silver_core.diagnosis.failures import OwnFailure
from silver_core.diagnosis.summary import DiagnosisSummary
from silver_core.diagnosis.variant import Variant
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.schema.progress import Progress, no_progress

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent


def diagnose(
    run: Run | str,
    *,
    variants: Sequence[Variant] = (),
    failures: Sequence[str | OwnFailure] | str | OwnFailure = (),
    agent: "Agent | None" = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Find where the run's agent fails, test it on variants, search for a repair, and keep all that with the run.

    Args:
        run: A finished run, or its name.
        variants: Your own, which are played after the usual ones.
        failures: What counts as a failure, in place of the default: "lost life", "lost point", "crash", "time-out",
            or a function from one episode's `States` and rewards to a true or false value for each step.
        agent: Needed for a run of a wrapped function, which is not stored.
        progress: Called with a stage and its share done.

    Returns:
        What `silver diagnose --json` prints.
    """
    from silver_core.pipeline import diagnose as pipeline

    run = Run(Workspace.default().use("run", run)) if isinstance(run, str) else run
    kinds = [failures] if isinstance(failures, str) or callable(failures) else failures
    return DiagnosisSummary(run, pipeline.diagnose(run, variants, kinds, progress, agent)).figures()
