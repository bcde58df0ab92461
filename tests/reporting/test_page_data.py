import polars as pl
import pytest

import lla
from lla.reporting import page, page_data

TINY = {
    "one": ["Plant trees"],
    "one word": ["Trees"],
    "all the same": ["Plant more trees"] * 5,
    "no shared word": ["Trees", "Buses", "Libraries", ""],
}


@pytest.mark.parametrize("method", ["refined", "paper"])
@pytest.mark.parametrize("texts", TINY.values(), ids=TINY)
def test_a_tiny_corpus_gets_a_page(texts, method, tmp_path, data_of):
    analysis = lla.analyze(texts, method=method)
    out = lla.report(analysis, tmp_path, lla.shortlist(analysis, 2), subthemes=True)
    assert sorted(data_of(out)["columns"]["text"]) == sorted(filter(None, texts))


def test_a_tiny_page_works(visit, tmp_path):
    shown = visit(lla.report(lla.analyze(["Trees"]), tmp_path))
    shown.locator(".first .idea-text").click()
    assert "No other idea shares a word" in shown.inner_text("#panel")


def test_too_many_ideas_leave_the_best_of_every_theme(town, tmp_path, monkeypatch, data_of):
    monkeypatch.setattr(page_data, "MOST_IDEAS", 150)
    monkeypatch.setattr(page_data, "_BEST_BY_SCORE", 3)
    monkeypatch.setattr(page_data, "_BEST_BY_PHRASE", 0)
    active = town.ideas.filter(pl.col("set_aside").is_null()).sort("rank")
    named = pl.DataFrame({"id": active["id"][-1:], "reason": ["The last"]})
    held = data_of(lla.report(town, tmp_path, named))["columns"]
    assert len(held["id"]) == 150
    assert held["rank"] == sorted(held["rank"])
    distinct = active.filter(pl.col("duplicate_of").is_null())
    best = distinct.filter(pl.col("rank") == pl.col("rank").min().over("theme"))
    assert {*best["id"], *named["id"], active.sort("novelty")["id"][-1]} <= set(held["id"])


def test_a_phrase_in_the_page_keeps_its_best_ideas(town, monkeypatch):
    monkeypatch.setattr(page_data, "MOST_IDEAS", 3)
    monkeypatch.setattr(page_data, "_BEST_BY_SCORE", 0)
    held = town.ideas[page_data._page_rows(town, [], pl.Series(["solar panels"]))]
    holders = town.ideas.filter(pl.col("text").str.contains("(?i)solar panel"))
    assert held["rank"].to_list() == sorted(holders["rank"])[:3]


def test_a_packed_and_partial_page_says_what_it_holds(town, visit, tmp_path, monkeypatch, data_of):
    monkeypatch.setattr(page_data, "MOST_TEXT_BYTES", 20_000)
    monkeypatch.setattr(page, "PLAIN_BYTES", 0)
    texts = data_of(lla.report(town, tmp_path))["columns"]["text"]
    assert 19_000 < len("".join(texts).encode()) <= 20_000
    assert texts[0] not in (tmp_path / "report.html").read_text("utf-8")
    shown = visit(tmp_path)
    assert f"This page holds {len(texts)} of the ideas" in shown.inner_text(".headline")
    assert "best-ranked in proportion" in shown.inner_text("#method")


def test_a_long_text_is_cut_after_it_is_masked(tmp_path, data_of):
    text = "Plant trees. " * (page_data.MOST_CHARACTERS // 13) + "someone.private@example.org " * 9
    held = data_of(lla.report(lla.analyze([text, "More bike lanes"]), tmp_path))["columns"]["text"]
    longest = max(held, key=len)
    assert longest.endswith("[…]")
    assert "some" not in longest


def test_eight_thousand_ideas_add_under_three_megabytes(town_table, tmp_path):
    texts = town_table["text"]
    halves = [texts.sample(8000, with_replacement=True, seed=seed) for seed in (1, 2)]
    joined = halves[0] + " " + halves[1]
    size = (lla.report(lla.analyze(joined.to_list()), tmp_path) / "report.html").stat().st_size
    assert size < 3_000_000 + joined.str.len_bytes().sum()
