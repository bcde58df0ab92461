"""Classes agree with the sizes, people each count, and no idea has a theme without a reason."""

import random
import re
from collections import Counter
from dataclasses import replace
from itertools import product

import igraph
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lla
from lla.analysis.tables import theme_table
from lla.cli import main
from lla.graph.classes import ANOMALOUS, EMERGING, POPULAR, size_classes
from lla.graph.themes import _components

ANSWERS = {"price": 427, "quality": 400, "service": 330, "delivery": 200, "staff": 100, "IT": 14}
RARE = ["music", "colour", "colour", "smell", "smell", "queue"]
ONE_WORD = [*Counter(ANSWERS).elements(), *RARE]
LETTER = "Please stop the quarry extension because blasting dust ruins orchards near our village"


@pytest.fixture(scope="module")
def texts(town_table):
    return town_table["text"].to_list()


def check_classes(themes):
    popular, emerging = (themes.filter(theme_class=c)["ideas"] for c in ("popular", "emerging"))
    assert popular.max() == themes["ideas"].max()
    assert popular.min() > emerging.max()


def theme_of(analysis, text):
    return analysis.ideas.filter(text=text)["theme_label"][0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 40), st.sampled_from([0.0, 0.2, 0.3, 1])), min_size=1))
def test_no_size_refutes_a_class(themes):
    sizes, score = (np.array(each) for each in zip(*themes, strict=True))
    kind = size_classes(sizes, score)
    assert set(kind[sizes == sizes.max()]) == {POPULAR}
    assert sizes[kind == POPULAR].min() > sizes[kind == EMERGING].max(initial=0)
    assert (score[kind == ANOMALOUS] < 0.25).all()
    assert sizes[kind == ANOMALOUS].sum() <= 0.15 * sizes.sum()
    assert np.array_equal(size_classes(sizes[::-1], score[::-1]), kind[::-1])


@pytest.mark.parametrize("copies", [580, 38_000])
def test_a_theme_with_most_rows_is_the_only_popular_one(texts, copies):
    themes = lla.analyze([*texts, *["Free bus travel for every pupil in town"] * copies]).themes
    assert themes["share"][0] > 0.6
    assert themes.filter(theme_class="popular")["theme"].to_list() == [0]


def test_classes_follow_edits(town):
    check_classes(town.themes)
    small = town.themes.filter(theme_class="emerging")["theme"].to_list()[-4:]
    edited = lla.edit(town, merge=small, split=[0])
    check_classes(edited.themes)
    assert edited.themes.filter(theme=small[0])["theme_class"].item() == "popular"


def test_a_cluster_classes_by_all_rows(texts):
    frames = pytest.importorskip("dask.dataframe")
    rows = [*texts, *["The library needs more books and longer hours"] * 600, *["price"] * 50]
    table = pl.DataFrame({"text": rows})
    result, local = lla.analyze(frames.from_pandas(table.to_pandas(), 3)), lla.analyze(table)
    assert result.themes.filter(theme_class="popular")["theme"].to_list() == [0]
    assert result.themes.filter(label="price")["ideas"].item() >= 50
    ideas = result.ideas.compute()
    assert set(ideas[ideas["theme_class"] == "popular"]["theme"]) == {0}
    assert ideas["popular"].iloc[len(texts)] == local.ideas["popular"][len(texts)] > 0


@pytest.mark.parametrize(("rows", "seed"), [(None, 0), (None, 1), (78, 0)])
def test_no_theme_is_anomalous_unless_one_stands_apart(town, rows, seed):
    assert "crypto" in town.themes.filter(theme_class="anomalous")["label"].item()
    honest = town.ideas.filter(pl.col("theme_class") != "anomalous")["text"][:rows].to_list()
    themes = lla.analyze(honest, seed=seed).themes
    assert len(themes) >= 3
    assert "anomalous" not in themes["theme_class"]


def test_the_papers_classes_claim_no_size(town_path, capsys):
    assert lla.analyze(town_path, method="paper").themes["theme_class"].n_unique() == 3
    main(["analyze", str(town_path), "--method", "paper"])
    printed = capsys.readouterr().out
    assert "Emerging themes" in printed
    assert "talked about" not in printed


def test_one_word_answers_get_their_themes():
    analysis = lla.analyze(ONE_WORD)
    found = {label.lower(): ideas for label, ideas in analysis.themes["label", "ideas"].rows()}
    assert found == {word.lower(): ideas for word, ideas in ANSWERS.items()}
    assert analysis.themes["share"][0] == pytest.approx(427 / len(ONE_WORD))
    assert analysis.themes["theme_class"].to_list() == ["popular"] * 2 + ["emerging"] * 4
    assert analysis.ideas["theme"][-len(RARE) :].is_null().all()
    renamed = lla.edit(analysis, merge=["price", "quality"])
    scored = lla.score(renamed, ["the price is steep", "late delivery"])
    assert scored["theme"].to_list() == [0, 3]


def test_one_word_answers_leave_the_sentences_their_themes(texts):
    analysis = lla.analyze([*ONE_WORD, *texts])
    labels = analysis.themes["label"]
    assert [theme_of(analysis, word).split(",")[0].lower() for word in ANSWERS] == [
        word.lower() for word in ANSWERS
    ]
    places = [labels.str.contains(word).arg_max() for word in ("flood", "bus", "shop", "school")]
    assert len(set(places)) == 4


