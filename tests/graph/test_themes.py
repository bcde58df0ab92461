import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score as agreement

from lla.errors import LlaError
from lla.graph import themes
from lla.graph.communities import ALGORITHMS
from lla.graph.themes import find_subthemes, fit_themes, split_theme

IDEAS = st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=5), min_size=1, max_size=25)


@pytest.mark.parametrize("sizes", [[30] * 3, [400] * 3, [100] * 12, [500, 200, 50, 15]])
def test_planted_topics_are_found_without_their_number(planted, words_of, sizes):
    ideas, topic = planted(sizes)
    grouping = fit_themes(words_of(ideas))
    assert grouping.model.count == len(sizes)
    assert agreement(topic, grouping.theme) > 0.97


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_finds_the_towns_topics(town, algorithm):
    corpus, topic = town
    theme = fit_themes(corpus.distinct_words, algorithm=algorithm).theme
    sizes = np.bincount(theme[theme >= 0])
    assert agreement(topic, theme) > 0.5
    assert len(sizes) >= 8
    assert sizes.max() < len(theme) / 4
    assert sizes.sum() > 0.95 * len(theme)


def test_a_corpus_beyond_the_samples_is_placed_by_the_same_model(planted, words_of, monkeypatch):
    monkeypatch.setattr(themes, "GROWING_SAMPLE", (200, 10**6))
    monkeypatch.setattr(themes, "MODEL_SAMPLE", (400, 10**6))
    ideas, topic = planted([200] * 4)
    grouping = fit_themes(words := words_of(ideas))
    assert agreement(topic, grouping.theme) > 0.97
    assert np.array_equal(grouping.theme, grouping.model.place(words)[0])


@pytest.mark.parametrize("count", [1, 2, 7, 30, 120])
def test_a_count_gives_exactly_that_many_themes(town, count):
    grouping = fit_themes(town[0].distinct_words, count=count)
    assert grouping.model.count == count
    assert set(grouping.theme.tolist()) - {-1} == set(range(count))


def test_the_true_count_gives_the_true_topics(planted, words_of):
    ideas, topic = planted([120] * 5)
    assert agreement(topic, fit_themes(words_of(ideas), count=5).theme) > 0.97


@pytest.mark.parametrize(
    ("ideas", "options", "message"),
    [
        ([[0], [1]], {"count": 3}, "Ask for 1 to 2"),
        ([[0, 1]] * 6, {"count": 2}, "too alike"),
        ([[0], [1]], {"algorithm": "louvain"}, "Use one of"),
    ],
)
def test_what_cannot_be_done_is_refused(words_of, ideas, options, message):
    with pytest.raises(LlaError, match=message):
        fit_themes(words_of(ideas), **options)


@pytest.mark.parametrize("ideas", [[[0]], [[0], [1]], [[0, 1]] * 5, [[n] for n in range(5)]])
def test_degenerate_corpora_are_one_theme(words_of, ideas):
    assert fit_themes(words_of(ideas)).theme.tolist() == [0] * len(ideas)


def test_no_ideas_give_no_themes(words_of):
    grouping = fit_themes(words_of([]))
    assert (grouping.model.count, len(grouping.theme)) == (0, 0)


def test_a_few_ideas_show_only_the_group_that_they_support(words_of):
    group = [[0, 1, 100 + n] for n in range(6)]
    # Each of these shares one word with its neighbour, as unrelated ideas do by chance.
    chain = [[10 + n, 11 + n, 200 + n, 300 + n] for n in range(30)]
    grouping = fit_themes(words_of(group + chain))
    assert grouping.theme.tolist() == [0] * 6 + [-1] * 30
    assert grouping.weak.tolist() == [False] * 6 + [True] * 30


def test_two_languages_that_share_some_words_share_their_themes(planted, words_of):
    ideas, topic = planted([150] * 4, common=8)
    language = (np.arange(len(ideas)) % 4 == 0).astype(np.int8)
    translated = [
        [word + 1000 * (other and word % 3 > 0) for word in idea]
        for idea, other in zip(ideas, language.tolist(), strict=True)
    ]
    assert agreement(topic, fit_themes(words_of(translated, language)).theme) > 0.95


def test_a_form_makes_no_theme(planted, words_of):
    ideas, topic = planted([100] * 4, own=6, common=24)
    for idea in ideas[::3]:
        idea[:0], idea[20:20] = [500, 501, 502], [503, 504, 505]
    grouping = fit_themes(words_of(ideas))
    assert agreement(topic, grouping.theme) > 0.95
    assert (grouping.model.word_theme[500:] == -1).all()


def test_subthemes_are_the_topics_inside_a_theme(planted, words_of):
    ideas, topic = planted([60] * 4)
    theme = np.where(np.arange(len(topic)) == 0, -1, topic // 2)
    part = find_subthemes(words_of(ideas), theme)
    assert part[0] == -1
    assert agreement(topic[1:], (theme * 10 + part)[1:]) > 0.97


def test_a_split_leaves_no_idea_out(words_of):
    part = split_theme(words_of([[0, 1]] * 4 + [[2, 3]] * 3 + [[9]]), 2)
    assert np.bincount(part).tolist() in ([5, 3], [3, 5])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(IDEAS, st.none() | st.integers(1, 4), st.booleans(), st.booleans())
def test_any_small_corpus_gives_full_themes_or_a_clear_error(words_of, ideas, count, seed, start):
    words = words_of(ideas)
    seeds = [np.array(ideas[0][:1])] if seed else []
    earlier = np.arange(len(ideas)) % 3 - 1 if start else None
    try:
        grouping = fit_themes(words, count=count, seeds=seeds, start=earlier)
    except LlaError:
        assert count is not None
        return
    model, theme = grouping.model, grouping.theme
    assert set(theme.tolist()) - {-1} == set(range(count or model.count))
    assert np.array_equal(theme, model.place(words)[0])
    assert grouping.weak[theme < 0].all()
    assert np.allclose(model.shares(words).sum(axis=1), theme >= 0)
