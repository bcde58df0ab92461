"""Every interval, test and solver that the results rest on. Arrays go in, and arrays come out.

- Intervals, at 95%: Wilson's, Garwood's, Student's and the Beta's.
- Tests: Fisher's exact, Welch's, a correlation's and Clark and West's, with Holm's correction.
- Solvers: ridge regression by conjugate gradients or from a kernel, and logistic and negative
  binomial regression by Newton's method.

Counts may be sums of weights, and so need not be whole. scipy.special is slow to import, so it
loads only in the functions that use it.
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

# A judgement is mostly noise to a model of text: this is its variance over that of a feature.
PENALTY = 5.0
# Going on from this share of the first residual moves no figure of the ranking.
_RIDGE_TOLERANCE = 1e-3
# A bound on the cost, should conjugate gradients stall.
_MOST_RIDGE_STEPS = 200

# A spread or a step below this is rounding.
_NEGLIGIBLE = 1e-9
# The mean of fewer values than this is too far from normal for Welch's test.
_LEAST_TESTED = 5
# Newton's method converges in about ten steps, so this only bounds the cost of a degenerate fit.
_MOST_NEWTON_STEPS = 50
# A smaller step in the weights of `pooled_logistic` moves no probability that is shown.
_POOLED_TOLERANCE = 1e-6


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """Divide, with NaN where there is nothing to divide by.

    >>> ratio([1, 1], [4, 0]).tolist()
    [0.25, nan]
    """
    below = np.asarray(below, float)
    return np.asarray(above, float) / np.where(below > 0, below, np.nan)


def round_sums(sums: ArrayLike) -> Floats:
    """Round off the last digits of sums, which depend on the order of the rows."""
    return np.round(np.asarray(sums, float), 7)


def effective_size(sums: ArrayLike, squares: ArrayLike) -> Floats:
    """Return Kish's effective sample size (Σw)² / Σw², from those two sums. With no weight it is 0.

    A weighted share p is about as precise as p·n hits in so many trials n. Kish (1965).

    >>> float(effective_size(1 + 1 + 4, 1 + 1 + 16))
    2.0
    """
    return round_sums(np.asarray(sums) * effective_scale(sums, squares))


def effective_scale(sums: ArrayLike, squares: ArrayLike) -> Floats:
    """Return Σw / Σw², the factor that turns a sample's weighted counts into effective ones."""
    return np.nan_to_num(ratio(sums, squares))


def standardised(values: Floats) -> Floats:
    """Return z, with mean 0 and deviation 1 in each column. A constant column becomes 0.

    >>> standardised(np.array([[1.0, 5.0], [3.0, 5.0]])).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    centred = values - values.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    centred /= np.where(spread > _NEGLIGIBLE, spread, np.inf)
    return centred


def wilson_interval(hits: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """Return Wilson's 95% interval for hits / trials. With no trial it runs from 0 to 1.

    >>> [round(float(end), 3) for end in wilson_interval(8, 10)]
    [0.49, 0.943]
    """
    hits, trials = np.asarray(hits, float), np.asarray(trials, float)
    variance = hits * (trials - hits) / np.where(trials > 0, trials, 1)
    centre, margin = hits + Z**2 / 2, Z * np.sqrt(np.maximum(variance, 0) + Z**2 / 4)
    low, high = (centre - margin) / (trials + Z**2), (centre + margin) / (trials + Z**2)
    return np.where(hits > 0, low, 0.0), np.where(hits < trials, high, 1.0)


def share_interval(shares: ArrayLike, size: ArrayLike) -> tuple[Floats, Floats]:
    """Return the span of Wilson's intervals for several estimates of a share, on the first axis.

    The share of the rows and that of the people differ where a few people wrote many rows.

    >>> [round(float(end), 2) for end in share_interval([0.8, 0.5], 10)]
    [0.24, 0.94]
    """
    low, high = wilson_interval(np.nan_to_num(shares) * size, size)
    return low.min(axis=0), high.max(axis=0)


def poisson_interval(counts: Floats) -> tuple[Floats, Floats]:
    """Return Garwood's exact 95% interval for the mean behind each count.

    >>> [end.round(2).tolist() for end in poisson_interval(np.array([0.0, 10.0]))]
    [[0.0, 4.8], [3.69, 18.39]]
    """
    from scipy.special import gammaincinv

    values, index = np.unique(counts, return_inverse=True)
    low = np.where(values == 0, 0, gammaincinv(values, LEVEL / 2))
    return low[index], gammaincinv(values + 1, 1 - LEVEL / 2)[index]


def beta_interval(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Return the central 95% of the Beta distribution with the shapes a and b.

    >>> [round(float(end[0]), 3) for end in beta_interval(np.ones(1), np.ones(1))]
    [0.025, 0.975]
    """
    from scipy.special import betaincinv

    return betaincinv(a, b, LEVEL / 2), betaincinv(a, b, 1 - LEVEL / 2)


