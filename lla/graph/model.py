"""The fitted themes, as word weights that place any idea."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from lla.graph.grouping import Floats, heaviest, row_totals, scale_columns, scale_rows
from lla.graph.memberships import as_shares, marked_weights
from lla.graph.network import Network
from lla.graph.profiles import witnesses
from lla.graph.usage import has_known_word, uses_of
from lla.graph.votes import pair_votes, weak_votes
from lla.text.pairs import Pairs
from lla.text.ragged import Flags, Ints, rows_of
from lla.text.vectors import with_values
from lla.text.words import Words

# Scores are made in blocks of this many cells, which stay in the processor's cache.
_BLOCK_CELLS = 1 << 19
# An idea is weakly placed when words that mark its theme carry less than this share of its weight.
FIRM_SHARE = 0.2


class Block(NamedTuple):
    """Some ideas: their words' weights, which sum to 1, and their scores in each theme."""

    rows: slice
    uses: csr_array
    scores: Floats


@dataclass(frozen=True, eq=False)
class ThemeModel:
    """Word weights that place ideas in themes.

    ``column`` gives each word's row in ``focus``, in ``weights``, which is ln P(word | theme), and
    in ``marks``, which says whether the word marks the theme. ``bias`` is ln P(theme), and
    ``word_theme`` is each word's own theme, or -1. With ``by_pairs``, the paper's method, the word
    pairs place an idea and only ``word_theme`` matters. Without ``guesses``, an idea that holds no
    mark of its best theme gets none. ``ties`` says which words can bring an idea into each theme;
    with None, any known word can.
    """

    column: Ints
    focus: Floats
    weights: Floats
    marks: Flags
    bias: Floats
    word_theme: Ints
    by_pairs: bool = False
    guesses: bool = True
    ties: Flags | None = None

    @property
    def count(self) -> int:
        """The number of themes."""
        return len(self.bias)

    def place(self, words: Words, pairs: Pairs | None = None) -> tuple[Ints, Flags]:
        """Return each idea's theme, and whether it is weakly placed.

        The theme has the highest ln P(k) + witnesses · mean ln P(w | k), among those that a word
        of the idea ties it to. With no such word it is -1, and the idea is weakly placed.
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

        A share is the weight of the idea's words that mark the theme. A word that marks the main
        theme counts for it alone, and the main theme always has the largest share.
        """
        if self.by_pairs:
            return as_shares(self._votes(pairs).astype(float))
        parts = [
            marked_weights(block.uses, self._choose(block)[0], self.marks, self.weights)
            for block in self.blocks(words)
        ]
        return as_shares(
            vstack(parts, format="csr") if parts else csr_array((len(words), self.count))
        )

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
            yield Block(rows, uses, scores)

    def _choose(self, block: Block) -> tuple[Ints, Flags]:
        uses, best = block.uses, block.scores.argmax(axis=1)
        tied = has_known_word(uses)
        if self.ties is not None:
            holds = self.ties[uses.indices, best[rows_of(uses.indptr)]]
            loose = np.flatnonzero(row_totals(with_values(uses, uses.data * holds)) == 0)
            allowed = uses[loose] @ self.ties > 0
            best[loose] = np.where(allowed, block.scores[loose], -np.inf).argmax(axis=1)
            tied[loose] = allowed.any(axis=1)
        marking = self.marks[uses.indices, best[rows_of(uses.indptr)]]
        marked = row_totals(with_values(uses, uses.data * marking))
        placed = tied if self.guesses else marked > 0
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
