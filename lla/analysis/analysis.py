"""The `Analysis`: the tables that users read, over the model that made them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lla.analysis.explain import Explanation, explain_idea, similar_ideas
from lla.analysis.log import Log
from lla.analysis.model import Model, ThemeAssignment
from lla.analysis.options import Options, as_list
from lla.analysis.quality import Quality, measure_quality, order_notes, tally_notes, tally_rows
from lla.analysis.result import Learning, html_table, text_table
from lla.analysis.review import copy_table, near_miss_table, placement_table
from lla.analysis.search import SearchIndex, index_of
from lla.analysis.tables import (
    as_igraph,
    as_networkx,
    membership_table,
    network_tables,
    node_themes,
    pair_table,
    rounds_of,
    subtheme_table,
)
from lla.analysis.weights import read_weights, weight_notes
from lla.arrays import Floats, Ints
from lla.errors import LlaError
from lla.graph.network import WeightedPairs, weigh_pairs
from lla.io.ids import match_ids, unknown_ids
from lla.io.table import find_column, match_column, text_series
from lla.io.values import as_dates
from lla.messages import counted, quoted
from lla.text.corpus import Corpus
from lla.vectors.embeddings import Embeddings

if TYPE_CHECKING:
    import igraph
    import networkx


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The ideas, themes and pairs of one corpus. docs/columns.md describes the tables.

    ``votes`` has the vote that each distinct idea casts or shares in the game. ``merit`` is the
    number that each row is ranked by, ``remarks`` say what the fit guessed, and ``changes``
    compares the themes with those of a previous analysis. If ``ideas`` is a sample of what a
    cluster analysed, ``population`` is the ``tally`` of all its rows.
    ``inherited_tables`` are the ``subthemes`` and ``memberships`` of a file whose method made them
    otherwise than ours would.
    """

    ideas: pl.DataFrame
    themes: pl.DataFrame
    options: Options
    model: Model
    corpus: Corpus
    votes: Floats
    assignment: ThemeAssignment
    merit: Floats
    remarks: tuple[str, ...] = ()
    changes: pl.DataFrame | None = None
    population: pl.DataFrame | None = None
    learning: Learning | None = None
    log: Log = field(default_factory=Log)
    inherited_tables: dict[str, pl.DataFrame] = field(default_factory=dict)

    @property
    def edits(self) -> pl.DataFrame:
        """Every edit and withdrawal, oldest first, with those of the previous analyses."""
        return self.log.table()

    @property
    def marks(self) -> pl.DataFrame:
        """Each ``mark`` that a ``judge`` gave an ``id``, and whether it is ``usable`` here."""
        ids = self.ideas["id"]
        marked = ids.is_in(self.log.marks["id"].implode())
        here = ids.filter(marked & self.ideas["set_aside"].is_null())
        absent = pl.col("trace").is_not_null()
        usable = pl.col("current") & ~absent & pl.col("id").is_in(here.implode())
        return self.log.marks.select(
            "id", "judge", "criterion", "mark", absent=absent, usable=usable
        )

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The word pairs, heaviest first."""
        return pair_table(self.model, self._weighted_pairs, self.theme_index)

    @cached_property
    def _weighted_pairs(self) -> WeightedPairs:
        return weigh_pairs(self.corpus, raw=self.model.method.copies_vote)

    @property
    def embeddings(self) -> Embeddings | None:
        """The ideas' sentence embeddings, or None. See docs/embeddings.md."""
        return self.corpus.embeddings

    @cached_property
    def subthemes(self) -> pl.DataFrame:
        """The parts of each theme, with the ``ids`` of their ideas."""
        if "subthemes" in self.inherited_tables:
            return self.inherited_tables["subthemes"]
        ids = self.ideas["id"]
        shown = self.ideas["duplicate_of"].fill_null(ids)
        weak = self.ideas["weakly_placed"].to_numpy()[self.corpus.distinct_rows]
        return subtheme_table(
            self.corpus, self.assignment, weak, ids, shown, self.options.seed, self.weights
        )

    @cached_property
    def memberships(self) -> pl.DataFrame:
        """Each idea's ``share`` in each of its themes, the main theme first."""
        if "memberships" in self.inherited_tables:
            return self.inherited_tables["memberships"]
        return membership_table(self.model, self.corpus, self.assignment, self.ideas["id"])

    @cached_property
    def quality(self) -> Quality:
        """Modularity, coherence, and how closely the order follows length."""
        network, theme = self._weighted_pairs.network(), node_themes(self.model, self.corpus)
        return measure_quality(self.corpus, self.merit, self.themes, network, theme)

    @cached_property
    def tally(self) -> pl.DataFrame:
        """The ``rows`` by ``theme``, ``set_aside``, ``copy``, ``weakly_placed`` and ``flags``."""
        return tally_rows(self.ideas) if self.population is None else self.population

    @property
    def multiplicity(self) -> Ints:
        """How many ideas each row stands for. A cluster's sample has one row for most copies."""
        rows = self.corpus.active.astype(np.int64)
        if self.population is None:
            return rows
        is_first = self.corpus.representative == np.arange(len(rows))
        return rows * is_first * self.ideas["copies"].to_numpy()

    @property
    def idea_count(self) -> int:
        """The number of rows that were not set aside."""
        return int(self.tally.filter(pl.col("set_aside").is_null())["rows"].sum())

    @cached_property
    def notes(self) -> list[str]:
        """What was guessed or set aside."""
        notes = list(self.remarks)
        if self.population is not None:
            sampled = counted(len(self.corpus.distinct_rows), "different idea")
            notes.append(
                "Theme sizes and ranks count every row. Pairs, examples and explanations come from "
                f"{sampled}: the top ones and a random sample."
            )
        notes += weight_notes(self.options, self.weights, self.corpus.active)
        notes += tally_notes(self.tally, self.model.method.copies_vote)
        return notes + order_notes(self.marks, self.learning is not None, self.quality)

    def explain(self, id: object) -> Explanation:
        """Return the pairs, words and neighbours behind one idea's scores."""
        row = self.row_of(id)
        standing = self._standing(row)
        return explain_idea(self.ideas, self.model, self.corpus, self.votes, row, standing)

    def similar(self, text: str, size: int = 10) -> pl.DataFrame:
        """Return the ideas most like a text, with their ``similarity``; one of each copy group."""
        return similar_ideas(self.ideas, self.corpus, text, size)

    def search(self, query: str, columns: Iterable[str] = ()) -> pl.DataFrame:
        """Return the rows of ``ideas`` that the report's search finds, with ``columns`` shown."""
        cells = [self.column(name) for name in as_list(columns)]
        return self.ideas.filter(self.search_index.matches(query, cells) & self.corpus.active)

    @property
    def search_index(self) -> SearchIndex:
        """What `search` looks in. Analyses that share a corpus share it."""
        return index_of(self.corpus, self.ideas)

    def placements(self, ids: Iterable[object]) -> pl.DataFrame:
        """Return the ``evidence`` for a few ideas' themes, and their next best ``alternatives``."""
        rows = np.array([self.row_of(id) for id in as_list(ids)], int)
        table = placement_table(self.model, self.corpus, self.theme_index, rows)
        return self.ideas["id", "theme", "theme_confidence"][rows].hstack(table)

    @cached_property
    def copy_groups(self) -> pl.DataFrame:
        """The groups of copies, largest first."""
        return copy_table(self.ideas, self.corpus)

    @cached_property
    def near_misses(self) -> pl.DataFrame:
        """Pairs of ideas that are no copies, yet seem to say the same."""
        return near_miss_table(self.ideas, self.corpus, self.log)

    def to_networkx(self) -> "networkx.Graph":
        """Return the network of ``pairs``, with words as nodes."""
        return as_networkx(*network_tables(self.model, self.corpus, self.pairs))

    def to_igraph(self) -> "igraph.Graph":
        """Return the network of ``pairs``, with words as vertices."""
        return as_igraph(*network_tables(self.model, self.corpus, self.pairs))

    def row_of(self, id: object) -> int:
        """Return the position of an id in ``ideas``."""
        ids = self.ideas["id"]
        named = match_ids(text_series("id", [str(id)]), ids).fill_null("")
        row = ids.index_of(named[0])
        if row is None and self.population is not None:
            raise LlaError(
                f"Idea {quoted(id)} is not in the sample that a cluster saves. "
                "Look it up in the parts, or choose an idea that the report shows."
            )
        if row is None:
            raise LlaError(unknown_ids(named, ids))
        return row

    def column(self, name: str) -> pl.Series:
        """Return the column that a user means: the input's, or else one of ours."""
        carried = self.options.columns
        found = match_column(list(carried), name)
        if found is not None:
            return self.ideas[carried[found]].alias(found)
        return self.ideas[find_column(self.ideas.columns, name)]

    @cached_property
    def dates(self) -> pl.Series | None:
        """The moments in the ``date`` column, or None if none was named."""
        date, order = self.options.date, self.options.date_order
        return None if date is None else as_dates(self.column(date), date_order=order)

    @cached_property
    def weights(self) -> Floats:
        """Each row's survey weight, with a mean of 1; all 1 without ``weight``, 0 if set aside."""
        return read_weights(self.ideas, self.options, self.corpus.active)

    @cached_property
    def rounds(self) -> Ints | None:
        """Each row's round, numbered from 0, or None without ``within``."""
        return rounds_of(self.ideas, self.options)

    @property
    def theme_index(self) -> Ints:
        """Each row's theme as an index into the model's catalog, or -1."""
        return self.corpus.by_row(self.assignment.theme, -1)

    def __repr__(self) -> str:
        return f"{self._headline()}\n{text_table(self._overview())}"

    def _repr_html_(self) -> str:
        return f"<p>{self._headline()}</p>{html_table(self._overview())}"

    def _standing(self, row: int) -> str:
        idea = self.ideas.row(row, named=True)
        if idea["set_aside"]:
            return f"It was set aside ({idea['set_aside']}), so it has no theme and ranks last."
        among = f"{self.idea_count:,}"
        if self.rounds is not None:
            among = f"{self.corpus.active[self.rounds == self.rounds[row]].sum():,} in its round"
        basis = (
            self.learning.standing(idea, row)
            if self.learning
            else self.model.method.rank_basis(idea)
        )
        return f"It ranks {idea['rank']:,} of {among}, by {basis}."

    def _headline(self) -> str:
        rows, themes = (
            counted(int(self.tally["rows"].sum()), "row"),
            counted(len(self.themes), "theme"),
        )
        return f"Analysis of {rows} in {themes}"

    def _overview(self) -> pl.DataFrame:
        return self.themes.select("theme", "label", "theme_class", "ideas")


