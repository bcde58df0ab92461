"""CSV and TSV files, and text files with an idea a line.

The separator is the one that splits the top rows most evenly. A regular file then goes straight to
polars. Any other is split into a grid of cells, where rows that are too long or too short and stray
quotation marks are repaired if only one repair fits, and refused if not.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from lla.arrays import slices
from lla.errors import LlaError
from lla.io.files import SLOT_BYTES, check_grid, room
from lla.io.headers import (
    EMPTY,
    TOP_ROWS,
    Row,
    filled,
    find_start,
    holds_values,
    is_lone_header,
    known_names,
    table_from_grid,
)
from lla.io.table import Table
from lla.io.values import settle_decimals
from lla.messages import counted, quoted

SEPARATORS = "\t;,|"
# Stands for the separator of a file with one column. No text holds it.
NO_SEPARATOR = "\0"


_WHOLE_LINE = re.compile(r'(?m)^"[^"\n]*(?:""[^"\n]*)*"$')


# Holds the header of a very wide survey, and some rows below it.
TOP_BYTES = 1 << 17
# Holds the rows that show a table's shape, even if their cells have line breaks.
TOP_LINES = 400
# Excel's own limit. A wider row is a file whose line ends were lost.
MOST_COLUMNS = 16_384
# A column in which no cell has more words than this holds names or codes, and not ideas.
MOST_NAME_WORDS = 4

# A total, a count of rows, a comment or a detail of the export.
_FOOTER = (
    r"(?i)^\W*(?:(?:grand )?totals?|sum|exported|generated|source|\d+ (?:rows?|records?))\b|^#"
)
# What shows lines to be one text: a paragraph, a lead-in, an item of a list, a sentence going on,
# or quotation marks that were doubled.
_ONE_TEXT = r'\n\s*\n|[:,;] *\n|\n\s*(?:[-*•–]|\w{1,2}[.)]\s)|^\p{Lu}.*\n\p{Ll}|"'


class _Layout(NamedTuple):
    """A file's separator, its header's row and width, its first row's line, and its bytes."""

    separator: str
    start: int
    width: int
    first_line: int
    size: int


def read_delimited(data: bytes, expected: Sequence[str] = (), *, prose: bool = False) -> Table:
    r"""Read UTF-8 text as a table of text cells. `prose` marks a .txt file.

    >>> read_delimited(b"sep=;\nid;text\n007;Trees, please\n").frame.rows()
    [('007', 'Trees, please')]
    """
    lines, whole = data.count(b"\n") + 1, data
    data = data.lstrip(b"\n")
    if declared := re.match(rb'(?i)"?sep=([\t -~])"?[,;\t]*\n', data):
        data = data[declared.end() :]
    first_line = whole.count(b"\n", 0, len(whole) - len(data)) + 1
    del whole
    data = data.removesuffix(b"\x1a")  # The end-of-file mark of Windows' `copy`.
    top = _top_of(data)
    if not re.search(r"[^\s,;]", top):
        raise LlaError(EMPTY)
    notes: list[str] = []
    if not prose and _has_wrapped_rows(top):
        data = unwrapped(data.decode()).encode()
        top = _top_of(data)
        notes.append("Rows that stood whole in quotation marks were split into their cells.")
    separator = declared[1].decode() if declared else _find_separator(top, expected, prose=prose)
    if separator == NO_SEPARATOR and prose:
        return _read_lines(data.decode(), expected)
    if _lacks_first_name(top, separator):
        data, top = separator.encode() + data, separator + top
    if re.search(rb'\\"\w', data[:TOP_BYTES]) and b'\\""' not in data:
        # Databases write a quotation mark inside a cell with a backslash.
        data = data.replace(b'\\"', b'""')
    rows = _top_rows(top, separator)
    if not any(map(filled, rows)):
        raise LlaError(EMPTY)
    # Above texts that are cut at many commas, the header must not pass for a narrow title.
    is_typed = not any(cell and cell.startswith(" ") for cell in next(filter(filled, rows)))
    uncut = [[cell for cell in row if not (cell or "").startswith(" ")] or row for row in rows]
    start = find_start(uncut if is_typed and any(map(filled, uncut)) else rows, expected)
    header = rows[start]
    layout = _Layout(separator, start, len(header), first_line, len(data))
    is_plain = start == 0 and len(header) > 1 and not _is_padded(top, separator, header)
    grid = _read_regular(data, lines, layout) if is_plain else None
    if grid is None:
        cells = _split_cells(data.decode(), separator)
        if _is_padded(top, separator, header):
            unpadded = pl.col("cell").str.strip_prefix(" ")
            cells = cells.with_columns(cell=pl.when("quoted").then("cell").otherwise(unpadded))
        grid = _arrange(cells, layout, notes)
        if separator == NO_SEPARATOR:
            _check_lone_quotes(cells, layout, notes)
    if separator != NO_SEPARATOR and lines - data.endswith(b"\n") > grid.height:
        _check_quotes(grid, layout)
    if separator in ",;" and grid.width > 1:
        _check_run_ons(grid, layout)
    table = table_from_grid(grid, expected)
    if separator == ";":
        table.frame = table.frame.with_columns(settle_decimals(each, ",") for each in table.frame)
    table.notes += notes
    return table


