"""A Dask frame as a corpus: one way to read it, one vocabulary, and buckets in which copies meet.

Every partition is read with the columns that the leading rows suggest. Spellings are counted by
map and reduce, so the words are those of a single process. Rows are then shuffled into buckets by
a one-permutation MinHash of their words, and each bucket finds its own copies.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from dask.delayed import Delayed

from lla.analysis.options import admitted_texts, read_rows
from lla.arrays import Hashes, Ints, offsets_of, row_sums
from lla.cluster.partitions import combine, each, fetch, regroup
from lla.errors import LlaError
from lla.hashing import mix
from lla.io.dataset import Dataset, read_dataset
from lla.io.ids import repeated
from lla.messages import listed, quoted
from lla.text.corpus import Corpus
from lla.text.spelling import suspect_spellings
from lla.text.tokens import (
    Tokens,
    count_spellings,
    count_yes_no,
    fit_preprocessor,
    fitting_sample,
    sample_texts,
    texts_containing,
    tokenize,
    with_yes_no,
)
from lla.text.vocabulary import Preprocessor, annotate_spellings

# The client guesses the text and the id column from this many rows.
_HEAD_ROWS = 5000
_ROW = "lla row number"
# A bucket holds about this many words, which a worker handles in some 500 MB.
BUCKET_WORDS = 2_500_000
# A word can be its ideas' MinHash key unless they would fill more than this share of it.
_MOST_SHARE = 0.1
_NO_KEY = np.iinfo(np.uint64).max


@dataclass(frozen=True)
class Datasets:
    """The ``parts``, each one's first row number, and the ``head`` that they are read like."""

    parts: list[Delayed]
    starts: Ints
    head: Dataset


def read_datasets(frame: dd.DataFrame, **read_options: Any) -> Datasets:
    """Read the partitions that have rows. ``read_options`` are options of `read_dataset`."""
    partitions = (frame.reset_index() if frame.index.name else frame).to_delayed()
    sizes = np.array(dask.compute(*each(len, partitions)))
    partitions = [part for part, size in zip(partitions, sizes, strict=True) if size]
    if not partitions:
        raise LlaError("There are no rows to read. Give at least one idea.")
    starts = offsets_of(sizes[sizes > 0])
    leading = partitions[: np.searchsorted(starts, _HEAD_ROWS)]
    heads = dask.compute(*each(lambda part: part.head(_HEAD_ROWS), leading))
    unfiltered = {name: value for name, value in read_options.items() if name != "where"}
    head = read_dataset(pd.concat(heads, ignore_index=True), **unfiltered)
    fixed = read_options | {
        "text": head.text_columns,
        "id": head.id_column or _ROW,
        "text_optional": True,
    }
    parts = each(partial(_read, options=fixed), partitions, starts[:-1].tolist())
    if head.id_column is not None:
        _check_ids(parts, head.id_column)
    return Datasets(parts, starts, head)


def shared_vocabulary(texts: list[Delayed], preprocessor: Preprocessor) -> Tokens:
    """Return the tokens of a few texts, with the entries and the stems of them all.

    Those few are the sample that gives the frequent words, and the texts with a possible typo.
    """
    preprocessor, _ = fit_preprocessor(
        _sample(texts, partial(fitting_sample, preprocessor=preprocessor)), preprocessor
    )
    yes_no = combine(each(partial(count_yes_no, preprocessor=preprocessor), texts), np.add)
    preprocessor = with_yes_no(preprocessor, yes_no)
    sample = _sample(texts, partial(sample_texts, preprocessor=preprocessor))
    counts = combine(each(partial(count_spellings, preprocessor=preprocessor), texts), _add_counts)
    sampled = count_spellings(sample, preprocessor)["spelling"]
    suspect = suspect_spellings(annotate_spellings(counts, preprocessor), sampled)
    found = each(lambda part: texts_containing(part, suspect, preprocessor).to_frame("text"), texts)
    return tokenize(
        pl.concat([sample, fetch(found)["text"]]).unique(), preprocessor, counted=counts
    )


