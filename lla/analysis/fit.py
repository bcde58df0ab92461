"""The fit, from rows that have been read to an `Analysis`.

    words → pairs → network → communities → themes → classes ─┐
      └───────────────→ authority, expertise → game ──────────┴→ Analysis

The two branches run side by side. An edit enters at `describe_themes`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.discovery import discover, read_codebook
from lla.analysis.features import Ranker
from lla.analysis.log import Log
from lla.analysis.model import (
    METHODS,
    Model,
    ThemeAssignment,
    fitted_confidence,
    score_rows,
)
from lla.analysis.options import (
    IDEA_COLUMNS,
    MERIT_COLUMNS,
    Options,
    carried_names,
    read_rows,
    set_aside_counts,
)
from lla.analysis.previous import Recalled, continue_themes, warm_start
from lla.analysis.quality import dominant_answer, reading_remarks
from lla.analysis.tables import (
    copy_groups,
    idea_table,
    ranks,
    rounds_of,
    shared_pair_themes,
    theme_table,
)
from lla.analysis.weights import read_weights
from lla.arrays import Floats, Ints
from lla.errors import LlaError
from lla.game.model import GameModel, Rewards
from lla.graph.confidence import SURE, blurring
from lla.graph.mixture import ThemeModel
from lla.graph.themes import GROWING_SAMPLE
from lla.hashing import hash_strings
from lla.io.dataset import Dataset
from lla.io.filters import DROPPED
from lla.io.ids import among
from lla.parallel import run_pair
from lla.stats import round_sums
from lla.text.attributes import describe_attributes, feature_lists
from lla.text.copies import count_people
from lla.text.corpus import Corpus, regroup, with_cached
from lla.text.languages import UNKNOWN
from lla.text.vocabulary import Preprocessor
from lla.vectors.embeddings import MOST_TEXTS, Source, default_model, embed_ideas

Progress = Callable[[str, float], None]

# Many people share such a name. With a number or another word, it is one person's.
_NOBODY = (
    r"^\W*(?:(?:an[oóò]n(?:[iy]\p{L}*)?|аноним\w*|匿名|guest|gast|invitad[oa]|invité|unknown"
    r"|unbekannt|n/a|none|null|deleted|removed|eliminado|gelöschter|supprimé"
    r"|user|participant|usuario|utilisateur|(?:be)?nutzer)\b\W*)*$"
)


@dataclass(frozen=True, eq=False)
class DescribedThemes:
    """All that follows from the themes alone: their ``table`` by index, and the pairs' themes."""

    model: ThemeModel
    assignment: ThemeAssignment
    confidence: Floats
    table: pl.DataFrame
    pair_themes: tuple[Ints, Ints]
    copies: dict[str, pl.Series]

    @property
    def catalog(self) -> pl.DataFrame:
        """What a `Model` keeps of the table."""
        return self.table.select("theme", theme_label="label", theme_class="theme_class")


@dataclass(frozen=True, eq=False)
class PlayedGame:
    """The game, the vote that each distinct idea casts or shares, and each row's rewards."""

    model: GameModel
    votes: Floats
    rewards: Rewards


class _NoGame(GameModel):
    """Rewards nothing. A cluster plays its game on all rows, once the themes are settled."""

    def __init__(self) -> None:
        pass

    def reward(self, corpus: Corpus, votes: Floats | None) -> Rewards:
        zeros = np.zeros(len(corpus))
        return Rewards(zeros, zeros, zeros, zeros, {})

    reward_rows = reward

    def limit(self, rewards: Rewards, leading: Floats) -> Rewards:
        return rewards


