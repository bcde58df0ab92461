import polars as pl
import pytest

import lla

TEXTS = ["Plant oaks in the park", "My secret plan for buses", "Fix the old bridge", "Bike lanes"]
KEYED = pl.DataFrame({"id": ["1", "2", "3", "4"], "text": TEXTS})
BARE = KEYED.drop("id")
SECRET = [TEXTS[1]]
each_table = pytest.mark.parametrize("table", [KEYED, BARE], ids=["ids", "row numbers"])


def gone(result, column="text"):
    return getattr(result, "ideas", result).filter(set_aside="excluded")[column].to_list()


def without_secret(table):
    return table.filter(pl.col("text") != TEXTS[1])


@each_table
def test_a_withdrawal_holds_along_a_chain_of_runs(table, tmp_path):
    run = lla.analyze(table, exclude_ids=2)
    for later in (table, table.reverse(), without_secret(table), without_secret(table), table):
        lla.save(run, tmp_path / "run.lla")
        run = lla.analyze(later, previous=tmp_path / "run.lla")
        assert gone(run) == SECRET * (len(later) == 4)
        assert gone(lla.score(run, table.reverse())) == SECRET


@each_table
def test_a_withdrawal_holds_in_the_output_table(table, tmp_path):
    first = lla.analyze(table, exclude_ids=2)
    written = lla.report(first, tmp_path / "r1") / "ideas.csv"
    assert gone(lla.analyze(written)) == gone(lla.analyze(first.ideas)) == SECRET
    assert gone(lla.analyze(written, previous=first)) == SECRET
    assert gone(lla.analyze(written, restore_ids=2)) == []
    second = lla.analyze(without_secret(table), previous=first)
    third = lla.analyze(lla.report(second, tmp_path / "r2") / "ideas.csv")
    assert gone(lla.analyze(table, previous=third)) == SECRET


@each_table
def test_a_withdrawal_is_taken_back_by_name(table):
    first = lla.analyze(table, exclude_ids=[2, 3])
    second = lla.analyze(table.reverse(), previous=first, restore_ids=2)
    assert gone(second) == gone(lla.analyze(table, previous=second)) == [TEXTS[2]]
    with pytest.raises(lla.LlaError, match="No withdrawn or dropped idea has the id '4'"):
        lla.analyze(table, previous=first, restore_ids=4)


def test_an_id_holds_when_the_text_is_rewritten_and_spares_the_same_words():
    first = lla.analyze(KEYED, exclude_ids=2)
    later = {"id": [1, 2, 3, 4, 5], "text": [TEXTS[0], "Trams", *TEXTS[2:], TEXTS[1]]}
    assert gone(lla.analyze(later, previous=first), "id") == ["2"]


def test_a_list_of_ids_may_outlive_its_rows():
    first = lla.analyze(KEYED, exclude_ids=2)
    assert gone(lla.analyze(without_secret(KEYED), previous=first, exclude_ids=2)) == []


def test_ids_that_start_again_are_other_ideas():
    first = lla.analyze(KEYED, exclude_ids=2)
    assert gone(lla.analyze(KEYED.with_columns(pl.col("text").reverse()), previous=first)) == SECRET
    other = {"id": [1, 2, 3], "text": ["Trams", "Solar roofs", "A pool"]}
    assert gone(lla.score(first, other)) == []
    with pytest.raises(lla.LlaError, match="may be among"):
        lla.analyze(other, previous=first)


def test_a_corrected_text_without_an_id_stops_the_run():
    first = lla.analyze(BARE, exclude_ids=2)
    later = ["My secret plan for the buses", *without_secret(BARE)["text"]]
    with pytest.raises(lla.LlaError, match="1 row here: '1'"):
        lla.analyze(later, previous=first)
    assert gone(lla.analyze(later, previous=first, exclude_ids=1)) == later[:1]


def test_a_stale_row_number_stops_the_run():
    first = lla.analyze(BARE, exclude_ids=2)
    assert gone(lla.analyze(BARE, previous=first, exclude_ids=2)) == SECRET
    with pytest.raises(lla.LlaError, match="rows have moved"):
        lla.analyze(BARE.reverse(), previous=first, exclude_ids=2)


def test_of_two_people_with_one_text_only_one_is_withdrawn():
    table = pl.DataFrame({"text": [*TEXTS, TEXTS[1]], "author": [*"abcde"]})
    first = lla.analyze(table, exclude_ids=2)
    assert gone(lla.analyze(table.reverse(), previous=first), "author") == ["b"]
    assert gone(lla.analyze(table.filter(pl.col("author") != "b"), previous=first)) == []


@pytest.mark.parametrize("last", [["Trams", TEXTS[1], "A pool"], ["A pool"]])
def test_ids_that_only_count_the_rows_may_shift(last):
    def counted(texts):
        return {"id": list(range(len(texts))), "text": texts}

    head = [TEXTS[0], *TEXTS[2:], "Solar roofs"]
    first = lla.analyze(counted([*head, TEXTS[1], "A pool"]), exclude_ids=4)
    assert gone(lla.analyze(counted([*head, *last]), previous=first)) == last[1:2]


def test_a_withdrawal_holds_when_another_column_is_the_text():
    table = pl.DataFrame({"wish": TEXTS, "why": ["Shade", "Speed", "Safety", "Health"]})
    first = lla.analyze(table, text="wish", exclude_ids=2)
    assert gone(lla.analyze(table.reverse(), text="why", previous=first)) == ["Speed"]


def test_a_withdrawn_document_stays_out_with_all_its_passages():
    first = lla.analyze(KEYED, passages=True, exclude_ids=2)
    assert gone(lla.analyze(KEYED.reverse(), passages=True, previous=first), "document") == ["2"]
    assert gone(lla.score(first, SECRET)) == SECRET


COMPLAINT = "My neighbour parks his van across the school gate"
OTHERS = [("1", "Plant more oaks"), ("2", "Run late buses"), ("3", "Build cycle lanes")]


def export(rows, keyed):
    return [{"id": id, "text": text} if keyed else {"text": text} for id, text in rows]


@pytest.mark.parametrize(
    ("keyed", "later"),
    [
        (True, [(None, COMPLAINT)]),
        (True, [("4", COMPLAINT), ("4", f"{COMPLAINT} daily")]),
        (False, [("", COMPLAINT), ("", COMPLAINT)]),
    ],
    ids=["blank id", "revised under the same id", "exported twice"],
)
def test_a_withdrawal_holds_when_an_export_loses_or_repeats_the_id(keyed, later):
    first = lla.analyze(export([*OTHERS, ("4", COMPLAINT)], keyed), exclude_ids="4")
    second = lla.analyze(export([*later, *OTHERS], keyed), previous=first)
    assert second.ideas["set_aside"].to_list() == ["excluded"] * len(later) + [None] * 3
