"""The rows that a lens counts: their weights, their themes and groups, and the terms they hold.

A count takes every row once, and a share takes it at its `Rows.survey_weights`. Every test and
interval uses `Rows.test_weights`, at Kish's effective sample size for each group or period.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis, check_analysis
from lla.arrays import Flags, Floats, Ints, gather, indicator, look_up, rows_of
from lla.groups import read_groups
from lla.messages import Detail, counted, left_out, quoted
from lla.stats import effective_scale, effective_size, means_against_rest, ratio, round_sums
from lla.text.attributes import BETWEEN
from lla.text.pairs import commonest_phrases


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of an analysis, by their ``positions`` in ``ideas``. None is set aside."""

    analysis: Analysis
    positions: Ints

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def copy_group(self) -> Ints:
        """A number that the copies of a row share."""
        return self.analysis.corpus.representative[self.positions]

    @cached_property
    def idea_weights(self) -> Floats:
        """1 for a row, but 1 / n for each of the n rows of a campaign or of an author's repeats."""
        person = self.analysis.corpus.person[self.positions]
        return 1 / np.bincount(person)[person]

    @cached_property
    def sample_weights(self) -> Floats:
        """How much of a person each row is.

        A campaign weighs 1 in all, and so does all that one author wrote, so neither is evidence
        of a difference or a trend. Counting them once in each group would instead favour the small
        groups.
        """
        return self.people_within(np.zeros(len(self), int))

    def people_within(self, cell: Ints) -> Floats:
        """Return `idea_weights`, scaled down so that no author's sum to over 1 in any cell.

        What one person writes is one cluster of evidence, however much it is. A cell's own mean
        rests on all who wrote there, whatever they also wrote elsewhere.
        """
        if self.analysis.corpus.authors is None:
            return self.idea_weights
        author = self.analysis.corpus.authors[self.positions]
        cluster = np.unique((cell.astype(np.int64) << 32) + author, return_inverse=True)[1]
        sums = round_sums(np.bincount(cluster, self.idea_weights * (author >= 0)))
        return self.idea_weights / np.maximum(sums, 1)[cluster]

    def means_against_rest(self, values: Floats, cell: Ints, size: int) -> tuple[Floats, ...]:
        """Return `lla.stats.means_against_rest`, with each author once on each side."""
        own, rest = self.people_within(cell), self.sample_weights
        return means_against_rest(values, own, cell, size, self.survey_weights, rest)

    @cached_property
    def survey_weights(self) -> Floats:
        """What each row weighs in a share: 1, unless the analysis has a ``weight``."""
        return self.analysis.weights[self.positions]

    @cached_property
    def test_weights(self) -> Floats:
        """What each row weighs in a test or an interval."""
        return self.sample_weights * self.survey_weights

    @property
    def weighted(self) -> bool:
        """Whether the analysis has survey weights."""
        return self.analysis.options.weight is not None

    @property
    def effective_size(self) -> float:
        """Kish's effective sample size of all these rows."""
        return float(Partition(self, np.zeros(len(self), int), 1).sizes[0])

    @cached_property
    def themes(self) -> pl.DataFrame:
        """The ``theme`` and ``label`` of every theme, by rising number."""
        return self.analysis.themes.select("theme", "label").sort("theme")

    @cached_property
    def theme(self) -> Ints:
        """Each row's position in ``themes``, or -1."""
        numbers = self.analysis.ideas["theme"].gather(self.positions).fill_null(-1).to_numpy()
        return look_up(self.themes["theme"].to_numpy(), numbers)

    @cached_property
    def in_theme(self) -> csr_array:
        """A 1 where a row is in a theme (column)."""
        return indicator(self.theme, len(self.themes))

    def where(self, kept: Flags) -> "Rows":
        """Return some of these rows."""
        return Rows(self.analysis, self.positions[kept])

    def ideas(self, *columns: str) -> pl.DataFrame:
        """Return these rows of the ``ideas`` table."""
        return self.analysis.ideas.select(columns)[self.positions]

    def holding(self, assigned: pl.DataFrame, names: pl.Series) -> csr_array:
        """Return a 1 for each name (column) that a table of ``id`` and name gives to a row."""
        found = (
            assigned.unique()
            .join(self.ideas("id").with_row_index("row"), "id")
            .join(names.to_frame().with_row_index("column"), names.name)
        )
        cells = found["row"].to_numpy(), found["column"].to_numpy()
        return csr_array((np.ones(len(found), np.int8), cells), (len(self), len(names)))

    def notes(self, column: str | None = None) -> Iterator[str]:
        """Say what bears on a test of the themes against a column."""
        options = self.analysis.options
        if self.weighted:
            yield Detail(
                "Shares and averages are weighted, and counts are not. Tests and intervals use "
                f"the effective sample size, {self.effective_size:,.0f} in all."
            )
        if (people := round(self.sample_weights.sum())) < len(self):
            authors = ", and so does all that one author wrote" * (options.author is not None)
            yield Detail(
                f"In tests and intervals, a long text that many sent counts once{authors}: "
                f"{counted(len(self), 'idea')} count as {people:,}."
            )
        if options.passages:
            yield "The passages of a document count as separate ideas, which flatters every test."
        if column in [attribute.column for attribute in options.attributes]:
            yield f"Attribute {quoted(column)} helped to form the themes, so they follow it."