def _split_cells(text: str, separator: str) -> pl.DataFrame:
    r"""Return each `cell` of a text with its `row`, and whether it was `quoted`.

    Quotation marks count only around a whole cell. Any other is part of the text, so one that
    is never closed cannot swallow the rows below it.

    >>> _split_cells('1,"a, b"\n2,"open\n', ",").select("row", "cell").rows()
    [(0, '1'), (0, 'a, b'), (1, '2'), (1, '"open')]
    """
    ends = rf"\x{ord(separator):02x}\n"
    # Within one line, a pair of marks around a word may be left undoubled.
    in_quotes = rf' *"(?:(?:[^"]|"")*|[^"\n]*(?: "[^"\s{ends}][^"\n]*"[^"\n]*)+)" *'
    whole = pl.Series("cell", [text if text.endswith("\n") else text + "\n"])
    pieces = whole.str.extract_all(f"{in_quotes}[{ends}]|[^{ends}]*[{ends}]").explode()
    cell = pl.col("cell")
    inner = cell.str.strip_chars(" ").str.slice(1).str.head(-1)
    return (
        pieces.to_frame()
        .select(
            cell.str.head(-1),
            row=cell.str.ends_with("\n").cum_sum().shift(fill_value=0),
            quoted=cell.str.contains(f"^{in_quotes}[{ends}]$"),
        )
        .with_columns(
            cell=pl.when("quoted")
            .then(inner.str.replace_all('""', '"', literal=True))
            .when(cell != "")
            .then(cell)
        )
    )


def _is_well_formed(data: bytes, separator: str) -> bool:
    r"""Tell whether quotation marks stand only around whole cells, and are doubled inside them.

    >>> _is_well_formed(b'1,"Say ""no"" now"', ","), _is_well_formed(b'1,"Say "no" now"', ",")
    (True, False)
    """
    if b'"' not in data:
        return True
    codes = np.frombuffer(data, np.uint8)
    marks = np.concatenate(
        [run.start + np.flatnonzero(codes[run] == ord('"')) for run in slices(len(data), TOP_BYTES)]
    )
    # Marks open and close in turn, and a doubled one closes and opens at once.
    outside = codes.take(np.concatenate([marks[::2] - 1, marks[1::2] + 1]), mode="clip")
    return len(marks) % 2 == 0 and bool(np.isin(outside, list(f'"\n{separator}'.encode())).all())


def _top_rows(text: str, separator: str) -> list[Row]:
    """Return the first rows of a text as lists of cells."""
    rows = _split_cells(text, separator).group_by("row", maintain_order=True).agg("cell")
    return rows["cell"].head(TOP_ROWS).to_list()


def _filled_rows(text: str, separator: str) -> list[Row]:
    """Return those of `_top_rows` that hold something."""
    return [row for row in _top_rows(text, separator) if filled(row)]


def _find_separator(text: str, expected: Sequence[str] = (), *, prose: bool = False) -> str:
    r"""Return the separator that makes a table of a text's first lines, else `NO_SEPARATOR`.

    A text that is likely to be `prose` is a table only if its first line is a header.

    >>> _find_separator("id;score\n1;0,5\n2;1,5")
    ';'
    >>> _find_separator("Trees, please\nBuses, trams") == NO_SEPARATOR
    True
    """
    best, best_fit = NO_SEPARATOR, (False, 0.0, 0)
    for separator in SEPARATORS:
        if separator in text:
            rows = _filled_rows(text, separator)
            fit = _fit(rows, separator, expected, prose)
            if fit is not None and fit > best_fit:
                best, best_fit = separator, fit
    return best


