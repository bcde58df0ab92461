"""Test which pairs of events are linked, on evidence that the assigner cannot have made up.

With every row labelled, the test is Fisher's, with Holm's correction. Otherwise two events that are
described alike draw the same ideas for the same words, and would pass it. A raised pair must then
also pass a second test, on labels or on words that are separate for its two events. Its p-value is
the larger of the two (an intersection-union test).
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammainc

from lla.arrays import Flags, Floats, Ints
from lla.bridge.counts import Counts
from lla.bridge.events import EventVectors
from lla.stats import LEVEL, fisher_test, holm
from lla.vectors.lsa import SAMPLE

# Where events exclude each other, up to one pair passes the test of words for every five that fail.
_FAILURES_PER_FALSE_PASS = 5
# Fewer failures than this say too little about the list of events as a whole.
_MANY_FAILURES = 10
# Words make no link where the labels leave more doubt than this, as a two-sided p-value.
_MOST_DOUBT = 0.2
# Far finer than any test needs, and coarser than the rounding of a sum.
_DIGITS = 9

# From about this many labels the sizes of the events are right enough to lean on.
ENOUGH_LABELS = 100
# A pair must show among the labelled ideas. With this many on an event, an impact of 0.15 does so
# 19 times in 20.
_LABELS_PER_EVENT = 20
# Labels are asked for in round numbers, and no more than a person can give in a day or two.
_LABEL_STEP, _MOST_LABELS = 50, 2000


@dataclass(frozen=True, eq=False)
class Wording:
    """The ``vectors`` of ideas and events, and for each counted row its distinct idea."""

    vectors: EventVectors
    distinct_index: Ints


def independence_p(counts: Counts) -> Floats:
    """Test each pair once, on its effective counts, with Holm's correction."""
    sizes = counts.weighted.diagonal()
    holders, total = counts.margin
    some = (sizes > 0) & (counts.ideas < counts.total)
    tested = some[:, None] & (holders > 0) & (holders.round(_DIGITS) < total.round(_DIGITS))
    np.fill_diagonal(tested, False)
    first, second = np.nonzero(tested if counts.directed else np.triu(tested))
    efficiency = np.minimum(counts.efficiency, counts.efficiency.T)[first, second].round(_DIGITS)
    table = counts.weighted[first, second], sizes[first], holders[second], total[second]
    p_values = np.full(counts.both.shape, np.nan)
    p_values[first, second] = holm(fisher_test(*(efficiency * each for each in table)))
    return p_values if counts.directed else np.fmin(p_values, p_values.T)


def link_p(counts: Counts, assigned: Counts, labelled: Counts, wording: Wording) -> Floats:
    """Return each pair's p-value where some rows were assigned by their text.

    ``counts`` are those reported, ``assigned`` counts the assignments, and ``labelled`` the
    labelled rows alone. Labels speak for a pair only if a reader gave both events to some idea.
    Against an estimate that they leave in doubt, words make no link.
    """
    overall = independence_p(counts)
    screen = np.where(assigned.raised, independence_p(assigned), 1)
    holders = assigned.both.sum(axis=0) if assigned.directed else assigned.ideas
    second = _separate_words_p(wording, holders / max(assigned.total, 1), screen < LEVEL)
    # A plain count takes every assignment as true, so only its labelled rows can be a check.
    checked = counts if counts.estimated else labelled
    seen = labelled.both > 0
    doubt = _lift_p(checked)
    if counts.estimated:
        second[doubt > _MOST_DOUBT] = 1
    second = np.where(seen, np.minimum(second, doubt), second)
    by_labels = np.where(seen & checked.raised, independence_p(checked), 1)
    p_values = np.fmin(np.maximum(screen, second), by_labels)
    return np.where(counts.raised & ~np.isnan(overall), p_values, overall)


