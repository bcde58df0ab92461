"""The judges: a one-factor (congeneric) model of their marks, fitted by EM.

    mark = offset(judge) + slope(judge)·θ(idea) + ε,    ε ~ N(0, noise(judge)²)
    θ(idea) = β·prediction(idea) + batch + u,           u ~ N(0, 1)

The parameters have empirical Bayes priors, so a judge with few marks is taken to be like the
others. Handing out ideas by their earlier marks does not bias the fit, as those marks are in it.
The batch term is 0, but for the ideas of a judge whose batch the other judges show to be picked.
"""

from dataclasses import dataclass, replace

import numpy as np

from lla.arrays import Flags, Floats, Ints
from lla.ranking.rounds import round_means

# The share of a mark's variance that is merit, until ideas with several marks show otherwise.
RELIABILITY, _RELIABILITY_MARKS = 0.55, 10
# A judge's slope and noise are shrunk to the panel's by this many marks' worth.
_PRIOR_MARKS = 15
# Offsets are expected to differ by half a standard deviation, as if two judges had shown it.
_OFFSET_VARIANCE, _OFFSET_JUDGES = 0.25, 2
# The variance of the judges' log spreads is taken to be at least this.
_LEAST_SPREAD_VARIANCE = 0.02
# Offsets alone can fit a few marks exactly, which must not pass for certainty. In a judge's unit,
# the variance of a mark is about 1.
_LEAST_VARIANCE = 0.3
# The prediction always keeps some weight, so that it orders the ideas which nobody has read.
LEAST_BETA = 0.05
# A judge who marks at random, or upside down, counts for nothing rather than against.
_LEAST_SLOPE = 0.01
# A batch is picked if it is this far from the others, both in θ and in standard errors. The
# batches of `assign` differ a little, and must not count.
_PICKED_GAP, _PICKED_Z = 0.75, 3
# Slopes and noises are known to about 1 / √marks. Twice that on the variance gave intervals their
# stated cover in simulation.
_PLUG_IN = 2
# All offsets take their Newton steps at once, so full steps would overshoot.
_DAMPING = 0.7
_TOLERANCE, _MOST_STEPS = 3e-4, 200


@dataclass(frozen=True, eq=False)
class Ratings:
    """The ``mark`` that a ``judge`` gave an ``idea``, with both numbered from 0 without gaps.

    ``rounds`` has each judge's round: a person who marks in two rounds is two judges. The
    rounds too are numbered without gaps.
    """

    idea: Ints
    judge: Ints
    mark: Floats
    rounds: Ints

    def by_judge(self, values: np.ndarray) -> Floats:
        """Sum a value of each mark over each judge."""
        return np.bincount(self.judge, values).astype(float)

    def by_idea(self, values: Floats) -> Floats:
        """Sum a value of each mark over each idea."""
        return np.bincount(self.idea, values).astype(float)


@dataclass(frozen=True, eq=False)
class Panel:
    """Each judge's ``offset``, ``slope`` and ``noise`` in marks, and the posterior of each θ."""

    offset: Floats
    slope: Floats
    noise: Floats
    beta: float
    mean: Floats
    variance: Floats


def fit_panel(ratings: Ratings, prediction: Floats) -> Panel:
    """Fit the model, given what the text predicts of each idea.

    Batches are assumed equally good, unless shared ideas show that a judge's was picked.

    >>> idea, judge = np.tile(np.arange(4), 2), np.repeat([0, 1], 4)
    >>> marks = np.array([1.0, 2, 3, 4, 5, 6, 7, 8])
    >>> panel = fit_panel(Ratings(idea, judge, marks, np.zeros(2, int)), np.zeros(4))
    >>> panel.offset.round().tolist(), np.argsort(panel.mean).tolist()
    ([3.0, 6.0], [0, 1, 2, 3])
    """
    unit = _spreads(ratings)
    standard = replace(ratings, mark=ratings.mark / unit[ratings.judge])
    panel = _em(standard, unit, prediction, _picked_batches(standard))
    return replace(
        panel, offset=panel.offset * unit, slope=panel.slope * unit, noise=panel.noise * unit
    )


def _spreads(ratings: Ratings) -> Floats:
    """Return each judge's standard deviation, shrunk on the log scale as by James and Stein.

    Judges who mark out of 10 and out of 100 differ by so much that they are not shrunk.
    """
    count = np.bincount(ratings.judge)
    deviation = ratings.mark - (ratings.by_judge(ratings.mark) / count)[ratings.judge]
    squares = ratings.by_judge(deviation**2)
    varied = squares > 1e-20 * ratings.by_judge(ratings.mark**2)
    if not varied.any():
        return np.full(len(count), ratings.mark.std() or 1.0)
    freedom = np.maximum(count - 1, 1)
    log = np.log(np.where(varied, squares, 1) / freedom) / 2 + 1 / (2 * freedom)
    error = 1 / (2 * freedom) + 1 / freedom**2
    weights = varied / (error + _LEAST_SPREAD_VARIANCE)
    centre = np.average(log, weights=weights)
    between = max(np.average((log - centre) ** 2 - error, weights=weights), _LEAST_SPREAD_VARIANCE)
    return np.exp(centre + varied * between / (between + error) * (log - centre))


