"""The tables as one Excel workbook."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from lla.io.table import as_text, unique_names

# Excel's limits: rows below the header, and characters in a cell and in a sheet's name.
SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_NAME_CHARACTERS = 31
_WIDEST = 80
# Whole numbers and decimals that Excel gives back unchanged, so no "007" and no "1.200".
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]{0,8}|-?(0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9])$"
# Excel keeps this many digits of a number.
_DIGITS = 15
_IDS = ("id", "duplicate_of", "text")


def write_workbook(tables: Mapping[str, pl.DataFrame], path: Path) -> None:
    """Write a sheet for each table. One that is too long continues on further sheets."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    parts = [
        (name[: _NAME_CHARACTERS - 4], table.slice(start, SHEET_ROWS))
        for name, table in tables.items()
        for start in range(0, max(len(table), 1), SHEET_ROWS)
    ]
    settings = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    try:
        with Workbook(path, settings) as book:
            # A fixed date, so that equal tables give equal files.
            book.set_properties({"created": datetime(2000, 1, 1)})
            for name, (_, part) in zip(unique_names([n for n, _ in parts]), parts, strict=True):
                _fill(book, book.add_worksheet(name), part)
    except FileCreateError as error:
        raise error.args[0] from error


def _fill(book: Any, sheet: Any, table: pl.DataFrame) -> None:
    heading = book.add_format({"bold": True, "font_color": "white", "bg_color": "#17324d"})
    cells = pl.DataFrame([_cells(column).alias(str(at)) for at, column in enumerate(table)])
    writers = []
    for at, (name, column) in enumerate(zip(table.columns, cells, strict=True)):
        write, pattern, width = _style(sheet, column)
        style = book.add_format({"num_format": pattern}) if pattern else None
        sheet.set_column(at, at, min(max(width, len(name) + 2) + 2, _WIDEST))
        text_writer(sheet)(0, at, name, heading)
        writers.append((at, write, style))
    for row, values in enumerate(cells.iter_rows(), 1):
        for (at, write, style), value in zip(writers, values, strict=True):
            if value is not None:
                write(row, at, value, style)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(table.width - 1, 0))


def _cells(column: pl.Series) -> pl.Series:
    """Return a column as numbers, truth values, dates or text."""
    dtype = column.dtype
    if dtype.is_float():
        return column.set(~column.is_finite().fill_null(True), None)
    if dtype == pl.Datetime:
        return column.dt.replace_time_zone(None)
    if dtype in (pl.Boolean, pl.Date):
        return column
    texts = as_text(column)
    if dtype.is_numeric():
        digits = texts.str.replace_all(r"^[-0.]+|\.0*$|\.", "").str.len_bytes()
        return texts if (digits > _DIGITS).any() else column
    if column.name not in _IDS and texts.replace("", None).str.contains(_PLAIN_NUMBER).all():
        return texts.cast(pl.Float64, strict=False)
    return texts.str.slice(0, _CELL_CHARACTERS)


def _style(sheet: Any, column: pl.Series) -> tuple[Any, str, int]:
    """Return a column's writer, number format and width."""
    if column.dtype == pl.String:
        return (
            text_writer(sheet),
            "",
            max(column.head(200).str.len_chars().fill_null(0), default=0),
        )
    if column.dtype == pl.Boolean:
        return sheet.write_boolean, "", 6
    if column.dtype.is_temporal():
        pattern = "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm"
        return sheet.write_datetime, pattern, len(pattern)
    return sheet.write_number, "", 8


def text_writer(sheet: Any) -> Any:
    """Return a function that writes a cell which stays text, whatever it holds."""

    def write(row: int, column: int, text: str, style: Any) -> None:
        # XlsxWriter would copy "<r>…</r>" into the sheet as XML. `write_string` makes no formula.
        risky = text.startswith("<r>") and text.endswith("</r>")
        sheet.write_string(row, column, text + " " * risky, style)

    return write
