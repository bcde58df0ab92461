"""The `Table` that every reader returns, with its cells as text and its column names.

A name that a user types matches a column exactly, or else without regard to case and punctuation.
"""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from lla.errors import LlaError
from lla.messages import listed, quoted

# What spreadsheets, databases and people put in a column of numbers or dates for "no value".
_NO_VALUE = r"^(|[-–—.?]+|n/?a|n\.a\.|nan|nat|null|none|<na>|\\n|#[a-z/0]+[!?]?)$"


# A wide survey export has hundreds of columns, which no one reads in an error.
LISTED_COLUMNS = 60


@dataclass(frozen=True)
class Hints:
    """What the user said about a file. `columns` are names that its header should hold.

    `ideas` is false for a table that goes with the ideas, such as a list of events.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    ideas: bool = False


@dataclass
class Table:
    """One source's rows, and what was learnt on the way.

    `questions` gives the wording behind a survey's short column names, such as Q1.
    `header_in_doubt` says that the column names could as well be a first row of data.
    `sheet` is the one that was read of a file's `sheets`.
    """

    frame: pl.DataFrame
    notes: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()
    name: str = ""
    header_in_doubt: bool = False
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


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


def as_typed(series: pl.Series) -> pl.Series:
    """Return cells as text without the spaces around it, and null for a blank."""
    return as_text(series).str.strip_chars().replace("", None)


def has_text(series: pl.Series) -> bool:
    """Tell whether any cell is not blank."""
    return bool(as_text(series).str.contains(r"\S").any())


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


def name_words(name: str) -> list[str]:
    """Return the words of a name, in lower case and without accents.

    >>> name_words("ResponseId"), name_words("Descripción_larga")
    (['response', 'id'], ['descripcion', 'larga'])
    """
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    parted = re.sub("(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", plain))
    return re.findall(r"[^\s_!-/:-@\[-`{-~¿¡]+", parted.casefold())


def match_column(names: Sequence[str], wanted: str) -> str | None:
    """Return the name that `wanted` means, or None if there is no such name or several."""
    if wanted in names:
        return wanted
    for key in (_without_case, _without_punctuation):
        matches = [name for name in names if key(name) == key(str(wanted)) != ""]
        if len(matches) == 1:
            return matches[0]
    return None


def find_column(names: Sequence[str], wanted: str) -> str:
    """Return the name that `wanted` means: the same one, else one that differs in case or spacing.

    >>> find_column(["Idea ID", "Idea Text"], "idea_text")
    'Idea Text'
    """
    name = match_column(names, wanted)
    if name is None:
        raise LlaError(
            f"There is no column {quoted(wanted)}. "
            + (f"Choose from {listed(names, LISTED_COLUMNS)}." if names else "Add it to the input.")
        )
    return name


def unique_names(names: Iterable[object]) -> list[str]:
    """Return a usable name for each column, keeping those that are usable already.

    >>> unique_names(["text", " text", None, "text_2"])
    ['text', 'text_3', 'column_3', 'text_2']
    """
    wanted = [
        ("" if name is None else " ".join(str(name).split())) or f"column_{place}"
        for place, name in enumerate(names, 1)
    ]
    # Polars takes these for patterns, not names.
    wanted = [f"[{name}]" if re.fullmatch(r"\*|\^.*\$", name) else name for name in wanted]
    reserved = set(wanted)
    given: dict[str, None] = {}
    for name in wanted:
        free, number = name, 1
        while free in given or (number > 1 and free in reserved):
            number += 1
            free = f"{name}_{number}"
        given[free] = None
    return list(given)


def _without_case(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _without_punctuation(name: str) -> str:
    return "".join(name_words(name))
