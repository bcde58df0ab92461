"""The tests and intervals that the lenses share. scipy.special loads only when one is used."""

import numpy as np
from numpy.typing import ArrayLike

from lla.analysis.uncertainty import LEVEL
from lla.text.vectors import Floats


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """Divide, with NaN where there is nothing to divide by.

    >>> ratio([1, 1], [4, 0]).tolist()
    [0.25, nan]
    """
    below = np.asarray(below, float)
    return np.asarray(above, float) / np.where(below > 0, below, np.nan)


def student_p(t: ArrayLike, freedom: ArrayLike) -> Floats:
    """Return the two-sided p-value of Student's t.

    >>> round(float(student_p(2.228, 10)), 3)
    0.05
    """
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -np.abs(t))


def student_reach(freedom: ArrayLike) -> Floats:
    """Return how many standard errors a 95% interval reaches each way; NaN with no freedom.

    >>> round(float(student_reach(10)), 3)
    2.228
    """
    from scipy.special import stdtrit

    return stdtrit(np.where(np.asarray(freedom) > 0, freedom, np.nan), 1 - LEVEL / 2)


def poisson_interval(counts: Floats) -> tuple[Floats, Floats]:
    """Return Garwood's exact 95% interval for the mean behind each count.

    >>> [end.round(2).tolist() for end in poisson_interval(np.array([0.0, 10.0]))]
    [[0.0, 4.8], [3.69, 18.39]]
    """
    from scipy.special import gammaincinv

    values, index = np.unique(counts, return_inverse=True)
    low = np.where(values == 0, 0, gammaincinv(values, LEVEL / 2))
    return low[index], gammaincinv(values + 1, 1 - LEVEL / 2)[index]


def deviance(seen: Floats, expected: Floats) -> Floats:
    """Return each count's Poisson deviance, 2·(n·ln(n / μ) − n + μ).

    >>> deviance(np.array([0.0, 3.0]), np.array([2.0, 3.0])).tolist()
    [4.0, 0.0]
    """
    from scipy.special import kl_div

    return 2 * np.maximum(kl_div(np.maximum(seen, 0), np.maximum(expected, 1e-12)), 0)
