"""What themes are fitted to: a sample of the ideas, and its matrix of term frequencies.

The sample counts each person once. The matrix holds F = 1 + ln(count) for the terms, or word
families, that two ideas share. Boilerplate, such as a form's headings or a name that everybody
repeats, counts less.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csc_array, csr_array

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    best_in_group,
    binary,
    distinct,
    group_sums,
    indicator,
    row_sums,
    row_totals,
    rows_of,
    scale_rows,
    spans,
    tally,
)
from lla.text.copies import CAMPAIGN
from lla.text.corpus import Corpus
from lla.text.vocabulary import Words, first_rows

# People give an answer of fewer stems than this unprompted. Longer texts that are much alike count
# once, or their rare words would predict each other and make a theme of every text sent twice.
_SHORT_STEMS = 5
# In a fit an answer is repeated up to this often, or as often as this share of the different ideas.
# That gives it a theme, and more would leave the other ideas too little weight to be told apart.
_MOST_REPEATS, _MOST_SHARE = 20, 0.02
# A long text that fills this share of the rows is repeated too. Counted once, it would join some
# other subject's theme, and be much of that theme's size.
_FLOOD_SHARE = 0.02
# An idea of over this many words, and this many times the median, is a pasted document or a log.
_OUTSIZED_WORDS, _OUTSIZED_FACTOR = 1000, 100

# A form that matters shows in this many word uses.
_SAMPLE_WORDS = 200_000
# A heading stands in this share of the ideas, and in so many at least.
_LEAST_SHARE, _LEAST_IDEAS = 0.02, 10
_CANDIDATES = 100
# Two headings of one form come together in this share of the ideas that hold either.
_TOGETHER = 0.6
# An answer of at least this many content words lies between them. A long name has none.
_ANSWER_WORDS = 5
# A form's word is in this share of the ideas with the form, and they make this share of its uses.
_WORD_SHARE, _FORM_SHARE = 0.25, 0.4
# However common the form is, its words are so many times rarer in the other ideas.
_WORD_LIFT = 4
# When such words are more of the text than this, they are the subject, as in a report of earnings.
_MOST_TEXT = 0.25
# A name in this share of the ideas would make a theme. Its words come together in this share.
_NAME_SHARE, _NAME_TOGETHER = 0.05, 0.8
# Such a word still counts a little, since an idea may say nothing else.
_NAME_WEIGHT = 0.25

# Rarer words than the commonest 20,000 move almost no idea, and each costs a row of weights.
MOST_WORDS = 20_000
# Shorter stems begin unrelated words ("police", "policy"), and digits tell codes apart.
_FAMILY_LETTERS, _NO_LETTER = (6, 40), r"[^\p{L}\p{M}]"
# Two rare words that happen to begin alike would tie unrelated ideas together.
_FAMILY_IDEAS = 3
# A further language joins the main one's themes if it has this share of the ideas ...
_LANGUAGE_IDEAS = 0.03
# ... and this share of its word uses is common in the main language too.
_LANGUAGE_BRIDGE = 0.2


def fit_sample(corpus: Corpus, rows: Ints, theme: Ints | None = None) -> Ints:
    """Return the places of `resample`, with no answer so often that it swamps a fit."""
    return resample(corpus, rows, theme, max(_MOST_REPEATS, int(_MOST_SHARE * len(rows))))


def resample(corpus: Corpus, rows: Ints, theme: Ints | None = None, most: float = np.inf) -> Ints:
    """Return places in ``rows``: a short answer's once for each person who gave it.

    Its repeats are spread evenly, so the first places are a fair sample if the first ``rows`` are.
    Other texts that are much alike get one place together, or one in each ``theme``, unless one
    fills much of the rows. An outsized idea would outweigh all others, so it has a place only in a
    theme of its own.

    >>> from lla.text.corpus import parse
    >>> from lla.text.tokens import tokenize
    >>> corpus = parse(tokenize(["Price"] * 3 + ["Save the old swimming pool from closure"] * 9))
    >>> corpus.words.take(corpus.distinct_rows[resample(corpus, corpus.distinct_rows)]).ids.size
    8
    """
    theme = np.zeros(len(rows), int) if theme is None else theme + 1
    weight = corpus.distinct_weight[corpus.distinct_index[rows]]
    short = (np.diff(corpus.words.counts.indptr)[rows] < _SHORT_STEMS) & (weight >= 1)
    repeats = np.where(short, np.minimum(np.rint(weight), most), 1).astype(np.int64)
    alike = corpus.near_representative[rows]
    shared = np.flatnonzero(~short & (np.bincount(alike)[alike] > 1))
    groups = theme[shared].astype(np.int64) * len(corpus) + alike[shared]
    repeats[np.delete(shared, np.unique(groups, return_index=True)[1])] = 0
    senders = corpus.senders[corpus.distinct_index[rows]]
    everyone = corpus.senders[: len(corpus.sample)].sum()
    floods = ~short & (senders >= max(CAMPAIGN, _FLOOD_SHARE * everyone))
    repeats[floods] = np.minimum(senders[floods], _MOST_REPEATS)
    lengths = np.diff(corpus.words.offsets)[rows]
    if lengths.max(initial=0) > _OUTSIZED_WORDS:
        usual = lengths <= max(_OUTSIZED_FACTOR * np.median(lengths), _OUTSIZED_WORDS)
        repeats *= usual | (np.bincount(theme, repeats * usual) == 0)[theme]
    places = np.repeat(np.arange(len(rows)), repeats)
    nth = np.arange(len(places)) - (np.cumsum(repeats) - repeats)[places]
    return places[np.argsort((nth + places / max(len(rows), 1)) / repeats[places], kind="stable")]


@dataclass(frozen=True, eq=False)
class TermMatrix:
    """F = 1 + ln(count) for each idea (row) and word (column).

    All rare words count as one, in the last column: by that, foreign ideas know each other.
    ``column`` is each word id's column, or -1 if it is ignored, and ``base_weight`` is from
    `boilerplate_weights`. ``language`` is 0, except in a further language that shares the main
    one's themes. ``embedded`` has the ideas' unit embeddings, if any are used.
    """

    matrix: csr_array
    column: Ints
    base_weight: Floats
    language: Ints
    embedded: Floats | None = None

    def __len__(self) -> int:
        return self.matrix.shape[0]

    @cached_property
    def mass(self) -> Floats:
        """Each idea's sum of F."""
        return row_totals(self.matrix)

    @cached_property
    def language_mass(self) -> csc_array:
        """Each idea's (column) `mass`, in the row of its language."""
        return scale_rows(indicator(self.language), self.mass).T

    @cached_property
    def placeable(self) -> Flags:
        """Whether each idea has a word with a column of its own, or an embedding."""
        known = has_known_word(self.matrix)
        return known if self.embedded is None else known | self.embedded.any(axis=1)

    @cached_property
    def ideas(self) -> Ints:
        """How many ideas use each column."""
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])

    @cached_property
    def by_language(self) -> Floats:
        """Each column's (row) sum of F in each language (column)."""
        return group_sums(self.matrix, self.language).toarray().T


