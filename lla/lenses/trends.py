"""`trends`: is it growing?

An item is a theme, a pair or an event. Its trend is the slope b in logit(share) = a + b·time, with
a quasi-binomial test that allows for overdispersion. A burst is a period whose share leaps above
that of its neighbours, and a late arrival an absence too long for chance, both by Fisher's test.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis
from lla.analysis.result import Result
from lla.arrays import Flags, Floats, Ints
from lla.errors import LlaError
from lla.lenses.diffusion import diffusion_table
from lla.lenses.periods import BULK, Periods, read_periods
from lla.lenses.rows import Partition, active_rows, pairs_of, values_at
from lla.messages import Detail, counted, joined, percent, quoted
from lla.stats import (
    LEVEL,
    binomial_deviance,
    fisher_tail,
    holm,
    logistic_slopes,
    ratio,
    round_sums,
    student_p,
    student_quantile,
)
from lla.text.forms import encode

# The test cuts time into this many slices of equal volume, whatever period is shown.
_SLICES = 30
# A story in the news outlasts a slice, so scatter is also measured over this many wider ones.
_WIDE_SLICES = 10
# No more slices than this are left only where the ideas came in batches.
_FEW_SLICES = 20
# Any two batches differ, so it takes a third to tell a trend from that.
_LEAST_SLICES = 3
# No slice counts for more than this many times the third largest.
_LARGEST_SLICE = 2
# A run of dates is one batch, such as a meeting, if a silence this many times as long adjoins it,
_SILENCE = 2
# and it lasts no longer than a conference. Over weeks, a round's ideas come in independently.
_LONGEST_BATCH = np.timedelta64(3, "D")
# Fewer ideas than this cannot show a trend, and would only add to the correction.
_LEAST_IDEAS = 5
# The scatter of all the other shares tells at most as much about one share's as this many slices.
_PRIOR_FREEDOM = 10
# Half an idea, spread over time like all ideas, keeps the slope of a new share finite.
_PRIOR = 0.5

# A period is set against this many on each side: near enough to follow a trend, and enough that a
# burst of two periods does not hide itself.
_NEIGHBOURS = 4
# A burst at least doubles a share, and has this many different ideas.
_LEAST_LIFT, _LEAST_BURST = 2, 3
# Scatter is measured where this many ideas are expected, as residuals are near normal from there.
_MEASURABLE = 3
# A burst spoils two steps, so a median needs several times as many.
_LEAST_STEPS = 8
# The median of χ² with one degree of freedom.
_CHI2_MEDIAN = 0.4549

# Rarer pairs seldom pass a test, and each one makes the correction stricter for all.
_MOST_PAIRS = 2000

# What rises and falls is the main answer, so more of it is named than of the rest.
_NAMED_TRENDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Trends(Result):
    """Themes, pairs and events by ``period``, such as "month". See docs/trends.md."""

    title: ClassVar[str] = "Trends"

    period: str
    periods: pl.DataFrame
    themes: pl.DataFrame
    series: pl.DataFrame
    pairs: pl.DataFrame
    pair_series: pl.DataFrame
    events: pl.DataFrame | None
    event_series: pl.DataFrame | None
    bursts: pl.DataFrame
    diffusion: pl.DataFrame
    notes: tuple[str, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        names = (
            *("themes", "series", "periods", "pairs", "pair_series"),
            *("events", "event_series", "bursts", "diffusion"),
        )
        tables = {f"trend_{name}": getattr(self, name) for name in names}
        return {name: table for name, table in tables.items() if table is not None}

    def summary(self) -> list[str]:
        return [*_sentences(self), *self.notes]


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """``held`` has a 1 for each item (column) of each dated row. ``items`` ends with a name."""

    kind: str
    periods: Periods
    items: pl.DataFrame
    held: csr_array

    @cached_property
    def counts(self) -> tuple[csr_array, csr_array]:
        """How many of each period's rows, and of its people, hold each item."""
        return self.periods.count(self.held)

    @cached_property
    def _weights(self) -> csr_array:
        """The survey weight of each period's rows that hold each item."""
        rows = self.periods.rows
        if not rows.weighted:
            return self.counts[0]
        return self.periods.sums(self.held, rows.survey_weights)

    @cached_property
    def _filled(self) -> tuple[Ints, Floats, Floats]:
        """The periods with any weight, their effective count of each item, and their size."""
        periods, hits = self.periods, self.counts[1]
        if periods.rows.weighted:
            hits = periods.sums(self.held, periods.effective_weights)
        filled = np.flatnonzero(periods.sizes)
        return filled, hits[filled].toarray(), periods.sizes[filled]

    def series(self, zeros: bool = True) -> pl.DataFrame:
        """Return each item's ideas and share by period. An empty period has no share."""
        ideas, hits, sums = (part.T.tocsr() for part in (*self.counts, self._weights))
        if zeros:
            item, place = np.divmod(np.arange(ideas.shape[0] * ideas.shape[1]), ideas.shape[1])
            seen, people, weights = (part.toarray().ravel() for part in (ideas, hits, sums))
        else:
            (item, place), seen, people = ideas.tocoo().coords, ideas.data, hits.data
            weights = values_at(sums, ideas)
        cells = {
            "period": self.periods.starts.gather(place),
            "ideas": seen,
            "share": ratio(weights, self.periods.weights[place]),
            "distinct_ideas": people,
        }
        return self.items[item].hstack(pl.DataFrame(cells)).fill_nan(None)

    def trends(self) -> pl.DataFrame:
        """Return each item's trend and first appearance."""
        _, hits, sizes = self._filled
        ideas = pl.Series(self.counts[0].sum(axis=0))
        first = pl.Series((self.counts[0].toarray() > 0).argmax(axis=0)).set(ideas == 0, None)
        table = {
            "ideas": ideas,
            **_growth_table(self.periods, self.held).to_dict(),
            "first_seen": self.periods.starts.gather(first),
            "new": came_late(hits, sizes),
        }
        return self.items.hstack(pl.DataFrame(table))

    def bursts(self) -> pl.DataFrame:
        """Return the periods in which an item's share leaps."""
        filled, hits, sizes = self._filled
        found = find_bursts(hits, sizes)
        place, item = found["place"].to_numpy(), found["item"].to_numpy()
        weights, base = self._weights[filled].toarray(), self.periods.weights[filled]
        share = ratio(weights[place, item], base[place])
        usual = ratio(_window_sums(weights)[place, item], _window_sums(base[:, None])[place, 0])
        table = {
            "kind": pl.repeat(self.kind, len(found), eager=True),
            "name": self.items[:, -1].gather(item),
            "period": self.periods.starts.gather(filled[place]),
            "ideas": self.counts[0][filled].toarray()[place, item],
            "share": share,
            "usual_share": usual,
            "lift": ratio(share, usual),
            "p_value": found["p_value"],
        }
        return pl.DataFrame(table).filter(share > usual).fill_nan(None)


