"""The overview, the ideas and the network, in a browser."""

import polars as pl
import pytest


@pytest.fixture
def ideas(page):
    """The section of all ideas, with its controls put back afterwards."""
    yield page.locator("#ideas")
    page.evaluate(
        """() => {
            for (const each of document.querySelectorAll("#ideas select")) each.selectedIndex = 0;
            const search = document.querySelector("#search");
            search.value = "";
            search.dispatchEvent(new Event("input"));
        }"""
    )


def test_the_first_screen_answers_the_question(page, town):
    text = page.inner_text("#overview")
    assert f"{town.ideas['set_aside'].null_count()} ideas" in text
    assert f"{len(town.themes)} themes" in text
    assert "wording, not support" in text
    assert town.themes["label"][0] in text
    first = page.locator(".first .idea").first
    assert town.ideas.filter(id=first.get_attribute("data-id"))["rank"].item() == 1
    assert "Support" in first.inner_text()
    for part in (first, page.locator(".theme-bar").first, page.locator("input[type=search]")):
        box = part.bounding_box()
        assert box["y"] + box["height"] < 800


def test_a_theme_opens_its_ideas_by_keyboard(page, town, listed, groups_of):
    bar = page.locator(".theme-bar", has_text=town.themes["label"][0])
    bar.press("Enter")
    panel = page.locator("#panel")
    assert groups_of(listed(panel)) == groups_of(town.ideas.filter(theme=0)["id"])
    assert panel.locator("mark").count() > 10
    page.keyboard.press("Escape")
    assert not panel.is_visible()
    assert bar.evaluate("bar => bar === document.activeElement")


def test_search_finds_and_marks_other_spellings(page, ideas, town, listed, groups_of):
    page.fill("input[type=search]", "Libraries")
    expected = town.ideas.filter(pl.col("text").str.contains("(?i)librar(y|ies)"))
    assert groups_of(listed(ideas)) == groups_of(expected["id"])
    assert "library" in ideas.locator("mark").all_inner_texts()
    page.fill("input[type=search]", "qqqq")
    assert "No idea matches" in ideas.inner_text()


def test_filters_combine(ideas, town, listed, groups_of):
    ideas.locator("[name=class]").select_option("popular")
    ideas.locator("[name='facet:district']").select_option("Highcroft")
    expected = town.ideas.filter(theme_class="popular", district="Highcroft")
    assert groups_of(listed(ideas)) == groups_of(expected["id"])
    theme = expected["theme"][0]
    ideas.locator("[name=theme]").select_option(str(theme))
    assert groups_of(listed(ideas)) == groups_of(expected.filter(theme=theme)["id"])


@pytest.mark.parametrize("score", ["authority", "novelty", "value"])
def test_ideas_sort_by_any_score(ideas, town, listed, score):
    ideas.locator("[name=theme]").select_option("0")
    ideas.locator("[name=sort]").select_option(score)
    scores = dict(town.ideas["id", score].rows())
    shown = [scores[id] for id in listed(ideas)]
    assert len(set(shown)) > 3
    assert shown == sorted(shown, reverse=True)


def test_the_selection_downloads(page, ideas, town):
    ideas.locator("[name=theme]").select_option("1")
    with page.expect_download() as download:
        ideas.get_by_text("Download").click()
    saved = pl.read_csv(download.value.path(), infer_schema=False)
    assert set(saved["id", "text"].rows()) == set(town.ideas.filter(theme=1)["id", "text"].rows())
    assert "author" not in saved.columns


def test_an_explanation_agrees_with_the_library(page, town, listed, groups_of):
    card = page.locator(".first .idea", has_not_text="sent").first
    explanation = town.explain(card.get_attribute("data-id"))
    card.locator(".idea-text").click()
    panel = page.locator("#panel")
    for reward in ("authority", "expertise"):
        shown = panel.locator(f"[data-reward={reward}]")
        assert f"above {min(explanation.percentiles[reward], 0.99):.0%}" in shown.inner_text()
        earned = dict(explanation.words["word", reward].rows())
        best = shown.locator("bdi").first.inner_text()
        assert earned[best] == pytest.approx(max(earned.values()))
    assert panel.locator(".pair-class + .chips .chip").count() == len(explanation.pairs)
    assert groups_of(listed(panel.locator(".nearest"))) == groups_of(explanation.neighbours["id"])
    panel.locator(".reward .chip").first.click()
    panel.get_by_text("← Back").click()
    assert panel.locator("blockquote").inner_text() == explanation.idea["text"]


def test_a_point_of_the_plot_opens_its_idea(page, town):
    canvas = page.locator(".scatter canvas")
    idea = town.explain(town.ideas.sort("rank")["id"][100])
    side = canvas.bounding_box()["width"] - 16
    x, y = (idea.percentiles[name] * side for name in ("authority", "expertise"))
    canvas.click(position={"x": 8 + x, "y": 8 + side - y})
    assert page.inner_text("#panel blockquote") == idea.idea["text"]


def test_a_word_and_a_link_open_their_ideas(page, town, listed, groups_of):
    page.locator(".node", has=page.get_by_text("solar", exact=True)).locator("circle").click()
    panel, texts = page.locator("#panel"), pl.col("text").str.to_lowercase()
    assert groups_of(listed(panel)) == groups_of(
        town.ideas.filter(texts.str.contains("solar"))["id"]
    )
    panel.locator(".chip", has_text="solar panels").click()
    assert len(listed(panel)) == town.pairs.filter(phrase="solar panels")["ideas"].item()
    assert panel.locator("mark").first.inner_text().lower().startswith("solar panel")
    page.keyboard.press("Escape")
    page.locator(".link").last.dispatch_event("click")
    assert listed(panel)


def test_the_network_zooms_pans_and_finds(page):
    def view():
        return page.eval_on_selector(
            ".world",
            "g => { const m = g.transform.baseVal.consolidate().matrix; return [m.a, m.e] }",
        )

    page.get_by_label("Zoom in").click()
    scale, left = view()
    assert scale > 1
    page.locator("svg.network").press("ArrowRight")
    assert view()[1] < left
    page.mouse.move(600, 500)
    page.mouse.down()
    page.mouse.move(750, 500, steps=3)
    page.mouse.up()
    assert view()[1] > left
    assert not page.is_visible("#panel")
    page.mouse.move(0, 0)
    page.fill("#find-word", "flooding")
    assert page.text_content(".node.chosen").startswith("flood")
    page.fill("#find-word", "")
    assert view() == [1, 0]


def test_no_two_labels_of_the_network_overlap(page, town):
    boxes = page.eval_on_selector_all(
        ".node:not(.unlabelled) text",
        "all => all.map(text => text.getBoundingClientRect().toJSON())",
    )
    assert len(boxes) > 5 * min(len(town.themes), 24)
    for at, a in enumerate(boxes):
        for b in boxes[:at]:
            wide = min(a["right"], b["right"]) - max(a["left"], b["left"])
            tall = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert wide < 3 or tall < 6


def test_the_page_fits_a_phone_and_prints_every_theme(visit, town_report, town):
    phone = visit(town_report, width=360)
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    phone.emulate_media(media="print")
    assert phone.locator(".later:visible").count() == phone.locator(".later").count()
    assert phone.locator(".theme-bar:visible").count() >= len(town.themes)
    assert not phone.is_visible(".bar")
