"""Copying a study, adding a scale to it, and deleting it."""

from contextlib import closing
from datetime import datetime
from pathlib import Path

from silver_core.errors import SilverError, unknown
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.study.backups import back_up, materials_in
from silver_core.study.design.scale_files import MOST_BYTES, read_scale
from silver_core.study.design.trials import freeze
from silver_core.study.study import Study, initialise

WHEN = {"start": "background", "each": "after_each", "end": "items"}


def duplicate(workspace: Workspace, study: Study, name: str) -> Study:
    """A draft with the latest version's design and trials, and none of the participants.

    The completion code is left out, since Prolific gives each study its own.
    """
    version = freeze(study.version().definition.changed(completion_code=""), study.materials)
    with workspace.exclusive("study", name), staged_folder(destination := workspace.vacant("study", name)) as folder:
        for file, content in materials_in(study.folder):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
        initialise(folder, study.materials, version, "draft")
    return Study(destination)


def add_scale(study: Study, path: Path, when: str, name: str | None = None) -> int:
    """Ask the scale in a CSV file after the questions already asked then. Returns the version that holds it."""
    if when not in WHEN:
        raise unknown("time to ask a scale", when, WHEN)
    if not path.is_file():
        raise SilverError(f"There is no file at {path}. Give the scale's CSV file.")
    with path.open("rb") as file:
        items = read_scale(file.read(MOST_BYTES + 1), path.name, name)
    definition = study.version().definition
    return study.revise(definition.changed(**{WHEN[when]: getattr(definition, WHEN[when]) + items}))


def backup_place(workspace: Workspace, name: str) -> Path:
    return workspace.root / "backups" / f"{name}-{datetime.now():%Y%m%d-%H%M%S}.db"


def at_stake(workspace: Workspace, name: str) -> str:
    """What deleting the study would lose, in a sentence."""
    folder = workspace.find("study", name)
    try:
        with closing(Study(folder)) as study:
            people = study.headcount()
    except SilverError:
        return f"{name} cannot be opened, so what it holds is not known."
    return (
        f"{name} holds the answers of {people.completed} who finished, {people.abandoned} who left, "
        f"and {people.active} who are under way and would be cut off."
    )


def delete_study(workspace: Workspace, name: str, typed: str, backup: Path | None) -> None:
    """Delete the study, unless the name was mistyped or the backup fails.

    Args:
        workspace: Where it lies.
        name: The study.
        typed: Its name again, as the researcher typed it.
        backup: Where to copy it first, for `silver study restore`. None for no backup.
    """
    folder = workspace.find("study", name)
    if typed.strip() != name:
        raise SilverError(f"Type the name, {name}, exactly. Nothing has been deleted.")
    if backup:
        if backup.exists():
            raise SilverError(f"{backup} already exists. Choose another place for the backup.")
        with closing(Study(folder)) as study:
            back_up(study, backup)
    workspace.delete("study", name)
