"""The mean polarity of themes, groups and periods, and whether they differ.

The rows that a lens counts, and how much each one weighs in a test.

The pairs and words that some rows hold, and how those rows wrote them.

Groups of ideas, and what each holds more or less often than the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis, check_analysis
from lla.arrays import Flags, Floats, Ints, gather, group_sizes, indicator, look_up, rows_of
from lla.errors import LlaError
from lla.io.table import as_text
from lla.messages import counted, left_out, quoted
from lla.stats import LEVEL, fisher_test, holm, ratio, student_p, student_reach, wilson_interval
from lla.text.attributes import BETWEEN
from lla.text.forms import encode
from lla.text.pairs import commonest_phrases


@dataclass(frozen=True, eq=False)
class Voices:
    """Some ``rows`` of an analysis, none of them set aside.

    A row is a person. Only a campaign, or one author's repeats, share one voice, so they are no
    evidence of a difference or a trend. Counting them once in each group would instead favour the
    small groups.
    """

    analysis: Analysis
    rows: Ints

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def copy_group(self) -> Ints:
        """A number that the copies of a row share."""
        return self.analysis.corpus.representative[self.rows]

    @cached_property
    def weight(self) -> Floats:
        """`Parsed.weight`, with a campaign's one voice spread over these rows alone."""
        person = self.analysis.corpus.person[self.rows]
        return 1 / np.bincount(person)[person]

    @cached_property
    def themes(self) -> pl.DataFrame:
        """The ``theme`` and ``label`` of every theme, by rising number."""
        return self.analysis.themes.select("theme", "label").sort("theme")

    @cached_property
    def theme(self) -> Ints:
        """Each row's position in ``themes``, or -1."""
        numbers = self.analysis.ideas["theme"].gather(self.rows).fill_null(-1).to_numpy()
        return look_up(self.themes["theme"].to_numpy(), numbers)

    @cached_property
    def in_theme(self) -> csr_array:
        """A 1 where a row is in a theme (column)."""
        return indicator(self.theme, len(self.themes))

    def where(self, kept: Flags) -> "Voices":
        """Return some of these rows."""
        return Voices(self.analysis, self.rows[kept])

    def ideas(self, *columns: str) -> pl.DataFrame:
        """Return these rows of the ``ideas`` table."""
        return self.analysis.ideas.select(columns)[self.rows]

    def column(self, name: str, option: str) -> pl.Series:
        """Return these rows of the column that an option names. Authors stay out of results."""
        if not isinstance(name, str):
            raise LlaError(f"{option} takes the name of a column, not a {type(name).__name__}.")
        column = self.analysis.column(name)
        if column.name == self.analysis.options.author:
            raise LlaError(
                f"Column {quoted(column.name)} holds the authors, whom no result shows. "
                f"Give {option} another column."
            )
        return column.gather(self.rows)

    def count(self, cell: Ints, size: int, held: csr_array) -> tuple[csr_array, csr_array]:
        """Return the rows, and the voices, of each cell (row) that hold each thing (column)."""
        places = (cell, np.arange(len(self)))
        rows = csr_array((np.ones(len(self), np.int64), places), (size, len(self)))
        voices = csr_array((self.weight, places), (size, len(self))) @ held
        voices.data = settled(voices.data)
        return (rows @ held).astype(np.int64), voices

    def totals(self, cell: Ints, size: int) -> Floats:
        """Return the voices in each cell."""
        return settled(np.bincount(cell, self.weight, size))

    def notes(self, column: str | None = None) -> Iterator[str]:
        """Say what bears on a test of the themes against a column."""
        options = self.analysis.options
        if copies := len(self) - round(self.weight.sum()):
            repeats = counted(copies, "repeat")
            yield (
                "A long text that many sent, or a text that one author repeated, counts once in "
                f"tests and intervals ({repeats})."
            )
        if options.passages:
            yield "The passages of a document count as separate ideas, which flatters every test."
        if column in [attribute.column for attribute in options.attributes]:
            yield f"Attribute {quoted(column)} helped to form the themes, so they follow it."


def voices_of(analysis: Analysis) -> Voices:
    """Return the rows that take part.

    >>> import lla
    >>> voices = voices_of(lla.analyze(["Fix the roads", "n/a", "fix roads", "Plant trees"]))
    >>> voices.rows.tolist(), voices.weight.tolist()
    ([0, 2, 3], [1.0, 1.0, 1.0])
    """
    set_aside = check_analysis(analysis).ideas["set_aside"]
    return Voices(analysis, np.flatnonzero(set_aside.is_null().to_numpy()))


def settled(sums: ArrayLike) -> Floats:
    """Round off the last digits of sums, which depend on the order of the rows."""
    return np.round(np.asarray(sums, float), 7)


