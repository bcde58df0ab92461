"""Each idea's polarity and emotion, from the lexicon's words in their context."""

from dataclasses import replace

import numpy as np
import polars as pl

from lla.lenses.feeling.lexicon import DEGREE, DENIED, POLARITY, TURN
from lla.text import Tokens, find_clauses
from lla.text.parsing import knowing
from lla.text.ragged import Flags, Ints, look_up
from lla.text.vocabulary import CLAUSE_END, CONTENT, NEGATION

NEUTRAL = "neutral"
# These are VADER's (Hutto and Gilbert, 2014): "not good" is milder than "bad"; what follows "but"
# outweighs what precedes it; a sum s becomes s / √(s² + 15); and under 0.05 is neutral.
_NEGATED = -0.74
_BEFORE_TURN, _AFTER_TURN = 0.5, 1.5
_SOFTENING = 15
_NEUTRAL_BELOW = 0.05
# A negation does not reach past these: "not bad but expensive".
_CONJUNCTIONS = ["but", "however", "because", "although", "though", "while", "if", "unless", "and"]
# Enough words to show why an idea got its tone.
_EVIDENCE = 5

_category, _weight = pl.col("category"), pl.col("weight")


def in_context(tokens: Tokens, hits: pl.DataFrame) -> pl.DataFrame:
    """Weigh the hits of `find_entries` by negation, degree and "but", and drop the weightless.

    A negation turns a polarity round, and cancels an emotion: "not happy" is no joy.
    """
    degrees, turns = (hits.filter(_category == kind).drop_nulls("at") for kind in (DEGREE, TURN))
    hits = hits.remove(_category.is_in([DEGREE, TURN]))
    at = hits["at"].fill_null(-1).to_numpy()
    degree = np.concatenate([degrees["weight"], [1]])[look_up(degrees["last"].to_numpy(), at - 1)]
    degree[at == tokens.offsets[hits["row"].to_numpy()]] = 1
    last_turn = turns.group_by("row").agg(turn=pl.col("at").max())
    negated, side = pl.col("negated"), pl.col("at") > pl.col("turn")
    turned = pl.when(side).then(_AFTER_TURN).when(~side).then(_BEFORE_TURN).otherwise(1)
    is_polarity = _category.is_in([POLARITY, DENIED])
    negation = (
        pl.when(is_polarity, negated)
        .then(_NEGATED)
        .when(negated | (_category == DENIED))
        .then(0)
        .otherwise(1)
    )
    return (
        hits.with_columns(negated=_negated(tokens, at, hits["last"].fill_null(-1).to_numpy()))
        .with_columns(weight=_weight * degree)
        .join(last_turn, "row", "left", maintain_order="left")
        .with_columns(
            weight=_weight * negation * turned, category=_category.replace(DENIED, POLARITY)
        )
        .filter(_weight != 0)
    )


def _negated(tokens: Tokens, at: Ints, last: Ints) -> Flags:
    """Say which hits a negation governs. Function words such as "like" can carry tone too."""
    # A negation inside an entry, as in "no problem", belongs to the entry and denies nothing.
    inside = np.zeros(len(tokens.forms) + 1, np.int32)
    np.add.at(inside, at[at >= 0], 1)
    np.add.at(inside, last[at >= 0] + 1, -1)
    covered = np.cumsum(inside[:-1]) > 0
    counted = covered.copy()
    counted[tokens.positions] = True
    positions = np.flatnonzero(counted).astype(np.int32)
    words = replace(tokens.words, offsets=np.searchsorted(positions, tokens.offsets))
    wider = replace(tokens, positions=positions, words=words)
    english = tokens.entries["language"] == (*tokens.reading.languages, "english").index("english")
    joins = (english & tokens.entries["spelling"].is_in(_CONJUNCTIONS)).to_numpy()[tokens.forms]
    roles = np.where(covered & (tokens.roles == NEGATION), CONTENT, tokens.roles)
    clauses = find_clauses(knowing(wider, roles=np.where(joins, CLAUSE_END, roles)))
    distance = np.concatenate([clauses.negation, [0]])[look_up(positions, at)]
    # English never denies a word from behind: "whether it is biased or not".
    return (distance < 0) | ((distance > 0) & ~english.to_numpy()[tokens.forms[at]])


def idea_tones(hits: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Return the ``polarity``, ``tone``, ``emotion`` and ``words`` of some rows.

    The emotion is the category with most weight; of equals, the one that the text names first.
    """
    total = pl.col("total").fill_null(0)
    polarity = pl.col("polarity")
    sums = hits.filter(_category == POLARITY).group_by("row").agg(total=_weight.sum().round(9))
    emotions = (
        hits.filter(_category != POLARITY)
        .group_by("row", emotion=_category, maintain_order=True)
        .agg(_weight.sum().round(9))
        .filter(_weight > 0, _weight == _weight.max().over("row"))
        .unique("row", keep="first")
    )
    shown = pl.when("negated").then("¬" + pl.col("word")).otherwise("word")
    words = (
        hits.select("row", "weight", words=shown)
        .sort("row", -_weight.abs(), maintain_order=True)
        .unique(["row", "words"], keep="first", maintain_order=True)
        .group_by("row")
        .agg(pl.col("words").head(_EVIDENCE))
    )
    table = pl.DataFrame({"row": rows})
    for part in (sums, emotions, words):
        table = table.join(part, "row", "left", maintain_order="left")
    return table.with_columns(polarity=total / (total**2 + _SOFTENING).sqrt()).select(
        polarity,
        tone=pl.when(polarity.abs() < _NEUTRAL_BELOW)
        .then(pl.lit(NEUTRAL))
        .when(polarity > 0)
        .then(pl.lit("positive"))
        .otherwise(pl.lit("negative")),
        emotion=pl.col("emotion").fill_null(NEUTRAL),
        words=pl.col("words").fill_null([]),
    )