def _fit(
    rows: list[Row], separator: str, expected: Sequence[str], prose: bool
) -> tuple[bool, float, int] | None:
    """Say how much split rows look like a table: a header, even rows, and their width."""
    split = [row for row in rows if len(row) > 1]
    if not split:
        return None
    width, even = Counter(map(len, split)).most_common(1)[0]
    starts_split = len(rows[0]) > 1
    header = next((row for row in split if _is_header(row, expected)), None)
    named = header is not None and (
        header is rows[0] or (not prose and len(header) == width and not _is_spaced(header))
    )
    if named:
        return True, even / len(rows) + starts_split, width
    if prose:
        is_table = separator == "\t" and len(filled(rows[0])) > 1 and 2 * len(split) > len(rows)
    elif not starts_split and known_names(rows[0], expected) and len(split) < len(rows) - 1:
        is_table = False
    else:
        has_numbers = len(rows) > 2 and all(holds_values(row) for row in rows[1:])
        is_table = 2 * sum(not _is_spaced(row) for row in split) > len(rows) or (
            has_numbers and even == len(rows)
        )
    return (False, even / len(rows) + starts_split, width) if is_table else None


def _is_spaced(row: Row) -> bool:
    """Tell whether each cut is where a person would type a comma: before a space, or in 1,000."""
    return all(
        re.match(r"\s", after or "") or re.search(r" \W?\d{1,3},\d{3}\b", f"{before},{after}")
        for before, after in pairwise(row)
    )


def _is_header(row: Row, expected: Sequence[str]) -> bool:
    # "Better buses, more ideas" must not pass for a header on the strength of one word.
    needed = 2 if _is_spaced(row) else 1
    is_short = not any(re.search(r"[.!]$", cell) for cell in filled(row))
    return is_short and known_names(row, expected) >= needed


def _has_wrapped_rows(top: str) -> bool:
    r"""Tell whether whole rows stand in quotation marks, below a header of several names.

    Excel saves a file so after opening it with another separator, all in one column.

    >>> _has_wrapped_rows('id,text\n"1,Buses"\n'), _has_wrapped_rows('text\n"Bus,tram"\n')
    (True, False)
    """
    if not _WHOLE_LINE.search(top):
        return False
    inner = unwrapped(top)
    if (separator := _find_separator(inner)) == NO_SEPARATOR:
        return False
    header, *rows = _filled_rows(inner, separator)
    is_named = len(header) > 1 and known_names(header) and not (header[1] or "").startswith(" ")
    # The last row may be cut short.
    is_even = all(len(row) == len(header) for row in rows[:-1] or rows)
    return bool(is_named) and is_even and any(len(row) == 1 for row in _filled_rows(top, separator))


def unwrapped(text: str) -> str:
    """Take the quotation marks off each line that they enclose whole."""
    return _split_cells(text, NO_SEPARATOR)["cell"].fill_null("").str.join("\n").item()


def _lacks_first_name(top: str, separator: str) -> bool:
    r"""Tell whether the header skips the column of row numbers, as R's `write.table` does.

    >>> _lacks_first_name('"text"\t"votes"\n"1"\t"Trees"\t3\n', "\t")
    True
    """
    if not re.match(rf'".*"\n"\d+"{re.escape(separator)}', top):
        return False
    header, *rows = _filled_rows(top, separator)
    return all(len(row) == len(header) + 1 and row[-1] for row in rows[:-1] or rows)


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


def _read_regular(data: bytes, lines: int, layout: _Layout) -> pl.DataFrame | None:
    """Read a well-formed file at full speed, or return None."""
    separator = layout.separator
    # Polars would fill short rows to any size, and drop quotation marks from within a cell.
    if lines * layout.width * SLOT_BYTES > room(layout.size):
        return None
    if layout.width > MOST_COLUMNS or not _is_well_formed(data, separator):
        return None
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


