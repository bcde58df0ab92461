"""Events and labels, as people give them."""

from datetime import date

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.bridge.events import read_events
from lla.io.write import write_csv

EVENTS = {"Buses": "bus fares", "Cycling": "bike lanes"}


@pytest.fixture(scope="module")
def small():
    table = {
        "text": ["Bus lanes for bikes", "Cheaper bus fares", "Plant trees", "Safer bike lanes"],
        "tags": ["buses | Cycling", "Buses", "none", " "],
        "day": [date(2024, 1, 1), date(2024, 5, 1), date(2025, 1, 1), date(2025, 2, 1)],
    }
    return lla.analyze(pl.DataFrame(table), text="text", date="day")


def test_every_shape_of_events(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("Expected share;Description;Name\n;bus fares;Buses\n12,5%;bike lanes;Cycling\n")
    columns = {"event": list(EVENTS), "description": list(EVENTS.values())}
    frames = pl.DataFrame(columns), pd.DataFrame(columns)
    for source in (EVENTS, list(EVENTS.items()), columns, *frames, frames[0].to_dicts(), path):
        events = read_events(source)
        assert dict(zip(events.names, events.descriptions, strict=True)) == EVENTS
    assert read_events(str(path)).shares[1] == 0.125


def test_a_file_without_a_header_keeps_its_first_event_or_says_so(small, tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("Trees,plant trees\nBuses,bus fares\nCycling,bike lanes\n")
    assert list(read_events(path).names) == ["Trees", "Buses", "Cycling"]
    path.write_text("Trees,oaks\nBuses,bus fares\nCycling,bike lanes\n")
    assert "'Trees', was read as a header" in lla.cross_impact(small, path).notes[0]


def test_every_shape_of_labels(small):
    lists = [["Buses", "Cycling"], ["Buses"], [], None]
    expected = lla.cross_impact(small, EVENTS, known=lists)
    assert expected.labelled == 3
    for known in (
        "Tags",
        pl.Series(lists),
        pd.Series(["Buses|Cycling", "Buses", "-", float("nan")]),
        {1: ("Cycling", "Buses", "Buses"), 2: "Buses", 3: []},
        pl.DataFrame({"id": [1, 2, 1, 3], "event": ["Buses", "Buses", "Cycling", "none"]}),
    ):
        assert_frame_equal(lla.cross_impact(small, EVENTS, known=known).impacts, expected.impacts)


def test_the_written_tables_can_be_read_back(town, town_events, tmp_path):
    result = lla.cross_impact(town, town_events)
    tables = result.tables()
    assert list(tables)[:3] == ["impacts", "events", "assignments"]
    filled = tables["to_label"].drop("events").join(town.ideas.select("id", "topic"), "id")
    write_csv(
        filled.select("id", "text", events=pl.col("topic").fill_null("none")), tmp_path / "l.csv"
    )
    write_csv(tables["events"], tmp_path / "events.csv")
    assert_frame_equal(lla.cross_impact(town, tmp_path / "events.csv").impacts, result.impacts)
    again = lla.cross_impact(town, town_events, known=str(tmp_path / "l.csv"))
    assert (again.labelled, again.exploratory) == (result.labels_needed, False)
    assert not set(again.to_label["id"]) & set(filled["id"])


def test_dates_are_compared_by_year(small):
    groups = lla.cross_impact(small, EVENTS, by="day").group_impacts["group"]
    assert set(groups) == {"2024", "2025"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"events": {}}, "empty"),
        ({"events": 7}, "type int"),
        ({"events": "missing.csv"}, "missing.csv"),
        ({"events": {"Buses": "bus", " ": "bike"}}, "number 2 has an empty name"),
        ({"events": {"Buses": "bus", "buses ": "bike"}}, "'Buses' is repeated"),
        ({"events": {"Whaling": "harpoons"}}, "'Whaling'"),
        ({"events": {"Buses": {"share": 30}}}, "'Buses' has the share 30"),
        ({"events": {"Buses": {"words": "bus"}}}, "'words'"),
        ({"events": [f"bus {number}" for number in range(501)]}, "501 events"),
        ({"known": [["Trams"], None, None, None]}, "no event 'Trams'"),
        ({"known": [[]]}, "1 value for 4 rows"),
        ({"known": "labels"}, "no column 'labels'"),
        ({"known": {"99": "Buses"}}, "idea '99'"),
        ({"method": "magic"}, "'magic'"),
        ({"threshold": 25}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"by": ["x"] * 4}, "only one group"),
        ({"by": ["x", "y"]}, "2 values for 4 rows"),
    ],
)
def test_errors_name_their_cause_on_one_line(small, options, message):
    with pytest.raises(lla.LlaError, match=message) as error:
        lla.cross_impact(small, **{"events": EVENTS} | options)
    assert "\n" not in str(error.value)


def test_row_order_does_not_change_the_rows_to_label():
    table = pl.DataFrame({"id": [*"abc"], "text": ["Cheap bus fares"] * 2 + ["More bike lanes"]})
    first, second = (
        lla.cross_impact(lla.analyze(rows), EVENTS).to_label for rows in (table, table.reverse())
    )
    assert_frame_equal(first, second)
    assert sorted(first["id"]) == ["a", "c"]
