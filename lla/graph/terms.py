"""The words and pairs that set each theme apart, as people wrote them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import group_count, group_sizes, ranks_within
from lla.graph.quality import keyness
from lla.text import Parsed
from lla.text.phrases import commonest_phrases
from lla.text.ragged import Ints, distinct, gather, look_up, offsets_of, rows_of

# Enough terms that a label and the lists still find theirs when some are passed over.
_KEPT = 30
# "cost of living" reads as one term. With more forms between its words, a pair does not.
_WIDEST_GAP = 3


@dataclass(frozen=True)
class Term:
    """A word or a pair: its word ids, how many of the theme's ideas hold it, and its wording."""

    words: tuple[int, ...]
    ideas: int
    phrase: str


def key_terms(parsed: Parsed, rows: Ints, theme: Ints, *, pairs: bool) -> list[list[Term]]:
    """List each theme's words, or its ``pairs``, by falling `keyness` in a sample of its rows.

    A term that most of its uses negate is worded with the negation. If people take both
    sides, that stands in brackets, as the theme's size counts both.

    >>> from lla.text import parse, tokenize
    >>> parsed = parse(tokenize(["No new stadium", "No stadium here", "Plant trees"]))
    >>> key_terms(parsed, np.arange(3), np.array([0, 0, 1]), pairs=False)[0][0].phrase
    'no stadium'
    """
    at, offsets = gather(parsed.words.offsets, rows)
    row, term, overall = rows_of(offsets), parsed.words.ids[at], parsed.word_ideas
    if pairs:
        term, overall = parsed.pairs.starting[at], parsed.pair_ideas
        positions = parsed.tokens.positions
        close = (term >= 0) & (positions.take(at + 1, mode="clip") - positions[at] <= _WIDEST_GAP)
        at, row, term = at[close], row[close], term[close]
    overall = overall + _further_people(parsed, pairs=pairs)
    size = max(len(overall), 1)
    keys, cell = distinct(theme[row].astype(np.int64) * size + term)
    owner, which = np.divmod(keys, size)
    ideas = _ideas_with(cell, row, len(theme), len(keys))
    people = parsed.voter_weight.sum()
    lift = ideas / group_sizes(theme)[owner] * people / np.maximum(overall[which], 1)
    best = _best(owner, ideas, keyness(ideas, lift))

    chosen = np.sort(best)
    place = look_up(chosen, cell)
    at, place = at[place >= 0], place[place >= 0]
    phrases = commonest_phrases(parsed.tokens, parsed.clauses, at, at + pairs, place, sides=True)
    which = which[best]
    parts = (parsed.pairs.first[which], parsed.pairs.second[which]) if pairs else (which,)
    terms: list[list[Term]] = [[] for _ in range(group_count(theme))]
    for number, words, held, phrase in zip(
        owner[best].tolist(),
        zip(*(part.tolist() for part in parts), strict=True),
        ideas[best].tolist(),
        phrases.gather(np.searchsorted(chosen, best)).to_list(),
        strict=True,
    ):
        terms[number].append(Term(words, held, phrase))
    return terms


def _further_people(parsed: Parsed, *, pairs: bool) -> np.ndarray:
    """Return how many more people than voters use each term. A campaign makes it negative."""
    uneven = np.flatnonzero(parsed.voter_weight != 1)
    holds = (parsed.voter_pairs if pairs else parsed.voter_words.counts)[uneven] > 0
    return (parsed.voter_weight[uneven] - 1) @ holds


def _ideas_with(cell: Ints, row: Ints, rows: int, cells: int) -> Ints:
    """Count the different rows of each cell."""
    offsets = offsets_of(np.bincount(row, minlength=rows))
    uses = csr_array((np.ones(len(cell), bool), cell.copy(), offsets), shape=(rows, cells))
    uses.sum_duplicates()
    return np.bincount(uses.indices, minlength=cells)


def _best(owner: Ints, ideas: Ints, merit: np.ndarray) -> Ints:
    """Return each theme's best terms in order. One idea's term counts only if none is repeated."""
    repeated = (ideas > 1) & (merit > 0)
    kept = np.flatnonzero(repeated | (np.bincount(owner, repeated)[owner] == 0))
    ranks = ranks_within(owner[kept], merit[kept])
    return kept[ranks < _KEPT][np.argsort(ranks[ranks < _KEPT], kind="stable")]
