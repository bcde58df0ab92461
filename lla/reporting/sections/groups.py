"""The section that compares groups."""

from typing import TYPE_CHECKING

import polars as pl

from lla.io.cells import as_text
from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import Block, Facet, Section, block, heat_block, table_block

if TYPE_CHECKING:
    from lla.lenses.grouping.result import Comparison

_MOST_GROUPS = 24
_MOST_THEMES = 60
_PHRASES = 10


def comparison_section(result: "Comparison", privacy: Privacy) -> Section:
    """Show who raises which theme, each group's own words, and what the groups share."""
    by, analysis = result.by, privacy.analysis
    sizes = result.groups.sort(-pl.col("ideas"), "group").head(_MOST_GROUPS).sort("group")
    groups = sizes.select(key="group", facet=pl.lit(by), name="group", size="ideas")
    cut = f" These are the {_MOST_GROUPS} largest groups." * (len(result.groups) > _MOST_GROUPS)
    themes = analysis.themes.sort(-pl.col("ideas"), "theme").head(_MOST_THEMES)
    blocks = [
        heat_block(
            "Who raises what",
            "Each cell is the share of a group’s ideas that lie in a theme. Blue is more than in "
            f"the other groups, orange less. ▲ and ▼ mark what chance cannot explain.{cut}",
            themes.select("theme", key="theme"),
            groups,
            result.themes.select(
                "ideas",
                "low",
                "high",
                "lift",
                down="theme",
                across="group",
                value="share",
                sure=pl.col("finding").is_not_null(),
            ),
        ),
        _own_words(result, sizes["group"]),
        heat_block(
            "Word pairs in common",
            "The share of the row’s word pairs that the column’s group uses too.",
            groups.drop("size"),
            groups.drop("size"),
            result.matches.filter(pl.col("group") != pl.col("other")).select(
                down="group", across="other", value="share", pairs="shared"
            ),
            opens="shared",
        ),
    ]
    if len(result.gaps):
        gaps = result.gaps.select(
            "theme", "ideas", "raised_by", lacking_in="group", ideas_there="raised_ideas"
        )["theme", "lacking_in", "ideas", "raised_by", "ideas_there"]
        blocks.append(
            table_block("Gaps", gaps, "Themes that one group raises and another seldom does.")
        )
    if len(result.unconnected):
        apart = result.unconnected.select(
            "theme",
            other_theme="other",
            links=pl.col("ideas").round(),
            usual=pl.col("expected").round(),
        )
        note = (
            "Large themes with few links. A link is an idea of one that uses a word pair of the "
            "other. These may be chance."
        )
        blocks.append(table_block("Themes apart", apart, note, formats={"other_theme": "theme"}))
    names = as_text(analysis.column(by)).str.strip_chars().replace("", None)
    members = pl.DataFrame({"id": analysis.ideas["id"], "value": names})
    return Section(result.title, result.summary(), blocks, [Facet(by, members)])


def _own_words(result: "Comparison", groups: pl.Series) -> Block:
    tables = (result.distinctive, result.words, result.unique)
    ranked = pl.concat(
        table.select("group", "phrase", "ideas").filter(
            pl.int_range(pl.len()).over("group") < _PHRASES * 0.6
        )
        for table in tables
    ).unique(["group", "phrase"], keep="first", maintain_order=True)
    items = [
        {"facet": result.by, "name": group, "phrases": own["phrase", "ideas"].head(_PHRASES).rows()}
        for group in groups
        if len(own := ranked.filter(group=group))
    ]
    note = "Phrases that a group uses far more than the others, or that only it uses."
    return block("phrases", "In their own words", note, items=items)
