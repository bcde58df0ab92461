"""`analyze` and `score` for a Dask frame.

Rank scored rows across the cluster, and return them to their partitions.

The part of a cluster's result that the client keeps: the top ideas and a random sample.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, cast

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis, SpreadAnalysis
from lla.analysis.fit import Progress, fit_dataset
from lla.analysis.model import Model, distinct_pairs, score_rows
from lla.analysis.options import Options, admitted_texts, carried_names, with_columns
from lla.analysis.quality import reading_remarks, tally_rows
from lla.analysis.score import score_table
from lla.analysis.tables import copy_groups, idea_table, ranks, with_size_classes
from lla.arrays import Ints, best_in_group, offsets_of
from lla.cluster.corpus import (
    Datasets,
    as_dataset,
    fill_buckets,
    read_bucket,
    read_datasets,
    shared_vocabulary,
)
from lla.cluster.partitions import SpreadBlocks, as_dask_frame, each, fetch, keep, regroup
from lla.errors import LlaError
from lla.game.expertise import word_letters
from lla.game.model import cast_votes, fit_blocks, shared_votes, voting_rows
from lla.game.padding import idea_blocks
from lla.hashing import hash_strings
from lla.io.dataset import Dataset
from lla.messages import listed
from lla.parallel import Blocks
from lla.text.corpus import with_cached
from lla.text.vocabulary import Preprocessor

# Merits drawn from each bucket, to cut all merits into ranges of about equal size.
_DRAWN = 50


def rank_rows(scored: list[Delayed], corpora: Datasets) -> list[Delayed]:
    """Add ``rank``, and return each input partition's rows in their order."""
    drawn = fetch(each(lambda rows: rows[["merit"]].gather_every(len(rows) // _DRAWN + 1), scored))
    cuts = np.unique(np.sort(-drawn["merit"].to_numpy())[_DRAWN::_DRAWN])

    def by_merit(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(to=np.searchsorted(cuts, -rows["merit"].to_numpy()))

    ranges = regroup(each(by_merit, scored), len(cuts) + 1)
    sizes = np.array(dask.compute(*each(lambda rows: 0 if rows is None else len(rows), ranges)))
    filled = np.flatnonzero(sizes)
    above = offsets_of(sizes)[filled].tolist()
    ranked = each(partial(_rank, starts=corpora.starts), [ranges[at] for at in filled], above)
    return regroup(ranked, len(corpora.parts))


def finish_rows(ranked: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """Return a partition's ``ideas`` table, with ``merit``, ``vote`` and ``alike`` left out."""
    carried = dataset.columns.rename(carried_names(dataset.columns.columns))
    rows = pl.DataFrame({"id": dataset.ids, "text": dataset.texts}).hstack(carried.get_columns())
    return idea_table(rows, ranked.drop("row", "vote", "alike"))


def _rank(rows: pl.DataFrame, above: int, starts: Ints) -> pl.DataFrame:
    home = np.searchsorted(starts, rows["row"].to_numpy(), "right") - 1
    return rows.with_columns(rank=ranks(rows["merit"].to_numpy())["rank"] + above, to=home)


TOP_IDEAS = 1000


def number_by_size(fitted: Analysis, scored: list[Delayed]) -> tuple[Analysis, list[Delayed]]:
    """Number the themes of a sample by their falling size among all rows."""
    by_index = fitted.themes[fitted.assignment.numbers]
    themes = _counted_themes(by_index, _tally(scored)).sort(-pl.col("ideas"), maintain_order=True)
    theme = pl.col("theme").replace(themes["theme"].to_list(), range(len(themes)))
    catalog = fitted.model.catalog.with_columns(theme)
    numbered = replace(
        fitted,
        themes=fitted.themes.with_columns(theme).sort("theme"),
        model=replace(fitted.model, catalog=catalog),
        assignment=replace(fitted.assignment, numbers=catalog["theme"].to_numpy()),
    )
    return numbered, each(lambda rows: rows.with_columns(theme), scored)


def class_by_size(fitted: Analysis, scored: list[Delayed]) -> Analysis:
    """Class the themes by their sizes among all rows. If no class changes, return ``fitted``."""
    themes = with_size_classes(_counted_themes(fitted.themes, _tally(scored)))
    if themes["theme_class"].equals(fitted.themes["theme_class"]):
        return fitted
    catalog = fitted.model.catalog.update(themes["theme", "theme_class"], on="theme")
    return replace(fitted, themes=themes, model=replace(fitted.model, catalog=catalog))


def shown_sample(
    fitted: Analysis, tables: list[Delayed], ranked: list[Delayed], size: int
) -> Analysis:
    """Return an analysis that holds about ``size`` different ideas, and counts them all."""
    counts = _tally(ranked)
    distinct = counts.filter(pl.col("set_aside").is_null(), ~pl.col("copy"))
    examples = fitted.themes["examples"].explode()
    pick = partial(_pick, share=size / int(distinct["rows"].sum()), examples=examples)
    rows = fetch(each(pick, tables, ranked))
    scores, ideas = rows[:, :3].rename(str.strip), rows[:, 3:]
    ideas = ideas.with_columns(duplicate_of=pl.lit(None, pl.String))

    catalog = fitted.model.catalog
    theme = ideas["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    distinct_rows = np.argsort(hash_strings(ideas["text"]), kind="stable")
    assignment = replace(
        fitted.assignment,
        theme=theme.to_numpy()[distinct_rows],
        weak=ideas["weakly_placed"].to_numpy()[distinct_rows],
        moved=np.zeros(len(distinct_rows), bool),
    )
    # Of the texts that are much alike, the best one in the sample leads.
    group = np.unique(scores["alike"].to_numpy(), return_inverse=True)[1]
    leaders = distinct_rows[
        best_in_group(group[distinct_rows], scores["merit"].to_numpy()[distinct_rows])
    ]
    corpus = replace(
        fitted.corpus,
        texts=ideas["text"],
        representative=np.arange(len(distinct_rows)),
        distinct_rows=distinct_rows,
        near_representative=leaders[group],
    )
    return replace(
        fitted,
        ideas=ideas,
        themes=_counted_themes(fitted.themes, counts),
        corpus=corpus,
        votes=scores["vote"].to_numpy()[distinct_rows],
        assignment=assignment,
        merit=scores["merit"].to_numpy(),
        population=counts.sort(counts.columns),
    )


def _tally(scored: list[Delayed]) -> pl.DataFrame:
    return fetch(each(tally_rows, scored)).group_by(pl.exclude("rows")).agg(pl.col("rows").sum())


def _pick(
    ideas: pl.DataFrame, scores: pl.DataFrame, share: float, examples: pl.Series
) -> pl.DataFrame:
    """Keep the first member of a copy group if it ranks high or draws a low lot."""
    lot = pl.Series(hash_strings(ideas["text"]) / 2.0**64)
    first = ideas["set_aside"].is_null() & ideas["duplicate_of"].is_null()
    chosen = first & ((lot < share) | (ideas["rank"] <= TOP_IDEAS))
    chosen |= ideas["id"].is_in(examples.implode())
    # No input column's name starts with a space.
    return scores["merit", "vote", "alike"].rename(" {}".format).hstack(ideas).filter(chosen)


def _counted_themes(themes: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    rows = pl.col("rows")
    sizes = counts.group_by("theme").agg(
        ideas=rows.sum(),
        distinct_ideas=rows.filter(~pl.col("copy")).sum(),
        weakly_placed=rows.filter("weakly_placed").sum(),
    )
    active = counts.filter(pl.col("set_aside").is_null())["rows"].sum()
    return themes.update(sizes, on="theme").with_columns(share=pl.col("ideas") / active)


# The client fits the themes on at most this many different ideas, and this many words.
SAMPLE_IDEAS, SAMPLE_WORDS = 100_000, 10_000_000


def analyze_spread(
    frame: dd.DataFrame,
    asked: dict[str, Any],
    preprocessor: Preprocessor,
    options: Options,
    codebook: Mapping[Any, Any],
    steer: Callable[[Analysis], Analysis],
    report: Progress,
) -> SpreadAnalysis:
    """Fit the words and the game on every row and the themes on a sample, then score every row."""
    corpora = read_datasets(frame, **asked)
    options = with_columns(options, corpora.head, (), date=options.date)
    report("Counting words", 0.1)
    texts = each(lambda dataset: admitted_texts(dataset.texts, dataset.set_aside), corpora.parts)
    vocabulary = shared_vocabulary(keep(texts), preprocessor)
    frozen = vocabulary.frozen_preprocessor()

    report("Finding copies", 0.3)
    buckets = fill_buckets(corpora, vocabulary)
    words_each = max(vocabulary.entries["uses"].sum() / corpora.starts[-1], 1)
    size = int(min(SAMPLE_IDEAS, SAMPLE_WORDS / words_each))
    distinct_rows, sample = _voters_and_sample(buckets, frozen, size)

    report("Finding themes", 0.45)
    plain = replace(options, columns={"row": "row"}, date=None)
    people = sample["weight"].to_numpy(), sample["senders"].to_numpy()
    fitted = fit_dataset(
        as_dataset(sample), frozen, plain, codebook, None, lambda *_: None, *people
    )

    report("Ranking", 0.55)
    game, iterates = fit_blocks(distinct_rows, word_letters(vocabulary), len(frozen.languages))

    del distinct_rows  # The workers keep whatever the client still names.

    votes = keep(each(cast_votes, cast(SpreadBlocks, iterates).parts))
    del iterates

    def score_all(analysis: Analysis) -> list[Delayed]:
        return keep(each(partial(_score, model=replace(analysis.model, game=game)), buckets, votes))

    numbered, scored = number_by_size(fitted, score_all(fitted))
    fitted = steer(numbered)
    if fitted.log.edits:
        scored = score_all(fitted)
    # A row's counts of popular, emerging and anomalous pairs follow the classes.
    if (classed := class_by_size(fitted, scored)) is not fitted:
        fitted, scored = classed, score_all(classed)
    ranked = rank_rows(scored, corpora)

    del scored

    report("Collecting", 0.9)
    tables = each(finish_rows, ranked, corpora.parts)
    fitted = replace(
        fitted,
        model=replace(fitted.model, game=game),
        options=options,
        remarks=(*corpora.head.notes, *reading_remarks(preprocessor, frozen), *fitted.remarks),
    )
    shown = shown_sample(fitted, tables, ranked, size)
    return SpreadAnalysis(as_dask_frame(tables, shown.ideas), shown)


def score_spread(analysis: Analysis, frame: dd.DataFrame, **asked: Any) -> dd.DataFrame:
    """Score each partition on its own. The workers get the analysis without its caches."""
    corpora = read_datasets(frame, text_optional=bool(analysis.options.attributes), **asked)
    corpus = with_cached(replace(analysis.corpus), copy_index=analysis.corpus.copy_index)
    tables = each(partial(score_table, replace(analysis, corpus=corpus)), corpora.parts)
    return as_dask_frame(tables, score_table(analysis, corpora.head))


def _voters_and_sample(
    buckets: list[Delayed], preprocessor: Preprocessor, size: int
) -> tuple[SpreadBlocks, pl.DataFrame]:
    both = keep(
        each(partial(_voters, preprocessor=preprocessor, wanted=size / len(buckets)), buckets)
    )
    return SpreadBlocks(each(itemgetter(0), both)), fetch(each(itemgetter(1), both))


def _voters(
    bucket: pl.DataFrame, preprocessor: Preprocessor, wanted: float
) -> tuple[Blocks, pl.DataFrame]:
    """Return a bucket's voters in blocks, and its first ideas with ``weight`` and ``senders``."""
    rows, corpus = read_bucket(bucket, preprocessor)
    drawn = corpus.distinct_rows[: math.ceil(wanted)]
    # With nothing to analyse, the rows that were set aside say why.
    first = rows.head(100).with_columns(weight=0.0, senders=pl.lit(0, pl.Int64))
    if len(drawn):
        first = rows[drawn].with_columns(
            weight=corpus.distinct_weight[: len(drawn)], senders=corpus.senders[: len(drawn)]
        )
    return Blocks(idea_blocks(corpus.tokens, voting_rows(corpus))), first


def _score(bucket: pl.DataFrame, own: np.ndarray, model: Model) -> pl.DataFrame:
    rows, corpus = read_bucket(bucket, model.preprocessor)
    votes = shared_votes(corpus, own)
    theme, weak = model.themes.place(corpus.distinct_words, distinct_pairs(corpus))
    return score_rows(model, corpus, theme, weak, model.game.reward(corpus, votes)).with_columns(
        rows["row"],
        rows["set_aside"],
        vote=corpus.by_row(votes, 0),
        alike=rows["row"].to_numpy()[corpus.near_representative],
        **copy_groups(rows["id"], corpus.representative),
    )


def refuse_options(**given: Any) -> None:
    """Refuse the options that need all rows in one place."""
    used = [
        name
        for name, value in given.items()
        if np.size(value) and value is not None and value is not False
    ]
    if used:
        raise LlaError(
            f"The option {listed(used)} needs all rows on one machine. "
            "Leave it out, or analyse a part of the rows without Dask."
        )
