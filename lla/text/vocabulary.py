"""The vocabulary: each distinct spelling's role, its stem and its word id.

A spelling is a content word, a function word, a negation or a clause's end. Content words are
stemmed by Snowball (Porter 2001), with a few rules around it for what it misses. A frozen
`Preprocessor` gives new texts the ids of the corpus that it was fitted on.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
import Stemmer
from scipy.sparse import csr_array

from lla.arrays import CACHED_ROWS, Hashes, Ints, gather, offsets_of, rows_of, slices
from lla.errors import LlaError
from lla.hashing import hash_strings
from lla.text.clean import beyond_ascii, normalize, rewrite
from lla.text.forms import BREAK, JOINERS, UNSPACED, Tokenizer, encode
from lla.text.lexicon import entries_of, lexicon_of
from lla.vectors.embeddings import Embeddings

StemFunction = Callable[[str], str]
Synonyms = Mapping[str, str | Iterable[str]]


# Writers of these often leave accents out, and seldom tell two nouns apart by one.
_ACCENTS_OPTIONAL = {"english", "spanish", "catalan", "french", "portuguese", "italian", "greek"}
# Patterns and their replacements, before Snowball runs.
_BEFORE = {
    # "And the" is written onto a noun, and the article keeps Snowball from taking it for a verb.
    "arabic": [("^[وف]?(?:بال|كال|لل|ال)(..)", "ال$1"), ("^([سفينتأ]..+(?:ات|ة))$", "ال$1")],
    # Plurals that change the spelling: biblioteques, places, gossos; and arbre beside arbres.
    "catalan": [
        ("ques$", "ca"),
        ("gues$", "ga"),
        ("ces$", "ça"),
        ("ús$", "us"),
        ("(..+?)s?sos$", "${1}s"),
        ("([bcdgpt]re)$", "${1}s"),
    ],
    # Julkinen and julkisen, liikenne and liikenteen.
    "finnish": [("(..)nen$", "${1}sen"), ("(...)nne$", "${1}nteen")],
    # The dot below a letter is optional, and the two nasal signs stand for each other.
    "hindi": [("\u093c", ""), ("\u0901", "\u0902")],
    # The hiragana after a kanji are its inflection.
    "japanese": [(r"(\p{Han})\p{Hiragana}+$", "$1")],
}
_AFTER = {
    # The vowel of парковок is not in парковка.
    "russian": [("(..[^аеиоуыэюя])[ео]к$", "${1}к")],
    # The capital of a foreign word, as in WIFI, is lowered to a dotless i.
    "turkish": [("ı", "i")],
}


# Roles. Where an array holds word ids, these stand for the forms that have none.
CONTENT, FUNCTION, NEGATION, CLAUSE_END = 0, -1, -2, -3
# This ends the spelling of a function word that is a whole answer, and so a content word.
STANCE = "!"

# Another language's function word is one here too, unless it is a third as common here as there.
_QUOTED = 3
# No word is longer. Hashes, keys and mashed keyboards are, and so is a stray Chinese sentence,
# which stays one word.
_LONGEST_WORD = 48


@dataclass(frozen=True, eq=False)
class Words:
    """The ideas' content words in reading order: idea i is ``ids[offsets[i]:offsets[i + 1]]``.

    Ids run below ``size`` and follow the alphabetical order of the stems. ``languages`` holds
    each idea's index into the corpus's languages. ``stems`` name the ids, where they are known.
    ``embeddings`` go with the ideas, for the themes alone.

    >>> words = Words(np.array([1, 0, 1, 2]), np.array([0, 3, 4]), 3, np.zeros(2, np.int8))
    >>> words.counts.toarray().tolist()
    [[1.0, 2.0, 0.0], [0.0, 0.0, 1.0]]
    >>> words.take(np.array([1])).ids.tolist()
    [2]
    """

    ids: Ints
    offsets: Ints
    size: int
    languages: Ints
    stems: pl.Series | None = None
    embeddings: Embeddings | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def rows(self) -> Ints:
        """The idea that each entry of ``ids`` belongs to."""
        return rows_of(self.offsets)

    @cached_property
    def counts(self) -> csr_array:
        """How often each idea (row) uses each word (column)."""
        ones = np.ones(len(self.ids), np.float32)
        counts = csr_array(
            (ones, self.ids.astype(np.int32), self.offsets.astype(np.int32)),
            shape=(len(self), self.size),
        )
        counts.sum_duplicates()
        return counts

    def below(self, size: int) -> "Words":
        """Return the ideas with only the first ``size`` words of the vocabulary."""
        if size == self.size:
            return self
        kept = np.flatnonzero(self.ids < size)
        return Words(self.ids[kept], np.searchsorted(kept, self.offsets), size, self.languages)

    def take(self, rows: Ints) -> "Words":
        """Return the chosen ideas, in the order given, over the same vocabulary."""
        runs = slices(len(rows), CACHED_ROWS)
        ids = np.concatenate([self.ids[gather(self.offsets, rows[run])[0]] for run in runs])
        offsets = offsets_of(self.offsets[1:][rows] - self.offsets[rows])
        embeddings = self.embeddings and self.embeddings.take(rows)
        return Words(ids, offsets, self.size, self.languages[rows], self.stems, embeddings)


@dataclass(frozen=True)
class Preprocessor:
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

    @property
    def labels(self) -> list[str]:
        """A form's labels, which are among ``shared`` only as they were written."""
        return [written for words, written in self.shared if not words]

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


