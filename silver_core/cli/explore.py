"""Commands that look further into a finished run."""

from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AsJson, RunName, emit, open_run, progress, table, whole_numbers

app = typer.Typer()


@app.command()
def features(
    name: RunName,
    rename: Annotated[list[str] | None, typer.Option(metavar="N=NAME", help="Name feature N; may be repeated.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find what each feature tracks, with example frames and saliency for the Run page.

    Example: silver features first --rename "1=left or right"
    """
    from silver_core.runs.feature_names import name_features
    from silver_core.runs.findings import meaning

    run = open_run(name)
    names = list(run.feature_names)
    for number, _, new in (entry.partition("=") for entry in rename or ()):
        if not number.strip().isdecimal() or not 1 <= int(number) <= len(names):
            raise typer.BadParameter(f"--rename takes N=NAME, with N from 1 to {len(names)}.")
        names[int(number) - 1] = new
    if rename:
        name_features(run, names)
    if (found := run.feature_cards) is None:
        from silver_core.pipeline.feature_cards import feature_cards

        with progress() as report:
            found = feature_cards(run, report)
    cards = dict(zip(run.feature_names, found.cards, strict=True))
    rows = [
        {
            "feature": feature,
            "variable": card.variable,
            "score": card.score,
            "baseline": card.baseline,
            "tracks": card.tracks,
        }
        for feature, card in cards.items()
    ]
    emit(as_json, rows, *(meaning(feature, card) for feature, card in cards.items()))


@app.command()
def sizes(
    name: RunName,
    leaves: Annotated[str, typer.Option(help="The sizes to try.")] = "2,4,8,16,32,64",
    as_json: AsJson = False,
) -> None:
    """Refine and evaluate trees of several sizes.

    Example: silver sizes first --leaves 4,8,32
    """
    run, wanted = open_run(name), whole_numbers(leaves, "--leaves")

    from silver_core.pipeline.extras import size_curve
    from silver_core.runs.fidelity import TITLES, measured

    with progress() as report:
        curve = size_curve(run, wanted, report)
    fidelities = {cap: own for cap, result in curve.results.items() if (own := result.reported_fidelity)}
    measures = measured(fidelities.values())
    rows = [
        (cap, result.size, *map(fidelities[cap].cell, measures), result.returns.text())
        for cap, result in curve.results.items()
    ]
    header = ["Most leaves", "Leaves", *(f"Fidelity: {TITLES[measure].lower()}" for measure in measures), "Return"]
    document = [{"most_leaves": cap} | result.figures() for cap, result in curve.results.items()]
    emit(as_json, document, table(header, rows))


@app.command()
def variables(
    name: RunName,
    leaves: Annotated[int | None, typer.Option(help="Most leaves.  [default: the run's]")] = None,
    as_json: AsJson = False,
) -> None:
    """Distil a tree over named game variables, which joins the run as variable-tree.

    Example: silver variables first
    """
    run = open_run(name)

    from silver_core.pipeline.extras import variable_tree
    from silver_core.runs.findings import performance

    with progress() as report:
        made = variable_tree(run, leaves, report)
    emit(as_json, made.result.figures(), *made.tree.rules(), "", performance("The tree", made.result, run.record.agent))


@app.command()
def replay(name: RunName, as_json: AsJson = False) -> None:
    """Prepare the frames and videos that the Run page's Replay shows."""
    run = open_run(name)

    from silver_core.pipeline.replay import prepare_replay

    with progress() as report:
        steps = prepare_replay(run, report)
    emit(as_json, {"steps": steps}, f"{steps} steps are ready on the Run page.")


@app.command()
def add(
    run: RunName,
    rules: Annotated[Path, typer.Argument(metavar="FILE.rules", help="A rule file for the run's environment.")],
    name: Annotated[str, typer.Option(help="The new surrogate's name.")],
    as_json: AsJson = False,
) -> None:
    """Evaluate your own rule file as a surrogate of the run's agent, and keep it in the run."""
    opened = open_run(run)

    from silver_core.pipeline.own_surrogate import add_surrogate
    from silver_core.runs.findings import performance

    with progress() as report:
        result = add_surrogate(opened, name, rules, report)
    emit(as_json, result.figures(), performance(name, result, opened.record.agent))


@app.command()
def explanations(name: RunName, as_json: AsJson = False) -> None:
    """List a run's explanations, and prepare those that need the environment, for the Run page and the report.

    Example: silver explanations first
    """
    run = open_run(name)

    from silver_core.pipeline.exhibits import prepare_exhibits

    with progress() as report:
        rows = [(found.name, found.kind, found.scope) for found in prepare_exhibits(run, report)]
    document = [{"name": name, "kind": kind, "scope": scope} for name, kind, scope in rows]
    emit(as_json, document, table(["Name", "Kind", "Explains a"], rows))


@app.command()
def report(
    name: RunName,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    tables: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write each table as CSV and LaTeX.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained page with a run's figures, settings, seeds and versions.

    Example: silver report first --out first.html --tables tables
    """
    run = open_run(name)

    from silver_core.distillation.noise_floor import with_noise_floor
    from silver_core.report.pages import write_report

    write_report(with_noise_floor(run), out, tables)
    emit(as_json, {"path": str(out)}, f"Wrote {out}")


@app.command()
def export(
    name: RunName,
    what: Annotated[str, typer.Argument(metavar="WHAT", help="A surrogate's name, or shapley.")],
    out: Annotated[
        Path,
        typer.Option(
            help="Ends in .json or .py; for a tree also .svg, .pdf, .png or .dot; for concept-tree also .rules; "
            "for shapley .csv."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Export a surrogate, or the Shapley values.

    Example: silver export first refined-tree --out policy.py
    """
    from silver_core.figures.exports import exported
    from silver_core.files.atomic import write_file

    write_file(out, exported(open_run(name), what, out.suffix.lstrip(".").lower()))
    emit(as_json, {"path": str(out)}, f"Wrote {out}")
