"""Taking written dates apart: month names, clock times and time zones.

Every word and number of a cell must be accounted for, or the cell has no reading. The words of each
language come from the Unicode CLDR, through Babel.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

import polars as pl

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
_LOCALES = (
    "ar bg ca cs cy da de de_AT el eo es et eu fa fi fr ga gl he hi hr hu hy id is it ja ko "
    "lt lv ms nb ne nl pl pt ro ru sk sl sr sr_Latn sv sw ta th tr uk zh zh_Hant"
)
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


def date_parts(cells: pl.DataFrame) -> pl.DataFrame:
    """Return the moment in UTC of each `plain` text in each of the `ORDERS`, with null on failure.

    They differ only for dates such as 01/02/2024 and 24-01-15.

    >>> cells = pl.DataFrame({"cell": [""], "plain": ["15. marraskuuta 2024 klo 13.05"]})
    >>> date_parts(cells)["dmy"].item()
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
    english = {words: _sense(words, _vocabulary("en")) if words else _NOTHING for words in cells}
    if None not in english.values():
        return english
    found = {
        words: {
            locale: sense
            for locale in _LOCALES.split()
            if (sense := _sense(words, _vocabulary(locale))) is not None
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
def _vocabulary(name: str) -> dict[str, set[Meaning]]:
    """Return what each word may mean in a locale's dates. English words are known in all."""
    from babel import Locale

    locale = Locale.parse(name)
    vocabulary: dict[str, set[Meaning]] = {}

    def add(words: Iterable[str], meaning: Meaning) -> None:
        for word in words:
            vocabulary.setdefault(word, set()).add(meaning)

    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for number, month in locale.months[context][width].items():
                if not re.search(r"\d", month):
                    # The longest word, as in "de gener". People cut it where they like.
                    word = max(words := _words(month), key=lambda word: (word != "de", len(word)))
                    add({word, *(word[:end] for end in range(3, len(word)))}, number)
                    add(set(words) - {word}, None)
            for half in ("am", "pm"):
                add(_words(locale.day_periods[context][width].get(half, "")), half)
        for width in ("wide", "abbreviated", "short"):
            add(_words(" ".join(locale.days[context][width].values())), None)
    for formats in (locale.date_formats, locale.datetime_formats, locale.time_formats):
        for pattern in formats.values():
            literals = re.sub(r"'([^']*)'|[A-Za-z{}:]", r" \1 ", str(pattern))
            add((word for word in _words(literals) if word not in ZONES), None)
    common = _vocabulary("en") if name != "en" else {k: {v} for k, v in _COMMON.items()}
    return common | vocabulary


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
