"""Split texts into forms: words as they were spelt, and punctuation.

Texts are cut at spaces only, and each distinct chunk is cleaned and split once. From there on a
text is a run of integers.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.text.chunks import Chunks, encode, in_blocks, number_chunks
from lla.text.cleaning import (
    beyond_ascii,
    dot_acronyms,
    dotted,
    normalize,
    rewrite,
    strip_markup,
    strip_spelled_addresses,
)
from lla.text.cores import on_all_cores
from lla.text.hashing import hash_strings
from lla.text.ragged import Hashes, Ints, distinct, gather, offsets_of, row_sums, run_starts
from lla.text.scripts import segment
from lla.text.tokenizers import Tokenizer, number_tokens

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
# Texts in a sample hold this many forms each, on average. Longer ones make the sample smaller.
_SAMPLE_FORMS = 50
# A very long text counts as one of this length, so that it cannot fill a sample alone.
_LONG_TEXT = 2000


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

    def sample(self, size: int) -> Ints:
        """Return up to ``size`` rows with different words, chosen by their hash."""
        keys = np.sort(self.keys)
        cut = keys[np.flatnonzero(np.diff(keys, prepend=np.uint64(0)))[:size]].max(initial=0)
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
    texts = strip_spelled_addresses(strip_markup(texts))
    if acronyms and tokenizer is None:
        texts = dot_acronyms(texts, acronyms)
    if "turkish" in languages[:1]:
        texts = texts.str.replace_all(r"I(\P{M}|$)", "ı$1").str.replace_all("ıI", "ıı")
    if tokenizer is None:
        blocks, chunks = number_chunks(texts)
        shares = in_blocks(chunks, _SHARE_BYTES)
        pieces = pl.concat(on_all_cores(lambda share: _pieces(share, languages), shares))
    else:
        blocks, chunks = number_tokens(normalize(texts), tokenizer)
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

    ids, sizes, keys = map(np.concatenate, zip(*on_all_cores(expand, blocks), strict=True))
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
