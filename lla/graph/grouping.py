"""Array operations on groups. A grouping holds a number per row, and -1 for a row in no group."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lla.text.ragged import Ints, offsets_of, run_starts
from lla.text.vectors import with_values
from lla.text.words import Words

Floats = NDArray[np.floating]


def group_count(group: Ints) -> int:
    """Return one more than the highest group number."""
    return int(group.max(initial=-1)) + 1


def group_sizes(group: Ints, count: int = 0) -> Ints:
    """Count each group's rows.

    >>> group_sizes(np.array([1, -1, 1]), 3).tolist()
    [0, 2, 0]
    """
    return np.bincount(group + 1, minlength=count + 1)[1:]


def indicator(group: Ints, count: int | None = None) -> csr_array:
    """Return the matrix with a 1 where a row is in a group (column).

    >>> indicator(np.array([1, -1, 0])).toarray().tolist()
    [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]]
    """
    placed = group >= 0
    ones = np.ones(placed.sum(), np.float32)
    return csr_array(
        (ones, group[placed].astype(np.int32), offsets_of(placed.view(np.int8)).astype(np.int32)),
        shape=(len(group), group_count(group) if count is None else count),
    )


def group_sums(matrix: csr_array, group: Ints, count: int | None = None) -> csr_array:
    """Add up the matrix's rows by group."""
    return indicator(group, count).T.tocsr() @ matrix


def renumber(group: Ints, kept: NDArray[np.bool_]) -> Ints:
    """Number the kept groups from 0, in their order, and dissolve the others.

    >>> renumber(np.array([2, 0, 1, -1]), np.array([True, False, True])).tolist()
    [1, 0, -1, -1]
    """
    return np.concatenate([np.where(kept, np.cumsum(kept) - 1, -1), [-1]]).astype(np.int32)[group]


def ranks_within(group: Ints, values: NDArray) -> Ints:
    """Rank the values inside each group: 0 for the highest, and the earlier of equals first.

    >>> ranks_within(np.array([0, 1, 0]), np.array([1.0, 5.0, 2.0])).tolist()
    [1, 0, 0]
    """
    order = np.lexsort((-values, group))
    places = np.arange(len(order))
    ranks = np.empty_like(places)
    ranks[order] = places - np.maximum.accumulate(places * run_starts(group[order]))
    return ranks


def heaviest(matrix: csr_array) -> Ints:
    """Return the column of each row's highest stored value, the lowest of equals, or -1 if none.

    >>> heaviest(csr_array([[0, 2, 2], [0, 0, 0]])).tolist()
    [1, -1]
    """
    lengths = np.diff(matrix.indptr)
    starts = matrix.indptr[:-1][lengths > 0]
    highest = np.repeat(np.maximum.reduceat(matrix.data, starts), lengths[lengths > 0])
    columns = np.where(matrix.data == highest, matrix.indices, matrix.shape[1])
    best = np.full(matrix.shape[0], -1, np.int32)
    best[lengths > 0] = np.minimum.reduceat(columns, starts)
    return best


def first_rows(words: Words, ideas: int, uses: int) -> Words:
    """Return the first ideas: at most ``ideas``, and no more once they hold ``uses`` words."""
    end = min(ideas, int(np.searchsorted(words.offsets, uses)))
    if end >= len(words):
        return words
    offsets = words.offsets[: end + 1]
    return Words(words.ids[: offsets[-1]], offsets, words.size, words.languages[:end])


def row_totals(matrix: csr_array) -> Floats:
    """Return each row's sum, which does not depend on the other rows."""
    return matrix @ np.ones(matrix.shape[1], matrix.dtype)


def scale_rows(matrix: csr_array, factors: Floats) -> csr_array:
    """Multiply each row by its factor."""
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: csr_array, factors: Floats) -> csr_array:
    """Multiply each column by its factor."""
    return with_values(matrix, matrix.data * factors[matrix.indices])
