"""The gains curve: how much of the outcome a reader has found after each share of the ideas."""

import numpy as np

from lla.ranking.places import Places
from lla.text.vectors import Floats

STEPS = 100
SHARES_READ = np.arange(STEPS + 1) / STEPS


def gains_curve(score: Places, outcome: Floats) -> Floats:
    """Return the share of the outcome found at each of `SHARES_READ`, from the highest score down.

    Every round is read to the same share. Equal scores are read side by side, which is the mean
    over their orders. An outcome with negative values counts from its lowest.

    >>> from lla.ranking.places import places_of
    >>> score = places_of(np.array([9, 5, 5, 1]), np.zeros(4, int))
    >>> gains_curve(score, np.array([1, 1, 0, 0]))[::25].tolist()
    [0.0, 0.5, 0.75, 1.0, 1.0]
    """
    worth = outcome - min(outcome.min(), 0)
    slope = worth / worth.sum() * score.size / score.equal

    def found_since(start: Floats) -> Floats:
        step = np.ceil(start * STEPS).astype(int)
        rate, head_start = (np.bincount(step, w, STEPS + 1) for w in (slope, slope * start))
        return rate.cumsum() * SHARES_READ - head_start.cumsum()

    end = 1 - score.below / score.size
    start = 1 - (score.below + score.equal) / score.size
    return np.maximum.accumulate((found_since(start) - found_since(end)).round(9).clip(0, 1))