def annotate_spellings(entries: pl.DataFrame, preprocessor: Preprocessor) -> pl.DataFrame:
    """Add ``bare``, ``role`` and ``stem`` to a table of ``spelling``, ``language`` and ``uses``.

    ``bare`` is the spelling without its clitics: "escola" for "l'escola".
    """
    entries = entries.with_columns(bare=_bare(entries["spelling"], preprocessor))
    if len(preprocessor.languages) > 1:
        entries = entries.with_columns(rate=pl.col("uses") / pl.col("uses").sum().over("language"))
    entries = entries.with_columns(role=_role(preprocessor).cast(pl.Int8))
    languages = entries["language"]
    if len(preprocessor.languages) > 1 and preprocessor.known is None:
        # One stemmer for a spelling, so that a word that two languages share stays one word.
        commonest = pl.col("language").sort_by(-pl.col("uses"), "language").first().over("bare")
        languages = entries.select(commonest).to_series()
    stems = entries["bare"].clear(len(entries)).alias("stem")
    lower = entries["bare"].str.to_lowercase()
    for index, language in enumerate(preprocessor.languages):
        rows = ((languages == index) & (entries["role"] == CONTENT)).arg_true()
        stems.scatter(rows, stem_words(lower.gather(rows), language, preprocessor))
    # A stemmer would take the letter of "option a" for an ending, and 1.5 for 15.
    options = [each + STANCE for each in preprocessor.stances if re.search("[ 0-9]", each)]
    if options:
        stems = entries["bare"].zip_with(entries["spelling"].is_in(options), stems).alias("stem")
    return _apply_user_words(entries.with_columns(stems), preprocessor)


def number_words(entries: pl.DataFrame, preprocessor: Preprocessor) -> tuple[Ints, pl.Series]:
    """Return each entry's word or role, and the stems. Known words keep their ids."""
    if preprocessor.known is None:
        word, stems = encode(entries["stem"])
        return np.where(word >= 0, word, entries["role"].to_numpy()), stems
    old = _known_words(entries, preprocessor.known)
    if not old.has_nulls():
        return old.to_numpy(writable=True), preprocessor.stems
    rows = preprocessor.stems.is_in(entries["stem"].implode()).arg_true()
    by_stem = entries["stem"].replace_strict(
        preprocessor.stems.gather(rows), rows, default=None, return_dtype=pl.Int32
    )
    old = old.fill_null(by_stem)
    new, stems = encode(entries["stem"].set(old.is_not_null(), None))
    fresh = np.where(new >= 0, new + len(preprocessor.stems), entries["role"].to_numpy())
    word = old.fill_null(pl.Series(fresh, dtype=pl.Int32)).to_numpy(writable=True)
    return word, pl.concat([preprocessor.stems, stems])


def stem_words(words: pl.Series, language: str, preprocessor: Preprocessor) -> pl.Series:
    """Stem words by the user's stemmer, or else by the rules of a language.

    >>> stem_words(pl.Series(["cities", "e-bikes", "buses"]), "english", Preprocessor()).to_list()
    ['citi', 'ebik', 'bus']
    """
    if preprocessor.stemmer is not None:
        return pl.Series(
            [str(preprocessor.stemmer(word) or word) for word in words], dtype=pl.String
        )
    lexicon = lexicon_of(language)
    stems = plain = words.str.replace_all("[-.·]", "")
    if irregular := dict(entry.split("=") for entry in lexicon.irregular):
        stems = rewrite(stems, stems.is_in(list(irregular)), lambda some: some.replace(irregular))
    stems = _replaced(stems, _BEFORE.get(language, []))
    if language in Stemmer.algorithms():
        stemmed = Stemmer.Stemmer(language, 0).stemWords(stems.to_list())
        found = pl.Series(stemmed, dtype=pl.String)
        stems = found.zip_with(found != "", stems)
    if language in _ACCENTS_OPTIONAL:
        stems = rewrite(stems, beyond_ascii(stems), _without_accents)
    if apart := dict(entry.split("=") for entry in lexicon.apart):
        rows = plain.is_in(list(apart)).arg_true()
        stems = stems.scatter(rows, plain.gather(rows).replace(apart))
    return _replaced(stems, _AFTER.get(language, []))


