"""Ideas as weighted word vectors of unit length, whose products are cosines."""

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Floats, Ints, with_values
from lla.vectors.neighbours import unit_rows


def inverse_frequency(word_ideas: Ints, ideas: int) -> Floats:
    """Return idf = ln((ideas + 1) / df). A word that no idea uses counts as used once."""
    return np.log((ideas + 1) / np.maximum(word_ideas, 1))


def word_vectors(counts: csr_array, weights: Floats) -> csr_array:
    """Return the unit rows of (1 + ln count) · weight.

    >>> word_vectors(csr_array([[1.0, 1.0]]), np.array([3.0, 4.0])).toarray()
    array([[0.6, 0.8]])
    """
    return unit_rows(with_values(counts, (1 + np.log(counts.data)) * weights[counts.indices]))
