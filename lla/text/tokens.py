"""Texts → tokens: every form in order, and which of them are content words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from lla.arrays import (
    CACHED_ROWS,
    Flags,
    Hashes,
    Ints,
    best_in_group,
    consecutive,
    distinct,
    gather,
    offsets_of,
    row_sums,
    rows_of,
    slices,
    tally,
)
from lla.hashing import hash_strings
from lla.io.values import NO, YES
from lla.parallel import run_pair
from lla.text.boilerplate import SAMPLE, find_shared, without_shared
from lla.text.clean import may_hold_acronyms, normalize, strip_markup
from lla.text.form_labels import find_labels, without_labels
from lla.text.forms import BREAK, JOINERS, Forms, Tokenizer, encode, form_hashes, split_forms
from lla.text.languages import detect_languages, name_languages, row_languages
from lla.text.lexicon import entries_of, function_words
from lla.text.option_answers import chosen_options, count_options, with_options
from lla.text.spelling import correct_words
from lla.text.vocabulary import (
    CLAUSE_END,
    CONTENT,
    STANCE,
    Preprocessor,
    Words,
    annotate_spellings,
    number_words,
    word_versions,
)

# Enough ideas to tell the languages and the frequent words.
_SAMPLE = 4000
# These change how a text is split, so their texts are split again once they are known.
_SPLIT_DIFFERENTLY = {"turkish", "chinese", "japanese"}
# A bare stance or a few non-answers have no more forms: "I am very much against it."
_SHORT_FORMS = 8
# "No" is a common reply to "Any comments?", but a bare "Yes" is not. With this share of them, the
# question asked for a yes or a no.
_YES_SHARE = 0.05
# So it is with answers of a few function words, such as "About the same", if there are this many.
_BARE_FORMS, _LEAST_BARE = 4, 10
_TOTALS = "yes", "no", "bare", "all"


@dataclass(frozen=True, eq=False)
class Tokens:
    """A corpus as integers.

    Text i is ``entries[forms[offsets[i]:offsets[i + 1]]]``. ``entries`` has a row for each
    spelling in each language: ``spelling``, ``language``, ``bare`` (without clitics), ``uses`` and
    ``word``, an index into ``stems`` or a negative role. ``words`` are the content words alone, and
    ``positions`` says where each stands in ``forms``. ``answers`` is false for a non-answer,
    and for a text with no letter or digit. ``omitted`` is as in `Forms`.
    """

    forms: Ints
    offsets: Ints
    entries: pl.DataFrame
    stems: pl.Series
    words: Words
    positions: Ints
    answers: Flags
    preprocessor: Preprocessor
    omitted: Hashes | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def roles(self) -> Ints:
        """The role of each entry of ``forms``."""
        return np.minimum(self.entries["word"].to_numpy(), CONTENT).astype(np.int8)[self.forms]

    @cached_property
    def hashes(self) -> Hashes:
        """A fixed hash of each word."""
        known = self.preprocessor.stem_hashes
        return np.append(known, hash_strings(self.stems[len(known) :]))

    @cached_property
    def spellings(self) -> pl.Series:
        """The most frequent spelling of each word."""
        content = self.entries.filter(pl.col("word") >= 0)
        standard = content["bare"].is_in(list(self.preprocessor.synonyms.values())).to_numpy()
        priority = content["uses"].to_numpy() + standard * len(self.forms)
        best = content[best_in_group(content["word"].to_numpy(), priority)]
        return self.stems.clone().scatter(best["word"], best["bare"])

    @cached_property
    def lengths(self) -> Ints:
        """The number of words in each text, function words and numbers included."""
        is_word = ~self.entries["spelling"].is_in([BREAK, *JOINERS]).to_numpy()
        return row_sums(is_word[self.forms], self.offsets)

    @cached_property
    def gaps(self) -> Ints:
        """What stands before each content word: function words (0), nothing (1) or punctuation (2).

        Function words do not count if they are those of the gap before. A text starts with 0.

        >>> tokenize(["Bike lanes to schools, parks", "Buses and trams and trains"]).gaps.tolist()
        [0, 1, 0, 2, 0, 0, 1]
        """
        word = self.entries["word"].to_numpy()
        others = np.flatnonzero(word < 0)
        is_function = self.entries["spelling"].gather(others).str.contains(r"\p{L}").to_numpy()
        # One running sum then tells both what stands in a gap and whether punctuation does.
        marks = (word == CLAUSE_END).astype(np.int64)
        # A record's features belong to no language. Nobody typed them, so they are never a list.
        features = np.flatnonzero(self.entries["language"].to_numpy() < 0)
        ties = np.append(others[is_function], features)
        marks[ties] = (ties + 1) << 32
        gaps = np.empty(len(self.positions), np.int8)
        for rows in slices(len(self), CACHED_ROWS):
            span = consecutive(self.offsets, rows)[0]
            at, starts = consecutive(self.words.offsets, rows)
            sums = np.cumsum(marks.take(self.forms[span])).take(self.positions[at] - span.start)
            between, firsts = np.diff(sums, prepend=0), starts[starts < len(sums)]
            between[firsts] = 0
            in_gap = between >> 32
            listed = (in_gap == 0) | (in_gap == np.roll(in_gap, 1))
            listed[firsts] = False
            gaps[at] = listed.astype(np.int8) << (between.astype(np.int32) > 0)
        return gaps

    def frozen_preprocessor(self) -> Preprocessor:
        """Return the preprocessor that gives new texts the same words as this corpus has."""
        known = self.entries.select("spelling", "language", "word", "uses")
        return replace(self.preprocessor, known=known, stems=self.stems)


def tokenize(
    texts: pl.Series | Sequence[str],
    preprocessor: Preprocessor | None = None,
    *,
    counted: pl.DataFrame | None = None,
) -> Tokens:
    """Normalise texts, split them into words, drop function words and numbers, and stem.

    ``counted`` is the `count_spellings` of a larger corpus that holds these texts. The tokens then
    have that corpus's entries and stems.

    >>> tokens = tokenize(["The libraries are closed.", "Open the library at 9"])
    >>> tokens.stems.to_list(), tokens.words.ids.tolist(), tokens.preprocessor.languages
    (['close', 'librari', 'open'], [1, 0, 2, 1], ('english',))
    """
    preprocessor = preprocessor or Preprocessor()
    texts = pl.Series(texts, dtype=pl.String).fill_null("")
    if preprocessor.known is None and counted is None:
        preprocessor, forms = fit_preprocessor(texts, preprocessor)
    else:
        forms = _forms(texts, preprocessor)
    languages = row_languages(forms, preprocessor.languages)
    ids, entries = _entries(forms, languages, len(preprocessor.languages))
    if counted is not None:
        numbered = counted.with_row_index().drop("uses")
        own = entries.join(numbered, ["spelling", "language"], maintain_order="left")["index"]
        ids, entries = own.to_numpy().astype(np.int32)[ids], counted
    entries, answers = run_pair(
        partial(annotate_spellings, entries, preprocessor),
        partial(_answers, forms, preprocessor),
        len(ids),
    )
    word, stems = number_words(entries, preprocessor)
    is_content = (word >= 0)[ids]
    positions = np.flatnonzero(is_content).astype(np.int32)
    offsets = offsets_of(row_sums(is_content, forms.offsets))
    words = Words(word[ids[positions]], offsets, len(stems), languages, stems)
    if preprocessor.known is None:
        content = entries.select("bare", "stem", "uses", word=word).filter(pl.col("word") >= 0)
        kept, renumbered = distinct(correct_words(words, content, forms.sample(_SAMPLE)))
        word[word >= 0] = renumbered[word[word >= 0]]
        stems = stems[kept]
        words = Words(renumbered[words.ids], offsets, len(kept), languages, stems)
    entries = entries.select("spelling", "language", "bare", "uses", word=word)
    return Tokens(
        ids, forms.offsets, entries, stems, words, positions, answers, preprocessor, forms.omitted
    )


def fit_preprocessor(texts: pl.Series, preprocessor: Preprocessor) -> tuple[Preprocessor, Forms]:
    """Fit the languages, boilerplate and stances, and split the texts. No words are numbered."""
    guessed = not preprocessor.languages
    preprocessor = _in_languages(preprocessor, preprocessor.languages)
    forms = _split(texts, preprocessor)

    def in_languages(languages: tuple[str, ...]) -> tuple[Preprocessor, Forms]:
        new = _in_languages(preprocessor, languages)
        changed = set(new.acronyms) ^ set(preprocessor.acronyms)
        again = _SPLIT_DIFFERENTLY & (set(languages) ^ set(preprocessor.languages)) or (
            changed and may_hold_acronyms(strip_markup(texts), tuple(changed)).any()
        )
        return new, _split(texts, new) if again else forms

    if guessed:
        preprocessor, forms = in_languages(detect_languages(forms, forms.sample(_SAMPLE)))
    if labels := find_labels(texts.gather(forms.sample(SAMPLE))):
        preprocessor = replace(preprocessor, shared=labels)
        forms = _split(texts, preprocessor)
    shared = find_shared(forms, texts, preprocessor.languages) + labels
    preprocessor = replace(preprocessor, shared=shared)
    own = _own_forms(forms, preprocessor)
    if guessed:
        # A footer may be in another language than the ideas.
        sample = own.sample(_SAMPLE)
        found = detect_languages(own, sample) if preprocessor.shared else preprocessor.languages
        languages, names = name_languages(own, sample, found)
        if languages != preprocessor.languages:
            preprocessor, forms = in_languages(languages)
            own = _own_forms(forms, preprocessor)
        preprocessor = replace(preprocessor, language_names=names)
    polar = with_yes_no(preprocessor, _count_yes_no(own, preprocessor))
    if polar.stances != preprocessor.stances:
        preprocessor, own = polar, _own_forms(forms, polar)
    return replace(preprocessor, versions=word_versions(preprocessor)), own


def with_yes_no(preprocessor: Preprocessor, counts: Counter[str]) -> Preprocessor:
    """Make a bare yes or no a stance if, by `count_yes_no`, they are the question's answers.

    Likewise all function words, if many answers have no other, as "Up" and "Too much" have not,
    and the options that many answers name, such as "Route 3".
    """
    yes, no, bare, total = (counts[name] for name in _TOTALS)
    least, words = max(_LEAST_BARE, _YES_SHARE * total), _bare_words(preprocessor)
    is_polar = yes and no and (yes >= max(2, _YES_SHARE * total) or yes + no == total)
    stances = [*entries_of(preprocessor.languages, "stances")]
    if is_polar:
        stances.extend(normalize(pl.Series([*YES, *NO])))
    if bare >= least:
        stances += [word for word in words if word not in NO]
    options = {name: count for name, count in counts.items() if name not in _TOTALS}
    stances += chosen_options(options, least, set(words))
    return replace(preprocessor, stances=tuple(stances))


def count_yes_no(texts: pl.Series, preprocessor: Preprocessor) -> Counter[str]:
    """Count the bare yeses, the bare noes, the other answers of function words, and all texts.

    Each possible option is counted too. They add up across corpora.
    """
    preprocessor = _in_languages(preprocessor, preprocessor.languages)
    return _count_yes_no(_forms(texts, preprocessor), preprocessor)


def _count_yes_no(forms: Forms, preprocessor: Preprocessor) -> Counter[str]:
    lengths = np.diff(forms.offsets)
    counts = [
        _are_among(forms.keys[lengths <= _SHORT_FORMS], keys).sum() for keys in _yes_no_keys()
    ]
    rows = np.flatnonzero(lengths <= _BARE_FORMS)
    at, offsets = gather(forms.offsets, rows)
    is_other = ~forms.spellings.gather(forms.ids[at]).is_in([BREAK, *_bare_words(preprocessor)])
    keys = forms.keys[rows[row_sums(is_other.to_numpy(), offsets) == 0]]
    bare = ~_are_among(keys, np.concatenate([_non_answers(preprocessor), *_yes_no_keys()]))
    totals = map(int, [*counts, bare.sum(), np.count_nonzero(forms.keys)])
    return count_options(forms) + Counter(dict(zip(_TOTALS, totals, strict=True)))


def _bare_words(preprocessor: Preprocessor) -> list[str]:
    """Return the words that are no content, with the letters that name a question's options."""
    return [*function_words(preprocessor.languages), *"abcdefgh"]


