"""The Word brief, read back and set against plain counts."""

import csv
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from zipfile import ZipFile

import docx
import polars as pl
import pypdfium2
import pytest

import lla
from lla.analysis.result import Result
from lla.cli import main
from lla.messages import Detail

BUSES = ["Late buses on the coast route", "More late buses please", "Late buses cost too much"]
PARKS = ["Clean parks for children", "Clean parks need bins"]


def written(study, folder, *results, **options):
    return docx.Document(lla.report(study, folder, *results, brief=True, **options) / "brief.docx")


def styled(document, style):
    return [each.text for each in document.paragraphs if each.style.name == style]


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def everything(folder):
    with ZipFile(folder / "brief.docx") as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def test_counts_bars_and_quotations_agree_with_the_ideas(town_path, tmp_path):
    study = lla.run_study(town_path, author="author", group="district", date="date", shortlist=7)
    brief = written(study, tmp_path)
    with (tmp_path / "ideas.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    ideas = {row["id"]: row for row in rows if not row["set_aside"]}
    facts, chart = dict(cells(brief.tables[0])), cells(brief.tables[1])[1:]
    assert facts["Ideas analysed"] == str(len(ideas))
    assert facts["People who wrote"] == str(len({row["author"] for row in ideas.values()}))
    assert facts["Rows set aside"].startswith(f"{len(rows) - len(ideas)},")
    for district, count in Counter(row["district"] for row in ideas.values()).items():
        assert f"{district} ({count})" in facts["Ideas by district"]
    sizes = Counter(row["theme_label"] for row in ideas.values())
    assert all(int(count) == sizes[label] for label, count, *_ in chart[:10])
    assert sum(int(row[1]) for row in chart) == len(ideas)
    bars = [cell.paragraphs[0] for cell in brief.tables[1].columns[3].cells[1:11]]
    lengths = [60 - bar.paragraph_format.right_indent.mm for bar in bars]
    assert lengths == pytest.approx([59 * int(r[1]) / int(chart[0][1]) for r in chart[:10]], 0.01)

    assert styled(brief, "Heading 1") == [
        *("Who took part", "What people raised", "The main themes", "Findings"),
        "Method and limits",
    ]
    labels = styled(brief, "Heading 2")
    main = len(labels) - len(study.results)
    assert main >= 4
    assert labels == [*(row[0] for row in chart[:main]), *(each.title for each in study.results)]
    quotes = [re.fullmatch(r"“(.*)” \(idea (\d+)\)", q).groups() for q in styled(brief, "Quote")]
    assert all(ideas[id]["text"].startswith(text.removesuffix(" […]")) for text, id in quotes)
    assert [ideas[id]["theme_label"] for _, id in quotes[: 2 * main]] == sorted(
        labels[:main] * 2, key=labels.index
    )
    assert [id for _, id in quotes[2 * main :]] == study.results[0].entries["id"].to_list()[:5]
    bullets = set(styled(brief, "List Bullet"))
    assert all((line in bullets) != isinstance(line, Detail) for line in study.results[1].summary())
    assert not re.search(r"\ba0\d\d\b", " ".join(each.text for each in brief.paragraphs))


def test_contacts_and_withdrawn_text_stay_out(tmp_path):
    texts = [f"{text}, write to ann@example.org or ring 020 7946 0958" for text in BUSES + PARKS]
    table = {
        "id": [f"p{n}@example.org" for n in range(5)] + ["gone"],
        "text": [*texts, "Late buses zanzibar"],
        "team": ["bob@example.org", "east"] * 3,
    }
    study = lla.run_study(table, id="id", exclude_ids=["gone"], group="team", shortlist=2)
    quotes = styled(written(study, tmp_path, title="For eve@example.org"), "Quote")
    assert quotes and all(re.search(r"\[e-?mail\].*\[phone\].*\(idea row \d\)", q) for q in quotes)
    assert not re.search("example.org|7946|zanzibar", everything(tmp_path))


def test_advice_on_options_stays_out(tmp_path):
    class Asked(Result):
        title = "Asked"

        def tables(self):
            return {}

        def summary(self):
            return ["Most agree. Add --votes for more.", "Try --tone."]

    texts = [each.text for each in written(lla.analyze(BUSES), tmp_path, Asked()).paragraphs]
    assert texts[texts.index("Asked") + 1 :][:2] == ["Most agree.", "Method and limits"]


def test_many_questions_fit_two_pages_and_each_keeps_its_answer(town, town_results, tmp_path):
    brief = written(town, tmp_path, *town_results.values())
    texts = [each.text for each in brief.paragraphs]
    assert texts[texts.index("Trends") + 1].startswith("Compared with other themes, people came")
    assert "The full report has the figures and limits of every finding." in texts
    assert sum(int(row[1]) for row in cells(brief.tables[1])[1:]) == town.idea_count
    if (office := shutil.which("soffice")) is None:
        pytest.skip("Install LibreOffice to count the pages.")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [office, profile, "--headless", "--convert-to", "pdf", "brief.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert len(pypdfium2.PdfDocument(tmp_path / "brief.pdf")) == 2


def test_right_to_left_text_has_its_direction(tmp_path):
    texts = [
        "المزيد من الحافلات في الليل!",
        "الحافلات في الليل قليلة، يا Metro",
        "الحافلات في الليل",
    ]
    paragraphs = written(lla.analyze(texts), tmp_path).paragraphs
    for each in paragraphs:
        assert bool(each._p.xpath("w:pPr/w:bidi")) == (each.style.name in ("Quote", "Heading 2"))
        for run in each.runs:
            if any(map(str.isalpha, run.text)):
                assert bool(run.font.rtl) == bool(re.search("[ء-ي]", run.text))
    assert any(each.style.name == "Quote" for each in paragraphs)


def test_the_method_says_what_a_person_changed(tmp_path):
    brief = written(lla.edit(lla.analyze(BUSES + PARKS), withdraw=2), tmp_path)
    assert "A person withdrew 1 idea." in styled(brief, "List Bullet")[0]


def test_weighted_shares_say_so(tmp_path):
    brief = written(
        lla.analyze({"text": BUSES + PARKS, "w": [1, 1, 1, 3, 4]}, weight="w"), tmp_path
    )
    assert [row[1:3] for row in cells(brief.tables[1])] == [
        ["Ideas", "Weighted share"],
        ["3", "30%"],
        ["2", "70%"],
    ]
    assert any(p.startswith("3 ideas, 30% as a weighted share.") for p in styled(brief, "Normal"))


def test_a_survey_has_a_part_for_each_question(tmp_path):
    survey = lla.run_survey({"Travel": BUSES, "Leisure": [*PARKS, ""]}, ["Travel", "Leisure"])
    brief = written(survey, tmp_path)
    assert styled(brief, "Heading 1") == ["Travel", "Leisure", "Method and limits"]
    assert [cells(table)[0] for table in brief.tables[::2]] == [["Ideas analysed", n] for n in "32"]


def test_control_characters_and_long_texts_give_a_whole_file(tmp_path):
    texts = [f"{text}\x00\x0b\x1b\uffff & 1 < 2" + " and again" * 40 for text in BUSES]
    brief = written(lla.analyze(texts), tmp_path, title="A\x01\udc80" + "x" * 300)
    assert styled(brief, "Title") == ["A \ufffd" + "x" * 300]
    quotes = styled(brief, "Quote")
    assert quotes and all("& 1 < 2" in q and "[…]”" in q and len(q) < 220 for q in quotes)


def test_equal_input_gives_an_equal_file(tmp_path, monkeypatch):
    table = {"id": list("abcde"), "text": BUSES + PARKS}
    written(lla.analyze(table), tmp_path / "a")
    monkeypatch.setattr("time.time", lambda: 2e9)
    written(lla.analyze({name: column[::-1] for name, column in table.items()}), tmp_path / "b")
    assert (tmp_path / "a/brief.docx").read_bytes() == (tmp_path / "b/brief.docx").read_bytes()


def test_the_command_keeps_an_edited_brief(tmp_path, capsys, monkeypatch):
    source, brief = tmp_path / "ideas.txt", tmp_path / "out/brief.docx"
    source.write_text("\n".join(BUSES + PARKS))
    command = ["analyze", str(source), "--brief", "--out", str(brief.parent)]
    assert main(command[:3]) == 2
    assert "--brief has no effect without --out" in capsys.readouterr().err
    assert main(command) == 0
    edited = docx.Document(brief)
    edited.add_paragraph("Our reply")
    edited.save(brief)
    monkeypatch.setattr(lla, "run_study", lambda *_, **__: pytest.fail("The work began."))
    assert main(command) == 2
    assert "brief.docx has changed" in capsys.readouterr().err
    assert docx.Document(brief).paragraphs[-1].text == "Our reply"


def test_a_selection_is_quoted(tmp_path):
    analysis = lla.analyze(BUSES + PARKS)
    selection = lla.select(analysis, 2)
    quotes = styled(written(analysis, tmp_path, selection), "Quote")
    winners = selection.winners["text", "id"].rows()
    assert quotes[:2] == [f"“{text}” (idea {id})" for text, id in winners]


def test_the_brief_of_a_decision_opens_with_every_winner(town, tmp_path):
    marks = town.ideas["votes_for"].cast(float).log1p()
    taught = lla.learn(town, marks.to_list())
    standing = written(taught, tmp_path, lla.standings(taught, 3))
    leaders = lla.standings(taught, 3).ideas["id"][:3]
    assert [re.findall(r"\d+", each)[-1] for each in styled(standing, "Quote")[-3:]] == [*leaders]

    assert main(["select", str(tmp_path), "--size", "8", "--brief"]) == 0
    brief = docx.Document(tmp_path / "selection/brief.docx")
    assert styled(brief, "Heading 1")[:2] == ["Selection", "Who took part"]
    assert "Standings" not in styled(brief, "Heading 2")
    named = [re.findall(r"\d+", each)[-1] for each in styled(brief, "Quote")[:8]]
    assert named == lla.select(taught, 8).winners["id"].to_list()


def test_the_votes_are_given_and_their_method_is_not(town_path, tmp_path):
    study = lla.run_study(town_path, votes=["votes_for", "votes_against"], date="date", tone=True)
    bullets = " ".join(styled(written(study, tmp_path), "List Bullet"))
    assert "The clearest agreement, with" in bullets and "It misses irony" in bullets
    assert "In tests and intervals" not in bullets and "The dates place" not in bullets


def test_a_description_is_one_persons_sentence_and_is_not_quoted_twice(town, tmp_path):
    themes = town.themes.with_columns(description=pl.lit("Build it now. | Never build it."))
    lines = styled(written(replace(town, themes=themes), tmp_path / "a"), "Normal")
    assert lines[1].endswith("One person writes: “Build it now.” Also said: “Never build it.”")
    analysis = lla.analyze(BUSES + PARKS)
    themes = analysis.themes.with_columns(pl.col("examples").list.head(1))
    [text] = analysis.ideas.filter(id=themes["examples"][0][0])["text"]
    themes = themes.with_columns(description=pl.lit(text))
    brief = written(replace(analysis, themes=themes), tmp_path / "b")
    assert " ".join(each.text for each in brief.paragraphs).count(text) == 1


def test_codes_have_a_table(tmp_path):
    analysis = lla.analyze(BUSES + PARKS)
    coding = lla.code(analysis, {"Buses": "late buses", "Parks": "clean parks"})
    brief = written(analysis, tmp_path, coding)
    assert [row[:2] for row in cells(brief.tables[2])[1:]] == [["Buses", "3"], ["Parks", "2"]]
    assert any("codes are 'Buses' and 'Parks'" in each for each in styled(brief, "Normal"))


def test_rows_set_aside_have_reasons_and_copies_a_count(tmp_path):
    brief = written(lla.analyze([*BUSES, BUSES[0], *PARKS, "No comment", "n/a"]), tmp_path)
    facts = dict(cells(brief.tables[0]))
    assert facts["Rows set aside"] == "2, in no count or share: non-answer (2)"
    assert facts["Copies among them"].startswith("1,")


def test_a_title_does_not_run_into_its_text(tmp_path):
    table = {"title": ["Late buses for the coast"] * 3, "text": BUSES, "votes": [9, 1, 1]}
    study = lla.run_study(table, text=["title", "text"], votes="votes")
    brief = written(study, tmp_path)
    assert all("for the coast / " in each for each in styled(brief, "Quote"))
    best = "Most backed, with 9 votes: “Late buses for the coast…” (idea 1)."
    assert best in styled(brief, "List Bullet")


def test_a_full_brief_keeps_the_codes_and_their_limits(town, town_path, tmp_path, monkeypatch):
    monkeypatch.setattr("lla.reporting.brief._PAGES", 1)
    brief = written(town, tmp_path, lla.code(town, town_path.with_name("events.csv")))
    assert cells(brief.tables[2])[0][0] == "Code"
    assert any("Nobody has checked" in each for each in styled(brief, "List Bullet"))


@pytest.mark.parametrize("nobody", [None, "Guest"])
def test_people_are_a_lower_bound_if_some_ideas_name_no_author(nobody, tmp_path):
    table = pl.DataFrame({"text": BUSES + PARKS, "who": ["Ann", nobody, nobody, "Bo", nobody]})
    brief = written(lla.analyze(table, text="text", author="who"), tmp_path)
    assert dict(cells(brief.tables[0]))["People who wrote"].startswith("at least ")
    assert ", from at least " in everything(tmp_path)
