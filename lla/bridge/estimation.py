"""Counts when only some rows are labelled: the model's expectation, corrected by its errors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from lla.analysis.uncertainty import LEVEL
from lla.bridge.counting import Counts
from lla.bridge.labels import Labels
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats

# The shape a of the Gamma prior on a pair's (true count / expected count). It is worth this many
# ideas: the model knows nothing of pairs, so a few labels must be able to overrule it.
_PAIR_PRIOR = 1.5
# Precision of the normal prior on the trend that all pairs share.
_TREND_PRIOR, _TREND_STEPS = 2.0, 30
# The trend follows ln(lift) over this range. A model's high lifts need no further raising.
_TREND_RANGE = (-5, 0.5)
# Added to both shapes of the Beta, so that a count of nothing still leaves room.
_ROOM = 0.15
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Guesses:
    """P(event | voter), as ``predicted`` without the voter's own label and ``settled`` with it."""

    predicted: Floats
    settled: Floats
    speaker: Ints


def estimate_pairs(guesses: Guesses, labels: Labels, rows: Flags) -> Counts:
    """Estimate the counts that labelling all of ``rows`` would give.

    Unlabelled ideas are expected to hold a pair Σ P(A)·P(B) times. On the labelled ones that sum
    is e where the truth is o, so it is off by a factor that is Gamma(o + a, e + a / trend). The
    variance of this factor and of the ideas themselves sets the width of a Beta interval.
    """
    size, known = len(guesses.settled), rows & labels.given
    held = labels.held[np.flatnonzero(known)]
    counted = (held.T @ held).toarray()
    # Labelled copies are one test of the model, not many.
    voters, place, copies = np.unique(
        guesses.speaker[known], return_inverse=True, return_counts=True
    )
    seen = (held.T @ held.multiply(1 / copies[place, None]).tocsr()).toarray()
    foreseen = _pair_sums(guesses.predicted[voters], np.ones(len(voters)))
    weights = np.bincount(guesses.speaker[rows & ~known], minlength=size).astype(float)
    expected = _pair_sums(guesses.settled, weights)
    singles, others = expected.diagonal(), weights.sum()

    trend = _trend(seen, foreseen, (expected * others + _TINY) / (_outer(singles) + _TINY))
    together = expected * (seen + _PAIR_PRIOR) / (foreseen + _PAIR_PRIOR / trend)
    together = _fit_margins(together, _alone(expected), singles, others)

    # Sure guesses add no doubt: this is Σ p(1 − p) / Σ p for each kind of idea.
    squares = _pair_sums(guesses.settled**2, weights)
    mixed = (guesses.settled**2 * weights[:, None]).T @ guesses.settled
    doubt = 1 - (squares + _TINY) / (expected + _TINY)
    squares_alone = squares.diagonal()[:, None] - 2 * mixed + squares
    doubt_alone = 1 - (squares_alone + _TINY) / (_alone(expected) + _TINY)
    alone = np.maximum(singles[:, None] - together, 0)
    variances = (
        doubt * (together + together**2 / (seen + _PAIR_PRIOR)),
        doubt_alone * (alone + alone**2 / (_alone(seen) + _PAIR_PRIOR)),
    )
    return _counts(int(rows.sum()), counted, together, alone, variances)


def widened(counts: Counts, estimate: Counts) -> Counts:
    """Return plain counts whose intervals also take in those of an estimate."""
    low, high = np.minimum(counts.low, estimate.low), np.maximum(counts.high, estimate.high)
    return replace(counts, low=low, high=high)


def _counts(
    total: int, counted: Floats, together: Floats, alone: Floats, variances: tuple[Floats, Floats]
) -> Counts:
    ideas = counted.diagonal() + (together + alone).diagonal()
    size = np.maximum(ideas, _TINY)[:, None]
    ratio = np.clip((counted + together) / size, 0, 1)
    by_guessing = ((1 - ratio) ** 2 * variances[0] + ratio**2 * variances[1]) / size
    # Never surer than a full count would be.
    by_sampling = ratio * (1 - ratio) + _TINY
    worth = by_sampling / np.maximum(by_guessing, by_sampling)
    shapes = ratio * size * worth + _ROOM, (1 - ratio) * size * worth + _ROOM
    low, high = betaincinv(*shapes, LEVEL / 2), betaincinv(*shapes, 1 - LEVEL / 2)
    low[(counted == 0) & (_chance_of_none(together) > LEVEL / 2)] = 0
    high[(_alone(counted) == 0) & (_chance_of_none(alone) > LEVEL / 2)] = 1
    both = np.round(counted + np.where(_chance_of_none(together) > 0.5, 0, together))
    np.fill_diagonal(both, np.round(ideas))
    both = np.minimum(both, np.minimum.outer(both.diagonal(), both.diagonal()))
    shown = both / np.maximum(both.diagonal(), 1)[:, None]
    return Counts(total, both.astype(int), np.minimum(low, shown), np.maximum(high, shown), worth)


def _trend(seen: Floats, foreseen: Floats, lift: Floats) -> Floats:
    """Fit seen ≈ foreseen·exp(β₀ + β₁·ln lift) over all pairs, by negative binomial regression."""
    design = np.stack([np.ones(lift.shape), np.log(lift).clip(*_TREND_RANGE)], axis=2)
    pairs, weights = np.triu_indices(len(lift), 1), np.zeros(2)
    terms = design[pairs]
    for _ in range(_TREND_STEPS):
        mean = foreseen[pairs] * np.exp(terms @ weights)
        damping = 1 / (1 + mean / _PAIR_PRIOR)
        step = np.linalg.solve(
            (terms.T * mean * damping) @ terms + _TREND_PRIOR * np.eye(2),
            terms.T @ ((seen[pairs] - mean) * damping) - _TREND_PRIOR * weights,
        )
        weights += step / max(np.abs(step).max(), 1)
    return np.exp(design @ weights)


def _fit_margins(together: Floats, alone: Floats, singles: Floats, total: float) -> Floats:
    """Return the joint count of the 2 × 2 table that has these margins and the same odds ratio."""
    sums, products = np.add.outer(singles, singles), _outer(singles)
    neither = np.maximum(total - sums + together, _TINY)
    odds = np.clip(together * neither / np.maximum(alone * alone.T, _TINY**2), _TINY, 1 / _TINY)
    middle = total + sums * (odds - 1)
    root = np.sqrt(np.maximum(middle**2 - 4 * odds * (odds - 1) * products, 0))
    joint = 2 * odds * products / np.maximum(middle + root, _TINY)
    return np.clip(joint, np.maximum(sums - total, 0), np.minimum.outer(singles, singles))


def _pair_sums(chances: Floats, weights: Floats) -> Floats:
    """Return Σ P(A)·P(B), with Σ P(A) on the diagonal."""
    sums = (chances * weights[:, None]).T @ chances
    np.fill_diagonal(sums, weights @ chances)
    return (sums + sums.T) / 2


def _alone(pairs: Floats) -> Floats:
    """Return n(A without B)."""
    return np.maximum(pairs.diagonal()[:, None] - pairs, 0)


def _outer(values: Floats) -> Floats:
    return np.outer(values, values)


def _chance_of_none(mean: Floats) -> Floats:
    return (_PAIR_PRIOR / (_PAIR_PRIOR + mean)) ** _PAIR_PRIOR
