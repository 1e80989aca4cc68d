"""Naming an environment by an agent or a run, so that its wrappers and names need not be given again."""

from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard, EnvSpec


def stored_environment(workspace: Workspace, name: str) -> EnvSpec | None:
    """The environment of agent/NAME or run/NAME. None for any other name."""
    kind, _, subject = name.partition("/")
    if kind == "agent":
        return AgentCard.named(workspace, subject).env
    return Run(workspace.find("run", subject)).card.env if kind == "run" else None