def test_a_campaign_does_not_bend_the_themes(texts):
    words = [" ".join(w) for w in product(["sirs", "madam", "mayor", "friends"], "abcdefghij")]
    letters = [f"{LETTER} {w[:-2]} {w[-1] * 3}xo{w[-1]}" for w in words]
    few, many = (lla.analyze([*texts, *letters * times]) for times in (1, 20))
    assert not few.themes["label"].str.contains("quarry|blasting|orchard").any()
    before, after = (each.ideas["theme_label"][: len(texts)] for each in (few, many))
    assert len(set(zip(before, after, strict=True))) == before.n_unique() == after.n_unique()


@pytest.mark.parametrize("times", [1, 2])
def test_an_idea_with_no_tie_is_not_counted_under_a_codebook_theme(texts, times):
    app = [
        f"{start} {fault}"
        for start, fault in product(
            ["The app", "Mobile app", "App login"], ["crashes", "freezes", "is buggy", "lags"]
        )
    ]
    idle = ["all good", "no complaints"]
    rows = [*texts, *app, "The app is good but crashes", *idle * times]
    analysis = lla.analyze(rows, codebook={"App": ["app"]})
    assert analysis.ideas["theme_label"][len(texts) :][: len(app)].unique().to_list() == ["App"]
    assert theme_of(analysis, "all good") != "App"
    assert theme_of(analysis, "no complaints") is None
    scored = lla.score(analysis, ["really good", "zero complaints", "it freezes"])["theme_label"]
    assert scored[0] != "App"
    assert scored[1:].to_list() == [None, "App"]


@pytest.mark.parametrize("empty", [0, -1])
def test_a_theme_that_no_idea_joins_is_still_listed(town, empty):
    theme, gone = town.assignment.theme, empty % len(town.themes)
    assignment = replace(town.assignment, theme=np.where(theme == gone, -1, theme))
    weak = np.zeros(len(theme), bool)
    table = theme_table(
        town.corpus, assignment, weak, weak, town.ideas["id"], None, town.model.method
    )
    assert table["ideas", "examples", "description"].row(gone) == (0, [], "")


def test_the_callers_igraph_generator_stays(texts):
    def draw(between):
        igraph.set_random_number_generator(random.Random(1))
        between()
        return igraph.Graph.Erdos_Renyi(30, 0.2).get_edgelist()

    try:
        assert draw(lambda: lla.analyze(texts).subthemes) == draw(lambda: None)
    finally:
        igraph.set_random_number_generator(random)


def test_examples_within_rounds_do_not_depend_on_row_order(town_table):
    first = town_table.select("id", "text", round=pl.lit("a"))
    table = pl.concat([first, first.with_columns(id=pl.col("id") + "b", round=pl.lit("b"))])
    one, other = (lla.analyze(t, within="round").themes for t in (table, table.reverse()))
    assert one["examples"].to_list() == other["examples"].to_list()


def test_one_huge_cell_changes_no_theme(town, texts):
    analysis = lla.analyze([*texts, "lorem ipsum dolor sit amet " * 130_000])
    assert analysis.ideas["theme"][:-1].to_list() == town.ideas["theme"].to_list()


def test_components_agree_with_igraph():
    rows, node = np.random.default_rng(0).integers(200, size=(2, 220))
    graph = igraph.Graph(400, list(zip(rows, node + 200, strict=True)))
    ours, theirs = _components(rows, node, 200), graph.components().membership[:200]
    assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))


@pytest.mark.parametrize(
    ("letter", "sides", "subject"),
    [
        (
            "Council tax should go {} next year to reflect what residents can afford",
            "up down",
            "tax",
        ),
        ("I {} the new bypass because of the effect on traffic and shops", "back oppose", "bypass"),
    ],
)
def test_a_text_that_floods_the_rows_swells_no_other_subject(texts, letter, sides, subject):
    few, many = map(letter.format, sides.split())
    analysis = lla.analyze([few] * 30 + [many] * 70 + texts[:150])
    theme = analysis.themes.row(
        by_predicate=pl.col("theme") == analysis.ideas["theme"][50], named=True
    )
    assert 70 <= theme["ideas"] <= 105
    assert subject in theme["top_words"]
    assert set(re.findall(r"\w+", theme["label"])) <= set(f"{few} {many}".lower().split())


def test_one_authors_flood_makes_no_theme(texts):
    table = {"text": [LETTER] * 60 + texts, "by": ["a"] * 60 + list(map(str, range(len(texts))))}
    labels = lla.analyze(table, text="text", author="by").themes["label"]
    assert not labels.str.contains("quarry|blasting|orchard").any()


@pytest.mark.parametrize(
    ("plain", "denial", "denied", "label"),
    [
        ("Close the library", "Don't close the library", 45, "(don't) close the library"),
        ("Close the library", "Don't close the library", 70, "(don't) close the library"),
        ("Close the library", "Don't close the library", 96, "don't close the library"),
        ("Mehr Parkplätze", "Keine Parkplätze", 70, "(keine) parkplätze"),
    ],
)
def test_a_label_takes_no_side_in_a_theme_that_holds_both(plain, denial, denied, label):
    texts = [plain] * (100 - denied) + [denial] * denied
    themes = lla.analyze(texts, themes=1, language="english,german").themes
    assert themes["label", "ideas"].rows() == [(label, 100)]


def test_the_notes_count_the_ideas_that_the_themes_leave_out():
    analysis = lla.analyze([*["Price"] * 30, *["Quality"] * 20, "Zebra", "Moon", "n/a"])
    assert analysis.themes["ideas"].sum() == 50
    assert "In no theme, and so in no theme's count: 2 ideas." in analysis.notes
