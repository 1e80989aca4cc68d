"""The paper's experiment on all six Atari agents, with its figures and tables."""

from collections.abc import Sequence
from pathlib import Path

from silver_core.agents.agent import Agent
from silver_core.errors import SilverError
from silver_core.figures import tables
from silver_core.figures.trees import render, tree_dot
from silver_core.files.atomic import write_file
from silver_core.files.workspace import Workspace
from silver_core.pipeline.distil import distil
from silver_core.report.pages import comparison_page, write_report
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard
from silver_core.schema.progress import Progress
from silver_core.schema.settings import RunSettings

AGENTS = tuple(f"{game}-{algo}" for game in ("mspacman", "roadrunner") for algo in ("ppo", "a2c", "dqn"))


def rerun_paper(
    workspace: Workspace, agents: Sequence[str], settings: RunSettings, out: Path, progress: Progress
) -> list[Run]:
    """Distil each agent, and write the reports and tables. A run that is already there is used as it is.

    Args:
        workspace: Holds the agents, and gets the runs, which are named PRESET-AGENT.
        agents: Their names.
        settings: Those of every run.
        out: The folder for the reports and tables.
        progress: Called with a stage and its share done.

    Returns:
        A run for each agent.
    """
    names, runs = {agent: f"{settings.preset}-{AgentCard.named(workspace, agent).name}" for agent in agents}, []
    for agent, name in names.items():
        if name in workspace.names("run"):
            run = Run(workspace.find("run", name))
            if (run.record.settings, run.card.digest) != (
                run.card.settled(settings),
                AgentCard.named(workspace, agent).digest,
            ):
                raise SilverError(f"The run {name} exists with other settings. Delete it, or use its settings.")
        else:

            def report(stage: str, share: float, agent: str = agent) -> None:
                progress(f"{agent}: {stage}", share)

            run = distil(workspace, Agent.named(workspace, agent), name, settings, report)
        write_report(run, out / agent / "report.html", tables_folder=out / agent)
        for kind, tree in run.trees.items():
            write_file(out / agent / f"{kind}.pdf", render(tree_dot(tree), "pdf"))
        runs.append(run)
    write_file(out / "index.html", comparison_page(runs))
    tables.write_table(tables.runs_table(runs), out / "results")
    return runs
