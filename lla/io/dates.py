"""Dates."""

import polars as pl


def as_dates(series: pl.Series, *, date_order: str | None = None) -> pl.Series:
    """Read a column as dates."""
    return series.cast(pl.String).str.to_datetime(time_unit="us").dt.replace_time_zone(None)
