"""`learn`: rank every idea from a jury's marks, by cross-validated ridge regression."""

from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.features import FeatureReader, Ranker, fit_features, read_traits
from lla.analysis.fit import with_learned_order
from lla.analysis.result import Learning
from lla.arrays import Flags, Floats, Ints, distinct, run_starts, with_values
from lla.errors import LlaError
from lla.messages import counted
from lla.ranking.evaluate import Bootstrap, spearman
from lla.ranking.judges import convene
from lla.ranking.outcomes import Sample, rank_in_rounds, read_numbers, round_means, sample_of
from lla.ranking.shortlist import candidates_of, describe
from lla.stats import Design, fit_ridge
from lla.text.corpus import Corpus
from lla.vectors.tfidf import word_vectors

FOLDS = 5
# A fit reads at most this many ideas, and this many forms. That bounds its time and memory.
_MOST_IDEAS, _MOST_FORMS = 10_000, 1_500_000
# The folds share their training rows, so their evidence counts the same luck several times.
_OVERCOUNT = 3


@dataclass(frozen=True, eq=False)
class Training:
    """The fitted ``weights``, already scaled by ``trust``, and the ``merit`` they give every row.

    Each row of the ``sample`` has its standardised ``target``, its ``dual_coefficients``, and the
    ``out_of_fold`` from the folds that did not hold it.
    """

    weights: Ranker
    trust: float
    merit: Floats
    sample: Sample
    target: Floats
    dual_coefficients: Floats
    out_of_fold: Floats


def train(analysis: Analysis, default: Floats, judged: Sample, judgement: Floats) -> Training:
    """Fit z(rank of the judgement in its round) − 0.15·z(default order), in five folds and whole.

    Copies share one vote and one fold, so that no idea is tested on its own twin.
    """
    corpus = analysis.corpus
    target = rank_in_rounds(judgement[judged.rows], judged.rounds).centred
    kept = np.arange(_affordable(corpus, judged.rows))
    sample, target = judged.take(kept), target[kept] / (target.std() or 1)
    traits = read_traits(corpus, analysis.ideas, default)
    features = fit_features(corpus, traits, _background(corpus, sample.rows))
    reader = FeatureReader(features, corpus, traits)
    design, prior = Design(*reader.read(sample.rows)), reader.prior[sample.rows]

    groups = distinct(sample.rounds.astype(np.int64) * len(sample) + sample.groups)[1]
    # A round whose marks are all equal says nothing, not that the default order is wrong.
    sample_weights = rank_in_rounds(target, sample.rounds).varied / np.bincount(groups)[groups]
    fold = sample.groups % FOLDS
    shares = sample_weights[:, None] * (fold[:, None] != np.arange(FOLDS + 1))
    dual = fit_ridge(design, target - prior, sample.rounds, shares)
    fitted = design.predict(dual)
    offsets = fitted.mean(axis=0)
    held_out = (fitted - offsets)[np.arange(len(sample)), fold]

    trust, fold_trust = _trust(
        target, [prior + held_out, prior], sample.rounds, sample_weights, fold
    )
    weights = Ranker(features, *design.weights(trust * dual[:, -1]), trust * float(offsets[-1]))
    out_of_fold = prior + fold_trust * held_out
    return Training(
        weights, trust, weights.predict(reader), sample, target, dual[:, -1], out_of_fold
    )


def _trust(
    target: Floats, guesses: list[Floats], rounds: Ints, sample_weights: Floats, fold: Ints
) -> tuple[float, Floats]:
    """Return the chance that the learned guess is the best, overall and for each row's fold.

    A guess g earns Σ(target·g − g²/2), its normal log-likelihood over that of guessing 0. The
    learned one must beat the default order's guess and 0 too: noise teaches it to cancel the first.
    """
    centred = [guess - round_means(guess, rounds) for guess in guesses]
    earned = np.array(
        [np.bincount(fold, sample_weights * g * (target - g / 2), FOLDS) for g in centred]
    )
    whole = earned.sum(axis=1, keepdims=True)
    # A fold's own judgements must not set the trust that it is tested with.
    learned, default = np.hstack([(whole - earned) * FOLDS / (FOLDS - 1), whole])
    log_odds = (learned - np.maximum(default, 0)) / _OVERCOUNT
    chance = sample_weights.any() * (1 + np.tanh(log_odds / 2)) / 2
    return float(chance[-1]), chance[fold]


