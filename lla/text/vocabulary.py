"""Give each distinct spelling its role and, if it is a content word, its stem."""

import polars as pl
import Stemmer

from lla.text.cleaning import normalize
from lla.text.forms import BREAK, JOINERS
from lla.text.lexicon import lexicon_of
from lla.text.reading import Reading
from lla.text.scripts import UNSPACED

# Roles. Where an array holds word ids, these stand for the forms that have none.
CONTENT, FUNCTION, NEGATION, CLAUSE_END = 0, -1, -2, -3

# Writers of these often leave accents out, and seldom tell two nouns apart by one.
_ACCENTS_OPTIONAL = {"english", "spanish", "catalan", "french", "portuguese", "italian", "greek"}
# Another language's function word is one here too, unless it is a third as common here as there.
_QUOTED = 3
# No word is longer. Hashes, keys and mashed keyboards are.
_LONGEST_WORD = 48


def read_spellings(entries: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """Add ``bare``, ``role`` and ``stem`` to a table of ``spelling``, ``language`` and ``uses``.

    ``bare`` is the spelling without its clitics: "escola" for "l'escola".
    """
    entries = entries.with_columns(bare=_bare(pl.col("spelling"), reading.languages))
    entries = entries.with_columns(role=_role(reading).cast(pl.Int8))
    # One stemmer for a spelling, so that a word that two languages share stays one word.
    language = pl.col("language")
    if len(reading.languages) > 1:
        language = language.sort_by(-pl.col("uses"), "language").first().over("bare")
    stems = stem_words(entries["bare"], entries.select(language).to_series(), reading)
    entries = entries.with_columns(stem=pl.when(pl.col("role") == CONTENT).then(stems))
    return _apply_user_words(entries, reading)


def stem_words(words: pl.Series, languages: pl.Series, reading: Reading) -> pl.Series:
    """Stem each word by the rules of its language, given as an index into the reading's."""
    if reading.stemmer is not None:
        return pl.Series([str(reading.stemmer(word)) or word for word in words], dtype=pl.String)
    stems = words.str.replace_all("[-.·]", "")
    for index, language in enumerate(reading.languages):
        rows = (languages == index).arg_true()
        chosen = stems.gather(rows)
        if language in Stemmer.algorithms():
            stemmed = Stemmer.Stemmer(language, 0).stemWords(chosen.to_list())
            chosen = pl.Series(stemmed, dtype=pl.String).replace("", None).fill_null(chosen)
        if language in _ACCENTS_OPTIONAL:
            chosen = chosen.str.normalize("NFD").str.replace_all(r"[\u0300-\u0302\u0308]", "")
        stems = stems.scatter(rows, chosen)
    return stems


def _bare(spelling: pl.Expr, languages: tuple[str, ...]) -> pl.Expr:
    lexicons = [lexicon_of(language) for language in languages]
    if elisions := "|".join(each for lexicon in lexicons for each in lexicon.elisions):
        spelling = spelling.str.replace(f"^(?:(?:{elisions})')+", "")
    clitics = "|".join(each for lexicon in lexicons for each in lexicon.clitics)
    if "turkish" in languages:
        clitics = ".+"
    if clitics:
        spelling = spelling.str.replace(f"'(?:{clitics})$", "")
    if suffixes := [each for lexicon in lexicons for each in lexicon.suffixes]:
        # A suffix of one syllable could be the end of a noun of two, so it needs a longer stem.
        long = "|".join(each for each in suffixes if len(each) > 1)
        short = "|".join(each for each in suffixes if len(each) == 1)
        spelling = spelling.str.replace(
            f"^(?:(.{{2,}}?)(?:{long}|{short})|(.)(?:{long}|[을를]))$", "$1$2"
        )
    return spelling


def _role(reading: Reading) -> pl.Expr:
    spelling, bare = pl.col("spelling"), pl.col("bare").str.replace_all(".", "", literal=True)
    function, negation = pl.lit(False), pl.lit(False)
    for index, language in enumerate(reading.languages):
        lexicon, own = lexicon_of(language), pl.col("language") == index
        listed = [
            spelling.is_in(words) | bare.is_in(words) if words else pl.lit(False)
            for words in (lexicon.function, lexicon.negations)
        ]
        function |= listed[0] & own
        negation |= listed[1] & own
        if len(reading.languages) > 1:
            rate = pl.col("uses") / pl.col("uses").sum().over("language")
            function |= (listed[0] | listed[1]) & (
                (rate * own).max().over("spelling") > _QUOTED * rate
            )
    wordless = (
        ~bare.str.contains(r"\p{L}")
        | (bare.str.len_chars() > _LONGEST_WORD)
        | bare.str.contains(rf"^[\p{{L}}--{UNSPACED}--\p{{Hangul}}]$|^\p{{Hiragana}}$")
    )
    return (
        pl.when(spelling == BREAK)
        .then(CLAUSE_END)
        .when(negation)
        .then(NEGATION)
        .when(function | wordless | spelling.is_in(JOINERS))
        .then(FUNCTION)
        .otherwise(CONTENT)
    )


def _apply_user_words(entries: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """Drop the user's stop words and join their synonyms, in every inflection."""
    swaps = {old: new for old, new in reading.synonyms.items() if " " not in old + new}
    if not swaps and not reading.stop_words:
        return entries
    words = [*reading.stop_words, *swaps, *swaps.values()]
    typed = normalize(pl.Series(words, dtype=pl.String))
    in_main_language = stem_words(typed, pl.zeros(len(typed), pl.Int8, eager=True), reading)
    written = dict(entries.filter(pl.col("bare").is_in(typed.to_list()))["bare", "stem"].rows())
    stem = {
        word: written.get(bare) or fallback
        for word, bare, fallback in zip(words, typed, in_main_language, strict=True)
    }
    joined = pl.col("stem").replace({stem[old]: stem[new] for old, new in swaps.items()})
    dropped = pl.col("stem").is_in([stem[word] for word in reading.stop_words]).fill_null(False)
    return entries.with_columns(
        role=pl.when(dropped).then(FUNCTION).otherwise("role").cast(pl.Int8),
        stem=pl.when(~dropped).then(joined),
    )
