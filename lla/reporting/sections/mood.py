"""The section on tone."""

from typing import TYPE_CHECKING

import polars as pl

from lla.io.cells import as_text
from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import (
    Block,
    Facet,
    Measure,
    Section,
    block,
    heat_block,
    records,
    table_block,
)
from lla.reporting.sections.periods import period_facet, shown_periods

if TYPE_CHECKING:
    from lla.lenses.feeling.result import Tone

_MEANING = "how the words sound, from −1 (negative) to +1 (positive)"
_MOST_ROWS = 60
_MOST_EMOTIONS = 16


def tone_section(result: "Tone", privacy: Privacy) -> Section:
    """Show the tone of themes, groups and periods, and the emotions of each theme."""
    ideas, blocks, measures = result.ideas, [], []
    facets = [Facet(name, ideas.select("id", value=name)) for name in ("tone", "emotion")]
    if ideas["polarity"].count():
        measures.append(Measure("Tone", _MEANING, "signed", ideas.select("id", value="polarity")))
        note = f"Tone is {_MEANING}. It is not support. The line is its 95% interval."
        blocks.append(_ranges("Tone by theme", note, result.themes, pl.col("theme")))
        if result.groups is not None:
            facet = pl.lit(_column_of(result.groups["group"], privacy), pl.String).alias("facet")
            name = pl.col("group").alias("name")
            blocks.append(_ranges("Tone by group", "", result.groups, name, facet))
        if result.index is not None and result.period is not None:
            blocks.append(_index(shown_periods(result.index), result.period))
            facets.append(period_facet(privacy.analysis, result.index, result.period))
    if len(result.emotions):
        blocks.append(_emotions(result))
    if result.lags is not None:
        note = "At a positive lag, tone comes first."
        blocks.append(table_block("Tone against your series", result.lags, note))
    if result.forecast is not None and len(result.forecast):
        blocks.append(table_block("Does tone improve a forecast?", result.forecast))
    return Section(result.title, result.summary(), blocks, facets, measures)


def _ranges(title: str, note: str, table: pl.DataFrame, *names: pl.Expr) -> Block:
    largest = table.drop_nulls("polarity").sort(-pl.col("ideas"), maintain_order=True)
    rows = largest.head(_MOST_ROWS).sort(-pl.col("polarity"), maintain_order=True)
    sure = pl.col("finding").is_not_null()
    items = rows.select(*names, "low", "high", value="polarity", sure=sure)
    return block("ranges", title, note, items=items, format="signed", baseline=0)


def _index(index: pl.DataFrame, unit: str) -> Block:
    items = index.select("name", "ideas", "thin", "partial", "low", "high", value="polarity")
    note = "The band is the 95% interval."
    return block("index", f"Tone by {unit}", note, facet=unit, periods=records(items))


def _emotions(result: "Tone") -> Block:
    totals = result.emotions.group_by("emotion").agg(pl.col("ideas").sum())
    emotions = totals.filter(pl.col("ideas") > 0).sort(-pl.col("ideas"), "emotion")
    themes = result.themes.sort(-pl.col("ideas"), "theme").head(_MOST_ROWS)
    return heat_block(
        "Emotions by theme",
        "The share of a theme’s ideas in which each emotion leads.",
        themes.select("theme", key="theme"),
        emotions.head(_MOST_EMOTIONS).select(
            key="emotion", facet=pl.lit("emotion"), name="emotion", size="ideas"
        ),
        result.emotions.select("ideas", down="theme", across="emotion", value="share"),
    )


def _column_of(groups: pl.Series, privacy: Privacy) -> str | None:
    """Return the column in the page that holds these groups, if there is one."""
    columns = (as_text(privacy.analysis.column(name)).str.strip_chars() for name in privacy.shown)
    return next((each.name for each in columns if groups.is_in(each.implode()).all()), None)
