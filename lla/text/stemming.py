"""Reduce words to stems: Snowball's, with a few rules around them for what they miss."""

from functools import cache

import polars as pl
import Stemmer

from lla.text.cleaning import beyond_ascii, rewrite
from lla.text.lexicon import lexicon_of
from lla.text.reading import Reading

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


def stem_words(words: pl.Series, language: str, reading: Reading) -> pl.Series:
    """Stem words by the user's stemmer, or else by the rules of a language.

    >>> stem_words(pl.Series(["libraries", "e-bikes", "buses"]), "english", Reading()).to_list()
    ['librari', 'ebik', 'bus']
    """
    if reading.stemmer is not None:
        return pl.Series([str(reading.stemmer(word) or word) for word in words], dtype=pl.String)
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


def word_versions(reading: Reading) -> tuple[tuple[str, str], ...]:
    """Return the installed version of each library that cuts or stems a reading's words."""
    needed = {
        "PyStemmer": reading.stemmer is None,
        "rjieba": reading.tokenizer is None and "chinese" in reading.languages,
        "janome": reading.tokenizer is None and "japanese" in reading.languages,
    }
    return tuple((name, _installed(name)) for name, used in needed.items() if used)


def version_warning(reading: Reading) -> str | None:
    """Say so if the installed libraries may not read new texts as a saved reading's did."""
    made = [
        f"{name}=={version}" for name, version in reading.versions if version != _installed(name)
    ]
    if made:
        cause = f"This analysis was made with {' and '.join(made)}, which is not what is installed"
    elif not reading.versions and _stems_differ(reading):
        cause = "This analysis was made with a version of PyStemmer that stems differently"
    else:
        return None
    return f"{cause}, so new texts may score differently. Install that, or run lla analyze again."


@cache
def _installed(name: str) -> str:
    from importlib.metadata import version

    return version(name)


def _stems_differ(reading: Reading) -> bool:
    """Judge a reading with no versions: is there a stem that none of its spellings gives?"""
    if reading.known is None or reading.stemmer or "korean" in reading.languages:
        return False
    word = pl.col("word")
    plain = reading.known.filter(word >= 0).filter(
        ((pl.col("language") >= 0) & pl.col("spelling").str.contains(r"^\w+$")).all().over(word)
    )
    stems = reading.stems.gather(plain["word"])
    standard = pl.Series(list(reading.synonyms.values()), dtype=pl.String)
    same = pl.repeat(False, len(plain), eager=True)
    for language in reading.languages:
        same |= stem_words(plain["spelling"], language, reading) == stems
        same |= stems.is_in(stem_words(standard, language, reading).implode())
    return plain["word"].filter(same).n_unique() < plain["word"].n_unique()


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
