"""Commands that say how an agent plays, and what it attends to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from silver_core.cli.common import AsJson, RunName, emit, open_card, open_run, progress, table, workspace
from silver_core.cli.runs import Control, Seed, distillation_lines
from silver_core.errors import SilverError

if TYPE_CHECKING:
    from silver_core.findings.headline import Findings
    from silver_core.findings.parts import Part
    from silver_core.runs.run import Run

app = typer.Typer()
_ADDS = {
    "account": "how it plays",
    "ablations": "what it relies on",
    "silver": "the paper's models and SHAP plots",
    "diagnosis": "where it fails",
}


def _account_lines(findings: "Findings") -> list[str]:
    from silver_core.account.summary import summary
    from silver_core.explanations.opening import ablation_blocks, fidelity_blocks
    from silver_core.explanations.summary import terms

    if (account := findings.account) is None:
        return findings.lines()
    blocks = [*([ablation_blocks(account)] if account.is_tested else []), fidelity_blocks(account)]
    tables = [line for found, note in blocks for line in (table(found.header, found.rows), note.text + "\n")]
    in_full = ["In full:", *filter(None, [terms(account).text]), *summary(account)]
    return [*findings.lines(), "", *in_full, "", *tables, *(rule.text for rule in account.rules), ""]


def _lines(run: "Run", made: "list[Part]") -> list[str]:
    """The run's findings; SILVER's figures, if they are new; and what to do next."""
    from silver_core.findings.headline import findings_of
    from silver_core.findings.of_objects import ObjectReport
    from silver_core.findings.parts import Part, parts_of

    findings, instead = findings_of(run), ObjectReport.in_place_of_an_account(run)
    lines = [*(instead.fallback() if instead else ()), *(_account_lines(findings) if findings else ())]
    lines += [*distillation_lines(run), ""] if Part.SILVER in made else []
    if instead:
        return lines
    lines.append(f"The run's page has the map and the pictures; so has `silver report {run.name} --out FILE.html`.")
    lines += [f"To name the objects, see that page or `silver objects {run.name}`."] * bool(run.card.env.objects)
    missing = [part for part in Part if part not in parts_of(run)]
    return lines + [f"For {_ADDS[part]}: `silver explain {run.name} --only {part}`." for part in missing]


def _stored_run(name: str) -> "Run":
    if name not in workspace().names("run") and name in workspace().names("agent"):
        raise SilverError(f"{name} is an agent, so its run needs a name: `silver explain {name} --name first`.")
    return open_run(name)


@app.command()
def explain(
    subject: Annotated[str, typer.Argument(metavar="AGENT|RUN", help="An agent, with --name; or else a run.")],
    name: Annotated[str | None, typer.Option(help="Make a run of this name from the agent.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART", help="account, ablations, silver or diagnosis; repeatable.  [default: the first three]"
        ),
    ] = None,
    diagnose: Annotated[bool, typer.Option("--diagnose", help="Go on to the diagnosis.")] = False,
    leaves: Annotated[int | None, typer.Option(help="Most rules in the concept tree.  [default: the run's]")] = None,
    objects: Annotated[
        bool | None,
        typer.Option(help="Take the concepts from the screen, from now on.  [default: where there are no others]"),
    ] = None,
    preset: Annotated[str | None, typer.Option(help="Of a new run: lean, quick or paper.  [default: lean]")] = None,
    seed: Seed = None,
    control: Control = None,
    config: Annotated[Path | None, typer.Option(help="A TOML file of a new run's settings.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say how an agent plays, in plain words: a headline, a few findings, and its rules.

    Example: silver explain mspacman-dqn --name first
    """
    from silver_core.agents.workers import start_workers
    from silver_core.files.text import read_toml
    from silver_core.files.workspace import check_name
    from silver_core.findings.headline import explained_figures, findings_of
    from silver_core.findings.parts import Part, parts_of, parts_wanted
    from silver_core.schema.settings import run_settings

    parts = parts_wanted(only or (), new_run=name is not None, diagnose=diagnose)
    options = {"preset": preset, "seed": seed, "control": control}
    if name is None:
        if config or any(value is not None for value in options.values()):
            raise SilverError("A stored run keeps its settings. To make a new one, name an agent and give --name.")
        run = _stored_run(subject)
    else:
        given = read_toml(config) if config else {}
        settings = run_settings({"preset": "lean"}, given, options, {"refine": {"leaves": leaves}})
        open_card(subject).check_distillable(settings)
        check_name(name)
    start_workers(run.card if name is None else open_card(subject))

    from silver_core.agents.agent import Agent
    from silver_core.pipeline.parts import make_parts, run_to_explain

    def landed(part: Part) -> None:
        if part == Part.ACCOUNT and len(parts) > 1 and (found := findings_of(run)):
            typer.echo(f"So far: {found.headline}", err=True)

    with progress() as report:
        if name is not None:
            run = run_to_explain(workspace(), Agent.named(workspace(), subject), name, settings, report)
        missing = [part for part in parts if part not in parts_of(run)]
        run = make_parts(run, parts, leaves, report, objects=objects, landed=landed)
    emit(as_json, explained_figures(run), *(() if as_json else _lines(run, missing)))


@app.command()
def noise(name: RunName, as_json: AsJson = False) -> None:
    """Measure the importance that pure noise would get among a run's features. New runs have it already."""
    run = open_run(name)

    from silver_core.distillation.noise_floor import measure_noise_floor
    from silver_core.runs.shapley_view import over_features

    with progress() as report:
        report("Planting noise among the features", 0)
        measure_noise_floor(run)
    view = over_features(run)
    clears = dict(zip(view.names, view.clears.tolist(), strict=True))
    emit(as_json, {"floor": view.floor, "share_of_top": view.floor_share, "clears": clears}, view.floor_sentence())
