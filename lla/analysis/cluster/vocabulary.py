"""One vocabulary for all parts, the same as if they had been read together."""

from collections.abc import Callable
from functools import partial

import polars as pl
from dask.delayed import Delayed

from lla.analysis.cluster.parts import combine, each, fetch
from lla.text import Reading, Tokens, tokenize
from lla.text.spelling import doubtful_spellings
from lla.text.tokens import count_spellings, holding, sample_texts, settle_reading, settling_texts
from lla.text.vocabulary import read_spellings


def shared_vocabulary(texts: list[Delayed], reading: Reading) -> Tokens:
    """Return the tokens of a few texts, with the entries and the stems of them all.

    Those few are the sample that tells the frequent words, and the texts that
    hold a spelling which may be a slip.
    """
    reading, _ = settle_reading(_sample(texts, partial(settling_texts, reading=reading)), reading)
    sample = _sample(texts, partial(sample_texts, reading=reading))
    counts = combine(each(partial(count_spellings, reading=reading), texts), _add_counts)
    sampled = count_spellings(sample, reading)["spelling"]
    doubtful = doubtful_spellings(read_spellings(counts, reading), sampled)
    found = each(lambda part: holding(part, doubtful, reading).to_frame("text"), texts)
    return tokenize(pl.concat([sample, fetch(found)["text"]]).unique(), reading, counted=counts)


def _sample(texts: list[Delayed], draw: Callable[[pl.Series], pl.Series]) -> pl.Series:
    return combine(each(draw, texts), lambda one, other: draw(pl.concat([one, other])))


def _add_counts(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    keys = ("spelling", "language")
    return pl.concat([one, other]).group_by(keys).agg(pl.col("uses").sum()).sort(keys)
