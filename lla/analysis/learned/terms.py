"""What `learn` reads of a text's surface: its forms, their bigrams, and runs of four letters.

Function words and punctuation stay in, as a jury also responds to how an idea is put. Terms go by
fixed hashes, so they mean the same in any corpus.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from lla.text import Tokens
from lla.text.hashing import hash_strings, mix
from lla.text.ragged import Hashes, Ints, gather, offsets_of, rows_of, spans
from lla.text.vectors import Floats, inverse_frequency, word_vectors

# Four letters join the forms of a word, its compounds and its misspellings.
_RUN = 4


@dataclass(frozen=True, eq=False)
class Terms:
    """The hashes of the terms that two ideas share, in rising order, and their idf."""

    keys: Hashes
    idf: Floats

    def count(self, keys: Hashes, offsets: Ints) -> csr_array:
        """Count the known terms in each row of hashes.

        Hashes are spread evenly, so their top bits lead to within a step or two of their place.
        That is several times as fast as a binary search.

        >>> terms = Terms(np.array([3, 9], np.uint64), np.ones(2))
        >>> terms.count(np.array([9, 4, 9], np.uint64), np.array([0, 3])).toarray().tolist()
        [[0.0, 2.0]]
        """
        shift, starts, known = self._index
        column = starts[(keys >> shift).view(np.int64)]
        early = np.flatnonzero(known[column] < keys)
        while len(early):
            column[early] += 1
            early = early[known[column[early]] < keys[early]]
        kept = np.flatnonzero((known[column] == keys) & (column < len(self.keys)))
        return _tallied(column[kept], np.searchsorted(kept, offsets), len(self.keys))

    @cached_property
    def _index(self) -> tuple[np.uint64, Ints, Hashes]:
        """The shift that leaves the top bits, where each value of those starts, and closed keys."""
        bits = len(self.keys).bit_length() + 1
        shift = np.uint64(64 - bits)
        sizes = np.bincount((self.keys >> shift).view(np.int64), minlength=1 << bits)
        return shift, offsets_of(sizes), np.append(self.keys, ~np.uint64(0))


@dataclass(frozen=True, eq=False)
class Wording:
    """The known ``phrases`` (forms and bigrams) and ``runs`` of letters."""

    phrases: Terms
    runs: Terms

    def reader(self, tokens: Tokens) -> Callable[[Ints], csr_array]:
        """Return a function from rows of a corpus to two unit tf-idf vectors, side by side."""
        hashes = hash_strings(tokens.entries["spelling"])
        runs_of_entries = self.runs.count(*letter_runs(tokens.entries["spelling"]))

        def read(rows: Ints) -> csr_array:
            phrases = self.phrases.count(*_phrases(tokens, hashes, rows))
            runs = _entry_counts(tokens, rows) @ runs_of_entries
            parts = word_vectors(phrases, self.phrases.idf), word_vectors(runs, self.runs.idf)
            return hstack(parts, format="csr")

        return read


def fit_wording(tokens: Tokens, rows: Ints) -> Wording:
    """Collect the terms that two of the rows share.

    >>> from lla.text import tokenize
    >>> wording = fit_wording(tokenize(["more trees", "more streets"]), np.arange(2))
    >>> len(wording.phrases.keys), len(wording.runs.keys)  # more; " mor", more, "ore ", tree
    (1, 4)
    """
    phrases, offsets = _phrases(tokens, hash_strings(tokens.entries["spelling"]), rows)
    phrase_keys, column = np.unique(phrases, return_inverse=True)
    held = _tallied(column, offsets, len(phrase_keys))
    entries = _entry_counts(tokens, rows)
    used = np.unique(entries.indices)
    runs, offsets = letter_runs(tokens.entries["spelling"].gather(used))
    run_keys, column = np.unique(runs, return_inverse=True)
    held_runs = entries[:, used] @ _tallied(column, offsets, len(run_keys))
    return Wording(_shared(phrase_keys, held), _shared(run_keys, held_runs))


def letter_runs(spellings: pl.Series) -> tuple[Hashes, Ints]:
    """Hash each spelling's runs of four characters, with a space at both of its ends.

    >>> letter_runs(pl.Series(["a", "tree"]))[1].tolist()
    [0, 1, 4]
    """
    padded = " " + spellings + " "
    sizes = np.maximum(padded.str.len_chars().to_numpy().astype(np.int64) - _RUN + 1, 1)
    starts, offsets = spans(np.zeros_like(sizes), sizes)
    runs = padded.gather(rows_of(offsets)).str.slice(pl.Series(starts), _RUN)
    return hash_strings(runs), offsets


def _phrases(tokens: Tokens, hashes: Hashes, rows: Ints) -> tuple[Hashes, Ints]:
    """Hash each form, and each form with the next one or with the end of its text."""
    positions, offsets = gather(tokens.offsets, rows)
    forms = hashes[tokens.forms[positions]]
    following = np.roll(forms, -1)
    following[offsets[1:][np.diff(offsets) > 0] - 1] = 0
    return np.column_stack([forms, mix(forms) + following]).ravel(), 2 * offsets


def _entry_counts(tokens: Tokens, rows: Ints) -> csr_array:
    positions, offsets = gather(tokens.offsets, rows)
    return _tallied(tokens.forms[positions], offsets, len(tokens.entries))


def _tallied(column: Ints, offsets: Ints, width: int) -> csr_array:
    cells = np.ones(len(column)), column.astype(np.int32), offsets.astype(np.int32)
    counts = csr_array(cells, shape=(len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts


def _shared(keys: Hashes, counts: csr_array) -> Terms:
    ideas = np.bincount(counts.indices, minlength=len(keys))
    # The 1 keeps some weight for the function words that nearly every idea has.
    return Terms(keys[ideas > 1], 1 + inverse_frequency(ideas[ideas > 1], counts.shape[0]))
