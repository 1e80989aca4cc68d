"""Names that become part of a path. A name read from a file may have been written by anyone."""

import re
from typing import Annotated

from pydantic import AfterValidator

from silver_core.errors import SilverError

_PLAIN = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,120}")


def is_plain(name: str) -> bool:
    """Whether `name`, joined to a folder, stays inside it on every system."""
    return bool(_PLAIN.fullmatch(name))


def plain(name: str) -> str:
    """Return `name` if it is safe to join to a folder, or else raise `SilverError`."""
    if not is_plain(name):
        raise SilverError(f"{name[:80]!r} cannot name a file. Use letters, digits, hyphens, underscores and dots.")
    return name


def _validated(name: str) -> str:
    if not is_plain(name):
        raise ValueError(f"the name {name[:80]!r} is unsafe")
    return name


PlainName = Annotated[str, AfterValidator(_validated)]
"""The type of every stored name that reaches a path."""