def labels_needed(counts: Counts) -> int:
    """Return how many random labels give the median event enough ideas to show its links."""
    sizes = counts.ideas[counts.ideas > 0]
    needed = _LABELS_PER_EVENT * counts.total / float(np.median(sizes)) if len(sizes) > 1 else 0.0
    # Each label is also a row less to predict: the finite population correction.
    needed /= 1 + needed / max(counts.total, 1)
    rounded = np.ceil(needed / _LABEL_STEP) * _LABEL_STEP
    return min(int(np.clip(rounded, ENOUGH_LABELS, _MOST_LABELS)), counts.total)


def _lift_p(counts: Counts) -> Floats:
    """Return twice the chance that a pair's lift is 1 or less, from its less sure direction."""
    chance = np.nan_to_num(counts.chance_below(counts.usual), nan=1)
    return np.minimum(2 * np.maximum(chance, chance.T), 1)


def _separate_words_p(wording: Wording, shares: Floats, candidates: Flags) -> Floats:
    """Test whether A's own words and B's own words meet in the same ideas beyond chance.

    Words that both descriptions hold count for neither. The ideas that the rest of a description
    fits best, as many as the event has, are its holders. As in Mantel and Haenszel's test, the
    expected overlap is Σ n(A)·n(B) / n over strata: ideas with none, some and much of the shared
    words. The overlap is tested as a Poisson count, with Holm's correction over the candidates.
    """
    p_values = np.ones(candidates.shape)
    first, second = np.nonzero(np.triu(candidates | candidates.T, 1))
    if not len(first):
        return p_values
    # Distinct ideas are in random order, so the first of them are a sample.
    ideas, copies = np.unique(wording.distinct_index, return_counts=True)
    ideas, copies, events = ideas[:SAMPLE], copies[:SAMPLE], wording.vectors.events
    words = np.unique(events.indices)
    texts, events = wording.vectors.ideas[ideas][:, words].tocsc(), events[:, words]
    seen, expected = np.zeros((2, len(first)))
    for at, (a, b) in enumerate(zip(first, second, strict=True)):
        used, (ours, theirs) = _used_words(events[[a, b]])
        parts = [ours * (theirs == 0), theirs * (ours == 0), np.minimum(ours, theirs)]
        on_a, on_b, shared = (texts[:, used] @ np.column_stack(parts)).round(_DIGITS).T
        of_a, of_b = _best(on_a, shares[a], copies), _best(on_b, shares[b], copies)
        stratum = (shared > 0).astype(int) + _best(shared, max(shares[[a, b]]), copies)
        sizes = [np.bincount(stratum, copies * each) for each in (of_a, of_b, 1)]
        seen[at] = copies[of_a & of_b].sum()
        expected[at] = (sizes[0] * sizes[1] / np.maximum(sizes[2], 1)).sum()
    tested = holm(np.where(seen > 0, gammainc(np.maximum(seen, 1), expected), 1))
    passed, failed = (tested < LEVEL).sum(), (tested >= LEVEL).sum()
    # So few passes among so many failures are what wording alone would give.
    if failed < max(_MANY_FAILURES, _FAILURES_PER_FALSE_PASS * passed):
        p_values[first, second] = p_values[second, first] = tested
    return p_values


def _used_words(events: csr_array) -> tuple[Ints, Floats]:
    used = np.unique(events.indices)
    return used, events[:, used].toarray()


def _best(scores: Floats, share: float, copies: Ints) -> Flags:
    """Mark the highest scores above 0 that make up a share of the rows, with their ties.

    >>> _best(np.array([0.2, 0.0, 0.7, 0.4]), 0.5, np.ones(4, int)).tolist()
    [False, False, True, True]
    """
    order = np.flatnonzero(scores > 0)
    order = order[np.argsort(-scores[order])]
    taken = np.searchsorted(copies[order].cumsum(), round(share * copies.sum())) + 1
    return scores >= scores[order[:taken]].min(initial=np.inf)
