"""Precision and recall of the strong impacts against a reference matrix."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from lla.analysis import Result
from lla.bridge.events import find_event, first_column
from lla.errors import LlaError
from lla.io import as_numbers, read_table
from lla.io.cells import as_text
from lla.io.messages import about, counted, quoted

_PAIR = ("given", "event")


@dataclass(frozen=True, eq=False, repr=False)
class ImpactAccuracy(Result):
    """The confusion matrix of Thorleuchter and Van den Poel (2013), Table 4.

    ``cells`` has ``given``, ``event``, ``probability``, ``reference`` and ``outcome``.
    """

    title: ClassVar[str] = "Strong impacts against the reference"
    cells: pl.DataFrame
    hits: int
    false_alarms: int
    misses: int

    @property
    def precision(self) -> float | None:
        """hits / (hits + false alarms), or None if no impact is strong."""
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> float | None:
        """hits / (hits + misses), or None if no impact of the reference is strong."""
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def baseline(self) -> float | None:
        """The precision of guessing: the share of the reference's impacts that are strong."""
        return _ratio(self.hits + self.misses, len(self.cells))

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"impact_accuracy": self.cells}

    def summary(self) -> list[str]:
        precision, recall, baseline = (
            "undefined" if each is None else f"{each:.0%}"
            for each in (self.precision, self.recall, self.baseline)
        )
        return [
            f"Precision is {precision} and recall is {recall} over "
            f"{counted(len(self.cells), 'impact')} (hits: {self.hits}, false alarms: "
            f"{self.false_alarms}, misses: {self.misses}). Guessing has a precision of {baseline}."
        ]


def judge_impacts(
    impacts: pl.DataFrame, names: list[str], reference: Any, threshold: float
) -> ImpactAccuracy:
    """Compare the cells that the reference fills. An impact without a probability is not strong."""
    with about("In the reference"):
        theirs = _read_reference(read_table(reference), names)
    cells = impacts.join(theirs, _PAIR, maintain_order="left")
    if cells.is_empty():
        raise LlaError("The reference has no value for two different events. Fill in its cells.")
    ours, truth = pl.col("strong"), pl.col("reference") > threshold
    outcome = (
        pl.when(ours & truth)
        .then(pl.lit("hit"))
        .when(ours)
        .then(pl.lit("false alarm"))
        .when(truth)
        .then(pl.lit("miss"))
        .otherwise(pl.lit("neither"))
    )
    cells = cells.select(*_PAIR, "probability", "reference", outcome=outcome)
    tallies = (int((cells["outcome"] == each).sum()) for each in ("hit", "false alarm", "miss"))
    return ImpactAccuracy(cells, *tallies)


def _read_reference(table: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Read a list of cells, or a matrix with the given event in its first column."""
    wanted = [("given",), ("event",), ("probability", "impact", "strong")]
    columns = [first_column(table, each) for each in wanted]
    if None in columns:
        if table.width < 2:
            raise LlaError("There is no matrix. Give the columns given, event and probability.")
        texts = pl.DataFrame([as_text(each).alias(str(j)) for j, each in enumerate(table)])
        headers = {str(j): name for j, name in enumerate(table.columns)}
        table = texts.unpivot(index="0").with_columns(pl.col("variable").replace(headers))
    else:
        table = table.select(columns)
    given, event, value = table.get_columns()
    cells = pl.DataFrame(
        {
            "given": _spelled(given, names),
            "event": _spelled(event, names),
            "reference": as_numbers(value),
        }
    ).filter(pl.col("given") != pl.col("event"), pl.col("reference").is_not_null())
    for fault, remedy in (
        (~pl.col("reference").is_between(0, 1), "is not from 0 to 1. Give a probability"),
        (pl.struct(_PAIR).is_duplicated(), "is given twice. Keep one"),
    ):
        for first, second, _ in cells.filter(fault).head(1).rows():
            raise LlaError(f"The impact of {quoted(first)} on {quoted(second)} {remedy}.")
    return cells


def _spelled(cells: pl.Series, names: list[str]) -> pl.Series:
    texts = as_text(cells).fill_null("")
    spelled = {each: names[find_event(names, each)] for each in texts.unique(maintain_order=True)}
    return texts.replace(spelled)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
