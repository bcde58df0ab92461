"""The matrix that themes are fitted to: how much each idea uses each word that can tell them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from lla.graph.boilerplate import word_worth
from lla.graph.grouping import Floats, group_sums, row_totals
from lla.text.ragged import Flags, Ints, row_sums
from lla.text.words import Words

# Rarer words than the commonest 20,000 move almost no idea, and each costs a row of weights.
MOST_WORDS = 20_000
# A further language joins the main one's themes if it has this share of the ideas ...
_LANGUAGE_IDEAS = 0.03
# ... and this share of its word uses is common in the main language too.
_LANGUAGE_BRIDGE = 0.2


@dataclass(frozen=True, eq=False)
class Usage:
    """F = 1 + ln(count) for each idea (row) and word (column).

    All rare words count as one, in the last column: by that, foreign ideas know each other.
    ``column`` is each word id's column, or -1 if it is ignored, and ``worth`` is each column's
    `word_worth`. ``language`` is 0, except in a further language that shares the main one's themes.
    """

    matrix: csr_array
    column: Ints
    worth: Floats
    language: Ints

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def mass(self) -> Floats:
        """Each idea's sum of F."""
        return row_totals(self.matrix)

    @cached_property
    def placeable(self) -> Flags:
        """Whether each idea has a word with a column of its own."""
        return has_known_word(self.matrix)

    @cached_property
    def ideas(self) -> Ints:
        """How many ideas use each column."""
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])

    @cached_property
    def by_language(self) -> Floats:
        """Each column's (row) sum of F in each language (column)."""
        return group_sums(self.matrix, self.language).toarray().T


def word_usage(words: Words, kept: Sequence[Ints] = ()) -> Usage:
    """Give a column to each word that two ideas share, less a form's, and to the words ``kept``.

    >>> words = Words(np.array([0, 1, 1, 2]), np.array([0, 2, 4]), 3, np.zeros(2, int))
    >>> word_usage(words).matrix.toarray().tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    ideas, worth = np.bincount(words.counts.indices, minlength=words.size), word_worth(words)
    ignored = worth == 0
    shared = np.flatnonzero((ideas > 1) & ~ignored)
    shared = shared[np.argsort(-ideas[shared], kind="stable")[:MOST_WORDS]]
    ids = np.unique(np.concatenate([shared, *kept]))
    column = np.where(ignored, -1, len(ids)).astype(np.int32)
    column[ids] = np.arange(len(ids))
    matrix = uses_of(words.counts, column, len(ids) + 1)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    worth = np.append(np.where(ignored[ids], 1, worth[ids]), np.float32(1))
    return Usage(matrix, column, worth, _bridged_languages(matrix, words.languages))


def uses_of(counts: csr_array, column: Ints, width: int) -> csr_array:
    """Return F over ``width`` columns. A word that ``column`` does not reach is a rare one."""
    rare = width - 1
    columns = np.where(counts.indices < len(column), column.take(counts.indices, mode="clip"), rare)
    values = 1 + np.log(counts.data)
    ignored = columns < 0
    values[ignored], columns[ignored] = 0, rare
    return csr_array((values, columns, counts.indptr.copy()), shape=(counts.shape[0], width))


def has_known_word(uses: csr_array) -> Flags:
    """Say which rows of F hold more than rare words."""
    return row_sums(uses.indices < uses.shape[1] - 1, uses.indptr) > 0


def _bridged_languages(matrix: csr_array, languages: Ints) -> Ints:
    """Number the further languages from 1, if they share enough words with the main one."""
    if matrix.nnz == 0 or np.ptp(languages) == 0:
        return np.zeros(len(languages), np.int32)
    ideas = np.bincount(languages)
    sums = group_sums(matrix, languages.astype(np.int32)).toarray()[:, :-1]
    rates = sums / np.maximum(sums.sum(axis=1, keepdims=True), 1)
    bridge = np.minimum(rates, rates[ideas.argmax()]).sum(axis=1)
    bridged = (ideas >= _LANGUAGE_IDEAS * len(languages)) & (bridge >= _LANGUAGE_BRIDGE)
    bridged[ideas.argmax()] = False
    return (np.cumsum(bridged) * bridged).astype(np.int32)[languages]
