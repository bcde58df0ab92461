"""The calendar's units, each numbering its periods from 1970."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.text.ragged import Ints
from lla.text.vectors import Floats


@dataclass(frozen=True, order=True)
class Unit:
    """A period of about ``days`` days: ``span`` of numpy's unit ``code``, starting ``early``."""

    days: float
    word: str
    code: str
    span: int
    layout: str
    early: int = 0

    def numbers(self, moments: np.ndarray) -> Ints:
        """Return the number of each moment's period."""
        return (moments.astype(f"M8[{self.code}]").astype(np.int64) + self.early) // self.span

    def starts(self, numbers: Ints) -> np.ndarray:
        """Return the first moment of each period.

        >>> week = UNITS["week"]
        >>> str(week.starts(week.numbers(np.array(["2025-01-01"], "M8[us]")))[0])[:10]  # a Monday
        '2024-12-30'
        """
        return (numbers * self.span - self.early).astype(f"M8[{self.code}]").astype("M8[us]")

    def clock(self, moments: np.ndarray) -> Floats:
        """Return each moment's period number, plus the part of that period that has passed."""
        numbers = self.numbers(moments)
        start = self.starts(numbers)
        return numbers + (moments - start) / (self.starts(numbers + 1) - start)

    def column(self, numbers: Ints) -> pl.Series:
        """Return the starts as a column of dates, or of moments for hours."""
        starts = pl.Series("period", self.starts(numbers))
        return starts if self.days < 1 else starts.cast(pl.Date)

    def name(self, start: pl.Expr) -> pl.Expr:
        """Name the periods with these starts, as in 2025-Q3."""
        return start.dt.to_string(self.layout)


UNITS = {
    unit.word: unit
    for unit in (
        Unit(1 / 24, "hour", "h", 1, "%Y-%m-%d %H:00"),
        Unit(1, "day", "D", 1, "%Y-%m-%d"),
        Unit(7, "week", "D", 7, "%G-W%V", early=3),  # 1970 began on a Thursday.
        Unit(30.44, "month", "M", 1, "%Y-%m"),
        Unit(91.31, "quarter", "M", 3, "%Y-Q%q"),
        Unit(365.25, "year", "M", 12, "%Y"),
    )
}


def resolution(moments: np.ndarray) -> Unit:
    """Return the longest unit in whose periods all the moments lie at the same place.

    Bare years all read as the first of January, so they say nothing about months.

    >>> resolution(np.array(["2020-01-01", "2021-01-01"], "M8[us]")).word
    'year'
    """
    distinct = np.unique(moments)
    for unit in reversed(UNITS.values()):
        if np.ptp(distinct - unit.starts(unit.numbers(distinct))) == np.timedelta64(0, "us"):
            return unit
    return UNITS["hour"]
