"""The Codes screen, through its routes and in a browser."""

import zipfile

import polars as pl
import pytest

import lla
from lla.cli import main
from lla.workbench.jobs import Workbench

expect = pytest.importorskip("playwright.sync_api").expect
MARKUP = "=<img src=x onerror=alert(1)>"


def add(served, *names):
    for name in names:
        served.post("codes/add", name=name)


def answer(page):
    return page.get_attribute("#answer", "data-id")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, served):
    expect(page.locator("#saved")).to_have_text("Saved")
    return served.project.settings["known"]


def coder(visit, served):
    return visit(served, "codes?step=code")


@pytest.fixture
def coded(served, town_path, town_table):
    """The example's frame, and the true codes of the first 60 answers that are proposed."""
    served.upload("codes/load_codes", "frame.csv", (town_path.parent / "events.csv").read_bytes())
    ids = [row["id"] for row in served.get("codes/frame")["next"][:60]]
    rows = town_table.filter(pl.col("id").is_in(ids))
    known = rows.select("id", codes=pl.col("topic").replace("", None).fill_null("none"))
    served.upload("codes/load_known", "known.csv", known.write_csv().encode())
    return served


def test_a_frame_is_written_and_answers_are_coded_by_keyboard(served, visit):
    page = visit(served, "codes")
    page.focus("#code-name")
    for at, name in enumerate(["Buses", MARKUP], 1):
        page.keyboard.type(name)
        press(page, "Enter")
        expect(page.locator(".code-list li")).to_have_count(at)
    page.get_by_role("button", name="Next: code answers").click()
    expect(page.locator("#coder")).to_be_focused()
    expect(page.locator("#choices label").last).to_contain_text(MARKUP)
    ids = []
    for keys in (["Enter", "1", "2", "Enter"], ["0"], ["ArrowRight"], ["2", "Enter"]):
        ids.append(answer(page))
        press(page, *keys)
    assert saved(page, served) == {ids[0]: [MARKUP, "Buses"], ids[1]: [], ids[3]: [MARKUP]}
    expect(page.locator(".skipped")).to_contain_text("1 answer skipped")

    following = answer(page)
    press(page, "ArrowLeft")
    expect(page.locator("#choices :checked")).to_have_value(MARKUP)
    press(page, "2", "1", "Enter")
    assert (saved(page, served)[ids[3]], answer(page)) == (["Buses"], following)
    press(page, "u")
    expect(page.locator("#answer")).to_have_attribute("data-id", ids[3])
    expect(page.locator("#choices :checked")).to_have_value(MARKUP)
    expect(page.locator("#coder")).to_be_focused()


def test_many_codes_are_found_by_typing_and_need_no_word_of_the_answers(served, visit):
    add(served, *(f"Qq{n}" for n in range(10)), "Zzébra crossing", "Zzebra")
    page = coder(visit, served)
    id = answer(page)
    for typed in ("zzebra", "zze cro"):
        page.keyboard.type(typed)
        press(page, "Enter")
    press(page, "3", "Enter")
    assert saved(page, served) == {id: ["Qq2", "Zzebra", "Zzébra crossing"]}
    expect(page.locator("#finder")).to_be_focused()


def test_an_answer_that_was_not_saved_comes_back(served, visit):
    add(served, "Buses")
    page = coder(visit, served)
    id = answer(page)
    add(served, "From another tab")
    press(page, "1", "Enter")
    expect(page.locator("#problem")).to_contain_text("Not saved")
    expect(page.locator("#choices label")).to_have_count(2)
    expect(page.locator("#coded b")).to_have_text("0")
    assert answer(page) == id
    press(page, "Enter")
    assert saved(page, served) == {id: ["Buses"]}


def test_a_used_code_is_deleted_only_after_a_question_and_a_new_one_asks_for_a_check(served, visit):
    page = visit(served, "codes")
    page.get_by_role("button", name="Start from the").click()
    first, second, *_ = served.project.analysis.themes["label"]
    expect(page.locator(".code-list b").first).to_have_text(first)
    id, text = served.get("codes/frame")["next"][0].values()
    served.post("codes/mark", id=id, codes=[first])
    page = visit(served, "codes?step=frame")
    page.get_by_role("button", name=f"Delete {first}").click()
    expect(page.locator("dialog.ask")).to_contain_text("You gave it to 1 answer")
    page.select_option("[name=into]", second)
    page.locator("dialog.ask .primary").click()
    expect(page.locator("#status")).to_contain_text("Merged")
    assert saved(page, served) == {id: [second]}

    page.fill("#code-name", "Noise")
    press(page, "Enter")
    page.get_by_role("button", name="Read them again").click()
    expect(page.locator("#answer")).to_have_text(text)
    press(page, "Enter")
    expect(page.locator("#screen-codes .caveat")).to_have_count(0)
    assert saved(page, served) == {id: [second]}


