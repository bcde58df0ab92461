"""Search the ideas by the analysis's own words.

The report has no server, so it has the same rules in ``words.js`` and ``selection.js``, and a test
compares the two. A query is words and "quoted phrases", and an idea must hold them all. A word of
the analysis finds the ideas that are counted for it. Anything else is sought in the text, as whole
words in any of their forms. Case and accents do not count.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from lla.arrays import Flags, row_sums
from lla.errors import LlaError
from lla.io.table import as_text
from lla.text.clean import beyond_ascii, rewrite
from lla.text.corpus import Corpus
from lla.text.tokens import Tokens

# Each term is a pass over the texts, and nobody types more.
MOST_CHARACTERS = 300

_APOSTROPHES = "[‘’ʼ`´]"
_UNWRITTEN = "\u00ad\u064b-\u0652\u0640"
_LETTER = r"[\p{L}\p{M}\p{N}]"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_BOUNDARY = rf"[[^\p{{L}}\p{{M}}\p{{N}}]{_UNSPACED}]"
_GAP = r"[\s\p{Pd}]+"
_WORD = f"{_LETTER}+(?:'{_LETTER}+)*"
# Regular endings, by which a form that no idea uses still finds its word. "News" is no plural.
_INFLECTIONS = (
    (r"(?<=..)ies$", "y"),
    (r"(?<=..[^aeiou])y$", "ies"),
    (r"(?<=..[^siu])(?<!^new)s$", ""),
    (r"(?:(?<=..[sxz])|(?<=..[cs]h))es$", ""),
    (r"(?:(?<=..[sxz])|(?<=..[cs]h))$", "es"),
    (r"(?<=..[^s])(?<!^new)$", "s"),
    (r"(?<=....)(?:ing|ed)$", ""),
)


def fold(texts: pl.Series) -> pl.Series:
    """Fold case, accents and apostrophes.

    >>> fold(pl.Series(["Café", "DON’T"])).to_list()
    ['cafe', "don't"]
    """

    def plain(found: pl.Series) -> pl.Series:
        bare = found.str.normalize("NFKD").str.replace_all(f"[\u0300-\u036f{_UNWRITTEN}]", "")
        return bare.str.normalize("NFC").str.to_lowercase().str.replace_all("ς", "σ")

    texts = texts.str.replace_all(_APOSTROPHES, "'")
    return rewrite(texts, beyond_ascii(texts), plain).str.to_lowercase()


def _folded(text: str) -> str:
    return str(fold(pl.Series([text]))[0])


@dataclass(frozen=True)
class Term:
    """A word or phrase of a query, the ``words`` that it stands for, and its words' ``forms``.

    ``pattern`` finds it in folded text. It is sought there only if it is not ``counted``.
    """

    text: str
    words: list[int]
    forms: dict[str, list[str]]
    pattern: str
    counted: bool


@dataclass(frozen=True, eq=False)
class SearchIndex:
    """The rows of a corpus, those that are not ``active`` included."""

    tokens: Tokens
    active: Flags
    features: pl.Series | None
    ids: pl.Series
    texts: pl.Series

    def matches(self, query: str, columns: Sequence[pl.Series] = ()) -> Flags:
        """Say which rows a query finds, by their words, their id or their cells in ``columns``."""
        found = np.ones(len(self.ids), bool)
        cells = [as_text(column).fill_null("") for column in columns]
        if self.features is not None:
            cells.append(self.features.list.join(" | "))
        cells = [fold(column) for column in cells]
        # A row that is set aside has no words, so only its text can tell.
        idle = np.flatnonzero(~self.active)
        for term in self.terms(query):
            holds = self._holding(term.words)
            if not term.counted:
                holds |= self._texts.str.contains(term.pattern).to_numpy()
            elif len(idle):
                holds[idle] |= self._idle_texts.str.contains(term.pattern).to_numpy()
            for column in cells:
                holds |= column.str.contains(term.pattern).to_numpy()
            found &= holds
        return np.asarray(found | (self.ids == query.strip()).to_numpy())

    def counted_for(self, word: str) -> tuple[Flags, list[str]]:
        """Say which rows hold a word that a table names, and list its folded spellings."""
        words = (self.tokens.spellings == word).arg_true().to_list()
        return self._holding(words) & self.active, self._forms(words)

    def _holding(self, words: list[int]) -> Flags:
        return row_sums(np.isin(self.tokens.words.ids, words), self.tokens.words.offsets) > 0

    def terms(self, query: str) -> list[Term]:
        """Split a query into its words and quoted phrases."""
        if not isinstance(query, str) or len(query) > MOST_CHARACTERS:
            raise LlaError(f"A search is one text of at most {MOST_CHARACTERS} characters.")
        typed = re.finditer(r'["“„«]([^"“”»]+)["“”»]?|[^\s"“”]+', re.sub(_APOSTROPHES, "'", query))
        texts = (each[1] or re.sub(r"(?<=[^\W\d_])[.,;:!?]+$", "", each[0]) for each in typed)
        return [self._term(text) for text in map(str.strip, texts) if _folded(text)]

    def _term(self, text: str) -> Term:
        parts = pl.Series([text]).str.extract_all(f"{_WORD}|{_GAP}|.")[0]
        is_word = parts.str.contains(f"^{_LETTER}") & ~parts.str.contains(_UNSPACED)
        forms = {part: self._forms(self._words(part), part) for part in parts.filter(is_word)}
        pattern = "".join(
            _GAP if is_gap else _any_of(forms.get(part, [_folded(part)]))
            for part, is_gap in zip(parts, parts.str.contains(f"^{_GAP}"), strict=True)
        )
        before, after = f"(?:^|{_BOUNDARY})" * is_word[0], f"(?:$|{_BOUNDARY})" * is_word[-1]
        words, alone = self._words(text), len(parts) == 1 and is_word[0] and "'" not in text
        counted = alone and _folded(text) in self._forms(words)
        return Term(text, words, forms, before + pattern + after, counted)

    def _words(self, text: str) -> list[int]:
        """Return the words that a spelling stands for. Accents count if an idea has them so."""
        plain = re.sub(f"[{_UNWRITTEN}]", "", unicodedata.normalize("NFKC", text))
        turkish, folded = plain.replace("İ", "i").replace("I", "ı"), _folded(text)
        for column, spelling in (
            *(("bare", each) for each in (text, plain.lower(), turkish.lower())),
            ("folded", folded),
            *(("folded", re.sub(ending, other, folded)) for ending, other in _INFLECTIONS),
        ):
            if len(words := self._spellings["word"].filter(self._spellings[column] == spelling)):
                return words.unique().sort().to_list()
        return []

    def _forms(self, words: list[int], *further: str) -> list[str]:
        spellings = self._spellings
        known = spellings["folded"].filter(np.isin(spellings["word"].to_numpy(), words))
        return sorted({*known, *map(_folded, further)})

    @cached_property
    def _spellings(self) -> pl.DataFrame:
        """The ``bare`` and ``folded`` spellings of each ``word`` that an idea uses."""
        used = np.flatnonzero(np.bincount(self.tokens.words.counts[self.active].indices))
        entries = self.tokens.entries["bare", "word"]
        entries = entries.filter(np.isin(entries["word"].to_numpy(), used))
        return entries.with_columns(folded=fold(entries["bare"]))

    @cached_property
    def _texts(self) -> pl.Series:
        return fold(self.texts)

    @cached_property
    def _idle_texts(self) -> pl.Series:
        return fold(self.texts.filter(~self.active))


_INDEXES: WeakKeyDictionary[Corpus, SearchIndex] = WeakKeyDictionary()


def index_of(corpus: Corpus, ideas: pl.DataFrame) -> SearchIndex:
    """Return a corpus's index, which lives as long as it does and so outlasts edits of themes."""
    index = SearchIndex(corpus.tokens, corpus.active, corpus.features, ideas["id"], ideas["text"])
    return _INDEXES.setdefault(corpus, index)


def _any_of(texts: list[str]) -> str:
    return f"(?:{'|'.join(map(pl.escape_regex, texts))})"
