"""The word network: words are nodes, and words that ideas use together are linked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lla.arrays import Floats, Ints, ranks_within, run_starts
from lla.text.vocabulary import Words

if TYPE_CHECKING:
    import igraph
    import networkx


# Content words this far apart are still about the same thing, even in a long text.
WINDOW = 10
# A word keeps only its strongest links, so that common words do not tie everything together.
LINKS_PER_WORD = 15
# From this many word uses on, a link that a single idea makes is chance.
MANY_USES = 10_000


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


def word_network(words: Words) -> Network:
    """Link the words that stand near each other more often than chance would have it.

    With c the number of ideas in which two words stand within 10 content words, and s a word's
    sum of c, a link weighs c·ln(c·Σs / (s₁s₂)). It is kept if that is positive and among the 15
    strongest of either word.

    >>> words = Words(np.array([0, 1, 0, 1, 2, 3]), np.array([0, 2, 4, 6]), 4, np.zeros(3, int))
    >>> network = word_network(words)
    >>> network.first.tolist(), network.second.tolist(), network.ideas.tolist()
    ([0, 2], [1, 3], [2, 1])
    """
    first, second, ideas = _near_words(words)
    strength = np.bincount(first, ideas, words.size) + np.bincount(second, ideas, words.size)
    weight = ideas * np.log(ideas * strength.sum() / (strength[first] * strength[second]))
    kept = np.flatnonzero((weight > 0) & (ideas >= (2 if len(words.ids) >= MANY_USES else 1)))
    ranks = ranks_within(np.concatenate([first[kept], second[kept]]), np.tile(weight[kept], 2))
    kept = kept[ranks.reshape(2, -1).min(axis=0) < LINKS_PER_WORD]
    return Network(first[kept], second[kept], ideas[kept], weight[kept], words.size)


def _near_words(words: Words) -> tuple[Ints, Ints, Ints]:
    """Count the ideas in which each two words stand within the window."""
    ids, rows = words.ids.astype(np.int64), words.rows
    keys = []
    for gap in range(1, WINDOW + 1):
        at = np.flatnonzero((rows[gap:] == rows[:-gap]) & (ids[gap:] != ids[:-gap]))
        left, right = ids[at], ids[at + gap]
        link = np.minimum(left, right) * words.size + np.maximum(left, right)
        keys.append(link * len(words) + rows[at])
    uses = np.sort(np.concatenate(keys))
    links = uses[run_starts(uses)] // max(len(words), 1)
    starts = np.flatnonzero(run_starts(links))
    first, second = np.divmod(links[starts], max(words.size, 1))
    return first.astype(np.int32), second.astype(np.int32), np.diff(starts, append=len(links))
