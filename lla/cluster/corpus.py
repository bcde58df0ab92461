"""A Dask frame as a corpus: one way to read it, one vocabulary, and buckets in which copies meet.

Every partition is read with the columns that the leading rows suggest. Spellings are counted by
map and reduce, so the words are those of a single process. Rows are then shuffled into buckets by
a one-permutation MinHash of their words, and each bucket finds its own copies.

The rows that a user or a log may mean come to the client as an excerpt, where the local code finds
them and says what is wrong.
"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from dask.delayed import Delayed
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lla.analysis.analysis import Analysis
from lla.analysis.fit import with_logged_copies
from lla.analysis.linkage import Clues
from lla.analysis.log import Log
from lla.analysis.options import Options, admitted_texts, read_rows
from lla.arrays import Flags, Hashes, Ints, offsets_of, row_sums
from lla.cluster.partitions import combine, each, fetch, keep, regroup
from lla.errors import LlaError
from lla.hashing import mix
from lla.io.dataset import Dataset, read_dataset
from lla.io.filters import EXCLUDED, id_entries, possible_ids, read_ids, withdrawn_rows
from lla.io.ids import among, check_row_numbers, match_ids, repeated, skeletons, unknown_ids
from lla.io.table import Table
from lla.messages import about, listed, quoted
from lla.text.copies import signed_spellings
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
# An excerpt has each part's first rows, so that a message can say what the ids are like.
_SHOWN_ROWS = 3
# A bucket holds about this many words, which a worker handles in some 500 MB.
BUCKET_WORDS = 2_500_000
# A word can be its ideas' MinHash key unless they would fill more than this share of it.
_MOST_SHARE = 0.1
_NO_KEY = np.iinfo(np.uint64).max


@dataclass(frozen=True)
class Datasets:
    """The ``parts``, each one's first row number, and the ``head`` that they are read like.

    ``read`` gives the parts as read with further options.
    """

    parts: list[Delayed]
    starts: Ints
    head: Dataset
    read: Callable[..., list[Delayed]]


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
    unfiltered = {
        name: value for name, value in read_options.items() if name not in ("where", "public")
    }
    head = read_dataset(pd.concat(heads, ignore_index=True), **unfiltered, whole=False)
    fixed = read_options | {"text": head.text_columns, "id": head.id_column or _ROW}
    fixed |= {"text_optional": True, "whole": False}

    def read(**further: Any) -> list[Delayed]:
        return each(partial(_read, options=fixed | further), partitions, starts[:-1].tolist())

    parts = read()
    if head.id_column is not None:
        _check_ids(parts, head.id_column)
    return Datasets(parts, starts, head, read)


def read_with_excerpt(
    frame: dd.DataFrame,
    named: pl.Series,
    previous: Sequence[Analysis],
    earlier: Sequence[str],
    exclude_ids: Any,
    restore_ids: Any,
    **read_options: Any,
) -> tuple[Datasets, Dataset]:
    """Read the partitions, and fetch every row that an id or an earlier analysis may mean.

    ``named`` are a steering file's ids, and ``earlier`` those that the ``previous`` analyses set
    aside. In the excerpt this run's withdrawals are set aside.
    """
    datasets = read_datasets(frame, **read_options)
    head, (excluding, restoring) = datasets.head, map(id_entries, (exclude_ids, restore_ids))
    sought = skeletons(possible_ids([*excluding, *restoring, *named, *earlier]))
    is_ours = "set_aside" in head.columns.columns
    if not (len(sought) or previous or is_ours or excluding or restoring):
        return datasets, _take(head, pl.repeat(False, len(head.ids), eager=True))
    pick = partial(_is_sought, sought=sought, clues=[*map(Clues.of, previous)])
    excerpt = fetch_rows(datasets, pick)
    ids, id_column = excerpt.ids, head.id_column
    table = Table(pl.DataFrame(excerpt.columns.to_dict() | ({id_column: ids} if id_column else {})))
    if id_column is None and read_options["id"] is None:
        known = pl.concat([ids, pl.Series(ids.name, earlier, pl.String)])
        for numbers in filter(len, (read_ids(excluding, table, known, None), named)):
            dask.compute(*each(partial(_check_numbers, named=numbers), datasets.parts))
    excluded, restored = withdrawn_rows(
        table, ids, id_column, excluding, restoring, earlier, guessed_numbers=False
    )
    if restored and is_ours:
        parts = datasets.read(restore_ids=restored, withdrawn=restored)
        datasets = replace(datasets, parts=parts)
        excerpt = fetch_rows(datasets, lambda dataset: among(dataset.ids, ids))
    # With a previous log, the edit of a row that is now absent may have been made already.
    with about("Steering"):
        spelled = match_ids(named, ids).fill_null("")
        if not previous and len(unknown := spelled.filter(~among(spelled, ids))):
            raise LlaError(unknown_ids(unknown, ids))
    return datasets, replace(with_excluded(excerpt, ids.filter(excluded)), restored=restored)


def fetch_rows(datasets: Datasets, pick: Callable[[Dataset], pl.Series]) -> Dataset:
    """Bring the rows that ``pick`` marks to the client, in their order."""
    found = dask.compute(*each(lambda dataset: _take(dataset, pick(dataset)), datasets.parts))
    fields: dict[str, Any] = {
        name: pl.concat([getattr(each, name) for each in found])
        for name in ("ids", "texts", "set_aside")
    }
    columns = pl.concat([each.columns for each in found], how="vertical_relaxed")
    return replace(datasets.head, **fields, columns=columns)


def with_excluded(dataset: Dataset, ids: pl.Series) -> Dataset:
    """Set the rows with these ids aside as withdrawn."""
    return replace(dataset, set_aside=dataset.set_aside.set(among(dataset.ids, ids), EXCLUDED))


def numbered_rows(dataset: Dataset, start: int) -> pl.DataFrame:
    """Return a part as a frame of ``row``, ``id``, ``text`` and ``set_aside``."""
    row = np.arange(len(dataset.ids)) + start
    columns = {"row": row, "id": dataset.ids, "text": dataset.texts, "set_aside": dataset.set_aside}
    return pl.DataFrame(columns)


def shared_vocabulary(frames: list[Delayed], preprocessor: Preprocessor) -> Tokens:
    """Return the tokens of a few texts, with the entries and the stems of them all.

    Those few are the sample that gives the frequent words, and the texts with a possible typo.
    """
    texts = keep(each(_admitted, frames))
    preprocessor, _ = fit_preprocessor(
        _sample(texts, partial(fitting_sample, preprocessor=preprocessor)), preprocessor
    )
    yes_no = combine(each(partial(count_yes_no, preprocessor=preprocessor), texts), operator.add)
    preprocessor = with_yes_no(preprocessor, yes_no)
    sample = _sample(texts, partial(sample_texts, preprocessor=preprocessor))
    counts = combine(each(partial(count_spellings, preprocessor=preprocessor), texts), _add_counts)
    sampled = count_spellings(sample, preprocessor)["spelling"]
    suspect = suspect_spellings(annotate_spellings(counts, preprocessor), sampled)
    found = each(lambda part: texts_containing(part, suspect, preprocessor).to_frame("text"), texts)
    return tokenize(
        pl.concat([sample, fetch(found)["text"]]).unique(), preprocessor, counted=counts
    )


def fill_buckets(
    frames: list[Delayed], rows: int, vocabulary: Tokens, together: Sequence[pl.Series] = ()
) -> list[Delayed]:
    """Regroup frames that have so many ``rows`` in all into buckets, none of them empty.

    An idea goes where its word with the least hash sends it. So copies always meet, and near
    copies about as often as their Jaccard similarity says. Each series of texts in ``together``
    meets too, with all their copies.
    """
    word, uses = vocabulary.entries["word"].to_numpy(), vocabulary.entries["uses"].to_numpy()
    count, stand_in = max(1, math.ceil(uses.sum() / BUCKET_WORDS)), _stand_ins(vocabulary)
    word_uses = np.bincount(stand_in[np.maximum(word, -1)], uses, len(stand_in))
    is_key = (word_uses > 1) & (word_uses <= _MOST_SHARE * rows / count)
    min_hash = partial(
        _min_hash,
        preprocessor=vocabulary.frozen_preprocessor(),
        stand_in=stand_in,
        hashes=np.append(np.uint64(0), vocabulary.hashes),
        is_key=is_key & (np.arange(len(is_key)) > 0),
    )
    joined = _joined_keys(together, min_hash)

    def with_bucket(frame: pl.DataFrame) -> pl.DataFrame:
        key = frame["row"].to_numpy().astype(np.uint64)
        if count > 1:
            key = pl.Series(min_hash(_admitted(frame), key)).replace(*joined).to_numpy()
        return frame.with_columns(to=mix(key) % np.uint64(count))

    buckets = regroup(each(with_bucket, frames), count)
    return list(compress(buckets, dask.compute(*each(lambda rows: rows is not None, buckets))))


def find_copies(
    bucket: pl.DataFrame, preprocessor: Preprocessor, log: Log
) -> tuple[pl.DataFrame, Corpus]:
    """Return a bucket's corpus, and the bucket with the columns by which `corpus_of` has it again.

    ``reason`` is why a row takes no part, which may be its text.
    """
    rows, corpus = read_rows(as_dataset(bucket), preprocessor, None, copies_vote=False)
    corpus = with_logged_copies(corpus, bucket["id"], log, Options())
    groups = {"group": corpus.representative, "alike": corpus.near_representative}
    return bucket.with_columns(
        **groups, idea=corpus.distinct_index, reason=rows["set_aside"]
    ), corpus


def corpus_of(bucket: pl.DataFrame, preprocessor: Preprocessor) -> Corpus:
    """Return the corpus of a bucket whose copies have been found."""
    group, alike, idea = (bucket[name].to_numpy() for name in ("group", "alike", "idea"))
    distinct = np.flatnonzero(group == np.arange(len(group)))
    distinct = distinct[np.argsort(idea[distinct])]
    return Corpus(_admitted(bucket), preprocessor, group, alike, distinct)


def as_dataset(rows: pl.DataFrame, *columns: str) -> Dataset:
    """Return rows of a bucket as a dataset with some further columns."""
    carried = rows.select(columns)
    return Dataset(rows["id"], rows["text"], carried, rows["set_aside"], (), None, (), ())


def _admitted(rows: pl.DataFrame) -> pl.Series:
    return admitted_texts(rows["text"], rows["set_aside"])


def _take(dataset: Dataset, chosen: pl.Series) -> Dataset:
    ids, texts, reasons = (
        s.filter(chosen) for s in (dataset.ids, dataset.texts, dataset.set_aside)
    )
    columns = pl.DataFrame([column.filter(chosen) for column in dataset.columns])
    return replace(
        dataset, ids=ids, texts=texts, columns=columns, set_aside=reasons.cast(pl.String)
    )


def _is_sought(dataset: Dataset, sought: pl.Series, clues: list[Clues]) -> pl.Series:
    found = among(skeletons(dataset.ids), sought) | dataset.set_aside.eq_missing(EXCLUDED)
    for own in clues:
        found |= own.match(dataset)
    return found | (pl.int_range(len(found), eager=True) < _SHOWN_ROWS)


def _check_numbers(dataset: Dataset, named: pl.Series) -> None:
    check_row_numbers(dataset.columns, dataset.ids, named)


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


def _stand_ins(vocabulary: Tokens) -> Ints:
    """Number the words from 1, alike for those that one copy may have in place of another's.

    Such are a slip and the word that was meant. The last entry, 0, is for function words, and for
    any word that a copy may spell as one: "well" and "we'll".
    """
    word, size = np.maximum(vocabulary.entries["word"].to_numpy() + 1, 0), len(vocabulary.stems) + 1
    spelling = np.unique(signed_spellings(vocabulary), return_inverse=True)[1]
    return np.roll(_least_linked(word, size + spelling, size + len(spelling))[:size], -1)


def _least_linked(one: Ints, other: Ints, size: int) -> Ints:
    """Return the least node in each node's component of a graph with these links."""
    links = coo_array((np.ones(len(one)), (one, other)), (size, size))
    component = connected_components(links, directed=False)[1]
    return np.unique(component, return_index=True)[1][component]


