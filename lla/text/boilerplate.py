"""Shared text: a footer, a reference line or a form letter that many different ideas carry.

It is found in a sample by shingles, which are grown into the longest run of words that their
holders agree on and then cut back to whole sentences. A sentence may have blanks that each writer
fills, as with a name. Case, punctuation and the values of numbers play no part in a match.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from lla.arrays import (
    Flags,
    Hashes,
    Ints,
    distinct,
    gather,
    look_up,
    offsets_of,
    row_sums,
    rows_of,
    sorted_set,
    spans,
)
from lla.hashing import hash_strings, mix
from lla.text.forms import BREAK, JOINERS, Forms, form_hashes
from lla.text.lexicon import function_words

# Each passage is its words with spaces between them, and the way somebody wrote it.
Shared = tuple[tuple[str, str], ...]

SAMPLE = 20_000
# So many different ideas, and this share of the sample, do not write one sentence by chance.
_LEAST_IDEAS, _LEAST_SHARE = 10, 0.001
_SHINGLE = 3
# A shorter sentence, such as "I oppose the bypass", is what its writers have to say.
_LEAST_WORDS = 8
# A run of this many words is a letter, even if it ends at a comma.
_LETTER_WORDS = 25
# A run grows while this share of its holders agree. One that this share of all ideas hold tells
# none from another, however short it is.
_NEARLY_ALL = 0.9
# A short line with a label, brackets or a long number is a reference if this share hold it.
_REFERENCE_SHARE = 0.05
# One word of their own is how the copies of a campaign differ.
_LEAST_OWN_WORDS = 2
# A word that this share put in a blank is a choice, such as "support" or "oppose", and no name.
_CHOICE_SHARE = 0.4
# These bound the search, and the pattern that finds a run as it was written.
_MOST_TRIES, _QUOTED_WORDS = 200, 12
_NUMBER, _COMMAS = "0", ",，、"


@dataclass(frozen=True, eq=False)
class _Sample:
    """The sampled texts without punctuation. ``ends`` marks each word that closes a clause."""

    ids: Ints
    offsets: Ints
    rows: Ints
    ends: Flags
    spellings: pl.Series
    texts: pl.Series

    @cached_property
    def clauses(self) -> Ints:
        """The offsets of the clauses."""
        return np.append(0, np.flatnonzero(self.ends) + 1)


class _Passage(NamedTuple):
    """Where a passage stands in its holders, and its words, in ``parts`` if it has blanks.

    One that ``offers_choice`` is what its writers have to say.
    """

    starts: Ints
    lengths: Ints
    parts: list[list[str]]
    quote: str
    offers_choice: bool = False

    @property
    def positions(self) -> Ints:
        """Every word of it, in every holder."""
        return spans(self.starts, self.lengths)[0]


def find_shared(forms: Forms, texts: pl.Series, languages: tuple[str, ...]) -> Shared:
    """Return the passages that many texts hold beside something of their own, the longest first.

    A letter that people only sign, number or edit is no such passage: it is their idea.
    """
    rows = forms.sample(SAMPLE)
    least = max(_LEAST_IDEAS, _LEAST_SHARE * len(rows))
    if len(rows) < least:
        return ()
    sample = _without_punctuation(forms, rows, texts)
    whole, with_blanks = [], []
    for starts, length in _runs(sample, least):
        if cut := _whole_sentences(sample, starts, length):
            whole.append(cut)
        is_rest_long = not cut or length - cut.lengths[0] >= _SHINGLE
        if is_rest_long and (cut := _around_blanks(sample, starts, length)):
            with_blanks.append(cut)
    if not whole + with_blanks:
        return ()
    chosen = np.zeros(len(sample.ids), bool)
    for each in with_blanks:
        chosen[each.positions] |= each.offers_choice
    whole, with_blanks = (
        [each for each in found if not chosen[each.positions].any()]
        for found in (whole, with_blanks)
    )
    own = _is_content(sample.spellings, languages)[sample.ids]
    for each in whole:
        own[each.positions] = False
    passages = {
        " ".join(words): each.quote
        for each in whole + with_blanks
        if _have_own_ideas(sample, each, own, least)
        for words in each.parts
    }
    return tuple(sorted(passages.items(), key=lambda passage: (-len(passage[0]), passage)))


def without_shared(forms: Forms, shared: Shared, languages: tuple[str, ...], idle: Hashes) -> Forms:
    """Take the passages out of each text, unless that leaves it with nothing to say.

    ``idle`` holds the sorted keys of non-answers, which stay non-answers above a footer.

    >>> from lla.text.forms import split_forms
    >>> forms = split_forms(pl.Series(["Trees. Our ref 12", "Our ref 13"]))
    >>> cut = without_shared(forms, (("our ref 0", ""),), ("english",), np.zeros(0, np.uint64))
    >>> cut.spellings.gather(cut.ids).to_list()
    ['trees', '.', 'our', 'ref', '13']
    """
    spellings = _any_number(forms.spellings)
    is_word = ~spellings.is_in([BREAK, *JOINERS]).to_numpy()
    places = np.flatnonzero(is_word[forms.ids])
    words, bounds = forms.ids[places], np.searchsorted(places, forms.offsets)
    hashes = hash_strings(spellings)
    kept, omitted = np.ones(len(forms.ids), bool), np.zeros(len(forms), np.uint64)
    for passage, _ in shared:
        wanted = hash_strings(pl.Series(passage.split(" ")))
        at = np.flatnonzero((hashes == wanted[0])[words])
        row = np.searchsorted(bounds, at, "right") - 1
        fits = at + len(wanted) <= bounds[row + 1]
        at, row = at[fits], row[fits]
        for step, word in enumerate(wanted[1:], 1):
            same = hashes[words[at + step]] == word
            at, row = at[same], row[same]
        omitted[row] += hash_strings(pl.Series([passage]))
        # The punctuation after a passage goes with it.
        after = at + len(wanted)
        inside = after < bounds[row + 1]
        end = np.where(inside, places.take(after, mode="clip"), forms.offsets[row + 1])
        kept[spans(places[at], end - places[at])[0]] = False
    if kept.all():
        return forms
    rest = _keeping(forms, kept)
    silent = row_sums(_is_content(spellings, languages)[rest.ids], rest.offsets) == 0
    silent &= (rest.keys == 0) | (look_up(idle, rest.keys) < 0)
    if silent.any():
        rest = _keeping(forms, kept | np.repeat(silent, np.diff(forms.offsets)))
    # A single passage is a footer, and a text says the same with and without it.
    if len(shared) == 1:
        return replace(rest, omitted=forms.omitted)
    return replace(
        rest, omitted=omitted * ~silent + (0 if forms.omitted is None else forms.omitted)
    )


def _is_content(spellings: pl.Series, languages: tuple[str, ...]) -> Flags:
    listed = function_words(languages)
    return (spellings.str.contains(r"\p{L}") & ~spellings.is_in(listed)).to_numpy()


def _keeping(forms: Forms, kept: Flags) -> Forms:
    ids, offsets = forms.ids[kept], offsets_of(row_sums(kept, forms.offsets))
    hashes = form_hashes(forms.spellings)
    return Forms(ids, offsets, forms.spellings, row_sums(hashes.take(ids), offsets))


def _any_number(spellings: pl.Series) -> pl.Series:
    return spellings.set(spellings.str.contains("[0-9]"), _NUMBER)


def _without_punctuation(forms: Forms, rows: Ints, texts: pl.Series) -> _Sample:
    positions, offsets = gather(forms.offsets, rows)
    ids = forms.ids[positions]
    used = np.flatnonzero(np.bincount(ids))
    spellings = _any_number(forms.spellings.gather(used))
    number = np.zeros(len(forms.spellings), np.int32)
    number[used] = np.arange(len(used))
    numbers = used[(spellings == _NUMBER).to_numpy()]
    number[numbers] = number[numbers[:1]]
    ids = number[ids]
    ends = np.roll((spellings == BREAK).to_numpy()[ids], -1)
    places = np.flatnonzero(~spellings.is_in([BREAK, *JOINERS]).to_numpy()[ids])
    ends, offsets = ends[places], np.searchsorted(places, offsets)
    ends[offsets[1:] - 1] = True
    return _Sample(ids[places], offsets, rows_of(offsets), ends, spellings, texts.gather(rows))


def _runs(sample: _Sample, least: float) -> Iterator[tuple[Ints, int]]:
    """Yield where each shared run of words starts in its holders, and its length."""
    # A blank may be at either end of a clause, so both ends are seeds.
    first = sorted_set(np.concatenate([sample.clauses - _SHINGLE, sample.clauses[:-1]]))
    first = first[first >= 0]
    first = first[first + _SHINGLE <= sample.offsets[sample.rows[first] + 1]]
    hashes, keys = hash_strings(sample.spellings), np.zeros(len(first), np.uint64)
    for step in range(_SHINGLE):
        keys = mix(keys + hashes[sample.ids[first + step]])
    order = np.argsort(keys, kind="stable")
    _, begins, counts = np.unique(keys[order], return_index=True, return_counts=True)
    frequent = np.flatnonzero(counts >= least)
    covered, tries = np.zeros(len(sample.ids), bool), 0
    for shingle in frequent[np.argsort(-counts[frequent], kind="stable")]:
        starts = first[order[begins[shingle] : begins[shingle] + counts[shingle]]]
        starts = starts[~covered[starts]]
        # The last use in each text, as a footer's words may also stand in the idea above it.
        starts = starts[np.diff(sample.rows[starts], append=-1) != 0]
        if len(starts) < least:
            continue
        starts, length = _grown(sample, starts, least)
        # A common ending, such as "in the town", must not hide a letter that also ends so.
        if length >= _LEAST_WORDS:
            covered[spans(starts, np.full(len(starts), length))[0]] = True
        yield starts, length
        if (tries := tries + 1) == _MOST_TRIES:
            return


def _grown(sample: _Sample, starts: Ints, least: float) -> tuple[Ints, int]:
    """Extend a shingle both ways, a word at a time."""
    length, quorum = _SHINGLE, max(least, len(starts) / 2)
    for backwards in (True, False):
        while True:
            at, row = starts - 1 if backwards else starts + length, sample.rows[starts]
            inside = (at >= sample.offsets[row]) & (at < sample.offsets[row + 1])
            beside = np.where(inside, sample.ids.take(at, mode="clip"), -1)
            # A word that most of them have is their median.
            usual = np.partition(beside, len(beside) // 2)[len(beside) // 2]
            agree = beside == usual
            if usual < 0 or agree.sum() < max(quorum, _NEARLY_ALL * len(starts)):
                break
            starts, length = starts[agree] - backwards, length + 1
    return starts, length


def _around_blanks(sample: _Sample, starts: Ints, length: int) -> _Passage | None:
    """Widen a run to whole clauses, if twice as many of their words are fixed as are filled in."""
    bounds = sample.clauses
    begins = bounds[np.searchsorted(bounds, starts, "right") - 1]
    lengths = bounds[np.searchsorted(bounds, starts + length)] - begins
    positions, offsets = spans(begins, lengths)
    ids = sample.ids[positions]
    # A word is tied to the next if nearly all have both in a row.
    pairs, pair = distinct(ids.astype(np.int64) * len(sample.spellings) + np.roll(ids, -1))
    tied = (_holders(pair, offsets, len(pairs)) >= _NEARLY_ALL * len(starts))[pair]
    tied[offsets[1:] - 1] = False
    is_fixed = tied | np.roll(tied, 1)
    fixed = row_sums(is_fixed, offsets)
    fits = (fixed >= _LEAST_WORDS) & (fixed >= 2 * (lengths - fixed))
    if fits.mean() <= 0.5:
        return None
    one = int(np.argmax(fixed * fits))
    span, text = slice(*offsets[one : one + 2]), sample.texts[int(sample.rows[begins[one]])]
    words = sample.spellings.gather(ids[span]).to_list()
    cuts = pairwise([0, *np.flatnonzero(~tied[span]) + 1])
    parts = [words[start:end] for start, end in cuts if end - start >= _SHINGLE]
    # A table of figures repeats a few words, and is no sentence.
    if len({word for part in parts for word in part} - {_NUMBER}) < _LEAST_WORDS:
        return None
    if _goes_on(words, text):
        return None
    share = (_holders(ids, offsets, len(sample.spellings)) / len(starts))[ids[~is_fixed]]
    offers_choice = bool(((share >= _CHOICE_SHARE) & (share < _NEARLY_ALL)).any())
    quote = _quote(max(parts, key=len), text)[0]
    return _Passage(begins[fits], lengths[fits], parts, quote, offers_choice)


def _whole_sentences(sample: _Sample, starts: Ints, length: int) -> _Passage | None:
    """Cut a run back to whole sentences, and quote it. Part of a sentence is part of an idea."""
    row, share = int(sample.rows[starts[0]]), len(starts) / len(sample.texts)
    text = sample.texts[row]
    # Each search compiles a pattern, which most runs, being short and rare, can be spared.
    opens_text = starts[0] == sample.offsets[row]
    may_be_line = (opens_text or starts[0] + length == sample.offsets[row + 1]) and "\n" in text
    if length < _LEAST_WORDS and share < _REFERENCE_SHARE and not may_be_line:
        return None
    words = sample.spellings.gather(sample.ids[starts[0] : starts[0] + length]).to_list()
    closes = sample.ends[starts[:_LEAST_IDEAS, None] + np.arange(length)].mean(axis=0) > 0.5
    clauses = (np.flatnonzero(closes) + 1).tolist()
    while clauses and _goes_on(words[: clauses[-1]], text):
        clauses.pop()
    length = max(clauses, default=0)
    ends_text = starts[0] + length == sample.offsets[row + 1]
    for skipped in [0, *clauses]:
        run, at = words[skipped:length], starts + skipped
        if len(run) < _SHINGLE:
            break
        quote, before = _quote(run, text)
        opens = (at == sample.offsets[sample.rows[at]]) | sample.ends[at - 1]
        # Where no mark stands before a footer, its capital shows that it starts a sentence.
        is_sentence = (quote[0].isupper() and not text.isupper() and run[0] != "i") or (
            opens.mean() > 0.5 and not before.endswith(tuple(_COMMAS))
        )
        is_reference = share >= _REFERENCE_SHARE and (
            re.match(r"\w+ ?[:：]", quote)
            or before.endswith(("(", "["))
            or (ends_text and re.search(r"\d{4}", quote))
        )
        is_footer = ends_text and before.endswith("\n")
        is_greeting = opens_text and text.partition("\n")[0].rstrip() == f"{quote},"
        if share >= _NEARLY_ALL or (
            is_sentence and (len(run) >= _LEAST_WORDS or is_reference or is_footer or is_greeting)
        ):
            return _Passage(at, np.full(len(at), len(run)), [run], quote)
    return None


def _goes_on(words: list[str], text: str) -> bool:
    """Say whether some clauses, too short for a letter, end at a comma inside a line."""
    is_short = len(words) < _LETTER_WORDS
    return is_short and _written(words[-_SHINGLE:], text, f" ?[{_COMMAS}](?! *\n)") is not None


def _quote(words: list[str], text: str) -> tuple[str, str]:
    """Return the start of a run as it was written, and the text before it."""
    match = _written(words[:_QUOTED_WORDS], text)
    quote = " ".join(match[0].split() if match else words[:_QUOTED_WORDS])
    before = text[: match.start()].rstrip(" ") if match else ""
    return quote + "…" * (len(words) > _QUOTED_WORDS), before


def _holders(ids: Ints, offsets: Ints, size: int) -> Ints:
    """Count the spans that hold each word."""
    held = sorted_set(rows_of(offsets).astype(np.int64) * size + ids) % size
    return np.bincount(held, minlength=size)


def _written(words: list[str], text: str, following: str = "") -> re.Match[str] | None:
    """Find a run of words in a text as it was written."""
    number = r"(?<!\w)[^\W\d]*+(?:-[^\W\d]++)?-?\d\w*+(?:[.,:]\d+)*+(?:-\d++)?"
    parts = (number if word == _NUMBER else re.escape(word) for word in words)
    pattern = r"(?:<[^<>]{1,200}>|&#?\w+;|\W){0,20}".join(parts).replace("'", "['’]")
    return re.search(pattern + following, text, re.IGNORECASE)


def _have_own_ideas(sample: _Sample, passage: _Passage, outside: Flags, least: float) -> bool:
    """Say whether most holders write more words of their own than words that most of them have."""
    holders, outside = np.unique(sample.rows[passage.starts]), outside.copy()
    outside[passage.positions] = False
    positions, offsets = gather(sample.offsets, holders)
    ids = sample.ids[positions]
    usual = (_holders(ids, offsets, len(sample.spellings)) > len(holders) / 2)[ids]
    own = outside[positions] & ~usual
    counts = row_sums(own, offsets)
    differs = (counts >= _LEAST_OWN_WORDS) & (
        counts > row_sums(outside[positions] & usual, offsets)
    )
    # A name and an address have no word that is written in lower case.
    texts = sample.texts.gather(holders[rows_of(offsets)[own]]).to_frame("text")
    word = pl.lit(sample.spellings.gather(ids[own]))
    lower = texts.select(pl.col("text").str.contains(word, literal=True)).to_series().to_numpy()
    differs &= row_sums(lower, offsets_of(counts)) > 0
    return bool(differs.sum() >= max(least, len(holders) / 2))