def _replaced(words: pl.Series, rules: list[tuple[str, str]]) -> pl.Series:
    for pattern, replacement in rules:
        words = words.str.replace_all(pattern, replacement)
    return words


def _without_accents(words: pl.Series) -> pl.Series:
    return (
        words.str.normalize("NFD")
        .str.replace_all(r"[\u0300-\u0302\u0308]", "")
        .str.normalize("NFC")
    )


def _bare(spellings: pl.Series, preprocessor: Preprocessor) -> pl.Series:
    languages = preprocessor.languages
    edges = [f"{STANCE}$"] if preprocessor.stances else []
    if elisions := "|".join(entries_of(languages, "elisions")):
        edges.append(f"^(?:(?:{elisions})')+")
    if clitics := ".+" if "turkish" in languages else "|".join(entries_of(languages, "clitics")):
        edges.append(f"'(?:{clitics})$")
    for edge in edges:
        spellings = spellings.str.replace(edge, "")
    if not (suffixes := entries_of(languages, "suffixes")):
        return spellings
    # A suffix of one syllable could be the end of a noun of two, so it needs a longer stem.
    long = "|".join(each for each in suffixes if len(each) > 1)
    short = "|".join(each for each in suffixes if len(each) == 1)
    bare = spellings.str.replace(f"^(?:(.{{2,}}?)(?:{long}|{short})|(.)(?:{long}|[을를]))$", "$1$2")
    # 어린이 only looks as if it ended in a particle, which shows when a real one follows it.
    nouns = (
        bare.filter(spellings.str.contains("[가를]$"))
        if preprocessor.known is None
        else preprocessor.stems
    )
    return spellings.zip_with(spellings.is_in(nouns.implode()), bare)


def _role(preprocessor: Preprocessor) -> pl.Expr:
    spelling, bare = pl.col("spelling"), pl.col("bare").str.replace_all(".", "", literal=True)
    function, negation = pl.lit(False), pl.lit(False)
    for index, language in enumerate(preprocessor.languages):
        lexicon, own = lexicon_of(language), pl.col("language") == index
        listed = [
            spelling.is_in(words) | bare.is_in(words) if words else pl.lit(False)
            for words in (lexicon.function, lexicon.negations)
        ]
        function |= listed[0] & own
        negation |= listed[1] & own
        if endings := "|".join(lexicon.negative_endings):
            negation |= spelling.str.contains(f"..(?:{endings})$") & own
        if len(preprocessor.languages) > 1 and preprocessor.known is not None:
            # The other new texts must not change how one is read, so their counts play no part.
            function |= listed[0] | listed[1]
        elif len(preprocessor.languages) > 1:
            rate = pl.col("rate")
            function |= (listed[0] | listed[1]) & (
                (rate * own).max().over("spelling") > _QUOTED * rate
            )
    wordless = (
        ~bare.str.contains(r"\p{L}")
        | ((bare.str.len_chars() > _LONGEST_WORD) & ~bare.str.contains(r"[\u3040-\u9fff]"))
        | bare.str.contains(rf"^[\p{{L}}--{UNSPACED}--\p{{Hangul}}]$|^\p{{Hiragana}}$")
    )
    return (
        pl.when(spelling == BREAK)
        .then(CLAUSE_END)
        .when(spelling.is_in([word + STANCE for word in preprocessor.stances] or [BREAK]))
        .then(CONTENT)
        .when(negation)
        .then(NEGATION)
        .when(function | wordless | spelling.is_in(JOINERS))
        .then(FUNCTION)
        .otherwise(CONTENT)
    )


