"""How well an order agrees with an outcome: the AUC or Spearman's ρ, its test and its bootstrap.

Ideas are compared only inside a round. With one round, each figure is the textbook one.
"""

from dataclasses import dataclass

import numpy as np

from lla.analysis.uncertainty import LEVEL
from lla.ranking.places import Places, places_of
from lla.ranking.sample import Sample
from lla.text.ragged import Ints
from lla.text.vectors import Floats

_DRAWS = 2000
# Beyond this many copy groups, they are drawn in random lots. A sum varies just as much that way.
_LOTS = 1000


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


def auc(score: Floats, places: Places, yes: np.ndarray, rounds: Ints, boot: Bootstrap) -> Estimate:
    """Return the chance that a yes outscores a no of its round, with ties as half.

    A round with n₁ yes and n₀ no weighs n₁n₀ / (n₁ + n₀). Each idea's placement is the share of
    the other class that it is in the right order with, and the draws resample those placements.
    """
    own = places_of(score, 2 * rounds + yes)
    others = places.size - own.size
    beaten = (places.beaten - own.beaten) / np.maximum(others, 1)
    weight = others / places.size
    right = weight * np.where(yes, beaten, 1 - beaten)
    sums = boot.sums(right * yes, weight * yes, right * ~yes, weight * ~yes)
    with np.errstate(invalid="ignore"):
        of_yes, of_no = sums[0] / sums[1], sums[2] / sums[3]
    return Estimate(float(of_yes[0]), (of_yes + of_no - of_yes[0])[1:])


def spearman(first: Places, second: Places, boot: Bootstrap) -> Estimate:
    """Return the correlation of the percentiles inside rounds. The draws resample their pairs."""
    u, v = first.centred, second.centred
    n, su, sv, uu, vv, uv = boot.sums(np.ones(len(u)), u, v, u * u, v * v, u * v)
    with np.errstate(invalid="ignore", divide="ignore"):
        rho = (n * uv - su * sv) / np.sqrt((n * uu - su**2) * (n * vv - sv**2))
        # Ranking takes one degree of freedom from each round, which the draws do not know.
        widening = np.sqrt(len(u) / (1 - 1 / first.size).sum())
    return Estimate(float(rho[0].clip(-1, 1)), rho[0] + widening * (rho[1:] - rho[0]))


def rank_p_value(score: Places, outcome: Places, rounds: Ints) -> float:
    """Test whether the ranks agree more, or less, than outcomes shuffled inside rounds would.

    With u and v the centred percentiles, Σuv has the variance Σ(Σu²·Σv² / (n − 1)) over rounds.
    With one round this is the t-test of Spearman's ρ. No p-value is below the chance of one
    arrangement of the outcomes, which matters with a handful of ideas.

    >>> rounds = np.zeros(5, int)
    >>> x, y = places_of(np.arange(5), rounds), places_of(np.array([5, 6, 7, 8, 7]), rounds)
    >>> round(rank_p_value(x, y, rounds), 4)
    0.0886
    """
    from scipy.special import gammaln, stdtr

    u, v, sizes = score.centred, outcome.centred, np.bincount(rounds)
    variance = np.bincount(rounds, u * u) * np.bincount(rounds, v * v) / np.maximum(sizes - 1, 1)
    freedom = int(np.maximum(sizes - 1, 0).sum()) - 1
    if variance.sum() == 0 or freedom < 1:
        return np.nan
    share = min((u * v).sum() ** 2 / variance.sum() / (freedom + 1), 1)
    t = np.sqrt(freedom * share / (1 - share)) if share < 1 else np.inf
    arrangements = gammaln(sizes + 1).sum() - (gammaln(outcome.equal + 1) / outcome.equal).sum()
    return float(max(2 * stdtr(freedom, -t), np.exp(-arrangements)))
