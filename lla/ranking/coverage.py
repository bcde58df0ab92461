"""Pick ideas one by one, each standing for many that the earlier picks do not."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats, unit_rows

# This many neighbours tell how typical an idea is, and the nearer half what it is about.
_NEIGHBOURS = 10
# An idea's own words count this much beside each neighbour's cosine.
_OWN = 0.5
# A pick multiplies each gain by (1 − likeness) to this power: a likeness of 0.2 leaves 4%.
_REPULSION = 14
# An idea that shares no word still has a gain, which its standing then orders.
_LEAST_DENSITY = 0.01
_BLOCK = 256


def neighbourhoods(vectors: csr_array, alike: Ints) -> tuple[csr_array, Floats]:
    """Blend each unit row with its nearest rows, and sum its cosines to them.

    The blend is unit(½·own + Σ cosine·neighbour) over 5, and the sum, its density, is over 10.
    Rows with the same number in ``alike`` do not vouch for each other.

    >>> rows = csr_array([[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]])
    >>> neighbourhoods(rows, np.arange(3))[1].round(2).tolist()
    [0.6, 1.4, 0.8]
    """
    size, transposed = vectors.shape[0], vectors.T.tocsr()
    count = min(_NEIGHBOURS, size)
    nearest, cosines = np.empty((size, count), int), np.empty((size, count))
    for start in range(0, size, _BLOCK):
        block = (vectors[start : start + _BLOCK] @ transposed).toarray()
        rows = np.arange(len(block))
        block[alike[start + rows, None] == alike] = 0
        # Repeated maxima are quicker than a partition, and take the earliest of equals.
        for place in range(count):
            nearest[start + rows, place] = found = block.argmax(axis=1)
            cosines[start + rows, place] = block[rows, found]
            block[rows, found] = 0
    half = min(_NEIGHBOURS // 2, count)
    cells = cosines[:, :half].ravel(), nearest[:, :half].ravel(), np.arange(size + 1) * half
    blend = _OWN * vectors + csr_array(cells, shape=(size, size)) @ vectors
    return unit_rows(blend), cosines.sum(axis=1)


def spread_out(
    blends: csr_array,
    density: Floats,
    standing: Floats,
    themes: Ints,
    leads: Flags,
    priority: Ints,
    listed: Ints,
) -> Iterator[int]:
    """Yield every row, in the order of gain = density·standing²·Π(1 − likeness to a pick)¹⁴.

    No theme gets a second pick before each has one. Until then a theme's ``priority`` counts before
    the gain, and so does being in ``leads`` within a theme. ``listed`` counts each theme's entries
    on the whole list, which other rounds add to, and its gains are divided by one more than that.
    """
    gain = np.log((density + _LEAST_DENSITY) * standing**2)
    transposed, waiting = blends.T.tocsr(), themes >= 0
    for _ in range(len(gain)):
        open_gain = gain - np.log1p(listed[themes])
        if waiting.any():
            rows = np.flatnonzero(waiting)
            urgency = (priority * (listed[:-1] == 0))[themes[rows]]
            rows = rows[urgency == urgency.max()]
            pick = int(rows[open_gain[rows].argmax()])
            if len(own := rows[leads[rows] & (themes[rows] == themes[pick])]):
                pick = int(own[open_gain[own].argmax()])
        else:
            pick = int(open_gain.argmax())
        yield pick
        likeness = (blends[[pick]] @ transposed).toarray()[0]
        gain += _REPULSION * np.log(np.maximum(1 - likeness, 1e-9))
        gain[pick] = -np.inf
        waiting &= themes != themes[pick]
