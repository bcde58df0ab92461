"""Which ideas belong to which events, by each method. Known labels always stand.

The default assignment from descriptions alone: a score for each idea, then where to cut it.

The default assignment with labels: several opinions, weighed by one logistic model.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array
from scipy.special import expit, logit, softmax

from lla.arrays import Flags, Floats, Ints
from lla.bridge.counts import Guesses
from lla.bridge.events import Labels, Wording
from lla.bridge.paper import CENTROID_CUT, LOAD_CUT, centroids, validate_rank
from lla.stats import kernel_ridge, pooled_logistic, standardised
from lla.vectors.lsa import SAMPLE
from lla.vectors.neighbours import unit_rows

# Shared words count half as much as shared patterns, and threefold with the event's whole name.
_LITERAL, _NAME_BONUS = 0.5, 2.0
# How sharply events compete for an idea, and how much the description counts beside the centroid.
_SHARPNESS, _ANCHOR = 2.5, 0.7
# An idea's likely number of events, when the events span the corpus.
_EVENTS_PER_IDEA = 1.3
# An event's core is this share of the ideas, and at least this many.
_CORE_SHARE, _CORE_IDEAS = 0.015, 15
# Ideas outside the core use an event's words less, so the count by words runs low.
_WORD_SLACK = 2.0
# The first rounds mend the sizes. Later ones drift towards whatever else divides the ideas.
_ROUNDS = 3
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Match:
    """For each voter and event: standardised ``score`` and ``literal`` score, and the log-odds.

    ``points`` are the voters as unit rows in the centred latent space.
    """

    points: Floats
    literal: Floats
    score: Floats
    odds: Floats


def match_events(wording: Wording) -> Match:
    """Score the ideas: S = z(z(cosine to the event's seeds) + ½·z(D)), with D the literal match.

    An event's seeds are the ideas that its description fits best, and fits well.
    """
    loads = wording.loads
    points = unit_rows(loads - loads.mean(axis=0))
    words = wording.cosines * (1 + _NAME_BONUS * wording.named)
    literal = standardised(words)
    described = unit_rows(loads[:SAMPLE]) @ unit_rows(wording.latent.project(wording.events)).T
    first = standardised(standardised(described) + _LITERAL * literal[:SAMPLE]).round(9)
    seeds = (first == first.max(axis=1, keepdims=True)) & (first > 0)
    seeds &= first >= np.minimum(first.max(axis=0), 1)
    centroids = unit_rows(seeds.T @ points[:SAMPLE])
    score = standardised(standardised(points @ centroids.T) + _LITERAL * literal).round(9)
    shares = np.minimum(
        _EVENTS_PER_IDEA * _shares_by_rivalry(described, points[:SAMPLE], ~wording.unwritten),
        _WORD_SLACK * _shares_by_words(score[:SAMPLE], words[:SAMPLE]),
    )
    slope, intercept = _two_classes(score[:SAMPLE], shares)
    return Match(points, literal, score, slope * score + intercept)


def _shares_by_rivalry(described: Floats, points: Floats, worded: Flags) -> Floats:
    """Share out the ideas among the events, by soft k-means that stays near the descriptions."""
    anchor = described / max(described.std(), _TINY)
    prior = np.log(worded + _TINY)
    shares = softmax(_SHARPNESS * anchor + prior, axis=1)
    for _ in range(_ROUNDS):
        near = points @ unit_rows(shares.T @ points).T
        fit = near / max(near.std(), _TINY) + _ANCHOR * anchor
        shares = softmax(_SHARPNESS * fit + prior + np.log(shares.mean(axis=0) + _TINY), axis=1)
    return shares.mean(axis=0)


def _shares_by_words(score: Floats, words: Floats) -> Floats:
    """Return (mean use of an event's words − stray use) / (use in its core − stray use).

    Unlike rivalry, this holds when most ideas belong to no event (Elkan and Noto's ratio).
    """
    size = min(max(_CORE_IDEAS, int(_CORE_SHARE * len(score))), max(len(score) // 10, 1))
    core = score >= np.partition(score, -size, axis=0)[-size]
    stray = _mean_in(score <= np.median(score, axis=0), words)
    return (words.mean(axis=0) - stray) / np.maximum(_mean_in(core, words) - stray, _TINY)


def _two_classes(score: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Fit members and others as two normals of one variance, and return the line of the log-odds.

    Where the scores show a gap the cut moves into it, whatever share it started from.
    """
    ranked = np.sort(score, axis=0)
    taken = np.clip(np.round(shares * len(score)).astype(int), 1, max(len(score) // 2, 1))
    cut = ranked[-taken, np.arange(score.shape[1])]
    member = ((score >= cut) & (score > ranked[0])).astype(float)
    for _ in range(_ROUNDS):
        share = np.clip(member.mean(axis=0), _TINY, 1 - _TINY)
        high, low = _mean_in(member, score), _mean_in(1 - member, score)
        within = (score**2).mean(axis=0) - share * high**2 - (1 - share) * low**2
        slope = (high - low) / np.maximum(within, 1e-3)
        intercept = logit(share) - slope * (high + low) / 2
        member = expit(slope * score + intercept)
    return slope, intercept


def _mean_in(weights: Floats | Flags, values: Floats) -> Floats:
    return (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), _TINY)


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


def learn_events(wording: Wording, match: Match, distinct_rows: Ints, labels: Floats) -> Floats:
    """Return P(event | idea) for every voter, from the labels of some.

    A labelled voter is predicted without its own label, so its errors are like those of the rest.
    """
    ridge = ridge_scores(
        wording.ideas, match.points, distinct_rows[:_KERNEL_IDEAS], labels[:_KERNEL_IDEAS]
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
    fitted = distinct_rows[:_MODEL_IDEAS]
    features = np.stack([np.broadcast_to(each, ridge.shape)[fitted].T for each, _ in opinions], 2)
    start = np.array([weight for _, weight in opinions])
    own = np.array([_OWN_INTERCEPT, *[_OWN_SLOPE] * (len(opinions) - 1)])
    weights = pooled_logistic(features, labels[:_MODEL_IDEAS].T, start, _SHARED, own)
    trust = len(distinct_rows) / (len(distinct_rows) + _DESCRIPTION_LABELS)
    odds = (1 - trust) * described
    for (opinion, _), weight in zip(opinions, weights.T, strict=True):
        odds += opinion * (trust * weight)
    return expit(odds).round(9)


def ridge_scores(words: csr_array, points: Floats, rows: Ints, labels: Floats) -> Floats:
    """Regress labels on k(i, j) = pointsᵢ·pointsⱼ + 2·wordsᵢ·wordsⱼ + 1.

    A labelled row gets its leave-one-out value.
    """
    own_words, own_points = words[rows], points[rows]
    kernel = own_points @ own_points.T + _WORD_WEIGHT * (own_words @ own_words.T).toarray() + 1
    dual, left_out = kernel_ridge(kernel, labels, _RIDGE)
    values = points @ (own_points.T @ dual) + words @ (_WORD_WEIGHT * (own_words.T @ dual))
    values += dual.sum(axis=0)
    values[rows] = left_out
    return values


def best_cuts(chances: Floats) -> Floats:
    """Return the cut for each event that gives the highest expected F1, which is half that F1.

    >>> best_cuts(np.array([[1.0], [1.0], [0.0]])).tolist()
    [0.5]
    """
    ranked = -np.sort(-chances, axis=0)
    taken = np.arange(1, len(chances) + 1)[:, None]
    return (ranked.cumsum(axis=0) / (taken + chances.sum(axis=0))).max(axis=0)


# A missed idea costs a count as much as a false one, and F1 peaks near a chance of 0.35.
_LIKELY = float(logit(0.35))
# However hard an event is to recognise, an idea is not listed under it on a smaller chance.
_LEAST_CHANCE = 0.1
# The paper's methods take an event's share from the labels once it has this many.
_LABELS_FOR_SHARE = 5


@dataclass(frozen=True, eq=False)
class Assignment:
    """``scores`` has a positive cell for each row and event that belong together.

    ``guesses`` come with the default method, and ``curve`` with the paper's. ``mentions`` come
    with the themes as events: a 1 for each other theme that a row touches on.
    """

    scores: csr_array
    guesses: Guesses | None = None
    curve: pl.DataFrame | None = None
    mentions: csr_array | None = None


def assign(
    wording: Wording, labels: Labels, distinct_index: Ints, shares: Floats, method: str
) -> Assignment:
    """Give the unlabelled rows the events of the voters that speak for them."""
    unlabelled = (distinct_index >= 0) & ~labels.given
    if not unlabelled.any() and method != "paper":
        return Assignment(labels.held)
    distinct_rows, taught = _voter_labels(labels, distinct_index)
    rows = np.bincount(distinct_index[distinct_index >= 0], minlength=wording.ideas.shape[0])
    guesses, curve = None, None
    if method != "refined":
        scores, chosen, curve = _by_paper(wording, distinct_rows, taught, shares, rows, method)
    elif len(distinct_rows):
        predicted = learn_events(wording, match_events(wording), distinct_rows, taught)
        predicted[:, wording.unwritten & ~taught.any(axis=0)] = 0
        scores = predicted.copy()
        chosen = scores > np.maximum(best_cuts(scores[:SAMPLE]), _LEAST_CHANCE)
        guesses = Guesses(predicted, scores, distinct_index)
    else:
        scores, chosen = _by_descriptions(wording, shares, rows)
        guesses = Guesses(scores, scores, distinct_index)
    # A copy of a labelled idea takes its labels.
    scores[distinct_rows], chosen[distinct_rows] = taught, taught >= 0.5
    voter, event = np.nonzero(chosen)
    values = np.maximum(scores[voter, event].round(6), 1e-6)
    by_distinct = csr_array((values, (voter, event)), scores.shape)
    guessed = diags_array(unlabelled.astype(float)) @ by_distinct[np.maximum(distinct_index, 0)]
    return Assignment(csr_array(guessed + labels.held), guesses, curve)


def _voter_labels(labels: Labels, distinct_index: Ints) -> tuple[Ints, Floats]:
    """Return the labelled voters in their order, and the mean label of each one's rows."""
    rows = np.flatnonzero(labels.given)
    distinct_rows, place, copies = np.unique(
        distinct_index[rows], return_inverse=True, return_counts=True
    )
    groups = csr_array(
        (np.ones(len(rows)), (place, rows)), (len(distinct_rows), len(distinct_index))
    )
    return distinct_rows, (groups @ labels.held).toarray() / copies[:, None]


def _by_descriptions(wording: Wording, shares: Floats, rows: Ints) -> tuple[Floats, Flags]:
    match = match_events(wording)
    odds = match.odds.copy()
    # Where no idea stands out, as when all are alike, the event's words decide.
    flat = odds.max(axis=0) <= _LIKELY
    odds[:, flat] = np.where(wording.cosines[:, flat] > 0, 0, -np.inf)
    odds[:, wording.unwritten] = -np.inf
    chosen = _with_shares(odds > _LIKELY, match.score, shares, rows)
    # An expected share moves the cut, and the chances move with it.
    for event in np.flatnonzero(~np.isnan(shares)):
        least = match.odds[chosen[:, event], event].min(initial=np.inf)
        odds[:, event] = match.odds[:, event] - least + _LIKELY
    scores = expit(odds).round(9)
    return scores, chosen


def _by_paper(
    wording: Wording, distinct_rows: Ints, taught: Floats, shares: Floats, rows: Ints, method: str
) -> tuple[Floats, Flags, pl.DataFrame | None]:
    events = centroids(wording, distinct_rows, taught)
    if method == "paper":
        (scores, curve), cut = validate_rank(wording, events), LOAD_CUT
    else:
        scores, curve, cut = (wording.ideas @ events.T).toarray(), None, CENTROID_CUT
    examples = taught.sum(axis=0)
    scores = scores.round(9) * (~wording.unwritten | (examples > 0))
    shares = np.where(examples >= _LABELS_FOR_SHARE, examples / max(len(distinct_rows), 1), shares)
    return scores, _with_shares(scores > cut, scores, shares, rows) & (scores > 0), curve


def _with_shares(chosen: Flags, scores: Floats, shares: Floats, rows: Ints) -> Flags:
    """Give each event with an expected share its best voters, until their rows fill that share."""
    for event in np.flatnonzero(~np.isnan(shares)):
        column = scores[:, event]
        order = np.argsort(-column, kind="stable")
        fits = rows[order].cumsum() - rows[order] / 2 < shares[event] * rows.sum()
        chosen[order, event] = fits & (column[order] > column.min())
    return chosen
