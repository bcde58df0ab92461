"""The pairs that say best what one text is about."""

import numpy as np
import polars as pl

from lla.text.negation import find_clauses
from lla.text.pairs import extract_pairs
from lla.text.phrases import commonest_phrases
from lla.text.ragged import distinct
from lla.text.reading import Reading
from lla.text.tokens import tokenize
from lla.text.vectors import inverse_frequency

_LISTED = 3


def key_pairs(texts: pl.Series, reading: Reading | None = None) -> pl.Series:
    """Return up to three phrases for each text, with no word in two of them.

    A pair scores its uses in the text, times the geometric mean of its words' tf·idf there, times
    1 + ln(texts that hold it), which favours set phrases.

    >>> key_pairs(pl.Series(["Solar panels pay. Buy solar panels.", "Hm"])).to_list()
    [['solar panels'], []]
    """
    tokens = tokenize(texts, reading)
    clauses, words = find_clauses(tokens), tokens.words
    pairs = extract_pairs(tokens, clauses)
    idf = inverse_frequency(np.bincount(words.counts.indices, minlength=words.size), len(words))
    rows = words.rows.astype(np.int64)
    _, cell = distinct(rows * words.size + words.ids)
    weight = np.bincount(cell)[cell] * idf[words.ids]

    at = np.flatnonzero(pairs.starting >= 0)
    pair, gap = pairs.starting[at], tokens.positions[at + 1] - tokens.positions[at]
    _, group = distinct(rows[at] * len(pairs) + pair)
    settled = 1 + np.log(np.bincount(pairs.held.indices, minlength=len(pairs))[pair])
    uses = {
        "group": group,
        "row": rows[at],
        "first": words.ids[at],
        "second": words.ids[at + 1],
        "score": np.sqrt(weight[at] * weight[at + 1]) * settled / gap,
    }
    left = (
        pl.DataFrame(uses)
        .group_by("group")
        .agg(pl.col("row", "first", "second").first(), pl.col("score").sum())
        .sort("row", -pl.col("score"), "group")
    )
    picks = []
    for _ in range(_LISTED):
        picks.append(left.filter(pl.col("row").is_first_distinct()))
        ends = [pl.col("first"), pl.col("second")]
        left = left.filter(mine != best.first().over("row") for mine in ends for best in ends)
    chosen = pl.concat(picks)
    wanted, kept = np.sort(chosen["group"]), np.isin(group, chosen["group"])
    place = np.searchsorted(wanted, group[kept])
    phrases = commonest_phrases(tokens, clauses, at[kept], at[kept] + 1, place)
    chosen = chosen.with_columns(phrase=phrases.gather(np.searchsorted(wanted, chosen["group"])))
    lists = chosen.group_by("row").agg("phrase")
    every = pl.DataFrame({"row": np.arange(len(texts))})
    return every.join(lists, "row", "left", maintain_order="left")["phrase"].fill_null([])