def trends(analysis: Analysis, *, period: str | None = None, events: Any = None) -> Trends:
    """Return the share of each theme, pair and event by period, and which of them change.

    ``period`` is "hour", "day", "week", "month", "quarter" or "year", and is chosen unless given.
    ``events`` is the result of `lla.cross_impact`.

    >>> import lla
    >>> table = {"text": ["More bike lanes", "Plant trees"], "year": [2021, 2023]}
    >>> trends(lla.analyze(table, date="year")).periods.select("name", "ideas").rows()
    [('2021', 1), ('2022', 0), ('2023', 1)]
    """
    periods = read_periods(active_rows(analysis), period)
    rows, calendar = periods.rows, periods.table()
    themes = TimeSeries("theme", periods, rows.themes, rows.in_theme)
    pairs = _follow_pairs(periods)
    assigned = None if events is None else _follow_events(periods, events)
    diffusion, fitted = diffusion_table(periods, themes.counts[0].toarray().astype(float))
    marks = calendar.select("period", "thin", "partial")

    def marked(series: pl.DataFrame) -> pl.DataFrame:
        return series.join(marks, "period", maintain_order="left")

    bursts = [each.bursts() for each in (themes, assigned, pairs) if each]
    return Trends(
        period=periods.unit.word,
        periods=calendar,
        themes=themes.trends(),
        series=marked(themes.series()).with_columns(
            bass=pl.Series(fitted.T.ravel()).fill_nan(None)
        ),
        pairs=pairs.trends(),
        pair_series=marked(pairs.series(zeros=False)),
        events=assigned.trends() if assigned else None,
        event_series=marked(assigned.series()) if assigned else None,
        bursts=pl.concat([found.sort("p_value", "period", "name") for found in bursts]),
        diffusion=diffusion,
        notes=(*periods.notes, *rows.notes(analysis.options.date)),
    )


