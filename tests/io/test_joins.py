import polars as pl
import pytest

from lla.errors import LlaError
from lla.io.dataset import read_dataset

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
