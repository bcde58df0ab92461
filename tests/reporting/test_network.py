"""Where the network's themes lie, and the words that bridge them."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest

import lla

ISLANDS = """async () => {
    const { themes } = await import("lla/data.js");
    const numbers = [...new Set((await import("lla/data.js")).data.nodes.map(node => node[1]))];
    const drawn = themes.filter(({ theme }) => numbers.includes(theme));
    return [...document.querySelectorAll(".cluster")].map((island, at) => {
        const { x, y, width, height } = island.getBBox();
        return [drawn[at].theme, [x + width / 2, y + height / 2, width, height]];
    });
}"""


def test_a_bridge_is_a_word_that_two_themes_share_and_others_lack(tmp_path, data_of):
    subjects = {"bus fares": "lanes", "bike racks": "lanes", "oak trees": "", "library books": ""}
    texts = [
        f"{subject}, {shared * (at < 3)} please {at}{subject[:3]}"
        for subject, shared in subjects.items()
        for at in range(6)
    ]
    analysis = lla.analyze(texts, themes=4)
    data = data_of(lla.report(analysis, tmp_path))
    closest = data["bridges"][0]
    word, ideas = closest["words"][0]
    assert sorted(closest["themes"]) == sorted(analysis.ideas["theme"].gather([0, 6]))
    assert (data["columns"]["vocabulary"][word], ideas) == ("lanes", 6)
    assert len(data["bridges"]) == 1


@pytest.mark.parametrize("width", [1280, 720, 360])
def test_bridged_themes_lie_nearer_and_none_overlap(visit, town_report, data_of, width):
    page = visit(town_report, width=width)
    islands = {theme: np.array(box) for theme, box in page.evaluate(ISLANDS)}
    bridged = {frozenset(bridge["themes"]) for bridge in data_of(town_report)["bridges"]}
    distances = {True: [], False: []}
    for a, b in combinations(islands, 2):
        apart = abs(islands[a] - islands[b])[:2]
        assert any(apart > (islands[a] + islands[b])[2:] / 2)
        distances[{a, b} in bridged].append(np.hypot(*apart))
    assert np.mean(distances[True]) < 0.75 * np.mean(distances[False])
    assert page.locator(".bridge:visible").count() >= len(islands) / 2
    before = page.evaluate(ISLANDS)
    page.reload()
    page.wait_for_selector("body[data-ready]", state="attached")
    assert page.evaluate(ISLANDS) == before


def test_a_bridge_opens_its_ideas_in_both_themes_by_keyboard(
    page, town, town_report, data_of, listed, groups_of
):
    bridge = data_of(town_report)["bridges"][0]
    chip = page.locator(".bridges .chip").first
    word, count = chip.inner_text().split()
    chip.press("Enter")
    expected = town.ideas.filter(
        pl.col("theme").is_in(bridge["themes"]),
        pl.col("text").str.contains(rf"(?i)\b{word.removesuffix('s')}(s?e?s|p?ing)?\b"),
    )
    assert expected["theme"].n_unique() == 2
    assert int(count) == len(expected)
    assert groups_of(listed(page.locator("#panel"))) == groups_of(expected["id"])
    page.keyboard.press("Escape")
    label = town.themes.filter(theme=bridge["themes"][0])["label"].item()
    page.locator(f".cluster-title[aria-label^='{label}:']").focus()
    assert page.locator(".bridge-line.highlighted").count() >= 1
    page.locator("#search").focus()
