"""A form's labels inside the text, as in "Problem statement: … Proposed solution: …".

A label is a few words before a colon. One that only opens a text may be its subject or its stance,
as "Parking:" and "Objection:" are, so it takes more to show that it is the form's.
"""

import numpy as np
import polars as pl

from lla.arrays import Hashes
from lla.hashing import hash_strings
from lla.io.columns import TEXT_ROLES, role_of
from lla.text.boilerplate import Shared

_LEAST_IDEAS, _LEAST_SHARE, _NEARLY_ALL = 10, 0.05, 0.9
_MOST_WORDS = 5
# A label may be set in bold.
_COLON = r"(?:\*+|</[a-z]+>)? ?[:：]"
# The colon of an address, a time or a reference ends no label.
_NO_LABEL = r":(?://|[0-9]| ?[^\s:]*[0-9]{4}[/-])"


def find_labels(texts: pl.Series) -> Shared:
    """Return the labels in a sample, as `Shared` text with no words to match.

    >>> find_labels(pl.Series(["Need: shade. Our plan: oaks", "Parking: none"] * 10))
    (('', 'Our plan:'), ('', 'Need:'))
    """
    least = max(_LEAST_IDEAS, _LEAST_SHARE * len(texts))
    texts = texts.filter(texts.str.contains_any([":", "："]))
    if len(texts) < least:
        return ()
    label, size = pl.col("label"), pl.col("size")
    texts = texts.str.replace_all(_NO_LABEL, ".").str.replace_all(_COLON, ":")
    pieces = (texts + ".").str.split(":").to_frame("label").with_row_index("row").explode("label")
    # Most corpora end here, as no few letters often stand before a colon.
    ending = label.str.tail(3)
    pieces = pieces.filter(pl.len().over(ending) >= least, ~label.str.ends_with("."))
    if pieces.is_empty():
        return ()
    found = (
        pieces.with_row_index("place")
        .with_columns(label.str.extract(r"([\p{L}\p{M}'’ ]+)$").str.strip_chars().str.split(" "))
        .join(pl.DataFrame({"size": range(1, _MOST_WORDS + 1)}), how="cross")
        .with_columns(label.list.tail(size).list.join(" "), whole=label.list.len() == size)
        # Where no mark stands before a label, its capital shows where it starts.
        .filter(pl.col("whole") | label.str.contains(r"^\p{Lu}"), label != "")
        .filter(pl.n_unique("row").over(label) >= least)
        .sort("place", size)
        .unique("place", keep="last", maintain_order=True)
        .unique(["row", "label"], keep="first", maintain_order=True)
        .filter(pl.len().over(label) >= least)
        .with_columns(opener=label.first().over("row"), uses=pl.len().over(label))
    )
    later = found.filter(label != pl.col("opener")).filter(pl.len().over(label) >= least)
    openers = later.filter(pl.len().over(label, "opener") >= _NEARLY_ALL * pl.col("uses"))
    named = (name for name in found["label"].unique() if role_of(name) in TEXT_ROLES)
    labels = {*later["label"], *openers["opener"], *named}
    return tuple(("", f"{name}:") for name in sorted(labels, key=lambda name: (-len(name), name)))


def without_labels(texts: pl.Series, labels: list[str]) -> tuple[pl.Series, Hashes | None]:
    """Take the labels out, and hash those that a text leaves unfilled if it fills another.

    The same words under "Good:" and under "Bad:" are thus no copies.
    """
    if not labels:
        return texts, None
    patterns = [pl.escape_regex(label.removesuffix(":")) + _COLON for label in labels]
    any_label = rf"(?-u:\b{{start-half}})(?:{'|'.join(patterns)})"
    filled = np.array(
        [
            texts.str.contains(each) & ~texts.str.contains(rf"{each}[\s*.-]*(?:{any_label}|$)")
            for each in patterns
        ]
    )
    unfilled = hash_strings(pl.Series(labels)) @ (~filled & filled.any(axis=0)).astype(np.uint64)
    return texts.str.replace_all(any_label, " "), unfilled
