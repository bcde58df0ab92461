"""Novelty: how unlike the others an idea is, as percentiles from histograms that add up."""

import numpy as np

from lla.arrays import Floats, Ints
from lla.game.padding import IdeaBlock

# A word that a handful of ideas use is about as fresh as one that nobody else does.
_SMOOTHING = 3
# Bins are even in the logarithm, each 1% wide, from e⁻²⁰ to e²⁰.
_BINS_PER_UNIT = 100
_BINS = 4000


def novelty_scores(block: IdeaBlock, word_ideas: Ints, histograms: Ints) -> Floats:
    """Return ⅔·percentile(rarity) + ⅓·percentile(word count)."""
    rare = _percentile(_rarity(block, word_ideas), histograms[0])
    return (2 * rare + _percentile(block.lengths, histograms[1])) / 3


def novelty_histograms(block: IdeaBlock, word_ideas: Ints) -> Ints:
    """Count the ideas by rarity and by word count."""
    return np.array([histogram(_rarity(block, word_ideas)), histogram(block.lengths)])


def histogram(values: np.ndarray) -> Ints:
    """Count positive values in fixed bins."""
    return np.bincount(_bin(values).round().astype(int), minlength=_BINS)


def median(counts: Ints) -> float:
    """Return the middle value of a histogram, to within its bin.

    >>> round(median(histogram(np.array([2, 9, 700]))))
    9
    """
    middle = np.searchsorted(np.cumsum(counts), counts.sum() / 2)
    return float(np.exp((middle - _BINS // 2) / _BINS_PER_UNIT))


def _rarity(block: IdeaBlock, word_ideas: Ints) -> Floats:
    """Return Σ 1 / (df + 3) over each idea's distinct words. An unknown word has df = 1."""
    return block.totals(1 / (np.maximum(block.cells(word_ideas), 1) + _SMOOTHING))


def _percentile(values: np.ndarray, counts: Ints) -> Floats:
    """Return the share of a histogram below each value, with half of its own bin.

    >>> _percentile(np.array([1, 5, 80]), histogram(np.array([1, 1, 20, 30]))).round(2)
    array([0.25, 0.5 , 1.  ])
    """
    below, place = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1), _bin(values)
    lower = np.minimum(place.astype(int), _BINS - 2)
    return below[lower] + (place - lower) * np.diff(below)[lower]


def _bin(values: np.ndarray) -> Floats:
    logarithm = np.log(np.maximum(values, np.finfo(float).tiny))
    return np.clip(logarithm * _BINS_PER_UNIT + _BINS // 2, 0, _BINS - 1)
