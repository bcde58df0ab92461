"""Latent semantic indexing: the main patterns in which words occur together."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Floats, Ints

# More ideas than this hardly move the patterns.
SAMPLE = 20_000
# Spare directions and power steps, which sharpen the last patterns (Halko et al., 2011).
_SPARE, _STEPS = 10, 3
# A direction with less than this share of the largest one's energy is rounding noise.
_NOISE = 1e-12


@dataclass(frozen=True, eq=False)
class Latent:
    """The truncated SVD X ≈ U·diag(``strengths``)·``patterns``ᵀ, strongest pattern first.

    ``patterns`` has a row for each of ``words``, the columns of X that the fit used.
    """

    words: Ints
    patterns: Floats
    strengths: Floats

    def project(self, vectors: csr_array) -> Floats:
        """Return each row's load on each pattern."""
        return vectors[:, self.words] @ self.patterns


def fit_latent(vectors: csr_array, rank: int, seed: int = 0) -> Latent:
    """Find up to ``rank`` patterns in the first rows, which should be in the voters' order.

    This is subspace iteration, V ← orthonormal(XᵀXV), over the words that two rows share. Each
    pattern is turned so that its heavier tail is the positive one.

    >>> latent = fit_latent(csr_array([[3.0, 0.0], [4.0, 0.0], [0.0, 1.0], [0.0, 1.0]]), 5)
    >>> latent.strengths.round(2).tolist()
    [5.0, 1.41]
    >>> latent.project(csr_array([[2.0, 7.0]])).round(2).tolist()
    [[2.0, 7.0]]
    """
    sample = vectors[:SAMPLE]
    words = np.flatnonzero(np.bincount(sample.indices, minlength=sample.shape[1]) > 1)
    sample = sample[:, words].astype(np.float64)
    width = min(rank + _SPARE, *sample.shape)
    loads = np.random.default_rng(seed).standard_normal((sample.shape[0], width))
    for _ in range(_STEPS + 1):
        spread = sample.T @ loads
        lengths, axes = _principal_axes(spread)
        basis = spread @ (axes / lengths)
        loads = sample @ basis
    strengths, axes = _principal_axes(loads)
    patterns = basis @ axes[:, :rank]
    patterns *= np.where(np.einsum("ij,ij,ij->j", patterns, patterns, patterns) < 0, -1, 1)
    return Latent(words, patterns, strengths[:rank])


def _principal_axes(tall: Floats) -> tuple[Floats, Floats]:
    """Return the singular values of a tall matrix, largest first, and its right vectors."""
    energy, axes = np.linalg.eigh(tall.T @ tall)
    kept = np.flatnonzero(energy > _NOISE * energy.max(initial=0))[::-1]
    return np.sqrt(energy[kept]), axes[:, kept]
