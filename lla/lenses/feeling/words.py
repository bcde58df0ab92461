"""Find a lexicon's entries in the texts: words, phrases, and emoji."""

import numpy as np
import polars as pl

from lla.text import Tokens
from lla.text.forms import BREAK, split_forms
from lla.text.ragged import rows_of
from lla.text.stemming import stem_words

_word = pl.col("word")
# An entry without a letter is a picture or a face, and so is ":d". The tokens have lost these.
_SYMBOL = r"^[^\p{L}]+$|^[:;=]"
_HITS = ("row", "at", "last", "word", "category", "weight")


def find_entries(tokens: Tokens, texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Return each use of an entry: its ``row``, ``word``, ``category`` and ``weight``.

    It covers the forms from ``at`` to ``last``, which are null for an emoji. A phrase takes the
    place of the words inside it.

    >>> from lla.lenses.feeling.lexicon import read_lexicon
    >>> from lla.text import tokenize
    >>> texts = pl.Series(["We are fed up with the delays", "They fed the ducks 👍"])
    >>> lexicon = read_lexicon({"fed up": -1, "delay": -1, "👍": 1})
    >>> find_entries(tokenize(texts), texts, lexicon).select("row", "word").rows()
    [(0, 'fed up'), (0, 'delays'), (1, '👍')]
    """
    is_symbol = _word.str.contains(_SYMBOL)
    written = lexicon.remove(is_symbol)
    forms = split_forms(written["word"], tokens.reading.languages, tokens.reading.tokenizer)
    parts = pl.DataFrame({"entry": rows_of(forms.offsets), "part": forms.spellings[forms.ids]})
    written = written.with_row_index("entry").join(
        parts.filter(pl.col("part") != BREAK).group_by("entry").agg(parts="part"), "entry"
    )
    is_phrase = pl.col("parts").list.len() > 1
    words = written.remove(is_phrase).with_columns(word=pl.col("parts").list.first())
    found = _words(tokens, words.sort("entry"))
    for _, phrases in written.filter(is_phrase).group_by(pl.col("parts").list.len()):
        found = pl.concat([found, _phrases(tokens, phrases)])
    found = _outermost(found, len(tokens.forms))
    row = np.searchsorted(tokens.offsets, found["at"].to_numpy(), "right") - 1
    hits = [found.with_columns(row=row), _symbols(texts, lexicon.filter(is_symbol))]
    return pl.concat([part.select(_HITS) for part in hits], how="vertical_relaxed").sort(
        "row", "at", "word", "category", nulls_last=True
    )


def _words(tokens: Tokens, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Match each spelling as it stands, or else, where the entry inflects, by its stem."""
    entries, reading = tokens.entries.with_row_index("form"), tokens.reading
    values = ["category", "weight"]
    matches = [
        entries.join(lexicon, left_on=side, right_on="word").select("form", *values)
        for side in ("spelling", "bare")
    ]
    inflecting, content = lexicon.filter("inflects"), entries.filter(_word >= 0)
    content = content.with_columns(stem=tokens.stems.gather(content["word"]))
    for language in reading.languages:
        stems = inflecting.with_columns(stem=stem_words(inflecting["word"], language, reading))
        stems = stems.group_by("stem", "category").agg(pl.col("weight").sort().mean())
        matches.append(content.join(stems, "stem").select("form", *values))
    matched = pl.concat(matches).unique(["form", "category"], keep="first", maintain_order=True)
    matched = matched.with_columns(word=entries["bare"].gather(matched["form"]))
    return _uses(tokens, matched["form"]).join(matched, "form").select("at", *_HITS[3:], last="at")


def _phrases(tokens: Tokens, phrases: pl.DataFrame) -> pl.DataFrame:
    """Match phrases of one length, part by part."""
    spellings, length = tokens.entries["spelling"], len(phrases["parts"][0])
    openers = spellings.is_in(phrases["parts"].list.first().implode()).arg_true()
    at = _uses(tokens, openers)["at"].to_numpy()
    at = at[at + length <= tokens.offsets[np.searchsorted(tokens.offsets, at, "right")]]
    runs = pl.DataFrame({str(step): spellings[tokens.forms[at + step]] for step in range(length)})
    runs = runs.select(key=pl.concat_str(pl.all(), separator=" ")).with_columns(at=at)
    keyed = phrases.with_columns(key=pl.col("parts").list.join(" "))
    return runs.join(keyed, "key").select("at", *_HITS[3:], last=pl.col("at") + length - 1)


def _uses(tokens: Tokens, forms: pl.Series) -> pl.DataFrame:
    wanted = np.zeros(len(tokens.entries), bool)
    wanted[forms.to_numpy()] = True
    at = np.flatnonzero(wanted[tokens.forms])
    return pl.DataFrame({"at": at, "form": tokens.forms[at].astype(np.uint32)})


def _outermost(found: pl.DataFrame, size: int) -> pl.DataFrame:
    """Drop the entries that lie inside a longer one."""
    at, last = found["at"].to_numpy(), found["last"].to_numpy()
    reach = np.full(size + 1, -1)
    np.maximum.at(reach, at + 1, last)
    reach = np.maximum.accumulate(reach)
    return found.filter((last > reach[at]) & (last == reach[at + 1]))


def _symbols(texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Match emoji anywhere, and typed faces where no letter or digit follows."""
    lexicon = lexicon.with_columns(_word.str.replace_all("\ufe0f", ""))
    symbols = sorted(set(lexicon["word"]) - {""}, key=lambda symbol: (-len(symbol), symbol))
    ends = [pl.escape_regex(s) + (r"(?-u:\b{end-half})" if s.isascii() else "") for s in symbols]
    pattern = f"(?i){'|'.join(ends)}" if ends else r"[^\s\S]"
    found = texts.str.extract_all(pattern).to_frame("word").with_row_index("row").explode("word")
    found = found.drop_nulls().with_columns(_word.str.to_lowercase()).join(lexicon, "word")
    return found.with_columns(at=pl.lit(None, pl.Int64), last=pl.lit(None, pl.Int64))
