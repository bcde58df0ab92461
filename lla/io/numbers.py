"""Reading a column as numbers, in one way for all of its cells."""

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text, spellings, spread
from lla.io.messages import quoted

YES = ["true", "yes", "y", "t", "x", "✓", "si", "sí", "sim", "oui", "ja", "wahr", "vrai", "да"]
NO = ["false", "no", "n", "f", "não", "non", "nein", "nee", "falsch", "faux", "falso", "нет"]

_UNITS = r"(us|r|a|c)?\p{Sc}|%|\b(usd|eur|gbp|chf|cad|aud|jpy|inr|kr|zł)\b"
# The whole part may be grouped in threes, or in twos and a three as in India.
_WHOLE = r"[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}"
_NUMBER = rf"^[-+]?(({_WHOLE}|\d+)({{mark}}\d*)?|{{mark}}\d+)(e[-+]?\d+)?$"
_WITH_POINT = _NUMBER.format(group=", '’", mark=r"\.")
_WITH_COMMA = _NUMBER.format(group=". '’", mark=",")
_MARKS = {".": "point", ",": "comma"}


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
        plain.replace(dict.fromkeys(YES, "1") | dict.fromkeys(NO, "0"))
        .str.replace_all(_UNITS, "")
        .str.strip_chars()
        .str.replace(r"^(?:[-−–] *(.*)|\((.*)\))$", "-$1$2")
    )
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
