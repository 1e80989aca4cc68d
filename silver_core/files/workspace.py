"""Where agents, runs and studies lie on disk."""

import atexit
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout

from silver_core.errors import SilverError, unknown
from silver_core.files.atomic import clear_abandoned, remove_folder

PACKAGE = Path(__file__).resolve().parents[1]
PRETRAINED = PACKAGE / "pretrained"

Kind = Literal["agent", "run", "study", "sweep"]
_FOLDERS = {"agent": "agents", "run": "runs", "study": "studies", "sweep": "sweeps"}
_REMEDIES = {
    "agent": "`silver agents` lists them.",
    "run": "Make one with `silver explain AGENT --name RUN`, or `silver distill`.",
    "study": "Make one with `silver study create`.",
    "sweep": "Run one with `silver sweep`.",
}
_NAME = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,62}[A-Za-z0-9_-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_DELETED_BY_EARLIER_RELEASES = "." + "[0-9a-f]" * 32
_IN_USE: dict[Path, BaseFileLock] = {}


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True


def _release(path: Path) -> None:
    _IN_USE[path].release(force=True)
    path.unlink(missing_ok=True)


def check_name(name: str) -> str:
    """Return `name` if it can name a folder on every system, or else raise `SilverError`."""
    if not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise SilverError(
            f"{name[:80]!r} cannot name a folder on every system. Use up to 64 letters, digits, hyphens, "
            "underscores and inner dots, starting with a letter or digit, such as pilot-1."
        )
    return name


@cache
def _resolved(home: Path) -> Path:
    """Cached, since every request asks for the workspace, and resolving a path takes a system call for each folder."""
    return home.resolve()


@dataclass(frozen=True)
class Workspace:
    """The folder `root`, which holds agents, runs, studies and sweeps. Each has a `kind` and a `name`."""

    root: Path

    @classmethod
    def default(cls) -> "Workspace":
        """The workspace that SILVER_HOME names, or else `study_data` in the checkout or the working folder."""
        if home := os.environ.get("SILVER_HOME"):
            return cls(_resolved(Path(home).expanduser().absolute()))
        in_checkout = (PACKAGE.parent / "pyproject.toml").exists() and (PACKAGE.parent / "app.py").exists()
        return cls((PACKAGE.parent if in_checkout else Path.cwd()) / "study_data")

    def _entries(self, kind: Kind) -> dict[str, Path]:
        self.clear_leftovers()
        shelves = [PRETRAINED] if kind == "agent" else []
        return {
            path.name: path
            for shelf in [*shelves, self.root / _FOLDERS[kind]]
            for path in sorted(shelf.glob("*"))
            if path.is_dir() and _NAME.fullmatch(path.name)
        }

    def names(self, kind: Kind) -> list[str]:
        """The sorted names of everything of this `kind`, the shipped agents included."""
        return sorted(self._entries(kind))

    def find(self, kind: Kind, name: str) -> Path:
        """The folder of the `kind` of thing called `name`. Raises `SilverError` if there is none."""
        entries = self._entries(kind)
        if name not in entries:
            raise unknown(kind, name, entries, _REMEDIES[kind])
        return entries[name]

    def place(self, kind: Kind, name: str) -> Path:
        """Where the `kind` of thing called `name` would lie, whether or not it exists."""
        return self.root / _FOLDERS[kind] / check_name(name)

    def vacant(self, kind: Kind, name: str) -> Path:
        """Like `place`, but raises `SilverError` if `name` is taken. Case is ignored, as on macOS and Windows."""
        if name.lower() in {taken.lower() for taken in self._entries(kind)}:
            raise SilverError(f"The {kind} name {name!r} is already taken. Choose another name.")
        return self.place(kind, name)

    def delete(self, kind: Kind, name: str) -> None:
        """Delete the `kind` of thing called `name`, unless it ships with SILVER Lab or a command is using it."""
        folder = self.find(kind, name)
        if folder.parent == PRETRAINED:
            raise SilverError(f"{name} ships with SILVER Lab and cannot be deleted.")
        if self.in_use(kind, name):
            raise SilverError(f"A command is using the {kind} {name!r}. Wait for it or cancel it, then delete.")
        remove_folder(folder)

    def in_use(self, kind: Kind, name: str) -> bool:
        """Whether another process has called `use` for the `kind` of thing called `name`, and is still running."""
        locks = self.root.glob(f"locks/{kind}-{name.lower()}@*.lock")
        return any(path not in _IN_USE and _is_held(path) for path in locks)

    def clear_leftovers(self) -> None:
        """Remove what a killed deletion, restore or backup left hidden: it may hold participants' data."""
        for name in (*_FOLDERS.values(), "backups"):
            clear_abandoned(self.root / name)
            for folder in (self.root / name).glob(_DELETED_BY_EARLIER_RELEASES):
                shutil.rmtree(folder, ignore_errors=True)

    def use(self, kind: Kind, name: str) -> Path:
        """Like `find`, but also keeps other processes from deleting the folder until this one ends.

        A command that went on writing into a deleted folder would bring it back, damaged.
        """
        self.find(kind, name)
        path = self.root / "locks" / f"{kind}-{name.lower()}@{os.getpid()}.lock"
        # Nobody can delete from a workspace that cannot be written to.
        with suppress(OSError):
            _IN_USE.setdefault(path, FileLock(path)).acquire()
            atexit.register(_release, path)
        return self.find(kind, name)

    def training(self, agent: str) -> Path:
        """The folder for the checkpoints of the training that will become `agent`."""
        return self.root / "training" / check_name(agent)

    @contextmanager
    def exclusive(self, kind: Kind, name: str) -> Iterator[None]:
        """Hold the lock for making the `kind` of thing called `name`. Raises `SilverError` if another job holds it."""
        lock = FileLock(self.root / "locks" / f"{kind}-{check_name(name).lower()}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise SilverError(f"Another job is making the {kind} {name!r}. Wait for it or use another name.") from None
        try:
            yield
        finally:
            lock.release()

    def secret(self) -> str:
        """The researcher's secret, made on first use and readable by its owner alone."""
        path = self.root / "researcher.secret"
        with FileLock(self.root / "locks" / "secret.lock"):
            if not path.exists() or not path.read_text().strip():
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(32))
            return path.read_text().strip()
