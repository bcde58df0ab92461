"""The weights that `learn` fits, and the merit that they give any row."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.learned.subjects import Subjects, fit_subjects
from lla.analysis.learned.terms import Wording, fit_wording
from lla.text import Parsed
from lla.text.cores import on_all_cores
from lla.text.forms import BREAK
from lla.text.ragged import Ints, offsets_of, row_sums
from lla.text.vectors import Floats

_REWARDS = ("authority", "expertise", "novelty", "value")
# Before any judgement, the default order is expected to correlate about this well with a jury.
PRIOR = 0.15
# The length of each kind of feature, beside 1 for phrases and 1 for runs of letters.
_SUBJECT_SCALE, _TRAIT_SCALE = 0.8, 0.11
_QUANTILES = 201
# Rows are scored in blocks of about this many forms, which bounds the memory.
_BLOCK_FORMS = 1 << 16
# Sums agree to this many decimals in any order, so equal texts get equal merit.
_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Features:
    """How a text becomes numbers. ``scales`` maps each trait's values to standardised ranks."""

    wording: Wording
    subjects: Subjects
    scales: tuple[Floats, ...]


class FeatureReader:
    """The features of one corpus, made for a few rows at a time."""

    def __init__(self, features: Features, parsed: Parsed, traits: Floats) -> None:
        scaled = zip(traits.T, features.scales, strict=True)
        self.standard = np.column_stack([np.interp(trait, *scale) for trait, scale in scaled])
        self.prior = PRIOR * self.standard[:, 0]
        self.parsed, self.subjects = parsed, features.subjects
        self.wording = features.wording.reader(parsed.tokens)

    def read(self, rows: Ints) -> tuple[csr_array, Floats]:
        """Return the rows' sparse and dense features."""
        near = self.subjects.nearness(self.parsed.words.counts[rows])
        near *= _SUBJECT_SCALE
        return self.wording(rows), np.hstack([near, _TRAIT_SCALE * self.standard[rows]])


@dataclass(frozen=True, eq=False)
class Weights:
    """A linear model of a jury: merit = 0.15·z(default order) + features · weights − offset."""

    features: Features
    sparse: Floats
    dense: Floats
    offset: float

    def merit(self, parsed: Parsed, scores: pl.DataFrame, default: Floats) -> Floats:
        """Return each row's learned merit, or −∞ for one that is set aside."""
        traits = read_traits(parsed, scores, default)
        return self.weigh(FeatureReader(self.features, parsed, traits))

    def weigh(self, reader: FeatureReader) -> Floats:
        """Return the merit of a corpus whose reader is at hand."""

        def learned(block: Ints) -> Floats:
            sparse, dense = reader.read(block)
            return sparse @ self.sparse + np.einsum("ij,j->i", dense, self.dense) - self.offset

        rows = np.flatnonzero(reader.parsed.active)
        ends = np.diff(reader.parsed.tokens.offsets)[rows].cumsum() // _BLOCK_FORMS
        parts = on_all_cores(learned, np.split(rows, np.flatnonzero(np.diff(ends)) + 1))
        merit = np.full(len(reader.parsed), -np.inf)
        merit[rows] = reader.prior[rows] + np.concatenate(parts).round(_DECIMALS)
        return merit


def fit_features(parsed: Parsed, traits: Floats, rows: Ints) -> Features:
    """Fit the features to some rows, in hash order. No judgement takes part."""
    # Copies count once, but a scale must reach the extremes of them all.
    active = traits[parsed.active]
    counted = np.vstack([traits[parsed.voters], active.min(axis=0), active.max(axis=0)])
    scales = tuple(map(_scale, counted.T))
    subjects = fit_subjects(parsed.words.counts[rows], len(parsed.voters))
    return Features(fit_wording(parsed.tokens, rows), subjects, scales)


def read_traits(parsed: Parsed, scores: pl.DataFrame, default: Floats) -> Floats:
    """Return columns for the default merit, the rewards and the style.

    The style is the word count, the mean word length, the share of content words, their variety,
    the mean clause length, the share of numbers, and the characters before the first punctuation.
    """
    tokens, spelling = parsed.tokens, parsed.tokens.entries["spelling"]

    characters = spelling.str.len_chars().to_numpy()
    breaks = np.flatnonzero((spelling == BREAK).to_numpy()[tokens.forms])
    starts, ends = tokens.offsets[:-1], tokens.offsets[1:]
    first_break = np.append(breaks, len(tokens.forms))[np.searchsorted(breaks, starts)]
    written = offsets_of(characters[tokens.forms] + 1)
    length, content = np.maximum(tokens.lengths, 1), np.diff(parsed.words.offsets)
    style = [
        length,
        (written[ends] - written[starts]) / length,
        content / length,
        np.diff(parsed.words.counts.indptr) / np.maximum(content, 1),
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
