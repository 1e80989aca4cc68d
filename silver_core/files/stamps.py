"""Telling a folder from a newer one of the same name, for an action that waits for a person's confirmation."""

from contextlib import suppress
from pathlib import Path

from silver_core.errors import SilverError


def _entries(folder: Path) -> set[tuple[str, int, int, int]]:
    """The folder and what lies directly in it. Each has its times too, since a file system reuses inode numbers."""
    found = set()
    for path in (folder, *folder.glob("*")):
        with suppress(FileNotFoundError):
            status = path.stat()
            found.add((path.name, status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
    return found


class FolderStamp:
    """A record of what a folder holds now. It opens no file, so it works for a damaged run, agent or study too.

    Args:
        folder: That of the run, agent, training or study.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries = _entries(folder)

    def check(self) -> None:
        """Raise `SilverError` unless this is still the same folder, which it is while any entry is untouched."""
        if self._entries.isdisjoint(_entries(self._folder)):
            raise SilverError(
                f"{self._folder.name} has been deleted or made again since you were asked, so nothing was done."
            )
