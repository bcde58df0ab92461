"""The default assignment from descriptions alone: a score for each idea, then where to cut it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from lla.bridge.wording import Wording
from lla.text.latent import SAMPLE, unit_length
from lla.text.ragged import Flags
from lla.text.vectors import Floats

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


def standardised(values: Floats) -> Floats:
    """Return z, with mean 0 and deviation 1 in each column. A constant column becomes 0.

    >>> standardised(np.array([[1.0, 5.0], [3.0, 5.0]])).tolist()
    [[-1.0, 0.0], [1.0, 0.0]]
    """
    centred = values - values.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(values))
    centred /= np.where(spread > _TINY, spread, np.inf)
    return centred


def match_events(wording: Wording) -> Match:
    """Score the ideas: S = z(z(cosine to the event's seeds) + ½·z(D)), with D the literal match.

    An event's seeds are the ideas that its description fits best, and fits well.
    """
    loads = wording.loads
    points = unit_length(loads - loads.mean(axis=0))
    words = wording.cosines * (1 + _NAME_BONUS * wording.named)
    literal = standardised(words)
    described = unit_length(loads[:SAMPLE]) @ unit_length(wording.latent.project(wording.events)).T
    first = standardised(standardised(described) + _LITERAL * literal[:SAMPLE]).round(9)
    seeds = (first == first.max(axis=1, keepdims=True)) & (first > 0)
    seeds &= first >= np.minimum(first.max(axis=0), 1)
    centroids = unit_length(seeds.T @ points[:SAMPLE])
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
        near = points @ unit_length(shares.T @ points).T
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
