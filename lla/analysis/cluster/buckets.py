"""Regroup the rows so that copies meet, whatever partitions they came in."""

import math
from functools import partial

import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.cluster.corpora import Corpora
from lla.analysis.cluster.parts import each, regroup
from lla.analysis.rows import admitted_texts, read_rows
from lla.io import Corpus
from lla.text import Parsed, Reading, Tokens, tokenize
from lla.text.hashing import mix
from lla.text.ragged import Hashes, Ints, row_sums

# A bucket holds about this many words, which a worker handles in some 500 MB.
BUCKET_WORDS = 2_500_000
# A word can choose its ideas' bucket unless they would fill more than this share of it.
_MOST_SHARE = 0.1
_NO_KEY = np.iinfo(np.uint64).max


def fill_buckets(corpora: Corpora, vocabulary: Tokens) -> list[Delayed]:
    """Return frames of ``row``, ``id``, ``text`` and ``set_aside``.

    An idea goes where its word with the least hash sends it. So exact copies always meet, and near
    copies about as often as their Jaccard similarity says.
    """
    word, uses = vocabulary.entries["word"].to_numpy(), vocabulary.entries["uses"].to_numpy()
    count = max(1, math.ceil(uses.sum() / BUCKET_WORDS))
    word_uses = np.bincount(word[word >= 0], uses[word >= 0], len(vocabulary.stems))
    chooses = (word_uses > 1) & (word_uses <= _MOST_SHARE * corpora.starts[-1] / count)
    address = partial(
        _address,
        reading=vocabulary.frozen_reading(),
        keys=np.where(chooses, vocabulary.hashes, _NO_KEY),
        count=count,
    )
    return regroup(each(address, corpora.parts, corpora.starts[:-1].tolist()), count)


def read_bucket(bucket: pl.DataFrame | None, reading: Reading) -> tuple[pl.DataFrame, Parsed]:
    """Return a bucket's rows, with their ``row`` numbers, and their words and copy groups."""
    if bucket is None:
        bucket = pl.DataFrame(schema={"row": int, "id": str, "text": str, "set_aside": str})
    return read_rows(as_corpus(bucket), reading, None, copies_vote=False)


def as_corpus(rows: pl.DataFrame) -> Corpus:
    """Return rows of a bucket as a corpus whose only further column is ``row``."""
    return Corpus(rows["id"], rows["text"], rows[["row"]], rows["set_aside"], (), None, (), ())


def _address(
    corpus: Corpus, start: int, reading: Reading, keys: Hashes, count: int
) -> pl.DataFrame:
    row: Ints = np.arange(len(corpus.ids)) + start
    key = row.astype(np.uint64)
    if count > 1:
        counts = tokenize(admitted_texts(corpus.texts, corpus.set_aside), reading).words.counts
        worded = np.flatnonzero(np.diff(counts.indptr))
        least = np.minimum.reduceat(keys[counts.indices], counts.indptr[worded])
        whole = row_sums(mix(counts.indices.astype(np.uint64)), counts.indptr)[worded]
        key[worded] = np.where(least == _NO_KEY, whole, least)
    columns = {"row": row, "id": corpus.ids, "text": corpus.texts, "set_aside": corpus.set_aside}
    return pl.DataFrame({**columns, "to": mix(key) % np.uint64(count)})
