"""The Start screen, in a browser."""

import io
import os
import re

import numpy as np
import pytest
import xlsxwriter

import lla
from lla.vectors import embeddings
from lla.workbench.jobs import Workbench
from lla.workbench.launch import open_workbench

expect = pytest.importorskip("playwright.sync_api").expect

FRENCH = """Nr;Idée;Jour;Quartier
1;Un café près de la gare pour les élèves;01/02/2025;Nord
2;Plus d’arbres à côté de l’école;03/04/2025;Sud
3;<img src=x onerror=alert(1)> des arbres dans la rue;05/06/2025;Sud
"""


def choose(page, name, content, place="Drop a file here"):
    page.get_by_label(place).set_input_files({"name": name, "mimeType": "", "buffer": content})


def analysed(page):
    page.get_by_role("button", name="Find the themes").click()
    expect(page.locator("nav [aria-current]")).to_have_text("Themes")


def test_the_example_needs_only_the_keyboard(visit, serve):
    page = visit(served := serve())
    page.get_by_role("button", name="Try the example").press("Enter")
    expect(page.get_by_role("button", name="Find the themes")).to_be_focused()
    expect(page.get_by_label("Language")).to_contain_text("English")
    expect(page.get_by_role("table")).to_contain_text("Put real time information")
    page.keyboard.press("Enter")
    expect(page.locator("nav [aria-current]")).to_have_text("Themes")
    assert len(served.project.analysis.ideas) == 388
    assert served.project.analysis.options.author == "author"
    assert served.project.folder.name == "example"


def test_questions_are_menus_and_the_answers_survive_a_reload(visit, serve):
    page = visit(served := serve())
    with page.expect_file_chooser() as chooser:
        page.evaluate("0")  # The driver starts to listen only with its next call.
        page.keyboard.press("o")
    chooser.value.set_files({"name": "<i>.csv", "mimeType": "", "buffer": FRENCH.encode("cp1252")})
    expect(page.get_by_role("heading", name="Which of these reads correctly?")).to_be_visible()
    expect(page.locator("#screen-start")).not_to_contain_text("--encoding")
    page.get_by_label("Western European").press("Space")
    page.keyboard.press("Enter")
    expect(page.get_by_role("table")).to_contain_text("<img src=x onerror=alert(1)> des arbres")
    page.get_by_label("Date, for trends").select_option("Jour")
    page.get_by_label("Day first").check()
    page.get_by_role("button", name="Use this").click()
    expect(page.locator("#read-date_order")).to_have_value("dmy")
    page.get_by_label("Groups to compare").select_option("Quartier")
    expect(page.get_by_label("More groups")).to_be_visible()
    page.get_by_label("Number of themes").fill("1")
    page.reload()
    analysed(page)
    options = served.project.analysis.options
    assert (options.date, options.date_order, options.themes) == ("Jour", "dmy", 1)
    assert served.get("share/view")["group"] == ["Quartier"]
    assert served.project.analysis.ideas["text"][1] == "Plus d’arbres à côté de l’école"


def test_code_pages_that_read_a_file_alike_are_one_choice(serve):
    served = serve()
    served.upload("start/receive", "a.csv", "Text\nFür größere Bäume\nÖfter Züge".encode("cp1252"))
    choices = served.post("start/preview", file="a.csv")["problem"]["choices"]
    assert [each["value"] for each in choices if each["sample"] == choices[0]["sample"]] == [
        "cp1252"
    ]


def test_the_sheet_and_the_text_can_be_chosen(visit, serve):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.add_worksheet("Ideas").write_column(0, 0, ["text", "Plant more trees", "More buses"])
        survey = book.add_worksheet("Notes")
        survey.write_column(0, 0, ["What is good?", "The parks are well kept", "Buses run on time"])
        survey.write_column(
            0, 1, ["What is bad?", "Too much litter here", "The rents are too high"]
        )
    page = visit(served := serve())
    choose(page, "book.xlsx", content.getvalue())
    expect(page.locator("#read-sheet")).to_have_value("Ideas")
    page.locator("#read-sheet").select_option("Notes")
    page.get_by_role("checkbox", name="What is bad?").check()
    page.get_by_role("button", name="Use this").click()
    analysed(page)
    assert served.project.analysis.options.text == ("What is bad?",)


