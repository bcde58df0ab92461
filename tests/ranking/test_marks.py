import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.cli import main

TEXTS = ["Plant trees", "Free buses", "Fix the old roads", "plant trees!", "n/a", "Open libraries"]
MERIT = ["merit", "merit_low", "merit_high", "marks"]


@pytest.fixture(scope="module")
def few():
    return lla.analyze(TEXTS)


@pytest.fixture(scope="module")
def marks():
    return pl.DataFrame(
        {
            "id": [1, 2, 3, 4, 2, 3],
            "judge": [*["ann"] * 3, *["bob"] * 3],
            "mark": [9, 5, 2, 8, 6, 1],
        }
    )


def test_merit_is_on_the_judges_scale_and_copies_share_it(few, marks):
    ideas = lla.learn(few, marks).ideas
    assert ideas["marks"].to_list() == [2, 2, 2, 2, 0, 0]
    assert ideas["merit"][:3].to_list() == pytest.approx([8.5, 5.5, 1.5], abs=1.3)
    assert ideas[MERIT].row(0) == ideas[MERIT].row(3)
    assert ideas[MERIT].row(4) == (None, None, None, 0)
    width = ideas["merit_high"] - ideas["merit_low"]
    assert 0 < width[1] < width[5]
    assert ideas["rank"][:3].to_list() == [1, ideas["rank"][1], 5]


def test_an_explanation_gives_the_merit_also_of_an_unread_copy(few, marks):
    taught = lla.learn(few, marks.filter(pl.col("id") < 4))
    assert f"from 1 mark, its merit is {taught.ideas['merit'][0]:.2f} (" in repr(taught.explain(4))


def test_a_few_marks_that_biases_could_explain_give_no_certainty(few):
    table = pl.DataFrame({"id": [1, 2, 3, 6], "judge": [*"aabb"], "mark": [8, 8, 3, 3]})
    ideas = lla.learn(few, table).ideas
    assert ideas["merit"][:2].min() > ideas["merit"].gather([2, 5]).max()
    assert (ideas["merit_high"] - ideas["merit_low"]).min() > 2


def test_every_form_gives_the_same(few, marks, tmp_path):
    expected = lla.learn(few, marks).ideas["rank", *MERIT]
    typed = "Judge;ID;Mark;Comment\n Ann ;3;2,0;\nann;2;5;ok\nann;1;9;\nann;1;9;\nann;6;;\n;;;\n"
    (tmp_path / "ann.csv").write_text(typed)
    marks.filter(judge="bob").write_csv(tmp_path / "bob.csv")
    files = [str(tmp_path / "ann.csv"), tmp_path / "bob.csv"]
    columns = {"ann": [9, 5, 2, None, None, None], "bob": [None, 6, 1, 8, None, None]}
    wide = lla.analyze(pl.DataFrame({"text": TEXTS, **columns}), text="text")
    for taught in (
        lla.learn(few, marks.reverse()),
        lla.learn(few, files),
        lla.learn(wide, ["ann", "bob"]),
        lla.learn(lla.learn(few, files)),
    ):
        assert_frame_equal(taught.ideas["rank", *MERIT], expected)


def test_criteria_are_weighted_and_their_weights_are_kept(few, marks, tmp_path):
    wide = marks.select("id", "judge", impact="mark", Cost=10 - pl.col("mark"))
    long = wide.unpivot(index=["id", "judge"], variable_name="criterion", value_name="mark")
    mean = marks.with_columns(mark=(pl.col("mark") + 3 * (10 - pl.col("mark"))) / 4)
    expected = lla.learn(few, mean).ideas
    assert expected["rank"][2] == 1
    taught = lla.learn(few, wide, criteria={"impact": 1, "cost": 3})
    lla.save(taught, tmp_path / "saved.lla")
    weight = pl.col("criterion").replace_strict({"impact": 1, "Cost": 3})
    for each in (
        taught,
        lla.learn(few, long, criteria="impact,cost=3"),
        lla.learn(few, long.with_columns(weight=weight)),
        lla.learn(lla.load(tmp_path / "saved.lla")),
    ):
        assert_frame_equal(each.ideas, expected)


def test_a_blank_criterion_is_not_a_low_mark(few):
    table = pl.DataFrame({"id": [1, 2, 3], "judge": "ann", "a": [1, 5, 4], "b": [60, None, 80]})
    merit = lla.learn(few, table, criteria=["a", "b"]).ideas["merit"]
    assert merit[0] == 30.5
    assert merit[1] > merit[2] == 42


