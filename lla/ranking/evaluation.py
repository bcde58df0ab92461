"""The `Evaluation`: how well each score foretold an outcome, in figures and in words."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import polars as pl

from lla.analysis import Analysis, Result
from lla.io.messages import counted, quoted

# With fewer ideas on one side than this, a bootstrap interval is too narrow to decide on.
_ENOUGH = 10
# On the scale of ρ, and of 2·AUC − 1. Below the first, an order puts at most four pairs in seven
# the right way round. The second is the usual bar of an AUC of 0.7.
_SLIGHT, _CLEAR = 0.15, 0.4
_NAMES = {
    "mixed_value": "mixed value",
    "word_count": "word count",
    "value": "the paper's value",
    **{name: f"{name} word pairs" for name in ("popular", "emerging", "anomalous")},
}
_NOT_SHOWN = (
    "This tests the default order, from the wording alone. It is not the order shown, which was "
    "learned from the judges' marks."
)


def score_name(metric: str) -> str:
    """Return what a reader calls a score.

    >>> score_name("popular"), score_name("votes_for")
    ('popular word pairs', 'votes for')
    """
    return _NAMES.get(metric, metric.replace("_", " "))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A row of ``metrics`` and a curve in ``gains`` for each score. See docs/ranking.md.

    ``chosen`` counts the ideas with a yes, and is None for an outcome that is a number.
    ``learned`` says whether the rank that was tested came from `learn`.
    """

    title: ClassVar[str] = "Evaluation"
    outcome: str
    metrics: pl.DataFrame
    gains: pl.DataFrame
    chosen: int | None
    remarks: tuple[str, ...]
    learned: bool = False

    @property
    def measure(self) -> str:
        """The column of ``metrics`` that ``low``, ``high`` and ``lead`` belong to."""
        return "correlation" if self.chosen is None else "auc"

    @property
    def verdict(self) -> str:
        """One sentence on whether the rank beats word count."""
        rank, order = self._row("rank"), self._order
        if self._too_few:
            return f"There are too few outcomes to say whether the {order} beats word count here."
        if rank["lead"] is None:
            return f"The {order} cannot be compared with word count here, as one never varies."
        if rank["lead_high"] < 0:
            return f"Word count beats the {order} here: reading the longest first does better."
        if rank["lead_low"] <= 0:
            return f"The {order} does not clearly beat word count here (reading the longest first)."
        beats = f"The {order} beats word count here"
        if rank["low"] <= self._chance:
            return f"{beats}, but it does not beat chance."
        if self._strength < _SLIGHT:
            return f"{beats}, but is too close to chance to choose ideas by."
        if rank["top_tenth"] < self._row("word_count")["top_tenth"]:
            return f"{beats} over the whole list, but not in the top tenth."
        return f"{beats}: it does better than reading the longest first."

    def beside(self, analysis: Analysis) -> "Evaluation":
        """Return the evaluation as shown with an analysis, whose order may be another."""
        if analysis.learning is None or self.learned or _NOT_SHOWN in self.remarks:
            return self
        return replace(self, remarks=(_NOT_SHOWN, *self.remarks))

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"evaluation": self.metrics, "gains": self.gains}

    def summary(self) -> list[str]:
        ideas = counted(self._row("rank")["ideas"], "idea")
        known = "known for" if self.chosen is None else f"yes for {self.chosen:,} of"
        return [
            self._headline(),
            *self.remarks,
            f"The outcome {quoted(self.outcome)} is {known} {ideas}.",
            *self._findings(),
            self.verdict,
        ]

    @property
    def _order(self) -> str:
        return "default order" if _NOT_SHOWN in self.remarks else "rank"

    @property
    def _chance(self) -> float:
        return 0.0 if self.chosen is None else 0.5

    @property
    def _strength(self) -> float:
        return (self._row("rank")[self.measure] - self._chance) / (1 - self._chance)

    @property
    def _too_few(self) -> bool:
        ideas, chosen = self._row("rank")["ideas"], self.chosen
        return (ideas // 2 if chosen is None else min(chosen, ideas - chosen)) < _ENOUGH

    def _headline(self) -> str:
        """Set the rank against chance, which matters more than any rival."""
        rank, length = self._row("rank"), self._row("word_count")
        order = f"the {self._order}"
        if self._too_few:
            return f"There are too few outcomes to say whether {order} is better than chance."
        if rank["low"] is None or rank["low"] <= self._chance <= rank["high"]:
            how = "not clearly better"
        elif rank["high"] < self._chance:
            how = "worse"
        elif self._strength < _SLIGHT:
            how = "hardly better"
        else:
            how = "somewhat better" if self._strength < _CLEAR else "much better"
        found = "the outcome's total" if self.chosen is None else "the chosen ideas"
        return (
            f"{order.capitalize()} is {how} than chance at foretelling the outcome. Reading its "
            f"top tenth finds {rank['top_tenth']:.0%} of {found}, where chance finds 10% and "
            f"word count {length['top_tenth']:.0%}."
        )

    def _findings(self) -> list[str]:
        if self._too_few:
            return []
        strength = (pl.col(self.measure) - self._chance) / (1 - self._chance)
        found = self.metrics.filter("significant").sort(-strength.abs(), "metric")
        if found.is_empty():
            return ["No score foretells the outcome by more than chance could explain."]
        sides = {
            "better than chance": strength >= _SLIGHT,
            "only slightly better than chance": strength.is_between(0, _SLIGHT, "none"),
            "worse than chance": strength < 0,
        }
        return [
            f"Scores that do {side}: {', '.join(map(score_name, names))}."
            for side, kept in sides.items()
            if len(names := found.filter(kept)["metric"].replace("rank", self._order))
        ]

    def _row(self, metric: str) -> dict[str, Any]:
        return self.metrics.row(by_predicate=pl.col("metric") == metric, named=True)
