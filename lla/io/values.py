"""Parse a column as numbers or as dates, in one format for all of its cells.

Every word and number of a cell must be accounted for, and a column that fits two formats is
refused. The month names of each language come from the Unicode CLDR.
"""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lla.errors import Choice, LlaError, Question
from lla.io.table import as_text, spellings, spread
from lla.messages import quoted

# One list for all languages, since answers of one word are too short to tell theirs.
YES = """
    yes yeah yep y ja jah já oui sí si sì sim bai jes kyllä joo igen ano áno tak taip da evet ya iya
    да так ναι այո نعم بله हाँ हां हो ஆம் יא はい 是 对 對 네 예
""".split()  # noqa: SIM905
NO = """
    no nope n nein nee nej nei non não nao ez ne ei nem nie nu hayır tidak нет не ні όχι οχι ոչ لا
    نه خیر नहीं होइन இல்லை ניין いいえ 否 不 不是 아니요 아니오
""".split()  # noqa: SIM905
# With them, what programs write for a flag, and what people tick a box with.
TRUTHS = dict.fromkeys([*YES, "true", "t", "wahr", "vrai", "x", "✓"], "1")
TRUTHS |= dict.fromkeys([*NO, "false", "f", "falsch", "faux", "falso"], "0")

_UNITS = r"(us|r|a|c)?\p{Sc}|%|\b(usd|eur|gbp|chf|cad|aud|jpy|inr|kr|zł)\b"
# The whole part may be grouped in threes, or in twos and a three as in India.
_WHOLE = r"[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}"
_NUMBER = rf"^[-+]?(({_WHOLE}|\d+)({{mark}}\d*)?|{{mark}}\d+)(e[-+]?\d+)?$"
_WITH_POINT = _NUMBER.format(group=", '’", mark=r"\.")
_WITH_COMMA = _NUMBER.format(group=". '’", mark=",")
_MARKS = {".": "point", ",": "comma"}


ORDERS = ("dmy", "mdy", "ymd")
# Hours ahead of UTC. A zone that is not here, such as the ambiguous IST, leaves a cell unread.
ZONES = {
    "hst": -10, "akst": -9, "akdt": -8, "pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "cst": -6,
    "cdt": -5, "est": -5, "edt": -4, "brt": -3, "z": 0, "utc": 0, "gmt": 0, "wet": 0, "bst": 1,
    "west": 1, "cet": 1, "mez": 1, "wat": 1, "cest": 2, "mesz": 2, "eet": 2, "oez": 2, "sast": 2,
    "eest": 3, "oesz": 3, "msk": 3, "eat": 3, "pkt": 5, "wib": 7, "ict": 7, "wita": 8, "sgt": 8,
    "hkt": 8, "awst": 8, "wit": 9, "jst": 9, "kst": 9, "acst": 9.5, "aest": 10, "acdt": 10.5,
    "aedt": 11, "nzst": 12, "nzdt": 13,
}  # fmt: skip
# A year of two digits is one of the hundred from this one on, as in POSIX.
CENTURY_START = 1969
# The present in the Persian and Islamic calendars, and in the Buddhist one.
_OTHER_CALENDARS = (range(1300, 1500), range(2400, 2700))
# What the entries of a line in date_words.txt mean.
_MEANINGS: tuple["Meaning", ...] = (*range(1, 13), "am", "pm", None)
_FILLERS = "st nd rd th er of the on tues thur thurs t h at a as alle la las les om um uhr kl klo в"
# What people and programs write in any language, beside the CLDR's English.
_COMMON: dict[str, "Meaning"] = {
    **dict.fromkeys(_FILLERS.split(), None),
    "mrz": 3,
    "maerz": 3,
}

_CLOCK = (
    r"(?<hour>[0-9]{1,2})(?::|h|[時时시] ?)(?<minute>[0-9]{1,2})"
    r"(?:(?::|[分분] ?)(?<second>[0-9]{1,2}(?:[.,][0-9]+)?)[秒초]?|[分분])?"
)
# Finnish and Danish write 13.05, which is a time only after a whole date.
_DOTTED_CLOCK = r"^([^:]*\d{4}[^:]* \d\d?)\.(\d\d)(?:\.(\d\d))?((?: [^:]*)?)$"
_AT_CLOCK = "\x00"
_OFFSET = re.compile(r"(?:utc|gmt|(?<![a-z]))([-+−])(\d\d?):?(\d\d)?\b(?: [a-z]{3,4}$)?")

# A month's number, "am" or "pm", or None for a word that says nothing, such as a weekday.
Meaning = int | str | None
Words = tuple[str, ...]


