import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr

import lla


def first(values, count):
    return [*values[:count], *[None] * (len(values) - count)]


@pytest.fixture(scope="module")
def taught(pile, made_up):
    return lla.learn(pile, first(made_up["mark"], 200))


def test_a_planted_taste_is_found(pile, taught, made_up):
    unseen = spearmanr(-taught.ideas["rank"][200:], made_up["mark"][200:])[0]
    assert unseen > 0.6
    assert taught.learning.correlation == pytest.approx(unseen, abs=0.15)
    sides = taught.learning.words.group_by("counts").agg(pl.col("word").first())
    assert dict(sides.rows()) == {"for": "solar", "against": "casino"}
    assert "Words that count for: solar" in repr(taught.learning)
    assert pile.learning is None
    assert_frame_equal(taught.ideas[pile.ideas.columns].drop("rank"), pile.ideas.drop("rank"))


def test_judged_ideas_keep_the_jurys_order(taught, made_up):
    assert spearmanr(taught.ideas["rank"][:200], made_up["mark"][:200])[0] == pytest.approx(-1)


def test_the_text_orders_a_lone_judges_equal_marks(pile, made_up):
    coarse = made_up["mark"] > 0
    ideas = lla.learn(pile, coarse).ideas.with_columns(coarse=coarse)
    chosen = ideas.filter("coarse")
    assert chosen["rank"].max() == len(chosen)
    assert spearmanr(chosen["rank"], chosen["liking"].cast(int))[0] < -0.5


def test_a_well_marked_idea_leads_the_unread(town):
    random = np.random.default_rng(0)
    ideas = town.ideas.filter(pl.col("set_aside").is_null(), copies=1).sort("rank").tail(30)
    marks = pl.concat(
        ideas.select("id", judge=pl.lit(judge), mark=np.append(random.integers(2, 8, 29), 9))
        for judge in "ab"
    )
    assert lla.learn(town, marks).ideas.filter(id=ideas["id"][-1])["rank"].item() == 1


@pytest.mark.parametrize("count", [1, 8, 300])
def test_few_or_useless_judgements_keep_the_default_order(town, count):
    random, size = np.random.default_rng(count), len(town.ideas)
    runs = [lla.learn(town, first(random.random(size), count)) for _ in range(5)]
    kept = [spearmanr(run.ideas["rank"][count:], town.ideas["rank"][count:])[0] for run in runs]
    # Now and then noise looks like a pattern, so this is a claim about the usual run.
    assert np.median(kept) > 0.85


def test_equal_judgements_change_no_rank(town):
    learned = lla.learn(town, first([4] * len(town.ideas), 50))
    assert learned.ideas["rank"].equals(town.ideas["rank"])
    assert "No two judgements differ" in repr(learned.learning)


def test_noise_is_not_reported_as_skill(pile):
    noise = np.random.default_rng(3).random(600)
    learned = lla.learn(pile, noise)
    assert learned.learning.validation["low"][0] < 0
    assert not lla.evaluate(learned, noise).metrics["significant"][0]


def test_new_rows_are_ranked_by_the_weights_after_saving_and_editing(taught, made_up, tmp_path):
    plain = made_up.filter(liking=0)["text"]
    new = [f"{plain[0][:40]} {plain[1][:40]} {word}" for word in ("solar", "casino")]
    liked, disliked = expected = lla.score(taught, new)["rank"].to_list()
    assert liked < 300 < disliked
    lla.save(taught, tmp_path / "saved.lla")
    for other in (lla.load(tmp_path / "saved.lla"), lla.edit(taught, merge=[0, 1])):
        assert lla.score(other, new)["rank"].to_list() == expected
        assert other.ideas["rank"].equals(taught.ideas["rank"])
        assert other.learning.summary() == taught.learning.summary()
        assert "learned from 200 judged ideas" in repr(other.explain("i400"))
    assert lla.score(taught, made_up["text"].to_list())["rank"].equals(taught.ideas["rank"])


def test_learning_again_starts_afresh(pile, taught):
    assert_frame_equal(lla.learn(taught, "liking").ideas, lla.learn(pile, "liking").ideas)


def test_rounds_are_judged_apart(rounds, made_up):
    generous = made_up["mark"] + 100 * (made_up["round"] == "b").cast(int)
    learned = lla.learn(rounds, first(generous, 200))
    plain = lla.learn(rounds, first(made_up["mark"], 200)).ideas
    assert_frame_equal(learned.ideas["rank", "overall_rank"], plain["rank", "overall_rank"])
    shift = (learned.ideas["merit"] - plain["merit"]).round(3)
    assert shift.to_list() == (100 * (made_up["round"] == "b").cast(int)).to_list()
    assert learned.ideas.group_by("round").agg(pl.col("rank").min())["rank"].to_list() == [1] * 3


def test_row_order_changes_nothing(town, shuffled_town):
    def judge(analysis):
        ideas = analysis.ideas.select(pl.when(pl.col("district") < "N").then("votes_for"))
        return lla.learn(analysis, ideas.to_series())

    one, other = judge(town), judge(shuffled_town)
    assert dict(one.ideas["id", "rank"].rows()) == dict(other.ideas["id", "rank"].rows())
    for name, table in one.learning.tables().items():
        assert_frame_equal(table, other.learning.tables()[name])


def test_set_aside_rows_stay_last_and_teach_nothing(town):
    aside = town.ideas["set_aside"].is_not_null().to_numpy()
    votes = town.ideas["votes_for"].cast(float).to_numpy()
    learned = lla.learn(town, np.where(aside, 1e6, votes))
    assert learned.learning.judged == (~aside).sum()
    assert set(learned.ideas["rank"].filter(aside)) == {(~aside).sum() + 1}


def test_suggestions_are_unjudged_contenders(taught):
    suggestions = taught.learning.suggestions
    assert suggestions["id"].n_unique() == 20
    assert not set(suggestions["id"]) & set(taught.ideas["id"][:200])
    assert suggestions["rank"].max() < 200


def test_more_judgements_than_a_fit_reads(pile, made_up, monkeypatch):
    monkeypatch.setattr("lla.ranking.prior._MOST_IDEAS", 150)
    learned = lla.learn(pile, "mark")
    assert spearmanr(learned.ideas["rank"], made_up["mark"])[0] == pytest.approx(-1)
    assert learned.learning.correlation > 0.5


@pytest.mark.parametrize(
    ("judged", "message"),
    [
        ("jury", "no column 'jury'"),
        ([None] * 600, "No idea is judged"),
        ([1.0], "has 1 value"),
        (["good"] * 600, "'good' is not a number"),
        (np.ones((600, 2)), "is a ndarray"),
        ({"i1": 3}, "is a dict"),
    ],
)
def test_bad_input_is_named(pile, judged, message):
    with pytest.raises(lla.LlaError, match=message):
        lla.learn(pile, judged)
