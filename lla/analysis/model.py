"""The one function that scores rows against a model, whether they were fitted or are new.

What a fit leaves behind: a model that scores any row, and what it knows of the fitted rows.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lla.analysis.features import Ranker
from lla.arrays import Flags, Floats, Ints, look_up, row_sums
from lla.game.model import GameModel, Rewards
from lla.game.strategy import total_value
from lla.graph.mixture import ThemeModel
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
    weights: Ranker | None = None


@dataclass(frozen=True, eq=False)
class ThemeAssignment:
    """The theme index of each voter (-1 for none), and the numbers and names that users know.

    ``names`` holds a user's own label for each theme, or None. ``moved`` marks the voters that a
    user placed. ``next_number`` lies above every number that was ever given out.
    """

    theme: Ints
    weak: Flags
    moved: Flags
    numbers: Ints
    names: tuple[str | None, ...]
    next_number: int


def pair_keys(pairs: Pairs) -> Ints:
    """Name each pair by one number that does not depend on the size of the vocabulary."""
    return pairs.first.astype(np.int64) << 32 | pairs.second


def distinct_pairs(corpus: Corpus) -> Pairs:
    """Return the pairs with a row for each voter."""
    return replace(corpus.pairs, held=corpus.distinct_pairs)


def own_pair_themes(model: Model, pairs: Pairs) -> Ints:
    """Return each pair's theme index, or -1 for a pair that takes the theme of its idea."""
    return np.concatenate([model.pair_theme, [-1]])[look_up(model.pair_keys, pair_keys(pairs))]


def class_counts(model: Model, pairs: Pairs, theme: Ints) -> list[Ints]:
    """Count each row's distinct pairs in popular, emerging and anomalous themes."""
    classes = [*map(CLASSES.index, model.catalog["theme_class"]), -1]
    kind, held = np.array(classes, np.int8), pairs.held
    own = kind[own_pair_themes(model, pairs)][held.indices]
    kinds = np.where(own >= 0, own, np.repeat(kind[theme], np.diff(held.indptr)))
    return [row_sums(kinds == number, held.indptr) for number in range(len(CLASSES))]


def score_rows(
    model: Model, corpus: Corpus, theme: Ints, weak: Flags, rewards: Rewards
) -> pl.DataFrame:
    """Return each row's theme, scores, flags and ``merit``, the number that it is ranked by.

    ``theme`` and ``weak`` are by voter: copies share their leader's. ``rewards`` are the game's.
    """
    active = corpus.active
    theme, weak = corpus.by_row(theme, -1), corpus.by_row(weak, False)
    popular, emerging, anomalous = (n * active for n in class_counts(model, corpus.pairs, theme))
    value = total_value(popular, emerging, anomalous)
    rewards = model.game.with_pairs(rewards, emerging + anomalous)
    scores = {
        "mixed_value": rewards.mixed_value * active,
        "authority": rewards.authority * active,
        "expertise": rewards.expertise * active,
        "value": value,
        "popular": popular,
        "emerging": emerging,
        "anomalous": anomalous,
        "novelty": rewards.novelty * active,
        "weakly_placed": weak | (active & (theme < 0)),
        "flags": _flag_names(rewards.flags, active),
    }
    table = themes_at(model, theme).hstack(pl.DataFrame(scores))
    merit = default_merit(table, active, model.game.paper)
    if model.weights is not None:
        merit = model.weights.merit(corpus, table, merit)
    return table.with_columns(merit=merit)


def default_merit(scores: pl.DataFrame, active: Flags, paper: bool) -> Floats:
    """Return what each row is ranked by until a rank is learned, or −∞ if it is set aside."""
    mixed, expertise = scores["mixed_value"].to_numpy(), scores["expertise"].to_numpy()
    # Expertise orders the ideas with no mixed value, below all others.
    balanced = np.where(mixed > 0, mixed, expertise - 1)
    return np.where(active, scores["value"].to_numpy() if paper else balanced, -np.inf)


def themes_at(model: Model, theme: Ints) -> pl.DataFrame:
    """Return the number, label and class of each theme index, or nulls for -1."""
    return model.catalog.select(pl.all().gather(pl.Series(theme).replace(-1, None)))


def _flag_names(flags: dict[str, Flags], active: Flags) -> pl.Series:
    """Join the names of each row's flags, or give null."""
    names = pl.repeat(None, len(active), dtype=pl.String, eager=True)
    for name, raised in flags.items():
        if len(rows := np.flatnonzero(raised & active)):
            names = names.scatter(rows, (names.gather(rows) + f"|{name}").fill_null(name))
    return names
