"""`silver study`: a study's words as a file, and bringing back a backup."""

from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AsJson, StudyName, emit, workspace

app = typer.Typer()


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
