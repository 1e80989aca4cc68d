"""The one exception that means bad input rather than a fault in the program."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path


class SilverError(Exception):
    """Bad input. The message names the cause and the remedy, and is shown to the user as it is."""


def unknown(kind: str, name: str, known: Iterable[str], remedy: str = "") -> SilverError:
    """An error for a name that is not among the known ones, with the likeliest alternatives."""
    choices = sorted(known)
    if len(choices) > 12:
        choices = difflib.get_close_matches(name[:100], choices, n=3)
    hint = f" Choose from: {', '.join(choices)}." if choices else ""
    return SilverError(f"There is no {kind} called {name[:100]!r}.{hint} {remedy}".strip())


def described_fault(error: BaseException) -> str:
    """An exception from someone else's code, with the line that raised it."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {str(error)[:300].rstrip('.')} ({Path(place.filename).name}, line {place.lineno})"
