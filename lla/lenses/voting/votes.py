"""From votes to support: of an idea and of a theme, with votes against or without."""

import numpy as np
import polars as pl

from lla.analysis.uncertainty import LEVEL, holm, wilson_interval
from lla.graph.grouping import ranks_within
from lla.lenses.feeling.means import welch
from lla.lenses.significance import poisson_interval, ratio, student_reach
from lla.lenses.voices import Voices, settled
from lla.text.ragged import Ints
from lla.text.vectors import Floats

Estimate = tuple[Floats, Floats, Floats]

# Fewer ideas than this say more about their own merit than about their date.
_LEAST_PEERS = 10
# One runaway idea must not raise the bar for all that were posted in its week.
_CAPPED_AT = 0.95
# A run's mean is the median of those this far to each side, which ignores a wave of spam.
_NEARBY_RUNS = 2
# A theme's lead must outlast the loss of this many ideas, those with the most votes.
_RUNAWAYS = 2


def usual_votes(votes: Floats, moments: Floats, weight: Floats) -> Floats:
    """Return the mean votes of the ideas posted at about the same time as each.

    The ideas are cut into about √n runs of equal ``weight`` in date order, and the running medians
    of the runs' capped means are joined by straight lines. The result sums to the votes. An idea
    with no date (NaN) gets the plain mean.

    >>> votes, moments = np.repeat([30.0, 10.0], 10), np.repeat([0.0, 1.0], 10)
    >>> usual_votes(votes, moments, np.ones(20))[[0, -1]].tolist()
    [30.0, 10.0]
    """
    usual, dated = np.full(len(votes), votes.mean()), ~np.isnan(moments)
    known = votes[dated]
    if not known.any():
        return usual
    weight, moment = weight[dated], np.unique(moments[dated], return_inverse=True)[1]
    ties = settled(np.bincount(moment, weight))
    total = round(ties.sum(), 5)
    place = ((np.cumsum(ties) - ties / 2)[moment] / total).round(9)
    run = (place * max(1, min(int(total**0.5), total // _LEAST_PEERS))).astype(int)
    centres, means = [], []
    for number in np.unique(run):
        at = run == number
        capped = np.minimum(known[at], max(np.quantile(known[at], _CAPPED_AT), 1))
        centres.append(np.average(place[at], weights=weight[at]))
        # Half a vote keeps a run without votes from promising none at all.
        means.append(max(capped @ weight[at], 0.5) / weight[at].sum())
    reaches = (min(_NEARBY_RUNS, at, len(means) - 1 - at) for at in range(len(means)))
    medians = [np.median(means[at - reach : at + reach + 1]) for at, reach in enumerate(reaches)]
    curve = np.interp(place, centres, medians)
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
    """Return Σ votes in favour / Σ votes for each theme, with a beta-binomial interval.

    The votes on one text agree with each other, by a correlation ρ. So its n votes have
    1 + (n − 1)ρ times the variance of independent ones, and a theme that rests on one much-seen
    idea gets a wide interval.
    """
    share = np.nan_to_num(ratio(ayes, cast))
    rho = _correlation(voices.theme + 1, share, cast, voices.weight * (cast > 0))
    on_text = np.bincount(voices.copy_group, cast)[voices.copy_group]
    spread = cast * (1 + np.maximum(on_text - 1, 0) * rho)
    got, total, variance = (voices.in_theme.T @ each for each in (ayes, cast, spread))
    worth = np.nan_to_num(ratio(total, variance))
    return ratio(got, total), *wilson_interval(got * worth, total * worth)


def theme_rates(voices: Voices, votes: Floats, usual: Floats) -> Estimate:
    """Return Σ votes / Σ usual for each theme, with an interval from the spread of its ideas."""
    got, due, ideas = (voices.in_theme.T @ each for each in (votes, usual, voices.weight))
    rate, low, high = idea_rates(got, due)
    # The n rows of a campaign err together, so each counts n times in the variance.
    misses = (votes - np.append(rate, 0.0)[voices.theme] * usual) ** 2 / voices.weight
    freedom = np.round(ideas - 1, 6)
    error = np.sqrt(ratio(voices.in_theme.T @ misses * ideas, freedom))
    # One idea has no spread, and a low bound of 0 says so better than none.
    reach = np.exp(np.minimum(student_reach(np.floor(freedom)) * ratio(error, got), 50))
    return rate, np.nan_to_num(np.minimum(low, rate / reach)), np.fmax(high, rate * reach)


def theme_findings(voices: Voices, votes: Floats, base: Floats) -> pl.Series:
    """Say which themes' Σ votes / Σ base lies "above" or "below" that of all ideas, surely.

    Votes are too skewed for a test of means. So the ideas' own ratios must rank higher than the
    rest, by Welch's test on ranks with Holm's correction. The theme's ratio must agree, with its
    most voted ideas and without them.
    """
    size, cell = len(voices.themes) + 1, voices.theme + 1
    own = pl.Series(ratio(votes, base).round(9)).fill_nan(None)
    weight, place = voices.weight * (base > 0), own.rank().fill_null(0).to_numpy() / len(own)
    sums = (settled(np.bincount(cell, weight * place**power, size)) for power in range(3))
    _, _, t, p_values = (part[1:] for part in welch(*sums))
    side = np.sign(t) * (holm(p_values) < LEVEL)
    order = np.lexsort((base, votes))
    lesser = np.empty(len(votes), bool)
    lesser[order] = ranks_within(cell[order], np.arange(len(votes))) >= _RUNAWAYS
    for kept in (True, lesser):
        got, due = (voices.in_theme.T @ (each * kept) for each in (votes, base))
        side *= np.sign((ratio(got, due) - votes.sum() / base.sum()).round(9)) == side
    return pl.Series(np.nan_to_num(side)).replace_strict(
        {1: "above", -1: "below"}, default=None, return_dtype=pl.String
    )


def _correlation(theme: Ints, share: Floats, cast: Floats, weight: Floats) -> float:
    """Estimate ρ by moments: Var(share) = p(1 − p)(ρ + (1 − ρ) / n) inside a theme."""
    ideas = np.bincount(theme, weight)
    mean = np.nan_to_num(ratio(np.bincount(theme, weight * share), ideas))[theme]
    room = weight * mean * (1 - mean) * (1 - 1 / np.maximum(ideas[theme], 1))
    chance = room @ (1 / np.maximum(cast, 1))
    if room.sum() - chance < 1e-9:
        return 1.0
    return float(np.clip((weight @ (share - mean) ** 2 - chance) / (room.sum() - chance), 0, 1))
