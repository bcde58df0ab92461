import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.ranking.assign import plan_wave

JUDGES = ["ann", "bob", "cy"]


def loads(wave):
    return wave["judge"].value_counts().sort("judge")["count"].to_list()


def marked(wave, made_up):
    random = np.random.default_rng(len(wave))
    table = wave.join(made_up["id", "mark"], "id", maintain_order="left")
    return table.with_columns(pl.col("mark") + random.normal(0, 0.5, len(wave)))


@pytest.fixture(scope="module")
def first(pile, made_up):
    return marked(lla.assign(pile, JUDGES, 600), made_up)


def test_a_first_wave_is_even_for_judges_and_ideas(pile):
    wave = lla.assign(pile, JUDGES, 1201)
    assert loads(wave) == [401, 400, 400]
    assert not wave.is_duplicated().any()
    assert sorted(wave["id"].value_counts()["count"]) == [2] * 599 + [3]


def test_a_small_wave_is_the_shortlist_and_says_what_is_unread(pile):
    with pytest.warns(UserWarning, match="nobody will have read 570 of the 600 ideas"):
        wave = lla.assign(pile, JUDGES, 30)
    assert set(wave["id"]) == set(lla.shortlist(pile, 30)["id"])
    more = plan_wave(pile, JUDGES, 30, pending=wave)
    assert {*wave["id"], *more.pairs["id"]} == set(lla.shortlist(pile, 60)["id"])
    assert more.unread == 540


def test_a_later_wave_goes_to_the_cut(pile, first):
    wave = lla.assign(pile, JUDGES, 60, first, winners=100)
    assert loads(wave) == [20] * 3
    assert wave.join(first, ["id", "judge"]).is_empty()
    taught = lla.learn(pile, first)
    assert wave.join(taught.ideas, "id")["rank"].is_between(50, 150).all()
    assert_frame_equal(lla.assign(taught, JUDGES[::-1], 60, winners=100), wave)


def test_each_round_has_its_own_cut(rounds, first):
    wave = lla.assign(rounds, JUDGES, 90, first, winners=5)
    assert wave.join(rounds.ideas, "id")["round"].n_unique() == 3


def test_what_is_out_is_counted_on_unless_its_judge_has_left(pile, first):
    kept, lost = first.remove(judge="cy"), first.filter(judge="cy")
    waiting = plan_wave(pile, JUDGES, 200, kept, pending=lost)
    assert waiting.pairs.join(first, ["id", "judge"]).is_empty()
    assert not set(lost["id"]) <= set(waiting.pairs["id"])
    without = plan_wave(pile, JUDGES[:2], 200, kept, pending=lost)
    assert set(without.pairs["id"]) == set(lost["id"])


@pytest.mark.parametrize("later", [False, True])
def test_conflicts_are_respected_and_leave_nothing_unread(pile, first, later):
    ids = pile.ideas["id"].to_list()
    conflicts = {"Ann": ids[:350], "cy": ids[300:500]}
    wave = lla.assign(pile, JUDGES, 600, first if later else None, conflicts=conflicts)
    assert not set(wave.filter(judge="ann")["id"]) & set(conflicts["Ann"])
    assert not set(wave.filter(judge="cy")["id"]) & set(conflicts["cy"])
    assert len(wave) == 600
    assert later or (loads(wave), wave["id"].n_unique()) == ([200] * 3, 600)


def test_copies_are_read_once_and_never_by_their_author():
    texts = ["Plant trees", "Free buses", "plant trees!", "n/a", "Fix roads"]
    table = pl.DataFrame({"text": texts, "by": ["x", "y", "Ann", "z", "w"]})
    analysis = lla.analyze(table, text="text", author="by")
    blank = pl.DataFrame({"id": ["2"], "judge": "bob", "mark": None})
    with pytest.warns(UserWarning, match="only 4 more marks, not 9"):
        wave = lla.assign(analysis, ["ann", "bob"], 9, blank)
    assert sorted(wave.rows()) == [("1", "bob"), ("2", "ann"), ("5", "ann"), ("5", "bob")]


def test_row_order_changes_nothing(town, shuffled_town):
    results = []
    for analysis in (town, shuffled_town):
        wave = plan_wave(analysis, JUDGES, 150).pairs
        marks = wave.with_columns(mark=pl.col("id").cast(int) * 7 % 10)
        later = plan_wave(analysis, JUDGES, 90, marks).pairs
        results.append((wave, later, lla.standings(lla.learn(analysis, marks)).ideas))
    for one, other in zip(*results, strict=True):
        assert_frame_equal(one, other)


@pytest.mark.parametrize("values", [[1, 1, 1], [1, None, None], [3, 1, 2]])
@pytest.mark.parametrize("who", ["aaa", "abb"])
def test_a_handful_of_marks_is_enough(values, who):
    analysis = lla.analyze(["Plant trees", "Free buses", "Fix roads"])
    marks = pl.DataFrame({"id": [1, 2, 3], "judge": [*who], "mark": values})
    assert len(plan_wave(analysis, [*"abc"], 4, marks).pairs) == 4
    assert lla.standings(lla.learn(analysis, marks), 1).ideas["chance"].sum() == pytest.approx(
        1, abs=1e-3
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judges": "ann"}, "list of names"),
        ({"judges": ["ann", "Ann"]}, "none twice"),
        ({"size": 0}, "size is"),
        ({"conflicts": {"anne": ["i1"]}}, "conflicts names 'anne'"),
        ({"conflicts": {"ann": ["1"]}}, "conflicts: There is no idea '1'"),
    ],
)
def test_bad_input_is_named(pile, options, message):
    with pytest.raises(lla.LlaError, match=message):
        lla.assign(pile, **{"judges": JUDGES, "size": 600} | options)


def test_standings_give_chances_that_add_up(rounds, first, tmp_path):
    taught = lla.learn(rounds, first)
    result = lla.standings(taught, 10)
    sums = result.ideas.group_by("round").agg(pl.col("chance", "leading").sum())
    assert sums["chance"].to_list() == pytest.approx([10] * 3, abs=0.02)
    assert sums["leading"].to_list() == [10] * 3
    assert 0 < result.close_calls["rank"].median() < 25
    assert f"{result.settled:.0%} settled" in repr(result)
    lla.save(taught, tmp_path / "saved.lla")
    assert_frame_equal(lla.standings(lla.load(tmp_path / "saved.lla"), 10).ideas, result.ideas)