def _follow_pairs(periods: Periods) -> TimeSeries:
    """Follow the pairs that most people use."""
    pairs = pairs_of(periods.rows).without(periods.rows.analysis.options.date)
    holders = (pairs.held.T @ periods.rows.sample_weights).round(6)
    common = np.flatnonzero(holders >= _LEAST_IDEAS)
    chosen = common[np.argsort(-holders[common], kind="stable")[:_MOST_PAIRS]]
    return TimeSeries("pair", periods, pairs.phrases(chosen).to_frame(), pairs.held[:, chosen])


def _follow_events(periods: Periods, events: Any) -> TimeSeries:
    """Follow the events of a cross impact analysis."""
    assigned = getattr(events, "assignments", None)
    if not isinstance(assigned, pl.DataFrame):
        raise LlaError(
            f"events= got a {type(events).__name__}. Give it the result of lla.cross_impact."
        )
    if not assigned["id"].is_in(periods.rows.analysis.ideas["id"].implode()).all():
        raise LlaError("The events are of other ideas. Run lla.cross_impact on this analysis.")
    # An event that no idea was assigned to still gets its rows.
    listed = getattr(events, "events", assigned)["event"]
    names = encode(listed.cast(pl.String))[1].alias("event")
    held = periods.rows.holding(assigned["id", "event"].cast(pl.String), names)
    return TimeSeries("event", periods, names.to_frame(), held)


def _growth_table(periods: Periods, held: csr_array) -> pl.DataFrame:
    """Return the ``growth`` a period of each item's share, its interval, test and ``trend``."""
    hits, sizes, times = _slices(periods, held)
    slope, margin, p_values = logistic_trend(hits, sizes, times)
    p_values = holm(p_values)
    early, late = _thirds(periods, held)
    # A rise that the plain shares do not show, as after an early campaign, is not claimed.
    found = (p_values < LEVEL) & (np.sign(late - early) == np.sign(slope))
    trend = np.select([found & (slope > 0), found & (slope < 0)], ["rising", "falling"], "steady")
    with np.errstate(over="ignore"):
        growth, low, high = np.expm1([slope, slope - margin, slope + margin])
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
    """Return each item's share of the first and of the last third of the rows.

    Rows of one moment that a boundary cuts through count in proportion.
    """
    _, moment, sizes = np.unique(periods.moments, return_inverse=True, return_counts=True)
    ends, third = np.cumsum(sizes), len(moment) / 3
    early, late = (np.clip(part / sizes, 0, 1) for part in (third - ends + sizes, ends - 2 * third))
    early, late = (part[moment] * periods.rows.survey_weights for part in (early, late))
    early, late = (ratio(round_sums(held.T @ w), round_sums(w.sum())) for w in (early, late))
    return early, late


def _slices(periods: Periods, held: csr_array) -> tuple[Floats, Floats, Floats]:
    """Return each slice's effective count of each item, its effective size, and its mean time."""
    rows = periods.rows
    # A stray date, years before the rest, would otherwise decide the slope alone.
    early, late = np.quantile(periods.clock, BULK)
    margin = (late - early) / 2 or np.inf
    clock = np.clip(periods.clock, early - margin, late + margin)
    moment = _batches(clock, periods.moments)
    volume = round_sums(np.bincount(moment, rows.sample_weights))
    middle = ((np.cumsum(volume) - volume / 2) / volume.sum()).round(9)
    used, cell = np.unique((middle * _SLICES).astype(int), return_inverse=True)
    slices = Partition(rows, cell[moment], len(used))
    cell, weights = slices.index, slices.effective_weights
    hits, sizes = slices.sums(held, weights).toarray(), slices.totals(weights)
    times = round_sums(ratio(np.bincount(cell, weights * clock), np.bincount(cell, weights)))
    hits, sizes, times = hits[sizes > 0], sizes[sizes > 0], times[sizes > 0]
    # Small slices cannot show how much large batches scatter, so those count for less.
    scale = np.minimum(_LARGEST_SLICE * np.sort(sizes)[-_LEAST_SLICES:][0] / sizes, 1)
    return hits * scale[:, None], sizes * scale, times


