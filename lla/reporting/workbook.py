"""The tables as one Excel workbook.

XlsxWriter makes the sheets, their styles and their headings. It writes a cell at a time, so polars
spells out the long tables' rows in SpreadsheetML (ECMA-376), and they are spliced into its archive.
"""

import io
import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl

from lla.errors import LlaError
from lla.io.table import as_text, unique_names
from lla.io.values import EXCEL_DAYS_TO_1970
from lla.parallel import read_ahead
from lla.reporting.crosstabs import CODE_PREFIX, SMALL_BASE, Crosstab

# Excel's limits: rows below the header, and characters in a cell and in a sheet's name.
SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_NAME_CHARACTERS = 31
_WIDEST = 80
# Whole numbers and decimals that Excel gives back unchanged, so no "007" and no "1.200".
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]{0,8}|-?(0|[1-9][0-9]{0,8})\.[0-9]{0,5}[1-9])$"
# Excel keeps this many digits of a number.
_DIGITS = 15
_SHEET_COLUMNS = 16_384
_HEADING = {"bold": True, "font_color": "white", "bg_color": "#17324d"}
# Blue and orange, as in the page.
_MARKED: dict[str, dict[str, Any]] = {
    "": {},
    "▲": {"bold": True, "bg_color": "#d6e6f7"},
    "▼": {"bold": True, "bg_color": "#fbe3cc"},
}
_IDS = ("id", "duplicate_of", "text")
# What XML cannot hold as it is. SpreadsheetML spells such characters as _x000D_.
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}
# A cell's address is optional. A few readers want it, but it triples the time to pack a long sheet.
_ADDRESSED_CELLS = 1_000_000
# Bounds the working memory.
_BLOCK_CELLS = 500_000
_DAY_MICROSECONDS = 86_400_000_000


def write_workbook(tables: Mapping[str, pl.DataFrame | Crosstab], path: Path) -> None:
    """Write a sheet for each table. One that is too long continues on further sheets."""
    from xlsxwriter import Workbook

    parts = [
        (name[: _NAME_CHARACTERS - 4], part)
        for name, table in tables.items()
        for part in _sheets(table)
    ]
    outline, bodies = io.BytesIO(), {}
    with Workbook(outline, {"in_memory": True}) as book:
        # A fixed date, so that equal tables give equal files.
        book.set_properties({"created": datetime(2000, 1, 1)})
        for name, (_, part) in zip(unique_names([n for n, _ in parts]), parts, strict=True):
            sheet = book.add_worksheet(name)
            if isinstance(part, Crosstab):
                _fill_crosstab(book, sheet, part)
            else:
                bodies[f"xl/worksheets/sheet{sheet.index + 1}.xml"] = _head(book, sheet, part)
    with ZipFile(outline) as small, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as whole:
        for name in small.namelist():
            cells, styles = bodies.get(name, (pl.DataFrame(), []))
            is_long = math.prod(cells.shape) > _ADDRESSED_CELLS or cells.estimated_size() > 1e8
            with whole.open(name, "w", force_zip64=is_long) as member:
                for piece in read_ahead(_spliced(small.read(name), cells, styles)):
                    member.write(piece)


def _sheets(table: pl.DataFrame | Crosstab) -> list[pl.DataFrame | Crosstab]:
    if isinstance(table, Crosstab):
        return [table]
    if table.width > _SHEET_COLUMNS:
        raise LlaError(
            f"A table has {table.width:,} columns, and a sheet holds {_SHEET_COLUMNS:,}. "
            "Ask for fewer themes or questions, or leave out --xlsx."
        )
    return [table.slice(start, SHEET_ROWS) for start in range(0, max(len(table), 1), SHEET_ROWS)]


def _fill_crosstab(book: Any, sheet: Any, table: Crosstab) -> None:
    """Write the bases and shares. A share stays a number, and its mark has the cell beside it."""
    text = text_writer(sheet)
    heading, bold = book.add_format(_HEADING), book.add_format({"bold": True})
    name = book.add_format(_HEADING | {"align": "right", "text_wrap": True})
    whole = book.add_format({"num_format": "#,##0", "italic": True})
    styles = {
        mark: book.add_format({"num_format": "0%"} | style) for mark, style in _MARKED.items()
    }
    cells = [(banner, at) for banner in table.banners for at in range(len(banner.groups))]
    columns = list(zip(range(2, 2 + 2 * len(cells), 2), cells, strict=True))
    sheet.set_column(0, 0, 44)
    sheet.set_column(1, 1, 9)
    for column, _ in columns:
        sheet.set_column(column, column, 12)
        sheet.set_column(column + 1, column + 1, 3)
    shares = "Weighted shares" if table.weighted else "Shares"
    text(0, 0, table.question, bold)
    text(1, 0, f"{shares} of each column's answers", None)
    for column in range(2 + 2 * len(cells)):
        sheet.write_blank(2, column, None, heading)
    for column, (banner, at) in columns:
        if at == 0 and banner.column:
            text(2, column, banner.column, heading)
    text(3, 0, "Theme or code", heading)
    text(3, 1, "Answers", name)
    for column, (banner, at) in columns:
        text(3, column, banner.groups[at], name)
        sheet.write_blank(3, column + 1, None, heading)
    text(4, 0, "Base (answers)", whole)
    for column, (banner, at) in columns:
        sheet.write_number(4, column, banner.bases[at], whole)
        if banner.effective_bases[at] < SMALL_BASE:
            text(4, column + 1, "*", None)
    row = 5
    if any(banner.bases != banner.effective_bases for banner in table.banners):
        text(row, 0, "Effective base", whole)
        for column, (banner, at) in columns:
            sheet.write_number(row, column, banner.effective_bases[at], whole)
        row += 1
    sheet.freeze_panes(row, 1)
    for item, (kind, label, ideas) in enumerate(table.items.rows()):
        text(row + item, 0, CODE_PREFIX * (kind == "code") + label, None)
        sheet.write_number(row + item, 1, ideas)
        for column, (banner, at) in columns:
            share, mark = banner.shares[item, at], str(banner.marks[item, at])
            if not math.isnan(share):
                sheet.write_number(row + item, column, share, styles[mark])
            if mark:
                text(row + item, column + 1, mark, styles[mark])
    for at, note in enumerate(table.notes, row + len(table.items) + 1):
        text(at, 0, note, None)


