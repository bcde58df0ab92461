"""Turn a grouping of ideas into the model that places ideas as it does."""

import numpy as np

from lla.graph.grouping import first_rows, group_count, group_sizes, group_sums, indicator
from lla.graph.model import ThemeModel
from lla.graph.profiles import fit_profiles
from lla.graph.usage import Usage, word_usage
from lla.text.ragged import Flags, Ints
from lla.text.words import Words

# The weights are estimated from at most this many ideas and word uses. More hardly change them.
MODEL_SAMPLE = (50_000, 600_000)
# A word marks a theme when this many of its ideas use it, as two can be chance, ...
_MARK_IDEAS = 3
# ... and the log-likelihood ratio against an even spread is this high (about p = 0.01).
_MARK_EVIDENCE = 3.0


def theme_model(words: Words, theme: Ints) -> ThemeModel:
    """Return the model that places ideas as the given grouping does, such as an edited one.

    >>> words = Words(np.array([0, 0, 1, 1]), np.arange(5), 2, np.zeros(4, int))
    >>> theme_model(words, np.array([1, 1, 0, 0])).place(words)[0].tolist()
    [1, 1, 0, 0]
    """
    usage = word_usage(first_rows(words, *MODEL_SAMPLE))
    return fit_model(usage, theme[: len(usage)], group_count(theme))


def fit_model(usage: Usage, theme: Ints, count: int, pins: Ints | None = None) -> ThemeModel:
    """Return the model of ``count`` themes. A word belongs to the theme that uses it most."""
    word_theme = np.full(usage.matrix.shape[1] + 1, -1, np.int32)
    if count == 0:
        return word_model(word_theme[usage.column], by_pairs=False)
    profiles = fit_profiles(usage, indicator(theme, count), pins)
    ideas = group_sums(usage.matrix.sign(), theme, count).T.toarray(order="C")
    marks = _marks(ideas, group_sizes(theme, count))
    word_theme[:-2] = np.where(ideas.any(axis=1), ideas.argmax(axis=1), -1)[:-1]
    if pins is not None:
        pinned = np.flatnonzero(pins >= 0)
        word_theme[pinned], marks[pinned, pins[pinned]] = pins[pinned], True
    return ThemeModel(
        usage.column,
        profiles.focus,
        profiles.weights,
        marks,
        profiles.bias,
        word_theme[usage.column],
    )


def word_model(word_theme: Ints, *, by_pairs: bool) -> ThemeModel:
    """Return a model without weights, which only knows each word's theme."""
    table = np.zeros((1, group_count(word_theme)), np.float32)
    column, focus = np.zeros_like(word_theme), np.ones(1, np.float32)
    return ThemeModel(column, focus, table, table > 0, table[0], word_theme, by_pairs)


def _marks(ideas: np.ndarray, sizes: Ints) -> Flags:
    """Mark each word that c of a theme's ideas use where e would by chance, by c·ln(c/e) − c + e.

    A word that most of a theme's ideas use marks it too: a corpus on one subject has no contrast.
    """
    word, theme = np.divmod(np.flatnonzero(ideas[:-1] >= _MARK_IDEAS), len(sizes))
    found, expected = ideas[word, theme], ideas.sum(axis=1)[word] * sizes[theme] / sizes.sum()
    evidence = found * np.log(found / expected) - found + expected
    marks = np.zeros(ideas.shape, bool)
    marks[word, theme] = (found >= expected) & (
        (evidence >= _MARK_EVIDENCE) | (2 * found > sizes[theme])
    )
    return marks
