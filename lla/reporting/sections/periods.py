"""The section on trends, and the periods that any chart of time shows."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.errors import LlaError
from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import Block, Facet, Section, block, records, table_block

if TYPE_CHECKING:
    from lla.lenses.timing.result import Trends

_MOST_PERIODS = 240
_MOST_LINES = 100
_LINES_IN_A_ROW = 4
# Thin periods at the ends are left off if the rest hold this share of the ideas.
_BULK = 0.9
_BASS = {"m": "total, m", "p": "innovation, p", "q": "imitation, q"}
_SHARES = dict.fromkeys(("early_share", "late_share", "share", "usual_share"), "fine")


def trends_section(result: "Trends", privacy: Privacy) -> Section:
    """Show the volume, a line for each theme and event, and what rises, bursts and peaks."""
    periods, unit = shown_periods(result.periods), result.period
    left_off = int(result.periods["ideas"].sum()) - int(periods["ideas"].sum())
    axis: Block = {"facet": unit, "periods": records(periods["name", "ideas", "thin", "partial"])}
    pale = "Pale marks rest on few ideas or on part of a period."
    volume = pale + f" Ideas outside this span, and not drawn: {left_off:,}." * (left_off > 0)
    blocks = [
        block("volume", f"Ideas by {unit}", volume, **axis),
        block(
            "sparks",
            "Each theme’s share of the ideas",
            f"Rising and falling are said only when chance cannot explain it. {pale} A dashed "
            "line is a fitted curve of rise and fall, where one fits.",
            items=_lines(result.themes, result.series, "theme", periods),
            **axis,
        ),
    ]
    if result.events is not None and result.event_series is not None:
        lines = _lines(result.events, result.event_series, "event", periods)
        blocks.append(block("sparks", "Each event’s share of the ideas", items=lines, **axis))
    members = period_facet(privacy.analysis, result.periods, unit)
    return Section(result.title, result.summary(), [*blocks, *_tables(result)], [members])


def shown_periods(periods: pl.DataFrame) -> pl.DataFrame:
    """Return the periods to draw, so that a few stray dates do not squeeze the rest."""
    solid = np.flatnonzero(~periods["thin"].to_numpy())
    middle = periods[solid[0] : solid[-1] + 1] if len(solid) > 1 else periods
    enough = middle["ideas"].to_numpy().sum() >= _BULK * periods["ideas"].to_numpy().sum()
    return (middle if enough else periods).tail(_MOST_PERIODS)


def period_facet(analysis: Analysis, periods: pl.DataFrame, unit: str) -> Facet:
    """Return each idea's period, by name."""
    if analysis.dates is None:
        raise LlaError("A result has dates, and the analysis has none. Make it from this analysis.")
    dated = analysis.ideas.select("id").with_columns(date=analysis.dates).drop_nulls()
    place = periods["period"].cast(dated["date"].dtype).search_sorted(dated["date"], "right")
    names = periods["name"].gather(place.cast(pl.Int64).clip(1) - 1)
    return Facet(unit, dated.select("id", value=names), periods["name"].to_list())


def _lines(things: pl.DataFrame, series: pl.DataFrame, key: str, periods: pl.DataFrame) -> list:
    """Return each thing's shares by period: the surest risers and fallers, then the rest."""
    steady = pl.col("trend") == "steady"
    things = (
        things.filter(pl.col("ideas") > 0)
        .sort(pl.when(~steady).then("p_value"), -pl.col("ideas"), key, nulls_last=True)
        .with_columns(row=pl.int_range(pl.len()).over("trend") // _LINES_IN_A_ROW)
        .sort(steady, "row", pl.col("trend") != "rising", maintain_order=True)
        .head(_MOST_LINES)
    )
    cells = series.join(periods.select("period", rows="ideas"), "period").sort("period")
    fit = pl.col("bass") / pl.col("rows") if "bass" in cells.columns else pl.lit(None, pl.Float64)
    lines = cells.with_columns(fit=fit).group_by(key).agg("fit", shares="share")
    table = things[key, "trend", "early_share", "late_share"].join(
        lines, key, maintain_order="left"
    )
    if key == "event":
        table = table.rename({key: "name"}).with_columns(facet=pl.lit(key))
    return records(table)


def _with_interval(name: str) -> pl.Expr:
    figures = (pl.col(name + end).round_sig_figs(3) for end in ("", "_low", "_high"))
    return pl.format("{} ({} to {})", *figures).str.replace_all(r"\.0\b", "").alias(_BASS[name])


def _tables(result: "Trends") -> list[Block]:
    names = result.periods.select("period", when="name")
    moving = result.pairs.filter(pl.col("trend") != "steady").sort("p_value", "phrase")
    bursts = result.bursts.join(names, "period", maintain_order="left")
    fitted = (
        result.diffusion.drop_nulls("m")
        .join(names, left_on="peak_period", right_on="period", maintain_order="left")
        .select("theme", pl.col("when").alias("peak"), *map(_with_interval, _BASS))
    )
    tables = [
        (
            "Phrases that rise or fall",
            moving["phrase", "trend", "ideas", "early_share", "late_share"],
            "Their share of the first and of the last third of the ideas.",
        ),
        (
            "Bursts",
            bursts["name", "when", "ideas", "share", "usual_share"],
            "Periods in which a theme, event or phrase leaps.",
        ),
        (
            "Uptake",
            fitted,
            "Bass curves, with 95% intervals: m ideas in all, of which people raise some of their "
            "own accord (p) and some after others did (q).",
        ),
    ]
    formats = {**_SHARES, "when": {"facet": result.period}, "name": "named", "ideas": "opens"}
    return [table_block(*table, formats=formats) for table in tables if len(table[1])]
