"""Tables as an Excel workbook, whose cells have types, so that a spreadsheet has nothing to guess."""

from collections.abc import Mapping
from io import BytesIO

import pandas as pd
import xlsxwriter

from silver_core.errors import SilverError

MOST_ROWS = 1_048_575
WIDEST_COLUMN = 60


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
    """An .xlsx file with one sheet for each table."""
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for name, table in tables.items():
            if len(table) > MOST_ROWS:
                raise SilverError(f"The table {name} has more rows than a sheet in Excel can. Use the CSV files.")
            _write_sheet(book, name, table)
    return content.getvalue()
