"""Taking written dates apart: month names, clock times and time zones."""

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
# A year of two digits below this is in the 2000s, as in POSIX.
CENTURY_TURN = 69

_CLOCK = (
    r"t?(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?"
    r" ?(?:(?<half>[ap])\.? ?m\b\.?)? ?(?<zone>[a-z]{1,4}\b)?"
    r" ?(?:(?<sign>[-+])(?<ahead>\d\d?):?(?<ahead_minutes>\d\d)?\b)?(?: \(.*\))?"
)
_MONTH = "|".join(MONTHS)


def date_parts(cells: pl.DataFrame) -> pl.DataFrame:
    """Return the `year`, `month`, `day` and `time` of each `plain` text, with nulls on failure.

    `time` is the duration from that day's start in UTC. Where `either_order` is true, the day and
    the month are given as if the day came first.

    >>> cells = pl.DataFrame({"cell": [""], "plain": ["3 de marzo de 2024"]})
    >>> date_parts(cells).select("year", "month", "day", "either_order").row(0)
    (2024, 3, 3, False)
    """
    plain = pl.col("plain")
    timed = cells.with_columns(
        plain.str.extract_groups(_CLOCK).struct.unnest(), date=plain.str.replace(_CLOCK, " ")
    )
    # Many moments share a day, so each day is taken apart once.
    days = _days(timed.select(pl.col("date").unique()))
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


def _days(days: pl.DataFrame) -> pl.DataFrame:
    date = pl.col("date")
    numbers = date.str.extract_all("[0-9]+")
    # The last such word, since "mar" is also a Tuesday in three of the languages.
    word = date.str.extract_all(rf"(?:\b|\d)(?:{_MONTH})").list.last().str.replace(r"\d", "")
    starts = {start: number for number, names in enumerate(MONTHS, 1) for start in names.split("|")}
    days = days.with_columns(
        *(numbers.list.get(i, null_on_oob=True).alias(name) for i, name in enumerate("abc")),
        count=numbers.list.len(),
        named=word.replace_strict(starts, default=None, return_dtype=pl.Int64),
        quarter=date.str.extract(r"q([1-4])\b").cast(pl.Int64),
    )
    a, b, c = (pl.col(name).cast(pl.Int64, strict=False) for name in "abc")
    a_is_year, b_is_year = (pl.col(name).str.len_chars() == 4 for name in "ab")
    count, named, quarter = pl.col("count"), pl.col("named"), pl.col("quarter")
    has_name = named.is_not_null()
    two_digits = pl.col("c").str.len_chars() == 2
    one = pl.lit(1, pl.Int64)
    # The first layout that fits gives the year, the month, the day and whether they may be swapped.
    layouts = [
        (
            (count == 2) & quarter.is_not_null(),
            pl.max_horizontal(a, b),
            3 * quarter - 2,
            one,
            False,
        ),
        (has_name & (count == 1) & a_is_year, a, named, one, False),
        (has_name & (count == 2) & a_is_year, a, named, b, False),
        (has_name & (count == 2), _full_year(b), named, a, False),
        (~has_name & (count == 3) & a_is_year, a, b, c, False),
        (~has_name & (count == 3) & (two_digits | (c >= 1000)), _full_year(c), b, a, True),
        (~has_name & (count == 2) & a_is_year & ~date.str.contains("w"), a, b, one, False),
        (~has_name & (count == 2) & b_is_year & ~date.str.contains("w"), b, a, one, False),
    ]
    fitting = pl.coalesce(
        pl.when(fits).then(pl.struct(year=year, month=month, day=day, either_order=pl.lit(either)))
        for fits, year, month, day, either in layouts
    )
    return days.select("date", fitting.struct.unnest())


def _full_year(year: pl.Expr) -> pl.Expr:
    century = pl.when(year < CENTURY_TURN).then(2000).when(year < 100).then(1900)
    return pl.when(year.is_between(1000, 2999)).then(year).otherwise(year + century)
