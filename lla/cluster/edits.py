"""Carry the edits of the client's sample to every row in the buckets.

A sampled row is the ``proxy`` of itself and, unless it is named, of its unnamed copies, which do as
it does. Any other row goes with its theme, unless a split places it or it follows a move.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import dask
import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis
from lla.analysis.edits import Step, find_followers, make_steps, step_name, teaching_ideas
from lla.analysis.log import Edit, Log
from lla.arrays import Floats, Ints
from lla.cluster.partitions import each, fetch, keep, regroup
from lla.graph.confidence import theme_confidence
from lla.graph.mixture import ThemeModel, theme_model
from lla.hashing import hash_strings
from lla.io.filters import DROPPED
from lla.io.ids import among
from lla.text.corpus import Corpus
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

# The log and the saved sample have every dropped row, if there are no more than this.
MOST_DROPPED = 200_000
_UNSAMPLED = pl.col("proxy").is_null() & (pl.col("group") >= 0) & pl.col("set_aside").is_null()


@dataclass(frozen=True, eq=False)
class Placer:
    """Gives texts the ``numbers`` of a mixture's themes. The last is for one that fits none."""

    preprocessor: Preprocessor
    themes: ThemeModel
    numbers: Ints

    def place(self, bucket: pl.DataFrame, chosen: pl.Expr) -> tuple[Ints, Ints, Floats]:
        """Return the chosen rows, their numbers and confidence. Copies are read only once."""
        rows = bucket.select(chosen.arg_true()).to_series().to_numpy()
        first, place = np.unique(bucket["group"].to_numpy()[rows], return_inverse=True)
        if len(first) == 0:
            return rows, self.numbers[:0], np.zeros(0)
        words = tokenize(bucket["text"].gather(first), self.preprocessor).words
        theme = self.themes.place(words)[0]
        return rows, self.numbers[theme][place], theme_confidence(self.themes, words, theme)[place]


