"""How surely an idea belongs to its theme, from 0 to 1.

It rests on g = √(c·s), the geometric mean of how typical the idea is and how much of it is on the
subject. c is the cosine of its weighted words to the theme's P(w | k), to which only the theme's
markers add, and s is the markers' share of its weight. A long text has other words too, however
well it fits, so with n = (Σw)² / Σw² effective words the confidence is 1 − (1 − g)^(n^0.3).
With embeddings, that is averaged with the cosine to the theme's centroid.

This needs the model and the idea alone, so fitted rows, new rows and rows on a cluster all get it
in the same way.
"""

import numpy as np

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    cell_values,
    indicator,
    row_block,
    row_totals,
    slices,
    with_values,
)
from lla.graph.mixture import ThemeModel, pair_votes, weak_votes
from lla.graph.weighting import term_frequencies
from lla.parallel import BLOCK_ROWS, parallel_map
from lla.text.pairs import Pairs
from lla.text.vocabulary import Words

# An idea with less is weakly placed. A higher mark would doubt most long texts.
SURE = 0.3
# More digits would be noise, and could differ between machines.
DECIMALS = 3
# Words are far from independent evidence, so n of them count as n to this power.
_WORD_POWER = 0.3
# A long text that barely fits blurs its theme's class, so `blurring` takes this much of that power
# back. A text has about this many effective words for each different one.
_STRICTER_POWER, _EFFECTIVE_WORDS = 0.1, 0.7


def theme_confidence(
    model: ThemeModel, words: Words, theme: Ints, pairs: Pairs | None = None
) -> Floats:
    """Return each idea's confidence in ``theme``, or 0 where that is -1.

    By the paper's method it is the theme's share of the idea's pairs that lie inside a theme.
    """
    if model.count == 0:
        return np.zeros(len(theme))
    if model.by_pairs and pairs is not None:
        votes = pair_votes(pairs, model.word_theme).astype(float)
        own = row_totals(votes.multiply(indicator(theme, model.count)).tocsr())
        found: Floats = own / np.maximum(row_totals(votes), 1) * ~weak_votes(votes)
    else:
        found = _by_words(model, words, theme)
    if model.centroids is not None and words.embeddings is not None:
        embedded = words.embeddings.rows()
        cosine = np.einsum("id,id->i", embedded, model.centroids[theme]).clip(0, 1)
        found = np.where(embedded.any(axis=1), (found + cosine) / 2, found)
    return (found * (theme >= 0)).round(DECIMALS)


def blurring(confidence: Floats, words: Words) -> Flags:
    """Tell which ideas are too loosely placed to name or class a theme. Long ones need more."""
    effective = np.maximum(_EFFECTIVE_WORDS * np.diff(words.counts.indptr), 1)
    return confidence < (1 - (1 - SURE) ** effective**_STRICTER_POWER).round(DECIMALS)


def _by_words(model: ThemeModel, words: Words, theme: Ints) -> Floats:
    profiles = np.exp(model.log_likelihood, dtype=float)
    profiles[-1] = 0  # The rare words, which have nothing in common.
    profiles *= model.markers / np.maximum(np.linalg.norm(profiles, axis=0), 1e-12)
    # A rare word tells no theme from another, but it does show that the idea is about more.
    term_weight = model.term_weight.astype(float)
    term_weight[-1] = np.median(term_weight)
    counts = words.counts

    def of_block(rows: slice) -> Floats:
        uses = term_frequencies(row_block(counts, rows), model.column, len(profiles))
        weights = uses.data * term_weight[uses.indices]
        profile = cell_values(uses, profiles, theme[rows])
        shared, squares, marked, total = (
            row_totals(with_values(uses, weights * each))
            for each in (profile, weights, profile > 0, 1)
        )
        squares += 1e-12
        fit = np.sqrt(shared * marked / np.sqrt(squares) / np.maximum(total, 1e-12))
        return 1 - np.maximum(1 - fit, 0) ** (total**2 / squares) ** _WORD_POWER

    return np.concatenate(parallel_map(of_block, slices(len(theme), BLOCK_ROWS)))
