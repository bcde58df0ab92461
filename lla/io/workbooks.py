"""Excel and OpenDocument workbooks."""

import polars as pl

from lla.errors import LlaError
from lla.io.layout import EMPTY, table_from_grid
from lla.io.messages import listed, quoted, reason
from lla.io.names import LISTED_COLUMNS, match_column
from lla.io.roles import TEXT_ROLES, role_of
from lla.io.table import Hints, Table


def read_workbook(data: bytes, hints: Hints) -> Table:
    """Read the sheet that was named, else the visible one that most looks like a list of ideas."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        wanted = names if hints.sheet is None else [_find_sheet(names, hints.sheet)]
        # Any other type would null the cells of a column that turns to text further down.
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in wanted]
        grids = {
            sheet.name: sheet.to_polars()
            for sheet in sheets
            if sheet.height and (sheet.visible == "visible" or hints.sheet is not None)
        }
    except fastexcel.FastExcelError as error:
        raise LlaError(
            f"The file cannot be read as a workbook ({reason(error)}). "
            "Save it as .xlsx or CSV, without a password."
        ) from error
    tables = {
        name: table_from_grid(_plain_cells(grid), hints.columns)
        for name, grid in grids.items()
        if any(column.str.contains(r"\S").any() for column in grid)
    }
    if not tables:
        empty = f"Sheet {quoted(wanted[0])} is empty. Choose another with --sheet / sheet=."
        raise LlaError(EMPTY if hints.sheet is None else empty)
    chosen = max(tables, key=lambda name: _promise(tables[name].frame, hints))
    if others := [name for name in tables if name != chosen]:
        tables[chosen].notes.insert(
            0, f"Read sheet {quoted(chosen)}. Use --sheet / sheet= for {listed(others)}."
        )
    return tables[chosen]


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


def _promise(frame: pl.DataFrame, hints: Hints) -> tuple[int, bool, int]:
    named = sum(match_column(frame.columns, name) is not None for name in hints.columns)
    # A sheet of notes has one column and no header, and so gets the name "text" too.
    has_text = frame.width > 1 and any(role_of(name) in TEXT_ROLES for name in frame.columns)
    return named, has_text, frame.height