def values_at(sums: csr_array, counts: csr_array) -> Floats:
    """Return the sum for each entry of the sorted ``counts``. Rows of weight 0 leave no sum."""
    if sums.nnz < counts.nnz:
        return sums[counts.tocoo().coords]
    return sums.data if sums.has_sorted_indices else sums.sorted_indices().data


def active_rows(analysis: Analysis) -> Rows:
    """Return the rows that take part.

    >>> import lla
    >>> rows = active_rows(lla.analyze(["Fix the roads", "n/a", "fix roads", "Plant trees"]))
    >>> rows.positions.tolist(), rows.sample_weights.tolist()
    ([0, 2, 3], [1.0, 1.0, 1.0])
    """
    set_aside = check_analysis(analysis).ideas["set_aside"]
    return Rows(analysis, np.flatnonzero(set_aside.is_null().to_numpy()))


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows in so many ``cells``, such as groups or periods. ``index`` has each row's cell."""

    rows: Rows
    index: Ints
    cells: int

    def __len__(self) -> int:
        return self.cells

    @cached_property
    def ideas(self) -> Ints:
        """The rows in each cell."""
        return np.bincount(self.index, minlength=len(self))

    @cached_property
    def weights(self) -> Floats:
        """The survey weight of each cell: the base of its shares."""
        return self.totals(self.rows.survey_weights)

    @cached_property
    def weight_sums(self) -> tuple[Floats, Floats]:
        """Σw and Σw² over the people of each cell, for Kish's effective sample size."""
        weights = self.rows.test_weights
        sums = np.bincount(self.index, weights, len(self))
        squares = np.bincount(self.index, weights * self.rows.survey_weights, len(self))
        return sums.astype(float), squares.astype(float)

    @cached_property
    def sizes(self) -> Floats:
        """The effective sample size of each cell."""
        return effective_size(*self.weight_sums)

    @property
    def effective_weights(self) -> Floats:
        """The rows' test weights, scaled so that each cell's sum to its effective size."""
        return self.rows.test_weights * effective_scale(*self.weight_sums)[self.index]

    def size_columns(self) -> dict[str, Any]:
        """Return each cell's ideas, its people and, with survey weights, its effective size."""
        columns = {"ideas": self.ideas, "distinct_ideas": self.totals(self.rows.sample_weights)}
        return columns | {"effective_ideas": self.sizes} if self.rows.weighted else columns

    def totals(self, weights: Floats) -> Floats:
        """Sum the weights of each cell's rows."""
        return round_sums(np.bincount(self.index, weights, len(self)))

    def sums(self, held: csr_array, weights: Floats | Ints) -> csr_array:
        """Sum the weights of each cell's rows that hold each column of ``held``."""
        rows = len(self.rows)
        sums = csr_array((weights, (self.index, np.arange(rows))), (len(self), rows)) @ held
        sums.data = round_sums(sums.data)
        return sums

    def count(self, held: csr_array) -> tuple[csr_array, csr_array]:
        """Return how many of each cell's rows, and of its people, hold each column of ``held``."""
        counts = self.sums(held, np.ones(len(self.rows), np.int64))
        return counts.astype(np.int64), self.sums(held, self.rows.sample_weights)


