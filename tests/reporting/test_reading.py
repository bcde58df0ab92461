"""A reader's tasks, in a browser: search, the address, the numbers, the keyboard and paper."""

import re
from itertools import combinations

import polars as pl
import pypdfium2
import pytest

import lla

TEXTS = {
    "bus": "A night bus for the north side",
    "buses": "More buses on Sundays",
    "business": "Help small business owners",
    "abuse": "Stop abuse of parking permits",
    "park": "A new park by the river",
    "straight": "Please don't close the library",
    "curly": "Don’t sell the library garden",
    "hyphen": "High-speed internet in every school",
    "spaced": "We need high speed trains",
    "broken": "Paint the bike\nlanes green",
    "lane": "A bike lane by the river",
    "alone": "Zebras",
}


@pytest.fixture(scope="module")
def words_report(tmp_path_factory):
    analysis = lla.analyze(pl.DataFrame({"id": [f"#{id}" for id in TEXTS], "text": TEXTS.values()}))
    analysis = lla.edit(analysis, move={"#alone": None})
    return lla.report(analysis, tmp_path_factory.mktemp("words"))


@pytest.fixture
def tab(browser, town_report):
    """A page with a history of its own."""
    page = browser.new_page()
    page.set_default_timeout(20_000)
    page.goto((town_report / "report.html").as_uri() + "?question=1")
    page.wait_for_selector("body[data-ready]", state="attached")
    yield page
    page.close()


def count_in(scope):
    return int(scope.locator(".count").inner_text().split()[0].replace(",", ""))


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("bus", "bus buses"),
        ('"bus"', "bus buses"),
        ("Buses,", "bus buses"),
        ("parkour", ""),
        ("libraries", "straight curly"),
        ("train", "spaced"),
        ("news", ""),
        ("don’t", "straight curly"),
        ("don't", "straight curly"),
        ("high-speed", "hyphen spaced"),
        ('"bike lanes"', "broken lane"),
        ('"lanes bike"', ""),
        ("on", "buses"),
    ],
)
def test_search_finds_whole_words_in_their_forms(visit, words_report, listed, search, found):
    page = visit(words_report)
    page.fill("#search", search)
    assert set(listed(page.locator("#ideas"))) == {f"#{id}" for id in found.split()}
    assert page.locator("#ideas .idea:has(mark)").count() == len(found.split())


def test_half_a_word_is_offered_its_endings_and_tab_reaches_the_results(visit, words_report):
    page = visit(words_report)
    page.fill("#search", "libr")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.input_value("#search") == "library"
    page.keyboard.press("Tab")
    assert "library" in page.inner_text(".idea-text:focus")


def test_each_spelling_of_a_word_opens_apart(visit, words_report, listed):
    page = visit(words_report)
    page.fill("#search", "bus")
    page.locator("#ideas .spellings .chip", has_text="buses").click()
    assert listed(page.locator("#panel")) == ["#buses"]


def test_the_networks_zoom_and_a_tables_order_survive_a_reload(tab):
    table = tab.locator("section[aria-label=Evaluation] table")
    before = table.inner_text()
    table.get_by_text("Score").click()
    order = table.inner_text()
    tab.get_by_label("Zoom in").click()
    tab.wait_for_function("location.hash.includes('zoom=1.600')")
    tab.reload()
    assert "scale(1.6)" in tab.get_attribute(".world", "transform")
    assert table.inner_text() == order != before


def test_the_view_survives_a_reload_back_and_forward(tab, listed):
    ideas = tab.locator("#ideas")
    everything = count_in(ideas)
    tab.locator("#search").press_sequentially("bus")
    searched = count_in(ideas)
    ideas.locator("[name='facet:district']").select_option("Highcroft")
    ideas.locator("[name=sort]").select_option("novelty")
    chosen = listed(ideas)
    ideas.locator(".idea-text").first.click()
    text = tab.inner_text("#panel blockquote")
    assert "?question=1#ideas?" in tab.url
    tab.reload()
    assert tab.inner_text("#panel blockquote") == text
    assert listed(ideas) == chosen
    assert abs(ideas.bounding_box()["y"]) < 100
    tab.go_back()
    tab.wait_for_selector("#panel", state="hidden")
    for steps, move, count in ((2, tab.go_back, searched), (1, tab.go_back, everything)):
        for _ in range(steps):
            move()
        assert count_in(ideas) == count
    for _ in range(3):
        tab.go_forward()
    assert listed(ideas) == chosen
    assert 0 < len(chosen) < searched < everything


