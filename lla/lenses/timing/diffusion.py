"""Each theme's uptake as a Bass curve, where the data can support one."""

import numpy as np
import polars as pl

from lla.lenses.timing.bass import fit_bass
from lla.lenses.timing.periods import Periods
from lla.text.vectors import Floats

_ESTIMATES = [f"{name}{end}" for name in ("p", "q", "m", "peak") for end in ("", "_low", "_high")]
# Up to this part of a theme may be strays from before its launch, if an empty period follows them.
_STRAYS = 0.05


def diffusion_table(periods: Periods, hits: Floats) -> tuple[pl.DataFrame, Floats]:
    """Return each theme's fit or the reason that it is ``withheld``, and the fitted counts.

    ``hits`` holds the ideas of each period (row) in each theme (column). Copies count in full, as
    to repeat an idea is to take it up.
    """
    end = len(periods) - int(periods.partial[-1])
    count, fitted = hits.shape[1], np.full(hits.shape, np.nan)
    estimates, reasons = np.full((count, len(_ESTIMATES)), np.nan), []
    starts = np.array([launch(own) for own in hits.T], int)
    # A partial first period would pass for a slow start.
    starts = np.maximum(starts, int(periods.partial[0]))
    for theme, start in enumerate(starts):
        fit = fit_bass(hits[start:end, theme])
        reasons.append(fit if isinstance(fit, str) else None)
        if not isinstance(fit, str):
            estimates[theme] = np.concatenate([fit.p, fit.q, fit.m, fit.peak])
            fitted[start:end, theme] = fit.fitted
    table = pl.DataFrame(estimates, _ESTIMATES, orient="row").fill_nan(None)
    peaks = (table["peak"].floor() + starts).cast(pl.Int64)
    launches = pl.Series(starts).set(table["peak"].is_null(), None)
    table = table.with_columns(
        launch=periods.starts.gather(launches),
        peak_period=periods.starts.gather(peaks),
        withheld=pl.Series(reasons, dtype=pl.String),
    )
    return periods.voices.themes.hstack(table), fitted


def launch(counts: Floats) -> int:
    """Return the period in which uptake starts: the first after any early strays.

    >>> launch(np.array([0, 1, 0, 0, 9, 30, 50, 20, 0, 3]))
    4
    """
    early = np.cumsum(counts) <= _STRAYS * counts.sum()
    return int(np.flatnonzero(early & (counts == 0)).max(initial=-1)) + 1
