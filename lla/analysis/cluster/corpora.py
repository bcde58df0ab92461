"""A Dask frame as one `Corpus` a partition, all read the same way."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from dask.delayed import Delayed

from lla.analysis.cluster.parts import each, fetch, regroup
from lla.errors import LlaError
from lla.io import Corpus, read_corpus
from lla.io.ids import repeated
from lla.io.messages import listed, quoted
from lla.text.ragged import Ints, offsets_of

# The client guesses the text and the id column from this many rows.
_GUESSED_FROM = 5000
_ROW = "lla row number"


@dataclass(frozen=True)
class Corpora:
    """The ``parts``, each one's first row number, and the ``head`` that they are read like."""

    parts: list[Delayed]
    starts: Ints
    head: Corpus


def read_corpora(frame: dd.DataFrame, **asked: Any) -> Corpora:
    """Read the partitions that have rows. ``asked`` are options of `read_corpus`."""
    partitions = (frame.reset_index() if frame.index.name else frame).to_delayed()
    sizes = np.array(dask.compute(*each(len, partitions)))
    partitions = [part for part, size in zip(partitions, sizes, strict=True) if size]
    if not partitions:
        raise LlaError("There are no rows to read. Give at least one idea.")
    starts = offsets_of(sizes[sizes > 0])
    leading = partitions[: np.searchsorted(starts, _GUESSED_FROM)]
    heads = dask.compute(*each(lambda part: part.head(_GUESSED_FROM), leading))
    unfiltered = {name: value for name, value in asked.items() if name != "where"}
    head = read_corpus(pd.concat(heads, ignore_index=True), **unfiltered)
    settled = asked | {
        "text": head.text_columns,
        "id": head.id_column or _ROW,
        "text_optional": True,
    }
    parts = each(partial(_read, options=settled), partitions, starts[:-1].tolist())
    if head.id_column is not None:
        _check_ids(parts, head.id_column)
    return Corpora(parts, starts, head)


def _read(partition: pd.DataFrame, start: int, options: dict[str, Any]) -> Corpus:
    partition = partition.reset_index(drop=True)
    if options["id"] == _ROW:
        partition = partition.assign(**{_ROW: np.arange(len(partition)) + start + 1})
    corpus = read_corpus(partition, **options)
    return replace(corpus, set_aside=corpus.set_aside.cast(pl.String))


def _check_ids(parts: list[Delayed], name: str) -> None:
    """Bring equal ids together, as each partition can only check its own."""
    count = len(parts)

    def scatter(corpus: Corpus) -> pl.DataFrame:
        return pl.DataFrame({"row": corpus.ids, "to": corpus.ids.hash() % count})

    def repeats(ids: pl.DataFrame | None) -> pl.DataFrame:
        return pl.DataFrame({"id": [] if ids is None else repeated(ids["row"])[:5]}, {"id": str})

    if found := sorted(fetch(each(repeats, regroup(each(scatter, parts), count)))["id"]):
        raise LlaError(
            f"Column {quoted(name)} repeats ids such as {listed(found[:3])}. Give each row an id "
            "of its own, or rename the column to use the row numbers."
        )
