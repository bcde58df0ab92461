"""From a corpus to the rows of an analysis: their words, and which of them are set aside."""

import numpy as np
import polars as pl

from lla.io import Corpus
from lla.io.messages import counted
from lla.io.names import unique_names
from lla.text import Parsed, Reading, parse, tokenize
from lla.text.attributes import parse_records
from lla.text.hashing import hash_strings

IDEA_COLUMNS = (
    *("id", "text", "rank", "theme", "theme_label", "theme_class"),
    *("mixed_value", "authority", "expertise", "value", "popular", "emerging", "anomalous"),
    *("novelty", "duplicate_of", "copies", "set_aside", "weakly_placed", "flags", "overall_rank"),
)


def carried_names(names: list[str], ours: tuple[str, ...] = IDEA_COLUMNS) -> dict[str, str]:
    """Return each input column's name in ``ideas``. Spreadsheets ignore case, so this does too.

    >>> carried_names(["votes", "Rank"])
    {'votes': 'votes', 'Rank': 'input_Rank'}
    """
    clashing = [name for name in names if name.lower() in ours]
    prefixed = unique_names([*names, *(f"input_{name}" for name in clashing)])[len(names) :]
    return {name: name for name in names} | dict(zip(clashing, prefixed, strict=True))


def admitted_texts(texts: pl.Series, set_aside: pl.Series) -> pl.Series:
    """Blank the rows that are left out, so that they reach no count."""
    if set_aside.null_count() == len(texts):
        return texts
    return texts.set(set_aside.is_not_null(), "")


def read_rows(
    corpus: Corpus, reading: Reading, features: pl.Series | None, copies_vote: bool
) -> tuple[pl.DataFrame, Parsed]:
    """Return ``id``, ``text``, ``set_aside`` and the carried columns, and the parsed rows."""
    texts = admitted_texts(corpus.texts, corpus.set_aside)
    tokens = tokenize(texts, reading)
    parsed = parse(tokens, texts, copies_vote=copies_vote)
    if features is not None:
        parsed = parse_records(parsed, features, hash_strings(corpus.ids), copies_vote)
    idle = np.flatnonzero(~parsed.active & corpus.set_aside.is_null().to_numpy())
    blank = ~corpus.texts.gather(idle).str.contains(r"\S").to_numpy()
    reasons = np.select([blank, ~tokens.answers[idle]], ["blank", "non-answer"], "no content word")
    set_aside = corpus.set_aside.cast(pl.String).scatter(idle, pl.Series(reasons, dtype=pl.String))
    rows = pl.DataFrame({"id": corpus.ids, "text": corpus.texts, "set_aside": set_aside})
    carried = corpus.columns.rename(carried_names(corpus.columns.columns))
    return rows.hstack(carried.get_columns()), parsed


def set_aside_counts(tally: pl.DataFrame) -> str:
    """Add up the ``rows`` for each reason in ``set_aside``, in words.

    >>> set_aside_counts(pl.DataFrame({"set_aside": ["blank", None, "blank"], "rows": [1, 5, 2]}))
    '3 rows (blank: 3)'
    """
    counts = tally["set_aside", "rows"].drop_nulls().group_by("set_aside").sum()
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in sorted(counts.rows()))
    return f"{counted(int(counts['rows'].sum()), 'row')} ({reasons})"