def _arrange(cells: pl.DataFrame, layout: _Layout, notes: list[str]) -> pl.DataFrame:
    """Put cells in a grid. A row that does not fit the header is mended or refused."""
    cell, size = pl.col("cell"), pl.col("cell").list.len()
    rows = cells.group_by("row", maintain_order=True).agg(cell, "quoted")
    breaks = cell.list.join("").str.count_matches("\n", literal=True)
    is_used = cell.list.join("").str.contains(r"\S")
    rows = rows.with_columns(
        line=pl.col("row") + breaks.cum_sum() - breaks + layout.first_line,
        in_body=(pl.col("row") > layout.start) & is_used,
    )
    rows = _with_cuts_joined(rows, layout, notes)
    _check_long_rows(rows.filter("in_body"), layout, notes)
    _check_short_rows(rows.filter("in_body"), layout, notes)
    widest = rows.select(size.max()).item()
    if widest > MOST_COLUMNS:
        raise LlaError(f"A row has {widest:,} cells. Save the file with one idea a row.")
    check_grid(rows.height, widest, layout.size, "Remove the empty cells from its longest row.")
    return rows.select(cell.list.get(i, null_on_oob=True).alias(str(i)) for i in range(widest))


def _with_cuts_joined(rows: pl.DataFrame, layout: _Layout, notes: list[str]) -> pl.DataFrame:
    """Join a long row's cells where a person would type a separator, if the row then fits.

    That is before a space, or else both there and within a number such as 25,000.
    """
    cell, size = pl.col("cell"), pl.col("cell").list.len()
    body = rows.filter("in_body")
    # Some programs end each row with a separator, though not the header.
    ends_open = body.select(((size > layout.width) & cell.list.last().is_null()).sum()).item()
    width = layout.width + (ends_open > max(body.height / 2, 1))
    long = body.filter(size > width).select("row", "cell", "quoted").explode("cell", "quoted")
    if long.is_empty():
        return rows
    place = pl.int_range(pl.len()).over("row")
    before = cell.shift()
    spaced = (place > 0) & ~pl.col("quoted") & cell.str.starts_with(" ")
    thousands = (
        pl.lit(layout.separator == ",")
        & (place > 0)
        & ~(pl.col("quoted") | pl.col("quoted").shift())
        & cell.str.contains(r"^\d{3}\b")
        & before.str.contains(r"[\s\p{Sc}(]\d{1,3}$")
    )
    # The later groups of 1,250,000 follow a bare group, which alone could be a column of numbers.
    is_group = cell.str.contains(r"^\d{3}\b") & before.str.contains(r"^\d{3}$") & ~pl.col("quoted")
    is_group = is_group.fill_null(False) & (place > 0)
    long = long.with_columns(
        spaced=spaced.fill_null(False),
        thousands=pl.when(~is_group).then(thousands.fill_null(False)).forward_fill(),
    )
    surplus = pl.len().over("row") - width
    either = pl.col("spaced") | pl.col("thousands")
    # Empty cells at the end of a row need no place.
    spare = (pl.len() - 1 - cell.is_not_null().arg_true().last()).over("row")
    long = long.with_columns(
        cut=pl.when(pl.col("spaced").sum().over("row") == surplus)
        .then("spaced")
        .when(either.sum().over("row") == surplus)
        .then(either)
        .when(pl.col("spaced").sum().over("row").is_between(surplus - spare, surplus))
        .then("spaced")
        .otherwise(False)
    ).filter(pl.col("cut").any().over("row"))
    if long.is_empty():
        return rows
    joined = (
        long.group_by(piece=(~pl.col("cut")).cum_sum(), maintain_order=True)
        .agg(pl.col("row").first(), cell.fill_null("").str.join(layout.separator))
        .group_by("row", maintain_order=True)
        .agg(cell)
    )
    notes.append(
        f"Joined the text of {counted(joined.height, 'row')} again where a "
        f"{quoted(layout.separator)} outside quotation marks had cut it."
    )
    return rows.update(joined, on="row").sort("row")


def _check_long_rows(body: pl.DataFrame, layout: _Layout, notes: list[str]) -> None:
    """Refuse a row with too many cells, unless all are alike and only the header lacks names."""
    cell = pl.col("cell")
    long = body.filter(cell.list.slice(layout.width).list.join("").str.contains(r"\S"))
    if long.is_empty():
        return
    if body.height > 1 and body["cell"].list.len().n_unique() == 1:
        notes.append("The rows have more cells than the header, which are kept in further columns.")
        return
    line, cells = long.select("line", "cell").row(0)
    raise LlaError(
        f"Line {line:,} has {len(cells):,} cells where the table has {layout.width:,} columns "
        f"({counted(long.height, 'such row')}). Put quotation marks around each text that holds a "
        f"{quoted(layout.separator)}, or give the header a name for each column."
    )


