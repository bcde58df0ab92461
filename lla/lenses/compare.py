"""`compare`: who says it?

Each group's use of a theme, pair or word is set against that of all the other groups, by Fisher's
exact test at effective sizes. Holm's correction covers the themes, and Bonferroni's the terms. The
match matrix counts the pairs that two groups share. Gaps are the themes that a group lacks, and
the large themes that few ideas connect.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis
from lla.analysis.model import own_pair_themes
from lla.analysis.result import Result
from lla.arrays import Flags, Floats, Ints, group_sizes, indicator, ranks_within
from lla.lenses.rows import (
    GroupedRows,
    Partition,
    Terms,
    active_rows,
    group_rows,
    pairs_of,
    values_at,
    words_of,
)
from lla.messages import NAMED, counted, joined, percent, quoted
from lla.stats import (
    LEVEL,
    fisher_tail,
    fisher_test,
    holm_by_group,
    ratio,
    round_sums,
    share_interval,
)

# A term that fewer ideas hold is not tested, and so adds nothing to the correction.
_LEAST_TESTED = 4
# In a large corpus, a slight leaning is significant without being anyone's own. The bar is on
# the odds, as a word that half of the others use could never be used twice as often.
_LEAST_ODDS = 2
# No one reads further down a group's list.
_LISTED = 50

# Stray ideas land in every theme, so lacking one means raising it this much less, not never.
_LACKING = 0.2
# The largest themes give 66 pairs, about as many as a reader can weigh.
_LARGE_THEMES = 12
# Two themes are apart when at most this part of the expected ideas connect them,
_APART = 0.5
# and enough are expected for their absence to be noticed.
_LEAST_EXPECTED = 3

# The summary has a sentence for each of this many groups, the largest first.
_TOLD_GROUPS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """How the groups in the column ``by`` differ. docs/groups.md describes the tables.

    ``members`` has the ``id`` and ``group`` of each idea that was compared.
    """

    title: ClassVar[str] = "Groups"

    by: str
    themes: pl.DataFrame
    groups: pl.DataFrame
    distinctive: pl.DataFrame
    words: pl.DataFrame
    matches: pl.DataFrame
    unique: pl.DataFrame
    gaps: pl.DataFrame
    unconnected: pl.DataFrame
    members: pl.DataFrame
    notes: tuple[str, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        return {
            "group_themes": self.themes,
            "group_sizes": self.groups,
            "group_distinctive": self.distinctive,
            "group_words": self.words,
            "group_matches": self.matches,
            "group_unique": self.unique,
            "group_gaps": self.gaps,
            "group_unconnected": self.unconnected,
        }

    def summary(self) -> list[str]:
        largest = self.groups.sort(-pl.col("ideas"), "group")["group"]
        told = [line for group in largest if (line := self._about(group))]
        ideas = counted(int(self.groups["ideas"].sum()), "idea")
        opening = f"Column {quoted(self.by)} puts {ideas} into {len(largest)} groups. "
        if told:
            opening += (
                "Only differences too large for chance are named. Each sets the share of a "
                "group's ideas against that of all the other groups' ideas."
            )
        else:
            opening += (
                "They differ in themes and words by no more than chance could explain. "
                "That does not show that they are alike."
            )
        if len(told) > _TOLD_GROUPS:
            told[_TOLD_GROUPS:] = [f"Further groups that differ: {len(told) - _TOLD_GROUPS}."]
        return [opening, *told, *self._missing(), *self.notes]

    def _about(self, group: str) -> str:
        own, parts = pl.col("group") == group, []
        for finding, how in (("over", "more"), ("under", "less")):
            found = self.themes.filter(own, pl.col("finding") == finding).sort("p_value", "theme")
            named = [_against_others(row) for row in found.head(2).iter_rows(named=True)]
            # With two groups, one's less is the other's more.
            if named and (finding == "over" or len(self.groups) > 2):
                parts.append(f"raises {joined(named)} {how} than the others")
        # That a district writes its own name is no news.
        news = ~pl.lit(f" {group.lower()} ").str.contains(
            " " + pl.col("phrase") + " ", literal=True
        )
        phrases = self.distinctive.filter(own, news)["phrase"].head(NAMED).to_list()
        words = self.words.filter(own, news)["phrase"].head(2 * NAMED)
        phrases += [word for word in words if word not in " ".join(phrases)][:2]
        if phrases:
            parts.append(
                f"writes {joined(map(quoted, phrases), len(phrases))} more than the others"
            )
        return f"{quoted(group)} {'; it '.join(parts)}." if parts else ""

    def _missing(self) -> Iterator[str]:
        sizes = dict(self.groups["group", "ideas"].rows())
        if gaps := [
            f"{quoted(gap['label'])} has {gap['ideas']:,} of {sizes[gap['group']]:,} "
            f"ideas from {quoted(gap['group'])}, and {gap['raised_ideas']:,} of "
            f"{sizes[gap['raised_by']]:,} from {quoted(gap['raised_by'])}"
            for gap in self.gaps.head(NAMED).iter_rows(named=True)
        ]:
            more = len(self.gaps) - len(gaps)
            rest = f" The tables have {counted(more, 'more such gap')}." * (more > 0)
            yield f"Themes that a group seldom or never raises: {'; '.join(gaps)}.{rest}"


class Usage:
    """The number and the weight of each group's ideas that hold each term."""

    def __init__(self, groups: GroupedRows, terms: Terms) -> None:
        self.groups, self.terms = groups, terms
        self.used, weights = groups.count(terms.held)
        self.used.sort_indices()
        weights.sort_indices()
        self.group, self.term = self.used.tocoo().coords
        self.ideas, self.hits = self.used.data, weights.data
        self.alone = np.bincount(self.term)[self.term] == 1

    def distinctive(self) -> pl.DataFrame:
        """Return the terms that a group surely uses more than the others, at twice the odds.

        The p-value is Fisher's, one-sided, times the number of groups and of terms tested.
        """
        groups, rows = self.groups, self.groups.rows
        tested = np.bincount(self.term, self.hits).round(6) >= _LEAST_TESTED
        tests = np.count_nonzero(tested) * len(groups)
        weights, own = (
            values_at(groups.sums(self.terms.held, each), self.used) if rows.weighted else plain
            for each, plain in ((rows.survey_weights, self.ideas), (rows.test_weights, self.hits))
        )
        at = np.flatnonzero(tested[self.term] & (self.hits > 1))
        holders = np.bincount(self.term, own)[self.term[at]]
        table = np.array(groups.against_rest(self.group[at], own[at], holders))
        hits, size, holders, total = table
        rest = holders - hits
        leaning = hits * (total - size - rest) >= _LEAST_ODDS * rest * (size - hits)
        p_values = np.ones(len(self.term))
        p_values[at[leaning]] = tests * fisher_tail(*table[:, leaning])
        base = groups.weights[self.group]
        share = ratio(weights, base)
        elsewhere = np.bincount(self.term, weights)[self.term] - weights
        others = ratio(elsewhere, groups.weights.sum() - base)
        return self._listed(
            # A campaign in another group can turn the plain count round.
            (p_values < LEVEL) & (share > others),
            -p_values,
            share=share,
            others_share=others,
            p_value=p_values,
        )

    def unique(self) -> pl.DataFrame:
        """Return the terms that several different ideas of one group hold, and no other group."""
        return self._listed(self.alone & (self.hits >= 2), self.hits)

    def matches(self) -> pl.DataFrame:
        """Return the match matrix: how many distinct terms each two groups both use."""
        used = self.used.sign()
        shared = (used @ used.T).toarray()
        own, names = shared.diagonal(), self.groups.names
        return (
            names.to_frame()
            .join(names.to_frame("other"), how="cross", maintain_order="left_right")
            .with_columns(
                shared=shared.ravel(),
                share=ratio(shared, own[:, None]).ravel(),
                jaccard=ratio(shared, own[:, None] + own - shared).ravel(),
            )
            .fill_nan(None)
        )

    def sizes(self) -> pl.DataFrame:
        """Return each group's ideas, its distinct pairs, and those that no other group uses."""
        groups = self.groups
        return groups.names.to_frame().with_columns(
            **groups.size_columns(),
            pairs=np.bincount(self.group, minlength=len(groups)),
            unique_pairs=np.bincount(self.group[self.alone], minlength=len(groups)),
        )

    def _listed(self, kept: Flags, score: Floats, **columns: Floats) -> pl.DataFrame:
        at = np.flatnonzero(kept)
        at = at[np.lexsort((-score[at], self.group[at]))]
        at = at[ranks_within(self.group[at], score[at]) < _LISTED]
        table = {
            "group": self.groups.names.gather(self.group[at]),
            "phrase": self.terms.phrases(self.term[at], self.group[at], self.groups.index),
            "ideas": self.ideas[at],
        }
        return pl.DataFrame(table | {name: cells[at] for name, cells in columns.items()})


