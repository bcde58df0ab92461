"""`Result`, the form of every further answer, and how a table prints.

The `Learning` is defined here because an `Analysis` holds it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lla.arrays import Floats
from lla.messages import _UNPRINTABLE, counted, listed, printable, quoted

_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 70


# Trust starts at ¾, and falls below this only if the judgements speak against the fitted weights.
_TRUSTED = 0.6
_NAMED = 6


class Result(ABC):
    """The answer to one further question. It prints itself, and gives a report its section."""

    title: ClassVar[str]
    # False for a table that is the organisers' alone: a report writes only its file.
    in_page: ClassVar[bool] = True

    @abstractmethod
    def tables(self) -> dict[str, pl.DataFrame]:
        """Return the tables by the names of their CSV files, the main one first."""

    @abstractmethod
    def summary(self) -> list[str]:
        """Return the findings and their limits as a few plain sentences, for any reader."""

    def advice(self) -> list[str]:
        """Return what the analyst could do for a better result. No shared page holds it."""
        return []

    def __repr__(self) -> str:
        lines = map(printable, [self.title, *self.summary(), *self.advice()])
        return "\n".join([*lines, *map(text_table, [*self.tables().values()][:1])])

    def _repr_html_(self) -> str:
        lines = [*self.summary(), *self.advice()]
        sentences = "".join(f"<p>{escape(line)}</p>" for line in lines)
        table = "".join(map(html_table, [*self.tables().values()][:1]))
        return f"<h3>{escape(self.title)}</h3>{sentences}{table}"


def text_table(table: pl.DataFrame) -> str:
    """Return the ends of a table as plain text."""
    lists = pl.col(pl.List(pl.String)).list.join(", ")
    shown = table.with_columns(lists).with_columns(
        pl.col(pl.String).str.replace_all(f"{_UNPRINTABLE}+", " ")
    )
    with _display():
        return "\n".join(map(printable, str(shown).split("\n")))


def html_table(table: pl.DataFrame) -> str:
    """Return the ends of a table as HTML, with every cell escaped."""
    with _display():
        return table._repr_html_()


def _display() -> pl.Config:
    return pl.Config(
        tbl_rows=_SHOWN_ROWS,
        fmt_str_lengths=_SHOWN_CHARACTERS,
        float_precision=3,
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Learning(Result):
    """The evidence behind a learned rank. docs/jury.md describes the tables.

    ``trust``, from 0 to 1, is how far the order follows the fitted weights. ``judgement`` is each
    row's evened-out judgement, or NaN. ``out_of_fold`` is each row's merit as predicted without
    its own judgement. ``merit_sd`` is the posterior standard deviation of ``Analysis.merit``, which
    a file of format 1 lacks.
    """

    title: ClassVar[str] = "Learning from judgements"
    validation: pl.DataFrame
    words: pl.DataFrame
    judges: pl.DataFrame
    disagreements: pl.DataFrame
    suggestions: pl.DataFrame
    trust: float
    judgement: Floats
    out_of_fold: Floats
    merit_sd: Floats | None
    remarks: tuple[str, ...]

    @property
    def judged(self) -> int:
        """The number of judged ideas."""
        return int(np.isfinite(self.judgement).sum())

    @property
    def correlation(self) -> float | None:
        """The cross-validated rank correlation with the judgements, if there are enough."""
        return self.validation["correlation"][0]

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {
            "learning": self.validation,
            "learning_words": self.words,
            "judge_next": self.suggestions,
        }
        panel = {"judges": self.judges, "disagreements": self.disagreements}
        return tables | panel if len(self.judges) > 1 else tables

    def summary(self) -> list[str]:
        return [
            f"The rank was learned from {counted(self.judged, 'judged idea')}"
            + (
                ". An idea's merit weighs its marks and its text by how much each has shown."
                if len(self.judges) > 1
                else ", which keep the jury's order among themselves."
            ),
            *self.remarks,
            *self._accuracy(),
            *self._panel(),
        ]

    def advice(self) -> list[str]:
        lines = ["Mark some weak ideas as well as strong."] if self.trust == 0 else []
        if len(self.suggestions):
            lines.append(f"Judge next: {listed(self.suggestions['id'].to_list())}.")
        return lines

    def standing(self, idea: dict[str, Any], row: int) -> str:
        """Say what the rank of one row of ``ideas`` rests on."""
        source = f"an order learned from {counted(self.judged, 'judged idea')}"
        if self.merit_sd is not None and idea["marks"] and idea["merit_low"] is not None:
            merit, low, high = (
                f"{idea[name]:,.2f}" for name in ("merit", "merit_low", "merit_high")
            )
            marks = counted(idea["marks"], "mark")
            return f"{source}: from {marks}, its merit is {merit} (likely between {low} and {high})"
        if not np.isnan(self.judgement[row]):
            return f"{source}, among which its own marks place it"
        return f"{source}, which adjusts the default order for its wording and subject"

    def _accuracy(self) -> list[str]:
        if self.correlation is None:
            return ["They are too few to test, so the others stay close to the default order."]
        learned, default, length = self.validation.fill_null(0).rows(named=True)
        figure = (
            "From the text alone, on judged ideas that it had not seen, its agreement with the "
            "jury is "
            f"{learned['correlation']:.2f} (likely between {learned['low']:.2f} and "
            f"{learned['high']:.2f}), where 0 is chance and 1 is the very same order. The default "
            f"order has {default['correlation']:.2f}, and word count {length['correlation']:.2f}."
        )
        if self.trust < _TRUSTED:
            doubt = "The judgements show no clear pattern yet, so the others stay near the default "
            return [figure, doubt + "order, and the words for and against may be chance."]
        if learned["low"] <= 0:
            return [figure, "That may be chance, and so may the words for and against."]
        sides = [
            f"Words that count {side}: {', '.join(words.head(_NAMED))}."
            for side in ("for", "against")
            if len(words := self.words.filter(counts=side)["word"])
        ]
        return [figure, *sides]

    def _panel(self) -> list[str]:
        if len(self.judges) < 2:
            return []
        by_harshness = self.judges.with_columns(pl.col("harshness").fill_null(0)).sort("harshness")
        gap = by_harshness["harshness"][-1] - by_harshness["harshness"][0]
        mildest, harshest = (quoted(by_harshness["judge"][end]) for end in (0, -1))
        lines = [f"Each of the {len(self.judges)} judges' harshness and scale was evened out."]
        if round(gap, 2):
            lines[0] += f" {harshest} marks {gap:,.2f} lower than {mildest}."
        if len(compared := self.judges.drop_nulls("agreement").sort("agreement")):
            judge, agreement = compared["judge", "agreement"].row(0)
            # Of two judges, neither is the odd one out.
            who = f"The judge who agrees least with the rest, {quoted(judge)}, has"
            lines.append(
                f"{who if len(self.judges) > 2 else 'The two judges have'} an agreement of "
                f"{agreement:.2f}, where 0 is chance and 1 is the very same order. "
                "It rests on the ideas that several read, and is low if those are close in merit."
            )
        if len(self.disagreements):
            ids = listed(self.disagreements["id"][:3].to_list())
            lines.append(f"The ideas on which they disagree most: {ids}.")
        return lines
