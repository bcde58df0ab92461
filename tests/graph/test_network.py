from collections import Counter
from itertools import pairwise
from math import log1p
from pathlib import Path

import networkx
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_mutual_info_score as agreement

import lla
from lla.analysis import discovery
from lla.graph.network import Network, link, word_network
from lla.graph.themes import fit_themes

IDEAS = Path(__file__).parents[2] / "examples" / "ideas.csv"


def emptied(network):
    return network.take(np.zeros(len(network), bool))


def networkx_modularity(analysis):
    graph = analysis.to_networkx()
    parts = networkx.utils.groups(dict(graph.nodes(data="theme")))
    return networkx.community.modularity(graph, parts.values())


def test_link_weights_match_a_plain_count(planted, words_of):
    ideas, _ = planted([30] * 2, own=8, common=8)
    held = Counter(pair for idea in ideas for pair in set(pairwise(idea)) if pair[0] != pair[1])
    starts, ends, expected = Counter(), Counter(), Counter()
    for (first, second), count in held.items():
        starts[first] += count
        ends[second] += count
    for (first, second), count in held.items():
        lift = count * held.total() / (starts[first] * ends[second])
        expected[min(first, second), max(first, second)] += count * log1p(lift)
    network = word_network(words_of(ideas))
    found = zip(network.first, network.second, network.weight, strict=True)
    assert {(first, second): weight for first, second, weight in found} == pytest.approx(expected)


def test_a_link_sums_both_orders_of_a_pair():
    network = link(np.array([0, 1]), np.array([1, 0]), np.array([2, 1]), np.array([2.0, 0.5]), 2)
    assert (network.ideas.tolist(), network.weight.tolist()) == ([3], [2.5])


@pytest.mark.parametrize(("most", "kept"), [(4, [5, 2, 2, 1]), (3, [5, 2, 2]), (2, [5])])
def test_the_heaviest_links_keep_equal_weights_together(most, kept):
    ends, weight = np.arange(4), np.array([5, 2, 2, 1])
    assert Network(ends, ends + 1, weight, weight * 1.0, 5).heaviest(most).weight.tolist() == kept


def test_themes_that_only_the_network_shows_are_lost_without_it(words_of):
    # Each topic is a tight group of rare words, and every idea also has common words by chance.
    random = np.random.default_rng(0)
    topic = np.arange(800) % 40
    ideas = [
        [*(200 + 20 * k + random.choice(20, 4, replace=False)), *random.integers(80, size=4)]
        for k in topic
    ]
    network = word_network(words := words_of(ideas))
    assert agreement(topic, fit_themes(words, network).theme) > 0.97
    assert agreement(topic, fit_themes(words, emptied(network)).theme) < 0.9


def test_an_analysis_starts_from_the_network_that_it_exports(monkeypatch):
    given = []

    def without_links(words, network, **options):
        given.append(network)
        return fit_themes(words, emptied(network), **options)

    analysis = lla.analyze(IDEAS)
    monkeypatch.setattr(discovery, "fit_themes", without_links)
    assert (
        agreement(*(a.ideas["theme"].fill_null(-1) for a in (analysis, lla.analyze(IDEAS)))) < 0.9
    )
    started = given[0].to_networkx(analysis.corpus.tokens.spellings.to_list())
    weights = [
        {frozenset(ends): weight for *ends, weight in graph.edges(data="weight")}
        for graph in (started, analysis.to_networkx())
    ]
    assert weights[0] == pytest.approx(weights[1])


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_the_modularity_is_that_of_the_exported_network(method, tmp_path):
    analysis = lla.analyze(IDEAS, method=method)
    assert analysis.quality.modularity == pytest.approx(networkx_modularity(analysis), abs=1e-9)
    edited = lla.edit(analysis, merge=[[0, 1]])
    lla.save(edited, tmp_path / "edited.lla")
    loaded = lla.load(tmp_path / "edited.lla")
    assert loaded.quality.modularity != analysis.quality.modularity
    assert loaded.quality.modularity == pytest.approx(networkx_modularity(edited), abs=1e-9)


def test_the_words_of_one_family_make_one_theme():
    answers = ["economy", "economic", "terrorism", "terrorists", "police", "policy"]
    ideas = lla.analyze(pl.DataFrame({"text": answers * 12}), language="english").ideas
    theme = ideas["theme"].head(6).to_list()
    assert [theme.index(each) for each in theme] == [0, 0, 2, 2, 4, 5]


def test_the_documented_stages_run():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("## The stages")[1].split("```python")[1].split("```")[0], names)
    assert len(set(names["community"].tolist())) == 2
