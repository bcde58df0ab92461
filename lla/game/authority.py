"""Authority: how much of the crowd an idea speaks for, by power iteration.

With unit rows X, the correlations are r = XXᵀ and one step is X(XᵀR), so r is never built.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from lla.errors import ConvergenceError
from lla.text.vectors import Floats, unit_rows, with_values

# The share of authority that is passed on, as in PageRank. It keeps stars from oscillating.
DAMPING = 0.85
# The rewards sum to 1, and the iteration ends when they move by less than this in all.
TOLERANCE = 1e-9
_MOST_STEPS = 200_000


def shares(values: Floats) -> Floats:
    """Scale values to sum to 1, unless all are 0."""
    return values / (values.sum() or 1)


def iterate(step: Callable[[Floats], Floats], start: Floats) -> Floats:
    """Repeat a step until its result stands still."""
    for _ in range(_MOST_STEPS):
        before, start = start, step(start)
        if np.abs(start - before).sum() < TOLERANCE:
            return start
    raise ConvergenceError("The rewards do not settle on this text. Use the default method.")


def overlap_vectors(counts: csr_array) -> csr_array:
    """Return rows whose products are the paper's r: shared words / √(words of i · words of j)."""
    return unit_rows(with_values(counts, np.ones(counts.nnz)))


def eigenvector_authority(vectors: csr_array) -> Floats:
    """Return the principal eigenvector of r, summing to 1. An isolated idea has 0.

    Zhao, Zhou and Bellonio (2018), equations 2 to 4.

    >>> eigenvector_authority(overlap_vectors(csr_array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])))
    array([0.5, 0.5, 0. ])
    """
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1]) > 1
    connected = vectors @ shared > 0
    return iterate(lambda R: shares(vectors @ (vectors.T @ R)), shares(connected.astype(float)))


def damped_authority(vectors: csr_array) -> tuple[Floats, Floats]:
    """Return the default authority R, and the votes u with R(i) = Σ r(i, j)·u(j) over j ≠ i.

    With step(R)(i) = Σ r(i, j)·R(j) over j ≠ i, R = 0.85·shares(step(R)) + 0.15·shares(step(1)).

    >>> damped_authority(overlap_vectors(csr_array([[1, 1], [1, 0], [0, 1]])))[0].round(2)
    array([0.42, 0.29, 0.29])
    """
    shared = np.bincount(vectors.indices, minlength=vectors.shape[1]) > 1
    vectors = vectors[:, np.flatnonzero(shared)]
    own = with_values(vectors, vectors.data**2).sum(axis=1)

    def step(rewards: Floats) -> Floats:
        return np.maximum(vectors @ (vectors.T @ rewards) - own * rewards, 0)

    degree = step(np.ones(len(own)))
    base = (1 - DAMPING) * shares(degree)
    rewards = iterate(lambda R: DAMPING * shares(step(R)) + base, shares(degree))
    votes = DAMPING * rewards / (step(rewards).sum() or 1) + (1 - DAMPING) / (degree.sum() or 1)
    return rewards, votes
