"""CSV and TSV files, and text files with an idea a line."""

import re
from collections.abc import Sequence

import polars as pl

from lla.errors import LlaError
from lla.io.headers import Row, filled, find_start, is_lone_header
from lla.io.layout import EMPTY, table_from_grid
from lla.io.mending import has_wrapped_rows, lacks_first_name, unwrapped
from lla.io.messages import counted, quoted
from lla.io.separators import NO_SEPARATOR, find_separator, split_cells, top_rows
from lla.io.table import Table

# Holds the header of a very wide survey, and some rows below it.
TOP_BYTES = 1 << 17
# Holds the rows that show a table's shape, even if their cells have line breaks.
TOP_LINES = 400
# Excel's own limit. A wider row is a file whose line ends were lost.
MOST_COLUMNS = 16_384


def read_delimited(data: bytes, expected: Sequence[str] = (), *, prose: bool = False) -> Table:
    r"""Read UTF-8 text as a table of text cells. `prose` marks a .txt file.

    >>> read_delimited(b"sep=;\nid;text\n007;Trees, please\n").frame.rows()
    [('007', 'Trees, please')]
    """
    data = data.lstrip(b"\n").removesuffix(b"\x1a")  # The end-of-file mark of Windows' `copy`.
    if declared := re.match(rb'(?i)"?sep=([\t -~])"?[,;\t]*\n', data):
        data = data[declared.end() :]
    top = _top_of(data)
    if not re.search(r"[^\s,;]", top):
        raise LlaError(EMPTY)
    notes: list[str] = []
    if not prose and has_wrapped_rows(top):
        data = unwrapped(data.decode()).encode()
        top = _top_of(data)
        notes.append("Rows that stood whole in quotation marks were split into their cells.")
    separator = declared[1].decode() if declared else find_separator(top, expected, prose=prose)
    if separator == NO_SEPARATOR and prose:
        return _read_lines(data.decode(), expected)
    if lacks_first_name(top, separator):
        data, top = separator.encode() + data, separator + top
    if re.search(rb'\\"\w', data[:TOP_BYTES]) and b'\\""' not in data:
        # Databases write a quotation mark inside a cell with a backslash.
        data = data.replace(b'\\"', b'""')
    rows = top_rows(top, separator)
    if not any(map(filled, rows)):
        raise LlaError(EMPTY)
    start = find_start(rows, expected)
    header = rows[start]
    is_plain = start == 0 and len(header) > 1 and not _is_padded(top, separator, header)
    grid = _read_regular(data, separator) if is_plain else None
    if grid is None:
        cells = split_cells(data.decode(), separator)
        if _is_padded(top, separator, header):
            unpadded = pl.col("cell").str.strip_prefix(" ")
            cells = cells.with_columns(cell=pl.when("quoted").then("cell").otherwise(unpadded))
        grid = _arrange(cells, separator, start, len(header), notes)
    table = table_from_grid(grid, expected)
    table.notes += notes
    return table


def _top_of(data: bytes) -> str:
    """Return the first lines. A quoted cell that the cut falls in is closed, and so stays one."""
    top = b"\n".join(data[:TOP_BYTES].split(b"\n")[:TOP_LINES])
    is_open = len(top) < len(data) and top.count(b'"') % 2 == 1
    return top.decode(errors="ignore") + '"' * is_open


def _is_padded(top: str, separator: str, header: Row) -> bool:
    """Tell whether the file has a space after each separator."""
    spaced = all(cell and cell.startswith(" ") for cell in header[1:])
    return len(header) > 1 and (spaced or f'"{separator} "' in top.partition("\n")[0])


def _read_lines(text: str, expected: Sequence[str]) -> Table:
    lines = pl.Series("text", [text]).str.split("\n").explode()
    lines = lines.filter(lines.str.contains(r"\S"))
    # In a list of ideas, a first line that asks something is one of them.
    if is_lone_header(lines[0], 1.0, expected):
        return table_from_grid(lines.to_frame(), expected)
    return Table(lines.to_frame(), ["Each line is read as one idea."])


def _read_regular(data: bytes, separator: str) -> pl.DataFrame | None:
    """Read a well-formed file at full speed, or return None."""
    try:
        grid = pl.read_csv(data, has_header=False, separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if grid[:, -1].has_nulls():
        # Polars fills short rows without a word. They show as too few separators.
        inside, rows = grid.select(
            inside=pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum()),
            rows=pl.any_horizontal(pl.all().is_not_null()).sum(),
        ).row(0)
        if data.count(separator.encode()) - inside < rows * (grid.width - 1):
            return None
    return grid


def _arrange(
    cells: pl.DataFrame, separator: str, start: int, width: int, notes: list[str]
) -> pl.DataFrame:
    """Put cells in a grid, mending the rows whose text was cut at an unquoted separator."""
    cell = pl.col("cell")
    in_body = pl.col("row") > start
    place = pl.int_range(pl.len()).over("row")
    runs_on = cell.str.starts_with(" ").fill_null(False) & ~pl.col("quoted") & (place > 0)
    cells = cells.with_columns(runs_on=runs_on & in_body & (pl.len().over("row") > width))
    if mended := cells.filter("runs_on")["row"].n_unique():
        cells = cells.group_by((~pl.col("runs_on")).cum_sum(), maintain_order=True).agg(
            pl.col("row").first(), cell.str.join(separator, ignore_nulls=False)
        )
        notes.append(
            f"Joined the text of {counted(mended, 'row')} again where a {quoted(separator)} "
            "outside quotation marks had cut it."
        )
    rows = cells.group_by("row", maintain_order=True).agg(cell)
    size = cell.list.len()
    is_used = cell.list.join("").str.contains(r"\S")
    has_surplus = cell.list.slice(width).list.join("").str.contains(r"\S")
    for uneven, finding in (
        (size < width, "fewer cells than the header, and are filled with blanks"),
        (has_surplus, "more cells than the header, which are kept in further columns"),
    ):
        if len(found := rows.filter(in_body, is_used, uneven)["row"]):
            notes.append(
                f"Some rows have {finding}: {counted(len(found), 'row')}, "
                f"the first being row {found[0] + 1} of the file."
            )
    widest = rows.select(size.max()).item()
    if widest > MOST_COLUMNS:
        raise LlaError(f"A row has {widest:,} cells. Save the file with one idea a row.")
    return rows.select(cell.list.get(i, null_on_oob=True).alias(str(i)) for i in range(widest))
