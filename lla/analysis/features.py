"""The linear ranker that `learn` fits, and the features that it reads of any text.

    score = 0.15·z(default order) + X·w − offset

X has three blocks:

- tf-idf of word 1- and 2-grams, and of character 4-grams. Function words and punctuation stay in,
  as a jury also responds to how an idea is put. Terms are hashed, so they mean the same anywhere.
- An empirical kernel map: the cosines to some landmark ideas in LSA space, so that a mark for
  "bike lanes" also reaches "cycle paths". It does not depend on the themes, which a user may edit.
- Quantile-normalised traits: the game's scores, and seven measures of style.

With embeddings, the idea's unit vector is a fourth.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from lla.arrays import (
    Floats,
    Hashes,
    Ints,
    gather,
    offsets_of,
    row_sums,
    rows_of,
    spans,
    with_values,
)
from lla.hashing import hash_strings, mix
from lla.parallel import parallel_map
from lla.text.corpus import Corpus
from lla.text.forms import BREAK
from lla.text.tokens import Tokens
from lla.vectors.lsa import fit_latent
from lla.vectors.neighbours import unit_rows
from lla.vectors.tfidf import inverse_frequency, word_vectors

# Half or twice as many LSA dimensions predicted real juries a little worse.
_DIMENSIONS = 48
# Every idea is compared with every landmark, so a large corpus gets fewer landmarks.
_FEWEST_LANDMARKS, _MOST_LANDMARKS, _COMPARISONS = 200, 800, 20_000_000
# Four letters join the forms of a word, its compounds and its misspellings.
_CHARACTERS = 4
_REWARDS = ("authority", "expertise", "novelty", "value")
# Before any judgement, the default order is expected to correlate about this well with a jury.
PRIOR = 0.15
# The norm of each block of features, beside 1 for each kind of n-gram.
_KERNEL_SCALE, _TRAIT_SCALE, _EMBEDDING_SCALE = 0.8, 0.11, 0.8
_QUANTILES = 201
# Rows are scored in blocks of about this many forms, which bounds the memory.
_BLOCK_FORMS = 1 << 16
# Sums agree to this many decimals in any order, so equal texts get equal merit.
_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class HashedTerms:
    """The hashes of the terms that two ideas share, in rising order, and their idf."""

    keys: Hashes
    idf: Floats

    def count(self, keys: Hashes, offsets: Ints) -> csr_array:
        """Count the known terms in each row of hashes.

        Hashes are spread evenly, so their top bits lead to within a step or two of their place.
        That is several times as fast as a binary search.

        >>> terms = HashedTerms(np.array([3, 9], np.uint64), np.ones(2))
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
        return _count_matrix(column[kept], np.searchsorted(kept, offsets), len(self.keys))

    @cached_property
    def _index(self) -> tuple[np.uint64, Ints, Hashes]:
        """The shift that leaves the top bits, where each value of those starts, and closed keys."""
        bits = len(self.keys).bit_length() + 1
        shift = np.uint64(64 - bits)
        sizes = np.bincount((self.keys >> shift).view(np.int64), minlength=1 << bits)
        return shift, offsets_of(sizes), np.append(self.keys, ~np.uint64(0))


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The known n-grams of ``words`` and of ``characters``."""

    words: HashedTerms
    characters: HashedTerms

    def reader(self, tokens: Tokens) -> Callable[[Ints], csr_array]:
        """Return a function from rows of a corpus to two unit tf-idf vectors, side by side."""
        hashes = hash_strings(tokens.entries["spelling"])
        runs_of_entries = self.characters.count(*_character_ngrams(tokens.entries["spelling"]))

        def read(rows: Ints) -> csr_array:
            phrases = self.words.count(*_word_ngrams(tokens, hashes, rows))
            runs = entry_counts(tokens, rows) @ runs_of_entries
            parts = word_vectors(phrases, self.words.idf), word_vectors(runs, self.characters.idf)
            return hstack(parts, format="csr")

        return read


def fit_ngrams(tokens: Tokens, rows: Ints) -> Ngrams:
    """Collect the terms that two of the rows share.

    >>> from lla.text.tokens import tokenize
    >>> ngrams = fit_ngrams(tokenize(["more trees", "more streets"]), np.arange(2))
    >>> len(ngrams.words.keys), len(ngrams.characters.keys)  # more; " mor", more, "ore ", tree
    (1, 4)
    """
    phrases, offsets = _word_ngrams(tokens, hash_strings(tokens.entries["spelling"]), rows)
    phrase_keys, column = np.unique(phrases, return_inverse=True)
    held = _count_matrix(column, offsets, len(phrase_keys))
    entries = entry_counts(tokens, rows)
    used = np.unique(entries.indices)
    runs, offsets = _character_ngrams(tokens.entries["spelling"].gather(used))
    run_keys, column = np.unique(runs, return_inverse=True)
    held_runs = entries[:, used] @ _count_matrix(column, offsets, len(run_keys))
    return Ngrams(_shared(phrase_keys, held), _shared(run_keys, held_runs))


def _word_ngrams(tokens: Tokens, hashes: Hashes, rows: Ints) -> tuple[Hashes, Ints]:
    """Hash each form, and each form with the next one or with the end of its text."""
    positions, offsets = gather(tokens.offsets, rows)
    forms = hashes[tokens.forms[positions]]
    following = np.roll(forms, -1)
    following[offsets[1:][np.diff(offsets) > 0] - 1] = 0
    return np.column_stack([forms, mix(forms) + following]).ravel(), 2 * offsets


def _character_ngrams(spellings: pl.Series) -> tuple[Hashes, Ints]:
    """Hash each spelling's character 4-grams, with a space at both of its ends.

    >>> _character_ngrams(pl.Series(["a", "tree"]))[1].tolist()
    [0, 1, 4]
    """
    padded = " " + spellings + " "
    sizes = np.maximum(padded.str.len_chars().to_numpy().astype(np.int64) - _CHARACTERS + 1, 1)
    starts, offsets = spans(np.zeros_like(sizes), sizes)
    runs = padded.gather(rows_of(offsets)).str.slice(pl.Series(starts), _CHARACTERS)
    return hash_strings(runs), offsets


def entry_counts(tokens: Tokens, rows: Ints) -> csr_array:
    """Return how often each of some rows uses each form."""
    positions, offsets = gather(tokens.offsets, rows)
    return _count_matrix(tokens.forms[positions], offsets, len(tokens.entries))


def _count_matrix(column: Ints, offsets: Ints, width: int) -> csr_array:
    cells = np.ones(len(column)), column.astype(np.int32), offsets.astype(np.int32)
    counts = csr_array(cells, shape=(len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts


def _shared(keys: Hashes, counts: csr_array) -> HashedTerms:
    ideas = np.bincount(counts.indices, minlength=len(keys))
    # The 1 keeps some weight for the function words that nearly every idea has.
    return HashedTerms(keys[ideas > 1], 1 + inverse_frequency(ideas[ideas > 1], counts.shape[0]))


@dataclass(frozen=True, eq=False)
class LandmarkKernel:
    """The ``idf`` and a unit vector for each of ``words``, and the ideas' mean and landmarks."""

    words: Ints
    idf: Floats
    vectors: Floats
    centre: Floats
    landmarks: Floats

    def transform(self, counts: csr_array) -> Floats:
        """Return unit rows of max(cosine, 0)³ to the landmarks. The cube keeps the near ones."""
        places = word_vectors(counts[:, self.words], self.idf) @ self.vectors
        cosines = unit_rows(places - self.centre) @ self.landmarks.T
        np.maximum(cosines, 0, out=cosines)
        cosines *= cosines * cosines
        return unit_rows(cosines)


