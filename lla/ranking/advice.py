"""What a jury gets back: the words that count for and against, and the ideas to judge next."""

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.ranking.candidates import candidates_of, describe
from lla.ranking.training import Training
from lla.text.ragged import Flags
from lla.text.vectors import with_values, word_vectors

_WORDS_A_SIDE = 20
# What fewer judged ideas hold is a fact about those ideas, not about the word.
_FEWEST_IDEAS = 3
_SUGGESTIONS = 20
# Suggestions come from this many of the highest-ranked unjudged ideas.
_CONTENDERS = 200


def telling_words(analysis: Analysis, training: Training) -> pl.DataFrame:
    """Return the words with the most weight each way: Σ pull·tf-idf over the judged ideas.

    A word is listed only if the ideas that hold it were also judged that way on average.
    """
    parsed, sample = analysis.crowd.parsed, training.sample
    counts = parsed.words.counts[sample.rows]
    held = with_values(counts, np.ones(counts.nnz)).T
    ideas = held @ np.ones(len(sample))
    table = pl.DataFrame(
        {
            "word": parsed.tokens.spellings,
            "weight": (word_vectors(counts, analysis.crowd.idf).T @ training.pull).round(6),
            "ideas": ideas.astype(np.int64),
            "judgement": (held @ training.target / np.maximum(ideas, 1)).round(6),
        }
    )
    weight = pl.col("weight")
    side = pl.when(weight > 0).then(pl.lit("for")).otherwise(pl.lit("against"))
    return (
        table.filter(pl.col("ideas") >= _FEWEST_IDEAS, weight * pl.col("judgement") > 0)
        .select("word", side.alias("counts"), pl.exclude("word"))
        .sort(weight < 0, -weight.abs(), "word")
        .filter(pl.int_range(pl.len()).over("counts") < _WORDS_A_SIDE)
    )


def judge_next(analysis: Analysis, training: Training, judged: Flags) -> pl.DataFrame:
    """Choose unjudged ideas that rank high and are unlike the judged ones, and each other.

    Each pick has the highest percentile·(1 − cosine to the nearest judged or picked idea).
    """
    crowd, all_ideas = analysis.crowd, candidates_of(analysis, without=judged)
    best = np.argsort(-all_ideas.standing, kind="stable")[:_CONTENDERS]
    rows, standing = all_ideas.rows[best], all_ideas.standing[best]
    vectors, seen = (
        word_vectors(crowd.parsed.words.counts[each], crowd.idf)
        for each in (rows, training.sample.rows)
    )
    likeness = (vectors @ seen.T).toarray().max(axis=1).round(6)
    nearest = likeness.copy()
    picks: list[int] = []
    for _ in range(min(_SUGGESTIONS, len(rows))):
        worth = standing * (1 - nearest)
        worth[picks] = -1
        picks.append(int(worth.argmax()))
        nearest = np.maximum(nearest, (vectors @ vectors[[picks[-1]]].toarray()[0]).round(6))
    table = describe(analysis, rows[picks]).select("id", "text", "rank")
    return table.with_columns(likeness=likeness[picks])
