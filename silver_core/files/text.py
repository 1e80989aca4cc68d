"""Text that people save: TOML files in, and CSV files out."""

import math
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import charset_normalizer

from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, read_limited

if TYPE_CHECKING:
    import pandas as pd

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What editors and spreadsheets save, in order of preference."""
MOST_TOML_BYTES = MEGABYTE // 4
MOST_DOTS_IN_A_LINE = 300


def decode(content: bytes, title: str) -> str:
    # The library's own ranking is for prose, and takes some UTF-8 tables for cp1252.
    readings = charset_normalizer.from_bytes(content, threshold=math.inf, cp_isolation=ENCODINGS)
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default="\0"))
    if "\0" in text:
        raise SilverError(f"{title} is not a text file. Save it as text in UTF-8 (from a spreadsheet, as CSV).")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_toml(content: bytes, title: str) -> dict[str, Any]:
    if len(content) > MOST_TOML_BYTES:
        raise SilverError(f"{title} is larger than the limit of {MOST_TOML_BYTES // 1024} kB for a TOML file.")
    # tomllib's time and memory grow with the square of a dotted key's depth.
    if any(line.count(b".") > MOST_DOTS_IN_A_LINE for line in content.splitlines()):
        raise SilverError(f"{title} has a line with more than {MOST_DOTS_IN_A_LINE} full stops. Break it up.")
    try:
        return tomllib.loads(decode(content, title))
    except ValueError as error:
        raise SilverError(f"{title} is not valid TOML: {error}. Correct it there.") from None
    except RecursionError:
        raise SilverError(f"{title} is nested too deeply to be a settings file.") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_limited(path, MOST_TOML_BYTES), path.name)


def _inert(cell: object) -> object:
    """Spreadsheets run a cell that starts like a formula; an apostrophe makes it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(table: "pd.DataFrame") -> bytes:
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_inert)
    return safe.to_csv(index=False, lineterminator="\r\n").encode()
