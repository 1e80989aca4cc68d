"""`silver study`: commands that copy, extend and delete a study."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AsJson, NewName, StudyName, emit, workspace

app = typer.Typer()


@app.command()
def duplicate(study: StudyName, name: NewName, as_json: AsJson = False) -> None:
    """Copy a study's design and trials into a new draft, without its participants or its completion code.

    Example: silver study duplicate pilot --name main
    """
    from silver_core.study import managing
    from silver_core.study.study import Study

    with closing(Study(workspace().find("study", study))) as original:
        copy = managing.duplicate(workspace(), original, name)
    facts = {"name": copy.name, "status": copy.status, "join_path": copy.join_path}
    emit(as_json, facts, f"{copy.name} is a draft. Open it with `silver study open {copy.name}`.")


@app.command()
def add_scale(
    study: StudyName,
    path: Annotated[Path, typer.Argument(metavar="FILE.csv", help="One row a question.")],
    when: Annotated[str, typer.Option(help="start, each (after each condition) or end.")] = "each",
    name: Annotated[str | None, typer.Option(help="The scale's name.  [default: the file's]")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a scale from a spreadsheet. Once the study has opened, this makes a new version.

    Example: silver study add-scale pilot clarity.csv --when each
    """
    from silver_core.study import managing
    from silver_core.study.study import Study

    version = managing.add_scale(Study(workspace().find("study", study)), path, when, name)
    emit(as_json, {"name": study, "version": version}, f"{study} asks the scale from version {version} on.")


@app.command()
def delete(
    study: StudyName,
    confirm: Annotated[str | None, typer.Option(metavar="STUDY", help="Its name again, so as not to be asked.")] = None,
    backup: Annotated[
        Path | None, typer.Option(metavar="FILE.db", help="Where to copy it first.  [default: in the workspace]")
    ] = None,
    no_backup: Annotated[bool, typer.Option("--no-backup", help="Keep no copy.")] = False,
    as_json: AsJson = False,
) -> None:
    """Delete a study and all its answers. It asks for the name, and offers a backup for `study restore`.

    Example: silver study delete pilot --confirm pilot --backup pilot.db
    """
    from silver_core.study.managing import at_stake, backup_place, delete_study

    if backup and no_backup:
        raise typer.BadParameter("Give --backup or --no-backup, not both.")
    place = None if no_backup else backup or backup_place(workspace(), study)
    if confirm is None:
        typer.echo(at_stake(workspace(), study), err=True)
        confirm = typer.prompt("Type its name to delete it", err=True)
        offered = confirm.strip() == study and place and not backup
        if offered and not typer.confirm(f"Keep a backup at {place}?", default=True, err=True):
            place = None
    delete_study(workspace(), study, confirm, place)
    kept = f"Its backup, with every answer and recruitment ID, is {place}" if place else "No backup was kept."
    emit(as_json, {"deleted": study, "backup": place and str(place)}, f"Deleted the study {study}. {kept}")
