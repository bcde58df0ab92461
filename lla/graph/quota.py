"""Give the user every theme that was asked for, when the text alone would give fewer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lla.errors import LlaError
from lla.graph.fitting import fit_model
from lla.graph.grouping import group_count, group_sizes
from lla.graph.model import ThemeModel
from lla.graph.steering import seed_pins
from lla.graph.usage import MOST_WORDS, Usage, word_usage
from lla.text.ragged import Ints
from lla.text.words import Words

# Filling one theme can empty another. If so many tries do not end that, the ideas are too alike.
_TRIES = 20
# This much more than a tie survives rounding.
_MARGIN = 1e-3


def fill_quota(words: Words, theme: Ints, count: int, seeds: Sequence[Ints]) -> ThemeModel:
    """Split the largest themes until there are ``count``, and return a model that fills them all.

    >>> words = Words(np.arange(3), np.arange(4), 3, np.zeros(3, int))
    >>> sorted(fill_quota(words, np.full(3, -1), 3, []).place(words)[0].tolist())
    [0, 1, 2]
    """
    # The ideas may differ only in words that nobody else uses, so the first ideas' words all count.
    used = words.ids[np.sort(np.unique(words.ids, return_index=True)[1])]
    usage = word_usage(words, [*seeds, used[:MOST_WORDS]])
    pins, theme = seed_pins(usage, seeds), theme.copy()
    if pins is not None:
        for seed in np.flatnonzero(group_sizes(theme, count)[: len(seeds)] == 0):
            theme[usage.matrix @ (pins == seed) > 0] = seed
    for number in np.flatnonzero(group_sizes(theme, count) == 0):
        theme[_new_part(usage, theme, count)] = number
    model = fit_model(usage, theme, count, pins)
    for _ in range(_TRIES):
        empty = np.flatnonzero(group_sizes(model.place(words)[0], count) == 0)
        if len(empty) == 0:
            return model
        if not np.isin(empty, theme).all():
            break
        model = _favour(model, words, theme, empty)
    raise _too_alike(count)


def _new_part(usage: Usage, theme: Ints, count: int) -> Ints:
    """Return the ideas that share the best dividing word of the largest theme that has one.

    The ideas with no theme count as one, and may leave it all together.
    """
    sizes = np.bincount(theme + 1, minlength=group_count(theme) + 1)
    for number in np.argsort(-sizes, kind="stable") - 1:
        rows = np.flatnonzero((theme == number) & usage.placeable)
        holds = usage.matrix[rows][:, :-1].sign()
        inside = holds.sum(axis=0)
        merit = inside**2 / np.maximum(usage.ideas[:-1], 1) * (len(rows) + (number < 0) - inside)
        if merit.max(initial=0) > 0:
            return rows[holds[:, [merit.argmax()]].nonzero()[0]]
    raise _too_alike(count)


def _favour(model: ThemeModel, words: Words, theme: Ints, empty: Ints) -> ThemeModel:
    """Raise the bias of each empty theme until the keenest of its own ideas chooses it."""
    rows = np.flatnonzero(np.isin(theme, empty))
    scores = np.vstack([block.scores for block in model.blocks(words.take(rows))])
    gaps = np.full(model.count, np.inf, np.float32)
    np.minimum.at(gaps, theme[rows], scores.max(axis=1) - scores[np.arange(len(rows)), theme[rows]])
    bias = model.bias.copy()
    bias[empty] += gaps[empty] + _MARGIN
    return replace(model, bias=bias)


def _too_alike(count: int) -> LlaError:
    return LlaError(f"The ideas are too alike to make {count} themes. Ask for fewer.")
