"""The server's open studies: one connection to each, shared by pages and routes."""

import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from silver_core.errors import SilverError
from silver_core.files.names import is_plain
from silver_core.files.workspace import Workspace

if TYPE_CHECKING:
    from silver_core.study.study import Study

SCRUB_EVERY_SECONDS = 15

_OPEN: dict[Path, tuple[int, "Study"]] = {}
_OPENING = threading.Lock()


def _made_at(folder: Path) -> int:
    """Tells a study from an earlier one of the same name that was deleted."""
    try:
        return (folder / "materials.json").stat().st_mtime_ns
    except OSError:
        return 0


def already_open(name: str) -> "Study | None":
    """The study, if it is open. This needs no file descriptor, so it works when the server has run out of them."""
    folder = Workspace.default().root / "studies" / name
    made_at, study = _OPEN.get(folder, (0, None))
    return study if study and is_plain(name) and made_at == _made_at(folder) else None


def open_study(name: str) -> "Study":
    from silver_core.study.study import Study

    if study := already_open(name):
        return study
    folder = Workspace.default().find("study", name)
    with _OPENING:
        if not already_open(name):
            _OPEN[folder] = _made_at(folder), Study(folder)
        return _OPEN[folder][1]


def _close(folder: Path) -> None:
    with _OPENING:
        if opened := _OPEN.pop(folder, None):
            opened[1].close()


def close_study(name: str) -> None:
    """Close the study's files, so that they can be deleted."""
    _close(Workspace.default().find("study", name))


def scrub_open_studies() -> None:
    """Finish erasures that had to wait for another program, and let go of studies that a command has deleted."""
    for folder in list(_OPEN):
        with suppress(SilverError, sqlite3.Error, OSError):
            if study := already_open(folder.name):
                study.store.scrub()
            elif not folder.exists():  # a deleted file keeps its contents on disk for as long as it is open
                _close(folder)


def keep_scrubbing() -> None:
    """Call `scrub_open_studies` at intervals, for as long as the server runs."""
    while True:
        time.sleep(SCRUB_EVERY_SECONDS)
        scrub_open_studies()
