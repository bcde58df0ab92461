"""The supervised learner, against plain refits and on planted classes."""

import numpy as np
import pytest

import lla
from lla.analysis.classifier import class_log_odds, idea_views, ngram_cosines, ridge_scores
from lla.text.tokens import tokenize


@pytest.fixture(scope="module")
def views(town):
    return idea_views(town.corpus)


def test_the_ridge_leaves_each_labelled_idea_out(views):
    rows, labels = np.arange(8), (np.random.default_rng(0).random((8, 2)) < 0.5).astype(float)
    values = ridge_scores(views, rows, labels)
    for row in rows:
        without = ridge_scores(views, rows[rows != row], labels[rows != row])
        assert values[row] == pytest.approx(without[row])


def test_a_weight_of_two_is_the_idea_twice(views):
    labels = np.array([[1.0], [0.0], [1.0]])
    weighted = ridge_scores(views, np.arange(2), labels[:2], np.array([2.0, 1.0]))
    assert weighted[2:] == pytest.approx(ridge_scores(views, np.array([0, 1, 0]), labels)[2:])


def test_a_class_is_learned_from_some_of_its_ideas(town, town_table, views):
    topics = town_table["topic"].fill_null("").gather(town.corpus.distinct_rows)
    truth = topics.str.contains("Buses").to_numpy()
    odds = class_log_odds(views, np.arange(150), truth[:150, None].astype(float))[150:, 0]
    assert ((odds > 0) == truth[150:]).mean() > 0.95 > 1 - truth.mean()


def test_ngrams_find_a_word_inside_a_compound():
    corpus = lla.analyze(["Gehwegparken ahnden", "Mehr Bäume pflanzen"], language="german").corpus
    cosines = ngram_cosines(idea_views(corpus), tokenize(["Parken"], corpus.preprocessor))
    compound, other = cosines[corpus.distinct_index, 0]
    assert compound > 0.3 > other
