"""`standings`: each idea's chance of being among the winners, and how settled the cut is.

With the cut c at which Σ Φ((merit − c) / sd) is the number of winners, an idea's chance is its
own term of that sum.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
from scipy.special import ndtr

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import MERIT_COLUMNS, check_count
from lla.analysis.result import Result
from lla.arrays import ranks_within
from lla.messages import counted
from lla.ranking.learn import learn
from lla.ranking.merit import cut_of
from lla.ranking.rounds import best_copies, idea_numbers, round_column, row_rounds

# A call is close if it has at least this chance of being wrong.
_CLOSE = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Standings(Result):
    """One of each copy group in ``ideas``, best first, for ``winners`` places in each round."""

    title: ClassVar[str] = "Standings"
    ideas: pl.DataFrame
    winners: int

    @property
    def close_calls(self) -> pl.DataFrame:
        """The ideas that may well be on the wrong side of the cut."""
        return self.ideas.filter("close_call")

    @property
    def settled(self) -> float:
        """The share of the leading ideas that are expected to stay ahead if all were known."""
        return float(self.ideas.filter("leading")["chance"].to_numpy().mean())

    @property
    def unread(self) -> int:
        """The number of different ideas that have no mark."""
        return int((self.ideas["marks"] == 0).sum())

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"standings": self.ideas}

    def summary(self) -> list[str]:
        leading = int(self.ideas["leading"].sum())
        lines = [
            f"The cut is {self.settled:.0%} settled: of the {counted(leading, 'leading idea')}, "
            f"about {self.settled * leading:,.0f} would stay ahead if every merit were known.",
            f"Close calls, with at least a {_CLOSE:.0%} chance of being on the wrong side of it: "
            f"{len(self.close_calls):,}.",
        ]
        unread = f"Nobody has read {self.unread:,} of the {counted(len(self.ideas), 'idea')}."
        return [*lines, unread] if self.unread else lines


def standings(analysis: Analysis, winners: int = 30) -> Standings:
    """Say how surely each idea is among the best ``winners`` of its round. See docs/jury.md.

    >>> import lla
    >>> taught = lla.learn(lla.analyze(["More bike lanes", "Free buses", "Plant trees"]), [2, 1, 5])
    >>> standings(taught, 1).ideas["id", "leading"].rows()
    [('3', True), ('1', False), ('2', False)]
    """
    winners, learning = check_count(winners, "winners"), check_analysis(analysis).learning
    if learning is None or learning.merit_sd is None:
        return standings(learn(analysis), winners)
    rows = best_copies(analysis, idea_numbers(analysis))
    mean, sd, rounds = analysis.merit[rows], learning.merit_sd[rows], row_rounds(analysis)[rows]
    chance = ndtr((mean - cut_of(mean, sd, rounds, winners)) / sd).round(4)
    chance[np.bincount(rounds)[rounds] <= winners] = 1
    place = ranks_within(rounds, mean)
    leading = place < winners
    table = analysis.ideas["id", "text", "rank", *MERIT_COLUMNS].with_columns(
        round_column(analysis)
    )
    table = table[rows].with_columns(
        chance=chance, leading=leading, close_call=np.where(leading, 1 - chance, chance) >= _CLOSE
    )
    return Standings(table[np.lexsort((place, rounds))], winners)
