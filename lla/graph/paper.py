"""Themes as in the paper: Newman's greedy communities of the network of word pairs."""

from typing import TYPE_CHECKING

import numpy as np

from lla.errors import LlaError
from lla.graph.communities import after_merges, find_communities, greedy_merges
from lla.graph.grouping import group_count, group_sizes, indicator, renumber
from lla.graph.model import Grouping, ThemeModel, place_by_pairs
from lla.graph.network import Network

if TYPE_CHECKING:
    from lla.text.pairs import Pairs


def paper_themes(pairs: "Pairs", size: int, *, count: int | None = None) -> Grouping:
    """Return the paper's themes."""
    ideas = np.bincount(pairs.held.indices, minlength=len(pairs.first))
    low, high = np.sort([pairs.first, pairs.second], axis=0).astype(np.int64)
    keys, link = np.unique((low * size + high)[low != high], return_inverse=True)
    weight = np.bincount(link, ideas[low != high])
    network = Network(keys // size, keys % size, weight.astype(np.int64), weight, size)
    if len(network) > 200_000:
        raise LlaError("Too many pairs for the paper method. Use the default method.")
    if count:
        merges = greedy_merges(network)
        community = after_merges(network, merges[: max(len(network.nodes) - count, 0)])
    else:
        community = find_communities(network, algorithm="greedy")
    theme = place_by_pairs(pairs, community)
    kept = group_sizes(theme, group_count(community)) > 0
    theme, community = renumber(theme, kept), renumber(community, kept)
    cost = np.zeros(kept.sum(), np.float32)
    model = ThemeModel(
        indicator(community), cost, (community >= 0).astype(np.float32), community, by_pairs=True
    )
    return Grouping(model, theme, theme < 0, network)
