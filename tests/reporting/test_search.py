"""What a search finds when the stemmer joins two words, or a shown column matches."""

import pytest

import lla

TEXTS = {
    "office": "Keep the post office's counter",
    "offices": "Turn empty offices into flats",
    "officers": "More police officers at night",
    "income": "Homes for people on a low income",
    "incoming": "Welcome incoming students",
    "animal": "Build an animal shelter",
    "animation": "Teach animation to teenagers",
    "plant": "Plant trees",
    "planted": "Nothing was planted",
    "planting": "Start planting",
    "child": "A seat for every child",
    "children": "Let children play",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    table = {"id": [f"#{id}" for id in TEXTS], "text": [*TEXTS.values()]}
    analysis = lla.analyze(table | {"ward": ["Night Hill", *["Centre"] * 11]})
    return lla.report(analysis, tmp_path_factory.mktemp("search"), show="ward")


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("office", "office offices"),
        ("officers", "officers"),
        ("officer", "officers"),
        ("income", "income"),
        ("incomes", "income"),
        ("incoming", "incoming"),
        ("plants", "plant planted planting"),
        ("animals", "animal"),
        ("animation", "animation"),
        ("child", "child children"),
        ('"police office"', ""),
    ],
)
def test_search_leaves_out_other_words_of_the_stem(visit, folder, listed, search, found):
    page = visit(folder)
    page.fill("#search", search)
    assert set(listed(page.locator("#ideas"))) == {f"#{id}" for id in found.split()}


def test_the_other_words_of_the_stem_are_offered(visit, folder, listed):
    page = visit(folder)
    page.fill("#search", "animal")
    page.locator("#ideas .spellings .chip", has_text="animation").click()
    assert listed(page.locator("#panel")) == ["#animation"]


def test_another_language_keeps_all_its_endings(visit, tmp_path, listed):
    texts = ["Ein Platz für jedes Kind", "Mehr Schutz für die Kinder", "Neue Busse"]
    page = visit(lla.report(lla.analyze(texts, language="german"), tmp_path))
    page.fill("#search", "Kind")
    assert sorted(listed(page.locator("#ideas"))) == ["1", "2"]


def test_a_match_in_a_shown_column_says_so(visit, folder, listed):
    page = visit(folder)
    page.fill("#search", "night")
    assert set(listed(page.locator("#ideas"))) == {"#office", "#officers"}
    assert page.inner_text(".by-column").startswith("1 of these")
    page.fill("#search", "police")
    assert page.locator(".by-column").count() == 0
