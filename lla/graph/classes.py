"""Popular, emerging and anomalous themes (Zhao, Zhou and Bellonio, 2018).

A theme's distinct word pairs are outer links if another theme's ideas use them too, and inner links
if not. Its connection is (outer + 1) / (inner + outer + 1), times the Bhattacharyya coefficient of
its words and the other themes', over the median theme's. Outliers by connection are anomalous.
`classify_themes` divides the rest by size, and `paper_classes` by their links.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    group_sizes,
    group_sums,
    grouped_cells,
    row_totals,
    rows_of,
    run_starts,
    tally,
)
from lla.graph.mixture import MODEL_SAMPLE
from lla.text.corpus import with_cached
from lla.text.vocabulary import Words, first_rows

POPULAR, EMERGING, ANOMALOUS = range(3)

# A theme with under this much of the median connection is an outlier, up to this share of ideas.
OUTLIER, OUTLIER_SHARE = 0.25, 0.15
# A theme starts with this many word uses of the usual connection. A few short ideas, or one-word
# answers, share little with the rest by chance.
PRIOR_WORDS = 6
# In the paper's rule, little connected themes are anomalous up to this share, and one always is.
ANOMALOUS_SHARE = 0.03
# Subjects differ in how much people write. Only a mean length beyond this factor is a sign.
USUAL_LENGTHS = 1.5
# The leading themes are popular, until they hold this share.
POPULAR_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Classes:
    """Per theme: its pairs, its connection ``score`` (1 is usual), and its class."""

    inner_links: Ints
    outer_links: Ints
    score: Floats
    theme_class: Ints


def classify_themes(
    held: csr_array,
    theme: Ints,
    words: Words,
    sizes: Ints | None = None,
    *,
    sample: Ints | None = None,
) -> Classes:
    """Class each theme by `size_classes`, with its connection shrunk towards 1.

    ``held`` marks each idea's pairs. The connection is measured on the rows of ``sample``, if
    given. ``sizes`` are the themes' numbers of ideas, if ``theme`` does not list them all.
    """
    sizes = group_sizes(theme) if sizes is None else sizes
    outer, links = measured = _links(held, theme, len(sizes))
    if sample is not None:
        theme, words = theme[sample], with_cached(words.take(sample), counts=words.counts[sample])
        measured = _links(held[sample], theme, len(sizes))
    uses = np.bincount(theme + 1, np.diff(words.counts.indptr), len(sizes) + 1)[1:]
    score = (uses * _connection(*measured, words, theme) + PRIOR_WORDS) / (uses + PRIOR_WORDS)
    return Classes(links - outer, outer, score, size_classes(sizes, score))


def size_classes(sizes: Ints, score: Floats) -> Ints:
    """Set the outliers apart, and divide the others by size. Equals share a class.

    The largest theme is the crowd itself, so it is never an outlier.

    >>> size_classes(np.array([50, 25, 20, 5]), np.array([1, 1, 1, 0.1])).tolist()
    [0, 1, 1, 2]
    """
    total = sizes.sum()
    outlier = (score < OUTLIER) & (sizes < sizes.max(initial=0)) & (sizes <= OUTLIER_SHARE * total)
    outlier &= sizes @ outlier - _total_above(sizes * outlier, score) <= OUTLIER_SHARE * total
    popular = _total_above(sizes * ~outlier, sizes) < POPULAR_SHARE * (sizes @ ~outlier)
    return np.select([outlier, popular], [ANOMALOUS, POPULAR], EMERGING).astype(np.int8)


def paper_classes(held: csr_array, theme: Ints, words: Words, sizes: Ints | None = None) -> Classes:
    """Class each theme by its links. Fewer than three are all popular; of more, no class is empty.

    >>> words = Words(np.array([0, 1, 0, 1, 0, 1, 2, 3]), np.arange(5) * 2, 4, np.zeros(4, int))
    >>> held = csr_array([[1, 0], [1, 0], [1, 0], [0, 1]])
    >>> classes = paper_classes(held, np.array([0, 0, 1, 2]), words)
    >>> classes.outer_links.tolist(), classes.theme_class.tolist()
    ([1, 1, 0], [0, 1, 2])
    """
    sizes = group_sizes(theme) if sizes is None else sizes
    outer, links = _links(held, theme, len(sizes))
    score = _connection(outer, links, words, theme)
    share = sizes / max(sizes.sum(), 1)
    theme_class = np.full(len(share), POPULAR, np.int8)
    if len(share) >= 3:
        anomalous = _least_connected(score, share)
        theme_class[:] = np.where(anomalous, ANOMALOUS, EMERGING)
        order = np.lexsort((-share, -links, share < share.max()))
        order = order[~anomalous[order]][:-1]
        theme_class[order[np.cumsum(share[order]) - share[order] < POPULAR_SHARE]] = POPULAR
    return Classes(links - outer, outer, score, theme_class)


def _links(held: csr_array, theme: Ints, count: int) -> tuple[Ints, Ints]:
    """Count each theme's outer links, and all its links."""
    cells = grouped_cells(held, theme)
    cells = cells[run_starts(cells)]
    starts = np.append(run_starts(cells >> 32), True)
    cells &= 0xFFFFFFFF
    return tally(cells[~(starts[:-1] & starts[1:])], count), tally(cells, count)


