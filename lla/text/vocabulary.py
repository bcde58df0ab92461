"""Give each distinct spelling its role and, if it is a content word, its stem."""

import polars as pl

from lla.text.cleaning import normalize
from lla.text.forms import BREAK, JOINERS
from lla.text.lexicon import entries_of, lexicon_of
from lla.text.reading import Reading
from lla.text.scripts import UNSPACED
from lla.text.stemming import stem_words

# Roles. Where an array holds word ids, these stand for the forms that have none.
CONTENT, FUNCTION, NEGATION, CLAUSE_END = 0, -1, -2, -3
# This ends the spelling of a function word that is a whole answer, and so a content word.
STANCE = "!"

# Another language's function word is one here too, unless it is a third as common here as there.
_QUOTED = 3
# No word is longer. Hashes, keys and mashed keyboards are, and so is a stray Chinese sentence,
# which stays one word.
_LONGEST_WORD = 48


def read_spellings(entries: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    """Add ``bare``, ``role`` and ``stem`` to a table of ``spelling``, ``language`` and ``uses``.

    ``bare`` is the spelling without its clitics: "escola" for "l'escola".
    """
    entries = entries.with_columns(bare=_bare(entries["spelling"], reading))
    if len(reading.languages) > 1:
        entries = entries.with_columns(rate=pl.col("uses") / pl.col("uses").sum().over("language"))
    entries = entries.with_columns(role=_role(reading).cast(pl.Int8))
    languages = entries["language"]
    if len(reading.languages) > 1 and reading.known is None:
        # One stemmer for a spelling, so that a word that two languages share stays one word.
        commonest = pl.col("language").sort_by(-pl.col("uses"), "language").first().over("bare")
        languages = entries.select(commonest).to_series()
    stems = entries["bare"].clear(len(entries)).alias("stem")
    lower = entries["bare"].str.to_lowercase()
    for index, language in enumerate(reading.languages):
        rows = ((languages == index) & (entries["role"] == CONTENT)).arg_true()
        stems.scatter(rows, stem_words(lower.gather(rows), language, reading))
    return _apply_user_words(entries.with_columns(stems), reading)


def _bare(spellings: pl.Series, reading: Reading) -> pl.Series:
    languages = reading.languages
    edges = [f"{STANCE}$"] if reading.stances else []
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
        bare.filter(spellings.str.contains("[가를]$")) if reading.known is None else reading.stems
    )
    return spellings.zip_with(spellings.is_in(nouns.implode()), bare)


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
        if endings := "|".join(lexicon.negative_endings):
            negation |= spelling.str.contains(f"..(?:{endings})$") & own
        if len(reading.languages) > 1 and reading.known is not None:
            # The other new texts must not change how one is read, so their counts play no part.
            function |= listed[0] | listed[1]
        elif len(reading.languages) > 1:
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
        .when(spelling.is_in([word + STANCE for word in reading.stances] or [BREAK]))
        .then(CONTENT)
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
    typed = _bare(normalize(pl.Series(words, dtype=pl.String)), reading)
    # A word's language is not given, so it stands for its stem in each. The main one is first.
    by_language = [stem_words(typed, language, reading) for language in reading.languages]
    stems = dict(zip(words, zip(*by_language, strict=True), strict=True))
    standard = {
        stem: stems[new][0] for old, new in swaps.items() for stem in (*stems[new], *stems[old])
    }
    unwanted = [standard.get(stem, stem) for word in reading.stop_words for stem in stems[word]]
    joined = pl.col("stem").replace(standard)
    dropped = joined.is_in(unwanted).fill_null(False) if unwanted else pl.lit(False)
    return entries.with_columns(
        role=pl.when(dropped).then(FUNCTION).otherwise("role").cast(pl.Int8),
        stem=pl.when(~dropped).then(joined),
    )
