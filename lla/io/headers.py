"""Header detection: from a grid of cells, as a file or a sheet holds it, to named columns.

Titles above the header, a survey's second header row and totals below the data are taken off.
"""

import re
from collections.abc import Sequence
from statistics import median_high

import polars as pl

from lla.errors import LlaError
from lla.io.columns import IDEAS, REMARKS, TEXT_ROLES, Role, role_of
from lla.io.table import Table, is_blank, match_column, name_words, unique_names
from lla.io.values import as_dates
from lla.messages import counted, quoted

Row = Sequence[str | None]

# A title and export details take a few rows. Those below them show how wide the table is.
TITLE_ROWS = 10
TOP_ROWS = 50
# A first line that asks something is a survey's question when fewer lines than this ask too.
ASKING_SHARE = 0.1

_VALUE = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*")
_PROMPT = re.compile(
    r"(?i)[?？؟:*]$|_|\b(your?|ihre?|votre|vos)\b|^(describe|tell us|what|which|how|why)\b"
)
# How a survey's open question starts, and a proposal such as "What about a pool?" does not.
_OPEN_QUESTION = re.compile(
    r"(q?\d+ )?(what|which|how|was|welche\w?|wie|que|qu|quel\w*|como|cual\w*|wat|welke|hoe)\b"
    r"(?! (about|if|come|ware|tal)\b)|(why|where) (do|did|would) you\b"
)
_CODE = re.compile(r"\S+@\S+\.\w+|https?://\S+|[0-9a-f-]{24,}|[A-Za-z]+-\d+")


EMPTY = "The file is empty. Export it again, or name another file."

_UNIT = re.compile(r"[-%€$£]|\(\S+\)|\[\S+\]")
_RULE = re.compile(r":?-{3,}:?")  # Below the header of a Markdown table.
_TIME_ZONE = re.compile(r"""["']timeZone["']\s*:\s*["']([^"']+)""")
# SurveyMonkey's labels for a question's only column.
_ANSWER_LABELS = {"Open-Ended Response", "Response"}
# In any language, its rows start with the respondent, the collector and two dates.
_RESPONDENT_CELLS = 4
# Qualtrics' names for the dates and the id, which its legacy format has in the second row.
_RECORD_FIELDS = {"StartDate", "EndDate", "RecordedDate", "ResponseId", "ResponseID"}
_QUESTION_CODE = re.compile(r"[Qq]\d+(_\w+)?")
_TOTAL = re.compile(r"(?i)((grand )?totals?|totale|sum|summe|gesamt|suma|итого|合計|合计):?")


def table_from_grid(grid: pl.DataFrame, expected: Sequence[str] = ()) -> Table:
    """Name a grid's columns, and leave out the rows that are not data.

    >>> grid = pl.DataFrame([["Survey", "id", None, "1"], [None, "text", None, "Trees"]])
    >>> table_from_grid(grid).frame.to_dicts()
    [{'id': '1', 'text': 'Trees'}]
    """
    empty = pl.all_horizontal(is_blank(pl.all()))
    used = grid.select(~empty).to_series() if grid.width else pl.Series([False])
    if not used.any():
        raise LlaError(EMPTY)
    first = used.arg_max() or 0
    top = grid.slice(first, TOP_ROWS).rows()
    start = find_start(top, expected)
    table = Table(grid)
    if skipped := [row for row in top[:start] if filled(row)]:
        table.notes.append(
            f"Skipped {counted(len(skipped), 'row')} above the table, "
            f"starting with {quoted(filled(skipped[0])[0])}."
        )
    if grid.width == 1:
        # A quoted empty cell is how a table of one column writes a blank answer.
        used = used | grid.to_series().eq_missing("")
    grid = grid.slice(first + start).filter(used.slice(first + start))
    grid = grid.select(pl.when(pl.all() != "").then(pl.all()))
    table.frame = grid.select(column.name for column in grid if column.count())
    _take_header(table, expected)
    if table.frame.width > 1 and table.frame.height:
        _take_questions(table)
        _drop_summary_rows(table)
    return table


def filled(row: Row) -> list[str]:
    """Return the cells of a row that hold something."""
    return [text for cell in row if cell and (text := cell.strip())]


