"""Below the main theme: sub-themes, and an idea's shares in several themes."""

import numpy as np
import polars as pl

from lla.analysis.model import Crowd, Model, Placement
from lla.analysis.scoring import voter_pairs
from lla.analysis.tables.themes import describe, firm_people
from lla.graph import find_subthemes
from lla.graph.grouping import group_sizes, heaviest, indicator, ranks_within
from lla.graph.sampling import fit_sample
from lla.text.ragged import distinct
from lla.text.vectors import with_values


def subtheme_table(
    crowd: Crowd, placement: Placement, ids: pl.Series, shown_ids: pl.Series, seed: int
) -> pl.DataFrame:
    """Return each theme's parts, numbered from 0 by falling size, with their ``ids``."""
    parsed, theme = crowd.parsed, placement.theme
    sample = fit_sample(parsed, parsed.voters, theme)
    part = find_subthemes(parsed.voter_words, theme, sample, seed=seed)
    placed = np.flatnonzero(part >= 0)
    keys, index = distinct(theme[placed].astype(np.int64) << 32 | part[placed])
    group = np.full(len(theme) + 1, -1)
    group[placed] = index
    owner, row_group = keys >> 32, group[parsed.speaker]
    ideas = group_sizes(row_group, len(keys))
    members = pl.DataFrame({"group": row_group, "ids": ids}).filter(pl.col("group") >= 0)
    people = firm_people(parsed, group[:-1], placement.weak)
    described = describe(parsed, group[:-1], placement.weak, people, shown_ids)
    table = {
        "theme": placement.numbers[owner].astype(np.int64),
        "subtheme": ranks_within(owner, ideas),
        "label": described["label"],
        "ideas": ideas,
        "share": ideas / np.bincount(owner, ideas)[owner],
        **described.drop("label").to_dict(),
        "ids": members.group_by("group").agg("ids").sort("group")["ids"],
    }
    return pl.DataFrame(table).sort("theme", "subtheme")


def membership_table(
    model: Model, crowd: Crowd, placement: Placement, ids: pl.Series
) -> pl.DataFrame:
    """Return each idea's themes, the main one first. An idea's shares sum to 1."""
    parsed, theme = crowd.parsed, placement.theme
    shares = model.themes.shares(parsed.voter_words, voter_pairs(parsed)).astype(float)
    # An edit overrules the model, and leaves the idea wholly in the theme that it was given.
    kept = (heaviest(shares) == theme) & ~placement.moved
    shares = with_values(shares, shares.data * np.repeat(kept, np.diff(shares.indptr)))
    shares = shares + indicator(np.where(kept, -1, theme), model.themes.count)
    rows = np.flatnonzero(parsed.active)
    cells = shares[parsed.speaker[rows]].tocoo()
    order = np.lexsort((cells.col, -cells.data, cells.row))
    row = cells.row[order]
    table = {
        "id": ids.gather(rows[row]),
        "theme": placement.numbers[cells.col[order]].astype(np.int64),
        "share": cells.data[order] / np.bincount(cells.row, cells.data)[row],
    }
    return pl.DataFrame(table)
