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


def as_numbers(series: pl.Series) -> pl.Series:
    """Read a column as floats, with null for an empty cell.

    The cells together decide whether the comma or the point is the decimal mark. Yes and no are
    1 and 0, 45% is 0.45, and a currency sign is dropped.

    >>> as_numbers(pl.Series(["1.234,5", "7 €", "n/a"])).to_list()
    [1234.5, 7.0, None]
    >>> as_numbers(pl.Series(["1,234", "Yes", "no"])).to_list()
    [1234.0, 1.0, 0.0]
    """
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        numbers = series.cast(pl.Float64).fill_nan(None)
    else:
        texts = as_text(series)
        numbers = spread(texts, _read(spellings(texts), series.name))
    if (endless := numbers.is_infinite()).any():
        raise _error(series.name, series.filter(endless)[0], "is not finite", "Correct or empty it")
    return numbers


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
        _refuse_doubtful_points(cells, name)
    value = digits.cast(pl.Float64, strict=False)
    cells = cells.with_columns(value=pl.when("percent").then(value / 100).otherwise(value))
    bare = cells.filter(~pl.col("percent"), pl.col("value") != 0)
    if cells["percent"].any() and len(bare):
        raise _error(name, bare["cell"][0], "has no % sign, unlike others", "Add or remove them")
    return cells


def _refuse_doubtful_points(cells: pl.DataFrame, name: str) -> None:
    """Refuse 1.200 beside 45. Among ratings such as 4.487 and 5, the point is a decimal mark."""
    has_point = pl.col("plain").str.contains(".", literal=True)
    pointed, whole = cells.filter(has_point), cells.remove(has_point)["plain"]
    if len(pointed) and len(whole):
        is_padded = pointed["plain"].str.ends_with("0").any()
        if is_padded or whole.str.contains(r"\d\d").any():
            doubt = "could have a decimal point or a point between thousands"
            remedy = "Write thousands without a mark, or give decimals a fourth digit"
            raise _error(name, pointed["cell"][0], doubt, remedy)


def _error(name: str, value: object, fault: str, remedy: str) -> LlaError:
    return LlaError(f"In column {quoted(name)}, {quoted(value)} {fault}. {remedy}.")
