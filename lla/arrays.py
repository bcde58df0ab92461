"""Operations on ragged arrays, groupings and sparse matrices.

A ragged array is one flat array and the offsets at which its rows start. A grouping holds a number
for each row, and -1 for a row in no group.
"""

from copy import copy

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Ints = NDArray[np.signedinteger]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

# The entries of so many short rows stay in the processor's cache.
CACHED_ROWS = 8192


def offsets_of(lengths: NDArray[np.integer]) -> Ints:
    """Return where each row starts, and the total at the end.

    >>> offsets_of(np.array([2, 0, 1]))
    array([0, 2, 2, 3])
    """
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def rows_of(offsets: Ints) -> Ints:
    """Return the row of each flat entry.

    >>> rows_of(np.array([0, 2, 2, 3])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Return the positions that the spans cover, end to end, and the offsets of the spans in them.

    >>> spans(np.array([5, 1]), np.array([2, 3]))
    (array([5, 6, 1, 2, 3]), array([0, 2, 5]))
    """
    offsets = offsets_of(lengths)
    positions = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return positions, offsets


def gather(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return the flat positions of the chosen rows, and their new offsets."""
    rows = rows.astype(np.intp, copy=False)  # numpy would convert them for each look-up.
    starts = offsets[rows]
    return spans(starts, offsets[1:][rows] - starts)


def slices(rows: int, size: int) -> list[slice]:
    """Cut so many rows into runs of ``size``. With no row there is one empty run.

    >>> slices(3, 2)
    [slice(0, 2, None), slice(2, 4, None)]
    """
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]


def consecutive(offsets: Ints, rows: slice) -> tuple[slice, Ints]:
    """Return the flat positions of a run of rows, and their new offsets.

    >>> consecutive(np.array([0, 2, 2, 3]), slice(1, 9))
    (slice(2, 3, None), array([0, 0, 1]))
    """
    own = offsets[rows.start : rows.stop + 1]
    return slice(int(own[0]), int(own[-1])), own - own[0]


def row_block(matrix: csr_array, rows: slice) -> csr_array:
    """Return a run of rows. SciPy's slice would test the column of every cell."""
    if rows.start == 0 and rows.stop >= matrix.shape[0]:
        return matrix
    at, offsets = consecutive(matrix.indptr, rows)
    shape = (len(offsets) - 1, matrix.shape[1])
    return csr_array((matrix.data[at], matrix.indices[at], offsets), shape=shape)


def row_sums(values: NDArray, offsets: Ints) -> NDArray:
    """Sum whole numbers by row. Unsigned sums wrap around, which suits hashes.

    >>> row_sums(np.array([1, 2, 4]), np.array([0, 2, 2, 3]))
    array([3, 0, 4])
    """
    sums = np.empty(len(offsets) - 1, np.uint64 if values.dtype == np.uint64 else np.int64)
    for rows in slices(len(sums), CACHED_ROWS):
        at, own = consecutive(offsets, rows)
        # On short rows, differences of a running sum take a fraction of the time of `reduceat`.
        running = np.zeros(own[-1] + 1, np.int32 if values.dtype == bool else sums.dtype)
        running[1:] = values[at]
        sums[rows] = np.diff(np.cumsum(running, out=running).take(own))
    return sums


def tally(ids: Ints, size: int) -> Ints:
    """Count each id below ``size``. Unlike ``np.bincount``, it makes no 64-bit copy of the ids.

    >>> tally(np.array([2, 0, 2]), 4).tolist()
    [1, 0, 2, 0]
    """
    counts = np.zeros(size, np.int64)
    np.add.at(counts, ids, 1)
    return counts


def run_starts(values: NDArray) -> Flags:
    """Mark the first entry of each run of equal values.

    >>> run_starts(np.array([3, 3, 5])).tolist()
    [True, False, True]
    """
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def sorted_set(values: NDArray) -> NDArray:
    """Return the distinct values in rising order. ``np.unique`` hashes, and is ten times slower.

    >>> sorted_set(np.array([7, 2, 7])).tolist()
    [2, 7]
    """
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """Return the sorted distinct values of non-negative keys, and each key's index among them.

    >>> [part.tolist() for part in distinct(np.array([7, 2, 7]))]
    [[2, 7], [1, 0, 1]]
    """
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)
    # With its position in the low bits, a plain sort does the work of an argsort in a quarter
    # of the time.
    packed = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys))
    packed.sort()
    ordered = packed >> bits
    packed &= (1 << bits) - 1
    starts = run_starts(ordered)
    index = np.empty(len(keys), np.int32)
    index[packed] = np.cumsum(starts, dtype=np.int32) - 1
    return ordered[starts], index


