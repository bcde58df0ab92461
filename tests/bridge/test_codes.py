"""The three methods, on planted events and on the example corpus."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.bridge.codes import METHODS


def pairs(result):
    return set(result.assignments.select("id", "event").rows())


def f1(result, labels, start=0):
    true = {(str(row + 1), name) for row, names in enumerate(labels) for name in names}
    true, found = ({p for p in each if int(p[0]) > start} for each in (true, pairs(result)))
    return 2 * len(true & found) / (len(true) + len(found))


def first(labels, count):
    return labels[:count] + [None] * (len(labels) - count)


@pytest.mark.parametrize("count", [0, 20, 200, 1200])
def test_a_planted_impact_is_found_within_its_interval(planted, count):
    analysis, events, labels = planted
    result = lla.cross_impact(analysis, events, known=first(labels, count))
    row = result.impacts.filter(given="A", event="B").row(0, named=True)
    assert 0.5 < row["low"] < 0.6 < row["high"] < 0.7
    assert [{*pair} for pair in result.links.select("given", "event").rows()] == [{"A", "B"}]
    assert result.exploratory == (count < 100)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_finds_planted_events(planted, method):
    analysis, events, labels = planted
    assert f1(lla.cross_impact(analysis, events, method=method), labels) > 0.85


def test_rank_validation_reports_its_curve(planted):
    result = lla.cross_impact(*planted[:2], method="paper")
    curve = result.rank_curve
    assert curve["k"].to_list() == list(range(1, len(curve) + 1))
    assert curve["matches"][0] <= 1
    assert curve.filter("chosen").rows() == [(curve["matches"].arg_max() + 1, 3, True)]
    assert "rank_curve" in result.tables()


@pytest.mark.parametrize("method", METHODS)
def test_full_labels_give_the_plain_ratio(town_table, town_events, town_labels, method):
    town = lla.analyze(town_table)
    result = lla.cross_impact(town, town_events, known=town_labels, method=method)
    kept = [row for row, out in zip(town_labels, town.ideas["set_aside"], strict=True) if not out]
    assert_frame_equal(result.impacts, lla.bridge.count_impacts(kept, town_events).impacts)
    assert result.to_label.is_empty()


@pytest.mark.parametrize("method", METHODS)
def test_labels_are_never_overruled(town, town_events, method):
    known = first([["Library"], [], ["Flooding", "Cycling"]] + [None] * 385, 3)
    found = lla.cross_impact(town, town_events, known=known, method=method).assignments
    expected = [("1", "Library"), ("3", "Cycling"), ("3", "Flooding")]
    assert (
        found.filter(pl.col("id").is_in(["1", "2", "3"])).select("id", "event").rows() == expected
    )
    assert found["known"].sum() == 3


@pytest.mark.parametrize("method", METHODS)
def test_labels_teach_events_that_have_no_description(planted, method):
    analysis, events, labels = planted
    result = lla.cross_impact(analysis, list(events), known=first(labels, 200), method=method)
    assert f1(result, labels, 200) > 0.85


def test_descriptions_find_the_towns_topics(town, town_events, town_labels):
    result = lla.cross_impact(town, town_events)
    assert f1(result, town_labels) > 0.78
    assert any("exploratory" in line for line in result.summary())
    assert result.to_label["id"].n_unique() == result.labels_needed == 200


def test_a_few_events_do_not_share_out_the_whole_corpus(town, town_labels):
    events = {"Buses": "bus routes and fares", "Flooding": "floods, storms and drains"}
    relevant = [[name for name in row if name in events] for row in town_labels]
    assert f1(lla.cross_impact(town, events), relevant) > 0.85


@pytest.mark.parametrize("method", ["refined", "centroid"])
def test_expected_shares_set_the_sizes(planted, method):
    analysis, events, _ = planted
    shares = {"A": 0.1, "B": 0.0, "C": None}
    events = {name: {"description": events[name], "share": shares[name]} for name in events}
    sizes = lla.cross_impact(analysis, events, method=method).events["ideas"]
    assert sizes[:2].to_list() == [120, 0]
    assert sizes[2] > 200


@pytest.mark.parametrize("method", METHODS)
def test_events_that_nobody_wrote_about_are_named_and_null(town, method):
    events = {
        "Buses": "zzyzx",
        "Whaling": "harpoons",
        "Volcanoes": "lava, magma, eruptions, pumice and the library",
    }
    result = lla.cross_impact(town, events, method=method)
    for name, note in zip(events, result.notes, strict=False):
        assert repr(name) in note
    assert result.events["probability"].is_null().to_list() == [False, True, True]
    assert result.impacts.filter(given="Whaling")["probability"].is_null().all()
    unwritten = result.theme_events.filter(status="unwritten")["event"]
    assert unwritten.to_list() == ["Whaling", "Volcanoes"]


def test_the_theme_map_has_words_and_uncovered_themes(town):
    links = lla.cross_impact(town, {"Flooding": "floods, storms and drains"}).theme_events
    best = links.filter(status="linked").sort("ideas").row(-1, named=True)
    assert "drains" in best["words"]
    assert best["share_of_event"] > 0.5
    bus_theme = town.ideas["theme"][0]
    assert links.filter(theme=bus_theme).select("event", "status").rows() == [(None, "uncovered")]
    assert set(links["theme"]) == set(town.themes["theme"])


def test_without_events_the_themes_or_the_labels_name_them(town):
    result = lla.cross_impact(town)
    assert result.events["event"].to_list() == town.themes["label"].to_list()
    assert set(town.ideas.select("id", "theme_label").drop_nulls().rows()) <= pairs(result)
    assert "Buses" in lla.cross_impact(town, known="topic").events["event"]


def test_set_aside_rows_reach_no_result(town, town_events):
    result = lla.cross_impact(town, town_events, known=[["Buses"]] * len(town.ideas))
    active = town.ideas.filter(pl.col("set_aside").is_null())["id"]
    assert result.assignments["id"].equals(active)
    assert result.total == len(active) < len(town.ideas)
    assert "set-aside" in result.notes[0]


def test_a_copy_takes_the_labels_of_its_twin():
    analysis = lla.analyze(["Cheaper bus fares", "cheaper bus fares!", "More bike lanes", "Trees"])
    events = {"Buses": "bus fares", "Cycling": "bike lanes"}
    result = lla.cross_impact(analysis, events, known={"1": "Cycling"})
    assert result.assignments.filter(id="2")["event"].to_list() == ["Cycling"]


def test_row_order_changes_nothing(town, town_table, town_events, town_labels):
    other = lla.analyze(town_table.sample(fraction=1, shuffle=True, seed=1), author="author")
    some = dict(zip(town_table["id"][:120], town_labels, strict=False))
    for method, known in [("refined", None), *((method, some) for method in METHODS)]:
        ours, theirs = (
            lla.cross_impact(each, town_events, known=known, method=method, by="district")
            for each in (town, other)
        )
        for name in ("impacts", "events", "theme_events", "differences"):
            assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)
        assert_frame_equal(ours.assignments, theirs.assignments, check_row_order=False)


def test_random_halves_do_not_differ(planted):
    analysis, events, labels = planted
    result = lla.cross_impact(analysis, events, known=first(labels, 200), by="half")
    assert not result.differences["significant"].any()
    both = result.group_impacts.filter(given="A", event="B")["both"].sum()
    assert both == pytest.approx(result.impacts["both"][0], abs=5)


@pytest.mark.filterwarnings("error:::lla.bridge")
@pytest.mark.parametrize(
    "texts", [["bus"], ["bus", "bike"], ["bus fares"] * 4, ["bus", "", "trees", "bus and bike"]]
)
def test_tiny_corpora(texts):
    analysis, events = lla.analyze(texts), {"Buses": "bus fares", "Cycling": "bike lanes"}
    assert ("1", "Buses") in pairs(lla.cross_impact(analysis, events))
    for method in METHODS:
        result = lla.cross_impact(analysis, events, known={"1": "Cycling"}, method=method)
        assert ("1", "Cycling") in pairs(result)
        assert not np.isnan(result.impacts["probability"].drop_nulls().to_numpy()).any()
        assert "Cross impact" in repr(result)