def test_each_count_opens_exactly_its_answers(coded, visit):
    coded.post("codes/remove", code="Flooding")
    settings = coded.project.settings
    result = lla.code(coded.project.analysis, settings["codes"], settings["known"])
    page = coder(visit, coded)
    expect(page.locator("#agreement b")).to_have_text(f"{result.agreement:.0%}")
    expect(page.locator("#choices :checked")).to_have_count(0)

    def opened():
        total = int(page.inner_text("#panel .count").split()[0])
        while (count := page.locator("#panel .idea").count()) < total:
            page.click("#panel .more")
            expect(page.locator("#panel .idea")).not_to_have_count(count)
        ids = page.locator("#panel .idea").evaluate_all("all => all.map(li => li.dataset.id)")
        press(page, "Escape")
        expect(page.locator("#panel")).to_be_hidden()
        return sorted(ids)

    page.get_by_role("button", name="See the shares").click()
    page.locator("tr", has_text="Buses").locator(".opens").click()
    assert opened() == sorted(result.assignments.filter(code="Buses")["id"])
    page.locator(".uncoded li .text-link").first.click()
    expect(page.locator("#panel")).to_be_visible()
    assert opened() == sorted(result.uncoded.filter(theme=result.suggestions["theme"][0])["id"])
    page.get_by_role("button", name="Make it a code").first.click()
    expect(page.locator("dialog.ask [name=name]")).to_have_value(result.suggestions["label"][0])


def test_the_codes_reach_the_export_and_the_command_gives_the_same_tables(
    coded, serve, tmp_path, town_path
):
    coded.post("codes/rename", code="Buses", name=MARKUP)
    frame, folder = coded.get("codes/frame"), coded.project.folder
    files = []
    for name in ("codes", "known"):
        (tmp_path / f"{name}.csv").write_bytes(coded.get(f"codes/{name}_file"))
        files += [f"--{name}", str(tmp_path / f"{name}.csv")]
    coded.project.close()
    again = serve(Workbench(folder, project=lla.Project.open(folder)))
    assert again.get("codes/frame") == frame
    again.project.export(brief=True, xlsx=True)
    files += ["--author", "author"]
    assert main(["analyze", str(town_path), *files, "--out", str(tmp_path / "out")]) == 0
    for name in ("codes.csv", "code_assignments.csv"):
        assert (folder / name).read_bytes() == (tmp_path / "out" / name).read_bytes()
    for pattern, part in (("*.docx", "word/document.xml"), ("*.xlsx", "")):
        with zipfile.ZipFile(next(folder.glob(pattern))) as archive:
            assert any(b"onerror" in archive.read(n) for n in archive.namelist() if part in n)

    theirs = serve(Workbench(tmp_path / "out", project=lla.Project.open(tmp_path / "out")))
    assert theirs.get("codes/frame") == frame


def test_coded_answers_follow_their_texts_into_a_later_export(serve):
    texts = ["Cheaper bus fares", "Plant more trees", "Repair the library", "Night buses"]
    served = serve(lla.analyze(texts))
    add(served, "Buses", "Trees")
    for id, codes in (("1", ["Buses"]), ("3", []), ("4", ["Buses"])):
        served.post("codes/mark", id=id, codes=codes)
    served.project.update([*texts[1:], "A new skate park"])
    assert dict(served.get("codes/frame")["known"]) == {"2": [], "3": ["Buses"]}


def test_every_answer_can_be_coded_even_after_a_skip(serve, visit):
    served = serve(lla.analyze(["Cheaper bus fares", "Plant more trees"]))
    add(served, "Buses")
    page = coder(visit, served)
    press(page, "ArrowRight", "0", "1", "Enter")
    expect(page.locator("#answer")).to_have_text("Every answer is coded.")
    assert sorted(saved(page, served).values()) == [[], ["Buses"]]
    page.get_by_role("button", name="See the shares").click()
    expect(page.locator("#screen-codes .lead")).to_contain_text("50%")
    page.get_by_role("link", name="Themes").click()
    expect(page.locator("body")).to_have_attribute("data-ready", "themes")


def test_enter_in_the_description_adds_the_code(served, visit):
    page = visit(served, "codes")
    press(page, "n", *"Bus", "Tab", *"fares", "Enter")
    expect(page.locator(".code-list li")).to_have_count(1)
    assert served.project.settings["codes"] == [["Bus", "fares"]]


def test_a_coded_answer_that_a_later_export_rewords_is_offered_again(serve, visit):
    same = [f"Mend the {thing}" for thing in ("road", "pool", "roof", "bridge", "clock")]
    texts = ["More buses", "More trees", "Cheap buses", "Tall trees", *same]
    table = {"id": [*"123456789"], "text": texts}
    served = serve(lla.analyze(table))
    add(served, "Buses")
    for id in "123":
        served.post("codes/mark", id=id, codes=["Buses"])
    reworded = ["Fewer cars", "More trees", "Cheap trams", "Taller trees", *same]
    served.project.update(table | {"text": reworded})
    assert served.get("codes/frame")["reworded"] == ["1", "3"]
    page = coder(visit, served)
    expect(page.locator(".caveat")).to_contain_text("changed the text of 2 answers that you coded")
    page.get_by_role("button", name="Read them again").click()
    expect(page.locator("#answer")).to_have_text("Fewer cars")
    press(page, "Enter")
    saved(page, served)
    assert served.get("codes/frame")["reworded"] == ["3"]
    page.get_by_role("button", name="They are right as they are").click()
    expect(page.locator(".caveat")).to_have_count(0)
