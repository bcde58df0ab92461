"""The one function that scores rows against a model, whether they were fitted or are new.

What a fit leaves behind: a model that scores any row, and what it knows of the fitted rows.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.features import Ranker
from lla.arrays import Flags, Floats, Ints, look_up, row_sums
from lla.game.model import GameModel, Rewards
from lla.game.strategy import total_value
from lla.graph.mixture import ThemeModel
from lla.graph.network import Network
from lla.text.attributes import with_features
from lla.text.copies import CopyIndex, index_copies
from lla.text.corpus import Corpus
from lla.text.pairs import Pairs, find_clauses
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor
from lla.vectors.tfidf import inverse_frequency, word_vectors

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


@dataclass(frozen=True, eq=False)
class Crowd:
    """The fitted rows as words. A loaded analysis reads its texts again only when asked to.

    ``texts`` is blank where a row was left out. ``leader``, ``voters``, ``alike`` and ``authors``
    are as in `Corpus`. ``votes`` has the vote that each voter casts or shares in the game,
    ``network`` gave the themes, and ``features`` lists each row's attribute values.
    """

    texts: pl.Series
    preprocessor: Preprocessor
    representative: Ints
    distinct_rows: Ints
    near_representative: Ints
    votes: Floats
    network: Network
    features: pl.Series | None
    authors: Ints | None

    @cached_property
    def corpus(self) -> Corpus:
        """The words, pairs and copy groups of every row."""
        tokens = tokenize(self.texts, self.preprocessor)
        groups = self.representative, self.distinct_rows, self.near_representative
        text = Corpus(tokens, find_clauses(tokens), *groups, texts=self.texts, authors=self.authors)
        return text if self.features is None else with_features(text, self.features)

    @cached_property
    def index(self) -> CopyIndex:
        """What new rows are compared with, to find the ideas that they copy or resemble."""
        corpus = self.corpus
        return index_copies(
            corpus.tokens, corpus.clauses, corpus.signatures, corpus.active, self.distinct_rows
        )

    @cached_property
    def idf(self) -> Floats:
        """The inverse document frequency of each word among the voters."""
        return inverse_frequency(self.corpus.word_ideas, len(self.distinct_rows))

    @cached_property
    def vectors(self) -> csr_array:
        """The voters as unit rows of (1 + ln count) · idf, whose products are cosines."""
        return word_vectors(self.corpus.distinct_words.counts, self.idf)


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
