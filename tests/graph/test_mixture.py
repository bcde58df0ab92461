import numpy as np
import pytest

from lla.arrays import indicator
from lla.graph.constraints import constrain
from lla.graph.mixture import em_step, fit_components, theme_model
from lla.graph.themes import fit_themes
from lla.graph.weighting import term_matrix


@pytest.fixture(scope="module")
def model(planted, words_of):
    ideas, topic = planted([100] * 3)
    return theme_model(words_of(ideas), topic)


def test_a_row_is_placed_alone_as_in_the_crowd(town):
    words = town[0].distinct_words
    grouping = fit_themes(words)
    for row in range(0, len(words), 9):
        theme, weak = grouping.model.place(words.take(np.array([row])))
        assert (theme[0], weak[0]) == (grouping.theme[row], grouping.weak[row])


def test_common_and_unknown_words_place_no_idea(model, words_of):
    theme, weak = model.place(words_of([[115, 116, 5000], [1, 2, 3], [5000], []]))
    assert theme.tolist() == [1, -1, -1, -1]
    assert weak.tolist() == [False, True, True, True]


def test_an_idea_on_two_topics_is_shared_between_them(model, words_of):
    shares = model.shares(words_of([[100, 101, 102, 130, 131, 132], [115, 116, 117]])).toarray()
    assert shares[0] == pytest.approx([0.5, 0, 0.5], abs=0.2)
    assert shares[1].tolist() == [0, 1, 0]


def test_the_main_theme_has_the_largest_share(town):
    grouping = fit_themes(words := town[0].distinct_words)
    shares, placed = grouping.model.shares(words).toarray(), grouping.theme >= 0
    assert np.allclose(shares.sum(axis=1), placed)
    assert np.array_equal(shares.argmax(axis=1)[placed], grouping.theme[placed])


def test_a_round_scores_each_idea_as_a_plain_refit_without_it_would(planted, words_of):
    ideas, topic = planted([8] * 3)
    terms = term_matrix(words_of(ideas))
    shares = 0.7 * indicator(topic).toarray() + np.float32(0.1)
    components = fit_components(terms, shares)
    uses, fit = (
        components.uses.toarray(),
        em_step(terms, shares, constrain(terms, [], None, None)).fit,
    )
    for row in range(len(ideas)):
        sums = np.delete(uses, row, 0).T @ np.delete(shares, row, 0) + components.prior[:, None]
        expected = uses[row] @ np.log(sums / sums.sum(axis=0)) / uses[row].sum()
        assert fit[row] == pytest.approx(expected, abs=1e-3)
