import networkx
import numpy as np
import pytest

from lla.errors import LlaError
from lla.graph import paper
from lla.graph.communities import ALGORITHMS, find_communities, modularity
from lla.graph.network import Network, word_network
from lla.text.pairs import extract_pairs
from lla.text.tokens import tokenize


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_modularity_matches_networkx(town, algorithm):
    network = word_network(town[0].distinct_words)
    community = find_communities(network, algorithm=algorithm)
    parts = [np.flatnonzero(community == n).tolist() for n in range(community.max() + 1)]
    expected = networkx.community.modularity(network.to_networkx(), parts)
    assert modularity(network, community) == pytest.approx(expected)
    assert expected > 0.3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_loops_count_towards_a_nodes_strength(algorithm):
    weight = np.array([10.0, 1, 10])
    network = Network(np.array([0, 0, 1]), np.array([0, 1, 1]), weight.astype(int), weight, 2)
    assert sorted(find_communities(network, algorithm=algorithm)) == [0, 1]


@pytest.mark.parametrize("count", [None, 1, 5, 60])
def test_the_papers_themes_all_have_ideas(town, count):
    pairs, words = town[0].pairs, town[0].words
    grouping = paper.paper_themes(pairs, words.size, count=count)
    assert set(grouping.theme.tolist()) - {-1} == set(range(count or grouping.model.count))
    assert np.array_equal(grouping.theme, grouping.model.place(words, pairs)[0])
    assert np.allclose(grouping.model.shares(words, pairs).sum(axis=1), grouping.theme >= 0)


@pytest.mark.parametrize("resolution", [5, 40])
def test_the_greedy_method_reaches_leidens_modularity_at_any_resolution(town, resolution):
    network = word_network(town[0].distinct_words)
    greedy, leiden = (
        modularity(
            network, find_communities(network, algorithm=name, resolution=resolution), resolution
        )
        for name in ("greedy", "leidenalg")
    )
    assert greedy == pytest.approx(leiden, abs=0.01)


def test_the_papers_method_refuses_more_themes_than_its_pairs_give():
    with pytest.raises(LlaError, match="Ask for fewer"):
        paper.paper_themes(extract_pairs(tokenize(["bike lane"])), 2, count=2)