def known_names(row: Row, expected: Sequence[str] = ()) -> int:
    """Count the cells that are usual column names, or names that the user gave.

    >>> known_names(["Idea ID", "Anliegen", "Ort"], expected=["anliegen"])
    2
    """
    return sum(
        bool(match_column(expected, cell))
        or (len(cell.split()) <= 4 and role_of(cell) is not Role.UNKNOWN)
        for cell in filled(row)
    )


def find_start(rows: Sequence[Row], expected: Sequence[str] = ()) -> int:
    """Return the index of a table's first row, below any title. Some row must be filled.

    >>> find_start([["Ideas 2024", None], ["Exported", "2024-05-01"], ["id", "text"], ["1", "Bus"]])
    2
    """
    sizes = [len(filled(row)) for row in rows]
    usual = median_high(size for size in sizes if size)
    first_full = next(place for place, size in enumerate(sizes) if size >= usual)
    wide = [place for place, size in enumerate(sizes) if 2 * size > usual]
    # Narrower rows that end in an empty one are a block of export details.
    start = next(place for place in wide if all(sizes[place:first_full]))
    best = 0 if holds_values(rows[start]) else known_names(rows[start], expected)
    for place in wide:
        if place <= start or holds_values(rows[place]):
            continue
        names = known_names(rows[place], expected)
        # A row of data may hold such a word too, as in a column of types, so more must agree.
        stands_out = place <= first_full or (
            place <= TITLE_ROWS
            and 2 * names > sizes[place]
            and (names > 1 or (not sizes[place - 1] and all(sizes[place : place + 3])))
        )
        if stands_out and names > best and (sizes[place] > sizes[start] or not best):
            start, best = place, names
    # pandas and R give their first column no name, so a header of two cells looks like a title.
    if start and holds_values(rows[start]) and filled(above := rows[start - 1]):
        return start - (not above[0] and sizes[start - 1] == sizes[start] - 1)
    return start


def is_header(row: Row, below: Sequence[Row], recurs: bool, expected: Sequence[str] = ()) -> bool:
    """Tell whether the first row of a table with several columns names them.

    `below` are the next rows. `recurs` says whether one of its cells occurs again in its column.

    >>> below = [["Ort 2", "Buses at night"]]
    >>> [is_header(row, below, False) for row in (["Ort", "Anliegen"], ["Nord", "Plant more oaks"])]
    [True, False]
    """
    cells = filled(row)
    if cells == [str(place) for place in range(len(cells))]:
        return True
    # An idea can end in such a word too, as "Longer opening time" and "A shorter street name" do.
    labels = [cell for cell in cells if len(cell.split()) <= 2 or role_of(cell) is not Role.DETAIL]
    if known_names(labels, expected) or any(match_column(expected, cell) for cell in cells):
        # Years can name columns, but not the first one.
        return not _VALUE.fullmatch(cells[0])
    if recurs or holds_values(row) or any(map(_CODE.fullmatch, cells)):
        return False
    columns = [
        (cell.strip(), others)
        for place, cell in enumerate(row)
        if cell and (others := filled([other[place] for other in below]))
    ]
    if any(_heads(cell, others) for cell, others in columns):
        return True
    return not any(_is_like(cell, others) for cell, others in columns)


