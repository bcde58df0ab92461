"""Counts and intervals when only some rows are labelled.

Counts of events and of their pairs, with intervals and exact tests.

Correct the expected count of each pair of events by the model's errors on labelled ideas.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, Ints, with_values
from lla.bridge.events import Labels
from lla.stats import LEVEL, beta_interval, negative_binomial_regression, wilson_interval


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


# Precision of the normal prior on the trend that all pairs share.
_TREND_PRIOR = 2.0
# The trend follows ln(lift) over this range. A model's high lifts need no further raising.
_TREND_RANGE = (-5, 0.5)
# The prior shape for A without B. The model was fitted to single events, so it is trusted more.
_ALONE_PRIOR = 20.0
_TINY = 1e-9


def alone(pairs: Floats) -> Floats:
    """Return n(A without B), from n(A and B) with n(A) on its diagonal.

    >>> alone(np.array([[34, 18], [18, 67]])).tolist()
    [[0, 16], [49, 0]]
    """
    return np.maximum(pairs.diagonal()[:, None] - pairs, 0)


def corrected(
    expected: Floats, total: float, seen: Floats, foreseen: Floats, shape: float
) -> Floats:
    """Return expected·(seen + a) / (foreseen + a / trend), fitted into each event's own count.

    This is the mean of a Gamma posterior of shape a, whose prior mean is the trend of all pairs.
    A without B is corrected likewise, and the odds ratio of these cells is what is kept.
    ``expected`` is for ``total`` unlabelled ideas, and the other two are for the labelled ones.
    """
    singles = expected.diagonal()
    lift = (expected * total + _TINY) / (np.outer(singles, singles) + _TINY)
    together = expected * (seen + shape) / (foreseen + shape / _trend(seen, foreseen, lift, shape))
    apart = alone(expected) * (alone(seen) + _ALONE_PRIOR) / (alone(foreseen) + _ALONE_PRIOR)
    neither = np.maximum(total - np.add.outer(singles, singles) + together, _TINY)
    odds = together * neither / np.maximum(apart * apart.T, _TINY**2)
    joint = joint_count(np.clip(odds, _TINY, 1 / _TINY), singles, total)
    np.fill_diagonal(joint, singles)
    return joint


def joint_count(odds: Floats, singles: Floats, total: float) -> Floats:
    """Return n(A and B) in the 2 × 2 tables with these odds ratios and margins (Plackett).

    >>> float(joint_count(np.ones((2, 2)), np.array([20.0, 50.0]), 100)[0, 1])
    10.0
    """
    sums, products = np.add.outer(singles, singles), np.outer(singles, singles)
    middle = total + sums * (odds - 1)
    root = np.sqrt(np.maximum(middle**2 - 4 * odds * (odds - 1) * products, 0))
    joint = 2 * odds * products / np.maximum(middle + root, _TINY)
    return np.clip(joint, np.maximum(sums - total, 0), np.minimum.outer(singles, singles))


def _trend(seen: Floats, foreseen: Floats, lift: Floats, shape: float) -> Floats:
    """Fit seen ≈ foreseen·exp(β₀ + β₁·ln lift) over all pairs, by negative binomial regression."""
    design = np.stack([np.ones(lift.shape), np.log(lift).clip(*_TREND_RANGE)], axis=2)
    pairs = np.triu_indices(len(lift), 1)
    weights = negative_binomial_regression(
        design[pairs], seen[pairs], foreseen[pairs], shape, _TREND_PRIOR
    )
    return np.exp(design @ weights)


# The shape a of the Gamma prior on a pair's (true count / expected count). It is worth this many
# ideas: the model knows nothing of pairs, so a few labels must be able to overrule it.
_PAIR_PRIOR = 1.5
# Added to both shapes of the Beta, so that a count of nothing still leaves room.
_ROOM = 0.15


@dataclass(frozen=True, eq=False)
class Guesses:
    """P(event | voter), as ``predicted`` without the voter's own label and ``settled`` with it."""

    predicted: Floats
    settled: Floats
    distinct_index: Ints


