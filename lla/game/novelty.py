"""Novelty: how unlike the others an idea is."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.ragged import Ints
from lla.text.vectors import Floats, with_values

_QUANTILES = 2001


def rarity(counts: csr_array, word_ideas: Ints) -> Floats:
    """Return Σ df^−½ over each idea's distinct words.

    >>> rarity(csr_array([[2, 1]]), np.array([4, 1]))
    array([1.5])
    """
    return with_values(counts, np.ones(counts.nnz)) @ np.maximum(word_ideas, 1) ** -0.5


def reference(values: Floats) -> Floats:
    """Return sorted values, or evenly spaced ones of many, to take percentiles against."""
    places = np.linspace(0, len(values) - 1, min(len(values), _QUANTILES))
    return np.sort(values)[places.round().astype(int)]


def percentile(values: Floats, against: Floats) -> Floats:
    """Return the share of the reference values below each value, counting equal ones as half."""
    below = np.searchsorted(against, values) + np.searchsorted(against, values, "right")
    return below / (2 * len(against))


def novelty_scores(rare: Floats, lengths: Floats, references: Floats) -> Floats:
    """Return ⅔·percentile(rarity) + ⅓·percentile(word count), against a reference row for each."""
    return (2 * percentile(rare, references[0]) + percentile(lengths, references[1])) / 3
