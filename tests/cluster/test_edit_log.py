"""Withdrawals, steering and previous runs on Dask, against one process on the same rows."""

import zipfile

import dask
import dask.dataframe as dd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.analysis.corrections import count_corrections
from lla.cluster import corpus, edits, fit, score

SECRET = "Councillor Zyzzyva takes bribes from the quokka breeders of Marlowe Street"
COMPARED = [
    *("id", "rank", "theme", "mixed_value", "authority", "expertise", "novelty", "value"),
    *("theme_confidence", "duplicate_of", "copies", "set_aside"),
]


def spread(table, parts=2):
    return dd.from_pandas(table.to_pandas(), npartitions=parts)


def gathered(result):
    return pl.from_pandas(result.ideas.compute())


def withdrawn(ideas):
    return ideas.filter(set_aside="excluded")["id"].to_list()


def assert_same(result, local):
    assert_frame_equal(gathered(result)[COMPARED], local.ideas[COMPARED], rel_tol=1e-9, abs_tol=0)
    sizes = ["theme", "ideas", "theme_class"]
    assert_frame_equal(result.themes[sizes], local.themes[sizes])
    assert result.sample.assignment.names == local.assignment.names
    assert_frame_equal(result.sample.edits, local.edits)
    assert count_corrections(result.sample) == count_corrections(local)


def never(stage, share):
    assert stage == "Reading"


@pytest.fixture(autouse=True)
def two_buckets(monkeypatch):
    monkeypatch.setattr(corpus, "BUCKET_WORDS", 4000)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def table(town, town_table):
    """Ids 0, 1 and 2 have the copies 900 to 905, and 906 is the secret."""
    alone = pl.Series(town.corpus.near_representative == town.corpus.representative)
    texts = town_table["text"].filter(town.ideas["duplicate_of"].is_null() & alone).to_list()
    ids = [*range(len(texts)), *range(900, 907)]
    return pl.DataFrame({"id": map(str, ids), "text": [*texts, *texts[:3], *texts[:3], SECRET]})


STEERING = {
    "withdraw": [906],
    "apart": [900],
    "same": [[10, 11, 12, 13], [20, 1]],
    "merge": [1, 2],
    "split": {0: 2},
    "rename": {3: "Third"},
    "move": {"902": "Made", "30": 4, "31": "none"},
    "drop": [5],
    "step": [{"withdraw": [2, 30]}, {"rename": {"Made": "Remade"}}],
}


def test_a_withdrawn_text_is_nowhere_but_in_its_own_row(table, tmp_path):
    (tmp_path / "ids.csv").write_text("id,why\n906,libel\n")
    asked = {"exclude_ids": [tmp_path / "ids.csv", "7,901"]}
    result = lla.analyze(spread(table), **asked)
    assert_same(result, lla.analyze(table, **asked))
    out = lla.report(result, tmp_path / "out")
    with zipfile.ZipFile(out / "analysis.lla") as saved:
        for name in saved.namelist():
            data = saved.read(name)
            held = pl.read_parquet(data).write_json() if name.endswith(".parquet") else str(data)
            assert "zyzzyva" not in held.lower(), name
    for file in (*out.glob("*.csv"), *out.glob("*.html")):
        assert "zyzzyva" not in file.read_text("utf-8").lower()

    assert withdrawn(lla.analyze(table, previous=out).ideas) == ["7", "901", "906"]
    assert withdrawn(lla.score(lla.load(out), table)) == ["7", "901", "906"]
    parts = pl.read_parquet(out / "ideas" / "*.parquet")["id", "text", "set_aside"]
    assert withdrawn(gathered(lla.analyze(spread(parts), restore_ids=7))) == ["901", "906"]


def test_every_edit_is_made_as_in_one_process_and_goes_on(table, tmp_path):
    result, local = (lla.analyze(rows, steering=STEERING) for rows in (spread(table), table))
    assert_same(result, local)
    out = lla.report(result, tmp_path / "out")
    again = {"steering": STEERING | {"withdraw": []}, "restore_ids": 906}
    later = table.reverse().remove(id="30")
    expected = lla.analyze(later, previous=local, **again)
    assert withdrawn(expected.ideas) == ["2"]
    in_memory = lla.analyze(later, previous=out, **again)
    assert_frame_equal(in_memory.ideas[COMPARED], expected.ideas[COMPARED])
    for previous in (out, local):
        continued = lla.analyze(spread(later), previous=previous, **again)
        assert_same(continued, expected)
        assert_frame_equal(continued.sample.changes.drop("label"), expected.changes.drop("label"))


