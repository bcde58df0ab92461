"""A short list shows the largest themes, and never the smaller side of a dispute alone."""

import polars as pl
import pytest

import lla

BYPASS = "I {} the new bypass around the town because of the effect on traffic and local shops"


def test_a_short_list_takes_the_largest_themes():
    counts = {"Economy": 60, "War": 40, "Jobs": 25}
    others = [
        f"{subject} {detail}"
        for subject in ("Safer cycle lanes", "Longer library opening hours")
        for detail in ("for children", "in winter", "near schools", "at weekends", "downtown")
    ]
    analysis = lla.analyze([text for text, n in counts.items() for _ in range(n)] + others)
    assert lla.shortlist(analysis, 3)["text"].to_list() == list(counts)


@pytest.mark.parametrize("against", ["oppose", "do not support"])
def test_both_sides_are_listed_and_the_larger_first(town, against):
    others = town.ideas["text"].drop_nulls().head(150).to_list()
    analysis = lla.analyze([BYPASS.format("support")] * 30 + [BYPASS.format(against)] * 70 + others)
    entries = lla.shortlist(analysis, len(analysis.themes) + 1).with_row_index()
    sides = entries.filter(pl.col("copies") >= 30)
    assert sides["copies"].to_list() == [70, 30]
    assert sides["index"].diff()[1] == 1
