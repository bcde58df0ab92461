from itertools import product

import numpy as np
import polars as pl
import pytest

import lla
from lla.ranking.select import select

TEXTS = [
    "Plant oaks along the river",
    "Free buses on Sunday",
    "A skate park for teenagers",
    "Repair the library roof",
    "Brighter lamps in the underpass",
    "Compost bins for every flat",
    "Swimming lessons for seniors",
    "A night market by the harbour",
    "Plant oaks along the river",
    "Secret plan",
]
TABLE = pl.DataFrame(
    {
        "id": list("abcdefghij"),
        "text": TEXTS,
        "score": [9, 8, 7, 6, 5, 4, 3, 2, 9, 10],
        "price": [60, 50, 30, 20, 20, 10, 10, 5, 60, 1],
        "ward": ["N", "N", "N", "S", "S", "S", "E", "E", "N", "W"],
        "kind": list("xyxyxyxyyx"),
        "who": ["Pat", "Pat", *"cdefghij"],
    }
)
ROOM = "The budget still had room for it, but not for a better idea."


def taught(table=TABLE, **options):
    return lla.learn(lla.analyze(table, text="text", exclude_ids=["j"], **options), "score")


@pytest.fixture(scope="module")
def analysis():
    return taught(author="who")


def won(selection):
    return "".join(sorted(selection.winners["id"]))


def reasons(selection):
    return dict(selection.ideas["id", "reason"].rows())


def test_the_best_win_but_no_copy_and_nothing_withdrawn(analysis):
    selection = select(analysis, 3)
    assert won(selection) == "abc"
    assert {id: reasons(selection)[id] for id in "dij"} == {
        "d": "Every place was taken.",
        "i": "A copy of it is selected.",
        "j": "It was withdrawn.",
    }
    assert "Secret plan" not in selection.ideas["text"]
    assert won(select(analysis, 99)) == "abcdefgh"


def test_a_budget_goes_down_the_order_or_buys_the_most_merit(analysis):
    selection = select(analysis, budget=100, cost="price", min_merit=0)
    assert won(selection) == "acf"
    assert reasons(selection)["b"] == "It costs more than was left."
    assert reasons(selection)["a"] == "It ranks among the best that the rules allow."
    assert reasons(selection)["c"] == reasons(selection)["f"] == ROOM
    assert selection.passed_over["id"].to_list() == ["i", "b", "d", "e"]
    assert selection.summary()[0] == "Selected: 3 ideas, which cost 100."
    assert won(select(analysis, budget=100, cost="price", aim="total")) == "cdefgh"
    assert won(select(analysis, 2, "1,000", "price")) == "ab"
    assert won(select(analysis, budget=100, cost="price", min_merit=5)) == "ac"
    assert won(select(analysis, budget=0, cost="price")) == ""


def test_what_is_left_of_a_budget_goes_to_no_idea_below_the_average(analysis):
    selection = select(analysis, budget=100, cost="price")
    assert won(selection) == "ac"
    assert reasons(selection)["f"].startswith("Its merit is below the average")
    assert any("Money is left for 1 idea" in line for line in selection.summary())
    # These take no better idea's place, or a rule asks for them.
    assert won(select(analysis, budget=190, cost="price")) == "abcdef"
    assert won(select(analysis, budget=105, cost="price", least={"ward:E": 1})) == "acg"
    assert won(select(analysis, budget=105, cost="price", include="h")) == "ach"


def test_money_adds_up_exactly_and_an_idea_with_no_cost_is_reported(analysis):
    selection = select(analysis, budget=0.3, cost={"a": 0.1, "c": 0.2})
    assert won(selection) == "ac"
    assert "Left out because they have no cost: 7 ideas." in selection.summary()
    costs = {"a": 5e8, "b": 5e8 + 0.01, "h": 1}
    assert won(select(analysis, budget=1e9, cost=costs, aim="total")) == "ah"


def test_quotas_and_their_reasons(analysis):
    selection = select(analysis, 4, by="ward", least=1)
    assert won(selection) == "abdg"
    assert reasons(selection)["g"] == "It makes up the minimum of 1 winner in ward 'E'."
    assert reasons(selection)["c"] == "What was left was needed to meet the other rules."
    assert selection.groups["group", "selected"].rows() == [("E", 1), ("N", 2), ("S", 1)]
    selection = select(analysis, 4, most={"ward": 1, "ward:s": 2})
    assert won(selection) == "adeg"
    assert reasons(selection)["b"] == "The limit of 1 winner in ward 'N' was reached."
    assert won(select(analysis, 2, include="h", exclude=["a", "i"])) == "bh"


def test_under_a_budget_a_minimum_goes_to_the_best_of_its_group(analysis):
    selection = select(analysis, budget=115, cost="price", least={"ward:E": 1}, min_merit=0)
    assert won(selection) == "acfgh"
    assert reasons(selection)["g"] == ROOM
    selection = select(analysis, budget=70, cost="price", least={"ward:E": 1})
    assert reasons(selection)["g"] == "It makes up the minimum of 1 winner in ward 'E'."
    assert selection.advice()[0].startswith("Winners below the average merit: 1.")


