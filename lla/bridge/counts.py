"""Count events and their pairs, with an interval for each P(B | A).

Where every row is labelled, that is a plain count with Wilson's interval. Otherwise the model's
expected counts are calibrated on the labelled rows by a Gamma-Poisson model, and the interval is
a Beta's on the effective sample size. Survey weights enter every share, and lower that size by
Kish's factor for the ideas on A.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import betainc

from lla.arrays import Flags, Floats, Ints, with_values
from lla.bridge.events import Labels
from lla.stats import (
    LEVEL,
    beta_interval,
    effective_scale,
    negative_binomial_regression,
    ratio,
    round_sums,
    wilson_interval,
)

# Precision of the normal prior on the trend that all pairs share.
_TREND_PRIOR = 2.0
# The trend follows ln(lift) over this range. A model's high lifts need no further raising.
_TREND_RANGE = (-5, 0.5)
# The prior shape for A without B. The model was fitted to single events, so it is trusted more.
_ALONE_PRIOR = 20.0
_TINY = 1e-9

# The shape a of the Gamma prior on a pair's (true count / expected count). It is worth this many
# ideas: the model knows nothing of pairs, so a few labels must be able to overrule it.
_PAIR_PRIOR = 1.5
# Added to both shapes of the Beta, so that a count of nothing still leaves room.
_PSEUDOCOUNT = 0.08
# Descriptions misplace ideas in ways that the model cannot know of. With no labels, a 95% interval
# needs a further margin on arcsin √p of this many times the model's doubt. So many labels halve it.
_MODEL_MARGIN, _HALVING_LABELS = 1.4, 20
# A model understates its doubt by this much. Only one whose own doubt is below the second figure
# has events that words tell plainly apart, and its further margins shrink in proportion.
_HIDDEN_DOUBT, _PLAIN_DOUBT = 0.15, 0.08
# The size of a link is what the model knows least. It needs a margin of this times ln(lift)·√p.
_LINK_MARGIN = 0.82
# Misplaced ideas dilute a link, so the truth seldom lies below it: that end takes this part.
_LINK_MARGIN_BELOW = 0.7


@dataclass(frozen=True, eq=False)
class Counts:
    """``both[a, b]`` of ``total`` ideas hold events a and b, so its diagonal is n(A).

    ``weighted`` and ``weight`` are the same sums with survey weights, and give every share.
    ``low`` and ``high`` bound P(B | A). ``efficiency`` is a cell's effective sample size over its
    weighted size: 1 for a plain count. If ``directed``, each idea has one event, and ``both[a, b]``
    counts the ideas of a that also touch on b. If ``estimated``, the sums allow for misplacement.
    """

    total: int
    both: Ints
    weight: float
    weighted: Floats
    low: Floats
    high: Floats
    efficiency: Floats
    directed: bool = False
    estimated: bool = False

    @property
    def ideas(self) -> Ints:
        """n(A) for each event."""
        return self.both.diagonal()

    @property
    def impacts(self) -> Floats:
        """CI(A, B) = n(A and B) / n(A), or NaN for an event with no ideas."""
        return ratio(self.weighted, self.weighted.diagonal()[:, None])

    @property
    def margin(self) -> tuple[Floats, Floats]:
        """For each event B, the ideas that hold it and those that could: P(B) is their ratio."""
        sizes = self.weighted.diagonal()
        if self.directed:
            return self.weighted.sum(axis=0) - sizes, sizes.sum() - sizes
        return sizes, np.full(len(sizes), self.weight)

    @property
    def usual(self) -> Floats:
        """P(B) for each event, or NaN where no idea holds it."""
        holders, total = self.margin
        return np.where(holders > 0, holders, np.nan) / np.maximum(total, _TINY)

    @property
    def lift(self) -> Floats:
        """P(B | A) / P(B), or NaN where either event has no ideas."""
        holders, total = self.margin
        return ratio(self.weighted * total, np.outer(self.weighted.diagonal(), holders))

    @property
    def raised(self) -> Flags:
        """Whether each pair's lift is above 1."""
        return self.lift > 1

    def chance_below(self, share: Floats) -> Floats:
        """Return the chance that P(B | A) is below a share for each B, by the Beta posterior."""
        trials = self.weighted.diagonal()[:, None] * self.efficiency
        return betainc(*_beta_shapes(self.impacts, trials), share)


