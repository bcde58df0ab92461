"""Number strings, so that later work is done once for each distinct one."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from lla.text.cores import on_all_cores
from lla.text.hashing import mix
from lla.text.ragged import Hashes, Ints, offsets_of

# Small enough that a block's chunks stay in the cache, large enough to hide the calls.
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Chunks:
    """A block of texts: text i is ``distinct[ids[codes[offsets[i]:offsets[i + 1]]]]``.

    ``distinct`` is the series that all blocks share.
    """

    codes: Ints
    offsets: Ints
    ids: Ints


def number_chunks(texts: pl.Series) -> tuple[list[Chunks], pl.Series]:
    """Cut texts at spaces. Return them in blocks, and the distinct chunks.

    >>> (block,), distinct = number_chunks(pl.Series(["to be", "or not to be"]))
    >>> len(distinct), distinct.gather(block.ids[block.codes[:2]]).to_list()
    (4, ['to', 'be'])
    """

    def cut(block: pl.Series) -> tuple[Ints, Ints, pl.Series]:
        lists = block.str.split(" ")
        codes, chunks = number(lists.explode())
        return codes, offsets_of(lists.list.len().to_numpy()), chunks

    codes, offsets, chunks = zip(*on_all_cores(cut, in_blocks(texts, _BLOCK_BYTES)), strict=True)
    ids, distinct = number(pl.concat(chunks, rechunk=True))
    own_ids = np.split(ids, np.cumsum([len(own) for own in chunks])[:-1])
    return list(map(Chunks, codes, offsets, own_ids)), distinct


def number(strings: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each string's index among the distinct ones, and those, in no fixed order."""
    # Of a million distinct strings, two share a 64-bit hash once in 37 million corpora.
    twin = _twins(strings.hash().to_numpy())
    chosen = np.flatnonzero(twin == np.arange(len(twin), dtype=np.int32))
    index = np.empty(len(twin), np.int32)
    index[chosen] = np.arange(len(chosen), dtype=np.int32)
    return index.take(twin), strings.gather(chosen)


def encode(strings: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each string's index among the sorted distinct ones (-1 for null), and those.

    >>> ids, names = encode(pl.Series(["b", None, "a", "b"]))
    >>> ids.tolist(), names.to_list()
    ([1, -1, 0, 1], ['a', 'b'])
    """
    codes, names = number(strings)
    order = names.arg_sort(nulls_last=True).to_numpy()[: names.count()]
    place = np.full(len(names), -1, np.int32)
    place[order] = np.arange(len(order), dtype=np.int32)
    return place.take(codes), names.gather(order)


def in_blocks(strings: pl.Series, size: int) -> list[pl.Series]:
    """Cut a series into at least one block, each of about ``size`` bytes."""
    ends = np.cumsum(strings.str.len_bytes().to_numpy(), dtype=np.int64)
    cuts = [0, *(np.flatnonzero(np.diff(ends // size)) + 1).tolist(), len(strings)]
    return [strings[start:end] for start, end in pairwise(cuts)]


def _twins(hashes: Hashes) -> Ints:
    """Return, for each hash, the position of one that stands for all that equal it.

    Each writes its position into a table and reads its slot back. Those that find another hash
    there, a small share, try again in a new table.
    """
    bits = max(len(hashes).bit_length(), 1)
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int32)
    table[slots] = np.arange(len(hashes), dtype=np.int32)
    twin = table.take(slots)
    if len(lost := np.flatnonzero(hashes.take(twin) != hashes)):
        twin[lost] = lost[_twins(mix(hashes[lost]))]
    return twin
