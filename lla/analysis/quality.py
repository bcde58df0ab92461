"""How far an analysis can be trusted: the figures of `Quality`, and the notes on what was done."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.analysis.options import set_aside_counts
from lla.arrays import Floats, Ints
from lla.graph.communities import modularity
from lla.graph.network import Network
from lla.messages import counted
from lla.text.corpus import Corpus
from lla.text.languages import UNKNOWN
from lla.text.lexicon import LANGUAGES
from lla.text.vocabulary import Preprocessor

# This many ideas give a correlation to two decimals.
_SAMPLE = 20_000
# Above this correlation, sorting by length would give much the same list.
_CLOSE = 0.8
# An answer of at most this many content words may be a form's placeholder when it makes up this
# share of the ideas, and so many of them.
_SHORT, _DOMINANT_SHARE, _DOMINANT_ROWS = 4, 0.3, 10
_MOST_QUOTES = 3


@dataclass(frozen=True)
class Quality:
    """The themes' modularity and mean coherence (NPMI), and Spearman's ρ of order and length.

    A figure is None when there are too few ideas to give it.
    """

    modularity: float
    coherence: float | None
    length_correlation: float | None


def measure_quality(
    corpus: Corpus, merit: Floats, themes: pl.DataFrame, network: Network, word_theme: Ints
) -> Quality:
    """Measure the order that ``merit`` gives, and the themes as a partition of the network."""
    rows = corpus.distinct_rows[:_SAMPLE]
    sample = pl.DataFrame({"a": merit[rows], "b": corpus.tokens.lengths[rows]})
    rho = sample.select(pl.corr("a", "b", method="spearman").fill_nan(None)).item()
    coherence = np.average(themes["coherence"], weights=themes["ideas"]) if len(themes) else None
    figures = (coherence, rho)
    return Quality(
        modularity(network, word_theme + 1),  # The words with no theme are one part.
        *(None if figure is None else round(float(figure), 6) for figure in figures),
    )


def tally_rows(ideas: pl.DataFrame) -> pl.DataFrame:
    """Count the rows of each kind. The counts of several tables add up."""
    copy = pl.col("duplicate_of").is_not_null().alias("copy")
    kinds = ideas.lazy().group_by("theme", "set_aside", copy, "weakly_placed", "flags")
    return kinds.agg(rows=pl.len().cast(pl.Int64)).sort(pl.all()).collect(engine="streaming")


def tally_notes(tally: pl.DataFrame, copies_vote: bool) -> list[str]:
    """Say what was set aside, counted once, weakly placed or flagged."""
    notes = []
    if tally["set_aside"].count():
        notes.append(f"Set aside: {set_aside_counts(tally)}.")
    if repeats := int(tally.filter("copy")["rows"].sum()):
        effect = "" if copies_vote else " Sending a text again does not raise its rank."
        notes.append(f"Copies of another idea: {counted(repeats, 'row')}.{effect}")
    if weak := int(tally.filter("weakly_placed")["rows"].sum()):
        notes.append(f"Weakly placed, as no theme fits well: {counted(weak, 'idea')}.")
    unplaced = pl.col("theme").is_null() & pl.col("set_aside").is_null()
    if loose := int(tally.filter(unplaced)["rows"].sum()):
        notes.append(f"In no theme, and so in no theme's count: {counted(loose, 'idea')}.")
    flags = (
        tally.drop_nulls("flags").select(pl.col("flags").str.split("|"), "rows").explode("flags")
    )
    for flag, rows in sorted(flags.group_by("flags").sum().rows()):
        notes.append(f"Flagged as {flag!r}: {counted(rows, 'idea')}.")
    return notes


def order_notes(marks: pl.DataFrame, learned: bool, quality: Quality) -> list[str]:
    """Say which earlier marks the order does not use, and how closely it follows length."""
    notes, usable = [], int(marks["usable"].sum())
    if usable and not learned:
        notes.append(
            f"The order does not use the {counted(usable, 'mark')} kept from before: a learned "
            "order ends with a new run, a withdrawal, a drop or a change of copies. "
            "lla.learn(analysis) learns it again."
        )
    if unused := len(marks) - usable:
        notes.append(
            f"Kept but not used: {counted(unused, 'earlier mark')}, whose ideas are absent "
            "or set aside, or which the latest judgements left out."
        )
    if (rho := quality.length_correlation) is not None:
        warning = ", so it is close to an order by length" if rho > _CLOSE else ""
        notes.append(f"The order's correlation with word count is {rho:.2f}{warning}.")
    return notes


def reading_remarks(asked: Preprocessor, found: Preprocessor) -> list[str]:
    """Name the languages, if they were guessed, and the text that many rows share."""
    remarks = [] if asked.languages else [_language(found)]
    if shared := list(dict.fromkeys(quote for _, quote in found.shared)):
        quotes = "; ".join(f"“{quote}”" for quote in shared[:_MOST_QUOTES])
        if (more := len(shared) - _MOST_QUOTES) > 0:
            quotes += f"; and {more} more"
        remarks.append(f"Text that many rows share is left out of the comparison: {quotes}.")
    return remarks


def _language(reading: Preprocessor) -> str:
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


def dominant_answer(corpus: Corpus) -> list[str]:
    """Point out a short answer that fills much of the data. No list holds every placeholder."""
    ideas = int(corpus.active.sum())
    least = max(_DOMINANT_ROWS, _DOMINANT_SHARE * ideas)
    offsets = corpus.words.offsets
    sizes = np.diff(offsets)
    rows = np.flatnonzero(corpus.active & (sizes > 0) & (sizes <= _SHORT))
    first = corpus.words.ids[offsets[rows]]
    rows = rows[np.bincount(first)[first] >= least]
    if len(rows) == 0:
        return []
    texts = corpus.texts.gather(rows)
    answers = texts.str.to_lowercase().str.strip_chars(" \t\r\n.!").alias("answer")
    counts = answers.value_counts().filter(pl.col("count") >= least)
    return [
        f"{count:,} of the {ideas:,} ideas are the same short answer, “{answer}”. They count as "
        "ideas, so leave them out if it only stands for a missing answer."
        for answer, count in counts.sort("answer").rows()
        if answer
    ]
