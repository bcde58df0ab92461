"""The conditions of `where`: text such as `votes>=10`, a polars expression, or a mask."""

import operator
import re
from contextlib import suppress
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text
from lla.io.dates import as_dates
from lla.io.frames import to_list
from lla.io.messages import listed, quoted, reason
from lla.io.names import find_column, match_column
from lla.io.numbers import as_numbers

_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_OPERATOR = re.compile("!=|>=|<=|==?|>|<")
_NUMBER = r"^\W*\d+([ ,.]\d{3})*([.,]\d+)?\W*$"
# The column of a second test, as in "votes>5 and district=North".
_FURTHER = re.compile(r"(?i)(?: and | or |[&|,;]+)([^!=<>&|,;]+)[!=<>]")


def apply_where(
    frame: pl.DataFrame, where: Any, date_order: str | None = None
) -> tuple[pl.Series, set[str]]:
    """Return which rows meet every condition, and the columns that the conditions name.

    >>> frame = pl.DataFrame({"votes": ["9", "1,200", None], "area": ["North", "south", "South"]})
    >>> apply_where(frame, ["votes>=10", "area=North|South"])[0].to_list()
    [False, True, False]
    """
    conditions = [where] if isinstance(where, str | pl.Expr) else to_list(where)
    if not all(isinstance(condition, str | pl.Expr) for condition in conditions):
        return _from_mask(conditions, frame.height), set()
    kept = pl.repeat(True, frame.height, eager=True)
    named: set[str] = set()
    for condition in conditions:
        if isinstance(condition, str):
            name, sign, value = _parse(condition, frame.columns)
            named.add(name)
            meets = _compare(frame[name], sign, value, date_order)
            if not meets.any():
                values = as_text(frame[name]).drop_nulls().unique().sort().to_list()
                raise LlaError(
                    f"No row meets {quoted(condition)}. Change --where / where=: "
                    f"column {quoted(name)} holds {listed(values, 10) or 'nothing'}."
                )
        else:
            named.update(condition.meta.root_names())
            meets = _evaluate(frame, condition, date_order)
        kept &= meets.fill_null(False)
    return kept, named


def _from_mask(values: list[Any], height: int) -> pl.Series:
    if len(values) != height or not all(value in (True, False, None) for value in values):
        raise LlaError(
            f"where= must be a condition such as 'votes>=10', a polars expression, "
            f"or one True or False for each of the {height:,} rows."
        )
    return pl.Series([bool(value) for value in values])


def _parse(condition: str, names: list[str]) -> tuple[str, str, str]:
    signs = list(_OPERATOR.finditer(condition))
    if not signs:
        raise LlaError(
            f"{quoted(condition)} is not a condition. Give --where / where= one such as "
            "'status=accepted' or 'votes>=10', in quotes."
        )
    # A column's own name may hold one of the signs.
    exact = [sign for sign in signs if condition[: sign.start()].strip() in names]
    near = [sign for sign in signs if match_column(names, condition[: sign.start()])]
    sign = (exact or near or signs)[0]
    name = find_column(names, condition[: sign.start()].strip())
    if any(match_column(names, other) for other in _FURTHER.findall(condition, sign.end())):
        raise LlaError(
            f"{quoted(condition)} holds several tests. Repeat --where, or give where= a list, for "
            "rows that pass them all. For one of several values, write 'district=North|South'."
        )
    return name, sign[0], re.sub(r"""^(["'])(.*)\1$""", r"\2", condition[sign.end() :].strip())


def _compare(column: pl.Series, sign: str, value: str, date_order: str | None) -> pl.Series:
    if sign in _ORDERS:
        return _ORDERS[sign](*_comparable(column, value, date_order))
    cells, wanted = (_folded(side) for side in (column, pl.Series([value, *value.split("|")])))
    equal = cells.is_in(wanted.implode())
    for option in value.split("|"):
        # 1 also matches 1.0 and yes, and a day matches every time in it. 007 is a code.
        if option.strip() and not re.match(r"\s*0\d+\s*$|\s*\d{16}", option):
            with suppress(LlaError):
                equal |= operator.eq(*_comparable(column, option, date_order)).fill_null(False)
    return ~equal if sign == "!=" else equal


def _folded(series: pl.Series) -> pl.Series:
    return as_text(series).fill_null("").str.normalize("NFKC").str.strip_chars().str.to_lowercase()


def _comparable(column: pl.Series, value: str, date_order: str | None) -> tuple[pl.Series, Any]:
    """Read a column and a value in the same way, as numbers or as dates."""
    bound = pl.Series(column.name, [value.strip()])
    is_year = re.fullmatch(r"[12]\d{3}", bound[0]) is not None
    if not re.search(r"\d[-/]\d|\d\.\d+\.\d|\d \w{3}|\w{3} \d", value):
        try:
            number = as_numbers(bound)[0]
        except LlaError:
            number = None
        if number is None:
            raise LlaError(
                f"{quoted(value)} is neither a number nor a date. "
                "In --where / where=, compare words with = or !=."
            )
        try:
            return as_numbers(column), number
        except LlaError as error:
            if not is_year:
                raise
            try:
                as_dates(column, date_order=date_order)
            except LlaError:
                # Neither reading fits every cell. The one that fits most has the right complaint.
                if 2 * as_text(column).str.contains(_NUMBER).sum() >= column.count():
                    raise error from None
                raise
    moment = as_dates(bound, date_order=date_order)[0]
    dates = as_dates(column, date_order=date_order)
    if ":" in value:
        return dates, moment
    is_month = re.fullmatch(r"\d{4}-\d\d?", bound[0]) is not None
    return dates.dt.truncate("1y" if is_year else "1mo" if is_month else "1d"), moment


def _evaluate(frame: pl.DataFrame, condition: pl.Expr, date_order: str | None) -> pl.Series:
    """Evaluate an expression. A file's cells are text, so it may need them as numbers or dates."""
    names = list(dict.fromkeys(condition.meta.root_names()))
    frame = frame.with_columns(frame[find_column(frame.columns, n)].alias(n) for n in names)
    try:
        try:
            meets = frame.with_columns(condition.alias(""))[""]
        except pl.exceptions.PolarsError:
            typed = frame.with_columns(_typed(frame[name], date_order) for name in names)
            meets = typed.with_columns(condition.alias(""))[""]
    except pl.exceptions.PolarsError as error:
        raise LlaError(f"where= cannot be evaluated ({reason(error)}). Check its types.") from error
    if meets.dtype != pl.Boolean:
        raise LlaError("where= must give True or False for each row. Add a comparison to it.")
    return meets


def _typed(column: pl.Series, date_order: str | None) -> pl.Series:
    if column.dtype == pl.String:
        if column.str.contains("(?i)^(true|false)$").all():
            return as_numbers(column) == 1
        with suppress(LlaError):
            return as_numbers(column)
        with suppress(LlaError):
            return as_dates(column, date_order=date_order)
    return column
