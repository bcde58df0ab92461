"""Score and rank rows on the workers.

New rows are scored partition by partition, on the fitted scale. The fitted rows are scored in
their buckets, ranked against each other by a distributed sample sort, and then sent back to the
partitions that they came from.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis
from lla.analysis.model import Model, score_rows
from lla.analysis.options import carried_names
from lla.analysis.score import score_table
from lla.analysis.tables import copy_groups, idea_table, ranks
from lla.arrays import Ints, offsets_of
from lla.cluster.corpus import Datasets, corpus_of, read_datasets
from lla.cluster.partitions import as_dask_frame, each, fetch, keep, regroup
from lla.game.model import shared_votes
from lla.graph.confidence import theme_confidence
from lla.io.dataset import Dataset
from lla.text.corpus import with_cached

# Merits drawn from each bucket as splitters, which cut all merits into ranges of like size.
_SPLITTER_SAMPLE = 50
# The columns of scored rows from which the client makes its sample.
FOR_SAMPLE = ("vote", "group", "alike", "moved", "kept")


def score_spread(analysis: Analysis, frame: dd.DataFrame, **read_options: Any) -> dd.DataFrame:
    """Score each partition on its cast. The workers get the analysis without its caches."""
    datasets = read_datasets(frame, text_optional=bool(analysis.options.attributes), **read_options)
    corpus = with_cached(replace(analysis.corpus), copy_index=analysis.corpus.copy_index)
    tables = each(partial(score_table, replace(analysis, corpus=corpus)), datasets.parts)
    return as_dask_frame(tables, score_table(analysis, datasets.head))


def score_buckets(buckets: list[Delayed], votes: list[Delayed], model: Model) -> list[Delayed]:
    """Score the fitted rows in their themes, with the votes that each bucket cast."""
    return keep(each(partial(_score_bucket, model=model), buckets, votes))


def rank_rows(scored: list[Delayed], datasets: Datasets) -> list[Delayed]:
    """Add ``rank`` by a sample sort, and return each input partition's rows in their order."""
    drawn = fetch(
        each(lambda rows: rows[["merit"]].gather_every(len(rows) // _SPLITTER_SAMPLE + 1), scored)
    )
    splitters = np.unique(np.sort(-drawn["merit"].to_numpy())[_SPLITTER_SAMPLE::_SPLITTER_SAMPLE])

    def by_merit(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(to=np.searchsorted(splitters, -rows["merit"].to_numpy()))

    ranges = regroup(each(by_merit, scored), len(splitters) + 1)
    sizes = np.array(dask.compute(*each(lambda rows: 0 if rows is None else len(rows), ranges)))
    filled = np.flatnonzero(sizes)
    above = offsets_of(sizes)[filled].tolist()
    ranked = each(partial(_rank, starts=datasets.starts), [ranges[at] for at in filled], above)
    return regroup(ranked, len(datasets.parts))


def finish_rows(ranked: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """Return a partition's ``ideas`` table, without the columns that only the client needs."""
    carried = dataset.columns.rename(carried_names(dataset.columns.columns))
    rows = pl.DataFrame({"id": dataset.ids, "text": dataset.texts}).hstack(carried.get_columns())
    return idea_table(rows, ranked.drop("row", *FOR_SAMPLE))


def _score_bucket(bucket: pl.DataFrame, cast: np.ndarray, model: Model) -> pl.DataFrame:
    corpus = corpus_of(bucket, model.preprocessor)
    votes, ideas = shared_votes(corpus, cast), bucket["theme", "confidence"][corpus.distinct_rows]
    theme = theme_indices(model, ideas["theme"])
    confidence = ideas["confidence"].to_numpy().copy()
    if len(at := np.flatnonzero(np.isnan(confidence))):
        confidence[at] = theme_confidence(model.themes, corpus.distinct_words.take(at), theme[at])
    scores = score_rows(model, corpus, theme, confidence, model.game.reward(corpus, votes))
    row = bucket["row"].to_numpy()
    return scores.with_columns(
        *bucket["row", "moved", "kept"],
        set_aside=bucket["reason"],
        vote=corpus.by_row(votes, 0),
        group=row[corpus.representative],
        alike=row[corpus.near_representative],
        **copy_groups(bucket["id"], corpus.representative),
    )


def theme_indices(model: Model, numbers: pl.Series) -> Ints:
    """Return the model's index for each theme's number, or -1."""
    known = model.catalog["theme"]
    index = pl.int_range(len(known), eager=True)
    return numbers.replace_strict(known, index, default=-1, return_dtype=pl.Int32).to_numpy()


def _rank(rows: pl.DataFrame, above: int, starts: Ints) -> pl.DataFrame:
    partition = np.searchsorted(starts, rows["row"].to_numpy(), "right") - 1
    return rows.with_columns(rank=ranks(rows["merit"].to_numpy())["rank"] + above, to=partition)
