"""`learn`: rank every idea from a jury's marks, and lay out the evidence.

`lla.ranking.merit` holds the model. Here its results become columns and tables: the validation of
the text's prediction, its words, the judges, their disagreements and the ideas to judge next.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.fit import with_learned_order
from lla.analysis.result import Learning
from lla.arrays import Flags, Floats, binary
from lla.errors import LlaError
from lla.messages import counted
from lla.ranking.evaluate import Bootstrap, spearman
from lla.ranking.marks import read_marks
from lla.ranking.merit import Merit, estimate_merit
from lla.ranking.prior import FOLDS, Prior, default_order
from lla.ranking.rounds import Sample, rank_in_rounds, sample_of
from lla.ranking.shortlist import candidates_of, describe
from lla.vectors.neighbours import cosines, nearest
from lla.vectors.tfidf import word_vectors

_WORDS_A_SIDE = 20
# What fewer judged ideas hold is a fact about those ideas, not about the word.
_FEWEST_IDEAS = 3
_SUGGESTIONS = 20
# Suggestions come from this many of the highest-ranked unjudged ideas.
_CONTENDERS = 200
# A correlation over fewer shared ideas says nothing.
_FEWEST_SHARED = 5
_DISAGREEMENTS = 20


def learn(analysis: Analysis, judged: Any = None, *, criteria: Any = None) -> Analysis:
    """Return an analysis that is ranked by ``merit``, with the evidence in ``learning``.

    ``judged`` is a frame or file of ``id``, ``judge`` and ``mark``, a column, a column for each
    judge, or one number or None a row. Higher is better. Without it, the marks that the analysis
    has are used. ``criteria`` gives each criterion's weight. See docs/jury.md.

    >>> import lla
    >>> analysis = lla.analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> learn(analysis, [2, 1, 5]).ideas["rank", "merit"].rows()
    [(2, 2.0), (3, 1.0), (1, 5.0)]
    """
    given = read_marks(check_analysis(analysis), judged, criteria)
    if judged is None and given.is_empty():
        raise LlaError("This analysis has no marks to learn from. Name their column with judged=.")
    merit, ideas = estimate_merit(analysis, given), analysis.ideas
    prior, sample, remarks = merit.prior, sample_of(analysis, merit.judgement), list(merit.remarks)
    if judged is None:
        remarks.append("Its marks are those kept from before. To read new ones, name them again.")
    if len(prior.sample) < len(sample):
        remarks.append(f"The text's part was learned from {counted(len(prior.sample), 'idea')}.")

    columns = pl.DataFrame(
        merit.scaled.round(6).T, ["merit", "merit_low", "merit_high"], orient="row"
    )
    columns = columns.fill_nan(None).with_columns(marks=merit.counts)
    taught = with_learned_order(analysis, prior.ranker, merit.mean, columns)
    orders = {
        "learned": prior.out_of_fold,
        "default": default_order(analysis),
        "word_count": analysis.corpus.tokens.lengths,
    }
    marks = _evened(merit)
    learning = Learning(
        validation=_validate(orders, merit.judgement, sample, analysis.options.seed),
        words=_telling_words(analysis, prior),
        judges=_judges(marks),
        disagreements=_disagreements(analysis, marks),
        suggestions=_judge_next(taught, prior, merit.counts > 0),
        trust=prior.trust,
        judgement=merit.judgement,
        out_of_fold=prior.out_of_fold,
        merit_sd=merit.sd,
        remarks=tuple(remarks),
    )
    here = ideas["id"].filter(ideas["set_aside"].is_null())
    log = analysis.log.with_marks(given.drop_nulls("id"), here)
    return replace(taught, learning=learning, log=log)


def _evened(merit: Merit) -> pl.DataFrame:
    """Add each mark less its judge's offset, in that judge's standard deviations."""
    spread = (pl.col("slope") ** 2 + pl.col("noise") ** 2).sqrt()
    return merit.marks.with_columns(evened=(pl.col("mark") - pl.col("offset")) / spread)


def _judges(marks: pl.DataFrame) -> pl.DataFrame:
    """Set each judge against the mean judge of the round, and against the others' marks."""
    slope, evened = pl.col("slope"), pl.col("evened")
    seats = marks.unique(["round", "judge"], maintain_order=True).select(
        "round",
        "judge",
        scale=slope / slope.mean().over("round"),
    )
    opinions = marks.group_by("idea", "judge", maintain_order=True).agg(evened.mean()).drop_nulls()
    others = (evened.sum().over("idea") - evened) / (pl.len().over("idea") - 1)
    shared = opinions.with_columns(others=others.round(9)).filter(pl.len().over("idea") > 1)
    rho = pl.corr("evened", "others", method="spearman")
    agreement = shared.group_by("judge").agg(
        agreement=pl.when(pl.len() >= _FEWEST_SHARED).then(rho)
    )
    table = marks.join(seats, ["round", "judge"], maintain_order="left").group_by("judge")
    figures = table.agg(
        pl.len().cast(pl.Int64).alias("ideas"),
        pl.col("mark").mean().alias("mean"),
        pl.col("mark").std(ddof=0).alias("spread"),
        (pl.col("expected") - pl.col("mark")).mean().alias("harshness"),
        pl.col("scale", "noise").mean(),
        reliability=(slope**2 / (slope**2 + pl.col("noise") ** 2)).mean(),
    )
    figures = figures.join(agreement, "judge", "left").with_columns(pl.col(pl.Float64).round(6))
    return figures.fill_nan(None).sort("judge")


