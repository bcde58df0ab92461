"""Context-sensitive spelling correction, with the corpus as its only dictionary.

A word is read as another if three things agree: it is one common edit away from that word, it is
rare while the other is frequent, and Σ ln(½ + ½·lift) over the words around it is positive.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Ints, look_up, rows_of, spans
from lla.text.vocabulary import Words

# Shorter words lie one slip from other real words: form and from, trail and trial.
_SHORTEST = 6
# So do those that only an ending makes long enough (crates, creates), up to this length.
_LONGEST_INFLECTED = 7
_FIRST_WEAK_VOWEL = 4
_MOST_USES = 2
# The frequent word is used at least this many times as often as the misspelling.
_RATIO = 5
# The context of a misspelling is this many content words on each side, within its idea.
_WINDOW = 12


def correct_words(words: Words, spellings: pl.DataFrame, sample: Ints) -> Ints:
    """Return the word that each word should be read as, which is nearly always itself.

    ``spellings`` has the ``bare`` spelling, ``stem`` and ``uses`` of each ``word``. Frequent words
    and their contexts come from the ``sample`` rows.
    """
    meant = np.arange(words.size, dtype=np.int32)
    word = spellings["word"].to_numpy()
    uses = np.bincount(word, spellings["uses"].to_numpy(), words.size)
    incidence = words.take(sample).counts.sign()
    ideas = incidence.sum(axis=0)
    frequent = spellings.filter(
        pl.Series(ideas[word] >= _RATIO),
        pl.col("uses") > 1,
        pl.col("bare").str.len_chars() >= _SHORTEST,
    )
    rare = spellings.filter(
        pl.Series(uses[word] <= _MOST_USES),
        (pl.col("stem").str.len_chars() >= _SHORTEST)
        | (pl.col("bare").str.len_chars() > _LONGEST_INFLECTED),
    )
    if frequent.is_empty() or rare.is_empty():
        return meant
    found = slips(frequent).join(rare.select("bare", typed="word"), on="bare")
    typed, target = found.select("typed", "word").unique().sort("typed", "word").to_numpy().T
    keep = uses[target] >= _RATIO * uses[typed]
    typed, target = typed[keep], target[keep]
    if len(typed):
        fit = _context_fit(words, incidence, typed, target)
        order = np.argsort(fit, kind="stable")  # The best fit is written last.
        order = order[fit[order] > 0]
        meant[typed[order]] = target[order]
    return meant


def suspect_spellings(entries: pl.DataFrame, sampled: pl.Series) -> pl.Series:
    """Return the spellings of every word that `correct_words` may need to see in context.

    ``entries`` has each ``spelling`` with its ``bare`` form, ``stem`` and ``uses``, and ``sampled``
    lists the spellings in the sample.
    """
    content, stem = entries.drop_nulls("stem"), pl.col("stem")
    seen = stem.is_in(stem.filter(pl.col("spelling").is_in(sampled.implode())).implode())
    long = pl.col("bare").str.len_chars() >= _SHORTEST
    slipped = slips(content.filter(seen, long, pl.col("uses") > 1).select("bare", word=0))["bare"]
    rare = content.filter(pl.col("uses").sum().over(stem) <= _MOST_USES)
    return rare.filter(pl.col("bare").is_in(slipped.implode()).any().over(stem))["spelling"]


def slips(frequent: pl.DataFrame, vowels: bool = True) -> pl.DataFrame:
    """Spell each word with an inner letter dropped, doubled or swapped, or with a wrong vowel."""
    bare, at = pl.col("bare"), pl.col("at")
    parts = (
        frequent.with_columns(at=pl.int_ranges(1, bare.str.len_chars().cast(pl.Int64) - 1))
        .explode("at")
        .select(
            "word",
            head=bare.str.head(at),
            letter=bare.str.slice(at, 1),
            tail=bare.str.slice(at + 1),
        )
    )
    head, letter, tail = pl.col("head"), pl.col("letter"), pl.col("tail")
    # An early vowel tells words apart (shipping, shopping). Later ones are spelt by ear.
    by_ear = "aeiou" if vowels else ""
    weak = parts.filter(letter.is_in(list("aeiou")), head.str.len_chars() >= _FIRST_WEAK_VOWEL)
    # In the shortest words even a late one does (placed, placid).
    weak = weak.filter((head + tail).str.len_chars() >= _SHORTEST)
    return pl.concat(
        [
            parts.select("word", bare=head + tail),
            parts.select("word", bare=head + letter + letter + tail),
            parts.select("word", bare=head + tail.str.head(1) + letter + tail.str.slice(1)),
            *(weak.select("word", bare=head + vowel + tail) for vowel in by_ear),
        ]
    )


def _context_fit(words: Words, incidence: csr_array, typed: Ints, target: Ints) -> np.ndarray:
    """Return Σ ln(½ + ½·lift) over the words beside each typed word, with lift to its target.

    It is positive when those words are likelier in the target's ideas than in the corpus.
    """
    wanted = np.zeros(words.size, bool)
    wanted[typed] = True
    places = np.flatnonzero(wanted[words.ids])
    rows = np.searchsorted(words.offsets, places, "right") - 1
    starts = np.maximum(places - _WINDOW, words.offsets[rows])
    near, offsets = spans(
        starts, np.minimum(places + _WINDOW + 1, words.offsets[rows + 1]) - starts
    )
    slipped = words.ids[places][rows_of(offsets)]
    beside = csr_array((np.ones(len(near)), (slipped, words.ids[near])), (words.size, words.size))
    ideas = incidence.sum(axis=0).astype(np.float64)
    cells = beside[typed].tocoo()
    informative = ideas[cells.col] > _MOST_USES
    at, word = cells.row[informative], cells.col[informative]
    if len(at) == 0:
        return np.zeros(len(typed))
    targets, which = np.unique(target, return_inverse=True)
    together = (
        (incidence.T.tocsr()[targets] @ incidence).tocsc().tocsr()
    )  # The round trip sorts each row.
    codes = rows_of(together.indptr).astype(np.int64) * words.size + together.indices
    both = np.concatenate([together.data, [0]])[look_up(codes, which[at] * words.size + word)]
    lift = both * incidence.shape[0] / (ideas[target[at]] * ideas[word])
    # An idea that also spells the target right says nothing about the slip.
    lift[word == target[at]] = 1
    order = np.lexsort((word, at))
    return np.bincount(at[order], np.log(0.5 + 0.5 * lift[order]), len(typed))
