import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from lla.ranking.evaluate import (
    SHARES_READ,
    Bootstrap,
    auc,
    compare_means,
    gains_curve,
    rank_p_value,
    spearman,
)
from lla.ranking.rounds import Sample, rank_in_rounds
from lla.stats import PENALTY, Design, fit_ridge

tied_pairs = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 3)), min_size=8, max_size=30)


def one_round(size):
    rounds = np.zeros(size, int)
    return rounds, Bootstrap(Sample(np.arange(size), rounds, np.arange(size)), 0)


@settings(max_examples=30)
@given(tied_pairs)
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_figures_agree_with_scipy_and_scikit_learn(pairs):
    score, outcome = np.array(pairs, float).T
    yes = outcome > 1
    assume(min(yes.sum(), (~yes).sum()) > 1 and score[yes].var() + score[~yes].var() > 0)
    rounds, boot = one_round(len(score))
    places = rank_in_rounds(score, rounds)
    assert auc(score, places, yes, rounds, boot).value == pytest.approx(roc_auc_score(yes, score))
    rho = spearman(places, rank_in_rounds(outcome, rounds), boot).value
    assert rho == pytest.approx(stats.spearmanr(score, outcome)[0])
    means, welch = compare_means(score, yes, rounds), stats.ttest_ind
    assert [means["t"], means["p_value"]] == pytest.approx(
        welch(score[yes], score[~yes], equal_var=False)[:2]
    )
    cohen = welch(score[yes], score[~yes])[0] * np.sqrt(1 / yes.sum() + 1 / (~yes).sum())
    assert means["effect_size"] == pytest.approx(cohen)


def test_three_ideas_in_the_right_order_prove_nothing():
    rounds = np.zeros(3, int)
    places = rank_in_rounds(np.arange(3), rounds)
    assert rank_p_value(places, places, rounds) == pytest.approx(1 / 6)


def test_rounds_weigh_by_their_comparable_pairs():
    random = np.random.default_rng(0)
    rounds, yes = np.repeat([0, 1], [20, 60]), random.random(80) < 0.4
    score = random.integers(0, 9, 80) + 100.0 * rounds
    parts = [rounds == number for number in (0, 1)]
    weights = [yes[part].var() * part.sum() for part in parts]
    expected = np.average([roc_auc_score(yes[p], score[p]) for p in parts], weights=weights)
    found = auc(score, rank_in_rounds(score, rounds), yes, rounds, one_round(80)[1])
    assert found.value == pytest.approx(expected)
    fixed_effects = np.linalg.lstsq(np.column_stack([yes, *parts]).astype(float), score)[0]
    means = compare_means(score, yes, rounds)
    assert means["mean_yes"] - means["mean_no"] == pytest.approx(fixed_effects[0])


@pytest.mark.parametrize("size", [200, 3000])
def test_intervals_match_a_plain_bootstrap(size):
    random = np.random.default_rng(1)
    score = random.normal(size=size)
    outcome = 0.5 * score + random.normal(size=size)
    yes, (rounds, boot) = outcome > 0.8, one_round(size)
    draws = random.integers(size, size=(300, size))
    u, v = (stats.rankdata(each[draws], axis=1) for each in (score, outcome))
    chosen = yes[draws].sum(axis=1)
    areas = ((u * yes[draws]).sum(axis=1) / chosen - (chosen + 1) / 2) / (size - chosen)
    places = rank_in_rounds(score, rounds)
    for estimate, plain in [
        (auc(score, places, yes, rounds, boot), areas),
        (spearman(places, rank_in_rounds(outcome, rounds), boot), stats.pearsonr(u, v, axis=1)[0]),
    ]:
        expected = np.quantile(plain, [0.025, 0.975])
        assert estimate.interval() == pytest.approx(expected, abs=0.12 * np.ptp(expected))


@settings(max_examples=30)
@given(tied_pairs)
def test_gains_follow_a_plain_reading(pairs):
    score, outcome = np.array(pairs).T
    assume(outcome.any())
    cuts = sorted(set(score), reverse=True)
    read = [0, *((score >= cut).mean() for cut in cuts)]
    found = [0, *(outcome[score >= cut].sum() / outcome.sum() for cut in cuts)]
    curve = gains_curve(rank_in_rounds(score, np.zeros(len(score), int)), outcome)
    assert curve == pytest.approx(np.interp(SHARES_READ, read, found), abs=1e-8)


def test_ridge_agrees_with_scikit_learn_on_each_subset():
    random = np.random.default_rng(2)
    features, target = random.normal(size=(40, 12)), random.normal(size=40) + 3
    shares = random.choice([0, 0.5, 1], (40, 3))
    design = Design(csr_array(features[:, :8]), features[:, 8:])
    weights = np.vstack(design.weights(fit_ridge(design, target, np.zeros(40, int), shares)))
    for found, share in zip(weights.T, shares.T, strict=True):
        assert found == pytest.approx(Ridge(PENALTY).fit(features, target, share).coef_, abs=2e-3)


@pytest.mark.parametrize("round_size", [2, 5, 120])
def test_intervals_hold_their_level_in_rounds_of_any_size(round_size):
    random, rounds, boot = np.random.default_rng(4), np.arange(120) // round_size, one_round(120)[1]
    yes, misses = np.arange(120) % 2 == 0, np.zeros(2)
    for score, outcome in random.random((150, 2, 120)):
        places = rank_in_rounds(score, rounds)
        rho = spearman(places, rank_in_rounds(outcome, rounds), boot).interval()
        area = auc(score, places, yes, rounds, boot).interval()
        misses += [not rho[0] <= 0 <= rho[1], not area[0] <= 0.5 <= area[1]]
    assert misses.max() <= stats.binom.ppf(0.99, 150, 0.05)
