"""The sections of further results, in a browser."""

import openpyxl
import polars as pl
import pytest

import lla
from lla.analysis.documents import roll_up
from lla.analysis.result import Result
from lla.reporting.page import plot


def section(page, name):
    return page.locator(f"section[aria-label='{name}']")


def test_every_result_has_a_section_with_its_findings(page, town_results):
    titles = ["Shortlist", *(result.title for result in list(town_results.values())[1:])]
    assert page.locator("nav a").all_inner_texts()[3:] == [*titles, "Method"]
    text = page.inner_text("main")
    assert town_results["evaluate"].verdict in text
    assert f"lla {lla.__version__}" in text
    for slip in ("NaN", "undefined", "null", "[object", "[phone]"):
        assert slip not in text
    assert page.locator("[d*=NaN], [x=NaN], [y=NaN], [style*=NaN]").count() == 0


def test_a_full_stop_in_a_name_does_not_end_the_lead(small, tmp_path, data_of):
    class Asked(Result):
        title = "Asked"

        def tables(self):
            return {}

        def summary(self):
            return ["The town's choice is 'St. Ann'. It has 2 votes.", "Few voted."]

    (shown,) = data_of(lla.report(small, tmp_path, Asked()))["sections"]
    assert shown["lead"] == "The town's choice is 'St. Ann'."
    assert shown["sentences"] == ["It has 2 votes.", "Few voted."]


def test_the_shortlist_keeps_its_order_and_reasons(page, town_results, listed):
    shortlist, shown = town_results["shortlist"], section(page, "Shortlist")
    assert listed(shown) == shortlist["id"].to_list()
    assert shown.locator(".reason").all_inner_texts() == shortlist["reason"].to_list()


def test_the_gains_chart_takes_a_further_score(page):
    shown = section(page, "Evaluation")
    assert shown.locator(".legend span").all_inner_texts() == ["rank", "word count", "chance"]
    shown.locator("select").select_option(label="novelty")
    assert shown.locator(".chart .series-2").count() == 1


def test_a_table_sorts(page, town_results):
    tests = section(page, "Evaluation").locator("table")
    tests.get_by_text("Pairs in the right order").click()
    best = town_results["evaluate"].metrics["auc"].max()
    assert tests.locator("tbody td").nth(1).inner_text() == f"{best:.0%}"


def test_a_cell_of_the_heat_map_opens_its_ideas(page, town_results, listed, groups_of):
    impacts = town_results["cross_impact"]
    given, event = impacts.impacts.sort("both")["given", "event"].row(-1)
    cell = section(page, "Cross impact").get_by_label(f"{given} → {event}:")
    cell.click()
    panel = page.locator("#panel")
    assert groups_of(listed(panel)) == groups_of(impacts.ideas(given, event)["id"])
    assert panel.locator("mark").count() > 0
    page.keyboard.press("Escape")
    cell.press("ArrowLeft" if event != impacts.events["event"][0] else "ArrowRight")
    assert page.locator(":focus").get_attribute("aria-label") != cell.get_attribute("aria-label")


def test_a_theme_opens_its_divisive_ideas(page, town_results, listed, groups_of):
    section(page, "Support").locator(".part.divisive").first.click()
    ideas, shown = town_results["support"].ideas, listed(page.locator("#panel"))
    theme = ideas.filter(id=shown[0])["theme"].item()
    assert groups_of(shown) == groups_of(ideas.filter(theme=theme, stance="divisive")["id"])


def test_groups_open_their_themes_and_shared_pairs(page, town, listed, groups_of):
    groups, panel = section(page, "Groups"), page.locator("#panel")
    groups.get_by_label(f"{town.themes['label'][0]} → Highcroft:").click()
    expected = town.ideas.filter(theme=0, district="Highcroft")
    assert groups_of(listed(panel)) == groups_of(expected["id"])
    page.keyboard.press("Escape")
    groups.get_by_label("Highcroft → Kiln End:").click()
    panel.locator(".chip").first.click()
    districts = town.ideas.filter(pl.col("id").is_in(listed(panel)))["district"]
    assert set(districts) == {"Highcroft", "Kiln End"}


def test_a_period_opens_its_ideas(page, town, listed, groups_of):
    section(page, "Trends").get_by_label("2025-03:").click()
    march = town.ideas.filter(
        pl.col("date").str.starts_with("2025-03"), pl.col("set_aside").is_null()
    )
    assert groups_of(listed(page.locator("#panel"))) == groups_of(march["id"])


