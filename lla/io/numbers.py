"""Numbers."""

import polars as pl


def as_numbers(series: pl.Series) -> pl.Series:
    """Read a column as numbers."""
    return series.cast(pl.Float64, strict=False)