@cache
def _yes_no_keys() -> list[Hashes]:
    return [form_hashes(normalize(pl.Series(words))) for words in (YES, NO)]


def count_spellings(texts: pl.Series, preprocessor: Preprocessor) -> pl.DataFrame:
    """Return the ``uses`` of each ``spelling`` in each ``language``. They add up across corpora."""
    forms = _forms(texts, preprocessor)
    return _entries(
        forms, row_languages(forms, preprocessor.languages), len(preprocessor.languages)
    )[1]


def sample_texts(texts: pl.Series, preprocessor: Preprocessor) -> pl.Series:
    """Return the texts that tell the frequent words.

    The sample of several corpora's samples is the sample of them all.
    """
    return texts.gather(_forms(texts, preprocessor).sample(_SAMPLE))


def fitting_sample(texts: pl.Series, preprocessor: Preprocessor) -> pl.Series:
    """Return the texts that `fit_preprocessor` looks at. They combine as `sample_texts` do."""
    return texts.gather(
        _split(texts, _in_languages(preprocessor, preprocessor.languages)).sample(SAMPLE)
    )


def texts_containing(
    texts: pl.Series, spellings: pl.Series, preprocessor: Preprocessor
) -> pl.Series:
    """Return the texts that hold one of the spellings."""
    forms = _forms(texts, preprocessor)
    wanted = forms.spellings.is_in(spellings.implode()).to_numpy()
    return texts.filter(row_sums(wanted[forms.ids], forms.offsets) > 0)