def fit_kernel(counts: csr_array, corpus_size: int = 1) -> LandmarkKernel:
    """Place the words by a truncated SVD of ideas in hash order. The first are the landmarks.

    Each word's column is divided by the fourth root of its sum, so that the commonest words do
    not take all the dimensions.

    >>> counts = csr_array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 1]])
    >>> fit_kernel(counts).transform(csr_array([[1.0, 0, 0]])).round(1).tolist()
    [[0.7, 0.7, 0.0, 0.0]]
    """
    ideas = np.bincount(counts.indices, minlength=counts.shape[1])
    words = np.flatnonzero(ideas > 1)
    idf = inverse_frequency(ideas[words], counts.shape[0])
    rows = word_vectors(counts[:, words], idf)
    latent = fit_latent(
        with_values(rows, rows.data / rows.sum(0)[rows.indices] ** 0.25), _DIMENSIONS
    )
    vectors = unit_rows(latent.patterns * latent.strengths)
    places = rows @ vectors
    centre = places.mean(axis=0)
    landmarks = np.clip(_COMPARISONS // corpus_size, _FEWEST_LANDMARKS, _MOST_LANDMARKS)
    return LandmarkKernel(words, idf, vectors, centre, unit_rows(places[:landmarks] - centre))


def read_traits(corpus: Corpus, scores: pl.DataFrame, default: Floats) -> Floats:
    """Return columns for the default merit, the rewards and the style.

    The style is the word count, the mean word length, the share of content words, their variety,
    the mean clause length, the share of numbers, and the characters before the first punctuation.
    """
    tokens, spelling = corpus.tokens, corpus.tokens.entries["spelling"]

    characters = spelling.str.len_chars().to_numpy()
    breaks = np.flatnonzero((spelling == BREAK).to_numpy()[tokens.forms])
    starts, ends = tokens.offsets[:-1], tokens.offsets[1:]
    first_break = np.append(breaks, len(tokens.forms))[np.searchsorted(breaks, starts)]
    written = offsets_of(characters[tokens.forms] + 1)
    length, content = np.maximum(tokens.lengths, 1), np.diff(corpus.words.offsets)
    style = [
        length,
        (written[ends] - written[starts]) / length,
        content / length,
        np.diff(corpus.words.counts.indptr) / np.maximum(content, 1),
        length / (1 + np.diff(tokens.offsets) - tokens.lengths),
        row_sums(spelling.str.contains(r"\d").to_numpy()[tokens.forms], tokens.offsets) / length,
        written[np.minimum(first_break, ends)] - written[starts],
    ]
    return np.column_stack([default, scores.select(_REWARDS).to_numpy(), *style])


def _scale(values: Floats) -> Floats:
    """Return rising values from the lowest to the highest, above their standardised ranks."""
    ordered = np.sort(values)
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).round().astype(int)])
    middle = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    return np.array([knots, (middle / (2 * len(ordered)) - 0.5) * np.sqrt(12)])


