import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from lla.lenses.groups import welch
from lla.lenses.trends import came_late, find_bursts, logistic_trend
from lla.stats import fisher_p, holm, poisson_interval


@settings(max_examples=60)
@given(st.lists(st.integers(0, 400), min_size=4, max_size=4))
def test_fisher_matches_scipy(cells):
    a, b, c, d = cells
    side = "greater" if a * d >= b * c else "less"
    expected = stats.fisher_exact([[a, b], [c, d]], side).pvalue
    assert fisher_p([a], a + b, a + c, sum(cells))[0] == pytest.approx(expected, rel=1e-6)


def test_poisson_interval_leaves_each_tail_its_share():
    counts = np.array([1.0, 7.0, 300.0])
    low, high = poisson_interval(counts)
    assert stats.poisson.sf(counts - 1, low) == pytest.approx(0.025)
    assert stats.poisson.cdf(counts, high) == pytest.approx(0.025)


def test_welch_matches_scipy_where_no_variance_is_raised():
    first = np.random.default_rng(0).normal(size=30)
    groups = np.array([first, first[::-1] + 0.5])
    _, _, t, p = welch(np.full(2, 30.0), groups.sum(axis=1), (groups**2).sum(axis=1))
    expected = stats.ttest_ind(*groups, equal_var=False)
    assert (t[0], p[0]) == pytest.approx((expected.statistic, expected.pvalue))


def test_the_slope_is_that_of_a_general_optimiser():
    times, sizes = np.array([0.0, 1, 2, 5, 9]), np.array([900.0, 4000, 800, 7000, 3000])
    hits = np.array([30.0, 200, 45, 900, 800])

    def misfit(line):
        logit = line[0] + line[1] * times
        return sizes @ np.logaddexp(0, logit) - hits @ logit

    best = optimize.minimize(misfit, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7}).x
    assert logistic_trend(hits[:, None], sizes, times)[0][0] == pytest.approx(best[1], rel=2e-3)


def noisy_counts(rng, shock, lasting=1):
    """Twenty themes in 30 slices of growing volume. Their shares wobble, but have no trend."""
    sizes = np.linspace(200, 3000, 30).round()
    wobble = rng.normal(size=(30 // lasting, 20)).repeat(lasting, axis=0)
    shares = np.exp(shock * wobble) / np.arange(3, 23)
    hits = rng.multinomial(sizes.astype(int), shares / shares.sum(axis=1, keepdims=True))
    return hits.astype(float), sizes


@pytest.mark.parametrize(("shock", "lasting"), [(0, 1), (0.4, 1), (0.4, 3)])
def test_no_trend_is_found_in_noise_however_overdispersed(shock, lasting):
    rng, times = np.random.default_rng(1), np.arange(30.0)
    runs = (logistic_trend(*noisy_counts(rng, shock, lasting), times)[2] for _ in range(100))
    assert sum((holm(p_values) < 0.05).any() for p_values in runs) <= 12


def test_chance_makes_no_burst_and_no_arrival():
    rng = np.random.default_rng(2)
    runs = [noisy_counts(rng, 0) for _ in range(50)]
    assert sum(len(find_bursts(*run)) > 0 or came_late(*run).any() for run in runs) <= 4


def test_a_jumpy_theme_needs_a_larger_leap_than_a_calm_one():
    calm, jumpy = np.full(24, 100.0), np.tile([40.0, 160.0], 12)
    calm[11] = jumpy[11] = 260
    hits = np.column_stack([jumpy, calm, np.full((24, 3), 100.0)])
    assert find_bursts(hits, np.full(24, 2000.0))["place", "thing"].rows() == [(11, 1)]
