"""Ideas compete only inside their round, and the copies in one round are one idea.

Ideas are numbered and sampled in hash order, which the input's row order cannot change.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.arrays import Flags, Floats, Ints, best_in_group, distinct, offsets_of


@dataclass(frozen=True, eq=False)
class RoundRanks:
    """For each value, how many in its round are ``below`` it, ``equal`` to it, and there at all."""

    below: Ints
    equal: Ints
    size: Ints

    @property
    def midrank(self) -> Floats:
        """How many values lie below, with the equal ones, itself included, as half."""
        return self.below + self.equal / 2

    @property
    def centred(self) -> Floats:
        """The percentile less ½, which sums to 0 in each round."""
        return self.midrank / self.size - 0.5

    @property
    def varied(self) -> Flags:
        """Whether the round holds any other value."""
        return self.equal < self.size


def rank_in_rounds(values: np.ndarray, rounds: Ints) -> RoundRanks:
    """Rank values inside their rounds.

    >>> rank_in_rounds(np.array([5, 9, 1, 1]), np.array([0, 0, 1, 1])).centred.tolist()
    [-0.25, 0.25, 0.0, 0.0]
    """
    level = pl.Series(values).rank("dense").to_numpy()
    cell = distinct(rounds.astype(np.int64) * (len(values) + 1) + level)[1]
    equal, size = np.bincount(cell), np.bincount(rounds)
    return RoundRanks(offsets_of(equal)[cell] - offsets_of(size)[rounds], equal[cell], size[rounds])


def round_means(values: Floats, rounds: Ints) -> Floats:
    """Return the mean of each value's round.

    >>> round_means(np.array([1.0, 3.0, 7.0]), np.array([0, 0, 1])).tolist()
    [2.0, 2.0, 7.0]
    """
    return np.bincount(rounds, values)[rounds] / np.bincount(rounds)[rounds]


def row_rounds(analysis: Analysis) -> Ints:
    """Return each row's round. Without ``within``, all are in round 0."""
    return np.zeros(len(analysis.ideas), np.int32) if analysis.rounds is None else analysis.rounds


def round_column(analysis: Analysis) -> list[pl.Series]:
    """Return the column ``round`` for a table of all rows, or none without ``within``."""
    within = analysis.options.within
    return [] if within is None else [analysis.column(within).alias("round")]


def idea_numbers(analysis: Analysis) -> Ints:
    """Number the copy groups of each round in hash order. A row that is set aside has −1."""
    corpus, rounds = analysis.corpus, row_rounds(analysis)
    rows = np.flatnonzero(corpus.active)
    group = corpus.distinct_index[corpus.representative[rows]].astype(np.int64)
    numbers = np.full(len(rounds), -1)
    numbers[rows] = distinct(group * (int(rounds.max()) + 1) + rounds[rows])[1]
    return numbers


def with_rows(analysis: Analysis, table: pl.DataFrame, ideas: Ints) -> pl.DataFrame:
    """Add the ``row``, ``idea`` and ``round`` of each ``id``, and drop those that are set aside."""
    known = {"row": np.arange(len(ideas)), "idea": ideas, "round": row_rounds(analysis)}
    rows = analysis.ideas.select("id", **known).filter(pl.col("idea") >= 0)
    return table.join(rows, "id")


def best_copies(analysis: Analysis, ideas: Ints) -> Ints:
    """Return each idea's highest-ranked row. Of equals it is the original, or else the least id."""
    is_copy = analysis.ideas["duplicate_of"].is_not_null().to_numpy()
    originals, copies = (np.flatnonzero((ideas >= 0) & each) for each in (~is_copy, is_copy))
    by_id = analysis.ideas["id"].gather(copies).arg_sort().to_numpy()
    rows = np.concatenate([originals, copies[by_id]])
    return rows[best_in_group(ideas[rows], analysis.merit[rows])]


@dataclass(frozen=True, eq=False)
class Sample:
    """Some ``rows`` in hash order, with their ``rounds`` and much-alike ``groups`` from 0."""

    rows: Ints
    rounds: Ints
    groups: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> "Sample":
        """Return a part, numbered afresh."""
        rounds, groups = (distinct(each[chosen])[1] for each in (self.rounds, self.groups))
        return Sample(self.rows[chosen], rounds, groups)


def sample_of(analysis: Analysis, values: Floats) -> Sample:
    """Return the rows whose value is not NaN, and that are not set aside."""
    corpus = analysis.corpus
    rows = np.flatnonzero(corpus.active & ~np.isnan(values))
    keys = {
        "group": corpus.distinct_index[corpus.near_representative[rows]],
        "text": analysis.ideas["text"].gather(rows),
        "round": row_rounds(analysis)[rows],
        "value": values[rows],
    }
    table = pl.DataFrame(keys).with_columns(row=rows).sort(*keys)
    rounds, groups = (distinct(table[name].to_numpy())[1] for name in ("round", "group"))
    return Sample(table["row"].to_numpy(), rounds, groups)
