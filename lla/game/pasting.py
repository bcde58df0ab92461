"""Several ideas pasted together: a long text that never returns to its own words."""

from dataclasses import replace

import numpy as np

from lla.game.players import Players
from lla.text import Words
from lla.text.hashing import mix
from lla.text.ragged import Flags, distinct
from lla.text.vectors import Floats

# Only a text this many times the usual size is suspect. Short texts seldom repeat a word anyway.
_TIMES_USUAL = 2.5
# Up to this many times, it is let off if it has more words of its own than ideas usually have.
SURELY_TIMES_USUAL = 4
_LEAST_WORDS = 16
# A word returns when its first and last use lie this share of the text apart.
_FAR = 1 / 3
# Unrelated ideas share about this much by chance: of all their words, and of their repeated ones.
_CHANCE_OF_ALL = 0.025
_CHANCE_OF_REPEATED = 0.15


def find_pasted(players: Players, weights: Floats, usual_size: float, original: Flags) -> Flags:
    """Say which long ideas have no more weight in words that return than chance would give.

    With W the weight of an idea's distinct words, W₂ that of its repeated ones and F that of the
    ones that return, it is flagged when F < 0.025·W + 0.15·W₂. ``original`` marks the ideas
    that have more than the usual share of words that nobody else uses.
    """
    pasted = players.sizes >= max(_TIMES_USUAL * usual_size, _LEAST_WORDS)
    pasted &= ~original | (players.sizes >= SURELY_TIMES_USUAL * usual_size)
    words = _without_echoes(players.words.take(np.flatnonzero(pasted)))
    keys, cell = distinct(words.rows.astype(np.int64) * words.size + words.ids)
    row, word = np.divmod(keys, max(words.size, 1))
    places = np.arange(len(cell))
    first, last = np.full(len(keys), len(cell)), np.zeros(len(keys), int)
    np.minimum.at(first, cell, places)
    np.maximum.at(last, cell, places)
    returns = last - first > _FAR * np.diff(words.offsets)[row]
    excess = returns - _CHANCE_OF_ALL - _CHANCE_OF_REPEATED * (last > first)
    pasted[pasted] = np.bincount(row, excess * weights.take(word, mode="clip"), len(words)) < 0
    return pasted


def _without_echoes(words: Words) -> Words:
    """Drop each three words that an idea has had in a row before, so repeating it hides nothing."""
    ids, rows = words.ids.astype(np.uint64), words.rows
    at = np.flatnonzero(rows[:-2] == rows[2:])
    triple = rows[at].astype(np.uint64)
    for step in range(3):
        triple = mix(mix(triple) + ids[at + step])
    echo = np.delete(at, np.unique(triple, return_index=True)[1])
    kept = np.delete(np.arange(len(ids)), np.concatenate([echo, echo + 1, echo + 2]))
    return replace(words, ids=words.ids[kept], offsets=np.searchsorted(kept, words.offsets))