def test_a_limit_for_each_author_names_none(analysis):
    selection = select(analysis, 2, most={"who": 1})
    assert won(selection) == "ac"
    assert "Pat" not in str([selection.summary(), reasons(selection), selection.groups.rows()])


def test_quotas_are_for_themes_unless_a_column_is_named():
    analysis = lla.analyze("examples/ideas.csv")
    count, first = len(analysis.themes), analysis.themes["theme"][0]
    assert select(analysis, count, least=1).winners["theme"].n_unique() == count
    assert len(select(analysis, 5, least={first: 5}).winners.filter(theme=first)) == 5


def test_an_unread_idea_wins_only_if_allowed():
    analysis = taught(TABLE.with_columns(score=pl.when(pl.col("id") != "b").then("score")))
    assert reasons(select(analysis, 8))["b"] == "No judge has marked it."
    assert "b" in won(select(analysis, 8, unread=True))


def test_each_round_has_its_own_places_in_any_row_order():
    for table in (TABLE, TABLE.reverse()):
        assert won(select(taught(table, within="ward"), 1)) == "adg"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"size": 2, "least": {"ward": 1}, "most": {"kind": 5}},
            "conflict: “at least 1 for each ward” and “2 winners”. Relax",
        ),
        (
            {"size": 5, "budget": 40, "cost": "price", "least": {"ward": 1}},
            "conflict: “at least 1 for each ward” and “a budget of 40”",
        ),
        ({"size": 4, "most": {"ward": 1}}, "“at most 1 for each ward” and “4 winners”"),
        ({"size": 3, "include": ["a", "i"]}, "“one of each copy group” and “2 ideas included"),
        ({"size": 5, "least": {"ward:E": 3}}, "2 ideas in ward 'E' can win"),
        ({"size": 1, "include": "j"}, "'j' cannot be included. It was withdrawn"),
        ({"size": 1, "least": {"ward:Q": 1}}, "no group 'Q'"),
        ({"size": 1, "exclude": ["zz"]}, "no idea 'zz'"),
        ({"budget": 5}, "needs each idea's cost"),
        ({"budget": 5, "cost": {"a": -1}}, "'a' costs less than 0"),
        ({"budget": float("nan"), "cost": "price"}, "Give a number"),
        ({}, "how many"),
    ],
)
def test_what_cannot_be_met_is_named(analysis, options, message):
    with pytest.raises(lla.LlaError, match=message):
        select(analysis, **options)


@pytest.mark.parametrize("seed", range(12))
def test_both_aims_agree_with_trying_every_set(analysis, seed):
    random = np.random.default_rng(seed)
    costs, budget = random.integers(1, 30, 10), int(random.integers(25, 80))
    table = TABLE.with_columns(price=costs)[[0, 8, *range(1, 8)]]
    sets = np.array(list(product([1, 0], repeat=9)))
    wards, kinds = (sets @ table[name].to_dummies().to_numpy() for name in ("ward", "kind"))
    fits = (sets @ table["price"].to_numpy() <= budget) & (sets[:, :2].sum(axis=1) <= 1)
    sets = sets[fits & (wards >= 1).all(axis=1) & (kinds <= 2).all(axis=1)]
    rules = {"budget": budget, "cost": costs, "least": {"ward": 1}, "most": {"kind": 2}}
    if not len(sets):
        with pytest.raises(lla.LlaError, match="conflict"):
            select(analysis, **rules)
        return
    # Each ward gets its best idea that leaves a way on, and then the rest go in order.
    left, served = sets, set()
    for place, ward in enumerate(table["ward"]):
        if ward not in served and left[:, place].any():
            left, served = left[left[:, place] == 1], served | {ward}
    assert won(select(analysis, min_merit=0, **rules)) == "".join(
        sorted(table["id"].filter(left[0] == 1))
    )
    best = (sets @ table["score"].to_numpy()).max()
    assert select(analysis, aim="total", **rules).winners["merit"].sum() == best


def test_a_winner_is_set_against_the_average_of_its_own_round():
    texts = ["Plant trees", "Free buses", "Fix the roads", "Open libraries"]
    analysis = lla.analyze({"text": texts, "year": ["a", "a", "b", "b"]}, within="year")
    taught = lla.learn(analysis, [2, 1, 90, 80])
    assert lla.select(taught, 1, cost=[1, 1, 1, 1]).advice() == []
    (advice,) = lla.select(taught, 2, cost=[1, 1, 1, 1]).advice()
    assert advice.startswith("Winners below the average merit: 2.")


def test_a_quota_holds_however_a_group_is_typed():
    table = TABLE.with_columns(ward=pl.Series(["N", "n ", "N", *"SSSEENW"]))
    selection = select(taught(table), 3, by="ward", most=1)
    assert selection.winners["id"].to_list() == ["a", "d", "g"]


def test_a_lone_judges_tie_at_the_cut_is_named():
    analysis = lla.learn(lla.analyze(TEXTS[:5]), [9, 8, 8, 8, 1])
    assert "Not selected, though tied with a winner: 2 ideas." in select(analysis, 2).summary()
