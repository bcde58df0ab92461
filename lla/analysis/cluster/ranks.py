"""Rank scored rows across the cluster, and return them to their partitions."""

from functools import partial

import dask
import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.cluster.corpora import Corpora
from lla.analysis.cluster.parts import each, fetch, regroup
from lla.analysis.rows import carried_names
from lla.analysis.tables.ideas import idea_table, ranks
from lla.io import Corpus
from lla.text.ragged import Ints, offsets_of

# Merits drawn from each bucket, to cut all merits into ranges of about equal size.
_DRAWN = 50


def rank_rows(scored: list[Delayed], corpora: Corpora) -> list[Delayed]:
    """Add ``rank``, and return each input partition's rows in their order."""
    drawn = fetch(each(lambda rows: rows[["merit"]].gather_every(len(rows) // _DRAWN + 1), scored))
    cuts = np.unique(np.sort(-drawn["merit"].to_numpy())[_DRAWN::_DRAWN])

    def by_merit(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(to=np.searchsorted(cuts, -rows["merit"].to_numpy()))

    ranges = regroup(each(by_merit, scored), len(cuts) + 1)
    sizes = np.array(dask.compute(*each(lambda rows: 0 if rows is None else len(rows), ranges)))
    filled = np.flatnonzero(sizes)
    above = offsets_of(sizes)[filled].tolist()
    ranked = each(partial(_rank, starts=corpora.starts), [ranges[at] for at in filled], above)
    return regroup(ranked, len(corpora.parts))


def finish_rows(ranked: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Return a partition's ``ideas`` table, with ``merit``, ``vote`` and ``alike`` left out."""
    carried = corpus.columns.rename(carried_names(corpus.columns.columns))
    rows = pl.DataFrame({"id": corpus.ids, "text": corpus.texts}).hstack(carried.get_columns())
    return idea_table(rows, ranked.drop("row", "vote", "alike"))


def _rank(rows: pl.DataFrame, above: int, starts: Ints) -> pl.DataFrame:
    home = np.searchsorted(starts, rows["row"].to_numpy(), "right") - 1
    return rows.with_columns(rank=ranks(rows["merit"].to_numpy())["rank"] + above, to=home)
