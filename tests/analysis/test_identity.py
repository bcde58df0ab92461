import numpy as np
import polars as pl
import pytest

import lla
from lla.analysis.edits import plain_label


def test_previous_on_the_same_data_moves_no_idea(town_table):
    book = {"Cycling": ["bike"]}
    first = lla.edit(lla.analyze(town_table, codebook=book), merge=[1, 2], move={"12": 0})
    second = lla.analyze(town_table.reverse(), previous=first, codebook=book, seed=3)
    assert second.ideas["theme"].reverse().equals(first.ideas["theme"])


def test_a_new_seed_takes_its_ideas_and_leaves_their_old_theme(town, town_table):
    solar, flood = (town.similar(words, 1)["theme"][0] for words in ("solar panels", "flooding"))
    first = lla.edit(town, merge=[solar, flood])
    second = lla.analyze(town_table, previous=first, codebook={"Floods": ["flood", "drains"]})
    seeded = second.ideas["theme_label"] == "Floods"
    assert seeded.filter(town.ideas["theme"] == flood).mean() > 0.8
    assert (second.ideas["theme"].filter(town.ideas["theme"] == solar) == solar).mean() > 0.8


def test_a_move_follows_its_idea_when_row_numbers_change(town_table):
    texts = town_table["text"].to_list()
    plain = lla.analyze(texts)
    idea = plain.ideas.filter(theme=1, copies=1).row(0, named=True)
    steering = {"move": {idea["id"]: 0}}
    first = lla.analyze(texts, steering=steering)
    later = ["A zoo for llamas", *texts[::-1]]
    second = lla.analyze(later, previous=first, steering=steering)
    assert second.ideas.filter(text=idea["text"])["theme"].to_list() == [0]
    assert second.assignment.moved.sum() == 1


def test_a_label_wins_over_words(town):
    other = next(n for n in town.themes["theme"] if n != town.similar("flood", 1)["theme"][0])
    edited = lla.edit(town, rename={other: "FLOOD"}, move={"12": " Flood"})
    assert plain_label(edited.explain(12).idea["theme_label"]) == "flood"
    assert edited.explain(12.0).idea["theme"] == other


def test_fitted_rows_score_as_they_rank_after_learning(town, town_table):
    taught = lla.learn(town, np.random.default_rng(0).integers(1, 6, len(town_table)))
    scored = lla.score(taught, town_table.reverse())
    assert scored["rank"].reverse().to_list() == taught.ideas["rank"].to_list()


def test_an_untouched_sample_is_refused(town):
    sample = lla.coding_sample(town, 20).drop_nulls("theme")
    with pytest.raises(lla.LlaError, match="Nobody has coded"):
        lla.agreement(town, sample)
    assert lla.agreement(town, sample.with_columns(correct_theme="theme")).agreement == 1


def test_a_sample_reaches_its_own_rows_or_stops(town, town_table):
    sample = lla.coding_sample(town, 20).with_columns(correct_theme=0)
    with pytest.raises(lla.LlaError, match="another idea's"):
        lla.agreement(town, sample.with_columns(pl.col("id").reverse()))
    with pytest.raises(lla.LlaError, match="repeats"):
        lla.agreement(town, pl.concat([sample, sample[:1]]))
    padded = lla.analyze(town_table.with_columns(pl.col("id").str.zfill(5)))
    assert set(lla.agreement(padded, sample).corrections) <= set(sample["id"].str.zfill(5))
