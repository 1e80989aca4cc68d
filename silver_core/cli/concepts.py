"""Commands that list an environment's concepts, add the researcher's own, and print a scripted agent's rules."""

from typing import Annotated

import typer

from silver_core.cli.common import AgentName, AsJson, emit, table, trust_what_was_typed, workspace

app = typer.Typer()


@app.command()
def concepts(
    env: Annotated[str, typer.Argument(metavar="ENV", help="An environment, or agent/NAME or run/NAME for theirs.")],
    add: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="Trust your function or class, and use its concepts.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop using your own concepts here.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the concepts, moves and tactics that explanations and rule files can name.

    Example: silver concepts MsPacman
    """
    from silver_core.agents.own_concepts import environment_named
    from silver_core.concepts import concepts_for, has_concepts
    from silver_core.concepts.own import own_name, register
    from silver_core.concepts.sources import add_own
    from silver_core.surrogates.rules import vocabulary

    if add and remove:
        raise typer.BadParameter("Give --add or --remove, and not both.")
    trust_what_was_typed(env.split(":")[:-1])
    spec = environment_named(workspace(), env)
    if add:
        add_own(spec, add)
    if remove:
        register(spec, None)
    rows = [] if remove and not has_concepts(spec) else vocabulary(concepts_for(spec))
    listing = table(("Name", "Kind", "Group", "About"), (list(row.values()) for row in rows))
    emit(as_json, {"env": spec.id, "own": own_name(spec), "concepts": rows}, listing)


@app.command()
def rules(name: AgentName, as_json: AsJson = False) -> None:
    """Print a scripted agent's rule file, to read or to edit.

    Example: silver rules mspacman-hunter
    """
    from silver_core.surrogates.rules import rulebook_of

    text = rulebook_of(workspace(), name).text
    emit(as_json, {"rules": text}, text.rstrip())
