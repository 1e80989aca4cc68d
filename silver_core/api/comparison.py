"""Comparing two runs' agents from Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from silver_core.comparison.summary import DiffSummary
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.schema.progress import Progress, no_progress

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent


def diff(
    run_a: Run | str,
    run_b: Run | str,
    *,
    agents: "Sequence[Agent | None]" = (None, None),
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Compare two runs' agents on the same states, and keep the result for the Compare page.

    Args:
        run_a: A finished run, or its name.
        run_b: Another of the same environment.
        agents: Needed for runs of wrapped functions, which are not stored: one for each run, or None for a stored one.
        progress: Called with a stage and its share done.

    Returns:
        What `silver diff --json` prints.
    """
    from silver_core.pipeline import diff as pipeline

    if not isinstance(agents, Sequence) or len(agents) != 2:
        raise SilverError("`agents` takes two agents, one for each run. Give None for one that its run stores.")
    first, second = (
        Run(Workspace.default().use("run", run)) if isinstance(run, str) else run for run in (run_a, run_b)
    )
    for run, agent in zip((first, second), agents, strict=True):
        if agent is None and not run.card.stored:
            raise SilverError(f"{run.name} came from a function, which is not stored. Pass both as `agents=(a, b)`.")
    return DiffSummary((first, second), pipeline.diff(first, second, progress, agents)).figures()
