"""What a theme is about: its label, key terms, examples, description and coherence.

Terms are ranked by keyness, c·ln(lift), and worded as people most often wrote them. A label takes
the best terms that many of the theme's ideas use, that set it apart, and that name a subject. If
they leave many ideas out, it adds rarer ones that reach those.
Examples and the description are extractive: the ideas, and the sentence, nearest to the theme's
centroid. Coherence is the NPMI of the key words (Bouma, 2009; Lau, Newman and Baldwin, 2014).
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from math import inf
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import (
    Flags,
    Floats,
    Ints,
    distinct,
    gather,
    group_count,
    group_sizes,
    group_sums,
    look_up,
    offsets_of,
    ranks_within,
    row_totals,
    rows_of,
    run_starts,
    with_values,
)
from lla.text.clean import EMAIL
from lla.text.copies import has_negation
from lla.text.corpus import Corpus
from lla.text.lexicon import entries_of
from lla.text.pairs import commonest_phrases, find_clauses
from lla.text.passages import split_sentences
from lla.text.tokens import tokenize
from lla.text.vocabulary import Words, first_rows
from lla.vectors.tfidf import word_vectors

LISTED = 10
# A label that can be read aloud has at most this many terms and words.
_TERMS, _WORDS = 3, 6
# A pair stands in for a word when it covers this share of the word's ideas, and so many at least.
_PAIR_COVER, _PAIR_IDEAS = 1 / 3, 3
# A phrase grows by an overlapping pair that stands with it in this share of its ideas. Past so many
# words it is a sentence, which must be that of most of the theme.
_CHAIN_COVER, _CHAIN_WORDS = 2 / 3, 4
# A term in this share of the theme's ideas is part of its subject. Where even the commonest key
# word is rare, half as many ideas as it has will do.
_COMMON = 0.25
# Fewer ideas than this can share a word by chance, unless they are most of the theme.
_LEAST_IDEAS, _MOST = 4, 0.6
# Until a label reaches most ideas it takes rarer terms too, down to this share and so many ideas.
# Any fewer would name a corner of the theme, or a person.
_LEAST_COVER, _FEWEST_IDEAS = 0.15, 3
# A further term is this many times commoner in its theme than overall, or half the first's lift.
_LEAST_LIFT = 3
# And its theme holds this share of the ideas that use it. The town's name would fit any label.
_LEAST_OWN = 0.15
# The first term needs only this lift, which the subject of the whole corpus lacks.
_FIRST_LIFT = 1.5
# The label of a theme whose ideas share no subject.
_NO_SUBJECT = "miscellaneous"
# With more words than this added by its wording, a term is a piece of one sentence.
_ADDED_WORDS = 2
# Words that begin with this many letters in common are one family: "cultura", "cultural".
_FAMILY = 5
# So are a word of this many letters and one that holds it: "radweg", "fahrradweg".
_ROOT = 4
# Enough terms that a label and the lists still find theirs when some are passed over.
_KEPT = 30
# "cost of living" reads as one term. With more forms between its words, a pair does not.
_WIDEST_GAP = 3

EXAMPLES = 3
_CANDIDATES = 30
# Examples with a higher cosine than this say the same thing.
_TOO_ALIKE = 0.5
# A reader learns little from fewer content words than this, however typical they are.
_FULL_WORDS = 6

# A description is sought in so many of a theme's most typical ideas, in their first characters.
_SOURCES, _SOURCE_LETTERS = 20, 600
# It is read at a glance up to the first length, and cut at the second.
_SHORT_LETTERS, _MOST_LETTERS = 100, 160
# With fewer characters or different content words it says no more than the label.
_SENTENCE_LETTERS, _SENTENCE_WORDS = 35, 3
# A sentence after the first counts for this much, as it may lean on the one before.
_LATER_SENTENCE = 0.7
# An address or a long number belongs to one writer.
_PARTICULAR = rf"(?i){EMAIL}|\S*(?:[@＠]|https?:|www\.)\S*|\d[\d\W]{{3,}}\d"
# Every match of that holds one of these. Few sentences do, so most are spared the slow pattern.
_MAYBE_PARTICULAR = r"(?i)[@＠]|%40|&#|&commat|[(\[{]at| dot |https?:|www\.|\d[\d\W]{3,}\d"
# A sentence in quotation marks is someone else's, and its writer may go on to refute it.
_CITED = r"""^["“„«»「].*["”“«»」]\W*$"""
# The report's script parts a description here too.
BETWEEN_SIDES = " | "

# The usual number in the topic-model literature.
TOP_WORDS = 10
# This many ideas and word uses give the figure to about two decimals.
COHERENCE_SAMPLE = (20_000, 300_000)


Wording = tuple[list[str], list[str]]


@dataclass(frozen=True)
class Term:
    """A word or a pair: its word ids, the theme's ideas that hold it, and its wording.

    ``lift`` is its share of the theme's ideas over its share of all ideas.
    """

    words: tuple[int, ...]
    holders: list[int]
    phrase: str
    lift: float

    @property
    def ideas(self) -> int:
        """How many of the theme's ideas hold it."""
        return len(self.holders)

    @property
    def disputed(self) -> bool:
        """Whether many negate it and many do not, which its wording shows by brackets."""
        return "(" in self.phrase


