"""Atomic writes and versioned documents: a reader sees the old file or the new one, never half of one."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from silver_core.config import Frozen
from silver_core.errors import SilverError, describe

FORMAT_VERSION = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def versions(*packages: str) -> dict[str, str]:
    return {package: version(package) for package in ("silver-lab", "numpy", *packages)}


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


def damaged(path: Path, cause: object) -> SilverError:
    return SilverError(f"{path} is damaged ({cause}). Restore it from a copy, or delete it and make it again.")


def check_version(found: Any, path: Path, known: int = FORMAT_VERSION) -> None:
    if not isinstance(found, int):
        raise damaged(path, "it has no format version")
    if found > known:
        raise SilverError(
            f"{path} has format version {found}, from a newer SILVER Lab; this one reads up to version {known}. "
            "Upgrade SILVER Lab to open it. The file was left untouched."
        )


class Document(Frozen):
    """A JSON file with a format version."""

    format_version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_file(path, self.model_dump_json(indent=1))

    @classmethod
    def typed(cls, values: dict[str, Any], path: Path) -> dict[str, Any]:
        """Check the version of a file that a person may have typed, which need not state one."""
        check_version(values.get("format_version", FORMAT_VERSION), path)
        return values

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            values = json.loads(path.read_bytes())
            check_version(values.get("format_version") if isinstance(values, dict) else None, path)
            return cls.model_validate(values)
        except ValidationError as error:
            raise damaged(path, describe(error)) from None
        except (FileNotFoundError, ValueError, RecursionError) as error:
            raise damaged(path, "it is missing" if isinstance(error, OSError) else "it is not JSON") from None
