import os
import re
import socket
import threading

import dask
import dask.dataframe as dd
import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import lla
from lla.cli import main
from lla.cluster import corpus, partitions
from lla.cluster.partitions import connect

SCORES = ["id", "rank", "mixed_value", "authority", "expertise", "novelty", "value"]
COPIES = ["duplicate_of", "copies", "set_aside"]


def spread(table, parts=4):
    return dd.from_pandas(table.to_pandas(), npartitions=parts)


def gathered(frame):
    return pl.from_pandas(frame.compute())


@pytest.fixture(scope="module")
def plain(town, town_table):
    """The example without its much-alike texts, but with copies and a misspelling far apart."""
    distinct = town_table.filter(
        town.ideas["duplicate_of"].is_null()
        & pl.Series(town.corpus.near_representative == town.corpus.representative)
    )
    slip = distinct[:1].with_columns(text=pl.lit("Longer libary opening hours and more books"))
    table = pl.concat([distinct, distinct[:3], slip])
    return table.with_columns(id=pl.int_range(pl.len()).cast(pl.String))


@pytest.fixture
def many_buckets(monkeypatch):
    monkeypatch.setattr(corpus, "BUCKET_WORDS", 3000)


@pytest.fixture(scope="module")
def client():
    """A real scheduler with two worker processes, on loopback."""
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with Client(n_workers=2, set_as_default=False, **settings) as client:
        yield client


def test_many_buckets_give_the_local_scores_and_themes(plain, many_buckets):
    local, result = lla.analyze(plain), lla.analyze(spread(plain))
    ideas = gathered(result.ideas)
    assert ideas.columns == local.ideas.columns
    columns = [*SCORES, *COPIES, "theme", "district"]
    assert_frame_equal(ideas[columns], local.ideas[columns], rel_tol=1e-9, abs_tol=0)
    sizes = ["theme", "ideas", "share", "theme_class"]
    assert_frame_equal(result.themes[sizes], local.themes[sizes])
    explanation = result.sample.explain("11")
    assert explanation.words["authority"].sum() == pytest.approx(ideas["authority"][11])


def test_much_alike_texts_are_scored_as_in_one_process(town_table):
    texts = town_table["text"].to_list()
    words = ["library", "market", "hospital", "station", "museum", "school"]
    table = pl.DataFrame({"text": [*texts, *(f"{texts[11]} by the {word}" for word in words)]})
    result, local = lla.analyze(spread(table)), lla.analyze(table)
    columns = [*SCORES, *COPIES]
    assert_frame_equal(gathered(result.ideas)[columns], local.ideas[columns], rel_tol=1e-9)
    assert local.ideas["copies"][-6:].to_list() == [1] * 6
    assert lla.shortlist(result.sample, 100)["text"].str.starts_with(texts[11]).sum() <= 1


def awkward(texts):
    """Texts with slips, other punctuation, rewordings, a flood, and numbers that are no serials."""
    long = [text for text in texts if len(text.split()) > 9]
    words = sorted({word for text in texts for word in text.split() if word.isalpha()})
    return [
        *texts,
        *(re.sub(r"\b([a-z]{5})[a-z]([a-z]{3,})\b", r"\1\2", text, count=1) for text in long[::3]),
        *(text.replace(" ", ", ") for text in long[1::3]),
        *(f"{text} {words[at]} {words[-at]}" for at, text in enumerate(long * 2)),
        *(f"Resurface route {number}" for number in [7, *range(40)]),
        *["Lower the parking fees"] * 2000,
    ]


@pytest.mark.parametrize(("sample", "words"), [(300, 3000), (5000, 3000), (5000, 10**6)])
def test_the_themes_and_copies_are_those_of_one_process(town_table, monkeypatch, sample, words):
    monkeypatch.setattr("lla.text.corpus.SAMPLE_IDEAS", sample)
    monkeypatch.setattr(corpus, "BUCKET_WORDS", words)
    table = pl.DataFrame({"text": awkward(town_table["text"].to_list())})
    with dask.config.set(scheduler="synchronous"):
        ideas = gathered(lla.analyze(spread(table)).ideas)
    columns = ["theme", "theme_confidence", *COPIES]
    assert_frame_equal(ideas[columns], lla.analyze(table).ideas[columns])


def test_the_client_keeps_a_bounded_sample_and_counts_every_row(plain, monkeypatch):
    monkeypatch.setattr("lla.text.corpus.SAMPLE_IDEAS", 75)
    monkeypatch.setattr("lla.cluster.fit.TOP_IDEAS", 5)
    result = lla.analyze(spread(plain.drop("id")), steering={"rename": {0: "Largest"}})
    ideas = gathered(result.ideas)
    assert ideas["id"].to_list() == [str(row + 1) for row in range(len(plain))]
    assert len(result.sample.ideas) < 250
    assert result.sample.ideas["rank"].min() == 1
    assert result.themes["label", "ideas"].row(0) == ("Largest", (ideas["theme"] == 0).sum())
    assert result.themes["ideas"].is_sorted(descending=True)
    with pytest.raises(lla.LlaError, match=r"analysis\.sample"):
        lla.shortlist(result, 5)


