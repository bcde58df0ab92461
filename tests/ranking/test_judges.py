"""The model of the judges, on marks whose truth is known. All judges here are simulated."""

import re
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import lla
from lla.ranking.judges import Ratings, fit_panel

benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "jury.py"))


def marks_of(**columns):
    table = pl.DataFrame(columns).with_columns(id=pl.format("i{}", pl.int_range(pl.len())))
    return table.unpivot(index="id", variable_name="judge", value_name="mark").drop_nans("mark")


def only(values, rows):
    return np.where(rows, values, np.nan)


@pytest.fixture(scope="module")
def contest(made_up):
    return lla.analyze(made_up.head(500), text="text", language="english")


def simulated(contest, plan, seed=0):
    jury = benchmark["Jury"](contest, np.random.default_rng(seed + 100).random(500), seed)
    benchmark[plan](jury)
    return jury


def test_each_judges_bias_scale_and_noise_are_found():
    random = np.random.default_rng(0)
    offset, slope, noise = np.array([[4, 5, 7, 6], [1, 2, 1.5, 0.5], [0.5, 1, 2, 1]])
    idea, judge = np.divmod(np.arange(8000), 4)
    truth = random.normal(size=2000)
    mark = offset[judge] + slope[judge] * truth[idea] + noise[judge] * random.normal(size=8000)
    panel = fit_panel(Ratings(idea, judge, mark, np.zeros(4, int)), np.zeros(2000))
    for found, planted in ((panel.offset, offset), (panel.slope, slope), (panel.noise, noise)):
        assert found == pytest.approx(planted, abs=0.12)
    # The posterior of a normal model, written out.
    precision = 1 + (slope**2 / noise**2).sum()
    mean = (mark.reshape(-1, 4) - offset) @ (slope / noise**2) / precision
    assert np.abs(panel.mean - mean).mean() < 0.05
    assert panel.variance == pytest.approx(1 / precision, rel=0.15)


def test_judges_may_use_different_scales(pile):
    mark, half = np.random.default_rng(0).normal(size=600), np.arange(600) % 2 == 0
    taught = lla.learn(pile, marks_of(ann=only(mark, half), bob=only(20 * mark + 70, ~half)))
    assert spearmanr(taught.ideas["merit"], mark)[0] > 0.97
    assert taught.learning.judges["scale"].to_list() == pytest.approx([0.1, 1.9], abs=0.03)
    assert taught.learning.disagreements.is_empty()


def test_shared_ideas_tell_a_strong_batch_from_a_mild_judge(pile):
    quality = np.linspace(0, 6, 600)
    marks = marks_of(ann=only(quality, quality < 4), bob=only(quality - 1, quality > 2))
    taught = lla.learn(pile, marks)
    assert spearmanr(taught.ideas["merit"], quality)[0] > 0.99
    judges = taught.learning.judges
    assert judges["mean"][1] > judges["mean"][0]
    assert judges["harshness"].to_list() == pytest.approx([-0.5, 0.5], abs=0.05)


def test_a_panel_shows_where_it_disagrees(made_up):
    table = made_up.head(100).with_columns(
        ann="mark", bob=pl.col("mark") - 2, cy=pl.col("liking") + 1.0, idle=3, away=None
    )
    table[7, "cy"] += 4
    analysis = lla.analyze(table, text="text")
    learning = lla.learn(analysis, ["ann", "bob", "cy", "idle", "away"]).learning
    assert learning.disagreements["id", "highest_judge"].row(0) == ("i7", "cy")
    assert learning.judges.sort("agreement")["judge"][0] == "cy"
    assert learning.judges.sort("noise")["judge"][-1] == "cy"
    assert {"judges", "disagreements"} <= set(learning.tables())
    summary = " ".join(learning.summary())
    assert re.search(r"'bob' marks (2.9|3.0)\d lower than 'cy'", summary)
    assert "never differ: 'away', 'idle'" in summary


def test_waves_find_the_winners_and_the_intervals_cover(contest):
    figures = pl.DataFrame(simulated(contest, "four_waves", seed).figures() for seed in range(3))
    mean = figures.mean().row(0, named=True)
    assert mean["merit"] > max(0.68, mean["plain mean"] + 0.03)
    assert 0.85 < mean["covered"] < 0.95
    assert mean["settled"] == pytest.approx(mean["merit"], abs=0.1)


def test_a_careless_judge_counts_least(contest):
    jury = simulated(contest, "careless")
    judges = lla.learn(contest, jury.marks).learning.judges
    assert judges["reliability"][0] < min(0.3, judges["reliability"][1:].min())
    assert 0.85 < jury.figures()["covered"] < 0.95


def test_a_lenient_judge_with_strong_ideas_is_told_from_them(contest):
    jury = simulated(contest, "lenient")
    taught = lla.learn(contest, jury.marks)
    error = (taught.ideas["merit"].to_numpy() - jury.truth)[jury.seen[:, 0]]
    assert abs(error.mean()) < 0.6
    judges, own = taught.learning.judges, jury.seen[:, 0]
    leniency = judges["mean"][0] - jury.truth[own].mean()
    assert judges["harshness"][0] == pytest.approx(-leniency, abs=0.6)
    assert judges["mean"][0] - judges["mean"][1:].mean() > leniency + 1.5


def test_finalists_who_were_chosen_by_their_marks_are_not_favoured_twice():
    random = np.random.default_rng(0)
    truth, idea = random.normal(size=1000), np.arange(1000)
    first = truth + 0.9 * random.normal(size=1000)
    finalists = np.argsort(-first)[:200]
    marks = np.append(first, truth[finalists] + 0.9 * random.normal(size=200))
    judge = np.append(idea % 5, np.full(200, 5))
    ratings = Ratings(np.append(idea, finalists), judge, marks, np.zeros(6, int))
    panel = fit_panel(ratings, np.zeros(1000))
    assert panel.offset[5] == pytest.approx(0, abs=0.3)


def test_a_drop_out_leaves_no_idea_unread(contest):
    jury = simulated(contest, "drop_out")
    assert jury.seen[:, 0].sum() == 50
    assert jury.seen.any(axis=1).all()
    assert 0.85 < jury.figures()["covered"] < 0.95
