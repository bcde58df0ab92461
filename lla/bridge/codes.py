"""The one assigner of ideas to events or codes. An idea may have several, and known labels stand.

From descriptions alone, an idea is scored by its cosine to each event's seed ideas in the latent
space, and by the words that it shares. A linear discriminant turns the score into log-odds.

A code frame is meant to cover the answers, so there a short idea gets the code that fits it best,
if one fits well. That fit adds the character n-grams that the idea and its like share with the
description, and the embeddings' cosine.

With labels, these scores are the cues of `lla.analysis.classifier`, and each event is cut near
where its expected F1 is highest.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array
from scipy.special import expit, logit, softmax

from lla.analysis.analysis import Analysis
from lla.analysis.classifier import Views, class_log_odds, idea_views, ngram_cosines
from lla.arrays import Flags, Floats, Ints, row_totals, with_values
from lla.bridge.counts import Predictions
from lla.bridge.events import Events, EventVectors, Labels, event_vectors, vocabulary_notes
from lla.bridge.paper import CENTROID_CUT, LOAD_CUT, centroids, validate_rank
from lla.errors import LlaError
from lla.messages import counted, listed
from lla.parallel import run_pair
from lla.stats import standardised
from lla.text.tokens import tokenize
from lla.vectors.lsa import SAMPLE
from lla.vectors.neighbours import unit_rows

# Shared words count half as much as shared patterns, and threefold with the event's whole name.
_LITERAL, _NAME_BONUS = 0.5, 2.0
# How sharply events compete for an idea, and how much the description counts beside the centroid.
_INVERSE_TEMPERATURE, _ANCHOR = 2.5, 0.7
# An idea's likely number of events, when the events span the corpus.
_EVENTS_PER_IDEA = 1.3
# An event's core is this share of the ideas, and at least this many.
_CORE_SHARE, _CORE_IDEAS = 0.015, 15
# Ideas outside the core use an event's words less, so the count by words runs low.
_WORD_SLACK = 2.0
# The first steps mend the sizes. Later ones drift towards whatever else divides the ideas.
_EM_STEPS = 3
# More ideas than this hardly move the shares that k-means finds.
_SHARE_IDEAS = 8000
_TINY = 1e-9

# In an idea's fit to an event, the ideas that share its words count for this much of the n-grams.
_SMOOTHING = 0.8
# The weights in the fit of the latent score beside the n-grams, and of both beside embeddings.
_LATENT_FIT, _WORD_FIT = 0.3, 0.45
# Embeddings already join ideas of like meaning, so theirs count for less.
_EMBEDDING_SMOOTHING = 0.55
# An idea's best code needs a fit of this many deviations. A further code needs the second number,
# or else this share of the best one's.
_LEAST_FIT, _FURTHER_FIT, _FURTHER_SHARE = 0.5, 2.0, 0.75
# A frame that reaches a smaller share of the ideas is partial, and asks for up to this fit.
_FULL_REACH, _NARROW_FIT = 0.6, 3.0
# A text of more distinct content words is about several things, and each code is judged apart.
_SHORT_WORDS = 30

# Log-odds from descriptions are too sure of themselves beyond this.
_MAX_LOG_ODDS = 6.0
# A description weighs as much as this many labels, so that a handful cannot undo it. A bare name
# says less.
_DESCRIPTION_LABELS, _NAME_LABELS = 20, 4

# A missed idea costs a count as much as a false one, and F1 peaks near a chance of 0.35.
_CUT_LOG_ODDS = float(logit(0.35))
# However hard an event is to recognise, an idea is not listed under it on a smaller chance.
# A frame is judged by all its answers together, and a rare event by its own, which asks for less.
_LEAST_PROBABILITY, _LEAST_CODE_PROBABILITY = 0.1, 0.27
# The paper's methods take an event's share from the labels once it has this many.
_LABELS_FOR_SHARE = 5

METHODS = ("refined", "paper", "centroid")
# Every idea is scored for every event, and the impacts grow with the square of their number.
_MOST_EVENTS = 500


@dataclass(frozen=True, eq=False)
class Assignment:
    """``scores`` has a positive cell for each row and event that belong together.

    ``predictions`` come with the default method, and ``curve`` with the paper's. ``mentions`` come
    with the themes as events: a 1 for each other theme that a row touches on. With labels, ``cuts``
    has the chance above which each event is assigned. ``vectors`` are those of the events' words,
    if the rows were assigned by them.
    """

    scores: csr_array
    predictions: Predictions | None = None
    curve: pl.DataFrame | None = None
    mentions: csr_array | None = None
    cuts: Floats | None = None
    vectors: EventVectors | None = None


@dataclass(frozen=True, eq=False)
class DescriptionMatch:
    """For each idea and event: standardised ``score`` and ``literal`` score, and the log-odds.

    ``fit`` compares the events with each other: it is standardised over all cells at once.
    """

    views: Views
    fit: Floats
    literal: Floats
    score: Floats
    odds: Floats


def assign_codes(
    analysis: Analysis, events: Events, labels: Labels, method: str, *, frame: bool = False
) -> tuple[Assignment, list[str]]:
    """Return the events of every row, by one of `METHODS`, and notes for the analyst.

    ``frame`` says that the events are a code frame, which is meant to cover the answers.
    """
    if len(events) > _MOST_EVENTS:
        raise LlaError(
            f"There are {len(events):,} events, and at most {_MOST_EVENTS} can be assigned. "
            "Merge some, or check the columns of events and labels."
        )
    corpus, vectors = analysis.corpus, event_vectors(analysis, events)
    wanted = method == "refined" and (frame or labels.given.any())
    embedded = _embedded_events(analysis, events) if wanted else None
    if not vectors.found.any() and not labels.given.any() and embedded is None:
        raise LlaError(
            f"No word of event {listed(events.names)} occurs in the ideas. "
            "Describe the events in the words and the language of the ideas, or label some rows."
        )
    assignment = _assign(analysis, events, vectors, embedded, labels, method, frame)
    by_words = embedded is None and (corpus.active & ~labels.given).any()
    notes = vocabulary_notes(vectors, events, corpus.tokens.spellings) if by_words else []
    if assignment.predictions and labels.given.any() and not np.isnan(events.shares).all():
        notes.append("The labels set the sizes of the events, so the expected shares are not used.")
    if assignment.curve is not None:
        rank, matches, _ = next(assignment.curve.filter("chosen").iter_rows(), (0, 0, False))
        notes.append(
            f"Rank validation chose k = {rank}, with a pattern of their own for {matches} of "
            f"{counted(len(events), 'event')}. The paper's method finds no ideas for the others."
        )
    return replace(assignment, vectors=vectors), notes


def assign_themes(analysis: Analysis) -> Assignment:
    """Return each row's share in its own theme, and a 1 for each other theme that it touches on.

    The columns are in the order of ``analysis.themes``, and a theme has its one size.
    """
    members = analysis.memberships
    rows = positions_in(members["id"], analysis.ideas["id"])
    columns = positions_in(members["theme"], analysis.themes["theme"])
    own = columns == positions_in(analysis.ideas["theme"], analysis.themes["theme"])[rows]
    shape = len(analysis.ideas), len(analysis.themes)
    shares = members["share"].to_numpy().round(6)
    return Assignment(
        csr_array((shares[own], (rows[own], columns[own])), shape),
        mentions=csr_array((np.ones((~own).sum(), np.int64), (rows[~own], columns[~own])), shape),
    )


def rows_to_label(analysis: Analysis, labels: Labels, size: int) -> pl.DataFrame:
    """Return unlabelled ideas with a column to fill. The distinct rows are in random order."""
    corpus = analysis.corpus
    waiting = np.ones(len(corpus.distinct_rows), bool)
    waiting[corpus.distinct_index[labels.given]] = False
    return blank_labels(analysis, np.flatnonzero(waiting)[:size], "events")


def blank_labels(analysis: Analysis, chosen: Ints, column: str) -> pl.DataFrame:
    """Return the ``id`` and ``text`` of some distinct ideas, in order, and an empty ``column``."""
    corpus = analysis.corpus
    place = np.full(len(corpus.distinct_rows), -1)
    place[chosen] = np.arange(len(chosen))
    members = analysis.ideas.select("id", "text", place=corpus.by_row(place, -1))
    # Which of several equal texts represents them depends on row order, so the least id stands in.
    members = members.filter(pl.col("place") >= 0).sort("place", "id")
    first = members.unique("place", keep="first", maintain_order=True)
    return first.select("id", "text", pl.lit(None, pl.String).alias(column))


def positions_in(values: pl.Series, among: pl.Series) -> Ints:
    """Return each value's position ``among`` distinct ones, or -1."""
    places = pl.int_range(len(among), eager=True)
    return values.replace_strict(among, places, default=-1, return_dtype=pl.Int64).to_numpy()


