"""Themes as in the paper: Newman's greedy communities of the network of word pairs."""

import numpy as np

from lla.arrays import Ints, distinct, group_count, group_sizes, heaviest, renumber
from lla.errors import LlaError
from lla.graph.communities import after_merges, find_communities, greedy_merges
from lla.graph.mixture import Grouping, pair_votes, weak_votes, word_model
from lla.graph.network import Network
from lla.text.pairs import Pairs

# Newman's method takes time near the square of the links, so only this many of the heaviest count.
MOST_LINKS = 50_000


def pair_network(pairs: Pairs, size: int) -> Network:
    """Link the two words of each pair, by the number of ideas that hold it in either order."""
    ideas = np.bincount(pairs.held.indices, minlength=len(pairs))
    low, high = np.sort([pairs.first, pairs.second], axis=0).astype(np.int64)
    keys, link = distinct(low * size + high)
    weight = np.bincount(link, ideas, len(keys)).astype(float)
    # Links of one weight go together, since nothing in the text chooses among them.
    cut = np.sort(weight)[-MOST_LINKS - 1] if len(weight) > MOST_LINKS else 0
    kept = weight > min(cut, weight.max(initial=1) - 1)
    first, second = np.divmod(keys[kept], max(size, 1))
    return Network(first, second, weight[kept].astype(np.int64), weight[kept], size)


def paper_themes(pairs: Pairs, size: int, *, count: int | None = None) -> Grouping:
    """Return the communities that hold most of some idea's pairs; ``size`` is the number of words.

    Zhao, Zhou and Bellonio (2018). ``count`` stops the joins where that many themes have ideas.

    >>> from lla.text.pairs import extract_pairs
    >>> from lla.text.tokens import tokenize
    >>> tokens = tokenize(["bike lane", "wide bike lane", "school meals"])
    >>> paper_themes(extract_pairs(tokens), tokens.words.size).theme.tolist()
    [1, 1, 0]
    """
    network = pair_network(pairs, size)
    if count is None:
        community = _with_ideas(pairs, find_communities(network, algorithm="greedy"))
    else:
        community = _exactly(pairs, network, count)
    votes = pair_votes(pairs, community)
    model = word_model(community, by_pairs=True)
    return Grouping(model, heaviest(votes), weak_votes(votes), network)


def _with_ideas(pairs: Pairs, community: Ints) -> Ints:
    """Dissolve the communities that no idea belongs to."""
    theme = heaviest(pair_votes(pairs, community))
    return renumber(community, group_sizes(theme, group_count(community)) > 0)


def _exactly(pairs: Pairs, network: Network, count: int) -> Ints:
    """Keep the ``count`` largest themes, undoing as few of the joins as give that many."""
    merges = greedy_merges(network)
    # Islands of words can never be joined, so they would use up the count before any real theme.
    peak = len(network.nodes) - group_count(find_communities(network, algorithm="greedy"))
    steps, back = peak, 1
    while (
        group_count(community := _with_ideas(pairs, after_merges(network, merges[:steps]))) < count
    ):
        if steps == 0:
            raise LlaError(f"The word pairs do not give {count} themes. Ask for fewer.")
        steps, back = max(peak - back, 0), back * 2
    sizes = group_sizes(heaviest(pair_votes(pairs, community)))
    return renumber(community, np.argsort(np.argsort(-sizes, kind="stable")) < count)
