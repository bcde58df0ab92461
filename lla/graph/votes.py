"""The paper's way to place an idea: by the theme that holds most of its pairs."""

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import group_count, indicator, row_totals
from lla.text.pairs import Pairs
from lla.text.ragged import Flags, Ints

# A pair inside a community outvotes any number of single words.
_PAIR_VOTE = 4096.0


def pair_votes(pairs: Pairs, word_theme: Ints) -> csr_array:
    """Count each idea's pairs inside each theme. Their single words only break ties."""
    known = np.concatenate([word_theme, [-1]])
    first, second = (known.take(ids, mode="clip") for ids in (pairs.first, pairs.second))
    count = group_count(word_theme)
    votes = indicator(np.where(first == second, first, -1), count) * _PAIR_VOTE
    return pairs.held.astype(np.float32) @ (
        votes + indicator(first, count) + indicator(second, count)
    )


def weak_votes(votes: csr_array) -> Flags:
    """Say which ideas have no pair inside any theme."""
    return row_totals(votes) < _PAIR_VOTE
