"""The `Evaluation`: how well each score foretold an outcome, in figures and in words."""

from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl

from lla.analysis import Result
from lla.io.messages import counted, quoted

# With fewer ideas on one side than this, a bootstrap interval is too narrow to decide on.
_ENOUGH = 10


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """A row of ``metrics`` and a curve in ``gains`` for each score. See docs/ranking.md.

    ``chosen`` counts the ideas with a yes, and is None for an outcome that is a number.
    """

    title: ClassVar[str] = "Evaluation"
    outcome: str
    metrics: pl.DataFrame
    gains: pl.DataFrame
    chosen: int | None
    remarks: tuple[str, ...]

    @property
    def measure(self) -> str:
        """The column of ``metrics`` that ``low``, ``high`` and ``lead`` belong to."""
        return "correlation" if self.chosen is None else "auc"

    @property
    def verdict(self) -> str:
        """One sentence on whether the rank beats word count."""
        rank, chosen = self._row("rank"), self.chosen
        fewest = rank["ideas"] // 2 if chosen is None else min(chosen, rank["ideas"] - chosen)
        if fewest < _ENOUGH:
            return "There are too few outcomes to say whether the rank beats word count here."
        if rank["lead"] is None:
            return "The rank cannot be compared with word count here, as one of them never varies."
        lead = "{lead:+.3f} (95% interval {lead_low:+.3f} to {lead_high:+.3f})".format(**rank)
        if rank["lead_high"] < 0:
            return f"Word count beats the rank here: the difference is {lead}."
        if rank["lead_low"] <= 0:
            return f"The rank does not clearly beat word count here: the difference is {lead}."
        if rank["low"] <= (0 if chosen is None else 0.5):
            return f"The rank beats word count here, by {lead}, but it does not beat chance."
        return f"The rank beats word count here, by {lead}."

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"evaluation": self.metrics, "gains": self.gains}

    def summary(self) -> list[str]:
        rank, length = self._row("rank"), self._row("word_count")
        ideas = counted(rank["ideas"], "idea")
        if self.chosen is None:
            scope, measure, chance = f"is known for {ideas}", "rank correlation", 0.0
        else:
            scope, measure, chance = f"is yes for {self.chosen:,} of {ideas}", "AUC", 0.5
        found = "the total" if self.chosen is None else "the chosen ideas"
        return [
            f"The outcome {quoted(self.outcome)} {scope}.",
            *self.remarks,
            f"The {measure} is {self._figure(rank)} for the rank and {self._figure(length)} for "
            f"word count. Chance gives {chance:g}.",
            f"Reading the top tenth finds {rank['top_tenth']:.0%} of {found} by the rank, and "
            f"{length['top_tenth']:.0%} by word count.",
            *self._findings(chance),
            self.verdict,
        ]

    def _findings(self, chance: float) -> list[str]:
        found = self.metrics.filter("significant").sort(self.measure, "metric", descending=True)
        tests = counted(self.metrics["p_adjusted"].count(), "test")
        if found.is_empty():
            return [f"After correcting for {tests}, nothing differs from chance."]
        sides = {
            "better": found.filter(pl.col(self.measure) > chance),
            "worse": found.filter(pl.col(self.measure) < chance).reverse(),
        }
        return [
            f"After correcting for {tests}, these do {side} than chance: "
            + ", ".join(
                f"{name} ({value:.2f})" for name, value in rows["metric", self.measure].rows()
            )
            + "."
            for side, rows in sides.items()
            if len(rows)
        ]

    def _row(self, metric: str) -> dict[str, Any]:
        return self.metrics.row(by_predicate=pl.col("metric") == metric, named=True)

    def _figure(self, row: dict[str, Any]) -> str:
        if row[self.measure] is None or row["low"] is None:
            return "undefined"
        return f"{row[self.measure]:.2f} (95% interval {row['low']:.2f} to {row['high']:.2f})"
