"""The runs of a workspace."""

from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run


def newest_first(workspace: Workspace) -> list[str]:
    return sorted(workspace.names("run"), key=lambda name: -workspace.place("run", name).stat().st_mtime)


def readable_runs(workspace: Workspace) -> tuple[list[Run], list[str]]:
    """Every run whose record opens, and what is wrong with each of the others."""
    runs, problems = [], []
    for run in (Run(workspace.place("run", name)) for name in newest_first(workspace)):
        try:
            runs += [run] if run.record and run.card else []
        except SilverError as error:
            problems.append(str(error))
    return runs, problems
