"""Tell a theme's subject from its mood: a cheerful idea about disaster relief is cheerful."""

import numpy as np
import polars as pl

from lla.lenses.feeling.lexicon import DEGREE, DENIED, POLARITY, TURN
from lla.lenses.voices import Voices

# A word that fewer ideas hold names no subject, however small its theme.
_LEAST_IDEAS = 5
# A word judges when this share of its uses follow "very" or "is", as an adjective's do.
_PREDICATIVE = 0.1
_COPULAS = ("is", "are", "was", "were", "been", "be", "am", "feel", "felt", "not")
# How the English emotion words start that are also things to write about.
_TOPICAL = (
    *("trash", "garbage", "scam", "toxic", "anxiety", "depression", "loneliness", "grief", "pain"),
    *("abandoned", "isolated", "danger", "threat", "hazard", "terror", "panic"),
)


def names_subject(voices: Voices, hits: pl.DataFrame) -> pl.Series:
    """Mark the hits of `find_entries` whose word is a top word of a theme, and does not judge.

    A word judges if the lexicon gives it an emotion, or if people use it as an adjective.
    """
    analysis, category = voices.analysis, pl.col("category")
    tokens = analysis.crowd.parsed.tokens
    tops = analysis.themes["top_words"].explode().drop_nulls()
    top = np.append(tokens.spellings.is_in(tops.implode()).to_numpy(), False)
    at = hits["at"].fill_null(-1).to_numpy()
    word = np.maximum(tokens.entries["word"].to_numpy()[tokens.forms[at]], -1)
    single = (hits["at"] == hits["last"]).fill_null(False).to_numpy()
    degrees = hits.filter(category == DEGREE)["last"].drop_nulls().to_numpy()
    before = tokens.entries["spelling"].is_in(_COPULAS).to_numpy()[tokens.forms[at - 1]]
    first = at == tokens.offsets[hits["row"].to_numpy()]
    topical = pl.col("word").str.contains(f"^({'|'.join(_TOPICAL)})")
    feeling = ~category.is_in([POLARITY, DENIED, DEGREE, TURN]) & ~topical
    uses = hits.with_columns(
        stem=np.where(single, word, -1), predicative=(before | np.isin(at - 1, degrees)) & ~first
    )
    judges = (feeling.any() | (pl.col("predicative").mean() >= _PREDICATIVE)).over("stem", "word")
    common = pl.col("row").n_unique().over("stem") >= _LEAST_IDEAS
    named = pl.Series(top[uses["stem"].to_numpy()])
    toned = ~category.is_in([DENIED, DEGREE, TURN]) & (pl.col("weight") != 0)
    return uses.select(named & toned & common & ~judges).to_series()