@dataclass(frozen=True, eq=False)
class Terms:
    """Runs of content words: ``parts`` has the word ids at each place in them.

    ``held`` has a 1 for each term (column) of each row. ``starting`` has, for each content word of
    the corpus, the term that it starts, or -1.
    """

    voices: Voices
    parts: tuple[Ints, ...]
    held: csr_array
    starting: Ints

    def without(self, column: str | None) -> "Terms":
        """Drop the terms that hold a value of a column, where that column is an attribute.

        That "district=North" is typical of the North is no finding.
        """
        analysis = self.voices.analysis
        if column not in [attribute.column for attribute in analysis.options.attributes]:
            return self
        own = analysis.corpus.tokens.stems.str.starts_with(f"{column}=".lower()).to_numpy()
        held = self.held.copy()
        held.data[own[np.array(self.parts)].any(axis=0)[held.indices]] = 0
        held.eliminate_zeros()
        return Terms(self.voices, self.parts, held, self.starting)

    def phrases(self, term: Ints, cell: Ints | None = None, cells: Ints | None = None) -> pl.Series:
        """Return the commonest wording of each term.

        With ``cells``, a number for each row, it is the wording in that term's ``cell``: one group
        may ask for what another refuses.
        """
        corpus, size = self.voices.analysis.corpus, self.held.shape[1]
        wanted = np.zeros(size + 1, bool)
        wanted[term] = True
        at, offsets = gather(corpus.words.offsets, self.voices.rows)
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


def pairs_of(voices: Voices) -> Terms:
    """Return the word pairs of some rows.

    >>> import lla
    >>> pairs_of(voices_of(lla.analyze(["The cost of living"]))).phrases(np.array([0])).to_list()
    ['cost of living']
    """
    pairs = voices.analysis.corpus.pairs
    return Terms(voices, (pairs.first, pairs.second), pairs.held[voices.rows], pairs.starting)


def words_of(voices: Voices) -> Terms:
    """Return the content words of some rows."""
    words = voices.analysis.corpus.words
    held = words.counts[voices.rows].sign().astype(np.int8)
    return Terms(voices, (np.arange(words.size),), held, words.ids)


# Enough for the countries of the world. More values are ids, amounts or free text.
MOST_GROUPS = 300


@dataclass(frozen=True, eq=False)
class Groups:
    """The rows that have a group: ``index`` points into the sorted ``names``."""

    voices: Voices
    index: Ints
    names: pl.Series
    column: str
    notes: list[str]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def ideas(self) -> Ints:
        """The rows in each group."""
        return np.bincount(self.index, minlength=len(self))

    @cached_property
    def sizes(self) -> Floats:
        """The voices in each group."""
        return self.voices.totals(self.index, len(self))


def read_groups(voices: Voices, by: str) -> Groups:
    """Group the rows by a column. Spaces around a name do not count, and a blank is no group."""
    column = voices.column(by, "--group / by=")
    index, names = encode(as_text(column).str.strip_chars().replace("", None))
    known, name = index >= 0, quoted(column.name)
    if len(names) < 2:
        held = f"only one group, {quoted(names[0])}" if len(names) else "only empty cells"
        raise LlaError(f"Column {name} has {held}. Choose a column with two groups or more.")
    if len(names) > MOST_GROUPS:
        raise LlaError(
            f"Column {name} has {len(names):,} different values, too many to compare. "
            f"Choose a column with at most {MOST_GROUPS} groups, or join values into ranges."
        )
    notes = left_out(int((~known).sum()), column.name)
    return Groups(voices.where(known), index[known], names.alias("group"), column.name, notes)


def contrasts(groups: Groups, things: pl.DataFrame, held: csr_array) -> pl.DataFrame:
    """Set each group's share of each thing against the share among all the other groups.

    ``things`` names the columns of ``held``. The p-value is Fisher's, on voices, with Holm's
    correction for the whole table.
    """
    ideas, hits = (
        part.toarray().T for part in groups.voices.count(groups.index, len(groups), held)
    )
    holders, total = hits.sum(axis=1, keepdims=True), groups.sizes.sum()
    share = ideas / groups.ideas
    others = (ideas.sum(axis=1, keepdims=True) - ideas) / (groups.ideas.sum() - groups.ideas)
    low, high = wilson_interval(share * groups.sizes, groups.sizes)
    p_values = corrected(fisher_test(hits, groups.sizes, holders, total))
    # A campaign can lift a group's rows above the others while its voices stay below them.
    side = np.sign(share - others) * ((hits * total > holders * groups.sizes) == (share > others))
    finding = np.select([(p_values < LEVEL) & (side == s) for s in (1, -1)], ["over", "under"], "")
    columns = {
        "ideas": ideas,
        "distinct_ideas": hits,
        "share": share,
        "low": low,
        "high": high,
        "others_share": others,
        "lift": ratio(share, others),
        "p_value": p_values,
        "finding": finding,
    }
    return (
        things.join(groups.names.to_frame(), how="cross", maintain_order="left_right")
        .with_columns(**{name: pl.Series(cells.ravel()) for name, cells in columns.items()})
        .with_columns(pl.col("finding").cast(pl.String).replace("", None))
        .fill_nan(None)
    )


