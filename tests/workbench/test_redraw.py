"""The Themes screen keeps the items that an edit leaves alone, and none may go stale."""

from urllib.parse import urlsplit

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def shown(page):
    return page.locator("li.idea, .theme-list li").all_text_contents()


def test_a_redraw_keeps_unchanged_cards_and_shows_what_a_reload_shows(served, visit):
    page = visit(served, "themes")
    cards = page.locator("li.idea")
    expect(cards.first).to_be_focused()
    moved, kept = cards.first.get_attribute("data-id"), cards.element_handles()
    page.keyboard.press("0")
    expect(page.locator(f'li.idea[data-id="{moved}"]')).to_have_count(0)
    assert sum(card.evaluate("card => card.isConnected") for card in kept) > len(kept) / 2

    # A card names other themes too, which change without it.
    other = page.locator("li.idea .choices button").first.get_attribute("title")
    served.project.edit(rename={other.removeprefix("Move it to "): "Elsewhere"})
    page.keyboard.press("0")
    expect(page.locator("li.idea .choices").filter(has_text="Elsewhere").first).to_be_attached()
    before = shown(page)
    page.reload()
    expect(page.locator("body")).to_have_attribute("data-ready", "themes")
    assert sorted(shown(page)) == sorted(before)


def test_a_move_an_undo_and_a_redo_take_one_request_each(served, visit):
    page, routes = visit(served, "themes"), []
    page.on("request", lambda request: routes.append(urlsplit(request.url).path))
    first = page.locator("li.idea").first.get_attribute("data-id")
    for key, count in (("0", 0), ("u", 1), ("Control+y", 0)):
        page.keyboard.press(key)
        expect(page.locator(f'li.idea[data-id="{first}"]')).to_have_count(count)
    asked = [route for route in routes if "jobs" not in route and "like" not in route]
    assert asked == ["/api/themes/move", "/api/shell/undo", "/api/shell/redo"]
