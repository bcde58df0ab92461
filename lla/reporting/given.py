"""Check what a report is given: its further results, and its options that take lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from lla.analysis import Analysis, Result
from lla.errors import LlaError
from lla.io.messages import counted, quoted


@dataclass(frozen=True, eq=False, repr=False)
class ReadingList(Result):
    """The frame that `lla.shortlist` returns, and a sentence on the themes that it covers."""

    title = "Shortlist"
    entries: pl.DataFrame
    coverage: str

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"shortlist": self.entries}

    def summary(self) -> list[str]:
        return [
            f"A reading list of {counted(len(self.entries), 'idea')}, chosen to differ from each "
            "other. It is not a list of winners.",
            self.coverage,
        ]


def gather_results(analysis: Analysis, given: Iterable[object]) -> list[Result]:
    """Check the results, and put what the ranking learnt from a jury before them."""
    results = [_as_result(analysis, each) for each in given]
    learning = analysis.learning
    return results if learning is None or learning in results else [learning, *results]


def as_list(given: object, name: str, kinds: tuple[type, ...], wanted: str) -> list[Any]:
    """Return an option that takes one value or several as a list."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        values = list(given)
    else:
        values = [] if given is None else [given]
    if not all(isinstance(value, kinds) for value in values):
        raise LlaError(f"{name} is {quoted(given)}. Give {wanted}, or a list of them.")
    return values


def _as_result(analysis: Analysis, given: object) -> Result:
    if isinstance(given, Result):
        # Its findings may quote an idea that this analysis has set aside.
        if isinstance(ideas := getattr(given, "ideas", None), pl.DataFrame) and "id" in ideas:
            _check_ids(analysis, ideas["id"], given.title)
        return given
    if not isinstance(given, pl.DataFrame) or not {"id", "reason"} <= set(given.columns):
        raise LlaError(
            f"A report cannot show this {type(given).__name__}. Pass what lla.evaluate, "
            "shortlist, cross_impact, support, compare, trends or tone returned."
        )
    entries = given.with_columns(pl.col("id").cast(pl.String))
    _check_ids(analysis, entries["id"], ReadingList.title)
    from lla.ranking.reading_list import coverage

    return ReadingList(entries, coverage(analysis, entries["id"]))


def _check_ids(analysis: Analysis, ids: pl.Series, title: str) -> None:
    known = analysis.ideas["id"].filter(analysis.ideas["set_aside"].is_null())
    if len(strangers := ids.filter(~ids.cast(pl.String).is_in(known.implode()))):
        raise LlaError(
            f"The result {quoted(title)} holds the id {quoted(strangers[0])}, which this analysis "
            "lacks or has set aside. Make the result from the same analysis."
        )