def fit_dataset(
    dataset: Dataset,
    preprocessor: Preprocessor,
    options: Options,
    codebook: Mapping[Any, Any],
    previous: Analysis | None,
    report: Progress,
    log: Log | None = None,
    embeddings: Source | bool = False,
    recalled: Recalled | None = None,
) -> Analysis:
    """Fit the themes and the game on rows that are in memory, and score those rows.

    ``log`` is the one that was carried on from ``previous``.
    """
    log = log or Log()
    report("Splitting words", 0.1)
    rows, corpus = read_corpus(dataset, preprocessor, options, log)
    read_weights(rows, options, corpus.active)  # Bad weights stop the run before the long part.
    corpus = weigh_sample(corpus, rows, options)
    if embeddings is not False:
        corpus = _embed(corpus, embeddings, report)
    seeds = read_codebook(codebook, corpus, corpus.preprocessor)
    start = warm_start(previous, dataset, corpus, log, recalled) if previous else None

    def progress(done: float) -> None:
        report("Finding themes", 0.5 + 0.2 * done)

    def fit_themes() -> DescribedThemes:
        if start:
            grouping, assignment = continue_themes(start, corpus, options, seeds, progress)
        else:
            grouping, assignment = discover(corpus, options, seeds, None, progress)
        confidence = start.kept_confidence(assignment) if start else None
        labels = start.kept_labels(corpus, assignment) if start else None
        return describe_themes(
            rows, corpus, grouping.model, assignment, options, confidence, labels
        )

    def fit_game() -> PlayedGame:
        game = fit_and_play(corpus, options)
        corpus.pair_ideas  # noqa: B018 - the themes need them next, and this thread has time left.
        return game

    themes, game = run_pair(fit_themes, fit_game, len(corpus.words.ids))
    report("Ranking", 0.9)
    remarks = (
        *dataset.notes,
        *(reading_remarks(preprocessor, corpus.preprocessor) if dataset.text_columns else []),
        *dominant_answer(corpus),
        *describe_attributes(options.attributes, dataset),
        *seeds.remarks,
        *_embedding_remarks(corpus),
    )
    if corpus.embeddings and corpus.embeddings.partial:
        corpus = corpus.embedded(None)
    return replace(assemble(rows, corpus, themes, game, options), remarks=remarks, log=log)


def describe_themes(
    rows: pl.DataFrame,
    corpus: Corpus,
    model: ThemeModel,
    assignment: ThemeAssignment,
    options: Options,
    confidence: Floats | None = None,
    labels: Mapping[int, str] | None = None,
) -> DescribedThemes:
    """Class and name the themes. The ``confidence`` is by default the model's.

    ``labels`` are those that stay, by theme number.
    """
    copies = copy_groups(rows["id"], corpus.representative, rounds_of(rows, options))
    authors = None if options.author is None else rows[options.columns[options.author]]
    # A round's own first copy would depend on the representative, and so on row order.
    whole = copies if options.within is None else copy_groups(rows["id"], corpus.representative)
    shown_ids = whole["duplicate_of"].fill_null(rows["id"])
    if confidence is None:
        confidence = fitted_confidence(model, corpus, assignment)
    weak = confidence < SURE
    blurs = weak if model.by_pairs else blurring(confidence, corpus.distinct_words)
    method = METHODS[options.method]
    table, pair_themes = run_pair(
        lambda: theme_table(corpus, assignment, weak, blurs, shown_ids, authors, method, labels),
        lambda: shared_pair_themes(corpus, assignment.theme, model),
        len(corpus.words.ids),
    )
    if options.weight is not None:
        weights = read_weights(rows, options, corpus.active)
        sums = np.bincount(corpus.by_row(assignment.theme, -1) + 1, weights, len(table) + 1)
        table = table.with_columns(share=round_sums(sums[1:]) / corpus.active.sum())
    return DescribedThemes(model, assignment, confidence, table, pair_themes, copies)


def weigh_sample(corpus: Corpus, rows: pl.DataFrame, options: Options) -> Corpus:
    """Count each row of a cluster's sample as the ``senders`` that it stands for."""
    if not options.sampled:
        return corpus
    senders, groups = (
        rows["senders"].to_numpy(),
        (corpus.representative, corpus.near_representative),
    )
    sent = np.bincount(corpus.distinct_index + 1, senders)[1:].astype(np.int64)
    return with_cached(
        corpus, weight=count_people(corpus.words.counts, *groups, senders), senders=sent
    )


def fit_and_play(corpus: Corpus, options: Options) -> PlayedGame:
    """Fit the game, and reward the rows."""
    if options.sampled:
        return play(_NoGame(), corpus, np.zeros(len(corpus.distinct_rows)))
    model, votes = METHODS[options.method].fit_game(corpus)
    return play(model, corpus, votes)


def play(model: GameModel, corpus: Corpus, votes: Floats) -> PlayedGame:
    """Reward the fitted rows."""
    return PlayedGame(model, votes, model.reward(corpus, votes))


def assemble(
    rows: pl.DataFrame,
    corpus: Corpus,
    themes: DescribedThemes,
    game: PlayedGame,
    options: Options,
) -> Analysis:
    """Score and rank every row."""
    method, assignment = METHODS[options.method], themes.assignment
    model = Model(
        corpus.preprocessor, themes.model, themes.catalog, *themes.pair_themes, game.model, method
    )
    model = method.normalise(model, corpus, assignment.theme)
    scores = score_rows(model, corpus, assignment.theme, themes.confidence, game.rewards)
    merit = scores["merit"].to_numpy()
    ideas = idea_table(rows, scores, **themes.copies, **ranks(merit, rounds_of(rows, options)))
    table = themes.table.sort("theme")
    return Analysis(ideas, table, options, model, corpus, game.votes, assignment, merit)


