"""Split texts into forms: words as they were spelt, and punctuation.

Texts are cut at spaces only, and each distinct chunk is cleaned and split once. From there on a
text is a run of integers.
"""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.text.cleaning import normalize, strip_markup
from lla.text.hashing import hash_strings
from lla.text.ragged import Hashes, Ints, gather, offsets_of, row_sums
from lla.text.scripts import segment

Tokenizer = Callable[[str], Iterable[str]]

BREAK = "."
JOINERS = ("-", "/", "&")
_BREAKS = r"[.!?;:,\n\r\t\v\f\u0085\u2028\u2029(){}|•–—¿¡。、،؛؟।॥։]"
_RUN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}\u200c]*"
_FORM = "|".join(
    [
        r"[a-z]\+\+|[cf]#|\b[a-z]{1,2}&[a-z]\b",  # C++, C#, R&D
        r"\b(?:[a-z]\.){2,}",  # U.S.A.
        r"\d+(?:[.,:]\d+)+",  # 3.5 ends no sentence
        # e-bike, non-profit, l'escola, col·legi, covid-19
        rf"(?:(?:\p{{L}}{{1,2}}|non|anti|pre|post|multi|semi)-)?{_RUN}(?:['·]{_RUN})*(?:-\d+\b)?",
        r"\b[-/]\b|&|--+|-",
        _BREAKS,
    ]
)
# Small enough that a block's chunks stay in the cache, large enough to hide the calls.
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Forms:
    """Text i is ``spellings[ids[offsets[i]:offsets[i + 1]]]``. The spellings are sorted."""

    ids: Ints
    offsets: Ints
    spellings: pl.Series

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def keys(self) -> Hashes:
        """A fixed hash of each text that ignores punctuation and word order; 0 with no word."""
        hashes = hash_strings(self.spellings)
        hashes[self.spellings.is_in([BREAK, *JOINERS]).to_numpy()] = 0
        return row_sums(hashes[self.ids], self.offsets)

    def sample(self, size: int) -> Ints:
        """Return up to ``size`` rows with different words, chosen by their hash."""
        keys = self.keys
        cut = np.unique(keys, sorted=True)[: size + 1].max(initial=0)
        rows = np.flatnonzero((keys > 0) & (keys <= cut))
        return rows[np.unique(keys[rows], return_index=True)[1]][:size]

    def held(self, rows: Ints) -> csr_array:
        """Return a 1 for each spelling (column) that a chosen text (row) holds."""
        positions, offsets = gather(self.offsets, rows)
        ones = np.ones(len(positions), np.float32)
        held = csr_array((ones, self.ids[positions], offsets), (len(rows), len(self.spellings)))
        held.sum_duplicates()
        held.data[:] = 1
        return held


def split_forms(
    texts: pl.Series, languages: tuple[str, ...] = (), tokenizer: Tokenizer | None = None
) -> Forms:
    """Split each text into forms. Every mark that ends a clause becomes a full stop.

    >>> forms = split_forms(pl.Series(["C++ for e-bike apps, 24/7!"]))
    >>> forms.spellings.gather(forms.ids).to_list()
    ['c++', 'for', 'e-bike', 'apps', '.', '24', '/', '7', '.']
    """
    texts = strip_markup(texts)
    if "turkish" in languages[:1]:
        texts = texts.str.replace_all(r"I(\P{M}|$)", "ı$1").str.replace_all("ıI", "ıı")
    if tokenizer is None:
        codes, lengths, chunks = _encode_chunks(texts)
        cleaned = segment(normalize(chunks), languages).str.replace_all(r"^-|-$|--+", BREAK)
        pieces = cleaned.str.extract_all(_FORM)
    else:
        codes, lengths, chunks = _encode_with(tokenizer, normalize(texts))
        pieces = chunks.str.strip_chars().str.to_lowercase().str.extract_all(r"(?s).+")
    flat = pieces.explode().str.replace(f"^{_BREAKS}$", BREAK)
    piece_ids, spellings = encode(flat)
    piece_offsets = offsets_of(pieces.list.len().to_numpy())

    def expand(block: Ints, block_lengths: Ints) -> tuple[Ints, Ints]:
        positions, offsets = gather(piece_offsets, block)
        return piece_ids[positions], np.diff(offsets[offsets_of(block_lengths)])

    ids, sizes = zip(*map(expand, codes, lengths), strict=True)
    return Forms(np.concatenate(ids), offsets_of(np.concatenate(sizes)), spellings)


def encode(strings: pl.Series) -> tuple[Ints, pl.Series]:
    """Return each string's index among the sorted distinct ones (-1 for null), and those.

    >>> ids, names = encode(pl.Series(["b", None, "a", "b"]))
    >>> ids.tolist(), names.to_list()
    ([1, -1, 0, 1], ['a', 'b'])
    """
    names = strings.drop_nulls().unique().sort()
    ids = strings.cast(pl.Enum(names)).to_physical().cast(pl.Int32).fill_null(-1)
    return ids.to_numpy(writable=True), names


def _encode_chunks(texts: pl.Series) -> tuple[list[Ints], list[Ints], pl.Series]:
    """Number the space-separated chunks, block by block on all cores."""
    categories = pl.Categories.random()
    ends = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64)
    cuts = [0, *(np.flatnonzero(np.diff(ends // _BLOCK_BYTES)) + 1).tolist(), len(texts)]

    def number(start: int, end: int) -> tuple[pl.Series, Ints]:
        chunks = texts[start:end].str.split(" ")
        return chunks.explode().cast(pl.Categorical(categories)), chunks.list.len().to_numpy()

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        blocks = list(pool.map(number, cuts, cuts[1:]))
    return (
        [codes.to_physical().to_numpy() for codes, _ in blocks],
        [lengths for _, lengths in blocks],
        categories.to_series().fill_null(""),
    )


def _encode_with(
    tokenizer: Tokenizer, texts: pl.Series
) -> tuple[list[Ints], list[Ints], pl.Series]:
    """Number the user's own tokens. It sees a sentence at a time, so no pair spans two."""
    sentences = re.compile(r"[.!?]+(?:\s+|$)|[\n。]")
    rows = [
        [token for part in sentences.split(text) if part for token in (*tokenizer(part), BREAK)]
        for text in texts
    ]
    codes, chunks = encode(pl.Series([token for row in rows for token in row], dtype=pl.String))
    return [codes], [np.array([len(row) for row in rows], np.int64)], chunks
