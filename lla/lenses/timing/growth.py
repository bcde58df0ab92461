"""Does a share rise or fall? A logistic trend, tested with allowance for overdispersion."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.uncertainty import LEVEL, holm
from lla.lenses.significance import deviance, ratio, student_p, student_reach
from lla.lenses.timing.periods import BULK, Periods
from lla.lenses.voices import settled
from lla.text.vectors import Floats

# The test cuts time into this many slices of equal volume, whatever period is shown.
_SLICES = 30
# A story in the news outlasts a slice, so scatter is also measured over this many wider ones.
_WIDE_SLICES = 10
# Fewer ideas than this cannot show a trend, and would only add to the correction.
LEAST_IDEAS = 5
# The scatter of all the other shares tells as much about one share's as this many slices do.
_BORROWED = 10
# Half an idea, spread over time like all ideas, keeps the slope of a new share finite.
_PRIOR = 0.5
_STEPS = 50


def growth_table(periods: Periods, held: csr_array) -> pl.DataFrame:
    """Return the ``growth`` a period of each thing's share, its interval, test and ``trend``."""
    hits, sizes, times = _slices(periods, held)
    slope, reach, p_values = logistic_trend(hits, sizes, times)
    p_values = holm(p_values)
    early, late = _thirds(periods, held)
    # A rise that the plain shares do not show, as after an early campaign, is not claimed.
    found = (p_values < LEVEL) & (np.sign(late - early) == np.sign(slope))
    trend = np.select([found & (slope > 0), found & (slope < 0)], ["rising", "falling"], "steady")
    with np.errstate(over="ignore"):
        growth, low, high = np.expm1([slope, slope - reach, slope + reach])
    columns = {
        "early_share": early,
        "late_share": late,
        "growth": growth,
        "low": low,
        "high": high,
        "p_value": p_values,
    }
    return pl.DataFrame(columns | {"trend": pl.Series(trend, dtype=pl.String)}).fill_nan(None)


def _thirds(periods: Periods, held: csr_array) -> tuple[Floats, Floats]:
    """Return each thing's share of the first and of the last third of the rows.

    Rows of one moment that a boundary cuts through count in proportion.
    """
    _, moment, sizes = np.unique(periods.moments, return_inverse=True, return_counts=True)
    ends, third = np.cumsum(sizes), len(moment) / 3
    early, late = (np.clip(part / sizes, 0, 1) for part in (third - ends + sizes, ends - 2 * third))
    return settled(held.T @ early[moment]) / third, settled(held.T @ late[moment]) / third


def _slices(periods: Periods, held: csr_array) -> tuple[Floats, Floats, Floats]:
    """Return each slice's voices by thing, its voices in all, and its mean time."""
    voices = periods.voices
    _, moment = np.unique(periods.moments, return_inverse=True)
    volume = voices.totals(moment, moment.max() + 1)
    middle = ((np.cumsum(volume) - volume / 2) / volume.sum()).round(9)
    _, slices = np.unique((middle * _SLICES).astype(int), return_inverse=True)
    cell, count = slices[moment], slices.max() + 1
    # A stray date, years before the rest, would otherwise decide the slope alone.
    early, late = np.quantile(periods.clock, BULK)
    margin = (late - early) / 2 or np.inf
    clock = np.clip(periods.clock, early - margin, late + margin)
    times = np.bincount(cell, voices.weight * clock) / np.bincount(cell, voices.weight)
    return voices.count(cell, count, held)[1].toarray(), voices.totals(cell, count), settled(times)


