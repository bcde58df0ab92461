"""The largest input that is read."""

import polars as pl

from lla.errors import LlaError
from lla.io.messages import quoted

# About 14 million short ideas. It holds for a file on disk, and again once it is unpacked.
FILE_BYTES = 1_000_000_000
# Three very long novels. A larger cell is a whole file that was read as one text.
CELL_BYTES = 10_000_000


def check_size(size: int, *, unpacked: bool = False) -> None:
    """Refuse a file of `size` bytes if it is above the limit."""
    if size > FILE_BYTES:
        raise LlaError(
            f"The file {'unpacks to' if unpacked else 'holds'} more than the limit of "
            f"{FILE_BYTES / 1e9:g} GB. Split it, or remove the columns that you do not need."
        )


def check_cells(frame: pl.DataFrame) -> None:
    """Refuse a table that holds a cell above the limit."""
    for sizes in frame.select(pl.col(pl.String).str.len_bytes()):
        if (too_long := sizes > CELL_BYTES).any():
            raise LlaError(
                f"Row {too_long.arg_true()[0] + 1} of column {quoted(sizes.name)} holds more than "
                f"the limit of {CELL_BYTES / 1e6:g} MB for one cell. Split or shorten that text."
            )