@dataclass(frozen=True, eq=False)
class Predictions:
    """P(event | distinct idea): ``left_out`` without the idea's own label, ``final`` with it."""

    left_out: Floats
    final: Floats
    distinct_index: Ints


@dataclass(frozen=True, eq=False)
class _UnlabelledCount:
    """How many unlabelled ideas fall in each cell: a negative binomial, scaled by ``uncertainty``.

    That is Σ p(1 − p) / Σ p, which is 0 for sure predictions. ``seen`` is the labelled count.
    """

    mean: Floats
    uncertainty: Floats
    seen: Floats

    @property
    def variance(self) -> Floats:
        return self.uncertainty * (self.mean + self.mean**2 / (self.seen + _PAIR_PRIOR))

    @property
    def p_zero(self) -> Floats:
        shape = self.seen + _PAIR_PRIOR
        return (shape / (shape + self.mean)) ** (shape / np.maximum(self.uncertainty, _TINY**0.5))


def count_pairs(
    scores: csr_array, mentions: csr_array | None = None, weights: Floats | None = None
) -> Counts:
    """Count the rows that hold each pair of events, with Wilson's interval for each ratio.

    With ``mentions``, a pair is a row's one event and another that it touches on.

    >>> count_pairs(csr_array([[1, 1], [1, 0]])).impacts.tolist()
    [[1.0, 0.5], [1.0, 1.0]]
    """
    held = with_values(scores, (scores.data > 0).astype(np.int64))
    others = held if mentions is None else held + mentions
    both = (held.T @ others).toarray()
    weights = np.ones(scores.shape[0]) if weights is None else weights
    weighted = round_sums((held.T @ diags_array(weights) @ others).toarray())
    sizes = weighted.diagonal()[:, None]
    scale = effective_scale(sizes, round_sums(held.T @ weights**2)[:, None])
    efficiency = np.broadcast_to(np.where(sizes > 0, scale, 1), both.shape)
    low, high = wilson_interval(weighted * efficiency, sizes * efficiency)
    weight, directed = float(round_sums(weights.sum())), mentions is not None
    return Counts(len(weights), both, weight, weighted, low, high, efficiency, directed)


def estimate_pairs(
    predictions: Predictions,
    labels: Labels,
    rows: Flags,
    weights: Floats | None = None,
    picked: Flags | None = None,
) -> Counts:
    """Estimate the counts that labelling all of ``rows`` would give.

    Unlabelled ideas are expected to hold a pair Σ P(A)·P(B) times. On the labelled ones that sum
    is e where the truth is o, so it is off by a factor that is Gamma(o + a, e + a / trend). The
    variance of this factor and of the ideas themselves sets the width of a Beta interval.
    ``weights`` are survey weights, for all rows. The labels of ``picked`` rows are counted, but
    as they are no random sample they have no part in o and e.
    """
    sample = labels.given if picked is None else labels.given & ~picked
    plain = _estimate(predictions, labels, rows, sample, np.ones(len(rows)))
    if weights is None or (weights[rows] == 1).all():
        return replace(plain, weighted=plain.both.astype(float))
    return replace(_estimate(predictions, labels, rows, sample, weights), both=plain.both)


def widened(counts: Counts, estimate: Counts) -> Counts:
    """Return plain counts whose intervals also take in those of an estimate."""
    low, high = np.minimum(counts.low, estimate.low), np.maximum(counts.high, estimate.high)
    return replace(counts, low=low.round(9), high=high.round(9))


