import polars as pl
import pytest

import lla

expect = pytest.importorskip("playwright.sync_api").expect


def listed(served, **view):
    return served.get("themes/view", view=view)


def ids_in(answer):
    return [idea["id"] for idea in answer["ideas"]]


def theme_of(served, id):
    return served.project.analysis.ideas.filter(id=id)["theme"].item()


@pytest.fixture
def largest(town):
    return town.themes.sort(-pl.col("ideas"), "theme").row(0, named=True)


@pytest.fixture
def page(visit, served):
    return visit(served, "themes")


def cards(page):
    return page.locator("#screen-themes .idea").evaluate_all("all => all.map(i => i.dataset.id)")


def card(page, id):
    return page.locator(f'#screen-themes .idea[data-id="{id}"]')


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def title(page):
    return page.locator("#screen-themes h1")


# The routes.


def test_a_theme_is_read_least_sure_first_and_its_pages_hold_each_group_once(served, town, largest):
    pages = [listed(served, page=page) for page in range(-(-listed(served)["cards"] // 25))]
    ideas = [idea for each in pages for idea in each["ideas"]]
    confidence = [idea["theme_confidence"] for idea in ideas]
    assert (pages[0]["list"], confidence) == (str(largest["theme"]), sorted(confidence))
    assert len({idea["id"] for idea in ideas}) == largest["distinct_ideas"]
    assert sum(idea["listed"] for idea in ideas) == largest["ideas"]
    assert listed(served, page=99)["page"] == len(pages) - 1


def test_every_number_opens_the_ideas_that_it_counts(served, town):
    first = listed(served, list="all")
    for theme in first["themes"]:
        name = str(theme["theme"])
        assert listed(served, list=name)["count"] == theme["ideas"]
        assert listed(served, list=name, only="sure")["count"] == theme["sure"]
    for name, size in first["sizes"].items():
        answer = listed(served, list=name)
        assert answer["count"] == size
        for only, count in answer["parts"]:
            assert listed(served, list=name, only=only)["count"] == count
    sizes = first["sizes"]
    assert sum(theme["ideas"] for theme in first["themes"]) + sizes["none"] == sizes["all"]
    assert sizes["all"] + sizes["aside"] == len(town.ideas)
    idea = listed(served, list="all", order="copies")["ideas"][0]
    assert listed(served, list="all", copies=idea["id"])["cards"] == idea["copies"] > 1
    for each in idea["evidence"]:
        assert listed(served, list="all", word=each["word"])["count"] == each["ideas"]
        assert listed(served, list=str(idea["theme"]), word=each["word"])["count"] == each["inside"]


def test_a_list_keeps_its_order_while_it_is_edited(served):
    before = listed(served)
    view = {"list": before["list"], "since": before["since"]}
    after = served.post("themes/confirm", ids=ids_in(before)[:2], view=view)
    assert ids_in(after) == ids_in(before)
    assert [idea["placed"] for idea in after["ideas"][:3]] == [True, True, False]
    assert ids_in(listed(served))[0] == ids_in(before)[2]


def test_a_card_stands_for_the_copies_that_are_folded_into_it(served):
    idea = listed(served, list="all", order="copies")["ideas"][0]
    view = {"list": "all", "copies": idea["id"]}
    left = served.post("themes/withdraw", ids=[idea["id"]], view=view)
    assert left["sizes"]["aside"] == listed(served, list="aside")["count"]
    assert len(served.project.analysis.log.ids("withdraw")) == 1
    served.project.undo()
    served.post("themes/withdraw", ids=[idea["id"]], view={"list": "all"})
    assert len(served.project.analysis.log.ids("withdraw")) == idea["copies"]
    assert ids_in(listed(served, list="aside", search=idea["id"])) == [idea["id"]]


def test_a_check_lapses_when_unread_ideas_come_in(served, town):
    a, b, c = town.themes["theme"][:3]

    def mark():
        (theme,) = (each for each in listed(served)["themes"] if each["theme"] == a)
        return theme["checked"], theme["added"]

    served.post("themes/check", theme=a, checked=True)
    served.post("themes/move", all=True, to=a, view={"list": str(b)})
    assert mark() == (True, 0)
    merged = served.post("themes/merge", theme=c, into=a, view={"list": str(c)})
    assert (merged["list"], mark()) == (str(a), (False, town.themes["ideas"][2]))


def test_all_of_a_theme_that_is_gone_is_not_all_of_another(served):
    with pytest.raises(lla.LlaError, match="no longer there"):
        served.post("themes/withdraw", all=True, view={"list": "999"})
    assert served.project.history.steps == ()


def test_a_later_export_lists_its_new_ideas(served, town_table, tmp_path):
    added = town_table.head(1).with_columns(
        id=pl.lit("9001"), text=pl.lit("Night buses to the farms")
    )
    pl.concat([town_table, added]).write_csv(tmp_path / "later.csv")
    served.project.update(tmp_path / "later.csv")
    assert [(idea["id"], idea["new"]) for idea in listed(served, list="new")["ideas"]] == [
        ("9001", True)
    ]


# The screen.


def test_quick_keys_move_one_idea_each_and_undo_puts_it_back(page, served, largest):
    before, ideas = cards(page), listed(served)["ideas"]
    at = next(at for at, idea in enumerate(ideas) if idea["alternatives"])
    press(page, *"j" * at, "1", "0")
    expect(card(page, before[at + 1])).to_have_count(0)
    expect(card(page, before[at + 2])).to_be_focused()
    assert theme_of(served, before[at]) == ideas[at]["alternatives"][0]
    assert theme_of(served, before[at + 1]) is None
    press(page, "u")
    expect(card(page, before[at + 1])).to_have_count(1)
    assert cards(page)[at : at + 2] == before[at + 1 : at + 3]


def test_scroll_and_focus_survive_an_edit(page):
    before = cards(page)
    press(page, *"j" * 12)
    card(page, before[12]).evaluate("idea => idea.scrollIntoView({ block: 'center' })")
    top = card(page, before[12]).bounding_box()["y"]
    press(page, "0")
    expect(card(page, before[12])).to_have_count(0)
    expect(card(page, before[13])).to_be_focused()
    assert card(page, before[13]).bounding_box()["y"] == pytest.approx(top, abs=2)


def test_a_range_moves_to_a_new_theme_with_the_name_as_typed(page, served):
    chosen = cards(page)[1:4]
    press(page, "j", "Shift+J", "Shift+J", "m")
    page.keyboard.type("2030 <b>plans</b>")
    press(page, "Enter")
    expect(page.locator(".theme-list")).to_contain_text("2030 <b>plans</b>")
    ideas = served.project.analysis.ideas.filter(
        pl.col("duplicate_of").is_null(), theme_label="2030 <b>plans</b>"
    )
    assert sorted(ideas["id"]) == sorted(chosen)


def test_rename_merge_split_and_drop(page, served, town, largest):
    other = town.themes.sort(-pl.col("ideas"), "theme").row(1, named=True)
    press(page, "r")
    page.keyboard.type(other["label"])
    press(page, "Enter")
    expect(page.locator("#problem")).to_contain_text("Two themes would be called")
    page.get_by_label("The theme’s name").fill("Getting about")
    press(page, "Enter")
    expect(title(page)).to_have_text("Getting about")
    expect(card(page, cards(page)[0])).to_be_focused()

    press(page, "Shift+M")
    page.keyboard.type(other["label"])
    press(page, "Enter")
    expect(page.locator("#only- small")).to_have_text(str(largest["ideas"] + other["ideas"]))
    press(page, "Shift+S", "Enter")
    expect(page.locator(".theme-list li")).to_have_count(len(town.themes))
    size = served.project.analysis.themes.filter(theme=other["theme"])["ideas"].item()
    press(page, "Shift+D", "Enter")
    expect(page.locator(".theme-list li")).to_have_count(len(town.themes) - 1)
    page.locator('[data-view="aside"]').click()
    expect(page.get_by_role("button", name="Theme dropped")).to_contain_text(str(size))
    dropped = page.get_by_role("button", name="Theme dropped")
    dropped.click()
    expect(dropped).to_have_attribute("aria-pressed", "true")
    first, second = cards(page)[:2]
    card(page, second).get_by_role("button", name="Restore").click()
    expect(card(page, second)).to_have_count(0)
    card(page, first).locator(".idea-text").click()
    press(page, "b")
    expect(card(page, first)).to_have_count(0)
    expect(page.locator("#status")).to_contain_text("Restored 1 idea to")
    assert served.project.analysis.edits.filter(kind="restore")["id"].to_list() == [second, first]


def test_checking_goes_on_to_the_next_theme_and_outlasts_a_reload(page, town):
    labels = town.themes.sort(-pl.col("ideas"), "theme")["label"]
    press(page, "c")
    expect(title(page)).to_have_text(labels[1])
    page.reload()
    expect(title(page)).to_have_text(labels[1])
    expect(page.locator("#screen-themes .checking")).to_have_text(
        f"1 of {len(labels)} themes checked"
    )


def test_a_search_becomes_a_theme(page, served, town):
    found = town.search("bus")
    press(page, "/")
    page.keyboard.type("bus")
    press(page, "Enter")
    expect(page.locator("#screen-themes .idea.cursor")).to_be_focused()
    expect(page.locator("#only- small")).to_have_text(str(len(found)))
    marked = page.locator("#screen-themes mark").all_inner_texts()
    assert {text.lower() for text in marked} == {"bus", "buses"}
    press(page, "t", "Enter")
    expect(title(page)).to_have_text("Bus")
    assert served.project.analysis.ideas.filter(theme_label="Bus")["id"].equals(found["id"])


def test_only_the_ticked_like_ideas_follow(visit, serve):
    texts = ["Dogs bark all night", "Loud dogs bark at night", "Dogs bark at night time"]
    texts += ["Bike lanes", "More bike lanes", "Bike racks"]
    served = serve(lla.analyze(texts, themes=1))
    page = visit(served, "themes?view=all&order=file")
    press(page, "m")
    page.keyboard.type("Noise")
    press(page, "Enter")
    expect(page.locator("#offer")).to_contain_text("2 like ideas could follow")
    press(page, "f")
    second = page.locator(".followers .idea-text").nth(1).inner_text()
    press(page, "j", "x", "Enter")
    expect(page.locator('.theme-list button:has-text("Noise") .number')).to_have_text("2")
    assert served.project.analysis.ideas.filter(theme_label="Noise")["text"].to_list() == [
        texts[0],
        second,
    ]


def test_four_odd_rows_stay_text(visit, serve):
    texts = [
        "<img src=x onerror=alert(1)> bike lanes",
        "مسارات للدراجات في المدينة",
        "long " * 500,
        "n/a",
    ]
    page = visit(serve(lla.analyze(texts)), "themes?view=all&order=file")
    expect(card(page, 1)).to_contain_text(texts[0])
    expect(card(page, 2).locator(".idea-text")).to_have_css("direction", "rtl")
    press(page, "j", "j", "Enter")
    expect(card(page, 3).locator(".idea-text")).to_have_text(texts[2])


def test_an_undo_puts_a_theme_back_in_its_place(page, town):
    entries = page.locator(".theme-list li")
    before = entries.all_inner_texts()
    press(page, "Shift+D", "Enter")
    expect(entries).to_have_count(len(town.themes) - 1)
    press(page, "u")
    expect(entries).to_have_text(before, use_inner_text=True)


def test_a_selection_is_sent_once_and_a_quick_key_after_a_dialog_is_for_the_next(page, served):
    before = cards(page)
    with served.workbench.lock:
        press(page, "Shift+J", "0", "0")
    expect(card(page, before[1])).to_have_count(0)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert served.project.history.position == 1
    with served.workbench.lock:
        press(page, "m", "Enter", "0")
    expect(card(page, before[3])).to_have_count(0)
    expect(card(page, before[4])).to_be_focused()
    assert [theme_of(served, id) is None for id in before[2:4]] == [False, True]


def test_the_picker_repeats_the_idea_that_it_covers(page, served):
    press(page, "m")
    expect(page.locator("dialog .idea-text")).to_contain_text(
        listed(served)["ideas"][0]["text"][:30]
    )


def test_two_quick_keys_go_two_themes_on(page, town):
    held = []
    page.route("**/themes/view*", lambda route: held.append(route), times=1)
    with page.expect_request("**/themes/view*"):
        press(page, "n")
    press(page, "n")
    held[0].continue_()
    expect(title(page)).to_have_text(town.themes.sort(-pl.col("ideas"), "theme")["label"][2])


def test_a_theme_in_the_list_keeps_the_focus_through_an_undo(page):
    press(page, "0")
    entry = page.locator(".theme-list [aria-current]")
    expect(page.locator("#status")).to_contain_text("Moved")
    entry.focus()
    press(page, "u")
    expect(page.locator("#status")).to_contain_text("Undone")
    expect(entry).to_be_focused()
