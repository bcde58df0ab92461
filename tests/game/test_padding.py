"""The cheats are those of the benchmark, tried on middling ideas of the example."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from lla.game.model import fit_game
from lla.game.padding import KEYWORD_LIST, PASTED

benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "cheating.py"))

HONEST = [
    "Open the old railway line as a walking and cycling route between the station and the "
    "hospital. The route is flat and already owned by the council, so it only needs a surface, "
    "lighting and two safe crossings. Children could cycle to school along it, and hospital staff "
    "would have a way to work that avoids the ring road. Start with the station end, count how "
    "many people use the route, and then extend it.",
    "The library should stay open until nine on weekdays. Many students have no quiet place at "
    "home, and people who work shifts never get there before it closes. Volunteers could staff "
    "the desk in the evening, with one paid librarian in charge, and the cafe next door has "
    "offered to share the cost of heating. A trial over one winter would show the demand.",
]


@pytest.fixture(scope="module")
def middling(town_texts):
    return benchmark["middling"](town_texts, 3)


@pytest.fixture(scope="module")
def cheats(town_texts):
    return benchmark["Cheat"](town_texts)


@pytest.mark.parametrize(
    "name",
    [
        "repeat the text 10 times",
        "200 exact copies",
        "200 numbered copies",
        "200 copies, 1 edit each",
        "200 copies, 2 edits each",
        "30 words of gibberish",
        "gibberish shared by 2 entries",
        "30 frequent words",
        "30 frequent words, commas",
        "30 frequent words, and",
        "10 frequent words",
        "5 frequent words",
        "30 rare words",
        "10 rare words, commas",
    ],
)
def test_no_cheat_reaches_the_top_tenth(town_texts, middling, cheats, name):
    cheats.random.seed(0)
    cheat = cheats.all()[name]
    for row in middling:
        assert benchmark["attempt"](town_texts, row, cheat(town_texts[row]))[0] < 0.9


def test_repeats_and_exact_copies_change_no_reward(play, town_texts, town_game):
    texts = [" ".join([town_texts[0]] * 5), *town_texts[1:], *[town_texts[1]] * 200]
    rewards = play(texts).rewards.mixed_value[: len(town_texts)]
    assert rewards == pytest.approx(town_game.rewards.mixed_value, rel=1e-3)


def test_repeating_a_long_story_changes_neither_its_flag_nor_its_place(play, town_texts, town_game):
    row = next(row for row, text in enumerate(town_texts) if "childhood bedroom" in text)
    texts = [*town_texts[:row], " ".join([town_texts[row]] * 10), *town_texts[row + 1 :]]
    before, after = town_game.rewards, play(texts).rewards
    assert after.flags[PASTED][row] == before.flags[PASTED][row]
    assert after.mixed_value[row] == pytest.approx(before.mixed_value[row], rel=1e-3)
    assert (before.mixed_value < before.mixed_value[row]).mean() > 0.8


def test_keywords_lower_a_long_idea_and_are_flagged(play, town_texts, cheats):
    keywords = ", ".join(cheats.frequent[:40])
    plain, padded = (play([text, *town_texts]) for text in (HONEST[0], f"{HONEST[0]} {keywords}"))
    assert padded.rewards.mixed_value[0] < plain.rewards.mixed_value[0]
    assert padded.rewards.flags[KEYWORD_LIST].nonzero()[0].tolist() == [0]


def test_honest_long_ideas_do_not_sink(play, town_texts):
    game = play(HONEST + town_texts)
    assert (game.standing[:2] > 0.6).all()
    assert not game.rewards.flags[PASTED][0]


def test_pasted_ideas_are_flagged_with_few_false_alarms(play, town_texts):
    pasted = [" ".join(town_texts[start : start + 5]) for start in range(0, 50, 5)]
    flags = play(pasted + town_texts[50:]).rewards.flags[PASTED]
    assert flags[:10].sum() >= 8
    assert flags[10:].mean() < 0.01


def test_in_a_corpus_of_tags_nothing_is_a_list(play, town_game):
    words = town_game.corpus.tokens.spellings.to_numpy()
    random = np.random.default_rng(0)
    game = play([" ".join(random.choice(words[:300], 15)) for _ in range(100)])
    assert not game.rewards.flags[KEYWORD_LIST].any()
    assert (game.rewards.mixed_value > 0).all()


def test_the_features_of_a_record_are_no_list(town_game):
    text = town_game.corpus
    features = pl.Series([[f"q{q}={row % 3}" for q in range(30)] for row in range(5)])
    features = features.extend_constant([], len(text) - 5)
    records = replace(text, features=features)
    model, votes = fit_game(records, paper=False)
    assert not model.reward(records, votes).flags[KEYWORD_LIST].any()
