"""`analyze` and `score` for a Dask frame."""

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

from lla.analysis.cluster.buckets import as_corpus, fill_buckets, read_bucket
from lla.analysis.cluster.corpora import read_corpora
from lla.analysis.cluster.parts import SpreadBlocks, as_dask_frame, each, fetch, keep
from lla.analysis.cluster.ranks import finish_rows, rank_rows
from lla.analysis.cluster.shown import class_by_size, number_by_size, shown_sample
from lla.analysis.cluster.vocabulary import shared_vocabulary
from lla.analysis.fitting import Progress, fit_corpus
from lla.analysis.model import Model
from lla.analysis.newcomers import score_table
from lla.analysis.options import Options, with_columns
from lla.analysis.remarks import reading_remarks
from lla.analysis.result import Analysis, SpreadAnalysis
from lla.analysis.rows import admitted_texts
from lla.analysis.scoring import score_rows, voter_pairs
from lla.analysis.tables.ideas import copy_groups
from lla.errors import LlaError
from lla.game.blocks import Blocks
from lla.game.expertise import word_letters
from lla.game.fitting import fit_blocks, leading_voters, shared_votes
from lla.game.players import players_of
from lla.io.messages import listed
from lla.text import Reading
from lla.text.parsing import knowing

# The client fits the themes on at most this many different ideas, and this many words.
SAMPLE_IDEAS, SAMPLE_WORDS = 100_000, 10_000_000


def analyze_spread(
    frame: dd.DataFrame,
    asked: dict[str, Any],
    reading: Reading,
    options: Options,
    codebook: Mapping[Any, Any],
    steer: Callable[[Analysis], Analysis],
    report: Progress,
) -> SpreadAnalysis:
    """Fit the words and the game on every row and the themes on a sample, then score every row."""
    corpora = read_corpora(frame, **asked)
    options = with_columns(options, corpora.head, (), date=options.date)
    report("Counting words", 0.1)
    texts = each(lambda corpus: admitted_texts(corpus.texts, corpus.set_aside), corpora.parts)
    vocabulary = shared_vocabulary(keep(texts), reading)
    frozen = vocabulary.frozen_reading()

    report("Finding copies", 0.3)
    buckets = fill_buckets(corpora, vocabulary)
    words_each = max(vocabulary.entries["uses"].sum() / corpora.starts[-1], 1)
    size = int(min(SAMPLE_IDEAS, SAMPLE_WORDS / words_each))
    voters, sample = _voters_and_sample(buckets, frozen, size)

    report("Finding themes", 0.45)
    plain = replace(options, columns={"row": "row"}, date=None)
    people = sample["weight"].to_numpy(), sample["senders"].to_numpy()
    fitted = fit_corpus(as_corpus(sample), frozen, plain, codebook, None, lambda *_: None, *people)

    report("Ranking", 0.55)
    game, ballots = fit_blocks(voters, word_letters(vocabulary), len(frozen.languages), paper=False)

    del voters  # The workers keep whatever the client still names.

    votes = keep(each(_votes, cast(SpreadBlocks, ballots).parts))
    del ballots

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
        remarks=(*corpora.head.notes, *reading_remarks(reading, frozen), *fitted.remarks),
    )
    shown = shown_sample(fitted, tables, ranked, size)
    return SpreadAnalysis(as_dask_frame(tables, shown.ideas), shown)


def score_spread(analysis: Analysis, frame: dd.DataFrame, **asked: Any) -> dd.DataFrame:
    """Score each partition on its own. The workers get the analysis without its caches."""
    corpora = read_corpora(frame, text_optional=bool(analysis.options.attributes), **asked)
    crowd = knowing(replace(analysis.crowd), index=analysis.crowd.index)
    tables = each(partial(score_table, replace(analysis, crowd=crowd)), corpora.parts)
    return as_dask_frame(tables, score_table(analysis, corpora.head))


def _voters_and_sample(
    buckets: list[Delayed], reading: Reading, size: int
) -> tuple[SpreadBlocks, pl.DataFrame]:
    both = keep(each(partial(_voters, reading=reading, wanted=size / len(buckets)), buckets))
    return SpreadBlocks(each(itemgetter(0), both)), fetch(each(itemgetter(1), both))


def _voters(bucket: pl.DataFrame, reading: Reading, wanted: float) -> tuple[Blocks, pl.DataFrame]:
    """Return a bucket's voters as players, and its first ideas with ``weight`` and ``senders``."""
    rows, parsed = read_bucket(bucket, reading)
    drawn = parsed.voters[: math.ceil(wanted)]
    # With nothing to analyse, the rows that were set aside say why.
    first = rows.head(100).with_columns(weight=0.0, senders=pl.lit(0, pl.Int64))
    if len(drawn):
        first = rows[drawn].with_columns(
            weight=parsed.voter_weight[: len(drawn)], senders=parsed.senders[: len(drawn)]
        )
    return Blocks(players_of(parsed.tokens, leading_voters(parsed))), first


def _votes(ballots: Blocks) -> np.ndarray:
    return np.concatenate([block.votes for block in ballots.blocks])


def _score(bucket: pl.DataFrame, own: np.ndarray, model: Model) -> pl.DataFrame:
    rows, parsed = read_bucket(bucket, model.reading)
    votes = shared_votes(parsed, own)
    theme, weak = model.themes.place(parsed.voter_words, voter_pairs(parsed))
    return score_rows(model, parsed, theme, weak, model.game.reward(parsed, votes)).with_columns(
        rows["row"],
        rows["set_aside"],
        vote=parsed.by_row(votes, 0),
        alike=rows["row"].to_numpy()[parsed.alike],
        **copy_groups(rows["id"], parsed.leader),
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
