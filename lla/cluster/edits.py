"""Carry the edits of the client's sample to every row in the buckets.

A sampled row is the ``proxy`` of itself and, unless it is named, of its unnamed copies, which do as
it does. Any other row goes with its theme in a merge or a drop. For a split or a follow, the client
calls on the `Editor`, and workers run the client's code on their rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import methodcaller

import dask
import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis
from lla.analysis.edits import divide, dividing_sample
from lla.analysis.following import find_followers
from lla.analysis.log import Edit, Log
from lla.arrays import Ints
from lla.cluster.partitions import combine, each, fetch, keep, regroup
from lla.hashing import hash_strings
from lla.io.filters import DROPPED
from lla.text.copies import has_negation, stem_keys
from lla.text.corpus import Corpus, sample_size, with_cached
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

# The log and the saved sample have every dropped row, if there are no more than this.
MOST_DROPPED = 200_000
_UNSAMPLED = pl.col("proxy").is_null() & (pl.col("group") >= 0) & pl.col("set_aside").is_null()
_FIRST_UNSAMPLED = _UNSAMPLED & (pl.int_range(pl.len()) == pl.col("group"))


@dataclass(eq=False)
class Editor:
    """The ``buckets``, whose unsampled rows have had the log's edits up to ``done``.

    A dropped row keeps its theme's number.
    """

    buckets: list[Delayed]
    done: int
    seed: int

    def split(self, made: list[Edit], corpus: Corpus, members: Ints, numbers: list[int]) -> Ints:
        """Divide a theme by its first ideas, sampled or not. Return the sampled ones' parts."""
        self._catch_up(made)
        inside = _FIRST_UNSAMPLED & (pl.col("theme") == numbers[0])
        ideas = each(lambda rows: first_ideas(_with_senders(rows).filter(inside), 1), self.buckets)
        others = combine(ideas, lambda *both: first_ideas(pl.concat(both), 1))
        wider, among_wider = _widened(corpus, members, others)
        counted, sample = dividing_sample(wider, among_wider)
        known = wider.texts.gather(wider.distinct_rows[among_wider[:counted]])
        parts, seed, preprocessor = len(numbers), self.seed, corpus.preprocessor

        def part_of(texts: pl.Series) -> Ints:
            words = tokenize(pl.concat([known, texts]), preprocessor).words
            return divide(words, counted, sample, parts, seed)[counted:]

        def split(bucket: pl.DataFrame) -> pl.DataFrame:
            if (found := bucket.filter(inside)).is_empty():
                return bucket
            return _with_themes(bucket, found["row"], np.array(numbers)[part_of(found["text"])])

        part = part_of(corpus.texts.gather(corpus.distinct_rows[members]))
        self.buckets = keep(each(split, self.buckets))
        return part

    def follow(self, made: list[Edit], ideas: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
        """Move the unsampled followers of the sample's ``ideas``, and return them.

        Workers seek them as the client does, each in a fair sample of the size of the client's.
        """
        self._catch_up(made)
        texts = corpus.texts.gather(corpus.distinct_rows[ideas["idea"].to_numpy()])
        lesson = ideas.rename({"theme_confidence": "confidence"}).with_columns(text=texts)
        columns = "row", "id", "text", "theme", "confidence"
        others = keep(each(lambda rows: rows.filter(_FIRST_UNSAMPLED)[columns], self.buckets))
        count = math.ceil(sum(dask.compute(*each(len, others))) / len(corpus.distinct_rows))
        if count == 0:
            return fetch(others)["id", "theme"]

        def deal(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.with_columns(to=hash_strings(rows["text"]) % np.uint64(count))

        seek = partial(_followers, lesson=lesson, preprocessor=corpus.preprocessor)
        found = fetch(each(seek, regroup(each(deal, others), count)))
        move = partial(_with_themes, firsts=found["row"], themes=found["theme"].to_numpy())
        self.buckets = each(move, self.buckets)
        return found["id", "theme"]

    def finish(self, edited: Analysis, start: int) -> Log:
        """Edit rows as their proxies. Return the log, with every row dropped from ``start`` on.

        Unsampled ideas that these edits were about get their confidence from the last model.
        """
        self._catch_up(edited.log.edits)
        made = Log(edited.log.edits[start:])
        drops = {made.edits[at].id: made.edits[at].themes[0] for at in made.standing("drop")}
        gone = pl.col("id").replace_strict(drops, default=-1, return_dtype=pl.Int64)
        known = edited.ideas.select(
            proxy="row",
            theme=pl.coalesce("theme", gone),
            set_aside=left_out(edited),
            confidence="theme_confidence",
            moved=edited.corpus.by_row(edited.assignment.moved, False),
        )
        regrouped = [n for e in made.edits if e.kind in ("merge", "split") for n in e.themes]
        followed = pl.col("id").is_in(made.ids("follow").implode()).any().over("group")
        confidence = pl.when(~(pl.col("theme").is_in(regrouped) | followed)).then("confidence")

        def edit(bucket: pl.DataFrame) -> pl.DataFrame:
            return (
                bucket.with_columns(confidence)
                .update(known, "proxy", include_nulls=True)
                .sort("row")
            )

        self.buckets = keep(each(edit, self.buckets))
        return _with_all_drops(edited.log, start, self.buckets)

    def _catch_up(self, made: Sequence[Edit]) -> None:
        steps = [(e.kind, e.themes) for e in made[self.done :] if e.kind in ("merge", "drop")]
        for (kind, themes), _ in groupby(steps):
            inside = pl.when(_UNSAMPLED & pl.col("theme").is_in(themes))
            name, value = ("theme", themes[0]) if kind == "merge" else ("set_aside", DROPPED)
            column = inside.then(pl.lit(value)).otherwise(name).alias(name)
            self.buckets = each(methodcaller("with_columns", column), self.buckets)
        self.done = len(made)


def first_ideas(ideas: pl.DataFrame, times: int) -> pl.DataFrame:
    """Return the ideas, of any buckets, that fill a sample so many ``times`` the usual size."""
    ideas = ideas.sort("key", "idea")
    return ideas.head(sample_size(ideas["length"].to_numpy(), times))


def _with_senders(bucket: pl.DataFrame) -> pl.DataFrame:
    return bucket.with_columns(senders=pl.len().over("group"))


def _widened(corpus: Corpus, members: Ints, others: pl.DataFrame) -> tuple[Corpus, Ints]:
    """Add ``others`` to a corpus's ideas, and return where they and the ``members`` now stand."""
    if others.is_empty():
        return corpus, members
    rows = corpus.distinct_rows
    keys = stem_keys(corpus.tokens, has_negation(corpus.tokens, corpus.clauses))[rows]
    order = np.argsort(np.append(keys, others["key"]), kind="stable")
    own, texts = np.arange(len(order)), pl.concat([corpus.texts.gather(rows), others["text"]])
    wider = Corpus(texts, corpus.preprocessor, own, own, order)
    senders = np.append(corpus.senders, others["senders"])[order]
    inside = np.isin(order, members) | (order >= len(rows))
    return with_cached(wider, senders=senders), np.flatnonzero(inside)


def _with_themes(bucket: pl.DataFrame, firsts: pl.Series, themes: Ints) -> pl.DataFrame:
    """Put the copy groups of some first rows in other themes."""
    first = pl.col("row").gather(pl.when(pl.col("group") >= 0).then("group"))
    return bucket.with_columns(theme=first.replace_strict(firsts, themes, default=pl.col("theme")))


def left_out(analysis: Analysis) -> pl.Series:
    """Return why each row is set aside, unless it is for its text."""
    return analysis.ideas["set_aside"].set(analysis.corpus.texts != "", None)


def _followers(
    ideas: pl.DataFrame | None, lesson: pl.DataFrame, preprocessor: Preprocessor
) -> pl.DataFrame:
    """Return the ideas that follow the ``latest`` of the lesson's, with their new theme."""
    if ideas is None:
        return pl.DataFrame(schema={"row": pl.Int64, "id": pl.String, "theme": pl.Int64})
    both = pl.concat([lesson, ideas.sort("text")], how="diagonal_relaxed")
    own = np.arange(len(both))
    moved, latest = (both[name].fill_null(False).to_numpy() for name in ("moved", "latest"))
    corpus = Corpus(both["text"], preprocessor, own, own, own)
    chosen, to, _ = find_followers(
        corpus, both["theme"].to_numpy(), moved, latest, both["confidence"].to_numpy()
    )
    return both["row", "id"][chosen].with_columns(theme=to).drop_nulls()


def _with_all_drops(log: Log, start: int, buckets: list[Delayed]) -> Log:
    """Add the unsampled rows to the drops that were logged from ``start`` on, unless too many."""
    if all(each.kind != "drop" for each in log.edits[start:]):
        return log
    rows = keep(each(lambda rows: rows.filter(set_aside=DROPPED)["id", "theme"], buckets))
    if fetch(each(lambda rows: rows.select(pl.len()), rows))["len"].sum() > MOST_DROPPED:
        return log
    dropped, edits = fetch(rows), list(log.edits[:start])
    for (kind, themes), run in groupby(log.edits[start:], lambda each: (each.kind, each.themes)):
        entries = list(run)
        if kind == "drop":
            ids = {*dropped.filter(theme=themes[0])["id"], *(str(each.id) for each in entries)}
            entries = [replace(entries[0], id=id) for id in sorted(ids)]
        edits += entries
    return replace(log, edits=tuple(edits))
