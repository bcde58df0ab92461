"""A jury run through a folder, with sheets as people send them back."""

import csv
import shutil
import warnings
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import lla
from lla.cli import main

THINGS = "oaks buses ramps lamps benches ponds murals kiosks ferries orchards saunas chess".split()  # noqa: SIM905
TEXTS = [f"We want more {a} and fewer {b}" for a, b in zip(THINGS, THINGS[::-1], strict=True)]
TEXTS[0] = '=HYPERLINK("x") oaks, write to pat@example.org'
TABLE = pl.DataFrame(
    {
        "id": [f"{n:03}" for n in range(12)],
        "text": TEXTS,
        "name": [f"Entrant{n}" for n in range(12)],
        "price": [10] * 12,
    }
)
JUDGES = ["Annika Berg", "Bosse"]


def analyzed(folder, table=TABLE, **options):
    folder.mkdir(exist_ok=True)
    lla.save(lla.analyze(table, text="text", author="name", **options), folder / "analysis.lla")
    return folder


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder = analyzed(tmp_path_factory.mktemp("jury"))
    lla.run_jury(folder, JUDGES, per_judge=6, winners=3)
    return folder


@pytest.fixture
def folder(started, tmp_path):
    return Path(shutil.copytree(started, tmp_path / "out"))


def rows_of(folder, who="annika-berg", wave=1):
    book = openpyxl.load_workbook(folder / f"jury/wave-{wave}/{who}-wave-{wave}.xlsx")
    return [list(row) for row in book["Marks"].values]


def filled(folder, who="annika-berg", wave=1):
    header, *rows = rows_of(folder, who, wave)
    return [header, *([id, text, 1 + int(id) * 0.75, None, ref] for id, text, _, _, ref in rows)]


def send(folder, name, rows, delimiter=",", encoding="utf-8"):
    path = folder / "jury/returned" / name
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
    else:
        book = openpyxl.Workbook()
        book.active.title = "Marks"
        for row in rows:
            book.active.append([f" {c}" if str(c).startswith("=") else c for c in row])
        book.save(path)
    return path


def marks_of(folder, **options):
    marks = lla.run_jury(folder, wave=False, **options).marks.drop_nulls("mark")
    return marks["id", "judge", "mark"].rows()


def expected(rows, judge="Annika Berg"):
    return sorted((row[0], judge, row[2]) for row in rows[1:])


def test_a_sheet_is_blind_checked_and_holds_only_text(folder):
    sheets = [openpyxl.load_workbook(p)["Marks"] for p in sorted(folder.glob("jury/wave-1/*"))]
    assert [cell.value for cell in sheets[0][1]] == ["id", "text", "mark", "comment", "ref"]
    cells = [cell for sheet in sheets for row in sheet.iter_rows(min_row=2) for cell in row]
    assert {cell.data_type for cell in cells if cell.value} == {"s"}
    assert sorted(cell.value for cell in cells[::5]) == TABLE["id"].to_list()
    assert '=HYPERLINK("x") oaks, write to [e-mail]' in [cell.value for cell in cells]
    assert "Entrant" not in str([cell.value for cell in cells])
    (check,) = sheets[0].data_validations.dataValidation
    assert (str(check.sqref), check.formula1) == ("C2:C7", '"1,2,3,4,5,6,7,8,9,10,skip"')


def test_only_a_judge_whose_sheet_is_back_gets_another_and_none_is_overwritten(folder):
    before = {path: path.read_bytes() for path in folder.glob("jury/wave-1/*")}
    assert lla.run_jury(folder).written == ()
    send(folder, "back.xlsx", filled(folder)[:4])
    jury = lla.run_jury(folder)
    assert [path.name for path in jury.written] == ["annika-berg-wave-2.xlsx"]
    assert jury.judges.rows() == [("Annika Berg", 3, 0, 3, 6), ("Bosse", 0, 0, 0, 6)]
    first, second = ({row[0] for row in rows_of(folder, wave=n)[1:]} for n in (1, 2))
    assert not first & second
    assert lla.run_jury(folder).written == ()
    assert before == {path: path.read_bytes() for path in before}


def test_the_ideas_of_a_judge_who_drops_out_go_to_others(folder):
    lla.run_jury(folder, ["annika berg", "Cilla"])
    assert {r[0] for r in rows_of(folder, "cilla", 2)} == {r[0] for r in rows_of(folder, "bosse")}