MOMENT = pl.Datetime("us")
# What programs write. Polars reads these many times faster than they can be taken apart.
ISO_FORMATS = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"]
# Excel counts days from the end of 1899.
EXCEL_DAYS_TO_1970 = 25_569
# 15/01/24 could start with its year. That is ruled out if it spreads the dates this much wider.
_WIDER = 5
_NAMES = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}


def as_numbers(series: pl.Series) -> pl.Series:
    """Read a column as floats, with null for an empty cell.

    The cells together decide whether the comma or the point is the decimal mark. Yes and no are
    1 and 0, 45% is 0.45, and a currency sign is dropped.

    >>> as_numbers(pl.Series(["1.234,5", "7 €", "n/a"])).to_list()
    [1234.5, 7.0, None]
    >>> as_numbers(pl.Series(["1,200", "Yes", "no"])).to_list()
    [1200.0, 1.0, 0.0]
    """
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        numbers = series.cast(pl.Float64).fill_nan(None)
    else:
        texts = as_text(series)
        numbers = spread(texts, _read(spellings(texts), series.name))
    if (endless := numbers.is_infinite()).any():
        raise _error(series.name, series.filter(endless)[0], "is not finite", "Correct or empty it")
    return numbers


def settle_decimals(column: pl.Series, mark: str) -> pl.Series:
    """Return a text column as floats if only its source's decimal `mark` says how to read it.

    Semicolons part the cells where the comma is the decimal mark, and a workbook's numbers are
    spelled with a point. Any other column stays text, as it was written.

    >>> settle_decimals(pl.Series(["12,125", "15", None]), ",").to_list()
    [12.125, 15.0, None]
    >>> settle_decimals(pl.Series(["12,5", "15"]), ",").to_list()
    ['12,5', '15']
    """
    if column.dtype != pl.String or not column.str.contains(mark, literal=True).any():
        return column
    doubtful = rf"^\s*(?:-?(?:0|[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}|[1-9][0-9]{{0,14}}))?\s*$"
    # The first rows spare most columns a pass over all their cells.
    for part in (column.head(100), column):
        if not spellings(part)["cell"].str.contains(doubtful).all():
            return column
    if not spellings(column)["cell"].str.contains(mark, literal=True).any():
        return column
    digits = column.str.strip_chars().str.replace(mark, ".", literal=True)
    return digits.cast(pl.Float64, strict=False)


def _read(cells: pl.DataFrame, name: str) -> pl.DataFrame:
    plain = pl.col("plain")
    digits = (
        plain.replace(TRUTHS)
        .str.replace_all(_UNITS, "")
        .str.strip_chars()
        .str.replace(r"^(?:[-−–] *(.*)|\((.*)\))$", "-$1$2")
    )
    signs = cells.select("cell", sign=plain.str.extract(r"(\p{Sc})")).drop_nulls()
    if len(other := signs.filter(pl.col("sign") != pl.first("sign"))):
        clash = f"is in another currency than {quoted(signs['cell'][0])}"
        raise _error(name, other["cell"][0], clash, "Convert them to one")
    cells = cells.with_columns(plain=digits, percent=plain.str.contains("%", literal=True))
    cells = cells.with_columns(
        point=plain.str.contains(_WITH_POINT), comma=plain.str.contains(_WITH_COMMA)
    )
    not_point, not_comma = cells.remove(pl.col("point")), cells.remove(pl.col("comma"))
    if len(unread := not_point.remove(pl.col("comma"))):
        raise _error(name, unread["cell"][0], "is not a number", "Correct or empty it")
    if len(not_point) and len(not_comma):
        clash = f"has a decimal comma, unlike {quoted(not_comma['cell'][0])}"
        raise _error(name, not_point["cell"][0], clash, "Write all its numbers one way")
    if len(not_point):
        digits = plain.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True)
    else:
        digits = plain.str.replace_all("[, '’]", "")
    if not len(not_point) and not len(not_comma):
        _refuse_doubtful_marks(cells, name)
    value = digits.cast(pl.Float64, strict=False)
    cells = cells.with_columns(value=pl.when("percent").then(value / 100).otherwise(value))
    bare = cells.filter(~pl.col("percent"), pl.col("value") != 0)
    if cells["percent"].any() and len(bare):
        raise _error(name, bare["cell"][0], "has no % sign, unlike others", "Add or remove them")
    return cells


