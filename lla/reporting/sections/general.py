"""Sections that are only sentences, tables and lists."""

import polars as pl

from lla.analysis import Documents, Result
from lla.io.messages import counted
from lla.reporting.given import ReadingList
from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import (
    TABLE_ROWS,
    Block,
    Facet,
    Section,
    ideas_block,
    table_block,
)

_MOST_TABLES = 8
_MOST_ENTRIES = 1_000


def general_section(result: Result, privacy: Privacy) -> Section:
    """Show any result as its sentences and the first rows of its tables."""
    tables = list(result.tables().items())[:_MOST_TABLES]
    if any(privacy.are_authors(table["group"]) for _, table in tables if "group" in table.columns):
        return withheld_section(result)
    blocks = [
        safe_table(name.replace("_", " ").capitalize(), table, privacy) for name, table in tables
    ]
    return Section(result.title, result.summary(), blocks)


def safe_table(title: str, table: pl.DataFrame, privacy: Privacy) -> Block:
    """Show a table whose columns are not known beforehand."""
    return table_block(title, privacy.table(table, TABLE_ROWS), total=len(table))


def withheld_section(result: Result) -> Section:
    """Stand in for a result that names authors."""
    sentence = "This result tells the authors apart, so it is only in the CSV files."
    return Section(result.title, [sentence], [])


def shortlist_section(result: ReadingList, privacy: Privacy) -> Section:
    """Show the entries in reading order, each with its reason."""
    entries = result.entries.select("id", why="reason")
    entries = privacy.table(entries, _MOST_ENTRIES)
    listed = ideas_block("", entries["id"], reasons=entries["why"].to_list(), wide=True)
    return Section(result.title, result.summary(), [listed])


def documents_section(result: Documents, privacy: Privacy) -> Section:
    """Show each document by its best passage, and its shares of the themes and events."""
    formats = {"document": {"facet": "document"}, "share": "percent", "passages": "opens"}
    best = result.documents.select("document", "rank", "theme", "themes", id="best_passage")
    blocks = [
        table_block("Each document’s best passage", best, formats=formats),
        table_block("Themes in each document", result.themes, formats=formats),
    ]
    if result.events is not None:
        formats["event"] = {"facet": "event"}
        blocks.append(table_block("Events in each document", result.events, formats=formats))
    members = privacy.analysis.ideas.select("id", value="document")
    return Section(result.title, result.summary(), blocks, [Facet("document", members)])


def changes_section(changes: pl.DataFrame) -> Section:
    """Compare the themes with those of the previous analysis."""
    kept, new, gone = (len(changes.filter(change=kind)) for kind in ("kept", "new", "gone"))
    sentence = f"Since the last analysis: {counted(kept, 'theme')} kept, {new} new and {gone} gone."
    # The label of a theme that is gone comes from ideas that may now be set aside.
    table = changes["theme", "change", "ideas_before", "ideas"].rename({"ideas": "ideas_now"})
    return Section("Changes", [sentence], [table_block("", table)])
