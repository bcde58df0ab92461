"""Popular, emerging and anomalous themes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import Floats, group_sizes, group_sums
from lla.text.ragged import Ints, row_sums
from lla.text.words import Words

POPULAR, EMERGING, ANOMALOUS = range(3)


@dataclass(frozen=True, eq=False)
class Classes:
    """Per theme: its pairs, its connection ``score`` (low is foreign) and its class."""

    inner_links: Ints
    outer_links: Ints
    score: Floats
    theme_class: Ints


def classify_themes(held: csr_array, theme: Ints, words: Words) -> Classes:
    """Class each theme by the pairs that it shares with other themes."""
    used = group_sums(held.astype(np.float32), theme)
    shared = np.bincount(used.indices, minlength=held.shape[1]) > 1
    outer = row_sums(shared[used.indices], used.indptr)
    inner = np.diff(used.indptr) - outer
    score = (outer + 1.0) ** 2 / (inner + outer + 1)
    share = group_sizes(theme) / max((theme >= 0).sum(), 1)
    theme_class = np.full(len(share), POPULAR, np.int8)
    if len(share) >= 3:
        order = np.argsort(score, kind="stable")
        rare = order[np.cumsum(share[order]) <= 0.1]
        theme_class[:] = EMERGING
        theme_class[rare] = ANOMALOUS
        order = np.argsort(-(inner + outer), kind="stable")
        order = order[theme_class[order] != ANOMALOUS]
        theme_class[order[np.cumsum(share[order]) - share[order] < 0.5]] = POPULAR
    return Classes(inner, outer, score, theme_class)
