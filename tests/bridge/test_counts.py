"""Estimated counts of pairs, against worked values and a simulation."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from lla.bridge.counts import (
    Predictions,
    count_pairs,
    estimate_pairs,
    joint_count,
    with_model_error,
)
from lla.bridge.events import Labels


def test_joint_count_recovers_a_table_from_its_odds_ratio():
    odds = np.full((2, 2), 18 * 117 / (16 * 49))
    assert joint_count(odds, np.array([34.0, 67.0]), 200)[0, 1] == pytest.approx(18)


@pytest.mark.parametrize(
    ("labels", "doubt", "margin"), [(0, 0.1, 0.49), (20, 0.1, 0.245), (0, 0, 0)]
)
def test_the_assigners_error_stays_however_many_ideas_there_are(labels, doubt, margin):
    counts = count_pairs(csr_array(np.tile([[1, 1], [1, 0]], (100_000, 1))))
    wider = with_model_error(counts, np.full(2, doubt), labels)
    ends = np.sin(np.pi / 4 + np.array([-margin, margin])) ** 2
    assert [wider.low[0, 1], wider.high[0, 1]] == pytest.approx(ends, abs=0.003)


def test_a_strong_link_is_the_least_sure_and_most_of_all_upwards():
    rows = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [1000, 1000, 1000, 47_000], axis=0)
    wider = with_model_error(count_pairs(csr_array(rows)), np.full(2, 0.05), 500)
    assert wider.high[0, 1] > 0.75 and 0.28 < wider.low[0, 1] < 0.35


def test_without_labels_the_interval_covers_a_link_that_the_model_cannot_see():
    chances = np.tile([[0.9, 0.1], [0.1, 0.9]], (5000, 1))
    labels = Labels(np.zeros(10_000, bool), csr_array((10_000, 2)))
    predictions = Predictions(chances, chances, np.arange(10_000))
    counts = estimate_pairs(predictions, labels, np.ones(10_000, bool))
    assert counts.impacts[0, 1] == pytest.approx(0.18, abs=0.01)
    assert counts.low[0, 1] < 0.01 and counts.high[0, 1] > 0.7


def test_intervals_cover_a_link_that_the_model_cannot_see():
    random, size, covered, errors = np.random.default_rng(0), 3000, [], []
    given = np.arange(size) < 400
    for _ in range(100):
        chances = random.beta(1, 4, (size, 3))
        draws = random.random((size, 3))
        # The first two events mostly share a draw, which ties them beyond their chances.
        draws[:, 1] = np.where(random.random(size) < 0.6, draws[:, 0], draws[:, 1])
        held = draws < chances
        labels = Labels(given, csr_array((held & given[:, None]).astype(float)))
        predictions = Predictions(chances, chances, np.arange(size))
        counts = estimate_pairs(predictions, labels, np.ones(size, bool))
        true = held[held[:, 0]].mean(axis=0)
        covered.append(((counts.low[0] <= true) & (true <= counts.high[0]))[1:])
        errors.append((counts.impacts[0] - true)[1:])
        assert (counts.both == counts.both.T).all()
    assert (np.mean(covered, axis=0) > 0.88).all()
    assert (np.abs(np.mean(errors, axis=0)) < 0.03).all()
