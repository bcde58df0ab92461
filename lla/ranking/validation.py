"""`evaluate`: test every score against what really happened to the ideas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.analysis.result import check_analysis
from lla.analysis.tables.ideas import ranks
from lla.analysis.uncertainty import LEVEL, holm
from lla.errors import LlaError
from lla.io.messages import counted, quoted
from lla.ranking.concordance import Bootstrap, Estimate, auc, rank_p_value, spearman
from lla.ranking.evaluation import Evaluation
from lla.ranking.gains import SHARES_READ, STEPS, gains_curve
from lla.ranking.outcomes import Outcome, read_outcome
from lla.ranking.places import places_of
from lla.ranking.sample import Sample, read_numbers
from lla.ranking.welch import compare_means
from lla.text.vectors import Floats

SCORES = (
    *("mixed_value", "authority", "expertise", "novelty"),
    *("value", "popular", "emerging", "anomalous"),
)
_SECONDS_A_DAY = 86_400


def evaluate(analysis: Analysis, outcome: Any, *, columns: str | Sequence[str] = ()) -> Evaluation:
    """Test the rank, each score, word count, posting time and ``columns`` against an outcome.

    ``outcome`` is a column, or one value a row. One with two values is yes or no, and gets the
    paper's comparison of means and the AUC. Any other gets Spearman's ρ. See docs/ranking.md.

    >>> import lla
    >>> analysis = lla.analyze(["Trees", "More buses", "Safe bike lanes", "Fix all the old roads"])
    >>> evaluate(analysis, [0, 1, 0, 1]).metrics.filter(metric="word_count")["auc"].item()
    0.75
    """
    truth = read_outcome(check_analysis(analysis), outcome)
    boot = Bootstrap(truth.sample, analysis.options.seed)
    metrics = _metrics(analysis, columns, truth)
    measured = {name: _measure(*metric, truth, boot) for name, metric in metrics.items()}
    baseline, rows = measured["word_count"][1], []
    for name, (figures, estimate, _) in measured.items():
        row = {"metric": name, **figures}
        if figures["ideas"] == len(truth.sample):
            lead = estimate - baseline
            row["lead"], (row["lead_low"], row["lead_high"]) = lead.value, lead.interval()
        rows.append(row)
    table = pl.DataFrame(rows)
    # Welch's test alone finds too much when a score is skewed and few ideas are chosen.
    p_values = table.select(pl.selectors.ends_with("p_value")).to_numpy().max(axis=1)
    table = table.with_columns(p_adjusted=holm(p_values)).fill_nan(None)
    # The tests take copies for independent ideas, which the intervals do not.
    clear = ~pl.lit(0.0 if truth.chosen is None else 0.5).is_between("low", "high")
    table = table.with_columns(
        significant=(clear & (pl.col("p_adjusted") < LEVEL)).fill_null(False)
    )
    gains = pl.concat(
        pl.DataFrame({"metric": name, "share_read": SHARES_READ, "share_found": curve})
        for name, (_, _, curve) in measured.items()
    )
    learned = analysis.learning is not None
    return Evaluation(truth.name, table, gains, truth.chosen, truth.remarks, learned)


def _metrics(analysis: Analysis, columns: Any, truth: Outcome) -> dict[str, tuple[Floats, int]]:
    """Return each metric's values, and 1 if its highest are read first or else −1."""
    merit = analysis.merit if analysis.learning is None else analysis.learning.blind_merit
    metrics = {"rank": (ranks(merit, analysis.rounds)["rank"].to_numpy(), -1)}
    metrics |= {name: (analysis.ideas[name].to_numpy(), 1) for name in SCORES}
    metrics["word_count"] = (analysis.crowd.parsed.tokens.lengths, 1)
    names = [columns] if isinstance(columns, str) else columns or []
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise LlaError("columns must be the name of a numeric column, or a list of such names.")
    extra = {}
    if analysis.dates is not None:
        days = analysis.dates.dt.epoch("s").to_numpy() / _SECONDS_A_DAY
        first = np.fmin.reduce(days[analysis.crowd.leader >= 0])
        extra[str(analysis.options.date)] = (days - first, -1)
    for name in names:
        if (found := analysis.column(name).name) not in (*extra, truth.name):
            extra[found] = (read_numbers(analysis, name, "columns")[found], 1)
            if not _comparable(extra[found][0], truth):
                raise LlaError(
                    f"Column {quoted(found)} has no numbers for ideas with different outcomes "
                    f"(it is empty in {counted(analysis.column(name).null_count(), 'row')}). "
                    "Fill it in, or leave it out."
                )
    for name, metric in extra.items():
        if name in analysis.options.columns and _comparable(metric[0], truth):
            carried = analysis.options.columns[name]
            metrics[f"input_{carried}" if carried in metrics else carried] = metric
    return metrics


def _comparable(values: Floats, truth: Outcome) -> Sample:
    """Return the rows that have the metric, in rounds where the outcome then still varies."""
    sample = truth.sample
    if (known := ~np.isnan(values[sample.rows])).all():
        return sample
    sample = sample.take(known)
    return sample.take(places_of(truth.values[sample.rows], sample.rounds).varied)


def _measure(
    values: Floats, sign: int, truth: Outcome, boot: Bootstrap
) -> tuple[dict[str, Any], Estimate, Floats]:
    """Return one metric's figures, its AUC or ρ, and its gains curve."""
    sample, outcome_places = _comparable(values, truth), truth.places
    score, outcome = sign * values[sample.rows].astype(float), truth.values[sample.rows]
    if sample is not truth.sample:
        boot, outcome_places = Bootstrap(sample, 0), places_of(outcome, sample.rounds)
    places = places_of(score, sample.rounds)
    curve, p_value = (
        gains_curve(places, outcome),
        rank_p_value(places, outcome_places, sample.rounds),
    )
    figures: dict[str, Any]
    if truth.chosen is None:
        estimate = spearman(places, outcome_places, boot)
        low, high = estimate.interval()
        figures = {"correlation": estimate.value, "low": low, "high": high, "p_value": p_value}
    else:
        estimate = auc(score, places, outcome > 0, sample.rounds, boot)
        low, high = estimate.interval(lowest=0)
        means = compare_means(score, outcome > 0, sample.rounds)
        means |= {name: sign * means[name] for name in ("mean_yes", "mean_no")}
        figures = {
            "auc": estimate.value,
            "low": low,
            "high": high,
            **means,
            "rank_p_value": p_value,
        }
    figures |= {
        "top_tenth": curve[STEPS // 10],
        "ideas": len(sample),
        "read_first": "highest" if sign > 0 else "lowest",
    }
    return figures, estimate, curve
