"""Correct the expected count of each pair of events by the model's errors on labelled ideas."""

import numpy as np

from lla.text.vectors import Floats

# Precision of the normal prior on the trend that all pairs share.
_TREND_PRIOR, _TREND_STEPS = 2.0, 30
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
    pairs, weights = np.triu_indices(len(lift), 1), np.zeros(2)
    terms = design[pairs]
    for _ in range(_TREND_STEPS):
        mean = foreseen[pairs] * np.exp(terms @ weights)
        damping = 1 / (1 + mean / shape)
        step = np.linalg.solve(
            (terms.T * mean * damping) @ terms + _TREND_PRIOR * np.eye(2),
            terms.T @ ((seen[pairs] - mean) * damping) - _TREND_PRIOR * weights,
        )
        weights += step / max(np.abs(step).max(), 1)
    return np.exp(design @ weights)
