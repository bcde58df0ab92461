"""Cells of any type, as text."""

import json
from collections.abc import Sequence

import polars as pl

# What spreadsheets, databases and people put in a column of numbers or dates for "no value".
_NO_VALUE = r"^(|[-–—.?]+|n/?a|n\.a\.|nan|nat|null|none|<na>|\\n|#[a-z/0]+[!?]?)$"


def is_blank(cells: pl.Expr) -> pl.Expr:
    """Tell which text cells are null, empty or only spaces."""
    return ~cells.str.contains(r"\S").fill_null(False)


def text_series(name: str, values: Sequence[object]) -> pl.Series:
    """Return Python values as a column of text.

    >>> text_series("text", ["Trees", None, float("nan"), 7, True, ["a", "b"]]).to_list()
    ['Trees', None, None, '7', 'true', 'a|b']
    """
    try:
        return pl.Series(name, values, dtype=pl.String)
    except (TypeError, ValueError):
        return pl.Series(name, [_text(value) for value in values], dtype=pl.String)


def as_text(series: pl.Series) -> pl.Series:
    """Return a column of any type as text, with lists joined by `|` and 12.0 written as 12.

    >>> as_text(pl.Series([[1.5, 12.0], [], None])).to_list()
    ['1.5|12', '', None]
    """
    dtype = series.dtype
    if isinstance(dtype, pl.List) and dtype.inner == pl.String:
        return series.list.join("|")
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(series.name, [_text(value) for value in series.to_list()], pl.String)
    if dtype.is_float():
        return series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return series.cast(pl.String)


def spellings(series: pl.Series) -> pl.DataFrame:
    """Return each distinct value of a text column as `cell`, with its plain form as `plain`.

    Marks for a missing value are left out.

    >>> spellings(pl.Series([" １２", "n/a", None, " １２"])).rows()
    [(' １２', '12')]
    """
    plain = pl.col("cell").str.normalize("NFKC").str.to_lowercase().str.strip_chars()
    distinct = series.unique(maintain_order=True).to_frame("cell").with_columns(plain=plain)
    return distinct.filter(~pl.col("plain").str.contains(_NO_VALUE))


def spread(series: pl.Series, readings: pl.DataFrame) -> pl.Series:
    """Give each cell of a column the `value` that was read for its spelling."""
    cells = series.to_frame("cell")
    joined = cells.join(readings.select("cell", "value"), "cell", "left", maintain_order="left")
    return joined["value"].alias(series.name)


def _text(value: object) -> str | None:
    match value:
        case None:
            return None
        case str():
            # Half of an emoji, left by a cut in UTF-16, is not valid in any column.
            return value.encode(errors="replace").decode()
        case bytes():
            return value.decode(errors="replace")
        case bool():
            return str(value).lower()
        case float():
            return None if value != value else str(value).removesuffix(".0")
        case list() | tuple():
            return "|".join(text for item in value if (text := _text(item)) is not None)
        case dict():
            plain = {str(key): item for key, item in value.items()}
            return _text(json.dumps(plain, ensure_ascii=False, default=str))
    return str(value)
