"""Reading a column as dates, in one way for all of its cells."""

import polars as pl

from lla.errors import Choice, LlaError, Question
from lla.io.cells import as_text, spellings, spread
from lla.io.messages import quoted
from lla.io.written_dates import ORDERS, date_parts

MOMENT = pl.Datetime("us")
# What programs write. Polars reads these many times faster than they can be taken apart.
ISO_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"]
# Excel counts days from the end of 1899.
EXCEL_DAYS_TO_1970 = 25_569
# 15/01/24 could start with its year. That is ruled out if it spreads the dates this much wider.
_WIDER = 5
_NAMES = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}


def as_dates(series: pl.Series, *, date_order: str | None = None) -> pl.Series:
    """Read a column as moments in UTC, without a time zone, and with null for an empty cell.

    `date_order` is "dmy", "mdy" or "ymd". It is needed only if the column leaves the order open.

    >>> as_dates(pl.Series(["01/02/2024", "31/01/2024"])).dt.month().to_list()
    [2, 1]
    >>> as_dates(pl.Series(["Tue Feb 13 12:58:16 WIB 2018"]))[0]
    datetime.datetime(2018, 2, 13, 5, 58, 16)
    """
    if date_order not in (None, *ORDERS):
        raise LlaError(
            f"--date-order / date_order= is 'dmy', 'mdy' or 'ymd', not {quoted(date_order)}."
        )
    if isinstance(series.dtype, pl.Datetime) and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype in (pl.Date, pl.Datetime):
        return series.cast(MOMENT)
    texts = as_text(series)
    if (moments := _from_iso(texts)) is not None:
        return moments
    cells = spellings(texts)
    is_number = pl.col("plain").str.contains(r"^\d+([.,]\d+)?(e\+?\d+)?$")
    numbers = _from_numbers(cells.filter(is_number))
    written = _from_writing(cells.remove(is_number), series.name, date_order)
    readings = pl.concat([numbers, written])
    if len(unread := readings.filter(pl.col("value").is_null())):
        raise LlaError(
            f"In column {quoted(series.name)}, {quoted(unread['cell'][0])} is not a date"
            f"{f' in the order {date_order}' if date_order else ''}. "
            "Write it like 2024-01-31, or empty it."
        )
    return spread(texts, readings)


def _from_iso(texts: pl.Series) -> pl.Series | None:
    if texts.str.contains(r"^[12]\d{3}-").all():
        for layout in ISO_FORMATS:
            if texts.drop_nulls().head(1).str.to_datetime(layout, strict=False).has_nulls():
                continue
            moments = texts.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
            if moments.null_count() == texts.null_count():
                return moments.dt.replace_time_zone(None)
    return None


def _from_numbers(cells: pl.DataFrame) -> pl.DataFrame:
    """Read years, Excel's days, 20240131 or epoch times: whichever the middle value is."""
    number = pl.col("plain").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    whole = pl.when(number == number.floor()).then(number.cast(pl.Int64, strict=False))
    digits = whole.cast(pl.String)

    def since_1970(microseconds: pl.Expr) -> pl.Expr:
        return microseconds.round().cast(pl.Int64, strict=False).cast(MOMENT)

    readings = [
        (1000, 3000, (digits + "0101").str.to_date("%Y%m%d", strict=False)),
        (10_000, 80_000, since_1970(((number - EXCEL_DAYS_TO_1970) * 86_400).round() * 1e6)),
        (190_000, 220_000, (digits + "01").str.to_date("%Y%m%d", strict=False)),
        (1e7, 3e7, digits.str.to_date("%Y%m%d", strict=False)),
        (1e8, 1e10, since_1970(number * 1e6)),
        (1e11, 1e13, since_1970(number * 1e3)),
        (1.9e13, 2.2e13, digits.str.to_datetime("%Y%m%d%H%M%S", strict=False)),
        (1e14, 1e16, since_1970(number)),
        (1e17, 1e19, since_1970(number / 1e3)),
    ]
    middle = cells.select(number.quantile(0.5, "higher")).item() or 0
    value = pl.lit(None)
    for low, high, reading in readings:
        if low <= middle < high:
            value = pl.when(number.is_between(low, high)).then(reading)
    return cells.with_columns(value=value.cast(MOMENT)).select("cell", "value")


def _from_writing(cells: pl.DataFrame, name: str, date_order: str | None) -> pl.DataFrame:
    parts = date_parts(cells)
    return parts.select("cell", value=date_order or _order_of(parts, name))


def _order_of(parts: pl.DataFrame, name: str) -> str:
    """Return the one order in which all cells that are dates can be read."""
    dates = parts.filter(pl.any_horizontal(pl.col(ORDERS).is_not_null()))
    fitting = [order for order in ORDERS if not dates[order].has_nulls()]
    if not fitting:
        first = min(ORDERS, key=lambda order: dates[order].null_count())
        odd = dates.filter(pl.col(first).is_null()).row(0, named=True)
        other = next(order for order in ORDERS if odd[order] is not None)
        usual = dates.filter(pl.col(other).is_null())["cell"][0]
        raise LlaError(
            f"Column {quoted(name)} mixes {_NAMES[first]} dates ({quoted(usual)}) with "
            f"{_NAMES[other]} ones ({quoted(odd['cell'])}). Write them all like 2024-01-31."
        )
    if "ymd" in fitting[1:] and _years_come_last(dates, fitting[0]):
        fitting.remove("ymd")
    doubtful = dates.filter(pl.min_horizontal(fitting) != pl.max_horizontal(fitting))
    if doubtful.is_empty():
        return fitting[0]
    cell = doubtful.sort("cell").row(0, named=True)
    raise Question(
        f"In column {quoted(name)}, {quoted(cell['cell'])} could be "
        f"{' or '.join(_NAMES[order] for order in fitting)}. "
        f"Give --date-order / date_order= as {' or '.join(fitting)}.",
        "date_order",
        [Choice(order, f"{cell[order]:%Y-%m-%d}", _NAMES[order]) for order in fitting],
    )


def _years_come_last(dates: pl.DataFrame, order: str) -> bool:
    """Say whether the first numbers vary as days do: read as years, they scatter the dates.

    Dates on the first of each month would do so too, so a last number that is always 1 is no sign.
    """
    usual, year_first = (pl.col(each).max() - pl.col(each).min() for each in (order, "ymd"))
    ymd = pl.col("ymd").dt
    signs = (year_first > _WIDER * usual) & (ymd.year().n_unique() > 2) & (ymd.day().max() > 1)
    return bool(dates.select(signs).item())