@dataclass(frozen=True, eq=False)
class Names:
    """For each theme: its label's terms, its central word, and its key pairs and words.

    ``wordings`` has the phrases of its label's terms, and of the words that could lengthen it.
    """

    wordings: list[Wording]
    terms: list[list[Term]]
    central_word: list[str]
    top_pairs: list[list[str]]
    top_words: list[list[str]]

    @property
    def label(self) -> list[str]:
        """The `distinct_labels` of the themes."""
        return distinct_labels(self.wordings)


def name_themes(corpus: Corpus, rows: Ints, theme: Ints) -> Names:
    """Name the themes, numbered from 0, from a sample of their rows. No two labels are the same.

    >>> import numpy as np
    >>> from lla.text.corpus import parse
    >>> from lla.text.tokens import tokenize
    >>> texts = ["Bike lanes downtown", "Safer bike lanes", "No stadium, please", "No new stadium"]
    >>> name_themes(parse(tokenize(texts)), np.arange(4), np.array([0, 0, 1, 1])).label
    ['bike lanes', 'no stadium']
    """
    words, pairs = (key_terms(corpus, rows, theme, pairs=flag) for flag in (False, True))
    light = entries_of(corpus.tokens.preprocessor.languages, "light")
    is_light, sizes = corpus.tokens.spellings.is_in(light).to_numpy(), group_sizes(theme)
    wordings: list[Wording] = []
    named: list[list[Term]] = []
    for number, both in enumerate(zip(words, pairs, strict=True)):
        chosen, spare = _label_terms(*both, sizes[number], corpus.distinct_weight.sum(), is_light)
        named.append(chosen)
        wordings.append(([t.phrase for t in chosen] or [_NO_SUBJECT], [t.phrase for t in spare]))
    return Names(
        wordings,
        named,
        [_central(*both, corpus) for both in zip(words, pairs, strict=True)],
        [_listed(terms) for terms in pairs],
        [_listed(terms) for terms in words],
    )


def distinct_labels(wordings: Sequence[Wording], names: Sequence[str | None] = ()) -> list[str]:
    """Lengthen each label whose words all stand in another. Themes with ``names`` keep those.

    >>> distinct_labels([(["bus"], ["fares"]), (["night bus"], []), (["bus"], []), (["bus"], [])])
    ['bus, fares', 'night bus', 'bus', 'bus (3)']
    """
    named = {number: name for number, name in enumerate(names) if name is not None}
    labels = [named.get(number, ", ".join(terms)) for number, (terms, _) in enumerate(wordings)]
    said = [set(label.replace(",", "").split()) for label in labels]
    used = set(named.values())
    for number, (terms, spare) in enumerate(wordings):
        if number in named:
            continue
        for word in spare:
            if not _repeats(word, terms) and sum(said[number] <= other for other in said) > 1:
                terms = [*terms, word]
                said[number] |= set(word.split())
        label = ", ".join(terms)
        labels[number] = f"{label} ({number})" if label in used else label
        used.add(labels[number])
    return labels


