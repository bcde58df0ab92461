"""Counts of events and of their pairs, with intervals and exact tests."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.analysis.uncertainty import wilson_interval
from lla.text.ragged import Ints
from lla.text.vectors import Floats, with_values


@dataclass(frozen=True, eq=False)
class Counts:
    """``both[a, b]`` of ``total`` ideas hold events a and b, so its diagonal is n(A).

    ``low`` and ``high`` bound P(B | A). ``worth`` is the share of a cell's ideas that would give
    as sure a ratio if all were labelled: 1 for a plain count. If ``directed``, each idea has one
    event, and ``both[a, b]`` counts the ideas of a that also touch on b.
    """

    total: int
    both: Ints
    low: Floats
    high: Floats
    worth: Floats
    directed: bool = False

    @property
    def ideas(self) -> Ints:
        """n(A) for each event."""
        return self.both.diagonal()

    @property
    def impacts(self) -> Floats:
        """CI(A, B) = n(A and B) / n(A), or NaN for an event with no ideas."""
        return self.both / np.where(self.ideas > 0, self.ideas, np.nan)[:, None]

    @property
    def margin(self) -> tuple[Ints, Ints]:
        """For each event B, the ideas that hold it and those that could: P(B) is their ratio."""
        if self.directed:
            return self.both.sum(axis=0) - self.ideas, self.ideas.sum() - self.ideas
        return self.ideas, np.full(len(self.both), self.total)

    @property
    def usual(self) -> Floats:
        """P(B) for each event, or NaN where no idea holds it."""
        holders, total = self.margin
        return np.where(holders > 0, holders, np.nan) / np.maximum(total, 1)


def count_pairs(scores: csr_array, mentions: csr_array | None = None) -> Counts:
    """Count the rows that hold each pair of events, with Wilson's interval for each ratio.

    With ``mentions``, a pair is a row's one event and another that it touches on.

    >>> count_pairs(csr_array([[1, 1], [1, 0]])).impacts.tolist()
    [[1.0, 0.5], [1.0, 1.0]]
    """
    held = with_values(scores, (scores.data > 0).astype(np.int64))
    both = (held.T @ (held if mentions is None else held + mentions)).toarray()
    low, high = wilson_interval(both, both.diagonal()[:, None])
    return Counts(scores.shape[0], both, low, high, np.ones(both.shape), mentions is not None)