def test_edits_reach_the_rows_outside_the_sample(table, monkeypatch):
    monkeypatch.setattr("lla.text.corpus.SAMPLE_IDEAS", 75)
    monkeypatch.setattr(fit, "TOP_IDEAS", 5)
    before = gathered(lla.analyze(spread(table), steering={"move": {"902": "Made"}}))
    steering = {"merge": [1, 2], "split": [0], "drop": [3], "move": {"902": "Made"}}
    result = lla.analyze(spread(table), steering=steering)
    rows = gathered(result).with_columns(was=before["theme"])
    assert len(result.sample.ideas) < 0.7 * len(table)
    assert rows.filter(theme_label="Made")["id"].to_list() == ["2", "902", "905"]
    assert set(rows.filter(pl.col("was").is_in([1, 2]))["theme"]) == {1}
    unsampled = rows.join(result.sample.ideas, "id", "anti")
    assert unsampled.filter(was=0)["theme"].n_unique() == 2
    others = rows.filter(pl.col("was") > 3, pl.col("theme_label") != "Made")
    assert others["theme"].equals(others["was"])
    dropped = rows.filter(set_aside="theme dropped")["id"]
    assert dropped.equals(rows.filter(was=3)["id"])
    later = gathered(lla.analyze(spread(table), previous=result, restore_ids=dropped[0]))
    assert later.filter(set_aside="theme dropped")["id"].equals(dropped[1:])
    assert later.filter(theme_label="Made")["id"].to_list()[-2:] == ["902", "905"]


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr("lla.text.corpus.SAMPLE_IDEAS", 100)
    monkeypatch.setattr(fit, "TOP_IDEAS", 5)


@pytest.mark.parametrize("first_on", ["cluster", "folder", "one process"])
def test_no_unsampled_idea_moves_when_a_run_is_continued(table, small_sample, tmp_path, first_on):
    steering = {"split": [0], "merge": [1, 2], "move": {"30": "Made"}}
    first = lla.analyze(table if first_on == "one process" else spread(table), steering=steering)
    placed = ["id", "theme", "theme_confidence"]
    expected = (first.ideas if first_on == "one process" else gathered(first))[placed][40:]
    previous = lla.report(first, tmp_path / "out") if first_on == "folder" else first
    asked = {"previous": previous, "exclude_ids": table["id"][:40].to_list()}
    assert_frame_equal(lla.analyze(table, **asked).ideas[placed][40:], expected)
    again = lla.analyze(spread(table), **asked)
    assert_frame_equal(gathered(again)[placed][40:], expected)
    assert_frame_equal(gathered(lla.analyze(spread(table), previous=again))[placed][40:], expected)


@pytest.mark.parametrize("new", [1, 100])
def test_new_rows_continue_the_themes_as_in_one_process(table, small_sample, new):
    first, local = lla.analyze(spread(table[:-new])), lla.analyze(table[:-new])
    result, expected = (
        lla.analyze(spread(table), previous=first),
        lla.analyze(table, previous=local),
    )
    assert_frame_equal(gathered(result)["id", "theme"], expected.ideas["id", "theme"])


def test_every_edit_is_made_as_in_one_process_beyond_the_sample(table, small_sample):
    steps = [{"merge": [3, 4, 6]}, {"withdraw": [40]}, {"split": {3: 3}, "drop": [7]}]
    steering = STEERING | {"step": steps}
    result, local = (lla.analyze(rows, steering=steering) for rows in (spread(table), table))
    columns = ["id", "theme", "rank", "set_aside"]
    assert_frame_equal(gathered(result)[columns], local.ideas[columns])
    assert_frame_equal(result.sample.edits, local.edits)
    outside = local.ideas.join(result.sample.ideas, "id", "anti")["id"][0]
    with pytest.raises(lla.LlaError, match="not in the sample"):
        result.sample.explain(outside)


def test_no_project_replaces_the_parts_by_a_sample(table, tmp_path):
    out = lla.report(lla.analyze(spread(table, 1)), tmp_path / "out")
    with pytest.raises(lla.LlaError, match="cluster's result"):
        lla.Project.open(out)


def test_lost_or_damaged_parts_are_told(table, small_sample, tmp_path):
    out = lla.report(lla.analyze(spread(table, 1)), tmp_path / "out")
    (part,) = out.glob("ideas/*.parquet")
    part.write_text("cut short")
    with pytest.raises(lla.LlaError, match="of the previous run cannot be read"):
        lla.analyze(spread(table), previous=out)
    part.unlink()
    assert "came without its parts" in " ".join(lla.analyze(spread(table), previous=out).notes)


def with_dogs(table):
    """Return the table with ideas that go by their place, and a move that shows what they share."""
    places = ["park", "library", "bus", "school", "market", "street", "pool", "station"]
    deeds = ["bark at", "dirty", "overrun", "wander in", "terrorise"]
    texts = [f"Stray dogs {deed} the {place}" for deed in deeds for place in places]
    dogs = pl.DataFrame({"id": [f"d{at}" for at in range(len(texts))], "text": texts})
    return pl.concat([table, dogs]), {
        "move": dict.fromkeys(dogs["id"][::7], "Dogs"),
        "follow": True,
    }


def test_a_follow_and_a_restore_are_made_as_in_one_process(table):
    table, follow = with_dogs(table)
    rows = table.with_columns(shown=~pl.col("id").is_in(["8", "9"]))
    dropped = lla.analyze(rows, where="shown=true").ideas.filter(theme=5)["id"][-1]
    steps = [
        follow | {"drop": [5]},
        {"restore": [8, 900, 906], "withdraw": [7]},
        {"restore": [7, dropped]},
    ]
    asked = {"where": "shown=true", "steering": {"withdraw": [8, 900, 906], "step": steps}}
    local = lla.analyze(rows, **asked)
    assert {"follow", "restore"} <= {*local.edits["kind"]}
    assert local.ideas["set_aside"][7:9].to_list() == [None, "filtered out"]
    assert_same(lla.analyze(spread(rows), **asked), local)