def _is_like_rows(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether nothing sets a first row apart: unknown single words, above more of the kind.

    >>> [_is_like_rows(row, [["Buses", "South"]]) for row in (["Trees", "North"], ["Idea", "Ward"])]
    [True, False]
    """
    if not below or known_names(row):
        return False
    for cell, *others in zip(row, *below, strict=True):
        if not (cell and cell.isalpha()):
            return False
        same = [o for o in filled(others) if o.isalpha() and o.istitle() == cell.istitle()]
        # In a script without spaces a whole sentence is one word, but a far longer one.
        if 2 * sum(len(other) <= 3 * len(cell) for other in same) < len(others):
            return False
    return True


def _heads(cell: str, others: list[str]) -> bool:
    """Tell whether a cell stands above numbers, dates or codes, or prompts the cells below it."""
    if all(_VALUE.fullmatch(other) or _CODE.fullmatch(other) for other in others):
        return True
    prompts = sum(_PROMPT.search(other) is not None for other in others)
    return _PROMPT.search(cell) is not None and prompts <= ASKING_SHARE * len(others)


def _is_like(cell: str, others: list[str]) -> bool:
    """Tell whether a cell is a serial code like those below it, or a phrase of their length."""
    shape, *shapes = (re.sub(r"\d+", "0", each) for each in (cell, *others))
    if "0" in shape and set(shapes) == {shape}:
        return True
    words, usual = len(cell.split()), median_high(len(other.split()) for other in others)
    # Labels of two words are common, so such a cell must match its column closely.
    return (words > 2 and usual > 1 and 4 * words >= usual) or (words == 2 and usual in (2, 3))


def is_lone_header(first: str, asking_share: float, expected: Sequence[str] = ()) -> bool:
    """Tell whether the first line of a one-column file is its name, and not an idea.

    `asking_share` is the share of the other lines that end in a question mark or a colon.

    >>> [is_lone_header(line, 0.0) for line in ("Your idea", "What would you change?", "Parks")]
    [True, True, False]
    """
    first = first.strip()
    return (
        match_column(expected, first) is not None
        or role_of(first) in (*TEXT_ROLES, Role.ID)
        or re.fullmatch(rf"{_QUESTION_CODE.pattern}|[a-z]+(_[a-z]+)+", first) is not None
        or (first.endswith(("?", "？", ":")) and asking_share < ASKING_SHARE)
    )


def _may_be_idea(header: str, below: Sequence[str]) -> bool:
    """Tell whether a lone header that asks something could as well be the first idea.

    >>> [_may_be_idea(line, ["Buses"]) for line in ("Can we have trees?", "What is missing?")]
    [True, False]
    """
    words = name_words(header)
    if not header.strip().endswith(("?", "？")) or {*IDEAS, *REMARKS}.intersection(words):
        return False
    first, *others = (_OPEN_QUESTION.match(" ".join(name_words(each))) for each in (header, *below))
    asking = sum(bool(opens) or "?" in line for opens, line in zip(others, below, strict=True))
    return not first or "i" in words or 3 * asking > len(below)


def holds_values(row: Row) -> bool:
    """Tell whether a row holds a number or a date."""
    return any(_VALUE.fullmatch(cell) for cell in filled(row))


def _take_header(table: Table, expected: Sequence[str]) -> None:
    grid = table.frame
    top = grid.row(0)
    if grid.width == 1:
        asking = grid.to_series().slice(1).str.contains(r"[?？:]\s*$")
        named = is_lone_header(
            top[0], int(asking.sum()) / len(asking) if len(asking) else 1, expected
        )
        fallback = ["text"]
        if named and _may_be_idea(top[0], filled(grid[1:TOP_ROWS, 0].to_list())):
            named = table.header_in_doubt = "column_1" not in expected
        if "column_1" in expected:
            fallback = ["column_1"]
    else:
        recurs = any(column.slice(1).eq(column[0]).any() for column in grid if column[0])
        named = is_header(top, grid.slice(1, TOP_ROWS).rows(), recurs, expected)
        fallback = unique_names([None] * grid.width)
        if named and _is_like_rows(top, grid.slice(1, TOP_ROWS).rows()):
            named = set(fallback).isdisjoint(expected)
            table.header_in_doubt = named
    table.frame = grid.slice(int(named))
    table.frame.columns = unique_names(top) if named else fallback
    if not named:
        table.notes.append(
            f"Found no header, so the first row ({quoted(filled(top)[0])}) is read as data."
        )
    elif grid.width == 1 and name_words(top[0]) != ["text"]:
        table.notes.append(f"The first row ({quoted(top[0])}) is read as the column's name.")
    elif len(set(filled(top))) < len(filled(top)):
        table.notes.append("Columns that repeat a name are numbered, as in name_2.")


def _take_questions(table: Table) -> None:
    """Remove the rows below the header that hold a survey's questions, or units."""
    names, rows = table.frame.columns, table.frame.head(2).rows()
    extra = int(_labels_answers(table.frame) or _gives_wording(names, rows[0]))
    while extra < len(rows) and _continues_header(rows[extra]):
        extra += 1
    if len(rows) == 2 and _is_import_row(rows[1]):
        extra = 2
    if extra:
        table.frame = table.frame.slice(extra)
        table.notes.append(f"Skipped {counted(extra, 'row')} of labels below the header.")
        if not _is_import_row(rows[0]):
            labels = zip(names, rows[0], strict=True)
            table.questions = {n: q for n, q in labels if q and q not in _ANSWER_LABELS}
        if _is_import_row(rows[extra - 1]):
            _add_offsets(table, rows[extra - 1])


def _labels_answers(frame: pl.DataFrame) -> bool:
    """Tell whether the first row is SurveyMonkey's second header, which has no respondent."""
    row, *below = frame.head(TOP_ROWS).rows()
    blanks = next(place for place, cell in enumerate((*row, "")) if cell is not None)
    if not blanks:
        return False
    leading = [name_words(name) for name in frame.columns[:blanks]]
    if ["collector", "id"] in leading or not _ANSWER_LABELS.isdisjoint(row):
        return True
    # The options of one question share its name, so all but the first have none.
    names_options = any(
        row[place] and name == f"column_{place + 1}" for place, name in enumerate(frame.columns)
    )
    if leading[0] == ["respondent", "id"] and names_options:
        return True
    return blanks >= _RESPONDENT_CELLS and any(
        all(holds_values([cell]) for cell in other[:2]) and all(other[:blanks][:_RESPONDENT_CELLS])
        for other in below
    )


def _add_offsets(table: Table, imports: Row) -> None:
    """Write the time zone that Qualtrics gives above a column into its cells, as an offset."""
    for column, cell in zip(table.frame, imports, strict=True):
        if not (zone := _TIME_ZONE.search(cell or "")):
            continue
        name = zone[1].replace("\\/", "/")
        try:
            local = as_dates(column).dt.replace_time_zone(
                "UTC" if name == "Z" else name, ambiguous="earliest", non_existent="null"
            )
        except (LlaError, pl.exceptions.PolarsError):
            table.notes.append(
                f"The time zone {quoted(name)} cannot be applied to column {quoted(column.name)}, "
                "so its times are read as UTC."
            )
            continue
        # A time that has an offset already is not a local one.
        is_local = column.str.contains(r"^[^+Z]* \d\d?:\d\d(:\d\d)?( ?[AP]M)?$")
        moments = pl.when(is_local).then(local.dt.strftime("%Y-%m-%d %H:%M:%S%:z"))
        table.frame = table.frame.with_columns(moments.fill_null(column).alias(column.name))


def _is_import_row(row: Row) -> bool:
    return any(re.match(r"""\{["']ImportId["']""", cell) for cell in filled(row))


def _gives_wording(names: list[str], row: Row) -> bool:
    """Tell whether a row gives, in any language, the wording behind Qualtrics' column names."""
    cells = dict(zip(names, (cell or "" for cell in row), strict=True))
    # A real row has a date or an id such as R_1a in each of these.
    fields = [cell for name, cell in cells.items() if name in _RECORD_FIELDS]
    if len(fields) > 1 or "ResponseId" in cells:
        return all(re.fullmatch(r"[^\d_]+", cell) for cell in fields) and not holds_values(row)
    # One answer may ask something, but hardly all of a person's do.
    asked = [cell for name, cell in cells.items() if _QUESTION_CODE.fullmatch(name)]
    is_legacy = len(_RECORD_FIELDS.intersection(row)) > 1
    return is_legacy or (len(asked) > 1 and all(cell.endswith(("?", "？")) for cell in asked))


def _continues_header(row: Row) -> bool:
    cells = filled(row)
    return (
        _is_import_row(row)
        or all(map(_RULE.fullmatch, cells))
        or (row[0] is None and len(cells) > 1 and all(map(_UNIT.fullmatch, cells)))
    )


def _drop_summary_rows(table: Table) -> None:
    """Remove a last row of totals, and the headers inside files that were pasted together."""
    frame = table.frame
    label, *sums = filled(frame.row(-1)) if frame.height > 1 else [""]
    has_gap = 0 < len(sums) < frame.width - 1
    if _TOTAL.fullmatch(label) and has_gap and not re.search(r"[^\W\d]", "".join(sums)):
        frame = frame.head(-1)
        table.notes.append(f"Skipped the last row, which holds totals ({quoted(label)}).")
    same = [pl.nth(place).eq_missing(name) for place, name in enumerate(frame.columns[1:], 1)]
    first = pl.nth(0).str.strip_prefix("\ufeff").eq_missing(frame.columns[0])
    table.frame = frame.remove(first, *same)
    if repeats := frame.height - table.frame.height:
        table.notes.append(f"Skipped {counted(repeats, 'repeat')} of the header.")
