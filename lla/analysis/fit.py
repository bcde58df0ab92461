"""The fit: words → themes and the game → `Analysis`.

From themes and the game to an `Analysis`. A fit and an edit both end here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.discovery import discover, read_codebook
from lla.analysis.features import Ranker
from lla.analysis.log import Log
from lla.analysis.model import Model, ThemeAssignment, class_counts, score_rows
from lla.analysis.options import Options, read_rows, set_aside_counts
from lla.analysis.previous import continue_themes, inherit
from lla.analysis.quality import dominant_answer, reading_remarks
from lla.analysis.tables import (
    copy_groups,
    idea_table,
    ranks,
    rounds_of,
    shared_pair_themes,
    theme_table,
)
from lla.arrays import Floats, Ints
from lla.errors import LlaError
from lla.game.model import GameModel, Rewards, fit_game
from lla.graph.mixture import ThemeModel
from lla.graph.network import Network
from lla.io.dataset import Dataset
from lla.parallel import run_pair
from lla.text.attributes import describe_attributes, feature_lists
from lla.text.corpus import Corpus, with_cached
from lla.text.vocabulary import Preprocessor


@dataclass(frozen=True, eq=False)
class Themed:
    """All that follows from the themes alone: their ``table`` by index, and the pairs' themes."""

    model: ThemeModel
    assignment: ThemeAssignment
    table: pl.DataFrame
    pair_themes: tuple[Ints, Ints]
    copies: dict[str, pl.Series]


def describe_themes(
    rows: pl.DataFrame,
    corpus: Corpus,
    model: ThemeModel,
    assignment: ThemeAssignment,
    options: Options,
) -> Themed:
    """Class and name the themes."""
    copies = copy_groups(rows["id"], corpus.representative, rounds_of(rows, options))
    authors = None if options.author is None else rows[options.columns[options.author]]
    # A round's own first copy would depend on which row leads the group, and so on row order.
    whole = copies if options.within is None else copy_groups(rows["id"], corpus.representative)
    shown_ids = whole["duplicate_of"].fill_null(rows["id"])
    table = theme_table(corpus, assignment, shown_ids, authors, paper=options.paper)
    pair_themes = shared_pair_themes(corpus, assignment.theme, model)
    return Themed(model, assignment, table, pair_themes, copies)


def assemble(
    rows: pl.DataFrame,
    corpus: Corpus,
    network: Network,
    votes: Floats,
    themed: Themed,
    game: GameModel,
    rewards: Rewards,
    options: Options,
    remarks: tuple[str, ...],
) -> Analysis:
    """Score and rank every row."""
    assignment, table = themed.assignment, themed.table
    catalog = table.select("theme", theme_label="label", theme_class="theme_class")
    model = Model(corpus.preprocessor, themed.model, catalog, *themed.pair_themes, game)
    if options.paper:
        model = _with_total_expertise(model, corpus, assignment)
    scores = score_rows(model, corpus, assignment.theme, assignment.weak, rewards)
    merit = scores["merit"].to_numpy()
    ideas = idea_table(rows, scores, **themed.copies, **ranks(merit, rounds_of(rows, options)))
    return Analysis(
        ideas,
        table.sort("theme"),
        options,
        model,
        corpus,
        network,
        votes,
        assignment,
        merit,
        remarks,
    )


def with_learned_order(analysis: Analysis, weights: Ranker, merit: Floats) -> Analysis:
    """Rank the fitted rows by ``merit``, and any new row by ``weights``."""
    ideas = analysis.ideas.with_columns(**ranks(merit, analysis.rounds))
    model = replace(analysis.model, weights=weights)
    return replace(analysis, ideas=ideas, model=model, merit=merit)


def _with_total_expertise(model: Model, corpus: Corpus, assignment: ThemeAssignment) -> Model:
    """Scale the paper's expertise, the pairs in emerging and anomalous themes, to sum to 1."""
    theme = corpus.by_row(assignment.theme, -1)
    _, emerging, anomalous = class_counts(model, corpus.pairs, theme)
    total = float((emerging + anomalous)[corpus.distinct_rows].sum()) or 1.0
    return replace(model, game=replace(model.game, total_expertise=total))


Progress = Callable[[str, float], None]


def fit_dataset(
    dataset: Dataset,
    preprocessor: Preprocessor,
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
    features = feature_lists(options.attributes, dataset, options.date_order)
    rows, corpus = read_rows(dataset, preprocessor, features, copies_vote=options.paper)
    if len(corpus.distinct_rows) == 0:
        counts = set_aside_counts(rows.select("set_aside", rows=1))
        raise LlaError(
            f"There is no text to analyse, as every row is set aside: {counts}. "
            "Check the text column (--text / text=) and any filter."
        )
    # A cluster's sample comes with the vocabulary of all rows.
    frozen = corpus.tokens.frozen_preprocessor() if preprocessor.known is None else preprocessor
    author = options.author and options.columns[options.author]
    corpus = corpus.frozen(frozen, None if author is None else _author_numbers(rows[author]))
    if weight is not None:
        with_cached(corpus, weight=weight)
    if senders is not None:
        with_cached(
            corpus, senders=np.bincount(corpus.distinct_index + 1, senders)[1:].astype(np.int64)
        )
    seeds = read_codebook(codebook, corpus, frozen)
    log = log or Log()
    heritage = inherit(previous, dataset, corpus, log) if previous else None

    def find_themes() -> tuple[Themed, Network]:
        def progress(done: float) -> None:
            report("Finding themes", 0.5 + 0.2 * done)

        if heritage:
            grouping, assignment = continue_themes(heritage, corpus, options, seeds, progress)
        else:
            grouping, assignment = discover(corpus, options, seeds, None, progress)
        return describe_themes(rows, corpus, grouping.model, assignment, options), grouping.network

    def play() -> tuple[GameModel, Floats, Rewards]:
        game, votes = fit_game(corpus, options.paper)
        rewards = game.reward(corpus, votes)
        corpus.pair_ideas  # noqa: B018 - the themes need them next, and this thread has time left.
        return game, votes, rewards

    (themed, network), (game, votes, rewards) = run_pair(find_themes, play, len(corpus.words.ids))
    report("Ranking", 0.9)
    guessed = reading_remarks(preprocessor, frozen) if dataset.text_columns else []
    guessed += dominant_answer(corpus.texts, corpus)
    guessed += describe_attributes(options.attributes, dataset)
    remarks = (*dataset.notes, *guessed, *seeds.remarks)
    fitted = assemble(rows, corpus, network, votes, themed, game, rewards, options, remarks)
    return replace(fitted, log=log)


def _author_numbers(authors: pl.Series) -> Ints:
    """Number the authors. A blank gives -1, and so does the "anonymous" that forms fill in."""
    names = authors.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
    names = names.set(names.str.contains(r"^(?:an[oóò]n(?:[iy]\p{L}*)?)?$"), None)
    return names.rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