def _refuse_doubtful_marks(cells: pl.DataFrame, name: str) -> None:
    """Refuse a column that reads both ways, where its values speak against the usual reading.

    That is a decimal point and a comma between thousands. So 1.200 beside 45 is refused, as it
    looks like a count, and 1,333 beside 5, as it looks like a rating.
    """
    for mark, word in _MARKS.items():
        has_mark = pl.col("plain").str.contains(mark, literal=True)
        marked, whole = cells.filter(has_mark), cells.remove(has_mark)["plain"]
        if marked.is_empty():
            continue
        is_round = marked["plain"].str.ends_with("0")
        like_counts = is_round.all() or whole.str.contains(r"\d\d").any()
        like_counts |= bool(len(whole) and is_round.any())
        like_ratings = (len(whole) and not like_counts) or marked["percent"].any()
        if like_counts if mark == "." else like_ratings:
            doubt = f"could have a decimal {word} or a {word} between thousands"
            remedy = "Write thousands without a mark, or give decimals a fourth digit"
            raise _error(name, marked["cell"][0], doubt, remedy)


def _error(name: str, value: object, fault: str, remedy: str) -> LlaError:
    return LlaError(f"In column {quoted(name)}, {quoted(value)} {fault}. {remedy}.")


class _Sense(NamedTuple):
    """What the words of a cell say. A month that is `optional` may be a weekday, as "mar" is."""

    month: int | None
    half: str | None
    optional: bool


_NOTHING = _Sense(None, None, False)


class _Parts(NamedTuple):
    numbers: list[str]
    words: Words
    ahead: float
    year_first: bool
    has_clock: bool


def _date_parts(cells: pl.DataFrame) -> pl.DataFrame:
    """Return the moment in UTC of each `plain` text in each of the `ORDERS`, with null on failure.

    They differ only for dates such as 01/02/2024 and 24-01-15.

    >>> cells = pl.DataFrame({"cell": [""], "plain": ["15. marraskuuta 2024 klo 13.05"]})
    >>> _date_parts(cells)["dmy"].item()
    datetime.datetime(2024, 11, 15, 13, 5)
    """
    plain = pl.col("plain").str.replace(_DOTTED_CLOCK, "$1:$2:$3$4").str.replace(r":( |$)", "$1")
    timed = cells.select(
        "cell",
        plain.str.extract_groups(_CLOCK).struct.unnest(),
        rest=plain.str.replace(_CLOCK, _AT_CLOCK),
    )
    # Many moments share a day, so each day is read once.
    parts = {rest: _take_apart(rest) for rest in timed["rest"].unique()}
    senses = _senses({each.words for each in parts.values()})
    days = pl.DataFrame(
        [(rest, *_day(each, senses[each.words])) for rest, each in parts.items()],
        {"rest": pl.String, "half": pl.String, **dict.fromkeys(ORDERS, pl.Datetime("us"))},
        orient="row",
    )
    timed = timed.join(days, "rest", maintain_order="left")
    return timed.select("cell", *(pl.col(order) + _time() for order in ORDERS))


def _time() -> pl.Expr:
    hour, minute, second = (
        pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second")
    )
    is_valid = (hour <= 24) & (minute < 60) & (second < 61)
    half = pl.col("half")
    is_valid &= half.ne_missing("am") | (hour <= 12)
    seconds = pl.coalesce(hour % 12 + 12 * (half == "pm"), hour) * 3600 + minute * 60 + second
    return pl.when(is_valid).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))


def _take_apart(text: str) -> _Parts:
    """Split what is left of a cell beside its clock time."""
    before, clock, after = text.partition(_AT_CLOCK)
    ahead = 0.0
    if offset := _OFFSET.search(after):
        ahead = (int(offset[2]) + int(offset[3] or 0) / 60) * (1 if offset[1] == "+" else -1)
        # The zone's name in brackets says the same again.
        after = after[: offset.start()] + re.sub(r"\(.*\)|\[.*\]", "", after[offset.end() :])
    elif zone := next((word for word in _words(after) if word in ZONES), None):
        ahead, after = ZONES[zone], re.sub(rf"\b{zone}\b", "", after, count=1)
    text = re.sub(r"(?<=\d) ?[年月日년월일]", " ", f"{before} {after}")
    text = re.sub(
        r"(?<![a-z])q([1-4])\b", lambda q: ("jan", "apr", "jul", "oct")[int(q[1]) - 1], text
    )
    year_first = bool(re.match(r"\d+ ?[年년]", before))
    return _Parts(re.findall(r"\d+", text), _words(text), ahead, year_first, bool(clock))