def test_a_jury_quadrants_and_votes_in_favour(town, town_table, visit, listed, tmp_path):
    marks = town_table["votes_for"].cast(int).to_list()
    learned = lla.learn(town, [mark if row % 2 else None for row, mark in enumerate(marks)])
    names = [["A", "B"], ["A", "B"], ["A"], ["C"], ["C"], []]
    events = {"A": "bus", "B": "library", "C": "flood"}
    impacts = lla.cross_impact(town, events, known=[names[row % 6] for row in range(len(marks))])
    shown = visit(lla.report(learned, tmp_path, impacts, lla.support(town, "votes_for")))
    assert "learned from the jury" in shown.inner_text("#overview")
    assert listed(section(shown, "Jury")) == learned.learning.suggestions["id"].to_list()
    assert "×" in shown.inner_text(".first .support")
    shown.locator(".point[aria-label^='C:']").press("Enter")
    assert shown.inner_text("#panel h2") == "C"


def test_a_notebook_shows_one_plot_in_a_frame(town, visit, tmp_path):
    (tmp_path / "notebook.html").write_text(
        f"<meta charset='utf-8'>{plot(town, part='network')._repr_html_()}", "utf-8"
    )
    frame = visit(tmp_path / "notebook.html").frame_locator("iframe")
    frame.locator(".cluster-title").first.click()
    assert frame.locator("#panel .idea").count() > 0
    assert frame.locator("section").count() == 1
    with pytest.raises(lla.LlaError, match="'network'"):
        plot(town, part="pie")


def test_a_record_without_text_is_found_by_its_attributes(town_table, visit, listed, tmp_path):
    records = town_table["id", "district", "selected"]
    shown = visit(lla.report(lla.analyze(records, attributes=records.columns[1:]), tmp_path))
    shown.fill("input[type=search]", "selected=yes")
    assert set(listed(shown.locator("#ideas"))) == set(records.filter(selected="yes")["id"])


def test_a_document_opens_its_passages(town_table, visit, listed, tmp_path):
    texts = town_table.sort("topic")["text"]
    analysis = lla.analyze([" ".join(texts[at : at + 60]) for at in (0, 60, 120)], passages=True)
    shown = visit(lla.report(analysis, tmp_path, roll_up(analysis)))
    lead = section(shown, "Documents").locator(".lead").inner_text()
    assert lead.startswith("The most widespread theme is") and lead.endswith("of 3 documents.")
    section(shown, "Documents").locator("table").first.get_by_role(
        "button", name="2", exact=True
    ).click()
    assert set(listed(shown.locator("#panel"))) == set(analysis.ideas.filter(document="2")["id"])


def test_two_lists_of_events_keep_their_own_ideas(town, tmp_path, data_of):
    lists = [{"A": "bus fares", "B": "library"}, {"A": "flood", "B": "solar panels"}]
    data = data_of(lla.report(town, tmp_path, *(lla.cross_impact(town, each) for each in lists)))
    assert [facet["name"] for facet in data["facets"]] == ["event", "event_2"]
    assert [each["blocks"][0]["down"][0]["facet"] for each in data["sections"]] == [
        "event",
        "event_2",
    ]


def test_a_result_without_a_section_may_come_before_the_comparisons(town, tmp_path, data_of):
    letters = lla.feedback(town, lla.select(town, 3))
    compared = [lla.compare(town, by) for by in ("district", "selected")]
    shown = data_of(lla.report(town, tmp_path, letters, *compared))["sections"]
    assert [each["title"] for each in shown] == ["Groups: district", "Groups: selected"]


@pytest.mark.parametrize("by", ["day", ["2021", "2022", "2021"]], ids=["by year", "by row"])
def test_the_page_and_the_workbook_hold_the_groups_that_were_compared(by, tmp_path, data_of):
    days = ["2021-03-04", "2022-05-06", "2021-07-08"]
    table = {"text": ["More bike lanes", "Plant trees", "Cut bus fares"], "day": days}
    analysis = lla.analyze(table, date="day")
    folder = lla.report(analysis, tmp_path, lla.compare(analysis, by), xlsx=True)
    assert [facet["values"] for facet in data_of(folder)["facets"]] == [["2021", "2022"]]
    rows = openpyxl.load_workbook(folder / "report.xlsx")["crosstab"].values
    assert any({"Total", "2021", "2022"} <= set(row) for row in rows)
