"""How far an analysis can be trusted, in figures and in words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lla.analysis.rows import set_aside_counts
from lla.graph import modularity
from lla.io.messages import counted

if TYPE_CHECKING:
    from lla.analysis.result import Analysis

# This many voters give a correlation to two decimals.
_SAMPLE = 20_000
# Above this correlation, sorting by length would give much the same list.
_CLOSE = 0.8


@dataclass(frozen=True)
class Quality:
    """The themes' modularity and mean coherence (NPMI), and Spearman's ρ of order and length.

    A figure is None when there are too few ideas to give it.
    """

    modularity: float
    coherence: float | None
    length_correlation: float | None


def measure_quality(analysis: "Analysis") -> Quality:
    """Measure an analysis."""
    crowd, themes = analysis.crowd, analysis.themes
    rows = crowd.voters[:_SAMPLE]
    sample = pl.DataFrame({"a": analysis.merit[rows], "b": crowd.parsed.tokens.lengths[rows]})
    rho = sample.select(pl.corr("a", "b", method="spearman").fill_nan(None)).item()
    coherence = np.average(themes["coherence"], weights=themes["ideas"]) if len(themes) else None
    figures = (coherence, rho)
    return Quality(
        round(modularity(crowd.network, analysis.model.themes.word_theme), 6),
        *(None if figure is None else round(float(figure), 6) for figure in figures),
    )


def tally_rows(ideas: pl.DataFrame) -> pl.DataFrame:
    """Count the rows of each kind. The counts of several tables add up."""
    copy = pl.col("duplicate_of").is_not_null().alias("copy")
    kinds = ideas.group_by("theme", "set_aside", copy, "weakly_placed", "flags")
    return kinds.agg(rows=pl.len().cast(pl.Int64)).sort(pl.all())


def write_notes(analysis: "Analysis") -> list[str]:
    """Say what was set aside, what was counted once, and what the order is worth."""
    tally, notes = analysis.tally, list(analysis.remarks)
    if analysis.population is not None:
        notes.append(
            "Theme sizes and ranks count every row. Pairs, examples and explanations come from "
            f"{counted(len(analysis.ideas), 'different idea')}: the top ones and a random sample."
        )
    if tally["set_aside"].count():
        notes.append(f"Set aside: {set_aside_counts(tally)}.")
    if repeats := int(tally.filter("copy")["rows"].sum()):
        effect = "" if analysis.options.paper else " Sending a text again does not raise its rank."
        notes.append(f"Copies of another idea: {counted(repeats, 'row')}.{effect}")
    if weak := int(tally.filter("weakly_placed")["rows"].sum()):
        notes.append(f"Weakly placed, as no theme fits well: {counted(weak, 'idea')}.")
    unplaced = pl.col("theme").is_null() & pl.col("set_aside").is_null()
    if loose := int(tally.filter(unplaced)["rows"].sum()):
        notes.append(f"In no theme, and so in no theme's count: {counted(loose, 'idea')}.")
    flags = (
        tally.drop_nulls("flags").select(pl.col("flags").str.split("|"), "rows").explode("flags")
    )
    for flag, rows in sorted(flags.group_by("flags").sum().rows()):
        notes.append(f"Flagged as {flag!r}: {counted(rows, 'idea')}.")
    usable, marks = int(analysis.marks["usable"].sum()), len(analysis.log.marks)
    if usable and analysis.learning is None:
        notes.append(
            f"The order does not use the {counted(usable, 'mark')} from the previous analysis. "
            "lla.learn(analysis) learns from them."
        )
    if marks > usable:
        notes.append(
            f"Kept but not used: {counted(marks - usable, 'earlier mark')}, whose ideas are absent "
            "or set aside, or which the latest judgements left out."
        )
    if (rho := analysis.quality.length_correlation) is not None:
        warning = ", so it is close to an order by length" if rho > _CLOSE else ""
        notes.append(f"The order's correlation with word count is {rho:.2f}{warning}.")
    return notes