def student_quantile(freedom: ArrayLike) -> Floats:
    """Return how many standard errors a 95% interval reaches each way; NaN with no freedom.

    >>> round(float(student_quantile(10)), 3)
    2.228
    """
    from scipy.special import stdtrit

    return stdtrit(np.where(np.asarray(freedom) > 0, freedom, np.nan), 1 - LEVEL / 2)


def student_p(t: ArrayLike, freedom: ArrayLike) -> Floats:
    """Return the two-sided p-value of Student's t.

    >>> round(float(student_p(2.228, 10)), 3)
    0.05
    """
    from scipy.special import stdtr

    return 2 * stdtr(freedom, -np.abs(t))


def correlation_p(r: ArrayLike, freedom: ArrayLike) -> Floats:
    """Return the two-sided p-value of a correlation, from t = r·√(freedom / (1 − r²)).

    >>> round(float(correlation_p(0.576, 10)), 3)
    0.05
    """
    r = np.asarray(r, float)
    return student_p(r * np.sqrt(np.asarray(freedom) / np.maximum(1 - r**2, 1e-12)), freedom)


def welch_test(difference: ArrayLike, variances: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Return Welch's t = difference / √Σv, and its two-sided p-value.

    Along their first axis, ``variances`` and ``freedom`` have each mean's squared standard error v
    and degrees of freedom f. The test has Satterthwaite's (Σv)² / Σ(v² / f).

    >>> [round(float(x), 2) for x in welch_test(3, np.ones(2), np.ones(2))]
    [2.12, 0.17]
    """
    variance = variances.sum(axis=0)
    t = np.asarray(difference) / np.sqrt(variance)
    return t, student_p(t, variance**2 / ratio(variances**2, freedom).sum(axis=0))


def means_against_rest(
    values: Floats,
    weights: Floats,
    cell: Ints,
    size: int,
    survey: Floats | float = 1.0,
    rest: Floats | None = None,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each cell's weighted mean, its 95% margin, and Welch's t and p against all the rest.

    A row whose ``cell`` is -1 is only among the rest. No variance is taken to be below the pooled
    one: a few values that are all 0 are not certain to average 0. ``weights`` are frequencies, and
    with ``survey`` weights each side counts at its effective size. ``rest`` has the rows'
    frequencies when they are among the rest, if those differ.

    >>> values, cell = np.array([4.0, 6, 1, 3]), np.array([0, 0, 1, 1])
    >>> mean, _, t, _ = means_against_rest(values, np.ones(4), cell, 2)
    >>> mean.tolist(), t.round(2).tolist()
    ([5.0, 2.0], [2.12, -2.12])
    """
    terms = (survey, 1.0, values, values**2)
    own, others = (
        np.array([np.bincount(cell + 1, part * survey * each, size + 1) for each in terms])
        for part in (weights, weights if rest is None else rest)
    )
    second, *sides = np.stack([own, others.sum(axis=1, keepdims=True) - others], axis=1)
    n, sums, squares = round_sums(np.array(sides) * effective_scale(sides[0], second))
    mean = ratio(sums, n)
    spread = np.maximum(squares - np.nan_to_num(mean) * sums, 0)
    pooled = ratio(spread[0].sum(), np.maximum(n[0] - 1, 0).sum())
    # The floor lets two groups differ that each agree perfectly.
    variances = ratio(np.maximum(np.fmax(ratio(spread, n - 1), pooled), 1e-12), n)
    t, p_values = welch_test(mean[0] - mean[1], variances, n - 1)
    p_values[n.min(axis=0) < _LEAST_TESTED] = np.nan
    margin = student_quantile(np.floor(n[0]) - 1) * np.sqrt(variances[0])
    return mean[0, 1:], margin[1:], t[1:], p_values[1:]


def clark_west_p(values: Floats, small: Floats, large: Floats) -> float:
    """Test whether a ``large`` model's forecasts beat those of a ``small`` one that it contains.

    It is a one-sided t-test of (y − small)² − (y − large)² + (large − small)², whose last term
    allows for the noise of the extra parameters. Clark and West (2007).
    """
    errors = (values - small) ** 2
    gain = errors - (values - large) ** 2 + (large - small) ** 2
    t = gain.mean() / max(gain.std(ddof=1) / np.sqrt(len(gain)), 1e-12 * errors.mean(), 1e-300)
    tail = float(student_p(t, len(gain) - 1)) / 2
    return tail if t > 0 else 1 - tail


def fisher_tail(hits: ArrayLike, size: ArrayLike, holders: ArrayLike, total: ArrayLike) -> Floats:
    """Return the smaller tail of Fisher's exact test.

    Of ``total`` ideas, ``holders`` have some trait. A group of ``size`` has ``hits`` of them.
    The counts need not be whole.

    >>> round(float(fisher_tail([4], 4, 4, 8)[0]), 4)  # the lady tasting tea: 1 / 70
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
    step, seen = np.array([[-1], [1], [1], [-1]]), _log_probability(table) + _TIE
    # The chances rise to one mode and fall again, so bisection finds where the other tail starts.
    last = np.floor(np.minimum(table[0], table[3]))
    low, high = np.ones(len(last)), last + 1
    while len(at := np.flatnonzero(low < high)):
        middle = (low[at] + high[at]) // 2
        rarer = _log_probability(table[:, at] + step * middle) <= seen[at]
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


def _log_probability(table: Floats) -> Floats:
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
    return np.exp(_log_probability(table)) * tail


def holm(p_values: Floats) -> Floats:
    """Adjust p-values so that any false finding at all has at most their level. NaN is no test.

    >>> holm(np.array([0.01, 0.04, np.nan, 0.03])).tolist()
    [0.03, 0.06, nan, 0.06]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def holm_by_group(p_values: Floats) -> Floats:
    """Apply Holm's correction to a table with a column a group. Two groups make only one test.

    >>> holm_by_group(np.array([[0.01, 0.01], [0.2, 0.2]])).tolist()
    [[0.02, 0.02], [0.2, 0.2]]
    """
    if p_values.shape[1] == 2:
        return np.repeat(holm(p_values.max(axis=1))[:, None], 2, axis=1)
    return holm(p_values.ravel()).reshape(p_values.shape)


def intraclass_correlation(cell: Ints, share: Floats, trials: Floats, weight: Floats) -> float:
    """Estimate ρ by moments: Var(share) = p(1 − p)(ρ + (1 − ρ) / n) inside a cell.

    Each share is out of n ``trials``.
    """
    sizes = np.bincount(cell, weight)
    mean = np.nan_to_num(ratio(np.bincount(cell, weight * share), sizes))[cell]
    variance = weight * mean * (1 - mean) * (1 - 1 / np.maximum(sizes[cell], 1))
    chance = variance @ (1 / np.maximum(trials, 1))
    if variance.sum() - chance < _NEGLIGIBLE:
        return 1.0
    return float(np.clip((weight @ (share - mean) ** 2 - chance) / (variance.sum() - chance), 0, 1))


def poisson_deviance(seen: Floats, expected: Floats) -> Floats:
    """Return each count's Poisson deviance, 2·(n·ln(n / μ) − n + μ).

    >>> poisson_deviance(np.array([0.0, 3.0]), np.array([2.0, 3.0])).tolist()
    [4.0, 0.0]
    """
    from scipy.special import kl_div

    return 2 * np.maximum(kl_div(np.maximum(seen, 0), np.maximum(expected, 1e-12)), 0)


def binomial_deviance(hits: Floats, trials: Floats, share: Floats) -> Floats:
    """Return each count's binomial deviance: the Poisson ones of its hits and of its misses."""
    misses = poisson_deviance(trials - hits, trials * (1 - share))
    return poisson_deviance(hits, trials * share) + misses


@dataclass(frozen=True, eq=False)
class Design:
    """The features X = [``sparse``, ``dense``], with a row for each judged idea."""

    sparse: csr_array
    dense: Floats

    def weights(self, dual: Floats) -> tuple[Floats, Floats]:
        """Return Xᵀ·dual, in its two parts."""
        return self.sparse.T @ dual, self.dense.T @ dual

    def predict(self, dual: Floats) -> Floats:
        """Return X·Xᵀ·dual."""
        sparse, dense = self.weights(dual)
        return self.sparse @ sparse + self.dense @ dense


def fit_ridge(design: Design, target: Floats, rounds: Ints, shares: Floats) -> Floats:
    """Minimise Σ share·(target − X·w − the round's intercept)² + 5·|w|², for each column of shares.

    The answer is each row's dual coefficient α, with w = Xᵀα. Conjugate gradients find it without
    forming XXᵀ.

    >>> design = Design(csr_array([[1.0], [-1.0]]), np.zeros((2, 0)))
    >>> dual = fit_ridge(design, np.array([8.0, 1.0]), np.zeros(2, int), np.ones((2, 1)))
    >>> design.weights(dual)[0].round(6).tolist()  # 7 / (2 + 5)
    [[1.0]]
    """
    root, members = np.sqrt(shares), indicator(rounds).T
    totals = np.maximum(members @ shares, np.finfo(float).tiny)

    def centred(values: Floats) -> Floats:
        return root * (values - ((members @ (shares * values)) / totals)[rounds])

    residual = centred(target[:, None])
    solution, direction = np.zeros_like(residual), residual.copy()
    energy = (residual**2).sum(axis=0)
    enough = _RIDGE_TOLERANCE**2 * energy + np.finfo(float).eps
    for _ in range(_MOST_RIDGE_STEPS):
        if not (going := energy > enough).any():
            break
        image = centred(design.predict(root * direction)) + PENALTY * direction
        step = going * energy / np.where(going, (direction * image).sum(axis=0), 1)
        solution += step * direction
        residual -= step * image
        before, energy = energy, (residual**2).sum(axis=0)
        direction = residual + going * energy / np.where(going, before, 1) * direction
    return root * solution


def kernel_ridge(kernel: Floats, target: Floats, penalty: Floats | float) -> tuple[Floats, Floats]:
    """Return the dual coefficients α = Hy, with H = (K + λI)⁻¹, and the leave-one-out values.

    The value that the other rows predict for row i is yᵢ − αᵢ / Hᵢᵢ.

    >>> kernel_ridge(np.ones((2, 2)), np.array([[4.0], [2.0]]), 1)[1].round(6).tolist()
    [[1.0], [2.0]]
    """
    inverse = np.linalg.inv(kernel + penalty * np.eye(len(kernel)))
    dual = inverse @ target
    return dual, target - dual / inverse.diagonal()[:, None]


def logistic_slopes(hits: Floats, trials: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Fit logit(hits / trials) = a + b·x to each column. Return b and the fitted shares."""
    intercept = np.log(hits.sum(0) / (trials - hits).sum(0))
    slope = np.zeros(len(intercept))
    for _ in range(_MOST_NEWTON_STEPS):
        share = 1 / (1 + np.exp(-np.clip(intercept + slope * x, -30, 30)))
        weight, residual = trials * share * (1 - share), hits - trials * share
        centre = (weight * x).sum(0) / weight.sum(0)
        turn = (residual * (x - centre)).sum(0) / (weight * (x - centre) ** 2).sum(0)
        shift = residual.sum(0) / weight.sum(0) - turn * centre
        length = np.abs(shift + turn * x).max(0)
        if length.max() < _NEGLIGIBLE:
            break
        # A full step from far away can overshoot, so no logit moves by more than 3.
        damping = 3 / np.maximum(length, 3)
        intercept, slope = intercept + damping * shift, slope + damping * turn
    return slope, share


def pooled_logistic(
    features: Floats, labels: Floats, start: Floats, shared_precision: float, own_precision: Floats
) -> Floats:
    """Fit logit P(class k | i) = features[k, i]·(shared + own[k]), and return shared + own.

    Normal priors hold ``shared`` near ``start`` and ``own`` near 0, so a rare class keeps close to
    the shared weights. Each Newton step solves for those first, by the Schur complement.
    """
    from scipy.special import expit

    classes, _, width = features.shape
    shared, own = start.copy(), np.zeros((classes, width))
    for _ in range(_MOST_NEWTON_STEPS):
        fitted = expit(np.einsum("kif,kf->ki", features, shared + own))
        gradient = np.einsum("kif,ki->kf", features, labels - fitted)
        hessian = (features * (fitted * (1 - fitted))[..., None]).transpose(0, 2, 1) @ features
        inverse = np.linalg.inv(hessian + np.diag(own_precision))
        own_gradient = (gradient - own_precision * own)[..., None]
        reduced = (gradient - (hessian @ inverse @ own_gradient)[..., 0]).sum(axis=0)
        step = np.linalg.solve(
            shared_precision * np.eye(width) + (hessian - hessian @ inverse @ hessian).sum(axis=0),
            reduced - shared_precision * (shared - start),
        )
        own_step = (inverse @ (own_gradient - (hessian @ step)[..., None]))[..., 0]
        # A long step would leap over the optimum, where the curvature differs.
        length = np.abs(step + own_step).max()
        shared, own = shared + step / max(length, 1), own + own_step / max(length, 1)
        if length < _POOLED_TOLERANCE:
            break
    return shared + own


def negative_binomial_regression(
    features: Floats, counts: Floats, exposure: Floats, shape: float, precision: float
) -> Floats:
    """Fit counts ≈ exposure·exp(features·β) by Fisher scoring, and return β.

    A count of mean μ has the variance μ + μ² / ``shape``, and β a normal prior of this precision.

    >>> counts, exposure = np.array([10, 30]), np.full(2, 10)
    >>> beta = negative_binomial_regression(np.ones((2, 1)), counts, exposure, 1, 0)
    >>> np.exp(beta).round(6).tolist()
    [2.0]
    """
    beta = np.zeros(features.shape[1])
    for _ in range(_MOST_NEWTON_STEPS):
        mean = exposure * np.exp(features @ beta)
        damping = 1 / (1 + mean / shape)
        step = np.linalg.solve(
            (features.T * mean * damping) @ features + precision * np.eye(len(beta)),
            features.T @ ((counts - mean) * damping) - precision * beta,
        )
        beta += step / max(np.abs(step).max(), 1)
    return beta
