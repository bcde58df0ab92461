"""`lla.code`: assignments, shares, agreement, suggestions and the rows to code next."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.reporting.privacy import privacy_for
from lla.reporting.sections import sections_for
from lla.stats import wilson_interval


def pairs(result):
    return set(result.assignments.select("id", "code").rows())


def first(labels, count):
    return labels[:count] + [None] * (len(labels) - count)


def true_shares(labels, names):
    return np.array([np.mean([name in row for row in labels]) for name in names])


@pytest.mark.parametrize("count", [0, 200])
def test_planted_codes_and_their_shares_are_found(planted, count):
    analysis, codes, labels = planted
    result = lla.code(analysis, codes, first(labels, count))
    true = {(str(row), name) for row, names in enumerate(labels, 1) for name in names}
    assert 2 * len(true & pairs(result)) / (len(true) + len(pairs(result))) > 0.9
    shares = true_shares(labels, codes)
    assert ((result.codes["low"] < shares) & (result.codes["high"] > shares)).all()
    assert ((result.codes["high"] - result.codes["low"]).max() < 0.1) == bool(count)
    assert result.agreement > 0.9 if count else result.agreement is None


def test_a_partial_frame_leaves_the_other_answers_uncoded(town, town_table):
    result = lla.code(town, {"Buses": "bus routes and fares"})
    true = set(town_table.filter(pl.col("topic").str.contains("Buses"))["id"])
    assert len(set(result.assignments["id"]) ^ true) <= 5


def test_fully_coded_rows_give_plain_weighted_shares():
    table = {"text": ["Cheaper bus fares", "More bike lanes", "Plant trees"], "w": [1, 1, 4]}
    analysis = lla.analyze(table, text="text", weight="w")
    result = lla.code(analysis, None, ["Buses", "Cycling|Buses", "none"])
    assert result.codes["ideas"].to_list() == [2, 1]
    assert result.codes["share"].to_list() == pytest.approx([2 / 6, 1 / 6])
    ends = result.codes.select("low", "high").row(0)
    assert ends == pytest.approx(np.array(wilson_interval(2 / 3, 2)), abs=1e-5)  # Kish: 6² / 18
    assert result.to_label.is_empty()
    assert "weighted" in result.summary()[1]


def test_a_code_that_the_text_does_not_show_still_gets_its_share(planted):
    analysis, _, labels = planted
    hidden = [["X"] if draw < 0.15 else [] for draw in np.random.default_rng(1).random(len(labels))]
    result = lla.code(analysis, ["X"], first(hidden, 300))
    code = result.codes.row(0, named=True)
    assert code["ideas"] / len(labels) < code["low"] < true_shares(hidden, "X")[0] < code["high"]
    assert result.agreement < 0.25


def test_unsure_rows_teach_but_are_no_sample(planted):
    analysis, codes, labels = planted
    known = {str(row): names for row, names in enumerate(labels[:200], 1)}
    before = lla.code(analysis, codes, known)
    unsure, random = before.to_label["id"][1::2], before.to_label["id"][::2]
    assert not set(before.to_label["id"]) & set(known)
    # Were they a sample, a code on all of them and on no other row would have a fifth of the rows.
    after = lla.code(analysis, [*codes, "X"], known | {id: ["X"] for id in unsure})
    assert after.tested == before.tested
    assert after.codes["share"][-1] < 0.08
    after = lla.code(analysis, codes, known | {id: labels[int(id) - 1] for id in random})
    assert after.tested == before.tested + 50


def test_cross_impact_corrects_for_the_rows_that_were_picked(planted):
    analysis, codes, labels = planted
    known = {id: labels[int(id) - 1] for id in lla.code(analysis, codes).to_label["id"]}
    unsure = lla.code(analysis, codes, known).to_label["id"][1::2]
    known |= {id: ["X", "Y"] for id in unsure}
    names = [*codes, "X", "Y"]
    result = lla.cross_impact(analysis, names, known=known)
    sizes = dict(result.events["event", "ideas"].rows())
    shares = lla.code(analysis, names, known).codes["share"]
    assert [sizes[name] / len(labels) for name in names] == pytest.approx(shares, abs=0.015)


def test_the_answers_of_a_missing_code_are_suggested(town, town_table, town_labels):
    others = [[name for name in row if name != "Flooding"] for row in town_labels]
    result = lla.code(town, None, first(others, 150))
    floods = town.ideas.filter(town_table["topic"] == "Flooding")["theme"].mode()[0]
    best = result.suggestions.row(0, named=True)
    assert best["theme"] == floods
    assert best["ideas"] == len(result.uncoded.filter(theme=floods))
    assert best["example"] in result.uncoded["text"]


def test_non_answers_get_the_coders_code_but_no_share():
    analysis = lla.analyze(["Nothing", "nothing!", "n/a", "N/A", "Cheaper bus fares", "Bus lanes"])
    result = lla.code(analysis, ["Content", "Buses"], {"1": "Content", "3": "none", "5": "Buses"})
    assert {pair for pair in pairs(result) if pair[0] < "5"} == {("1", "Content"), ("2", "Content")}
    assert result.codes.select("ideas", "non_answers").row(0) == (0, 2)


def test_embeddings_find_a_code_by_its_meaning():
    class Model:
        def encode(self, texts):
            sweet = [any(word in text for word in ("cake", "Dessert")) for text in texts]
            return np.column_stack([sweet, np.logical_not(sweet)]).astype(float)

    texts = ["More cake", "Chocolate cake daily", "Cheaper bus fares", "Longer bus routes"]
    result = lla.code(lla.analyze(texts, embeddings=Model()), ["Dessert", "Transit"])
    assert pairs(result) == {("1", "Dessert"), ("2", "Dessert"), ("3", "Transit"), ("4", "Transit")}


def test_row_order_changes_nothing(town, town_table, town_events, town_labels):
    other = lla.analyze(town_table.sample(fraction=1, shuffle=True, seed=1), author="author")
    for known in (None, dict(zip(town_table["id"][:120], town_labels, strict=False))):
        ours, theirs = (lla.code(each, town_events, known) for each in (town, other))
        for name in ("codes", "to_label", "suggestions"):
            assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)


def test_messages_speak_of_codes(town):
    with pytest.raises(lla.LlaError, match="no code 'Street events'"):
        lla.code(town, ["Buses"], {"1": "Street events"})
    with pytest.raises(lla.LlaError, match="There are no codes"):
        lla.code(town, None)


@pytest.mark.filterwarnings("error:::lla.bridge")
@pytest.mark.parametrize(
    "texts", [["bus"], ["bus", "bike"], ["bus fares"] * 4, ["bus", "", "trees", "bus and bike"]]
)
def test_tiny_corpora(texts):
    analysis, codes = lla.analyze(texts), {"Buses": "bus fares", "Cycling": "bike lanes"}
    for known, expected in [(None, "Buses"), ({"1": "Cycling"}, "Cycling")]:
        result = lla.code(analysis, codes, known)
        assert ("1", expected) in pairs(result)
        assert result.codes.select(pl.col("share").is_between("low", "high")).to_series().all()
        assert "Codes" in repr(result)


def test_the_file_to_code_comes_back_and_keeps_what_was_coded(tmp_path, town_path, town_table):
    (frame := tmp_path / "frame.csv").write_text("code,description\nBuses,bus fares\n")
    buses = town_table.filter(pl.col("topic").str.contains("Buses"))["id"].implode()
    answer = pl.when(pl.col("id").is_in(buses)).then(pl.lit("Buses")).otherwise(pl.lit("none"))
    known = None
    for coded in (0, 100, 200):
        study = lla.run_study(town_path, codes=frame, known=known)
        assert study.results[0].coded == coded
        sheet = pl.read_csv(lla.report(study, tmp_path / "out") / "to_code.csv", infer_schema=False)
        sheet.with_columns(codes=answer).write_csv(known := tmp_path / f"{coded}.csv")


def test_the_pages_counts_open_their_ideas(town, town_events):
    result = lla.code(town, town_events)
    (section,) = sections_for([result], privacy_for(town, (), [result]))
    sizes = dict(section.facets[0].members["value"].value_counts().rows())
    assert sizes.pop("(no code)") == len(result.uncoded)
    assert sizes == {code: ideas for code, ideas, *_ in section.blocks[0]["cells"]}


def test_the_summary_counts_the_non_answers_that_no_share_holds():
    texts = ["Cheaper bus fares", "More bike lanes", "Nothing", "No comment", ""]
    result = lla.code(lla.analyze(texts), ["Buses", "Nothing to improve"])
    assert "leave out 2 non-answers" in result.summary()[-1]
    assert "non-answer" not in " ".join(lla.code(lla.analyze(texts[:2]), ["Buses"]).summary())
