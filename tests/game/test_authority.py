import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

from lla.game.authority import damped_authority, eigenvector_authority, overlap_vectors


def random_counts(seed):
    return csr_array(np.random.default_rng(seed).poisson(0.25, (40, 30)).astype(float))


def chain(length):
    return csr_array(np.eye(length, length + 1) + np.eye(length, length + 1, 1))


def principal(vectors):
    vector = np.abs(np.linalg.eigh((vectors @ vectors.T).toarray())[1][:, -1])
    return vector / vector.sum()


def without_diagonal(vectors):
    correlations = (vectors @ vectors.T).toarray()
    np.fill_diagonal(correlations, 0)
    return correlations


def test_correlation_is_shared_words_over_the_root_of_the_sizes():
    vectors = overlap_vectors(csr_array([[5.0, 1, 1, 1, 0], [1, 0, 0, 0, 2]]))
    assert (vectors @ vectors.T)[0, 1] == pytest.approx(1 / np.sqrt(4 * 2))


@pytest.mark.parametrize("seed", range(3))
def test_eigenvector_agrees_with_a_dense_solver_and_networkx(seed):
    vectors = overlap_vectors(random_counts(seed))
    authority = eigenvector_authority(vectors)
    assert authority == pytest.approx(principal(vectors), abs=1e-9)
    graph = nx.from_numpy_array(without_diagonal(vectors))
    centrality = np.array([*nx.eigenvector_centrality(graph, tol=1e-12, weight="weight").values()])
    assert authority == pytest.approx(centrality / centrality.sum(), abs=1e-8)


def test_eigenvector_is_found_where_power_iteration_crawls():
    vectors = overlap_vectors(csr_array(np.vstack([chain(300).toarray(), np.zeros(301)])))
    assert eigenvector_authority(vectors) == pytest.approx(principal(vectors), abs=1e-7)


def test_equal_components_share_authority_and_an_isolated_idea_has_none():
    counts = csr_array([[1.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]])
    assert eigenvector_authority(overlap_vectors(counts)).tolist() == [0.25, 0.25, 0.25, 0.25, 0]


@pytest.mark.parametrize(
    "counts",
    [random_counts(0), chain(200), csr_array(np.vstack([np.ones(50), np.eye(50)]))],
    ids=["random", "chain", "star"],
)
def test_damped_authority_is_the_fixed_point_of_its_formula(counts):
    vectors = overlap_vectors(counts)
    expertise = np.random.default_rng(1).uniform(0.1, 1, counts.shape[0])
    authority, r = damped_authority(vectors, expertise), without_diagonal(vectors)
    halves = [r @ values / (r @ values).sum() / 2 for values in (authority, expertise)]
    assert authority == pytest.approx(sum(halves), rel=1e-3)
    assert authority.sum() == pytest.approx(1, abs=1e-12)


def test_damped_authority_is_a_katz_centrality():
    vectors = overlap_vectors(random_counts(3))
    authority, r = damped_authority(vectors, np.ones(40)), without_diagonal(vectors)
    base = dict(enumerate(r.sum(axis=1) / r.sum() / 2))
    katz = nx.katz_centrality_numpy(
        nx.from_numpy_array(r), 0.5 / (r @ authority).sum(), base, False, "weight"
    )
    assert authority == pytest.approx(list(katz.values()), rel=1e-4)


def test_no_shared_word_gives_no_authority():
    vectors = overlap_vectors(csr_array(np.kron(np.eye(3), np.ones(7))))
    assert not eigenvector_authority(vectors).any()
    assert not damped_authority(vectors, np.ones(3)).any()
