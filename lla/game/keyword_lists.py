"""Keyword lists: runs of content words too long to be this corpus's prose."""

import numpy as np

from lla.game.players import PROSE, Players
from lla.text.ragged import Flags, Ints, row_sums, spans
from lla.text.vectors import Floats, with_values

# Only this share of runs go on for so long by chance. Titles and compound nouns are no chance, so
# they get some words more, and even a list keeps as many.
_CHANCE = 0.05
_COMPOUND = 3
# Five words in a row are then all frequent by chance less than once in 200 times.
_FREQUENT_SHARE = 1 / 3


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


def frequent_words(word_ideas: Ints) -> Flags:
    """Mark the commonest words, which together make up at most a third of all uses.

    >>> frequent_words(np.array([2, 3, 2, 2, 1])).tolist()
    [False, True, False, False, False]
    """
    words = np.bincount(word_ideas)
    uses_up_to = np.cumsum(words * np.arange(len(words)))
    return word_ideas > np.searchsorted(uses_up_to, (1 - _FREQUENT_SHARE) * uses_up_to[-1])


def find_listed(players: Players, limits: Floats, frequent: Flags) -> Flags:
    """Mark the cells of the counts whose word stands only in lists, after their third word.

    A run is a list when its joints outnumber the limit. Punctuated ones count twice, bar the first,
    which may part a title from its text. A run of frequent words alone has half the limit,
    and none of it is spared.
    """
    words = players.words
    start, length = _runs(players.joints)
    long = length > max(limits.min() / 2 + 1, _COMPOUND)
    at = spans(start[long], length[long])[0]
    rows = np.repeat(np.searchsorted(words.offsets, start[long], "right") - 1, length[long])
    ids, joints, limit = words.ids[at], players.joints[at], limits[words.languages[rows]]
    common = frequent.take(ids, mode="clip")
    common_joints = (joints != PROSE) & common & np.roll(common, 1)
    listed = _in_lists(joints, limit, _COMPOUND) | _in_lists(common_joints, limit / 2, 0)
    return _only_at(players, rows[listed], ids[listed])


def _runs(joints: np.ndarray) -> tuple[Ints, Ints]:
    start = np.flatnonzero(joints == PROSE)
    return start, np.diff(start, append=len(joints))


def _in_lists(joints: np.ndarray, limit: Floats, spared: int) -> Flags:
    start, length = _runs(joints)
    evidence = np.maximum(row_sums(joints, np.append(start, len(joints))) - 1, length - 1)
    return np.arange(len(joints)) >= np.repeat(
        np.where(evidence > limit[start], start + spared, len(joints)), length
    )


def _only_at(players: Players, rows: Ints, ids: Ints) -> Flags:
    """Mark the cells whose every use is among the given ones."""
    counts = players.counts
    only = np.zeros(counts.nnz, bool)
    if len(rows):
        places = with_values(counts, np.arange(counts.nnz))
        cells, uses = np.unique(places[rows, ids], return_counts=True)
        only[cells] = uses == counts.data[cells]
    return only
