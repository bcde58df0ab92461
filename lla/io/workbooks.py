"""Excel and OpenDocument workbooks.

fastexcel reads the cells. It lays a sheet out as a full rectangle, copies a shared string into
every cell that uses it, and knows nothing of merged cells. So each format is first measured, to
refuse what would not fit in memory and to find the merged ranges.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl

from lla.errors import LlaError
from lla.io import files
from lla.io.columns import choose_table
from lla.io.files import ZIP, open_archive
from lla.io.headers import EMPTY, table_from_grid
from lla.io.table import LISTED_COLUMNS, Hints, Table, has_text, match_column
from lla.io.values import settle_decimals
from lla.messages import about, listed, quoted, reason

# Some programs give every XML tag a prefix.
_TAG = r"<(?:[A-Za-z0-9]+:)?"
_ERROR_VALUE = re.compile(
    rf"""( t=["']e["'][^>/]*>\s*(?:{_TAG}f\b[^>]*>(?:[^<]*</[^>]*>)?\s*)?{_TAG}v>)[^<]*""".encode()
)


@dataclass
class _Extent:
    """A sheet's last filled row and column, and the bytes of text that its cells repeat.

    `merged` has the first row, last row and first column of each merged range, counted from 0.
    """

    rows: int = 0
    columns: int = 0
    text_bytes: int = 0
    merged: list[tuple[int, int, int]] = field(default_factory=list)


def read_workbook(data: bytes, hints: Hints) -> Table:
    """Read the sheet that was named, else the visible one that holds the ideas."""
    import fastexcel

    with _damage_explained():
        data, extents = _measure(data, hints.sheet)
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        wanted = list(extents) or names
        if hints.sheet is not None:
            wanted = [_find_sheet(names, hints.sheet)]
        tables = {}
        for name in wanted:
            # Any other type would null the cells of a column that turns to text further down.
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if not sheet.width or (sheet.visible != "visible" and hints.sheet is None):
                continue
            cells = sheet.to_polars()
            if any(map(has_text, cells)):
                merged = extents.get(name, _Extent()).merged
                grid = _fill_merged(cells, merged, sheet.selected_columns[0].absolute_index)
                tables[name] = table_from_grid(_plain_cells(grid), hints.columns)
                tables[name].frame = _with_numbers(tables[name].frame, cells, book, name)
    if not tables:
        if hints.sheet is None:
            raise LlaError(EMPTY)
        raise LlaError(f"Sheet {quoted(wanted[0])} is empty. Choose another with --sheet / sheet=.")
    return replace(choose_table(tables, hints), sheets=tuple(names))


def read_grids(data: bytes) -> dict[str, pl.DataFrame]:
    """Return each visible sheet's cells as text, from its first row on, with no header."""
    import fastexcel

    with _damage_explained():
        data, extents = _measure(data, None)
        book = fastexcel.read_excel(data)
        sheets = (
            book.load_sheet(n, header_row=None, skip_rows=0, dtypes="string") for n in extents
        )
        return {sheet.name: _plain_cells(sheet.to_polars()) for sheet in sheets if sheet.width}


@contextmanager
def _damage_explained() -> Iterator[None]:
    import fastexcel

    try:
        yield
    except (
        fastexcel.FastExcelError, pl.exceptions.PolarsError, ElementTree.ParseError, KeyError,
        ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise _unreadable(error) from error


def _unreadable(error: Exception) -> LlaError:
    return LlaError(
        f"The file cannot be read as a workbook ({reason(error)}). "
        "Save it as .xlsx or CSV, without a password."
    )


def _find_sheet(names: list[str], wanted: str | int) -> str:
    if name := match_column(names, str(wanted)):
        return name
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise LlaError(
        f"There is no sheet {quoted(wanted)}. Give --sheet / sheet= one of "
        f"{listed(names, LISTED_COLUMNS)}, or its number from 1."
    )


def _plain_cells(grid: pl.DataFrame) -> pl.DataFrame:
    """Give cells the spelling that they have in a CSV file of the same sheet."""
    line_ends = pl.all().str.replace_all(r"(\r|_x000D_)\n?", "\n")
    return grid.select(line_ends.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))


def _fill_merged(grid: pl.DataFrame, merged: list[tuple[int, int, int]], left: int) -> pl.DataFrame:
    """Repeat a merged cell in each row that it spans. `left` is the grid's first column.

    A row with nothing of its own stays empty, as it only makes the row above it taller.

    >>> grid = pl.DataFrame({"ward": ["North", None, None], "text": ["Oaks", "Elms", None]})
    >>> _fill_merged(grid, [(0, 2, 0)], 0).rows()
    [('North', 'Oaks'), ('North', 'Elms'), (None, None)]
    """
    sources: dict[str, np.ndarray] = {}
    for first, last, column in merged:
        if first < last and 0 <= column - left < grid.width:
            if (name := grid.columns[column - left]) not in sources:
                sources[name] = np.arange(grid.height)
            sources[name][first : last + 1] = first
    is_used = pl.any_horizontal(pl.all().is_not_null())
    filled = grid.with_columns(
        pl.when(is_used).then(grid[name].gather(rows)).alias(name) for name, rows in sources.items()
    )
    if sources:
        # The repeats share their bytes so far.
        size = pl.sum_horizontal(pl.all().str.len_bytes().cast(pl.Int64).sum())
        files.check_growth(
            filled.select(size).item(), grid.select(size).item(), "Unmerge its cells."
        )
    return filled


def _with_numbers(frame: pl.DataFrame, cells: pl.DataFrame, book: Any, sheet: str) -> pl.DataFrame:
    """Make numbers of the columns that hold numeric cells such as 4.125, which text leaves open."""
    settled = (settle_decimals(column, ".") for column in frame.select(pl.col(pl.String)))
    columns = [column for column in settled if column.dtype != pl.String]
    if not columns:
        return frame
    # Read as truth values, numeric cells have one and text cells have none.
    truths = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="boolean").to_polars()
    texts = pl.concat(cells[name].filter(truths[name].is_null()) for name in cells.columns)
    typed = texts.filter(texts.str.contains(".", literal=True)).implode()
    return frame.with_columns(each for each in columns if not frame[each.name].is_in(typed).any())


