"""Near copies in near-linear time: MinHash proposes, and the exact overlap decides."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.hashing import mix
from lla.text.ragged import Flags, Hashes, Ints, best_in_group, distinct, row_sums, run_starts

LEAST_SHARED = 4
LEAST_JACCARD = 0.6
# Two ideas meet if they agree on all four hashes of any band: 89% do at a Jaccard of 0.6, 99% at
# 0.7. A campaign's copies meet one another many times over. Four 16-bit hashes make one key.
_BANDS = 16
_BLOCK_ROWS = 8192
# Each round settles one leader in every cluster of look-alikes.
_ROUNDS = 8


def are_near(shared: Ints, size: Ints, other_size: Ints) -> Flags:
    """Say whether ideas of these sizes, with so many stems in common, are near copies.

    >>> are_near(np.array([4, 3]), np.array([5, 3]), np.array([5, 4])).tolist()
    [True, False]
    """
    return (shared >= LEAST_SHARED) & (shared >= LEAST_JACCARD * (size + other_size - shared))


def near_leaders(counts: csr_array, hashes: Hashes, refusal: Hashes, repeats: Ints) -> Ints:
    """Return the row that each row nearly copies, or the row itself.

    A copy always resembles its leader, so groups do not chain. The leader is the member whose words
    are commonest in its cluster, in which a row counts as often as it ``repeats``.
    """
    held = csr_array((np.ones(counts.nnz, np.int8), counts.indices, counts.indptr), counts.shape)
    left, right = _candidates(held, hashes, refusal)
    alike = _resemble(held, left, right) & (refusal[left] == refusal[right])
    left, right = left[alike], right[alike]
    leader = np.arange(held.shape[0])
    for _ in range(_ROUNDS):
        if len(left) == 0:
            break
        rows, ends = distinct(np.concatenate([left, right]))
        ends = ends.reshape(2, -1)
        cluster = _clusters(ends, len(rows))
        centre = rows[_centres(held[rows], cluster, repeats[rows])][cluster]
        settled = _resemble(held, rows, centre)
        leader[rows[settled]] = centre[settled]
        still_open = ~settled[ends].any(axis=0)
        left, right = left[still_open], right[still_open]
    return leader


def _candidates(held: csr_array, hashes: Hashes, refusal: Hashes) -> tuple[Ints, Ints]:
    """Pair each row with the row before it in each of its buckets."""
    # A word that no other idea uses cannot be shared, so it stays out of the signature.
    common = np.flatnonzero(np.bincount(held.indices, minlength=held.shape[1]) > 1)
    sizes, held = np.diff(held.indptr), held[:, common]
    sharable = np.diff(held.indptr)
    rows = np.flatnonzero(are_near(sharable, sizes, sharable))
    table = mix(hashes[common, None] + np.arange(_BANDS, dtype=np.uint64)).view(np.uint16)
    bands = _signatures(held, rows, table)
    bits = np.uint64(len(rows).bit_length())
    links, salt, places = [], refusal[rows], np.arange(len(rows), dtype=np.uint64)
    for band in bands:
        packed = (band + salt) * np.uint64(0x9E3779B97F4A7C15) >> bits << bits | places
        packed.sort()
        follows = np.flatnonzero(~run_starts(packed >> bits))
        before, after = (packed[at] & ((1 << bits) - 1) for at in (follows - 1, follows))
        links.append(rows[before] * len(sizes) + rows[after])
    ordered = np.sort(np.concatenate(links))
    return np.divmod(ordered[run_starts(ordered)], max(len(sizes), 1))


def _signatures(held: csr_array, rows: Ints, table: np.ndarray) -> Hashes:
    """Return each band's key for each row: the least of each hash over the row's words."""
    bands = np.empty((_BANDS, len(rows)), np.uint64)
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        lengths = held.indptr[block + 1] - held.indptr[block]
        # Rows are padded, with their last word, to a few widths that can be reduced as one array.
        widths = np.ceil(1.25 ** np.ceil(np.log(lengths) / np.log(1.25))).astype(int)
        least = np.empty((len(block), table.shape[1]), np.uint16)
        for width in np.unique(widths):
            at = np.flatnonzero(widths == width)
            steps = np.minimum(np.arange(width)[:, None], lengths[at] - 1)
            words = held.indices[held.indptr[block[at]] + steps]
            least[at] = table.take(words, axis=0).min(axis=0)
        bands[:, start : start + len(block)] = least.view(np.uint64).T
    return bands


def _resemble(held: csr_array, left: Ints, right: Ints) -> Flags:
    sizes = np.diff(held.indptr)
    shared = np.diff(held[left].multiply(held[right]).indptr)
    return are_near(shared, sizes[left], sizes[right])


def _clusters(ends: Ints, count: int) -> Ints:
    """Number the connected components."""
    import igraph

    graph = igraph.Graph(count, list(zip(*ends.tolist(), strict=True)))
    return np.array(graph.connected_components().membership)


def _centres(held: csr_array, cluster: Ints, repeats: Ints) -> Ints:
    """Return the row of each cluster that overlaps most with the cluster's average row."""
    sizes = np.diff(held.indptr)
    _, cell = distinct(np.repeat(cluster, sizes) * held.shape[1] + held.indices)
    holders = np.bincount(cell, np.repeat(repeats, sizes)).astype(np.int64)
    shared = row_sums(holders[cell], held.indptr)
    members, mass = np.bincount(cluster, repeats), np.bincount(cluster, repeats * sizes)
    return best_in_group(cluster, shared / (sizes * members[cluster] + mass[cluster] - shared))
