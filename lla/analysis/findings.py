"""What every further result has in common, and how a table prints."""

import re
from abc import ABC, abstractmethod
from html import escape
from typing import ClassVar

import polars as pl

# Control characters and direction overrides would let a user's text redraw a terminal.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
_SHOWN_ROWS = 20
_SHOWN_CHARACTERS = 70


class Result(ABC):
    """The answer to one further question. It prints itself, and gives a report its section."""

    title: ClassVar[str]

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
        return "\n".join([*lines, text_table(next(iter(self.tables().values())))])

    def _repr_html_(self) -> str:
        lines = [*self.summary(), *self.advice()]
        sentences = "".join(f"<p>{escape(line)}</p>" for line in lines)
        table = html_table(next(iter(self.tables().values())))
        return f"<h3>{escape(self.title)}</h3>{sentences}{table}"


def printable(text: str) -> str:
    r"""Return a user's text as one line that a terminal only shows.

    >>> printable("red\x1b[31m\nalert")
    'red [31m alert'
    """
    return re.sub(f"{_UNPRINTABLE}+", " ", text)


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
