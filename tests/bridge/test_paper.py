"""The paper's latent patterns and their rotation."""

import numpy as np
import pytest
from scipy.sparse import csr_array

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