def _connection(outer: Ints, links: Ints, words: Words, theme: Ints) -> Floats:
    score = (outer + 1) / (links + 1) * _bhattacharyya(words, theme, len(links))
    return (score + 1e-9) / (np.median(score) + 1e-9) if len(score) else score


def _bhattacharyya(words: Words, theme: Ints, count: int) -> Floats:
    """Return how much each theme's ideas read like all the others, from 0 to 1.

    It is Σ √(p·q) over the words' shares p in the theme and q outside it (Bhattacharyya), times
    min(1, 1.5·r)², where r is the shorter of the two mean lengths over the longer. Text from
    another source seldom has the crowd's words, and seldom its length.
    """
    holds = first_rows(words, *MODEL_SAMPLE).counts.sign()
    theme = theme[: holds.shape[0]]
    sums, sizes = group_sums(holds, theme, count).astype(float), group_sizes(theme, count)
    inside, elsewhere = row_totals(sums), sums.sum(axis=0)[sums.indices] - sums.data
    outside = inside.sum() - inside
    common = np.bincount(rows_of(sums.indptr), np.sqrt(sums.data * elsewhere), count)
    lengths = np.array(
        [inside / np.maximum(sizes, 1), outside / np.maximum(sizes.sum() - sizes, 1)]
    )
    ratio = lengths.min(axis=0) / np.maximum(lengths.max(axis=0), 1)
    return (
        common
        / np.sqrt(np.maximum(inside * outside, 1))
        * np.minimum(USUAL_LENGTHS * ratio, 1) ** 2
    )


def _total_above(sizes: Ints, key: Floats | Ints) -> Ints:
    """Return, for each theme, the ideas in the themes with a higher key."""
    order = np.argsort(key)
    below = np.append(0, np.cumsum(sizes[order]))
    return below[-1] - below[np.searchsorted(key[order], key, "right")]


def _least_connected(score: Floats, share: Floats) -> Flags:
    """Take the outliers, and then the least connected, by connection·√share."""
    outlier = (score < OUTLIER) & (share <= OUTLIER_SHARE)
    order = np.lexsort((share, np.where(outlier, score, score * np.sqrt(share)), ~outlier))[
        : len(share) - 2
    ]
    taken = np.cumsum(share[order]) <= np.where(outlier[order], OUTLIER_SHARE, ANOMALOUS_SHARE)
    taken[0] = True
    return np.isin(np.arange(len(share)), order[taken])
