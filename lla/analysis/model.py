"""The `Model` that a fit leaves, and `score_rows`, which scores fitted and new rows alike.

A `Method` holds every rule in which the default differs from that of Zhao, Zhou and Bellonio
(2018). It is chosen once, by name, and the model keeps it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.features import Ranker
from lla.arrays import Flags, Floats, Ints, look_up, row_sums
from lla.game.model import GameModel, Rewards, fit_game
from lla.game.strategy import total_value
from lla.graph.classes import Classes, classify_themes, paper_classes
from lla.graph.confidence import SURE, theme_confidence
from lla.graph.mixture import MODEL_SAMPLE, ThemeModel
from lla.messages import counted
from lla.text.corpus import Corpus
from lla.text.pairs import Pairs
from lla.text.vocabulary import Preprocessor

CLASSES = ("popular", "emerging", "anomalous")


@dataclass(frozen=True, eq=False)
class Model:
    """All that a row's theme and scores depend on, beside its text and its copy group.

    Inside the model a theme is an index from 0. ``catalog`` has that theme's public ``theme``
    number, ``theme_label`` and ``theme_class``. ``pair_keys`` name, in rising order, the pairs that
    have a theme of their own, ``pair_theme``. Any other pair takes the theme of its idea.
    ``weights`` are those that `learn` fitted, which then give the rank.
    """

    preprocessor: Preprocessor
    themes: ThemeModel
    catalog: pl.DataFrame
    pair_keys: Ints
    pair_theme: Ints
    game: GameModel
    method: "Method"
    weights: Ranker | None = None


@dataclass(frozen=True, eq=False)
class ThemeAssignment:
    """Each distinct idea's theme index (-1 for none), and the numbers and names that users know.

    ``names`` holds a user's own label for each theme, or None. ``moved`` marks the ideas that a
    user placed. ``next_number`` lies above every number that was ever given out.
    """

    theme: Ints
    moved: Flags
    numbers: Ints
    names: tuple[str | None, ...]
    next_number: int


class Method:
    """The refined method: copies count once, and ideas rank by their mixed value."""

    # Whether every row is a distinct idea, so that a copy adds to each count.
    copies_vote = False
    # Whether a theme fit can start from the themes of a previous analysis.
    warm_start = True

    def fit_game(self, corpus: Corpus) -> tuple[GameModel, Floats]:
        """Return the game, and the vote that each distinct idea casts or shares."""
        return fit_game(corpus, paper=False)

    def classify(self, corpus: Corpus, theme: Ints, sizes: Ints, people: Ints) -> Classes:
        """Class the themes. ``people`` lists distinct ideas, of which a sample is measured."""
        sample = np.flatnonzero(np.bincount(people))[: MODEL_SAMPLE[0]]
        pairs, words = corpus.distinct_pairs, corpus.distinct_words
        return classify_themes(pairs, theme, words, sizes, sample=sample)

    def normalise(self, model: Model, corpus: Corpus, theme: Ints) -> Model:
        """Scale the rewards that depend on the themes. Here none does."""
        return model

    def merit(self, scores: pl.DataFrame, active: Flags) -> Floats:
        """Return what each row is ranked by until a rank is learned, or −∞ if it is set aside."""
        mixed, expertise = scores["mixed_value"].to_numpy(), scores["expertise"].to_numpy()
        # Expertise orders the ideas with no mixed value, below all others.
        return np.where(active, np.where(mixed > 0, mixed, expertise - 1), -np.inf)

    def rank_basis(self, idea: dict[str, Any]) -> str:
        """Say in words what `merit` ranks a row of ``ideas`` by."""
        return "its mixed value, which is high only when authority and expertise both are"


class PaperMethod(Method):
    """The method as published: every row counts, and ideas rank by their value P + E + A."""

    copies_vote = True
    warm_start = False

    def fit_game(self, corpus: Corpus) -> tuple[GameModel, Floats]:
        return fit_game(corpus, paper=True)

    def classify(self, corpus: Corpus, theme: Ints, sizes: Ints, people: Ints) -> Classes:
        return paper_classes(corpus.distinct_pairs, theme, corpus.distinct_words, sizes)

    def normalise(self, model: Model, corpus: Corpus, theme: Ints) -> Model:
        """Scale expertise, the pairs in emerging and anomalous themes, to sum to 1."""
        _, emerging, anomalous = _class_counts(model, corpus.pairs, corpus.by_row(theme, -1))
        total = float((emerging + anomalous)[corpus.distinct_rows].sum()) or 1.0
        return replace(model, game=replace(model.game, total_expertise=total))

    def merit(self, scores: pl.DataFrame, active: Flags) -> Floats:
        return np.where(active, scores["value"].to_numpy(), -np.inf)

    def rank_basis(self, idea: dict[str, Any]) -> str:
        return f"its value, which counts its {counted(idea['value'], 'pair')}"


METHODS = {"refined": Method(), "paper": PaperMethod()}


def place(model: Model, corpus: Corpus) -> tuple[Ints, Floats]:
    """Return the theme and the confidence of each distinct idea of a corpus of new rows."""
    words, pairs = corpus.distinct_words, distinct_pairs(corpus)
    theme = model.themes.place(words, pairs)[0]
    return theme, theme_confidence(model.themes, words, theme, pairs)


def fitted_confidence(themes: ThemeModel, corpus: Corpus, assignment: ThemeAssignment) -> Floats:
    """Return each distinct idea's confidence in its assigned theme. A person's move is sure."""
    found = theme_confidence(
        themes, corpus.distinct_words, assignment.theme, distinct_pairs(corpus)
    )
    return np.where(assignment.moved & (assignment.theme >= 0), 1.0, found)


def score_rows(
    model: Model, corpus: Corpus, theme: Ints, confidence: Floats, rewards: Rewards
) -> pl.DataFrame:
    """Return each row's theme, scores, flags and ``merit``, the number that it is ranked by.

    ``theme`` and ``confidence`` are by distinct idea: copies share them.
    """
    active, table = corpus.active, theme_columns(model, corpus, theme, confidence)
    rewards = model.game.with_pairs(rewards, (table["emerging"] + table["anomalous"]).to_numpy())
    scores = {
        "mixed_value": rewards.mixed_value * active,
        "authority": rewards.authority * active,
        "expertise": rewards.expertise * active,
        "novelty": rewards.novelty * active,
        "flags": _flag_names(rewards.flags, active),
    }
    table = table.hstack(pl.DataFrame(scores))
    merit = model.method.merit(table, active)
    if model.weights is not None:
        merit = model.weights.merit(corpus, table, merit)
    return table.with_columns(merit=merit)


def theme_columns(model: Model, corpus: Corpus, theme: Ints, confidence: Floats) -> pl.DataFrame:
    """Return the columns of `score_rows` that follow from the themes alone."""
    active = corpus.active
    theme, confidence = corpus.by_row(theme, -1), corpus.by_row(confidence, 0)
    popular, emerging, anomalous = (n * active for n in _class_counts(model, corpus.pairs, theme))
    columns = {
        "value": total_value(popular, emerging, anomalous),
        "popular": popular,
        "emerging": emerging,
        "anomalous": anomalous,
        "theme_confidence": confidence,
        "weakly_placed": active & (confidence < SURE),
    }
    return themes_at(model, theme).hstack(pl.DataFrame(columns))


def pair_keys(pairs: Pairs) -> Ints:
    """Name each pair by one number that does not depend on the size of the vocabulary."""
    return pairs.first.astype(np.int64) << 32 | pairs.second


def distinct_pairs(corpus: Corpus) -> Pairs:
    """Return the pairs with a row for each distinct idea."""
    return replace(corpus.pairs, held=corpus.distinct_pairs)


def own_pair_themes(model: Model, pairs: Pairs) -> Ints:
    """Return each pair's theme index, or -1 for a pair that takes the theme of its idea."""
    # Both are in rising order, and few pairs are shared, so those are the ones to look up.
    theme = np.full(len(pairs) + 1, -1, np.int32)
    theme[look_up(pair_keys(pairs), model.pair_keys)] = model.pair_theme
    return theme[:-1]


def themes_at(model: Model, theme: Ints) -> pl.DataFrame:
    """Return the number, label and class of each theme index, or nulls for -1."""
    return model.catalog.select(pl.all().gather(pl.Series(theme).replace(-1, None)))


def _class_counts(model: Model, pairs: Pairs, theme: Ints) -> list[Ints]:
    """Count each row's distinct pairs in popular, emerging and anomalous themes."""
    classes = [*map(CLASSES.index, model.catalog["theme_class"]), -1]
    kind, held = np.array(classes, np.int8), pairs.held
    own = kind[own_pair_themes(model, pairs)][held.indices]
    kinds = np.where(own >= 0, own, np.repeat(kind[theme], np.diff(held.indptr)))
    return [row_sums(kinds == number, held.indptr) for number in range(len(CLASSES))]


def _flag_names(flags: dict[str, Flags], active: Flags) -> pl.Series:
    """Join the names of each row's flags, or give null."""
    names = pl.repeat(None, len(active), dtype=pl.String, eager=True)
    for name, raised in flags.items():
        if len(rows := np.flatnonzero(raised & active)):
            names = names.scatter(rows, (names.gather(rows) + f"|{name}").fill_null(name))
    return names