def _check_short_rows(body: pl.DataFrame, layout: _Layout, notes: list[str]) -> None:
    """Refuse a row with too few cells if they are out of place. Others only lack their blanks."""
    cell = pl.col("cell")
    is_short = cell.list.len() < layout.width
    short, full = body.filter(is_short), body.filter(~is_short)
    if short.is_empty():
        return
    if full.height and (broken := _broken_rows(body, full, layout.width)).height:
        line, cells = broken.select("line", "cell").row(0)
        raise LlaError(
            f"Line {line:,} ({quoted(filled(cells)[0])}) has too few cells to be a row. If a text "
            "runs on over a line break here, put quotation marks around that whole text. "
            "Otherwise complete or remove the line."
        )
    notes.append(
        "Some rows have fewer cells than the header, and are filled with blanks: "
        f"{counted(short.height, 'row')}, the first on line {short['line'][0]:,}."
    )


def _broken_rows(body: pl.DataFrame, full: pl.DataFrame, width: int) -> pl.DataFrame:
    """Return the short rows that may be pieces of a row, cut at an unquoted line break."""
    cell, size, line = pl.col("cell"), pl.col("cell").list.len(), pl.col("line")
    first = cell.list.first()
    longest_short = body.select(size.filter(size < width).max()).item()
    places = [cell.list.get(place, null_on_oob=True) for place in range(longest_short)]
    # A column whose cells all hold a digit, such as ids or dates, shows where a row begins.
    tests = [each.str.contains(pattern) for each in places for pattern in (r"\d", r"^\P{L}*$")]
    holds = full.select((t.all() & t.any()).alias(str(i)) for i, t in enumerate(tests)).row(0)
    regular = [test for test, held in zip(tests, holds, strict=True) if held]
    misfits = [~test for test in regular]
    # So does a first column of names or codes, which have fewer words than a piece of a text.
    words = first.str.count_matches(r"\S+")
    if full.select(words.max() <= MOST_NAME_WORDS).item():
        misfits.append(words > MOST_NAME_WORDS)
    # Where no such column vouches for a row, two lines that add up to one row may be one.
    sizes = cell.list.eval(pl.element().str.len_chars().fill_null(0))
    is_piece = (size + size.shift() == width + 1) & ~first.is_in(
        full.select(first)["cell"].implode()
    )
    if full.select((sizes.list.arg_max() == 0).mean() > 0.5).item():
        # A text in the first column is a row by itself, unless the next line goes on from it.
        is_lower = first.str.contains(r"^\s*\p{Ll}")
        is_piece = (size + size.shift(-1) == width + 1) & is_lower.shift(-1) & ~is_lower
    misfits.append(is_piece & ~pl.any_horizontal(False, *regular).fill_null(False))
    # Below the last full row, a total is a footer, and so is all that follows an empty line.
    is_below = line > full["line"].max()
    is_apart = (pl.col("row").diff() > 1) | first.str.contains(_FOOTER)
    is_footer = (is_below & is_apart).fill_null(False).cum_sum() > 0
    return body.filter(size < width, ~is_footer, pl.any_horizontal(misfits))


def _check_run_ons(grid: pl.DataFrame, layout: _Layout) -> None:
    """Refuse the rest of a text that passes for a row, as its own commas give it enough cells.

    It has words where every other row has a number, and a space after its first separator.
    """
    first, second = grid[layout.start + 1 :, :2]
    if not (is_spaced := second.str.starts_with(" ").fill_null(False)).any():
        return
    others = first.filter(~is_spaced).str.contains(r"^\P{L}*\d\P{L}*$")
    is_rest = is_spaced & first.str.contains(r"\p{L}") & ((~is_spaced).cum_sum() > 0)
    if others.any() and others.all() and is_rest.any():
        row = layout.start + 1 + is_rest.arg_true()[0]
        breaks = sum(each.str.count_matches("\n", literal=True).sum() for each in grid[:row])
        raise LlaError(
            f"Line {layout.first_line + row + breaks:,} ({quoted(grid[row, 0])}) begins with words "
            "where the other rows have a number. If it goes on from the line above, put quotation "
            "marks around that whole text. Otherwise give it a number."
        )


