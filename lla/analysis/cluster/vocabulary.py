"""One vocabulary for all parts, the same as if they had been read together."""

from dataclasses import replace
from functools import partial

import polars as pl
from dask.delayed import Delayed

from lla.analysis.cluster.parts import combine, each, fetch
from lla.text import Reading, Tokens, tokenize
from lla.text.spelling import doubtful_spellings
from lla.text.tokens import SPLIT_DIFFERENTLY, count_spellings, holding, sample_texts
from lla.text.vocabulary import read_spellings


def shared_vocabulary(texts: list[Delayed], reading: Reading) -> Tokens:
    """Return the tokens of a few texts, with the entries and the stems of them all.

    Those few are the sample that tells the languages and the frequent words, and the texts that
    hold a spelling which may be a slip.
    """
    sample = _sample(texts, reading)
    if not reading.languages:
        reading = replace(reading, languages=tokenize(sample, reading).reading.languages)
        if SPLIT_DIFFERENTLY & set(reading.languages):
            sample = _sample(texts, reading)
    counts = combine(each(partial(count_spellings, reading=reading), texts), _add_counts)
    sampled = count_spellings(sample, reading)["spelling"]
    doubtful = doubtful_spellings(read_spellings(counts, reading), sampled)
    found = each(lambda part: holding(part, doubtful, reading).to_frame("text"), texts)
    return tokenize(pl.concat([sample, fetch(found)["text"]]).unique(), reading, counted=counts)


def _sample(texts: list[Delayed], reading: Reading) -> pl.Series:
    draw = partial(sample_texts, reading=reading)
    return combine(each(draw, texts), lambda one, other: draw(pl.concat([one, other])))


def _add_counts(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    keys = ("spelling", "language")
    return pl.concat([one, other]).group_by(keys).agg(pl.col("uses").sum()).sort(keys)
