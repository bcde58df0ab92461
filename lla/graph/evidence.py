"""The ideas that stand for a theme."""

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import group_sizes, group_sums, row_totals
from lla.text.ragged import Flags, Ints, gather, rows_of
from lla.text.vectors import with_values

EXAMPLES = 3
_CANDIDATES = 30
# Examples with a higher cosine than this say the same thing.
_TOO_ALIKE = 0.5
# A reader learns little from fewer content words than this, however typical they are.
_FULL_WORDS = 6


def typical_ideas(vectors: csr_array, theme: Ints, weak: Flags) -> list[Ints]:
    """Return the rows nearest to the rest of their theme, three a theme and no two alike.

    >>> vectors = csr_array([[1, 0], [0.8, 0.6], [0, 1]])
    >>> typical_ideas(vectors, np.zeros(3, int), np.zeros(3, bool))[0].tolist()
    [1, 2, 0]
    """
    if len(theme) == 0:
        return []
    sums, sizes = group_sums(vectors, theme), np.diff(vectors.indptr)
    sums.sort_indices()
    likeness = vectors.data * sums[np.repeat(theme, sizes), vectors.indices]
    typical = (row_totals(with_values(vectors, likeness)) - 1) * np.minimum(sizes / _FULL_WORDS, 1)
    order = np.lexsort((-typical, weak, theme))
    examples = []
    for rows in np.split(order, np.cumsum(group_sizes(theme)))[:-1]:
        best = rows[:_CANDIDATES]
        at, offsets = gather(vectors.indptr, best)
        _, column = np.unique(vectors.indices[at], return_inverse=True)
        members = np.zeros((len(best), len(at)))
        members[rows_of(offsets), column] = vectors.data[at]
        picks = [0] if len(best) else []
        while len(picks) < min(EXAMPLES, len(best)):
            nearest = np.einsum("iw,jw->ij", members[picks], members).max(axis=0)
            nearest[picks] = np.inf
            picks.append(int(np.maximum(nearest, _TOO_ALIKE).argmin()))
        examples.append(best[picks])
    return examples