def _check_lone_quotes(cells: pl.DataFrame, layout: _Layout, notes: list[str]) -> None:
    """In a file of one column, refuse a quoted cell of several lines if the marks look stray.

    Any line could be a row here, so only the marks can tell. A program that quotes cells leaves no
    mark bare, and the only closing mark of a file may stand for inches if it follows a number.
    """
    cell, is_quoted = pl.col("cell"), pl.col("quoted")
    breaks = cell.str.count_matches("\n", literal=True).fill_null(0)
    last = pl.col("row") + breaks.cum_sum() + layout.first_line
    has_bare = (~is_quoted & cell.str.contains('"', literal=True)).any()
    is_inches = (is_quoted.sum() == 1) & cell.str.contains(r"\d$")
    tall = cells.with_columns(first=last - breaks, last=last, stray=has_bare | is_inches).filter(
        breaks > 0, ~cell.str.contains(_ONE_TEXT)
    )
    if tall.is_empty():
        return
    first, end, stray = tall.sort("stray", "first", descending=[True, False]).row(0)[-3:]
    if stray:
        raise _stray_mark(first, end)
    notes.append(
        f"Lines {first:,} to {end:,} stand in quotation marks, and are read as one text "
        f"({counted(tall.height, 'such text')}). For an idea a line, save the file as .txt."
    )


def _stray_mark(opened: int, closed: int) -> LlaError:
    return LlaError(
        f"A quotation mark on line {opened:,} is closed on line {closed:,}, and the lines between "
        "look like rows. Remove that mark. If they are one text, save the table as .xlsx."
    )


def _check_quotes(grid: pl.DataFrame, layout: _Layout) -> None:
    """Refuse a quoted cell whose lines are rows of the table: two stray marks made it.

    Such a line has an id or a cell for each column, and a digit wherever the other rows have one.
    """
    grid = grid.select(grid.columns[: layout.width])
    in_cells = pl.all().str.count_matches("\n", literal=True)
    breaks = grid.select(pl.sum_horizontal(in_cells)).to_series()
    in_body = pl.int_range(grid.height, eager=True) > layout.start
    if not (is_tall := in_body.shift(-1, fill_value=True) & (breaks > 0)).any():
        return
    mark = rf"\x{ord(layout.separator):02x}"
    # A separator before a space, or within a sum after a word, belongs to a text.
    typed = r"[,;] |(?:\p{Sc}|\p{L} )\d{1,3}(?:,\d{3})+\b"
    # So does a line that begins as an item of a list, or whose only separator ends it.
    listed = rf"^\s*(?:[-*•–]|\w{{1,2}}[.)])\s|^[^{mark}]*\p{{L}}[,;]\s*$"
    lines = (
        grid.with_row_index("row")
        .filter(is_tall)
        .select(
            "row", line=pl.concat_str(pl.exclude("row").fill_null(""), separator=layout.separator)
        )
        .with_columns(pl.col("line").str.split("\n"))
        .explode("line")
        .filter(pl.col("line").str.contains(r"\S"))
        .with_columns(cuts=pl.col("line").str.count_matches(mark))
    )
    lines = lines.filter((pl.col("cuts") >= layout.width - 1).any().over("row"))
    if lines.is_empty():
        return
    body, is_flat = grid.filter(in_body), ~pl.all().str.contains("\n", literal=True)
    # What all the cells of a column have in common: a digit, and perhaps no letter.
    shapes = []
    for shape in (r"\d", r"^\P{L}*\d\P{L}*$"):
        has_shape = pl.all().str.contains(shape) & is_flat
        held = body.select(has_shape.all() & has_shape.any()).row(0)
        shapes += [(place, shape) for place, is_held in enumerate(held) if is_held]
    cells = pl.col("line").str.replace_all(typed, " ").str.split(layout.separator)
    has_ids, numbered = (0, r"\d") in shapes, rf"^\d+{mark}\p{{L}}"
    fits = pl.all_horizontal(
        (cells.list.len() == layout.width) | (has_ids & pl.col("line").str.contains(numbered)),
        ~pl.col("line").str.contains(listed),
        *(cells.list.get(place, null_on_oob=True).str.contains(shape) for place, shape in shapes),
    )
    # One line fits whenever the cell is the first or the last of its row, so most others must too.
    rows = lines.group_by("row", maintain_order=True).agg(stray=2 * fits.sum() > pl.len() + 1)
    if len(found := rows.filter("stray")["row"]):
        line = layout.first_line + found[0] + int(breaks[: found[0]].sum())
        raise _stray_mark(line, line + breaks[found[0]])
