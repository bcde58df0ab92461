"""The part of a cluster's result that the client keeps: the top ideas and a random sample."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.cluster.parts import each, fetch
from lla.analysis.quality import tally_rows
from lla.analysis.result import Analysis
from lla.analysis.tables.themes import with_size_classes
from lla.text.hashing import hash_strings
from lla.text.ragged import best_in_group

TOP_IDEAS = 1000


def number_by_size(fitted: Analysis, scored: list[Delayed]) -> tuple[Analysis, list[Delayed]]:
    """Number the themes of a sample by their falling size among all rows."""
    by_index = fitted.themes[fitted.placement.numbers]
    themes = _counted_themes(by_index, _tally(scored)).sort(-pl.col("ideas"), maintain_order=True)
    theme = pl.col("theme").replace(themes["theme"].to_list(), range(len(themes)))
    catalog = fitted.model.catalog.with_columns(theme)
    numbered = replace(
        fitted,
        themes=fitted.themes.with_columns(theme).sort("theme"),
        model=replace(fitted.model, catalog=catalog),
        placement=replace(fitted.placement, numbers=catalog["theme"].to_numpy()),
    )
    return numbered, each(lambda rows: rows.with_columns(theme), scored)


def class_by_size(fitted: Analysis, scored: list[Delayed]) -> Analysis:
    """Class the themes by their sizes among all rows. If no class changes, return ``fitted``."""
    themes = with_size_classes(_counted_themes(fitted.themes, _tally(scored)))
    if themes["theme_class"].equals(fitted.themes["theme_class"]):
        return fitted
    catalog = fitted.model.catalog.update(themes["theme", "theme_class"], on="theme")
    return replace(fitted, themes=themes, model=replace(fitted.model, catalog=catalog))


def shown_sample(
    fitted: Analysis, tables: list[Delayed], ranked: list[Delayed], size: int
) -> Analysis:
    """Return an analysis that holds about ``size`` different ideas, and counts them all."""
    counts = _tally(ranked)
    distinct = counts.filter(pl.col("set_aside").is_null(), ~pl.col("copy"))
    examples = fitted.themes["examples"].explode()
    pick = partial(_pick, share=size / int(distinct["rows"].sum()), examples=examples)
    rows = fetch(each(pick, tables, ranked))
    scores, ideas = rows[:, :3].rename(str.strip), rows[:, 3:]
    ideas = ideas.with_columns(duplicate_of=pl.lit(None, pl.String))

    catalog = fitted.model.catalog
    theme = ideas["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    voters = np.argsort(hash_strings(ideas["text"]), kind="stable")
    placement = replace(
        fitted.placement,
        theme=theme.to_numpy()[voters],
        weak=ideas["weakly_placed"].to_numpy()[voters],
        moved=np.zeros(len(voters), bool),
    )
    # Of the texts that are much alike, the best one in the sample leads.
    group = np.unique(scores["alike"].to_numpy(), return_inverse=True)[1]
    leaders = voters[best_in_group(group[voters], scores["merit"].to_numpy()[voters])]
    crowd = replace(
        fitted.crowd,
        texts=ideas["text"],
        leader=np.arange(len(voters)),
        voters=voters,
        alike=leaders[group],
        votes=scores["vote"].to_numpy()[voters],
    )
    return replace(
        fitted,
        ideas=ideas,
        themes=_counted_themes(fitted.themes, counts),
        crowd=crowd,
        placement=placement,
        merit=scores["merit"].to_numpy(),
        population=counts.sort(counts.columns),
    )


def _tally(scored: list[Delayed]) -> pl.DataFrame:
    return fetch(each(tally_rows, scored)).group_by(pl.exclude("rows")).agg(pl.col("rows").sum())


def _pick(
    ideas: pl.DataFrame, scores: pl.DataFrame, share: float, examples: pl.Series
) -> pl.DataFrame:
    """Keep the first member of a copy group if it ranks high or draws a low lot."""
    lot = pl.Series(hash_strings(ideas["text"]) / 2.0**64)
    first = ideas["set_aside"].is_null() & ideas["duplicate_of"].is_null()
    chosen = first & ((lot < share) | (ideas["rank"] <= TOP_IDEAS))
    chosen |= ideas["id"].is_in(examples.implode())
    # No input column's name starts with a space.
    return scores["merit", "vote", "alike"].rename(" {}".format).hstack(ideas).filter(chosen)


def _counted_themes(themes: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    rows = pl.col("rows")
    sizes = counts.group_by("theme").agg(
        ideas=rows.sum(),
        distinct_ideas=rows.filter(~pl.col("copy")).sum(),
        weakly_placed=rows.filter("weakly_placed").sum(),
    )
    active = counts.filter(pl.col("set_aside").is_null())["rows"].sum()
    return themes.update(sizes, on="theme").with_columns(share=pl.col("ideas") / active)
