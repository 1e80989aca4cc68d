"""Excel workbooks: writing tables with typed cells, so that a spreadsheet has nothing to guess, and reading sheets."""

import csv
import warnings
from collections.abc import Mapping
from contextlib import closing
from io import BytesIO, StringIO
from typing import Any

import pandas as pd
import xlsxwriter

from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, open_zip

MOST_ROWS = 1_048_575
WIDEST_COLUMN = 60
MOST_UNPACKED_BYTES = 100 * MEGABYTE


def _write_sheet(book: xlsxwriter.Workbook, name: str, table: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    for place, (column, values) in enumerate(table.items()):
        sheet.write_string(0, place, str(column), bold)
        given = values.reset_index(drop=True).dropna()
        # The general `write` would take some texts for formulas or links.
        write = sheet.write_number if pd.api.types.is_numeric_dtype(values) else sheet.write_string
        for row, value in zip(given.index.tolist(), given.tolist(), strict=True):
            write(row + 1, place, value)
        longest = max(len(str(value)) for value in [column, *given.head(200)])
        sheet.set_column(place, place, min(longest + 2, WIDEST_COLUMN))


def to_workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """The bytes of an .xlsx file with one sheet for each of `tables`, under its name."""
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, table in tables.items():
            if len(table) > MOST_ROWS:
                raise SilverError(f"The table {name} has more rows than a sheet in Excel can. Use the CSV files.")
            _write_sheet(book, name, table)
    return content.getvalue()


def is_workbook(content: bytes) -> bool:
    """Whether a file's `content` is a zip, as an .xlsx file is and no text is."""
    return content.startswith(b"PK\x03\x04")


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    # Excel stores a typed "50%" as 0.5.
    if cell.data_type == "n" and cell.number_format.endswith("%"):
        return f"{cell.value * 100:.12g}%"
    return str(cell.value)


def _sheet_text(sheet: Any, most_rows: int, most_columns: int, too_large: SilverError) -> str:
    # Some programs store a wrong size, which would cut the table short.
    sheet.reset_dimensions()
    writer = csv.writer(text := StringIO(), lineterminator="\n")
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if len(cells) > most_columns or (number > most_rows and any(cell.value is not None for cell in cells)):
            raise too_large
        if number <= most_rows:
            writer.writerow(map(_cell_text, cells))
    return text.getvalue()


def sheets_as_csv(content: bytes, title: str, most_rows: int, most_columns: int) -> dict[str, str]:
    """Read an .xlsx file. A formula gives the value that it had when saved, and nothing in the file is run.

    Args:
        content: The file's bytes.
        title: What messages call the file.
        most_rows: A longer sheet is refused.
        most_columns: A wider sheet is refused.

    Returns:
        Each visible sheet as comma-separated text, by its name.
    """
    import openpyxl

    too_large = SilverError(f"{title} has a sheet with too many rows or columns. Give a workbook with the table alone.")
    with open_zip(BytesIO(content), title, MOST_UNPACKED_BYTES), warnings.catch_warnings():
        # It warns of every feature that it drops, such as a drop-down list.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            with closing(openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True)) as book:
                visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                return {sheet.title: _sheet_text(sheet, most_rows, most_columns, too_large) for sheet in visible}
        except (LookupError, ValueError, TypeError, SyntaxError, OSError):
            raise SilverError(f"{title} is not a whole Excel workbook. Save it as .xlsx, or as CSV.") from None
