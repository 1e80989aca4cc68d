"""Text that people save: TOML files in, and CSV files out."""

import math
import tomllib
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import charset_normalizer

from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, read_limited

if TYPE_CHECKING:
    import pandas as pd

ASSUMED_ENCODING = "cp1252"
ENCODINGS = ["utf_8", "utf_16", ASSUMED_ENCODING]
"""What editors and spreadsheets save, in order of preference."""
MOST_TOML_BYTES = MEGABYTE // 4
MOST_DOTS_IN_A_LINE = 300


class AssumedEncodingWarning(UserWarning):
    """A file was not Unicode and no encoding was given, so its letters may have been misread."""


def _reading(content: bytes) -> charset_normalizer.CharsetMatch | None:
    # The library's own ranking is for prose, and takes some UTF-8 tables for cp1252.
    readings = charset_normalizer.from_bytes(content, threshold=math.inf, cp_isolation=ENCODINGS)
    return min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)


def is_unicode(content: bytes) -> bool:
    """Whether `content` is UTF-8, or UTF-16 with its mark, so that no encoding has to be assumed."""
    return (reading := _reading(content)) is not None and reading.encoding != ASSUMED_ENCODING


def informative_lines(text: str) -> list[str]:
    """The first few lines of `text` with letters beyond ASCII, shortened: those that a wrong encoding garbles."""
    lines = [line.strip() for line in text.split("\n") if not line.isascii()][:3]
    starts = [max(0, next((at for at, letter in enumerate(line) if not letter.isascii()), 0) - 20) for line in lines]
    return [line[start : start + 80] for line, start in zip(lines, starts, strict=True)]


def decode(content: bytes, title: str, encoding: str | None = None) -> str:
    """A text file's contents.

    Args:
        content: The file's bytes.
        title: What messages call the file.
        encoding: Any that Python knows. With none, a file that is not Unicode is read as Windows-1252, with an
            `AssumedEncodingWarning` that shows what was read.

    Returns:
        The text, without a byte-order mark, and with line feeds for all line endings.
    """
    unreadable = SilverError(
        f"{title} is not a text file in {encoding or 'Unicode or Windows-1252'}. Save it as text in UTF-8 (from a "
        "spreadsheet, as CSV), or give --encoding where the command takes it."
    )
    reading = None if encoding else _reading(content)
    try:
        text = str(reading) if reading is not None else content.decode(encoding or "utf_8").removeprefix("\ufeff")
    except LookupError:
        raise SilverError(f"There is no encoding called {encoding!r:.60}. Give one such as cp1251 or gbk.") from None
    except ValueError:
        raise unreadable from None
    if "\0" in text:
        raise unreadable
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if reading is not None and reading.encoding == ASSUMED_ENCODING:
        warnings.warn(
            f"{title} is not Unicode, so it was read as Windows-1252: {', '.join(map(repr, informative_lines(text)))}. "
            "If that is garbled, save the file in UTF-8, or give --encoding where the command takes it.",
            AssumedEncodingWarning,
            stacklevel=2,
        )
    return text


def parse_toml(content: bytes, title: str, encoding: str | None = None) -> dict[str, Any]:
    """The settings in a TOML file's `content`. `title` and `encoding` are as for `decode`."""
    if len(content) > MOST_TOML_BYTES:
        raise SilverError(f"{title} is larger than the limit of {MOST_TOML_BYTES // 1024} kB for a TOML file.")
    # tomllib's time and memory grow with the square of a dotted key's depth.
    if any(line.count(b".") > MOST_DOTS_IN_A_LINE for line in content.splitlines()):
        raise SilverError(f"{title} has a line with more than {MOST_DOTS_IN_A_LINE} full stops. Break it up.")
    try:
        return tomllib.loads(decode(content, title, encoding))
    except ValueError as error:
        raise SilverError(f"{title} is not valid TOML: {error}. Correct it there.") from None
    except RecursionError:
        raise SilverError(f"{title} is nested too deeply to be a settings file.") from None


def read_toml(path: Path, encoding: str | None = None) -> dict[str, Any]:
    """The settings in the TOML file at `path`. `encoding` is as for `decode`."""
    return parse_toml(read_limited(path, MOST_TOML_BYTES), path.name, encoding)


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts like a formula; an apostrophe makes it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(table: "pd.DataFrame") -> bytes:
    """`table` as a CSV file in UTF-8, in which no cell can run as a spreadsheet's formula."""
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_inert)
    return safe.to_csv(index=False, lineterminator="\r\n").encode()
