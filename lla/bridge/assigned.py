"""`count_impacts`: the tables from assignments that the user already has."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.options import check_count
from lla.bridge.assembly import check_threshold, tabulate
from lla.bridge.assignment import Assignment
from lla.bridge.events import first_column, named_events, read_events
from lla.bridge.groups import group_column, split_groups
from lla.bridge.labels import LABEL_COLUMNS, as_lists, labelled_table, mark_labels, names_in
from lla.bridge.result import CrossImpact
from lla.errors import LlaError
from lla.io import as_numbers, find_column, read_table
from lla.io.cells import text_series
from lla.io.messages import about, quoted
from lla.io.names import match_column


def count_impacts(
    assignments: Any,
    events: Any = None,
    *,
    total: int | None = None,
    by: Any = None,
    threshold: float = 0.25,
) -> CrossImpact:
    """Make the tables of `cross_impact` from assignments alone: CI(A, B) = n(A and B) / n(A).

    ``assignments`` is a list of event names for each idea, a dict of such lists by id, or a table
    with ``event`` and an optional ``id`` that may repeat, or with a 0/1 column for each event. Here
    a blank means no event. ``total`` is the number of ideas, if some are not listed.

    >>> result = count_impacts([["A", "B"], ["A"], ["B"], ["B"], []])
    >>> result.impacts.select("given", "event", "probability").rows()[0]
    ('A', 'B', 0.5)
    """
    threshold = check_threshold(threshold)
    ideas = _read_assignments(assignments, by)
    chosen = named_events(names_in(ideas["events"])) if events is None else read_events(events)
    if not len(chosen):
        raise LlaError("The assignments name no event. Check the column of events.")
    if total is not None:
        ideas = pl.concat(
            [ideas, ideas.clear(check_count(total, "total", len(ideas)) - len(ideas))]
        )
    active = np.ones(len(ideas), bool)
    labels = mark_labels(ideas["events"].fill_null([]), chosen.names, active)
    name = by if isinstance(by, str) else "by"
    groups = None if by is None else split_groups(ideas["group"].alias(name), active)
    assignment = Assignment(labels.held)
    return tabulate(
        ideas.select("id"), active, chosen, assignment, labels, groups, "known", threshold
    )


def _read_assignments(source: Any, by: Any) -> pl.DataFrame:
    """Return a row for each idea, with ``id``, ``events`` and, given ``by``, its ``group``."""
    if isinstance(source, Mapping):
        table = pl.DataFrame({"id": text_series("id", list(source))})
        table = table.with_columns(events=as_lists(list(source.values())))
    elif isinstance(source, str | os.PathLike) or hasattr(source, "columns"):
        table = read_table(source)
    else:
        table = as_lists(source).to_frame("events")
    if match_column(table.columns, "id") is None:
        table = table.with_row_index("id", 1)
    if first_column(table, LABEL_COLUMNS) is None:
        table = table.with_columns(events=_ticked(table, by))
    lines = labelled_table(table)
    if lines["id"].has_nulls():
        raise LlaError("An assignment has no id. Fill in the ids, or remove their column.")
    if by is None:
        lines = lines.with_columns(group=None)
    elif isinstance(by, str):
        lines = lines.with_columns(group=table[find_column(table.columns, by)])
    else:
        lines = lines.with_columns(group=group_column(by, len(lines)))
    ideas = lines.explode("events", empty_as_null=True).group_by("id", maintain_order=True)
    merged = ideas.agg("events", pl.col("group").drop_nulls().unique())
    for clash in merged.filter(pl.col("group").list.len() > 1)["id"].head(1):
        raise LlaError(f"Idea {quoted(clash)} is in several groups. Give each idea one.")
    return merged.with_columns(pl.col("group").list.first())


def _ticked(table: pl.DataFrame, by: Any) -> pl.Series:
    """Return each line's events from a table with a column of ticks for each."""
    others = [find_column(table.columns, name) for name in ("id", by) if isinstance(name, str)]
    with about("Without a column 'event', each column must mark one event with 0 and 1"):
        ticks = [as_numbers(column).alias(column.name) for column in table.drop(others)]
        for column in ticks:
            if not column.drop_nulls().is_in([0.0, 1.0]).all():
                raise LlaError(f"Column {quoted(column.name)} has other numbers. Remove it.")
    names = [pl.when(pl.lit(column) == 1).then(pl.lit(column.name)) for column in ticks]
    return table.select(pl.concat_list(names or [None]).cast(pl.List(pl.String))).to_series()