def _batches(clock: Floats, moments: np.ndarray) -> Ints:
    """Number the moments in order, with one number for all those of a short, isolated run.

    >>> clock = np.array([0, 1, 2, 70, 79, 140])
    >>> _batches(clock, clock.astype("M8[D]")).tolist()
    [0, 0, 0, 1, 2, 3]
    """
    times, moment = np.unique(clock, return_inverse=True)
    dates = np.sort(moments)[np.searchsorted(np.sort(clock), times)]
    gaps = np.diff(times, prepend=times[0], append=times[-1])
    starts = gaps[:-1] > np.ptp(times) / _SLICES
    first = np.append(0, np.flatnonzero(starts))
    after = np.append(first[1:], len(times))
    short = _SILENCE * (times[after - 1] - times[first]) <= np.maximum(gaps[first], gaps[after])
    short &= dates[after - 1] - dates[first] <= _LONGEST_BATCH
    return np.cumsum(starts | (gaps[:-1] > 0) & ~short[np.cumsum(starts)])[moment]


def logistic_trend(hits: Floats, sizes: Floats, times: Floats) -> tuple[Floats, Floats, Floats]:
    """Fit logit(hits / size) = a + b·time to each column. Return b, its 95% margin and p-value.

    The test is quasi-binomial: t² = (fall in deviance) / φ. With too few ideas or times it is NaN.

    >>> hits = np.array([[100.0], [250.0], [500.0], [750.0], [900.0]])
    >>> slope, _, p = logistic_trend(hits, np.full(5, 1000.0), np.arange(5.0))
    >>> round(float(np.exp(slope[0])), 1), bool(p[0] < 0.001)
    (3.0, True)
    """
    results = np.full((3, hits.shape[1]), np.nan)
    total, holders = sizes.sum(), hits.sum(axis=0).round(6)
    tested = (holders >= _LEAST_IDEAS) & (holders < total.round(6))
    if tested.any() and len(times) >= _LEAST_SLICES and np.ptp(times) > 0:
        hits, n = hits[:, tested], sizes[:, None]
        times = times - sizes @ times / total
        scale = np.sqrt(sizes @ times**2 / total)
        x = times[:, None] / scale
        slope, share = logistic_slopes(hits + _PRIOR * n / total, n + 2 * _PRIOR * n / total, x)
        fall = (
            binomial_deviance(hits, n, holders[tested] / total) - binomial_deviance(hits, n, share)
        ).sum(0)
        if len(n) <= _FEW_SLICES:
            # A steep enough curve fits one odd batch at an end, so only a line's part counts.
            fall = np.minimum(fall, (np.sqrt(n) * x * _roots(hits, n)).sum(axis=0) ** 2 / total)
        dispersion, freedom = _dispersion(hits, n, x)
        weight = n * share * (1 - share)
        information = (weight * (x - (weight * x).sum(0) / weight.sum(0)) ** 2).sum(0)
        margin = student_quantile(freedom) * np.sqrt(ratio(dispersion, information))
        p_values = student_p(np.sqrt(np.maximum(fall, 0) / dispersion), freedom)
        results[:, tested] = slope / scale, margin / scale, p_values
    return results[0], results[1], results[2]


def _roots(hits: Floats, n: Floats) -> Floats:
    """Return deviance residuals about the mean share, which stay near normal for tiny counts."""
    overall = hits.sum(axis=0) / n.sum()
    return np.sign(hits - n * overall) * np.sqrt(binomial_deviance(hits, n, overall))


