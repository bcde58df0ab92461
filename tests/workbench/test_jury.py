"""The Jury screen, through its routes and in a browser."""

import io
import zipfile

import openpyxl
import polars as pl
import pytest

import lla
from lla.cli import main
from lla.workbench.jobs import Workbench

expect = pytest.importorskip("playwright.sync_api").expect
THINGS = ["oaks", "buses", "ramps", "lamps", "ponds", "murals", "kiosks", "<b>saunas</b>"]
TABLE = pl.DataFrame(
    {
        "id": [str(n) for n in range(1, 9)],
        "text": [f"We want more {thing}" for thing in THINGS],
        "price": [5, 10, 10, 10, 10, 30, 50, 60],
        "ward": list("EENNNNNN"),
    }
)


@pytest.fixture
def served(serve):
    return serve(lla.analyze(TABLE, text="text"))


def filled(content, **changes):
    """Give each idea its id as its mark."""
    book = openpyxl.load_workbook(io.BytesIO(content))
    for id, _, mark, *_ in book["Marks"].iter_rows(min_row=2):
        mark.value = int(id.value)
    for cell, value in changes.items():
        book["Marks"][cell] = value
    book.save(out := io.BytesIO())
    return out.getvalue()


def downloaded(page, name):
    with page.expect_download() as saving:
        page.get_by_role("button", name=name).click()
    return saving.value.path().read_bytes()


def drop(page, **files):
    given = [
        {"name": f"{name}.xlsx", "mimeType": "application/zip", "buffer": content}
        for name, content in files.items()
    ]
    page.locator("#screen-jury [type=file]").set_input_files(given)


def started(served, *judges, **options):
    served.post("jury/run", judges=judges, wave=True, winners=2, **options)
    return served.get("jury/sheets", name="ann-wave-1.xlsx")


def marked(served):
    return [row["marked"] for row in served.get("jury/state")["judges"]]


def test_sheets_go_out_and_come_back_and_a_bad_one_holds_up_no_other(served, visit):
    page = visit(served, "jury")
    page.fill("[name=judges]", "Ann\nBo")
    page.fill("[name=winners]", "2")
    page.fill("[name=per_judge]", "4")
    page.get_by_role("button", name="Make the sheets").click()
    with zipfile.ZipFile(io.BytesIO(downloaded(page, "Download all 2 sheets"))) as archive:
        ann, bo = map(archive.read, ["ann-wave-1.xlsx", "bo-wave-1.xlsx"])
    drop(page, bad=filled(bo, C3=11), good=filled(ann))
    expect(page.locator(".receipts .bad")).to_contain_text("bad.xlsx, row 3: '11' is not 1 to 10")
    expect(page.locator(".receipts li").last).to_have_text("good.xlsx: 4 ideas marked")
    assert (marked(served), served.get("jury/state")["returned"]) == ([4, 0], ["good.xlsx"])
    drop(page, mended=filled(bo))
    expect(page.locator(".receipts")).to_have_text("mended.xlsx: 4 ideas marked")
    expect(page.locator(".settled")).to_contain_text("settled")
    page.keyboard.press("w")
    expect(page.locator("[title='bo-wave-2.xlsx']")).to_be_visible()

    page.get_by_role("button", name="See the standings").click()
    page.locator("#screen-jury .opens").last.click()
    expect(page.locator("#panel .idea").last).to_contain_text("We want more oaks")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="We want more <b>saunas</b>").first.click()
    expect(page.locator("#panel td.number")).to_have_text("8")


def test_winners_are_selected_under_a_budget_or_the_conflict_is_named(served, visit):
    served.upload("jury/hand_in", "ann.xlsx", filled(started(served, "Ann", per_judge=8)))
    page = visit(served, "jury?step=select")
    page.fill("[name=size]", "")
    page.fill("[name=budget]", "12")
    page.select_option("[name=cost]", "price")
    page.get_by_role("button", name="Add a least or most").click()
    page.select_option("[name=by]", "ward")
    page.select_option("[name=group]", "E")
    page.fill("[name=least]", "2")
    page.keyboard.press("Enter")
    conflict = "conflict: “at least 2 in ward 'E'” and “a budget of 12”"
    expect(page.locator("form .problem")).to_contain_text(conflict)
    page.fill("[name=least]", "1")
    page.fill("[name=budget]", "105")
    page.keyboard.press("Enter")
    expect(page.locator(".outcome")).to_contain_text("Selected: 3 ideas, which cost 100.")
    expect(page.locator("[name=budget]")).to_be_focused()
    expect(page.locator("[name=group]")).to_have_value("E")
    table = pl.read_csv(downloaded(page, "Download the selection"))
    assert table.filter("selected")["id"].to_list() == [8, 6, 2]
    assert len(pl.read_csv(downloaded(page, "Download the feedback"))) == 8
    page.locator(".outcome tr", has_text="not selected").locator(".opens").click()
    expect(page.locator("#panel .count")).to_have_text("5 ideas")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Every idea’s reason").click()
    expect(page.locator("#panel [data-id='1']")).to_contain_text("below the average")


