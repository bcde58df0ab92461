"""The rows that a lens counts, and how much each one weighs in a test."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from lla.analysis import Analysis
from lla.analysis.result import check_analysis
from lla.errors import LlaError
from lla.graph.grouping import indicator
from lla.io.messages import counted, quoted
from lla.text.ragged import Flags, Ints, look_up
from lla.text.vectors import Floats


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
        return self.analysis.crowd.leader[self.rows]

    @cached_property
    def weight(self) -> Floats:
        """`Parsed.weight`, with a campaign's one voice spread over these rows alone."""
        person = self.analysis.crowd.parsed.person[self.rows]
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
