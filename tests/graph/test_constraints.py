import numpy as np
from sklearn.metrics import adjusted_mutual_info_score as agreement

from lla.graph.themes import fit_themes


def test_seeds_keep_their_numbers_and_gather_their_topics(planted, words_of):
    ideas, topic = planted([80] * 5)
    grouping = fit_themes(words_of(ideas), seeds=[np.array([145, 146]), np.array([115])])
    assert (grouping.theme[topic == 3] == 0).all()
    assert (grouping.theme[topic == 1] == 1).all()
    assert agreement(topic, grouping.theme) > 0.97
    assert grouping.model.word_theme[[145, 146, 115]].tolist() == [0, 0, 1]


def test_two_seeds_in_one_topic_stay_apart(planted, words_of):
    ideas, _ = planted([80] * 3)
    theme = fit_themes(words_of(ideas), seeds=[np.array([100]), np.array([101])]).theme
    for number, (word, other) in enumerate([(100, 101), (101, 100)]):
        rows = [row for row, idea in enumerate(ideas) if word in idea and other not in idea]
        assert (theme[rows] == number).mean() > 0.8


def test_a_seed_that_one_idea_uses_still_has_it(planted, words_of):
    ideas, _ = planted([80] * 3)
    ideas[7].append(900)
    assert fit_themes(words_of(ideas), seeds=[np.array([900])]).theme[7] == 0


def test_earlier_ideas_stay_together(town):
    words = town[0].distinct_words
    old = np.flatnonzero(np.arange(len(words)) % 11 > 0)
    start = np.full(len(words), -1)
    start[old] = fit_themes(words.take(old)).theme
    theme = fit_themes(words, start=start).theme
    assert (theme[old] == start[old]).mean() > 0.95


def test_a_topic_that_only_new_ideas_have_is_a_new_theme(planted, words_of):
    ideas, topic = planted([100, 100, 100, 25])
    start = np.where(topic == 3, -1, topic)
    assert np.array_equal(fit_themes(words_of(ideas), start=start).theme, topic)


def test_a_seed_continues_the_earlier_theme_of_its_words(planted, words_of):
    ideas, topic = planted([80] * 3)
    grouping = fit_themes(words_of(ideas), seeds=[np.array([130, 131])], start=topic)
    assert np.array_equal(grouping.theme, (topic + 1) % 3)
