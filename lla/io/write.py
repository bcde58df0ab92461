"""Writing tables as CSV files that are safe to open in a spreadsheet."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

import polars as pl

from lla.errors import LlaError
from lla.io.table import as_text
from lla.messages import reason
from lla.parallel import parallel_map

_FORMULA = r"[=+\-@\t\r]"
_NUMBER = r"^[-+]([0-9]+([.,][0-9]+)*|\.[0-9]+)([eE][-+]?[0-9]+)?%?$"


def write_csv(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table as UTF-8 with the byte-order mark that Excel needs.

    Lists are joined with `|`, and text that would run as a formula gets an apostrophe. The file
    appears whole or not at all.
    """
    cells = pl.DataFrame(
        {
            str(i): c
            for i, c in enumerate(parallel_map(_writable, frame.get_columns(), frame.height))
        }
    )
    header = pl.DataFrame(
        [guarded(pl.Series(frame.columns, dtype=pl.String)).to_list()], orient="row"
    )
    with whole_file(path) as file:
        header.write_csv(file, include_header=False, include_bom=True)
        cells.write_csv(file, include_header=False)


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file for writing, so that it appears whole or not at all."""
    path = Path(path)
    # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
    in_place = path.is_symlink() or (path.exists() and not path.is_file())
    draft = path if in_place else path.with_name(f".{path.name}.{uuid4().hex[:8]}.tmp")
    try:
        try:
            with draft.open("wb") as file:
                yield file
            if not in_place:
                draft.replace(path)
        finally:
            if not in_place:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise LlaError(
            f"Cannot write {path} ({reason(error)}). Close it, or choose another path."
        ) from error


def guarded(texts: pl.Series) -> pl.Series:
    """Put an apostrophe before each text that a spreadsheet would run as a formula.

    >>> guarded(pl.Series(["=1+1", "- more trees", "-0.5", "trees"])).to_list()
    ["'=1+1", "'- more trees", '-0.5', 'trees']
    """
    # All these signs sort before the letters, and a comparison is far quicker than a pattern.
    places = ((texts < "A") & ((texts < "0") | (texts >= "="))).arg_true()
    if places.is_empty():
        return texts
    # Text that only looks guarded gets one too, so that `without_guards` gives it back.
    suspects = texts.gather(places)
    runs = suspects.str.contains(f"^'*{_FORMULA}") & ~suspects.str.contains(_NUMBER)
    places = places.filter(runs)
    return texts.clone().scatter(places, "'" + texts.gather(places)) if len(places) else texts


def without_guards(frame: pl.DataFrame) -> pl.DataFrame:
    """Take off the apostrophes that `write_csv` added."""
    return frame.with_columns(pl.col(pl.String).str.replace(f"^'('*{_FORMULA})", "$1"))


def _writable(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_float():
        return column.fill_nan(None)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Time):
        return column
    if dtype == pl.Datetime:
        # Excel takes a time with a T or with microseconds for text.
        zone = "%:z" if getattr(dtype, "time_zone", None) else ""
        return column.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}")
    return guarded(as_text(column))