def key_terms(corpus: Corpus, rows: Ints, theme: Ints, *, pairs: bool) -> list[list[Term]]:
    """List each theme's words, or its ``pairs``, by falling `keyness` in a sample of its rows.

    A term that most of its uses negate is worded with the negation. If people take both
    sides, that stands in brackets, as the theme's size counts both.

    >>> from lla.text.corpus import parse
    >>> from lla.text.tokens import tokenize
    >>> corpus = parse(tokenize(["No new stadium", "No stadium here", "Plant trees"]))
    >>> key_terms(corpus, np.arange(3), np.array([0, 0, 1]), pairs=False)[0][0].phrase
    'no stadium'
    """
    at, offsets = gather(corpus.words.offsets, rows)
    row, term, overall = rows_of(offsets), corpus.words.ids[at], corpus.word_ideas
    if pairs:
        term, overall = corpus.pairs.starting[at], corpus.pair_ideas
        positions = corpus.tokens.positions
        close = (term >= 0) & (positions.take(at + 1, mode="clip") - positions[at] <= _WIDEST_GAP)
        at, row, term = at[close], row[close], term[close]
    overall = overall + _further_people(corpus, pairs=pairs)
    size = max(len(overall), 1)
    keys, cell = distinct(theme[row].astype(np.int64) * size + term)
    owner, which = np.divmod(keys, size)
    holds = csr_array((np.ones(len(cell), bool), (cell, row)), shape=(len(keys), len(theme)))
    ideas = np.diff(holds.indptr)
    people = corpus.distinct_weight.sum()
    lift = ideas / group_sizes(theme)[owner] * people / np.maximum(overall[which], 1)
    best = _best(owner, ideas, keyness(ideas, lift))

    chosen = np.sort(best)
    place = look_up(chosen, cell)
    at, place = at[place >= 0], place[place >= 0]
    phrases = commonest_phrases(corpus.tokens, corpus.clauses, at, at + pairs, place, sides=True)
    which = which[best]
    parts = (corpus.pairs.first[which], corpus.pairs.second[which]) if pairs else (which,)
    terms: list[list[Term]] = [[] for _ in range(group_count(theme))]
    holds = holds[best]
    holders = holds.indices.tolist()
    for number, words, (start, end), phrase, ratio in zip(
        owner[best].tolist(),
        zip(*(part.tolist() for part in parts), strict=True),
        pairwise(holds.indptr.tolist()),
        phrases.gather(np.searchsorted(chosen, best)).to_list(),
        lift[best].tolist(),
        strict=True,
    ):
        terms[number].append(Term(words, holders[start:end], phrase, ratio))
    return terms


def keyness(ideas: np.ndarray, lift: Floats) -> Floats:
    """Return c·(ln lift + 0.1) for a term in c of a theme's ideas, ``lift`` times its usual share.

    The 0.1 lets frequency decide in a theme that is the whole corpus.
    """
    return ideas * (np.log(lift) + 0.1)


def _further_people(corpus: Corpus, *, pairs: bool) -> np.ndarray:
    """Return each term's people less its distinct ideas. A campaign makes that negative."""
    uneven = np.flatnonzero(corpus.distinct_weight != 1)
    holds = (corpus.distinct_pairs if pairs else corpus.distinct_words.counts)[uneven] > 0
    return (corpus.distinct_weight[uneven] - 1) @ holds


def _best(owner: Ints, ideas: Ints, merit: np.ndarray) -> Ints:
    """Return each theme's best terms in order. One idea's term counts only if none is repeated."""
    repeated = (ideas > 1) & (merit > 0)
    kept = np.flatnonzero(repeated | (np.bincount(owner, repeated)[owner] == 0))
    ranks = ranks_within(owner[kept], merit[kept])
    return kept[ranks < _KEPT][np.argsort(ranks[ranks < _KEPT], kind="stable")]


