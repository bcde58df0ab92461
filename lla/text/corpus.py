"""The `Corpus`: the tokens, pairs, copy groups and row weights that every later stage reads.

A fit sees each group of copies once, as a *distinct idea*, and gives the result to all its rows.
A row counts as one person, unless it is one of an author's repeats or part of a campaign.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Flags, Floats, Hashes, Ints, gather, rows_of, sorted_set, tally
from lla.hashing import hash_sequences, hash_strings
from lla.parallel import run_pair
from lla.text.attributes import with_feature_pairs, with_features
from lla.text.copies import (
    MANY,
    CopyIndex,
    Signatures,
    count_people,
    count_wordings,
    find_groups,
    find_near,
    find_people,
    has_negation,
    index_copies,
    sign,
    stem_keys,
)
from lla.text.pairs import Clauses, Pairs, extract_pairs, find_clauses
from lla.text.tokens import Tokens, tokenize
from lla.text.vocabulary import Preprocessor, Words
from lla.vectors.embeddings import Embeddings
from lla.vectors.tfidf import inverse_frequency, word_vectors

Owner = TypeVar("Owner")
Value = TypeVar("Value")

# No theme is fitted on more ideas or content words than this.
SAMPLE_IDEAS, SAMPLE_WORDS = 50_000, 2_000_000
# A longer text counts as one of this length, so that it cannot cut the sample short.
_LONGEST_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class Corpus:
    """The texts and their copy groups, with one row for each input row.

    ``texts`` is blank where a row was left out. ``representative`` is the row that stands for each
    row's copies, and ``near_representative`` the one for its near duplicates. Both are -1 for a row
    that is set aside. ``distinct_rows`` are the rows that a fit places, in the order of their
    hashes, so that the first n are a random sample that no row order can change. ``features`` lists
    each row's attribute values, and ``authors`` numbers its author, or is -1 with none.
    ``embeddings`` gives each row the vector of its distinct idea.

    The fields are all that is saved, so a loaded corpus tokenises its texts when first asked to.
    """

    texts: pl.Series
    preprocessor: Preprocessor
    representative: Ints
    near_representative: Ints
    distinct_rows: Ints
    features: pl.Series | None = None
    authors: Ints | None = None
    embeddings: Embeddings | None = None

    def __len__(self) -> int:
        return len(self.representative)

    @cached_property
    def tokens(self) -> Tokens:
        """The tokens of every row, with its features at the end."""
        tokens = tokenize(self.texts, self.preprocessor)
        return tokens if self.features is None else with_features(tokens, self.features)

    @cached_property
    def clauses(self) -> Clauses:
        """The clause of each content word, and which are negated."""
        return find_clauses(self.tokens)

    @cached_property
    def words(self) -> Words:
        """The content words of every row, with its embedding."""
        words = self.tokens.words
        if self.embeddings is None:
            return words
        return with_cached(replace(words, embeddings=self.embeddings), counts=words.counts)

    @property
    def active(self) -> Flags:
        """Whether each row takes part."""
        return self.representative >= 0

    @cached_property
    def pairs(self) -> Pairs:
        """The word pairs of every row."""
        pairs = extract_pairs(self.tokens, self.clauses)
        if self.features is None:
            return pairs
        counts = self.features.list.len().to_numpy().astype(np.int64)
        return with_feature_pairs(pairs, self.words, counts)

    @cached_property
    def signatures(self) -> Signatures:
        """The hashes that each row's copies share."""
        return sign(self.tokens, self.texts)

    @cached_property
    def copy_index(self) -> CopyIndex:
        """What new rows are compared with, to find the ideas that they copy or resemble."""
        counts, negated = self.distinct_words.counts, has_negation(self.tokens, self.clauses)
        return index_copies(
            self.signatures, self.active, counts, negated[self.distinct_rows], self.tokens.hashes
        )

    @cached_property
    def distinct_index(self) -> Ints:
        """The place of each row's idea in ``distinct_rows``, or -1 with none."""
        place = np.full(len(self) + 1, -1, np.int32)
        place[self.distinct_rows] = np.arange(len(self.distinct_rows))
        return np.where(place[:-1] >= 0, place[:-1], place[self.representative])

    @cached_property
    def is_variant(self) -> Flags:
        """Whether each row is one of many wordings of a text, and not their representative."""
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

        >>> letter = "Save the old swimming pool from closure"
        >>> parse(tokenize(["Price"] * 5 + [letter] * 5 + [""])).weight.tolist()
        [1.0, 1.0, 1.0, 1.0, 1.0, 0.2, 0.2, 0.2, 0.2, 0.2, 0.0]
        """
        return self.active / np.bincount(self.person)[self.person]

    @cached_property
    def distinct_weight(self) -> Floats:
        """The summed `weight` of each distinct idea's rows."""
        sums = np.bincount(self.distinct_index + 1, self.weight, len(self.distinct_rows) + 1)[1:]
        return sums.astype(float).round(9)  # The last digits depend on the order of the rows.

    @cached_property
    def senders(self) -> Ints:
        """How many people sent each distinct idea: its rows, less an author's repeats."""
        sent = self.distinct_index
        if self.authors is not None:
            named = (self.authors >= 0) & self.active
            pairs = sorted_set(self.authors[named].astype(np.int64) * len(self) + sent[named])
            sent = np.concatenate([sent[~named], pairs % len(self)])
        return np.bincount(sent + 1, minlength=len(self.distinct_rows) + 1)[1:]

    def by_row(self, by_distinct: np.ndarray, missing: int) -> np.ndarray:
        """Give each row the value of its distinct idea, or ``missing`` with none."""
        return np.append(by_distinct, by_distinct.dtype.type(missing))[self.distinct_index]

    @cached_property
    def sample(self) -> Ints:
        """The rows to find themes in: the distinct ideas, or the first of a large corpus's."""
        lengths = np.diff(self.words.offsets)[self.distinct_rows[:SAMPLE_IDEAS]]
        return self.distinct_rows[: sample_size(lengths)]

    def within(self, rows: Ints) -> "Corpus":
        """Return a large corpus with the near duplicates and weights that some ideas alone show.

        Themes are found from these, so that a cluster, which gathers only a sample, finds the same.
        """
        # Records are alike by their texts alone, and no cluster takes them.
        if len(self.sample) == len(self.distinct_rows) or self.features is not None:
            return self
        ideas, weight = self.distinct_index[rows], np.zeros(len(self.distinct_rows))
        negated, senders = has_negation(self.tokens, self.clauses), self.senders[ideas]
        near = find_near(self.tokens, negated, rows, stem_keys(self.tokens, negated)[rows], senders)
        weight[ideas] = count_people(self.words.counts[rows], np.arange(len(rows)), near, senders)
        alike = self.representative.copy()
        alike[rows] = rows[near]
        known = {
            name: getattr(self, name) for name in ("words", "distinct_index", "senders", "sample")
        }
        corpus = replace(self, near_representative=alike)
        return with_cached(corpus, distinct_weight=weight, **known)

    @cached_property
    def distinct_words(self) -> Words:
        """The content words of the distinct ideas, in their order."""
        return self.words.take(self.distinct_rows)

    @cached_property
    def distinct_pairs(self) -> csr_array:
        """A 1 for each pair (column) that a distinct idea (row) holds."""
        return self.pairs.held[self.distinct_rows]

    @cached_property
    def word_ideas(self) -> Ints:
        """How many distinct ideas use each word."""
        return tally(self.distinct_words.counts.indices, self.words.size)

    @cached_property
    def pair_ideas(self) -> Ints:
        """How many distinct ideas hold each pair."""
        return tally(self.distinct_pairs.indices, len(self.pairs)).astype(np.int32)

    @cached_property
    def idf(self) -> Floats:
        """The inverse document frequency of each word among the distinct ideas."""
        return inverse_frequency(self.word_ideas, len(self.distinct_rows))

    @cached_property
    def vectors(self) -> csr_array:
        """The distinct ideas as unit rows of (1 + ln count) · idf, whose products are cosines."""
        return word_vectors(self.distinct_words.counts, self.idf)

    @cached_property
    def ungrouped(self) -> "Corpus | None":
        """The corpus of which `regroup` made this one, unless it has been saved since."""
        return None

    @cached_property
    def read_sentences(self) -> dict[str, Any]:
        """The sentences of the texts that descriptions were sought in so far."""
        return {}

    @cached_property
    def _memos(self) -> dict[str, dict[Hashable, Any]]:
        return {}

    def memoised(
        self, name: str, keys: Sequence[Hashable], compute: Callable[[list[int]], Sequence[Value]]
    ) -> list[Value]:
        """Return a value for each key, which with the corpus must determine it.

        ``compute`` gets the places of the keys that the last call under this name did not have.
        Older values are forgotten, so a long run of edits takes no more memory than one.

        >>> corpus = parse(tokenize(["Trees"]))
        >>> corpus.memoised("places", "ab", list), corpus.memoised("places", "bca", list)
        ([0, 1], [1, 1, 0])
        """
        known = self._memos.get(name, {})
        if missing := [place for place, key in enumerate(keys) if key not in known]:
            known = known | dict(zip([keys[at] for at in missing], compute(missing), strict=True))
        self._memos[name] = {key: known[key] for key in keys}
        return [known[key] for key in keys]

    def own_texts(self, rows: Ints) -> pl.Series:
        """Return what a model should read of some rows: their texts, less any shared passage."""
        if not self.preprocessor.shared:
            return self.texts.gather(rows)
        positions, offsets = gather(self.tokens.offsets, rows)
        spellings = self.tokens.entries["spelling"].gather(self.tokens.forms[positions])
        forms = pl.DataFrame({"row": rows_of(offsets), "text": spellings})
        joined = forms.group_by("row").agg(pl.col("text").str.join(" "))
        return pl.repeat("", len(rows), eager=True).scatter(*joined.sort("row"))

    def embedded(self, embeddings: Embeddings | None) -> "Corpus":
        """Return the corpus with other embeddings, and all that it has worked out without them."""
        known = vars(self) | {"embeddings": embeddings}
        kept = {name: known[name] for name in known.keys() - {"words", "distinct_words", "_memos"}}
        return with_cached(replace(self), **kept)

    def frozen(self, preprocessor: Preprocessor, authors: Ints | None) -> "Corpus":
        """Return the corpus with its authors, and the rules by which its texts read as they did."""
        corpus = replace(self, preprocessor=preprocessor, authors=authors)
        read = {name: getattr(self, name) for name in ("tokens", "clauses", "signatures", "pairs")}
        return with_cached(corpus, **read)