def _embedded_events(analysis: Analysis, events: Events) -> Floats | None:
    """Return the embedding of each event's name and description, if the analysis has a model."""
    if (embeddings := analysis.corpus.embeddings) is None:
        return None
    return embeddings.encode(_event_texts(events))


def _event_texts(events: Events) -> list[str]:
    pairs = zip(events.names, events.descriptions, strict=True)
    return [name.replace("_", " ") + (f": {text}" if text.strip() else "") for name, text in pairs]


def _assign(
    analysis: Analysis,
    events: Events,
    vectors: EventVectors,
    embedded: Floats | None,
    labels: Labels,
    method: str,
    frame: bool,
) -> Assignment:
    """Assign the distinct ideas, and give each unlabelled row the events of its idea."""
    distinct_index, shares = analysis.corpus.distinct_index, events.shares
    unlabelled = (distinct_index >= 0) & ~labels.given
    if not unlabelled.any() and method != "paper":
        return Assignment(labels.held)
    labelled, targets = distinct_labels(labels, distinct_index)
    rows = np.bincount(distinct_index[distinct_index >= 0], minlength=vectors.ideas.shape[0])
    predictions, curve, cuts = None, None, None
    if method != "refined":
        scores, chosen, curve = _by_paper(vectors, labelled, targets, shares, rows, method)
    else:
        match = _match_descriptions(analysis, events, vectors, embedded)
        # Embeddings can find an event whose words nobody used.
        absent = vectors.unwritten & (embedded is None) & ~targets.any(axis=0)
        if len(labelled):
            predicted = _stacked_probabilities(vectors, match, labelled, targets)
            predicted[:, absent] = 0
            scores = predicted.copy()
            least = _LEAST_CODE_PROBABILITY if frame else _LEAST_PROBABILITY
            cuts = np.maximum(_f1_thresholds(scores[:SAMPLE]), least)
            chosen = scores > cuts
        else:
            scores, chosen = _by_descriptions(vectors, match, absent, shares, rows, frame)
            predicted = scores
        predictions = Predictions(predicted, scores, distinct_index)
    # A copy of a labelled idea takes its labels.
    scores[labelled], chosen[labelled] = targets, targets >= 0.5
    idea, event = np.nonzero(chosen)
    values = np.maximum(scores[idea, event].round(6), 1e-6)
    by_distinct = csr_array((values, (idea, event)), scores.shape)
    inferred = diags_array(unlabelled.astype(float)) @ by_distinct[np.maximum(distinct_index, 0)]
    return Assignment(csr_array(inferred + labels.held), predictions, curve, cuts=cuts)


