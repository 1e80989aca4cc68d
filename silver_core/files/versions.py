"""Each kind of stored file has its own version, and a chain of upgrades that runs when an old one is read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from silver_core.errors import SilverError

Upgrade = Callable[[dict[str, Any]], dict[str, Any]]
"""From the stored values of one version to those of the next. It must not depend on today's code."""

_KEEP_IT = "Upgrade SILVER Lab to open it. The file was left untouched."


class NewerFormatError(SilverError):
    """A file that a later release wrote, or may have written. It must never be called damaged."""


def damaged(path: Path, cause: object) -> SilverError:
    """The error for a file at `path` that cannot be read, because of `cause`."""
    return SilverError(f"{path} is damaged ({cause}). Restore it from a copy, or make it again.")


def unrecognised(path: Path, what: str) -> NewerFormatError:
    """The error for a file at `path` that holds `what`, a field or value that this release does not know."""
    return NewerFormatError(f"{path} holds {what}, unknown here, so it may come from a newer SILVER Lab. {_KEEP_IT}")


def check_version(found: Any, path: Path, known: int) -> None:
    """Raise `SilverError` unless `found`, the format version stated at `path`, is a number from 0 to `known`."""
    if not isinstance(found, int) or found < 0:
        raise damaged(path, "it has no format version")
    if found > known:
        raise NewerFormatError(
            f"{path} has format version {found}, from a newer SILVER Lab; this one reads up to version {known}. "
            + _KEEP_IT
        )


class Versioned:
    """A kind of file. Its version is one more than the number of its upgrades."""

    UPGRADES: ClassVar[tuple[Upgrade, ...]] = ()
    """The first turns version 1 into version 2, and so on. Only ever add to the end."""

    @classmethod
    def latest_version(cls) -> int:
        """The format version that this release writes."""
        return len(cls.UPGRADES) + 1

    @classmethod
    def upgraded(cls, values: dict[str, Any], found: int) -> dict[str, Any]:
        """`values` that were stored as version `found`, converted to the latest version."""
        for upgrade in cls.UPGRADES[max(found, 1) - 1 :]:
            values = upgrade(values)
        return values | {"format_version": cls.latest_version()}
