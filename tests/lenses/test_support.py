from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import lla

TEXTS = ["Plant trees", "Close the pool", "Build a stadium", "Paint the bridge", "Open a zoo"]


def voted(yes, no=None, **options):
    table = {"text": TEXTS[: len(yes)], "yes": yes} | ({"no": no} if no else {})
    return lla.support(lla.analyze(table, text="text", **options), "yes", no and "no")


def test_shares_intervals_and_stances():
    ideas = voted([90, 5, 100, 2, 0], [10, 45, 110, 1, 0]).ideas
    assert ideas["stance"].to_list() == ["agreed", "opposed", "divisive", "unclear", "unclear"]
    wilson = stats.binomtest(90, 100).proportion_ci(method="wilson")
    assert ideas["support", "low", "high"].row(0) == pytest.approx((0.9, *wilson))
    assert ideas["support", "low", "high"].row(4) == (None, 0, 1)


def test_without_dates_support_is_a_multiple_of_the_mean():
    result = voted([10, 20, 60])
    assert result.ideas["support"].to_list() == pytest.approx([1 / 3, 2 / 3, 2])
    assert result.ideas["stance"].to_list() == ["unclear", "unclear", "backed"]
    assert any("--date" in line for line in result.advice())
    assert not any("--" in line for line in result.summary())


def test_time_on_show_is_allowed_for(planted):
    rng, days = np.random.default_rng(0), np.arange(400)
    # The floods come last, and are liked twice as well as their neighbours in time.
    topics = np.where((days > 250) & (days % 5 == 0), "flood", np.where(days % 2, "bus", "tree"))
    votes = rng.poisson((420 - days) * np.where(topics == "flood", 2, 1))
    dates = [date(2024, 1, 1) + timedelta(int(day)) for day in days]
    result = lla.support(planted.analyze(planted.table(topics, votes=votes, date=dates)), "votes")
    assert votes[topics == "flood"].mean() < votes.mean()
    assert planted.row(result.themes, "flood")["low"] > 1.4
    assert result.ideas["support"][:200].to_numpy() == pytest.approx(1, abs=0.25)


def test_rounds_have_their_own_usual_votes():
    table = {"text": TEXTS[:4], "yes": [1, 3, 100, 300], "round": list("aabb")}
    ideas = lla.support(lla.analyze(table, text="text", within="round"), "yes").ideas
    assert ideas["support"].to_list() == pytest.approx([0.5, 1.5, 0.5, 1.5])


def test_a_theme_that_rests_on_one_idea_has_its_plain_share_and_no_finding(planted):
    yes = np.array([9500, *np.tile([4, 16], 40)])
    no = np.array([500, *np.tile([36, 24], 40)])
    table = planted.table(["bus"] * 41 + ["tree"] * 40, yes=yes, no=no)
    result = lla.support(planted.analyze(table), "yes", "no")
    theme = planted.row(result.themes, "bus")
    assert theme["support"] == pytest.approx(9900 / 11600)
    assert theme["high"] - theme["low"] > 0.3
    assert "No theme has clearly more or less support than the others." in result.summary()


def test_a_campaign_does_not_make_its_theme_stand_out(planted):
    yes, no = [8, 9, 10, 11] * 10 + [40], [30] * 40 + [0]
    table = planted.table(["tree"] * 20 + ["bus"] * 21, yes=yes, no=no)
    flooded = pl.concat([table, *[table[-1]] * 60]).drop("id")
    result = lla.support(planted.analyze(flooded), "yes", "no")
    assert planted.row(result.themes, "bus")["support"] == pytest.approx(2630 / 3230)
    assert result.themes["finding"].count() == 0
    assert len(result.highlights.filter(stance="agreed")) == 1


def test_divisive_themes_go_by_share_and_not_by_size(planted):
    split = np.array([True] * 30 + [False] * 170 + [True] * 16 + [False] * 4)
    topics = ["bus"] * 200 + ["tree"] * 20
    table = planted.table(topics, yes=np.where(split, 100, 190), no=np.where(split, 100, 10))
    lines = lla.support(planted.analyze(table), "yes", "no").summary()
    assert next(line for line in lines if "share of divisive" in line).endswith(
        "(21%): 'tree' (16 of 20, 80%)."
    )


def test_a_wave_of_spam_neither_sinks_the_usual_votes_nor_crowns_an_idea(planted):
    days = np.arange(900)
    spam = (days >= 420) & (days < 480)
    votes = np.where(spam, 0, 10)
    votes[[100, 450]] = 840, 420
    dates = [date(2022, 1, 1) + timedelta(int(day)) for day in days]
    table = planted.table(np.where(spam, "flood", "bus"), votes=votes, date=dates)
    result = lla.support(planted.analyze(table), "votes")
    assert result.ideas["usual_votes"][450] == pytest.approx(votes.mean(), rel=0.05)
    assert result.summary()[1].startswith("Most backed, with 840 votes")


def test_two_ideas_do_not_make_a_themes_lead(planted):
    votes = np.random.default_rng(0).poisson(np.repeat([10, 10, 10, 30], 60))
    votes[:2] = 400
    table = planted.table(np.repeat(planted.topics, 60), votes=votes)
    themes = lla.support(planted.analyze(table), "votes").themes
    assert planted.row(themes, "bus")["support"] > 1.2
    assert themes.filter(finding="above")["label"].to_list() == ["flood"]


def test_a_tie_has_no_most_backed_idea():
    assert "No one idea is the most backed: 2 have 7 votes each." in voted([7, 2, 7]).summary()


@pytest.mark.parametrize(
    "column", [{"agree": [0.8, 0.25]}, {"agree": ["100%", "0%"]}, {"Agree (%)": [80, 25]}]
)
def test_shares_are_not_votes(column):
    analysis = lla.analyze({"text": TEXTS[:2], **column}, text="text")
    with pytest.raises(lla.LlaError, match="not counts of votes"):
        lla.support(analysis, *column)


def test_overlooked_ideas_rank_high_and_were_little_seen(town):
    result = lla.support(town, "votes_for", "votes_against")
    cast = pl.col("votes") + pl.col("against")
    assert len(result.overlooked) > 5
    assert result.overlooked["rank"].is_sorted()
    assert result.overlooked["rank"].max() <= len(town.ideas) / 3
    most = result.overlooked.select(cast.max()).item()
    assert most <= result.ideas.select(cast.quantile(0.3)).item()


def test_empty_cells_are_reported_and_score_nothing():
    result = voted([9, None, 4], [1, 3, None])
    assert result.ideas["support"].to_list() == [0.9, None, None]
    assert "Left out for an empty cell in 'yes' or 'no': 2 ideas." in result.summary()


def test_a_bad_cell_in_a_row_that_is_set_aside_does_no_harm():
    assert voted(["4", "-1", "many"], exclude_ids=["2", "3"]).ideas["id"].to_list() == ["1"]


@pytest.mark.parametrize(
    ("yes", "message"),
    [([3, -2], "'yes' holds negative"), ([0, 0], "No idea has a vote"), (["a", "3"], "'yes'")],
)
def test_unusable_votes_are_named(yes, message):
    with pytest.raises(lla.LlaError, match=message):
        voted(yes)


def test_one_column_cannot_be_both_sides(town):
    with pytest.raises(lla.LlaError, match="both for and against"):
        lla.support(town, "votes_for", "Votes_For")
