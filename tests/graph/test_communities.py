from collections import Counter
from math import log

import networkx
import numpy as np
import pytest

from lla.errors import LlaError
from lla.graph import paper
from lla.graph.communities import ALGORITHMS, find_communities, modularity
from lla.graph.network import Network, word_network
from lla.text.pairs import extract_pairs
from lla.text.tokens import tokenize


def test_link_weights_match_a_plain_count(planted, words_of):
    ideas, _ = planted([10] * 2, own=8, common=8)
    near = Counter(
        link
        for idea in ideas
        for link in {
            (min(one, other), max(one, other))
            for at, one in enumerate(idea)
            for other in idea[at + 1 : at + 11]
            if one != other
        }
    )
    strength = Counter()
    for (first, second), count in near.items():
        strength.update({first: count, second: count})
    network = word_network(words_of(ideas))
    assert len(network) > 100
    for a, b, weight in zip(network.first, network.second, network.weight, strict=True):
        lift = near[a, b] * strength.total() / (strength[a] * strength[b])
        assert weight == pytest.approx(near[a, b] * log(lift))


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


def test_pinned_words_keep_their_communities(planted, words_of):
    network = word_network(words_of(planted([50] * 3, common=0)[0]))
    pinned = np.full(network.size, -1)
    pinned[[130, 100]] = 0, 1
    assert find_communities(network, pinned=pinned)[100:].tolist() == [1] * 15 + [2] * 15 + [0] * 15


def test_the_papers_link_counts_both_orders_of_a_pair():
    tokens = tokenize(["bike lane", "lane bike", "bike lane, bike lane"])
    assert paper.pair_network(extract_pairs(tokens), 2).weight.tolist() == [3]


@pytest.mark.parametrize("count", [None, 1, 5, 60])
def test_the_papers_themes_all_have_ideas(town, count):
    pairs, words = town[0].pairs, town[0].words
    grouping = paper.paper_themes(pairs, words.size, count=count)
    assert set(grouping.theme.tolist()) - {-1} == set(range(count or grouping.model.count))
    assert np.array_equal(grouping.theme, grouping.model.place(words, pairs)[0])
    assert np.allclose(grouping.model.shares(words, pairs).sum(axis=1), grouping.theme >= 0)


def test_the_papers_method_keeps_the_heaviest_links_of_a_large_network(town, monkeypatch):
    monkeypatch.setattr(paper, "MOST_LINKS", 500)
    network = paper.paper_themes(town[0].pairs, town[0].words.size).network
    assert 0 < len(network) <= 500
    assert network.weight.min() > 1


def test_the_papers_method_refuses_more_themes_than_its_pairs_give():
    with pytest.raises(LlaError, match="Ask for fewer"):
        paper.paper_themes(extract_pairs(tokenize(["bike lane"])), 2, count=2)
