"""The fitted themes, as word weights that place any idea."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from lla.graph.grouping import (
    Floats,
    group_count,
    heaviest,
    indicator,
    row_totals,
    scale_columns,
    scale_rows,
)
from lla.graph.network import Network
from lla.graph.profiles import GLANCE, softmax, witnesses
from lla.graph.usage import has_known_word, uses_of
from lla.text.pairs import Pairs
from lla.text.ragged import Flags, Ints, rows_of
from lla.text.vectors import with_values
from lla.text.words import Words

# Scores are made in blocks of this many cells, which stay in the processor's cache.
_BLOCK_CELLS = 1 << 19
# An idea is weakly placed when words that mark its theme carry less than this share of its weight.
FIRM_SHARE = 0.2
# A lesser membership than this is the noise of common words.
LEAST_SHARE = 0.1
# A pair inside a community outvotes any number of single words.
_PAIR_VOTE = 4096.0


class Block(NamedTuple):
    """Some ideas: their words' weights, which sum to 1, their scores, and their witnesses."""

    rows: slice
    uses: csr_array
    scores: Floats
    worth: Floats


@dataclass(frozen=True, eq=False)
class ThemeModel:
    """Word weights that place ideas in themes.

    ``column`` gives each word's row in ``focus``, in ``weights``, which is ln P(word | theme), and
    in ``marks``, which says whether the word marks the theme. ``bias`` is ln P(theme), and
    ``word_theme`` is each word's own theme, or -1. With ``by_pairs``, the paper's method, the word
    pairs place an idea and only ``word_theme`` matters. Without ``guesses``, an idea that holds no
    mark of its best theme gets none.
    """

    column: Ints
    focus: Floats
    weights: Floats
    marks: Flags
    bias: Floats
    word_theme: Ints
    by_pairs: bool = False
    guesses: bool = True

    @property
    def count(self) -> int:
        """The number of themes."""
        return len(self.bias)

    def place(self, words: Words, pairs: Pairs | None = None) -> tuple[Ints, Flags]:
        """Return each idea's theme, and whether it is weakly placed.

        The theme has the highest ln P(k) + witnesses · mean ln P(w | k). It is -1, and the idea is
        weakly placed, when the model knows none of its words.
        """
        if self.by_pairs:
            votes = self._votes(pairs)
            return heaviest(votes), weak_votes(votes)
        theme, weak = np.full(len(words), -1, np.int32), np.ones(len(words), bool)
        for block in self.blocks(words):
            theme[block.rows], weak[block.rows] = self._choose(block)
        return theme, weak

    def shares(self, words: Words, pairs: Pairs | None = None) -> csr_array:
        """Return each idea's shares in the themes. They sum to 1, unless it has no theme.

        They are the odds of `place` at a glance of two of its words, so a long idea on two subjects
        is shared like a short one.
        """
        blocks = [csr_array((0, self.count))]
        if self.by_pairs:
            blocks.append(self._votes(pairs).astype(float))
        for block in () if self.by_pairs else self.blocks(words):
            glance = GLANCE / np.maximum(block.worth, 1)
            odds = softmax(block.scores.astype(float) * glance[:, None])
            kept = odds >= np.minimum(odds.max(axis=1, keepdims=True), LEAST_SHARE)
            blocks.append(csr_array(odds * kept * (self._choose(block)[0] >= 0)[:, None]))
        shares = vstack(blocks, format="csr") if self.count else csr_array((len(words), 0))
        return scale_rows(shares, 1 / np.maximum(row_totals(shares), 1e-9))

    def blocks(self, words: Words) -> Iterator[Block]:
        """Score the ideas, a block at a time."""
        step = max(_BLOCK_CELLS // max(self.count, 1), 1)
        for start in range(0, len(words) if self.count else 0, step):
            rows = slice(start, start + step)
            uses = uses_of(words.counts[rows], self.column, len(self.focus))
            worth = witnesses(row_totals(uses))
            uses = scale_columns(uses, self.focus)
            uses = scale_rows(uses, 1 / np.maximum(row_totals(uses), 1e-12))
            scores = scale_rows(uses, worth) @ self.weights
            scores += self.bias
            yield Block(rows, uses, scores, worth)

    def _choose(self, block: Block) -> tuple[Ints, Flags]:
        uses, best = block.uses, block.scores.argmax(axis=1)
        marking = self.marks[uses.indices, best[rows_of(uses.indptr)]]
        marked = row_totals(with_values(uses, uses.data * marking))
        placed = has_known_word(uses) if self.guesses else marked > 0
        return np.where(placed, best, -1), marked < FIRM_SHARE

    def _votes(self, pairs: Pairs | None) -> csr_array:
        if pairs is None:
            raise TypeError("The paper's themes place ideas by their pairs.")
        return pair_votes(pairs, self.word_theme)


@dataclass(frozen=True, eq=False)
class Grouping:
    """Fitted themes: the model, each idea's theme, the weakly placed ideas, and the network."""

    model: ThemeModel
    theme: Ints
    weak: Flags
    network: Network


def pair_votes(pairs: Pairs, word_theme: Ints) -> csr_array:
    """Count each idea's pairs inside each theme. Their single words only break ties."""
    known = np.append(word_theme, -1)
    first, second = (known.take(ids, mode="clip") for ids in (pairs.first, pairs.second))
    count = group_count(word_theme)
    votes = indicator(np.where(first == second, first, -1), count) * _PAIR_VOTE
    return pairs.held.astype(np.float32) @ (
        votes + indicator(first, count) + indicator(second, count)
    )


def weak_votes(votes: csr_array) -> Flags:
    """Say which ideas have no pair inside any theme."""
    return row_totals(votes) < _PAIR_VOTE
