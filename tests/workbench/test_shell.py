"""What all screens share, in a browser: keys, history, and the truth about what is saved."""

import errno
import os
import re

import pytest

import lla
from lla.workbench.jobs import Workbench

expect = pytest.importorskip("playwright.sync_api").expect


def set_title(page, title):
    page.get_by_label("Title", exact=True).fill(title)
    page.keyboard.press("Enter")


def test_keys_lead_through_the_screens_and_a_reload_keeps_the_view(visit, served):
    page = visit(served, "start")
    current = page.locator("nav [aria-current]")
    page.keyboard.press("]")
    expect(current).to_have_text("Themes")
    page.keyboard.press("Alt+6")
    page.get_by_role("button", name="Links").click()
    page.reload()
    expect(current).to_have_text("Share")
    expect(page.get_by_role("button", name="Links")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Mask the selected text")
    page.keyboard.press("Escape")
    page.get_by_label("A word or name to mask").press_sequentially("[u?")
    expect(current).to_have_text("Share")


def test_undo_redo_and_the_history_say_what_they_do(visit, served):
    served.post("share/title", title="One")
    served.post("share/title", title="<b>Two</b>")
    page = visit(served, "share")
    title = page.get_by_label("Title", exact=True)
    expect(page.locator("#undo")).to_have_attribute("title", "Undo: Set the title to '<b>Two</b>'")
    page.keyboard.press("Control+z")
    expect(page.locator("#status")).to_contain_text("Undone: Set the title to '<b>Two</b>'")
    expect(title).to_have_value("One")
    page.keyboard.press("Control+Shift+z")
    expect(title).to_have_value("<b>Two</b>")
    page.keyboard.press("Shift+H")
    page.get_by_role("button", name="The analysis as it was made").click()
    expect(title).to_have_value("")
    expect(page.locator("#status")).to_have_text("Every step is undone")
    expect(page.locator("#redo")).to_have_attribute("title", "Redo: Set the title to 'One'")
    expect(page.locator("#saved")).to_have_text("Saved")


def test_a_stale_tab_saves_nothing_and_catches_up(visit, served):
    page = visit(served, "share")
    served.post("share/mask", word="Minstergate")
    set_title(page, "Late")
    expect(page.locator("#problem")).to_contain_text("changed in another tab")
    expect(page.locator("#saved")).to_have_text("Not saved")
    expect(page.get_by_role("button", name="Unmask Minstergate")).to_be_visible()
    assert "title" not in served.project.settings


def test_a_full_disk_is_said_and_the_next_try_can_succeed(visit, served, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    page = visit(served, "share")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", refuse)
        set_title(page, "Lost")
        expect(page.locator("#problem")).to_contain_text(
            re.compile("Not saved.*No space left.*try again")
        )
        expect(page.locator("#saved")).to_have_text("Not saved")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert served.project.settings["title"] == "Lost"


def test_a_stopped_and_a_restarted_server_say_what_to_do(visit, serve, served):
    page = visit(served, "share")
    served.stop()
    set_title(page, "Lost")
    expect(page.locator("#problem")).to_contain_text("Run “lla open” again")
    expect(page.locator("#saved")).to_have_text("Not connected")
    again = serve(Workbench(served.workbench.folder, project=served.project), served.port)
    visit(again, "start")
    page.bring_to_front()
    set_title(page, "Lost again")
    expect(page.locator("#problem")).to_contain_text("address that 'lla open' printed last")
    expect(page.locator("#saved")).to_have_text("Not connected")
    assert "title" not in again.project.settings


def test_two_workbenches_share_a_browser(visit, serve):
    first, _ = visit(serve()), visit(serve())
    status = first.evaluate("fetch('/static/lla/dom.js').then(response => response.status)")
    assert status == 200


def test_a_screen_takes_no_keys_before_it_is_drawn_and_is_dimmed_while_it_is_slow(visit, served):
    page, held = visit(served, "start"), []
    page.route("**/share/view*", lambda route: held.append(route), times=1)
    page.keyboard.press("Alt+6")
    expect(page.locator("#screen-share")).to_have_css("opacity", "0.5")
    page.keyboard.press("/")
    held[0].continue_()
    expect(page.locator("#screen-share")).to_have_css("opacity", "1")
    expect(page.locator("#problem")).to_be_hidden()


def test_a_double_click_is_one_change_but_two_undos_are_two(visit, served):
    served.post("share/title", title="One")
    page = visit(served, "codes")
    with served.workbench.lock:
        page.get_by_role("button", name="Start from the").dblclick()
    expect(page.locator(".code-list li").first).to_be_visible()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert served.project.history.position == 2
    with served.workbench.lock:
        page.locator("#undo").dblclick()
    expect(page.locator("#undo")).to_have_attribute("title", "Nothing to undo")


def test_a_tick_outlasts_a_redraw_that_began_before_it(visit, serve):
    table = {"text": ["More buses", "More trees"], **{name: ["x", "y"] for name in "abc"}}
    served, held = serve(lla.analyze(table, text="text")), []
    page = visit(served, "share")
    boxes = page.get_by_role("group", name="Columns beside each idea").get_by_role("checkbox")
    page.route("**/share/pieces*", lambda route: held.append(route), times=2)
    with page.expect_request("**/share/pieces*"):
        boxes.nth(0).click()
    with page.expect_response("**/share/show*"):
        boxes.nth(1).click()
    with page.expect_request("**/share/pieces*"):
        held[0].continue_()
    with page.expect_request("**/share/show*") as last:
        boxes.nth(2).click()
    held[1].continue_()
    assert last.value.post_data_json == {"columns": ["a", "b", "c"]}
