"""Commands for linear regions and sweeps."""

from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AgentName, AsJson, emit, open_card, progress, table, workspace

app = typer.Typer()


@app.command()
def regions(
    agent: AgentName,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the episodes, lines and plane.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write every measure at every checkpoint.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Count the linear regions of a ReLU agent, at each of its checkpoints.

    Example: silver regions cartpole-ppo
    """
    open_card(agent).check_piecewise_linear()

    import pandas as pd

    from silver_core.experiments.count_regions import count_regions
    from silver_core.files.atomic import write_file
    from silver_core.files.text import to_csv

    with progress() as report:
        study = count_regions(workspace(), agent, seed, progress=report)
    if out:
        write_file(out, to_csv(pd.DataFrame(study.tidy())))
    rows = [
        (
            f"{c.steps:,}",
            f"{c.fixed.transitions:,.0f}",
            f"{c.fixed.unique_regions:,.0f}",
            f"{c.fixed.density:.4f}",
            f"{c.random_lines:.2f}",
        )
        for c in study.checkpoints
        if c.network == "policy"
    ]
    header = ["Steps", "Transitions", "Unique regions", "Density", "On random lines"]
    document = study.summary() | {"checkpoints": study.tidy(), "notes": study.notes}
    emit(
        as_json,
        document,
        "The policy network, along one episode of the final policy:",
        table(header, rows),
        *study.notes,
    )


@app.command()
def sweep(
    path: Annotated[Path, typer.Argument(metavar="FILE.toml")],
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, max=256, help="Local workers.  [default: one a core]")] = None,
    check: Annotated[bool, typer.Option("--check", help="Only check the file and count its cells.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a grid of training, distillation or region jobs. Run it again to continue.

    Example: silver sweep examples/sweep.toml
    """
    from silver_core.sweeps.grid import SweepFile

    grid = SweepFile.read(path)
    grid.cells()

    from silver_core.sweeps.running import plan_sweep, run_sweep

    if check:
        count = len(plan_sweep(workspace(), grid))
        emit(as_json, {"cells": count}, f"{path.name} is sound, and has {count} cells.")
        return
    with progress() as report:
        record, rows = run_sweep(workspace(), grid, scheduler, workers or -1, report)
    results = workspace().place("sweep", grid.name) / "results.csv"
    failed = [failure.model_dump() for failure in record.failed]
    emit(
        as_json,
        {"results": rows, "failed": failed},
        f"{len(rows)} of {len(record.cells)} cells are finished: {results}",
    )
    for failure in record.failed:
        typer.echo(f"Failed: {failure.settings}: {failure.error}", err=True)
    raise typer.Exit(bool(failed))
