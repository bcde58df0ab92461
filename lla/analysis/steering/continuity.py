"""Carry theme numbers, labels and moves from an earlier analysis into the next one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from lla.analysis.model import Placement
from lla.analysis.newcomers import score_corpus
from lla.analysis.options import Options
from lla.analysis.result import Analysis
from lla.analysis.steering.discovery import Seeds, discover
from lla.graph import Grouping, theme_model
from lla.graph.grouping import group_count, group_sizes, indicator, renumber
from lla.graph.sampling import fit_sample
from lla.io import Corpus
from lla.io.messages import about, counted, listed
from lla.text import Parsed
from lla.text.ragged import Flags, Ints

# A theme persists when it shares over this part of the smaller one's ideas with its heir.
_PERSISTS = 0.5
# A theme that a new seed leaves less than this part of has become that seed's.
_LEAST_REST = 0.3


@dataclass(frozen=True, eq=False)
class Heritage:
    """Each voter's earlier theme index (-1 if it is new), and how it came to be there.

    ``complete`` says that the previous analysis had every one of these ideas.
    """

    previous: Analysis
    theme: Ints
    weak: Flags
    moved: Flags
    complete: bool


def inherit(previous: Analysis, corpus: Corpus, parsed: Parsed) -> Heritage:
    """Recognise the earlier ideas by their text, so that ids and row order may change."""
    with about("Reading the rows as the previous analysis did"):
        _, _, scores, original = score_corpus(previous, corpus)
    catalog, before = previous.model.catalog, previous.placement
    index = scores["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    known = original >= 0
    moved = known & np.isin(previous.crowd.leader[original], previous.crowd.voters[before.moved])
    complete = bool(known[parsed.active].all())
    # When few of the old ideas are here, the new ones that fit an old theme well must stand in.
    if 2 * known[parsed.voters].sum() < len(previous.crowd.voters):
        known |= ~scores["weakly_placed"].to_numpy()
    # A group's old member counts, whichever member now speaks for it.
    theme, pinned = np.full(len(parsed.voters), -1), np.zeros(len(parsed.voters), bool)
    rows = np.flatnonzero(known & parsed.active)
    np.maximum.at(theme, parsed.speaker[rows], index.to_numpy()[rows])
    pinned[parsed.speaker[moved & parsed.active]] = True
    weak = scores["weakly_placed"].to_numpy()[parsed.voters]
    return Heritage(previous, theme, weak, pinned, complete)


def continue_themes(
    heritage: Heritage,
    parsed: Parsed,
    options: Options,
    seeds: Seeds,
    progress: Callable[[float], None],
) -> tuple[Grouping, Placement]:
    """Find the themes from the earlier ones. With nothing new to place, no idea moves."""
    before, start = heritage.previous, heritage.theme
    new = [
        seed
        for seed, name in enumerate(seeds.words)
        if options.codebook.get(name) != before.options.codebook.get(name)
    ]
    if new and not options.paper:
        start = _with_seeds(start, discover(parsed, options, seeds, None, progress)[1].theme, new)
    grouping, placement = discover(parsed, options, seeds, start, progress)
    old = before.placement
    kept = group_sizes(heritage.theme, len(old.numbers)) > 0
    same_count = options.themes in (None, before.options.themes, kept.sum())
    same_method = not options.paper and not before.options.paper
    if not (heritage.complete and same_count and same_method and kept.any()) or new:
        return grouping, continue_numbers(heritage, placement, new)
    theme, names = renumber(heritage.theme, kept), tuple(compress(old.names, kept))
    placement = Placement(
        theme, heritage.weak, heritage.moved, old.numbers[kept], names, old.next_number
    )
    sample = fit_sample(parsed, parsed.voters, theme)
    model = theme_model(parsed.voter_words.take(sample), theme[sample])
    return replace(grouping, model=model), placement


def _with_seeds(start: Ints, fresh: Ints, seeds: list[int]) -> Ints:
    """Give each new seed the ideas that it has in a ``fresh`` fit, and leave the rest in place.

    >>> _with_seeds(np.array([0, 0, 0, 1]), np.array([0, 2, 2, 1]), [0]).tolist()
    [2, 0, 0, 1]
    """
    count, taken = group_count(start), np.isin(fresh, seeds)
    lives = group_sizes(start[~taken], count) >= _LEAST_REST * group_sizes(start, count)
    rest = np.where(np.concatenate([lives, [False]])[start], start, -1)
    return np.where(taken, count + fresh, rest)


def continue_numbers(heritage: Heritage, placement: Placement, seeds: list[int]) -> Placement:
    """Give each theme the number and the user's label of the old theme that it continues.

    The new ``seeds`` continue only an old theme that no other theme does.
    """
    before, count = heritage.previous.placement, len(placement.numbers)
    old_count = len(before.numbers)
    shared = (indicator(heritage.theme, old_count).T @ indicator(placement.theme, count)).tocoo()
    old_sizes = group_sizes(heritage.theme, old_count)
    new_sizes = group_sizes(placement.theme[heritage.theme >= 0], count)
    heirs: dict[int, int] = {}
    for at in np.lexsort((shared.col, shared.row, -shared.data, np.isin(shared.col, seeds))):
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
