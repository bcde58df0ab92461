"""Split texts into surface forms: words as they were spelt, and punctuation.

Texts are cut at spaces and dictionary-encoded, so each distinct chunk is cleaned and split once.
From there on a text is a run of integers. Chinese is segmented by jieba and Japanese by Janome.
A user's own tokenizer, such as one of nltk's, takes the place of all this splitting.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.arrays import Hashes, Ints, distinct, gather, offsets_of, row_sums, run_starts, sorted_set
from lla.errors import LlaError, MissingExtraError
from lla.hashing import hash_strings, mix
from lla.parallel import parallel_map
from lla.text.clean import (
    beyond_ascii,
    dot_acronyms,
    dotted,
    normalize,
    rewrite,
    strip_markup,
    strip_spelled_addresses,
)
from lla.text.lexicon import entries_of

# Small enough that a block's chunks stay in the cache, large enough to hide the calls.
_BLOCK_BYTES = 1 << 20


HAN = r"\p{Han}"
KANA = r"\p{Hiragana}\p{Katakana}"
UNSPACED = f"[{HAN}{KANA}ー]"
# Left to `re` to compile on first use, which takes milliseconds.
_UNSPACED_RUN = r"[\u3005\u3040-\u30ff\u3400-\u9fff]+"
_KANJI = r"[\u3400-\u9fff]+"

Tokenizer = Callable[[str], Iterable[str]]

_SENTENCE_END = re.compile(r"[.!?]+(?:\s+|$)|[\n。]")
# Tokenizers cut "don't" and "it's" in several ways, each of which hides a negation or adds a word.
# The pattern is for tokens that stand a line each.
_CUT_CONTRACTION = re.compile(
    r"\n(n)'(?=t$)|(?<=n)\n(?=t$)|\n'\n?(?=(?:t|s|re|ve|ll|d|m)$)", re.MULTILINE
)


BREAK = "."
JOINERS = ("-", "/", "&")
_ASCII_BREAKS = ".!?;:,\n\r\t\v\f(){}|"
_OTHER_BREAKS = "\u0085\u2028\u2029•–—¿¡。、،؛؟।॥։"
# Once `_SYMBOL` is gone, all beyond ASCII belongs to words. That makes `_FORM` quick to compile.
_SYMBOL = r"[^\x00-\x7f\p{L}\p{N}\p{M}\u200c·]"
_LETTER = r"[a-z[^\x00-\xb7\u0300-\u036f]]"
_RUN = rf"[0-9{_LETTER}][0-9a-z[^\x00-\xb7]]*"
_FORM = "|".join(
    [
        r"[a-z]\+\+|[cf]#|(?-u:\b[a-z]{1,2}&[a-z]\b|[a-z]+\.js\b)",  # C++, C#, R&D, node.js
        r"(?-u:\b)(?:[a-z]\.){2,}",  # U.S.A.
        r"[0-9]+(?:[.,:][0-9]+)+",  # 3.5 ends no sentence
        # e-bike, non-profit, l'escola, col·legi, covid-19
        rf"(?:(?:{_LETTER}{{1,2}}|non|anti|pre|post|multi|semi)-)?{_RUN}(?:['·]{_RUN})*"
        r"(?:-[0-9]+(?-u:\b))?",
        f"[-/&{_ASCII_BREAKS}]",
    ]
)
# Splitting this many bytes of chunks takes long enough to be worth a thread.
_SHARE_BYTES = 1 << 19
# Cleaning is a few quick searches, so it takes many more.
_CLEANED_BYTES = 1 << 23
# Texts in a sample hold this many forms each, on average. Longer ones make the sample smaller.
_SAMPLE_FORMS = 50
# A very long text counts as one of this length, so that it cannot fill a sample alone.
_LONG_TEXT = 2000


@dataclass(frozen=True, eq=False)
class Chunks:
    """A block of texts: text i is ``distinct[ids[codes[offsets[i]:offsets[i + 1]]]]``.

    ``distinct`` is the series that all blocks share.
    """

    codes: Ints
    offsets: Ints
    ids: Ints


@dataclass(frozen=True, eq=False)
class Forms:
    """Text i is ``spellings[ids[offsets[i]:offsets[i + 1]]]``. The spellings are sorted.

    ``keys`` are fixed hashes of the texts that ignore punctuation and word order; 0 with no word.
    ``omitted`` hashes the shared passages that were taken out of each text, if there are several.
    """

    ids: Ints
    offsets: Ints
    spellings: pl.Series
    keys: Hashes
    omitted: Hashes | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def _sorted_keys(self) -> Hashes:
        return sorted_set(self.keys[self.keys > 0])

    def sample(self, size: int) -> Ints:
        """Return up to ``size`` rows with different words, chosen by their hash."""
        cut = self._sorted_keys[:size].max(initial=0)
        rows = np.flatnonzero((self.keys > 0) & (self.keys <= cut))
        # Of texts with the same words, the one with least punctuation stands for all.
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        order = np.lexsort((lengths, self.keys[rows]))
        order = order[run_starts(self.keys[rows[order]])]
        total = np.cumsum(np.minimum(lengths[order], _LONG_TEXT))
        return rows[order[total <= max(size * _SAMPLE_FORMS, _LONG_TEXT)]]

    def held(self, rows: Ints) -> tuple[csr_array, pl.Series]:
        """Return a 1 for each spelling (column) that a chosen text (row) holds, and those."""
        positions, offsets = gather(self.offsets, rows)
        used, columns = distinct(self.ids[positions])
        ones = np.ones(len(positions), np.float32)
        held = csr_array((ones, columns, offsets), (len(rows), len(used)))
        held.sum_duplicates()
        held.data[:] = 1
        return held, self.spellings.gather(used)


def split_forms(
    texts: pl.Series,
    languages: tuple[str, ...] = (),
    tokenizer: Tokenizer | None = None,
    acronyms: tuple[str, ...] = (),
) -> Forms:
    """Split each text into forms. Every mark that ends a clause becomes a full stop.

    Forms are in lower case, but for the ``acronyms``.

    >>> forms = split_forms(pl.Series(["C++ for e-bike apps, 24/7!"]))
    >>> forms.spellings.gather(forms.ids).to_list()
    ['c++', 'for', 'e-bike', 'apps', '.', '24', '/', '7', '.']
    """

    def cleaned(share: pl.Series) -> pl.Series:
        share = strip_spelled_addresses(strip_markup(share))
        return dot_acronyms(share, acronyms) if acronyms and tokenizer is None else share

    texts = pl.concat(parallel_map(cleaned, in_blocks(texts, _CLEANED_BYTES)))
    if "turkish" in languages[:1]:
        texts = texts.str.replace_all(r"I(\P{M}|$)", "ı$1").str.replace_all("ıI", "ıı")
    if tokenizer is None:
        blocks, chunks = _number_chunks(texts)
        shares = in_blocks(chunks, _SHARE_BYTES)
        pieces = pl.concat(parallel_map(lambda share: _pieces(share, languages), shares))
    else:
        blocks, chunks = _number_tokens(normalize(texts), tokenizer)
        pieces = chunks.str.extract_all(r"(?s).+")
    flat = pieces.explode()
    if undotted := {dotted(acronym): acronym for acronym in acronyms}:
        flat = rewrite(flat, flat.is_in(list(undotted)), lambda found: found.replace(undotted))
    piece_ids, spellings = _with_one_break(*encode(flat))
    piece_offsets = offsets_of(pieces.list.len().to_numpy())
    hashes = form_hashes(spellings)

    def expand(block: Chunks) -> tuple[Ints, Ints, Hashes]:
        # The block's own chunks come first: their table is small enough for the cache.
        own, own_offsets = gather(piece_offsets, block.ids)
        positions, offsets = gather(own_offsets, block.codes)
        ids, offsets = piece_ids[own].take(positions), offsets[block.offsets]
        return ids, np.diff(offsets), row_sums(hashes.take(ids), offsets)

    ids, sizes, keys = map(np.concatenate, zip(*parallel_map(expand, blocks), strict=True))
    return Forms(ids, offsets_of(sizes), spellings, keys)


def form_hashes(spellings: pl.Series) -> Hashes:
    """Return what each spelling adds to a text's key. Punctuation adds nothing."""
    hashes = hash_strings(spellings)
    hashes[spellings.is_in([BREAK, *JOINERS]).to_numpy()] = 0
    return hashes