def fill_buckets(datasets: Datasets, vocabulary: Tokens) -> list[Delayed]:
    """Return frames of ``row``, ``id``, ``text`` and ``set_aside``.

    An idea goes where its word with the least hash sends it. So exact copies always meet, and near
    copies about as often as their Jaccard similarity says.
    """
    word, uses = vocabulary.entries["word"].to_numpy(), vocabulary.entries["uses"].to_numpy()
    count = max(1, math.ceil(uses.sum() / BUCKET_WORDS))
    word_uses = np.bincount(word[word >= 0], uses[word >= 0], len(vocabulary.stems))
    is_key = (word_uses > 1) & (word_uses <= _MOST_SHARE * datasets.starts[-1] / count)
    with_bucket = partial(
        _with_bucket,
        preprocessor=vocabulary.frozen_preprocessor(),
        keys=np.where(is_key, vocabulary.hashes, _NO_KEY),
        count=count,
    )
    return regroup(each(with_bucket, datasets.parts, datasets.starts[:-1].tolist()), count)


def read_bucket(
    bucket: pl.DataFrame | None, preprocessor: Preprocessor
) -> tuple[pl.DataFrame, Corpus]:
    """Return a bucket's rows, with their ``row`` numbers, and their words and copy groups."""
    if bucket is None:
        bucket = pl.DataFrame(schema={"row": int, "id": str, "text": str, "set_aside": str})
    return read_rows(as_dataset(bucket), preprocessor, None, copies_vote=False)


def as_dataset(rows: pl.DataFrame) -> Dataset:
    """Return rows of a bucket as a dataset whose only further column is ``row``."""
    return Dataset(rows["id"], rows["text"], rows[["row"]], rows["set_aside"], (), None, (), ())


def _read(partition: pd.DataFrame, start: int, options: dict[str, Any]) -> Dataset:
    partition = partition.reset_index(drop=True)
    if options["id"] == _ROW:
        partition = partition.assign(**{_ROW: np.arange(len(partition)) + start + 1})
    dataset = read_dataset(partition, **options)
    return replace(dataset, set_aside=dataset.set_aside.cast(pl.String))


def _check_ids(parts: list[Delayed], name: str) -> None:
    """Bring equal ids together, as each partition can only check its own."""
    count = len(parts)

    def scatter(dataset: Dataset) -> pl.DataFrame:
        return pl.DataFrame({"row": dataset.ids, "to": dataset.ids.hash() % count})

    def repeats(ids: pl.DataFrame | None) -> pl.DataFrame:
        return pl.DataFrame({"id": [] if ids is None else repeated(ids["row"])[:5]}, {"id": str})

    if found := sorted(fetch(each(repeats, regroup(each(scatter, parts), count)))["id"]):
        raise LlaError(
            f"Column {quoted(name)} repeats ids such as {listed(found[:3])}. Give each row an id "
            "of its own, or rename the column to use the row numbers."
        )


def _sample(texts: list[Delayed], draw: Callable[[pl.Series], pl.Series]) -> pl.Series:
    return combine(each(draw, texts), lambda one, other: draw(pl.concat([one, other])))


def _add_counts(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    keys = ("spelling", "language")
    return pl.concat([one, other]).group_by(keys).agg(pl.col("uses").sum()).sort(keys)


def _with_bucket(
    dataset: Dataset, start: int, preprocessor: Preprocessor, keys: Hashes, count: int
) -> pl.DataFrame:
    row: Ints = np.arange(len(dataset.ids)) + start
    key = row.astype(np.uint64)
    if count > 1:
        counts = tokenize(
            admitted_texts(dataset.texts, dataset.set_aside), preprocessor
        ).words.counts
        nonempty = np.flatnonzero(np.diff(counts.indptr))
        least = np.minimum.reduceat(keys[counts.indices], counts.indptr[nonempty])
        whole = row_sums(mix(counts.indices.astype(np.uint64)), counts.indptr)[nonempty]
        key[nonempty] = np.where(least == _NO_KEY, whole, least)
    columns = {"row": row, "id": dataset.ids, "text": dataset.texts, "set_aside": dataset.set_aside}
    return pl.DataFrame({**columns, "to": mix(key) % np.uint64(count)})