def _words(text: str) -> Words:
    """Return the words without Latin accents, with "p. m." as one."""
    text = re.sub("[\u0300-\u036f\u200e\u200f]", "", unicodedata.normalize("NFKD", text.lower()))
    text = re.sub(r"(?<![^\s\d])([^\W\d])\.? ?([^\W\d])(?![^\s.,])", r"\1\2", text)
    return tuple(re.findall(r"[^\s\d.,،、/()'’·ºª°–-]+", text))


def _senses(cells: set[Words]) -> dict[Words, _Sense | None]:
    """Read each cell's words in one language, and prefer those that read most of the column.

    Where such languages disagree, there is no reading: "listopada" is two different months.
    """
    vocabularies = _vocabularies()
    english = {words: _sense(words, vocabularies["en"]) if words else _NOTHING for words in cells}
    if None not in english.values():
        return english
    found = {
        words: {
            locale: sense
            for locale, vocabulary in vocabularies.items()
            if locale != "en" and (sense := _sense(words, vocabulary)) is not None
        }
        for words in cells
    }
    fits = Counter(locale for readings in found.values() for locale in readings)
    senses: dict[Words, _Sense | None] = {}
    for words, readings in found.items():
        most = max((fits[locale] for locale in readings), default=0)
        best = sorted((s for name, s in readings.items() if fits[name] == most), key=lambda s: s[2])
        senses[words] = best[-1] if len({sense[:2] for sense in best}) == 1 else None
    return senses


def _sense(words: Words, vocabulary: dict[str, set[Meaning]]) -> _Sense | None:
    if not all(word in vocabulary for word in words):
        return None
    meanings = [vocabulary[word] for word in words]
    halves = {each for meaning in meanings for each in meaning if isinstance(each, str)}
    named = [meaning for meaning in meanings if any(isinstance(each, int) for each in meaning)]
    named = [meaning for meaning in named if None not in meaning] or named[-1:]
    months = {each for meaning in named for each in meaning if isinstance(each, int)}
    if len(months) > 1 or len(halves) > 1:
        return None
    optional = any(None in meaning for meaning in named)
    return _Sense(min(months, default=None), min(halves, default=None), optional)


@cache
def _vocabularies() -> dict[str, dict[str, set[Meaning]]]:
    """Return what each word may mean in each locale's dates. English words are known in all."""
    lines = Path(__file__).with_name("date_words.txt").read_text("utf-8").splitlines()
    common = {word: {meaning} for word, meaning in _COMMON.items()}
    vocabularies: dict[str, dict[str, set[Meaning]]] = {}
    for locale, *entries in (line.split("|") for line in lines if not line.startswith("#")):
        own: dict[str, set[Meaning]] = {}
        for meaning, words in zip(_MEANINGS, entries, strict=True):
            for word in words.split():
                # People cut a month's name where they like.
                ends = range(3, len(word)) if isinstance(meaning, int) else ()
                for spelling in (word, *(word[:end] for end in ends)):
                    own.setdefault(spelling, set()).add(meaning)
        vocabularies[locale.strip()] = vocabularies.get("en", common) | own
    return vocabularies


def _day(parts: _Parts, sense: _Sense | None) -> tuple[str | datetime | None, ...]:
    """Return the half of the day, and the day's start in UTC for each of the `ORDERS`."""
    if sense is None or (sense.half and not parts.has_clock):
        return None, None, None, None
    numbers = parts.numbers
    month = None if sense.optional and len(numbers) == 3 else sense.month
    lengths = [len(number) for number in numbers]
    layouts: tuple[str, ...]
    if len(numbers) + bool(month) == 2 and 4 in lengths and not parts.has_clock:
        layouts = ("y" if month else "ym" if lengths[0] == 4 else "my",) * 3
    elif month:
        layouts = ("yd" if lengths[:1] == [4] else "dy",) * 3
    elif parts.year_first or lengths[:1] == [4]:
        layouts = ("ymd",) * 3
    else:
        layouts = ORDERS
    return sense.half, *(_start(numbers, layout, month, parts.ahead) for layout in layouts)


def _start(numbers: list[str], layout: str, month: int | None, ahead: float) -> datetime | None:
    with suppress(ValueError, OverflowError):
        field = dict(zip(layout, numbers, strict=True))
        year = int(field["y"])
        if len(field["y"]) == 2:
            year = CENTURY_START + (year - CENTURY_START) % 100
        if len(field["y"]) in (2, 4) and not any(year in years for years in _OTHER_CALENDARS):
            day = datetime(year, month or int(field["m"]), int(field.get("d", 1)))
            return day - timedelta(hours=ahead)
    return None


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
    parts = _date_parts(cells)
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
