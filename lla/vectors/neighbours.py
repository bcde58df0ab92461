"""Exact nearest neighbours by cosine, among sparse (word) or dense (embedding) unit rows.

The search is by brute force, a block of queries at a time, so memory is bounded and time is
queries × vectors. A caller with many of both searches a sample.
"""

from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy.sparse import csr_array

from lla.arrays import Floats, Ints, row_totals, with_values

Vectors: TypeAlias = csr_array | Floats
_Rows = TypeVar("_Rows", csr_array, Floats)

# A block of this many cosines stays in the processor's cache.
_BLOCK_CELLS = 1 << 20
# Cosines are rounded, so that rounding noise cannot break a tie.
_DECIMALS = 9
# Up to this many neighbours, repeated maxima are quicker than a sort.
_FEW = 32
# A dense row that is shorter than this is rounding noise.
_NOISE = 1e-12


class Neighbours(NamedTuple):
    """A row for each query, nearest first. Where ``cosine`` is 0 there is no neighbour."""

    rows: Ints
    cosine: Floats

    def graph(self, size: int) -> csr_array:
        """Return the cosines as a matrix of the queries by the ``size`` vectors."""
        queries, count = self.rows.shape
        cells = self.cosine.ravel(), self.rows.ravel(), np.arange(queries + 1) * count
        return csr_array(cells, shape=(queries, size))


def nearest(
    queries: Vectors,
    vectors: Vectors,
    count: int,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> Neighbours:
    """Find each query's ``count`` nearest vectors. Of equals, the earliest comes first.

    ``groups`` has a value for each query and for each vector. Equal values are not neighbours.

    >>> rows, own = np.array([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]]), np.arange(3)
    >>> found = nearest(rows, rows, 1, groups=(own, own))
    >>> found.rows.tolist(), found.cosine.tolist()
    ([[1], [2], [1]], [[0.6], [0.8], [0.8]])
    """
    size, count = queries.shape[0], min(count, vectors.shape[0])
    found = Neighbours(np.zeros((size, count), int), np.zeros((size, count)))
    step = max(_BLOCK_CELLS // max(vectors.shape[0], 1), 1)
    if size > 1:
        # Stored by column, the transpose needs no conversion for each block.
        vectors = vectors.astype(float) if isinstance(vectors, np.ndarray) else vectors.tocsc()
    for start in range(0, size, step):
        part = slice(start, start + step)
        block = cosines(queries[part], vectors)
        if groups is not None:
            block[groups[0][part, None] == groups[1]] = 0
        found.rows[part], found.cosine[part] = _largest(block, count)
    return found


def cosines(queries: Vectors, vectors: Vectors) -> Floats:
    """Return the dense matrix of each query's cosine to each vector.

    >>> cosines(csr_array([[1.0, 0.0]]), csr_array([[0.6, 0.8], [0.0, 1.0]])).tolist()
    [[0.6, 0.0]]
    """
    if isinstance(queries, np.ndarray):
        return (queries.astype(float) @ vectors.T).round(_DECIMALS)
    if queries.shape[0] == 1:
        return (vectors @ queries.toarray()[0]).astype(float).round(_DECIMALS)[None]
    product = queries @ vectors.T
    return with_values(product, product.data.astype(float).round(_DECIMALS)).toarray()


def unit_rows(matrix: _Rows) -> _Rows:
    """Scale each row to length 1. A row of zeros stays as it is.

    >>> unit_rows(np.array([[3.0, 4.0], [0.0, 0.0]])).tolist()
    [[0.6, 0.8], [0.0, 0.0]]
    """
    if isinstance(matrix, np.ndarray):
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        return matrix / np.where(lengths > _NOISE, lengths, 1)[:, None]
    lengths = np.sqrt(row_totals(with_values(matrix, matrix.data**2)))
    lengths[lengths == 0] = 1
    return with_values(matrix, matrix.data / np.repeat(lengths, np.diff(matrix.indptr)))


def _largest(block: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the columns and the values, or 0 if negative, of each row's largest cells."""
    if count > _FEW:
        columns = np.argsort(-block, axis=1, kind="stable")[:, :count]
        return columns, np.maximum(np.take_along_axis(block, columns, 1), 0)
    rows = np.arange(len(block))
    columns, values = np.empty((len(block), count), int), np.empty((len(block), count))
    for place in range(count):
        columns[:, place] = best = block.argmax(axis=1)
        values[:, place] = block[rows, best]
        block[rows, best] = 0
    return columns, np.maximum(values, 0)