def distinct_labels(labels: Labels, distinct_index: Ints) -> tuple[Ints, Floats]:
    """Return the labelled distinct ideas in order, and the mean label of each one's rows."""
    rows = np.flatnonzero(labels.given)
    labelled, place, copies = np.unique(
        distinct_index[rows], return_inverse=True, return_counts=True
    )
    groups = csr_array((np.ones(len(rows)), (place, rows)), (len(labelled), len(distinct_index)))
    return labelled, (groups @ labels.held).toarray() / copies[:, None]


def _by_descriptions(
    vectors: EventVectors,
    match: DescriptionMatch,
    absent: Flags,
    shares: Floats,
    rows: Ints,
    frame: bool,
) -> tuple[Floats, Flags]:
    odds = match.odds.copy()
    # Where no idea stands out, as when all are alike, the event's words decide.
    flat = odds.max(axis=0) <= _CUT_LOG_ODDS
    odds[:, flat] = np.where(vectors.cosines[:, flat] > 0, 0, -np.inf)
    odds[:, vectors.unwritten] = -np.inf
    if frame:
        fit = np.where(absent, -np.inf, match.fit)
        highest = fit.max(axis=1, keepdims=True)
        best = fit >= np.maximum(highest, _least_fit(odds, ~vectors.unwritten))
        short = (np.diff(match.views.words.indptr) <= _SHORT_WORDS)[:, None]
        doubted = (
            short & ~flat & (fit < np.clip(_FURTHER_SHARE * highest, _LEAST_FIT, _FURTHER_FIT))
        )
        np.minimum(odds, _CUT_LOG_ODDS, out=odds, where=doubted)
        np.maximum(odds, 0, out=odds, where=short & best)
    chosen = _with_shares(odds > _CUT_LOG_ODDS, match.score, shares, rows)
    # An expected share moves the cut, and the chances move with it.
    for event in np.flatnonzero(~np.isnan(shares)):
        least = match.odds[chosen[:, event], event].min(initial=np.inf)
        odds[:, event] = match.odds[:, event] - least + _CUT_LOG_ODDS
    return expit(odds, out=odds).round(9, odds), chosen