def test_every_kind_of_panel_has_an_address_and_a_broken_one_opens_none(tab):
    kinds = [".theme-bar", ".node", ".link", ".corner", ".heat td button", ".part", ".strip[role]"]
    shown = {}
    for kind in kinds:
        tab.locator(kind).first.dispatch_event("click")
        shown[tab.evaluate("location.href")] = tab.inner_text("#panel h2 ~ .list-head")
    assert len(shown) == len(kinds)
    for address, count in shown.items():
        tab.goto(address)
        assert tab.inner_text("#panel h2 ~ .list-head") == count
    tab.goto(address[:-9])
    tab.wait_for_selector("#panel", state="hidden")


CLICK_NUMBERS = """() => {
    const panel = document.querySelector("#panel");
    const number = element => parseInt(element.textContent.replaceAll(",", ""));
    const [wrong, kinds] = [[], new Set()];
    function check(kind, element, said) {
        element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
        const found = number(panel.querySelector(".count"));
        const title = panel.querySelector("h2").textContent;
        if (found !== said) wrong.push([kind, title, said, found]);
        kinds.add(kind);
    }
    const kindOf = card =>
        `${card.closest("section").ariaLabel} ${card.className.split(" ").at(-1)}`;
    const some = all => [...all].filter((_, at) => at % Math.ceil(all.length / 6) === 0);
    for (const card of document.querySelectorAll("main .card")) {
        for (const each of some(card.querySelectorAll(".opens")))
            check(kindOf(card), each, number(each));
        const named = card.querySelectorAll(":is(button,rect,text)[aria-label*=' idea']");
        const bridges = card.querySelectorAll(".bridge");
        for (const each of [...some(named), ...bridges]) {
            const said = each.ariaLabel.match(/([\\d,]+) (?:is|are) /)
                ?? each.ariaLabel.match(/([\\d,]+) ideas?/);
            const kind = each.matches(".bridge") ? "bridge" : kindOf(card);
            check(kind, each, number({ textContent: said[1] }));
        }
    }
    const inPanel = {
        theme: ".theme-bar", idea: ".idea-text", shared: ".heat [aria-label*=' pairs']",
    };
    for (const [kind, opener] of Object.entries(inPanel)) {
        if (!document.querySelector(opener)) continue;
        document.querySelector(opener).click();
        for (const each of some(panel.querySelectorAll(".opens")))
            check(kind, each, number(each));
    }
    return { wrong, kinds: [...kinds] };
}"""


def test_every_kind_of_number_opens_that_many_ideas(page):
    checked = page.evaluate(CLICK_NUMBERS)
    assert checked["wrong"] == []
    assert set(checked["kinds"]) >= {
        *("Overview themes", "Network map", "Network bridges", "bridge", "theme", "idea", "shared"),
        *("Support of-ranges", "Groups of-heat", "Groups of-phrases", "Cross impact of-table"),
        *("Trends of-table", "Trends of-volume"),
    }


@pytest.fixture(scope="module")
def decision_report(town, town_table, town_path, tmp_path_factory):
    """A page with the sections that `town_report` lacks, but for documents."""
    marks = town_table["votes_for"].cast(int).to_list()
    again = lla.analyze(town_path, previous=town)
    learned = lla.learn(again, [mark if row % 2 else None for row, mark in enumerate(marks)])
    results = (
        lla.code(learned, town_path.with_name("events.csv")),
        lla.standings(learned, 20),
        lla.select(learned, 12, most={"theme": 2, "district": 4, "topic": 5}),
    )
    return lla.report(learned, tmp_path_factory.mktemp("decision"), *results, show="district")


