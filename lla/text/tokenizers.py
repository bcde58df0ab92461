"""Run a user's own tokenizer, such as one of nltk's."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from lla.errors import LlaError
from lla.text.chunks import Chunks, encode
from lla.text.ragged import offsets_of

Tokenizer = Callable[[str], Iterable[str]]

_SENTENCE_END = re.compile(r"[.!?]+(?:\s+|$)|[\n。]")
# Tokenizers cut "don't" and "it's" in several ways, each of which hides a negation or adds a word.
# The pattern is for tokens that stand a line each.
_CUT_CONTRACTION = re.compile(
    r"\n(n)'(?=t$)|(?<=n)\n(?=t$)|\n'\n?(?=(?:t|s|re|ve|ll|d|m)$)", re.MULTILINE
)


def number_tokens(texts: pl.Series, tokenizer: Tokenizer) -> tuple[list[Chunks], pl.Series]:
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