def test_yes_and_no_give_a_share(pile):
    random = np.random.default_rng(0)
    truth = random.normal(size=600)
    yes = truth[:, None] + 0.6 * random.normal(size=(600, 3)) > [0, 0.5, 1]
    ids = pile.ideas["id"].gather(np.repeat(np.arange(600), 3))
    table = {"id": ids, "judge": [*"abc"] * 600, "mark": np.where(yes.ravel(), "Yes", "no")}
    ideas = lla.learn(pile, pl.DataFrame(table)).ideas
    assert ideas["merit_low"].min() >= 0
    assert ideas["merit_high"].max() <= 1
    assert ideas["merit"].filter(yes.all(axis=1)).min() > 0.7
    assert ideas["merit"].filter(~yes.any(axis=1)).max() < 0.2


def test_an_input_column_gives_way_and_an_edit_keeps_the_merit(made_up):
    analysis = lla.analyze(made_up.head(100).rename({"mark": "marks"}), text="text")
    taught = lla.learn(lla.learn(analysis, "marks"), "marks")
    assert taught.ideas["input_marks"].equals(analysis.ideas["marks"])
    assert taught.ideas["marks"].to_list() == [1] * 100
    assert taught.ideas["merit"].to_list() == pytest.approx(made_up["mark"][:100], abs=1e-6)
    assert_frame_equal(lla.edit(taught, rename={0: "First"}).ideas[MERIT], taught.ideas[MERIT])


def test_the_command_reads_a_file_of_marks(marks, few, tmp_path):
    pl.DataFrame({"text": TEXTS}).write_csv(tmp_path / "ideas.csv")
    marks.rename({"mark": "impact"}).write_csv(tmp_path / "marks, final.csv")
    given = ["--judged", str(tmp_path / "marks, final.csv"), "--criteria", "impact=2"]
    assert not main(
        ["analyze", str(tmp_path / "ideas.csv"), *given, "--out", str(tmp_path / "out")]
    )
    written = pl.read_csv(tmp_path / "out" / "ideas.csv").sort("id")
    assert written["merit"].to_list() == pytest.approx(
        lla.learn(few, marks).ideas["merit"].to_list()
    )


@pytest.mark.parametrize(
    ("lines", "criteria", "message"),
    [
        ("id,judge,mark/1,ann,3/9,ann,4", None, "marks.csv: There is no idea '9'"),
        ("id,judge,mark/1,ann,3/2,bob,good", None, "marks.csv: Row 3, by 'bob' for idea '2'"),
        ("id,judge,mark/1,ann,3/2,,4", None, "Row 3 has no judge"),
        ("id,judge,mark/1,ann,3/1,Ann,4", None, "gave idea '1' both 3 and 4"),
        ("id,judge,impact,cost/1,ann,3,4", None, "needs the columns"),
        ("id,judge,impact/1,ann,3", "impact,cost", "no column 'cost'"),
        ("id,judge,criterion,mark/1,ann,a,3/1,ann,b,3", "a", "but the marks have 'a', 'b'"),
        ("id,judge,mark/1,ann,3", {"a": -1}, "weight of 0 or more"),
        ("id,judge,mark/1,ann,/5,ann,3", None, "No idea is judged"),
        ("id,judge,mark,text/1,ann,3,Free buses", None, "is another idea's"),
    ],
)
def test_a_bad_table_is_named(few, tmp_path, lines, criteria, message):
    (tmp_path / "marks.csv").write_text(lines.replace("/", "\n"))
    with pytest.raises(lla.LlaError, match=message):
        lla.learn(few, tmp_path / "marks.csv", criteria=criteria)


@pytest.mark.parametrize("name", ["marks.ndjson", "marks.dat"])
def test_a_file_of_marks_is_no_column_whatever_its_extension(few, marks, tmp_path, name):
    marks.write_ndjson(tmp_path / name)
    taught = lla.learn(few, str(tmp_path / name))
    assert_frame_equal(taught.ideas[MERIT], lla.learn(few, marks).ideas[MERIT])


def test_a_mistyped_workbook_is_a_missing_file(few):
    with pytest.raises(lla.LlaError, match=r"makrs\.ods: There is no such file"):
        lla.learn(few, "makrs.ods")
