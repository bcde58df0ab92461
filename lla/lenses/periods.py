"""Cut time into calendar periods, from hours to years, for `trends` and `tone`.

Each unit numbers its periods from 1970. Unless the user names one, the unit is chosen from the bulk
of the dates, and is never finer than the dates themselves.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lla.analysis.options import check_choice
from lla.arrays import Flags, Floats, Ints
from lla.errors import LlaError
from lla.lenses.rows import Partition, Rows
from lla.messages import left_out, quoted

# The period is chosen for the rows between these quantiles, so that stray dates play no part.
BULK = (0.05, 0.95)
# The longest period is chosen that gives the bulk this many, the fewest that show a shape.
_ENOUGH_PERIODS = 6
# Fewer quarters than this are better shown as months.
_ENOUGH_QUARTERS = 13
# Dates that come by the week or the month keep that period, up to this many.
_MOST_AS_GIVEN = 60
# Every period gets a row for every theme. This many make a table that can still be opened.
_MOST_PERIODS = 5000
# A share of fewer ideas than this is off by 20 points or so.
_THIN_IDEAS = 20
# A period is also thin with this part of the ideas of a typical one.
_THIN_PART = 0.1
# A first or last period is partial when the dates miss this much of it.
_PARTIAL = 0.2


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


@dataclass(frozen=True, eq=False)
class Periods(Partition):
    """The dated rows with their ``moments``. The cells are the periods from number ``first`` on."""

    moments: np.ndarray
    unit: Unit
    first: int
    notes: list[str]

    @cached_property
    def starts(self) -> pl.Series:
        """When each period starts."""
        return self.unit.column(self.first + np.arange(len(self)))

    @cached_property
    def clock(self) -> Floats:
        """Each row's time, in periods since the start of the first."""
        return self.unit.clock(self.moments) - self.first

    @cached_property
    def partial(self) -> Flags:
        """Mark the first and the last period if the dates cover only a part of it."""
        grain = _resolution(self.moments)
        # A date without a time stands for its whole day, and a bare year for that year.
        first, last = grain.numbers(np.array([self.moments.min(), self.moments.max()]))
        start, end = self.unit.clock(grain.starts(np.array([first, last + 1]))) - self.first
        missed = np.array([start, len(self) - end])
        partial = np.zeros(len(self), bool)
        np.logical_or.at(partial, [0, -1], missed > _PARTIAL)
        return partial

    def table(self) -> pl.DataFrame:
        """Return every period from the first to the last, the empty ones included."""
        typical = np.median(self.ideas[self.index])
        return self.starts.to_frame().with_columns(
            name=self.unit.name(pl.col("period")),
            **self.size_columns(),
            thin=self.sizes < max(_THIN_IDEAS, _THIN_PART * typical),
            partial=self.partial,
        )


def read_periods(rows: Rows, period: str | None, usual: Unit | None = None) -> Periods:
    """Place the dated rows in periods. With no ``period``, it is ``usual`` or else is chosen."""
    analysis = rows.analysis
    if analysis.dates is None or analysis.options.date is None:
        raise LlaError("The analysis has no dates. Name their column with --date / date=.")
    dates, name = analysis.dates.gather(rows.positions), quoted(analysis.options.date)
    moments = dates.drop_nulls().to_numpy()
    if len(moments) == 0 or moments.min() == moments.max():
        held = "only one date" if len(moments) else "no readable date"
        raise LlaError(f"Column {name} has {held}. Give --date / date= a column whose dates vary.")
    if not rows.survey_weights[dates.is_not_null().to_numpy()].any():
        raise LlaError(f"Every row with a date in column {name} weighs 0. Check the weights.")
    grain = _resolution(moments)
    if period is not None:
        unit = UNITS[check_choice(period, "period", tuple(UNITS))]
    else:
        unit = max(usual, grain) if usual else choose_unit(moments)
    numbers = unit.numbers(moments)
    count = int(np.ptp(numbers)) + 1
    if unit < grain and grain.word == "year":
        raise LlaError(
            f"Column {name} gives only the year, not the {unit.word}. "
            "Set --period / period= to 'year'."
        )
    if count > _MOST_PERIODS:
        raise LlaError(
            f"Column {name} spans {count:,} {unit.word}s, and at most {_MOST_PERIODS:,} fit in a "
            "table. Choose a longer --period / period=, or leave stray dates out with --where."
        )
    notes = left_out(dates.null_count(), analysis.options.date)
    dated, first = rows.where(dates.is_not_null().to_numpy()), int(numbers.min())
    return Periods(dated, numbers - first, count, moments, unit, first, notes)


def choose_unit(moments: np.ndarray) -> Unit:
    """Return the longest period that cuts the bulk of the rows into six or more.

    >>> days = np.datetime64("2025-01-01", "us") + np.arange(210) * np.timedelta64(1, "D")
    >>> choose_unit(np.append(days, np.datetime64("2009-05-01"))).word
    'month'
    """
    ordered, grain = np.sort(moments), _resolution(moments)
    bulk = ordered[(np.array(BULK) * len(ordered)).astype(int)]
    if bulk[0] == bulk[1]:
        bulk = ordered[[0, -1]]
    fitting = [
        unit
        for unit in UNITS.values()
        if unit >= grain and np.ptp(unit.numbers(ordered[[0, -1]])) < _MOST_PERIODS
    ] or [UNITS["year"]]
    counts = {unit: np.ptp(unit.numbers(bulk)) + 1 for unit in fitting}
    if grain.days > 1 and counts.get(grain, np.inf) <= _MOST_AS_GIVEN:
        return grain
    enough = [
        unit
        for unit in fitting
        if counts[unit] >= (_ENOUGH_QUARTERS if unit.word == "quarter" else _ENOUGH_PERIODS)
    ]
    return enough[-1] if enough else fitting[0]


def _resolution(moments: np.ndarray) -> Unit:
    """Return the longest unit in whose periods all the moments lie at the same place.

    Bare years all read as the first of January, so they say nothing about months.

    >>> _resolution(np.array(["2020-01-01", "2021-01-01"], "M8[us]")).word
    'year'
    """
    distinct = np.unique(moments)
    for unit in reversed(UNITS.values()):
        if np.ptp(distinct - unit.starts(unit.numbers(distinct))) == np.timedelta64(0, "us"):
            return unit
    return UNITS["hour"]
