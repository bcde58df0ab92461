"""Keyword lists: runs of content words too long to be this corpus's prose."""

import numpy as np

from lla.game.players import PROSE, PUNCTUATED, Players
from lla.text.ragged import Flags, Ints, row_sums, spans
from lla.text.vectors import Floats, with_values

# Only this share of runs go on for so long by chance. Titles and compound nouns are no chance, so
# they get some words more, and even a list keeps as many.
_CHANCE = 0.05
_COMPOUND = 3


def count_joints(players: Players, languages: int) -> Floats:
    """Sum, for each language, the ideas' shares of bare joints, and count the ideas."""
    words = players.words
    joints = np.diff(words.offsets) - 1
    shares = row_sums(players.joints != PROSE, words.offsets) / np.maximum(joints, 1)
    return np.array([np.bincount(words.languages, w, languages) for w in (shares, joints > 0)])


def list_limits(joint_counts: Floats) -> Floats:
    """Return, for each language, 3 + the n at which qⁿ = 0.05, with q its share of bare joints.

    Half an idea is added to either side, so that 0 < q < 1. With few function words, as in tags
    and headlines, q is near 1 and nothing is a list.

    >>> list_limits(np.array([[50.0, 35.0, 100.0], [100.0, 100.0, 100.0]])).round()
    array([  7.,   6., 607.])
    """
    bare, ideas = joint_counts
    return _COMPOUND + np.log(_CHANCE) / np.log((bare + 0.5) / (ideas + 1))


def find_listed(players: Players, limits: Floats) -> Flags:
    """Mark the cells of the counts whose word stands only in lists, after their third word.

    A run's evidence is its number of joints. Punctuated ones count twice, bar the first, which
    may part a title from its text.
    """
    words = players.words
    starts = np.flatnonzero(np.append(players.joints, PROSE) == PROSE)
    long = np.flatnonzero(np.diff(starts) > max(limits.min() / PUNCTUATED + 1, _COMPOUND))
    start, length = starts[long], starts[long + 1] - starts[long]
    row = np.searchsorted(words.offsets, start, "right") - 1
    positions, offsets = spans(start, length)
    evidence = np.maximum(row_sums(players.joints[positions], offsets) - 1, length - 1)
    found = evidence > limits[words.languages[row]]
    rest = length[found] - _COMPOUND
    listed = spans(start[found] + _COMPOUND, rest)[0]
    return _only_at(players, np.repeat(row[found], rest), words.ids[listed])


def _only_at(players: Players, rows: Ints, ids: Ints) -> Flags:
    """Mark the cells whose every use is among the given ones."""
    counts = players.counts
    only = np.zeros(counts.nnz, bool)
    if len(rows):
        places = with_values(counts, np.arange(counts.nnz))
        cells, uses = np.unique(places[rows, ids], return_counts=True)
        only[cells] = uses == counts.data[cells]
    return only
