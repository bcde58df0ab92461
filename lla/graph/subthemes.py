"""The second level: the parts of a theme."""

import numpy as np

from lla.graph.grouping import group_count
from lla.graph.themes import fit_themes
from lla.text.ragged import Ints
from lla.text.words import Words


def split_theme(words: Words, parts: int | None = None, *, seed: int = 0) -> Ints:
    """Return a part, numbered from 0, for each idea of one theme."""
    return np.maximum(fit_themes(words, count=parts, seed=seed).theme, 0)


def find_subthemes(words: Words, theme: Ints, *, seed: int = 0) -> Ints:
    """Return each idea's sub-theme, numbered from 0 inside its theme, or -1 if it has no theme."""
    subtheme = np.full(len(words), -1, np.int32)
    for number in range(group_count(theme)):
        rows = np.flatnonzero(theme == number)
        subtheme[rows] = split_theme(words.take(rows), seed=seed)
    return subtheme
