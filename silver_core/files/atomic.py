"""Atomic writes: a reader sees the old file or the new one, never half of one."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _scratch_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex}{path.suffix}")


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """A scratch path that replaces `path` when the block succeeds."""
    scratch = _scratch_beside(path)
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def staged_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` when the block succeeds, and vanishes when it fails."""
    scratch = _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_file(path: Path, content: str | bytes) -> None:
    with staged_file(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