def sample_size(lengths: Ints, times: int = 1) -> int:
    """Return how many ideas fill a sample, or one so many ``times`` as large, by their lengths."""
    words = np.minimum(lengths[: times * SAMPLE_IDEAS], _LONGEST_SAMPLED).cumsum()
    return min(len(words), int(np.searchsorted(words, times * SAMPLE_WORDS)) + 1)


def parse(
    tokens: Tokens,
    texts: pl.Series | None = None,
    *,
    copies_vote: bool = False,
    originals: pl.Series | None = None,
) -> Corpus:
    """Group the copies. One row of each group is distinct, or all rows with ``copies_vote``.

    ``texts`` give the symbols that tokens leave out. ``originals`` are for `Signatures.settled`.

    >>> corpus = parse(tokenize(["Fix the roads", "fix the roads!", "n/a", "Plant trees"]))
    >>> len(corpus.distinct_rows), corpus.active.tolist()
    (2, [True, True, False, True])
    """
    if texts is None:
        texts = pl.repeat("", len(tokens), eager=True)
    first, signatures = run_pair(
        lambda: (find_clauses(tokens), tokens.words.counts),
        lambda: sign(tokens, texts),
        len(tokens.words.ids),
    )
    clauses = first[0]
    signatures = signatures if originals is None else signatures.settled(originals)
    active = tokens.answers & (np.diff(tokens.words.offsets) > 0)
    groups, pairs = run_pair(
        lambda: find_groups(tokens, clauses, signatures, active),
        lambda: extract_pairs(tokens, clauses),
        len(tokens.words.ids),
    )
    representative, near, order = groups
    distinct_rows = order if copies_vote else order[representative[order] == order]
    corpus = Corpus(texts, tokens.preprocessor, representative, near, distinct_rows)
    return with_cached(corpus, tokens=tokens, clauses=clauses, signatures=signatures, pairs=pairs)


