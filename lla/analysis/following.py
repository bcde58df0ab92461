"""Which ideas follow those that a person placed: a kernel ridge on the corrected themes."""

import numpy as np

from lla.analysis.classifier import idea_views, ridge_scores
from lla.arrays import Flags, Floats, Ints, group_count
from lla.stats import standardised
from lla.text.corpus import Corpus

# The learner sees at most this many placed ideas, and as many others, to bound its cost.
_FOLLOW_SAMPLE = 1000
# A placed idea counts as this many, and one that the fit assigned as this part of one.
_PLACED_WEIGHT, _FITTED_WEIGHT = 4.0, 0.2
# An idea follows if the placed ideas give it this much of a theme, and that theme leads its own by
# a margin that grows with the fit's confidence. Smaller margins spoil over one for three mended.
_LEAST_INFLUENCE, _MARGIN, _MARGIN_IF_SURE = 0.05, 0.25, 0.7
# The baseline of a few ideas is shrunk by this many, or it would explain the like ones away.
_BASELINE_PSEUDOCOUNT = 20


def find_followers(
    corpus: Corpus, theme: Ints, moved: Flags, latest: Flags, confidence: Floats
) -> tuple[Ints, Ints, Floats]:
    """Return the ideas that follow the ``latest``, the surest first, their new theme and its lead.

    The kernel ridge learns every theme from the placed ideas and, with less weight, from a sample
    of the others. It is linear in the labels, so the placed ideas' part of each value is known.
    """
    to, lead = _leads(corpus, theme, moved, latest) if latest.any() else (theme, 0.0 * theme)
    surplus = lead - np.interp(confidence, [0, 1], [_MARGIN, _MARGIN_IF_SURE])
    chosen = np.flatnonzero(~moved & (surplus >= 0))
    chosen = chosen[np.argsort(-surplus[chosen], kind="stable")]
    return chosen, to[chosen], lead[chosen]


def teaching_ideas(theme: Ints, moved: Flags, latest: Flags) -> Ints:
    """Return the distinct ideas from which `find_followers` learns."""
    placed = np.concatenate([np.flatnonzero(latest), np.flatnonzero(moved & ~latest)])
    others = np.flatnonzero(~moved & (theme >= 0))
    return np.concatenate([placed[:_FOLLOW_SAMPLE], others[:_FOLLOW_SAMPLE]])


def _leads(corpus: Corpus, theme: Ints, moved: Flags, latest: Flags) -> tuple[Ints, Floats]:
    """Return each idea's best theme among those of the ``latest``, and its lead over its own.

    Many placed ideas lift their theme for every idea, and more for a long one, which shares some
    n-grams with any text. That baseline, a regression of their influence on √words, is taken off.
    The lead is 0 where the placed ideas have too little to do with it.
    """
    labelled = teaching_ideas(theme, moved, latest)
    # The last column is that of no theme, so that -1 finds it.
    count, targets, sure = group_count(theme) + 1, np.unique(theme[latest]), moved[labelled]
    labels = np.zeros((len(labelled), count))
    labels[np.arange(len(labelled)), theme[labelled]] = 1
    (views,) = corpus.memoised("views", [None], lambda _: [idea_views(corpus)])
    values = ridge_scores(
        views,
        labelled,
        np.hstack([labels, labels[:, targets] * sure[:, None]]),
        np.where(sure, _PLACED_WEIGHT, _FITTED_WEIGHT),
    ).round(9)
    values, influence, ideas = values[:, :count], values[:, count:], np.arange(len(theme))
    baseline = _baseline(influence, np.sqrt(np.diff(views.forms.indptr)), ~moved)
    values[:, targets] -= baseline
    influence -= baseline
    best = values[:, targets].argmax(axis=1)
    lead = values[ideas, targets[best]] - values[ideas, theme]
    return targets[best], lead * (influence[ideas, best] >= _LEAST_INFLUENCE)


def _baseline(values: Floats, length: Floats, fitted: Flags) -> Floats:
    """Predict each column of ``values`` from ``length``, by a ridge on the ``fitted`` rows."""
    design = np.column_stack([np.ones(len(length)), standardised(length[:, None])])
    gram = design[fitted].T @ design[fitted] + _BASELINE_PSEUDOCOUNT * np.eye(2)
    return (design @ np.linalg.solve(gram, design[fitted].T @ values[fitted])).round(9)
