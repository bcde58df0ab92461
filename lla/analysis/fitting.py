"""The fit: words → themes and the game → `Analysis`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.assembly import Themed, assemble, describe_themes
from lla.analysis.features import describe_attributes, feature_lists
from lla.analysis.log import Log
from lla.analysis.model import Crowd
from lla.analysis.options import Options
from lla.analysis.remarks import dominant_answer, reading_remarks
from lla.analysis.result import Analysis
from lla.analysis.rows import admitted_texts, read_rows, set_aside_counts
from lla.analysis.steering.continuity import continue_themes, inherit
from lla.analysis.steering.discovery import discover, read_codebook
from lla.errors import LlaError
from lla.game import GameModel, Rewards, fit_game
from lla.graph import Network
from lla.io import Corpus
from lla.text import Reading
from lla.text.cores import side_by_side
from lla.text.parsing import knowing
from lla.text.ragged import Ints
from lla.text.vectors import Floats

Progress = Callable[[str, float], None]


def fit_corpus(
    corpus: Corpus,
    reading: Reading,
    options: Options,
    codebook: Mapping[Any, Any],
    previous: Analysis | None,
    report: Progress,
    weight: Floats | None = None,
    senders: Ints | None = None,
    log: Log | None = None,
) -> Analysis:
    """Fit the themes and the game on rows that are in memory, and score those rows.

    If they are a sample, ``weight`` says how many people each stands for, and ``senders`` how many
    sent it. ``log`` is the one that was carried on from ``previous``.
    """
    report("Splitting words", 0.1)
    features = feature_lists(options.attributes, corpus, options.date_order)
    rows, parsed = read_rows(corpus, reading, features, copies_vote=options.paper)
    if len(parsed.voters) == 0:
        counts = set_aside_counts(rows.select("set_aside", rows=1))
        raise LlaError(
            f"There is no text to analyse, as every row is set aside: {counts}. "
            "Check the text column (--text / text=) and any filter."
        )
    if options.author is not None:
        parsed = replace(parsed, authors=_author_numbers(rows[options.columns[options.author]]))
    if weight is not None:
        knowing(parsed, weight=weight)
    if senders is not None:
        knowing(parsed, senders=np.bincount(parsed.speaker + 1, senders)[1:].astype(np.int64))
    # A cluster's sample comes with the reading of all rows.
    frozen = parsed.tokens.frozen_reading() if reading.known is None else reading
    seeds = read_codebook(codebook, parsed, frozen)
    log = log or Log()
    heritage = inherit(previous, corpus, parsed, log) if previous else None

    def find_themes() -> tuple[Themed, Network]:
        def progress(done: float) -> None:
            report("Finding themes", 0.5 + 0.2 * done)

        if heritage:
            grouping, placement = continue_themes(heritage, parsed, options, seeds, progress)
        else:
            grouping, placement = discover(parsed, options, seeds, None, progress)
        return describe_themes(rows, parsed, grouping.model, placement, options), grouping.network

    def play() -> tuple[GameModel, Floats, Rewards]:
        game, votes = fit_game(parsed, options.paper)
        rewards = game.reward(parsed, votes)
        parsed.pair_ideas  # noqa: B018 - the themes need them next, and this thread has time left.
        return game, votes, rewards

    (themed, network), (game, votes, rewards) = side_by_side(
        find_themes, play, len(parsed.words.ids)
    )
    report("Ranking", 0.9)
    texts = admitted_texts(corpus.texts, corpus.set_aside)
    crowd = Crowd(
        texts,
        frozen,
        parsed.leader,
        parsed.voters,
        parsed.alike,
        votes,
        network,
        features,
        parsed.authors,
    )
    guessed = reading_remarks(reading, frozen) if corpus.text_columns else []
    guessed += dominant_answer(texts, parsed)
    guessed += describe_attributes(options.attributes, corpus)
    remarks = (*corpus.notes, *guessed, *seeds.remarks)
    fitted = assemble(rows, knowing(crowd, parsed=parsed), themed, game, rewards, options, remarks)
    return replace(fitted, log=log)


def _author_numbers(authors: pl.Series) -> Ints:
    """Number the authors. A blank gives -1, and so does the "anonymous" that forms fill in."""
    names = authors.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
    names = names.set(names.str.contains(r"^(?:an[oóò]n(?:[iy]\p{L}*)?)?$"), None)
    return names.rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