def _dispersion(hits: Floats, n: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Return φ, how much more than chance each share scatters, and its degrees of freedom.

    φ comes from the steps between neighbouring residuals about a straight line, so a rise that
    levels off is not taken for noise, nor one odd slice at an end for a rise. It is never below 1,
    nor below a blend with the other columns' φ, as batches that differ in one share differ in all.
    """
    own, overall = np.zeros(hits.shape[1]), hits.sum(axis=0) / n.sum()
    for width in sorted({1, max(len(n) // _WIDE_SLICES, 1)}):
        starts = np.arange(0, len(n), width)
        seen, size, moment = (np.add.reduceat(part, starts) for part in (hits, n, n * x))
        line = np.hstack([size, moment]) / np.sqrt(size)
        residual = np.eye(len(starts)) - line @ np.linalg.pinv(line)
        steps = residual - np.roll(residual, 1, axis=0)
        own = np.maximum(own, ((steps @ _roots(seen, size)) ** 2).sum(axis=0) / (steps**2).sum())
    # Satterthwaite's, as neighbouring steps share a residual.
    freedom = (steps**2).sum() ** 2 / ((steps @ steps.T) ** 2).sum()
    others = freedom * max(len(own) - 1, 1)
    # With many slices a column shows its own scatter, and another's burst says nothing of it.
    usual = np.median(own) if len(n) > _FEW_SLICES else own.mean()
    # That is raised by its standard error, and batches move a large share the most.
    usual *= 1 + np.sqrt(2 / others)
    spread = overall * (1 - overall)
    usual += max(usual - 1, 0) * np.maximum(spread / spread.mean() - 1, 0)
    prior = min(_PRIOR_FREEDOM, (others - freedom) / 2)
    blend = (freedom * own + prior * usual) / (freedom + prior)
    dispersion = np.maximum(np.maximum(own, blend), 1)
    # Only the part of φ above 1 is in doubt, so the test nears the binomial one as that vanishes.
    doubt = np.maximum(1 - 1 / dispersion, 1e-3)
    return dispersion, (freedom + prior) / doubt


def find_bursts(hits: Floats, sizes: Floats) -> pl.DataFrame:
    """Return the ``place`` (row) and ``item`` (column) of each burst, with its evidence.

    No row is empty. A share is set against that of the periods around it by Fisher's test, on
    counts divided by the usual scatter, and corrected for the size of the table.

    >>> hits = np.array([[5.0], [4.0], [40.0], [6.0], [5.0], [5.0]])
    >>> find_bursts(hits, np.full(6, 100.0)).select("place", "lift").rows()
    [(2, 8.0)]
    """
    n = sizes[:, None]
    near, near_n = _window_sums(hits), _window_sums(n)
    usual = ratio(near, near_n)
    place, item = np.nonzero((hits >= _LEAST_BURST) & (hits >= _LEAST_LIFT * usual * n))
    seen, size = hits[place, item], sizes[place]
    table = np.array([seen, size, seen + near[place, item], size + near_n[place, 0]])
    p_values = fisher_tail(*table / _robust_dispersion(hits, sizes)[item]) * hits.size
    found = {
        "place": place,
        "item": item,
        "usual_share": usual[place, item],
        "lift": ratio(seen / size, usual[place, item]),
        "p_value": p_values,
    }
    return pl.DataFrame(found).filter(p_values < LEVEL).fill_nan(None)


def came_late(hits: Floats, sizes: Floats) -> Flags:
    """Say which items (columns) were absent at first for longer than chance explains.

    >>> came_late(np.array([[0.0, 0.0], [0.0, 1.0], [30.0, 1.0]]), np.full(3, 100.0)).tolist()
    [True, False]
    """
    before = np.append(0, np.cumsum(sizes))[(hits > 0).argmax(axis=0)]
    table = np.broadcast_arrays(0, before, hits.sum(axis=0), sizes.sum())
    return fisher_tail(*np.array(table) / _robust_dispersion(hits, sizes)) * hits.shape[1] < LEVEL


def _robust_dispersion(hits: Floats, sizes: Floats) -> Floats:
    """Return how much more than chance each share varies from one period to the next.

    It is a median, which a burst hardly moves. It is at least 1, and at least that of all shares.
    """
    before, after = sizes[:-1, None], sizes[1:, None]
    pooled = (hits[:-1] + hits[1:]) / (before + after)
    measurable = (pooled * np.minimum(before, after) >= _MEASURABLE) & (pooled < 1)
    variance = pooled * (1 - pooled) * (1 / before + 1 / after) * measurable
    squares = ratio((hits[1:] / after - hits[:-1] / before) ** 2, variance) / _CHI2_MEDIAN
    found = np.ones(hits.shape[1])
    if measurable.sum() >= 2 * _LEAST_STEPS:
        found *= max(1, float(np.median(squares[measurable])))
    if (own := measurable.sum(axis=0) >= _LEAST_STEPS).any():
        found[own] = np.maximum(found[own], np.nanmedian(squares[:, own], axis=0))
    return found


def _window_sums(counts: Floats) -> Floats:
    """Sum the rows around each row, without that row."""
    running = np.vstack([np.zeros_like(counts[:1]), np.cumsum(counts, axis=0)])
    rows = np.arange(len(counts))
    last, first = np.minimum(rows + _NEIGHBOURS + 1, len(counts)), np.maximum(rows - _NEIGHBOURS, 0)
    return (running[last] - running[first] - counts).round(6)


def _sentences(result: Trends) -> Iterator[str]:
    """Say what time the ideas cover, and what rises, falls, bursts, arrives and peaks."""
    names = dict(result.periods.select("period", "name").rows())
    yield Detail(_coverage(result))
    yield from _changes("theme", result.themes, "label")
    if result.events is not None:
        yield from _changes("event", result.events, "event")
    for trend in ("rising", "falling"):
        if len(pairs := _largest(result.pairs, trend)):
            yield f"{trend.title()} phrases: {joined(map(quoted, pairs['phrase']), _NAMED_TRENDS)}."
    if bursts := [
        f"{quoted(name)} in {names[period]} ({percent(share)} of ideas, against {percent(usual)})"
        for name, period, share, usual in result.bursts.unique(
            "name", keep="first", maintain_order=True
        )["name", "period", "share", "usual_share"].rows()
    ]:
        yield f"Sudden leaps, against the {result.period}s around them: {joined(bursts)}."
    if arrivals := [
        f"{quoted(name)} in {names[period]}"
        for table, column in ((result.themes, "label"), (result.pairs, "phrase"))
        for name, period in table.filter("new")[column, "first_seen"].rows()
    ]:
        yield f"Absent at first, and first raised later: {joined(arrivals)}."
    # A steady theme peaks only because the number of all ideas does.
    moving = result.diffusion.filter(result.themes["trend"] != "steady").drop_nulls("m")
    if peaks := [
        f"{quoted(label)} in {names[period]} (about {m:,.0f} ideas in all, if it goes on fading)"
        for label, period, m in moving["label", "peak_period", "m"].rows()
    ]:
        yield f"By a curve fitted to their numbers, these themes have peaked: {joined(peaks)}."


def _coverage(result: Trends) -> str:
    periods = result.periods
    empty = int((periods["ideas"] == 0).sum())
    marked = {"with no ideas": empty, "with few ideas": periods["thin"].sum() - empty}
    counts = [f"{count:,} {mark}" for mark, count in marked.items() if count]
    if len(partial := periods.filter("partial")["name"]):
        counts.append(f"{joined(partial)} only partly covered")
    marks = "; ".join(counts)
    return (
        f"The dates place {counted(int(periods['ideas'].sum()), 'idea')} in "
        f"{counted(len(periods), result.period)}, from {periods['name'][0]} to "
        f"{periods['name'][-1]}{f' ({marks})' if counts else ''}."
    )


def _largest(table: pl.DataFrame, trend: str) -> pl.DataFrame:
    change = (pl.col("late_share") - pl.col("early_share")).abs().round(9)
    return table.filter(pl.col("trend") == trend).sort(-change, maintain_order=True)


def _changes(kind: str, table: pl.DataFrame, name: str) -> Iterator[str]:
    if not table["p_value"].count():
        yield f"There are too few ideas, dates or {kind}s to say whether any {kind} rises or falls."
    elif (table["trend"] == "steady").all():
        yield Detail(f"No {kind}'s share rises or falls by more than chance could explain.")
    for trend in ("rising", "falling"):
        rows = _largest(table, trend)[name, "early_share", "late_share"].rows()
        if named := [f"{quoted(label)} ({percent(a)} to {percent(b)})" for label, a, b in rows]:
            yield (
                f"{trend.title()} {kind}s, with their share of the first and of the last third of "
                f"the ideas: {joined(named, _NAMED_TRENDS)}."
            )
