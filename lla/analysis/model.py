"""What a fit leaves behind: a model that scores any row, and what it knows of the fitted rows."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl
from scipy.sparse import csr_array

from lla.analysis.learned.weights import Weights
from lla.game import GameModel
from lla.graph import Network, ThemeModel
from lla.text import Parsed, Reading, find_clauses, tokenize
from lla.text.attributes import with_features
from lla.text.copies import CopyIndex, index_copies
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats, inverse_frequency, word_vectors

CLASSES = ("popular", "emerging", "anomalous")


@dataclass(frozen=True, eq=False)
class Model:
    """All that a row's theme and scores depend on, beside its text and its copy group.

    Inside the model a theme is an index from 0. ``catalog`` has that theme's public ``theme``
    number, ``theme_label`` and ``theme_class``. ``pair_keys`` name, in rising order, the pairs that
    have a theme of their own, ``pair_theme``. Any other pair takes the theme of its idea.
    ``weights`` are those that `learn` fitted, which then give the rank.
    """

    reading: Reading
    themes: ThemeModel
    catalog: pl.DataFrame
    pair_keys: Ints
    pair_theme: Ints
    game: GameModel
    weights: Weights | None = None


@dataclass(frozen=True, eq=False)
class Placement:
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
    are as in `Parsed`. ``votes`` has the vote that each voter casts or shares in the game,
    ``network`` gave the themes, and ``features`` lists each row's attribute values.
    """

    texts: pl.Series
    reading: Reading
    leader: Ints
    voters: Ints
    alike: Ints
    votes: Floats
    network: Network
    features: pl.Series | None
    authors: Ints | None

    @cached_property
    def parsed(self) -> Parsed:
        """The words, pairs and copy groups of every row."""
        tokens = tokenize(self.texts, self.reading)
        groups = self.leader, self.voters, self.alike
        text = Parsed(tokens, find_clauses(tokens), *groups, texts=self.texts, authors=self.authors)
        return text if self.features is None else with_features(text, self.features)

    @cached_property
    def index(self) -> CopyIndex:
        """What new rows are compared with, to find the ideas that they copy or resemble."""
        parsed = self.parsed
        return index_copies(
            parsed.tokens, parsed.clauses, parsed.signatures, parsed.active, self.voters
        )

    @cached_property
    def idf(self) -> Floats:
        """The inverse document frequency of each word among the voters."""
        return inverse_frequency(self.parsed.word_ideas, len(self.voters))

    @cached_property
    def vectors(self) -> csr_array:
        """The voters as unit rows of (1 + ln count) · idf, whose products are cosines."""
        return word_vectors(self.parsed.voter_words.counts, self.idf)