def test_every_form_of_a_returned_sheet_gives_the_same_marks(folder):
    rows = filled(folder)
    commas = [[str(c or "").replace(".", ",") for c in row] for row in rows]
    send(folder, "sorted with its heading.xlsx", [["My marks"], [], *rows[::-1]])
    send(folder, "columns moved.xlsx", [[*row[::-1], "mine"] for row in rows])
    send(folder, "semicolons.csv", commas, ";", "cp1252")
    send(folder, "tabs.csv", rows, "\t", "utf-16")
    send(folder, "zeros lost.csv", [rows[0], *([int(r[0]), *r[1:]] for r in rows[1:])])
    send(folder, "Annika Berg without refs.csv", [row[:3] for row in rows])
    send(folder, "with a mean.xlsx", [*rows, [None, None, 5.123456]])
    send(folder, "with an average.xlsx", [*rows, [None, "Average", 5.5]])
    (folder / "jury/returned/~$lock.xlsx").write_bytes(b"\0")
    (folder / "jury/returned/scan.pdf").write_bytes(b"%PDF-")
    jury = lla.run_jury(folder, wave=False)
    assert jury.marks["id", "judge", "mark"].rows() == expected(rows)
    assert [note.split()[0] for note in jury.notes] == ["returned/scan.pdf", *["returned/with"] * 2]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "años"), ("cp1250", "ścieżki"), ("cp1251", "деревья"), ("shift_jis", "公園の木")],
)
def test_a_csv_in_a_code_page_loses_no_mark_and_garbles_no_comment(tmp_path, encoding, word):
    folder = analyzed(tmp_path, TABLE.with_columns(pl.col("text") + f" {word}"))
    lla.run_jury(folder, JUDGES, per_judge=6)
    rows = filled(folder)
    rows[1][3], rows[2][3] = word, "Fine"
    send(folder, "a.csv", rows, ";", encoding)
    jury = lla.run_jury(folder, wave=False)
    assert jury.marks["id", "judge", "mark"].rows() == expected(rows)
    assert jury.marks["comment"].drop_nulls().to_list() == ["Fine"]
    assert "1 comment could not be read" in jury.notes[0]
    send(folder, "a.csv", rows, ";")
    assert set(lla.run_jury(folder, wave=False).marks["comment"]) == {word, "Fine", None}


def test_a_criterion_with_an_accent_is_found_in_a_code_page(tmp_path):
    lla.run_jury(analyzed(tmp_path), JUDGES, per_judge=6, criteria={"viabilité": 1})
    send(tmp_path, "a.csv", rows := filled(tmp_path), ";", "cp1252")
    assert marks_of(tmp_path) == expected(rows)


def test_a_mark_outlives_its_file_and_two_files_must_agree(folder):
    rows = filled(folder)
    first = send(folder, "a.xlsx", rows)
    assert marks_of(folder) == expected(rows)
    rows[2][2] = 10
    send(folder, "b.csv", rows[:3])
    with pytest.raises(lla.LlaError, match=r"b.csv, row 3 has '10' where returned/a.xlsx, row 3"):
        marks_of(folder)
    first.unlink()
    jury = lla.run_jury(folder, wave=False)
    assert jury.marks["id", "judge", "mark"].rows() == expected(rows)
    assert jury.notes == ("Changed since the last run: returned/b.csv, row 3.",)


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        ({2: 11}, "'11' is not 1 to 10"),
        ({2: "yes"}, "'yes' is not"),
        ({2: "7-8"}, "'7-8' is not"),
        ({2: None, 3: "7"}, "the mark '7' stands under 'comment'"),
        ({4: "r000"}, "the ref 'r000' is on no sheet"),
    ],
)
def test_a_bad_mark_is_named_by_file_and_row(folder, name, cells, fault):
    rows = filled(folder)
    rows[3] = [cells.get(at, cell) for at, cell in enumerate(rows[3])]
    send(folder, name, [[], ["Title"], *rows[:2], [], *rows[2:]])
    with pytest.raises(lla.LlaError, match=f"returned/{name}, row 7: {fault}"):
        lla.run_jury(folder)
    assert not (folder / "jury/wave-2").exists()


def test_a_sheet_that_may_credit_the_wrong_idea_or_judge_is_refused(folder):
    rows = filled(folder)
    path = send(folder, "from Bosse.xlsx", rows)
    with pytest.raises(lla.LlaError, match="named after 'Bosse', but the sheet is for 'Annika"):
        marks_of(folder)
    path.unlink()
    send(folder, "a.csv", [[*rows[0][:2], "score", *rows[0][3:]], *rows[1:]])
    with pytest.raises(lla.LlaError, match=r"a\.csv: Row 1 lacks the heading 'mark'"):
        marks_of(folder)
    rows[1][1], rows[2][1] = rows[2][1], rows[1][1]
    send(folder, "a.csv", rows)
    with pytest.raises(lla.LlaError, match="row 2: its id, text and ref are not one idea's"):
        marks_of(folder)


