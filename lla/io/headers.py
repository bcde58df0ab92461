"""Finding the row that names a table's columns."""

import re
from collections.abc import Sequence
from statistics import median_high

from lla.io.names import match_column
from lla.io.roles import TEXT_ROLES, Role, role_of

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
_CODE = re.compile(r"\S+@\S+\.\w+|https?://\S+|[0-9a-f-]{24,}|[A-Za-z]+-\d+")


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


def is_like_rows(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether nothing sets a first row apart: unknown single words, above more of the kind.

    >>> [is_like_rows(row, [["Buses", "South"]]) for row in (["Trees", "North"], ["Idea", "Ward"])]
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
        or re.fullmatch(r"[Qq]\d+(_\w+)?|[a-z]+(_[a-z]+)+", first) is not None
        or (first.endswith(("?", "？", ":")) and asking_share < ASKING_SHARE)
    )


def holds_values(row: Row) -> bool:
    """Tell whether a row holds a number or a date."""
    return any(_VALUE.fullmatch(cell) for cell in filled(row))