def with_learned_order(
    analysis: Analysis, ranker: Ranker, merit: Floats, columns: pl.DataFrame
) -> Analysis:
    """Rank the fitted rows by ``merit``, and any new row by ``ranker``.

    ``columns`` join ``ideas`` after the rank. An input column with such a name gives way.
    """
    old = analysis.options.columns
    new = carried_names(list(old), (*IDEA_COLUMNS, *MERIT_COLUMNS)) if columns.width else old
    ideas = analysis.ideas.rename({old[name]: new[name] for name in old})
    ideas = ideas.drop(columns.columns, strict=False).with_columns(**ranks(merit, analysis.rounds))
    after = ideas.columns.index("rank") + 1
    ideas = pl.DataFrame([*ideas[:, :after], *columns, *ideas[:, after:]])
    model, options = replace(analysis.model, weights=ranker), replace(analysis.options, columns=new)
    return replace(analysis, ideas=ideas, options=options, model=model, merit=merit)


def read_corpus(
    dataset: Dataset, preprocessor: Preprocessor, options: Options, log: Log
) -> tuple[pl.DataFrame, Corpus]:
    """Return the rows and their corpus, with the log's drops and copies, and a fixed vocabulary."""
    method, dataset = METHODS[options.method], with_drops(dataset, log.ids("drop"))
    features = feature_lists(options.attributes, dataset, options.date_order)
    originals = dataset.columns["original"] if options.sampled else None
    rows, corpus = read_rows(dataset, preprocessor, features, method.copies_vote, originals)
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
    return rows, with_logged_copies(corpus, dataset.ids, log, options)


def with_drops(dataset: Dataset, ids: pl.Series) -> Dataset:
    """Set aside the rows that were dropped with their theme."""
    if ids.is_empty():
        return dataset
    dropped, reasons = among(dataset.ids, ids), dataset.set_aside.cast(pl.String)
    return replace(dataset, set_aside=reasons.set(dropped & reasons.is_null(), DROPPED))


def with_logged_copies(corpus: Corpus, ids: pl.Series, log: Log, options: Options) -> Corpus:
    """Join and part the copy groups as the log says."""
    if not (steps := log.regroupings(ids)):
        return corpus
    return regroup(corpus, steps, hash_strings(ids), METHODS[options.method].copies_vote)


def _embed(corpus: Corpus, source: Source | bool, report: Progress) -> Corpus:
    """Give the corpus the embeddings of its distinct ideas, or of a large one's sample."""
    if isinstance(source, bool):
        read = corpus.preprocessor
        # Bare key words have no language that can be told, and are read as English.
        source = default_model({*read.languages, *read.language_names} - {UNKNOWN})
    # Copies differ in case and punctuation, and row order must not choose the one that is read.
    copies = pl.DataFrame({"idea": corpus.distinct_index, "text": corpus.texts}).with_row_index()
    first = (
        copies.filter(corpus.active)
        .sort("idea", "text")
        .unique("idea", keep="first", maintain_order=True)
    )
    found = embed_ideas(
        source,
        corpus.own_texts(first["index"].to_numpy()),
        corpus.distinct_index,
        GROWING_SAMPLE[0],
        lambda done: report("Encoding", 0.2 + 0.3 * done),
    )
    return corpus.embedded(found)


def _embedding_remarks(corpus: Corpus) -> list[str]:
    if corpus.embeddings is None:
        return []
    model = corpus.embeddings.model
    name = f"the embeddings of {Path(model).name}" if model else "the given embeddings"
    if not corpus.embeddings.partial:
        return [f"Ideas were grouped by their words and by {name}."]
    return [
        f"There are over {MOST_TEXTS:,} different ideas, so {name} only helped to find the themes, "
        f"in a sample of {GROWING_SAMPLE[0]:,}. Everything else goes by words."
    ]


def _author_numbers(authors: pl.Series) -> Ints:
    """Number the authors. A blank gives -1, and so does what platforms fill in for one."""
    names = authors.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
    names = names.set(names.str.contains(_NOBODY), None)
    return names.rank("dense").cast(pl.Int32).fill_null(0).to_numpy() - 1