@dataclass(frozen=True, eq=False)
class _Unseen:
    """How many unlabelled ideas fall in each cell: a negative binomial, in steps of ``doubt``.

    ``doubt`` is Σ p(1 − p) / Σ p, which is 0 for sure guesses. ``seen`` is the labelled count.
    """

    mean: Floats
    doubt: Floats
    seen: Floats

    @property
    def variance(self) -> Floats:
        return self.doubt * (self.mean + self.mean**2 / (self.seen + _PAIR_PRIOR))

    @property
    def chance_of_none(self) -> Floats:
        shape = self.seen + _PAIR_PRIOR
        return (shape / (shape + self.mean)) ** (shape / np.maximum(self.doubt, _TINY**0.5))


def estimate_pairs(guesses: Guesses, labels: Labels, rows: Flags) -> Counts:
    """Estimate the counts that labelling all of ``rows`` would give.

    Unlabelled ideas are expected to hold a pair Σ P(A)·P(B) times. On the labelled ones that sum
    is e where the truth is o, so it is off by a factor that is Gamma(o + a, e + a / trend). The
    variance of this factor and of the ideas themselves sets the width of a Beta interval.
    """
    chances, known = guesses.settled, rows & labels.given
    held = labels.held[np.flatnonzero(known)]
    # Labelled copies are one test of the model, not many.
    distinct_rows, place, copies = np.unique(
        guesses.distinct_index[known], return_inverse=True, return_counts=True
    )
    seen = (held.T @ held.multiply(1 / copies[place, None]).tocsr()).toarray()
    foreseen = _pair_sums(guesses.predicted[distinct_rows], np.ones(len(distinct_rows)))
    weights = np.bincount(guesses.distinct_index[rows & ~known], minlength=len(chances)).astype(
        float
    )
    expected = _pair_sums(chances, weights)
    together = corrected(expected, weights.sum(), seen, foreseen, _PAIR_PRIOR)

    squares = _pair_sums(chances**2, weights)
    mixed = (chances**2 * weights[:, None]).T @ chances
    squares_alone = squares.diagonal()[:, None] - 2 * mixed + squares
    return _counts(
        int(rows.sum()),
        (held.T @ held).toarray(),
        _Unseen(together, _doubt(squares, expected), seen),
        _Unseen(alone(together), _doubt(squares_alone, alone(expected)), alone(seen)),
    )


def widened(counts: Counts, estimate: Counts) -> Counts:
    """Return plain counts whose intervals also take in those of an estimate."""
    low, high = np.minimum(counts.low, estimate.low), np.maximum(counts.high, estimate.high)
    return replace(counts, low=low, high=high)


def _counts(total: int, counted: Floats, together: _Unseen, apart: _Unseen) -> Counts:
    """Add the unseen ideas to the counted ones, and carry their variance over to the ratio."""
    mean = counted + together.mean
    size = np.maximum(mean.diagonal(), _TINY)[:, None]
    ratio = np.clip(mean / size, 0, 1)
    by_guessing = ((1 - ratio) ** 2 * together.variance + ratio**2 * apart.variance) / size
    # Never surer than a full count would be.
    by_sampling = ratio * (1 - ratio) + _TINY
    worth = by_sampling / np.maximum(by_guessing, by_sampling)
    shapes = ratio * size * worth + _ROOM, (1 - ratio) * size * worth + _ROOM
    low, high = beta_interval(*shapes)
    low[(counted == 0) & (together.chance_of_none > LEVEL / 2)] = 0
    high[(alone(counted) == 0) & (apart.chance_of_none > LEVEL / 2)] = 1
    both = np.where(together.chance_of_none > 0.5, counted, mean.round()).astype(int)
    both = np.minimum(both, np.minimum.outer(both.diagonal(), both.diagonal()))
    return Counts(total, both, low, high, worth)


def _pair_sums(chances: Floats, weights: Floats) -> Floats:
    """Return Σ P(A)·P(B), with Σ P(A) on the diagonal."""
    sums = (chances * weights[:, None]).T @ chances
    np.fill_diagonal(sums, weights @ chances)
    return (sums + sums.T) / 2


def _doubt(squares: Floats, sums: Floats) -> Floats:
    return np.clip(1 - (squares + _TINY) / (sums + _TINY), 0, 1)
