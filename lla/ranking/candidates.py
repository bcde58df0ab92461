"""The ideas that can be put before a reader: one of each copy group in each round."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.ranking.places import places_of
from lla.ranking.sample import row_rounds
from lla.text.copies import MANY
from lla.text.ragged import Flags, Ints, best_in_group, distinct
from lla.text.vectors import Floats


@dataclass(frozen=True, eq=False)
class Candidates:
    """``rows`` in hash order, with their round, theme index, and percentile in the round.

    ``alike`` is a number that those of one round share if they are much alike. ``follows`` marks
    all but the best of such a group, if it has many wordings.
    """

    rows: Ints
    rounds: Ints
    themes: Ints
    standing: Floats
    alike: Ints
    follows: Flags

    def __len__(self) -> int:
        return len(self.rows)


def candidates_of(analysis: Analysis, without: Flags | None = None) -> Candidates:
    """Return each group's highest-ranked member, or of equals its first.

    A group with a member in ``without`` gives none.
    """
    parsed, rounds = analysis.crowd.parsed, row_rounds(analysis)
    rows = np.flatnonzero(parsed.active)
    copy_of = analysis.ideas["duplicate_of"].gather(rows)
    copies = rows[copy_of.is_not_null().to_numpy()]
    by_id = copies[analysis.ideas["id"].gather(copies).arg_sort().to_numpy()]
    rows = np.concatenate([rows[copy_of.is_null().to_numpy()], by_id])
    speaker = parsed.speaker[parsed.leader[rows]].astype(np.int64)
    group = distinct(speaker * (int(rounds.max()) + 1) + rounds[rows])[1]
    best = rows[best_in_group(group, analysis.merit[rows])]
    standing = places_of(analysis.merit[best], rounds[best]).centred + 0.5
    if without is not None:
        kept = np.bincount(group, without[rows]) == 0
        best, standing = best[kept], standing[kept]
    alike = distinct(parsed.alike[best].astype(np.int64) * (int(rounds.max()) + 1) + rounds[best])[
        1
    ]
    follows = np.bincount(alike)[alike] >= MANY
    follows[best_in_group(alike, standing)] = False
    return Candidates(best, rounds[best], analysis.theme_index[best], standing, alike, follows)


def describe(analysis: Analysis, rows: Ints) -> pl.DataFrame:
    """Return what a reader needs of some ideas, with their ``round`` if there are rounds."""
    table = analysis.ideas["id", "text", "theme", "theme_label", "rank", "copies"]
    if analysis.options.within is not None:
        table = table.with_columns(round=analysis.column(analysis.options.within))
    return table[rows]
