"""Tone by period, alone or beside a user's own series."""

from typing import Any

import numpy as np
import polars as pl

from lla.errors import LlaError
from lla.io import as_dates, as_numbers, read_table
from lla.io.messages import about, counted, listed
from lla.io.names import match_column
from lla.lenses.feeling.leads import LEAST_PERIODS, forecast_table, lag_table
from lla.lenses.feeling.means import mean_table
from lla.lenses.significance import ratio
from lla.lenses.timing.periods import Periods
from lla.lenses.timing.units import UNITS, Unit

_DATE_NAMES = ("date", "period", "time", "day", "week", "month", "quarter", "year")
# Months differ in length, so a gap of this part of a period counts as a whole one.
_NEARLY = 0.9


def read_series(source: Any, date_order: str | None) -> pl.DataFrame:
    """Read ``date`` and ``value`` from columns of those names, or from a table of two columns.

    >>> read_series({"month": ["2025-01", "2025-02"], "sales": [3, 5]}, None)["value"].to_list()
    [3.0, 5.0]
    """
    with about("The tone series"):
        table = read_table(source)
        names = table.columns
        named = [found for name in _DATE_NAMES if (found := match_column(names, name))]
        date = [*named, *names, ""][0]
        others = [name for name in names if name != date]
        value = match_column(others, "value") or (others[0] if len(others) == 1 else None)
        if value is None:
            raise LlaError(
                f"Its columns are {listed(names)}. Give two, or head them 'date' and 'value'."
            )
        cells = {
            "date": as_dates(table[date], date_order=date_order),
            "value": as_numbers(table[value]),
        }
        series = pl.DataFrame(cells).drop_nulls().sort("date", "value")
        if series["date"].n_unique() < 2 or series["value"].n_unique() < 2:
            raise LlaError("It does not vary. Give values that change over several dates.")
    return series


def spacing(series: pl.DataFrame) -> Unit:
    """Return the shortest period that usually holds a value of the series."""
    days = np.median(np.diff(np.unique(series["date"].to_numpy())) / np.timedelta64(1, "D"))
    return next((unit for unit in UNITS.values() if unit.days >= _NEARLY * days), UNITS["year"])


def index_table(periods: Periods, tones: pl.DataFrame) -> pl.DataFrame:
    """Return each period's mean polarity. ``tones`` has a row for each dated idea."""
    means = mean_table(periods.voices, tones, periods.index, len(periods))
    return periods.table().hstack(means.drop("ideas"))


def against_series(
    periods: Periods, index: pl.DataFrame, series: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the index with the series' mean ``value`` by period, the lags and the forecast."""
    place = periods.unit.numbers(series["date"].to_numpy()) - periods.first
    inside = (place >= 0) & (place < len(periods))
    sums = np.bincount(place[inside], series["value"].to_numpy()[inside], len(periods))
    values = ratio(sums, np.bincount(place[inside], minlength=len(periods)))
    tone = index["polarity"].to_numpy()
    both = ~np.isnan(tone + values)
    # Each value is set against the one before it, so lone periods are of no use.
    shared = int(np.sum(both & (np.append(both[1:], False) | np.append(False, both[:-1]))))
    if shared < LEAST_PERIODS:
        raise LlaError(
            f"The tone series and the ideas share {counted(shared, periods.unit.word)} in a row, "
            f"and a lead needs {LEAST_PERIODS}. Give a series that covers the ideas' dates, or "
            "another --period / period=."
        )
    index = index.with_columns(value=pl.Series(values).fill_nan(None))
    return index, lag_table(tone, values), forecast_table(tone, values)