def _pieces(chunks: pl.Series, languages: tuple[str, ...]) -> pl.Series:
    """Return the list of forms in each chunk."""

    def without_symbols(found: pl.Series) -> pl.Series:
        marked = segment(found, languages).str.replace_all(f"[{_OTHER_BREAKS}]", " ; ")
        return marked.str.replace_all(_SYMBOL, " ")

    chunks = normalize(chunks)
    chunks = rewrite(chunks, beyond_ascii(chunks), without_symbols)
    return chunks.str.replace_all("^-|-$|--+", ";").str.extract_all(_FORM)


def _with_one_break(ids: Ints, spellings: pl.Series) -> tuple[Ints, pl.Series]:
    """Give all marks that end a clause the spelling of the full stop."""
    is_break = spellings.is_in(list(_ASCII_BREAKS + _OTHER_BREAKS)).to_numpy()
    if not is_break.any():
        return ids, spellings
    kept = spellings.filter(~is_break)
    at = int((kept < BREAK).sum())
    place = np.cumsum(~is_break, dtype=np.int32) - 1
    place = np.where(is_break, np.int32(at), place + (place >= at))
    return place.take(ids), pl.concat([kept[:at], pl.Series([BREAK]), kept[at:]], rechunk=True)


def _number_chunks(texts: pl.Series) -> tuple[list[Chunks], pl.Series]:
    """Cut texts at spaces. Return them in blocks, and the distinct chunks.

    >>> (block,), distinct = _number_chunks(pl.Series(["to be", "or not to be"]))
    >>> len(distinct), distinct.gather(block.ids[block.codes[:2]]).to_list()
    (4, ['to', 'be'])
    """

    def cut(block: pl.Series) -> tuple[Ints, Ints, pl.Series]:
        lists = block.str.split(" ")
        codes, chunks = number(lists.explode())
        return codes, offsets_of(lists.list.len().to_numpy()), chunks

    codes, offsets, chunks = zip(*parallel_map(cut, in_blocks(texts, _BLOCK_BYTES)), strict=True)
    ids, distinct = number(pl.concat(chunks))
    own_ids = np.split(ids, np.cumsum([len(own) for own in chunks])[:-1])
    return list(map(Chunks, codes, offsets, own_ids)), distinct