def test_a_file_that_cannot_be_used_says_why(visit, serve, monkeypatch):
    page = visit(serve())
    choose(page, "photo.png", b"\x89PNG\r\n")
    expect(page.locator("#screen-start .problem")).to_contain_text("format that cannot be read")
    expect(page.get_by_role("button", name="Find the themes")).to_be_disabled()
    page.get_by_role("button", name="Choose another file").click()
    monkeypatch.setattr("lla.io.files.FILE_BYTES", 10)
    choose(page, "big.csv", b"text\nPlant more trees\n")
    expect(page.locator("#problem")).to_contain_text("more than the limit")


def test_a_dropped_file_shows_progress_and_can_be_cancelled(visit, serve, held_fit, eventually):
    page = visit(served := serve())
    files = page.evaluate_handle(
        """() => {
            const files = new DataTransfer();
            files.items.add(new File(["text\\nPlant more trees\\nRun more buses"], "ideas.csv"));
            return files;
        }"""
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": files})
    page.get_by_role("button", name="Find the themes").click()
    expect(page.locator("#job")).to_be_visible()
    expect(page.locator("#job")).to_contain_text("Reading")
    page.keyboard.press("Escape")
    expect(page.locator("#job")).to_contain_text("Stopping")
    eventually(lambda: any(job.cancelled for job in served.workbench.jobs.values()))
    held_fit.release.set()
    expect(page.locator("#status")).to_have_text("Cancelled. Nothing was changed.")
    assert served.project is None
    analysed(page)


def test_a_later_export_keeps_the_work_and_shows_what_is_new(visit, served, town_path):
    served.project.edit(rename={0: "Mine"}, withdraw=["5"])
    served.post("share/mask", word="Minstergate")
    new = b"900,More bike lanes to the station,2025-12-30,Minstergate,a020,1,0,no,\n"
    page = visit(served)
    choose(page, "later.csv", town_path.read_bytes() + new, "Drop the later export here")
    expect(page.get_by_role("heading", name="1 new idea in the latest export")).to_be_visible()
    analysis = served.project.analysis
    assert "Mine" in analysis.themes["label"]
    assert analysis.ideas.filter(id="5")["set_aside"].item() == "excluded"
    assert analysis.options.mask == ("Minstergate",)
    page.get_by_role("button", name="Read the new ideas").click()
    expect(page).to_have_url(re.compile("#themes.*view=new"))


def test_a_later_export_with_a_renamed_column_is_mended_in_the_menu(visit, serve):
    page = visit(served := serve())
    rows = "1,Plant more trees\n2,Run buses at night\n"
    choose(page, "first.csv", f"id,Idea\n{rows}".encode())
    analysed(page)
    page.get_by_role("link", name="Start").click()
    choose(page, "later.csv", f"id,Proposal\n{rows}3,More trees\n".encode(), "Drop the later")
    expect(page.locator("#screen-start")).to_contain_text("'Idea'")
    page.locator("#read-text-0").select_option("Proposal")
    page.get_by_role("button", name="Add to the analysis").click()
    expect(page.get_by_role("heading", name="1 new idea")).to_be_visible()

    choose(page, "other.csv", f"id,Idea\n{rows}".encode(), "Drop a file for a new analysis")
    with page.expect_event("load"):
        analysed(page)
    page.get_by_role("link", name="Start").click()
    page.get_by_role("button", name="first").click()
    expect(page.locator("nav [aria-current]")).to_have_text("Themes")
    assert (served.project.folder.name, served.project.new_ids) == ("first", ["3"])


def test_a_later_export_dropped_after_a_restart_is_led_to_the_earlier_work(visit, serve, tmp_path):
    home, rows = tmp_path / "home", "id,text\n1,Plant more trees\n2,Jo is a thief\n3,No\n"
    (tmp_path / "may.csv").write_text(rows)
    with lla.Project.create(home / "may", tmp_path / "may.csv") as project:
        project.edit(withdraw=["2"])
    page = visit(served := serve(Workbench(home, home=home)))
    choose(page, "other.csv", b"id,text\n1,Mend the roads\n2,Open the pool\n3,No\n")
    expect(page.get_by_role("button", name="Find the themes")).to_be_focused()
    page.get_by_role("button", name="Choose another file").click()
    choose(page, "june.csv", f"{rows}4,Run night buses\n5,\n".encode())
    expect(page.get_by_role("button", name="Add it to that analysis")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="1 new idea in the latest export")).to_be_visible()
    expect(page.locator(".arrivals")).to_contain_text("Also new, but set aside: 1 row.")
    expect(page.locator(".arrivals .chip")).to_have_count(1)
    assert served.project.folder.name == "may"
    assert served.project.analysis.ideas["set_aside"][1] == "excluded"


