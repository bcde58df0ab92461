"""Intervals for shares, and corrections for making many tests."""

import numpy as np
from numpy.typing import ArrayLike

from lla.text.vectors import Floats

LEVEL = 0.05
# The normal quantile of a two-sided 95% interval.
Z = 1.959963984540054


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


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that any false finding at all has at most their level. NaN is no test.

    >>> holm(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.06, nan, 0.06]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
