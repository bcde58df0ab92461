"""Tone lexicons: ours for English, or a user's own in any language."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io import as_numbers, read_table
from lla.io.cells import as_text, text_series
from lla.io.messages import about, listed, quoted
from lla.io.names import match_column

# Categories that are no emotion. `DENIED` is a polarity that counts only under a negation.
POLARITY, DENIED, DEGREE, TURN = "polarity", "denied", "degree", "turn"
SIGNS = {"positive": 1.0, "negative": -1.0}
# A user's polarities are scaled to this mean size, which is near that of VADER's.
_USUAL_WEIGHT = 1.5
_SCHEMA = {"word": pl.String, "category": pl.String, "weight": pl.Float64}

_word, _category, _weight = pl.col("word"), pl.col("category"), pl.col("weight")


@cache
def english_lexicon() -> pl.DataFrame:
    """Return ``word``, ``category``, ``weight`` and ``inflects``: ours first, then VADER's.

    Hutto and Gilbert (2014) had people rate VADER's words from −4 to 4.

    >>> english_lexicon().filter(word="awful")["category"].to_list()
    ['polarity', 'disgust']
    """
    text = (files("lla.lenses.feeling") / "english_tone.txt").read_text("utf-8")
    parts = re.split(r"\n\[(\w+) (.+)\]\n", re.sub(r"(?m)^#.*", "", text))
    rows = [
        (word, category, float(weight))
        for category, weight, words in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
        for word in words.split()
    ]
    rated = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    cells = (line.split("\t") for line in rated)
    # Its emoticons and codes, such as "143" and "d8", are more often something else.
    rows += [(c[0], POLARITY, float(c[1])) for c in cells if re.fullmatch("[a-z]{3,}", c[0])]
    return (
        pl.DataFrame(rows, _SCHEMA, orient="row")
        .unique(["word", "category"], keep="first", maintain_order=True)
        .with_columns(inflects=~_category.is_in([POLARITY, DENIED, DEGREE, TURN]))
    )


def read_lexicon(source: Any) -> pl.DataFrame:
    """Read a file or frame of word, category and weight, or a dict from word to either.

    The categories "positive" and "negative" give polarity, and so does a signed weight with no
    category. Any other category is an emotion.

    >>> read_lexicon({"gut": 1, "Wut": "anger"}).select("word", "category", "weight").rows()
    [('gut', 'polarity', 1.5), ('wut', 'anger', 1.0)]
    """
    with about("The tone lexicon"):
        table = _columns(source).filter(_word != "")
        if table.is_empty():
            raise LlaError("It has no words. Give one a row, under the heading 'word'.")
        if len(bare := table.filter(_category.is_null(), _weight.is_null())):
            raise LlaError(f"{quoted(bare['word'][0])} needs a category or a weight. Give it one.")
    sign = _category.replace_strict(SIGNS, default=None)
    is_polarity = _category == POLARITY
    size = _weight.abs().filter(is_polarity & (_weight != 0)).mean().fill_null(1)
    return (
        table.with_columns(_weight.fill_null(1), _category.fill_null(POLARITY))
        .with_columns(
            weight=(sign * _weight.abs()).fill_null(_weight),
            category=pl.when(sign.is_null()).then(_category).otherwise(pl.lit(POLARITY)),
        )
        .group_by("word", "category")
        .agg(_weight.mean())
        .sort("word", "category")
        .with_columns(
            weight=pl.when(is_polarity).then(_weight * _USUAL_WEIGHT / size).otherwise(_weight),
            inflects=True,
        )
    )


def _columns(source: Any) -> pl.DataFrame:
    if isinstance(source, Mapping) and all(
        isinstance(v, str | float | int) for v in source.values()
    ):
        values = list(source.values())
        table = pl.DataFrame(
            [
                text_series("word", list(source)),
                text_series("category", [v if isinstance(v, str) else None for v in values]),
                text_series("weight", [None if isinstance(v, str) else v for v in values]),
            ]
        )
    else:
        table = read_table(source)
    word, category, weight = (match_column(table.columns, name) for name in _SCHEMA)
    if word is None or not (category or weight):
        raise LlaError(
            f"Its columns are {listed(table.columns)}. "
            "Head them 'word', and 'category' or 'weight' or both."
        )
    nothing = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    cells = {
        "word": as_text(table[word]),
        "category": as_text(table[category]) if category else nothing,
        "weight": as_numbers(table[weight] if weight else nothing),
    }
    plain = pl.col("word", "category").str.strip_chars().str.to_lowercase()
    return pl.DataFrame(cells).with_columns(plain).with_columns(_category.replace("", None))
