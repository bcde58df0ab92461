"""Rows that are set aside, and joined tables."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from lla.errors import LlaError
from lla.io.dataset import read_dataset


@pytest.fixture
def path(saved):
    return saved(
        "id,text,district,votes,date,moderated,a>b\n"
        "1,Oaks,North,9,2023-12-31 10:00,1,yes\n"
        '2,Elms,south ,"1,200",2024-01-01 10:00,0,no\n'
        "3,Buses,,10,2024-02-01 10:00,1,no\n"
        "4,Spam,North,,,-1,no\n"
    )


def kept(dataset):
    return "".join(dataset.ids.filter(dataset.set_aside.is_null()))


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        (None, "123"),
        ("District = north", "1"),
        ("district=North|South", "12"),
        ("district!=North", "23"),
        ("district=", "3"),
        ("district=='North'", "1"),
        ("votes>=10", "23"),
        ("votes=1200", "2"),
        (["votes>9", "votes<100"], "3"),
        ("date>=2024-01-01", "23"),
        ("date<=2024-01-01", "12"),
        ("date<2024-01-01 10:00", "1"),
        ("date=2024-01", "2"),
        ("date>2023", "23"),
        ("a>b=true", "1"),
        ("moderated>=-1", "1234"),
        ("moderated<1", "24"),
        (pl.col("district") == "North", "1"),
        (pl.col("Votes") > 9, "23"),
        (pl.col("moderated") != 0, "134"),
        (pl.col("date") >= dt.datetime(2024, 1, 2), "3"),
        ([True, False, None, True], "1"),
        (np.array([False, True, True, True]), "23"),
    ],
    ids=str,
)
def test_where(where, ids, path):
    assert kept(read_dataset(path, where=where)) == ids


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ("district", "not a condition"),
        ("area=North", "'district'"),
        ("district=West", "'North'"),
        ("district>3", "not a number"),
        ("district!=North and votes>5", "several tests"),
        ("votes>5 & district=North", "several tests"),
        ("votes>many", "neither"),
        ("date>01/02/2024", "--date-order"),
        (["votes=9", "votes=10"], "Every row"),
        ([True], "4 rows"),
        (pl.col("votes"), "True or False"),
        (pl.col("area") == "North", "'district'"),
    ],
    ids=str,
)
def test_a_bad_condition_names_its_cause(where, cause, path):
    with pytest.raises(LlaError, match=cause):
        read_dataset(path, where=where)


def test_rows_keep_their_place_and_get_a_reason(path):
    dataset = read_dataset(path, where="votes>9", exclude_ids=[2])
    assert dataset.set_aside.to_list() == [
        "filtered out",
        "excluded",
        None,
        "rejected by moderator",
    ]


@pytest.mark.parametrize(
    "content", ["1\n3\n", "id\n1\n3", "1,3", "1, 3\n", "1\r\n3,1", "why,ID\nrude,1\nlate,3\n"]
)
@pytest.mark.parametrize("name", ["out.txt", "out.csv"])
def test_ids_to_exclude_come_from_a_file(content, name, path, saved):
    listed = saved(content, name)
    dataset = read_dataset(path, exclude_ids=listed)
    assert kept(dataset) == "2"
    assert listed in dataset.paths


def test_a_missing_file_of_ids_is_refused(path):
    with pytest.raises(LlaError, match=r"withdrawn\.txt"):
        read_dataset(path, exclude_ids="withdrawn.txt")
    documents = {"a.txt": "Trees", "b.txt": "Buses", "c.txt": "Parks"}
    assert kept(read_dataset(documents, exclude_ids="a.txt,b.txt")) == "c.txt"


def test_an_empty_list_excludes_nothing(path, saved):
    assert kept(read_dataset(path, exclude_ids=saved("\n", "out.txt"))) == "123"


@pytest.mark.parametrize("given", ["1,3", "1, 3", ["1,3"], ["1", 3]])
def test_ids_to_exclude_may_have_commas_between_them(given):
    dataset = read_dataset(["Trees", "Buses", "Parks"], exclude_ids=given)
    assert dataset.set_aside.to_list() == ["excluded", None, "excluded"]


def test_an_id_with_a_comma_stays_whole():
    ideas = {"id": ["1", "1,3", "3"], "text": ["Trees", "Buses", "Parks"]}
    assert read_dataset(ideas, exclude_ids="1,3").set_aside.to_list() == [None, "excluded", None]


IDEAS = {"id": [3, 1, 2], "text": ["Oaks", "Elms", "Buses"], "author": ["a", "b", "a"]}


def test_a_join_by_id_keeps_the_rows_and_reports_both_sides(saved):
    plans = saved("Idea ID;plan;author\n1;Dig holes;x\n3;Buy seeds;y\n9;Wait;z\n", "plans.csv")
    dataset = read_dataset(IDEAS, join=[plans])
    assert dataset.columns.to_dict(as_series=False) == {
        "author": ["a", "b", "a"],
        "plan": ["Buy seeds", "Dig holes", None],
        "plans_author": ["y", "x", None],
    }
    assert "plans.csv: No row for 1 id: '2'." in dataset.notes
    assert "plans.csv: No idea for 1 id: '9'." in dataset.notes
    assert dataset.paths == (plans,)


def test_joined_columns_serve_other_options():
    people = pl.DataFrame({"Author": ["a", "b"], "age": [30, 70], "bio": ["Baker", "Driver"]})
    dataset = read_dataset(IDEAS, join=people, on="author", where="age<65", text=["text", "bio"])
    assert dataset.set_aside.to_list() == [None, "filtered out", None]
    assert dataset.texts[1] == "Elms\nDriver"


def test_a_key_that_only_the_other_table_has_meets_the_ids():
    dataset = read_dataset(IDEAS, join={"ref": [1.0, 2.0], "cost": [5, 6]}, on="ref")
    assert dataset.columns["cost"].to_list() == [None, 5, 6]


@pytest.mark.parametrize(
    ("other", "on", "cause"),
    [
        ({"id": [1, 1], "cost": [5, 6]}, None, "repeats '1'"),
        ({"id": [8, 9], "cost": [5, 6]}, None, "Nothing"),
        ({"ref": [1], "cost": [5]}, None, "--on"),
        ({"id": [1], "cost": [5]}, "key", "no column 'key'"),
        ((), "id", "--join"),
    ],
)
def test_a_bad_join_names_its_cause(other, on, cause):
    with pytest.raises(LlaError, match=cause):
        read_dataset(IDEAS, join=other, on=on)