@dataclass(frozen=True, eq=False)
class GroupedRows(Partition):
    """The rows that have a group in a ``column``. The cells are its sorted ``names``."""

    names: pl.Series
    column: str
    notes: list[str]

    def members(self) -> pl.DataFrame:
        """Return each row's ``id`` and ``group``."""
        return self.rows.ideas("id").with_columns(self.names.gather(self.index))

    def against_rest(
        self, group: Ints, own: Floats, holders: Floats, error: Floats | None = None
    ) -> tuple[Floats, ...]:
        """Return hits, size, holders and total for Fisher's test of a group against the others.

        Of the test weight ``holders`` that holds an item, the ``group`` has ``own``. The others
        are pooled by weight, and each side then counts at its own effective size. The ``error`` of
        estimated counts, for each item and group, adds to 1 / that size.
        """
        sums, squares = self.weight_sums
        others = sums.sum() - sums
        scale = effective_scale(sums, squares)[group]
        rest = effective_scale(others, squares.sum() - squares)[group]
        if error is not None:
            variance = error * sums**2
            scale = scale / (1 + scale * sums * error)
            elsewhere = variance.sum(axis=1, keepdims=True) - variance
            rest = rest / (1 + rest * np.nan_to_num(ratio(elsewhere, others)))
        hits, size = own * scale, sums[group] * scale
        table = hits, size, hits + (holders - own) * rest, size + others[group] * rest
        return tuple(map(round_sums, table))


def group_rows(rows: Rows, by: Any) -> GroupedRows:
    """Return the rows that have a group, with a note on how many have none."""
    groups = read_groups(rows.analysis, by, rows.positions)
    known = groups.index >= 0
    notes = left_out(int((~known).sum()), groups.column)
    index, names = groups.index[known], groups.names
    return GroupedRows(rows.where(known), index, len(names), names, groups.column, notes)


@dataclass(frozen=True, eq=False)
class Terms:
    """Runs of content words: ``parts`` has the word ids at each place in them.

    ``held`` has a 1 for each term (column) of each row. ``starting`` has, for each content word of
    the corpus, the term that it starts, or -1.
    """

    rows: Rows
    parts: tuple[Ints, ...]
    held: csr_array
    starting: Ints

    def without(self, column: str | None) -> "Terms":
        """Drop the terms that hold a value of a column, where that column is an attribute.

        That "district=North" is typical of the North is no finding.
        """
        analysis = self.rows.analysis
        if column not in [attribute.column for attribute in analysis.options.attributes]:
            return self
        own = analysis.corpus.tokens.stems.str.starts_with(f"{column}=".lower()).to_numpy()
        held = self.held.copy()
        held.data[own[np.array(self.parts)].any(axis=0)[held.indices]] = 0
        held.eliminate_zeros()
        return Terms(self.rows, self.parts, held, self.starting)

    def phrases(self, term: Ints, cell: Ints | None = None, cells: Ints | None = None) -> pl.Series:
        """Return the commonest wording of each term.

        With ``cells``, a number for each row, it is the wording in that term's ``cell``: one group
        may ask for what another refuses.
        """
        corpus, size = self.rows.analysis.corpus, self.held.shape[1]
        wanted = np.zeros(size + 1, bool)
        wanted[term] = True
        at, offsets = gather(corpus.words.offsets, self.rows.positions)
        kept = np.flatnonzero(wanted[self.starting[at]])
        at, keys, found = at[kept], term.astype(np.int64), self.starting[at[kept]].astype(np.int64)
        if cell is not None and cells is not None:
            keys += cell.astype(np.int64) * size
            found += cells[rows_of(offsets)[kept]].astype(np.int64) * size
        order = np.argsort(keys)
        place = np.append(order, -1)[look_up(keys[order], found)]
        at, place = at[place >= 0], place[place >= 0]
        # A pair with an attribute stands nowhere in the text, and keeps this plain form.
        spelt = (pl.lit(corpus.tokens.spellings.gather(part[term])) for part in self.parts)
        plain = pl.select(phrase=pl.concat_str(spelt, separator=f" {BETWEEN} ")).to_series()
        if len(at) == 0:
            return plain
        last = at + len(self.parts) - 1
        written = commonest_phrases(corpus.tokens, corpus.clauses, at, last, place)
        return plain.scatter(np.unique(place), written)


def pairs_of(rows: Rows) -> Terms:
    """Return the word pairs of some rows.

    >>> import lla
    >>> pairs_of(active_rows(lla.analyze(["The cost of living"]))).phrases(np.array([0])).to_list()
    ['cost of living']
    """
    pairs = rows.analysis.corpus.pairs
    return Terms(rows, (pairs.first, pairs.second), pairs.held[rows.positions], pairs.starting)


def words_of(rows: Rows) -> Terms:
    """Return the content words of some rows."""
    words = rows.analysis.corpus.words
    held = words.counts[rows.positions].sign().astype(np.int8)
    return Terms(rows, (np.arange(words.size),), held, words.ids)
