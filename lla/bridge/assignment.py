"""Which ideas belong to which events, by each method. Known labels always stand."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array
from scipy.special import expit, logit

from lla.bridge.estimation import Guesses
from lla.bridge.labels import Labels
from lla.bridge.learning import best_cuts, learn_events
from lla.bridge.matching import match_events
from lla.bridge.paper import CENTROID_CUT, LOAD_CUT, centroids, validate_rank
from lla.bridge.wording import Wording
from lla.text.latent import SAMPLE
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats

# A missed idea costs a count as much as a false one, and F1 peaks near a chance of 0.35.
_LIKELY = float(logit(0.35))
# However hard an event is to recognise, an idea is not listed under it on a smaller chance.
_LEAST_CHANCE = 0.1
# The paper's methods take an event's share from the labels once it has this many.
_LABELS_FOR_SHARE = 5


@dataclass(frozen=True, eq=False)
class Assignment:
    """``scores`` has a positive cell for each row and event that belong together.

    ``guesses`` come with the default method, and ``curve`` with the paper's. ``mentions`` come
    with the themes as events: a 1 for each other theme that a row touches on.
    """

    scores: csr_array
    guesses: Guesses | None = None
    curve: pl.DataFrame | None = None
    mentions: csr_array | None = None


def assign(
    wording: Wording, labels: Labels, speaker: Ints, shares: Floats, method: str
) -> Assignment:
    """Give the unlabelled rows the events of the voters that speak for them."""
    unlabelled = (speaker >= 0) & ~labels.given
    if not unlabelled.any() and method != "paper":
        return Assignment(labels.held)
    voters, taught = _voter_labels(labels, speaker)
    rows = np.bincount(speaker[speaker >= 0], minlength=wording.ideas.shape[0])
    guesses, curve = None, None
    if method != "refined":
        scores, chosen, curve = _by_paper(wording, voters, taught, shares, rows, method)
    elif len(voters):
        predicted = learn_events(wording, match_events(wording), voters, taught)
        predicted[:, wording.unwritten & ~taught.any(axis=0)] = 0
        scores = predicted.copy()
        chosen = scores > np.maximum(best_cuts(scores[:SAMPLE]), _LEAST_CHANCE)
        guesses = Guesses(predicted, scores, speaker)
    else:
        scores, chosen = _by_descriptions(wording, shares, rows)
        guesses = Guesses(scores, scores, speaker)
    # A copy of a labelled idea takes its labels.
    scores[voters], chosen[voters] = taught, taught >= 0.5
    voter, event = np.nonzero(chosen)
    values = np.maximum(scores[voter, event].round(6), 1e-6)
    by_voter = csr_array((values, (voter, event)), scores.shape)
    guessed = diags_array(unlabelled.astype(float)) @ by_voter[np.maximum(speaker, 0)]
    return Assignment(csr_array(guessed + labels.held), guesses, curve)


def _voter_labels(labels: Labels, speaker: Ints) -> tuple[Ints, Floats]:
    """Return the labelled voters in their order, and the mean label of each one's rows."""
    rows = np.flatnonzero(labels.given)
    voters, place, copies = np.unique(speaker[rows], return_inverse=True, return_counts=True)
    groups = csr_array((np.ones(len(rows)), (place, rows)), (len(voters), len(speaker)))
    return voters, (groups @ labels.held).toarray() / copies[:, None]


def _by_descriptions(wording: Wording, shares: Floats, rows: Ints) -> tuple[Floats, Flags]:
    match = match_events(wording)
    odds = match.odds.copy()
    # Where no idea stands out, as when all are alike, the event's words decide.
    flat = odds.max(axis=0) <= _LIKELY
    odds[:, flat] = np.where(wording.cosines[:, flat] > 0, 0, -np.inf)
    odds[:, wording.unwritten] = -np.inf
    chosen = _with_shares(odds > _LIKELY, match.score, shares, rows)
    # An expected share moves the cut, and the chances move with it.
    for event in np.flatnonzero(~np.isnan(shares)):
        least = match.odds[chosen[:, event], event].min(initial=np.inf)
        odds[:, event] = match.odds[:, event] - least + _LIKELY
    scores = expit(odds).round(9)
    return scores, chosen


def _by_paper(
    wording: Wording, voters: Ints, taught: Floats, shares: Floats, rows: Ints, method: str
) -> tuple[Floats, Flags, pl.DataFrame | None]:
    events = centroids(wording, voters, taught)
    if method == "paper":
        (scores, curve), cut = validate_rank(wording, events), LOAD_CUT
    else:
        scores, curve, cut = (wording.ideas @ events.T).toarray(), None, CENTROID_CUT
    examples = taught.sum(axis=0)
    scores = scores.round(9) * (~wording.unwritten | (examples > 0))
    shares = np.where(examples >= _LABELS_FOR_SHARE, examples / max(len(voters), 1), shares)
    return scores, _with_shares(scores > cut, scores, shares, rows) & (scores > 0), curve


def _with_shares(chosen: Flags, scores: Floats, shares: Floats, rows: Ints) -> Flags:
    """Give each event with an expected share its best voters, until their rows fill that share."""
    for event in np.flatnonzero(~np.isnan(shares)):
        column = scores[:, event]
        order = np.argsort(-column, kind="stable")
        fits = rows[order].cumsum() - rows[order] / 2 < shares[event] * rows.sum()
        chosen[order, event] = fits & (column[order] > column.min())
    return chosen