def test_no_mark_is_lost_when_a_file_is_replaced_or_removed(served):
    ann = started(served, "Ann", "Bo", per_judge=4)
    bo = served.get("jury/sheets", name="bo-wave-1.xlsx")
    served.upload("jury/hand_in", "marks.xlsx", filled(ann))
    served.upload("jury/hand_in", "marks.xlsx", filled(bo))
    with pytest.raises(lla.LlaError, match="remove the older file"):
        served.upload("jury/hand_in", "newer.xlsx", filled(bo, C2=10))
    served.post("jury/put_away", name="marks.xlsx")
    assert marked(served) == [4, 4]
    served.upload("jury/hand_in", "~newer.xlsx", filled(bo, C2=10))
    assert lla.read_jury(served.project.folder).marks.filter(mark=10)["judge"].to_list() == ["Bo"]
    with pytest.raises(lla.LlaError, match="no spreadsheet"):
        served.upload("jury/hand_in", "scan.pdf", b"%PDF-")


def test_the_marks_of_a_file_that_was_never_recorded_outlive_it(served):
    ann = started(served, "Ann", "Bo", per_judge=4)
    bo = served.get("jury/sheets", name="bo-wave-1.xlsx")
    (served.project.folder / "jury/returned/marks.xlsx").write_bytes(filled(ann))
    served.upload("jury/hand_in", "marks.xlsx", filled(bo))
    assert marked(served) == [4, 4]


def test_a_downloaded_sheet_lacks_what_was_withdrawn_since(served):
    started(served, "Ann", per_judge=8)
    served.project.edit(withdraw=["8"])
    book = openpyxl.load_workbook(io.BytesIO(served.get("jury/sheets", name="ann-wave-1.xlsx")))
    assert sorted(cell.value for cell in book["Marks"]["A"]) == [*"1234567", "id"]


def test_the_command_and_the_workbench_take_turns(served, serve):
    folder = served.project.folder
    served.upload("jury/hand_in", "ann.xlsx", filled(started(served, "Ann", "Bo", per_judge=4)))
    served.project.edit(withdraw=["8"])
    served.project.close()
    sheet = folder / "jury/wave-1/bo-wave-1.xlsx"
    sheet.write_bytes(filled(sheet.read_bytes()))
    assert main(["jury", str(folder), "--winners", "3"]) == 0
    again = serve(Workbench(folder, project=lla.Project.open(folder)))
    state = again.get("jury/state")
    assert (state["options"]["winners"], sum(marked(again))) == (3, 7)
    assert [name for _, name in sorted(state["awaited"])] == ["ann-wave-2.xlsx", "bo-wave-2.xlsx"]

    (folder / "jury/returned/typo.csv").write_text("id,judge,mark\n1,Bo,eleven\n")
    assert "typo.csv, row 2" in again.get("jury/state")["notes"][0]
    assert sum(marked(again)) == 7


@pytest.mark.parametrize(
    ("typed", "judges"), [("Okafor, Ann\nBo", ["Bo", "Okafor, Ann"]), ("Ann, Bo\n", ["Ann", "Bo"])]
)
def test_a_comma_parts_judges_only_on_a_single_line(served, visit, typed, judges):
    page = visit(served, "jury")
    page.fill("[name=judges]", typed)
    page.fill("[name=winners]", "2")
    page.get_by_role("button", name="Make the sheets").click()
    expect(page.locator("table.judges tbody th")).to_have_text(judges)


def test_a_download_has_its_name_and_one_that_fails_says_why(served, visit):
    started(served, "Änn", "Ann")
    page = visit(served, "jury")
    link = page.locator("tr", has_text="Änn").get_by_role("button")
    with page.expect_download() as saving:
        link.click()
    assert saving.value.suggested_filename == link.get_attribute("title")
    served.stop()
    link.click()
    expect(page.locator("#problem")).to_contain_text("The workbench has stopped")


def test_a_table_that_was_left_behind_is_not_drawn_from_another_screens_data(served, visit):
    served.upload("jury/hand_in", "ann.xlsx", filled(started(served, "Ann", per_judge=8)))
    served.post("jury/select", size=2)
    page = visit(served, "jury?step=select")
    for screen in ("Themes", "Share"):
        page.get_by_role("link", name=screen).click()
        expect(page.locator("body")).to_have_attribute("data-ready", screen.lower())
    expect(page.locator("#problem")).to_be_hidden()
