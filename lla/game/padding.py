"""The default rules: how much each word of an idea counts towards either reward.

Keyword lists: runs of content words too long to be this corpus's prose.

Several ideas pasted together: a long text that never returns to its own words.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, Ints, distinct, row_sums, spans, with_values
from lla.game.players import PROSE, Players
from lla.hashing import mix
from lla.text.vocabulary import Words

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


# Only a text this many times the usual size is suspect. Short texts seldom repeat a word anyway.
_TIMES_USUAL = 2.5
# Up to this many times, it is let off if it has more words of its own than ideas usually have.
SURELY_TIMES_USUAL = 4
_LEAST_WORDS = 16
# A word returns when its first and last use lie this share of the text apart.
_FAR = 1 / 3
# Unrelated ideas share about this much by chance: of all their words, and of their repeated ones.
_CHANCE_OF_ALL = 0.025
_CHANCE_OF_REPEATED = 0.15


def find_pasted(players: Players, weights: Floats, usual_size: float, original: Flags) -> Flags:
    """Say which long ideas have no more weight in words that return than chance would give.

    With W the weight of an idea's distinct words, W₂ that of its repeated ones and F that of the
    ones that return, it is flagged when F < 0.025·W + 0.15·W₂. ``original`` marks the ideas
    that have more than the usual share of words that nobody else uses.
    """
    pasted = players.sizes >= max(_TIMES_USUAL * usual_size, _LEAST_WORDS)
    pasted &= ~original | (players.sizes >= SURELY_TIMES_USUAL * usual_size)
    words = _without_echoes(players.words.take(np.flatnonzero(pasted)))
    keys, cell = distinct(words.rows.astype(np.int64) * words.size + words.ids)
    row, word = np.divmod(keys, max(words.size, 1))
    places = np.arange(len(cell))
    first, last = np.full(len(keys), len(cell)), np.zeros(len(keys), int)
    np.minimum.at(first, cell, places)
    np.maximum.at(last, cell, places)
    returns = last - first > _FAR * np.diff(words.offsets)[row]
    excess = returns - _CHANCE_OF_ALL - _CHANCE_OF_REPEATED * (last > first)
    pasted[pasted] = np.bincount(row, excess * weights.take(word, mode="clip"), len(words)) < 0
    return pasted


def _without_echoes(words: Words) -> Words:
    """Drop each three words that an idea has had in a row before, so repeating it hides nothing."""
    ids, rows = words.ids.astype(np.uint64), words.rows
    at = np.flatnonzero(rows[:-2] == rows[2:])
    triple = rows[at].astype(np.uint64)
    for step in range(3):
        triple = mix(mix(triple) + ids[at + step])
    echo = np.delete(at, np.unique(triple, return_index=True)[1])
    kept = np.delete(np.arange(len(ids)), np.concatenate([echo, echo + 1, echo + 2]))
    return replace(words, ids=words.ids[kept], offsets=np.searchsorted(kept, words.offsets))


KEYWORD_LIST = "a list of keywords"
PASTED = "several ideas pasted together"

# Every idea is scored as if it also held this many words that earn nothing, so that two or three
# lucky words cannot win.
PRIOR_WORDS = 10
# This many distinct words state an idea in full. Beyond them only the average word counts.
FULL_WORDS = 40
# A word counts half when this many other ideas use it, as one accomplice is easy to arrange.
_WITNESSES = 2
# Honest texts hold short enumerations, so a list is flagged only when it is a large part.
_LISTED_SHARE, _LEAST_LISTED = 1 / 3, 7


def support(word_ideas: Ints) -> Floats:
    """Return m / √(m² + 4) for a word that m = df − 1 other ideas use. A link counts its square.

    >>> (support(np.array([0, 1, 2, 3, 7])) ** 2).round(2)
    array([0. , 0. , 0.2, 0.5, 0.9])
    """
    others = np.maximum(word_ideas - 1, 0)
    return others / np.sqrt(others**2 + _WITNESSES**2)


@dataclass(frozen=True, eq=False)
class Rules:
    """What the rules need to know of the crowd.

    ``word_weight`` is idf², and ``mean_square`` is its mean square over all uses. Each array over
    words has one more entry, for unknown ones. ``usual_size`` is the median of distinct words, and
    ``usual_unshared`` the share of them that no other idea uses.
    """

    word_weight: Floats
    word_support: Floats
    word_frequent: Flags
    mean_square: float
    usual_size: float
    usual_unshared: float
    list_limits: Floats

    def apply(self, players: Players) -> tuple[csr_array, csr_array, dict[str, Flags]]:
        """Return each word's part in its idea's vector, its share of the expertise, and the flags.

        With k distinct words, c = min(1, 40 / k), weights w and support s, these are
        c·s·w / √(c·Σw² + 10·mean w²) and c / (c·k + 10). Both are 0 in a keyword list.
        """
        listed = find_listed(players, self.list_limits, self.word_frequent)
        sizes, weights = players.sizes, players.cells(self.word_weight)
        supported = players.cells(self.word_support)
        holds_list = players.totals(listed) >= np.maximum(_LISTED_SHARE * sizes, _LEAST_LISTED)
        original = players.totals(supported == 0) > self.usual_unshared * sizes
        pasted = find_pasted(players, self.word_weight, self.usual_size, original) & ~holds_list
        # A very long pasted entry counts as one of the usual size: no reward, and no ruin if that
        # is wrong. A shorter one is too often an honest story to be more than flagged.
        surely = pasted & (sizes >= SURELY_TIMES_USUAL * self.usual_size)
        full = np.where(surely, min(self.usual_size, FULL_WORDS), FULL_WORDS)
        credit = np.minimum(1, full / np.maximum(sizes, 1))
        length = np.sqrt(credit * players.totals(weights**2) + PRIOR_WORDS * self.mean_square)
        vectors = weights * supported * np.repeat(credit / length, sizes)
        shares = np.repeat(credit / (credit * sizes + PRIOR_WORDS), sizes)
        vectors[listed] = shares[listed] = 0
        flags = {PASTED: pasted, KEYWORD_LIST: holds_list}
        return with_values(players.counts, vectors), with_values(players.counts, shares), flags
