"""The assignments of Thorleuchter and Van den Poel (2013): rank-validated LSI, and centroids."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.bridge.wording import Wording
from lla.text.latent import unit_length
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats, unit_rows

# A pattern describes an event from this cosine up, unless another event fits it far better.
_MATCH, _RIVAL = 0.15, 0.75
# The share of an idea's length in the k patterns that one of them must hold.
LOAD_CUT = 0.4
# The cosine from which an idea belongs to a centroid.
CENTROID_CUT = 0.1


def centroids(wording: Wording, voters: Ints, labels: Floats) -> csr_array:
    """Return the unit sum of each event's own words and its labelled ideas."""
    return unit_rows(csr_array(wording.events + csr_array(labels.T) @ wording.ideas[voters]))


def one_to_one(matches: Flags) -> Flags:
    """Keep the matches whose pattern (column) and event (row) have no other.

    >>> one_to_one(np.array([[True, True, False], [False, False, True]])).tolist()
    [[False, False, False], [False, False, True]]
    """
    return matches & (matches.sum(axis=0) == 1) & (matches.sum(axis=1, keepdims=True) == 1)


def validate_rank(wording: Wording, events: csr_array) -> tuple[Floats, pl.DataFrame]:
    """Return each voter's load on each event's pattern, and the curve that chose the rank.

    The rank k is the smallest with the most one-to-one matches between the first k patterns and
    the events. An event without such a match has no pattern, and loads of 0.
    """
    cosines = wording.latent.project(events).round(9)
    # A singular vector's sign is arbitrary, so either of its ends may describe an event.
    fit = np.abs(cosines)
    matches = (fit >= _MATCH) & (fit >= _RIVAL * fit.max(axis=0))
    ranks = np.arange(1, cosines.shape[1] + 1)
    found = np.array([one_to_one(matches[:, :rank]).sum() for rank in ranks], int)
    best = int(found.argmax()) + 1 if len(found) else 0
    ends = one_to_one(matches[:, :best]) * np.sign(cosines[:, :best])
    curve = pl.DataFrame({"k": ranks, "matches": found, "chosen": ranks == best})
    return unit_length(wording.loads[:, :best]) @ ends.T, curve
