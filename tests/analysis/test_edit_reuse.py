"""An edit reuses earlier work, and must give what it would give with none at hand."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.analysis.draft import warm_up
from lla.analysis.fit import assemble, describe_themes, play, read_corpus
from lla.graph.labels import name_themes
from lla.graph.mixture import theme_model
from lla.graph.weighting import fit_sample
from lla.io.dataset import Dataset
from lla.text.vocabulary import Preprocessor


@pytest.fixture(scope="module")
def table(town_path):
    return pl.read_csv(town_path).select("id", "text").head(400)


@pytest.fixture(scope="module")
def fitted(table):
    return lla.analyze(table)


def random_edit(analysis, kind, rng):
    ids = analysis.ideas.filter(pl.col("set_aside").is_null()).sort("id")
    some = rng.choice(ids["id"].to_list(), 4, replace=False).tolist()
    aside = analysis.ideas.filter(pl.col("set_aside").is_in(["excluded", "theme dropped"]))["id"]
    first, second = rng.choice(analysis.themes["theme"].to_list(), 2, replace=False).tolist()
    return {
        "move": {"move": dict(zip(some, [first, first, second, None], strict=True))},
        "new": {"move": {id: {"new": f"of {some[0]}"} for id in some}},
        "follow": {"move": dict.fromkeys(some, first), "follow": True},
        "rename": {"rename": {first: f"Named {rng.integers(10**6)}"}},
        "merge": {"merge": [first, second]},
        "split": {"split": analysis.themes.sort("ideas", "theme")["theme"][-1]},
        "same": {"same": some[:2]},
        "apart": {"apart": ids.filter(pl.col("copies") > 1)["id"][:2].to_list() or some[:1]},
        "withdraw": {"withdraw": some},
        "drop": {"drop": first},
        "restore": {"restore": rng.permutation(sorted(aside))[:6].tolist()},
    }[kind]


def full_rebuild(analysis):
    """Read the texts, and estimate everything but the confidence and labels, with nothing kept."""
    ideas, options, assignment = analysis.ideas, analysis.options, analysis.assignment
    reasons = ideas["set_aside"].set(ideas["set_aside"].ne_missing("excluded"), None)
    dataset = Dataset(
        ideas["id"], ideas["text"], pl.DataFrame(), reasons, options.text, options.id, (), ()
    )
    rows, corpus = read_corpus(dataset, Preprocessor(), options, analysis.log)
    sample = fit_sample(corpus, corpus.distinct_rows, assignment.theme)
    model = theme_model(corpus.distinct_words.take(sample), assignment.theme[sample])
    confidence = ideas["theme_confidence"].to_numpy()[corpus.distinct_rows]
    labels = dict(analysis.themes["theme", "label"].rows())
    described = describe_themes(rows, corpus, model, assignment, options, confidence, labels)
    game, votes = analysis.model.method.fit_game(corpus)
    return assemble(rows, corpus, described, play(game, corpus, votes), options)


KINDS = ["move", "new", "follow", "rename", "merge", "split", "same", "apart", "withdraw", "drop"]


@pytest.mark.parametrize("seed", range(2))
def test_a_run_of_edits_equals_a_full_rebuild_in_any_row_order(seed, table, fitted):
    rng = np.random.default_rng(seed)
    edited, shuffled = fitted, lla.analyze(table.sample(fraction=1, shuffle=True, seed=seed))
    for kind in ["move", *rng.permutation([*KINDS, "same", "move", "restore"]), "restore"]:
        edits = random_edit(edited, kind, rng)
        edited, shuffled = lla.edit(edited, **edits), lla.edit(shuffled, **edits)
        rebuilt = full_rebuild(edited)
        assert_frame_equal(edited.ideas, rebuilt.ideas, check_exact=True)
        assert_frame_equal(edited.themes, rebuilt.themes, check_exact=True)
        ours, theirs = edited.model, rebuilt.model
        assert np.array_equal(ours.themes.log_likelihood, theirs.themes.log_likelihood)
        assert np.array_equal(ours.pair_theme, theirs.pair_theme)
        assert_frame_equal(edited.ideas.sort("id"), shuffled.ideas.sort("id"))
        assert_frame_equal(edited.themes, shuffled.themes)


def test_a_move_changes_no_other_confidence_and_no_other_description(fitted):
    idea = fitted.ideas.filter("weakly_placed", copies=1).drop_nulls("theme").row(0, named=True)
    target, others = int(idea["theme"] == 0), fitted.ideas["id"] != idea["id"]
    # With nothing memoised, every theme is described again.
    edited = lla.edit(replace(fitted, corpus=replace(fitted.corpus)), move={idea["id"]: target})
    before, after = (each.ideas["theme_confidence"] for each in (fitted, edited))
    assert after.filter(others).equals(before.filter(others))
    assert after.filter(~others).item() == 1
    untouched = ~pl.col("theme").is_in([target, idea["theme"]])
    words = ["label", "description", "examples", "top_words", "top_pairs"]
    assert_frame_equal(*(each.themes.filter(untouched)[words] for each in (fitted, edited)))


def test_a_drop_changes_no_other_label(fitted):
    for theme in range(4):
        others = fitted.themes.filter(pl.col("theme") != theme)
        assert lla.edit(fitted, drop=theme).themes["label"].equals(others["label"])


def test_a_merge_estimates_the_confidence_of_its_own_ideas_again(fitted):
    merged, inside = lla.edit(fitted, merge=[0, 1]), fitted.ideas["theme"].is_in([0, 1])
    changed = merged.ideas["theme_confidence"] != fitted.ideas["theme_confidence"]
    assert changed.filter(inside).mean() > 0.8
    assert not changed.filter(~inside.fill_null(False)).any()


def test_a_run_with_nothing_new_keeps_the_confidence(table, fitted):
    again = lla.analyze(table, previous=fitted)
    assert again.ideas["theme_confidence"].equals(fitted.ideas["theme_confidence"])


def test_a_learned_order_outlives_a_move_and_its_end_is_noted(fitted):
    taught = lla.learn(fitted, np.arange(len(fitted.ideas)) % 5)
    ids = fitted.ideas.filter(pl.col("set_aside").is_null())["id"]
    moved = lla.edit(taught, move={ids[0]: "Other"}, rename={1: "Second"})
    assert_frame_equal(moved.ideas["rank", "merit"], taught.ideas["rank", "merit"])
    joined = lla.edit(moved, same=[ids[1], ids[2]])
    assert "merit" not in joined.ideas.columns
    assert any("a change of copies. lla.learn(analysis)" in note for note in joined.notes)


def test_after_a_warm_up_the_first_move_names_only_its_own_themes(fitted, tmp_path, monkeypatch):
    lla.save(fitted, tmp_path / "saved.lla")
    loaded, named = lla.load(tmp_path / "saved.lla"), []
    warm_up(loaded)

    def counting(corpus, rows, theme):
        named.append(theme.max() + 1)
        return name_themes(corpus, rows, theme)

    monkeypatch.setattr("lla.analysis.tables.name_themes", counting)
    id = loaded.ideas.filter(theme=0, weakly_placed=False, copies=1)["id"][0]
    edited = lla.edit(loaded, move={id: 1})
    assert named == [2]
    assert_frame_equal(edited.themes, lla.edit(fitted, move={id: 1}).themes)


def test_after_a_warm_up_a_merge_reads_no_sentence_and_gives_the_same(fitted, tmp_path):
    lla.save(fitted, tmp_path / "saved.lla")
    warm, cold = (lla.load(tmp_path / "saved.lla") for _ in range(2))
    warm_up(warm)
    read = len(warm.corpus.read_sentences)
    merged = lla.edit(warm, merge=[0, 1, 2])
    assert len(warm.corpus.read_sentences) == read
    assert_frame_equal(merged.themes, lla.edit(cold, merge=[0, 1, 2]).themes)
