"""Authority: how much of the crowd an idea speaks for, by power iteration.

With rows X the correlations are r = XXᵀ, so r is never built. Each idea has a vote u, the votes
add up to a sum for each word, A = Xᵀu, and an idea's authority is its row times A.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, with_values
from lla.game.players import idea_totals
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
class Ballots:
    """A block of voters: rows X, the r(i, i) to leave out, Σⱼ r(i, j), b, and the votes u."""

    vectors: csr_array
    own: Floats | float
    degree: Floats
    expertise: Floats
    votes: Floats

    def word_sums(self) -> Floats:
        """Return Xᵀu."""
        return self.vectors.T @ self.votes

    def authority(self, word_sums: Floats) -> Floats:
        """Return Σⱼ r(i, j)·u(j), given Xᵀu over all blocks."""
        return np.maximum(self.vectors @ word_sums - self.own * self.votes, 0)


def overlap_vectors(counts: csr_array) -> csr_array:
    """Return rows whose products are the paper's r: shared words / √(words of i · words of j)."""
    return unit_rows(with_values(counts, np.ones(counts.nnz)))


def eigenvector_authority(vectors: csr_array) -> Floats:
    """Return the principal eigenvector of r, summing to 1. An isolated idea has 0.

    Zhao, Zhou and Bellonio (2018), equations 2 to 4.

    >>> eigenvector_authority(overlap_vectors(csr_array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])))
    array([0.5, 0.5, 0. ])
    """
    word_sums, ballots = power_iteration(
        Blocks([(vectors, np.zeros(vectors.shape[0]))]), paper=True
    )
    return ballots.blocks[0].authority(word_sums)


def damped_authority(vectors: csr_array, expertise: Floats) -> Floats:
    """Return the R with R = ½·shares(rR) + ½·shares(rb), where r has no diagonal.

    >>> vectors = overlap_vectors(csr_array([[1, 1], [1, 0], [0, 1]]))
    >>> damped_authority(vectors, np.ones(3)).round(2)
    array([0.44, 0.28, 0.28])
    """
    word_sums, ballots = power_iteration(Blocks([(vectors, expertise)]), paper=False)
    return ballots.blocks[0].authority(word_sums)


def power_iteration(
    distinct_rows: Blocks[tuple[csr_array, Floats]], paper: bool
) -> tuple[Floats, Blocks[Ballots]]:
    """Return the word sums A and the votes u, given blocks of rows and their expertise.

    Both are scaled so that all authority sums to 1, wherever the iteration stops.
    """
    vectors = distinct_rows.map(lambda block: block[0])
    shared = vectors.sum(lambda X: np.bincount(X.indices, X.data != 0, X.shape[1])) > 1
    everyone = vectors.sum(lambda X: X.T @ np.ones(X.shape[0]))
    ballots = distinct_rows.map(lambda block: _first_ballots(*block, shared, everyone, paper))
    damping, tolerance = (1.0, _EIGENVECTOR_TOLERANCE) if paper else (DAMPING, _DAMPED_TOLERANCE)
    # r is symmetric, so the authority that votes u give out is u · degree.
    rest = (1 - damping) / (ballots.sum(lambda b: (b.expertise * b.degree).sum()) or 1)

    def step(word_sums: Floats) -> tuple[Floats, Blocks[Ballots]]:
        raw = ballots.map(lambda b: replace(b, votes=b.authority(word_sums)))
        scale = damping / (raw.sum(lambda b: (b.votes * b.degree).sum()) or 1)
        cast = raw.map(lambda b: replace(b, votes=scale * b.votes + rest * b.expertise))
        return cast.sum(Ballots.word_sums), cast

    word_sums = ballots.sum(Ballots.word_sums)
    for _ in range(_MOST_STEPS):
        before = word_sums
        word_sums, ballots = step(before)
        if np.abs(word_sums - before).sum() <= tolerance * word_sums.sum():
            return word_sums, ballots
    return step(_lanczos(vectors, word_sums)) if paper else (word_sums, ballots)


def _first_ballots(
    vectors: csr_array, expertise: Floats, shared: Flags, everyone: Floats, paper: bool
) -> Ballots:
    if paper:
        connected = (vectors @ shared > 0).astype(float)
        return Ballots(vectors, 0.0, vectors @ everyone, expertise, connected)
    vectors = with_values(vectors, vectors.data * shared[vectors.indices])
    own = idea_totals(with_values(vectors, vectors.data**2))
    return Ballots(vectors, own, np.maximum(vectors @ everyone - own, 0), expertise, expertise)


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