def _background(corpus: Corpus, judged: Ints) -> Ints:
    """Return the voters that show how words are used: those of the judged first, in hash order."""
    is_judged = np.zeros(len(corpus.distinct_rows), bool)
    is_judged[corpus.distinct_index[judged]] = True
    distinct_rows = np.concatenate([np.flatnonzero(is_judged), np.flatnonzero(~is_judged)])
    return corpus.distinct_rows[
        np.sort(distinct_rows[: _affordable(corpus, corpus.distinct_rows[distinct_rows])])
    ]


def _affordable(corpus: Corpus, rows: Ints) -> int:
    """Count how many of the first rows a fit may read."""
    forms = np.diff(corpus.tokens.offsets)[rows[:_MOST_IDEAS]].cumsum()
    return min(len(forms), int(np.searchsorted(forms, _MOST_FORMS)) + 1)


_WORDS_A_SIDE = 20
# What fewer judged ideas hold is a fact about those ideas, not about the word.
_FEWEST_IDEAS = 3
_SUGGESTIONS = 20
# Suggestions come from this many of the highest-ranked unjudged ideas.
_CONTENDERS = 200


def telling_words(analysis: Analysis, training: Training) -> pl.DataFrame:
    """Return the words with the most weight each way: Σ α·tf-idf over the judged ideas.

    A word is listed only if the ideas that hold it were also judged that way on average.
    """
    corpus, sample = analysis.corpus, training.sample
    counts = corpus.words.counts[sample.rows]
    held = with_values(counts, np.ones(counts.nnz)).T
    ideas = held @ np.ones(len(sample))
    table = pl.DataFrame(
        {
            "word": corpus.tokens.spellings,
            "weight": (
                word_vectors(counts, analysis.corpus.idf).T @ training.dual_coefficients
            ).round(6),
            "ideas": ideas.astype(np.int64),
            "judgement": (held @ training.target / np.maximum(ideas, 1)).round(6),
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


def judge_next(analysis: Analysis, training: Training, judged: Flags) -> pl.DataFrame:
    """Choose unjudged ideas that rank high and are unlike the judged ones, and each other.

    Each pick has the highest percentile·(1 − cosine to the nearest judged or picked idea).
    """
    corpus, all_ideas = analysis.corpus, candidates_of(analysis, without=judged)
    best = np.argsort(-all_ideas.standing, kind="stable")[:_CONTENDERS]
    rows, standing = all_ideas.rows[best], all_ideas.standing[best]
    vectors, seen = (
        word_vectors(corpus.words.counts[each], corpus.idf) for each in (rows, training.sample.rows)
    )
    likeness = (vectors @ seen.T).toarray().max(axis=1).round(6)
    nearest = likeness.copy()
    picks: list[int] = []
    for _ in range(min(_SUGGESTIONS, len(rows))):
        worth = standing * (1 - nearest)
        worth[picks] = -1
        picks.append(int(worth.argmax()))
        nearest = np.maximum(nearest, (vectors @ vectors[[picks[-1]]].toarray()[0]).round(6))
    table = describe(analysis, rows[picks]).select("id", "text", "rank")
    return table.with_columns(likeness=likeness[picks])


# Too small to pass an unjudged idea, and large enough to part two equal merits.
_NUDGE = 1e-13
# The limit on BLAS threads is process-wide, so two fits must not set and restore it at once.
_FITTING = Lock()


def learn(analysis: Analysis, judged: Any = None) -> Analysis:
    """Return an analysis whose ``rank`` follows the judgements, with the evidence in ``learning``.

    ``judged`` is a column, a column for each judge, or one number or None a row. Higher is better.
    Without it, the marks that the analysis has are used, such as those of a previous one.
    The judged ideas keep the jury's order among themselves. See docs/ranking.md.

    >>> import lla
    >>> analysis = lla.analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> learn(analysis, [2, 1, 5]).ideas["rank"].to_list()
    [2, 3, 1]
    """
    check_analysis(analysis)
    columns = _kept_marks(analysis) if judged is None else read_numbers(analysis, judged, "judged")
    panel = convene(analysis, columns)
    corpus, judgement = analysis.corpus, panel.judgement
    default = analysis.model.method.merit(analysis.ideas, corpus.active)
    sample = sample_of(analysis, judgement)
    # BLAS rounds a sum by how it is split among threads, and conjugate gradients magnify that.
    with _FITTING, threadpool_limits(1, user_api="blas"):
        training = train(analysis, default, sample, judgement)
    merit, held_out = training.merit.copy(), training.merit.copy()
    held_out[training.sample.rows] = training.out_of_fold.round(9)
    merit[sample.rows] = in_jury_order(merit[sample.rows], judgement[sample.rows], sample.rounds)

    remarks, log = list(panel.remarks), analysis.log
    if judged is None:
        remarks.append("Its marks are those kept from before. To read new ones, name them again.")
    else:
        ids = analysis.ideas["id"]
        tables = [
            pl.DataFrame({"id": ids, "judge": judge, "mark": marks}).drop_nans("mark")
            for judge, marks in columns.items()
        ]
        log = log.with_marks(pl.concat(tables), ids.filter(analysis.ideas["set_aside"].is_null()))
    if not training.target.any():
        where = "" if analysis.rounds is None else " inside a round"
        remarks.append(f"No two judgements differ{where}, so nothing could be learned from them.")
    if len(training.sample) < len(sample):
        remarks.append(f"It was learned from {counted(len(training.sample), 'idea')} of them.")
    orders = {"learned": held_out, "default": default, "word_count": corpus.tokens.lengths}
    taught = with_learned_order(analysis, training.weights, merit)
    learning = Learning(
        validation=_validate(orders, judgement, sample, analysis.options.seed),
        words=telling_words(analysis, training),
        judges=panel.judges,
        disagreements=panel.disagreements,
        suggestions=judge_next(taught, training, ~np.isnan(judgement)),
        trust=training.trust,
        judgement=judgement,
        out_of_fold=held_out,
        remarks=tuple(remarks),
    )
    return replace(taught, learning=learning, log=log)


def _kept_marks(analysis: Analysis) -> dict[str, Floats]:
    """Return each judge's usable marks by row, with NaN for none."""
    marks, ids = analysis.marks.filter("usable"), analysis.ideas.select("id")
    if marks.is_empty():
        raise LlaError("This analysis has no marks to learn from. Name their column with judged=.")
    return {
        str(judge): ids.join(own, "id", "left", maintain_order="left")["mark"].to_numpy()
        for (judge,), own in marks.group_by("judge", maintain_order=True)
    }


def in_jury_order(merit: Floats, judgement: Floats, rounds: Ints) -> Floats:
    """Deal each round's merits out again by judgement. The merit orders equal judgements.

    >>> in_jury_order(np.array([3.0, 2.0, 1.0]), np.array([0, 1, 1]), np.zeros(3, int)).round()
    array([1., 3., 2.])
    """
    order = np.lexsort((merit, judgement, rounds))
    dealt = merit[np.lexsort((merit, rounds))]
    new_round = run_starts(rounds[order])
    new = new_round | run_starts(judgement[order]) | run_starts(merit[order])
    level = np.cumsum(new) - 1
    dealt = dealt[new]
    # Levels that were dealt equal merits must still rise.
    rising = run_starts(dealt) | new_round[new]
    repeats = np.arange(len(dealt)) - np.flatnonzero(rising)[np.cumsum(rising) - 1]
    result = np.empty(len(merit))
    result[order] = (dealt + _NUDGE * repeats)[level]
    return result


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
