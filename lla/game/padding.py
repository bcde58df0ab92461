"""Term weighting that padding cannot exploit: how much each word counts towards either reward.

An idea's vector is length-normalised tf-idf with a prior, so neither a few lucky words nor very
many can win. Two kinds of padding are detected. A keyword list is a run of content words that is
too long for this corpus's prose, by a geometric model of run lengths. Pasted ideas are a long text
without lexical cohesion: it never returns to its own words.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    distinct,
    gather,
    row_sums,
    row_totals,
    spans,
    with_values,
)
from lla.hashing import mix
from lla.parallel import in_blocks
from lla.text.tokens import Tokens
from lla.text.vocabulary import Words

KEYWORD_LIST = "a list of keywords"
PASTED = "several ideas pasted together"

# Every idea is scored as if it also held this many words that earn nothing, so that two or three
# lucky words cannot win.
PRIOR_WORDS = 10
# This many distinct words state an idea in full. Beyond them only the average word counts.
FULL_WORDS = 40
# A word counts half when this many other ideas use it, as a single one is easy to plant.
_HALF_SUPPORT = 2
# Honest texts hold short enumerations, so a list is flagged only when it is a large part.
_LISTED_SHARE, _LEAST_LISTED = 1 / 3, 7

# The number of each of `Tokens.gaps` is its evidence for a list.
_PROSE = 0
# Only this share of runs go on for so long by chance. Titles and compound nouns are no chance, so
# they get some words more, and even a list keeps as many.
_SIGNIFICANCE = 0.05
_COMPOUND = 3
# Five words in a row are then all frequent by chance less than once in 200 times.
_FREQUENT_SHARE = 1 / 3

# Only a text this many times the usual size is suspect. Short texts seldom repeat a word anyway.
_TIMES_USUAL = 2.5
# Up to this many times, it is not flagged if it has more words of its own than ideas usually have.
_SURELY_TIMES_USUAL = 4
_LEAST_WORDS = 16
# A word returns when its first and last use lie this share of the text apart.
_FAR = 1 / 3
# Unrelated ideas share about this much by chance: of all their words, and of their repeated ones.
_CHANCE_OF_ALL = 0.025
_CHANCE_OF_REPEATED = 0.15


@dataclass(frozen=True, eq=False)
class IdeaBlock:
    """A block of ideas. ``gaps`` runs beside ``words.ids``, and ``lengths`` counts all words."""

    words: Words
    counts: csr_array
    gaps: Ints
    lengths: Ints

    @property
    def sizes(self) -> Ints:
        """The number of distinct content words in each idea."""
        return np.diff(self.counts.indptr)

    def cells(self, by_word: np.ndarray) -> np.ndarray:
        """Look up each cell of ``counts``. The last value serves all words beyond it."""
        return by_word.take(self.counts.indices, mode="clip")

    def totals(self, cells: np.ndarray) -> Floats:
        """Sum values that run beside ``counts`` by idea."""
        return row_totals(with_values(self.counts, cells.astype(float, copy=False)))


def idea_blocks(tokens: Tokens, rows: Ints) -> Iterator[IdeaBlock]:
    """Yield the chosen rows in blocks."""
    words = tokens.words
    for own in in_blocks(rows):
        at, offsets = gather(words.offsets, own)
        taken = Words(words.ids[at], offsets, words.size, words.languages[own])
        yield IdeaBlock(taken, words.counts[own], tokens.gaps[at], tokens.lengths[own])


@dataclass(frozen=True, eq=False)
class TermWeighting:
    """The corpus statistics that weight an idea's words.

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

    def apply(self, block: IdeaBlock) -> tuple[csr_array, csr_array, dict[str, Flags]]:
        """Return each word's part in its idea's vector, its share of the expertise, and the flags.

        With k distinct words, c = min(1, 40 / k), weights w and support s, these are
        c·s·w / √(c·Σw² + 10·mean w²) and c / (c·k + 10). Both are 0 in a keyword list.
        """
        listed = _find_listed(block, self.list_limits, self.word_frequent)
        sizes, weights = block.sizes, block.cells(self.word_weight)
        supported = block.cells(self.word_support)
        holds_list = block.totals(listed) >= np.maximum(_LISTED_SHARE * sizes, _LEAST_LISTED)
        original = block.totals(supported == 0) > self.usual_unshared * sizes
        pasted = _find_pasted(block, self.word_weight, self.usual_size, original) & ~holds_list
        # A very long pasted entry counts as one of the usual size: no reward, and no ruin if that
        # is wrong. A shorter one is too often an honest story to be more than flagged.
        surely = pasted & (sizes >= _SURELY_TIMES_USUAL * self.usual_size)
        full = np.where(surely, min(self.usual_size, FULL_WORDS), FULL_WORDS)
        credit = np.minimum(1, full / np.maximum(sizes, 1))
        length = np.sqrt(credit * block.totals(weights**2) + PRIOR_WORDS * self.mean_square)
        vectors = weights * supported * np.repeat(credit / length, sizes)
        shares = np.repeat(credit / (credit * sizes + PRIOR_WORDS), sizes)
        vectors[listed] = shares[listed] = 0
        flags = {PASTED: pasted, KEYWORD_LIST: holds_list}
        return with_values(block.counts, vectors), with_values(block.counts, shares), flags


