"""Taking written dates apart: month names, clock times and time zones."""

import re
from datetime import date, datetime

import polars as pl

# How each month's name starts in English, Spanish, Catalan, French, German, Italian, Portuguese
# and Dutch.
MONTHS = [
    "jan|jän|ene|gen",
    "feb|fév|fev",
    "mar|mär|mrz|maa|mrt",
    "apr|abr|avr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|aoû|aou",
    "sep|set",
    "oct|okt|ott|out",
    "nov",
    "dec|déc|dic|dez|des",
]
# Hours ahead of UTC. A zone that is not here, such as the ambiguous IST, leaves the time as it is.
ZONES = {
    "hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6,
    "cdt": -5, "est": -5, "edt": -4, "brt": -3, "bst": 1, "west": 1, "cet": 1, "mez": 1, "cest": 2,
    "mesz": 2, "eet": 2, "sast": 2, "eest": 3, "msk": 3, "wib": 7, "ict": 7, "wita": 8, "sgt": 8,
    "hkt": 8, "awst": 8, "wit": 9, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12,
    "nzdt": 13,
}  # fmt: skip
# A year of two digits is one of the hundred from this one on, as in POSIX.
CENTURY_START = 1969

_CLOCK = (
    r"t?(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?"
    r" ?(?:(?<half>[ap])\.? ?m\b\.?)? ?(?<zone>[a-z]{1,4}\b)?"
    r" ?(?:(?<sign>[-+])(?<ahead>\d\d?):?(?<ahead_minutes>\d\d)?\b)?(?: \(.*\))?"
)
_MONTH_OF = {start: names[:3] for names in MONTHS for start in names.split("|")}
_FIRST_DAY = datetime(2000, 1, 1)


def date_parts(cells: pl.DataFrame) -> pl.DataFrame:
    """Return the day of each `plain` text, read as `dmy` and as `mdy`, with null on failure.

    The two differ only for dates such as 01/02/2024. `time` is counted from the day's start in UTC.

    >>> cells = pl.DataFrame({"cell": [""], "plain": ["3 de marzo de 2024"]})
    >>> date_parts(cells)["dmy"].item()
    datetime.date(2024, 3, 3)
    """
    plain = pl.col("plain")
    timed = cells.with_columns(
        plain.str.extract_groups(_CLOCK).struct.unnest(), date=plain.str.replace(_CLOCK, " ")
    )
    # Many moments share a day, so each day is read once.
    days = pl.DataFrame(
        [(text, *_readings(text)) for text in timed["date"].unique()],
        {"date": pl.String, "dmy": pl.Date, "mdy": pl.Date},
        orient="row",
    )
    return timed.select("cell", "date", time=_time()).join(days, "date", maintain_order="left")


def _time() -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half")
    hour = pl.coalesce(number("hour") % 12 + 12 * (half == "p"), number("hour"))
    offset = number("ahead") + number("ahead_minutes") / 60
    ahead = (
        pl.when(pl.col("sign").is_null())
        .then(pl.col("zone").replace_strict(ZONES, default=0, return_dtype=pl.Float64))
        .otherwise(pl.when(pl.col("sign") == "-").then(-offset).otherwise(offset))
    )
    seconds = (hour - ahead) * 3600 + number("minute") * 60 + number("second")
    is_valid = (number("hour") <= 24) & (number("minute") < 60) & (number("second") < 61)
    return pl.when(is_valid).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))


def _readings(text: str) -> tuple[date | None, date | None]:
    """Return the day that a text names if days come before months, and if they come after."""
    from dateutil.parser import parse

    numbers = re.findall("[0-9]+", text)
    # The last such word, since "mar" is also a Tuesday in three of the languages.
    words = re.findall(rf"(?<![^\W\d])(?:{'|'.join(_MONTH_OF)})", text)
    month = [_MONTH_OF[word] for word in words[-1:]]
    if quarter := re.search(r"q([1-4])\b", text):
        numbers.remove(quarter[1])
        month = [MONTHS[3 * int(quarter[1]) - 3][:3]]
    lengths = [len(number) for number in numbers]
    has_day = len(numbers + month) == 3 and max(lengths) <= 4 and 3 not in lengths
    is_month = len(numbers + month) == 2 and 4 in lengths and not re.search(r"w\d", text)
    if not has_day and not is_month:
        return None, None
    if month and lengths[0] == 4:
        numbers.reverse()
    is_open = has_day and not month and lengths[0] < 4

    def read(day_first: bool) -> date | None:
        try:
            day = parse("/".join(month + numbers), default=_FIRST_DAY, dayfirst=day_first).date()
        except (ValueError, OverflowError):
            return None
        if 4 not in lengths:  # The library's own choice of century moves with today's date.
            day = day.replace(year=CENTURY_START + (day.year - CENTURY_START) % 100)
        # The library takes the order as a wish, and swaps the numbers where it must.
        at = numbers[:2] if day_first else numbers[1::-1]
        is_as_asked = [day.day, day.month] == list(map(int, at)) and lengths[-1] > 1
        return day if not is_open or is_as_asked else None

    return read(is_open), read(False)
