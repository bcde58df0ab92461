"""All that one author wrote is one cluster of evidence, in every lens."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import lla


@pytest.fixture(scope="module")
def table(planted):
    """The last 60 ideas are all on floods, from one ward, angry, and divisive or much backed."""
    rng = np.random.default_rng(0)
    late = np.arange(360) >= 300
    days = np.where(late, rng.integers(100, 300, 360), rng.integers(0, 300, 360))
    table = planted.table(
        ["bus", "tree", "school"] * 100 + ["flood"] * 60,
        ward=["hill"] * 150 + ["river"] * 210,
        date=[date(2024, 1, 1) + timedelta(int(day)) for day in days],
        yes=rng.poisson(np.where(late, 60, 20)),
        no=rng.poisson(np.where(late, 60, 2)),
    )
    return table.with_columns(
        text=pl.col("text") + pl.Series(np.where(late, ". Awful, hate it", ""))
    )


def findings(planted, table, who):
    analysis = planted.analyze(table.with_columns(who=who), author="who")
    compared, tone = lla.compare(analysis, "ward"), lla.tone(analysis, by="ward")
    trends, voted = lla.trends(analysis), lla.support(analysis, "yes", "no")
    return {
        "groups": compared.themes["finding"].count() > 0,
        "words": len(compared.words) > 0,
        "trend": (trends.themes["trend"] != "steady").any() or trends.themes["new"].any(),
        "theme tone": planted.row(tone.themes, "flood")["finding"] is not None,
        "group tone": tone.groups["finding"].count() > 0,
        "support": planted.row(voted.themes, "flood")["finding"] is not None,
        "backing": planted.row(lla.support(analysis, "yes").themes, "flood")["low"] > 1,
        "divisive": "Themes with a clearly larger" in " ".join(voted.summary()),
    }


def test_one_busy_author_makes_no_finding(planted, table):
    found = findings(planted, table, pl.when(topic="flood").then(pl.lit("Ann")).otherwise("id"))
    assert found == dict.fromkeys(found, False)


def test_many_authors_of_two_ideas_each_make_every_finding(planted, table):
    found = findings(planted, table, pl.int_range(pl.len()) // 2)
    assert found == dict.fromkeys(found, True)


def test_a_mean_rests_on_all_who_wrote_there_whatever_else_they_wrote(planted, table):
    named = planted.analyze(table.with_columns(who=pl.int_range(pl.len()) % 60), author="who")
    ours, plain = (
        planted.row(lla.tone(a).themes, "flood") for a in (named, planted.analyze(table))
    )
    assert ours["polarity"] == pytest.approx(plain["polarity"]) and ours["finding"] == "colder"


def test_a_group_of_one_author_is_no_finding(planted, table):
    who = pl.when(topic="flood").then(pl.lit("Ann"))
    analysis = planted.analyze(table.with_columns(who=who), author="who")
    assert not lla.compare(analysis, table["topic"] == "flood").themes["finding"].count()


def test_one_busy_author_makes_no_link_and_no_sure_share(planted, table):
    known = [
        "Water|Roads" if topic == "flood" else ["Water", "Roads", "none"][row % 3]
        for row, topic in enumerate(table["topic"])
    ]
    known = [each if row >= 300 or row < 60 else "none" for row, each in enumerate(known)]
    for who, many in ((pl.when(topic="flood").then(pl.lit("Ann")), False), (pl.col("id"), True)):
        analysis = planted.analyze(table.with_columns(who=who), author="who")
        impact, coding = lla.cross_impact(analysis, known=known), lla.code(analysis, None, known)
        assert impact.impacts["probability"].to_list() == [0.75, 0.75]
        assert len(impact.links) == many and (impact.impacts["low"] > 0.6).all() == many
        assert (coding.codes["low"] > 0.15).all() == many


def test_row_order_changes_no_digit(planted, table):
    table = table.with_columns(who=pl.int_range(pl.len()) ** 2 // 900, w=1 / (1 + pl.col("yes")))
    ours, theirs = (
        lla.compare(planted.analyze(each, author="who", weight="w"), "ward").themes
        for each in (table, table.sample(fraction=1, shuffle=True, seed=0))
    )
    assert ours.equals(theirs)
