"""Several questions and groups, from the command to the folder, the page and the workbook."""

import json

import openpyxl
import polars as pl
import pytest

import lla
from lla.cli import main

LIKES = ["Lovely park trees", "Quiet park lawns", "Good school meals", "Kind school teachers"]
DISLIKES = ["High bus fares", "Late bus service", "Loud night traffic", "Heavy traffic jams"]
BOTH = ["--question", "Likes", "--question", "What annoys you?"]
ANNOYS = "What_annoys_you"


def table(rows=120) -> pl.DataFrame:
    """The young like parks, and the old like schools. Every tenth person skips a question."""
    people = range(rows)
    return pl.DataFrame(
        {
            "id": [f"p{n}" for n in people],
            "Likes": [LIKES[n % 4] for n in people],
            "What annoys you?": [DISLIKES[n // 3 % 4] if n % 10 else "" for n in people],
            "age": ["young" if n % 4 < 2 else "old" for n in people],
            "town": ["=Ayr" if n % 5 else "Bath" for n in people],
            "wt": [3 if n % 4 < 2 else 1 for n in people],
        }
    )


def run(*arguments) -> int:
    return main([str(each) for each in arguments])


def withdrawn(folder) -> list[str]:
    return lla.load(folder).ideas.filter(set_aside="excluded")["id"].to_list()


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("survey") / "survey.csv"
    table().write_csv(path)
    return path


@pytest.fixture(scope="module")
def out(source):
    options = ["--weight", "wt", "--group", "age", "--group", "town", "--themes", 2, "--xlsx"]
    folder = source.with_name("out")
    assert run("analyze", source, *BOTH, *options, "--exclude-ids", "p119", "--out", folder) == 0
    return folder


@pytest.fixture(scope="module")
def book(out):
    return openpyxl.load_workbook(out / "report.xlsx")


def test_each_question_is_analysed_as_it_would_be_alone(source, out):
    index = pl.read_csv(out / "questions.csv")["question", "folder", "ideas"].rows()
    assert index == [("Likes", "Likes", 119), ("What annoys you?", ANNOYS, 107)]
    alone = lla.analyze(source, text="What annoys you?", weight="wt", themes=2, exclude_ids="p119")
    assert lla.load(out / ANNOYS).themes.equals(alone.themes)


def test_a_questions_folder_is_explained_and_scored(source, out, capsys):
    assert run("explain", out / "Likes", "p0") == 0
    assert "Lovely park trees" in capsys.readouterr().out
    assert run("score", out / "Likes", source, "--text", "Likes") == 0
    assert run("explain", out, "p0") == 2
    assert str(out / "Likes") in capsys.readouterr().err


def test_the_respondents_sheet_has_a_row_for_each_person(book):
    names, *rows = book["respondents"].values
    people = {row[0]: dict(zip(names, row, strict=True)) for row in rows}
    assert len(people) == 119
    assert "p119" not in people
    assert names[:5] == ("id", "wt", "age", "town", "Likes")
    park = next(name for name in names if name.startswith("Likes: ") and "park" in name)
    assert all(each[park] == ("park" in each["Likes"]) for each in people.values())
    annoys = [name for name in names if name.startswith("What annoys you?: ")]
    assert [people["p10"][name] for name in annoys] == [None, None]
    assert sorted(people["p1"][name] for name in annoys) == [0, 1]


def test_the_crosstab_has_bases_weighted_shares_and_marks(book):
    sheet = book[book.sheetnames[2]]
    rows = {row[0]: row for row in sheet.values}
    assert rows["Theme or code"][2::2] == ("Total", "old", "young", "=Ayr", "Bath")
    assert rows["Base (answers)"][2::2] == (119, 59, 60, 95, 24)
    assert rows["Base (answers)"][3::2] == (None, None, None, None, "*")
    assert rows["Effective base"][2] == pytest.approx(239**2 / (60 * 9 + 59))
    park = next(row for label, row in rows.items() if label and "park" in label)
    assert park[1] == 60
    assert park[2::2] == pytest.approx((180 / 239, 0, 1, 144 / 191, 36 / 48))
    assert park[3::2] == (None, "▼", "▲", None, None)
    assert "Weighted" in sheet["A2"].value
    assert all(cell.data_type != "f" for row in sheet for cell in row)


def test_a_withdrawal_from_one_question_holds_for_all(source, tmp_path):
    first, likes = tmp_path / "first", tmp_path / "first" / "Likes"
    assert run("analyze", source, *BOTH, "--out", first) == 0
    again = ["--previous", likes, "--out", likes]
    assert run("analyze", source, "--text", "Likes", "--exclude-ids", "p7", *again) == 0
    assert run("analyze", source, *BOTH, "--previous", first, "--out", first) == 0
    assert withdrawn(likes) == withdrawn(first / ANNOYS) == ["p7"]
    assert lla.load(first / ANNOYS).changes["change"].unique().to_list() == ["kept"]
    assert (
        run("analyze", source, *BOTH, "--previous", first, "--restore-ids", "p7", "--out", first)
        == 0
    )
    assert withdrawn(likes) == withdrawn(first / ANNOYS) == []


@pytest.mark.parametrize("ids", [True, False])
def test_a_new_question_inherits_the_withdrawals_but_not_the_themes(ids):
    rows = table(24).with_columns(wt=pl.int_range(24))
    rows = rows if ids else rows.drop("id")
    before = lla.run_survey(
        rows, "Likes", id="id" if ids else "row", exclude_ids="p7" if ids else "8"
    )
    after = lla.run_survey(rows.reverse(), ["What annoys you?"], previous=before)
    analysis = after.studies["What annoys you?"].analysis
    assert analysis.ideas.filter(set_aside="excluded")["wt"].to_list() == [7]
    assert analysis.changes is None


def test_a_later_run_clears_a_dropped_question_but_spares_a_users_file(source, tmp_path, capsys):
    assert run("analyze", source, *BOTH, "--out", tmp_path) == 0
    assert run("analyze", source, "--question", "Likes", "--out", tmp_path) == 0
    assert not (tmp_path / ANNOYS).exists()
    (tmp_path / "Likes" / "mine.txt").write_text("notes")
    assert run("analyze", source, *BOTH, "--out", tmp_path) == 2
    assert (tmp_path / "Likes" / "mine.txt").read_text() == "notes"


def test_every_group_is_compared_and_reaches_the_tone(source, capsys):
    options = ["--group", "age", "--group", "town", "--tone", "--language", "english", "--json"]
    assert run("analyze", source, *BOTH, *options) == 0
    results = json.loads(capsys.readouterr().out)["questions"]["Likes"]["results"]
    assert [results[name][0][:13] for name in ("Groups", "Groups_2")] == [
        "Column 'age' ",
        "Column 'town'",
    ]
    study = lla.run_study(source, text="Likes", group=["age", "town"], tone=True)
    by_town = lla.tone(study.analysis, by="town").groups
    assert study.results[-1].title == "Tone by town"
    assert study.results[-1].tables()["tone_groups"].equals(by_town)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "name each with --question"),
        ([*BOTH, "--text", "Likes"], "Give only one of them"),
        (["--question", "Nope"], "Question 'Nope': "),
        ([*BOTH, "--judged", "wt"], "belongs to one question"),
        ([*BOTH, "--scheduler", "local"], "--question / question= needs all rows"),
    ],
)
def test_what_cannot_be_done_is_refused(source, options, message, capsys):
    assert run("analyze", source, *options) == 2
    assert message in capsys.readouterr().err


