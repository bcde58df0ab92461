"""What every reader is told, and what it returns."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl


@dataclass(frozen=True)
class Hints:
    """What the user said about a file. `columns` are names that its header should hold.

    `ideas` is false for a table that goes with the ideas, such as a list of events.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    ideas: bool = False


@dataclass
class Table:
    """One source's rows, and what was learnt on the way.

    `questions` gives the wording behind a survey's short column names, such as Q1.
    `header_in_doubt` says that the column names could as well be a first row of data.
    """

    frame: pl.DataFrame
    notes: list[str] = field(default_factory=list)
    questions: dict[str, str] = field(default_factory=dict)
    paths: tuple[Path, ...] = ()
    name: str = ""
    header_in_doubt: bool = False
