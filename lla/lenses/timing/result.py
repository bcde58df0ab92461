"""`trends`: is it growing?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from lla.analysis import Analysis, Result
from lla.lenses.timing.diffusion import diffusion_table
from lla.lenses.timing.periods import read_periods
from lla.lenses.timing.summary import tell_trends
from lla.lenses.timing.tracks import Tracks, event_tracks, pair_tracks
from lla.lenses.voices import voices_of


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
        return [*tell_trends(self), *self.notes]


def trends(analysis: Analysis, *, period: str | None = None, events: Any = None) -> Trends:
    """Return the share of each theme, pair and event by period, and which of them change.

    ``period`` is "hour", "day", "week", "month", "quarter" or "year", and is chosen unless given.
    ``events`` is the result of `lla.cross_impact`.

    >>> import lla
    >>> table = {"text": ["More bike lanes", "Plant trees"], "year": [2021, 2023]}
    >>> trends(lla.analyze(table, date="year")).periods.select("name", "ideas").rows()
    [('2021', 1), ('2022', 0), ('2023', 1)]
    """
    periods = read_periods(voices_of(analysis), period)
    voices, calendar = periods.voices, periods.table()
    themes = Tracks("theme", periods, voices.themes, voices.in_theme)
    pairs = pair_tracks(periods)
    assigned = None if events is None else event_tracks(periods, events)
    diffusion, fitted = diffusion_table(periods, themes.counts[0].toarray().astype(float))
    marks = calendar.select("period", "thin", "partial")

    def marked(series: pl.DataFrame) -> pl.DataFrame:
        return series.join(marks, "period", maintain_order="left")

    bursts = [tracks.bursts() for tracks in (themes, assigned, pairs) if tracks]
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
        notes=(*periods.notes, *voices.notes(analysis.options.date)),
    )