@dataclass(frozen=True, eq=False, repr=False)
class SpreadAnalysis:
    """An analysis whose ``ideas`` stay on a cluster, as a Dask frame with every row.

    ``sample`` is an `Analysis` with the same model and themes, the top ideas and a random sample.
    """

    ideas: Any
    sample: Analysis

    @property
    def themes(self) -> pl.DataFrame:
        """The themes, with sizes that count every row."""
        return self.sample.themes

    @property
    def notes(self) -> list[str]:
        """What was guessed or set aside."""
        return self.sample.notes

    def __repr__(self) -> str:
        return repr(self.sample)


def is_dask_frame(source: object) -> bool:
    """Say whether a source is a Dask frame, without importing Dask."""
    return hasattr(source, "__dask_graph__") and hasattr(source, "columns")


def in_memory(given: object) -> Analysis:
    """Return an `Analysis`, or the sample that stands for a `SpreadAnalysis`."""
    return check_analysis(given.sample if isinstance(given, SpreadAnalysis) else given)


def check_analysis(given: object) -> Analysis:
    """Return the argument if it is an `Analysis`."""
    if isinstance(given, SpreadAnalysis):
        raise LlaError("This needs the ideas on one machine. Pass analysis.sample instead.")
    if not isinstance(given, Analysis):
        raise LlaError(
            f"Expected an Analysis, and got a {type(given).__name__}. "
            "Make one with lla.analyze or lla.load."
        )
    return given
