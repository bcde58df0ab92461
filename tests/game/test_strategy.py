import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from lla.errors import LlaError
from lla.game.authority import overlap_vectors
from lla.game.strategy import (
    fixed_weight_rewards,
    mixed_strategy,
    mixed_value,
    payoff_matrix,
    total_value,
    welfare,
)

rewards = st.just(0.0) | st.floats(1e-9, 1)


@settings(max_examples=60)
@given(rewards, rewards)
def test_identities_of_the_balance(r, b):
    authority, expertise = np.array([r]), np.array([b])
    (first,), (second,) = mixed_strategy(authority, expertise)
    (value,) = mixed_value(authority, expertise)
    assert first + second == pytest.approx(1)
    assert first * r == pytest.approx(second * b)
    assert value == pytest.approx(first * r + second * b)
    assert min(r, b) - 1e-12 <= value <= 2 * min(r, b) + 1e-12
    assert b - 1e-12 <= welfare(authority, expertise)[0] <= 1 + 1e-12


def test_the_papers_table_3_adds_up():
    means = np.array([[0.85, 0.60], [2.29, 1.69], [3.23, 2.13]])
    assert total_value(*means) == pytest.approx([6.38, 4.44], abs=0.025)


def test_payoffs_for_many_ideas_at_once():
    payoffs = payoff_matrix(np.array([0.1, 0.3]), np.array([0.2, 0.4]))
    assert payoffs[1].tolist() == [[[0.3, 0.7], [0, 0.4]], [[0.4, 0], [0, 0]]]


@pytest.mark.parametrize("weight", [0, 0.5, 0.9, 1])
def test_fixed_weights_agree_with_the_plain_recursion(weight):
    random = np.random.default_rng(0)
    vectors = overlap_vectors(csr_array(random.poisson(0.5, (20, 15)) + np.eye(20, 15)))
    expertise, expected = random.dirichlet(np.ones(20)), np.full(20, 0.05)
    r = (vectors @ vectors.T).toarray()
    for _ in range(500):
        expected = weight * (r / r.sum(axis=0)) @ expected + (1 - weight) * expertise
    assert fixed_weight_rewards(vectors, expertise, weight) == pytest.approx(expected)


def test_fixed_weights_settle_on_a_long_chain_with_a_weight_near_1():
    vectors = overlap_vectors(csr_array(np.eye(400, 401) + np.eye(400, 401, 1)))
    expertise, r = np.eye(400)[0], (vectors @ vectors.T).toarray()
    expected = np.linalg.solve(np.eye(400) - 0.99999 * r / r.sum(axis=0), 1e-5 * expertise)
    assert fixed_weight_rewards(vectors, expertise, 0.99999) == pytest.approx(expected)


@pytest.mark.parametrize("weight", [-0.1, 1.1, float("nan")])
def test_a_weight_outside_0_to_1_is_refused(weight):
    with pytest.raises(LlaError, match="from 0 to 1"):
        fixed_weight_rewards(csr_array([[1.0]]), np.ones(1), weight)
