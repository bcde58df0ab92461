import dataclasses
import gzip
import os
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import lla
from lla.analysis.options import IDEA_COLUMNS

SCORES = ["mixed_value", "authority", "expertise", "value", "novelty"]
METHODS = ["refined", "paper"]
WORDS = ["bus", "lane", "park", "school", "trees", "more", "no", "the", "river", "flood", "."]


def test_every_row_keeps_its_place_and_its_columns(town, town_table):
    assert town.ideas.columns == [*IDEA_COLUMNS[:-1], *town_table.columns[2:]]
    assert_frame_equal(town.ideas[town_table.columns], town_table)


def test_the_analysis_is_frozen(town):
    with pytest.raises(dataclasses.FrozenInstanceError):
        town.ideas = None


def test_themes_are_numbered_by_falling_size_and_match_the_ideas(town):
    themes = town.themes
    assert themes["theme"].to_list() == list(range(len(themes)))
    assert themes["ideas"].is_sorted(descending=True)
    counted = town.ideas.drop_nulls("theme").group_by("theme", "theme_label", "theme_class").len()
    assert counted.sort("theme").rows() == themes["theme", "label", "theme_class", "ideas"].rows()
    assert set(themes["theme_class"]) == {"popular", "emerging", "anomalous"}
    theme_of = dict(town.ideas["id", "theme"].rows())
    for theme, examples in themes["theme", "examples"].rows():
        assert {theme_of[id] for id in examples} == {theme}


@pytest.mark.parametrize("form", ["gzip", "polars", "pandas", "list"])
def test_every_kind_of_source_gives_the_same_result(form, town, town_path, town_table, tmp_path):
    (tmp_path / "ideas.csv.gz").write_bytes(gzip.compress(town_path.read_bytes()))
    source = {
        "gzip": tmp_path / "ideas.csv.gz",
        "polars": town_table,
        "pandas": pd.DataFrame(town_table.to_dict(as_series=False)),
        "list": town_table["text"].to_list(),
    }[form]
    columns = ["id", "rank", "theme", *SCORES]
    assert_frame_equal(lla.analyze(source).ideas[columns], town.ideas[columns], check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_row_order_changes_nothing(method, town_table):
    first = lla.analyze(town_table, method=method)
    second = lla.analyze(town_table.sample(fraction=1, shuffle=True, seed=1), method=method)
    assert_frame_equal(first.ideas.sort("id"), second.ideas.sort("id"), check_exact=True)
    assert_frame_equal(first.themes, second.themes, check_exact=True)
    assert_frame_equal(first.pairs, second.pairs, check_exact=True)


def test_hash_seed_and_thread_count_change_nothing(town_path):
    def run(number):
        names = ("PYTHONHASHSEED", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS")
        script = (
            "import lla, sys; a = lla.analyze(sys.argv[1]); print(a.ideas.rows(), a.pairs.rows())"
        )
        environment = os.environ | dict.fromkeys(names, number)
        return subprocess.check_output([sys.executable, "-c", script, town_path], env=environment)

    assert run("1") == run("3")


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), max_size=12))
def test_any_small_corpus_gives_a_valid_result(method, texts):
    texts = ["quiet streets", *texts, *texts[:2]]
    analysis = lla.analyze(
        pl.DataFrame({"text": texts}), text="text", method=method, language="english"
    )
    ideas = analysis.ideas
    assert ideas["text"].to_list() == texts
    assert ideas.select(pl.all_horizontal(pl.col(SCORES).is_between(0, 100)).all()).item()
    assert ideas["rank"].min() == 1
    assert len(ideas["text", "rank", "theme", *SCORES].unique()) == len(set(texts))
    assert analysis.themes["ideas"].sum() == ideas["theme"].count()
    assert str(analysis.explain(1)).startswith("Idea 1: quiet streets")
    assert analysis.pairs["phrase"].null_count() == 0
    assert analysis.subthemes["ideas"].sum() == ideas["theme"].count()
    assert analysis.memberships["id"].n_unique() == ideas["theme"].count()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "texts",
    [
        ["Trees"],
        ["Plant more street trees", "Fix the roads"],
        ["Plant street trees"] * 5,
        ["Plant trees", "Fix roads", "Cheaper buses", "Longer library hours", "Clean rivers"],
    ],
)
def test_degenerate_corpora_give_every_table(method, texts, tmp_path):
    analysis = lla.analyze(texts, method=method)
    assert analysis.ideas["set_aside"].null_count() == len(texts)
    assert analysis.to_networkx().number_of_edges() == analysis.to_igraph().ecount()
    assert "Analysis of" in repr(analysis)
    lla.report(analysis, tmp_path)
    assert_frame_equal(lla.load(tmp_path).ideas, analysis.ideas)


@pytest.mark.parametrize("rows", [1, 3000])
def test_a_large_vocabulary_with_no_shared_word_gives_a_result(rows):
    numbers = (pl.int_range(24_000, eager=True) + 10**5).cast(pl.String)
    words = numbers.str.replace_many(list("0123456789"), list("bcdfgkmptz"))
    analysis = lla.analyze(words.reshape((rows, -1)).arr.join(" ").to_frame("text"))
    assert analysis.ideas["weakly_placed"].to_list() == [True] * rows
    assert set(analysis.ideas["authority"]) == {0}