def compare(analysis: Analysis, by: Any) -> Comparison:
    """Return the themes, pairs and words that set the groups of a column apart.

    Each group is set against all the others, by Fisher's exact test, corrected for the number of
    tests. Several input files make a column ``source``.

    >>> import lla
    >>> texts = ["More bike lanes", "Paint the bike lanes", "Cut bus fares"]
    >>> analysis = lla.analyze({"text": texts, "side": ["needs", "plans", "needs"]})
    >>> compare(analysis, "side").matches.select("group", "other", "shared").row(1)
    ('needs', 'plans', 1)
    """
    groups = group_rows(active_rows(analysis), by)
    rows = groups.rows
    themes = contrasts(groups, rows.themes, rows.in_theme)
    if analysis.corpus.authors is not None:
        themes = themes.with_columns(authors=_count_authors(groups, analysis.corpus.authors))
    pairs = Usage(groups, pairs_of(rows).without(groups.column))
    return Comparison(
        by=groups.column,
        themes=themes,
        groups=pairs.sizes(),
        distinctive=pairs.distinctive(),
        words=Usage(groups, words_of(rows).without(groups.column)).distinctive(),
        matches=pairs.matches(),
        unique=pairs.unique(),
        gaps=_gap_table(themes),
        unconnected=_unconnected_table(pairs.terms),
        members=groups.members(),
        notes=(*groups.notes, *rows.notes(groups.column)),
    )


