"""The server's open studies: one connection to each, shared by pages and routes."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from silver_core.files.workspace import Workspace

if TYPE_CHECKING:
    from silver_core.study.study import Study

_OPEN: dict[tuple[Path, int], "Study"] = {}
_OPENING = threading.Lock()


def open_study(name: str) -> "Study":
    from silver_core.study.study import Study

    folder = Workspace.default().find("study", name)
    # A study that was deleted and made again under its name is another study.
    materials = folder / "materials.json"
    key = folder, materials.stat().st_mtime_ns if materials.exists() else 0
    with _OPENING:
        if key not in _OPEN:
            _OPEN[key] = Study(folder)
        return _OPEN[key]
