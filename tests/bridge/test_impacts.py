"""Counts, tests and quadrants, from assignments alone."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from lla import LlaError
from lla.bridge.impacts import count_impacts


def ideas(first, second, both, none=0):
    return [["A", "B"]] * both + [["A"]] * (first - both) + [["B"]] * (second - both) + [[]] * none


def cell(result, given, event):
    return result.impacts.filter(given=given, event=event).row(0, named=True)


@pytest.mark.parametrize(
    ("counts", "forward", "backward"), [((34, 67, 18), 0.53, 0.27), ((37, 69, 20), 0.54, 0.29)]
)
def test_the_papers_worked_impacts(counts, forward, backward):
    result = count_impacts(ideas(*counts))
    assert result.impacts["probability"].round(2).to_list() == [forward, backward]
    assert result.impacts["both"].to_list() == [counts[2]] * 2
    assert result.impacts["strong"].all()


def test_a_quarter_is_not_strong():
    assert count_impacts(ideas(8, 7, 2)).impacts["strong"].to_list() == [False, True]
    assert count_impacts(ideas(8, 7, 2), threshold=0.2).impacts["strong"].all()


def test_lift_and_interval_count_ideas_without_events():
    row = cell(count_impacts(ideas(10, 20, 8, none=78)), "A", "B")
    assert [row["lift"], row["low"], row["high"]] == pytest.approx([4, 0.490, 0.943], abs=1e-3)
    assert cell(count_impacts(ideas(10, 20, 8), total=100), "A", "B") == row


@settings(max_examples=25)
@given(st.lists(st.sets(st.sampled_from("ABC")), min_size=1, max_size=30))
def test_impacts_are_the_plain_ratios(rows):
    result = count_impacts(rows, list("ABC"))
    assert result.total == len(rows)
    for first, second in permutations("ABC", 2):
        holders, row = [row for row in rows if first in row], cell(result, first, second)
        if holders:
            assert row["probability"] == sum(second in each for each in holders) / len(holders)
            assert row["low"] <= row["probability"] <= row["high"]
        else:
            assert {row[name] for name in ("probability", "low", "high", "lift")} == {None}


def test_independent_events_are_not_significant_after_the_correction():
    held = np.random.default_rng(0).random((2000, 20)) < 0.3
    result = count_impacts(pl.DataFrame(held))
    assert result.impacts["strong"].mean() > 0.9
    assert not result.impacts["significant"].any()
    assert set(result.events["quadrant"]) == {"autonomous"}
    assert "Size or chance can explain" in result.summary()[-1]


def test_quadrants_follow_the_lift():
    rows = [["Wheat", "Grain"]] * 20 + [["Corn", "Grain"]] * 20 + [["Grain"]] * 60 + [["Oil"]] * 400
    result = count_impacts(rows)
    quadrants = dict(result.events.select("event", "quadrant").rows())
    assert quadrants == {
        "Corn": "driver",
        "Grain": "dependent",
        "Oil": "autonomous",
        "Wheat": "driver",
    }
    wheat = result.events.filter(event="Wheat").row(0, named=True)
    assert [wheat["outgoing"], wheat["incoming"], wheat["influence"]] == [1, 0.2, 0.8]
    assert result.links.select("given", "event").rows() == [("Corn", "Grain"), ("Wheat", "Grain")]


def test_every_shape_of_assignments_gives_the_same_impacts(tmp_path):
    path = tmp_path / "assigned.csv"
    path.write_text("id,labels\n1,A| b\n2,A\n3,\n4,B\n")
    expected = count_impacts([["A", "B"], ["A"], [], ["B"]])
    for source in (
        path,
        {"w": ["A", "B"], "x": "A", "y": [], "z": "B"},
        pl.DataFrame({"id": [1, 2, 1, 3, 4], "event": ["A", "A", "B", None, "B"]}),
        pl.DataFrame({"A": [1, 1, 0, 0], "B": ["yes", "no", None, "yes"]}),
    ):
        assert_frame_equal(count_impacts(source).impacts, expected.impacts)
    assert_frame_equal(count_impacts(expected.assignments, total=4).events, expected.events)


def test_matrix_and_the_ideas_behind_a_cell():
    result = count_impacts([["A", "B"], ["A"], ["given"]])
    assert result.matrix("both").rows() == [
        ("A", None, 1, 0),
        ("B", 1, None, 0),
        ("given", 0, 0, None),
    ]
    assert result.ideas("a", "B")["id"].to_list() == ["1"]
    assert result.ideas("A")["id"].to_list() == ["1", "2"]


def test_groups_differ_only_where_planted():
    ours, theirs = ideas(100, 100, 70, none=50), ideas(100, 100, 20)
    rows = [row + ["C"] * (place % 2) for place, row in enumerate(ours + theirs)]
    result = count_impacts(rows, by=["ours"] * len(ours) + ["theirs"] * len(theirs))
    real = result.differences.filter("significant")
    assert set(real.select("given", "event").rows()) == {("A", "B"), ("B", "A")}
    assert real["difference"].to_list() == pytest.approx([0.5, 0.5])
    assert result.matrix(group="theirs")["B"][0] == 0.2
    assert "The groups differ in 2 impacts." in result.summary()


def test_each_of_many_groups_meets_the_rest():
    rows = ideas(10, 10, 10) + ideas(10, 10, 0) + ideas(10, 10, 5)
    result = count_impacts(rows, by=["x"] * 10 + ["y"] * 20 + ["z"] * 15)
    row = result.differences.filter(group="x", given="A").row(0, named=True)
    assert (row["other"], row["probability"], row["other_probability"]) == ("all others", 1, 0.25)


def test_the_papers_precision_and_recall():
    # Thirteen small events lie inside one large one, so only those 13 impacts are strong.
    result = count_impacts([[f"S{number}", "Large"] for number in range(13)])
    cells = [(f"S{number}", "Large", 0.9 if number < 9 else 0.25) for number in range(13)]
    cells += [("S0", "S1", 0.3), ("S1", "S0", 0.3)]
    cells += [(f"S{a}", f"S{b}", 0.0) for a, b in list(permutations(range(10), 2))[10:85]]
    reference = pl.DataFrame(cells, ["given", "event", "probability"], orient="row")
    accuracy = result.against(reference)
    assert (accuracy.hits, accuracy.false_alarms, accuracy.misses) == (9, 4, 2)
    figures = [accuracy.precision, accuracy.recall, accuracy.baseline]
    assert [round(each, 2) for each in figures] == [0.69, 0.82, 0.12]


def test_a_reference_may_be_a_matrix_or_a_result(tmp_path):
    result, other = count_impacts(ideas(4, 4, 2)), count_impacts(ideas(4, 40, 2))
    other.matrix().write_csv(tmp_path / "matrix.csv")
    for reference in (other, other.matrix("strong"), tmp_path / "matrix.csv"):
        assert result.against(reference).cells["outcome"].to_list() == ["hit", "false alarm"]
    assert count_impacts(ideas(4, 4, 0)).against(other).precision is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: count_impacts([[], []]), "name no event"),
        (lambda _: count_impacts([["A"], ["B"]], total=1), "from 2 up"),
        (lambda _: count_impacts([["A"], ["Z"]], ["A"]), "no event 'Z'"),
        (lambda _: count_impacts(pl.DataFrame({"A": [1], "votes": [7]})), "'votes'"),
        (lambda _: count_impacts(pl.DataFrame({"id": [None], "event": ["A"]})), "no id"),
        (lambda r: count_impacts(r.assignments, by="event"), "Idea '1' is in several groups"),
        (lambda r: r.matrix("colour"), "'colour'"),
        (lambda r: r.matrix(group="x"), "no groups"),
        (lambda r: r.ideas("A", "Z"), "no event 'Z'"),
        (lambda r: r.against(r.matrix("both")), "not from 0 to 1"),
        (lambda r: r.against(pl.concat([r.impacts] * 2)), "twice"),
        (lambda r: r.against(r.matrix().rename({"B": "Z"})), "no event 'Z'"),
    ],
)
def test_errors_name_their_cause(call, message):
    with pytest.raises(LlaError, match=message):
        call(count_impacts(ideas(4, 4, 2)))


def test_a_link_is_set_against_a_share_that_can_be_counted():
    result = count_impacts([["A", "B"]] * 15 + [["A"]] * 5 + [["B"]] * 15 + [[]] * 165)
    line = "Of 20 ideas on 'A', 15 are also on 'B': 75%, against 15.0% of all ideas."
    assert line in result.summary()
