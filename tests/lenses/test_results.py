"""What holds for all four lenses."""

import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import lla

LENSES = (
    lambda analysis: lla.support(analysis, "votes_for", "votes_against"),
    lambda analysis: lla.support(analysis, "votes_for"),
    lambda analysis: lla.compare(analysis, "district"),
    lla.trends,
    lambda analysis: lla.tone(analysis, by="district"),
)


def assert_same_results(first, second):
    for lens in LENSES:
        ours, theirs = lens(first), lens(second)
        assert ours.summary() == theirs.summary()
        for name, table in ours.tables().items():
            tables = (table, theirs.tables()[name])
            assert_frame_equal(*(t.sort("id") if name.endswith("_ideas") else t for t in tables))


def test_row_order_changes_nothing(town, town_table):
    shuffled = town_table.sample(fraction=1, shuffle=True, seed=1)
    assert_same_results(town, lla.analyze(shuffled, date="date", author="author"))


def test_a_loaded_analysis_gives_the_same(town, tmp_path):
    lla.save(town, tmp_path / "town.lla")
    assert_same_results(town, lla.load(tmp_path / "town.lla"))


def test_rows_that_are_set_aside_reach_no_result(town_table):
    kept = town_table.filter(pl.col("district") != "Highcroft")
    filtered = lla.analyze(town_table, date="date", where="district!=Highcroft")
    assert_same_results(lla.analyze(kept, date="date"), filtered)


def test_tables_have_names_of_their_own_and_hold_no_author(town):
    results = [lens(town) for lens in LENSES[1:]]
    names = [name for result in results for name in result.tables()]
    assert len(set(names)) == len(names)
    assert not {"ideas", "themes", "pairs", "events"} & set(names)
    cells = "".join(str(table.rows()) for result in results for table in result.tables().values())
    assert not any(f"'{author}'" in cells for author in town.ideas["author"].unique())


def test_themes_keep_their_numbers_after_an_edit(town):
    edited = lla.edit(town, merge=[[0, 1]])
    sizes = dict(edited.themes["theme", "ideas"].rows())
    for lens in LENSES:
        assert dict(lens(edited).themes.group_by("theme").agg(pl.sum("ideas")).rows()) == sizes


ROWS = st.tuples(
    st.sampled_from(["", "n/a", "Trees", "The good trees", "Not a bad bus at all", "Bus fares :("]),
    st.sampled_from([None, "2024-01-05", "2024-01-06", "2024-03-01 10:30", "2021-07-01"]),
    st.sampled_from([None, "north", "south"]),
    st.sampled_from([None, 0, 1, 500]),
    st.sampled_from([None, 0, 7]),
)


@settings(max_examples=12)
@given(st.lists(ROWS, max_size=12))
@pytest.mark.filterwarnings("error::RuntimeWarning:lla.lenses")
def test_any_small_table_gives_a_result_or_one_line(rows):
    names = ["text", "date", "district", "votes_for", "votes_against"]
    table = pl.DataFrame([("Parks", "2024-01-05", "north", 1, 0), *rows], names, orient="row")
    analysis = lla.analyze(table, text="text", date="date", language="english")
    for lens in LENSES:
        try:
            result = lens(analysis)
        except lla.LlaError as error:
            assert "\n" not in str(error)
            continue
        assert repr(result).startswith(result.title)
        for shown in result.tables().values():
            assert all(c.is_finite().all() for c in shown if c.dtype.is_float())


def test_importing_the_lenses_loads_nothing_heavy():
    heavy = "{'scipy.stats', 'scipy.optimize', 'sklearn', 'nltk', 'vaderSentiment'}"
    code = f"import sys, lla.lenses; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
