"""Commands that make runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from silver_core.cli.common import AgentName, AsJson, Encoding, NewName, emit, open_card, progress, table, workspace

if TYPE_CHECKING:
    from silver_core.runs.run import Run

app = typer.Typer()
Seed = Annotated[int | None, typer.Option(help="The same seed gives the same run.  [default: 0]")]
Control = Annotated[
    str | None, typer.Option(help="Of several continuous controls, the one put into words.  [default: the first]")
]
Leaves = Annotated[int | None, typer.Option(help="Most leaves of the refined tree.  [default: 16]")]
Episodes = Annotated[int | None, typer.Option(help="Evaluation episodes for each policy.  [default: the preset's]")]


def distillation_lines(run: "Run") -> list[str]:
    from silver_core.figures.tables import readable_results
    from silver_core.runs import findings

    results = readable_results(run)
    return [
        findings.extent(run) + "\n",
        table(list(results.columns), results.to_numpy()),
        findings.about_fidelity([run]),
        findings.novelty(run),
        *findings.verdicts(run),
        *findings.caveats(run),
        *(f"Warning: {warning}" for warning in run.record.warnings),
    ]


@app.command()
def distill(
    agent: AgentName,
    name: NewName,
    preset: Annotated[str | None, typer.Option(help="quick, paper or original.  [default: quick]")] = None,
    seed: Seed = None,
    leaves: Leaves = None,
    episodes: Episodes = None,
    control: Control = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings; options override it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Distil an agent into trees and regressions, and evaluate them.

    Example: silver distill mspacman-dqn --name first
    """
    from silver_core.files.text import read_toml
    from silver_core.schema.settings import run_settings

    options = {"preset": preset, "seed": seed, "episodes": episodes, "control": control, "refine": {"leaves": leaves}}
    settings = run_settings(read_toml(config) if config else {}, options)
    open_card(agent).check_distillable(settings)
    workspace().vacant("run", name)

    from silver_core.agents.agent import Agent
    from silver_core.pipeline.distil import distil

    with progress() as report:
        run = distil(workspace(), Agent.named(workspace(), agent), name, settings, report)
    for warning in run.record.warnings if as_json else ():
        typer.echo(f"Warning: {warning}", err=True)
    emit(as_json, run.summary(), *(() if as_json else distillation_lines(run)))


@app.command()
def runs(as_json: AsJson = False) -> None:
    """List the runs in the workspace."""
    from silver_core.runs.listing import readable_runs

    found, problems = readable_runs(workspace())
    for problem in problems:
        typer.echo(problem, err=True)
    rows = [(run.name, run.card.name, run.record.settings.preset, run.record.created) for run in found]
    emit(as_json, [run.summary() for run in found], table(["Run", "Agent", "Preset", "Made"], rows))


@app.command()
def fit(
    path: Annotated[Path, typer.Argument(metavar="STATES.csv", help="CSV or .xlsx: one row a state, with a header.")],
    label: Annotated[str, typer.Option(help="The column that holds each state's action, a number from 0.")],
    ignore: Annotated[list[str] | None, typer.Option(help="A column that is not a feature; may be repeated.")] = None,
    rounding: Annotated[
        str, typer.Option(help="How the linear model's output becomes an action: floor or round.")
    ] = "floor",
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Fit the paper's tree and regressions to labelled states.

    Example: silver fit states.csv --label Action_Label --ignore Cluster_1 --ignore Cluster_2
    """
    from silver_core.files.state_tables import read_states
    from silver_core.schema.settings import RunSettings

    settings, states = RunSettings.parse({"rounding": rounding}), read_states(path, label, ignore or (), encoding)

    from silver_core.experiments.fit_table import fit_table

    models, summary = fit_table(states, settings)
    lines = [
        line
        for name, model in models.items()
        for line in (
            f"{name}: right on {summary[name]['accuracy']:.0%} of its own {len(states.actions)} states",
            *model.rules(),
            "",
        )
    ]
    emit(as_json, summary, *lines, *(f"Warning: {warning}" for warning in summary["warnings"]))


@app.command()
def paper(
    out: Annotated[Path, typer.Option(help="The folder for the figures and tables.")],
    preset: Annotated[str, typer.Option(help="paper, or quick for a first look.")] = "paper",
    agent: Annotated[list[str] | None, typer.Option(help="An agent to include.  [default: all six on Atari]")] = None,
    leaves: Annotated[int, typer.Option(help="Most leaves of the refined tree.")] = 32,
    episodes: Episodes = None,
    as_json: AsJson = False,
) -> None:
    """Rerun the paper's experiment, and write its figures and tables.

    Example: silver paper --out figures
    """
    from silver_core.experiments.paper import AGENTS, rerun_paper
    from silver_core.schema.settings import run_settings

    settings = run_settings({"preset": preset, "episodes": episodes, "refine": {"leaves": leaves}})
    with progress() as report:
        made = rerun_paper(workspace(), agent or AGENTS, settings, out, report)
    emit(as_json, [run.summary() for run in made], f"Open {out / 'index.html'}")
