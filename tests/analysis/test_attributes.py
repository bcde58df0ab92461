import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import homogeneity_score

import lla

KINDS = {
    "kind": ["road", "park", "school", "yacht"],
    "district": ["Gràcia", "Sants", "Horta", "Port"],
    "payer": ["city", "grant", "state", "cash"],
}
PLANTED = np.repeat(np.arange(4), [400, 300, 200, 12])


@pytest.fixture(scope="module")
def spending():
    """Three usual kinds of record, a tenth of their cells at random, and twelve odd ones."""
    random = np.random.default_rng(0)

    def cells(values):
        noisy = (random.random(len(PLANTED)) < 0.1) & (PLANTED < 3)
        return np.array(values)[np.where(noisy, random.integers(3, size=len(PLANTED)), PLANTED)]

    table = pl.DataFrame({name: cells(values) for name, values in KINDS.items()})
    return table.with_columns(amount=random.lognormal(2 * PLANTED, 0.4)).with_row_index("id")


def test_a_table_with_no_text_gets_themes_and_anomalous_rows(spending):
    analysis = lla.analyze(spending, attributes=spending.columns[1:])
    ideas = analysis.ideas
    assert homogeneity_score(PLANTED, ideas["theme"]) > 0.75
    assert set(ideas[-12:]["theme_class"]) == {"anomalous"}
    assert ideas["theme_class"][0] == "popular"
    assert set(ideas["copies"]) == {1}
    both = len(spending.filter(district="Gràcia", payer="city"))
    assert analysis.pairs.filter(phrase="district=Gràcia & payer=city")["ideas"].to_list() == [both]
    assert {"amount=low", "amount=medium", "amount=high"} <= set(analysis.pairs["first"])


@pytest.mark.parametrize("with_text", [False, True])
def test_row_order_changes_nothing(with_text, spending, town_table):
    table, names = (town_table, ["district", "date"]) if with_text else (spending, list(KINDS))
    first = lla.analyze(table, attributes=names)
    second = lla.analyze(table.reverse(), attributes=names[::-1])
    assert_frame_equal(first.ideas, second.ideas.reverse(), check_exact=True)
    assert_frame_equal(first.themes, second.themes, check_exact=True)


def test_a_shared_place_links_the_words_of_two_sources():
    rows = [("Flooded cellars", "Quay"), ("Pumping station", "quay "), ("Tennis courts", "Hill")]
    graph = lla.analyze(
        pl.DataFrame(rows, ["text", "place"], orient="row"), attributes="place"
    ).to_networkx()
    place = next(node for node in graph if node.lower() == "place=quay")
    assert set(graph[place]) == {"flooded", "cellars", "pumping", "station"}


def test_attributes_are_saved_and_new_rows_are_cut_at_the_same_points(town_table, tmp_path):
    analysis = lla.analyze(town_table, attributes=["votes_for", "date"])
    lla.save(analysis, tmp_path)
    loaded = lla.load(tmp_path)
    assert "date=2025-01" in loaded.explain(12).words["word"]
    assert str(loaded.explain(12)) == str(analysis.explain(12))
    assert lla.score(loaded, town_table[:5])["rank"].equals(analysis.ideas["rank"][:5])


def test_empty_cells_are_counted_and_a_constant_column_is_refused(town_table):
    analysis = lla.analyze(town_table, attributes="topic")
    empty = town_table["topic"].null_count()
    assert f"Attribute 'topic' is empty in {empty} rows." in analysis.notes
    with pytest.raises(lla.LlaError, match="'town' has only the value 'Tarnwick'"):
        lla.analyze(town_table.with_columns(town=pl.lit("Tarnwick")), attributes="town")


@pytest.mark.parametrize(("sign", "name"), [(1, "amount=low"), (-1, "amount=high")])
def test_an_end_value_that_most_rows_have_is_a_range_of_its_own(sign, name):
    table = pl.DataFrame({"amount": sign * np.maximum(np.arange(-80, 20), 0), "kind": [*"ab"] * 50})
    features = lla.analyze(table, attributes=table.columns).corpus.features.list.first()
    assert set(features[:81]) == {name}
    assert features[81:].n_unique() == 2
    assert name not in features[81:]


def test_a_row_with_no_text_is_explained_by_its_values(spending):
    lines = str(lla.analyze(spending, attributes=list(KINDS)).explain(spending[0, 0])).splitlines()
    assert "district=" in lines[0]
    assert "district=" in lines[-1]


def test_a_column_that_the_previous_analysis_needs_is_named_as_such(town_table):
    previous = lla.analyze(town_table, attributes="district")
    with pytest.raises(lla.LlaError, match=r"previous analysis.*'district'"):
        lla.analyze(town_table["id", "text"], previous=previous)
