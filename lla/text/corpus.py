"""Everything that the later stages need to know about the texts."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, Ints
from lla.parallel import run_pair
from lla.text.copies import MANY, Signatures, count_wordings, find_groups, find_people, sign
from lla.text.pairs import Clauses, Pairs, extract_pairs, find_clauses
from lla.text.tokens import Tokens
from lla.text.vocabulary import Words
from lla.vectors.tfidf import inverse_frequency, word_vectors

Owner = TypeVar("Owner")

# No theme is fitted on more ideas or content words than this.
SAMPLE_IDEAS, SAMPLE_WORDS = 50_000, 2_000_000
# A longer text counts as one of this length, so that it cannot cut the sample short.
_LONGEST_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class Corpus:
    """The texts' tokens and copy groups, with one row for each input row.

    ``leader`` is the row that speaks for each row's copy group, and ``alike`` the row that leads
    the texts much like it. Both are -1 for a row that is set aside. ``voters`` are the rows that a
    fit places, in the fixed order of their hashes, so that the first n of them are a random sample
    that no row order can change. ``texts`` give the symbols that tokens leave out. ``authors``
    numbers each row's author, or is -1 with none.
    """

    tokens: Tokens
    clauses: Clauses
    representative: Ints
    distinct_rows: Ints
    near_representative: Ints
    texts: pl.Series | None = field(default=None, kw_only=True)
    authors: Ints | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.representative)

    @property
    def words(self) -> Words:
        """The content words of every row."""
        return self.tokens.words

    @property
    def active(self) -> Flags:
        """Whether each row takes part."""
        return self.representative >= 0

    @cached_property
    def pairs(self) -> Pairs:
        """The word pairs of every row."""
        return extract_pairs(self.tokens, self.clauses)

    @cached_property
    def signatures(self) -> Signatures:
        """The hashes that each row's copies share."""
        return sign(self.tokens, self.texts)

    @cached_property
    def distinct_index(self) -> Ints:
        """The place among the voters of the one that speaks for each row, or -1 with none."""
        place = np.full(len(self) + 1, -1, np.int32)
        place[self.distinct_rows] = np.arange(len(self.distinct_rows))
        return np.where(place[:-1] >= 0, place[:-1], place[self.representative])

    @cached_property
    def is_variant(self) -> Flags:
        """Whether each row is one of many wordings of a text, and not the one that leads them."""
        many = count_wordings(self.representative, self.near_representative) >= MANY
        return many[self.near_representative] & (self.representative != self.near_representative)

    @cached_property
    def person(self) -> Ints:
        """A number that the rows of a campaign, or of one author's repeats, share."""
        return find_people(
            self.words.counts, self.representative, self.near_representative, self.authors
        )

    @cached_property
    def weight(self) -> Floats:
        """How many people each row counts as: 1, less if it shares a `person`, 0 if set aside.

        >>> from lla.text.tokens import tokenize
        >>> letter = "Save the old swimming pool from closure"
        >>> parse(tokenize(["Price"] * 5 + [letter] * 5 + [""])).weight.tolist()
        [1.0, 1.0, 1.0, 1.0, 1.0, 0.2, 0.2, 0.2, 0.2, 0.2, 0.0]
        """
        return self.active / np.bincount(self.person)[self.person]

    @cached_property
    def distinct_weight(self) -> Floats:
        """The summed `weight` of the rows that each voter speaks for."""
        sums = np.bincount(self.distinct_index + 1, self.weight, len(self.distinct_rows) + 1)[1:]
        return sums.astype(float).round(9)  # The last digits depend on the order of the rows.

    @cached_property
    def senders(self) -> Ints:
        """How many people sent each voter's text: its rows, less an author's repeats."""
        sent = self.distinct_index
        if self.authors is not None:
            named = (self.authors >= 0) & self.active
            pairs = np.unique(self.authors[named].astype(np.int64) * len(self) + sent[named])
            sent = np.concatenate([sent[~named], pairs % len(self)])
        return np.bincount(sent + 1, minlength=len(self.distinct_rows) + 1)[1:]

    def by_row(self, by_distinct: np.ndarray, missing: int) -> np.ndarray:
        """Give each row the value of the voter that speaks for it, or ``missing`` with none."""
        return np.append(by_distinct, by_distinct.dtype.type(missing))[self.distinct_index]

    @cached_property
    def sample(self) -> Ints:
        """The rows to find themes in: the voters, or the first of a large corpus's."""
        first = self.distinct_rows[:SAMPLE_IDEAS]
        lengths = np.minimum(np.diff(self.words.offsets)[first], _LONGEST_SAMPLED)
        first = first[: np.searchsorted(lengths.cumsum(), SAMPLE_WORDS) + 1]
        return self.distinct_rows if len(first) == len(self.distinct_rows) else first

    @cached_property
    def distinct_words(self) -> Words:
        """The content words of the voters, in their order."""
        return self.words.take(self.distinct_rows)

    @cached_property
    def distinct_pairs(self) -> csr_array:
        """A 1 for each pair (column) that a voter (row) holds."""
        return self.pairs.held[self.distinct_rows]

    @cached_property
    def word_ideas(self) -> Ints:
        """How many voters use each word."""
        return np.bincount(self.distinct_words.counts.indices, minlength=self.words.size)

    @cached_property
    def pair_ideas(self) -> Ints:
        """How many voters hold each pair."""
        return np.bincount(self.distinct_pairs.indices, minlength=len(self.pairs))

    @cached_property
    def idf(self) -> Floats:
        """The inverse document frequency of each word among the voters."""
        return inverse_frequency(self.word_ideas, len(self.distinct_rows))

    @cached_property
    def vectors(self) -> csr_array:
        """The voters as unit rows of (1 + ln count) · idf, whose products are cosines."""
        return word_vectors(self.distinct_words.counts, self.idf)


def with_cached(owner: Owner, **known: object) -> Owner:
    """Fill cached properties whose values are at hand already."""
    vars(owner).update(known)
    return owner


def has_content(tokens: Tokens) -> Flags:
    """Say which texts are answers with a content word."""
    return tokens.answers & (np.diff(tokens.words.offsets) > 0)


def parse(tokens: Tokens, texts: pl.Series | None = None, *, copies_vote: bool = False) -> Corpus:
    """Group the copies and choose the voters: one a group, or all rows with ``copies_vote``.

    >>> from lla.text.tokens import tokenize
    >>> corpus = parse(tokenize(["Fix the roads", "fix the roads!", "n/a", "Plant trees"]))
    >>> len(corpus.distinct_rows), corpus.active.tolist()
    (2, [True, True, False, True])
    """
    size = len(tokens.words.ids)
    first, signatures = run_pair(
        lambda: (find_clauses(tokens), tokens.words.counts), lambda: sign(tokens, texts), size
    )
    clauses = first[0]
    representative, near_representative, order = find_groups(
        tokens, clauses, signatures, has_content(tokens)
    )
    distinct_rows = order if copies_vote else order[representative[order] == order]
    corpus = Corpus(
        tokens, clauses, representative, distinct_rows, near_representative, texts=texts
    )
    return with_cached(corpus, signatures=signatures)