def support(word_ideas: Ints) -> Floats:
    """Return m / √(m² + 4) for a word that m = df − 1 other ideas use. A link counts its square.

    >>> (support(np.array([0, 1, 2, 3, 7])) ** 2).round(2)
    array([0. , 0. , 0.2, 0.5, 0.9])
    """
    others = np.maximum(word_ideas - 1, 0)
    return others / np.sqrt(others**2 + _HALF_SUPPORT**2)


def count_gaps(block: IdeaBlock, languages: int) -> Floats:
    """Sum each language's ideas' shares of gaps with no function word, and count the ideas."""
    words = block.words
    gaps = np.diff(words.offsets) - 1
    shares = row_sums(block.gaps != _PROSE, words.offsets) / np.maximum(gaps, 1)
    return np.array([np.bincount(words.languages, w, languages) for w in (shares, gaps > 0)])


def list_limits(gap_counts: Floats) -> Floats:
    """Return each language's 3 + the n at which qⁿ = 0.05, with q the share from `count_gaps`.

    Half an idea is added to either side, so that 0 < q < 1. With few function words, as in tags
    and headlines, q is near 1 and nothing is a list.

    >>> list_limits(np.array([[50.0, 35.0, 100.0], [100.0, 100.0, 100.0]])).round()
    array([  7.,   6., 607.])
    """
    bare, ideas = gap_counts
    return _COMPOUND + np.log(_SIGNIFICANCE) / np.log((bare + 0.5) / (ideas + 1))


def frequent_words(word_ideas: Ints) -> Flags:
    """Mark the commonest words, which together make up at most a third of all uses.

    >>> frequent_words(np.array([2, 3, 2, 2, 1])).tolist()
    [False, True, False, False, False]
    """
    words = np.bincount(word_ideas)
    uses_up_to = np.cumsum(words * np.arange(len(words)))
    return word_ideas > np.searchsorted(uses_up_to, (1 - _FREQUENT_SHARE) * uses_up_to[-1])


def _find_listed(block: IdeaBlock, limits: Floats, frequent: Flags) -> Flags:
    """Mark the cells of the counts whose word stands only in lists, after their third word.

    A run is a list when its gaps outnumber the limit. Punctuated ones count twice, bar the first,
    which may part a title from its text. A run of frequent words alone has half the limit,
    and none of it is spared.
    """
    words = block.words
    start, length = _runs(block.gaps)
    long = length > max(limits.min() / 2 + 1, _COMPOUND)
    at = spans(start[long], length[long])[0]
    rows = np.repeat(np.searchsorted(words.offsets, start[long], "right") - 1, length[long])
    ids, gaps, limit = words.ids[at], block.gaps[at], limits[words.languages[rows]]
    common = frequent.take(ids, mode="clip")
    common_gaps = (gaps != _PROSE) & common & np.roll(common, 1)
    listed = _in_lists(gaps, limit, _COMPOUND) | _in_lists(common_gaps, limit / 2, 0)
    return _only_at(block, rows[listed], ids[listed])


def _runs(gaps: np.ndarray) -> tuple[Ints, Ints]:
    start = np.flatnonzero(gaps == _PROSE)
    return start, np.diff(start, append=len(gaps))


def _in_lists(gaps: np.ndarray, limit: Floats, spared: int) -> Flags:
    start, length = _runs(gaps)
    evidence = np.maximum(row_sums(gaps, np.append(start, len(gaps))) - 1, length - 1)
    return np.arange(len(gaps)) >= np.repeat(
        np.where(evidence > limit[start], start + spared, len(gaps)), length
    )


def _only_at(block: IdeaBlock, rows: Ints, ids: Ints) -> Flags:
    """Mark the cells whose every use is among the given ones."""
    counts = block.counts
    only = np.zeros(counts.nnz, bool)
    if len(rows):
        places = with_values(counts, np.arange(counts.nnz))
        cells, uses = np.unique(places[rows, ids], return_counts=True)
        only[cells] = uses == counts.data[cells]
    return only


def _find_pasted(block: IdeaBlock, weights: Floats, usual_size: float, original: Flags) -> Flags:
    """Say which long ideas have no more weight in words that return than chance would give.

    With W the weight of an idea's distinct words, W₂ that of its repeated ones and F that of the
    ones that return, it is flagged when F < 0.025·W + 0.15·W₂. ``original`` marks the ideas
    that have more than the usual share of words that nobody else uses.
    """
    pasted = block.sizes >= max(_TIMES_USUAL * usual_size, _LEAST_WORDS)
    pasted &= ~original | (block.sizes >= _SURELY_TIMES_USUAL * usual_size)
    words = _without_repeated_trigrams(block.words.take(np.flatnonzero(pasted)))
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


def _without_repeated_trigrams(words: Words) -> Words:
    """Drop each three words that an idea has had in a row before, so repeating it hides nothing."""
    ids, rows = words.ids.astype(np.uint64), words.rows
    at = np.flatnonzero(rows[:-2] == rows[2:])
    triple = rows[at].astype(np.uint64)
    for step in range(3):
        triple = mix(mix(triple) + ids[at + step])
    repeat = np.delete(at, np.unique(triple, return_index=True)[1])
    kept = np.delete(np.arange(len(ids)), np.concatenate([repeat, repeat + 1, repeat + 2]))
    return replace(words, ids=words.ids[kept], offsets=np.searchsorted(kept, words.offsets))
