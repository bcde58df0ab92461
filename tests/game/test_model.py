from collections import Counter
from dataclasses import replace
from math import log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import rankdata

from lla import parallel
from lla.game.authority import damped_authority, eigenvector_authority, overlap_vectors
from lla.game.model import voting_rows

both_methods = pytest.mark.parametrize("paper", [False, True], ids=["refined", "paper"])
WORDS = ["bus", "park", "library", "school", "bridge", "not", "the", "20", ".", "for"]


def test_rewards_agree_with_plain_loops(play, town_texts):
    """No text here is a list or pasted, and one is longer than 40 distinct words."""
    words = " ".join(town_texts[:8]).split()
    long = " ".join(words + words[::-1])
    game = play([long] + [text for text in town_texts[:80] if len(text) < 100 and "," not in text])
    assert not np.any(list(game.rewards.flags.values()))
    tokens, distinct_rows = game.corpus.tokens, game.corpus.distinct_rows
    ideas = [set(tokens.words.take(np.array([row])).ids.tolist()) for row in distinct_rows]
    assert max(map(len, ideas)) > 40
    df = Counter(word for idea in ideas for word in idea)
    idf = {word: log((len(ideas) + 1) / count) for word, count in df.items()}
    spellings = sorted(tokens.entries["word", "bare"].rows(), key=lambda entry: -len(entry[1]))
    letters = {word: min(len(spelling), 12) for word, spelling in spellings}
    mean_square = sum(df[word] * idf[word] ** 4 for word in df) / df.total()
    vectors, expertise = np.zeros((len(ideas), tokens.words.size)), np.zeros(len(ideas))
    for i, idea in enumerate(ideas):
        credit = min(1, 40 / len(idea))
        length = sqrt(credit * sum(idf[word] ** 4 for word in idea) + 10 * mean_square)
        for word in idea:
            support = (df[word] - 1) / sqrt((df[word] - 1) ** 2 + 4)
            vectors[i, word] = credit * support * idf[word] ** 2 / length
            term = letters[word] ** 2 * idf[word] * log(df[word]) * support
            expertise[i] += credit * term / (credit * len(idea) + 10)

    assert game.rewards.expertise[distinct_rows] == pytest.approx(expertise / expertise.sum())
    expected = damped_authority(csr_array(vectors), expertise)
    assert game.rewards.authority[distinct_rows] == pytest.approx(expected)


def test_novelty_agrees_with_plain_ranks(town_game):
    corpus = town_game.corpus
    rows = voting_rows(corpus)
    held = corpus.words.counts[rows] > 0
    rarity = held @ (1 / (held.sum(axis=0) + 3))
    ranks = 2 * rankdata(rarity) + rankdata(corpus.tokens.lengths[rows])
    expected = (ranks / 3 - 0.5) / len(rarity)
    assert town_game.rewards.novelty[rows] == pytest.approx(expected, abs=0.02)


def test_the_papers_rewards(play, town_texts):
    game = play([*town_texts[:60], town_texts[0], "Zeppelin moorings"], paper=True)
    vectors = overlap_vectors(game.corpus.words.counts)
    assert game.rewards.authority == pytest.approx(eigenvector_authority(vectors))
    assert game.rewards.authority[-1] == 0
    scaled = replace(game.model, total_expertise=4.0).with_pairs(game.rewards, np.arange(62))
    assert scaled.expertise.tolist() == (np.arange(62) / 4).tolist()


@both_methods
@settings(max_examples=10)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join), max_size=12))
def test_invariants_of_small_corpora(play, paper, texts):
    texts = ["A park for the school", *texts, "A park for the school"]
    game = play(texts, paper)
    assert np.isfinite(game.scores).all() and (game.scores >= 0).all()
    assert np.array_equal(game.scores[:, 0], game.scores[:, -1])
    assert np.array_equal(play(texts[::-1], paper).scores[:, ::-1], game.scores)
    rows = game.corpus.distinct_rows if paper else voting_rows(game.corpus)
    authority, expertise, _ = game.scores[:, rows].sum(axis=1)
    assert authority == pytest.approx(float((game.model.word_ideas > 1).any()))
    assert paper or expertise == pytest.approx(1)


@both_methods
def test_row_order_changes_no_bit(play, town_texts, paper):
    order = np.random.default_rng(0).permutation(len(town_texts))
    shuffled = play([town_texts[row] for row in order], paper)
    assert np.array_equal(shuffled.scores, play(town_texts, paper).scores[:, order])


@both_methods
def test_a_fit_in_many_blocks_agrees_with_one_in_one(play, town_texts, paper, monkeypatch):
    whole = play(town_texts, paper)
    monkeypatch.setattr(parallel, "BLOCK_ROWS", 50)
    assert play(town_texts, paper).scores == pytest.approx(whole.scores, rel=1e-8)


def test_words_add_up_to_the_rewards(town_game):
    rows = np.arange(len(town_game.corpus))[::-1]
    parts = town_game.model.by_word(town_game.corpus, town_game.votes, rows)
    for part, total in zip(parts, town_game.scores, strict=False):
        assert part.sum(axis=1) == pytest.approx(total[rows])
    assert town_game.model.by_word(town_game.corpus, town_game.votes, rows[:0])[0].shape[0] == 0


def test_new_rows_are_scored_on_their_own(town_game, town_texts):
    text = town_texts[town_game.corpus.distinct_rows[0]]
    alone, among = town_game.score([text]), town_game.score(["Zeppelin moorings", "", text])
    assert alone.mixed_value[0] == among.mixed_value[2] > 0
    assert alone.expertise[0] == town_game.rewards.expertise[town_game.corpus.distinct_rows[0]]
    assert among.mixed_value[:2].tolist() == [0, 0]


def test_the_model_holds_only_arrays_and_scalars_and_no_rows(play, town_texts):
    once, twice = (vars(play(town_texts[:50] * n, paper=True).model) for n in (1, 2))
    assert all(isinstance(value, np.ndarray | float | bool) for value in once.values())
    assert [*map(np.shape, once.values())] == [*map(np.shape, twice.values())]


@both_methods
@pytest.mark.parametrize(
    ("texts", "authority"),
    [
        (["Plant trees"], [0]),
        (["Plant trees", "Repair bridges", "Free buses"], [0, 0, 0]),
        (["Plant trees", "Prune trees"], [0.5, 0.5]),
        (["", "Plant trees", "the"], [0, 0, 0]),
        (["", "the"], [0, 0]),
    ],
)
def test_degenerate_corpora(play, paper, texts, authority):
    game = play(texts, paper)
    assert game.rewards.authority == pytest.approx(authority)
    assert np.isfinite(game.scores).all()


def test_identical_texts_are_one_voter_or_share_the_papers_authority(play):
    assert play(["Plant trees"] * 4).scores[:2].tolist() == [[0] * 4, [1] * 4]
    assert play(["Plant trees"] * 4, True).rewards.authority == pytest.approx([0.25] * 4)
