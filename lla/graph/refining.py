"""Let every idea choose among the groups again, as if it had had no part in them."""

from dataclasses import dataclass

import numpy as np

from lla.graph.grouping import Floats
from lla.graph.profiles import Profiles, fit_profiles, softmax, witnesses
from lla.graph.steering import Steering
from lla.graph.usage import Usage
from lla.text.ragged import Ints, gather, rows_of

# A smaller share than this hardly flatters its own idea, so it is not taken out of the group.
_OWN_SHARE = 0.03


@dataclass(frozen=True, eq=False)
class Round:
    """For each idea (row) and group (column): its share, and its mean ln P(word | group)."""

    shares: Floats
    fit: Floats
    bias: Floats


def refine(usage: Usage, shares: Floats, steering: Steering, *, focused: bool = True) -> Round:
    """Return the shares ∝ P(k)·exp(witnesses · mean ln P(w | k)), all ideas moving at once.

    Each idea's own words are first taken out of the groups, so a group lives only while its ideas
    predict each other. An undecided idea stays shared, which keeps it from tipping a group.
    """
    profiles = fit_profiles(usage, shares, steering.pins, focused=focused)
    fit = profiles.uses @ profiles.weights
    cells = np.flatnonzero(shares > _OWN_SHARE)
    rows, groups = np.divmod(cells, shares.shape[1])
    fit[rows, groups] += _without_own(usage, profiles, rows, groups, shares[rows, groups])
    fit /= np.maximum(usage.mass, 1e-6)[:, None]
    scores = fit * witnesses(usage.mass)[:, None]
    scores += profiles.bias
    shares = softmax(scores)
    shares[~usage.placeable] = 0
    return Round(steering.hold(shares), fit, profiles.bias)


def _without_own(
    usage: Usage, profiles: Profiles, rows: Ints, groups: Ints, share: Floats
) -> Floats:
    """Return the change in Σ F·ln P(w | k) when each row's share leaves its group."""
    at, offsets = gather(profiles.uses.indptr, rows)
    cell, word, use = rows_of(offsets), profiles.uses.indices[at], profiles.uses.data[at]
    before = profiles.sums.ravel()[word * np.int64(profiles.sums.shape[1]) + groups[cell]]
    after = np.maximum(before - use * share[cell], profiles.prior[word])
    mass, total = usage.mass[rows], profiles.totals[usage.language[rows], groups]
    rest = np.maximum(total - mass * share, profiles.prior.sum())
    return np.bincount(cell, use * np.log(after / before), len(rows)) - mass * np.log(rest / total)
