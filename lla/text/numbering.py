"""Give each stem its word id. With a frozen reading, the ids of the earlier corpus hold."""

import numpy as np
import polars as pl

from lla.text.chunks import encode
from lla.text.ragged import Ints
from lla.text.reading import Reading
from lla.text.vocabulary import CONTENT


def number_words(entries: pl.DataFrame, reading: Reading) -> tuple[Ints, pl.Series]:
    """Return each entry's word or role, and the stems. Known words keep their ids."""
    if reading.known is None:
        word, stems = encode(entries["stem"])
        return np.where(word >= 0, word, entries["role"].to_numpy()), stems
    old = _known_words(entries, reading.known)
    if not old.has_nulls():
        return old.to_numpy(writable=True), reading.stems
    rows = reading.stems.is_in(entries["stem"].implode()).arg_true()
    by_stem = entries["stem"].replace_strict(
        reading.stems.gather(rows), rows, default=None, return_dtype=pl.Int32
    )
    old = old.fill_null(by_stem)
    new, stems = encode(entries["stem"].set(old.is_not_null(), None))
    fresh = np.where(new >= 0, new + len(reading.stems), entries["role"].to_numpy())
    word = old.fill_null(pl.Series(fresh, dtype=pl.Int32)).to_numpy(writable=True)
    return word, pl.concat([reading.stems, stems])


def _known_words(entries: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
    """Return the word that each entry was before: in its own language, or else in any other."""
    known = known.filter(known["spelling"].is_in(entries["spelling"].implode()))
    own = entries.join(known, ["spelling", "language"], "left", maintain_order="left")["word"]
    if not own.has_nulls():
        return own
    words = known.filter(known["word"] >= 0).unique("spelling", keep="first", maintain_order=True)
    other = entries["spelling"].replace_strict(
        words["spelling"], words["word"], default=None, return_dtype=pl.Int32
    )
    return own.fill_null(other.set(entries["role"] != CONTENT, None))