def _apply_user_words(entries: pl.DataFrame, preprocessor: Preprocessor) -> pl.DataFrame:
    """Drop the user's stop words and join their synonyms, in every inflection."""
    swaps = {old: new for old, new in preprocessor.synonyms.items() if " " not in old + new}
    if not swaps and not preprocessor.stop_words:
        return entries
    words = [*preprocessor.stop_words, *swaps, *swaps.values()]
    typed = _bare(normalize(pl.Series(words, dtype=pl.String)), preprocessor)
    # A word's language is not given, so it stands for its stem in each. The main one is first.
    by_language = [stem_words(typed, language, preprocessor) for language in preprocessor.languages]
    stems = dict(zip(words, zip(*by_language, strict=True), strict=True))
    standard = {
        stem: stems[new][0] for old, new in swaps.items() for stem in (*stems[new], *stems[old])
    }
    unwanted = [
        standard.get(stem, stem) for word in preprocessor.stop_words for stem in stems[word]
    ]
    joined = pl.col("stem").replace(standard)
    dropped = joined.is_in(unwanted).fill_null(False) if unwanted else pl.lit(False)
    return entries.with_columns(
        role=pl.when(dropped).then(FUNCTION).otherwise("role").cast(pl.Int8),
        stem=pl.when(~dropped).then(joined),
    )


def _known_words(entries: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
    """Return the word that each entry was before: in its own language, or else in any other."""
    known = known.filter(known["spelling"].is_in(entries["spelling"].implode()))
    own = entries.join(known, ["spelling", "language"], "left", maintain_order="left")["word"]
    if not own.has_nulls():
        return own
    words = known.filter(known["word"] >= 0).unique("spelling", keep="first", maintain_order=True)
    other = entries["spelling"].replace_strict(
        words["spelling"], words["word"], default=None, return_dtype=pl.Int32
    )
    return own.fill_null(other.set(entries["role"] != CONTENT, None))


def first_rows(words: Words, ideas: int, uses: int) -> Words:
    """Return the first ideas: at most ``ideas``, and no more once they hold ``uses`` words."""
    end = min(ideas, int(np.searchsorted(words.offsets, uses)))
    if end >= len(words):
        return words
    offsets = words.offsets[: end + 1]
    embeddings = words.embeddings and words.embeddings.take(slice(end))
    first = Words(
        words.ids[: offsets[-1]],
        offsets,
        words.size,
        words.languages[:end],
        words.stems,
        embeddings,
    )
    if "counts" in vars(words):
        vars(first)["counts"] = words.counts[:end]
    return first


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


def word_versions(preprocessor: Preprocessor) -> tuple[tuple[str, str], ...]:
    """Return the installed version of each library that cuts or stems a preprocessor's words."""
    needed = {
        "PyStemmer": preprocessor.stemmer is None,
        "rjieba": preprocessor.tokenizer is None and "chinese" in preprocessor.languages,
        "janome": preprocessor.tokenizer is None and "japanese" in preprocessor.languages,
    }
    return tuple((name, _installed(name)) for name, used in needed.items() if used)


def version_warning(preprocessor: Preprocessor) -> str | None:
    """Say so if the installed libraries may not read new texts as a saved preprocessor's did."""
    made = [
        f"{name}=={version}"
        for name, version in preprocessor.versions
        if _installed(name) not in (version, "")
    ]
    if made:
        cause = f"This analysis was made with {' and '.join(made)}, which is not what is installed"
    elif not preprocessor.versions and _stems_differ(preprocessor):
        cause = "This analysis was made with a version of PyStemmer that stems differently"
    else:
        return None
    return f"{cause}, so new texts may score differently. Install that, or run lla analyze again."


@cache
def _installed(name: str) -> str:
    """Return a library's version, or "" if it is missing."""
    from importlib.metadata import distributions

    return next((found.version for found in distributions(name=name)), "")


def _stems_differ(preprocessor: Preprocessor) -> bool:
    """Judge a preprocessor with no versions: is there a stem that none of its spellings gives?"""
    if preprocessor.known is None or preprocessor.stemmer or "korean" in preprocessor.languages:
        return False
    word = pl.col("word")
    plain = preprocessor.known.filter(word >= 0).filter(
        ((pl.col("language") >= 0) & pl.col("spelling").str.contains(r"^\w+$")).all().over(word)
    )
    stems = preprocessor.stems.gather(plain["word"])
    standard = pl.Series(list(preprocessor.synonyms.values()), dtype=pl.String)
    same = pl.repeat(False, len(plain), eager=True)
    for language in preprocessor.languages:
        same |= stem_words(plain["spelling"], language, preprocessor) == stems
        same |= stems.is_in(stem_words(standard, language, preprocessor).implode())
    return plain["word"].filter(same).n_unique() < plain["word"].n_unique()
