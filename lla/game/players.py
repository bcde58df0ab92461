"""What the game sees of the ideas: their words, and how those are joined."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Floats, Ints, gather, with_values
from lla.parallel import in_blocks
from lla.text.tokens import Tokens
from lla.text.vocabulary import CLAUSE_END, Words

# How a content word is tied to the one before it. The numbers are the evidence for a list.
PROSE, BARE, PUNCTUATED = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Players:
    """A block of ideas. ``joints`` runs beside ``words.ids``, and ``lengths`` counts all words."""

    words: Words
    counts: csr_array
    joints: Ints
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
        return idea_totals(with_values(self.counts, cells))


def idea_totals(matrix: csr_array) -> Floats:
    """Sum each row from left to right, so that equal rows give equal bits wherever they stand."""
    return matrix @ np.ones(matrix.shape[1])


def players_of(tokens: Tokens, rows: Ints) -> list[Players]:
    """Return the chosen rows in blocks.

    A joint is prose when function words stand in it, unless they are those of the joint before.

    >>> from lla.text.tokens import tokenize
    >>> tokens = tokenize(["Bike lanes to schools, parks", "Buses and trams and trains"])
    >>> players_of(tokens, np.arange(2))[0].joints.tolist()
    [0, 1, 0, 2, 0, 0, 1]
    """
    word = tokens.entries["word"].to_numpy()
    others = np.flatnonzero(word < 0)
    function = others[tokens.entries["spelling"].gather(others).str.contains(r"\p{L}").to_numpy()]
    # One running sum then tells both what stands in a joint and whether punctuation does.
    marks = (word == CLAUSE_END).astype(np.int64)
    # A record's features belong to no language. Nobody typed them, so they are never a list.
    ties = np.append(function, np.flatnonzero(tokens.entries["language"].to_numpy() < 0))
    marks[ties] = (ties + 1) << 32
    return [_block(tokens, block, word, marks) for block in in_blocks(rows)]


def _block(tokens: Tokens, rows: Ints, word: Ints, marks: Ints) -> Players:
    positions, offsets = gather(tokens.offsets, rows)
    forms = tokens.forms.take(positions).astype(np.intp)
    roles = word.take(forms)
    content = np.flatnonzero(roles >= 0)
    starts = np.searchsorted(content, offsets)
    words = Words(roles.take(content), starts, tokens.words.size, tokens.words.languages[rows])
    between = np.diff(np.cumsum(marks.take(forms)).take(content), prepend=0)
    firsts = starts[starts < len(content)]
    between[firsts] = 0
    glue = between >> 32
    listed = (glue == 0) | (glue == np.roll(glue, 1))
    listed[firsts] = False
    joints = listed.astype(np.int8) << (between.astype(np.int32) > 0)
    return Players(words, tokens.words.counts[rows], joints, tokens.lengths[rows])
