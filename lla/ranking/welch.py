"""The paper's test: the mean score of the chosen ideas against that of the others."""

import numpy as np

from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats


def compare_means(score: Floats, yes: Flags, rounds: Ints) -> dict[str, float]:
    """Return both means, Welch's t with its p-value, and Cohen's d. What is undefined is NaN.

    t = (m₁ − m₀) / √(s₁²/n₁ + s₀²/n₀), with Satterthwaite's degrees of freedom, and
    d = (m₁ − m₀) / s, with s pooled. Every round must hold both classes. Its means weigh
    n₁n₀ / (n₁ + n₀), and a class of one borrows the variance of its round.

    >>> figures = compare_means(np.array([4, 6, 1, 3]), np.arange(4) < 2, np.zeros(4, int))
    >>> {name: round(figure, 2) for name, figure in figures.items()}
    {'mean_yes': 5.0, 'mean_no': 2.0, 't': 2.12, 'p_value': 0.17, 'effect_size': 2.12}
    """
    from scipy.special import stdtr

    n, mean, squares = (part.reshape(-1, 2) for part in _moments(score, 2 * rounds + yes))
    whole, _, whole_squares = (part[:, None] for part in _moments(score, rounds))
    weight = n.prod(axis=1, keepdims=True) / whole
    weight /= weight.sum()
    mean_no, mean_yes = (weight * mean).sum(axis=0)
    freedom = np.maximum(n - 1, 1)
    errors = weight**2 * np.where(n > 1, squares / freedom, whole_squares / (whole - 1)) / n
    t = p_value = effect = np.nan
    if np.ptp(score) > 0 and errors.sum() > 0:
        t = (mean_yes - mean_no) / np.sqrt(errors.sum())
        p_value = 2 * stdtr(errors.sum() ** 2 / (errors**2 / freedom).sum(), -abs(t))
    elif np.ptp(score) > 0 and mean_yes != mean_no:
        p_value = 0.0
    if np.ptp(score) > 0 and squares.sum() > 0:
        effect = (mean_yes - mean_no) / np.sqrt(squares.sum() / (n - 1).sum())
    names = ("mean_yes", "mean_no", "t", "p_value", "effect_size")
    return dict(zip(names, map(float, (mean_yes, mean_no, t, p_value, effect)), strict=True))


def _moments(values: Floats, cell: Ints) -> tuple[np.ndarray, ...]:
    """Return each cell's size, mean, and sum of squares about that mean."""
    sizes = np.bincount(cell)
    means = np.bincount(cell, values) / sizes
    return sizes, means, np.bincount(cell, (values - means[cell]) ** 2)