def _em(ratings: Ratings, unit: Floats, prediction: Floats, picked: Flags) -> Panel:
    """Fit marks that are in each judge's own ``unit``, with a batch term for the ``picked``."""
    idea, judge, mark, total = ratings.idea, ratings.judge, ratings.mark, ratings.by_judge
    count, repeats = np.bincount(judge), len(mark) - len(prediction)
    known = count / (count + _PRIOR_MARKS)
    share = picked[judge] / np.maximum(ratings.by_idea(picked[judge] * 1.0), 1)[idea]
    evidence: Floats = np.zeros(len(count))
    rounds = np.empty(len(prediction), int)
    rounds[idea] = ratings.rounds[judge]
    # Offsets are compared in the mean unit of their round.
    common = unit / round_means(unit, ratings.rounds)
    offset = total(mark) / count
    between = _OFFSET_VARIANCE + np.var(
        offset * common - round_means(offset * common, ratings.rounds)
    )
    slope, error = np.full(len(count), RELIABILITY**0.5), np.full(len(count), 1 - RELIABILITY)
    # The prediction is of a standardised mark, which is this many times θ.
    beta = expected_beta = RELIABILITY**-0.5
    mean = np.full(len(prediction), np.inf)
    for _ in range(_MOST_STEPS):
        prior, centred = beta * prediction, mark - offset[judge]
        if picked.any():
            shown, worth = _by_others(ratings, offset, slope, error, prior)
            evidence = total(worth)
            batch = total(shown) / (evidence + 1)
            prior += ratings.by_idea(share * batch[judge])
        weight = (slope / error)[judge]
        variance = 1 / (1 + ratings.by_idea(weight * slope[judge]))
        before, mean = mean, variance * (prior + ratings.by_idea(weight * centred))
        m, v = mean[idea], variance[idea]

        # A Newton step on the marginal likelihood, as EM is slow to move an offset.
        information = total(1 / error[judge] - weight**2 * v)
        doubt = 1 / (information + common**2 / between)
        if np.abs(mean - before).max() < _TOLERANCE:
            break
        bias = offset * common - round_means(offset * common, ratings.rounds)
        gradient = total(centred - slope[judge] * m) / error - bias * common / between
        offset = offset + _DAMPING * gradient * doubt
        squares = (bias**2 + doubt * common**2).sum() + _OFFSET_JUDGES * _OFFSET_VARIANCE
        between = squares / (len(count) + _OFFSET_JUDGES)

        signal, usual_error = np.average([slope, error], axis=1, weights=known) ** [2, 1]
        reliability = signal / (signal + usual_error)
        whole = max(signal + usual_error, _LEAST_VARIANCE)
        reliability = np.average([reliability, RELIABILITY], weights=[repeats, _RELIABILITY_MARKS])
        centred = mark - offset[judge]
        products = total(m * centred) + _PRIOR_MARKS * np.sqrt(reliability * whole)
        slope = np.maximum(products / (total(m * m + v) + _PRIOR_MARKS), _LEAST_SLOPE)
        residual = total((centred - slope[judge] * m) ** 2 + slope[judge] ** 2 * v)
        residual += doubt * information * error + _PRIOR_MARKS * (1 - reliability) * whole
        error = residual / (count + _PRIOR_MARKS)

        surprise, learned = mean - prior, 1 - variance
        step = (prediction * surprise).sum() + expected_beta - beta
        beta = max(beta + step / ((learned * prediction**2).sum() + 1), LEAST_BETA)
        # Parameter expansion: a shift that all ideas of a round share belongs to its offsets.
        shift = np.bincount(rounds, surprise) / np.bincount(rounds, learned)
        offset = offset + slope * shift[ratings.rounds] / 2
    # The offsets and batches are estimates, and so are the slopes and noises.
    variance = variance * (1 + _PLUG_IN / np.sqrt(count.mean())) + ratings.by_idea(
        (weight * v) ** 2 * doubt[judge]
    )
    variance += ratings.by_idea(share / (evidence + 1)[judge]) / np.bincount(idea) ** 2
    return Panel(offset, slope, np.sqrt(error), beta, mean, variance)


def _by_others(
    ratings: Ratings, offset: Floats, slope: Floats, error: Floats, prior: Floats
) -> tuple[Floats, Floats]:
    """Return w·(θ − prior) and w for each mark, with θ estimated from the idea's other marks.

    The weight w is the inverse variance of θ − prior, and is 0 if there is no other mark.
    """
    idea, judge = ratings.idea, ratings.judge
    weight = (slope / error)[judge]
    own = (
        weight * (ratings.mark - offset[judge] - slope[judge] * prior[idea]),
        weight * slope[judge],
    )
    score, precision = (ratings.by_idea(each)[idea] - each for each in own)
    return score / (1 + precision), precision / (1 + precision)


def _picked_batches(ratings: Ratings) -> Flags:
    """Test each batch, as the other judges see it, against the rest of its round.

    The test takes all judges to be equally reliable, as a fit would explain the batch away by
    distrusting them. Of a batch and the rest, the odd one is that further from the average idea.
    """
    total, rounds, count = ratings.by_judge, ratings.rounds, np.bincount(ratings.judge)
    slope, error = np.full(len(count), RELIABILITY**0.5), np.full(len(count), 1 - RELIABILITY)
    offset, prior = total(ratings.mark) / count, np.zeros(ratings.idea.max() + 1)
    shown, worth = _by_others(ratings, offset, slope, error, prior)
    own = total(shown), total(worth)
    rest = [np.bincount(rounds, each)[rounds] - each for each in own]
    level, usual = own[0] / (own[1] + 1), rest[0] / (rest[1] + 1)
    gap = np.abs(level - usual) * (np.abs(level) > np.abs(usual))
    picked = (gap > _PICKED_GAP) & (gap > _PICKED_Z * np.sqrt(1 / (own[1] + 1) + 1 / (rest[1] + 1)))
    # Finalists who were chosen by their marks need no batch term. They all have other marks, and
    # those vary less than noise alone would make them.
    squares = total((shown - worth * level[ratings.judge]) ** 2)
    finalists = (total(worth == 0) == 0) & (squares < total(worth * (1 - worth)))
    return picked & ~finalists
