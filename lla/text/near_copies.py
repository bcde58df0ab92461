"""Near copies: MinHash proposes, and the exact overlap decides."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.campaigns import LEAST_LOOSE, are_loosely_near, find_campaigns
from lla.text.cores import on_all_cores
from lla.text.minhash import propose
from lla.text.ragged import Flags, Hashes, Ints, run_starts

LEAST_JACCARD = 0.6
LEAST_SHARED = 4
# In a short text a swapped word makes another idea: "raise the tax" and "lower the tax".
LEAST_SHARED_WITH_SWAP = 6
# Chains of look-alikes are followed this far. Any further link stays apart.
_ROUNDS = 8
_BLOCK_LINKS = 1 << 16


def are_near(shared: Ints, size: Ints, other_size: Ints) -> Flags:
    """Say whether ideas of these sizes, with so many stems in common, are near copies.

    >>> are_near(np.array([4, 4, 6]), np.array([4, 5, 7]), np.array([5, 5, 7])).tolist()
    [True, False, True]
    """
    least = np.where(shared == np.minimum(size, other_size), LEAST_SHARED, LEAST_SHARED_WITH_SWAP)
    return (shared >= least) & (shared >= LEAST_JACCARD * (size + other_size - shared))


def near_leaders(counts: csr_array, hashes: Hashes, salt: Hashes) -> tuple[Ints, Ints]:
    """Return the row that each row nearly copies, or the row itself, and each row's rank.

    A copy always resembles its leader, so groups do not chain. The leader is the member that
    resembles most others, and has the lowest rank. Rows with different ``salt`` stay apart.
    """
    sizes = np.diff(counts.indptr)
    # A word that no other idea uses cannot be shared, so it only adds to the size.
    common = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    held = csr_array((np.ones(counts.nnz, bool), counts.indices, counts.indptr), counts.shape)
    held = held[:, common]
    sharable = np.diff(held.indptr)
    rank, row, top = propose(held, np.flatnonzero(sharable >= LEAST_LOOSE), hashes[common], salt)
    shared = _shared(held, row, top)
    loose = are_loosely_near(shared, sharable[row], sharable[top])
    leader = find_campaigns(held, top[loose], rank, salt)
    near = are_near(shared, sizes[row], sizes[top]) & (leader[row] < 0)
    row, top = row[near], top[near]
    # A row's links come best first.
    row, top = row[run_starts(row)], top[run_starts(row)]
    settled = np.ones(len(sizes), bool)
    settled[row] = False
    leader = np.where(leader < 0, np.arange(len(sizes)), leader)
    for _ in range(_ROUNDS):
        ready = settled[top]
        member, head = row[ready], leader[top[ready]]
        joins = are_near(_shared(held, member, head), sizes[member], sizes[head])
        leader[member[joins]], settled[member] = head[joins], True
        row, top = row[~ready], top[~ready]
        if len(row) == 0:
            break
    return leader, rank


def _shared(held: csr_array, left: Ints, right: Ints) -> Ints:
    def count(start: int) -> Ints:
        at = slice(start, start + _BLOCK_LINKS)
        return np.diff(held[left[at]].multiply(held[right[at]]).indptr)

    return np.concatenate(on_all_cores(count, range(0, max(len(left), 1), _BLOCK_LINKS)))
