"""JSON files that state the version of their format."""

import json
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator
from pydantic_core import PydanticCustomError

from silver_core.errors import SilverError
from silver_core.files.atomic import write_file
from silver_core.files.frozen import Frozen
from silver_core.files.validation import describe
from silver_core.files.versions import Versioned, check_version, damaged, unrecognised

_UNKNOWN_NAMES = ("extra_forbidden", "unexpected_keyword_argument", "union_tag_invalid", "literal_error")
"""Pydantic's names for a field, a kind and a value that this release has never heard of."""


def now() -> str:
    """The time in UTC, to the second, in ISO 8601."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def versions(*packages: str) -> dict[str, str]:
    """The installed version of SILVER Lab, NumPy and each of `packages`, by name."""
    return {package: version(package) for package in ("silver-lab", "numpy", *packages)}


def _refusal(error: ValidationError, path: Path) -> SilverError:
    """A field or value that this release does not know may come from a newer one. Any other fault is damage."""
    for finding in error.errors():
        if finding["type"] in (*_UNKNOWN_NAMES, "newer_format"):
            place = ".".join(str(part)[:60] for part in finding["loc"])
            return unrecognised(path, f"a “{place}”")
    return damaged(path, describe(error))


class Document(Frozen, Versioned):
    """A JSON file with a format version. A document inside another keeps its own version and upgrades."""

    format_version: int = 1
    """Always the kind's latest, once read."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        found = values.get("format_version", cls.latest_version())
        if not isinstance(found, int):
            raise ValueError("format_version must be a whole number")
        if found > cls.latest_version():
            raise PydanticCustomError("newer_format", "this is from a newer SILVER Lab")
        try:
            return cls.upgraded(values, found)
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"this is not what version {found} held") from error

    def save(self, path: Path) -> None:
        """Write the document to `path`, atomically."""
        write_file(path, self.model_dump_json(indent=1))

    @classmethod
    def typed(cls, values: dict[str, Any], path: Path) -> dict[str, Any]:
        """Return `values` after checking their format version, which the hand-written file at `path` may omit."""
        check_version(values.get("format_version", 1), path, cls.latest_version())
        return values

    @classmethod
    def from_stored(cls, text: str | bytes, path: Path) -> Self:
        """The document in the JSON `text`, upgraded. Messages name `path`, the file or database that held it."""
        try:
            values = json.loads(text)
        except (ValueError, RecursionError):
            raise damaged(path, "it is not JSON") from None
        check_version(values.get("format_version") if isinstance(values, dict) else None, path, cls.latest_version())
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise _refusal(error, path) from None

    @classmethod
    def load(cls, path: Path) -> Self:
        """The document in the file at `path`, upgraded. Raises `SilverError` if it is missing, damaged or too new."""
        try:
            return cls.from_stored(path.read_bytes(), path)
        except FileNotFoundError:
            raise damaged(path, "it is missing") from None
