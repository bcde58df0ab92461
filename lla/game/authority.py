"""Authority: how much of the crowd an idea speaks for, as eigenvector centrality.

With rows X the correlations are r = XXᵀ, so power iteration never builds r. Each idea has a vote u,
the votes add up to a sum for each word, A = Xᵀu, and an idea's authority is its row times A.
Zhao, Zhou and Bellonio (2018), equations 2 to 4.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, binary, row_totals, scale_columns, with_values
from lla.parallel import Blocks
from lla.vectors.neighbours import unit_rows

# The share of a vote that follows authority. The rest follows expertise, as in the paper's
# recursion, so that a tight clique cannot draw all authority to itself.
DAMPING = 0.5
# The iteration ends when the word sums move by less than this share, or after so many steps.
_DAMPED_TOLERANCE, _EIGENVECTOR_TOLERANCE = 1e-5, 1e-11
_MOST_STEPS = 60
_MOST_RESTARTS = 100


@dataclass(frozen=True, eq=False)
class Iterate:
    """One block's state: its rows X, the r(i, i) to leave out, Σⱼ r(i, j), b, and the votes u."""

    vectors: csr_array
    diagonal: Floats | float
    degree: Floats
    expertise: Floats
    votes: Floats

    def word_sums(self) -> Floats:
        """Return Xᵀu."""
        return self.vectors.T @ self.votes

    def authority(self, word_sums: Floats) -> Floats:
        """Return Σⱼ r(i, j)·u(j), given Xᵀu over all blocks."""
        return np.maximum(self.vectors @ word_sums - self.diagonal * self.votes, 0)


def overlap_vectors(counts: csr_array) -> csr_array:
    """Return rows whose products are the paper's r: shared words / √(words of i · words of j)."""
    return unit_rows(binary(counts))


def eigenvector_authority(vectors: csr_array) -> Floats:
    """Return the principal eigenvector of r, summing to 1. An isolated idea has 0.

    >>> eigenvector_authority(overlap_vectors(csr_array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])))
    array([0.5, 0.5, 0. ])
    """
    word_sums, state = fit_eigenvector(Blocks([vectors]))
    return state.blocks[0].authority(word_sums)


def damped_authority(vectors: csr_array, expertise: Floats) -> Floats:
    """Return the R with R = ½·shares(rR) + ½·shares(rb), where r has no diagonal.

    >>> vectors = overlap_vectors(csr_array([[1, 1], [1, 0], [0, 1]]))
    >>> damped_authority(vectors, np.ones(3)).round(2)
    array([0.44, 0.28, 0.28])
    """
    word_sums, state = fit_damped(Blocks([(vectors, expertise)]))
    return state.blocks[0].authority(word_sums)


def fit_damped(rows: Blocks[tuple[csr_array, Floats]]) -> tuple[Floats, Blocks[Iterate]]:
    """Return A and u of `damped_authority`, given blocks of rows and their expertise."""
    shared, totals = _column_sums(rows.map(lambda block: block[0]))

    def start(block: tuple[csr_array, Floats]) -> Iterate:
        vectors, expertise = scale_columns(block[0], shared), block[1]
        diagonal = row_totals(with_values(vectors, vectors.data**2))
        degree = np.maximum(vectors @ totals - diagonal, 0)
        return Iterate(vectors, diagonal, degree, expertise, expertise)

    return _power_iteration(rows.map(start), DAMPING, _DAMPED_TOLERANCE)[:2]


def fit_eigenvector(vectors: Blocks[csr_array]) -> tuple[Floats, Blocks[Iterate]]:
    """Return A and u of `eigenvector_authority`, given blocks of rows."""
    shared, totals = _column_sums(vectors)
    first = vectors.map(
        lambda X: Iterate(X, 0.0, X @ totals, np.zeros(X.shape[0]), (X @ shared > 0).astype(float))
    )
    word_sums, state, converged = _power_iteration(first, 1.0, _EIGENVECTOR_TOLERANCE)
    return (word_sums, state) if converged else _step(state, _lanczos(vectors, word_sums), 1.0, 0)


def _column_sums(vectors: Blocks[csr_array]) -> tuple[Flags, Floats]:
    """Return which words two rows share, and Xᵀ1."""
    shared = vectors.sum(lambda X: np.bincount(X.indices, X.data != 0, X.shape[1])) > 1
    return shared, vectors.sum(lambda X: X.T @ np.ones(X.shape[0]))


def _power_iteration(
    state: Blocks[Iterate], damping: float, tolerance: float
) -> tuple[Floats, Blocks[Iterate], bool]:
    """Return A, u and whether they converged. All authority sums to 1 wherever this stops."""
    # r is symmetric, so the authority that votes u give out is u · degree.
    teleport = (1 - damping) / (state.sum(lambda b: (b.expertise * b.degree).sum()) or 1)
    word_sums = state.sum(Iterate.word_sums)
    for _ in range(_MOST_STEPS):
        before = word_sums
        word_sums, state = _step(state, before, damping, teleport)
        if np.abs(word_sums - before).sum() <= tolerance * word_sums.sum():
            return word_sums, state, True
    return word_sums, state, False


def _step(
    state: Blocks[Iterate], word_sums: Floats, damping: float, teleport: float
) -> tuple[Floats, Blocks[Iterate]]:
    raw = state.map(lambda b: replace(b, votes=b.authority(word_sums)))
    scale = damping / (raw.sum(lambda b: (b.votes * b.degree).sum()) or 1)
    state = raw.map(lambda b: replace(b, votes=scale * b.votes + teleport * b.expertise))
    return state.sum(Iterate.word_sums), state


def _lanczos(vectors: Blocks[csr_array], start: Floats) -> Floats:
    """Finish where the two largest eigenvalues lie so close that power iteration would crawl."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    # Rounding must not wake the words of isolated ideas.
    def product(word_sums: Floats) -> Floats:
        return vectors.sum(lambda X: X.T @ (X @ word_sums)) * (start > 0)

    operator = LinearOperator((len(start), len(start)), product, dtype=float)
    try:
        found = eigsh(operator, 1, which="LA", v0=start, maxiter=_MOST_RESTARTS, tol=1e-10)[1]
    except ArpackError:
        return start
    return np.abs(found[:, 0]) * (start > 0)
