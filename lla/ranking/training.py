"""Fit the weights to the judgements, and trust them as far as cross-validation bears them out."""

from dataclasses import dataclass

import numpy as np

from lla.analysis import Analysis
from lla.analysis.learned.weights import FeatureReader, Weights, fit_features, read_traits
from lla.ranking.places import places_of, round_means
from lla.ranking.ridge import Design, fit_ridge
from lla.ranking.sample import Sample
from lla.text import Parsed
from lla.text.ragged import Ints, distinct
from lla.text.vectors import Floats

FOLDS = 5
# A fit reads at most this many ideas, and this many forms. That bounds its time and memory.
_MOST_IDEAS, _MOST_FORMS = 10_000, 1_500_000
# The folds share their training rows, so their evidence counts the same luck several times.
_OVERCOUNT = 3


@dataclass(frozen=True, eq=False)
class Training:
    """The fitted ``weights``, already scaled by ``trust``, and the ``merit`` they give every row.

    Each row of the ``sample`` has its standardised ``target``, its ``pull`` on the weights, and the
    ``blind_merit`` from the folds that did not hold it.
    """

    weights: Weights
    trust: float
    merit: Floats
    sample: Sample
    target: Floats
    pull: Floats
    blind_merit: Floats


def train(analysis: Analysis, default: Floats, judged: Sample, judgement: Floats) -> Training:
    """Fit z(rank of the judgement in its round) − 0.15·z(default order), in five folds and whole.

    Copies share one vote and one fold, so that no idea is tested on its own twin.
    """
    parsed = analysis.crowd.parsed
    target = places_of(judgement[judged.rows], judged.rounds).centred
    kept = np.arange(_affordable(parsed, judged.rows))
    sample, target = judged.take(kept), target[kept] / (target.std() or 1)
    traits = read_traits(parsed, analysis.ideas, default)
    features = fit_features(parsed, traits, _background(parsed, sample.rows))
    reader = FeatureReader(features, parsed, traits)
    design, prior = Design(*reader.read(sample.rows)), reader.prior[sample.rows]

    twins = distinct(sample.rounds.astype(np.int64) * len(sample) + sample.groups)[1]
    # A round whose marks are all equal says nothing, not that the default order is wrong.
    vote = places_of(target, sample.rounds).varied / np.bincount(twins)[twins]
    fold = sample.groups % FOLDS
    shares = vote[:, None] * (fold[:, None] != np.arange(FOLDS + 1))
    pulls = fit_ridge(design, target - prior, sample.rounds, shares)
    fitted = design.predict(pulls)
    offsets = fitted.mean(axis=0)
    blind = (fitted - offsets)[np.arange(len(sample)), fold]

    trust, fold_trust = _trust(target, [prior + blind, prior], sample.rounds, vote, fold)
    weights = Weights(features, *design.weights(trust * pulls[:, -1]), trust * float(offsets[-1]))
    blind_merit = prior + fold_trust * blind
    return Training(
        weights, trust, weights.weigh(reader), sample, target, pulls[:, -1], blind_merit
    )


def _trust(
    target: Floats, guesses: list[Floats], rounds: Ints, vote: Floats, fold: Ints
) -> tuple[float, Floats]:
    """Return the chance that the learned guess is the best, overall and for each row's fold.

    A guess g earns Σ(target·g − g²/2), its normal log-likelihood over that of guessing 0. The
    learned one must beat the default order's guess and 0 too: noise teaches it to cancel the first.
    """
    centred = [guess - round_means(guess, rounds) for guess in guesses]
    earned = np.array([np.bincount(fold, vote * g * (target - g / 2), FOLDS) for g in centred])
    whole = earned.sum(axis=1, keepdims=True)
    # A fold's own judgements must not set the trust that it is tested with.
    learned, default = np.hstack([(whole - earned) * FOLDS / (FOLDS - 1), whole])
    log_odds = (learned - np.maximum(default, 0)) / _OVERCOUNT
    chance = vote.any() * (1 + np.tanh(log_odds / 2)) / 2
    return float(chance[-1]), chance[fold]


def _background(parsed: Parsed, judged: Ints) -> Ints:
    """Return the voters that show how words are used: those of the judged first, in hash order."""
    is_judged = np.zeros(len(parsed.voters), bool)
    is_judged[parsed.speaker[judged]] = True
    voters = np.concatenate([np.flatnonzero(is_judged), np.flatnonzero(~is_judged)])
    return parsed.voters[np.sort(voters[: _affordable(parsed, parsed.voters[voters])])]


def _affordable(parsed: Parsed, rows: Ints) -> int:
    """Count how many of the first rows a fit may read."""
    forms = np.diff(parsed.tokens.offsets)[rows[:_MOST_IDEAS]].cumsum()
    return min(len(forms), int(np.searchsorted(forms, _MOST_FORMS)) + 1)
