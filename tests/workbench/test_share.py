"""The Share screen and its files."""

import io
import tomllib
import zipfile
from pathlib import Path

import pytest

import lla

expect = pytest.importorskip("playwright.sync_api").expect

TABLE = {
    "id": ["1", "2", "3", "4", "5"],
    "text": [
        "Plant more trees, and write to jo@example.org",
        "More trees, says Zelda Quorn <script>alert(1)</script>",
        "Night buses would help Zelda Quorn",
        "Run night buses, or ring +44 1632 960123",
        "Trees and buses for Ravenholt",
    ],
    "ward": ["North", "North", "South", "South", "South"],
    "who": ["a1", "a2", "a3", "a4", "a5"],
}


@pytest.fixture
def served(serve):
    return serve(lla.analyze(TABLE, text="text", author="who"))


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=f"Download the {name}").click()
    return Path(download.value.path()).read_bytes()


def test_from_what_is_masked_to_the_files(visit, served):
    page = visit(served, "share")
    entries = page.locator(".pieces li")
    expect(entries.locator("del")).to_have_text(["jo@example.org"])
    expect(entries).to_contain_text(["Idea 1"])
    page.get_by_role("button", name="Phone numbers").click()
    expect(entries.locator("del")).to_have_text(["+44 1632 960123"])
    entries.get_by_role("button", name="Withdraw").click()
    expect(entries).to_have_count(0)

    page.get_by_role("button", name="Possible names").click()
    expect(entries.locator("mark")).to_have_text(["Zelda Quorn"])
    expect(entries).to_contain_text(["Idea 2, and 1 other idea"])
    entries.get_by_role("button", name="Mask").first.click()
    expect(entries).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("ravenholt")
    expect(page.locator(".pieces")).to_contain_text("is in 1 idea")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Unmask ravenholt")).to_be_visible()
    expect(page.get_by_label("A word or name to mask")).to_be_focused()

    shown = page.get_by_role("group", name="Columns beside each idea")
    expect(shown.locator("label")).to_have_text(["ward"])
    shown.get_by_label("ward").check()
    expect(page.locator("#status")).to_contain_text("Let the report show 'ward'")
    page.get_by_label("Title", exact=True).fill("Our town")
    page.get_by_role("button", name="Export", exact=True).click()

    report = downloaded(page, "report").decode()
    brief = zipfile.ZipFile(io.BytesIO(downloaded(page, "brief"))).read("word/document.xml")
    for text in (report, brief.decode()):
        assert "Our town" in text
        assert not any(w in text.lower() for w in ("quorn", "ravenholt", "jo@ex", "or ring"))
    assert '"North"' in report
    assert "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(downloaded(page, "workbook"))).namelist()
    steering = tomllib.loads(downloaded(page, "steering file").decode())
    assert steering["mask"] == ["Zelda Quorn", "ravenholt"]
    assert steering["step"][0]["withdraw"] == ["4"]

    page.get_by_role("button", name="Unmask ravenholt").click()
    expect(page.locator("#share-files")).to_contain_text("lack your latest changes")
    expect(page.get_by_role("link", name="Download the report")).to_have_count(0)


def test_selected_text_is_masked_with_a_key(visit, served):
    page = visit(served, "share?kind=name")
    page.locator(".pieces mark").first.select_text()
    page.keyboard.press("m")
    expect(page.get_by_role("button", name="Unmask Zelda Quorn")).to_be_visible()
    page.get_by_role("button", name="Your words").click()
    page.locator(".pieces [data-id='3']").get_by_role("button", name="Read").click()
    expect(page.locator(".as-shared")).to_have_text("Night buses would help [masked]")


def test_a_served_report_works_but_cannot_reach_the_api(visit, served):
    served.post("share/export")
    page = visit(served, "share")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").click()
    report, errors = opened.value, []
    report.on("pageerror", lambda error: errors.append(error))
    report.wait_for_selector("body[data-ready]", state="attached")
    report.get_by_role("link", name="Method").click()
    assert errors == []
    assert report.evaluate("[origin, opener, document.referrer]") == ["null", None, ""]
    reach = "token => fetch(`/api/state?token=${token}`).then(() => true, () => false)"
    assert report.evaluate(reach, served.token) is False


def test_an_edited_brief_is_never_overwritten(visit, served):
    served.post("share/export")
    brief = served.project.folder / "brief.docx"
    brief.write_bytes(b"my own words")
    for _ in range(2):
        served.post("share/export")
        assert brief.read_bytes() == b"my own words"
    page = visit(served, "share")
    expect(page.locator("#share-files")).to_contain_text("You edited brief.docx")
    page.get_by_role("button", name="Keep it under another name").click()
    assert downloaded(page, "brief").startswith(b"PK")
    assert brief.with_name("brief-edited-1.docx").read_bytes() == b"my own words"


def test_a_file_from_before_a_mask_is_not_handed_out(served):
    served.post("share/export")
    assert b"Quorn" in served.get("share/file", name="report.html")
    served.post("share/mask", word="Quorn")
    assert not (served.project.folder / "report.html").exists()
    with pytest.raises(lla.LlaError, match="export again"):
        served.get("share/file", name="report.html")


def test_groups_can_be_chosen_later_but_never_the_authors(served):
    for route in ("share/show", "share/group"):
        with pytest.raises(lla.LlaError, match="author"):
            served.post(route, columns=["who"])
    served.post("share/group", columns=["ward"])
    assert [result.by for result in served.project.study().results] == ["ward"]
