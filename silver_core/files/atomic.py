"""Atomic writes: a reader sees the old file or the new one, never half of one."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

SCRATCH_PREFIX = ".silver-scratch-"
SQLITE_SIDE_FILES = ("-journal", "-wal", "-shm")
RETRY_SECONDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)

Result = TypeVar("Result")


def retry_while_in_use(action: Callable[[], Result]) -> Result:
    """Call `action` and return its result, trying again for about two seconds after a `PermissionError`.

    Windows refuses to replace a file that is being read, and to read one that is being replaced.
    """
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


def _lock_of(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.lock")


def _discard(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch, ignore_errors=True)
        return
    for ending in (*SQLITE_SIDE_FILES, ""):
        scratch.with_name(scratch.name + ending).unlink(missing_ok=True)


@contextmanager
def _holding(scratch: Path, wait: bool) -> Iterator[None]:
    """Hold a scratch path, and leave nothing of it behind. The system frees the lock of a process that is killed."""
    with FileLock(_lock_of(scratch), blocking=wait):
        try:
            yield
        finally:
            _discard(scratch)
            # Windows refuses while the lock is held, and there the library removes the file itself.
            with suppress(OSError):
                _lock_of(scratch).unlink()


def clear_abandoned(folder: Path) -> None:
    """Remove the scratch files and folders that killed processes left in `folder`."""
    names = {path.name.removesuffix(".lock") for path in folder.glob(f"{SCRATCH_PREFIX}*")}
    for name in names:
        if not name.endswith(SQLITE_SIDE_FILES):
            with suppress(Timeout, OSError), _holding(folder / name, wait=False):
                pass


@contextmanager
def scratch_in(folder: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused hidden path in `folder`, ending in `suffix`.

    Whatever is put there is removed when the block ends or, if the process is killed, by the next `clear_abandoned`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    clear_abandoned(folder)
    scratch = folder / f"{SCRATCH_PREFIX}{uuid.uuid4().hex}{suffix}"
    with _holding(scratch, wait=True):
        yield scratch


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` when the block succeeds."""
    with scratch_in(path.parent, path.suffix) as scratch:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        retry_while_in_use(lambda: scratch.replace(path))


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` when the block succeeds, and vanishes when it fails."""
    with scratch_in(path.parent) as scratch:
        scratch.mkdir()
        yield scratch
        scratch.rename(path)


def remove_folder(path: Path) -> None:
    """Remove the folder at `path`.

    It is hidden first, so a removal that is cut short leaves nothing damaged in view. `clear_abandoned` finishes it.
    """
    with scratch_in(path.parent) as scratch:
        shutil.rmtree(path.rename(scratch))


def write_file(path: Path, content: str | bytes) -> None:
    """Replace the file at `path` with `content` in one step, making its folder if need be. Text is saved as UTF-8."""
    with staged_file(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write `contents`, by file name, into `folder`. A writer that is killed never leaves new files beside old ones."""
    with scratch_in(folder) as scratch:
        for name, content in contents.items():
            write_file(scratch / name, content)
        for name in contents:
            (folder / name).unlink(missing_ok=True)
        for name in contents:
            (scratch / name).replace(folder / name)