def _least_fit(odds: Floats, written: Flags) -> float:
    """Return the fit that a best code needs: more if the frame's words reach few of the ideas."""
    if not written.any():
        return _LEAST_FIT
    reach = (odds > _CUT_LOG_ODDS).any(axis=1).mean() / written.mean()
    return float(np.interp(reach, [0, _FULL_REACH], [_NARROW_FIT, _LEAST_FIT]))


def _by_paper(
    vectors: EventVectors, labelled: Ints, targets: Floats, shares: Floats, rows: Ints, method: str
) -> tuple[Floats, Flags, pl.DataFrame | None]:
    events = centroids(vectors, labelled, targets)
    if method == "paper":
        (scores, curve), cut = validate_rank(vectors, events), LOAD_CUT
    else:
        scores, curve, cut = (vectors.ideas @ events.T).toarray(), None, CENTROID_CUT
    examples = targets.sum(axis=0)
    scores = scores.round(9) * (~vectors.unwritten | (examples > 0))
    shares = np.where(examples >= _LABELS_FOR_SHARE, examples / max(len(labelled), 1), shares)
    return scores, _with_shares(scores > cut, scores, shares, rows) & (scores > 0), curve


def _with_shares(chosen: Flags, scores: Floats, shares: Floats, rows: Ints) -> Flags:
    """Give each event with an expected share its best ideas, until their rows fill that share."""
    for event in np.flatnonzero(~np.isnan(shares)):
        column = scores[:, event]
        order = np.argsort(-column, kind="stable")
        fits = rows[order].cumsum() - rows[order] / 2 < shares[event] * rows.sum()
        chosen[order, event] = fits & (column[order] > column.min())
    return chosen


def _match_descriptions(
    analysis: Analysis, events: Events, vectors: EventVectors, embedded: Floats | None
) -> DescriptionMatch:
    """Score the ideas in the latent space and by their n-grams, side by side."""
    (points, literal, score, odds), (views, fit) = run_pair(
        lambda: _latent_match(vectors), lambda: _ngram_match(analysis, events), vectors.ideas.nnz
    )
    fit += _LATENT_FIT * score
    fit = _z(fit)
    if embedded is not None and views.embeddings is not None:
        # Past their limit, only a sample of the ideas has embeddings.
        known = views.embeddings.any(axis=1)
        cosines = (views.embeddings @ embedded.T).astype(float)
        meaning = _smoothed(cosines, views.words, _EMBEDDING_SMOOTHING)
        fit[known] = _z(_z(meaning[known]) + _WORD_FIT * fit[known])
    return DescriptionMatch(replace(views, points=points), fit.round(9, fit), literal, score, odds)


