"""What is missing: themes that a group lacks, and large themes that few ideas connect."""

import numpy as np
import polars as pl

from lla.analysis.scoring import own_pair_themes
from lla.graph.grouping import group_sizes, indicator
from lla.lenses.significance import ratio
from lla.lenses.terms import Terms

# Stray ideas land in every theme, so lacking one means raising it this much less, not never.
_LACKING = 0.2
# The largest themes give 66 pairs, about as many as a reader can weigh.
_LARGE_THEMES = 12
# Two themes are apart when at most this part of the expected ideas connect them,
_APART = 0.5
# and enough are expected for their absence to be noticed.
_LEAST_EXPECTED = 3


def gap_table(themes: pl.DataFrame) -> pl.DataFrame:
    """Return the themes that a ``group`` lacks, with the group that raises each most surely."""
    leaders = (
        themes.sort(-pl.col("low").round(9), "group")
        .unique("theme", keep="first")
        .select("theme", raised_by="group", raised_ideas="ideas", raised_share="share")
    )
    return (
        themes.filter(pl.col("finding") == "under", pl.col("lift") <= _LACKING)
        .select("theme", "label", "group", "ideas", "share", "p_value")
        .join(leaders, "theme")
        .sort("p_value", "theme", "group")
    )


def unconnected_table(pairs: Terms) -> pl.DataFrame:
    """Return the pairs of large themes that few ideas connect.

    An idea of theme A reaches theme B if it holds one of B's word pairs. If A's ideas reached
    out at random, out(A) · in(B) / (all − in(A)) of them would reach B. Both directions add up.
    """
    voices = pairs.voices
    analysis, count = voices.analysis, len(voices.themes)
    numbers = analysis.model.catalog["theme"].to_numpy()
    position = np.append(np.searchsorted(voices.themes["theme"].to_numpy(), numbers), -1)
    owner = position[own_pair_themes(analysis.model, analysis.crowd.parsed.pairs)]
    reached = (pairs.held @ indicator(owner, count)).sign()
    links = voices.count(voices.theme + 1, count + 1, reached)[1][1:].toarray()
    np.fill_diagonal(links, 0)
    incoming = links.sum(axis=0)
    expected = np.outer(np.nan_to_num(ratio(links.sum(axis=1), links.sum() - incoming)), incoming)
    large = np.sort(np.argsort(-group_sizes(voices.theme, count), kind="stable")[:_LARGE_THEMES])
    first, second = (large[side] for side in np.triu_indices(len(large), 1))
    seen, due = ((both + both.T)[first, second] for both in (links, expected))
    other = voices.themes[second].select(other="theme", other_label="label")
    return (
        voices.themes[first]
        .hstack(other)
        .with_columns(ideas=seen, expected=due, lift=ratio(seen, due))
        .filter(pl.col("expected") >= _LEAST_EXPECTED, pl.col("lift") <= _APART)
        .sort(((pl.col("ideas") + 1) / pl.col("expected")).round(9), "theme", "other")
    )