def test_codes_get_columns_and_rows_of_their_own(tmp_path):
    labels = [
        "Green|Calm" if n % 4 == 1 else "Green" if n % 4 == 0 else "School" for n in range(40)
    ]
    rows = table(40).with_columns(known=pl.Series(labels))
    codes = {"Green": "park", "Calm": "quiet", "School": "school"}
    study = lla.run_study(rows, text="Likes", codes=codes, known="known", group="age")
    book = openpyxl.load_workbook(lla.report(study, tmp_path, xlsx=True) / "report.xlsx")
    names, *people = book["respondents"].values
    for code in codes:
        at = names.index(f"Code: {code}")
        assert [row[at] for row in people] == [int(code in label) for label in labels]
    calm = next(row for row in book["crosstab"].values if row[0] == "Code: Calm")
    assert calm[1:] == (10, 0.25, None, 0, "▼", 0.5, "▲")


def test_the_passages_of_a_document_are_one_respondent(tmp_path):
    texts = [f"{LIKES[0]}. " * 40 + "\n\n" + f"{DISLIKES[0]}. " * 40, LIKES[1], DISLIKES[1]]
    analysis = lla.analyze(texts, passages=True)
    book = openpyxl.load_workbook(lla.report(analysis, tmp_path, xlsx=True) / "report.xlsx")
    _, *people = book["respondents"].values
    assert [row[0] for row in people] == ["1", "2", "3"]
    first = analysis.ideas.filter(document="1")
    assert sum(people[0][2:]) == first["theme"].n_unique()