def count_authors(groups: Groups, column: str) -> Ints:
    """Count the authors in each theme and group, in the order of `contrasts`.

    An idea with no author counts as a person of its own.
    """
    voices = groups.voices
    names = as_text(voices.analysis.column(column).gather(voices.rows))
    author, _ = encode(names.str.strip_chars().str.to_lowercase().replace("", None))
    author = np.where(author >= 0, author, len(voices) + np.arange(len(voices)))
    cell = (voices.theme * len(groups) + groups.index).astype(np.int64)
    people = np.unique((cell << 32 | author)[voices.theme >= 0])
    return np.bincount(people >> 32, minlength=len(voices.themes) * len(groups))


def corrected(p_values: Floats) -> Floats:
    """Apply Holm's correction to a table with a column a group. Two groups make only one test.

    >>> corrected(np.array([[0.01, 0.01], [0.2, 0.2]])).tolist()
    [[0.02, 0.02], [0.2, 0.2]]
    """
    if p_values.shape[1] == 2:
        return np.repeat(holm(p_values.max(axis=1))[:, None], 2, axis=1)
    return holm(p_values.ravel()).reshape(p_values.shape)


TONES = ("positive", "neutral", "negative")
# Polarities are far from normal, and the mean of fewer ideas than this is too.
_LEAST_TESTED = 5


def mean_table(voices: Voices, tones: pl.DataFrame, cell: Ints, size: int) -> pl.DataFrame:
    """Return each cell's mean polarity with its interval, its share of each tone, and its test.

    A row whose ``cell`` is -1 counts only among the others that a cell is set against.
    """

    def total(values: Floats | float) -> Floats:
        return settled(np.bincount(cell + 1, voices.weight * values, size + 1))

    def share(held: pl.Series) -> Floats:
        rows = np.bincount(cell + 1, held.cast(pl.Float64).to_numpy(), size + 1)
        return ratio(rows[1:], group_sizes(cell, size))

    polarity = tones["polarity"].to_numpy()
    n, sums, squares = total(1), total(polarity), total(polarity**2)
    mean, reach, t, p_values = (part[1:] for part in welch(n, sums, squares))
    table = {
        "ideas": group_sizes(cell, size),
        "polarity": mean,
        "low": np.maximum(mean - reach, -1),
        "high": np.minimum(mean + reach, 1),
        **{name: share(tones["tone"] == name) for name in TONES},
        "p_value": corrected(p_values[None])[0],
    }
    side = pl.when(pl.Series(t > 0)).then(pl.lit("warmer")).otherwise(pl.lit("colder"))
    finding = pl.when(pl.col("p_value") < LEVEL).then(side)
    return pl.DataFrame(table).fill_nan(None).with_columns(finding=finding)


def welch(n: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each cell's mean, its 95% reach, and Welch's t and p-value against all the rest.

    No variance is taken to be below the pooled one: a few ideas that all score 0 are not certain
    to average 0.

    >>> mean, _, t, _ = welch(np.array([9.0, 9.0]), np.array([9.0, 0.0]), np.array([17.0, 8.0]))
    >>> mean.tolist(), t.round(2).tolist()
    ([1.0, 0.0], [2.12, -2.12])
    """
    n, sums, squares = (np.array([own, own.sum() - own]) for own in (n, sums, squares))
    mean = ratio(sums, n)
    spread = np.maximum(squares - np.nan_to_num(mean) * sums, 0)
    pooled = ratio(spread[0].sum(), np.maximum(n[0] - 1, 0).sum())
    # The floor lets two groups differ that each agree perfectly.
    error = ratio(np.maximum(np.fmax(ratio(spread, n - 1), pooled), 1e-12), n)
    freedom = error.sum(axis=0) ** 2 / ratio(error**2, n - 1).sum(axis=0)
    t = (mean[0] - mean[1]) / np.sqrt(error.sum(axis=0))
    p_values = np.where(n.min(axis=0) >= _LEAST_TESTED, student_p(t, freedom), np.nan)
    return mean[0], student_reach(np.floor(n[0]) - 1) * np.sqrt(error[0]), t, p_values
