"""What an idea's text predicts of its merit: ridge regression, weighted by cross-validation.

    score = 0.15·z(default order) + trust·X·w

The target is the standardised rank of each judgement in its round, and X holds the features of
`lla.analysis.features`. The trust is the chance, by five-fold cross-validated likelihood, that X·w
adds anything.
"""

from dataclasses import dataclass

import numpy as np

from lla.analysis.analysis import Analysis
from lla.analysis.features import FeatureReader, Ranker, fit_features, read_traits
from lla.arrays import Floats, Ints, distinct
from lla.parallel import one_blas_thread
from lla.ranking.rounds import Sample, rank_in_rounds, round_means, sample_of
from lla.stats import Design, fit_ridge
from lla.text.corpus import Corpus

FOLDS = 5
# A fit reads at most this many ideas, and this many forms. That bounds its time and memory.
_MOST_IDEAS, _MOST_FORMS = 10_000, 1_500_000
# The folds share their training rows, so their evidence counts the same luck several times.
_OVERCOUNT = 3
# The text has predicted nearly every real jury, so these are its odds before any evidence.
_PRIOR_ODDS = 3


@dataclass(frozen=True, eq=False)
class Prior:
    """The fitted ``ranker``, already scaled by ``trust``, and the ``score`` it gives every row.

    ``out_of_fold`` is that score too, but from the other folds for the rows of the ``sample``.
    Those rows each have a standardised ``target`` and one of the ``dual_coefficients``.
    """

    ranker: Ranker
    trust: float
    score: Floats
    out_of_fold: Floats
    sample: Sample
    target: Floats
    dual_coefficients: Floats


def fit_prior(analysis: Analysis, judgement: Floats, most: int | None = None) -> Prior:
    """Predict each row's judgement, or NaN, from its text. ``most`` bounds the ideas fitted on."""
    # BLAS rounds a sum by how it is split among threads, and conjugate gradients magnify that.
    with one_blas_thread():
        return _fit(analysis, sample_of(analysis, judgement), judgement, most or _MOST_IDEAS)


def default_order(analysis: Analysis) -> Floats:
    """Return what each row is ranked by when nothing is learned."""
    return analysis.model.method.merit(analysis.ideas, analysis.corpus.active)


def _fit(analysis: Analysis, judged: Sample, judgement: Floats, most: int) -> Prior:
    """Fit once without each fold, and once on all. Much-alike texts share a weight and a fold."""
    corpus = analysis.corpus
    target = rank_in_rounds(judgement[judged.rows], judged.rounds).centred
    kept = np.arange(_affordable(corpus, judged.rows[:most]))
    sample, target = judged.take(kept), target[kept] / (target.std() or 1)
    traits = read_traits(corpus, analysis.ideas, default_order(analysis))
    features = fit_features(corpus, traits, _background(corpus, sample.rows, most))
    reader = FeatureReader(features, corpus, traits)
    design, default = Design(*reader.read(sample.rows)), reader.prior[sample.rows]

    groups = distinct(sample.rounds.astype(np.int64) * len(sample) + sample.groups)[1]
    # A round whose marks are all equal says nothing, not that the default order is wrong.
    sample_weights = rank_in_rounds(target, sample.rounds).varied / np.bincount(groups)[groups]
    fold = sample.groups % FOLDS
    shares = sample_weights[:, None] * (fold[:, None] != np.arange(FOLDS + 1))
    dual = fit_ridge(design, target - default, sample.rounds, shares)
    fitted = design.predict(dual)
    offsets = fitted.mean(axis=0)
    held_out = (fitted - offsets)[np.arange(len(sample)), fold]

    trust, fold_trust = _trust(
        target, [default + held_out, default], sample.rounds, sample_weights, fold
    )
    ranker = Ranker(features, *design.weights(trust * dual[:, -1]), trust * float(offsets[-1]))
    score = ranker.predict(reader)
    out_of_fold = score.copy()
    out_of_fold[sample.rows] = (default + fold_trust * held_out).round(9)
    return Prior(ranker, trust, score, out_of_fold, sample, target, dual[:, -1])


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
    log_odds = (learned - np.maximum(default, 0)) / _OVERCOUNT + np.log(_PRIOR_ODDS)
    chance = sample_weights.any() * (1 + np.tanh(log_odds / 2)) / 2
    return float(chance[-1]), chance[fold]


def _background(corpus: Corpus, judged: Ints, most: int) -> Ints:
    """Return the distinct rows that the features are fitted on, preferring the judged ones."""
    rows = corpus.distinct_rows
    unjudged = np.ones(len(rows), bool)
    unjudged[corpus.distinct_index[judged]] = False
    order = np.argsort(unjudged, kind="stable")
    return rows[np.sort(order[: _affordable(corpus, rows[order[:most]])])]


def _affordable(corpus: Corpus, rows: Ints) -> int:
    """Count how many of the first rows a fit may read."""
    forms = np.diff(corpus.tokens.offsets)[rows].cumsum()
    return min(len(forms), int(np.searchsorted(forms, _MOST_FORMS)) + 1)
