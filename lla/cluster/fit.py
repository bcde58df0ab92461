"""`analyze` for a Dask frame.

The vocabulary and the game are fitted on every row, as sums over the workers' blocks. The themes
are fitted on the client, on a sample that a hash of the text draws, and are then numbered and
classed by their sizes among all rows. The client keeps the top ideas and a random sample.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, cast

import dask.dataframe as dd
import numpy as np
import polars as pl
from dask.delayed import Delayed

from lla.analysis.analysis import Analysis, SpreadAnalysis
from lla.analysis.fit import Progress, fit_dataset
from lla.analysis.options import Options, admitted_texts, with_columns
from lla.analysis.quality import reading_remarks, tally_rows
from lla.analysis.tables import with_size_classes
from lla.arrays import best_in_group
from lla.cluster.corpus import (
    as_dataset,
    fill_buckets,
    read_bucket,
    read_datasets,
    shared_vocabulary,
)
from lla.cluster.partitions import SpreadBlocks, as_dask_frame, each, fetch, keep
from lla.cluster.score import finish_rows, rank_rows, score_buckets
from lla.errors import LlaError
from lla.game.expertise import word_letters
from lla.game.model import cast_votes, fit_blocks, voting_rows
from lla.game.padding import idea_blocks
from lla.hashing import hash_strings
from lla.messages import listed
from lla.parallel import Blocks
from lla.text.vocabulary import Preprocessor

# The client keeps these best ideas whatever the sample, so that the report's top is the true one.
TOP_IDEAS = 1000
# The client fits the themes on at most this many different ideas, and this many words.
SAMPLE_IDEAS, SAMPLE_WORDS = 100_000, 10_000_000


def analyze_spread(
    frame: dd.DataFrame,
    read_options: dict[str, Any],
    preprocessor: Preprocessor,
    options: Options,
    codebook: Mapping[Any, Any],
    steer: Callable[[Analysis], Analysis],
    report: Progress,
) -> SpreadAnalysis:
    """Fit the words and the game on every row and the themes on a sample, then score every row."""
    datasets = read_datasets(frame, **read_options)
    options = with_columns(options, datasets.head, (), date=options.date)
    report("Counting words", 0.1)
    texts = each(lambda dataset: admitted_texts(dataset.texts, dataset.set_aside), datasets.parts)
    vocabulary = shared_vocabulary(keep(texts), preprocessor)
    frozen = vocabulary.frozen_preprocessor()

    report("Finding copies", 0.3)
    buckets = fill_buckets(datasets, vocabulary)
    mean_length = max(vocabulary.entries["uses"].sum() / datasets.starts[-1], 1)
    size = int(min(SAMPLE_IDEAS, SAMPLE_WORDS / mean_length))
    blocks, sample = _blocks_and_sample(buckets, frozen, size)

    report("Finding themes", 0.45)
    plain = replace(options, columns={"row": "row"}, date=None)
    people = sample["weight"].to_numpy(), sample["senders"].to_numpy()
    fitted = fit_dataset(
        as_dataset(sample), frozen, plain, codebook, None, lambda *_: None, *people
    )

    report("Ranking", 0.55)
    game, iterates = fit_blocks(blocks, word_letters(vocabulary), len(frozen.languages))
    del blocks  # The workers keep whatever the client still names.

    votes = keep(each(cast_votes, cast(SpreadBlocks, iterates).parts))
    del iterates

    def score_all(analysis: Analysis) -> list[Delayed]:
        return score_buckets(buckets, votes, replace(analysis.model, game=game))

    numbered, scored = _number_by_size(fitted, score_all(fitted))
    fitted = steer(numbered)
    if fitted.log.edits:
        scored = score_all(fitted)
    # A row's counts of popular, emerging and anomalous pairs follow the classes.
    if (classed := _class_by_size(fitted, scored)) is not fitted:
        fitted, scored = classed, score_all(classed)
    ranked = rank_rows(scored, datasets)
    del scored

    report("Collecting", 0.9)
    tables = each(finish_rows, ranked, datasets.parts)
    fitted = replace(
        fitted,
        model=replace(fitted.model, game=game),
        options=options,
        remarks=(*datasets.head.notes, *reading_remarks(preprocessor, frozen), *fitted.remarks),
    )
    kept = _client_sample(fitted, tables, ranked, size)
    return SpreadAnalysis(as_dask_frame(tables, kept.ideas), kept)


def refuse_options(**options: Any) -> None:
    """Refuse the options that need all rows in one place."""
    used = [
        name
        for name, value in options.items()
        if np.size(value) and value is not None and value is not False
    ]
    if used:
        raise LlaError(
            f"The option {listed(used)} needs all rows on one machine. "
            "Leave it out, or analyse a part of the rows without Dask."
        )


def _blocks_and_sample(
    buckets: list[Delayed], preprocessor: Preprocessor, size: int
) -> tuple[SpreadBlocks, pl.DataFrame]:
    both = keep(
        each(
            partial(_bucket_blocks, preprocessor=preprocessor, wanted=size / len(buckets)), buckets
        )
    )
    return SpreadBlocks(each(itemgetter(0), both)), fetch(each(itemgetter(1), both))


def _bucket_blocks(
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


def _number_by_size(fitted: Analysis, scored: list[Delayed]) -> tuple[Analysis, list[Delayed]]:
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


def _class_by_size(fitted: Analysis, scored: list[Delayed]) -> Analysis:
    """Class the themes by their sizes among all rows. If no class changes, return ``fitted``."""
    themes = with_size_classes(_counted_themes(fitted.themes, _tally(scored)))
    if themes["theme_class"].equals(fitted.themes["theme_class"]):
        return fitted
    catalog = fitted.model.catalog.update(themes["theme", "theme_class"], on="theme")
    return replace(fitted, themes=themes, model=replace(fitted.model, catalog=catalog))


def _client_sample(
    fitted: Analysis, tables: list[Delayed], ranked: list[Delayed], size: int
) -> Analysis:
    """Return an analysis that holds about ``size`` different ideas, and counts them all."""
    counts = _tally(ranked)
    distinct = counts.filter(pl.col("set_aside").is_null(), ~pl.col("copy"))
    examples = fitted.themes["examples"].explode()
    pick = partial(_sampled_rows, share=size / int(distinct["rows"].sum()), examples=examples)
    rows = fetch(each(pick, tables, ranked))
    scores, ideas = rows[:, :3].rename(str.strip), rows[:, 3:]
    ideas = ideas.with_columns(duplicate_of=pl.lit(None, pl.String))

    catalog = fitted.model.catalog
    theme = ideas["theme"].replace_strict(catalog["theme"], range(len(catalog)), default=-1)
    distinct_rows = np.argsort(hash_strings(ideas["text"]), kind="stable")
    assignment = replace(
        fitted.assignment,
        theme=theme.to_numpy()[distinct_rows],
        moved=np.zeros(len(distinct_rows), bool),
    )
    # The best sampled member represents each group of near copies.
    group = np.unique(scores["alike"].to_numpy(), return_inverse=True)[1]
    representatives = distinct_rows[
        best_in_group(group[distinct_rows], scores["merit"].to_numpy()[distinct_rows])
    ]
    corpus = replace(
        fitted.corpus,
        texts=ideas["text"],
        representative=np.arange(len(distinct_rows)),
        distinct_rows=distinct_rows,
        near_representative=representatives[group],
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


def _sampled_rows(
    ideas: pl.DataFrame, scores: pl.DataFrame, share: float, examples: pl.Series
) -> pl.DataFrame:
    """Keep the first member of a copy group if it ranks high or its hash is in the sample."""
    uniform = pl.Series(hash_strings(ideas["text"]) / 2.0**64)
    first = ideas["set_aside"].is_null() & ideas["duplicate_of"].is_null()
    chosen = first & ((uniform < share) | (ideas["rank"] <= TOP_IDEAS))
    chosen |= ideas["id"].is_in(examples.implode())
    # No input column's name starts with a space.
    return scores["merit", "vote", "alike"].rename(" {}".format).hstack(ideas).filter(chosen)


def _tally(scored: list[Delayed]) -> pl.DataFrame:
    return fetch(each(tally_rows, scored)).group_by(pl.exclude("rows")).agg(pl.col("rows").sum())


def _counted_themes(themes: pl.DataFrame, counts: pl.DataFrame) -> pl.DataFrame:
    rows = pl.col("rows")
    sizes = counts.group_by("theme").agg(
        ideas=rows.sum(),
        distinct_ideas=rows.filter(~pl.col("copy")).sum(),
        sure=rows.filter(~pl.col("weakly_placed")).sum(),
        weakly_placed=rows.filter("weakly_placed").sum(),
    )
    active = counts.filter(pl.col("set_aside").is_null())["rows"].sum()
    return themes.update(sizes, on="theme").with_columns(share=pl.col("ideas") / active)