def contrasts(
    groups: GroupedRows, items: pl.DataFrame, held: csr_array, estimate: Floats | None = None
) -> pl.DataFrame:
    """Set each group's share of each item against the share among all the other groups.

    ``items`` names the columns of ``held``. The p-value is Fisher's, at effective sizes, with
    Holm's correction for the whole table. Where ``held`` is a model's guess, ``estimate`` has three
    tables of items by groups: the true sums of the survey weights and of the test weights, and
    the variance of their share over p(1 − p), which adds to 1 / the effective size.
    """
    rows = groups.rows
    ideas, people = (part.toarray().T for part in groups.count(held))
    if estimate is None:
        sums = [groups.sums(held, w).toarray().T for w in (rows.survey_weights, rows.test_weights)]
        estimate = np.array([*sums, np.zeros(ideas.shape)])
    weights, own, error = estimate
    share = ratio(weights, groups.weights)
    elsewhere = weights.sum(axis=1, keepdims=True) - weights
    others = ratio(elsewhere, groups.weights.sum() - groups.weights)
    bases, sizes = round_sums(groups.weight_sums[0]), groups.sizes / (1 + groups.sizes * error)
    low, high = share_interval([share, ratio(own, bases)], sizes)
    hits, size, holders, total = groups.against_rest(
        np.arange(len(groups)), own, own.sum(axis=1, keepdims=True), error
    )
    p_values = holm_by_group(fisher_test(hits, size, holders, total))
    # A campaign can lift a group's rows above the others while its weight stays below them.
    side = np.sign(share - others) * ((hits * total > holders * size) == (share > others))
    # One person is no pattern, however unlike all the others.
    side *= (people.sum(axis=1, keepdims=True) > 1) & (np.minimum(size, total - size) > 1)
    finding = np.select([(p_values < LEVEL) & (side == s) for s in (1, -1)], ["over", "under"], "")
    columns = {
        "ideas": ideas,
        "distinct_ideas": people,
        "share": share,
        "low": low,
        "high": high,
        "others_share": others,
        "lift": ratio(share, others),
        "p_value": p_values,
        "finding": finding,
    }
    return (
        items.join(groups.names.to_frame(), how="cross", maintain_order="left_right")
        .with_columns(**{name: pl.Series(cells.ravel()) for name, cells in columns.items()})
        .with_columns(pl.col("finding").cast(pl.String).replace("", None))
        .fill_nan(None)
    )


