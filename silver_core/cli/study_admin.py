"""`silver study`: commands that copy, extend, translate, delete and restore a study."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AsJson, Encoding, NewName, StudyName, emit, open_study, workspace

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
    path: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or .xlsx, with one row a question.")],
    when: Annotated[str, typer.Option(help="start, each (after each condition) or end.")] = "each",
    name: Annotated[str | None, typer.Option(help="The scale's name.  [default: the file's]")] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Add a scale from a spreadsheet. Once the study has opened, this makes a new version.

    Example: silver study add-scale pilot clarity.csv --when each
    """
    from silver_core.study import managing
    from silver_core.study.design.scale_files import described

    version = managing.add_scale(opened := open_study(study), path, when, name, encoding)
    asked = getattr(opened.version(version).definition, managing.WHEN[when])
    read = described([item for item in asked if item.scale == asked[-1].scale])
    emit(as_json, {"name": study, "version": version}, read, f"{study} asks it from version {version} on.")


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
    from silver_core.files.stamps import FolderStamp
    from silver_core.study.managing import at_stake, backup_place, delete_study

    if backup and no_backup:
        raise typer.BadParameter("Give --backup or --no-backup, not both.")
    place = None if no_backup else backup or backup_place(workspace(), study)
    if confirm is None:
        stamp = FolderStamp(workspace().find("study", study))
        typer.echo(at_stake(workspace(), study), err=True)
        confirm = typer.prompt("Type its name to delete it", err=True)
        offered = confirm.strip() == study and place and not backup
        if offered and not typer.confirm(f"Keep a backup at {place}?", default=True, err=True):
            place = None
        stamp.check()
    delete_study(workspace(), study, confirm, place)
    kept = f"Its backup, with every answer and recruitment ID, is {place}" if place else "No backup was kept."
    emit(as_json, {"deleted": study, "backup": place and str(place)}, f"Deleted the study {study}. {kept}")


@app.command()
def words(name: StudyName, as_json: AsJson = False) -> None:
    """Print every word that a participant sees, as a TOML file to translate and then give to `study edit`.

    Example: silver study words pilot > words.toml
    """
    from silver_core.server.sources import page_phrases
    from silver_core.study.delivery.word_list import phrases, words_file
    from silver_core.study.study import Study

    study = Study(workspace().find("study", name))
    definition = study.version().definition
    listed = phrases(study, study.version(), page_phrases())
    document = {
        "language": definition.language,
        "words": {phrase: definition.words.get(phrase, "") for phrase in listed},
    }
    emit(as_json, document, words_file(definition, listed, name))


@app.command()
def restore(
    backup: Annotated[Path, typer.Argument(metavar="FILE.db")],
    name: Annotated[str, typer.Option(help="The study's name. Its old one keeps participants' links working.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Set aside the study of that name. Stop the app first.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a study from its backup, in any workspace.

    Example: silver study restore pilot-backup.db --name pilot
    """
    from silver_core.study.backups import restore as restore_study

    set_aside = restore_study(workspace(), backup, name, replace)
    notes = [f"Restored {name}. Erase again anyone who has withdrawn since the backup."]
    if set_aside:
        notes.append(
            f"The study that it replaced is in {set_aside}. That holds personal data, so delete it when you can."
        )
    emit(as_json, {"name": name, "replaced": set_aside and str(set_aside)}, *notes)
