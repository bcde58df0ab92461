"""Compared cross impact: a matrix for each group of ideas, and the cells that differ."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.uncertainty import LEVEL, fisher_test, holm
from lla.bridge.counting import Counts
from lla.bridge.tables import impact_table, ordered_pairs
from lla.errors import LlaError
from lla.io.cells import as_text, is_blank, text_series
from lla.io.frames import to_list
from lla.io.messages import counted, quoted
from lla.text.ragged import Flags

# More groups than this are ids or free text, and no one reads so many matrices.
_MOST_GROUPS = 50
_REST = "all others"

Groups = dict[str, Flags]


class GroupCountError(LlaError):
    """A column has too few or too many groups to compare their impacts."""


def group_column(values: Any, rows: int) -> pl.Series:
    """Return a group for each row as a column."""
    column = values if isinstance(values, pl.Series) else text_series("by", to_list(values))
    if len(column) != rows:
        raise LlaError(
            f"by has {counted(len(column), 'value')} for {counted(rows, 'row')}. "
            "Give a column's name, or a group for each row."
        )
    return column


def split_groups(column: pl.Series, active: Flags) -> Groups:
    """Return the active rows of each group. Dates go by year, and a blank is in no group.

    >>> groups = split_groups(pl.Series(["us", "them ", ""]), np.ones(3, bool))
    >>> {name: rows.tolist() for name, rows in groups.items()}
    {'them': [False, True, False], 'us': [True, False, False]}
    """
    dated = column.dtype in (pl.Date, pl.Datetime)
    text = pl.lit(as_text(column.dt.year() if dated else column).str.strip_chars())
    cells = pl.select(pl.when(pl.Series(active), ~is_blank(text)).then(text)).to_series()
    names = sorted(cells.drop_nulls().unique())
    if not 2 <= len(names) <= _MOST_GROUPS:
        raise GroupCountError(
            f"Column {quoted(column.name)} has {counted(len(names), 'year' if dated else 'group')}"
            f". Compare by a column with 2 to {_MOST_GROUPS}."
        )
    return {name: (cells == name).fill_null(False).to_numpy() for name in names}


def compare_groups(
    groups: Groups, count: Callable[[Flags], Counts], names: Sequence[str], threshold: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each group's impacts, and each group's P(B | A) against that of the others.

    Two groups make one comparison. Holm's correction runs over all cells of all comparisons.
    """
    counts = {group: count(rows) for group, rows in groups.items()}
    impacts = pl.concat(
        impact_table(each, names, threshold).select(pl.lit(group).alias("group"), pl.all())
        for group, each in counts.items()
    )
    if len(groups) == 2:
        (first, ours), (second, theirs) = counts.items()
        table = _differences(first, ours, second, theirs, names)
    else:
        grouped = np.logical_or.reduce(list(groups.values()))
        table = pl.concat(
            _differences(group, counts[group], _REST, count(grouped & ~rows), names)
            for group, rows in groups.items()
        )
    table = table.sort("p_value", maintain_order=True)
    adjusted = holm(table["p_value"].to_numpy())
    return impacts, table.with_columns(p_value=adjusted, significant=adjusted < LEVEL)


def _differences(
    group: str, ours: Counts, other: str, theirs: Counts, names: Sequence[str]
) -> pl.DataFrame:
    cells, columns = ordered_pairs(names)
    hits = [(each.both * each.worth.round(9))[cells] for each in (ours, theirs)]
    trials = [(each.ideas[:, None] * each.worth.round(9))[cells] for each in (ours, theirs)]
    table = {
        "group": pl.repeat(group, len(hits[0]), eager=True),
        "other": pl.repeat(other, len(hits[0]), eager=True),
        **columns,
        "probability": ours.impacts[cells],
        "other_probability": theirs.impacts[cells],
        "difference": (ours.impacts - theirs.impacts)[cells],
        "given_ideas": ours.ideas[cells[0]],
        "other_given_ideas": theirs.ideas[cells[0]],
        "p_value": fisher_test(hits[0], trials[0], hits[0] + hits[1], trials[0] + trials[1]),
    }
    return pl.DataFrame(table).filter(pl.col("difference").is_not_nan())