def _label_terms(
    words: list[Term], pairs: list[Term], size: int, people: float, is_light: Flags
) -> tuple[list[Term], list[Term]]:
    """Return the label's terms, and all the words that are fit to follow its first.

    A light word, such as "good", leads only if it sets the theme apart, and most ideas use it, and
    more than use the subjects.
    """
    commonest = max((word.ideas for word in words), default=0)
    # The lift of a word that only this theme uses. A large theme has more ideas than its sample.
    whole = min(people / max(size, 1), max((word.lift for word in words), default=0))
    common = max(min(_COMMON * size, commonest / 2), min(_LEAST_IDEAS, _MOST * size, commonest))
    fewest = min(max(_LEAST_COVER * size, _FEWEST_IDEAS), common)
    words = [w for w in words if w.ideas >= fewest and w.lift >= min(_FIRST_LIFT, whole / 2)]
    subjects = [word for word in words if not is_light[word.words[0]]]
    leading = [word for word in subjects if word.ideas >= common][:1]
    least_lift = max(min([_LEAST_LIFT, *(word.lift / 2 for word in leading)]), _LEAST_OWN * whole)
    fit = [word for word in subjects if word.lift >= least_lift]
    pairs = [pair for pair in pairs if _is_short(pair) and 2 * pair.ideas >= common]

    def label(first: list[Term], least: float) -> list[Term]:
        terms: list[Term] = []
        for word in first + [word for word in fit if word.ideas >= least]:
            terms = _with_word(terms, word, pairs, size, is_light)
        for word in (word for word in fit if word.ideas < least):
            reached = _reached(terms)
            new = len(set(word.holders) - reached)
            if len(reached) < _MOST * size and new >= max(fewest / 2, _FEWEST_IDEAS):
                terms = _with_word(terms, word, pairs, size, is_light)
        return terms

    terms = label(leading, common)
    least = max(_MOST * size, len(_reached(terms)) + 1)
    light = [word for word in words if is_light[word.words[0]] and word.ideas >= least]
    light = [word for word in light if word.lift >= min(_LEAST_LIFT, whole / 2)]
    return label(light[:1], _COMMON * size) if light else terms, fit


def _reached(terms: list[Term]) -> set[int]:
    return set(chain.from_iterable(term.holders for term in terms))


def _with_word(
    terms: list[Term], word: Term, pairs: list[Term], size: int, is_light: Flags
) -> list[Term]:
    """Add a word to a label, in its usual phrase or else alone, if that is new and fits."""
    used = {each for term in terms for each in term.words}
    if word.words[0] in used or len(terms) == _TERMS:
        return terms
    pairs = [pair for pair in pairs if used.isdisjoint(pair.words)]
    holding = [pair for pair in pairs if word.words[0] in pair.words]
    pair = max(holding, key=lambda pair: pair.ideas, default=word)
    share = _MOST if is_light[list(pair.words)].any() else _PAIR_COVER
    if holding and pair.ideas >= max(share * word.ideas, min(word.ideas, _PAIR_IDEAS)):
        word = replace(
            _extended(pair, pairs, _CHAIN_COVER * pair.ideas, size), holders=word.holders
        )
    # A negation brings further words with it: "no new taxes" takes the place of "no new".
    others = [each for each in terms if not set(each.phrase.split()) < set(word.phrase.split())]
    phrases = [each.phrase for each in others]
    fits = _is_short(word) and len(" ".join([*phrases, word.phrase]).split()) <= _WORDS
    return [*others, word] if not terms or (fits and not _repeats(word.phrase, phrases)) else terms


def _extended(term: Term, pairs: list[Term], least: float, size: int) -> Term:
    """Join a phrase to the pairs that overlap it in ``least`` ideas, as "high speed internet"."""
    for other in pairs:
        left, right = (other, term) if other.words[1] == term.words[0] else (term, other)
        before, after = left.phrase.split(), right.phrase.split()
        words, phrase = left.words + right.words[1:], before + after[1:]
        if left.words[-1] == right.words[0] and before[-1] == after[0]:
            both = sorted(set(left.holders) & set(right.holders))
            longest = _WORDS if len(both) >= _MOST * size else _CHAIN_WORDS
            if len(both) >= least and len(set(words)) == len(words) and len(phrase) <= longest:
                longer = replace(term, words=words, holders=both, phrase=" ".join(phrase))
                return _extended(longer, pairs, least, size)
    return term


def _is_short(term: Term) -> bool:
    return len(term.phrase.split()) <= len(term.words) + _ADDED_WORDS


def _repeats(phrase: str, terms: list[str]) -> bool:
    """Say whether the terms already hold the phrase, or a word of the same family."""
    new, said = phrase.split(), " ".join(terms).split()
    families = {word[:_FAMILY] for word in said if len(word) >= _FAMILY}
    inside = any(
        (len(short) >= _ROOT and short in long) or long == f"{short}s"
        for short, long in (sorted(two, key=len) for two in product(new, said) if len(set(two)) > 1)
    )
    return inside or any(word[:_FAMILY] in families for word in new) or set(new) <= set(said)


def _listed(terms: list[Term]) -> list[str]:
    """Return the first different wordings, and the long ones only if there are no others."""
    short = list(filter(_is_short, terms))
    return list(dict.fromkeys(term.phrase for term in short or terms))[:LISTED]