def test_the_numbers_of_codes_standings_and_a_selection_open_as_many(visit, decision_report):
    page = visit(decision_report)
    checked = page.evaluate(CLICK_NUMBERS)
    assert checked["wrong"] == []
    names = ("Codes", "Standings", "Selection", "Changes")
    assert set(checked["kinds"]) >= {f"{name} of-table" for name in names}
    quotas = page.locator(".card:has(h3:text('Winners by'))")
    assert [each.locator(".opens").count() > 0 for each in quotas.all()] == [True, True, False]


def test_the_numbers_of_each_question_of_a_survey_open_as_many(browser, town_table, tmp_path):
    table = town_table.head(150).select(
        "district", first="text", second=pl.col("text").reverse(), weight=pl.col("votes_for") + "1"
    )
    survey = lla.run_survey(table, ["first", "second"], weight="weight", group="district")
    address = (lla.report(survey, tmp_path) / "report.html").as_uri()
    page = browser.new_page()
    for question in (1, 2):
        page.goto(f"{address}?question={question}")
        page.wait_for_selector("body[data-ready]", state="attached")
        assert leads(page)["Overview"].startswith("People wrote most about “")
        checked = page.evaluate(CLICK_NUMBERS)
        assert checked["wrong"] == []
        assert {"Overview themes", "Groups of-heat"} <= set(checked["kinds"])
    page.close()


def leads(page):
    """Return the first words under each section's title."""
    first = "each => [each.ariaLabel, each.querySelector(':scope > :not(h2)').textContent]"
    return dict(page.eval_on_selector_all("main > section", f"all => all.map({first})"))


def test_every_section_opens_with_one_plain_sentence(visit, page, decision_report, town_results):
    said = leads(visit(decision_report)) | leads(page)
    assert set(said) == {
        *("Overview", "Network", "Ideas", "Method", "Codes", "Standings", "Selection", "Jury"),
        *("Support", "Groups", "Trends", "Tone", "Cross impact", "Shortlist", "Evaluation"),
        "Changes",
    }
    jargon = r"interval|signific|AUC|F1|kappa|modularity|coherence|correlat|merit|\d\.\d\d|[_(:]|--"
    for sentence in said.values():
        assert re.fullmatch(r"[A-Z\d][^.]{20,200}\.", sentence)
        assert not re.search(jargon, sentence)
    agreed = len(town_results["support"].ideas.filter(stance="agreed"))
    assert f"clearly agree with {agreed}," in said["Support"]
    assert re.search("Eel Meadows raises .flood.* more", said["Groups"])
    assert "write more about “flood" in said["Trends"]
    assert said["Selection"].startswith("12 ideas were selected")


def test_a_selection_opens_its_page(visit, decision_report):
    page = visit(decision_report, width=1200)
    assert page.locator("nav a").first.inner_text() == "Selection"
    assert page.locator("main tbody tr").first.bounding_box()["y"] < 600


@pytest.mark.parametrize("width", [1280, 360])
def test_long_headings_of_a_matrix_stay_in_their_cells(visit, town_table, tmp_path, width):
    names = [
        f"{'Professionalism/Competence/Courtesy of the staff and the wards ' * (at % 3)}{at}"
        for at in range(14)
    ]
    table = town_table.select(
        "text", team=pl.Series([names[row % 14] for row in range(len(town_table))])
    )
    analysis = lla.analyze(table)
    page = visit(lla.report(analysis, tmp_path, lla.compare(analysis, "team")), width=width)
    assert (
        page.eval_on_selector_all(
            ".heat th",
            """all => all.filter(head => {
            const range = document.createRange();
            range.selectNodeContents(head.querySelector("bdi"));
            const [text, cell] = [range, head].map(each => each.getBoundingClientRect());
            const over = [cell.left - text.left, text.right - cell.right, cell.top - text.top];
            return Math.max(...over, text.bottom - cell.bottom) > 2;
        }).map(head => head.textContent)""",
        )
        == []
    )