@dataclass(eq=False)
class Editor:
    """The ``buckets``, whose rows are as in the ``sample``. A dropped one keeps its theme."""

    buckets: list[Delayed]
    sample: Analysis

    def make_steps(self, analysis: Analysis, steps: list[Step], *, steered: bool) -> Analysis:
        """Make steps in the sample. For a follow, log the followers outside it too."""
        edited, follow = make_steps(analysis, steps, steered=steered), ("follow", True)
        if follow not in steps:
            return edited
        self.catch_up(make_steps(analysis, steps[: steps.index(follow)], steered=steered))
        edits, at = edited.log.edits, len(self.sample.log.edits)
        found = self._follow(Log(edits[len(analysis.log.edits) : at]).ids("move"))
        entries = [
            Edit("follow", [to] if to >= 0 else [], id=id, step=step_name(follow))
            for id, to in found["id", "theme"].sort("id").rows()
        ]
        return replace(edited, log=replace(edited.log, edits=(*edits[:at], *entries, *edits[at:])))

    def catch_up(self, edited: Analysis) -> None:
        """Make in the buckets what has been made in the sample since.

        An unsampled row goes where the sampled ones of its theme went. If a split parted them, a
        mixture of the parts places it.
        """
        before, corpus, edits = self.sample, self.sample.corpus, edited.log.edits
        drops = {edits[at].id: edits[at].themes[0] for at in edited.log.standing("drop")}
        gone = pl.col("id").replace_strict(drops, default=-1, return_dtype=pl.Int64)
        known = edited.ideas.select(
            proxy="row",
            theme=pl.coalesce("theme", gone),
            set_aside=left_out(edited),
            confidence="theme_confidence",
            moved=edited.corpus.by_row(edited.assignment.moved, False),
        )
        dropped, now = sorted(set(drops.values())), known["theme"].to_numpy()[corpus.distinct_rows]
        made, alive = edits[len(before.log.edits) :], {*edited.assignment.numbers, *dropped}
        successor, placers = {}, {}
        for index, number in enumerate(before.assignment.numbers.tolist()):
            parts = sorted(_descendants(number, made) & alive)
            members = np.flatnonzero((before.assignment.theme == index) & np.isin(now, parts))
            found, part, sizes = np.unique(now[members], return_inverse=True, return_counts=True)
            successor[number] = int([*found, *parts, -1][0])
            if len(found) > 1:
                mixture = theme_model(corpus.distinct_words.take(members), part)
                numbers = np.append(found, found[sizes.argmax()])
                placers[number] = Placer(corpus.preprocessor, mixture, numbers)

        def edit(bucket: pl.DataFrame) -> pl.DataFrame:
            theme = bucket["theme"].replace(successor).to_numpy().copy()
            for number, placer in placers.items():
                rows, numbers, _ = placer.place(bucket, _UNSAMPLED & (pl.col("theme") == number))
                theme[rows] = numbers
            with_theme = pl.when(_UNSAMPLED & pl.col("theme").is_in(dropped)).then(pl.lit(DROPPED))
            bucket = bucket.with_columns(theme=theme)
            bucket = bucket.with_columns(set_aside=with_theme.otherwise("set_aside"))
            return bucket.update(known, "proxy", include_nulls=True).sort("row")

        self.buckets, self.sample = keep(each(edit, self.buckets)), edited

    def finish(self, edited: Analysis, start: int) -> Log:
        """Catch up, and return the log with every row of the drops from ``start`` on.

        Unsampled ideas that these edits were about get their confidence from the last model.
        """
        self.catch_up(edited)
        made = Log(edited.log.edits[start:])
        regrouped = [
            n for each in made.edits if each.kind in ("merge", "split") for n in each.themes
        ]
        followed = pl.col("id").is_in(made.ids("follow").implode()).any().over("group")
        stale = _UNSAMPLED & (pl.col("theme").is_in(regrouped) | followed)
        confidence = pl.when(~stale).then("confidence")
        self.buckets = each(lambda rows: rows.with_columns(confidence), self.buckets)
        return _with_all_drops(edited.log, start, self.buckets)

    def _follow(self, ids: pl.Series) -> pl.DataFrame:
        """Move the unsampled ideas that follow those ``ids``, or else any move, and return them.

        Workers seek them as the client does, each in a fair sample of the size of the client's.
        """
        corpus, assignment = self.sample.corpus, self.sample.assignment
        named = corpus.distinct_index[among(self.sample.ideas["id"], ids).to_numpy()]
        latest = np.isin(np.arange(len(assignment.moved)), named)
        latest = latest if latest.any() else assignment.moved
        teaching = teaching_ideas(assignment.theme, assignment.moved, latest)
        lesson = self.sample.ideas[corpus.distinct_rows[teaching]].select(
            "text",
            pl.col("theme").fill_null(-1),
            confidence="theme_confidence",
            moved=assignment.moved[teaching],
            latest=latest[teaching],
        )
        is_first = _UNSAMPLED & (pl.int_range(pl.len()) == pl.col("group"))
        columns = "row", "id", "text", "theme", "confidence"
        ideas = keep(each(lambda rows: rows.filter(is_first)[columns], self.buckets))
        count = math.ceil(sum(dask.compute(*each(len, ideas))) / len(assignment.moved))
        if count == 0:
            return fetch(ideas)

        def deal(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.with_columns(to=hash_strings(rows["text"]) % np.uint64(count))

        seek = partial(_followers, lesson=lesson, preprocessor=corpus.preprocessor)
        found = fetch(each(seek, regroup(each(deal, ideas), count)))
        rows, themes = found["row", "theme"]
        first = pl.col("row").gather(pl.when(pl.col("group") >= 0).then("group"))
        theme = first.replace_strict(rows, themes, default=pl.col("theme")).fill_null(-1)
        self.buckets = each(lambda rows: rows.with_columns(theme=theme), self.buckets)
        return found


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


def _descendants(number: int, made: Sequence[Edit]) -> set[int]:
    """Return the themes that merges and splits have made of one.

    >>> made = [Edit("merge", [1, 3]), Edit("split", [1, 7]), Edit("split", [2, 8])]
    >>> sorted(_descendants(3, made))
    [1, 7]
    """
    themes = {number}
    for edit in made:
        if edit.kind == "merge" and themes & {*edit.themes}:
            themes = themes - {*edit.themes} | {edit.themes[0]}
        elif edit.kind == "split" and edit.themes[0] in themes:
            themes |= {*edit.themes}
    return themes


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