def test_rows_that_say_nothing_are_set_aside_and_rank_last():
    texts = ["More bike lanes", "", "No comment", "Safer bike lanes", None, "of the"]
    ideas = lla.analyze(texts).ideas
    reasons = [None, "blank", "non-answer", None, "blank", "no content word"]
    assert ideas["set_aside"].to_list() == reasons
    idle = ideas.drop_nulls("set_aside")
    assert idle["theme"].count() == 0
    assert set(idle["rank"]) == {3}
    assert idle.select(pl.sum_horizontal(SCORES).sum()).item() == 0


def test_filtered_rows_reach_no_score(town_table):
    filtered = lla.analyze(town_table, where="district!=Minstergate")
    alone = lla.analyze(town_table.filter(pl.col("district") != "Minstergate"))
    kept = filtered.ideas.filter(pl.col("district") != "Minstergate")
    assert len(filtered.ideas) == len(town_table)
    assert_frame_equal(kept, alone.ideas)
    assert_frame_equal(filtered.pairs, alone.pairs)


def test_copies_point_to_the_lowest_id_and_share_one_vote(town_table):
    copy = town_table.filter(id="12").with_columns(id=pl.lit("1000"))
    plain, ideas = lla.analyze(town_table).ideas, lla.analyze(pl.concat([copy, town_table])).ideas
    assert ideas.row(0, named=True)["duplicate_of"] == "12"
    assert ideas.filter(id="12")["duplicate_of", "copies"].row(0) == (None, 2)
    assert_frame_equal(ideas[1:][SCORES[:3]], plain[SCORES[:3]])


def test_value_counts_an_ideas_pairs_by_the_classes_in_the_pairs_table(town):
    for id in ("3", "12", "299"):
        explanation = town.explain(id)
        for name in ("popular", "emerging", "anomalous"):
            assert explanation.idea[name] == len(explanation.pairs.filter(theme_class=name))
        assert explanation.idea["value"] == len(explanation.pairs)


def test_the_paper_ranks_by_value_and_its_rewards_sum_to_one(town_table):
    ideas = lla.analyze(town_table, method="paper").ideas.filter(pl.col("set_aside").is_null())
    assert ideas["rank"].to_list() == ideas["value"].rank("min", descending=True).to_list()
    assert ideas["authority"].sum() == pytest.approx(1)
    new = ideas["emerging"] + ideas["anomalous"]
    assert ideas["expertise"].to_list() == pytest.approx((new / new.sum()).to_list())


def test_rounds_are_ranked_apart_and_a_copy_stays_eligible_in_another(town, town_table):
    copy = town_table.filter(id="12").with_columns(id=pl.lit("900"), district=pl.lit("Highcroft"))
    ideas = lla.analyze(pl.concat([town_table, copy]), within="district").ideas
    active = ideas.filter(pl.col("set_aside").is_null())
    assert set(active.group_by("district").agg(pl.col("rank").min())["rank"]) == {1}
    expected = active.select(pl.col("overall_rank").rank("min").over("district")).to_series()
    assert active["rank"].to_list() == expected.to_list()
    assert ideas["duplicate_of"][-1] is None


def test_a_theme_counts_its_different_authors(town):
    people = town.ideas.drop_nulls("theme").group_by("theme").agg(pl.col("author").n_unique())
    assert people.sort("theme").rows() == town.themes["theme", "authors"].rows()


def test_a_clashing_column_gains_a_prefix():
    analysis = lla.analyze({"text": ["Plant trees", "Fix roads"], "Rank": ["b", "a"]})
    assert analysis.ideas["input_Rank"].to_list() == analysis.column("rank").to_list() == ["b", "a"]


def test_pairs_are_shown_as_written_with_their_refusals():
    texts = ["Cut the cost of living", "The cost of living is high", "No new stadium"]
    pairs = lla.analyze(texts).pairs
    assert pairs["first", "second", "phrase", "ideas"].row(0) == (
        "cost",
        "living",
        "cost of living",
        2,
    )
    assert pairs.filter(second="stadium")["phrase", "negated"].row(0) == ("no new stadium", 1)


def test_both_networks_hold_the_pairs(town):
    graph, other = town.to_networkx(), town.to_igraph()
    assert graph["solar"]["panels"]["phrase"] == "solar panels"
    assert graph.size("weight") == pytest.approx(town.pairs["weight"].sum())
    assert sum(other.es["weight"]) == pytest.approx(graph.size("weight"))
    assert set(other.vs["name"]) == set(graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "body"}, "no column 'body'.*'district'"),
        ({"author": "name"}, "no column 'name'"),
        ({"date": "district"}, "district"),
        ({"id": "district"}, "Minstergate"),
        ({"method": "lda"}, "'refined', 'paper'"),
        ({"themes": 0}, "whole number"),
        ({"themes": 5000}, "themes"),
        ({"seed": "x"}, "seed"),
        ({"language": "klingon"}, "klingon"),
        ({"where": "votes_for>100000"}, "."),
    ],
)
def test_a_bad_option_names_its_cause(options, message, town_path):
    with pytest.raises(lla.LlaError, match=message):
        lla.analyze(town_path, **options)


def test_only_non_answers_is_an_error():
    with pytest.raises(lla.LlaError, match="no text"):
        lla.analyze(["n/a", "none", "-"])