def test_earlier_work_is_dated_by_its_last_edit(serve, tmp_path):
    home = tmp_path / "home"
    for name in ("a", "b"):
        lla.Project.create(home / name, ["Plant more trees", "Run night buses"]).close()
    with lla.Project.open(home / "b") as project:
        for path in home.rglob("*"):
            os.utime(path, (1e9, 1e9))
        project.change("Named it", title="Mine")
    latest, oldest = serve(Workbench(home, home=home)).get("start/view")["earlier"]
    assert (latest["name"], oldest["name"], oldest["changed"]) == ("b", "a", 1e9)


def test_a_survey_s_questions_are_opened_from_a_menu(visit, serve, tmp_path):
    table = {"Is it good?": ["Fine parks", "Clean parks"], "Bad": ["Late buses", "Dirty buses"]}
    out = lla.report(lla.run_survey(table, question=["Is it good?", "Bad"]), tmp_path / "out")
    page = visit(served := serve(open_workbench(str(out), None)))
    page.get_by_role("button", name="Is it good?").click()
    expect(page.locator("#screen-themes")).to_contain_text("parks")
    with pytest.raises(lla.LlaError, match="is open"):
        lla.report(lla.run_survey(table, question=["Is it good?", "Bad"]), out)
    page.get_by_role("link", name="Start").click()
    page.get_by_role("button", name="Bad").click()
    expect(page.locator("#screen-themes")).to_contain_text("buses")
    assert served.project.folder == out / "Bad"


def test_embeddings_are_offered_only_if_installed_and_say_what_they_download(
    visit, serve, monkeypatch
):
    class Encoder:
        def encode(self, texts):
            return np.array([[len(text), 1.0, text.count("e")] for text in texts])

    loaded, rows = [], b"text\nPlant more of the trees\nRun the buses at night\nMend the roads\n"
    monkeypatch.setattr(embeddings, "is_installed", lambda: False)
    page = visit(served := serve())
    choose(page, "ideas.csv", rows)
    expect(page.get_by_label("Number of themes")).to_be_visible()
    expect(page.get_by_label("Find themes by")).to_have_count(0)
    monkeypatch.setattr(embeddings, "is_installed", lambda: True)
    monkeypatch.setattr(embeddings, "_local_file", lambda name, file: None)
    monkeypatch.setattr(embeddings, "load_model", lambda name: loaded.append(name) or Encoder())
    page.reload()
    page.get_by_label("Find themes by").select_option("Meaning too")
    expect(page.locator(".model")).to_contain_text(f"{embeddings.ENGLISH_MODEL} (about 24 MB)")
    assert loaded == []
    analysed(page)
    assert loaded == [embeddings.ENGLISH_MODEL]
    assert served.project.analysis.embeddings is not None


def test_a_reload_finds_the_running_job_again(visit, serve, held_fit):
    page = visit(serve())
    choose(page, "ideas.csv", b"text\nPlant more trees\nRun more buses\n")
    page.get_by_role("button", name="Find the themes").click()
    expect(page.locator("#job")).to_be_visible()
    page.reload()
    expect(page.locator("#job")).to_contain_text("Reading")
    held_fit.release.set()
    expect(page.get_by_role("heading", name="2 ideas in")).to_be_visible()
    expect(page.locator("#problem")).to_be_hidden()


def test_consent_is_asked_in_a_menu_and_holds_for_a_later_export(visit, serve):
    page = visit(served := serve())
    rows = "id,Idea,Consent to publish\n1,Plant more trees,Yes\n2,Run buses at night,No\n"
    choose(page, "first.csv", rows.encode())
    expect(page.get_by_role("heading", name="Whose answers may be published?")).to_be_visible()
    expect(page.locator("#screen-start")).not_to_contain_text("--where")
    page.get_by_label("only those who agreed").check()
    page.get_by_role("button", name="Use this").click()
    expect(page.locator("#read-where")).to_have_value("Consent to publish=Yes")
    analysed(page)
    page.get_by_role("link", name="Start").click()
    choose(page, "later.csv", f"{rows}3,More trees,Yes\n4,A pool,No\n".encode(), "Drop the later")
    expect(page.get_by_role("heading", name="1 new idea")).to_be_visible()
    assert served.project.analysis.ideas["set_aside"].to_list() == [None, "filtered out"] * 2
