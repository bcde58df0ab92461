"""Fixed 64-bit hashes. They order the ideas, so no library version or hash seed may move them."""

import numpy as np
import polars as pl

from lla.arrays import Hashes, Ints, offsets_of, row_sums


def mix(values: Hashes) -> Hashes:
    """Scramble each value with the finaliser of SplitMix64."""
    mixed = values + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def hash_sequences(values: Hashes, offsets: Ints) -> Hashes:
    """Hash each row of values, so that their order counts."""
    place = np.arange(len(values)) - np.repeat(offsets[:-1], np.diff(offsets))
    place <<= 32
    return row_sums(mix(values ^ place.view(np.uint64)), offsets)


def hash_strings(strings: pl.Series) -> Hashes:
    """Hash each string.

    >>> first, second, third = hash_strings(pl.Series(["form", "from", "form"]))
    >>> bool(first == third != second)
    True
    """
    if strings.is_empty():
        return np.zeros(0, np.uint64)
    letters = np.frombuffer(strings.str.join("").item().encode(), np.uint8)
    return hash_sequences(letters.astype(np.uint64), offsets_of(strings.str.len_bytes().to_numpy()))
