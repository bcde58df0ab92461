"""Themes as in the paper: Newman's greedy communities of the network of word pairs."""

import numpy as np

from lla.arrays import Ints, group_count, group_sizes, heaviest, renumber, tally
from lla.errors import LlaError
from lla.graph.communities import after_merges, find_communities, greedy_merges
from lla.graph.mixture import Grouping, pair_votes, weak_votes, word_model
from lla.graph.network import Network, link
from lla.text.pairs import Pairs

# Newman's method takes time near the square of the links, so only this many of the heaviest count.
MOST_LINKS = 50_000


def paper_themes(pairs: Pairs, size: int, *, count: int | None = None) -> Grouping:
    """Return the communities that hold most of some idea's pairs; ``size`` is the number of words.

    Zhao, Zhou and Bellonio (2018). ``count`` stops the joins where that many themes have ideas.

    >>> from lla.text.pairs import extract_pairs
    >>> from lla.text.tokens import tokenize
    >>> tokens = tokenize(["bike lane", "wide bike lane", "school meals"])
    >>> paper_themes(extract_pairs(tokens), tokens.words.size).theme.tolist()
    [1, 1, 0]
    """
    ideas = tally(pairs.held.indices, len(pairs))
    network = link(pairs.first, pairs.second, ideas, ideas * 1.0, size)
    network = network.take(network.ideas > 0).heaviest(MOST_LINKS)
    if count is None:
        community = _with_ideas(pairs, find_communities(network, algorithm="greedy"))
    else:
        community = _exactly(pairs, network, count)
    votes = pair_votes(pairs, community)
    model = word_model(community, by_pairs=True)
    return Grouping(model, heaviest(votes), weak_votes(votes))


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
