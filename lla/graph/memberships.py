"""An idea's shares in several themes."""

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import Floats, indicator, row_totals, scale_rows
from lla.text.ragged import Flags, Ints, rows_of
from lla.text.vectors import with_values

# A lesser membership than this is a word in passing.
LEAST_SHARE = 0.15
# The main theme leads by this much weight, so that no tie or rounding can hide it.
_LEAD = 1e-3


def marked_weights(uses: csr_array, theme: Ints, marks: Flags, weights: Floats) -> csr_array:
    """Sum each idea's word weights by the theme that they mark. Its own ``theme`` leads.

    A word that marks other themes only counts for the one in which it is likeliest.
    """
    likeliest = np.where(marks, weights, -np.inf).argmax(axis=1)
    row, word = rows_of(uses.indptr), uses.indices
    owner = np.where(marks[word, theme[row]], theme[row], likeliest[word])
    kept = marks[word, owner] & (theme[row] >= 0)
    main = indicator(theme, marks.shape[1])
    sums = csr_array((uses.data[kept].astype(float), (row[kept], owner[kept])), shape=main.shape)
    return sums.maximum(scale_rows(main, _row_maxima(sums) + _LEAD))


def as_shares(weights: csr_array) -> csr_array:
    """Drop each row's slight weights, but never its largest, and scale the rest to sum to 1.

    >>> as_shares(csr_array([[6.0, 1.0, 2.0], [0, 0, 0]])).toarray().tolist()
    [[0.75, 0.0, 0.25], [0.0, 0.0, 0.0]]
    """
    least = np.minimum(LEAST_SHARE * row_totals(weights), _row_maxima(weights))
    kept = with_values(weights, weights.data * (weights.data >= least[rows_of(weights.indptr)]))
    shares = scale_rows(kept, 1 / np.maximum(row_totals(kept), 1e-9)).copy()
    shares.eliminate_zeros()
    return shares


def _row_maxima(matrix: csr_array) -> Floats:
    maxima = np.zeros(matrix.shape[0])
    np.maximum.at(maxima, rows_of(matrix.indptr), matrix.data)
    return maxima