def with_model_error(counts: Counts, doubt: Floats, labels: int) -> Counts:
    """Widen the intervals by the assigner's own error, which few ``labels`` cannot measure.

    Two margins are added in quadrature on the scale of arcsin √p, and shrink with the labels. One
    grows with the two events' ``doubt``, Σ p(1 − p) / n(A), and the other with the pair's link.
    """
    both = np.add.outer(doubt, doubt)
    unsure = np.minimum(both / _PLAIN_DOUBT, 1)
    margin = _MODEL_MARGIN * (both + _HIDDEN_DOUBT * unsure) / (1 + labels / _HALVING_LABELS)
    ratio = np.where(np.isnan(counts.impacts), counts.low, counts.impacts)
    middle, low, high = (
        np.arcsin(np.sqrt(each.clip(0, 1))) for each in (ratio, counts.low, counts.high)
    )
    link = _LINK_MARGIN * unsure * np.log(np.fmax(counts.lift, 1)) * np.sin(middle)
    link /= np.sqrt(1 + labels / _HALVING_LABELS)
    low = middle - np.hypot(middle - low, np.hypot(margin, _LINK_MARGIN_BELOW * link))
    high = middle + np.hypot(high - middle, np.hypot(margin, link))
    low, high = (np.sin(each.clip(0, np.pi / 2)) ** 2 for each in (low, high))
    return replace(counts, low=low, high=high)


def _estimate(
    predictions: Predictions, labels: Labels, rows: Flags, sample: Flags, survey: Floats
) -> Counts:
    chances, known = predictions.final, rows & labels.given
    held, tested = (labels.held[np.flatnonzero(each)] for each in (known, rows & sample))
    # Labelled copies are one test of the model, not many.
    labelled, place, copies = np.unique(
        predictions.distinct_index[rows & sample], return_inverse=True, return_counts=True
    )
    seen = (tested.T @ tested.multiply(1 / copies[place, None]).tocsr()).toarray()
    fitted = _pair_sums(predictions.left_out[labelled], np.ones(len(labelled)))
    unknown = rows & ~known
    weights, squared = (
        np.bincount(predictions.distinct_index[unknown], each[unknown], len(chances)).astype(float)
        for each in (survey, survey**2)
    )
    expected = _pair_sums(chances, weights)
    together = _calibrated_pairs(expected, weights.sum(), seen, fitted, _PAIR_PRIOR)

    squares = _pair_sums(chances**2, weights)
    mixed = (chances**2 * weights[:, None]).T @ chances
    squares_alone = squares.diagonal()[:, None] - 2 * mixed + squares
    counted = (held.T @ diags_array(survey[known]) @ held).toarray()
    scale = effective_scale(
        counted.diagonal() + weights @ chances, held.T @ survey[known] ** 2 + squared @ chances
    )
    counts = _counts(
        survey[rows],
        counted,
        np.where(scale > 0, scale, 1)[:, None],
        _UnlabelledCount(together, _uncertainty(squares, expected), seen),
        _UnlabelledCount(
            _alone(together), _uncertainty(squares_alone, _alone(expected)), _alone(seen)
        ),
    )
    doubt = (expected - squares).diagonal() / ((counted + expected).diagonal() + _TINY)
    return with_model_error(counts, doubt, int(labels.given.sum()))


def _calibrated_pairs(
    expected: Floats, total: float, seen: Floats, fitted: Floats, shape: float
) -> Floats:
    """Return expected·(seen + a) / (fitted + a / trend), kept within each event's own count.

    This is the mean of a Gamma posterior of shape a, whose prior mean is the trend of all pairs.
    A without B is corrected likewise, and the odds ratio of these cells is what is kept.
    ``expected`` is for ``total`` unlabelled ideas, and the other two are for the labelled ones.
    """
    singles = expected.diagonal()
    lift = (expected * total + _TINY) / (np.outer(singles, singles) + _TINY)
    together = expected * (seen + shape) / (fitted + shape / _trend(seen, fitted, lift, shape))
    apart = _alone(expected) * (_alone(seen) + _ALONE_PRIOR) / (_alone(fitted) + _ALONE_PRIOR)
    neither = np.maximum(total - np.add.outer(singles, singles) + together, _TINY)
    odds = together * neither / np.maximum(apart * apart.T, _TINY**2)
    joint = joint_count(np.clip(odds, _TINY, 1 / _TINY), singles, total)
    np.fill_diagonal(joint, singles)
    return joint


