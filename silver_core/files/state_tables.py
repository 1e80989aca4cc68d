"""Labelled states from a CSV file, as spreadsheets and people save one."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from silver_core.errors import SilverError, unknown
from silver_core.files.archives import MEGABYTE, read_limited
from silver_core.files.text import decode

MOST_BYTES, MOST_ROWS, MOST_COLUMNS, MOST_ACTIONS = 10 * MEGABYTE, 20_000, 256, 256
LINES_SEARCHED = 50
LARGEST_VALUE = 1e30

_POINT = re.compile(r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_SWAP_MARKS = str.maketrans(".,", ",.")
_TIDY = str.maketrans({"−": "-", "'": None, "’": None})

Cell = tuple[int, str, str]
"""A cell's row number, column name and text."""


@dataclass(frozen=True)
class StateTable:
    names: tuple[str, ...]
    states: np.ndarray
    actions: np.ndarray


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _reader(text: str, separator: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _find_header(text: str, label: str) -> tuple[str, int]:
    """The separator, and the row that names the label among other columns. Anything above it is a title."""
    openings = {sep: list(islice(_reader(text, sep), LINES_SEARCHED)) for sep in ",;\t|"}
    rows = [
        (sum(map(bool, row)), -index, sep, row)
        for sep, opening in openings.items()
        for index, row in enumerate(opening)
    ]
    headers = [entry for entry in rows if entry[0] > 1 and _key(label) in map(_key, entry[3])]
    if headers:
        _, index, separator, _ = max(headers)
        return separator, -index
    if not rows or max(rows)[0] < 2:
        raise SilverError(
            "The file holds no table. Give columns separated by commas, semicolons or tabs, with a header."
        )
    raise unknown("column", label, (cell[:60] for cell in max(rows)[3]), "Name the actions' column with --label.")


def _bad_cell(cell: Cell, problem: str) -> SilverError:
    return SilverError(f"Row {cell[0]}, column {cell[1]!r}: {problem}")


def _numbers(cells: list[Cell], separator: str) -> np.ndarray:
    """The whole file uses one decimal mark, which any cell that reads only one way settles."""
    texts = ["".join(text.split()).translate(_TIDY) for _, _, text in cells]
    swapped = [text.translate(_SWAP_MARKS) for text in texts]
    point, comma = (np.array([bool(_POINT.fullmatch(text)) for text in reading]) for reading in (texts, swapped))
    if not (point | comma).all():
        cell = cells[(point | comma).argmin()]
        found = f"{cell[2][:40]!r} is not a number" if cell[2].strip() else "the cell is empty"
        raise _bad_cell(cell, f"{found}. Correct it, or leave the column out with --ignore.")
    if not point.all() and not comma.all():
        cell = cells[(point if point.sum() >= comma.sum() else comma).argmin()]
        raise _bad_cell(cell, f"{cell[2]!r} has another decimal mark than the rest. Use one throughout.")
    if point.all() and comma.all():
        # 1.234 is a decimal unless the file has semicolons, which go with decimal commas.
        doubtful = [cell for cell in cells if "," in cell[2] or (separator == ";" and "." in cell[2])]
        if doubtful:
            raise _bad_cell(
                doubtful[0], f"{doubtful[0][2]!r} may be a decimal or thousands. Write a fourth decimal or none."
            )
    values = np.array([float(text.replace(",", "")) for text in (texts if point.all() else swapped)])
    if np.abs(values).max() > LARGEST_VALUE:
        raise _bad_cell(cells[np.abs(values).argmax()], f"the number is beyond ±{LARGEST_VALUE:g}. Scale the column.")
    return values


def _body(text: str, separator: str, header_index: int) -> tuple[list[str], list[tuple[int, list[str]]]]:
    numbered = islice(enumerate(_reader(text, separator), 1), header_index, None)
    header = [name.strip() for name in next(numbered)[1]]
    filled = ((number, row) for number, row in numbered if "".join(row).strip())
    rows = list(islice(filled, MOST_ROWS + 1))
    if len(rows) > MOST_ROWS or len(header) > MOST_COLUMNS:
        raise SilverError(f"The table is past the limit of {MOST_ROWS:,} rows and {MOST_COLUMNS} columns. Give a part.")
    for number, row in rows:
        if "".join(row[len(header) :]).strip():
            raise SilverError(f"Row {number} has more cells than the header. Quote numbers that hold the separator.")
    # Tables pasted one under another repeat their header.
    return header, [(n, row + [""] * (len(header) - len(row))) for n, row in rows if [c.strip() for c in row] != header]


def parse_states(content: bytes, title: str, label: str, ignore: Sequence[str] = ()) -> StateTable:
    text = decode(content, title)
    try:
        separator, header_index = _find_header(text, label)
        header, rows = _body(text, separator, header_index)
    except csv.Error as error:
        raise SilverError(f"{title} is not a CSV table ({error}). Look for an unclosed quote.") from None
    keys = [_key(name) for name in header]
    for name in ignore:
        if _key(name) not in keys:
            raise unknown("column", name, filter(None, header), "Correct --ignore.")
    for index, key in enumerate(keys):
        if key and key in keys[:index]:
            raise SilverError(f"Two columns are called {header[index]!r}. Rename one.")
        # A first column without a name holds the row numbers that pandas and R write.
        if not key and index and any(row[index].strip() for _, row in rows):
            raise SilverError(f"Column {index + 1} has values but no name. Name it, or delete it.")
    features = [index for index, key in enumerate(keys) if key not in {"", _key(label), *map(_key, ignore)}]
    if not features or len(rows) < 2:
        raise SilverError(f"{title} needs at least one feature column, and two rows under the header.")
    columns = [*features, keys.index(_key(label))]
    cells = [(number, header[column], row[column]) for number, row in rows for column in columns]
    values = _numbers(cells, separator).reshape(len(rows), -1)
    unfit = ~np.isin(values[:, -1], np.arange(MOST_ACTIONS))
    if unfit.any():
        cell = cells[(unfit.argmax() + 1) * len(columns) - 1]
        raise _bad_cell(cell, f"{cell[2]!r} is not an action. Use whole numbers from 0 to {MOST_ACTIONS - 1}.")
    return StateTable(tuple(header[column] for column in features), values[:, :-1], values[:, -1].astype(int))


def read_states(path: Path, label: str, ignore: Sequence[str] = ()) -> StateTable:
    return parse_states(read_limited(path, MOST_BYTES), path.name, label, ignore)
