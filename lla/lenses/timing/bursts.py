"""Sudden things: a period in which a share leaps, and a first appearance that comes late."""

import numpy as np
import polars as pl

from lla.analysis.uncertainty import LEVEL, fisher_p
from lla.lenses.significance import ratio
from lla.text.ragged import Flags
from lla.text.vectors import Floats

# A period is set against this many on each side: near enough to follow a trend, and enough that a
# burst of two periods does not hide itself.
_NEIGHBOURS = 4
# A burst at least doubles a share, and has this many different ideas.
_LEAST_LIFT, _LEAST_IDEAS = 2, 3
# Scatter is measured where this many ideas are expected, as residuals are near normal from there.
_MEASURABLE = 3
# A burst spoils two steps, so a median needs several times as many.
_LEAST_STEPS = 8
# The median of χ² with one degree of freedom.
_MEDIAN_SQUARE = 0.4549


def find_bursts(hits: Floats, sizes: Floats) -> pl.DataFrame:
    """Return the ``place`` (row) and ``thing`` (column) of each burst, with its evidence.

    No row is empty. A share is set against that of the periods around it by Fisher's test, on
    counts divided by the usual scatter, and corrected for the size of the table.

    >>> hits = np.array([[5.0], [4.0], [40.0], [6.0], [5.0], [5.0]])
    >>> find_bursts(hits, np.full(6, 100.0)).select("place", "lift").rows()
    [(2, 8.0)]
    """
    n = sizes[:, None]
    near, near_n = around(hits), around(n)
    usual = ratio(near, near_n)
    place, thing = np.nonzero((hits >= _LEAST_IDEAS) & (hits >= _LEAST_LIFT * usual * n))
    seen, size = hits[place, thing], sizes[place]
    table = np.array([seen, size, seen + near[place, thing], size + near_n[place, 0]])
    p_values = fisher_p(*table / scatter(hits, sizes)[thing]) * hits.size
    found = {
        "place": place,
        "thing": thing,
        "usual_share": usual[place, thing],
        "lift": ratio(seen / size, usual[place, thing]),
        "p_value": p_values,
    }
    return pl.DataFrame(found).filter(p_values < LEVEL).fill_nan(None)


def came_late(hits: Floats, sizes: Floats) -> Flags:
    """Say which things (columns) were absent at first for longer than chance explains.

    >>> came_late(np.array([[0.0, 0.0], [0.0, 1.0], [30.0, 1.0]]), np.full(3, 100.0)).tolist()
    [True, False]
    """
    before = np.append(0, np.cumsum(sizes))[(hits > 0).argmax(axis=0)]
    table = np.broadcast_arrays(0, before, hits.sum(axis=0), sizes.sum())
    return fisher_p(*np.array(table) / scatter(hits, sizes)) * hits.shape[1] < LEVEL


def scatter(hits: Floats, sizes: Floats) -> Floats:
    """Return how much more than chance each share varies from one period to the next.

    It is a median, which a burst hardly moves. It is at least 1, and at least that of all shares.
    """
    before, after = sizes[:-1, None], sizes[1:, None]
    pooled = (hits[:-1] + hits[1:]) / (before + after)
    measurable = (pooled * np.minimum(before, after) >= _MEASURABLE) & (pooled < 1)
    variance = pooled * (1 - pooled) * (1 / before + 1 / after) * measurable
    squares = ratio((hits[1:] / after - hits[:-1] / before) ** 2, variance) / _MEDIAN_SQUARE
    found = np.ones(hits.shape[1])
    if measurable.sum() >= 2 * _LEAST_STEPS:
        found *= max(1, float(np.median(squares[measurable])))
    if (own := measurable.sum(axis=0) >= _LEAST_STEPS).any():
        found[own] = np.maximum(found[own], np.nanmedian(squares[:, own], axis=0))
    return found


def around(counts: Floats) -> Floats:
    """Sum the rows around each row, without that row."""
    running = np.vstack([np.zeros_like(counts[:1]), np.cumsum(counts, axis=0)])
    rows = np.arange(len(counts))
    last, first = np.minimum(rows + _NEIGHBOURS + 1, len(counts)), np.maximum(rows - _NEIGHBOURS, 0)
    return (running[last] - running[first] - counts).round(6)
