"""From votes to support: of an idea and of a theme, with votes against or without."""

import numpy as np

from lla.analysis.uncertainty import wilson_interval
from lla.lenses.significance import poisson_interval, ratio, student_reach
from lla.lenses.voices import Voices
from lla.text.ragged import Ints
from lla.text.vectors import Floats

Estimate = tuple[Floats, Floats, Floats]

# Fewer ideas than this say more about their own merit than about their date.
_LEAST_PEERS = 10
# One runaway idea must not raise the bar for all that were posted in its week.
_CAPPED_AT = 0.95


def usual_votes(votes: Floats, moments: Floats) -> Floats:
    """Return the mean votes of the ideas posted at about the same time as each.

    The ideas are cut into about √n runs in date order, and the runs' capped means are joined by
    straight lines. The result sums to the votes. An idea with no date (NaN) gets the plain mean.

    >>> usual_votes(np.repeat([30.0, 10.0], 10), np.repeat([0.0, 1.0], 10))[[0, -1]].tolist()
    [30.0, 10.0]
    """
    usual, dated = np.full(len(votes), votes.mean()), ~np.isnan(moments)
    known = votes[dated]
    if not known.any():
        return usual
    _, moment, ties = np.unique(moments[dated], return_inverse=True, return_counts=True)
    place = (np.cumsum(ties) - ties / 2)[moment] / len(known)
    runs = max(1, min(int(len(known) ** 0.5), len(known) // _LEAST_PEERS))
    run = (place * runs).astype(int)
    centres, means = [], []
    for number in np.unique(run):
        own = known[run == number]
        capped = np.minimum(own, max(np.quantile(own, _CAPPED_AT), 1))
        centres.append(place[run == number].mean())
        # Half a vote keeps a run without votes from promising none at all.
        means.append(max(capped.sum(), 0.5) / len(own))
    curve = np.interp(place, centres, means)
    usual[dated] = curve * known.sum() / curve.sum()
    return usual


def idea_shares(ayes: Floats, cast: Floats) -> Estimate:
    """Return the share of the votes that are in favour, with Wilson's interval."""
    return ratio(ayes, cast), *wilson_interval(ayes, cast)


def idea_rates(votes: Floats, usual: Floats) -> Estimate:
    """Return the votes as a multiple of the usual number, with a Poisson interval."""
    low, high = poisson_interval(votes)
    return ratio(votes, usual), ratio(low, usual), ratio(high, usual)


def theme_shares(voices: Voices, ayes: Floats, cast: Floats) -> Estimate:
    """Return each theme's mean share in favour, under a beta-binomial model.

    The votes on one idea agree with each other, by a correlation ρ. So n of them are worth
    n / (1 + (n − 1)ρ) independent ones, and an early idea with many votes cannot speak for its
    theme alone.
    """
    share = np.nan_to_num(ratio(ayes, cast))
    rho = _correlation(voices.theme + 1, share, cast, voices.weight * (cast > 0))
    worth = voices.weight * cast / (1 + np.maximum(cast - 1, 0) * rho)
    return idea_shares(voices.in_theme.T @ (worth * share), voices.in_theme.T @ worth)


def theme_rates(voices: Voices, votes: Floats, usual: Floats) -> Estimate:
    """Return Σ votes / Σ usual for each theme, with an interval from the spread of its ideas."""

    def total(values: Floats) -> Floats:
        return voices.in_theme.T @ (voices.weight * values)

    got, due, ideas = total(votes), total(usual), total(np.ones(len(voices)))
    rate, low, high = idea_rates(got, due)
    squares = total((votes - np.append(rate, 0)[voices.theme] * usual) ** 2)
    freedom = np.round(ideas - 1, 6)
    error = np.sqrt(ratio(squares * ideas, freedom))
    # One idea has no spread, and a low bound of 0 says so better than none.
    reach = np.exp(np.minimum(student_reach(np.floor(freedom)) * ratio(error, got), 50))
    return rate, np.nan_to_num(np.minimum(low, rate / reach)), np.fmax(high, rate * reach)


def _correlation(theme: Ints, share: Floats, cast: Floats, weight: Floats) -> float:
    """Estimate ρ by moments: Var(share) = p(1 − p)(ρ + (1 − ρ) / n) inside a theme."""
    ideas = np.bincount(theme, weight)
    mean = np.nan_to_num(ratio(np.bincount(theme, weight * share), ideas))[theme]
    room = weight * mean * (1 - mean) * (1 - 1 / np.maximum(ideas[theme], 1))
    chance = room @ (1 / np.maximum(cast, 1))
    if room.sum() - chance < 1e-9:
        return 1.0
    return float(np.clip((weight @ (share - mean) ** 2 - chance) / (room.sum() - chance), 0, 1))