def term_matrix(words: Words, kept: Sequence[Ints] = ()) -> TermMatrix:
    """Give a column to each word family that two ideas share, less a form's, and to those ``kept``.

    >>> words = Words(np.array([0, 1, 1, 2]), np.array([0, 2, 4]), 3, np.zeros(2, int))
    >>> term_matrix(words).matrix.toarray().tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    ideas, base_weight = tally(words.counts.indices, words.size), boilerplate_weights(words)
    ignored, asked = base_weight == 0, np.concatenate([np.zeros(0, int), *kept])
    head = word_families(words.stems, ideas * ~ignored)
    head[asked] = asked
    ideas = np.bincount(head, ideas, words.size)
    shared = np.flatnonzero((ideas > 1) & ~ignored)
    shared = shared[np.argsort(-ideas[shared], kind="stable")[:MOST_WORDS]]
    ids = np.union1d(shared, asked)
    column = np.where(ignored, -1, len(ids)).astype(np.int32)
    column[ids] = np.arange(len(ids))
    column = column[head]
    matrix = term_frequencies(words.counts, column, len(ids) + 1)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    base_weight = np.append(np.where(ignored[ids], 1, base_weight[ids]), np.float32(1))
    language = _bridged_languages(matrix, words.languages)
    embedded = None if words.embeddings is None else words.embeddings.rows()
    return TermMatrix(matrix, column, base_weight, language, embedded)


def word_families(stems: pl.Series | None, ideas: Ints) -> Ints:
    """Return the word that heads each word's family, given the number of ``ideas`` that use each.

    Stemmers leave many derivations and compounds apart. Two stems are related when one begins with
    the other, and a word goes with its commonest relative unless that goes with another. So a cut
    word such as "transp" cannot chain "transport" to "transparency".

    >>> stems = pl.Series(["econom", "economi", "transp", "transpar", "transport"])
    >>> word_families(stems, np.array([3, 9, 1, 4, 5])).tolist()
    [1, 1, 4, 3, 4]
    """
    head = np.arange(len(ideas))
    if stems is None:
        return head
    used = np.flatnonzero(ideas)
    stem, (fewest, most) = stems.gather(used), _FAMILY_LETTERS
    letters = stem.str.len_chars().to_numpy()
    word = used[(fewest <= letters) & (letters <= most) & ~stem.str.contains(_NO_LETTER).to_numpy()]
    word = word[stems.gather(word).arg_sort().to_numpy()]
    stem = stems.gather(word)
    # In alphabetical order, the stems that begin with a stem follow it.
    own = np.arange(len(word))
    longer, offsets = spans(own, stem.search_sorted(stem + "\U0010ffff").to_numpy() - own)
    shorter = rows_of(offsets)
    member, relative = word[np.append(shorter, longer)], word[np.append(longer, shorter)]
    best = best_in_group(member, ideas[relative] * len(ideas) - relative)
    best = best[ideas[relative[best]] >= _FAMILY_IDEAS]
    head[member[best]] = relative[best]
    return np.where(head[head] == head, head, np.arange(len(ideas)))


def term_frequencies(counts: csr_array, column: Ints, width: int) -> csr_array:
    """Return F over ``width`` columns. A word that ``column`` does not reach is a rare one."""
    rare = width - 1
    columns = np.where(counts.indices < len(column), column.take(counts.indices, mode="clip"), rare)
    values = 1 + np.log(counts.data)
    ignored = columns < 0
    values[ignored], columns[ignored] = 0, rare
    return csr_array((values, columns, counts.indptr.copy()), shape=(counts.shape[0], width))


def has_known_word(uses: csr_array) -> Flags:
    """Say which rows of F hold more than rare words."""
    return row_sums(uses.indices < uses.shape[1] - 1, uses.indptr) > 0


def _bridged_languages(matrix: csr_array, languages: Ints) -> Ints:
    """Number the further languages from 1, if they share enough words with the main one."""
    if matrix.nnz == 0 or np.ptp(languages) == 0:
        return np.zeros(len(languages), np.int32)
    ideas = np.bincount(languages)
    sums = group_sums(matrix, languages.astype(np.int32)).toarray()[:, :-1]
    rates = sums / np.maximum(sums.sum(axis=1, keepdims=True), 1)
    bridge = np.minimum(rates, rates[ideas.argmax()]).sum(axis=1)
    bridged = (ideas >= _LANGUAGE_IDEAS * len(languages)) & (bridge >= _LANGUAGE_BRIDGE)
    bridged[ideas.argmax()] = False
    return (np.cumsum(bridged) * bridged).astype(np.int32)[languages]


def boilerplate_weights(words: Words) -> Floats:
    """Return 0 for a form's words, ¼ for the words of a common name, and 1 for the others.

    A form shows in its headings, such as "challenges we ran into": frequent pairs that the same
    ideas hold, in the same order and far apart. A name, such as the town's, is the only frequent
    pair whose words seldom come apart. Where there are several, they are the subjects.

    >>> ids = np.arange(4, 604).reshape(20, 30)
    >>> words = Words(ids.ravel(), np.arange(21) * 30, 604, np.zeros(20, int))
    >>> ids[:10, :2] = [0, 1]
    >>> boilerplate_weights(words)[:5].tolist()
    [0.25, 0.25, 1.0, 1.0, 1.0]
    >>> ids[:10, 15:17] = [2, 3]
    >>> boilerplate_weights(Words(ids.ravel(), words.offsets, 604, words.languages))[:5].tolist()
    [0.0, 0.0, 0.0, 0.0, 1.0]
    """
    words = first_rows(words, len(words), _SAMPLE_WORDS)
    ends, place = _frequent_pairs(words)
    ideas = np.bincount(place.indices, minlength=place.shape[1])
    alone = np.bincount(words.counts.indices, minlength=words.size)[ends].max(axis=0, initial=0)
    base_weight = np.ones(words.size, np.float32)
    names = (ideas >= _NAME_SHARE * len(words)) & (ideas >= _NAME_TOGETHER * alone)
    if names.sum() == 1:
        base_weight[ends[:, names]] = _NAME_WEIGHT
    if place.shape[1] > 1 and (filled := _filled_in(place)).any():
        base_weight[_form_words(words, filled)] = 0
    return base_weight


def _frequent_pairs(words: Words) -> tuple[Ints, csr_array]:
    """Return the two words of each frequent pair, and its (column) first place in each idea."""
    ids, rows = words.ids.astype(np.int64), words.rows
    at = np.flatnonzero(rows[1:] == rows[:-1])
    keys, pair = distinct(ids[at] * words.size + ids[at + 1])
    uses = np.bincount(pair)
    frequent = np.flatnonzero(uses >= max(_LEAST_SHARE * len(words), _LEAST_IDEAS))
    frequent = np.sort(frequent[np.argsort(-uses[frequent], kind="stable")[:_CANDIDATES]])
    kept = np.isin(pair, frequent)
    at, column = at[kept], np.searchsorted(frequent, pair[kept])
    _, first = np.unique(rows[at] * len(frequent) + column, return_index=True)
    at, column = at[first], column[first]
    place = csr_array((at + 1.0, (rows[at], column)), shape=(len(words), len(frequent)))
    return np.array(np.divmod(keys[frequent], max(words.size, 1))), place


def _filled_in(place: csr_array) -> Flags:
    """Say which ideas hold a heading."""
    held = binary(place)
    both, places = (held.T @ held).toarray(), (place.T @ held).toarray()
    either = both.diagonal()[:, None] + both.diagonal() - both
    together = (both >= _TOGETHER * either) & (both >= _LEAST_IDEAS)
    apart = np.abs(places - places.T) >= (_ANSWER_WORDS + 2) * both
    return held @ (together & apart).any(axis=0) > 0


def _form_words(words: Words, filled: Flags) -> Flags:
    """Mark the words that come with the ideas that were ``filled`` into a form."""
    holds = words.counts.sign()
    inside, outside = (part @ holds / max(part.sum(), 1) for part in (filled * 1.0, 1.0 - filled))
    form = (inside >= _WORD_SHARE) & (inside > _WORD_LIFT * outside)
    form &= inside * filled.sum() >= _FORM_SHARE * holds.sum(axis=0)
    return form & (inside[form].sum() <= _MOST_TEXT * inside.sum())