def _alone(pairs: Floats) -> Floats:
    """Return n(A without B), from n(A and B) with n(A) on its diagonal.

    >>> _alone(np.array([[34, 18], [18, 67]])).tolist()
    [[0, 16], [49, 0]]
    """
    return np.maximum(pairs.diagonal()[:, None] - pairs, 0)


def joint_count(odds: Floats, singles: Floats, total: float) -> Floats:
    """Return n(A and B) in the 2 × 2 tables with these odds ratios and margins (Plackett).

    >>> float(joint_count(np.ones((2, 2)), np.array([20.0, 50.0]), 100)[0, 1])
    10.0
    """
    sums, products = np.add.outer(singles, singles), np.outer(singles, singles)
    middle = total + sums * (odds - 1)
    root = np.sqrt(np.maximum(middle**2 - 4 * odds * (odds - 1) * products, 0))
    joint = 2 * odds * products / np.maximum(middle + root, _TINY)
    return np.clip(joint, np.maximum(sums - total, 0), np.minimum.outer(singles, singles))


def _trend(seen: Floats, fitted: Floats, lift: Floats, shape: float) -> Floats:
    """Fit seen ≈ fitted·exp(β₀ + β₁·ln lift) over all pairs, by negative binomial regression."""
    design = np.stack([np.ones(lift.shape), np.log(lift).clip(*_TREND_RANGE)], axis=2)
    pairs = np.triu_indices(len(lift), 1)
    weights = negative_binomial_regression(
        design[pairs], seen[pairs], fitted[pairs], shape, _TREND_PRIOR
    )
    return np.exp(design @ weights)


def _counts(
    weights: Floats,
    counted: Floats,
    kish: Floats,
    together: _UnlabelledCount,
    apart: _UnlabelledCount,
) -> Counts:
    """Add the unseen ideas to the counted ones, and carry their variance over to the ratio."""
    mean = counted + together.mean
    size = np.maximum(mean.diagonal(), _TINY)[:, None]
    share = np.clip(mean / size, 0, 1)
    prediction_variance = ((1 - share) ** 2 * together.variance + share**2 * apart.variance) / size
    # Never surer than a full count would be.
    sampling_variance = share * (1 - share) + _TINY
    efficiency = kish * sampling_variance / np.maximum(prediction_variance, sampling_variance)
    low, high = beta_interval(*_beta_shapes(share, size * efficiency))
    low[(counted == 0) & (together.p_zero > LEVEL / 2)] = 0
    # If every labelled idea of A has B, nothing but the model says that A is no part of B.
    high[(_alone(counted) == 0) & ((counted > 0) | (apart.p_zero > LEVEL / 2))] = 1
    sums = round_sums(np.where(together.p_zero > 0.5, counted, mean))
    sums = np.minimum(sums, np.minimum.outer(sums.diagonal(), sums.diagonal()))
    both, weight = sums.round().astype(int), float(round_sums(weights.sum()))
    return Counts(len(weights), both, weight, sums, low, high, efficiency, estimated=True)


def _beta_shapes(share: Floats, trials: Floats) -> tuple[Floats, Floats]:
    return share * trials + _PSEUDOCOUNT, (1 - share) * trials + _PSEUDOCOUNT


def _pair_sums(chances: Floats, weights: Floats) -> Floats:
    """Return Σ P(A)·P(B), with Σ P(A) on the diagonal."""
    sums = (chances * weights[:, None]).T @ chances
    np.fill_diagonal(sums, weights @ chances)
    return (sums + sums.T) / 2


def _uncertainty(squares: Floats, sums: Floats) -> Floats:
    return np.clip(1 - (squares + _TINY) / (sums + _TINY), 0, 1)
