import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lla
from lla.cli import main

NEW_WORDS = "Solar panels on every school roof, and solar power for the pool"


def theme_of(analysis, **row):
    return analysis.ideas.filter(**row)["theme"].item()


def marked(analysis):
    """Return the usable marks by text."""
    return dict(analysis.marks.filter("usable").join(analysis.ideas, "id")["text", "mark"].rows())


@pytest.fixture(scope="module")
def table(town_table):
    return town_table["id", "text"].with_columns(pl.col("id").cast(pl.String))


@pytest.fixture(scope="module")
def plain(table):
    return lla.analyze(table)


@pytest.fixture(scope="module")
def idea(plain):
    """An idea without copies, and a theme that no fit would give it."""
    row = plain.ideas.filter(theme=1, copies=1, weakly_placed=False).row(3, named=True)
    solar = plain.similar("solar panels", 1)["theme"][0]
    return row["id"], row["text"], next(n for n in (0, 2) if n != solar)


def test_edits_are_logged_in_order_with_the_themes_numbers(plain):
    new, label = len(plain.themes), plain.themes["label"][2]
    edited = lla.edit(plain, merge=[label, 1], split={0: 3}, rename={1: " Both "})
    edited = lla.edit(edited, move={12: "both"})
    assert edited.edits["kind", "themes", "label", "id"].rows() == [
        ("merge", [2, 1], None, None),
        ("split", [0, new, new + 1], None, None),
        ("rename", [2], "Both", None),
        ("move", [2], None, "12"),
    ]
    assert plain.edits.is_empty()
    entries = [asdict(each) for each in edited.log.edits]
    assert json.loads(json.dumps(entries)) == entries


def test_a_move_outlasts_its_rows_absence_and_follows_a_merge(table, plain, idea, tmp_path):
    id, text, target = idea
    without = table.filter(pl.col("id") != id)
    run = lla.analyze(without, previous=lla.edit(plain, move={id: target}))
    assert run.edits["absent"].to_list() == [True]
    assert "Kept for ideas that are not in this input: 1 move." in run.notes
    assert text.lower() not in repr(run.log).lower()
    lla.save(lla.analyze(without, previous=lla.edit(run, merge=[3, target])), tmp_path / "a.lla")
    back = lla.analyze(table, previous=tmp_path / "a.lla")
    assert theme_of(back, id=id) == 3
    assert back.edits["kind", "absent"].rows() == [("move", False), ("merge", False)]


def test_a_move_holds_when_the_text_is_edited_under_a_real_id(table, plain, idea):
    id, text, target = idea
    later = table.with_columns(pl.col("text").replace(text, NEW_WORDS))
    assert theme_of(lla.analyze(later, previous=plain), id=id) != target
    assert (
        theme_of(lla.analyze(later, previous=lla.edit(plain, move={id: target})), id=id) == target
    )


def test_a_move_does_not_land_on_the_row_that_takes_its_number(table, idea):
    _, text, target = idea
    texts = table["text"].to_list()
    first = lla.edit(lla.analyze(texts), move={texts.index(text) + 1: target})
    second = lla.analyze([NEW_WORDS if each == text else each for each in texts], previous=first)
    assert not second.assignment.moved.any()
    third = lla.analyze([text, *second.ideas["text"]], previous=second)
    assert theme_of(third, id="1") == target
    assert third.edits["id"].to_list() == ["1"]
    assert third.assignment.moved.sum() == 1


def test_a_steering_file_is_applied_once_and_its_changes_again(table):
    steering = {"split": {"0": 2}, "rename": {"1": "A"}}
    run = first = lla.analyze(table, steering=steering)
    for label in "ABA":
        run = lla.analyze(table, steering=steering | {"rename": {"1": label}}, previous=run)
        assert run.themes.filter(theme=1)["label"].item() == label
    assert len(run.themes) == len(first.themes)
    assert run.edits["label"].to_list() == [None, "A", "B", "A"]
    assert run.edits["from_steering"].all()


