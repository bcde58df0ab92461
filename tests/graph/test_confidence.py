from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

import lla
from lla.graph.confidence import SURE, blurring, theme_confidence
from lla.graph.mixture import ThemeModel
from lla.vectors.embeddings import Embeddings


@pytest.fixture(scope="module")
def fitted(town_path):
    return lla.analyze(town_path)


def test_a_worked_value(words_of):
    chance = np.array([[0.3, 0.1], [0.4, 0.1], [0.3, 0.8]])
    markers = np.array([[True, False], [False, False], [False, False]])
    model = ThemeModel(np.arange(2), np.ones(3), np.log(chance), markers, np.zeros(2), np.zeros(2))
    words = words_of([[0], [0, 1], [1], [0], [0]])
    found = theme_confidence(model, words, np.array([0, 0, 0, 1, -1]), None)
    two = 1 - (1 - np.sqrt(0.6 / np.sqrt(2) * 0.5)) ** 2**0.3
    assert found == pytest.approx([np.sqrt(0.6), two, 0, 0, 0], abs=5e-4)


def test_an_embedding_counts_half_and_a_row_without_one_keeps_its_words(words_of):
    chance, markers = np.log([[0.5], [0.5], [0.1]]), np.array([[True], [False], [False]])
    model = ThemeModel(np.arange(2), np.ones(3), chance, markers, np.zeros(1), np.zeros(2))
    vectors = Embeddings(np.array([[0.6, 0.8], [-1, 0]]), np.array([0, 1, -1]), np.zeros(2))
    words = replace(words_of([[1], [0], [0]]), embeddings=vectors)
    found = theme_confidence(replace(model, centroids=np.eye(2)[:1]), words, np.zeros(3, int), None)
    assert found == pytest.approx([0.3, 0.5**0.25 / 2, 0.5**0.25], abs=1e-3)


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_the_flag_and_the_counts_follow_from_it(town_path, method):
    analysis = lla.analyze(town_path, method=method)
    ideas, confidence = analysis.ideas, pl.col("theme_confidence")
    assert ideas["theme_confidence"].is_between(0, 1).all()
    weak = ideas.select(pl.col("set_aside").is_null() & (confidence < SURE)).to_series()
    assert ideas["weakly_placed"].to_list() == weak.to_list()
    assert 0 < weak.mean() < 0.6
    assert (ideas.filter(pl.col("theme").is_null())["theme_confidence"] == 0).all()
    sure = ideas.drop_nulls("theme").group_by("theme").agg((confidence >= SURE).sum()).sort("theme")
    assert analysis.themes["theme", "sure"].rows() == sure.rows()


def test_the_examples_themes_agree_with_its_topics_and_the_sure_ideas_most(town_table):
    """The quality gate. The topics are model-written, and the fit does not see them."""
    ideas = lla.analyze(town_table["id", "text"]).ideas.join(town_table["id", "topic"], "id")
    ideas = ideas.filter(pl.col("set_aside").is_null(), ~pl.col("topic").str.contains(r"\|"))
    agreement = adjusted_mutual_info_score(ideas["topic"], ideas["theme"].fill_null(-1))
    usual = pl.col("topic").mode().sort().first().over("theme")
    placed = ideas.drop_nulls("theme").with_columns(belongs=pl.col("topic") == usual)
    belong = dict(placed.group_by("weakly_placed").agg(pl.col("belongs").mean()).rows())
    auc = roc_auc_score(placed["belongs"], placed["theme_confidence"])
    # The floors leave room for a harmless change: the figures are 0.65, 0.91, 0.90 and 0.35.
    assert agreement > 0.6
    assert auc > 0.85
    assert belong[False] > 0.85
    assert belong[True] < 0.5


def test_new_rows_get_it_from_the_model(fitted):
    texts = ["Buses, buses, a late bus", "Grandma knits mittens, bakes scones and saw a bus"]
    plain, passing = lla.score(fitted, texts).select("theme_confidence", "weakly_placed").rows()
    assert plain[0] > 0.8 > passing[0]
    assert not plain[1]


def test_a_move_is_sure_and_stays_so(fitted, town_path):
    idea = fitted.ideas.filter("weakly_placed").row(0, named=True)
    edited = lla.edit(fitted, move={idea["id"]: 0})
    for each in (edited, lla.edit(edited, merge=[0, 1]), lla.analyze(town_path, previous=edited)):
        assert each.ideas.filter(id=idea["id"])["theme_confidence", "weakly_placed"].rows() == [
            (1, False)
        ]
    renamed = lla.edit(fitted, rename={0: "Renamed"})
    assert renamed.ideas["theme_confidence"].equals(fitted.ideas["theme_confidence"])


def test_a_description_is_a_members_and_goes_when_that_is_withdrawn(fitted, town_path):
    def writers(analysis, sentence):
        text = pl.col("text").str.replace_all(r"\s+", " ")
        return analysis.ideas.filter(text.str.contains(sentence.rstrip("…"), literal=True))

    quotes = fitted.themes.select("theme", pl.col("description").str.split(" | "))
    for theme, sentence in quotes.explode("description").rows():
        assert 0 < len(sentence) <= 160
        assert theme in writers(fitted, sentence)["theme"]
    first = fitted.themes["description"][0]
    ids = writers(fitted, first)["id"].to_list()
    later = lla.analyze(town_path, previous=fitted, exclude_ids=ids)
    assert first not in later.themes["description"]


def test_a_long_text_needs_more_confidence_to_class_its_theme(words_of):
    words = words_of([[0], [*range(12)], [*range(12)]])
    assert blurring(np.array([0.3, 0.3, 0.4]), words).tolist() == [False, True, False]