def test_a_dask_frame_is_scored_like_a_local_one(town, town_table):
    new = town_table[:40].with_columns(pl.col("text").str.head(40))
    assert_frame_equal(gathered(lla.score(town, spread(new)))[SCORES], lla.score(town, new)[SCORES])


def test_what_cannot_be_done_is_refused(plain):
    with pytest.raises(lla.LlaError, match="'within' needs all rows"):
        lla.analyze(spread(plain), within="district")
    with pytest.raises(lla.LlaError, match="'weight' needs all rows"):
        lla.analyze(spread(plain), weight="votes_for")
    twice = pl.concat([plain] * 20).with_row_index().with_columns(id=pl.col("index") % 7000)
    with pytest.raises(lla.LlaError, match="repeats ids"):
        lla.analyze(spread(twice["id", "text"], 20))


def test_a_worker_that_dies_midway_loses_no_row(client, plain, many_buckets):
    def kill(stage, share):
        if stage == "Ranking":
            pid = next(iter(client.run(os.getpid).values()))
            threading.Timer(0.2, os.kill, (pid, 9)).start()

    with connect(client.scheduler.address):
        ideas = gathered(lla.analyze(spread(plain), progress=kill).ideas)
    assert_frame_equal(ideas[SCORES], lla.analyze(plain).ideas[SCORES], rel_tol=1e-9, abs_tol=0)


def test_the_command_writes_parquet_and_leaves_no_stale_table(client, plain, tmp_path):
    plain[:200].write_parquet(tmp_path / "part-0.parquet")
    plain[200:].write_csv(tmp_path / "part-1.csv")
    out, new, scheduler = tmp_path / "out", tmp_path / "new", client.scheduler.address
    on_cluster = [str(tmp_path / "part-*"), "--scheduler", scheduler, "--out"]
    assert main(["analyze", *on_cluster, str(out)]) == 0
    ideas = pl.read_parquet(out / "ideas" / "*.parquet")
    assert_frame_equal(ideas[SCORES], lla.analyze(plain).ideas[SCORES])
    assert main(["score", str(out), *on_cluster, str(new)]) == 0
    assert pl.read_parquet(new / "ideas" / "*.parquet")["rank"].equals(ideas["rank"])
    assert main(["analyze", str(tmp_path / "part-1.csv"), "--out", str(out)]) == 0
    assert {"ideas", "ideas.csv"} & {path.name for path in out.iterdir()} == {"ideas.csv"}


def test_a_large_csv_file_is_streamed_into_parts(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "WHOLE_FILE_BYTES", 1000)
    monkeypatch.setattr(partitions, "PART_ROWS", 100)
    table = plain.with_columns(pl.col("text").str.replace(" ", "\n"))
    table.write_csv(tmp_path / "big.csv", separator=";", include_bom=True)
    frame = partitions.read_parts([tmp_path / "big.csv"], tmp_path)
    assert frame.npartitions == 4
    assert_frame_equal(gathered(frame), table)


def test_an_unreachable_scheduler_gets_a_clear_error(town_path, capsys, monkeypatch):
    monkeypatch.setattr("lla.cluster.partitions._CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        assert main(["analyze", str(town_path), "--scheduler", address]) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err


def test_a_flood_gets_its_theme_as_in_one_process(plain):
    letter = "Please stop the quarry extension because blasting dust ruins our orchards"
    table = pl.DataFrame({"text": [letter] * 70 + plain["text"].to_list()})
    result, local = lla.analyze(spread(table)), lla.analyze(table)
    assert_frame_equal(result.themes["theme", "ideas"], local.themes["theme", "ideas"])


def test_a_coded_sample_counts_the_copies_that_the_client_lacks(plain):
    letter = "Please stop the quarry extension because blasting dust ruins our orchards"
    result = lla.analyze(spread(pl.DataFrame({"text": [letter] * 300 + plain["text"].to_list()})))
    sample = lla.coding_sample(result.sample, 10_000)
    assert (sample["text"] == letter).sum() < 300
    coded = sample.with_columns(correct_theme=pl.col("theme").cast(pl.String).fill_null("none"))
    shares = lla.agreement(result.sample, coded).themes["coded_share"]
    assert shares.to_list() == pytest.approx(result.themes["share"].to_list(), abs=1e-4)


def test_options_and_labels_are_read_as_in_one_process(plain):
    filled = [f"Problem: {text} Answer: {text[:20]}" for text in plain["text"][:100]]
    table = pl.DataFrame({"text": ["Route 1"] * 70 + filled + ["Route 2"] * 30})
    ideas, columns = gathered(lla.analyze(spread(table)).ideas), ["theme", "rank", *COPIES]
    assert_frame_equal(ideas[columns], lla.analyze(table).ideas[columns])
    assert ideas["theme"][0] != ideas["theme"][-1]


def test_a_refusal_to_be_published_in_any_partition_is_asked_about(plain):
    table = plain.with_columns(consent=pl.Series(["Yes"] * (len(plain) - 1) + ["No"]))
    with pytest.raises(lla.Question, match="consent=Yes"):
        lla.analyze(spread(table))
    ideas = gathered(lla.analyze(spread(table), where="consent=Yes").ideas)
    assert ideas["set_aside"][-1] == "filtered out"
