"""`tone`: how do people feel?

The ideas' polarities are averaged by theme, group and period, and each mean is set against the rest
by Welch's test. A user's own series is set against tone by prewhitened cross-correlation, and by
one-step forecasts with tone and without.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis
from lla.analysis.result import Result
from lla.arrays import Floats, Ints, indicator
from lla.errors import LlaError
from lla.io.read import read_table
from lla.io.table import match_column
from lla.io.values import as_dates, as_numbers
from lla.lenses.compare import contrasts
from lla.lenses.periods import UNITS, Periods, Unit, read_periods
from lla.lenses.polarity import NEUTRAL, score_tones
from lla.lenses.rows import Partition, Rows, active_rows, group_rows
from lla.messages import NAMED, Detail, about, counted, joined, listed, percent, quoted
from lla.stats import (
    LEVEL,
    clark_west_p,
    correlation_p,
    holm,
    holm_by_group,
    ratio,
)
from lla.text.forms import encode

# Stray words give any theme a few emotional ideas. Up to this share, it is still neutral.
_LEAST_SHARE = 0.1

# Fewer shared periods than this can show neither a lag nor a forecast.
_LEAST_PERIODS = 10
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

_DATE_NAMES = ("date", "period", "time", "day", "week", "month", "quarter", "year")
# Months differ in length, so a gap of this part of a period counts as a whole one.
_NEARLY = 0.9

_TONES = ("positive", "neutral", "negative")


@dataclass(frozen=True, eq=False, repr=False)
class Tone(Result):
    """The tone of ideas, themes, groups and periods. docs/tone.md describes the tables.

    A table is None if its question was not asked. ``weights`` are the survey weights of ``ideas``.
    """

    title: ClassVar[str] = "Tone"

    ideas: pl.DataFrame
    themes: pl.DataFrame
    emotions: pl.DataFrame
    notes: tuple[str, ...]
    weights: Floats
    groups: pl.DataFrame | None = None
    group_emotions: pl.DataFrame | None = None
    period: str | None = None
    index: pl.DataFrame | None = None
    lags: pl.DataFrame | None = None
    forecast: pl.DataFrame | None = None

    @property
    def lag(self) -> int | None:
        """By how many periods tone leads the user's series, or None if no lag is significant."""
        if self.lags is None:
            return None
        found = self.lags.filter("significant").sort("p_value", -pl.col("correlation").abs())
        return found["lag"][0] if len(found) else None

    def tables(self) -> dict[str, pl.DataFrame]:
        names = (
            *("themes", "ideas", "emotions", "groups", "group_emotions"),
            *("index", "lags", "forecast"),
        )
        tables = {f"tone_{name}": getattr(self, name) for name in names}
        return {name: table for name, table in tables.items() if table is not None}

    def summary(self) -> list[str]:
        return [*_sentences(self), *self.notes]


def tone(
    analysis: Analysis,
    *,
    lexicon: Any = None,
    by: Any = None,
    series: Any = None,
    period: str | None = None,
) -> Tone:
    """Return the polarity, from −1 to 1, and the emotion of each idea, theme, group and period.

    ``lexicon`` is a table of word, category and weight, which any language but English needs.
    ``by`` names a column of groups. ``series`` is a table of date and value to set tone against.

    >>> import lla
    >>> analysis = lla.analyze(["I love the new park", "The new park is not good", "Open at nine"])
    >>> tone(analysis).ideas.select("tone", "emotion").rows()
    [('positive', 'joy'), ('negative', 'neutral'), ('neutral', 'neutral')]
    """
    active = active_rows(analysis)
    rows, tones, notes = score_tones(active, lexicon)

    def of(some: Rows) -> pl.DataFrame:
        return tones[np.searchsorted(rows.positions, some.positions)]

    scored = rows.ideas("id").hstack(tones)
    ideas = active.ideas("id", "text", "theme", "theme_label")
    themes, emotions = _cell_tables(rows, tones, rows.themes, rows.theme)
    parts: dict[str, Any] = {}
    if by is not None:
        groups = group_rows(rows, by)
        own = of(groups.rows)
        parts["groups"], _ = _cell_tables(groups.rows, own, groups.names.to_frame(), groups.index)
        parts["group_emotions"] = contrasts(groups, *_emotions_held(own))
        notes += groups.notes
    asked = series is not None or period is not None
    if asked and tones["polarity"].has_nulls():
        raise LlaError("The tone lexicon gives no polarity to follow. Add 'positive' words to it.")
    if asked or _dates_vary(rows):
        given = None if series is None else _read_series(series, analysis.options.date_order)
        periods = read_periods(rows, period, None if given is None else _spacing(given))
        parts |= {"period": periods.unit.word, "index": _index_table(periods, of(periods.rows))}
        if given is not None:
            tables = _against_series(periods, parts["index"], given)
            parts |= dict(zip(("index", "lags", "forecast"), tables, strict=True))
        notes += periods.notes
    if (rows.sample_weights < 1).any():
        who = "a campaign" if analysis.options.author is None else "a campaign or an author"
        notes.append(Detail(f"In an average tone, {who} counts as one idea."))
    ideas = ideas.join(scored, "id", "left", maintain_order="left")
    return Tone(ideas, themes, emotions, (*notes, *rows.notes()), active.survey_weights, **parts)


