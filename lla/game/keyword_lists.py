"""Keyword lists: runs of content words too long to be this corpus's prose. They earn nothing."""

import numpy as np

from lla.game.players import PROSE, PUNCTUATED, Players
from lla.text.ragged import Flags, Ints, row_sums, spans
from lla.text.vectors import Floats, with_values

# A run is a list when prose would go on for so long in fewer than this share of its runs.
# A stricter limit starts to catch titles and compound nouns.
_CHANCE = 0.005


def count_joints(players: Players, languages: int) -> Floats:
    """Sum, for each language, the ideas' shares of bare joints, and count the ideas."""
    words = players.words
    joints = np.diff(words.offsets) - 1
    shares = row_sums(players.joints != PROSE, words.offsets) / np.maximum(joints, 1)
    return np.array([np.bincount(words.languages, w, languages) for w in (shares, joints > 0)])


def list_limits(joint_counts: Floats) -> Floats:
    """Return, for each language, the n at which qⁿ = 0.005, with q its share of bare joints.

    Half an idea is added to either side, so that 0 < q < 1. With few function words, as in tags
    and headlines, q is near 1 and nothing is a list.

    >>> list_limits(np.array([[50.0, 35.0, 100.0], [100.0, 100.0, 100.0]])).round()
    array([   8.,    5., 1068.])
    """
    bare, ideas = joint_counts
    return np.log(_CHANCE) / np.log((bare + 0.5) / (ideas + 1))


def find_listed(players: Players, limits: Floats) -> Flags:
    """Mark the cells of the counts whose word stands only in lists.

    A run's evidence is its number of joints. Punctuated ones count twice, bar the first, which
    may part a title from its text.
    """
    words = players.words
    starts = np.flatnonzero(np.append(players.joints, PROSE) == PROSE)
    long = np.flatnonzero(np.diff(starts) > limits.min() / PUNCTUATED + 1)
    start, length = starts[long], starts[long + 1] - starts[long]
    row = np.searchsorted(words.offsets, start, "right") - 1
    positions, offsets = spans(start, length)
    evidence = np.maximum(row_sums(players.joints[positions], offsets) - 1, length - 1)
    found = evidence > limits[words.languages[row]]
    listed = positions[np.repeat(found, length)]
    return _only_at(players, np.repeat(row[found], length[found]), words.ids[listed])


def _only_at(players: Players, rows: Ints, ids: Ints) -> Flags:
    """Mark the cells whose every use is among the given ones."""
    counts = players.counts
    only = np.zeros(counts.nnz, bool)
    if len(rows):
        places = with_values(counts, np.arange(counts.nnz))
        cells, uses = np.unique(places[rows, ids], return_counts=True)
        only[cells] = uses == counts.data[cells]
    return only
