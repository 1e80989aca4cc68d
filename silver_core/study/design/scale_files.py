"""A scale from a spreadsheet: one row an item."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from itertools import count, pairwise
from pathlib import PurePath
from typing import Any

from silver_core.errors import SilverError, unknown
from silver_core.files.archives import MEGABYTE
from silver_core.files.tables import column_key, read_table
from silver_core.phrasing import listed
from silver_core.study.design.items import AGREEMENT, MOST_ITEMS, RESERVED_ITEMS, Item

MOST_BYTES = MEGABYTE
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
    """`text` such as "Mental demand" as a valid id. `prefix` goes first if it starts with no letter, as does "3"."""
    name = re.sub(r"[^\w-]+", "_", _plain(text)).strip("_")
    return (name if name[:1].isalpha() else f"{prefix}_{name}".strip("_"))[:40]


def _series(row: Row, stem: str) -> list[str]:
    """The cells of `option 1`, `option 2` and so on, up to the last that is filled."""
    filled = [int(found[2]) for key in row if row[key] and (found := _NUMBERED.fullmatch(key)) and found[1] == stem]
    return [row.get(f"{stem}{number}", "") for number in range(1, max(filled, default=0) + 1)]


def _distinct(name: str, taken: Collection[str]) -> str:
    """Ids that differ only in punctuation, or only after their 40th letter, have the same slug."""
    numbered = (f"{name[:36]}_{number}" for number in count(2))
    return next(free for free in numbered if free not in taken) if name in taken else name


def _answers(row: Row, above: Mapping[str, Any]) -> dict[str, Any]:
    """The row's options, values and missing option. A row with no options takes what it lacks from `above`."""
    values = [_plain(cell).replace("−", "-") for cell in _series(row, "value")]
    own = {"options": _series(row, "option"), "values": values, "missing": row.get("missing")}
    given = {name: cells for name, cells in own.items() if cells}
    return given if own["options"] else {**above, **given}


def _runs_downward(item: Item) -> bool:
    return all(earlier > later for earlier, later in pairwise(item.points))


def _keyed(item: Item, place: str, is_mixed: bool) -> Item:
    """Participants see an item's values, so values that run downward are turned round, and the item is reversed."""
    if not _runs_downward(item):
        return item
    upward = item.values[::-1]
    if tuple(item.lowest + item.highest - value for value in upward) != item.values:
        raise SilverError(f"Correct {place}: its values run downward, in uneven steps. List its options lowest first.")
    if item.reverse and is_mixed:
        raise SilverError(f"Correct {place}: it is reversed twice, by reverse and by its downward values. Keep one.")
    return item.changed(values=upward, reverse=not item.reverse)


def _is_reversed(row: Row, place: str) -> bool:
    mark = row.get("reverse", "").casefold()
    if mark not in (*_YES, *_NO):
        raise SilverError(f"Correct {place}: reverse is {row['reverse'][:40]!r}. Write yes or no.")
    return mark in _YES


def _items(rows: Mapping[str, Row], scale: str) -> dict[str, Item]:
    """Each row's item, with its values as written. Both are keyed by what messages call the row."""
    above: dict[str, Any] = {"options": AGREEMENT}
    items: dict[str, Item] = {}
    subscales: dict[str, str] = {}
    first_with_id: dict[str, str] = {}
    for place, row in rows.items():
        written_id = row.get("id") or str(len(items) + 1)
        if first_with_id.setdefault(written_id, place) != place:
            raise SilverError(f"Correct {place}: its id, {written_id[:40]!r}, is that of {first_with_id[written_id]}.")
        answers, subscale = _answers(row, above), _plain(row.get("subscale", ""))
        settings = {
            "id": _distinct(slug(written_id, scale[:36]), [item.id for item in items.values()]),
            "kind": "likert",
            "prompt": row["question"],
            "intro": row.get("intro", "") if not items else "",
            "scale": scale,
            "subscale": subscales.setdefault(subscale.casefold(), subscale) or None,
            "reverse": _is_reversed(row, place),
        }
        items[place] = Item.parse(settings | answers, place)
        # Downward values on their own reverse one item, so the rows below do not inherit them.
        reverses_one = _runs_downward(items[place]) and not _series(row, "option")
        above = answers | {"values": above.get("values", items[place].values[::-1])} if reverses_one else answers
    return items


def read_scale(
    content: bytes, file_name: str, name: str | None = None, encoding: str | None = None
) -> tuple[Item, ...]:
    """Read one scale.

    Args:
        content: The bytes of a CSV or .xlsx file.
        file_name: What messages call the file.
        name: The scale's name; the file's, if none is given.
        encoding: That of a CSV file, as for `decode`.

    Returns:
        Its items, in the order of the rows.
    """
    if len(content) > MOST_BYTES:
        raise SilverError(f"{file_name} is larger than {MOST_BYTES // MEGABYTE} MB, which no scale is.")
    table = read_table(content, file_name, "question", MOST_ITEMS, _LAYOUT, encoding)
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
    stem = slug(PurePath(file_name).stem, "scale")[:36]
    scale = name or (f"{stem}_scale" if stem in RESERVED_ITEMS else stem)
    rows = {f"row {number} of {file_name}": dict(row) for number, row in table.rename(columns=column_key).iterrows()}
    items = _items(rows, scale)
    is_mixed = len(set(map(_runs_downward, items.values()))) > 1
    for place, item in items.items():
        if is_mixed and _runs_downward(item) and not _series(rows[place], "value"):
            raise SilverError(f"Correct {place}: it has no values, and those above run both ways. Write its own.")
    return tuple(_keyed(item, place, is_mixed) for place, item in items.items())


def described(items: Sequence[Item]) -> str:
    """How a scale's `items` were read, in a sentence for the researcher to check."""
    reversed_ids = listed(item.id for item in items if item.reverse) or "none"
    return f"The scale {items[0].scale} has {len(items)} item{'s' * (len(items) > 1)}. Reverse-scored: {reversed_ids}."
