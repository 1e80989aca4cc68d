"""The command that adds, lists and removes the researcher's own tasks and explanations."""

from typing import Annotated

import typer

from silver_core.cli.common import AsJson, emit, table

app = typer.Typer()


@app.command()
def plugins(
    add: Annotated[
        str | None, typer.Option(metavar="MODULE", help="Trust your module, and offer its tasks and explanations.")
    ] = None,
    remove: Annotated[
        str | None, typer.Option(metavar="MODULE", help="Stop offering them. Studies keep theirs.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List this workspace's plug-ins: modules with your own tasks and explanations.

    Example: silver plugins --add my_tasks
    """
    from silver_core.errors import unknown
    from silver_core.explanations import Explanation
    from silver_core.files import plugins as record
    from silver_core.study.design.tasks import Task

    if remove:
        if remove not in record.registered():
            raise unknown("plug-in", remove, record.registered())
        record.register(remove, wanted=False)
    if add:
        from silver_core.api.plugins import add_plugin

        add_plugin(add)
    problems, found = record.problems(), {}
    for module in (module for module in record.registered() if module not in problems):
        tasks = [kind.name for kind in record.defined_in(module, Task)]
        found[module] = {"tasks": tasks, "explanations": [kind.kind for kind in record.defined_in(module, Explanation)]}
    rows = [(module, *map(", ".join, offered.values())) for module, offered in found.items()]
    listing = table(["Module", "Tasks", "Explanations"], rows) if rows else "No plug-in is loaded here."
    emit(as_json, {"plugins": found, "problems": problems}, listing, *problems.values())
