"""The numerical parts, against slow twins and simulations."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from lla.bridge import codes
from lla.bridge.counts import Predictions, estimate_pairs, joint_count
from lla.bridge.events import Labels
from lla.bridge.paper import rotations
from lla.vectors.lsa import fit_latent


def test_latent_patterns_match_a_dense_svd():
    random = np.random.default_rng(0)
    dense = random.random((80, 5)) @ random.random((5, 40)) + 0.01 * random.random((80, 40))
    latent = fit_latent(csr_array(dense), 5)
    _, strengths, patterns = np.linalg.svd(dense)
    assert latent.strengths == pytest.approx(strengths[:5])
    assert np.abs(patterns[:5] @ latent.patterns) == pytest.approx(np.eye(5), abs=1e-5)
    assert fit_latent(csr_array(np.eye(3)), 5).project(csr_array(np.eye(3))).shape == (3, 0)


def test_rotation_unmixes_two_topics():
    topics = np.kron(np.eye(2), np.full((4, 1), 0.5))
    mixed = topics @ np.array([[0.8, -0.6], [0.6, 0.8]])
    assert mixed @ list(rotations(mixed))[-1] == pytest.approx(topics, abs=0.01)


def test_kernel_ridge_leaves_each_labelled_row_out():
    random = np.random.default_rng(0)
    words, points = csr_array(random.random((12, 6))), random.random((12, 3))
    rows, labels = np.arange(8), (random.random((8, 2)) < 0.5).astype(float)
    values = codes.ridge_scores(words, points, rows, labels)
    for row in rows:
        without = codes.ridge_scores(words, points, rows[rows != row], labels[rows != row])
        assert values[row] == pytest.approx(without[row])


def test_joint_count_recovers_a_table_from_its_odds_ratio():
    odds = np.full((2, 2), 18 * 117 / (16 * 49))
    assert joint_count(odds, np.array([34.0, 67.0]), 200)[0, 1] == pytest.approx(18)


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
