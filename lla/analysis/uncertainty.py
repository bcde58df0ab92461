"""Intervals and tests for shares, and corrections for making many tests."""

import numpy as np
from numpy.typing import ArrayLike

from lla.text.vectors import Floats

LEVEL = 0.05
# The normal quantile of a two-sided 95% interval.
Z = 1.959963984540054
# A tail is summed until its terms fall below this part of its first.
_PRECISION = 1e-12


def wilson_interval(hits: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """Return Wilson's 95% interval for hits / trials. With no trial it runs from 0 to 1.

    >>> [round(float(end), 3) for end in wilson_interval(8, 10)]
    [0.49, 0.943]
    """
    hits, trials = np.asarray(hits, float), np.asarray(trials, float)
    variance = hits * (trials - hits) / np.where(trials > 0, trials, 1)
    centre, reach = hits + Z**2 / 2, Z * np.sqrt(np.maximum(variance, 0) + Z**2 / 4)
    low, high = (centre - reach) / (trials + Z**2), (centre + reach) / (trials + Z**2)
    return np.where(hits > 0, low, 0.0), np.where(hits < trials, high, 1.0)


def fisher_p(hits: ArrayLike, size: ArrayLike, holders: ArrayLike, total: ArrayLike) -> Floats:
    """Return the smaller tail of Fisher's exact test. `fisher_test` doubles it.

    Of ``total`` ideas, ``holders`` have some trait. A group of ``size`` has ``hits`` of them.
    The counts need not be whole.

    >>> round(float(fisher_p([4], 4, 4, 8)[0]), 4)  # the lady tasting tea: 1 / 70
    0.0143
    """
    from scipy.special import gammaln

    hits, size, holders, total = np.broadcast_arrays(hits, size, holders, total)
    cells = [hits, size - hits, holders - hits, total - size - holders + hits]
    a, b, c, d = (np.maximum(cell, 0.0).ravel() for cell in cells)
    # Swapping the columns turns a lower tail into an upper one.
    a, b, c, d = np.where(a * d >= b * c, [a, b, c, d], [b, a, d, c])
    margins = gammaln(np.array([a + b, c + d, a + c, b + d]) + 1).sum(axis=0)
    chance = np.exp(margins - gammaln(np.array([a, b, c, d, a + b + c + d]) + 1).sum(axis=0))
    term, tail, left, step = np.ones(len(a)), np.ones(len(a)), np.arange(len(a)), 0
    while len(left):
        term = term * np.maximum(b[left] - step, 0) * np.maximum(c[left] - step, 0)
        step += 1
        term /= (a[left] + step) * (d[left] + step)
        tail[left] += term
        left, term = left[term > _PRECISION], term[term > _PRECISION]
    return np.minimum(chance * tail, 1).reshape(hits.shape)


def fisher_test(hits: ArrayLike, size: ArrayLike, holders: ArrayLike, total: ArrayLike) -> Floats:
    """Return the two-sided p-value of Fisher's exact test: twice the smaller tail."""
    return np.minimum(2 * fisher_p(hits, size, holders, total), 1)


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that any false finding at all has at most their level. NaN is no test.

    >>> holm(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.06, nan, 0.06]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
