"""A judge's sheet: the workbook that goes out, and the reading of whatever comes back.

Each row carries a ``ref``, a digest of the judge and the idea. So a mark finds its place whatever
becomes of the file's name, its format, or the order of its rows and columns. Cells are read as a
bare grid, so that a fault is named by the row number that the spreadsheet shows.
"""

import csv
import io
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.files import ZIP, read_file, to_utf8
from lla.io.ids import plain_texts
from lla.io.read import OLD_OFFICE
from lla.io.table import match_column
from lla.io.values import TRUTHS
from lla.io.workbooks import read_grids
from lla.messages import about, counted, listed, quoted, reason
from lla.reporting.workbook import text_writer

OWN_COLUMNS = ("id", "text", "comment", "ref", "judge")
SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt")
SKIP = "skip"
_SKIPS = (SKIP, "abstain", "conflict", "coi", "n/a", "na", "-", "–", "—", "?")
_MARK = re.compile(r"(-?\d+(?:[.,]\d{1,2}|\.\d{4,})?)(?: ?/ ?(\d+))?")
# What a byte that is not UTF-8 is read as.
_LOST = "\ufffd"
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_RESAVE = "save the file as .xlsx or CSV UTF-8"
# A longer menu is slower than typing.
_LONGEST_MENU = 21
# The text's column in characters, and a line in points. No row can be higher than 409 points.
_TEXT_WIDTH, _LINE_HEIGHT, _MOST_LINES = 90, 15, 26
_LONG_TEXTS = "Long texts"

Row = Sequence[str | None]


@dataclass(frozen=True)
class Scale:
    """The lowest and highest mark. Yes and no are 1 and 0."""

    low: int
    high: int
    yes_no: bool = False

    @classmethod
    def of(cls, given: Any) -> "Scale":
        """Read "1-10", a pair of numbers, or "yes-no".

        >>> Scale.of("-2 to 2"), str(Scale.of("Yes/No"))
        (Scale(low=-2, high=2, yes_no=False), 'yes or no')
        """
        text = "-".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        if re.fullmatch(r"(?i)yes\W*(or )?no", text):
            return cls(0, 1, True)
        ends = re.fullmatch(r"(-?\d{1,3}) *(?:[-–:,]|\.\.|to) *(-?\d{1,3})", text.strip())
        if not ends or int(ends[1]) >= int(ends[2]):
            raise LlaError(f"scale is {quoted(given)}. Give two whole numbers as 1-10, or yes-no.")
        return cls(int(ends[1]), int(ends[2]))

    def __str__(self) -> str:
        return "yes or no" if self.yes_no else f"{self.low} to {self.high}"

    def read(self, cell: str) -> float | None:
        """Return a cell's mark, NaN if the judge abstains, or None if it is neither.

        >>> [Scale(1, 10).read(cell) for cell in ("7,5", "8/10", "Skip", "4/5", "11", "yes")]
        [7.5, 8.0, nan, None, None, None]
        """
        plain = unicodedata.normalize("NFKC", cell).lower().replace("−", "-")
        if plain in _SKIPS:
            return math.nan
        if self.yes_no:
            # A cross ticks a box for some, and rejects for others.
            return None if plain == "x" else {"1": 1.0, "0": 0.0}.get(TRUTHS.get(plain, plain))
        found = _MARK.fullmatch(plain)
        if not found or (found[2] and int(found[2]) != self.high):
            return None
        mark = float(found[1].replace(",", "."))
        return mark if self.low <= mark <= self.high else None