def test_withdrawals_and_restores_are_logged(table):
    run = lla.analyze(table, exclude_ids=["7", "9"])
    run = lla.analyze(table.filter(~pl.col("id").is_in(["7", "9"])), previous=run)
    assert run.edits["id", "absent"].rows() == [("7", True), ("9", True)]
    run = lla.analyze(table.filter(pl.col("id") != "7"), previous=run, restore_ids="7")
    run = lla.analyze(table, previous=run)
    assert run.ideas.filter(set_aside="excluded")["id"].to_list() == ["9"]
    run = lla.analyze(table, previous=run, exclude_ids="7")
    assert run.edits["kind", "id"].rows() == [
        ("withdraw", "7"),
        ("withdraw", "9"),
        ("restore", "7"),
        ("withdraw", "7"),
    ]


@pytest.mark.parametrize("ids", ["real", "none", "counted"])
def test_marks_stay_with_their_ideas_through_a_chain_of_runs(table, ids):
    def source(rows):
        rows = rows if ids == "real" else rows.drop("id")
        return rows.with_row_index("id", 1) if ids == "counted" else rows

    table = table.filter(pl.col("text").str.to_lowercase().is_unique())
    marks = [float(row) if row % 3 == 0 else None for row in range(len(table))]
    first = lla.learn(lla.analyze(source(table)), marks)
    gone = table["text"][-30:].gather_every(2).implode()
    second = lla.analyze(source(table.filter(~pl.col("text").is_in(gone))), previous=first)
    kept = {text: mark for text, mark in marked(first).items() if text not in gone[0]}
    assert marked(second) == kept
    assert len(kept) < len(second.marks) == len(first.marks)
    assert any("does not use the" in note for note in second.notes)
    third = lla.learn(lla.analyze(source(table.reverse()), previous=lla.learn(second)))
    assert marked(third) == marked(first)
    assert not any("mark" in note for note in third.notes)
    assert np.array_equal(third.ideas["rank"].reverse(), first.ideas["rank"])


def test_a_mark_does_not_pass_to_another_persons_equal_text():
    rows = pl.DataFrame({"text": ["Plant trees", "More buses", "Plant trees"], "ward": [*"ABC"]})
    first = lla.learn(lla.analyze(rows, text="text"), [5, 1, None])
    second = lla.analyze(rows[1:].reverse(), text="text", previous=first)
    assert marked(second) == {"More buses": 1}
    third = lla.analyze(rows.reverse(), text="text", previous=second)
    assert third.marks["id", "mark"].rows() == [("2", 1), ("3", 5)]


def test_new_marks_replace_a_judges_own_and_keep_the_others():
    rows = {"text": ["Plant trees", "More buses"], "ann": [1, 2], "bob": [4, 3]}
    both = lla.learn(lla.analyze(pl.DataFrame(rows)), ["ann", "bob"])
    later = lla.analyze(pl.DataFrame(rows | {"ann": [3, 2]}), previous=both)
    assert lla.learn(later, "ann").marks["id", "judge", "mark", "usable"].rows() == [
        ("1", "ann", 3, True),
        ("1", "bob", 4, False),
        ("2", "ann", 2, True),
        ("2", "bob", 3, False),
    ]
    with pytest.raises(lla.LlaError, match="no marks"):
        lla.learn(lla.analyze(rows["text"]))


def test_the_command_learns_from_the_previous_marks(town_table, table, tmp_path):
    first = lla.learn(lla.analyze(town_table), "votes_for")
    lla.save(first, tmp_path / "first.lla")
    table.write_csv(tmp_path / "later.csv")
    given = ["--previous", str(tmp_path / "first.lla"), "--out", str(tmp_path / "out")]
    assert not main(["analyze", str(tmp_path / "later.csv"), *given])
    assert lla.load(tmp_path / "out").ideas["rank"].equals(first.ideas["rank"])


def test_the_log_of_a_format_1_file_is_derived_and_carried_on():
    here = Path(__file__).parent
    old = lla.load(here / "format_1" / "steered.lla")
    moves = old.edits.filter(kind="move").drop_nulls("id")
    assert len(moves) == old.assignment.moved.sum() > 0
    assert all([theme_of(old, id=id)] == to for id, to in moves["id", "themes"].rows())
    withdrawn = old.ideas.filter(set_aside="excluded")["id"].to_list()
    assert old.edits.filter(kind="withdraw")["id"].to_list() == withdrawn
    taught = lla.load(here / "fixtures" / "format-1-learned.lla")
    later = lla.analyze(taught.ideas["id", "text"].reverse(), previous=taught)
    assert lla.learn(later).learning.judged == taught.learning.judged
