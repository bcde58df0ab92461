"""The rules by which a corpus's forms become words."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.text.forms import BREAK
from lla.text.hashing import hash_strings
from lla.text.ragged import Hashes
from lla.text.tokenizers import Tokenizer

StemFunction = Callable[[str], str]
Synonyms = Mapping[str, str | Iterable[str]]


@dataclass(frozen=True)
class Reading:
    """How texts are read. With no ``languages``, they are detected.

    ``synonyms`` maps a word or phrase to the one that stands for it. ``known`` holds the
    ``word`` of each ``spelling`` and ``language`` of an earlier corpus, and ``stems`` names those
    words, so that new texts are read as that corpus was and get the same ids.

    A fit settles the rest. ``acronyms`` and ``stances`` are the function words that can be content
    words, as in "IT" and a bare "Against". ``shared`` is the text that many rows have in common.
    ``language_names`` says what the detected languages are, which may have no lists of their own.
    ``versions`` names each library that made the words, and its version.
    """

    languages: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    synonyms: Mapping[str, str] = field(default_factory=dict)
    tokenizer: Tokenizer | None = None
    stemmer: StemFunction | None = None
    known: pl.DataFrame | None = None
    stems: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    acronyms: tuple[str, ...] = ()
    stances: tuple[str, ...] = ()
    shared: tuple[tuple[str, str], ...] = ()
    language_names: tuple[str, ...] = ()
    versions: tuple[tuple[str, str], ...] = ()

    @cached_property
    def stem_hashes(self) -> Hashes:
        """A fixed hash of each of ``stems``."""
        return hash_strings(self.stems)

    def replace_phrases(self, texts: pl.Series) -> pl.Series:
        """Apply the stop words and synonyms of several words, which no single stem can carry."""
        changes = dict.fromkeys(self.stop_words, BREAK) | dict(self.synonyms)
        for old in sorted(changes, key=lambda phrase: (-len(phrase), phrase)):
            if re.search("[ /-]", old + changes[old]):
                parts = (pl.escape_regex(word) for word in re.split("[ -]", old))
                words = r"[ \u00a0-]+".join(parts).replace("'", "['’]")
                pattern = rf"(?i)\b{{start-half}}{words}\b{{end-half}}"
                texts = texts.str.replace_all(pattern, changes[old].replace("$", "$$"))
        return texts


def check_stop_words(stop_words: str | Iterable[str] | None) -> tuple[str, ...]:
    """Return a user's stop words. One string is a comma-separated list.

    >>> check_stop_words("City, town hall")
    ('city', 'town hall')
    """
    if isinstance(stop_words, str):
        stop_words = re.split(r"[,\n]", stop_words)
    words = () if stop_words is None else stop_words
    return tuple(sorted({_entry(word, "stop_words") for word in words} - {""}))


def check_synonyms(synonyms: Synonyms | None) -> dict[str, str]:
    """Return word → standard word, from that or from standard word → its list of variants.

    >>> check_synonyms({"Bike": ["bicycle"], "cycle": "bicycle"})
    {'bicycle': 'bike', 'cycle': 'bike'}
    """
    if not isinstance(synonyms, Mapping | None):
        raise LlaError('synonyms must be a dict, such as {"bike": ["bicycle", "cycle"]}.')
    standard = {}
    for key, value in (synonyms or {}).items():
        listed = isinstance(value, Iterable) and not isinstance(value, str)
        for variant, word in [(each, key) for each in value] if listed else [(key, value)]:
            standard[_entry(variant, "synonyms")] = _entry(word, "synonyms")
    standard = {old: new for old, new in sorted(standard.items()) if old and new and old != new}
    for variant in standard:
        seen = {variant}
        while standard[variant] in standard:
            if standard[variant] in seen:
                raise LlaError(f"The synonyms of {variant!r} form a circle. Choose one standard.")
            seen.add(standard[variant])
            standard[variant] = standard[standard[variant]]
    return standard


def check_callable(given: Any, method: str, option: str) -> Any:
    """Accept a function, or an object with the method, as nltk's stemmers and tokenizers are."""
    function = getattr(given, method, given)
    if function is not None and not callable(function):
        raise LlaError(f"{option} must be a function, or an object with a .{method}() method.")
    return function


def _entry(word: object, option: str) -> str:
    if not isinstance(word, str):
        raise LlaError(f"{option} holds {word!r}, which is not text. Give words as strings.")
    return " ".join(word.lower().split())
