"""Survey weights, against plain loops over the rows."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import lla
from lla.stats import fisher_test, holm, wilson_interval

TOPICS = {
    "bus": ["bus fares", "bus routes", "bus stops", "bus timetable"],
    "park": ["park benches", "park trees", "park lawns", "park flowers"],
    "school": ["school meals", "school teachers", "school books", "school classes"],
}
MOODS = ["I love the", "I hate the", "Look at the"]
ROWS = 360


def survey() -> pl.DataFrame:
    rng = np.random.default_rng(3)
    topic, side = rng.choice(list(TOPICS), ROWS), rng.choice(["east", "north", "west"], ROWS)
    texts = [
        f"{rng.choice(MOODS)} {' and '.join(rng.choice(TOPICS[each], 2, replace=False))}"
        for each in topic
    ]
    day = rng.integers(0, 180, ROWS)
    heavy = (topic == "bus") & (side == "east")
    weight = rng.uniform(0.5, 1.5, ROWS) * np.where(heavy, 6, 1) * (np.arange(ROWS) % 40 > 0)
    return pl.DataFrame(
        {
            "id": [f"r{row}" for row in range(ROWS)],
            "text": texts,
            "side": side,
            "day": [date(2025, 1, 1) + timedelta(int(each)) for each in day],
            "yes": rng.integers(1, 40, ROWS),
            "no": rng.integers(1, 40, ROWS),
            "w": weight,
        }
    )


def fit(table, **options):
    codebook = {name: [name] for name in TOPICS}
    return lla.analyze(table, text="text", date="day", codebook=codebook, themes=3, **options)


@pytest.fixture(scope="module")
def analysis():
    return fit(survey(), weight="w")


@pytest.fixture(scope="module")
def rows(analysis):
    return analysis.ideas.to_dicts()


def mean(rows, value):
    return sum(row["w"] * value(row) for row in rows) / sum(row["w"] for row in rows)


def kish(rows):
    return sum(row["w"] for row in rows) ** 2 / sum(row["w"] ** 2 for row in rows)


def share(rows, theme):
    return mean(rows, lambda row: row["theme"] == theme)


def test_a_themes_share_is_weighted_and_its_count_is_not(analysis, rows):
    for theme, ideas, part in analysis.themes["theme", "ideas", "share"].rows():
        assert ideas == sum(row["theme"] == theme for row in rows)
        assert part == pytest.approx(share(rows, theme))
    assert any(f"sample size: {kish(rows):.0f} for 360 ideas" in note for note in analysis.notes)


def test_groups_are_compared_at_their_effective_sizes(analysis, rows):
    result, p_values = lla.compare(analysis, "side"), []
    for cell in result.themes.to_dicts():
        own = [row for row in rows if row["side"] == cell["group"]]
        rest = [row for row in rows if row["side"] != cell["group"]]
        (a, n), (b, m) = ((share(some, cell["theme"]), kish(some)) for some in (own, rest))
        assert (cell["share"], cell["others_share"]) == pytest.approx((a, b))
        assert [cell["low"], cell["high"]] == pytest.approx(np.array(wilson_interval(a * n, n)))
        assert cell["ideas"] == sum(row["theme"] == cell["theme"] for row in own)
        p_values.append(fisher_test([a * n], n, a * n + b * m, n + m)[0])
    assert result.themes["p_value"].to_numpy() == pytest.approx(holm(np.array(p_values)), rel=1e-4)
    assert result.themes.filter(finding="over", group="east")["label"].to_list() == ["bus"]
    east = [row for row in rows if row["side"] == "east"]
    assert result.groups["effective_ideas"][0] == pytest.approx(kish(east))
    word = result.words.filter(group="east", phrase="bus")
    assert word["share"][0] == pytest.approx(mean(east, lambda row: "bus" in row["text"]))
    assert any("weighted" in sentence for sentence in result.summary())


def test_shares_by_period_are_weighted(analysis, rows):
    result = lla.trends(analysis, period="month")
    for cell in result.series.to_dicts():
        own = [row for row in rows if row["day"].month == cell["period"].month]
        assert cell["share"] == pytest.approx(share(own, cell["theme"]))
    for cell in result.pair_series.filter(phrase="bus fares").to_dicts():
        own = [row for row in rows if row["day"].month == cell["period"].month]
        assert cell["share"] == pytest.approx(mean(own, lambda row: "bus fares" in row["text"]))
    january = [row for row in rows if row["day"].month == 1]
    assert result.periods["effective_ideas"][0] == pytest.approx(kish(january))


def test_a_trend_that_only_the_weights_hold_is_found():
    growing = (pl.col("day").dt.ordinal_day() / 45).exp() / 8
    table = survey().with_columns(
        w=pl.when(pl.col("text").str.contains("bus")).then(growing).otherwise(1)
    )
    bus = lla.trends(fit(table, weight="w")).themes.filter(label="bus").row(0, named=True)
    assert bus["trend"] == "rising"
    assert bus["early_share"] < 0.2 < 0.5 < bus["late_share"]


def test_tone_is_a_weighted_mean_with_an_interval_at_the_effective_size(analysis, rows):
    result = lla.tone(analysis, by="side")
    rows = [row | tone for row, tone in zip(rows, result.ideas.to_dicts(), strict=True)]
    positive = mean(rows, lambda row: row["tone"] == "positive")
    assert f"{positive:.0%} read as positive" in result.summary()[0]
    sides = [[row for row in rows if row["side"] == name] for name in result.groups["group"]]
    means = [mean(own, lambda row: row["polarity"]) for own in sides]
    squares = [
        kish(own) * (mean(own, lambda row: row["polarity"] ** 2) - centre**2)
        for own, centre in zip(sides, means, strict=True)
    ]
    pooled = sum(squares) / sum(kish(own) - 1 for own in sides)
    for cell, own, centre, spread in zip(
        result.groups.to_dicts(), sides, means, squares, strict=True
    ):
        n = kish(own)
        margin = stats.t.ppf(0.975, int(n) - 1) * (max(spread / (n - 1), pooled) / n) ** 0.5
        assert (cell["polarity"], cell["high"]) == pytest.approx((centre, centre + margin))
        assert cell["positive"] == pytest.approx(mean(own, lambda row: row["tone"] == "positive"))


def test_a_themes_support_weighs_each_ideas_votes(analysis, rows):
    two, one = lla.support(analysis, "yes", "no"), lla.support(analysis, "yes")
    usual = dict(one.ideas["id", "usual_votes"].rows())
    for both, alone in zip(two.themes.to_dicts(), one.themes.to_dicts(), strict=True):
        own = [row for row in rows if row["theme"] == both["theme"]]
        votes = mean(own, lambda row: row["yes"])
        assert both["support"] == pytest.approx(votes / mean(own, lambda r: r["yes"] + r["no"]))
        assert alone["support"] == pytest.approx(votes / mean(own, lambda r: usual[r["id"]]))
        assert both["votes"] == sum(row["yes"] for row in own)


def test_equal_weights_of_any_size_change_nothing():
    table = survey().with_columns(w=2500.0)
    plain, weighted = fit(table), fit(table, weight="w")
    for ask in (lambda a: lla.compare(a, "side"), lla.trends, lambda a: lla.support(a, "yes")):
        assert ask(weighted).themes.equals(ask(plain).themes)


def test_a_group_that_weighs_nothing_has_no_shares():
    table = survey().with_columns(w=pl.col("w") * (pl.col("side") != "west"))
    analysis = fit(table, weight="w")
    west = lla.compare(analysis, "side").themes.filter(group="west")
    assert west["share"].null_count() == west["finding"].null_count() == 3
    assert lla.tone(analysis, by="side").groups["polarity"][2] is None


def test_weights_survive_saving_and_editing(analysis, rows, tmp_path):
    lla.save(analysis, tmp_path / "a.lla")
    merged = lla.edit(lla.load(tmp_path / "a.lla"), merge=[["bus", "park"]]).themes
    school = mean(rows, lambda row: row["theme_label"] == "school")
    assert sorted(merged["share"]) == pytest.approx([school, 1 - school])


@pytest.mark.parametrize("cell", ["", "-1", "heavy", "yes", "inf", "NaN", "45%"])
def test_a_bad_weight_is_refused_by_its_row(cell):
    table = {"id": ["a", "b", "c"], "text": ["Trees", "Buses", "Lanes"], "w": ["1", cell, "2"]}
    with pytest.raises(lla.LlaError, match=r"row with id 'b' has .*weight.* in column 'w'"):
        lla.analyze(table, text="text", weight="w")


def test_only_the_answers_need_a_weight_and_not_all_may_be_zero():
    table = {"text": ["Plant trees", "", "Cheap buses"], "w": ["0,5", "", "1,5"]}
    assert lla.analyze(table, text="text", weight="w").weights.tolist() == [0.5, 0, 1.5]
    with pytest.raises(lla.LlaError, match="Every weight in column 'w' is 0"):
        lla.analyze(table | {"w": [0, 1, 0]}, text="text", weight="w")