def _central(words: list[Term], pairs: list[Term], corpus: Corpus) -> str:
    """Return the key word that the theme's key pairs meet in most."""
    centre = max(
        words[:LISTED],
        key=lambda word: word.ideas + sum(p.ideas for p in pairs if word.words[0] in p.words),
        default=None,
    )
    return "" if centre is None else corpus.tokens.spellings[centre.words[0]]


def typical_ideas(vectors: csr_array, theme: Ints, weak: Flags) -> list[Ints]:
    """Return the rows nearest to the rest of their theme, three a theme and no two alike.

    >>> vectors = csr_array([[1, 0], [0.8, 0.6], [0, 1]])
    >>> typical_ideas(vectors, np.zeros(3, int), np.zeros(3, bool))[0].tolist()
    [1, 2, 0]
    """
    if len(theme) == 0:
        return []
    order = np.lexsort((-_typicality(vectors, theme), weak, theme))
    examples = []
    for rows in np.split(order, np.cumsum(group_sizes(theme)))[:-1]:
        best = rows[:_CANDIDATES]
        at, offsets = gather(vectors.indptr, best)
        _, column = np.unique(vectors.indices[at], return_inverse=True)
        members = np.zeros((len(best), len(at)))
        members[rows_of(offsets), column] = vectors.data[at]
        picks = [0] if len(best) else []
        while len(picks) < min(EXAMPLES, len(best)):
            nearest = np.einsum("iw,jw->ij", members[picks], members).max(axis=0)
            nearest[picks] = np.inf
            picks.append(int(np.maximum(nearest, _TOO_ALIKE).argmin()))
        examples.append(best[picks])
    return examples


def typical_sentences(
    corpus: Corpus, rows: Ints, theme: Ints, terms: list[list[Term]]
) -> list[str]:
    """Return, for each theme, the short sentence that is nearest to the rest of its ``rows``.

    A sentence's fit is its tf-idf vector's product with the sum of the other ideas' vectors, so
    words that nobody else uses only lower it. Words cannot tell a demand from its refusal, so the
    fit is scaled by the share of the fitting sentences that are negated, or not, as this one is.
    A sentence with the first of the label's ``terms``, and no address, long number or quotation
    marks around it, comes before any fit. If a term is disputed, each side gets a sentence with
    that term, the larger side first.

    >>> from lla.text.corpus import parse
    >>> texts = pl.Series(["Hello! Bike lanes are too narrow.", "Bike lanes", "Narrow, with glass"])
    >>> sample = parse(tokenize(texts), texts), np.arange(3), np.zeros(3, int)
    >>> typical_sentences(*sample, name_themes(*sample).terms)
    ['Bike lanes are too narrow.']
    """
    if len(rows) == 0:
        return []
    subjects = [sorted(label, key=lambda term: not term.disputed)[:1] for label in terms]
    disputed = np.array([any(term.disputed for term in label) for label in terms])
    held, refuses = _mentions(corpus.words, corpus.clauses.negation, rows, theme, subjects)
    side = 2 * theme + (refuses & disputed[theme])
    side_sizes = group_sizes(side[held > 0], 2 * len(terms))

    vectors = word_vectors(corpus.words.counts[rows], corpus.idf)
    sums, once = group_sums(vectors, theme), np.unique(rows, return_index=True)[1]
    once.sort()
    merit = _typicality(vectors, theme) + held * group_sizes(theme)[theme]
    sources = once[ranks_within(side[once], merit[once]) < _SOURCES]
    read = read_sentences(corpus, _usual_texts(corpus, rows[sources]).to_list())
    text = rows_of(offsets_of(np.array([len(each) for each in read])))
    if len(text) == 0:
        return [""] * len(terms)
    sentences, ids, negations, denies, particular = zip(*chain(*read), strict=True)
    offsets, owner = offsets_of(np.array([len(each) for each in ids])), theme[sources[text]]
    uses = Words(np.concatenate(ids), offsets, len(corpus.idf), np.zeros_like(text))
    said = word_vectors(uses.counts, corpus.idf)
    fit = _products(said, sums, owner) - _products(said, vectors, sources[text])
    fit = np.maximum(fit, 0).round(9) + 1e-6

    negated = 2 * owner + np.array(denies)
    fit *= np.bincount(negated, fit**2)[negated] / np.bincount(owner, fit**2)[owner]
    letters, words = np.array([len(each) for each in sentences]), np.diff(said.indptr)
    fit *= np.minimum(letters / _SENTENCE_LETTERS, 1) * np.minimum(words / _SENTENCE_WORDS, 1)
    fit *= _SHORT_LETTERS / np.maximum(letters, _SHORT_LETTERS)
    fit *= np.where(run_starts(text), 1, _LATER_SENTENCE)

    held, refuses = _mentions(
        uses, np.concatenate(negations), np.arange(len(owner)), owner, subjects
    )
    side = 2 * owner + (refuses & disputed[owner])
    order = np.lexsort((-fit, letters > _MOST_LETTERS, particular, -held, words == 0, side))
    best = order[run_starts(side[order])]
    # A side whose early sentences never name the subject is not quoted beside one that does.
    best = best[(held[best] > 0) | (np.bincount(owner, held)[owner[best]] == 0)]
    found: list[list[str]] = [[] for _ in terms]
    for at in best[np.argsort(-side_sizes[side[best]], kind="stable")].tolist():
        found[owner[at]].append(_shortened(sentences[at]))
    return [BETWEEN_SIDES.join(each) for each in found]


