"""Forcing another move in a stored episode, from Python."""

from typing import TYPE_CHECKING, Any

from silver_core.diagnosis.forced import USUAL_HOLD, Forcing
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.schema.progress import Progress, no_progress

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent


def fork(
    run: Run | str,
    *,
    step: int,
    move: str,
    episode: int = 0,
    hold: int = USUAL_HOLD,
    agent: "Agent | None" = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Force a move at one step of a held-out episode, and keep what follows with the run.

    Args:
        run: A finished run, or its name.
        step: Counted from 0.
        move: Its name.
        episode: Counted from 0.
        hold: For how many steps the move is held, before the agent takes over again.
        agent: Needed for a run of a wrapped function, which is not stored.
        progress: Called with a stage and its share done.

    Returns:
        What `silver fork --json` prints.
    """
    from silver_core.pipeline.fork import force_move

    run = Run(Workspace.default().use("run", run)) if isinstance(run, str) else run
    forcing = Forcing.parse({"episode": episode, "step": step, "move": move, "hold": hold}, "the arguments")
    return force_move(run, forcing, progress, agent).figures(run)
