"""Ridge regression with an intercept for each round, for several subsets of the rows at once.

Intervals and tests for shares, and corrections for making many tests.

The tests and intervals that the lenses share. scipy.special loads only when one is used.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from lla.arrays import Floats, Ints, indicator

LEVEL = 0.05
# The normal quantile of a two-sided 95% interval.
Z = 1.959963984540054
# A tail is summed until its terms fall below this part of its first.
_PRECISION = 1e-12
# Two tables whose log chances differ by less than this are equally likely, but for rounding.
_TIE = 1e-7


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
    """Return the smaller tail of Fisher's exact test.

    Of ``total`` ideas, ``holders`` have some trait. A group of ``size`` has ``hits`` of them.
    The counts need not be whole.

    >>> round(float(fisher_p([4], 4, 4, 8)[0]), 4)  # the lady tasting tea: 1 / 70
    0.0143
    """
    table, shape = _oriented(hits, size, holders, total)
    return np.minimum(_upper_tail(table), 1).reshape(shape)


def fisher_test(hits: ArrayLike, size: ArrayLike, holders: ArrayLike, total: ArrayLike) -> Floats:
    """Return Fisher's two-sided p-value: the chance of all tables no likelier than the one seen.

    >>> round(float(fisher_test([6], 8, 7, 13)[0]), 4)
    0.1026
    """
    table, shape = _oriented(hits, size, holders, total)
    step, seen = np.array([[-1], [1], [1], [-1]]), _log_chance(table) + _TIE
    # The chances rise to one mode and fall again, so bisection finds where the other tail starts.
    last = np.floor(np.minimum(table[0], table[3]))
    low, high = np.ones(len(last)), last + 1
    while len(at := np.flatnonzero(low < high)):
        middle = (low[at] + high[at]) // 2
        rarer = _log_chance(table[:, at] + step * middle) <= seen[at]
        high[at[rarer]], low[at[~rarer]] = middle[rarer], middle[~rarer] + 1
    p_values, at = _upper_tail(table), np.flatnonzero(low <= last)
    p_values[at] += _upper_tail((table[:, at] + step * low[at])[[1, 0, 3, 2]])
    return np.minimum(p_values, 1).reshape(shape)


def _oriented(*margins: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """Return the four cells of each table, the first at or above its mean, and their shape."""
    hits, size, holders, total = np.broadcast_arrays(*margins)
    cells = [hits, size - hits, holders - hits, total - size - holders + hits]
    a, b, c, d = (np.maximum(cell, 0.0).ravel() for cell in cells)
    # Swapping the columns turns a lower tail into an upper one.
    return np.where(a * d >= b * c, [a, b, c, d], [b, a, d, c]), hits.shape


def _log_chance(table: Floats) -> Floats:
    """Return the hypergeometric log probability of each table."""
    from scipy.special import gammaln

    a, b, c, d = table
    margins = gammaln(np.array([a + b, c + d, a + c, b + d]) + 1).sum(axis=0)
    return margins - gammaln(np.array([a, b, c, d, a + b + c + d]) + 1).sum(axis=0)


def _upper_tail(table: Floats) -> Floats:
    a, b, c, d = table
    term, tail, left, step = np.ones(len(a)), np.ones(len(a)), np.arange(len(a)), 0
    while len(left):
        term = term * np.maximum(b[left] - step, 0) * np.maximum(c[left] - step, 0)
        step += 1
        term /= (a[left] + step) * (d[left] + step)
        tail[left] += term
        left, term = left[term > _PRECISION], term[term > _PRECISION]
    return np.exp(_log_chance(table)) * tail


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that any false finding at all has at most their level. NaN is no test.

    >>> holm(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.06, nan, 0.06]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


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


# A judgement is mostly noise to a model of text: this is its variance over that of a feature.
PENALTY = 5.0
# Going on from this share of the first residual moves no figure of the ranking.
_TOLERANCE = 1e-3
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Design:
    """The features X = [``sparse``, ``dense``], with a row for each judged idea."""

    sparse: csr_array
    dense: Floats

    def weights(self, pulls: Floats) -> tuple[Floats, Floats]:
        """Return Xᵀ·pulls, in its two parts."""
        return self.sparse.T @ pulls, self.dense.T @ pulls

    def predict(self, pulls: Floats) -> Floats:
        """Return X·Xᵀ·pulls."""
        sparse, dense = self.weights(pulls)
        return self.sparse @ sparse + self.dense @ dense


def fit_ridge(design: Design, target: Floats, rounds: Ints, shares: Floats) -> Floats:
    """Minimise Σ share·(target − X·w − the round's intercept)² + 5·|w|², for each column of shares.

    The answer is each row's pull α, with w = Xᵀα. Conjugate gradients find it without forming XXᵀ.

    >>> design = Design(csr_array([[1.0], [-1.0]]), np.zeros((2, 0)))
    >>> pulls = fit_ridge(design, np.array([8.0, 1.0]), np.zeros(2, int), np.ones((2, 1)))
    >>> design.weights(pulls)[0].round(6).tolist()  # 7 / (2 + 5)
    [[1.0]]
    """
    root, members = np.sqrt(shares), indicator(rounds).T
    totals = np.maximum(members @ shares, np.finfo(float).tiny)

    def centred(values: Floats) -> Floats:
        return root * (values - ((members @ (shares * values)) / totals)[rounds])

    residual = centred(target[:, None])
    solution, direction = np.zeros_like(residual), residual.copy()
    energy = (residual**2).sum(axis=0)
    enough = _TOLERANCE**2 * energy + np.finfo(float).eps
    for _ in range(_MOST_STEPS):
        if not (going := energy > enough).any():
            break
        image = centred(design.predict(root * direction)) + PENALTY * direction
        step = going * energy / np.where(going, (direction * image).sum(axis=0), 1)
        solution += step * direction
        residual -= step * image
        before, energy = energy, (residual**2).sum(axis=0)
        direction = residual + going * energy / np.where(going, before, 1) * direction
    return root * solution