@dataclass
class Entry:
    """One filled row of a returned file. ``marks`` has NaN where the judge abstains."""

    file: str
    place: str
    cells: dict[str, str]
    marks: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def sheet_bytes(
    rows: pl.DataFrame, title: str, criteria: Mapping[str, float], scale: Scale
) -> bytes:
    """Return a workbook. ``rows`` has ``id``, ``text``, any other columns to show, and ``ref``."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1), "title": title})
        base = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#c9d1d9"}
        # With the prefix, a text that starts with "=" stays text even after its cell is edited.
        plain = book.add_format(base | {"quote_prefix": True})
        faint = book.add_format(base | {"quote_prefix": True, "font_color": "#6a737d"})
        mark = book.add_format(base | {"bg_color": "#fff8dc", "align": "center"})
        comment = book.add_format(base | {"bg_color": "#fff8dc", "num_format": "@"})
        heading = book.add_format(base | {"bold": 1, "font_color": "white", "bg_color": "#17324d"})

        shown = rows.columns[:-1]
        columns = [
            ("id", 10, faint),
            ("text", _TEXT_WIDTH, plain),
            *((name, 16, plain) for name in shown[2:]),
            *((name, min(max(len(name) + 4, 10), 20), mark) for name in criteria),
            ("comment", 40, comment),
            ("ref", 14, faint),
        ]
        sheet, guide = book.add_worksheet("Marks"), book.add_worksheet("How to mark")
        write, continued = text_writer(sheet), []
        for at, (name, width, _) in enumerate(columns):
            sheet.set_column(at, at, width)
            write(0, at, name, heading)
        for row, cells in enumerate(rows.iter_rows(named=True), 1):
            (cells["text"], lines), *rest = _pages(cells["text"])
            if rest:
                cells["text"] += f"\n[Continued on the tab “{_LONG_TEXTS}”]"
                continued += [(cells["id"], *page) for page in rest]
            sheet.set_row(row, _LINE_HEIGHT * max(lines + 1, 3))
            for at, (name, _, style) in enumerate(columns):
                if cells.get(name):
                    write(row, at, cells[name], style)
                else:
                    sheet.write_blank(row, at, None, style)
        last = len(shown) + len(criteria) - 1
        sheet.data_validation(1, len(shown), len(rows), last, _validation(scale, len(shown)))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(columns) - 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.repeat_rows(0)

        guide.set_column(0, 0, 110)
        for row, line in enumerate(_instructions(title, criteria, scale)):
            text_writer(guide)(row, 0, line, plain if row else heading)
        if continued:
            more = book.add_worksheet(_LONG_TEXTS)
            more.set_column(1, 1, _TEXT_WIDTH)
            for row, (id, text, lines) in enumerate(continued):
                more.set_row(row, _LINE_HEIGHT * (lines + 1))
                text_writer(more)(row, 0, id, faint)
                text_writer(more)(row, 1, text, plain)
    return content.getvalue()


def _pages(text: str) -> list[tuple[str, int]]:
    """Cut a text into parts that a row is high enough to show, each with its number of lines."""
    is_wide = not text.isascii() and "W" in map(unicodedata.east_asian_width, text[:40])
    wrapper = textwrap.TextWrapper(
        _TEXT_WIDTH // (1 + is_wide),
        expand_tabs=False,
        replace_whitespace=False,
        drop_whitespace=False,
    )
    lines = [line for paragraph in text.splitlines(True) for line in wrapper.wrap(paragraph)]
    pages = (lines[start : start + _MOST_LINES] for start in range(0, len(lines) or 1, _MOST_LINES))
    return [("".join(page), len(page)) for page in pages]


def _validation(scale: Scale, column: int) -> dict[str, Any]:
    from xlsxwriter.utility import xl_rowcol_to_cell

    wanted = f"Give {scale}, or {SKIP}."
    rule: dict[str, Any] = {"input_message": wanted, "error_message": wanted}
    values = ["yes", "no"] if scale.yes_no else list(range(scale.low, scale.high + 1))
    if len(values) <= _LONGEST_MENU:
        return rule | {"validate": "list", "source": [*values, SKIP]}
    cell = xl_rowcol_to_cell(1, column)
    test = f'=OR({cell}="{SKIP}",AND(ISNUMBER({cell}),{cell}>={scale.low},{cell}<={scale.high}))'
    return rule | {"validate": "custom", "value": test}


def _instructions(title: str, criteria: Mapping[str, float], scale: Scale) -> list[str]:
    weights = ", ".join(f"{name} {weight:g}" for name, weight in criteria.items())
    return [
        title,
        f"On the tab “Marks”, fill the yellow cells with {scale}."
        + " Higher is better." * (not scale.yes_no),
        *[f"The criteria and their weights: {weights}."] * (len(criteria) > 1),
        f"Write {SKIP} if you have a conflict of interest, or cannot judge an idea.",
        "Your comments may be sent to the entrant, so do not sign them.",
        "You may sort the table, rename the file, and send it back half filled.",
        "Keep the headings and the column “ref”, which tells whose mark is for which idea.",
    ]


def read_sheet(
    path: Path, name: str, criteria: Sequence[str], scale: Scale, notes: list[str]
) -> list[Entry]:
    """Return the rows of a file, on any of its tabs, that hold a mark or a comment.

    Excel saves CSV in a code page. Refs and marks are ASCII, so which one need not be known.
    """
    with about(name):
        data = read_file(path)
        if data.startswith((ZIP, OLD_OFFICE)):
            grids: dict[str, Sequence[Row]] = {
                tab: grid.rows() for tab, grid in read_grids(data).items()
            }
        else:
            grids = {"": _csv_rows(to_utf8(data, "utf-8:replace", []).decode())}
        entries: list[Entry] = []
        has_table = False
        for tab, grid in grids.items():
            if (header := _find_header(grid, criteria)) is None:
                continue
            has_table, where = (
                True,
                f"{name}, tab {quoted(tab)}" if tab not in ("", "Marks") else name,
            )
            entries += _entries(grid, *header, criteria, scale, name, where)
        if not has_table:
            raise LlaError(
                f"No row has the headings 'ref' or 'id', and {listed(criteria)}. "
                "Put them back, or move the file out of the jury's folder."
            )
    garbled = [entry for entry in entries if _LOST in entry.cells.get("comment", "")]
    if garbled:
        notes.append(
            f"{name} is not Unicode, so its marks count but {counted(len(garbled), 'comment')} "
            f"could not be read. To have them, {_RESAVE}."
        )
    for entry in entries:
        if any(_LOST in entry.cells.get(each, "") for each in criteria) and entry.faults:
            entry.faults[-1] += f" ({_RESAVE})"
        for each in ("comment", "text"):
            if _LOST in entry.cells.get(each, ""):
                del entry.cells[each]
    return entries


def _csv_rows(text: str) -> list[list[str]]:
    named = re.search(r'(?im)(?:^|[,;\t])"?(?:id|ref|judge)"? *([,;\t])', text)
    rows = csv.reader(io.StringIO(text), delimiter=named[1] if named else ",", strict=True)
    try:
        return list(rows)
    except csv.Error as error:
        raise LlaError(f"Line {rows.line_num} cannot be read ({reason(error)}).") from error


def _find_header(grid: Sequence[Row], criteria: Sequence[str]) -> tuple[int, dict[str, int]] | None:
    """Return the row of headings, which a sort may have moved, and the place of each."""
    for number, row in enumerate(grid):
        keys = {"id", "ref"} & {cell.strip().lower() for cell in row if cell and len(cell) < 9}
        if not keys:
            continue
        cells = [(cell or "").strip() for cell in row]
        spelled = {_NOT_ASCII.sub(_LOST, name): name for name in criteria}
        # Headings that differ only beyond ASCII cannot be told apart.
        spelled = spelled if len(spelled) == len(criteria) else {}
        cells = [spelled.get(_NOT_ASCII.sub(_LOST, c), c) if _LOST in c else c for c in cells]
        found = {name: match_column(list(set(cells)), name) for name in (*OWN_COLUMNS, *criteria)}
        found["comment"] = found["comment"] or match_column(cells, "comments")
        missing = [name for name in criteria if found[name] is None]
        if missing and ("ref" in keys or len(missing) < len(criteria)):
            remedy = f"Please {_RESAVE}" if _LOST in "".join(cells) else "Put it back"
            raise LlaError(f"Row {number + 1} lacks the heading {listed(missing)}. {remedy}.")
        if twice := [cell for cell in found.values() if cell and cells.count(cell) > 1]:
            raise LlaError(f"Row {number + 1} has the heading {listed(twice)} twice. Rename one.")
        if not missing:
            return number, {name: cells.index(cell) for name, cell in found.items() if cell}
    return None


def _entries(
    grid: Sequence[Row],
    header: int,
    places: dict[str, int],
    criteria: Sequence[str],
    scale: Scale,
    file: str,
    where: str,
) -> Iterator[Entry]:
    for number, row in enumerate(grid):
        cells = {
            name: cell
            for name, at in places.items()
            if at < len(row) and (cell := (row[at] or "").strip())
        }
        filled = [name for name in criteria if name in cells]
        # Sheets that were pasted below one another repeat the headings.
        is_heading = all(row[at : at + 1] == grid[header][at : at + 1] for at in places.values())
        if is_heading or not (filled or "comment" in cells):
            continue
        entry = Entry(file, f"{where}, row {number + 1}", cells)
        for name in filled:
            if (mark := scale.read(cells[name])) is None:
                column = f" for {quoted(name)}" * (len(criteria) > 1)
                entry.faults.append(f"{quoted(cells[name])}{column} is not {scale}, or {SKIP}")
            else:
                entry.marks[name] = mark
        if not filled and (stray := scale.read(cells["comment"])) is not None and stray == stray:
            entry.faults.append(f"the mark {quoted(cells['comment'])} stands under 'comment'")
        yield entry


def text_keys(texts: Sequence[str]) -> list[str]:
    """Return the start of each text, without what saving a file in another format may change."""
    starts = pl.Series(texts, dtype=pl.String).str.slice(0, _TEXT_WIDTH * 2)
    return plain_texts(starts).str.replace_all(" ", "").str.slice(0, _TEXT_WIDTH).to_list()