def test_a_withdrawn_idea_goes_on_no_sheet_and_wins_nothing(folder):
    rows = filled(folder)
    gone = max(row[0] for row in rows[1:])
    send(folder, "a.xlsx", rows)
    send(folder, "b.xlsx", filled(folder, "bosse"))
    jury = lla.run_jury(analyzed(folder, exclude_ids=[gone]))
    assert "Kept but not counted" in jury.notes[0]
    assert {r[0] for r in rows_of(folder, "bosse", 2)} == {r[0] for r in rows} - {gone}
    decision = lla.run_selection(folder, size=12)
    assert len(decision.selection.winners) == 11
    assert gone not in decision.feedback.entrants["id"]
    assert TEXTS[int(gone)] not in (decision.folder / "report.html").read_text("utf-8")


def test_marks_follow_their_text_when_row_numbers_shift(tmp_path):
    folder = analyzed(tmp_path, TABLE.drop("id"))
    lla.run_jury(folder, JUDGES, per_judge=6)
    send(folder, "a.xlsx", rows := filled(folder))
    analyzed(folder, TABLE.drop("id").reverse())
    assert set(marks_of(folder)) == {(str(13 - int(i)), j, m) for i, j, m in expected(rows)}


def test_criteria_yes_and_no_conflicts_and_long_texts(tmp_path):
    long = " ".join(f"word{n}" for n in range(6000))
    folder = analyzed(tmp_path, TABLE.with_columns(text=pl.Series([long, *TEXTS[1:]])))
    options = {"criteria": "new=3,cheap", "scale": "yes-no", "show": "price"}
    lla.run_jury(folder, JUDGES, conflicts={"bosse": ["000"]}, **options)
    assert "000" not in [row[0] for row in rows_of(folder, "bosse")]
    header, *rows = rows_of(folder)
    assert header == ["id", "text", "price", "new", "cheap", "comment", "ref"]
    rest = openpyxl.load_workbook(folder / "jury/wave-1/annika-berg-wave-1.xlsx")["Long texts"]
    start = min(rows)[1].partition("\n[Continued")[0]
    assert start + "".join(text for _, text in rest.values) == long
    rows.sort()
    rows[0][3:5], rows[1][3:5], rows[2][3:5] = ("Yes", "no"), ("no", "ja"), ("skip", None)
    send(folder, "a.xlsx", [header, *rows])
    assert lla.run_jury(folder).analysis.ideas["merit"][:2].to_list() == [0.75, 0.25]
    with pytest.raises(lla.LlaError, match="Only the weights can change"):
        lla.run_jury(folder, scale="1-5")
    with pytest.raises(lla.LlaError, match="never shows the author"):
        lla.run_jury(folder, show="name")


def test_the_commands_decide_and_name_no_judge_unless_asked(folder, capsys):
    for wave in (1, 2):
        for who in ("annika-berg", "bosse"):
            rows = filled(folder, who, wave)
            for row in rows[1:]:
                row[2] -= 0.25 * (who == "bosse" and row[0] in ("011", "004"))
                row[3] = "=Fine. Annika, a@example.org" if who != "bosse" else "Ask bosse"
            send(folder, f"{who}{wave}.csv", rows)
        assert main(["jury", str(folder)]) == 0
    assert "The cut is" in capsys.readouterr().out
    command = ["select", str(folder), "--budget", "35", "--cost", "price", "--most", "name=1"]
    assert main(command) == 0
    letters = pl.read_csv(folder / "selection/feedback.csv", infer_schema=False)
    assert letters.filter(outcome="selected")["id"].to_list() == ["011", "010", "009"]
    assert letters["marks", "comments", "name"].row(0) == (
        "9, 9.25",
        "'=Fine. […], [e-mail]\n\nAsk […]",
        "Entrant11",
    )
    for name in ("selection", "standings"):
        page = (folder / name / "report.html").read_text("utf-8")
        assert all(word in page for word in ("Judge 2", "Close calls", "disagree most"))
        assert not any(word in page for word in ("Annika", "Bosse", "Entrant", "Fine."))
    assert main([*command, "--judge-names"]) == 0
    assert "Bosse: Ask bosse" in (folder / "selection/feedback.csv").read_text("utf-8")
    assert "Annika Berg" in (folder / "selection/report.html").read_text("utf-8")
    assert main([*command, "--out", str(folder)]) == main([*command, "--least", "x"]) == 2


