"""The largest input that is read."""

import polars as pl

from lla.errors import LlaError
from lla.io.messages import quoted

# About 14 million short ideas. It holds for a file on disk, and again once it is unpacked.
FILE_BYTES = 1_000_000_000
# Three very long novels. A larger cell is a whole file that was read as one text.
CELL_BYTES = 10_000_000
# Real tables pack to a tenth or a twentieth. A file that grows more could fill the memory.
MOST_GROWTH = 100
# Any file may grow to this size, which every machine can hold several times over.
FREE_BYTES = 100_000_000
# What a table spends on each cell, even an empty one.
SLOT_BYTES = 16


def check_size(size: int, *, unpacked: bool = False) -> None:
    """Refuse a file of `size` bytes if it is above the limit."""
    if size > FILE_BYTES:
        raise LlaError(
            f"The file {'unpacks to' if unpacked else 'holds'} more than the limit of "
            f"{FILE_BYTES / 1e9:g} GB. Split it, or remove the columns that you do not need."
        )


def room(file_bytes: int) -> int:
    """Return the bytes that the content of a file may take up.

    >>> room(5_000), room(5_000_000)
    (100000000, 500000000)
    """
    return max(FREE_BYTES, MOST_GROWTH * file_bytes)


def check_growth(size: int, file_bytes: int, remedy: str = "Save it as a plain CSV file.") -> None:
    """Refuse content of `size` bytes if it is out of proportion to its file."""
    if size > room(file_bytes):
        raise LlaError(
            f"The file unpacks to more than {room(file_bytes) / 1e6:,.0f} MB, the limit for a file "
            f"of its size. {remedy}"
        )


def check_grid(
    rows: int,
    columns: int,
    file_bytes: int,
    remedy: str = "Remove the columns that you do not need.",
) -> None:
    """Refuse a table whose cells, mostly empty or repeated, are out of proportion to its file."""
    if rows * columns * SLOT_BYTES > room(file_bytes):
        raise LlaError(
            f"The table spans {rows:,} rows and {columns:,} columns, more than the limit of "
            f"{room(file_bytes) // SLOT_BYTES:,} cells for a file of its size. {remedy}"
        )


def check_cells(frame: pl.DataFrame) -> None:
    """Refuse a table that holds a cell above the limit."""
    for sizes in frame.select(pl.col(pl.String).str.len_bytes()):
        if (too_long := sizes > CELL_BYTES).any():
            raise LlaError(
                f"Row {too_long.arg_true()[0] + 1} of column {quoted(sizes.name)} holds more than "
                f"the limit of {CELL_BYTES / 1e6:g} MB for one cell. Split or shorten that text."
            )
