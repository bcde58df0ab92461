"""`cross_impact` and `count_impacts`: events → assignments → counts → `CrossImpact`.

The impact of A on B is CI(A, B) = n(A and B) / n(A) (Thorleuchter and Van den Poel, 2013). Their
compared cross impact is a matrix for each group, with Fisher's test of the cells that differ.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_choice, check_count
from lla.arrays import Flags, Floats
from lla.bridge.codes import METHODS, Assignment, assign_codes, assign_themes, rows_to_label
from lla.bridge.coding import debiased, picked_rows
from lla.bridge.counts import Counts, count_pairs, estimate_pairs, widened
from lla.bridge.events import (
    LABEL_COLUMNS,
    Events,
    Labels,
    as_lists,
    event_vectors,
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
from lla.bridge.links import ENOUGH_LABELS, Wording, independence_p, labels_needed, link_p
from lla.bridge.result import (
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

# One side of a comparison: the counts of its rows, and those with each person once.
_Side = tuple[Counts, Counts]


@dataclass(frozen=True, eq=False)
class _Rows:
    """Each row's events and survey weight. ``wording`` is None if every active row is labelled.

    ``picked`` marks the rows whose labels are no part of a random sample. Of the active rows,
    only the ``people`` take part in tests, so that a campaign or one author is no evidence.
    """

    active: Flags
    assignment: Assignment
    labels: Labels
    weights: Floats
    wording: Wording | None
    picked: Flags
    people: Flags

    def count(self, kept: Flags) -> tuple[Counts, Counts]:
        """Return the counts to report and those of the assignments, for some of the active rows."""
        at, rows = np.flatnonzero(self.active)[kept], self.active.copy()
        rows[self.active] = kept
        mentions, predictions = self.assignment.mentions, self.assignment.predictions
        scores, weights = self.assignment.scores[at], self.weights[at]
        plain = count_pairs(scores, None if mentions is None else mentions[at], weights)
        if predictions is None or self.labels.given[at].all():
            return plain, plain
        estimate = estimate_pairs(predictions, self.labels, rows, self.weights, self.picked)
        # With no label to correct it, the estimate only serves to say how unsure the count is.
        return estimate if self.labels.given.any() else widened(plain, estimate), plain

    def measure(self, kept: Flags) -> tuple[_Side, Counts, Floats]:
        """Return some rows' counts, those of their assignments, and the p-value of each pair.

        The tests take each person once, and the intervals reach as far as they would then.
        """
        counts, assigned = self.count(kept)
        if self.people[kept].all():
            return (counts, counts), assigned, self._test(kept, counts, assigned)
        once, assigned_once = self.count(kept & self.people)
        # A campaign can turn a pair round, and the test would then vouch for the wrong side.
        turned = (once.raised != counts.raised) & ~np.eye(len(once.both), dtype=bool)
        p_values = np.where(turned, 1, self._test(kept & self.people, once, assigned_once))
        return (widened(counts, once), once), assigned, p_values

    def _test(self, kept: Flags, counts: Counts, assigned: Counts) -> Floats:
        at = np.flatnonzero(self.active)[kept]
        known = at[self.labels.given[at]]
        if self.wording is None or len(known) == len(at):
            return independence_p(counts)
        known = known[~self.picked[known]]
        labelled = count_pairs(self.labels.held[known], weights=self.weights[known])
        wording = replace(self.wording, distinct_index=self.wording.distinct_index[at])
        return link_p(counts, assigned, labelled, wording)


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
    wording = None
    if not labels.given[active].all():
        vectors = assignment.vectors or event_vectors(analysis, chosen)
        wording = Wording(vectors, analysis.corpus.distinct_index)
    picked = picked_rows(analysis, labels)
    if picked.any() and (predictions := assignment.predictions) is not None:
        assignment = replace(assignment, predictions=debiased(analysis, predictions, labels))
    people = _one_row_a_person(analysis, labels, groups)
    rows = _Rows(active, assignment, labels, analysis.weights, wording, picked, people)
    result = _tabulate(texts, chosen, rows, groups, method, threshold)
    wanted = max(result.labels_needed - result.labelled, ENOUGH_LABELS)
    return replace(
        result,
        theme_events=map_themes(analysis, assignment.scores, chosen.names),
        to_label=rows_to_label(analysis, labels, wanted),
        weighted=analysis.options.weight is not None,
        notes=(*chosen.notes, *notes),
    )


def _one_row_a_person(analysis: Analysis, labels: Labels, groups: Groups | None) -> Flags:
    """Mark one active row of each campaign and author: labelled if any, and never by row order."""
    corpus = analysis.corpus
    rows = np.flatnonzero(corpus.active)
    kept = np.ones(len(rows), bool)
    for cluster in (corpus.person, corpus.authors):
        if cluster is None:
            continue
        own = cluster[rows] + 1
        places = np.flatnonzero(kept & (own > 0) & (np.bincount(own, kept)[own] > 1))
        at = rows[places]
        keys = (
            np.zeros(len(at)) if groups is None else groups.index[places],
            labels.held[at] @ np.sqrt(np.arange(labels.held.shape[1]) + np.pi),
            analysis.weights[at],
            corpus.distinct_index[at],
            ~labels.given[at],
        )
        places = places[np.lexsort(keys)]
        kept[np.delete(places, np.unique(own[places], return_index=True)[1])] = False
    return kept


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
    weights, assignment = np.ones(len(ideas)), Assignment(labels.held)
    rows = _Rows(active, assignment, labels, weights, None, picked=~active, people=active)
    return _tabulate(ideas.select("id"), chosen, rows, groups, "known", threshold)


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
    events: Events,
    rows: _Rows,
    groups: Groups | None,
    method: str,
    threshold: float,
) -> CrossImpact:
    """Count the active rows, and each group of them. ``groups`` covers those rows alone."""
    assignment, labels, names = rows.assignment, rows.labels, events.names
    mentions, everyone = assignment.mentions, np.ones(rows.active.sum(), bool)
    (counts, _), assigned, p_values = rows.measure(everyone)
    impacts = impact_table(counts, p_values, names, threshold)
    described = pl.Series("description", events.descriptions)
    # Without enough labels, groups can differ in a pair by their wording alone.
    checked = labels.given.sum() >= min(ENOUGH_LABELS, counts.total)
    compared = checked | counts.raised & (p_values < LEVEL)
    by_group = _compare_groups(groups, rows, compared, names, threshold) if groups else (None, None)
    return CrossImpact(
        impacts,
        event_table(counts, names, impacts).with_columns(described),
        assignment_table(assignment.scores, texts["id"], names, labels.given),
        texts.filter(rows.active),
        method,
        threshold,
        counts.total,
        int(labels.given.sum()),
        rank_curve=assignment.curve,
        group_impacts=by_group[0],
        differences=by_group[1],
        labels_needed=labels_needed(counts),
        counted=assigned if counts.estimated else None,
        notes=events.notes,
        mentions=None
        if mentions is None
        else assignment_table(mentions, texts["id"], names, labels.given)["id", "event"],
    )


def _compare_groups(
    groups: Groups, rows: _Rows, compared: Flags, names: Sequence[str], threshold: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each group's impacts, and each group's P(B | A) against that of the others.

    Two groups make one comparison. Holm's correction runs over all cells of all comparisons.
    A pair that is not to be ``compared`` has a p-value of 1.
    """
    members = {group: groups.index == place for place, group in enumerate(groups.names)}
    sides, impacts = {}, []
    for group, kept in members.items():
        sides[group], _, p_values = rows.measure(kept)
        table = impact_table(sides[group][0], p_values, names, threshold)
        impacts.append(table.select(pl.lit(group).alias("group"), pl.all()))
    if len(members) == 2:
        first, second = members
        table = _differences(first, sides[first], second, sides[second], compared, names)
    else:
        tables = []
        for group, kept in members.items():
            others = (groups.index >= 0) & ~kept
            counts = rows.count(others)[0]
            once = others & rows.people
            rest = counts, counts if (once == others).all() else rows.count(once)[0]
            tables.append(_differences(group, sides[group], _REST, rest, compared, names))
        table = pl.concat(tables)
    table = table.sort("p_value", maintain_order=True)
    adjusted = holm(table["p_value"].to_numpy())
    return pl.concat(impacts), table.with_columns(p_value=adjusted, significant=adjusted < LEVEL)


def _differences(
    group: str, first: _Side, other: str, second: _Side, compared: Flags, names: Sequence[str]
) -> pl.DataFrame:
    cells, columns = ordered_pairs(names)
    (ours, theirs), people = zip(first, second, strict=True)
    hits = [(each.weighted * each.efficiency.round(9))[cells] for each in people]
    trials = [
        (each.weighted.diagonal()[:, None] * each.efficiency.round(9))[cells] for each in people
    ]
    compared = compared & (
        (ours.impacts > theirs.impacts) == (people[0].impacts > people[1].impacts)
    )
    p_values = fisher_test(hits[0], trials[0], hits[0] + hits[1], trials[0] + trials[1])
    table = {
        "group": pl.repeat(group, len(hits[0]), eager=True),
        "other": pl.repeat(other, len(hits[0]), eager=True),
        **columns,
        "probability": ours.impacts[cells],
        "other_probability": theirs.impacts[cells],
        "difference": (ours.impacts - theirs.impacts)[cells],
        "given_ideas": ours.ideas[cells[0]],
        "other_given_ideas": theirs.ideas[cells[0]],
        "p_value": np.where(compared[cells], p_values, 1),
    }
    return pl.DataFrame(table).filter(pl.col("difference").is_not_nan())
