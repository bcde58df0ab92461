"""`evaluate`: test every score against what really happened to the ideas.

A yes-or-no outcome gets the AUC, and the Welch's t-test of Zhao, Zhou and Bellonio (2018, Table 3).
Any other gets Spearman's ρ. Both get a cumulative gains curve, a cluster bootstrap over groups of
much-alike texts, and Holm's correction. Every statistic is stratified by round, and with one round
it is the textbook one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_columns
from lla.analysis.result import Result
from lla.analysis.tables import ranks
from lla.arrays import Flags, Floats, Ints
from lla.errors import LlaError
from lla.messages import counted, quoted
from lla.ranking.outcomes import Outcome, read_numbers, read_outcome
from lla.ranking.rounds import RoundRanks, Sample, rank_in_rounds
from lla.stats import LEVEL, correlation_p, holm, welch_test

_DRAWS = 2000
# Beyond this many copy groups, they are drawn in random lots. A sum varies just as much that way.
_LOTS = 1000
STEPS = 100
SHARES_READ = np.arange(STEPS + 1) / STEPS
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
SCORES = (
    *("mixed_value", "authority", "expertise", "novelty"),
    *("value", "popular", "emerging", "anomalous"),
)
_SECONDS_A_DAY = 86_400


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


def score_name(metric: str) -> str:
    """Return what a reader calls a score.

    >>> score_name("popular"), score_name("votes_for")
    ('popular word pairs', 'votes for')
    """
    return _NAMES.get(metric, metric.replace("_", " "))


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure, NaN if it is undefined, and its value in each bootstrap draw."""

    value: float
    draws: Floats

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.draws - other.draws)

    def interval(self, lowest: float = -1) -> tuple[float, float]:
        """Return the middle 95% of the draws."""
        draws = self.draws[np.isfinite(self.draws)]
        if len(draws) == 0:
            return np.nan, np.nan
        low, high = np.quantile(draws, [LEVEL / 2, 1 - LEVEL / 2]).clip(lowest, 1)
        return float(low), float(high)


class Bootstrap:
    """Draws of whole copy groups with replacement. All figures share them, so they subtract."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.lot = sample.groups % _LOTS
        lots = int(self.lot.max()) + 1
        drawn = np.random.default_rng(seed).integers(lots, size=(_DRAWS, lots))
        drawn += lots * np.arange(_DRAWS)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        self.times = np.vstack([np.ones(lots), times])

    def sums(self, *terms: np.ndarray) -> Floats:
        """Return a row for each term: its sum over the sample itself, and then over each draw."""
        by_lot = np.array([np.bincount(self.lot, term) for term in terms])
        return np.einsum("tl,dl->td", by_lot, self.times)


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
    merit = analysis.merit if analysis.learning is None else analysis.learning.out_of_fold
    metrics = {"rank": (ranks(merit, analysis.rounds)["rank"].to_numpy(), -1)}
    metrics |= {name: (analysis.ideas[name].to_numpy(), 1) for name in SCORES}
    metrics["word_count"] = (analysis.corpus.tokens.lengths, 1)
    extra = {}
    if analysis.dates is not None:
        days = analysis.dates.dt.epoch("s").to_numpy() / _SECONDS_A_DAY
        first = np.fmin.reduce(days[analysis.corpus.active])
        extra[str(analysis.options.date)] = (days - first, -1)
    for name in check_columns(columns, "columns"):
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
    return sample.take(rank_in_rounds(truth.values[sample.rows], sample.rounds).varied)


def _measure(
    values: Floats, sign: int, truth: Outcome, boot: Bootstrap
) -> tuple[dict[str, Any], Estimate, Floats]:
    """Return one metric's figures, its AUC or ρ, and its gains curve."""
    sample, outcome_ranks = _comparable(values, truth), truth.ranks
    score, outcome = sign * values[sample.rows].astype(float), truth.values[sample.rows]
    if sample is not truth.sample:
        boot, outcome_ranks = Bootstrap(sample, 0), rank_in_rounds(outcome, sample.rounds)
    ranked = rank_in_rounds(score, sample.rounds)
    curve, p_value = (
        gains_curve(ranked, outcome),
        rank_p_value(ranked, outcome_ranks, sample.rounds),
    )
    figures: dict[str, Any]
    if truth.chosen is None:
        estimate = spearman(ranked, outcome_ranks, boot)
        low, high = estimate.interval()
        figures = {"correlation": estimate.value, "low": low, "high": high, "p_value": p_value}
    else:
        estimate = auc(score, ranked, outcome > 0, sample.rounds, boot)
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


def auc(
    score: Floats, ranked: RoundRanks, yes: np.ndarray, rounds: Ints, boot: Bootstrap
) -> Estimate:
    """Return the chance that a yes outscores a no of its round, with ties as half.

    A round with n₁ yes and n₀ no weighs n₁n₀ / (n₁ + n₀). Each idea's placement is the share of
    the other class that it is in the right order with, and the draws resample those placements.
    """
    own = rank_in_rounds(score, 2 * rounds + yes)
    others = ranked.size - own.size
    beaten = (ranked.midrank - own.midrank) / np.maximum(others, 1)
    weight = others / ranked.size
    right = weight * np.where(yes, beaten, 1 - beaten)
    sums = boot.sums(right * yes, weight * yes, right * ~yes, weight * ~yes)
    with np.errstate(invalid="ignore"):
        of_yes, of_no = sums[0] / sums[1], sums[2] / sums[3]
    return Estimate(float(of_yes[0]), (of_yes + of_no - of_yes[0])[1:])


