"""What groups share and what they keep to themselves, in pairs and words."""

import numpy as np
import polars as pl

from lla.analysis.uncertainty import LEVEL, fisher_p
from lla.graph.grouping import ranks_within
from lla.lenses.grouping.groups import Groups
from lla.lenses.significance import ratio
from lla.lenses.terms import Terms
from lla.text.ragged import Flags
from lla.text.vectors import Floats

# A term that fewer ideas hold is not tested, and so adds nothing to the correction.
_LEAST_TESTED = 4
# In a large corpus, a slight leaning is significant without being anyone's own. The bar is on
# the odds, as a word that half of the others use could never be used twice as often.
_LEAST_ODDS = 2
# No one reads further down a group's list.
_LISTED = 50


class Usage:
    """How many ideas and voices of each group hold each term."""

    def __init__(self, groups: Groups, terms: Terms) -> None:
        self.groups, self.terms = groups, terms
        self.used, voices = groups.voices.count(groups.index, len(groups), terms.held)
        self.used.sort_indices()
        voices.sort_indices()
        self.group, self.term = self.used.tocoo().coords
        self.ideas, self.hits = self.used.data, voices.data
        self.alone = np.bincount(self.term)[self.term] == 1

    def distinctive(self) -> pl.DataFrame:
        """Return the terms that a group surely uses more than the others, at twice the odds.

        The p-value is Fisher's, one-sided, times the number of groups and of terms tested.
        """
        groups, total = self.groups, self.groups.sizes.sum()
        holders = np.bincount(self.term, self.hits).round(6)
        tests = np.count_nonzero(holders >= _LEAST_TESTED) * len(groups)
        size, holders = groups.sizes[self.group], holders[self.term]
        rest = holders - self.hits
        leaning = self.hits * (total - size - rest) >= _LEAST_ODDS * rest * (size - self.hits)
        at = leaning & (holders >= _LEAST_TESTED) & (self.hits > 1)
        p_values = np.ones(len(at))
        p_values[at] = tests * fisher_p(self.hits[at], size[at], holders[at], total)
        rows = groups.ideas[self.group]
        elsewhere = np.bincount(self.term, self.ideas)[self.term] - self.ideas
        others = elsewhere / (groups.ideas.sum() - rows)
        return self._listed(
            # A campaign in another group can turn the plain count round.
            (p_values < LEVEL) & (self.ideas / rows > others),
            -p_values,
            share=self.ideas / rows,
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
            ideas=groups.ideas,
            distinct_ideas=groups.sizes,
            pairs=np.bincount(self.group, minlength=len(groups)),
            unique_pairs=np.bincount(self.group[self.alone], minlength=len(groups)),
        )

    def _listed(self, kept: Flags, merit: Floats, **columns: Floats) -> pl.DataFrame:
        at = np.flatnonzero(kept)
        at = at[np.lexsort((-merit[at], self.group[at]))]
        at = at[ranks_within(self.group[at], merit[at]) < _LISTED]
        table = {
            "group": self.groups.names.gather(self.group[at]),
            "phrase": self.terms.phrases(self.term[at], self.group[at], self.groups.index),
            "ideas": self.ideas[at],
        }
        return pl.DataFrame(table | {name: cells[at] for name, cells in columns.items()})
