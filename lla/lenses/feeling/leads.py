"""Does tone lead or lag another series, and does it help to forecast it?"""

import numpy as np
import polars as pl

from lla.analysis.uncertainty import LEVEL, holm
from lla.lenses.significance import student_p
from lla.text.vectors import Floats

# Fewer shared periods than this can show neither a lag nor a forecast.
LEAST_PERIODS = 10
# Lags reach a quarter of the record, as is usual, and no further than a year of months.
_LAG_PART, _LONGEST_LAG = 4, 12
# Forecasts are scored on the later half of the record, and on no fewer periods than this.
_LEAST_FORECASTS = 6

_FORECAST = {
    "periods": pl.Int64,
    "error_without": pl.Float64,
    "error_with": pl.Float64,
    "improvement": pl.Float64,
    "p_value": pl.Float64,
    "improves": pl.Boolean,
}


def lag_table(tone: Floats, values: Floats) -> pl.DataFrame:
    """Return the correlation at each ``lag``, which is positive where tone comes first.

    Any two series that drift are correlated. So each is first reduced to its surprises, what its
    own last value and a straight line do not predict. Holm's correction covers the lags.

    >>> tone = np.random.default_rng(0).normal(size=40)
    >>> lag_table(tone, np.roll(tone, 2)).filter("significant")["lag"].to_list()
    [2]
    """
    longest = _longest(tone, values)
    lags = np.arange(-longest, longest + 1)
    ours, theirs = _surprises(tone), _surprises(values)
    sizes, correlations = np.zeros(len(lags), int), np.full(len(lags), np.nan)
    for place, lag in enumerate(lags.tolist()):
        both = np.array([_shifted(ours, lag), theirs])
        both = both[:, ~np.isnan(both).any(axis=0)]
        sizes[place] = both.shape[1]
        if sizes[place] >= _LEAST_FORECASTS and both.std(axis=1).min() > 1e-9:
            correlations[place] = np.corrcoef(both)[0, 1]
    # The correlation takes two degrees of freedom, and the line and the last value one each.
    freedom = np.maximum(sizes - 4, 1)
    t = correlations * np.sqrt(freedom / np.maximum(1 - correlations**2, 1e-12))
    p_values = holm(student_p(t, freedom))
    table = {"lag": lags, "periods": sizes, "correlation": correlations, "p_value": p_values}
    return pl.DataFrame(table | {"significant": p_values < LEVEL}).fill_nan(None)


def forecast_table(tone: Floats, values: Floats) -> pl.DataFrame:
    """Return the error of one-step forecasts without tone and with it; no row with too few.

    Each forecast is fitted on the periods before it alone, and so is its choice of tone's lag.
    The test is Clark and West's (2007), for a model that contains its rival.
    """
    base = _own_past(values)
    lagged = np.array([_shifted(tone, lag) for lag in range(1, _longest(tone, values) + 1)])
    known = np.flatnonzero(~np.isnan(base).any(axis=1) & ~np.isnan(values))
    known = known[~np.isnan(lagged[:, known]).all(axis=0)]
    start = max(len(known) // 2, _LEAST_FORECASTS)
    if len(known) - start < _LEAST_FORECASTS:
        return pl.DataFrame(schema=_FORECAST)
    base, lagged, values = base[known], lagged[:, known].T, values[known]
    forecasts = [
        _forecasts(base[: now + 1], lagged[: now + 1], values[:now])
        for now in range(start, len(known))
    ]
    without, helped = (values[start:] - np.array(forecasts).T) ** 2
    gain = without - helped + np.diff(forecasts).ravel() ** 2
    t = gain.mean() / max(gain.std(ddof=1) / np.sqrt(len(gain)), 1e-12 * without.mean(), 1e-300)
    p_value = float(student_p(t, len(gain) - 1)) / 2
    p_value = p_value if t > 0 else 1 - p_value
    errors = float(np.sqrt(without.mean())), float(np.sqrt(helped.mean()))
    improvement = 1 - errors[1] / errors[0] if errors[0] > 1e-9 * values.std() else 0.0
    row = (len(gain), *errors, improvement, p_value, p_value < LEVEL and improvement > 0)
    return pl.DataFrame([row], _FORECAST, orient="row")


def _forecasts(base: Floats, lagged: Floats, past: Floats) -> tuple[float, float]:
    """Forecast the last row without tone, and with the lag of it that fitted the past best."""
    seen = ~np.isnan(lagged[:-1])
    # A period without ideas has the mean tone of the past.
    means = np.nansum(lagged[:-1], axis=0) / np.maximum(seen.sum(axis=0), 1)
    columns = np.column_stack([np.append(past, 0), np.where(np.isnan(lagged), means, lagged)])
    fitted = base @ np.linalg.lstsq(base[:-1], columns[:-1])[0]
    left = columns - fitted
    # By Frisch and Waugh, tone's slope is that between the two sets of residuals.
    product, size = left[:-1, 0] @ left[:-1, 1:], (left[:-1, 1:] ** 2).sum(axis=0) + 1e-12
    best = int(np.argmax(product**2 / size))
    return fitted[-1, 0], fitted[-1, 0] + product[best] / size[best] * left[-1, 1 + best]


def _longest(tone: Floats, values: Floats) -> int:
    shared = np.count_nonzero(~np.isnan(tone + values))
    return int(np.clip(shared // _LAG_PART, 1, _LONGEST_LAG))


def _shifted(values: Floats, lag: int) -> Floats:
    """Return, for each period, the value ``lag`` periods before it."""
    gap = np.full(abs(lag), np.nan)
    return np.append(gap, values)[: len(values)] if lag >= 0 else np.append(values, gap)[-lag:]


def _own_past(values: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), np.arange(len(values)), _shifted(values, 1)])


def _surprises(values: Floats) -> Floats:
    values = (values - np.nanmean(values)) / (np.nanstd(values) or 1)
    past = _own_past(values)
    known = ~np.isnan(past[:, -1] + values)
    return values - past @ np.linalg.lstsq(past[known], values[known])[0]
