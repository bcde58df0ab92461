"""Campaigns: many edited copies of one text, which a looser likeness is enough to group."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.ragged import Flags, Hashes, Ints

# So many different wordings of one text are a campaign, not a coincidence.
CAMPAIGN = 12
LEAST_LOOSE = 2
_LOOSE_JACCARD = 0.5
# A popular topic fades out, with many ideas that are only this alike. A campaign stands alone.
_FRINGE_JACCARD = 0.3
_TIMES_FRINGE = 2
# MinHash finds only some of a campaign's copies, so a text with this many is looked at closely.
_LEAST_SEEN = 4
# The close looks read at most this many cells for each cell of the corpus, the likeliest first.
_EFFORT, _LEAST_EFFORT, _EFFORT_PER_LOOK = 1, 500_000, 2000


def are_loosely_near(shared: Ints, size: Ints, other_size: Ints) -> Flags:
    """Say whether one idea could be an edit of the other within a campaign.

    >>> are_loosely_near(np.array([3, 2]), np.array([4, 3]), np.array([5, 4])).tolist()
    [True, False]
    """
    return (shared >= LEAST_LOOSE) & (shared >= _LOOSE_JACCARD * (size + other_size - shared))


def find_campaigns(held: csr_array, seen: Ints, rank: Ints, salt: Hashes) -> Ints:
    """Return the leader of each row's campaign, or -1.

    ``seen`` names a row once for each row that is known to be loosely near it.
    """
    leader = np.full(held.shape[0], -1)
    seeds = np.flatnonzero(np.bincount(seen) >= _LEAST_SEEN)
    if len(seeds) == 0:
        return leader
    sizes, holders = np.diff(held.indptr), held.tocsc()
    starts, effort = holders.indptr, _EFFORT * held.nnz + _LEAST_EFFORT
    for seed in seeds[np.argsort(rank[seeds])]:
        if leader[seed] >= 0:
            continue
        words = held.indices[held.indptr[seed] : held.indptr[seed + 1]]
        cells = np.concatenate([holders.indices[starts[w] : starts[w + 1]] for w in words])
        rows, shared = np.unique(cells, return_counts=True)
        alike = shared >= _FRINGE_JACCARD * (sizes[rows] + len(words) - shared)
        rows, shared = rows[alike], shared[alike]
        free = (leader[rows] < 0) & (salt[rows] == salt[seed])
        members = rows[free & are_loosely_near(shared, sizes[rows], sizes[seed])]
        if len(members) >= max(CAMPAIGN, _TIMES_FRINGE * (free.sum() - len(members))):
            leader[members] = seed
        if (effort := effort - len(cells) - _EFFORT_PER_LOOK) < 0:
            break
    return leader
