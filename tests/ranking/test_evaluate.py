from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import roc_auc_score

import lla


def by_metric(evaluation):
    return evaluation.metrics.rows_by_key("metric", named=True, unique=True)


def test_a_yes_no_outcome_gets_the_papers_table(town):
    evaluation = lla.evaluate(town, "selected", columns="votes_for")
    ideas = town.ideas.filter(pl.col("set_aside").is_null())
    yes, rows = (ideas["selected"] == "yes").to_numpy(), by_metric(evaluation)
    for name in ("value", "mixed_value", "votes_for"):
        score, row = ideas[name].cast(float).to_numpy(), rows[name]
        assert row["mean_yes"] == pytest.approx(score[yes].mean())
        assert row["mean_no"] == pytest.approx(score[~yes].mean())
        welch = stats.ttest_ind(score[yes], score[~yes], equal_var=False)
        assert row["p_value"] == pytest.approx(welch.pvalue)
        assert row["low"] < row["auc"] == pytest.approx(roc_auc_score(yes, score))
        assert row["p_adjusted"] >= row["p_value"]
    assert rows["votes_for"]["significant"]
    assert rows["rank"]["auc"] == pytest.approx(roc_auc_score(yes, -ideas["rank"]))
    days = ideas["date"].cast(pl.String).str.to_date().cast(int)
    assert rows["date"]["auc"] == pytest.approx(roc_auc_score(yes, -days))
    assert set(evaluation.gains["metric"]) == set(rows)
    assert "word count here" in evaluation.summary()[-1]


def test_a_count_gets_spearmans_test(pile, made_up):
    row = by_metric(lla.evaluate(pile, "mark"))["word_count"]
    expected = stats.spearmanr(made_up["text"].str.split(" ").list.len(), made_up["mark"])
    assert [row["correlation"], row["p_value"]] == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("source", "verdict"), [("rank", "The rank beats word count"), ("length", "Word count beats")]
)
def test_the_verdict_names_the_winner(town, source, verdict):
    outcome = -town.ideas["rank"] if source == "rank" else town.ideas["text"].str.len_chars()
    assert lla.evaluate(town, outcome).summary()[-1].startswith(verdict)


@pytest.mark.parametrize("outcome", ["rare", "count"])
def test_shuffled_outcomes_find_no_more_than_the_level(town, outcome, monkeypatch):
    monkeypatch.setattr("lla.ranking.evaluate._DRAWS", 100)
    random, size = np.random.default_rng(0), len(town.ideas)
    values = np.arange(size) < 15 if outcome == "rare" else random.geometric(0.2, size)
    runs = [lla.evaluate(town, random.permutation(values)) for _ in range(80)]
    allowed = stats.binom.ppf(0.95, len(runs), 0.05)
    assert sum(run.metrics["significant"].any() for run in runs) <= allowed
    assert sum(run.verdict.startswith("The rank beats") for run in runs) <= allowed


def test_rounds_are_compared_apart(made_up, rounds):
    rich = (made_up["round"] == "a").cast(float) * 100
    shifted = lla.evaluate(rounds, made_up["mark"] + rich)
    plain = lla.evaluate(rounds, "mark")
    assert_frame_equal(*(each.metrics.drop("top_tenth") for each in (shifted, plain)))
    with pytest.raises(lla.LlaError, match="never varies inside a round"):
        lla.evaluate(rounds, rich)


def test_row_order_changes_nothing(town, shuffled_town):
    first, second = (lla.evaluate(each, "selected") for each in (town, shuffled_town))
    assert_frame_equal(first.metrics, second.metrics)
    assert_frame_equal(first.gains, second.gains)


def test_copies_do_not_narrow_an_interval(made_up):
    few = made_up.head(60)
    once, often = (
        by_metric(lla.evaluate(lla.analyze(table.drop("id"), text="text"), "mark"))["word_count"]
        for table in (few, pl.concat([few] * 5))
    )
    assert often["high"] - often["low"] == pytest.approx(once["high"] - once["low"], rel=0.02)


def test_set_aside_rows_and_empty_cells_are_left_out(made_up):
    table = made_up.head(50).with_columns(pl.col("mark").cast(pl.String), votes=pl.col("liking"))
    table[0, "text"], table[0, "mark"], table[1, "mark"], table[2, "votes"] = "", "?!", None, None
    evaluation = lla.evaluate(lla.analyze(table, text="text"), "mark", columns=["votes"])
    rows = by_metric(evaluation)
    assert (rows["rank"]["ideas"], rows["votes"]["ideas"], rows["votes"]["lead"]) == (48, 47, None)
    assert "Left out for an empty outcome: 1 idea." in evaluation.summary()


def test_ticks_booleans_and_pandas_mean_the_same(pile, made_up):
    chosen = (made_up["liking"] > 0).to_list()
    expected = lla.evaluate(pile, chosen).metrics
    for same in (
        ["x" if each else None for each in chosen],
        pd.Series([1 if each else pd.NA for each in chosen], dtype="Int64"),
        np.where(chosen, 2, 1),
    ):
        assert_frame_equal(lla.evaluate(pile, same).metrics, expected)


@pytest.mark.parametrize(
    ("outcome", "columns", "message"),
    [
        ("winner", (), "no column 'winner'"),
        ("round", (), "is not a number"),
        ([1, 2], (), "has 2 values"),
        ([3] * 600, (), "is 3 for every idea"),
        ([None] * 600, (), "is empty"),
        ([np.inf] * 600, (), "not finite"),
        ([1e300, 0] * 300, (), "too large"),
        (None, (), "is a NoneType"),
        (["mark", "liking"], (), "one at a time"),
        ("mark", 3, "columns is .3.. Give the name"),
        ("mark", ["round"], "is not a number"),
    ],
)
def test_bad_input_is_named(pile, outcome, columns, message):
    with pytest.raises(lla.LlaError, match=message):
        lla.evaluate(pile, outcome, columns=columns)


def test_the_verdict_owns_up_to_a_worse_top_tenth(town):
    result = lla.evaluate(town, -town.ideas["rank"])
    assert result.verdict.endswith("it does better than reading the longest first.")
    tenth = pl.when(pl.col("metric") == "rank").then(0.15).otherwise(0.18)
    result = replace(result, metrics=result.metrics.with_columns(top_tenth=tenth))
    assert result.verdict.endswith("over the whole list, but not in the top tenth.")


@pytest.mark.filterwarnings("error")
def test_draws_with_a_constant_outcome_have_no_correlation():
    texts = ["Trees", "More buses", "Safe bike lanes", "Fix all the old roads"]
    texts += ["Longer library hours", "Plant trees in town", "Cheap buses at night"]
    votes = [0, 0, 0, 0, 0, 1, 50]
    analysis = lla.analyze(texts)
    row = by_metric(lla.evaluate(analysis, votes))["rank"]
    expected = stats.spearmanr(-analysis.ideas["rank"], votes).statistic
    assert row["correlation"] == pytest.approx(expected)
    assert row["low"] < row["correlation"] < row["high"]
