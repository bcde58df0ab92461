import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.ranking.shortlist import apportion


def test_every_theme_comes_before_any_repeats(town):
    entries = lla.shortlist(town, len(town.themes))
    assert set(entries["theme"]) == set(town.themes["theme"])
    assert all(label in reason for label, reason in entries["theme_label", "reason"].rows())


def test_it_reaches_more_topics_than_the_top_ranks(town):
    def topics(ids):
        return town.ideas.filter(pl.col("id").is_in(ids.implode()))["topic"].str.split("|")

    listed, top = lla.shortlist(town, 20), town.ideas.sort("rank").head(20)
    assert topics(listed["id"]).explode().n_unique() > topics(top["id"]).explode().n_unique()
    assert listed["rank"].median() < town.ideas["rank"].median()


@pytest.mark.parametrize("name", ["town", "rounds"])
def test_a_longer_list_begins_with_the_shorter(name, request):
    analysis = request.getfixturevalue(name)
    longest = lla.shortlist(analysis, 90)
    for size in (1, 7, 40):
        assert_frame_equal(lla.shortlist(analysis, size), longest.head(size))


@pytest.mark.parametrize("pool", [40, 4000])
def test_the_longest_list_holds_each_different_idea_once(town, pool, monkeypatch):
    monkeypatch.setattr("lla.ranking.shortlist._POOL", pool)
    entries = lla.shortlist(town, 10_000)
    originals = town.ideas.filter(pl.col("set_aside").is_null(), pl.col("duplicate_of").is_null())
    assert sorted(entries["id"]) == sorted(originals["id"])
    assert set(entries["theme"].head(len(town.themes))) == set(town.themes["theme"])


def test_each_round_gets_its_share(rounds, made_up):
    assert sorted(lla.shortlist(rounds, 3)["round"]) == ["a", "b", "c"]
    seats = dict(lla.shortlist(rounds, 40)["round"].value_counts().rows())
    for name, size in made_up["round"].value_counts().rows():
        assert abs(seats[name] - 40 * size / 600) < 1.5


def test_no_round_gets_more_places_than_it_has_ideas():
    assert np.bincount(apportion(np.array([1, 0, 5]), 6)).tolist() == [1, 0, 5]


def test_a_copy_stays_eligible_in_another_round():
    table = {"text": ["Plant trees"] * 3 + ["Fix roads"], "year": ["1", "1", "2", "2"]}
    analysis = lla.analyze(table, text="text", within="year")
    assert sorted(lla.shortlist(analysis, 4)["id"]) == ["1", "3", "4"]


def test_it_follows_a_learned_rank(pile):
    entries = lla.shortlist(lla.learn(pile, "mark"), 16)
    assert entries["text"].str.contains("solar").mean() > 0.7


def test_row_order_changes_nothing(town, shuffled_town):
    assert_frame_equal(lla.shortlist(town, 60), lla.shortlist(shuffled_town, 60))


@pytest.mark.parametrize("size", [0, -1, 2.5, "ten", None, True])
def test_a_bad_size_is_named(town, size):
    with pytest.raises(lla.LlaError, match="whole number"):
        lla.shortlist(town, size)