def _dates_vary(rows: Rows) -> bool:
    dates = rows.analysis.dates
    return dates is not None and dates.gather(rows.positions).drop_nulls().n_unique() > 1


def _cell_tables(
    rows: Rows, tones: pl.DataFrame, names: pl.DataFrame, cell: Ints
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return each cell's mean tone with its commonest emotion, and its share of every emotion."""
    emotions, held = _emotions_held(tones)
    cells = Partition(rows, cell + 1, len(names) + 1)
    ideas = cells.count(held)[0][1:].toarray()
    shares = ratio(cells.sums(held, rows.survey_weights)[1:].toarray(), cells.weights[1:, None])
    commonest = np.column_stack([np.full(len(names), _LEAST_SHARE), np.nan_to_num(shares)]).argmax(
        axis=1
    )
    neutral = pl.Series([None if tones["emotion"].has_nulls() else NEUTRAL], dtype=pl.String)
    means = names.hstack(_mean_table(rows, tones, cell, len(names)))
    table = names.join(emotions, how="cross", maintain_order="left_right")
    return (
        means.with_columns(emotion=pl.concat([neutral, emotions["emotion"]]).gather(commonest)),
        table.with_columns(ideas=ideas.ravel(), share=shares.ravel()).fill_nan(None),
    )


def _mean_table(rows: Rows, tones: pl.DataFrame, cell: Ints, size: int) -> pl.DataFrame:
    """Return each cell's mean polarity with its interval, its share of each tone, and its test.

    A row whose ``cell`` is -1 counts only among the others that a cell is set against.
    """

    def share(held: pl.Series) -> Floats:
        own = held.cast(pl.Float64).to_numpy() * survey
        return ratio(cells.totals(own), cells.weights)[1:]

    cells = Partition(rows, cell + 1, size + 1)
    polarity, survey = tones["polarity"].to_numpy(), rows.survey_weights
    mean, margin, t, p_values = rows.means_against_rest(polarity, cell, size)
    table = {
        "ideas": cells.ideas[1:],
        "polarity": mean,
        "low": np.maximum(mean - margin, -1),
        "high": np.minimum(mean + margin, 1),
        **{name: share(tones["tone"] == name) for name in _TONES},
        "p_value": holm_by_group(p_values[None])[0],
    }
    side = pl.when(pl.Series(t > 0)).then(pl.lit("warmer")).otherwise(pl.lit("colder"))
    finding = pl.when(pl.col("p_value") < LEVEL).then(side)
    return pl.DataFrame(table).fill_nan(None).with_columns(finding=finding)


def _emotions_held(tones: pl.DataFrame) -> tuple[pl.DataFrame, csr_array]:
    """Return the emotions that occur, and a 1 for the emotion (column) of each idea.

    >>> names, held = _emotions_held(pl.DataFrame({"emotion": ["joy", "neutral", "fear"]}))
    >>> names["emotion"].to_list(), held.toarray().tolist()
    (['fear', 'joy'], [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]])
    """
    emotion, names = encode(tones["emotion"].replace(NEUTRAL, None))
    return names.to_frame("emotion"), indicator(emotion, len(names))


def _index_table(periods: Periods, tones: pl.DataFrame) -> pl.DataFrame:
    """Return each period's mean polarity. ``tones`` has a row for each dated idea."""
    means = _mean_table(periods.rows, tones, periods.index, len(periods))
    return periods.table().hstack(means.drop("ideas"))


def _read_series(source: Any, date_order: str | None) -> pl.DataFrame:
    """Read ``date`` and ``value`` from columns of those names, or from a table of two columns.

    >>> _read_series({"month": ["2025-01", "2025-02"], "sales": [3, 5]}, None)["value"].to_list()
    [3.0, 5.0]
    """
    with about("The tone series"):
        table = read_table(source)
        names = table.columns
        named = [found for name in _DATE_NAMES if (found := match_column(names, name))]
        date = [*named, *names, ""][0]
        others = [name for name in names if name != date]
        value = match_column(others, "value") or (others[0] if len(others) == 1 else None)
        if value is None:
            raise LlaError(
                f"Its columns are {listed(names)}. Give two, or head them 'date' and 'value'."
            )
        cells = {
            "date": as_dates(table[date], date_order=date_order),
            "value": as_numbers(table[value]),
        }
        series = pl.DataFrame(cells).drop_nulls().sort("date", "value")
        if series["date"].n_unique() < 2 or series["value"].n_unique() < 2:
            raise LlaError("It does not vary. Give values that change over several dates.")
    return series


def _spacing(series: pl.DataFrame) -> Unit:
    """Return the shortest period that usually holds a value of the series."""
    days = np.median(np.diff(np.unique(series["date"].to_numpy())) / np.timedelta64(1, "D"))
    return next((unit for unit in UNITS.values() if unit.days >= _NEARLY * days), UNITS["year"])


def _against_series(
    periods: Periods, index: pl.DataFrame, series: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the index with the series' mean ``value`` by period, the lags and the forecast."""
    place = periods.unit.numbers(series["date"].to_numpy()) - periods.first
    inside = (place >= 0) & (place < len(periods))
    sums = np.bincount(place[inside], series["value"].to_numpy()[inside], len(periods))
    values = ratio(sums, np.bincount(place[inside], minlength=len(periods)))
    tone = index["polarity"].to_numpy()
    both = ~np.isnan(tone + values)
    # Each value is set against the one before it, so lone periods are of no use.
    shared = int(np.sum(both & (np.append(both[1:], False) | np.append(False, both[:-1]))))
    if shared < _LEAST_PERIODS:
        raise LlaError(
            f"The tone series and the ideas share {counted(shared, periods.unit.word)} in a row, "
            f"and a lead needs {_LEAST_PERIODS}. Give a series that covers the ideas' dates, or "
            "another --period / period=."
        )
    index = index.with_columns(value=pl.Series(values).fill_nan(None))
    return index, lag_table(tone, values), forecast_table(tone, values)


def lag_table(tone: Floats, values: Floats) -> pl.DataFrame:
    """Return the correlation at each ``lag``, which is positive where tone comes first.

    Any two series that drift are correlated. So each is first prewhitened: reduced to what its
    own last value and a straight line do not predict. Holm's correction covers the lags.

    >>> tone = np.random.default_rng(0).normal(size=40)
    >>> lag_table(tone, np.roll(tone, 2)).filter("significant")["lag"].to_list()
    [2]
    """
    longest = _longest_lag(tone, values)
    lags = np.arange(-longest, longest + 1)
    ours, theirs = _prewhiten(tone), _prewhiten(values)
    sizes, correlations = np.zeros(len(lags), int), np.full(len(lags), np.nan)
    for place, lag in enumerate(lags.tolist()):
        both = np.array([_shifted(ours, lag), theirs])
        both = both[:, ~np.isnan(both).any(axis=0)]
        sizes[place] = both.shape[1]
        if sizes[place] >= _LEAST_FORECASTS and both.std(axis=1).min() > 1e-9:
            correlations[place] = np.corrcoef(both)[0, 1]
    # The correlation takes two degrees of freedom, and the line and the last value one each.
    freedom = np.maximum(sizes - 4, 1)
    p_values = holm(correlation_p(correlations, freedom))
    table = {"lag": lags, "periods": sizes, "correlation": correlations, "p_value": p_values}
    return pl.DataFrame(table | {"significant": p_values < LEVEL}).fill_nan(None)


def forecast_table(tone: Floats, values: Floats) -> pl.DataFrame:
    """Return the error of one-step forecasts without tone and with it; no row with too few.

    Each forecast is fitted on the periods before it alone, and so is its choice of tone's lag.
    The test is Clark and West's (2007), for a model that contains its rival.
    """
    base = _autoregressors(values)
    lagged = np.array([_shifted(tone, lag) for lag in range(1, _longest_lag(tone, values) + 1)])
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
    predicted = np.array(forecasts).T
    without, helped = (values[start:] - predicted) ** 2
    p_value = clark_west_p(values[start:], *predicted)
    errors = float(np.sqrt(without.mean())), float(np.sqrt(helped.mean()))
    improvement = 1 - errors[1] / errors[0] if errors[0] > 1e-9 * values.std() else 0.0
    row = (len(forecasts), *errors, improvement, p_value, p_value < LEVEL and improvement > 0)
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


def _longest_lag(tone: Floats, values: Floats) -> int:
    shared = np.count_nonzero(~np.isnan(tone + values))
    return int(np.clip(shared // _LAG_PART, 1, _LONGEST_LAG))


def _shifted(values: Floats, lag: int) -> Floats:
    """Return, for each period, the value ``lag`` periods before it."""
    gap = np.full(abs(lag), np.nan)
    return np.append(gap, values)[: len(values)] if lag >= 0 else np.append(values, gap)[-lag:]


def _autoregressors(values: Floats) -> Floats:
    return np.column_stack([np.ones(len(values)), np.arange(len(values)), _shifted(values, 1)])


def _prewhiten(values: Floats) -> Floats:
    values = (values - np.nanmean(values)) / (np.nanstd(values) or 1)
    past = _autoregressors(values)
    known = ~np.isnan(past[:, -1] + values)
    return values - past @ np.linalg.lstsq(past[known], values[known])[0]


def _sentences(result: Tone) -> Iterator[str]:
    """Say how the ideas read, which themes and groups stand out, and how tone moves."""
    tones, emotions = (_overall_shares(result, name) for name in ("tone", "emotion"))
    if tones:
        shares = [f"{percent(tones.get(name, 0))} read as {name}" for name in _TONES]
        yield f"Of {counted(result.ideas['tone'].count(), 'idea')}, {joined(shares)}."
    if named := [f"{name} ({percent(part)})" for name, part in emotions.items() if name != NEUTRAL]:
        yield f"The commonest emotions: {joined(named[:NAMED])}."
    yield from _differences("theme", result.themes, "label")
    if result.groups is not None and result.group_emotions is not None:
        yield from _differences("group", result.groups, "group")
        over = result.group_emotions.filter(finding="over").sort("p_value", maintain_order=True)
        if named := [
            f"{emotion} in {quoted(group)} ({percent(share)} against {percent(others)})"
            for emotion, group, share, others in over[
                "emotion", "group", "share", "others_share"
            ].rows()
        ]:
            yield f"More common than in the other groups: {joined(named)}."
    if result.index is not None:
        yield from _differences(str(result.period), result.index, "name")
    if result.lags is not None and result.forecast is not None:
        yield _lead(result.lags, result.lag, str(result.period))
        yield _forecast(result.forecast)
    yield (
        "Tone is counted from words. It misses irony, a grim subject can still pass for a grim "
        "mood, and it is not support for an idea."
    )


def _overall_shares(result: Tone, column: str) -> dict[str, float]:
    """Return the share of each value in a column of ``ideas``, the commonest first."""
    ideas = result.ideas.select(column, weight=result.weights).drop_nulls()
    sums = ideas.group_by(column).agg(pl.col("weight").sum().round(7)).filter(pl.col("weight") > 0)
    shares = sums.with_columns(pl.col("weight") / pl.col("weight").sum())
    return dict(shares.sort(-pl.col("weight"), column).rows())


def _differences(kind: str, table: pl.DataFrame, name: str) -> Iterator[str]:
    if table["p_value"].count() and not table["finding"].count():
        yield f"No {kind} differs in tone from the others by more than chance could explain."
    for finding, word, sign in (("warmer", "positive", -1), ("colder", "negative", 1)):
        found = table.filter(finding=finding).sort(sign * pl.col("polarity"), maintain_order=True)
        # A theme can lie below the rest and still read as positive.
        if sign > 0 and (found["polarity"] > 0).any():
            word = "less positive"
        elif sign < 0 and (found["polarity"] < 0).any():
            word = "less negative"
        else:
            word = f"more {word}"
        if named := [f"{quoted(label)} ({x:+.2f})" for label, x in found[name, "polarity"].rows()]:
            yield (
                f"{kind.title()}s that read clearly {word} than the rest, with their average tone "
                f"from −1 to +1: {joined(named)}."
            )


def _lead(lags: pl.DataFrame, lag: int | None, period: str) -> str:
    if lag is None:
        return "Tone neither leads nor follows the series by more than chance could explain."
    distance = f"the series by {counted(abs(lag), period)}"
    how = f"{'leads' if lag > 0 else 'follows'} {distance}" if lag else "moves with the series"
    correlation = lags.filter(lag=lag)["correlation"][0]
    way = "higher" if correlation > 0 else "lower"
    return f"Tone {how}: a more positive tone goes with {way} values. That shows no cause."


def _forecast(forecast: pl.DataFrame) -> str:
    if forecast.is_empty():
        return "There are too few periods to test a forecast."
    row = forecast.row(0, named=True)
    tried = counted(row["periods"], "forecast")
    if row["improves"]:
        return f"Tone cut the error of {tried} of the series by {percent(row['improvement'])}."
    return f"Tone did not clearly improve {tried} of the series."