def _count_authors(groups: GroupedRows, authors: Ints) -> Ints:
    """Count the authors in each theme and group, in the order of `contrasts`.

    An idea with no author counts as a person of its own.
    """
    rows, author = groups.rows, authors[groups.rows.positions]
    author = np.where(author >= 0, author, len(authors) + np.arange(len(rows)))
    cell = (rows.theme * len(groups) + groups.index).astype(np.int64)
    people = np.unique((cell << 32 | author)[rows.theme >= 0])
    return np.bincount(people >> 32, minlength=len(rows.themes) * len(groups))


def _gap_table(themes: pl.DataFrame) -> pl.DataFrame:
    """Return the themes that a ``group`` lacks, with the group that raises each most surely."""
    leaders = (
        themes.sort(-pl.col("low").round(9), "group")
        .unique("theme", keep="first")
        .select("theme", raised_by="group", raised_ideas="ideas", raised_share="share")
    )
    return (
        themes.filter(pl.col("finding") == "under", pl.col("lift") <= _LACKING)
        .select("theme", "label", "group", "ideas", "share", "p_value")
        .join(leaders, "theme")
        .sort("p_value", "theme", "group")
    )


def _unconnected_table(pairs: Terms) -> pl.DataFrame:
    """Return the pairs of large themes that few ideas connect.

    An idea of theme A reaches theme B if it holds one of B's word pairs. If A's ideas reached
    out at random, out(A) · in(B) / (all − in(A)) of them would reach B. Both directions add up.
    """
    rows = pairs.rows
    analysis, count = rows.analysis, len(rows.themes)
    numbers = analysis.model.catalog["theme"].to_numpy()
    position = np.append(np.searchsorted(rows.themes["theme"].to_numpy(), numbers), -1)
    owner = position[own_pair_themes(analysis.model, analysis.corpus.pairs)]
    reached = (pairs.held @ indicator(owner, count)).sign()
    links = (
        Partition(rows, rows.theme + 1, count + 1).sums(reached, rows.idea_weights)[1:].toarray()
    )
    np.fill_diagonal(links, 0)
    incoming = links.sum(axis=0)
    expected = np.outer(np.nan_to_num(ratio(links.sum(axis=1), links.sum() - incoming)), incoming)
    large = np.sort(np.argsort(-group_sizes(rows.theme, count), kind="stable")[:_LARGE_THEMES])
    first, second = (large[side] for side in np.triu_indices(len(large), 1))
    seen, expected_links = ((both + both.T)[first, second] for both in (links, expected))
    other = rows.themes[second].select(other="theme", other_label="label")
    return (
        rows.themes[first]
        .hstack(other)
        .with_columns(ideas=seen, expected=expected_links, lift=ratio(seen, expected_links))
        .filter(pl.col("expected") >= _LEAST_EXPECTED, pl.col("lift") <= _APART)
        .sort(((pl.col("ideas") + 1) / pl.col("expected")).round(9), "theme", "other")
    )


def _against_others(row: dict) -> str:
    shares = f"{percent(row['share'])} against {percent(row['others_share'])}"
    return f"{quoted(row['label'])} ({shares})"