def parse_records(text: Corpus, features: pl.Series, names: Hashes, copies_vote: bool) -> Corpus:
    """Add features to parsed texts. ``names`` are hashes of the ids, which order equal rows.

    Only text makes a copy: that many records are alike is the very thing to be counted.
    """
    tokens = with_features(text.tokens, features)
    content = hash_sequences(hash_strings(tokens.entries["spelling"])[tokens.forms], tokens.offsets)
    order = np.lexsort((names, content))
    textless = ~text.active & (features.list.len().to_numpy() > 0)
    group, near = np.where(
        textless, np.arange(len(text)), [text.representative, text.near_representative]
    )
    # Copies may differ in their features, and row order must not choose their representative.
    members = order[group[order] >= 0]
    groups, first = np.unique(group[members], return_index=True)
    chosen = np.full(len(text) + 1, -1, np.int32)
    chosen[groups] = members[first]
    representative = chosen[group]
    distinct_rows = members if copies_vote else order[representative[order] == order]
    corpus = Corpus(
        text.texts, text.preprocessor, representative, chosen[near], distinct_rows, features
    )
    return with_cached(corpus, tokens=tokens)


def regroup(
    corpus: Corpus, steps: Sequence[tuple[bool, list[int]]], names: Hashes, copies_vote: bool
) -> Corpus:
    """Join the copy groups of some rows (True), or take rows out of their groups (False), in turn.

    The first row's group represents a joined one. ``names`` are hashes of the ids, to break ties.

    >>> corpus = parse(tokenize(["Trees", "Trees", "Buses", "Coaches"]))
    >>> steps = [(False, [1]), (True, [3, 2])]
    >>> regroup(corpus, steps, np.arange(4), False).representative.tolist()
    [0, 1, 3, 3]
    """
    size, active = len(corpus), corpus.active
    group, near = np.array([corpus.representative, corpus.near_representative], np.int64)
    for turn, (same, named) in enumerate(steps, 1):
        rows = np.array(named)[active[named]]
        if not same:
            group[rows] = near[rows] = turn * size + rows
        elif len(rows):
            joined = np.isin(group, group[rows])
            group[joined], near[joined] = group[rows[0]], near[rows[0]]
    order = np.lexsort((names, corpus.distinct_index))
    order = order[active[order]]

    def representatives(label: Ints, rows: Ints) -> Ints:
        """Choose among ``rows`` for each label: the row that it names, or else the first."""
        rows = rows[np.argsort(label[rows] != rows, kind="stable")]
        labels, first = np.unique(label[rows], return_index=True)
        return np.where(active, rows[first][np.searchsorted(labels, label)], -1).astype(np.int32)

    representative = representatives(group, order)
    leaders = order[representative[order] == order]
    regrouped = replace(
        corpus,
        representative=representative,
        near_representative=representatives(near, leaders),
        distinct_rows=order if copies_vote else leaders,
    )
    of_texts = "tokens", "clauses", "signatures", "pairs", "read_sentences"
    read = {name: getattr(corpus, name) for name in of_texts}
    return with_cached(regrouped, ungrouped=corpus, **read)


def with_cached(owner: Owner, **known: object) -> Owner:
    """Fill cached properties whose values are at hand already."""
    vars(owner).update(known)
    return owner