def number(strings: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each string's index among the distinct ones, and those, in no fixed order."""
    # Of a million distinct strings, two share a 64-bit hash once in 37 million corpora.
    twin = _twins(strings.hash().to_numpy())
    chosen = np.flatnonzero(twin == np.arange(len(twin), dtype=np.int32))
    index = np.empty(len(twin), np.int32)
    index[chosen] = np.arange(len(chosen), dtype=np.int32)
    return index.take(twin), strings.gather(chosen)


def encode(strings: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each string's index among the sorted distinct ones (-1 for null), and those.

    >>> ids, names = encode(pl.Series(["b", None, "a", "b"]))
    >>> ids.tolist(), names.to_list()
    ([1, -1, 0, 1], ['a', 'b'])
    """
    codes, names = number(strings)
    order = names.arg_sort(nulls_last=True).to_numpy()[: names.count()]
    place = np.full(len(names), -1, np.int32)
    place[order] = np.arange(len(order), dtype=np.int32)
    return place.take(codes), names.gather(order)


def in_blocks(strings: pl.Series, size: int) -> list[pl.Series]:
    """Cut a series into at least one block, each of about ``size`` bytes."""
    ends = np.cumsum(strings.str.len_bytes().to_numpy(), dtype=np.int64)
    cuts = [0, *(np.flatnonzero(np.diff(ends // size)) + 1).tolist(), len(strings)]
    return [strings[start:end] for start, end in pairwise(cuts)]


def _twins(hashes: Hashes) -> Ints:
    """Return, for each hash, the position of one that stands for all that equal it.

    Each writes its position into a table and reads its slot back. Those that find another hash
    there, a small share, try again in a new table.
    """
    bits = max(len(hashes).bit_length(), 1)
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int32)
    table[slots] = np.arange(len(hashes), dtype=np.int32)
    twin = table.take(slots)
    if len(lost := np.flatnonzero(hashes.take(twin) != hashes)):
        twin[lost] = lost[_twins(mix(hashes[lost]))]
    return twin


def segment(chunks: pl.Series, languages: tuple[str, ...]) -> pl.Series:
    """Put spaces between the words of Chinese and Japanese, if the corpus has either.

    >>> segment(pl.Series(["延长图书馆开放时间"]), ("chinese",)).item().split()[:2]
    ['延长', '图书馆']
    """
    names = [name for name in _CUTTERS if name in languages]
    if not names:
        return chunks
    wholes = re.compile("|".join(" ?".join(word) for word in entries_of(languages, "wholes")))

    def spaced(chunk: str, has_kana: bool) -> str:
        cut = _CUTTERS[names[-1] if has_kana else names[0]]()
        words = re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(cut(run[0]))} ", chunk)
        return wholes.sub(lambda whole: whole[0].replace(" ", ""), words)

    def all_spaced(found: pl.Series) -> pl.Series:
        return pl.Series(list(map(spaced, found, found.str.contains(f"[{KANA}]"))))

    return rewrite(chunks, chunks.str.contains(UNSPACED), all_spaced)


def _chinese() -> Callable[[str], Iterable[str]]:
    import rjieba

    return rjieba.cut


@cache
def _japanese() -> Callable[[str], Iterable[str]]:
    try:
        from janome.tokenizer import Tokenizer
    except ImportError as error:
        raise MissingExtraError.of("Reading Japanese", "japanese") from error

    tokenizer: Any = Tokenizer()
    lock = Lock()

    def cut(run: str) -> list[str]:
        words: list[str] = []
        with lock:  # Its cache of matches is shared.
            for token in tokenizer.tokenize(run):
                # A noun keeps its suffix: 駐車場 is a car park, and 場 alone is no topic.
                is_suffix = token.part_of_speech.startswith("名詞,接尾,一般")
                if words and is_suffix and re.fullmatch(_KANJI, words[-1][-1] + token.surface):
                    words[-1] += token.surface
                else:
                    words.append(token.surface)
        return words

    return cut


_CUTTERS: dict[str, Callable[[], Callable[[str], Iterable[str]]]] = {
    "chinese": _chinese,
    "japanese": _japanese,
}


def _number_tokens(texts: pl.Series, tokenizer: Tokenizer) -> tuple[list[Chunks], pl.Series]:
    """Number the texts' tokens. The tokenizer sees a sentence at a time, so no pair spans two."""
    rows = [
        [token for part in _SENTENCE_END.split(text) if part for token in _tokens(part, tokenizer)]
        for text in texts
    ]
    flat = pl.Series([token for row in rows for token in row], dtype=pl.String)
    codes, chunks = encode(flat.str.strip_chars().str.to_lowercase())
    offsets = offsets_of(np.array([len(row) for row in rows], np.int64))
    return [Chunks(codes, offsets, np.arange(len(chunks)))], chunks


def _tokens(sentence: str, tokenizer: Tokenizer) -> list[str]:
    given = tokenizer(sentence)
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    tokens = list(given) if is_list else []
    if not is_list or not all(isinstance(token, str) for token in tokens):
        raise LlaError("tokenizer must return a list of strings for each text.")
    return [*_CUT_CONTRACTION.sub(r"\1'", "\n".join(tokens)).split("\n"), "."]