def spearman(first: RoundRanks, second: RoundRanks, boot: Bootstrap) -> Estimate:
    """Return the correlation of the percentiles inside rounds. The draws resample their pairs."""
    u, v = first.centred, second.centred
    n, su, sv, uu, vv, uv = boot.sums(np.ones(len(u)), u, v, u * u, v * v, u * v)
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = (n * uu - su**2).round(9) * (n * vv - sv**2).round(9)
        # A draw in which either side is constant has no correlation.
        rho = (n * uv - su * sv) / np.sqrt(np.where(spread > 0, spread, np.nan))
        # Ranking takes one degree of freedom from each round, which the draws do not know.
        widening = np.sqrt(len(u) / (1 - 1 / first.size).sum())
    return Estimate(float(rho[0].clip(-1, 1)), rho[0] + widening * (rho[1:] - rho[0]))


def rank_p_value(score: RoundRanks, outcome: RoundRanks, rounds: Ints) -> float:
    """Test whether the ranks agree more, or less, than outcomes shuffled inside rounds would.

    With u and v the centred percentiles, Σuv has the variance Σ(Σu²·Σv² / (n − 1)) over rounds.
    With one round this is the t-test of Spearman's ρ. No p-value is below the chance of one
    arrangement of the outcomes, which matters with a handful of ideas.

    >>> rounds = np.zeros(5, int)
    >>> x, y = (rank_in_rounds(np.array(v), rounds) for v in (range(5), [5, 6, 7, 8, 7]))
    >>> round(rank_p_value(x, y, rounds), 4)
    0.0886
    """
    from scipy.special import gammaln

    u, v, sizes = score.centred, outcome.centred, np.bincount(rounds)
    variance = np.bincount(rounds, u * u) * np.bincount(rounds, v * v) / np.maximum(sizes - 1, 1)
    freedom = int(np.maximum(sizes - 1, 0).sum()) - 1
    if variance.sum() == 0 or freedom < 1:
        return np.nan
    share = min((u * v).sum() ** 2 / variance.sum() / (freedom + 1), 1)
    arrangements = gammaln(sizes + 1).sum() - (gammaln(outcome.equal + 1) / outcome.equal).sum()
    return float(max(float(correlation_p(np.sqrt(share), freedom)), np.exp(-arrangements)))


def compare_means(score: Floats, yes: Flags, rounds: Ints) -> dict[str, float]:
    """Return both means, Welch's t with its p-value, and Cohen's d. What is undefined is NaN.

    t = (m₁ − m₀) / √(s₁²/n₁ + s₀²/n₀), with Satterthwaite's degrees of freedom, and
    d = (m₁ − m₀) / s, with s pooled. Every round must hold both classes. Its means weigh
    n₁n₀ / (n₁ + n₀), and a class of one borrows the variance of its round.

    >>> figures = compare_means(np.array([4, 6, 1, 3]), np.arange(4) < 2, np.zeros(4, int))
    >>> {name: round(figure, 2) for name, figure in figures.items()}
    {'mean_yes': 5.0, 'mean_no': 2.0, 't': 2.12, 'p_value': 0.17, 'effect_size': 2.12}
    """
    n, mean, squares = (part.reshape(-1, 2) for part in _moments(score, 2 * rounds + yes))
    whole, _, whole_squares = (part[:, None] for part in _moments(score, rounds))
    weight = n.prod(axis=1, keepdims=True) / whole
    weight /= weight.sum()
    mean_no, mean_yes = (weight * mean).sum(axis=0)
    freedom = np.maximum(n - 1, 1)
    errors = weight**2 * np.where(n > 1, squares / freedom, whole_squares / (whole - 1)) / n
    t = p_value = effect = np.nan
    if np.ptp(score) > 0 and errors.sum() > 0:
        t, p_value = map(float, welch_test(mean_yes - mean_no, errors.ravel(), freedom.ravel()))
    elif np.ptp(score) > 0 and mean_yes != mean_no:
        p_value = 0.0
    if np.ptp(score) > 0 and squares.sum() > 0:
        effect = (mean_yes - mean_no) / np.sqrt(squares.sum() / (n - 1).sum())
    names = ("mean_yes", "mean_no", "t", "p_value", "effect_size")
    return dict(zip(names, map(float, (mean_yes, mean_no, t, p_value, effect)), strict=True))


def _moments(values: Floats, cell: Ints) -> tuple[np.ndarray, ...]:
    """Return each cell's size, mean, and sum of squares about that mean."""
    sizes = np.bincount(cell)
    means = np.bincount(cell, values) / sizes
    return sizes, means, np.bincount(cell, (values - means[cell]) ** 2)


def gains_curve(score: RoundRanks, outcome: Floats) -> Floats:
    """Return the share of the outcome found at each of `SHARES_READ`, from the highest score down.

    Every round is read to the same share. Equal scores are read side by side, which is the mean
    over their orders. An outcome with negative values counts from its lowest.

    >>> score = rank_in_rounds(np.array([9, 5, 5, 1]), np.zeros(4, int))
    >>> gains_curve(score, np.array([1, 1, 0, 0]))[::25].tolist()
    [0.0, 0.5, 0.75, 1.0, 1.0]
    """
    worth = outcome - min(outcome.min(), 0)
    slope = worth / worth.sum() * score.size / score.equal

    def found_since(start: Floats) -> Floats:
        step = np.ceil(start * STEPS).astype(int)
        rate, head_start = (np.bincount(step, w, STEPS + 1) for w in (slope, slope * start))
        return rate.cumsum() * SHARES_READ - head_start.cumsum()

    end = 1 - score.below / score.size
    start = 1 - (score.below + score.equal) / score.size
    return np.maximum.accumulate((found_since(start) - found_since(end)).round(9).clip(0, 1))
