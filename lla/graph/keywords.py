"""The key words from which the themes grow. No chance enters, so similar corpora start alike."""

import numpy as np

from lla.graph.grouping import Floats, row_totals, scale_columns
from lla.graph.usage import Usage
from lla.text.ragged import Flags
from lla.text.vectors import inverse_frequency, unit_rows, with_values
from lla.text.words import Words

# Key words are chosen among this many times as many of the heaviest words.
_CANDIDATES = 5
# The ideas with the rarest words start as one group, in which a foreign theme can gather.
STRANGER_SHARE = 0.01
# Rarity is averaged as if an idea had this many more words, so that one odd word is not enough.
_STRANGER_DOUBT = 3


def keyword_shares(usage: Usage, count: int, open_rows: Flags) -> Floats:
    """Choose up to ``count`` key words, and share out each open idea (row) among those it holds.

    With x an idea's unit tf-idf vector, the next key word has the highest Σ left·x(w)² over the
    ideas, and each idea's ``left``, at first 1, then shrinks by the factor 1 − x(w). So the key
    words cover all the ideas, and few of them are near synonyms.

    >>> from lla.graph.usage import word_usage
    >>> words = Words(np.array([0, 1, 0, 1, 2, 2]), np.array([0, 2, 4, 5, 6]), 3, np.zeros(4, int))
    >>> keyword_shares(word_usage(words), 2, np.ones(4, bool)).tolist()
    [[0.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, 0.0]]
    """
    idf = inverse_frequency(usage.ideas, len(usage)).astype(np.float32)
    idf[-1] = 0
    vectors = unit_rows(scale_columns(usage.matrix, idf))
    squares = with_values(vectors, vectors.data**2).T.tocsr()
    # A further language's own words would start themes that only mean "written in that language".
    left = (open_rows & (usage.language == 0)).astype(np.float32)
    weight = squares @ left
    heaviest = np.argsort(-weight, kind="stable")[: _CANDIDATES * count]
    squares = squares[heaviest[weight[heaviest] > 0]]
    chosen: list[int] = []
    for _ in range(min(count, squares.shape[0])):
        weight = squares @ left
        weight[chosen] = -1
        chosen.append(int(weight.argmax()))
        cells = slice(*squares.indptr[chosen[-1] : chosen[-1] + 2])
        left[squares.indices[cells]] *= 1 - np.sqrt(np.minimum(squares.data[cells], 1))
    shares = squares[np.array(chosen, int)].T.tocsr().toarray()
    shares *= (open_rows / np.maximum(shares.sum(axis=1), 1e-9)).astype(np.float32)[:, None]
    return shares


def strangers(words: Words) -> Flags:
    """Mark the hundredth of the ideas whose words are rarest, by the mean of df^−½."""
    holds = words.counts.sign()
    rarity = np.maximum(holds.sum(axis=0), 1) ** -0.5
    strangeness = holds @ rarity / (row_totals(holds) + _STRANGER_DOUBT)
    marked = np.zeros(len(words), bool)
    marked[np.argsort(-strangeness, kind="stable")[: int(STRANGER_SHARE * len(words))]] = True
    return marked
