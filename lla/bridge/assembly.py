"""From an assignment to a result."""

from numbers import Real

import numpy as np
import polars as pl

from lla.bridge.assignment import Assignment
from lla.bridge.counting import Counts, count_pairs
from lla.bridge.estimation import estimate_pairs, widened
from lla.bridge.events import Events
from lla.bridge.groups import Groups, compare_groups
from lla.bridge.labels import Labels
from lla.bridge.result import CrossImpact
from lla.bridge.tables import assignment_table, event_table, impact_table
from lla.errors import LlaError
from lla.io.messages import quoted
from lla.text.ragged import Flags


def check_threshold(threshold: object) -> float:
    """Return the threshold if it is a probability."""
    if (
        isinstance(threshold, Real)
        and not isinstance(threshold, bool)
        and 0 <= float(threshold) <= 1
    ):
        return float(threshold)
    raise LlaError(f"threshold is {quoted(threshold)}. Give a number from 0 to 1.")


def tabulate(
    texts: pl.DataFrame,
    active: Flags,
    events: Events,
    assignment: Assignment,
    labels: Labels,
    groups: Groups | None,
    method: str,
    threshold: float,
) -> CrossImpact:
    """Count the active rows, and each group of them."""
    mentions = assignment.mentions

    def count(rows: Flags) -> Counts:
        at = np.flatnonzero(rows)
        plain = count_pairs(assignment.scores[at], None if mentions is None else mentions[at])
        if assignment.guesses is None or labels.given[rows].all():
            return plain
        estimate = estimate_pairs(assignment.guesses, labels, rows)
        # With no label to correct it, the estimate only serves to say how unsure the count is.
        return estimate if labels.given.any() else widened(plain, estimate)

    counts, names = count(active), events.names
    impacts = impact_table(counts, names, threshold)
    described = pl.Series("description", events.descriptions)
    compared = compare_groups(groups, count, names, threshold) if groups else (None, None)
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
