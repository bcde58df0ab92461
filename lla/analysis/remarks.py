"""Notes on how the texts were read: their language, shared text, and a dominant answer."""

import numpy as np
import polars as pl

from lla.text import LANGUAGES, Parsed, Reading
from lla.text.languages import UNKNOWN

# An answer of at most this many content words may be a form's placeholder when it makes up this
# share of the ideas, and so many of them.
_SHORT, _DOMINANT_SHARE, _DOMINANT_ROWS = 4, 0.3, 10
_MOST_QUOTES = 3


def reading_remarks(asked: Reading, found: Reading) -> list[str]:
    """Name the languages, if they were guessed, and the text that many rows share."""
    remarks = [] if asked.languages else [_language(found)]
    if found.shared:
        quotes = "; ".join(f"“{quote}”" for _, quote in found.shared[:_MOST_QUOTES])
        if (more := len(found.shared) - _MOST_QUOTES) > 0:
            quotes += f"; and {more} more"
        remarks.append(f"Text that many rows share is left out of the comparison: {quotes}.")
    return remarks


def _language(reading: Reading) -> str:
    names = [name.title() for name in reading.language_names if name != UNKNOWN]
    if not names:
        return f"The language is not known. Words are read as {reading.languages[0].title()}."
    others = ["one that is not known"] * (UNKNOWN in reading.language_names)
    remark = f"The language is {' and '.join(names + others)}."
    if unlisted := [name for name in names if name.lower() not in LANGUAGES]:
        effect = (
            "its words are neither stemmed nor dropped"
            if "none" in reading.languages
            else "those of the nearest language are used"
        )
        remark += f" There are no word lists for {' or '.join(unlisted)}, so {effect}."
    return remark


def dominant_answer(texts: pl.Series, parsed: Parsed) -> list[str]:
    """Point out a short answer that fills much of the data. No list holds every placeholder."""
    ideas = int(parsed.active.sum())
    least = max(_DOMINANT_ROWS, _DOMINANT_SHARE * ideas)
    offsets = parsed.words.offsets
    sizes = np.diff(offsets)
    rows = np.flatnonzero(parsed.active & (sizes > 0) & (sizes <= _SHORT))
    first = parsed.words.ids[offsets[rows]]
    rows = rows[np.bincount(first)[first] >= least]
    if len(rows) == 0:
        return []
    answers = texts.gather(rows).str.to_lowercase().str.strip_chars(" \t\r\n.!").alias("answer")
    counts = answers.value_counts().filter(pl.col("count") >= least)
    return [
        f"{count:,} of the {ideas:,} ideas are the same short answer, “{answer}”. They count as "
        "ideas, so leave them out if it only stands for a missing answer."
        for answer, count in counts.sort("answer").rows()
        if answer
    ]
