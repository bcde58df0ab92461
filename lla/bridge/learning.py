"""The default assignment with labels: several opinions, weighed by one logistic model."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from lla.bridge.matching import Match, standardised
from lla.bridge.wording import Wording
from lla.text.ragged import Ints
from lla.text.vectors import Floats

# The kernel and the logistic model take at most this many labelled ideas, to bound their cost.
_KERNEL_IDEAS, _MODEL_IDEAS = 2000, 6000
_RIDGE = 2.0
# Single words tell events apart that share their patterns, so they weigh double.
_WORD_WEIGHT = 2.0
# Precision of the normal priors on the shared weights, and on each event's departure from them.
_SHARED, _OWN_INTERCEPT, _OWN_SLOPE = 1.0, 1.0, 5.0
# Log-odds from descriptions are too sure of themselves beyond this.
_SUREST = 6.0
# The descriptions keep the say of this many labels, so that a handful cannot undo them.
_DESCRIPTION_LABELS = 20
_NEWTON_STEPS, _SETTLED = 40, 1e-6


def learn_events(wording: Wording, match: Match, voters: Ints, labels: Floats) -> Floats:
    """Return P(event | idea) for every voter, from the labels of some.

    A labelled voter is predicted without its own label, so its errors are like those of the rest.
    """
    ridge = kernel_ridge(
        wording.ideas, match.points, voters[:_KERNEL_IDEAS], labels[:_KERNEL_IDEAS]
    )
    described, examples = np.clip(match.odds, -_SUREST, _SUREST), labels.sum(axis=0)
    # Each opinion, with the weight that it has before any label is seen.
    opinions = [
        (np.ones((1, 1)), 0.0),
        (described, 0.3),
        (match.score, 0.0),
        (match.literal, 0.0),
        (2 * wording.named, 0.0),
        (standardised(ridge), 0.7),
        (standardised(match.score.max(axis=1, keepdims=True)), 0.0),
        (standardised(ridge.max(axis=1, keepdims=True)), 0.0),
        (np.log((examples + 2) / (examples.mean() + 2)), 0.0),
    ]
    fitted = voters[:_MODEL_IDEAS]
    features = np.stack([np.broadcast_to(each, ridge.shape)[fitted].T for each, _ in opinions], 2)
    weights = pooled_logistic(features, labels[:_MODEL_IDEAS].T, np.array([w for _, w in opinions]))
    trust = len(voters) / (len(voters) + _DESCRIPTION_LABELS)
    odds = (1 - trust) * described
    for (opinion, _), weight in zip(opinions, weights.T, strict=True):
        odds += opinion * (trust * weight)
    return expit(odds).round(9)


def kernel_ridge(words: csr_array, points: Floats, rows: Ints, labels: Floats) -> Floats:
    """Regress labels on k(i, j) = pointsᵢ·pointsⱼ + 2·wordsᵢ·wordsⱼ + 1.

    With H = (K + λI)⁻¹ and α = Hy, a labelled row gets its leave-one-out value yᵢ − αᵢ / Hᵢᵢ.
    """
    own_words, own_points = words[rows], points[rows]
    kernel = own_points @ own_points.T + _WORD_WEIGHT * (own_words @ own_words.T).toarray() + 1
    inverse = np.linalg.inv(kernel + _RIDGE * np.eye(len(rows)))
    dual = inverse @ labels
    values = points @ (own_points.T @ dual) + words @ (_WORD_WEIGHT * (own_words.T @ dual))
    values += dual.sum(axis=0)
    values[rows] = labels - dual / inverse.diagonal()[:, None]
    return values


def pooled_logistic(features: Floats, labels: Floats, start: Floats) -> Floats:
    """Fit logit P(event k | i) = features[k, i]·(shared + own[k]), and return shared + own.

    A rare event keeps close to the shared weights, and those keep close to ``start``. Newton's
    steps solve for the shared weights first, as the events meet only there.
    """
    events, _, width = features.shape
    precision = np.array([_OWN_INTERCEPT, *[_OWN_SLOPE] * (width - 1)])
    shared, own = start.copy(), np.zeros((events, width))
    for _ in range(_NEWTON_STEPS):
        chance = expit(np.einsum("kif,kf->ki", features, shared + own))
        slope = np.einsum("kif,ki->kf", features, labels - chance)
        curve = (features * (chance * (1 - chance))[..., None]).transpose(0, 2, 1) @ features
        inverse = np.linalg.inv(curve + np.diag(precision))
        own_slope = (slope - precision * own)[..., None]
        pull = (slope - (curve @ inverse @ own_slope)[..., 0]).sum(axis=0)
        step = np.linalg.solve(
            _SHARED * np.eye(width) + (curve - curve @ inverse @ curve).sum(axis=0),
            pull - _SHARED * (shared - start),
        )
        own_step = (inverse @ (own_slope - (curve @ step)[..., None]))[..., 0]
        # A long step would leap over the optimum, where the curvature differs.
        length = np.abs(step + own_step).max()
        shared, own = shared + step / max(length, 1), own + own_step / max(length, 1)
        if length < _SETTLED:
            break
    return shared + own


def best_cuts(chances: Floats) -> Floats:
    """Return the cut for each event that gives the highest expected F1, which is half that F1.

    >>> best_cuts(np.array([[1.0], [1.0], [0.0]])).tolist()
    [0.5]
    """
    ranked = -np.sort(-chances, axis=0)
    taken = np.arange(1, len(chances) + 1)[:, None]
    return (ranked.cumsum(axis=0) / (taken + chances.sum(axis=0))).max(axis=0)
