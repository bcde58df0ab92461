import numpy as np
import polars as pl
import pytest

import lla


@pytest.fixture(scope="module")
def wards(planted):
    """Only the riverside writes of floods and of Ferry Lane, and only the hill of a stadium."""
    topics = ["bus", "tree", "school"] * 90 + ["flood"] * 45
    table = planted.table(topics, ward=["hill"] * 120 + ["centre"] * 120 + ["river"] * 75)
    endings = [". No new stadium"] * 30 + [""] * 265 + [". Ferry Lane"] * 20
    return table.with_columns(text=pl.col("text") + pl.Series(endings))


@pytest.fixture(scope="module")
def compared(planted, wards):
    return lla.compare(planted.analyze(wards), "ward")


def test_a_planted_theme_is_over_raised(planted, compared):
    row = planted.row(compared.themes, "flood", group="river")
    assert (row["ideas"], row["share"], row["others_share"]) == (45, 0.6, 0)
    assert row["low"] < 0.6 < row["high"]
    assert compared.themes.filter(finding="over")["label", "group"].rows() == [("flood", "river")]


def test_a_theme_of_one_author_is_no_finding(planted, wards):
    who = pl.when(topic="flood").then(pl.lit("Ann")).otherwise(None)
    result = lla.compare(planted.analyze(wards.with_columns(who=who), author="who"), "ward")
    flood = planted.row(result.themes, "flood", group="river")
    assert (flood["authors"], flood["share"], flood["finding"]) == (1, 0.6, None)
    assert flood["low"] < 1 / 31 and flood["high"] > 0.6
    assert planted.row(result.themes, "bus", group="hill")["authors"] == 40
    assert "ferry" not in " ".join(result.summary()).lower()


def test_gaps_name_who_lacks_a_theme_and_who_has_it(compared):
    gaps = compared.gaps["label", "group", "ideas", "raised_by"].rows()
    assert sorted(gaps) == [("flood", "centre", 0, "river"), ("flood", "hill", 0, "river")]


def test_distinctive_pairs_are_worded_as_the_group_wrote_them(compared):
    assert compared.distinctive.filter(group="hill")["phrase"].to_list() == ["no new stadium"]
    assert compared.distinctive.filter(group="river")["phrase"][0] == "ferry lane"
    assert compared.words.filter(group="river")["phrase"][0] == "flood"
    assert ("river", "ferry lane", 20) in compared.unique.rows()


def test_the_match_matrix_of_two_files(tmp_path):
    (tmp_path / "needs.csv").write_text("text\nMore bike lanes\nCut bus fares\nOpen late\n")
    (tmp_path / "plans.csv").write_text("text\nPaint the bike lanes\n")
    result = lla.compare(lla.analyze(sorted(tmp_path.iterdir())), "source")
    assert result.matches["shared"].to_list() == [4, 1, 1, 2]
    assert result.matches["jaccard"].to_list() == [1, 0.2, 0.2, 1]
    assert result.matches["share"].to_list() == [1, 0.25, 0.5, 1]
    assert result.groups["pairs", "unique_pairs"].rows() == [(4, 3), (2, 1)]


def test_shuffled_groups_give_no_findings(planted, wards):
    shuffles = {f"w{seed}": wards["ward"].shuffle(seed) for seed in range(20)}
    analysis = planted.analyze(wards.with_columns(**shuffles))
    results = [lla.compare(analysis, name) for name in shuffles]
    assert sum(result.themes["finding"].count() > 0 for result in results) <= 2
    assert sum(len(result.distinctive) + len(result.words) > 0 for result in results) <= 2


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_a_campaign_is_counted_but_proves_nothing(planted, method):
    table = planted.table(["bus", "tree"] * 60, ward=["north"] * 60 + ["south"] * 60)
    flooded = pl.concat([table, *[table[0]] * 200]).drop("id")
    result = lla.compare(lla.analyze(flooded, text="text", method=method), "ward")
    assert result.groups["ideas", "distinct_ideas"].rows() == [(260, 60), (60, 60)]
    assert result.themes["finding"].count() == len(result.distinctive) == len(result.words) == 0


def test_answers_repeated_everywhere_do_not_favour_a_small_group(planted):
    repeated = pl.concat([planted.table(["bus"] * 40)] * 10)
    table = pl.concat([repeated, planted.table(["tree"] * 400)]).drop("id")
    ward = np.where(np.arange(800) % 400 < 40, "small", "large")
    result = lla.compare(planted.analyze(table.with_columns(ward=ward)), "ward")
    assert result.themes["finding"].count() == 0


def test_themes_that_no_idea_connects(planted):
    topics = list(planted.topics) * 60
    own = {"bus": "bus ticket", "tree": "oak tree", "school": "school desk", "flood": "flood pump"}
    rng, apart = np.random.default_rng(0), {"bus", "flood"}
    others = [rng.choice([o for o in own if o != t and {o, t} != apart]) for t in topics]
    endings = [
        f". {own[topic]}" + (f". {own[other]}" if row % 3 == 0 else "")
        for row, (topic, other) in enumerate(zip(topics, others, strict=True))
    ]
    table = planted.table(topics, ward=["a"] * 120 + ["b"] * 120)
    table = table.with_columns(text=pl.col("text") + pl.Series(endings))
    [(first, second, ideas)] = (
        lla.compare(planted.analyze(table), "ward")
        .unconnected["label", "other_label", "ideas"]
        .rows()
    )
    assert ({first, second}, ideas) == (apart, 0)


def test_an_attribute_is_not_its_own_groups_phrase(town_table):
    analysis = lla.analyze(town_table, attributes=["district", "selected"])
    result = lla.compare(analysis, "district")
    phrases = pl.concat([table["phrase"] for table in (result.words, result.unique)])
    assert not phrases.str.contains("district=").any()
    assert phrases.str.contains(" & selected=").any()
    assert any("helped to form" in line for line in result.summary())


def test_blank_groups_are_reported_and_spaces_ignored():
    table = {"text": ["Trees", "Buses", "Parks", "Roads"], "ward": ["a", " a ", "b", " "]}
    result = lla.compare(lla.analyze(table, text="text"), "ward")
    assert result.groups["group", "ideas"].rows() == [("a", 2), ("b", 1)]
    assert "Left out for an empty cell in 'ward': 1 idea." in result.summary()


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("town", "'town' has only one group, 'Tarnwick'"),
        ("empty", "'empty' has only empty cells"),
        ("id", "too many to compare"),
        ("author", "holds the authors"),
        ("ward", "no column 'ward'"),
        (["district"], "name of a column"),
    ],
)
def test_unusable_columns_are_named(town_table, by, message):
    table = town_table.with_columns(town=pl.lit("Tarnwick"), empty=pl.lit(""))
    with pytest.raises(lla.LlaError, match=message):
        lla.compare(lla.analyze(table, text="text", author="author"), by)


def test_a_groups_own_name_is_no_finding(town):
    result = lla.compare(town, "district")
    assert "kiln end" in result.distinctive.filter(group="Kiln End")["phrase"]
    summary = " ".join(result.summary())
    assert "'beacon road'" in summary
    assert "'kiln" not in summary
