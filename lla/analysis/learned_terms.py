"""What `learn` reads of a text's surface: its forms, their bigrams, and runs of four letters.

Function words and punctuation stay in, as a jury also responds to how an idea is put. Terms go by
fixed hashes, so they mean the same in any corpus.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from lla.text import Tokens
from lla.text.hashing import hash_strings, mix
from lla.text.ragged import Hashes, Ints, gather, look_up, rows_of, spans
from lla.text.vectors import Floats, inverse_frequency, word_vectors

# Four letters join the forms of a word, its compounds and its misspellings.
_RUN = 4


@dataclass(frozen=True, eq=False)
class Terms:
    """The hashes of the terms that two ideas share, in rising order, and their idf."""

    keys: Hashes
    idf: Floats


@dataclass(frozen=True, eq=False)
class Wording:
    """The known ``phrases`` (forms and bigrams) and ``runs`` of letters."""

    phrases: Terms
    runs: Terms

    def reader(self, tokens: Tokens) -> Callable[[Ints], csr_array]:
        """Return a function from rows of a corpus to two unit tf-idf vectors, side by side."""
        hashes = hash_strings(tokens.entries["spelling"])
        runs_of_entries = _counts(self.runs.keys, *letter_runs(tokens.entries["spelling"]))

        def read(rows: Ints) -> csr_array:
            phrases = _counts(self.phrases.keys, *_phrases(tokens, hashes, rows))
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


def _counts(known: Hashes, keys: Hashes, offsets: Ints) -> csr_array:
    column = look_up(known, keys)
    kept = np.flatnonzero(column >= 0)
    return _tallied(column[kept], np.searchsorted(kept, offsets), len(known))


def _tallied(column: Ints, offsets: Ints, width: int) -> csr_array:
    cells = np.ones(len(column)), column.astype(np.int32), offsets.astype(np.int32)
    counts = csr_array(cells, shape=(len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts


def _shared(keys: Hashes, counts: csr_array) -> Terms:
    ideas = np.bincount(counts.indices, minlength=len(keys))
    # The 1 keeps some weight for the function words that nearly every idea has.
    return Terms(keys[ideas > 1], 1 + inverse_frequency(ideas[ideas > 1], counts.shape[0]))