def logistic_trend(hits: Floats, sizes: Floats, times: Floats) -> tuple[Floats, Floats, Floats]:
    """Fit logit(hits / size) = a + b·time to each column. Return b, its 95% reach and p-value.

    The test is quasi-binomial: t² = (fall in deviance) / φ. A column too rare to test gets NaN.

    >>> hits = np.array([[100.0], [250.0], [500.0], [750.0], [900.0]])
    >>> slope, _, p = logistic_trend(hits, np.full(5, 1000.0), np.arange(5.0))
    >>> round(float(np.exp(slope[0])), 1), bool(p[0] < 1e-6)
    (3.0, True)
    """
    results = np.full((3, hits.shape[1]), np.nan)
    total, holders = sizes.sum(), hits.sum(axis=0).round(6)
    tested = (holders >= LEAST_IDEAS) & (holders < total.round(6))
    if tested.any() and np.ptp(times) > 0:
        hits, n = hits[:, tested], sizes[:, None]
        times = times - sizes @ times / total
        scale = np.sqrt(sizes @ times**2 / total)
        x = times[:, None] / scale
        slope, share = _fit(hits + _PRIOR * n / total, n + 2 * _PRIOR * n / total, x)
        fall = (_deviance(hits, n, holders[tested] / total) - _deviance(hits, n, share)).sum(0)
        dispersion, freedom = _dispersion(hits, n, share)
        weight = n * share * (1 - share)
        information = (weight * (x - (weight * x).sum(0) / weight.sum(0)) ** 2).sum(0)
        reach = student_reach(freedom) * np.sqrt(ratio(dispersion, information))
        p_values = student_p(np.sqrt(np.maximum(fall, 0) / dispersion), freedom)
        results[:, tested] = slope / scale, reach / scale, p_values
    return results[0], results[1], results[2]


def _fit(hits: Floats, n: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Return the slopes and the fitted shares, by Newton's method on all columns at once."""
    level = np.log(hits.sum(0) / (n - hits).sum(0))
    slope = np.zeros(len(level))
    for _ in range(_STEPS):
        share = 1 / (1 + np.exp(-np.clip(level + slope * x, -30, 30)))
        weight, miss = n * share * (1 - share), hits - n * share
        centre = (weight * x).sum(0) / weight.sum(0)
        turn = (miss * (x - centre)).sum(0) / (weight * (x - centre) ** 2).sum(0)
        shift = miss.sum(0) / weight.sum(0) - turn * centre
        length = np.abs(shift + turn * x).max(0)
        if length.max() < 1e-9:
            break
        # A full step from far away can overshoot, so no logit moves by more than 3.
        damping = 3 / np.maximum(length, 3)
        level, slope = level + damping * shift, slope + damping * turn
    return slope, share


def _deviance(hits: Floats, n: Floats, share: Floats) -> Floats:
    return deviance(hits, n * share) + deviance(n - hits, n * (1 - share))


def _dispersion(hits: Floats, n: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Return φ, how much more than chance each share scatters, and its degrees of freedom.

    φ comes from the steps between neighbouring residuals, so a rise that levels off is not taken
    for noise. It is never below 1, nor below a blend with the other columns' φ.
    """
    if len(n) <= 2:
        return np.ones(hits.shape[1]), np.full(hits.shape[1], np.inf)
    own, widest = np.zeros(hits.shape[1]), max(len(n) // _WIDE_SLICES, 1)
    for width in {1, widest}:
        starts = np.arange(0, len(n), width)
        seen, size, due = (np.add.reduceat(part, starts) for part in (hits, n, n * share))
        # The root of the deviance stays near normal where a slice expects a fraction of an idea.
        residuals = np.sign(seen - due) * np.sqrt(_deviance(seen, size, due / size))
        own = np.maximum(own, (np.diff(residuals, axis=0) ** 2).mean(axis=0) / 2)
    # Neighbouring steps share a residual, which leaves two thirds of the freedom.
    freedom = 2 / 3 * (len(n) / widest - 2)
    blend = (freedom * own + _BORROWED * np.median(own)) / (freedom + _BORROWED)
    dispersion = np.maximum(np.maximum(own, blend), 1)
    # Only the part of φ above 1 is in doubt, so the test nears the binomial one as that vanishes.
    doubt = np.maximum(1 - 1 / dispersion, 1e-3)
    return dispersion, (freedom + _BORROWED) / doubt
