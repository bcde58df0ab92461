"""Counts of events and of their pairs, with intervals and exact tests."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from lla.analysis.uncertainty import wilson_interval
from lla.text.ragged import Ints
from lla.text.vectors import Floats, with_values

# A term this small beside the sum so far ends a tail.
_NEGLIGIBLE = 1e-14


@dataclass(frozen=True, eq=False)
class Counts:
    """``both[a, b]`` of ``total`` ideas hold events a and b, so its diagonal is n(A).

    ``low`` and ``high`` bound P(B | A). ``worth`` is the share of a cell's ideas that would give
    as sure a ratio if all were labelled: 1 for a plain count.
    """

    total: int
    both: Ints
    low: Floats
    high: Floats
    worth: Floats

    @property
    def ideas(self) -> Ints:
        """n(A) for each event."""
        return self.both.diagonal()

    @property
    def impacts(self) -> Floats:
        """CI(A, B) = n(A and B) / n(A), or NaN for an event with no ideas."""
        return self.both / np.where(self.ideas > 0, self.ideas, np.nan)[:, None]


def count_pairs(scores: csr_array) -> Counts:
    """Count the rows that hold each pair of events, with Wilson's interval for each ratio.

    >>> count_pairs(csr_array([[1, 1], [1, 0]])).impacts.tolist()
    [[1.0, 0.5], [1.0, 1.0]]
    """
    held = with_values(scores, (scores.data > 0).astype(np.int64))
    both = (held.T @ held).toarray()
    low, high = wilson_interval(both, both.diagonal()[:, None])
    return Counts(scores.shape[0], both, low, high, np.ones(both.shape))


def fisher_test(hits: Floats, first: Floats, second: Floats, total: Floats) -> Floats:
    """Return twice the smaller tail of Fisher's exact test, for many 2 × 2 tables at once.

    ``hits`` is one cell, and ``first`` and ``second`` are the sums of its row and its column.
    The counts need not be whole.

    >>> fisher_test(*np.array([[4.0], [4.0], [4.0], [8.0]])).round(4).tolist()
    [0.0286]
    """
    cells = np.maximum([hits, first - hits, second - hits, total - first - second + hits], 0.0)
    margins = np.array([first, total - first, second, total - second], float)
    log_first = gammaln(margins + 1).sum(axis=0) - gammaln(total + 1) - gammaln(cells + 1).sum(0)
    # Swapping the columns turns a lower tail into an upper one.
    grow, shrink, fall, rise = np.where(hits * total < first * second, cells[[1, 0, 3, 2]], cells)
    tail, term = np.ones(len(hits)), np.ones(len(hits))
    live, step = np.arange(len(hits)), 0
    while len(live):
        left = np.maximum(shrink[live] - step, 0) * np.maximum(fall[live] - step, 0)
        step += 1
        term[live] *= left / ((grow[live] + step) * (rise[live] + step))
        tail[live] += term[live]
        live = live[term[live] > _NEGLIGIBLE * tail[live]]
    return np.minimum(2 * np.exp(log_first) * tail, 1)