def test_a_withdrawal_outlives_its_row_and_its_question():
    rows = table(24)
    first = lla.run_survey(rows, "Likes", exclude_ids="p7")
    second = lla.run_survey(rows.filter(pl.col("id") != "p7"), "What annoys you?", previous=first)
    third = lla.run_survey(rows, ["Likes", "What annoys you?"], previous=second)
    for study in third.studies.values():
        assert study.analysis.ideas.filter(set_aside="excluded")["id"].to_list() == ["p7"]


def test_weights_are_numbers_in_the_workbook_however_they_are_written(tmp_path):
    weights = ["not asked", *["1.0", "0.8312345678", "1.50"] * 13]
    rows = table(40).with_columns(wt=pl.Series(weights))
    study = lla.run_study(rows, text="What annoys you?", weight="wt")
    book = openpyxl.load_workbook(lla.report(study, tmp_path, xlsx=True) / "report.xlsx")
    assert [row[1] for row in book["respondents"].values][:5] == ["wt", None, 1, 0.8312345678, 1.5]


def test_a_person_whose_answer_was_dropped_keeps_their_row(tmp_path):
    analysis = lla.edit(lla.analyze(table(40), text="Likes", themes=2), drop="park")
    book = openpyxl.load_workbook(lla.report(analysis, tmp_path, xlsx=True) / "report.xlsx")
    _, *people = book["respondents"].values
    assert [row[2] for row in people] == [None, None, 1, 1] * 10


def test_shares_of_codes_and_events_are_weighted_and_say_so(tmp_path):
    known = ["Green|Calm", "none", "none", "none"] * 10
    rows = table(40).with_columns(known=pl.Series(known), wt=pl.Series([1, 3, 1, 1] * 10))
    frame = {"Green": "park", "Calm": "quiet"}
    asked = {"codes": frame, "events": frame, "known": "known", "weight": "wt"}
    study = lla.run_study(rows, text="Likes", themes=2, **asked)
    page = (lla.report(study, tmp_path) / "report.html").read_text(encoding="utf-8")
    assert "on the second too. Shares are weighted" in page
    assert "above 25%. Shares are weighted" in page
    known = ["Green", "none", "Calm", "Calm"] * 10
    assert lla.code(study.analysis, frame, known).suggestions["share_of_theme"].to_list() == [0.75]


def test_the_previous_weights_hold_until_they_are_turned_off():
    first = lla.analyze(table(24), text="Likes", weight="wt")
    for weight, used in ((None, "wt"), ("wt", "wt"), ("none", None)):
        later = lla.analyze(table(24), text="Likes", previous=first, weight=weight)
        assert later.options.weight == used
        assert any("as the previous run was" in note for note in later.notes) == (weight is None)
    with pytest.raises(lla.LlaError, match="weights, 'wt', are not here"):
        lla.analyze({"Likes": table(24)["Likes"]}, text="Likes", previous=first)


def test_an_omitted_question_is_not_removed_with_its_edits(tmp_path):
    rows = table(24)
    lla.report(lla.run_survey(rows, ["Likes", "What annoys you?"]), tmp_path)
    folder, alone = tmp_path / ANNOYS, lla.run_survey(rows, "Likes")
    plain = lla.load(folder)
    for edit in ({"rename": {0: "Mine"}}, {"withdraw": ["p7"]}):
        lla.save(lla.edit(plain, **edit), folder / "analysis.lla")
        with pytest.raises(lla.LlaError, match=f"would remove the folder '{ANNOYS}'"):
            lla.report(alone, tmp_path)
        assert lla.load(folder).edits["kind"].to_list() == [*edit]
    lla.report(lla.run_survey(rows, "Likes", previous=tmp_path), tmp_path)
    assert not folder.exists()
    assert withdrawn(tmp_path / "Likes") == ["p7"]


def test_the_coded_rows_of_another_question_are_refused():
    likes, annoys = (lla.analyze(table(24), text=name) for name in ("Likes", "What annoys you?"))
    filled = lla.code(likes, ["Park"]).to_label.with_columns(codes=pl.lit("Park"))
    assert lla.code(likes, ["Park"], filled).coded == len(filled)
    with pytest.raises(lla.LlaError, match="texts are those of column 'Likes'"):
        lla.code(annoys, ["Park"], filled)
    joined = lla.analyze(table(24), text=["Likes", "What annoys you?"])
    assert lla.code(joined, ["Park"], filled).coded == len(filled)