def _min_hash(
    texts: pl.Series,
    wordless: Hashes,
    preprocessor: Preprocessor,
    stand_in: Ints,
    hashes: Hashes,
    is_key: Flags,
) -> Hashes:
    """Return the least hash of each text's key words, or a hash of all its words if none is one."""
    words, key = tokenize(texts, preprocessor).words, wordless.copy()
    ids = stand_in[np.minimum(words.ids, len(stand_in) - 1)]
    counts = replace(words, ids=ids, size=len(stand_in)).counts
    nonempty, keys = np.flatnonzero(np.diff(counts.indptr)), np.where(is_key, hashes, _NO_KEY)
    least = np.minimum.reduceat(keys[counts.indices], counts.indptr[nonempty])
    whole = row_sums(hashes[counts.indices], counts.indptr)[nonempty]
    key[nonempty] = np.where(least == _NO_KEY, whole, least)
    return key


def _joined_keys(
    together: Sequence[pl.Series], min_hash: Callable[[pl.Series, Hashes], Hashes]
) -> tuple[pl.Series, pl.Series]:
    """Return the keys of texts that must meet, and for each the least key of its component."""
    if not together:
        return pl.Series(dtype=pl.UInt64), pl.Series(dtype=pl.UInt64)
    texts, sizes = pl.concat(together), np.array([*map(len, together)])
    keys, node = np.unique(min_hash(texts, np.zeros(len(texts), np.uint64)), return_inverse=True)
    firsts = np.repeat(node[offsets_of(sizes)[:-1]], sizes)
    return pl.Series(keys), pl.Series(keys[_least_linked(node, firsts, len(keys))])