def _measure(data: bytes, sheet: str | int | None) -> tuple[bytes, dict[str, _Extent]]:
    """Check the sheets that will be loaded. Return the bytes to load, and each sheet's extent."""
    size = len(data)
    if not data.startswith(ZIP):
        extents = _xls_extents(data)
    elif "content.xml" in (archive := open_archive(data)).namelist():
        extents = dict(_ods_extents(archive))
    elif "xl/workbook.xml" in archive.namelist():
        parts = _xlsx_parts(archive, sheet)
        lengths = _shared_lengths(archive)
        extents = {name: _xlsx_extent(xml, lengths) for name, (_, xml) in parts.items()}
        data = _with_known_errors(archive, dict(parts.values())) or data
    else:
        raise LlaError("The file is not an xlsx, xls or ods workbook. Save it as .xlsx or CSV.")
    for name, extent in extents.items():
        with about(f"Sheet {quoted(name)}"):
            remedy = "Delete the stray cells in its last row and column, or copy the table out."
            files.check_grid(extent.rows, extent.columns, size, remedy)
    cells = sum(extent.rows * extent.columns for extent in extents.values())
    text_bytes = sum(extent.text_bytes for extent in extents.values())
    files.check_size(text_bytes, unpacked=True)
    files.check_growth(max(text_bytes, cells * files.SLOT_BYTES), size)
    return data, extents


def _xlsx_parts(archive: zipfile.ZipFile, sheet: str | int | None) -> dict[str, tuple[str, bytes]]:
    """Return the path and the XML of the named worksheet, or of each visible one."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    paths = {path.lower(): path for path in archive.namelist()}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
    named = None if sheet is None else _find_sheet([each.attrib["name"] for each in sheets], sheet)
    parts = {}
    for each in sheets:
        fields = _attributes(each)
        is_visible = fields.get("state", "visible") == "visible"
        if is_visible if named is None else fields["name"] == named:
            target = str(PurePosixPath("xl", targets[fields["id"]].removeprefix("xl/")))
            path = paths[target.lstrip("/").lower()]
            parts[fields["name"]] = path, archive.read(path)
    return parts


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _matches(xml: bytes, pattern: str) -> pl.Series:
    found = pl.Series("xml", [xml]).cast(pl.String).str.extract_all(pattern)
    return found.explode().drop_nulls()


def _shared_lengths(archive: zipfile.ZipFile) -> pl.Series:
    """Return the bytes of each shared string, with its formatting."""
    paths = [path for path in archive.namelist() if path.lower() == "xl/sharedstrings.xml"]
    xml = archive.read(paths[0]) if paths else b""
    strings = _matches(xml, rf"(?s){_TAG}si\s*/>|{_TAG}si[\s>].*?[/:]si>")
    return strings.str.len_bytes().cast(pl.Int64)


def _xlsx_extent(xml: bytes, shared_lengths: pl.Series) -> _Extent:
    tag = pl.col("xml")
    tags = _matches(xml, rf"{_TAG}(?:row\b[^>]*>|c\b[^>]*>(?:\s*{_TAG}v>[0-9]*)?)").to_frame()
    place = tag.str.split('"').list.get(1, null_on_oob=True)
    if not tags.select(tag.str.contains(r'^<[^ ]+ r="').all()).item():
        place = tag.str.extract(r"""\sr\s*=\s*["']([A-Za-z0-9]+)""")
    tags = tags.with_columns(is_row=tag.str.contains(rf"^{_TAG}row"), place=place)
    digits = "0123456789"
    letters = pl.col("place").str.strip_chars_end(digits).str.to_uppercase()
    numbers = {
        name: _column_number(name) for name in tags.select(letters.unique())["place"] if name
    }
    tags = tags.with_columns(
        row=pl.col("place").str.replace("^[A-Za-z]+", "").cast(pl.Int64),
        column=pl.when("is_row").then(0).otherwise(letters.replace_strict(numbers, default=None)),
    )
    # A row or a cell that gives no place follows the one before it.
    cells = tags.with_columns(
        row=_continued(pl.col("row"), pl.col("is_row").cum_sum().cast(pl.Int64)),
        column=_continued(pl.col("column").cast(pl.Int64), pl.int_range(pl.len())),
    ).filter(~pl.col("is_row"), ~tag.str.ends_with("/>"))
    shared = cells.filter(tag.str.contains(r"""\st\s*=\s*["']s["']"""))["xml"]
    indices = shared.str.replace("(?s)^.*>", "").cast(pl.Int64, strict=False).drop_nulls()
    below_cells = xml[max(xml.rfind(b"sheetData"), 0) :]
    ranges = _matches(below_cells, rf"{_TAG}mergeCell\s[^>]*>").str.extract_groups(
        r"([A-Z]+)(\d+):[A-Z]+(\d+)"
    )
    rows, columns = cells.select(pl.col("row", "column").max().fill_null(0)).row(0)
    return _Extent(
        rows,
        columns,
        text_bytes=int(shared_lengths.gather(indices.filter(indices < len(shared_lengths))).sum()),
        merged=[
            (int(first) - 1, int(last) - 1, _column_number(column) - 1)
            for column, first, last in ranges.struct.unnest().drop_nulls().rows()
        ],
    )