def _mentions(
    words: Words, negation: Ints, rows: Ints, theme: Ints, subjects: list[list[Term]]
) -> tuple[Ints, Flags]:
    """Return how many words of its theme's subject each row holds, and whether it negates one."""
    keys = [k << 32 | word for k, each in enumerate(subjects) for t in each for word in t.words]
    at, offsets = gather(words.offsets, rows)
    row = rows_of(offsets).astype(np.int64)
    named = np.isin(theme[row].astype(np.int64) << 32 | words.ids[at], keys)
    at, row = at[named], row[named]
    held = np.bincount(np.unique(row << 32 | words.ids[at]) >> 32, minlength=len(rows))
    return held, np.bincount(row[negation[at] != 0], minlength=len(rows)) > 0


def _typicality(vectors: csr_array, theme: Ints) -> Floats:
    """Sum each unit row's cosines to the others of its theme. Few words count for less."""
    others = _products(vectors, group_sums(vectors, theme), theme) - 1
    return others * np.minimum(np.diff(vectors.indptr) / _FULL_WORDS, 1)


def _products(vectors: csr_array, others: csr_array, partner: Ints) -> Floats:
    """Return each row's product with its ``partner`` among the others."""
    if vectors.nnz == 0:
        return np.zeros(len(partner))
    cells = others.sorted_indices()[partner[rows_of(vectors.indptr)], vectors.indices]
    return row_totals(with_values(vectors, vectors.data * cells))


def _usual_texts(corpus: Corpus, rows: Ints) -> pl.Series:
    """Return each row's text as most of its copies have it, whatever their order."""
    group = corpus.representative[rows]
    copies = np.flatnonzero(np.isin(corpus.representative, group))
    usual = (
        pl.DataFrame({"group": corpus.representative[copies], "text": corpus.texts.gather(copies)})
        .group_by("group", pl.col("text").fill_null(""))
        .len()
        .sort("group", "len", "text", descending=[False, True, False])
        .unique("group", keep="first", maintain_order=True)
    )
    return usual["text"].gather(np.searchsorted(usual["group"].to_numpy(), group))


class _Sentence(NamedTuple):
    """A sentence, its known words, and the distance to each one's negation, as in `Clauses`."""

    text: str
    words: Ints
    negation: Ints
    has_negation: bool
    particular: bool


def read_sentences(corpus: Corpus, texts: list[str]) -> list[list[_Sentence]]:
    """Return each text's `_first_sentences`. An edit seldom brings one that was not read before."""
    known = corpus.read_sentences
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        sentences, text = _first_sentences(pl.Series(new))
        tokens = tokenize(sentences, corpus.tokens.frozen_preprocessor())
        clauses, kept = find_clauses(tokens), np.flatnonzero(tokens.words.ids < len(corpus.idf))
        ids, negation = tokens.words.ids[kept], clauses.negation[kept]
        spans = pairwise(np.searchsorted(kept, tokens.words.offsets).tolist())
        particular = sentences.str.contains(_MAYBE_PARTICULAR).to_numpy(writable=True)
        if particular.any():
            doubtful = sentences.filter(particular)
            particular[particular] = doubtful.str.contains(_PARTICULAR).to_numpy()
        particular |= sentences.str.contains(_CITED).to_numpy()
        flags = zip(has_negation(tokens, clauses).tolist(), particular.tolist(), strict=True)
        read: dict[str, list[_Sentence]] = {each: [] for each in new}
        for at, each, (start, end), marks in zip(text, sentences, spans, flags, strict=True):
            read[new[at]].append(_Sentence(each, ids[start:end], negation[start:end], *marks))
        known.update(read)
    return [known[text] for text in texts]


