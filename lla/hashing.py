"""Fixed 64-bit hashes. They order the ideas, so no library version or hash seed may move them."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lla.arrays import CACHED_ROWS, Hashes, Ints, consecutive, offsets_of, row_sums, slices


def mix(values: Hashes) -> Hashes:
    """Scramble each value with the finaliser of SplitMix64."""
    mixed = values + np.uint64(0x9E3779B97F4A7C15)
    shifted = np.empty_like(mixed)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= np.right_shift(mixed, np.uint64(shift), out=shifted)
        mixed *= np.uint64(factor)
    mixed ^= np.right_shift(mixed, np.uint64(31), out=shifted)
    return mixed


def hash_sequences(values: NDArray[np.unsignedinteger], offsets: Ints) -> Hashes:
    """Hash each row of values, so that their order counts."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for rows in slices(len(hashes), CACHED_ROWS):
        at, own = consecutive(offsets, rows)
        place = np.arange(own[-1]) - np.repeat(own[:-1], np.diff(own))
        place <<= 32
        hashes[rows] = row_sums(mix(values[at] ^ place.view(np.uint64)), own)
    return hashes


def hash_strings(strings: pl.Series) -> Hashes:
    """Hash each string.

    >>> first, second, third = hash_strings(pl.Series(["form", "from", "form"]))
    >>> bool(first == third != second)
    True
    """
    if strings.is_empty():
        return np.zeros(0, np.uint64)
    letters = np.frombuffer(strings.str.join("").item().encode(), np.uint8)
    return hash_sequences(letters, offsets_of(strings.str.len_bytes().to_numpy()))