def _latent_match(vectors: EventVectors) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the ideas' latent points, the literal match z(D), the score S and the log-odds.

    S = z(z(cosine to the event's seeds) + ½·z(D)). An event's seeds are the ideas that its
    description fits best, and fits well.
    """
    loads = vectors.loads
    points = unit_rows(loads - loads.mean(axis=0))
    words = _NAME_BONUS * vectors.named
    words += 1
    words *= vectors.cosines
    literal = standardised(words)
    described = unit_rows(loads[:SAMPLE]) @ unit_rows(vectors.latent.project(vectors.events)).T
    first = standardised(standardised(described) + _LITERAL * literal[:SAMPLE]).round(9)
    seeds = (first == first.max(axis=1, keepdims=True)) & (first > 0)
    seeds &= first >= np.minimum(first.max(axis=0), 1)
    centroids = unit_rows(seeds.T @ points[:SAMPLE])
    score = standardised(standardised(points @ centroids.T) + _LITERAL * literal)
    score.round(9, score)
    few = slice(_SHARE_IDEAS)
    shares = np.minimum(
        _EVENTS_PER_IDEA * _shares_by_kmeans(described[few], points[few], ~vectors.unwritten),
        _WORD_SLACK * _shares_by_words(score[:SAMPLE], words[:SAMPLE]),
    )
    slope, intercept = _linear_discriminant(score[:SAMPLE], shares)
    return points, literal, score, slope * score + intercept


def _ngram_match(analysis: Analysis, events: Events) -> tuple[Views, Floats]:
    """Return the learner's views, and how far an idea and its like share an event's n-grams."""
    views = idea_views(analysis.corpus)
    cosines = ngram_cosines(views, tokenize(_event_texts(events), analysis.model.preprocessor))
    cosines -= cosines.mean(axis=0)
    return views, _z(_smoothed(cosines, views.words, _SMOOTHING))


def _smoothed(values: Floats, words: csr_array, share: float) -> Floats:
    """Blend each idea's values with the mean of the other ideas', weighted by their cosine to it.

    Their part is ``share``·m / (m + 1), with m the sum of those cosines, so a few have little say.

    >>> _smoothed(np.array([[1.0], [0.0], [1.0]]), csr_array([[1.0, 0], [1, 0], [0, 1]]), 0.5).T
    array([[0.75, 0.25, 1.  ]])
    """
    own = row_totals(with_values(words, words.data**2))
    others = words @ words.sum(axis=0) - own
    scale = share / (others + 1)
    blend = words @ (words.T @ values)
    blend *= scale[:, None]
    blend += values * (1 - scale * (others + own))[:, None]
    return blend


def _z(values: Floats) -> Floats:
    """Standardise all cells together."""
    return standardised(values.reshape(-1, 1)).reshape(values.shape)


def _shares_by_kmeans(described: Floats, points: Floats, worded: Flags) -> Floats:
    """Share out the ideas among the events, by soft k-means that stays near the descriptions."""
    anchor = described / max(described.std(), _TINY)
    prior = np.log(worded + _TINY)
    shares = softmax(_INVERSE_TEMPERATURE * anchor + prior, axis=1)
    for _ in range(_EM_STEPS):
        near = points @ unit_rows(shares.T @ points).T
        fit = near / max(near.std(), _TINY) + _ANCHOR * anchor
        shares = softmax(
            _INVERSE_TEMPERATURE * fit + prior + np.log(shares.mean(axis=0) + _TINY), axis=1
        )
    return shares.mean(axis=0)


def _shares_by_words(score: Floats, words: Floats) -> Floats:
    """Return (mean use of an event's words − background) / (use in its core − background).

    Unlike k-means, this holds when most ideas belong to no event (Elkan and Noto's ratio).
    """
    size = min(max(_CORE_IDEAS, int(_CORE_SHARE * len(score))), max(len(score) // 10, 1))
    core = score >= np.partition(score, -size, axis=0)[-size]
    background = _weighted_mean(score <= np.median(score, axis=0), words)
    return (words.mean(axis=0) - background) / np.maximum(
        _weighted_mean(core, words) - background, _TINY
    )


def _linear_discriminant(score: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Fit members and others as two normals of one variance, and return the line of the log-odds.

    Where the scores show a gap the cut moves into it, whatever share it started from.
    """
    ranked = np.sort(score, axis=0)
    taken = np.clip(np.round(shares * len(score)).astype(int), 1, max(len(score) // 2, 1))
    cut = ranked[-taken, np.arange(score.shape[1])]
    member = ((score >= cut) & (score > ranked[0])).astype(float)
    for _ in range(_EM_STEPS):
        share = np.clip(member.mean(axis=0), _TINY, 1 - _TINY)
        high, low = _weighted_mean(member, score), _weighted_mean(1 - member, score)
        within = (score**2).mean(axis=0) - share * high**2 - (1 - share) * low**2
        slope = (high - low) / np.maximum(within, 1e-3)
        intercept = logit(share) - slope * (high + low) / 2
        member = expit(slope * score + intercept)
    return slope, intercept


def _weighted_mean(weights: Floats | Flags, values: Floats) -> Floats:
    return (weights * values).sum(axis=0) / np.maximum(weights.sum(axis=0), _TINY)


def _stacked_probabilities(
    vectors: EventVectors, match: DescriptionMatch, labelled: Ints, labels: Floats
) -> Floats:
    """Return P(event | idea) for every idea, from the labels of some.

    A labelled idea is predicted without its own label, so its errors are like those of the rest.
    """
    described = np.clip(match.odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    cues = [
        (described, 0.3),
        (match.score, 0.0),
        (match.literal, 0.0),
        (2 * vectors.named, 0.0),
        (standardised(match.score.max(axis=1, keepdims=True)), 0.0),
        (match.fit, 0.0),
        (match.fit.max(axis=1, keepdims=True), 0.0),
    ]
    prior_labels = np.where(vectors.described, _DESCRIPTION_LABELS, _NAME_LABELS)
    label_weight = len(labelled) / (len(labelled) + prior_labels)
    odds = class_log_odds(match.views, labelled, labels, cues)
    odds *= label_weight
    described *= 1 - label_weight
    odds += described
    return expit(odds, out=odds).round(9, odds)


def _f1_thresholds(chances: Floats) -> Floats:
    """Return the cut for each event that gives the highest expected F1, which is half that F1.

    >>> _f1_thresholds(np.array([[1.0], [1.0], [0.0]])).tolist()
    [0.5]
    """
    ranked = -np.sort(-chances, axis=0)
    taken = np.arange(1, len(chances) + 1)[:, None]
    return (ranked.cumsum(axis=0) / (taken + chances.sum(axis=0))).max(axis=0)