def test_analyze_takes_the_jurys_marks_and_says_which_pages_are_stale(folder, capsys):
    send(folder, "a.xlsx", filled(folder))
    send(folder, "b.xlsx", filled(folder, "bosse"))
    ranks = lla.run_jury(folder, wave=False).standings.ideas["id"].to_list()
    TABLE.write_csv(source := folder.parent / "ideas.csv")
    judged = ["--judged", str(folder / "standings/marks.csv"), "--winners", "3"]
    options = ["--text", "text", "--author", "name", "--out", str(folder)]
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        assert main(["analyze", str(source), *options, *judged]) == 0
    assert "earlier analysis" not in capsys.readouterr().err
    assert pl.read_csv(folder / "standings.csv", infer_schema=False)["id"].to_list() == ranks
    with pytest.warns(UserWarning, match="earlier analysis. Run lla jury again"):
        lla.report(lla.edit(lla.load(folder), move={ranks[0]: {"new": "Other"}}), folder)
    assert lla.run_jury(folder, wave=False).standings.ideas["id"].to_list() == ranks


def test_a_withdrawal_takes_the_jurys_reports_away_and_no_mark_or_file_of_the_users(folder):
    send(folder, "a.xlsx", filled(folder))
    marks = marks_of(folder)
    gone = lla.run_selection(folder, size=3).selection.winners["id"][0]
    (letters := folder / "selection/feedback.csv").write_text("my own wording")
    with pytest.warns(UserWarning, match="Removed the report") as caught:
        lla.report(lla.analyze(TABLE, text="text", author="name", exclude_ids=[gone]), folder)
    assert "Check feedback.csv" in str(caught[-1].message)
    assert not (folder / "standings").exists()
    assert list(folder.glob("selection/[!.]*")) == [letters]
    (folder / "jury/returned/a.xlsx").unlink()
    assert marks_of(folder) == [mark for mark in marks if mark[0] != gone]


def test_the_comment_of_a_judge_who_skips_one_criterion_is_not_passed_on(tmp_path):
    folder = analyzed(tmp_path)
    lla.run_jury(folder, JUDGES, criteria="new,cheap", per_judge=6)
    header, *rows = rows_of(folder)
    rows[0][2:5], rows[1][2:5] = ("skip", 4, "My sister wrote it"), (8, None, "Well argued")
    send(folder, "a.xlsx", [header, *rows])
    letters = lla.run_selection(folder, size=1).feedback.entrants
    assert letters["comments"].drop_nulls().to_list() == ["Well argued"]


def test_a_skip_erases_a_mark_that_the_analysis_has_learned_from(folder):
    send(folder, "a.xlsx", rows := filled(folder))
    lla.save(lla.run_jury(folder, wave=False).analysis, folder / "analysis.lla")
    rows[1][2] = "skip"
    send(folder, "a.xlsx", rows)
    ideas = lla.run_jury(folder, wave=False).analysis.ideas
    assert set(ideas.filter(marks=1)["id"]) == {row[0] for row in rows[2:]}


def test_a_file_of_marks_that_is_an_input_outlives_the_stale_standings(folder):
    send(folder, "a.xlsx", rows := filled(folder))
    marks_of(folder)
    marks = folder / "standings/marks.csv"
    study = lla.run_study(TABLE, text="text", judged=[marks], exclude_ids=[rows[1][0]])
    with pytest.warns(UserWarning, match="Check marks.csv"):
        lla.report(study, folder)
    assert list(folder.glob("standings/[!.]*")) == [marks]
    assert len(marks_of(folder)) == 5


def test_an_entrant_is_told_only_the_marks_that_were_given():
    rows = [(1, "Zoë", 4, None), (2, "Zoë", 1, 5), (3, "Zoe\u0308", 2, 2)]
    marks = pl.DataFrame(rows, ["id", "judge", "impact", "cost"], orient="row")
    taught = lla.learn(lla.analyze(TEXTS[1:4]), marks, criteria="impact=3,cost=1")
    entrants = lla.feedback(taught, lla.select(taught, 1)).entrants.sort("id")
    assert entrants["marks"].to_list() == ["4", "2", "2"]
    assert len(taught.learning.judges) == 1
