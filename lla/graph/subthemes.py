"""The second level: the parts of a theme."""

from dataclasses import replace

import numpy as np

from lla.graph.grouping import group_count, group_sizes
from lla.graph.themes import find_themes
from lla.text.ragged import Ints, distinct
from lla.text.words import Words


def split_theme(
    words: Words, parts: int | None = None, people: Ints | None = None, *, seed: int = 0
) -> Ints:
    """Return a part, numbered from 0, for each idea of one theme; exactly ``parts`` if given.

    The parts are the themes of these ideas alone, or of the rows listed in ``people``. An idea that
    fits none joins the largest.

    >>> ids = np.array([0, 1] * 3 + [0, 2] * 3)
    >>> split_theme(Words(ids, np.arange(7) * 2, 3, np.zeros(6, int)), 2).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    # A theme uses a small part of the vocabulary, and many arrays are as long as that.
    used, ids = distinct(words.ids)
    words = replace(words, ids=ids, size=len(used))
    model = find_themes(words if people is None else words.take(people), parts, seed=seed)[0]
    part = model.place(words)[0]
    return np.where(part >= 0, part, group_sizes(part, 1).argmax())


def find_subthemes(words: Words, theme: Ints, people: Ints | None = None, *, seed: int = 0) -> Ints:
    """Return each idea's sub-theme, numbered from 0 inside its theme, or -1 if it has no theme."""
    subtheme = np.full(len(words), -1, np.int32)
    people = np.arange(len(words)) if people is None else people
    for number in range(group_count(theme)):
        rows = np.flatnonzero(theme == number)
        own = np.searchsorted(rows, people[theme[people] == number])
        subtheme[rows] = split_theme(words.take(rows), None, own, seed=seed)
    return subtheme
