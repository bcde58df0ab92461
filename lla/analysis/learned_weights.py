"""The weights that `learn` fits, and the merit that they give any row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.learned_subjects import Subjects, fit_subjects
from lla.analysis.learned_terms import Terms, Wording, fit_wording
from lla.text import Parsed
from lla.text.ragged import Flags, Ints, row_sums
from lla.text.vectors import Floats

REWARDS = ("authority", "expertise", "novelty", "value")
STYLE = ("word_count", "word_length", "content_share", "word_variety", "clause_length", "numbers")
TRAITS = ("default_order", *REWARDS, *STYLE)
# Before any judgement, the default order is expected to correlate about this well with a jury.
PRIOR = 0.15
# The length of each kind of feature, beside 1 for phrases and 1 for runs of letters.
_SUBJECT_SCALE, _TRAIT_SCALE = 0.8, 0.11
_QUANTILES = 201
# Sums agree to this many decimals in any order, so equal texts get equal merit.
_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Features:
    """How a text becomes numbers. ``scales`` maps each trait's values to standardised ranks."""

    wording: Wording
    subjects: Subjects
    scales: tuple[Floats, ...]

    def standardise(self, traits: Floats) -> Floats:
        """Return each trait as a percentile with mean 0 and variance 1."""
        scaled = zip(traits.T, self.scales, strict=True)
        return np.column_stack([np.interp(trait, *scale) for trait, scale in scaled])

    def blocks(
        self, parsed: Parsed, standard: Floats, rows: Ints
    ) -> Iterator[tuple[Ints, csr_array, Floats]]:
        """Yield blocks of ``rows``, whose traits are ``standard``, as sparse and dense features."""
        done = 0
        for block, sparse in self.wording.vectors(parsed.tokens, rows):
            near = self.subjects.nearness(parsed.words.counts[block])
            near *= _SUBJECT_SCALE
            yield (
                block,
                sparse,
                np.hstack([near, _TRAIT_SCALE * standard[done : done + len(block)]]),
            )
            done += len(block)


@dataclass(frozen=True, eq=False)
class Weights:
    """A linear model of a jury: merit = 0.15·z(default order) + features · weights − offset."""

    features: Features
    sparse: Floats
    dense: Floats
    offset: float

    def merit(self, parsed: Parsed, scores: pl.DataFrame, default: Floats) -> Floats:
        """Return each row's learned merit, or −∞ for one that is set aside."""
        standard = self.features.standardise(read_traits(parsed, scores, default))
        merit, rows = np.full(len(parsed), -np.inf), np.flatnonzero(parsed.active)
        for block, sparse, dense in self.features.blocks(parsed, standard[rows], rows):
            learned = sparse @ self.sparse + dense @ self.dense - self.offset
            merit[block] = PRIOR * standard[block, 0] + learned.round(_DECIMALS)
        return merit


# What a saved analysis may hold of all this.
RECORDS = (Features, Subjects, Terms, Weights, Wording)


def fit_features(parsed: Parsed, traits: Floats, rows: Ints) -> Features:
    """Fit the features to some rows, in hash order. No judgement takes part."""
    default = np.unique(traits[parsed.active, 0])
    scales = (_scale(default), *map(_scale, traits[parsed.voters, 1:].T))
    subjects = fit_subjects(parsed.words.counts[rows])
    return Features(fit_wording(parsed.tokens, rows), subjects, scales)


def read_traits(parsed: Parsed, scores: pl.DataFrame, default: Floats) -> Floats:
    """Return a column for each of `TRAITS`: the default merit, the rewards, and the style."""
    tokens, spelling = parsed.tokens, parsed.tokens.entries["spelling"]

    def total(by_entry: Ints | Flags) -> Ints:
        return row_sums(by_entry[tokens.forms], tokens.offsets)

    length, content = np.maximum(tokens.lengths, 1), np.diff(parsed.words.offsets)
    style = [
        length,
        total(spelling.str.len_chars().to_numpy()) / length,
        content / length,
        np.diff(parsed.words.counts.indptr) / np.maximum(content, 1),
        length / (1 + np.diff(tokens.offsets) - tokens.lengths),
        total(spelling.str.contains(r"\d").to_numpy()) / length,
    ]
    return np.column_stack([default, scores.select(REWARDS).to_numpy(), *style])


def _scale(values: Floats) -> Floats:
    """Return rising values from the lowest to the highest, above their standardised ranks."""
    ordered = np.sort(values)
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).round().astype(int)])
    middle = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    return np.array([knots, (middle / (2 * len(ordered)) - 0.5) * np.sqrt(12)])
