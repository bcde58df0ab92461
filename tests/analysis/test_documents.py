import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lla
from lla.text.passages import LONGEST, split_passages, split_sentences

TOPICS = [
    "river flood drain storm water sandbag gully pump",
    "library book reader shelf loan author novel archive",
    "bus fare route driver ticket timetable depot shelter",
]


def section(topic, seed):
    random = np.random.default_rng(seed)
    sentences = (" and the ".join(random.choice(TOPICS[topic].split(), 4)) for _ in range(7))
    return " ".join(f"The {sentence}." for sentence in sentences)


@pytest.fixture(scope="module")
def reports():
    texts = [" ".join(section((n + k) % 3, 10 * n + k) for k in range(2)) for n in range(12)]
    table = {"id": [f"d{n}" for n in range(13)], "body": [*texts, ""], "year": range(13)}
    return lla.analyze(table, text="body", passages=True)


def test_documents_are_cut_where_the_topic_changes(reports):
    ideas = reports.ideas
    assert ideas["id"].to_list() == [f"d{n}#{k}" for n in range(12) for k in (1, 2)] + ["d12#1"]
    assert ideas["text"][:2].to_list() == [section(0, 0), section(1, 1)]
    assert ideas["document", "year"].row(3) == ("d1", 1)
    assert ideas["set_aside"][-1] == "blank"
    assert "body" not in ideas.columns
    for text, phrases in ideas[:-1]["text", "key_pairs"].rows():
        assert phrases
        assert all(phrase in text for phrase in phrases)


def test_themes_scores_and_events_roll_up(reports):
    events = lla.cross_impact(
        reports, {"Floods": TOPICS[0], "Books": TOPICS[1], "Buses": TOPICS[2]}
    )
    rolled, ideas = lla.roll_up(reports, events), reports.ideas
    best = rolled.documents.row(0, named=True)
    assert best["best_passage"] == ideas.sort("rank", "document")["id"][0]
    assert best["value"] == ideas.filter(document=best["document"])["value"].sum()
    assert np.allclose(rolled.themes.group_by("document").agg(pl.sum("share"))["share"], 1)
    assert {"Floods", "Books"} <= set(rolled.events.filter(document="d0")["event"])


def test_new_documents_are_split_too(reports):
    scored = lla.score(reports, [f"{section(2, 500)} {section(0, 501)}"])
    assert scored["id"].to_list() == ["1#1", "1#2"]


def test_rolling_up_needs_passages(town):
    with pytest.raises(lla.LlaError, match="passages=True"):
        lla.roll_up(town)


@settings(max_examples=40)
@given(st.lists(st.text("ab C.!\n。", max_size=40), min_size=1, max_size=4))
def test_no_character_is_lost(texts):
    passages, owner = split_passages(pl.Series(texts))
    for number, text in enumerate(texts):
        assert "".join("".join(passages.filter(owner == number)).split()) == "".join(text.split())


def test_a_transcript_with_no_full_stop_is_still_split():
    text = " ".join(section(k // 2, k) for k in range(6)).replace(".", "")
    assert len(split_passages(pl.Series([text]))[0]) == 3


def test_a_passage_has_a_bounded_length():
    passages, _ = split_passages(pl.Series(["The river floods. " * 200]))
    assert np.diff(split_sentences(passages)[1]).max() <= LONGEST


def test_rolling_up_counts_empty_documents_and_refuses_the_events_of_other_ideas(town):
    analysis = lla.analyze(["Cheaper bus fares", "n/a", "More bike lanes"], passages=True)
    rolled = lla.roll_up(analysis)
    assert rolled.left_out == ("2",)
    assert rolled.summary()[-1].endswith("1 document.")
    with pytest.raises(lla.LlaError, match="for this analysis"):
        lla.roll_up(analysis, lla.cross_impact(town))