@dataclass(frozen=True, eq=False)
class Features:
    """How a text becomes numbers. ``scales`` maps each trait's values to standardised ranks."""

    ngrams: Ngrams
    kernel: LandmarkKernel
    scales: tuple[Floats, ...]


def fit_features(corpus: Corpus, traits: Floats, rows: Ints) -> Features:
    """Fit the features to some rows, in hash order. No judgement takes part."""
    # Copies count once, but a scale must reach the extremes of them all.
    active = traits[corpus.active]
    counted = np.vstack([traits[corpus.distinct_rows], active.min(axis=0), active.max(axis=0)])
    scales = tuple(map(_scale, counted.T))
    kernel = fit_kernel(corpus.words.counts[rows], len(corpus.distinct_rows))
    return Features(fit_ngrams(corpus.tokens, rows), kernel, scales)


class FeatureReader:
    """The features of one corpus, made for a few rows at a time."""

    def __init__(self, features: Features, corpus: Corpus, traits: Floats) -> None:
        scaled = zip(traits.T, features.scales, strict=True)
        self.standard = np.column_stack([np.interp(trait, *scale) for trait, scale in scaled])
        self.prior = PRIOR * self.standard[:, 0]
        self.corpus, self.kernel = corpus, features.kernel
        self.ngrams = features.ngrams.reader(corpus.tokens)

    def read(self, rows: Ints) -> tuple[csr_array, Floats]:
        """Return the rows' sparse and dense features."""
        near = self.kernel.transform(self.corpus.words.counts[rows])
        near *= _KERNEL_SCALE
        dense = [near, _TRAIT_SCALE * self.standard[rows]]
        if self.corpus.embeddings is not None:
            dense.append(_EMBEDDING_SCALE * self.corpus.embeddings.rows(rows))
        return self.ngrams(rows), np.hstack(dense)


@dataclass(frozen=True, eq=False)
class Ranker:
    """A linear model of a jury: merit = 0.15·z(default order) + features · weights − offset."""

    features: Features
    sparse: Floats
    dense: Floats
    offset: float

    def merit(self, corpus: Corpus, scores: pl.DataFrame, default: Floats) -> Floats:
        """Return each row's learned merit, or −∞ for one that is set aside."""
        traits = read_traits(corpus, scores, default)
        return self.predict(FeatureReader(self.features, corpus, traits))

    def predict(self, reader: FeatureReader) -> Floats:
        """Return the merit of a corpus whose reader is at hand."""

        def learned(block: Ints) -> Floats:
            sparse, dense = reader.read(block)
            return sparse @ self.sparse + np.einsum("ij,j->i", dense, self.dense) - self.offset

        rows = np.flatnonzero(reader.corpus.active)
        ends = np.diff(reader.corpus.tokens.offsets)[rows].cumsum() // _BLOCK_FORMS
        parts = parallel_map(learned, np.split(rows, np.flatnonzero(np.diff(ends)) + 1))
        merit = np.full(len(reader.corpus), -np.inf)
        merit[rows] = reader.prior[rows] + np.concatenate(parts).round(_DECIMALS)
        return merit
