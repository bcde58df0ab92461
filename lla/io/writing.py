"""Tables to CSV files."""

from pathlib import Path

import polars as pl


def write_csv(frame: pl.DataFrame, path: str | Path) -> None:
    """Write a table that Excel opens correctly."""
    lists = [name for name, dtype in frame.schema.items() if dtype == pl.List]
    joined = pl.col(lists).cast(pl.List(pl.String)).list.join("|")
    frame.with_columns(joined).write_csv(path, include_bom=True)
