"""Let every idea choose among the groups again, as if it had had no part in them."""

from dataclasses import dataclass

import numpy as np

from lla.graph.grouping import Floats, row_totals
from lla.graph.profiles import Profiles, fit_profiles, softmax, witnesses
from lla.graph.steering import Steering
from lla.graph.usage import Usage
from lla.text.ragged import Ints, gather, rows_of
from lla.text.vectors import with_values

# A smaller share than this hardly flatters its own idea, so it is not taken out of the group.
_OWN_SHARE = 0.03
# The odds, before reading it, that an idea belongs to no group. Such ideas then blur none.
NO_GROUP = 0.1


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
    best = scores.max(axis=1)
    shares = softmax(scores)
    # The best group's odds against no group, over its share, are those of all groups together.
    against = np.exp(np.minimum(_no_group(usage, profiles) - best, 30)) * shares.max(axis=1)
    shares *= (usage.placeable / (1 + against)).astype(np.float32)[:, None]
    return Round(steering.hold(shares), fit, profiles.bias)


def _no_group(usage: Usage, profiles: Profiles) -> Floats:
    """Return each idea's score under the words of all the other ideas together."""
    uses, prior, mass = profiles.uses, profiles.prior, usage.mass
    others = np.maximum(uses.sum(axis=0)[uses.indices] - uses.data, 0) + prior[uses.indices]
    fit = row_totals(with_values(uses, uses.data * np.log(others))) / np.maximum(mass, 1e-6)
    fit -= np.log(np.maximum(mass.sum() - mass, 0) + prior.sum())
    return fit * witnesses(mass) + np.log(NO_GROUP)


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
