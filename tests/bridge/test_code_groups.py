"""`Coding.compare`: shares by group that add up, and marks that are not the model's errors."""

import numpy as np
import polars as pl
import pytest

import lla
from lla.reporting.crosstabs import crosstab

CODES = {"Buses": "bus fares timetable", "Trees": "tree oak planting"}


def survey(coded):
    """Both sides raise buses alike, the west in words of its own. The east has more on trees."""
    rng, size = np.random.default_rng(0), 1200
    words = np.array(
        [
            f"{a}{b}{c}{d}ix"
            for a in "bdfgklm"
            for b in "aeiou"
            for c in "bdgklmnprt"
            for d in "aeou"
        ]
    )
    east = np.arange(size) % 2 == 0
    buses, trees = np.arange(size) // 2 % 5 < 2, rng.random(size) < np.where(east, 0.5, 0.15)
    table = {
        "text": [
            " ".join(rng.choice(words, 4)) + " bus fares" * int(b and e) + " oak tree" * int(t)
            for b, t, e in zip(buses, trees, east, strict=True)
        ],
        "side": np.where(np.arange(size) < 20, "", np.where(east, "east", "west")),
        "w": rng.uniform(0.5, 2, size),
        "known": [
            ("|".join(["Buses"] * int(b) + ["Trees"] * int(t)) or "none") if row < coded else None
            for row, (b, t) in enumerate(zip(buses, trees, strict=True))
        ],
    }
    asked = {"codes": CODES, "known": "known" if coded else None, "group": "side"}
    return lla.run_study(pl.DataFrame(table), text="text", weight="w", language="english", **asked)


@pytest.fixture(scope="module")
def study():
    return survey(300)


def test_a_difference_in_wording_is_no_difference_in_codes(study):
    table = study.results[1].codes
    east, west = table.filter(code="Buses").iter_rows(named=True)
    assert east["ideas"] > 1.5 * west["ideas"] and west["low"] < 0.4 < west["high"]
    assert table.filter(finding="over")["code", "group"].rows() == [("Trees", "east")]


def test_the_groups_add_up_to_the_overall_share(study):
    analysis, coding = study.analysis, study.results[0]
    thirds = np.arange(1200) % 3
    shares = coding.compare(thirds.tolist()).codes["share"].to_numpy().reshape(2, 3)
    bases = np.bincount(thirds, analysis.weights) / analysis.weights.sum()
    assert shares @ bases == pytest.approx(coding.codes["share"].to_numpy(), abs=1e-6)


def test_the_crosstab_has_the_same_figures(study):
    total, sides = crosstab("text", study.analysis, study.results).banners
    assert total.shares[-2:, 0].tolist() == study.results[0].codes["share"].to_list()
    assert sides.shares[-2:].ravel().tolist() == study.results[1].codes["share"].to_list()
    assert sides.marks[-2:].tolist() == [["", ""], ["▲", "▼"]]


def test_unchecked_codes_make_no_finding():
    result = survey(0).results[1]
    assert not result.codes["finding"].count() and "Nobody has checked" in result.summary()[0]
