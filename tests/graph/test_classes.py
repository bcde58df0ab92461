import numpy as np
from scipy.sparse import csr_array

from lla.graph.classes import ANOMALOUS, EMERGING, POPULAR, classify_themes
from lla.graph.themes import fit_themes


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
