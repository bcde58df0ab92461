"""Read ``--group`` / ``by=``: the one parser of groups, for compare, tone and cross impact.

A group is a cell's text, without the spaces around it, and a blank is no group. Dates from several
years go by year.
"""

from dataclasses import dataclass
from typing import Any

import polars as pl

from lla.analysis.analysis import Analysis
from lla.arrays import Ints
from lla.errors import LlaError
from lla.io.records import to_list
from lla.io.table import as_typed, text_series
from lla.messages import counted, quoted
from lla.text.forms import encode

# Enough for the countries of the world. More values are ids, amounts or free text.
MOST_GROUPS = 300


class GroupCountError(LlaError):
    """A column has too few or too many groups to compare."""


@dataclass(frozen=True, eq=False)
class Groups:
    """The groups in a ``column``. ``index`` has each row's place in the sorted ``names``, or -1."""

    column: str
    names: pl.Series
    index: Ints


def read_groups(analysis: Analysis, by: Any, positions: Ints, most: int = MOST_GROUPS) -> Groups:
    """Group the rows at ``positions``. ``by`` is a column's name, or a group for each input row."""
    if isinstance(by, str):
        column = public_column(analysis, by, "--group / by=")
        dates = analysis.dates if column.name == analysis.options.date else None
        if dates is not None and _spans_years(dates.gather(positions)):
            column = dates.alias(column.name)
    else:
        column = group_column(by, len(analysis.ideas))
    return parse_groups(column.gather(positions), most)


def parse_groups(column: pl.Series, most: int = MOST_GROUPS) -> Groups:
    """Return the groups in a column, if there are from 2 to ``most``.

    >>> groups = parse_groups(pl.Series("side", ["us", "them ", "", "them"]))
    >>> groups.names.to_list(), groups.index.tolist()
    (['them', 'us'], [1, 0, -1, 0])
    """
    by_year = _spans_years(column)
    index, names = encode(as_typed(column.dt.year() if by_year else column))
    name = quoted(column.name)
    if len(names) < 2:
        held = f"only one group, {quoted(names[0])}" if len(names) else "only empty cells"
        raise GroupCountError(f"Column {name} has {held}. Choose a column with two groups or more.")
    if len(names) > most:
        raise GroupCountError(
            f"Column {name} has {len(names):,} different {'years' if by_year else 'values'}, too "
            f"many to compare. Choose a column with at most {most} groups, or join values into "
            "ranges."
        )
    return Groups(column.name, names.alias("group"), index)


def group_column(values: Any, rows: int) -> pl.Series:
    """Return a group for each row as a column."""
    column = values if isinstance(values, pl.Series) else text_series("by", to_list(values))
    if len(column) != rows:
        raise LlaError(
            f"by has {counted(len(column), 'value')} for {counted(rows, 'row')}. "
            "Give the name of a column, or a group for each row."
        )
    return column


def public_column(analysis: Analysis, name: str, option: str) -> pl.Series:
    """Return the column that an option names, unless it holds the authors, whom no result shows."""
    if not isinstance(name, str):
        raise LlaError(f"{option} takes the name of a column, not a {type(name).__name__}.")
    column = analysis.column(name)
    if column.name == analysis.options.author:
        raise LlaError(
            f"Column {quoted(column.name)} holds the authors, whom no result shows. "
            f"Give {option} another column."
        )
    return column


def _spans_years(column: pl.Series) -> bool:
    return column.dtype in (pl.Date, pl.Datetime) and column.dt.year().drop_nulls().n_unique() > 1