def test_hover_click_search_and_the_pairs_table_agree(visit, town, tmp_path):
    page = visit(lla.report(town, tmp_path))
    words, links = page.evaluate(
        """async () => {
            const { selectRows } = await import("lla/selection.js");
            return [".node", ".link"].map(kind =>
                [...document.querySelectorAll(kind)].filter((_, at) => at % 12 === 0).map(mark => {
                    mark.dispatchEvent(new PointerEvent("pointermove"));
                    const [name, tip] = document.querySelector("#tip").textContent.split(": ");
                    mark.dispatchEvent(new MouseEvent("click"));
                    const opened = document.querySelector("#panel .count").textContent;
                    const searched = selectRows({ search: name }).length;
                    return [name, parseInt(tip), parseInt(opened), searched];
                }));
        }"""
    )
    assert min(len(words), len(links)) > 20
    assert [each for each in words if not each[1] == each[2] >= each[3] > 0] == []
    # A search leaves out only the other words of a stem, as animation is to animal.
    assert sum(each[2] == each[3] for each in words) > 0.8 * len(words)
    assert [each for each in links if each[1] != each[2] or not each[1]] == []
    page.keyboard.press("Escape")
    page.fill("#find-word", "solar panels")
    page.locator(".matches .chip").first.click()
    assert count_in(page.locator("#panel")) == town.pairs.filter(phrase="solar panels")["ideas"][0]


def test_an_idea_says_why_it_has_its_theme_and_rank(visit, town, tmp_path):
    solar = town.ideas.filter(pl.col("text").str.contains("solar panels"), copies=1)
    stays, moves = solar.filter(theme=solar["theme"].mode()[0])["id"][:2]
    other = town.themes.filter(pl.col("theme") != solar["theme"].mode()[0])["theme"][0]
    page = visit(lla.report(lla.edit(town, move={moves: other}), tmp_path))

    def explained(id):
        page.evaluate(
            """async id => {
                const [{ ideas }, { openIdea }] =
                    await Promise.all([import("lla/data.js"), import("lla/panel.js")]);
                openIdea(ideas.id.indexOf(id));
            }""",
            id,
        )
        return page.inner_text("#panel")

    assert re.search(r"Of \d+ ideas with solar, \d+ are in this theme", explained(stays))
    assert "The analyst put it in" in explained(moves)
    best = explained(town.ideas.sort("mixed_value", descending=True, nulls_last=True)["id"][0])
    assert re.search(r"Mixed value.*\sabove 99% of ideas", best)
    assert "more in common with what others say, and more specific content" in best


def test_the_bars_add_up_and_ideas_with_no_theme_can_be_chosen(visit, words_report, listed):
    page = visit(words_report)
    assert sum(map(int, page.locator(".theme-bar .opens").all_inner_texts())) == len(TEXTS)
    page.locator(".unthemed button").click()
    assert "#alone" in (rest := listed(page.locator("#panel")))
    page.keyboard.press("Escape")
    page.fill("#search", "")
    page.select_option("[name=theme]", "none")
    assert listed(page.locator("#ideas")) == rest
    page.get_by_text("Clear", exact=True).click()


def test_a_cell_of_the_cross_impact_matrix_reads_as_a_sentence(page, town_results):
    impacts = town_results["cross_impact"]
    given, event, both = impacts.assigned.sort("both")["given", "event", "both"].row(-1)
    size = len(impacts.assignments.filter(event=given))
    matrix = page.locator("section[aria-label='Cross impact'] .of-heat")
    assert matrix.locator(".axis").count() == 2
    matrix.get_by_label(f"{given} → {event}:").click()
    said = f"Of {size} ideas on {given}, {both} are also on {event}."
    assert page.inner_text("#panel .lead") == said


def test_a_lost_theme_is_named_only_by_words_that_remain(tmp_path, data_of):
    buses = [f"More night buses to {place}" for place in ("town", "school", "work", "hospital")]
    trees = [f"Plant oak trees by the {place}" for place in ("river", "road", "square", "pond")]
    before = lla.analyze(buses + trees, themes=2)
    lost = before.ideas["theme"][-1]
    before = lla.edit(before, rename={lost: "night buses, secret orchard"})
    data = data_of(lla.report(lla.analyze(buses, previous=before), tmp_path))
    assert [lost, "night buses", "gone", 4, 0] in data["sections"][0]["blocks"][0]["cells"]
    assert "secret orchard" not in str(data)


