"""The section on support."""

from typing import TYPE_CHECKING

import polars as pl

from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import Block, Facet, Measure, Section, block, ideas_block

if TYPE_CHECKING:
    from lla.lenses.voting.result import Support

_LISTED = 40
_STANCE = "stance"
_LISTS = {
    "agreed": ("Agreed", "At least two votes in three are in favour."),
    "divisive": ("Divisive", "Many voted for, and many against."),
    "opposed": ("Opposed", "At least two votes in three are against."),
    "backed": ("Backed", "Clearly more votes than usual."),
}


def support_section(result: "Support", privacy: Privacy) -> Section:
    """Show support by theme, and the ideas of each stance."""
    from lla.lenses.voting.stances import clearest

    ideas, two_sided = result.ideas, result.two_sided
    stances = [name for name in _LISTS if name in result.themes.columns]
    format = "percent" if two_sided else "times"
    meaning = "the share of votes in favour" if two_sided else "votes as a multiple of the usual"
    themes = result.themes.drop_nulls("support").sort(-pl.col("support"), "theme")
    by_theme = block(
        "ranges",
        "Support by theme",
        f"Support is {meaning}. The line is its 95% interval, and the numbers count ideas.",
        items=themes.select(
            "theme",
            "low",
            "high",
            value="support",
            sure=pl.col("finding").is_not_null(),
            parts=pl.concat_list(stances),
        ),
        parts={"facet": _STANCE, "values": stances},
        format=format,
        baseline=0.5 if two_sided else 1,
    )
    groups = privacy.analysis.ideas.select("id", copy_group=pl.coalesce("duplicate_of", "id"))
    clear = clearest(ideas.drop_nulls("support").join(groups, "id"))
    lists = [_listed(*_LISTS[name], clear.filter(stance=name)) for name in stances]
    unseen = _listed("Overlooked", "High in the ranking, but few voted on them.", result.overlooked)
    return Section(
        result.title,
        result.summary(),
        [by_theme, *lists, unseen],
        [Facet(_STANCE, ideas.select("id", value="stance"))],
        [Measure("Support", meaning, format, ideas.select("id", value="support"))],
    )


def _listed(title: str, note: str, ideas: pl.DataFrame) -> Block:
    first = ideas.head(_LISTED)
    reasons = [
        f"{idea['votes']:,.0f} for, {idea['against']:,.0f} against"
        if "against" in idea
        else f"Votes: {idea['votes']:,.0f}"
        for idea in first.iter_rows(named=True)
    ]
    return ideas_block(title, first["id"], note, reasons=reasons, half=True)
