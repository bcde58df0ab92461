"""Turn a grouping of ideas into the model that places ideas as it does."""

import numpy as np

from lla.graph.grouping import (
    first_rows,
    group_count,
    group_sizes,
    group_sums,
    indicator,
    ranks_within,
)
from lla.graph.model import ThemeModel
from lla.graph.profiles import fit_profiles
from lla.graph.scale import Scale
from lla.graph.steering import Steering
from lla.graph.usage import Usage, word_usage
from lla.text.ragged import Flags, Ints, distinct, row_sums, rows_of
from lla.text.words import Words

# The weights are estimated from at most this many ideas and word uses. More hardly change them.
MODEL_SAMPLE = (50_000, 600_000)
# A word marks a theme when this many of its ideas use it, as two can be chance, ...
_MARK_IDEAS = 3
# ... and the log-likelihood ratio against an even spread is this high (about p = 0.01).
_MARK_EVIDENCE = 3.0
# Less will do while chance members still swell the theme (about p = 0.05).
_SUPPORT_EVIDENCE = 2.0
# A word ties an idea to a theme on slighter evidence. Any less would be chance.
_TIE_IDEAS, _TIE_EVIDENCE = 2, 1.0
# For a codebook's theme, these shares of the word's ideas hold a seed and lie in the theme. So
# "meal" ties an idea to Food, and "nice" does not.
_BESIDE_SEED, _INSIDE_SEEDED = 0.2, 0.5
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
        ties=_ties(usage, theme, count, pins),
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


def connected_parts(usage: Usage, theme: Ints, steering: Steering, scale: Scale) -> Ints:
    """Divide each theme into the connected components of its ideas and their words.

    Smoothing lets a small theme gather answers with which it has no word in common. The largest
    component keeps the theme, or in a codebook's theme those with its words, and an earlier theme
    stays whole. Any other that is large enough becomes a theme, as do ideas without a theme that
    all hold one word.
    """
    uses, count = usage.matrix[:, :-1], max(group_count(theme), steering.fixed)
    rows = rows_of(uses.indptr)
    _, node = distinct((theme[rows] + np.int64(1)) * uses.shape[1] + uses.indices)
    part = _components(rows, node, len(usage))
    sizes, owner = np.bincount(part), np.full(group_count(part), -1)
    owner[part] = theme
    stays = (owner >= 0) & ((ranks_within(owner, sizes) == 0) | (owner < steering.fixed))
    if steering.pins is not None:
        seeded = np.bincount(part, _holds_seed(usage, theme, steering.pins)) > 0
        stays &= seeded | (owner >= group_count(steering.pins))
    one_word = np.bincount(part[rows], np.bincount(node)[node] == sizes[part[rows]], len(sizes)) > 0
    new = ~stays & (sizes >= scale.smallest) & ((owner >= 0) | one_word)
    new &= ranks_within(new, sizes) < scale.most
    return np.select([stays, new], [owner, count + np.cumsum(new) - 1], -1)[part]


def _components(rows: Ints, node: Ints, size: int) -> Ints:
    """Number the components of a bipartite graph's ``size`` rows, by minimum-label propagation.

    Importing scipy's csgraph would take longer than most fits.
    """
    label = np.arange(size)
    while True:
        least, before = np.full(group_count(node), size), label.copy()
        np.minimum.at(least, node, before[rows])
        np.minimum.at(label, before[rows], least[node])
        while not np.array_equal(label, label[label]):
            label = label[label]
        if np.array_equal(label, before):
            return distinct(label)[1]


def word_model(word_theme: Ints, *, by_pairs: bool) -> ThemeModel:
    """Return a model without weights, which only knows each word's theme."""
    table = np.zeros((1, group_count(word_theme)), np.float32)
    column, focus = np.zeros_like(word_theme), np.ones(1, np.float32)
    return ThemeModel(column, focus, table, table > 0, table[0], word_theme, by_pairs)


def _ties(usage: Usage, theme: Ints, count: int, pins: Ints | None) -> Flags:
    """Say which words can bring an idea into each theme.

    A codebook's theme is about its seeds, so a word must also go with them, and be the theme's own.
    """
    ideas, ties = _marks(usage, theme, count, _TIE_EVIDENCE, _TIE_IDEAS)
    if pins is not None:
        core = np.where(_holds_seed(usage, theme, pins), theme, -1)
        beside, tied = _marks(usage, core, count, _TIE_EVIDENCE, _TIE_IDEAS)
        users = usage.ideas[:, None]
        tied &= (beside >= _BESIDE_SEED * users) & (ideas >= _INSIDE_SEEDED * users)
        ties[:, : group_count(pins)] = tied[:, : group_count(pins)]
        ties[pins >= 0, pins[pins >= 0]] = True
    # A theme whose ideas share no word, which only a user makes, has no better evidence to give.
    bare = ~ties.any(axis=0)
    ties[:-1, bare] = ideas[:-1, bare] > 0
    return ties


def _holds_seed(usage: Usage, theme: Ints, pins: Ints) -> Flags:
    """Say which ideas hold a codebook's word for their own theme."""
    uses = usage.matrix
    own = pins[uses.indices] == theme[rows_of(uses.indptr)]
    return (row_sums(own, uses.indptr) > 0) & (theme >= 0)


def _marks(
    usage: Usage, theme: Ints, count: int, least: float, fewest: int = _MARK_IDEAS
) -> tuple[np.ndarray, Flags]:
    """Return c, the ideas of each theme that use each word, and whether the word marks the theme.

    With e the number that chance would give, the evidence is c·ln(c/e) − c + e.
    A word that most of a theme's ideas use marks it too: a corpus on one subject has no contrast.
    """
    ideas = group_sums(usage.matrix.sign(), theme, count).T.toarray(order="C")
    word, owner = np.divmod(np.flatnonzero(ideas[:-1] >= fewest), count)
    size = group_sizes(theme, count)[owner]
    found, expected = ideas[word, owner], usage.ideas[word] * size / len(usage)
    evidence = found * np.log(found / expected) - found + expected
    marks = np.zeros(ideas.shape, bool)
    marks[word, owner] = (found >= expected) & ((evidence >= least) | (2 * found > size))
    return ideas, marks
