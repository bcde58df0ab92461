"""The intervals, tests and solvers, against scipy and general optimisers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import fisher_exact

from lla.stats import (
    clark_west_p,
    correlation_p,
    fisher_tail,
    fisher_test,
    means_against_rest,
    poisson_interval,
    pooled_logistic,
    welch_test,
)


@settings(max_examples=60)
@given(st.lists(st.integers(0, 400), min_size=4, max_size=4))
def test_fisher_matches_scipy(cells):
    a, b, c, d = cells
    side = "greater" if a * d >= b * c else "less"
    expected = stats.fisher_exact([[a, b], [c, d]], side).pvalue
    assert fisher_tail([a], a + b, a + c, sum(cells))[0] == pytest.approx(expected, rel=1e-6)


def test_poisson_interval_leaves_each_tail_its_share():
    counts = np.array([1.0, 7.0, 300.0])
    low, high = poisson_interval(counts)
    assert stats.poisson.sf(counts - 1, low) == pytest.approx(0.025)
    assert stats.poisson.cdf(counts, high) == pytest.approx(0.025)


def test_welch_matches_scipy_where_no_variance_is_raised():
    first = np.random.default_rng(0).normal(size=30)
    groups = np.array([first, first[::-1] + 0.5])
    _, _, t, p = means_against_rest(groups.ravel(), np.ones(60), np.arange(60) // 30, 2)
    expected = stats.ttest_ind(*groups, equal_var=False)
    assert (t[0], p[0]) == pytest.approx((expected.statistic, expected.pvalue))


@settings(max_examples=40)
@given(st.tuples(*[st.integers(0, 8) | st.integers(0, 3000)] * 4))
def test_fisher_test_matches_scipy(cells):
    a, b, c, d = cells
    expected = fisher_exact([[a, b], [c, d]]).pvalue
    ours = fisher_test(*np.array([[a], [a + b], [a + c], [sum(cells)]], float))
    assert ours[0] == pytest.approx(expected, rel=1e-6, abs=1e-200)


def test_fisher_test_matches_scipy_on_every_small_table():
    a, b, c, d = np.indices((5, 5, 5, 5)).reshape(4, -1)
    expected = [fisher_exact(cells.reshape(2, 2)).pvalue for cells in np.array([a, b, c, d]).T]
    assert fisher_test(a, a + b, a + c, a + b + c + d) == pytest.approx(expected)


def test_pooled_logistic_reaches_the_optimum():
    random = np.random.default_rng(0)
    features, start = random.normal(size=(3, 50, 2)), np.array([0.0, 0.5])
    labels = (random.random((3, 50)) < expit(2 * features[..., 1])).astype(float)
    precision = np.array([1.0, 5.0])

    def loss(flat):
        shared, own = flat[:2], flat[2:].reshape(3, 2)
        odds = np.einsum("kif,kf->ki", features, shared + own)
        priors = 2 * ((shared - start) ** 2).sum() + (precision * own**2).sum()
        return (np.logaddexp(0, odds) - labels * odds).sum() + priors / 2

    best = minimize(loss, np.zeros(8)).x
    expected = best[:2] + best[2:].reshape(3, 2)
    assert pooled_logistic(features, labels, start, 2, precision) == pytest.approx(
        expected, abs=1e-4
    )


def test_welch_matches_scipy_with_unequal_sizes_and_variances():
    a, b = np.array([1.0, 4, 9, 16]), np.array([2.0, 3, 3, 4, 5, 5, 6])
    variances = np.array([stats.sem(a), stats.sem(b)]) ** 2
    expected = stats.ttest_ind(a, b, equal_var=False)
    found = welch_test(a.mean() - b.mean(), variances, np.array([3, 6]))
    assert found == pytest.approx((expected.statistic, expected.pvalue))


def test_a_row_split_into_two_halves_changes_no_mean_or_test():
    values, cell = np.random.default_rng(0).normal(size=21), np.arange(21) % 3 - 1
    whole = means_against_rest(values, np.ones(21), cell, 2)
    halves = means_against_rest(values.repeat(2), np.full(42, 0.5), cell.repeat(2), 2)
    assert np.array(halves) == pytest.approx(np.array(whole))


def test_a_correlation_is_tested_as_scipy_does():
    expected = stats.pearsonr(*np.random.default_rng(0).normal(size=(2, 12)))
    assert correlation_p(expected.statistic, 10) == pytest.approx(expected.pvalue)


def test_clark_west_is_a_one_sided_t_test():
    values, small, large = np.random.default_rng(0).normal(size=(3, 15))
    gain = 2 * (values - small) * (large - small)
    expected = stats.ttest_1samp(gain, 0, alternative="greater").pvalue
    assert clark_west_p(values, small, large) == pytest.approx(expected)
