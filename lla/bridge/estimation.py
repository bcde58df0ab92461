"""Counts and intervals when only some rows are labelled."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from lla.analysis.uncertainty import LEVEL
from lla.bridge.correction import alone, corrected
from lla.bridge.counting import Counts
from lla.bridge.labels import Labels
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats

# The shape a of the Gamma prior on a pair's (true count / expected count). It is worth this many
# ideas: the model knows nothing of pairs, so a few labels must be able to overrule it.
_PAIR_PRIOR = 1.5
# Added to both shapes of the Beta, so that a count of nothing still leaves room.
_ROOM = 0.15
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Guesses:
    """P(event | voter), as ``predicted`` without the voter's own label and ``settled`` with it."""

    predicted: Floats
    settled: Floats
    speaker: Ints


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
    voters, place, copies = np.unique(
        guesses.speaker[known], return_inverse=True, return_counts=True
    )
    seen = (held.T @ held.multiply(1 / copies[place, None]).tocsr()).toarray()
    foreseen = _pair_sums(guesses.predicted[voters], np.ones(len(voters)))
    weights = np.bincount(guesses.speaker[rows & ~known], minlength=len(chances)).astype(float)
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
    low, high = betaincinv(*shapes, LEVEL / 2), betaincinv(*shapes, 1 - LEVEL / 2)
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
