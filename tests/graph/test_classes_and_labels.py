import numpy as np
import pytest
from scipy.sparse import csr_array

from lla.graph.classes import ANOMALOUS, EMERGING, POPULAR, classify_themes
from lla.graph.labels import coherence, name_themes, typical_ideas
from lla.graph.themes import fit_themes
from lla.text.corpus import parse
from lla.text.tokens import tokenize


def labels_of(*themes):
    texts = [text for theme in themes for text in theme]
    theme = np.repeat(np.arange(len(themes)), [len(each) for each in themes])
    return name_themes(parse(tokenize(texts), copies_vote=True), np.arange(len(texts)), theme).label


def test_links_are_counted_once_a_theme(words_of):
    held = csr_array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]])
    classes = classify_themes(held, np.array([0, 0, 1, -1]), words_of([[0]] * 4))
    assert (classes.inner_links.tolist(), classes.outer_links.tolist()) == ([2, 1], [1, 1])
    assert classes.theme_class.tolist() == [POPULAR, EMERGING]


def test_the_towns_spam_is_a_theme_of_its_own_and_anomalous(town):
    corpus, _ = town
    grouping = fit_themes(corpus.distinct_words)
    firm = np.flatnonzero(~grouping.weak)
    classes = classify_themes(
        corpus.distinct_pairs, grouping.theme, corpus.distinct_words, sample=firm
    )
    spam = grouping.model.word_theme[corpus.tokens.spellings.index_of("bitcoin")]
    assert (grouping.theme == spam).sum() < 10
    assert classes.score.argmin() == spam
    assert classes.theme_class[spam] == ANOMALOUS
    assert set(classes.theme_class.tolist()) == {0, 1, 2}


def test_the_towns_labels_are_short_and_distinct(town):
    corpus, _ = town
    theme = fit_themes(corpus.distinct_words).theme
    labels = name_themes(corpus, corpus.distinct_rows[theme >= 0], theme[theme >= 0]).label
    assert len(set(labels)) == len(labels)
    assert max(len(label.split()) for label in labels) <= 6
    assert any(label.startswith("bus") for label in labels)


def test_a_label_keeps_a_refusal():
    refusals = ["No new taxes", "We want no new taxes", "Please, no new taxes on homes"]
    assert labels_of(refusals, ["Plant trees", "More trees"]) == ["no new taxes", "trees"]


def test_a_label_is_a_phrase_as_people_wrote_it():
    costs = ["The cost of living hurts", "Cut the cost of living", "Cost of living!"]
    assert labels_of(costs, ["Plant trees"])[0] == "cost of living"


def test_a_label_has_one_word_of_a_family():
    [label, _] = labels_of(["Classrooms. Classes. Books"] * 3, ["Plant trees"])
    assert label.count("class") == 1


def test_themes_with_the_same_words_get_different_labels():
    assert len(set(labels_of(["parks"], ["parks"]))) == 2


def test_examples_are_typical_and_unlike_each_other():
    vectors = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 1]])
    unit = csr_array(vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * 0.99)
    [examples] = typical_ideas(unit, np.zeros(5, int), np.zeros(5, bool))
    assert sorted(examples.tolist()) == [0, 2, 3]


def test_coherence_is_the_npmi_of_the_key_words(words_of):
    words = words_of([[0, 1], [0, 1], [0], [2], [2], [2]])
    expected = np.log((2 / 6) / (3 / 6 * 2 / 6)) / -np.log(2 / 6)
    assert coherence(words, np.array([0, 0, 0, 1, 1, 1])) == pytest.approx([expected, 0])


def test_pairs_that_overlap_are_one_phrase():
    wishes = ["High speed internet", "We want high speed internet", "High speed internet now"]
    assert labels_of(wishes, ["Plant trees"])[0] == "high speed internet"