def _continued(given: pl.Expr, count: pl.Expr) -> pl.Expr:
    """Fill the gaps in a numbering, which rises as `count` does."""
    return (given - count).forward_fill().fill_null(0) + count


def _column_number(letters: str) -> int:
    """Return a column's number from 1.

    >>> _column_number("A"), _column_number("XFD")
    (1, 16384)
    """
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[:-8:-1]))


def _with_known_errors(archive: zipfile.ZipFile, sheets: dict[str, bytes]) -> bytes | None:
    """Return the workbook with #N/A in each error cell, or None if it has no such cell.

    fastexcel reads #N/A as empty, but fails on the newer errors, such as #SPILL! and #CALC!.
    """
    changed = {
        path: _ERROR_VALUE.sub(rb"\1#N/A", xml)
        for path, xml in sheets.items()
        if b't="e"' in xml or b"t='e'" in xml
    }
    if not changed:
        return None
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for path in dict.fromkeys(archive.namelist()):
            copy.writestr(path, changed.get(path) or archive.read(path))
    return content.getvalue()


def _ods_extents(archive: zipfile.ZipFile) -> Iterator[tuple[str, _Extent]]:
    """Measure every sheet, since all are loaded. One element can stand for many rows or cells."""
    extent, row, column, row_bytes, is_filled = _Extent(), 0, 0, 0, False
    for _, element in ElementTree.iterparse(archive.open("content.xml")):
        kind = element.tag.rpartition("}")[2]
        if kind in ("table-cell", "covered-table-cell"):
            fields = _attributes(element)
            repeats = max(int(fields.get("number-columns-repeated", 1)), 1)
            if (span := int(fields.get("number-rows-spanned", 1))) > 1:
                extent.merged.append((row, row + span - 1, column))
            column += repeats
            if len(element) or any("value" in name for name in fields):
                spaces = (int(_attributes(s).get("c", 1)) for s in element.iterfind(".//{*}s"))
                texts = (*element.itertext(), fields.get("string-value", ""))
                row_bytes += repeats * (sum(map(len, texts)) + sum(map(abs, spaces)))
                extent.columns, is_filled = max(extent.columns, column), True
        elif kind == "table-row":
            repeats = max(int(_attributes(element).get("number-rows-repeated", 1)), 1)
            row += repeats
            extent.text_bytes += repeats * row_bytes
            extent.rows = row if is_filled else extent.rows
            column, row_bytes, is_filled = 0, 0, False
            element.clear()
        elif kind == "table":
            if name := _attributes(element).get("name"):
                yield name, extent
            extent, row = _Extent(), 0


def _xls_extents(data: bytes) -> dict[str, _Extent]:
    """Measure every sheet, since all are loaded."""
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:
        # xlrd reports a damaged file with errors of any type.
        raise _unreadable(error) from error
    extents = {}
    for sheet in book.sheets():
        extent = extents[sheet.name] = _Extent()
        extent.merged = [(first, end - 1, column) for first, end, column, _ in sheet.merged_cells]
        for row in range(sheet.nrows):
            # Cells that are only formatted count in `nrows` too.
            if filled := {at: cell for at, cell in enumerate(sheet.row_values(row)) if cell != ""}:
                extent.rows, extent.columns = row + 1, max(extent.columns, max(filled) + 1)
                extent.text_bytes += sum(len(str(cell)) for cell in filled.values())
    return extents
