"""Carry theme numbers, labels and moves from an earlier analysis into the next one."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lla.analysis.model import Placement
from lla.analysis.newcomers import score_corpus
from lla.analysis.result import Analysis
from lla.graph.grouping import group_sizes, indicator
from lla.io import Corpus
from lla.io.messages import about, counted, listed
from lla.text import Parsed
from lla.text.ragged import Flags, Ints

# A theme persists when it shares over this part of the smaller one's ideas with its heir.
_PERSISTS = 0.5


@dataclass(frozen=True, eq=False)
class Heritage:
    """Each voter's earlier theme index (-1 if it is new), and whether a user put it there."""

    previous: Analysis
    theme: Ints
    moved: Flags


def inherit(previous: Analysis, corpus: Corpus, parsed: Parsed) -> Heritage:
    """Recognise the earlier ideas by their text, so that ids and row order may change."""
    with about("Reading the rows as the previous analysis did"):
        _, _, scores, original = score_corpus(previous, corpus)
    catalog, before = previous.model.catalog, previous.placement
    index = scores["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    known = original >= 0
    moved = known & np.isin(previous.crowd.leader[original], previous.crowd.voters[before.moved])
    # When few of the old ideas are here, the new ones that fit an old theme well must stand in.
    if 2 * known[parsed.voters].sum() < len(previous.crowd.voters):
        known |= ~scores["weakly_placed"].to_numpy()
    # A group's old member counts, whichever member now speaks for it.
    theme, pinned = np.full(len(parsed.voters), -1), np.zeros(len(parsed.voters), bool)
    rows = np.flatnonzero(known & parsed.active)
    np.maximum.at(theme, parsed.speaker[rows], index.to_numpy()[rows])
    pinned[parsed.speaker[moved & parsed.active]] = True
    return Heritage(previous, theme, pinned)


def continue_numbers(heritage: Heritage, placement: Placement) -> Placement:
    """Give each theme the number and the user's label of the old theme that it continues."""
    before, count = heritage.previous.placement, len(placement.numbers)
    old_count = len(before.numbers)
    shared = (indicator(heritage.theme, old_count).T @ indicator(placement.theme, count)).tocoo()
    old_sizes = group_sizes(heritage.theme, old_count)
    new_sizes = group_sizes(placement.theme[heritage.theme >= 0], count)
    heirs: dict[int, int] = {}
    for at in np.lexsort((shared.col, shared.row, -shared.data)):
        old, new = int(shared.row[at]), int(shared.col[at])
        persists = shared.data[at] > _PERSISTS * min(old_sizes[old], new_sizes[new])
        if persists and old not in heirs and new not in heirs.values():
            heirs[old] = new
    numbers, names = np.full(count, -1), list(placement.names)
    for old, new in heirs.items():
        numbers[new] = before.numbers[old]
        if before.names[old] not in placement.names:
            names[new] = before.names[old] or names[new]
    fresh = [new for new in np.argsort(placement.numbers) if numbers[new] < 0]
    numbers[fresh] = before.next_number + np.arange(len(fresh))

    heir = np.array([heirs.get(old, -1) for old in range(old_count)] + [-1])[heritage.theme]
    moved = heritage.moved & (heir >= 0)
    # A move may not empty a theme that the model knows.
    moved &= np.isin(placement.theme, [-1, *np.unique(placement.theme[~moved])])
    theme = np.where(moved, heir, placement.theme)
    next_number = before.next_number + len(fresh)
    return Placement(theme, placement.weak & ~moved, moved, numbers, tuple(names), next_number)


def with_changes(analysis: Analysis, previous: Analysis) -> Analysis:
    """List each theme as kept, new or gone, in ``changes`` and in the notes."""
    columns = ["theme", "label", "ideas"]
    now, before = pl.col("ideas"), pl.col("ideas_before")
    change = pl.when(now.is_null()).then(pl.lit("gone")).when(before.is_null()).then(pl.lit("new"))
    changes = (
        analysis.themes[columns]
        .join(previous.themes[columns], "theme", "full", coalesce=True, suffix="_before")
        .select(
            "theme",
            pl.coalesce("label", "label_before"),
            change.otherwise(pl.lit("kept")).alias("change"),
            now.fill_null(0),
            before.fill_null(0),
        )
        .sort("theme")
    )
    kept = counted(len(changes.filter(change="kept")), "theme")
    remarks = [f"Kept from the previous analysis: {kept}."]
    for kind in ("new", "gone"):
        if themes := [f"{n}: {label}" for n, label, *_ in changes.filter(change=kind).rows()]:
            remarks.append(f"Themes that are {kind}: {listed(themes, len(themes))}.")
    return replace(analysis, changes=changes, remarks=(*analysis.remarks, *remarks))