def _first_sentences(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the sentences at the start of the texts, each on one line, and the text of each."""
    # A title or a list's item has no full stop. A wrapped sentence goes on in lower case.
    lines = texts.str.head(2 * _SOURCE_LETTERS).str.replace_all(r"\n\s*([\p{Lu}¿¡•*])", "\n\n${1}")
    sentences, offsets = split_sentences(lines)
    text, before = rows_of(offsets), offsets_of(sentences.str.len_chars().to_numpy())
    # A sentence that starts later may have lost its end.
    early = before[:-1] - before[offsets[text]] < _SOURCE_LETTERS
    return sentences.filter(early).str.replace_all(r"\s+", " ").str.strip_chars(), text[early]


def _shortened(sentence: str) -> str:
    """Leave out addresses and long numbers, and cut a long sentence after a whole word.

    The page's mask may know a contact only whole, or by the sentence before it.
    """
    sentence = re.sub(_PARTICULAR, "…", sentence).replace(BETWEEN_SIDES, " / ")
    if len(sentence) <= _MOST_LETTERS:
        return sentence
    start = sentence[: _MOST_LETTERS - 1]
    return (start.rpartition(" ")[0] or start).rstrip(" ,;:…") + "…"


def coherence(words: Words, theme: Ints, count: int = 0) -> Floats:
    """Return each theme's mean NPMI over the pairs of its ten key words, from -1 to 1.

    NPMI = ln(p(a, b) / (p(a)·p(b))) / −ln p(a, b), where p is the share of all ideas that hold the
    words. It is -1 for words that never meet, and 0 for a theme with fewer than two words.

    >>> words = Words(np.array([0, 1, 0, 1, 2, 3]), np.array([0, 2, 4, 5, 6]), 4, np.zeros(4, int))
    >>> coherence(words, np.array([0, 0, 1, 1])).round(6).tolist()
    [1.0, -1.0]
    """
    holds = first_rows(words, *COHERENCE_SAMPLE).counts.sign()
    count = max(group_count(theme), count)
    ideas, theme = holds.shape[0], theme[: holds.shape[0]]
    sums, sizes = group_sums(holds, theme, count), group_sizes(theme, count)
    owner, used, inside = rows_of(sums.indptr), sums.indices, sums.data
    merit = keyness(inside, inside / sizes[owner] * ideas / holds.sum(axis=0)[used])
    top, rank = _top_words(merit, sums.indptr, used)
    # Each theme has its own copy of the ideas, so that the product pairs only its own words.
    users = holds[:, used[top]].T.tocsr()
    theirs = users.indices + np.repeat(owner[top].astype(np.int64) * ideas, np.diff(users.indptr))
    users = csr_array((users.data, theirs, users.indptr), shape=(len(top), count * ideas))
    together, share = (users @ users.T).tocoo(), np.zeros((count, TOP_WORDS, TOP_WORDS))
    share[owner[top][together.row], rank[together.row], rank[together.col]] = together.data
    return _mean_npmi(share / max(ideas, 1))


def _top_words(merit: Floats, offsets: Ints, words: Ints) -> tuple[Ints, Ints]:
    """Return the places of the highest merits in each row, and their ranks there."""
    least = [
        np.partition(row, -TOP_WORDS)[-TOP_WORDS] if len(row) > TOP_WORDS else -inf
        for row in np.split(merit, offsets[1:-1])
    ]
    owner = rows_of(offsets)
    high = np.flatnonzero(merit >= np.array(least)[owner])
    high = high[np.argsort(words[high], kind="stable")]
    rank = ranks_within(owner[high], merit[high])
    return high[rank < TOP_WORDS], rank[rank < TOP_WORDS]


def _mean_npmi(share: Floats) -> Floats:
    first, second = np.triu_indices(TOP_WORDS, 1)
    both, apart = share[:, first, second], share[:, first, first] * share[:, second, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both / apart) / -np.log(both)
    npmi = np.select([apart == 0, both == 0, both == 1], [0, -1, 1], npmi)
    return npmi.sum(axis=1) / np.maximum((apart > 0).sum(axis=1), 1)
