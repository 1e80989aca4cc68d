"""A scale from a spreadsheet: one row an item."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from silver_core.errors import SilverError, unknown
from silver_core.files.tables import column_key, read_table
from silver_core.study.design.items import AGREEMENT, MOST_ITEMS, Item

MOST_BYTES = 1_000_000
TEMPLATE = """\
id,question,subscale,reverse,option 1,option 2,option 3,option 4,option 5,missing
clear1,I could see why the agent moved as it did.,clarity,no,Not at all,,,,Completely,Cannot say
clear2,The agent's moves took me by surprise.,clarity,yes,,,,,,
use1,I could teach a friend to play like the agent.,use,no,,,,,,
"""

_COLUMNS = ("question", "id", "subscale", "reverse", "missing", "intro")
_PASSED_OVER = ("note", "notes", "remarks", "comment", "comments", "source")
_NUMBERED = re.compile(r"(option|value)([1-9]\d?)")
_YES = ("yes", "y", "true", "1", "x", "r")
_NO = ("no", "n", "false", "0", "")
_LAYOUT = "Head the columns question, id, subscale, reverse, option 1, option 2 and so on. Only question is needed."

Row = Mapping[str, str]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def slug(text: str, prefix: str) -> str:
    """A name as people write it, such as "Mental demand" or "3", in the form that an id takes."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", _plain(text)).strip("_")
    return (name if name[:1].isalpha() else f"{prefix}_{name}".strip("_"))[:40]


def _series(row: Row, stem: str) -> list[str]:
    """The cells of `option 1`, `option 2` and so on, up to the last that is filled."""
    filled = [int(found[2]) for key in row if row[key] and (found := _NUMBERED.fullmatch(key)) and found[1] == stem]
    return [row.get(f"{stem}{number}", "") for number in range(1, max(filled, default=0) + 1)]


def _answers(row: Row, above: Mapping[str, Any]) -> dict[str, Any]:
    """A row with no options takes those of the row above, with their values and their missing option."""
    values = [_plain(cell).replace("−", "-") for cell in _series(row, "value")]
    own = {"options": _series(row, "option"), "values": values, "missing": row.get("missing")}
    given = {name: cells for name, cells in own.items() if cells}
    return given if own["options"] else {**above, **given}


def _is_reversed(row: Row, place: str) -> bool:
    mark = row.get("reverse", "").casefold()
    if mark not in (*_YES, *_NO):
        raise SilverError(f"Correct {place}: reverse is {row['reverse'][:40]!r}. Write yes or no.")
    return mark in _YES


def read_scale(content: bytes, file_name: str, name: str | None = None) -> tuple[Item, ...]:
    """The items of one scale.

    Args:
        content: A CSV file's bytes.
        file_name: What messages call the file.
        name: The scale's name; the file's, if none is given.
    """
    if len(content) > MOST_BYTES:
        raise SilverError(f"{file_name} is larger than {MOST_BYTES // 10**6} MB, which no scale is.")
    table = read_table(content, file_name, "question", MOST_ITEMS, _LAYOUT)
    for column in table.columns:
        # To pass over a column called "reversed" would silently score the scale wrongly.
        if column_key(column) not in (*_COLUMNS, *_PASSED_OVER) and not _NUMBERED.fullmatch(column_key(column)):
            raise unknown(
                "column of a scale",
                column,
                _COLUMNS,
                "Options go under option 1, option 2 and so on, and anything else under notes.",
            )
    if table.empty:
        raise SilverError(f"{file_name} has a header but no questions.")
    scale = name or slug(PurePath(file_name).stem, "scale")[:36]
    answers: dict[str, Any] = {"options": AGREEMENT}
    items: list[Item] = []
    subscales: dict[str, str] = {}
    for number, cells in table.rename(columns=column_key).iterrows():
        row, place = cells.to_dict(), f"row {number} of {file_name}"
        answers = _answers(row, answers)
        subscale = _plain(row.get("subscale", ""))
        values = {
            "id": slug(row.get("id") or str(len(items) + 1), scale[:36]),
            "kind": "likert",
            "prompt": row["question"],
            "intro": row.get("intro", "") if not items else "",
            "scale": scale,
            "subscale": subscales.setdefault(subscale.casefold(), subscale) or None,
            "reverse": _is_reversed(row, place),
        }
        items.append(Item.parse(values | answers, place))
    return tuple(items)
