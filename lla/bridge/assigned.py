"""From assignments to a result, whether they are ours or the user's own."""

import os
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.options import check_count
from lla.bridge.assignment import Assignment
from lla.bridge.counting import Counts, count_pairs
from lla.bridge.estimation import estimate_pairs, widened
from lla.bridge.events import read_events
from lla.bridge.groups import Groups, compare_groups, split_groups
from lla.bridge.labels import Labels, as_lists, labelled_table, mark_labels, names_in
from lla.bridge.result import CrossImpact
from lla.bridge.tables import assignment_table, event_table, impact_table
from lla.errors import LlaError
from lla.io import find_column, read_table
from lla.io.cells import text_series
from lla.io.frames import to_list
from lla.io.messages import counted, quoted
from lla.io.names import match_column
from lla.text.ragged import Flags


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
    with ``event`` and an optional ``id`` that may repeat. Here a blank means no event. ``total``
    is the number of ideas, if some without an event are not listed.

    >>> result = count_impacts([["A", "B"], ["A"], ["B"], ["B"], []])
    >>> result.impacts.select("given", "event", "probability").rows()[0]
    ('A', 'B', 0.5)
    """
    threshold = check_threshold(threshold)
    ideas = _read_assignments(assignments, by)
    names = names_in(ideas["events"]) if events is None else read_events(events).names
    if not names:
        raise LlaError("The assignments name no event. Check the column of events.")
    if total is not None:
        ideas = pl.concat(
            [ideas, ideas.clear(check_count(total, "total", len(ideas)) - len(ideas))]
        )
    active = np.ones(len(ideas), bool)
    labels = mark_labels(ideas["events"].fill_null([]), names, active)
    name = by if isinstance(by, str) else "by"
    groups = None if by is None else split_groups(ideas["group"].alias(name), active)
    assignment = Assignment(labels.held)
    return tabulate(
        ideas.select("id"), active, names, assignment, labels, groups, "known", threshold
    )


def check_threshold(threshold: object) -> float:
    """Return the threshold if it is a probability."""
    if (
        isinstance(threshold, Real)
        and not isinstance(threshold, bool)
        and 0 <= float(threshold) <= 1
    ):
        return float(threshold)
    raise LlaError(f"threshold is {quoted(threshold)}. Give a number from 0 to 1.")


def group_column(values: Any, rows: int) -> pl.Series:
    """Return a group for each row as a column."""
    column = values if isinstance(values, pl.Series) else text_series("by", to_list(values))
    if len(column) != rows:
        raise LlaError(
            f"by has {counted(len(column), 'value')} for {counted(rows, 'row')}. "
            "Give a column's name, or a group for each row."
        )
    return column


def tabulate(
    texts: pl.DataFrame,
    active: Flags,
    names: Sequence[str],
    assignment: Assignment,
    labels: Labels,
    groups: Groups | None,
    method: str,
    threshold: float,
) -> CrossImpact:
    """Count the active rows, and each group of them."""

    def count(rows: Flags) -> Counts:
        plain = count_pairs(assignment.scores[np.flatnonzero(rows)])
        if assignment.guesses is None or labels.given[rows].all():
            return plain
        estimate = estimate_pairs(assignment.guesses, labels, rows)
        # With no label to correct it, the estimate only serves to say how unsure the count is.
        return estimate if labels.given.any() else widened(plain, estimate)

    counts = count(active)
    impacts = impact_table(counts, names, threshold)
    compared = compare_groups(groups, count, names, threshold) if groups else (None, None)
    return CrossImpact(
        impacts,
        event_table(counts, names, impacts),
        assignment_table(assignment.scores, texts["id"], names, labels.given),
        texts.filter(active),
        method,
        threshold,
        counts.total,
        int(labels.given.sum()),
        rank_curve=assignment.curve,
        group_impacts=compared[0],
        differences=compared[1],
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
    lines = labelled_table(table)
    if lines["id"].has_nulls():
        raise LlaError("An assignment has no id. Fill in the ids, or remove their column.")
    if by is None:
        lines = lines.with_columns(group=None)
    elif isinstance(by, str):
        lines = lines.with_columns(group=table[find_column(table.columns, by)])
    else:
        lines = lines.with_columns(group=group_column(by, len(lines)))
    ideas = lines.explode("events").group_by("id", maintain_order=True)
    merged = ideas.agg("events", pl.col("group").drop_nulls().unique())
    for clash in merged.filter(pl.col("group").list.len() > 1)["id"].head(1):
        raise LlaError(f"Idea {quoted(clash)} is in several groups. Give each idea one.")
    return merged.with_columns(pl.col("group").list.first())