def _forms(texts: pl.Series, preprocessor: Preprocessor) -> Forms:
    return _own_forms(_split(texts, preprocessor), preprocessor)


def _split(texts: pl.Series, preprocessor: Preprocessor) -> Forms:
    texts, unfilled = without_labels(texts, preprocessor.labels)
    texts = preprocessor.replace_phrases(texts)
    forms = split_forms(
        texts, preprocessor.languages, preprocessor.tokenizer, preprocessor.acronyms
    )
    return replace(forms, omitted=unfilled)


def _in_languages(preprocessor: Preprocessor, languages: tuple[str, ...]) -> Preprocessor:
    # English acronyms turn up in every language.
    acronyms = tuple(sorted(set(entries_of((*languages, "english"), "acronyms"))))
    stances = tuple(entries_of(languages, "stances"))
    return replace(preprocessor, languages=languages, acronyms=acronyms, stances=stances)


def _own_forms(forms: Forms, preprocessor: Preprocessor) -> Forms:
    if passages := tuple(each for each in preprocessor.shared if each[0]):
        forms = without_shared(forms, passages, preprocessor.languages, _non_answers(preprocessor))
    forms = with_options(forms, preprocessor.stances)
    return _with_stances(forms, preprocessor) if preprocessor.stances else forms


def _with_stances(forms: Forms, preprocessor: Preprocessor) -> Forms:
    """Respell "against" where it is the whole answer, so that it counts as "in favour" does."""
    is_stance = forms.spellings.is_in(preprocessor.stances).to_numpy()
    fillers = [BREAK, *entries_of(preprocessor.languages, "stance_fillers")]
    is_other = ~is_stance & ~forms.spellings.is_in(fillers).to_numpy()
    rows = np.flatnonzero(np.diff(forms.offsets) <= _SHORT_FORMS)
    at, offsets = gather(forms.offsets, rows)
    rows = rows[row_sums(is_other[forms.ids[at]], offsets) == 0]
    # "Not sure" says nothing in any case, but "No" is on the same list.
    idle = np.setdiff1d(_non_answers(preprocessor), _yes_no_keys()[1])
    at = gather(forms.offsets, rows[~_are_among(forms.keys[rows], idle)])[0]
    at = at[is_stance[forms.ids[at]]]
    if len(at) == 0:
        return forms
    number, spellings = encode(
        pl.concat([forms.spellings, forms.spellings[forms.ids[at]] + STANCE])
    )
    ids = number.take(forms.ids)
    ids[at] = number[len(forms.spellings) :]
    return replace(forms, ids=ids, spellings=spellings)