def _head(book: Any, sheet: Any, table: pl.DataFrame) -> tuple[pl.DataFrame, list[Any]]:
    """Write all of a table's sheet but its rows. Return their cells, and each column's style."""
    heading = book.add_format(_HEADING)
    cells = pl.DataFrame([_cells(column).alias(str(at)) for at, column in enumerate(table)])
    styles = []
    for at, (name, column) in enumerate(zip(table.columns, cells, strict=True)):
        pattern, width = _style(column)
        styles.append(book.add_format({"num_format": pattern}) if pattern else None)
        sheet.set_column(at, at, min(max(width, len(name) + 2) + 2, _WIDEST), styles[-1])
        text_writer(sheet)(0, at, name, heading)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(table.width - 1, 0))
    return cells, styles


def _spliced(xml: bytes, cells: pl.DataFrame, styles: list[Any]) -> Iterator[bytes]:
    """Yield a sheet's XML in pieces, with the rows of ``cells`` below its heading."""
    from xlsxwriter.utility import xl_col_to_name

    if cells.is_empty():
        yield xml
        return
    letters = [xl_col_to_name(at) for at in range(cells.width)]
    extent = f'<dimension ref="A1:{letters[-1]}{len(cells) + 1}"/>'.encode()
    head, end, tail = re.sub(b"<dimension .*?/>", extent, xml, count=1).partition(b"</sheetData>")
    yield head
    parts = [pl.lit('<row r="'), pl.col("row"), pl.lit('">')]
    for (name, dtype), letter, style in zip(cells.schema.items(), letters, styles, strict=True):
        opening = [pl.lit("<c")]
        if math.prod(cells.shape) <= _ADDRESSED_CELLS:
            opening = [pl.lit(f'<c r="{letter}'), pl.col("row"), pl.lit('"')]
        before, value, after = _markup(pl.col(name), dtype)
        before = f' s="{style.xf_index}"{before}' if style else before
        rest = pl.concat_str(pl.lit(before), value, pl.lit(f"{after}</c>")).fill_null("/>")
        parts += [*opening, rest]
    numbered = cells.with_row_index("row", 2).with_columns(pl.col("row").cast(pl.String))
    for block in numbered.iter_slices(max(_BLOCK_CELLS // cells.width, 1)):
        rows = block.select(pl.concat_str(*parts, pl.lit("</row>")).str.join(""))
        yield rows.cast(pl.Binary).item()
    yield end + tail


def _markup(column: pl.Expr, dtype: pl.DataType) -> tuple[str, pl.Expr, str]:
    """Return a cell's value, and what stands around it. Text never becomes a formula or markup."""
    if dtype == pl.String:
        # Text that looks like an escape has its underscore escaped.
        text = column.str.replace_all("_(x[0-9a-fA-F]{4})", "_x005F_$1").str.replace_many(_ESCAPES)
        return ' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>"
    if dtype == pl.Boolean:
        return ' t="b"><v>', column.cast(pl.UInt8).cast(pl.String), "</v>"
    if dtype.is_temporal():
        column = column.dt.epoch("us") / _DAY_MICROSECONDS + EXCEL_DAYS_TO_1970
    return "><v>", column.cast(pl.String), "</v>"


def _cells(column: pl.Series) -> pl.Series:
    """Return a column as numbers, truth values, dates or text."""
    dtype = column.dtype
    if dtype.is_float():
        return column.set(~column.is_finite().fill_null(True), None)
    if dtype == pl.Datetime:
        return column.dt.replace_time_zone(None)
    if dtype in (pl.Boolean, pl.Date):
        return column
    if dtype.is_integer() and (column.cast(pl.Float64).abs() < 10.0**_DIGITS).all():
        return column
    texts = as_text(column)
    if dtype.is_numeric():
        digits = texts.str.replace_all(r"^[-0.]+|\.0*$|\.", "").str.len_bytes()
        return texts if (digits > _DIGITS).any() else column
    if column.name not in _IDS and texts.replace("", None).str.contains(_PLAIN_NUMBER).all():
        return texts.cast(pl.Float64, strict=False)
    return texts.str.slice(0, _CELL_CHARACTERS)


def _style(column: pl.Series) -> tuple[str, int]:
    """Return a column's number format and width."""
    if column.dtype == pl.String:
        return "", max(column.head(200).str.len_chars().fill_null(0), default=0)
    if column.dtype.is_temporal():
        pattern = "yyyy-mm-dd" if column.dtype == pl.Date else "yyyy-mm-dd hh:mm"
        return pattern, len(pattern)
    return "", 6 if column.dtype == pl.Boolean else 8


def text_writer(sheet: Any) -> Any:
    """Return a function that writes a cell which stays text, whatever it holds."""

    def write(row: int, column: int, text: str, style: Any) -> None:
        # XlsxWriter would copy "<r>…</r>" into the sheet as XML. `write_string` makes no formula.
        risky = text.startswith("<r>") and text.endswith("</r>")
        sheet.write_string(row, column, text + " " * risky, style)

    return write