def _disagreements(analysis: Analysis, marks: pl.DataFrame) -> pl.DataFrame:
    """Return the ideas whose highest and lowest evened marks, by two judges, lie furthest apart."""
    shared = marks.drop_nulls("evened").sort("evened", maintain_order=True)
    judge, mark, evened = pl.col("judge"), pl.col("mark"), pl.col("evened")
    gaps = shared.group_by("idea").agg(
        pl.col("row").last(),
        gap=(evened.last() - evened.first()).round(6),
        highest_judge=judge.last(),
        highest_mark=mark.last(),
        lowest_judge=judge.first(),
        lowest_mark=mark.first(),
    )
    gaps = gaps.filter(pl.col("highest_judge") != pl.col("lowest_judge"), pl.col("gap") > 0)
    widest = gaps.sort(-pl.col("gap"), "idea").head(_DISAGREEMENTS)
    return analysis.ideas["id", "text"][widest["row"]].hstack(widest.drop("idea", "row"))


def _telling_words(analysis: Analysis, prior: Prior) -> pl.DataFrame:
    """Return the words with the most weight each way: Σ α·tf-idf over the judged ideas.

    A word is listed only if the ideas that hold it were also judged that way on average.
    """
    corpus, sample = analysis.corpus, prior.sample
    counts = corpus.words.counts[sample.rows]
    held = binary(counts).T
    ideas = held @ np.ones(len(sample))
    table = pl.DataFrame(
        {
            "word": corpus.tokens.spellings,
            "weight": (word_vectors(counts, analysis.corpus.idf).T @ prior.dual_coefficients).round(
                6
            ),
            "ideas": ideas.astype(np.int64),
            "judgement": (held @ prior.target / np.maximum(ideas, 1)).round(6),
        }
    )
    weight = pl.col("weight")
    side = pl.when(weight > 0).then(pl.lit("for")).otherwise(pl.lit("against"))
    return (
        table.filter(pl.col("ideas") >= _FEWEST_IDEAS, weight * pl.col("judgement") > 0)
        .select("word", side.alias("counts"), pl.exclude("word"))
        .sort(weight < 0, -weight.abs(), "word")
        .filter(pl.int_range(pl.len()).over("counts") < _WORDS_A_SIDE)
    )


def _judge_next(analysis: Analysis, prior: Prior, judged: Flags) -> pl.DataFrame:
    """Choose unjudged ideas that rank high and are unlike the judged ones, and each other.

    Each pick has the highest percentile·(1 − cosine to the nearest judged or picked idea).
    """
    corpus, all_ideas = analysis.corpus, candidates_of(analysis, without=judged)
    best = np.argsort(-all_ideas.standing, kind="stable")[:_CONTENDERS]
    rows, standing = all_ideas.rows[best], all_ideas.standing[best]
    vectors, seen = (
        word_vectors(corpus.words.counts[each], corpus.idf) for each in (rows, prior.sample.rows)
    )
    likeness = nearest(vectors, seen, 1).cosine[:, 0].round(6)
    closest = likeness.copy()
    picks: list[int] = []
    for _ in range(min(_SUGGESTIONS, len(rows))):
        worth = standing * (1 - closest)
        worth[picks] = -1
        picks.append(int(worth.argmax()))
        closest = np.maximum(closest, cosines(vectors[[picks[-1]]], vectors)[0].round(6))
    table = describe(analysis, rows[picks]).select("id", "text", "rank")
    return table.with_columns(likeness=likeness[picks])


def _validate(orders: dict[str, Any], judgement: Floats, sample: Sample, seed: int) -> pl.DataFrame:
    """Correlate each order with the judgements, if every fold has two ideas to compare."""
    sample = sample.take(rank_in_rounds(judgement[sample.rows], sample.rounds).varied)
    figures = np.full((len(orders), 3), np.nan)
    if sample.groups.max(initial=0) + 1 >= 2 * FOLDS:
        boot, jury = Bootstrap(sample, seed), rank_in_rounds(judgement[sample.rows], sample.rounds)
        for row, order in zip(figures, orders.values(), strict=True):
            estimate = spearman(rank_in_rounds(order[sample.rows], sample.rounds), jury, boot)
            row[:] = estimate.value, *estimate.interval()
    table = pl.DataFrame(figures, ["correlation", "low", "high"], orient="row").fill_nan(None)
    return table.insert_column(0, pl.Series("order", list(orders)))
