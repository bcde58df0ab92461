"""The sections on how well the rank does, and on what it learned from a jury."""

from typing import TYPE_CHECKING

import polars as pl

from lla.reporting.privacy import Privacy
from lla.reporting.sections.blocks import Section, block, ideas_block, table_block

if TYPE_CHECKING:
    from lla.analysis.learned.result import Learning
    from lla.ranking.evaluation import Evaluation

_TESTS = {
    "auc": "pairs in the right order",
    "correlation": "agreement",
    "mean_yes": "mean, chosen",
    "mean_no": "mean, others",
    "effect_size": "effect size",
    "top_tenth": "found in top tenth",
    "p_adjusted": "corrected p",
    "significant": "beyond chance",
}
_FORMATS = {
    "pairs in the right order": "percent",
    "found in top tenth": "percent",
    "corrected p": "chance",
    "effect size": "fixed",
}
_ORDERS = {"learned": "Learned order", "default": "Default order", "word_count": "Word count"}


def evaluation_section(result: "Evaluation", privacy: Privacy) -> Section:
    """Show the gains chart beside each score's figure, and then the tests."""
    from lla.ranking.evaluation import score_name

    result = result.beside(privacy.analysis)
    metrics = result.metrics.filter(~pl.col("metric").is_in(privacy.author_names))
    name = (
        pl.col("metric")
        .replace({each: score_name(each) for each in metrics["metric"]})
        .alias("name")
    )
    leading = ["rank", "word_count"]
    order = [*leading, *(metric for metric in metrics["metric"] if metric not in leading)]
    lines = [
        {
            "name": score_name(metric),
            "points": result.gains.filter(metric=metric)
            .select("share_read", pl.col("share_found").round(4))
            .rows(),
        }
        for metric in order
    ]
    binary = result.chosen is not None
    found = "the chosen ideas" if binary else "the total"
    gains = block(
        "curves",
        "Gains",
        f"The share of {found} that a reader finds, going down each order.",
        lines=lines,
        shown=len(leading),
        x="Share of the ideas read",
        y="Share found",
        shares=True,
        half=True,
    )
    meaning = (
        "How often a chosen idea comes before one that was not chosen. Guessing gives 50%."
        if binary
        else "How well the order agrees with the outcome, from −1 to 1. Guessing gives 0."
    )
    figures = metrics.drop_nulls(result.measure).sort(result.measure, "metric", descending=True)
    ranges = block(
        "ranges",
        "Each score against the outcome",
        f"{meaning} The line is the 95% interval.",
        items=figures.select(name, "low", "high", value=result.measure, sure="significant"),
        baseline=0.5 if binary else 0,
        format="percent" if binary else "fixed",
        half=True,
    )
    columns = [pl.col(old).alias(new) for old, new in _TESTS.items() if old in metrics.columns]
    note = "The p-values are corrected for the number of tests. Below 0.05, chance is unlikely."
    tests = table_block(
        "Tests", metrics.select(name.alias("score"), *columns), note, formats=_FORMATS
    )
    return Section(result.title, result.summary(), [gains, ranges, tests])


def learning_section(result: "Learning", privacy: Privacy) -> Section:
    """Show how well the learned order predicts the jury, its words, and what to judge next."""
    orders = result.validation.drop_nulls("correlation")
    sides = [
        {"name": side, "phrases": words["word", "ideas"].rows()}
        for side in ("for", "against")
        if len(words := result.words.filter(counts=side))
    ]
    blocks = [
        block(
            "ranges",
            "Agreement with the jury",
            "On judged ideas that the order had not seen: 0 is chance, and 1 the very same order. "
            "The line is the 95% interval.",
            items=orders.select(
                "low", "high", name=pl.col("order").replace(_ORDERS), value="correlation"
            ),
            baseline=0,
            format="fixed",
        ),
        block("phrases", "Words that count", "With the judged ideas that use each.", items=sides),
    ]
    if len(result.suggestions):
        note = "They rank high, and are unlike the ideas judged so far."
        blocks.append(ideas_block("Judge next", result.suggestions["id"], note))
    if len(result.judges) > 1:
        blocks.append(table_block("The judges", result.judges))
        blocks.append(table_block("Where they disagree most", result.disagreements))
    return Section(result.title, result.summary(), blocks, tab="Jury")
