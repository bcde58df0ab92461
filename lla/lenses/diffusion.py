"""Each theme's uptake as a Bass diffusion curve, where its counts by period can support one.

Of m in all, the part that has come by time t is F(t) = (1 − e) / (1 + e·q/p), with
e = exp(−(p + q)t). p is the rate of taking a thing up unprompted, and q that of imitation.
Bass (1969), A New Product Growth for Model Consumer Durables.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.arrays import Floats
from lla.lenses.periods import Periods
from lla.stats import (
    poisson_deviance,
    student_quantile,
)

# Three parameters need twice as many periods, and enough ideas to trace a curve.
_LEAST_PERIODS, _LEAST_IDEAS = 6, 30
# The curve must remove this part of the deviance that a constant rate leaves.
_LEAST_EXPLAINED = 0.7
# An interval that reaches further than this factor each way says nothing.
_WIDEST = 5
# Starting points for p and q, per length of the record.
_GRID = np.log(np.stack(np.meshgrid(np.geomspace(1e-4, 10, 12), np.geomspace(0.3, 60, 12))))
_BOUNDS = (-25, 8)
_STEPS = 60

_ESTIMATES = [f"{name}{end}" for name in ("p", "q", "m", "peak") for end in ("", "_low", "_high")]
# Up to this part of a theme may be strays from before its launch, if an empty period follows them.
_EARLY_OUTLIERS = 0.05


@dataclass(frozen=True)
class BassFit:
    """Each of ``p``, ``q``, ``m`` and ``peak`` as (estimate, low, high), and the fitted counts."""

    p: Floats
    q: Floats
    m: Floats
    peak: Floats
    fitted: Floats


def diffusion_table(periods: Periods, hits: Floats) -> tuple[pl.DataFrame, Floats]:
    """Return each theme's fit or the reason that it is ``withheld``, and the fitted counts.

    ``hits`` holds the ideas of each period (row) in each theme (column). Copies count in full, as
    to repeat an idea is to take it up.
    """
    end = len(periods) - int(periods.partial[-1])
    count, fitted = hits.shape[1], np.full(hits.shape, np.nan)
    estimates, reasons = np.full((count, len(_ESTIMATES)), np.nan), []
    starts = np.array([_launch(own) for own in hits.T], int)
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
    return periods.rows.themes.hstack(table), fitted


def _launch(counts: Floats) -> int:
    """Return the period in which uptake starts: the first after any early strays.

    >>> _launch(np.array([0, 1, 0, 0, 9, 30, 50, 20, 0, 3]))
    4
    """
    early = np.cumsum(counts) <= _EARLY_OUTLIERS * counts.sum()
    return int(np.flatnonzero(early & (counts == 0)).max(initial=-1)) + 1


def fit_bass(counts: Floats) -> BassFit | str:
    """Fit counts in consecutive periods by quasi-Poisson likelihood, or say why that fails.

    The peak, ln(q / p) / (p + q), is in periods from the start of the first.

    >>> fit = fit_bass(5000 * np.diff(adopted(0.03, 0.38, np.arange(16.0))))
    >>> [round(float(each[0]), 2) for each in (fit.p, fit.q, fit.peak)], round(fit.m[0])
    ([0.03, 0.38, 6.19], 5000)
    >>> fit_bass(5000 * np.diff(adopted(0.003, 0.38, np.arange(9.0))))
    'the curve has not bent yet'
    """
    if counts.sum() < _LEAST_IDEAS:
        return "too few ideas"
    if len(counts) < _LEAST_PERIODS:
        return "too few periods"
    if counts.max() > counts.sum() / 2:
        return "one burst"
    logs = _maximise(counts)
    fitted, (p, q, _) = _curve(logs, len(counts)), np.exp(logs)
    flat = poisson_deviance(counts, np.full(len(counts), counts.mean())).sum()
    left, freedom = poisson_deviance(counts, fitted).sum(), len(counts) - 3
    # Chance alone leaves a deviance of about 1 a period, which no curve can remove.
    if flat < 2 * len(counts) or left - freedom > (1 - _LEAST_EXPLAINED) * (flat - freedom):
        return "no rise and fall"
    jacobian = _jacobian(logs, len(counts))
    information = jacobian.T @ (jacobian / fitted[:, None])
    covariance = np.linalg.inv(information + 1e-9 * np.eye(3)) * max(1, left / freedom)
    reach = student_quantile(freedom) * np.array([0, -1, 1])
    peak = np.log(q / p) / (p + q)
    gradient = np.array([-1 - peak * p, 1 - peak * q, 0]) / (p + q)
    peaks = peak + reach * np.sqrt(abs(gradient @ covariance @ gradient))
    errors = np.sqrt(np.abs(covariance.diagonal()))
    # The last period must lie wholly past the peak, or the fall has not been seen.
    if peak > len(counts) - 1 or (peak > 0 and peaks[2] > len(counts) - 1):
        return "the curve has not bent yet"
    if (errors * reach[2] > np.log(_WIDEST)).any():
        return "too uncertain" if peak > 0 else "falling from the start"
    p_ends, q_ends, m_ends = np.exp(logs[:, None] + errors[:, None] * reach)
    return BassFit(p_ends, q_ends, m_ends, np.maximum(peaks, 0), fitted)


def adopted(p: Floats | float, q: Floats | float, time: Floats) -> Floats:
    """Return F(t).

    >>> adopted(0.03, 0.38, np.array([0.0, 6.193, 100.0])).round(3).tolist()
    [0.0, 0.461, 1.0]
    """
    decay = np.exp(-(p + q) * time)
    return -np.expm1(-(p + q) * time) / (1 + decay * q / p)


def _curve(logs: Floats, periods: int) -> Floats:
    """Return the expected counts for ln p, ln q and ln m, which may each be a row of values."""
    p, q, m = np.exp(logs)[..., None]
    return np.maximum(m * np.diff(adopted(p, q, np.arange(periods + 1.0))), 1e-9)


def _jacobian(logs: Floats, periods: int) -> Floats:
    step = 1e-5 * np.eye(3)
    return (_curve(logs[:, None] + step, periods) - _curve(logs[:, None] - step, periods)).T / 2e-5


def _best(rates: Floats, counts: Floats) -> tuple[Floats, float]:
    """Return the best of several (ln p, ln q), with the ln m that suits it, and its deviance."""
    rates = np.clip(rates, *_BOUNDS)
    reached = adopted(np.exp(rates[0]), np.exp(rates[1]), np.array(float(len(counts))))
    logs = np.vstack([rates, np.log(counts.sum() / reached)])
    deviance = poisson_deviance(counts, _curve(logs, len(counts))).sum(axis=1)
    return logs[:, deviance.argmin()], deviance.min()


def _maximise(counts: Floats) -> Floats:
    """Start from a grid, and go on by Fisher scoring with the best of several step lengths."""
    logs, deviance = _best(_GRID.reshape(2, -1) - np.log(len(counts)), counts)
    for _ in range(_STEPS):
        jacobian, fitted = _jacobian(logs, len(counts)), _curve(logs, len(counts))
        scaled = jacobian / fitted[:, None]
        step = np.linalg.solve(jacobian.T @ scaled + 1e-6 * np.eye(3), scaled.T @ (counts - fitted))
        step *= 2 / max(np.abs(step).max(), 2)
        moved, less = _best(logs[:2, None] + np.outer(step[:2], 0.5 ** np.arange(8)), counts)
        if less > deviance - 1e-6:
            break
        logs, deviance = moved, less
    return logs
