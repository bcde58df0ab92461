"""Links are stated on separate words or on labels, and never for like descriptions."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import lla
from lla.bridge.codes import METHODS
from lla.bridge.counts import count_pairs
from lla.bridge.links import labels_needed

WORDS = ["".join(each) + "k" for each in product(*["bdfgkmprtz", "aou"] * 2)]


@pytest.fixture(scope="module")
def alike():
    """A and B share ten of twelve words and exclude each other. C and D are truly linked."""
    random, size = np.random.default_rng(0), 900
    kind = random.choice(4, size, p=[0.12, 0.12, 0.2, 0.56])
    fourth = random.random(size) < np.where(kind == 2, 0.6, 0.05)
    held = np.column_stack([kind == 0, kind == 1, kind == 2, fourth])
    words = {"A": WORDS[:12], "B": WORDS[2:14], "C": WORDS[20:32], "D": WORDS[40:52]}
    labels = [[name for name, has in zip(words, row, strict=True) if has] for row in held]
    # The subject of A and B also brings a stray word of either.
    stray = {"A": WORDS[:14], "B": WORDS[:14]}
    texts = [
        " ".join(
            [word for name in row for word in random.choice(words[name], 5)]
            + [random.choice(stray[name]) for name in row if name in stray]
            + list(random.choice(WORDS[100:400], 6))
        )
        for row in labels
    ]
    table = pl.DataFrame({"text": texts, "half": np.arange(size) % 2})
    events = {name: " ".join(each) for name, each in words.items()}
    return lla.analyze(table, text="text", language="english"), events, labels


def pairs(table):
    return {"".join(sorted(pair)) for pair in table["given", "event"].rows()}


@pytest.mark.parametrize("method", METHODS[::2])
@pytest.mark.parametrize("count", [0, 5, 200])
def test_like_descriptions_make_no_link(alike, method, count):
    analysis, events, labels = alike
    known = labels[:count] + [None] * (len(labels) - count)
    result = lla.cross_impact(analysis, events, known=known, method=method, by="half")
    assert pairs(result.links) == {"CD"}
    assert pairs(result.group_impacts.filter("significant", pl.col("lift") > 1)) == {"CD"}
    assert result.events["quadrant"][:2].to_list() == ["autonomous"] * 2
    assert not any("'A'" in line and "'B'" in line for line in result.summary())
    assert result.links_in(result.assigned)["given", "event"].equals(result.links["given", "event"])


def test_the_same_description_twice_overlaps_without_a_link(alike):
    analysis, events, _ = alike
    result = lla.cross_impact(analysis, {"A": events["A"], "B": events["A"], "C": events["C"]})
    assert result.matrix()["B"][0] > 0.5
    assert result.links.is_empty()
    assert "none comes up together" in " ".join(result.summary())


def test_labels_show_a_link_that_wording_cannot(alike):
    analysis, events, labels = alike
    both = [["A", "B"] if {"A", "B"} & {*row} else [] for row in labels[:100]]
    twins = {"A": events["A"], "B": events["A"]}
    result = lla.cross_impact(analysis, twins, known=both + [None] * (len(labels) - 100))
    assert pairs(result.links) == {"AB"}


def test_a_theme_that_touches_on_another_in_its_words_is_linked():
    random, words = np.random.default_rng(0), np.reshape(WORDS[:80], (8, 10))
    texts = [list(random.choice(words[row % 8], 8)) for row in range(800)]
    for text in texts[:400:8]:
        text.extend(random.choice(words[1], 3))
    result = lla.cross_impact(lla.analyze(list(map(" ".join, texts)), language="english"))
    ((given, event, both),) = result.links["given", "event", "both"].rows()
    assert given.split(",")[0].split()[0] in words[0]
    assert both == len(result.ideas(given, event)) > 40
    usual = len(result.mentions.filter(event=event)) / 700
    line = f"{both} also touch on {event!r}: {both / 100:.0%}, against {usual:.1%} of all"
    assert line in " ".join(result.summary())


@pytest.mark.parametrize(
    ("total", "size", "needed"),
    [(60, 5, 60), (1000, 400, 100), (1000, 20, 500), (50_000, 2000, 500), (50_000, 10, 2000)],
)
def test_rarer_events_need_more_labels(total, size, needed):
    held = np.tile(np.arange(total)[:, None] < size, 3)
    assert labels_needed(count_pairs(csr_array(held))) == needed


def test_weights_reach_impacts_and_their_intervals(planted):
    analysis, events, labels = planted
    first, second = (np.array([name in row for row in labels]) for name in "AB")
    weights = np.where(first & second, 3.0, 1.0)
    table = analysis.ideas.select("text", weight=weights)
    weighted = lla.analyze(table, text="text", weight="weight", language="english")
    true = weights[first & second].sum() / weights[first].sum()
    size = weights[first].sum() ** 2 / (weights[first] ** 2).sum()

    result = lla.cross_impact(weighted, events, known=labels)
    row = result.impacts.filter(given="A", event="B").row(0, named=True)
    assert row["probability"] == pytest.approx(true)
    assert row["lift"] == pytest.approx(true / np.average(second, weights=weights))
    assert row["both"] == (first & second).sum()
    assert row["high"] - row["low"] == pytest.approx(3.92 * (true * (1 - true) / size) ** 0.5, 0.01)
    assert result.events["probability"][0] == pytest.approx(np.average(first, weights=weights))
    assert "(weighted)" in " ".join(result.summary())
    link = result.theme_events.filter(event="A").row(0, named=True)
    inside = (weighted.ideas["theme"] == link["theme"]).fill_null(False).to_numpy()
    assert link["ideas"] == (inside & first).sum()
    assert link["share_of_theme"] == pytest.approx(np.average(first, weights=weights * inside))
    assert link["share_of_event"] == pytest.approx(np.average(inside, weights=weights * first))

    estimate = lla.cross_impact(weighted, events, known=labels[:200] + [None] * 1000).impacts
    assert estimate["probability"][0] == pytest.approx(true, abs=0.03)
    assert estimate["both"][0] == pytest.approx(row["both"], rel=0.1)


@pytest.mark.parametrize("labelled", [0, 300, 1000])
def test_a_campaign_makes_no_link_and_no_difference_between_groups(alike, labelled):
    analysis, events, labels = alike
    letter = " ".join(WORDS[:2] * 3 + WORDS[2:6] + WORDS[40:46])
    table = pl.DataFrame(
        {
            "id": np.arange(1000).astype(str),
            "text": [letter] * 100 + analysis.ideas["text"].to_list(),
            "half": [0] * 100 + [0, 1] * 450,
            "known": ["A|D"] * 100 + ["|".join(each) or "none" for each in labels],
        }
    ).with_columns(known=pl.when(pl.int_range(1000) < labelled).then("known"))
    result, turned = (
        lla.cross_impact(lla.analyze(rows, language="english"), events, known="known", by="half")
        for rows in (table, table.reverse())
    )
    assert result.impacts.filter(given="A", event="D")["both"].item() >= 90
    assert pairs(result.links) == {"CD"}
    assert not result.differences["significant"].any()
    assert result.impacts["p_value"].to_list() == pytest.approx(turned.impacts["p_value"].to_list())
