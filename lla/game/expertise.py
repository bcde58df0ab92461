"""Expertise: how specific an idea's terms are, among those that other people also know."""

import numpy as np
import polars as pl

from lla.arrays import Floats, Ints
from lla.game.padding import support
from lla.text.tokens import Tokens
from lla.vectors.tfidf import inverse_frequency

# Longer words are no more specific, only compounded or made up.
_MOST_LETTERS = 12


def word_letters(tokens: Tokens) -> Ints:
    """Return the length of each word's shortest spelling, which no writer can make longer.

    >>> from lla.text.tokens import tokenize
    >>> word_letters(tokenize(["Open the libraries", "A library"])).tolist()
    [7, 4]
    """
    entries = tokens.entries.select("word", pl.col("bare").str.len_chars().cast(pl.Int64))
    word, length = (column.to_numpy() for column in entries.filter(pl.col("word") >= 0))
    letters = np.full(tokens.words.size, _MOST_LETTERS)
    np.minimum.at(letters, word, length)
    return letters


def term_weights(word_ideas: Ints, ideas: int, letters: Ints) -> Floats:
    """Return letters² · idf · ln df · support: most for a long word that some ideas use, not all.

    Long words are the rare ones of a language (Zipf's law of abbreviation). The last two factors
    give nothing for typing errors and gibberish. If no word at all is shared, they are left out.

    >>> term_weights(np.array([1, 10, 10, 99]), 99, np.array([9, 9, 3, 9])).round()
    array([  0., 419.,  47.,   4.])
    """
    known = np.log(np.maximum(word_ideas, 1)) * support(word_ideas)
    return letters**2 * (known if known.any() else 1) * inverse_frequency(word_ideas, ideas)
