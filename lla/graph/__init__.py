"""From words to the network, its themes and their classes: arrays in, arrays out."""

from lla.graph.classes import classify_themes
from lla.graph.communities import find_communities, modularity
from lla.graph.network import word_network
from lla.graph.paper import paper_themes
from lla.graph.themes import fit_themes

__all__ = [
    "classify_themes",
    "find_communities",
    "fit_themes",
    "modularity",
    "paper_themes",
    "word_network",
]
