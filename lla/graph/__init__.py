"""From words to the network, its themes and their classes: arrays in, arrays out."""

from lla.graph.classes import ANOMALOUS, EMERGING, POPULAR, Classes, classify_themes
from lla.graph.communities import ALGORITHMS, find_communities, modularity
from lla.graph.fitting import theme_model
from lla.graph.model import Grouping, ThemeModel
from lla.graph.network import Network, word_network
from lla.graph.paper import paper_themes
from lla.graph.quality import coherence
from lla.graph.subthemes import find_subthemes, split_theme
from lla.graph.themes import fit_themes

__all__ = [
    "ALGORITHMS",
    "ANOMALOUS",
    "EMERGING",
    "POPULAR",
    "Classes",
    "Grouping",
    "Network",
    "ThemeModel",
    "classify_themes",
    "coherence",
    "find_communities",
    "find_subthemes",
    "fit_themes",
    "modularity",
    "paper_themes",
    "split_theme",
    "theme_model",
    "word_network",
]
