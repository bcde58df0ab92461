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
# The endings that the English stemmer removes and that make another word, less a final e or s.
_DERIVATION = "(ly|er|ion|al|[ae]ncy?|[ae]nt|[ai]bl|ic|ism|at|ator|ity|ou|iv|is|ful|nes)$"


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


def is_same_word(*spellings: str) -> bool:
    """Say whether two folded English spellings of one stem are the same word to a reader.

    >>> [is_same_word("animal", other) for other in ("animals", "animation")]
    [True, False]
    """

    def ending(text: str) -> list[str]:
        bare = re.sub("e?(?:ing|ed|s)?$", "", re.sub("ie[sd]$", "y", text), count=1)
        return re.findall(_DERIVATION, re.sub(r"(.)\1$", r"\1", bare))

    a, b = (each.replace("z", "s") for each in spellings)
    is_synonym = a[:3] != b[:3]
    return is_synonym or ending(a) == ending(b)


@dataclass(frozen=True)
class _Term:
    """A word or phrase of a query. ``words`` stand for the whole, and ``parts`` for its words.

    ``pattern`` finds it in folded text. If it is ``counted``, only ideas with its words are found,
    and if it is ``narrowed``, those need the pattern too.
    """

    words: list[int]
    parts: list[int]
    pattern: str
    counted: bool
    narrowed: bool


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
        for term in self._terms(query):
            holds = self._holding(term.words)
            if term.narrowed:
                holds[holds] = self._texts.filter(holds).str.contains(term.pattern).to_numpy()
            if not term.counted:
                holds |= self._texts.str.contains(term.pattern).to_numpy()
            elif len(idle):
                holds[idle] |= self._idle_texts.str.contains(term.pattern).to_numpy()
            for column in cells:
                holds |= column.str.contains(term.pattern).to_numpy()
            found &= holds
        return np.asarray(found | (self.ids == query.strip()).to_numpy())

    def counted_for(self, word: str) -> Flags:
        """Say which rows are counted for a word, as a table spells it."""
        return self._holding(self._named(word)) & self.active

    def spellings(self, query: str, word: str = "") -> list[list[str]]:
        """List the spellings of ``word`` and then of a query's words for a page to mark."""
        words = [each for term in self._terms(query) for each in term.words + term.parts]
        groups = [self._named(word), *([each] for each in dict.fromkeys(words))]
        return [self._of(group)["bare"].to_list() for group in groups]

    def _named(self, word: str) -> list[int]:
        return (self.tokens.spellings == word).arg_true().to_list()

    def _holding(self, words: list[int]) -> Flags:
        return row_sums(np.isin(self.tokens.words.ids, words), self.tokens.words.offsets) > 0

    def _terms(self, query: str) -> list[_Term]:
        """Split a query into its words and quoted phrases."""
        if not isinstance(query, str) or len(query) > MOST_CHARACTERS:
            raise LlaError(f"A search is one text of at most {MOST_CHARACTERS} characters.")
        typed = re.finditer(r'["“„«]([^"“”»]+)["“”»]?|[^\s"“”]+', re.sub(_APOSTROPHES, "'", query))
        texts = (each[1] or re.sub(r"(?<=[^\W\d_])[.,;:!?]+$", "", each[0]) for each in typed)
        return [self._term(text) for text in map(str.strip, texts) if _folded(text)]

    def _term(self, text: str) -> _Term:
        parts = pl.Series([text]).str.extract_all(f"{_WORD}|{_GAP}|.")[0]
        is_word = parts.str.contains(f"^{_LETTER}") & ~parts.str.contains(_UNSPACED)
        named = {part: self._words(part) for part in parts.filter(is_word)}
        pattern = "".join(
            _GAP if is_gap else _any_of({_folded(part), *self._forms(part, named.get(part, []))})
            for part, is_gap in zip(parts, parts.str.contains(f"^{_GAP}"), strict=True)
        )
        before, after = f"(?:^|{_BOUNDARY})" * is_word[0], f"(?:$|{_BOUNDARY})" * is_word[-1]
        words, alone = self._words(text), len(parts) == 1 and is_word[0] and "'" not in text
        forms = set(self._of(words)["folded"])
        return _Term(
            words,
            [word for each in named.values() for word in each],
            before + pattern + after,
            counted=alone and _folded(text) in forms,
            # A form that no idea has, such as "planted", stands for all those of its word.
            narrowed=0 < len(self._forms(text, words)) < len(forms),
        )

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

    def _forms(self, text: str, words: list[int]) -> set[str]:
        """Return those folded spellings of some words that a reader means by a text."""
        other, typed = self.tokens.preprocessor.languages[:1] != ("english",), _folded(text)
        return {form for form in self._of(words)["folded"] if other or is_same_word(typed, form)}

    def _of(self, words: list[int]) -> pl.DataFrame:
        return self._spellings.filter(np.isin(self._spellings["word"].to_numpy(), words))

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


def _any_of(texts: set[str]) -> str:
    return f"(?:{'|'.join(map(pl.escape_regex, sorted(texts)))})"
