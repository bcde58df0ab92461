"""`compare`: who says it?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from lla.analysis import Analysis, Result
from lla.io.messages import counted, quoted
from lla.lenses.grouping.gaps import gap_table, unconnected_table
from lla.lenses.grouping.groups import contrasts, count_authors, read_groups
from lla.lenses.grouping.overlap import Usage
from lla.lenses.sentences import NAMED, joined, percent
from lla.lenses.terms import pairs_of, words_of
from lla.lenses.voices import voices_of

# The summary has a sentence for each of this many groups, the largest first.
_TOLD_GROUPS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """How the groups in the column ``by`` differ. docs/groups.md describes the tables."""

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
        phrases = self.distinctive.filter(own)["phrase"].head(NAMED).to_list()
        words = self.words.filter(own)["phrase"].head(2 * NAMED)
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


def _against_others(row: dict) -> str:
    shares = f"{percent(row['share'])} against {percent(row['others_share'])}"
    alone = ", all by one author" if row["finding"] == "over" and row.get("authors") == 1 else ""
    return f"{quoted(row['label'])} ({shares}{alone})"


def compare(analysis: Analysis, by: str) -> Comparison:
    """Return the themes, pairs and words that set the groups of a column apart.

    Each group is set against all the others, by Fisher's exact test, corrected for the number of
    tests. Several input files make a column ``source``.

    >>> import lla
    >>> texts = ["More bike lanes", "Paint the bike lanes", "Cut bus fares"]
    >>> analysis = lla.analyze({"text": texts, "side": ["needs", "plans", "needs"]})
    >>> compare(analysis, "side").matches.select("group", "other", "shared").row(1)
    ('needs', 'plans', 1)
    """
    groups = read_groups(voices_of(analysis), by)
    voices = groups.voices
    themes = contrasts(groups, voices.themes, voices.in_theme)
    if analysis.options.author is not None:
        themes = themes.with_columns(authors=count_authors(groups, analysis.options.author))
    pairs = Usage(groups, pairs_of(voices).without(groups.column))
    return Comparison(
        by=groups.column,
        themes=themes,
        groups=pairs.sizes(),
        distinctive=pairs.distinctive(),
        words=Usage(groups, words_of(voices).without(groups.column)).distinctive(),
        matches=pairs.matches(),
        unique=pairs.unique(),
        gaps=gap_table(themes),
        unconnected=unconnected_table(pairs.terms),
        notes=(*groups.notes, *voices.notes(groups.column)),
    )