def test_advice_on_options_stays_in_the_terminal(small, tmp_path, data_of, monkeypatch):
    notes = ["Dates were read day first. Give --date-order / date_order= to change.", "Use --id."]
    monkeypatch.setattr(type(small), "notes", property(lambda _: notes))
    data = data_of(lla.report(small, tmp_path))
    assert data["about"]["notes"] == ["Dates were read day first."]


def test_no_names_in_the_quadrants_or_the_matrix_overlap(visit, town, tmp_path):
    names = [f"Professionalism/Competence/Courtesy {letter}" for letter in "ABCDEF"]
    known = [[names[row % 6], names[row % 3]] for row in range(len(town.ideas))]
    events = dict(zip(names, ("bus", "library", "flood", "solar", "rent", "bike"), strict=True))
    page = visit(lla.report(town, tmp_path, lla.cross_impact(town, events, known=known)))
    boxes = page.eval_on_selector_all(
        ".point-name, .corner-name", "all => all.map(text => text.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 5
    spills = "all => all.some(head => head.scrollWidth > head.clientWidth + 1)"
    assert not page.eval_on_selector_all(".heat thead th", spills)
    for a, b in combinations(boxes, 2):
        wide = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(wide, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 1


def test_a_selection_released_outside_leaves_the_panel_open(page):
    page.locator(".first .idea-text").first.click()
    box = page.locator("#panel blockquote").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 25)
    page.mouse.down()
    page.mouse.move(100, box["y"] + 25)
    page.mouse.up()
    assert page.is_visible("#panel")
    page.mouse.click(100, 300)
    assert not page.is_visible("#panel")


def test_a_phone_cuts_no_name(visit, town_report):
    cut = visit(town_report, width=360).eval_on_selector_all(
        ".theme-bar .name, .range .name button, .heat th button",
        "all => all.filter(name => name.scrollWidth > name.clientWidth + 1).length",
    )
    assert cut == 0


def test_paper_names_the_filters_keeps_words_legible_and_prints_an_open_theme(tab, town):
    def printed():
        pages = pypdfium2.PdfDocument(tab.pdf(format="A4"))
        return " ".join(" ".join(each.get_textpage().get_text_bounded() for each in pages).split())

    tab.select_option("[name='facet:district']", "Highcroft")
    tab.evaluate(
        """() => addEventListener("beforeprint", () => {
            window.drawn = document.querySelector(".network").viewBox.baseVal.width;
        })"""
    )
    assert "District: Highcroft" in printed()
    assert tab.evaluate("drawn") < 700
    tab.locator(".theme-bar").first.click()
    last = tab.locator("#panel .idea-text").last.inner_text()
    text = printed()
    assert "Typical ideas" in text
    assert last[:20] in text
    assert "How the words connect" not in text


def test_dark_mode_has_light_text_on_dark_and_paper_stays_white(tab):
    def lightness(selector, name):
        colour = tab.eval_on_selector(selector, f"each => getComputedStyle(each).{name}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    tab.emulate_media(color_scheme="dark")
    for selector in ("body", ".card", "#panel", "#search"):
        assert lightness(selector, "backgroundColor") < 60 < 180 < lightness(selector, "color")
    assert min(lightness(each, "color") for each in ("h1", ".rank", ".findings", ".note")) > 150
    tab.emulate_media(media="print")
    assert lightness("body", "color") < 60


def test_a_card_keeps_a_title_apart_and_is_green_only_with_a_majority(visit, tmp_path):
    texts = ["Night buses\n\nWe need them\nat two", "More night buses"]
    analysis = lla.analyze({"text": texts, "yes": [5, 40], "no": [40, 5]})
    page = visit(lla.report(analysis, tmp_path, lla.support(analysis, "yes", "no")))
    assert page.inner_text(".first [data-id='1'] .idea-text") == "Night buses\nWe need them at two"
    assert page.locator(".first .score.support").all_inner_texts() == ["Support 89%"]


def test_tab_stops_only_at_the_named_marks_of_the_network(page):
    page.focus("svg.network")
    for _ in range(5):
        page.keyboard.press("Tab")
        assert page.locator("svg.network :focus[role=button][aria-label]").count() == 1
