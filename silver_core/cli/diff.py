"""The command that compares two runs' agents."""

from typing import Annotated

import typer

from silver_core.cli.common import AsJson, emit, open_run, progress, table

app = typer.Typer()


@app.command()
def diff(
    run_a: Annotated[str, typer.Argument(metavar="RUN_A", help="A run's name. The result is kept with it.")],
    run_b: Annotated[str, typer.Argument(metavar="RUN_B", help="A run of the same environment.")],
    as_json: AsJson = False,
) -> None:
    """Say how often two runs' agents disagree on the same states, where, and what follows from it.

    Example: silver diff first repaired
    """
    runs = open_run(run_a), open_run(run_b)

    from silver_core.comparison.summary import DiffSummary
    from silver_core.pipeline.diff import diff as diff_runs

    with progress() as report:
        found = diff_runs(*runs, report)
    summary = DiffSummary(runs, found)
    figures = summary.figures()
    paragraphs = [
        [summary.headline(), *summary.details()],
        [*summary.group_sentences(), *(f"- {summary.group_sentence(group)}" for group in found.groups)],
        [*summary.reliance.sentences(), *[table(*summary.reliance.table()).rstrip()] * bool(summary.reliance.pairs)],
        [*summary.divergence_sentences(), *(f"- {summary.divergence_sentence(one)}" for one in found.divergences)],
        [f"The clips are on the Compare page, and in {figures['clips']}."] * bool(figures["clips"]),
    ]
    emit(as_json, figures, "\n\n".join("\n".join(lines) for lines in paragraphs if lines))
