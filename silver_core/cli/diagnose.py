"""Commands that find where a run's agent fails, and keep the repair that mends it."""

from typing import Annotated

import typer

from silver_core.cli.agents import Episodes, described, listed
from silver_core.cli.common import (
    AsJson,
    NewName,
    RunName,
    emit,
    open_run,
    progress,
    table,
    trust_what_was_typed,
    workspace,
)
from silver_core.cli.importing import environment_argument
from silver_core.errors import SilverError

app = typer.Typer()


@app.command()
def diagnose(
    name: RunName,
    env_arg: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="One more variant, with this argument. Repeatable.")
    ] = None,
    failure: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="lost-life, lost-point, crash or time-out, in place of the default."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the agent's failures and what would have saved it, test it on variants, and search for a repair.

    Example: silver diagnose first
    """
    from silver_core.diagnosis.variant import Variant
    from silver_core.schema.env_setup import EnvSetup

    run = open_run(name)
    variants = [Variant(typed, arguments=dict([environment_argument(typed)])) for typed in env_arg or ()]
    trust_what_was_typed(code for one in variants for code in EnvSetup(arguments=one.arguments).code_names())

    from silver_core.diagnosis.summary import DiagnosisSummary
    from silver_core.pipeline.diagnose import diagnose as diagnose_run

    with progress() as report:
        found = diagnose_run(run, variants, failure or (), report)
    summary = DiagnosisSummary(run, found)
    groups = [f"- {summary.group_sentence(group)}" for group in found.failures.groups]
    rules = [f"- {rule}" for repair in found.repairs.found for rule in repair.rules]
    keeping = [f"Keep it as an agent with `silver repair {run.name} --name NAME`."] * bool(rules)
    emit(
        as_json,
        summary.figures(),
        *(*summary.failure_sentences(), *groups, ""),
        *(*summary.variant_sentences(), table(*summary.variant_table())),
        *(*summary.repair_sentences(), *rules, *keeping),
    )


@app.command()
def repair(run_name: RunName, name: NewName, episodes: Episodes = 20, as_json: AsJson = False) -> None:
    """Keep the repair that `silver diagnose` found as a new agent: its rules, laid over the run's agent.

    Example: silver repair first --name repaired
    """
    from silver_core.diagnosis.records import diagnosis_of

    run = open_run(run_name)
    workspace().vacant("agent", name)
    if (found := diagnosis_of(run)) is None:
        raise SilverError(f"{run.name} has no diagnosis yet. Run `silver diagnose {run.name}` first.")
    if not found.repairs.found:
        raise SilverError(f"The diagnosis of {run.name} found no repair. You can write one: see docs/diagnosis.md.")

    from silver_core.pipeline.diagnose import keep_repair

    with progress() as report:
        card = keep_repair(workspace(), run, found.repairs.found[0], name, episodes, report)
    emit(as_json, described(card), listed([card]), *card.notes)
