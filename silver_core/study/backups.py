"""A study as one SQLite file that can be restored anywhere."""

from pathlib import Path

from silver_core.errors import SilverError
from silver_core.files.atomic import staged_file
from silver_core.study.study import Study


def back_up(study: Study, path: Path) -> None:
    """Write a checked copy to `path`, even while people are answering."""
    if path.resolve().parent == study.folder.resolve():
        raise SilverError("A backup inside the study's own folder could overwrite it. Choose another place.")
    with staged_file(path) as scratch:
        study.store.copy_to(scratch)