def stable_order(keys: Ints) -> Ints:
    """Return the stable argsort of keys from 0 to 2³¹, by a plain sort as in `distinct`.

    >>> stable_order(np.array([7, 2, 7])).tolist()
    [1, 0, 2]
    """
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def best_in_group(groups: Ints, merit: NDArray) -> Ints:
    """Return, for each group present, the position of its highest merit. The earliest wins a tie.

    >>> best_in_group(np.array([1, 0, 1, 1]), np.array([2, 5, 3, 3])).tolist()
    [1, 2]
    """
    size = int(groups.max(initial=-1)) + 1
    highest = np.full(size, merit.min(initial=0), merit.dtype)
    np.maximum.at(highest, groups, merit)
    tops = np.flatnonzero(merit == highest[groups])
    first = np.full(size, len(groups))
    np.minimum.at(first, groups[tops], tops)
    return first[first < len(groups)]


def look_up(known: NDArray, wanted: NDArray) -> Ints:
    """Return the position of each wanted value in the sorted known ones, or -1.

    >>> look_up(np.array([2, 5]), np.array([5, 3, 9])).tolist()
    [1, -1, -1]
    """
    if len(known) == 0:
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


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


def grouped_cells(matrix: csr_array, group: Ints) -> Ints:
    """Return column << 32 | group for each cell of a row in a group, in rising order.

    With millions of columns, this sort is several times quicker than `group_sums`.

    >>> keys = grouped_cells(csr_array([[1, 1], [1, 0], [1, 1]]), np.array([1, 0, -1]))
    >>> [divmod(key, 1 << 32) for key in keys.tolist()]
    [(0, 0), (0, 1), (1, 1)]
    """
    keys = matrix.indices.astype(np.int64)
    keys <<= 32
    keys |= np.repeat(group.astype(np.int32), np.diff(matrix.indptr))
    keys.sort()
    return keys[np.searchsorted(keys, 0) :]


def renumber(group: Ints, kept: Flags) -> Ints:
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


def row_totals(matrix: csr_array) -> Floats:
    """Return each row's sum, which does not depend on the other rows."""
    return matrix @ np.ones(matrix.shape[1], matrix.dtype)


def column_totals(matrix: csr_array) -> Floats:
    """Return each column's sum. SciPy's ``sum`` makes a transpose and a product of it.

    >>> column_totals(csr_array([[1.0, 2.0], [0.0, 3.0]])).tolist()
    [1.0, 5.0]
    """
    totals = np.zeros(matrix.shape[1], matrix.dtype)
    np.add.at(totals, matrix.indices, matrix.data)
    return totals


def cell_values(matrix: csr_array, table: NDArray, group: Ints) -> NDArray:
    """Return ``table[column, group[row]]`` for each cell. A row in no group gets the last value.

    >>> cell_values(csr_array([[1, 1], [0, 1]]), np.array([[1, 2], [3, 4]]), np.array([1, 0]))
    array([2, 4, 3])
    """
    width = table.shape[1]
    places = np.repeat(group.astype(np.intp) % width, np.diff(matrix.indptr))
    places += matrix.indices * np.intp(width)
    return table.ravel().take(places)


def scale_rows(matrix: csr_array, factors: Floats) -> csr_array:
    """Multiply each row by its factor."""
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def scale_columns(matrix: csr_array, factors: Floats | Flags) -> csr_array:
    """Multiply each column by its factor."""
    return with_values(matrix, matrix.data * factors[matrix.indices])


def with_values(matrix: csr_array, values: NDArray) -> csr_array:
    """Return a matrix with the same cells and other values."""
    other = copy(matrix)  # SciPy's checks of a new matrix take longer than a small product.
    other.data = values
    return other


def binary(matrix: csr_array) -> csr_array:
    """Return a matrix with a 1.0 in each stored cell."""
    return with_values(matrix, np.ones(matrix.nnz))