def test_ideas_outside_the_sample_follow_a_move(table, small_sample):
    table, steering = with_dogs(table)
    result = lla.analyze(spread(table), steering=steering)
    got, expected = (
        {*ideas.filter(theme_label="Dogs")["id"]}
        for ideas in (gathered(result), lla.analyze(table, steering=steering).ideas)
    )
    assert got - {*lla.analyze(spread(table)).sample.ideas["id"], *steering["move"]}
    assert len(got & expected) >= 0.7 * len(got | expected)
    assert {*result.sample.edits["id"]} >= got
    again = lla.analyze(spread(table), steering=steering, previous=result)
    assert gathered(again)["theme"].equals(gathered(result)["theme"])


def test_a_drop_that_is_too_large_to_save_is_not_continued(table, monkeypatch):
    monkeypatch.setattr("lla.text.corpus.SAMPLE_IDEAS", 75)
    monkeypatch.setattr(edits, "MOST_DROPPED", 5)
    result = lla.analyze(spread(table, 1), steering={"drop": [0]})
    with pytest.raises(lla.LlaError, match="too many to be saved"):
        lla.analyze(table, previous=result, progress=never)


def test_a_withdrawal_follows_its_text_when_the_numbers_shift(table, monkeypatch):
    monkeypatch.setattr("lla.text.corpus.SAMPLE_IDEAS", 50)
    monkeypatch.setattr(fit, "TOP_IDEAS", 5)
    texts, last = table[["text"]], str(len(table) - 1)
    first = lla.analyze(spread(texts, 1), exclude_ids=len(table))
    assert withdrawn(gathered(lla.analyze(spread(texts[1:], 1), previous=first))) == [last]
    reworded = texts.with_columns(pl.col("text").str.replace("bribes", "gifts"))
    for previous in (first, lla.analyze(texts, exclude_ids=len(table))):
        with pytest.raises(lla.LlaError, match="deleted or reworded"):
            lla.analyze(spread(reworded), previous=previous, progress=never)

    # A column that only counts the rows, and shifts near its end.
    counted = pl.concat([texts, pl.DataFrame({"text": ["Paint the bandstand"]})])
    first = lla.analyze(spread(counted.with_row_index("id", 1), 1), exclude_ids=len(table))
    shifted = pl.concat([counted[:-3], counted[-2:]]).with_row_index("id", 1)
    assert withdrawn(lla.analyze(shifted, previous=first).ideas) == [last]


def test_an_edited_text_stays_withdrawn_beside_its_old_copies(table):
    edited = table.with_columns(text=pl.when(id="901").then(pl.lit("Removed")).otherwise("text"))
    previous = lla.analyze(table, exclude_ids=901)
    assert withdrawn(lla.analyze(edited, previous=previous).ideas) == ["901"]
    assert withdrawn(gathered(lla.analyze(spread(edited, 1), previous=previous))) == ["901"]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"exclude_ids": "0906"}, "no idea '0906'. The nearest are '906'"),
        ({"restore_ids": 7}, "No withdrawn or dropped idea"),
        ({"steering": {"step": [{"withdraw": [999]}]}}, "no idea '999'"),
    ],
)
def test_a_fault_stops_the_run_before_the_work(table, asked, message):
    with pytest.raises(lla.LlaError, match=message):
        lla.analyze(spread(table), progress=never, **asked)


def test_no_game_is_fitted_on_the_sample_and_each_row_is_scored_once(table, monkeypatch):
    scored, score_rows = [], score.score_rows

    def count(model, rows, *rest):
        scored.append(len(rows))
        return score_rows(model, rows, *rest)

    monkeypatch.setattr(score, "score_rows", count)
    monkeypatch.setattr("lla.analysis.model.fit_game", None)
    lla.analyze(spread(table), steering=STEERING)
    assert sum(scored) == len(table)


def test_a_previous_run_with_weights_is_refused(table):
    weighted = table.with_columns(w=pl.int_range(pl.len()) % 3 + 1)
    with pytest.raises(lla.LlaError, match="previous run has weights"):
        lla.analyze(spread(weighted), previous=lla.analyze(weighted, weight="w"), progress=never)


def test_row_numbers_that_could_be_a_column_of_ids_are_asked_about(table):
    rows = table.rename({"id": "user_id"})
    with pytest.raises(lla.LlaError, match="could be those of a column"):
        lla.analyze(spread(rows), exclude_ids=300, progress=never)


def test_a_filter_may_leave_out_a_whole_partition(table):
    rows = table.with_columns(late=pl.int_range(pl.len()) > 0.6 * len(table))
    result = lla.analyze(spread(rows), where="late=true")
    assert result.sample.idea_count == lla.analyze(rows, where="late=true").idea_count
