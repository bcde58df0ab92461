"""MinHash: propose, in near-linear time, which ideas may be near copies of which."""

import numpy as np
from scipy.sparse import csr_array

from lla.text.cores import on_all_cores
from lla.text.hashing import mix
from lla.text.ragged import Hashes, Ints, run_starts

# Two ideas meet if they agree on all four hashes of any band: 89% do at a Jaccard of 0.6, 99% at
# 0.7. Four 16-bit hashes make one key.
_BANDS = 16
_BLOCK_ROWS = 8192
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def propose(held: csr_array, rows: Ints, hashes: Hashes, salt: Hashes) -> tuple[Ints, Ints, Ints]:
    """Return each row's rank, and links from rows to the best-ranked row of each of their buckets.

    Only the chosen ``rows`` take part, and only those with equal ``salt`` meet. A row ranks by how
    many others it meets, so the original of many edited copies comes first.
    """
    salt = salt[rows]
    bands = list(_band_keys(held, rows, hashes))
    buckets = on_all_cores(lambda keys: _buckets(keys + salt, rows), bands, held.nnz)
    del bands
    met = np.zeros(held.shape[0], np.int64)
    for members, sizes in buckets:
        met[members] += np.repeat(sizes - 1, sizes)
    linked = np.flatnonzero(met)
    ranked = linked[np.lexsort((np.diff(held.indptr)[linked], -met[linked]))]
    rank = np.full(len(met), len(ranked))
    rank[ranked] = np.arange(len(ranked))
    keys = []
    for members, sizes in buckets:
        own = rank[members]
        best = np.repeat(np.minimum.reduceat(own, np.cumsum(sizes) - sizes), sizes)
        keys.append((own << 32 | best)[own != best])
    links = np.sort(np.concatenate(keys))
    links = links[run_starts(links)]
    return rank, ranked[links >> 32], ranked[links & 0xFFFFFFFF]


def _buckets(keys: Hashes, rows: Ints) -> tuple[Ints, Ints]:
    """Return the rows that share their key with another, bucket by bucket, and the sizes."""
    bits = np.uint64(len(rows).bit_length())
    packed = keys * _SPREAD
    packed >>= bits
    packed <<= bits
    packed |= np.arange(len(rows), dtype=np.uint64)
    packed.sort()
    starts = np.append(run_starts(packed >> bits), True)
    shared = np.flatnonzero(~(starts[:-1] & starts[1:]))
    members = rows[(packed[shared] & ((np.uint64(1) << bits) - np.uint64(1))).view(np.int64)]
    return members, np.diff(np.flatnonzero(starts[shared]), append=len(shared))


def _band_keys(held: csr_array, rows: Ints, hashes: Hashes) -> Hashes:
    """Return each band's key for each row: the least of each hash over the row's words."""
    table = mix(np.add.outer(hashes, np.arange(_BANDS, dtype=np.uint64))).view(np.uint16)
    bands = np.empty((_BANDS, len(rows)), np.uint64)

    def fill(start: int) -> None:
        block = rows[start : start + _BLOCK_ROWS]
        lengths = held.indptr[block + 1] - held.indptr[block]
        # Rows are padded, with their last word, to a few widths that can be reduced as one array.
        widths = np.ceil(1.25 ** np.ceil(np.log(lengths) / np.log(1.25))).astype(int)
        least = np.empty((len(block), table.shape[1]), np.uint16)
        for width in np.flatnonzero(np.bincount(widths)):
            at = np.flatnonzero(widths == width)
            steps = np.minimum(np.arange(width)[:, None], lengths[at] - 1)
            words = held.indices.take(held.indptr[block[at]] + steps)
            least[at] = table.take(words, axis=0).min(axis=0)
        bands[:, start : start + len(block)] = least.view(np.uint64).T

    on_all_cores(fill, range(0, len(rows), _BLOCK_ROWS), held.nnz)
    return bands
