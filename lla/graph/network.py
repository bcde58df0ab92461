"""The word-pair network: words are nodes, and the two words of a pair are linked.

With c the number of ideas that hold a pair, and s₁ and s₂ the sums of c over the pairs with the
same first and the same second word, a pair weighs c·ln(1 + c·Σc / (s₁s₂)). In the paper's method it
weighs c. A link sums the pair's two orders. This one network starts the themes, and is listed as
the ``pairs`` table, measured, exported and drawn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lla.arrays import Flags, Floats, Ints, distinct, grouped_cells, run_starts, sorted_set, tally
from lla.text.corpus import Corpus
from lla.text.vocabulary import Words

if TYPE_CHECKING:
    import igraph
    import networkx


# Above this many ideas, the pairs that only one idea uses are millions of rows of chance.
ALL_PAIRS_UP_TO = 20_000


@dataclass(frozen=True, eq=False)
class Network:
    """Undirected links between the words ``first`` and ``second``, whose ids run below ``size``.

    ``ideas`` counts the ideas that make each link, and ``weight`` is its strength.
    """

    first: Ints
    second: Ints
    ideas: Ints
    weight: Floats
    size: int

    def __len__(self) -> int:
        return len(self.first)

    @property
    def nodes(self) -> Ints:
        """The ids of the words that have a link, in rising order."""
        return np.flatnonzero(np.bincount(np.concatenate([self.first, self.second])))

    def heaviest(self, most: int) -> "Network":
        """Keep at most ``most`` links. Equal weights go together, and the highest always stays."""
        if len(self) <= most:
            return self
        cut = np.partition(self.weight, -most - 1)[-most - 1]
        return self.take((self.weight > cut) | (self.weight == self.weight.max()))

    def take(self, kept: Flags) -> "Network":
        """Return the network of the chosen links."""
        first, second = self.first[kept], self.second[kept]
        return Network(first, second, self.ideas[kept], self.weight[kept], self.size)

    def to_igraph(self, names: Sequence[str] | None = None) -> "igraph.Graph":
        """Return the network with one vertex for each of ``nodes``; ``names`` is by word id."""
        import igraph

        nodes = self.nodes
        ends = (np.searchsorted(nodes, end).tolist() for end in (self.first, self.second))
        graph = igraph.Graph(n=len(nodes), edges=list(zip(*ends, strict=True)))
        graph.es["ideas"] = self.ideas.tolist()
        graph.es["weight"] = self.weight.tolist()
        if names is not None:
            graph.vs["name"] = [names[node] for node in nodes.tolist()]
        return graph

    def to_networkx(self, names: Sequence[str] | None = None) -> "networkx.Graph":
        """Return the network with the words' ``names``, or else their ids, as nodes."""
        import networkx

        name = range(self.size) if names is None else names
        columns = (self.first, self.second, self.ideas, self.weight)
        graph = networkx.Graph()
        graph.add_edges_from(
            (name[first], name[second], {"ideas": ideas, "weight": weight})
            for first, second, ideas, weight in zip(*(c.tolist() for c in columns), strict=True)
        )
        return graph


@dataclass(frozen=True, eq=False)
class WeightedPairs:
    """The pairs of a ``corpus`` that are ``kept`` in its network, with their c and their weight.

    ``counted_as`` is the distinct idea for which each row's pairs count.
    """

    corpus: Corpus
    counted_as: Ints
    kept: Flags
    ideas: Ints
    weight: Floats

    def network(self) -> Network:
        """Return the pairs as undirected links."""
        pairs, size = self.corpus.pairs, self.corpus.words.size
        return link(pairs.first[self.kept], pairs.second[self.kept], self.ideas, self.weight, size)


def weigh_pairs(corpus: Corpus, *, raw: bool = False) -> WeightedPairs:
    """Count and weigh the pairs. A text's variants count once; ``raw`` is the paper's plain c."""
    pairs, index, count = corpus.pairs, corpus.distinct_index, len(corpus.distinct_rows)
    if not raw:
        index = np.where(corpus.is_variant, index[corpus.near_representative], index)
    uses = grouped_cells(pairs.held, index)
    uses = uses[run_starts(uses)]
    ideas = tally(np.right_shift(uses, 32, out=uses), len(pairs))
    del uses
    kept = ideas >= (1 if count <= ALL_PAIRS_UP_TO else 2)
    weight = ideas[kept] * 1.0 if raw else _weights(pairs.first, pairs.second, ideas, kept)
    return WeightedPairs(corpus, index, kept, ideas[kept], weight)


def word_network(words: Words) -> Network:
    """Return the network of bare `Words`, in which each idea is read as one clause.

    >>> words = Words(np.array([0, 1, 1, 0, 2, 3]), np.array([0, 2, 4, 6]), 4, np.zeros(3, int))
    >>> network = word_network(words)
    >>> network.first.tolist(), network.second.tolist(), network.ideas.tolist()
    ([0, 2], [1, 3], [2, 1])
    """
    ids, rows = words.ids.astype(np.int64), words.rows
    at = np.flatnonzero((rows[:-1] == rows[1:]) & (ids[:-1] != ids[1:]))
    keys, pair = distinct(ids[at] * words.size + ids[at + 1])
    held = sorted_set(pair.astype(np.int64) * len(words) + rows[at]) // max(len(words), 1)
    first, second = np.divmod(keys, max(words.size, 1))
    ideas = tally(held, len(keys))
    return link(first, second, ideas, _weights(first, second, ideas), words.size)


def link(first: Ints, second: Ints, ideas: Ints, weight: Floats, size: int) -> Network:
    """Return the network that sums the pairs of the same two words, in either order."""
    low, high = np.minimum(first, second), np.maximum(first, second)
    keys, at = distinct(low.astype(np.int64) * size + high)
    low, high = np.divmod(keys, max(size, 1))
    ideas = np.bincount(at, ideas, len(keys)).astype(np.int64)
    return Network(low, high, ideas, np.bincount(at, weight, len(keys)).astype(float), size)


def _weights(first: Ints, second: Ints, ideas: Ints, kept: Flags | slice = slice(None)) -> Floats:
    starts, ends = (np.bincount(word, ideas)[word[kept]] for word in (first, second))
    return ideas[kept] * np.log1p(ideas[kept] * ideas.sum() / np.maximum(starts * ends, 1))
