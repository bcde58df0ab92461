"""`cross_impact` and `count_impacts`: events → assignments → counts → `CrossImpact`.

The impact of A on B is CI(A, B) = n(A and B) / n(A) (Thorleuchter and Van den Poel, 2013). Their
compared cross impact is a matrix for each group, with Fisher's test of the cells that differ.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_choice, check_count
from lla.arrays import Flags
from lla.bridge.codes import METHODS, Assignment, assign_codes, assign_themes, rows_to_label
from lla.bridge.counts import Counts, count_pairs, estimate_pairs, widened
from lla.bridge.events import (
    LABEL_COLUMNS,
    Events,
    Labels,
    as_lists,
    first_column,
    labelled_table,
    mark_labels,
    name_key,
    named_events,
    names_in,
    read_events,
    read_known,
    theme_events,
)
from lla.bridge.result import (
    ENOUGH_LABELS,
    CrossImpact,
    assignment_table,
    event_table,
    impact_table,
    map_themes,
    ordered_pairs,
)
from lla.errors import LlaError
from lla.groups import Groups, group_column, parse_groups, read_groups
from lla.io.read import read_table
from lla.io.table import find_column, match_column, text_series
from lla.io.values import as_numbers
from lla.messages import about, counted, quoted
from lla.stats import LEVEL, fisher_test, holm

# Each group gets a matrix, and no one reads more of them.
_MOST_GROUPS = 50
_REST = "all others"


def cross_impact(
    analysis: Analysis,
    events: Any = None,
    *,
    known: Any = None,
    method: str = "refined",
    threshold: float = 0.25,
    by: Any = None,
) -> CrossImpact:
    """Assign ideas to events, and say how likely each event is when another comes up.

    CI(A, B) = n(A and B) / n(A), and it is strong above ``threshold`` (Thorleuchter and Van den
    Poel, 2013). ``events`` is a dict from name to description, a frame or a file. Without it, the
    events are the names in ``known``, or else the themes. ``known`` is a column, or for each row a
    list of names or None. ``by`` is a column of groups to compare. See docs/cross-impact.md.

    >>> import lla
    >>> analysis = lla.analyze(["Bus lanes for bikes", "Cheaper bus fares", "Plant more trees"])
    >>> known = [["Buses", "Cycling"], ["Buses"], []]
    >>> result = cross_impact(analysis, {"Buses": "bus fares", "Cycling": "bikes"}, known=known)
    >>> result.matrix().rows()
    [('Buses', None, 0.5), ('Cycling', 1.0, None)]
    """
    active = check_analysis(analysis).corpus.active
    method, threshold = check_choice(method, "method", METHODS), _check_threshold(threshold)
    groups = None if by is None else read_groups(analysis, by, np.flatnonzero(active), _MOST_GROUPS)
    cells = read_known(analysis, known)
    chosen = _events(analysis, events, names_in(cells.filter(active)))
    labels = mark_labels(cells, chosen.names, active)
    notes: list[str]
    if events is None and method == "refined" and not labels.given.any():
        assignment, notes = assign_themes(analysis), []
    else:
        assignment, notes = assign_codes(analysis, chosen, labels, method)
    if left_out := int((cells.is_not_null().to_numpy() & ~active).sum()):
        notes.append(f"The labels of {counted(left_out, 'set-aside row')} are not counted.")
    texts = analysis.ideas.select("id", "text")
    return replace(
        _tabulate(texts, active, chosen, assignment, labels, groups, method, threshold),
        theme_events=map_themes(analysis, assignment.scores, chosen.names),
        to_label=rows_to_label(analysis, labels, ENOUGH_LABELS),
        notes=(*chosen.notes, *notes),
    )


def _events(analysis: Analysis, source: Any, labelled: list[str]) -> Events:
    if source is not None:
        return read_events(source)
    themes = theme_events(analysis)
    if set(map(name_key, labelled)) - set(map(name_key, themes.names)):
        return named_events(labelled)
    if not len(themes):
        raise LlaError("The analysis has no themes to use as events. Give a list of events.")
    return themes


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
    threshold = _check_threshold(threshold)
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
    groups = None if by is None else parse_groups(ideas["group"].alias(name), _MOST_GROUPS)
    assignment = Assignment(labels.held)
    return _tabulate(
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


def _check_threshold(threshold: object) -> float:
    """Return the threshold if it is a probability."""
    if (
        isinstance(threshold, Real)
        and not isinstance(threshold, bool)
        and 0 <= float(threshold) <= 1
    ):
        return float(threshold)
    raise LlaError(f"threshold is {quoted(threshold)}. Give a number from 0 to 1.")


def _tabulate(
    texts: pl.DataFrame,
    active: Flags,
    events: Events,
    assignment: Assignment,
    labels: Labels,
    groups: Groups | None,
    method: str,
    threshold: float,
) -> CrossImpact:
    """Count the active rows, and each group of them. ``groups`` covers those rows alone."""
    mentions, positions = assignment.mentions, np.flatnonzero(active)

    def count(kept: Flags) -> Counts:
        at, rows = positions[kept], active.copy()
        rows[positions] = kept
        plain = count_pairs(assignment.scores[at], None if mentions is None else mentions[at])
        if assignment.predictions is None or labels.given[rows].all():
            return plain
        estimate = estimate_pairs(assignment.predictions, labels, rows)
        # With no label to correct it, the estimate only serves to say how unsure the count is.
        return estimate if labels.given.any() else widened(plain, estimate)

    counts, names = count(np.ones(len(positions), bool)), events.names
    impacts = impact_table(counts, names, threshold)
    described = pl.Series("description", events.descriptions)
    compared = _compare_groups(groups, count, names, threshold) if groups else (None, None)
    return CrossImpact(
        impacts,
        event_table(counts, names, impacts).with_columns(described),
        assignment_table(assignment.scores, texts["id"], names, labels.given),
        texts.filter(active),
        method,
        threshold,
        counts.total,
        int(labels.given.sum()),
        rank_curve=assignment.curve,
        group_impacts=compared[0],
        differences=compared[1],
        notes=events.notes,
        mentions=None
        if mentions is None
        else assignment_table(mentions, texts["id"], names, labels.given)["id", "event"],
    )


def _compare_groups(
    groups: Groups, count: Callable[[Flags], Counts], names: Sequence[str], threshold: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each group's impacts, and each group's P(B | A) against that of the others.

    Two groups make one comparison. Holm's correction runs over all cells of all comparisons.
    """
    members = {group: groups.index == place for place, group in enumerate(groups.names)}
    counts = {group: count(rows) for group, rows in members.items()}
    impacts = pl.concat(
        impact_table(each, names, threshold).select(pl.lit(group).alias("group"), pl.all())
        for group, each in counts.items()
    )
    if len(members) == 2:
        (first, ours), (second, theirs) = counts.items()
        table = _differences(first, ours, second, theirs, names)
    else:
        grouped = groups.index >= 0
        table = pl.concat(
            _differences(group, counts[group], _REST, count(grouped & ~rows), names)
            for group, rows in members.items()
        )
    table = table.sort("p_value", maintain_order=True)
    adjusted = holm(table["p_value"].to_numpy())
    return impacts, table.with_columns(p_value=adjusted, significant=adjusted < LEVEL)


def _differences(
    group: str, ours: Counts, other: str, theirs: Counts, names: Sequence[str]
) -> pl.DataFrame:
    cells, columns = ordered_pairs(names)
    hits = [(each.both * each.efficiency.round(9))[cells] for each in (ours, theirs)]
    trials = [(each.ideas[:, None] * each.efficiency.round(9))[cells] for each in (ours, theirs)]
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