def _entries(forms: Forms, languages: Ints, count: int) -> tuple[Ints, pl.DataFrame]:
    """Number each spelling apart in each language, as "die" is a noun in one and not in another."""
    ids = forms.ids if count == 1 else forms.ids * count + languages[rows_of(forms.offsets)]
    uses = tally(ids, len(forms.spellings) * count)
    used = np.flatnonzero(uses)
    if len(used) < len(uses):
        ids = (np.cumsum(uses > 0, dtype=np.int32) - 1)[ids]
    entries = pl.DataFrame(
        {
            "spelling": forms.spellings.gather(used // count),
            "language": (used % count).astype(np.int8),
            "uses": uses[used],
        }
    )
    return ids, entries


def _answers(forms: Forms, preprocessor: Preprocessor) -> Flags:
    """Mark the texts that are neither a non-answer nor several, as "Don't know. No comment" is."""
    non_answers = _non_answers(preprocessor)
    answers = ~_are_among(forms.keys, non_answers)
    rows = np.flatnonzero(answers & (np.diff(forms.offsets) <= _SHORT_FORMS))
    at, offsets = gather(forms.offsets, rows)
    ids = forms.ids[at]
    opens = forms.spellings.is_in([BREAK, "/"]).to_numpy()[ids]
    opens[offsets[:-1]] = True
    keys = row_sums(form_hashes(forms.spellings)[ids], np.append(np.flatnonzero(opens), len(at)))
    clauses = offsets_of(row_sums(opens, offsets))
    answers[rows] = row_sums(~_are_among(keys, non_answers), clauses) > 0
    # A bare "No" is on the lists of non-answers, but counts where it is a stance.
    is_stance = forms.spellings.is_in([word + STANCE for word in preprocessor.stances] or [""])
    if is_stance.any():
        answers |= row_sums(is_stance.to_numpy()[forms.ids], forms.offsets) > 0
    return answers


def _are_among(keys: Hashes, listed: Hashes) -> Flags:
    return pl.Series(keys).is_in(pl.Series(listed).implode()).to_numpy()


def _non_answers(preprocessor: Preprocessor) -> Hashes:
    """Return the sorted keys of whole answers that say nothing."""
    if preprocessor.tokenizer is None:
        return _usual_non_answers(preprocessor.languages)
    return _non_answer_keys(preprocessor.languages, preprocessor.tokenizer)


def _non_answer_keys(languages: tuple[str, ...], tokenizer: Tokenizer | None = None) -> Hashes:
    # English ones turn up in every language.
    answers = pl.Series(["", *entries_of((*languages, "english"), "non_answers")])
    return np.sort(split_forms(answers, languages, tokenizer).keys)


_usual_non_answers = cache(_non_answer_keys)
