"""Atomic writes: a reader sees the old file or the new one, never half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

SCRATCH_PREFIX = ".silver-scratch-"


def _lock_of(scratch: Path) -> Path:
    return scratch.with_name(f"{scratch.name}.lock")


def _discard(scratch: Path) -> None:
    if scratch.is_dir():
        shutil.rmtree(scratch, ignore_errors=True)
    else:
        scratch.unlink(missing_ok=True)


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


def _clear_abandoned(folder: Path) -> None:
    for lock in folder.glob(f"{SCRATCH_PREFIX}*.lock"):
        with suppress(Timeout, OSError), _holding(lock.with_suffix(""), wait=False):
            pass


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(path.parent)
    scratch = path.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex}{path.suffix}")
    with _holding(scratch, wait=True):
        yield scratch


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` when the block succeeds."""
    with _scratch_beside(path) as scratch:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` when the block succeeds, and vanishes when it fails."""
    with _scratch_beside(path) as scratch:
        scratch.mkdir()
        yield scratch
        scratch.rename(path)


def write_file(path: Path, content: str | bytes) -> None:
    with staged_file(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Write a set of files that belong together. A writer that is killed never leaves new ones beside old ones."""
    with _scratch_beside(folder / "files") as scratch:
        for name, content in contents.items():
            write_file(scratch / name, content)
        for name in contents:
            (folder / name).unlink(missing_ok=True)
        for name in contents:
            (scratch / name).replace(folder / name)
