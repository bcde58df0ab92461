"""How well a theme's words belong together."""

from itertools import pairwise

import numpy as np

from lla.graph.grouping import Floats, first_rows, group_count, group_sizes, group_sums
from lla.text.ragged import Ints, rows_of
from lla.text.words import Words

# The usual number in the topic-model literature.
TOP_WORDS = 10
# This many ideas and word uses give the figure to about two decimals.
_SAMPLE = (20_000, 300_000)


def coherence(words: Words, theme: Ints, count: int = 0) -> Floats:
    """Return each theme's mean NPMI over the pairs of its ten key words, from -1 to 1.

    NPMI = ln(p(a, b) / (p(a)·p(b))) / −ln p(a, b), where p is the share of all ideas that hold the
    words. It is -1 for words that never meet, and 0 for a theme with fewer than two words.

    >>> words = Words(np.array([0, 1, 0, 1, 2, 3]), np.array([0, 2, 4, 5, 6]), 4, np.zeros(4, int))
    >>> coherence(words, np.array([0, 0, 1, 1])).round(6).tolist()
    [1.0, -1.0]
    """
    count, holds = max(group_count(theme), count), first_rows(words, *_SAMPLE).counts.sign()
    ideas, theme = holds.shape[0], theme[: holds.shape[0]]
    sums, sizes = group_sums(holds, theme, count), group_sizes(theme, count)
    owner, used, inside = rows_of(sums.indptr), sums.indices, sums.data
    merit = keyness(inside, inside / sizes[owner] * ideas / holds.sum(axis=0)[used])
    order = np.lexsort((used, -merit, owner))
    top = order[np.arange(len(order)) - sums.indptr[owner] < TOP_WORDS]
    columns = holds[:, used[top]]
    together, starts = (columns.T @ columns).tocsr(), np.searchsorted(owner[top], range(count + 1))
    figures = np.zeros(count)
    for number, (start, end) in enumerate(pairwise(starts)):
        if end - start > 1:
            both = together[start:end, start:end].toarray().astype(float)
            figures[number] = _npmi(both / ideas).mean()
    return figures


def keyness(ideas: np.ndarray, lift: Floats) -> Floats:
    """Return c·(ln lift + 0.1) for a term in c of a theme's ideas, ``lift`` times its usual share.

    The 0.1 lets frequency decide in a theme that is the whole corpus.
    """
    return ideas * (np.log(lift) + 0.1)


def _npmi(share: Floats) -> Floats:
    first, second = np.triu_indices(len(share), 1)
    both, apart = share[first, second], share[first, first] * share[second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both / apart) / -np.log(both)
    return np.select([both == 0, both == 1], [-1, 1], npmi)
