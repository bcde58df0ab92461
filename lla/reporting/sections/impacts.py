"""The section on cross impact."""

from typing import TYPE_CHECKING

import polars as pl

from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import (
    Block,
    Facet,
    Section,
    block,
    heat_block,
    table_block,
)
from lla.reporting.sections.general import withheld_section

if TYPE_CHECKING:
    from lla.bridge.result import CrossImpact

_EVENT, _MENTION = "event", "also touches on"
_NO_EVENT = "(no event)"
_MOST_EVENTS = 40
_FORMATS = {
    **{name: {"facet": _EVENT} for name in ("event", "given")},
    **dict.fromkeys(("share", "low", "high", "others_share"), "percent"),
    **dict.fromkeys(("share_of_theme", "share_of_event"), "percent"),
    "lift": "times",
    "words": "words",
}


def impact_section(result: "CrossImpact", privacy: Privacy) -> Section:
    """Show the matrix, its surest links, the quadrants, and how themes map to events."""
    if result.group_impacts is not None and privacy.are_authors(result.group_impacts["group"]):
        return withheld_section(result)
    assigned, across = result.assigned, _EVENT if result.mentions is None else _MENTION
    sizes = result.assignments.group_by("event").agg(ideas=pl.len().cast(pl.Int64))
    present = result.events.drop("ideas").join(sizes, "event", maintain_order="left")
    events = present.filter(pl.col("ideas").rank("ordinal", descending=True) <= _MOST_EVENTS)
    blocks = [_matrix(result, events, len(present), across), _quadrants(events, present)]
    if len(links := result.links_in(assigned)):
        table = links.select("given", "event", "both", "low", "high", "lift", share="probability")
        note = "Of the ideas on the first event, the share that are on the second too."
        shown = table["given", "event", "both", "share", "low", "high", "lift"]
        formats = _FORMATS | {"both": "opens", "event": {"facet": across}}
        blocks.append(table_block("Events that go together", shown, note, formats=formats))
    if len(result.theme_events) and result.mentions is None:
        blocks.append(_theme_map(result.theme_events))
    if result.differences is not None and len(real := result.differences.filter("significant")):
        table = real.select(
            "group", "given", "event", share="probability", others_share="other_probability"
        )
        note = "These shares are estimates." * result.estimated
        blocks.append(_table("Where the groups differ", table, note))
    if result.rank_curve is not None:
        note = "The paper keeps the number of patterns that matches most events one to one."
        rank, matches = result.rank_curve.columns[:2]
        line = {"name": "Matches", "points": result.rank_curve[rank, matches].rows()}
        axes = {"x": "Patterns, k", "y": "One-to-one matches"}
        blocks.append(block("curves", "Rank validation", note, lines=[line], shown=1, **axes))
    facets = [Facet(_EVENT, _members(result))]
    if result.mentions is not None:
        facets.append(Facet(_MENTION, result.mentions.select("id", value="event")))
    return Section(result.title, result.summary(), blocks, facets)


def _members(result: "CrossImpact") -> pl.DataFrame:
    """Return each idea's events. Those with none get a value too, so that a count can open them."""
    members = result.assignments.select("id", value="event")
    others = (
        result.texts.select("id").drop_nulls().join(members, "id", "anti", maintain_order="left")
    )
    return pl.concat([members, others.with_columns(value=pl.lit(_NO_EVENT))])


def _matrix(result: "CrossImpact", events: pl.DataFrame, present: int, across: str) -> Block:
    words = result.theme_events.drop_nulls("event").group_by("event").agg(pl.col("words").explode())
    heads = events.join(words, "event", "left", maintain_order="left").select(
        "words", key="event", facet=pl.lit(_EVENT), name="event", size="ideas"
    )
    note = (
        "Of the ideas on the row’s event, the share that are also on the column’s. Blue is more "
        "than the column’s usual share, orange less. ▲ marks more than chance can explain. "
        f"Underlined figures are “strong” in the paper’s sense: above {result.threshold:.0%}."
    )
    if result.mentions is not None:
        note += " Each idea is in one row’s theme, and may touch on several columns’."
        note += " A column’s usual share is that among the ideas outside its theme."
    if present > len(events):
        note += f" These are the {len(events)} largest events."
    # Most pairs of events surely avoid each other, and marking those would hide the links.
    raised = pl.col("significant") & (pl.col("lift") > 1)
    cells = result.assigned.rename({"given": "down", "event": "across"}).select(
        "down",
        "across",
        "low",
        "high",
        "lift",
        "strong",
        value="probability",
        ideas="both",
        sure=raised,
    )
    columns = heads if across == _EVENT else heads.drop("size").with_columns(facet=pl.lit(across))
    return heat_block("When one comes up, how often does another?", note, heads, columns, cells)


def _quadrants(events: pl.DataFrame, present: pl.DataFrame) -> Block:
    return block(
        "quadrants",
        "Quadrants of influence and dependence",
        "Influence is how much more often other events come up when this one does. Dependence is "
        "how much more often it comes up when others do. Neither shows a cause.",
        items=events.select(
            "quadrant", facet=pl.lit(_EVENT), name="event", x="dependence", y="influence"
        ),
        cuts=[present[axis].mean() or 0 for axis in ("dependence", "influence")],
    )


def _theme_map(links: pl.DataFrame) -> Block:
    links = links.with_columns(pl.col("event").fill_null(_NO_EVENT))
    table = links["theme", "event", "ideas", "share_of_theme", "share_of_event", "words"]
    note = (
        "Where the themes that people raised meet the events, and in which words. A dash marks "
        "an event that nobody wrote about."
    )
    return _table("Themes and events", table, note, opens="ideas")


def _table(title: str, table: pl.DataFrame, note: str, opens: str = "") -> Block:
    return table_block(title, table, note, formats=_FORMATS | {opens: "opens"})
