"""The ideas that stand for a theme."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.ragged import Flags, Ints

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
    examples = []
    for number in range(theme.max(initial=-1) + 1):
        rows = np.flatnonzero(theme == number)
        members = vectors[rows]
        fullness = np.minimum(np.diff(members.indptr) / _FULL_WORDS, 1)
        typical = (members @ members.sum(axis=0) - 1) * fullness
        best = np.lexsort((-typical, weak[rows]))[:_CANDIDATES]
        cosines = (members[best] @ members[best].T).toarray()
        picks = [0]
        while len(picks) < min(EXAMPLES, len(best)):
            likeness = cosines[picks].max(axis=0)
            likeness[picks] = np.inf
            picks.append(int(np.maximum(likeness, _TOO_ALIKE).argmin()))
        examples.append(rows[best[picks]])
    return examples
