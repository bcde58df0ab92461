"""Splitting delimited text into cells, and finding the separator that does it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from lla.io.headers import TOP_ROWS, Row, filled, holds_values, known_names

SEPARATORS = "\t;,|"
# Stands for the separator of a file with one column. No text holds it.
NO_SEPARATOR = "\0"


def split_cells(text: str, separator: str) -> pl.DataFrame:
    r"""Return each `cell` of a text with its `row`, and whether it was `quoted`.

    Quotation marks count only around a whole cell. Any other is part of the text, so one that
    is never closed cannot swallow the rows below it.

    >>> split_cells('1,"a, b"\n2,"open\n', ",").select("row", "cell").rows()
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


def is_well_formed(data: bytes, separator: str) -> bool:
    r"""Tell whether quotation marks stand only around whole cells, and are doubled inside them.

    >>> is_well_formed(b'1,"Say ""no"" now"', ","), is_well_formed(b'1,"Say "no" now"', ",")
    (True, False)
    """
    if b'"' not in data:
        return True
    codes = np.frombuffer(data, np.uint8)
    marks = np.flatnonzero(codes == ord('"'))
    # Marks open and close in turn, and a doubled one closes and opens at once.
    outside = codes.take(np.concatenate([marks[::2] - 1, marks[1::2] + 1]), mode="clip")
    return len(marks) % 2 == 0 and bool(np.isin(outside, list(f'"\n{separator}'.encode())).all())


def top_rows(text: str, separator: str) -> list[Row]:
    """Return the first rows of a text as lists of cells."""
    rows = split_cells(text, separator).group_by("row", maintain_order=True).agg("cell")
    return rows["cell"].head(TOP_ROWS).to_list()


def filled_rows(text: str, separator: str) -> list[Row]:
    """Return those of `top_rows` that hold something."""
    return [row for row in top_rows(text, separator) if filled(row)]


def find_separator(text: str, expected: Sequence[str] = (), *, prose: bool = False) -> str:
    r"""Return the separator that makes a table of a text's first lines, else `NO_SEPARATOR`.

    A text that is likely to be `prose` is a table only if its first line is a header.

    >>> find_separator("id;score\n1;0,5\n2;1,5")
    ';'
    >>> find_separator("Trees, please\nBuses, trams") == NO_SEPARATOR
    True
    """
    best, best_fit = NO_SEPARATOR, (False, 0.0, 0)
    for separator in SEPARATORS:
        if separator in text:
            rows = filled_rows(text, separator)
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
