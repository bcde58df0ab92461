"""Turn a grouping of ideas into the model that places ideas as it does."""

import numpy as np

from lla.graph.grouping import first_rows, group_count, group_sizes, group_sums, indicator
from lla.graph.model import ThemeModel
from lla.graph.profiles import fit_profiles
from lla.graph.usage import Usage, word_usage
from lla.text.ragged import Flags, Ints, row_sums, rows_of
from lla.text.words import Words

# The weights are estimated from at most this many ideas and word uses. More hardly change them.
MODEL_SAMPLE = (50_000, 600_000)
# A word marks a theme when this many of its ideas use it, as two can be chance, ...
_MARK_IDEAS = 3
# ... and the log-likelihood ratio against an even spread is this high (about p = 0.01).
_MARK_EVIDENCE = 3.0
# Less will do while chance members still swell the theme (about p = 0.05).
_SUPPORT_EVIDENCE = 2.0
# One word among three or fewer is what the idea is about.
_SOLID_SHARE = 1 / 3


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
    ideas, marks = _marks(usage, theme, count, _MARK_EVIDENCE)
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


def supported(usage: Usage, theme: Ints) -> Flags:
    """Say which ideas hold a word that marks their theme. The others joined it by chance.

    Any word that three ideas use could be a theme. So none counts unless three of its ideas hold
    two of its marks, or say little besides one.
    """
    _, marks = _marks(usage, theme, max(group_count(theme), 1), _SUPPORT_EVIDENCE)
    uses = usage.matrix
    marking = marks[uses.indices, theme[rows_of(uses.indptr)]]
    held = row_sums(marking, uses.indptr) * (theme >= 0)
    solid = (held >= 2) | (held >= _SOLID_SHARE * usage.mass)
    real = group_sizes(theme[solid], marks.shape[1]) >= _MARK_IDEAS
    return (held > 0) & real[theme]


def word_model(word_theme: Ints, *, by_pairs: bool) -> ThemeModel:
    """Return a model without weights, which only knows each word's theme."""
    table = np.zeros((1, group_count(word_theme)), np.float32)
    column, focus = np.zeros_like(word_theme), np.ones(1, np.float32)
    return ThemeModel(column, focus, table, table > 0, table[0], word_theme, by_pairs)


def _marks(usage: Usage, theme: Ints, count: int, least: float) -> tuple[np.ndarray, Flags]:
    """Return c, the ideas of each theme that use each word, and whether the word marks the theme.

    With e the number that chance would give, the evidence is c·ln(c/e) − c + e.
    A word that most of a theme's ideas use marks it too: a corpus on one subject has no contrast.
    """
    ideas = group_sums(usage.matrix.sign(), theme, count).T.toarray(order="C")
    word, owner = np.divmod(np.flatnonzero(ideas[:-1] >= _MARK_IDEAS), count)
    size = group_sizes(theme, count)[owner]
    found, expected = ideas[word, owner], usage.ideas[word] * size / len(usage)
    evidence = found * np.log(found / expected) - found + expected
    marks = np.zeros(ideas.shape, bool)
    marks[word, owner] = (found >= expected) & ((evidence >= least) | (2 * found > size))
    return ideas, marks
