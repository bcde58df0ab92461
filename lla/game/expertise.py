"""Expertise: what an idea adds."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.vectors import Floats, with_values


def information(counts: csr_array, weights: Floats, longest: float) -> Floats:
    """Return Σ weight over each idea's distinct words, times min(1, longest / its words).

    >>> information(csr_array([[3, 1, 0], [1, 1, 1]]), np.array([1.0, 2.0, 3.0]), longest=2)
    array([3., 4.])
    """
    scale = np.minimum(1, longest / np.maximum(np.diff(counts.indptr), 1))
    return with_values(counts, np.ones(counts.nnz)) @ weights * scale
