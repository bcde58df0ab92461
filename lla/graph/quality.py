"""How well a theme's words belong together."""

import numpy as np

from lla.graph.grouping import Floats, group_count
from lla.text.ragged import Ints
from lla.text.words import Words


def coherence(words: Words, theme: Ints) -> Floats:
    """Return each theme's mean NPMI over the pairs of its top words."""
    from lla.graph.grouping import group_sums

    count, sample = group_count(theme), np.arange(min(len(words), 20000))
    holds = words.take(sample).counts.sign()
    sums, columns = group_sums(holds, theme[sample], count), holds.tocsc()
    figures = np.zeros(count)
    for number in range(count):
        row = sums[[number]]
        top = columns[:, row.indices[np.argsort(-row.data, kind="stable")[:10]]]
        p = ((top.T @ top).toarray() + 1e-6) / (len(sample) + 1)
        npmi = np.log(p / np.outer(p.diagonal(), p.diagonal())) / -np.log(p)
        figures[number] = npmi[np.triu_indices(len(p), 1)].mean() if len(p) > 1 else 0
    return figures
