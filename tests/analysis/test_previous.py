import polars as pl
import pytest

import lla
from lla.cli import main


def theme_of(analysis, id):
    return analysis.ideas.row(analysis.row_of(id), named=True)["theme"]


def test_previous_keeps_numbers_labels_and_moves(town_table):
    shuffled = town_table.sample(fraction=1, shuffle=True, seed=0)
    first = lla.analyze(shuffled[:350])
    id = first.ideas.filter(theme=1, copies=1)["id"][0]
    first = lla.edit(first, rename={0: "Largest"}, move={id: 0})
    second = lla.analyze(shuffled, previous=first)
    old = first.ideas["theme"]
    assert (second.ideas["theme"][:350] == old).sum() / old.count() >= 0.9
    assert second.themes.filter(theme=0)["label"][0] == "Largest"
    assert theme_of(second, id) == 0


def test_previous_keeps_themes_that_are_too_small_to_be_found(town, town_table):
    first = lla.edit(town, split={len(town.themes) - 3: 4})
    assert set(lla.analyze(town_table, previous=first).changes["change"]) == {"kept"}


def test_previous_lists_new_and_gone_themes_and_reuses_no_number(town_table):
    def without(topic):
        return town_table.filter(~pl.col("topic").fill_null("").str.contains(topic))

    first = lla.analyze(without("Flood"))
    energy = first.similar("solar panels", 1)["theme"][0]
    dropped = first.ideas.filter(theme=energy)["id"].implode()
    second = lla.analyze(town_table.filter(~pl.col("id").is_in(dropped)), previous=first)
    new = second.changes.filter(change="new")
    assert new["label"].str.contains("flood").any()
    assert new["theme"].min() >= len(first.themes)
    assert energy in second.changes.filter(change="gone")["theme"]
    assert any(note.startswith("Themes that are new") for note in second.notes)


def test_previous_on_the_same_data_moves_no_idea(town_table):
    book = {"Cycling": ["bike"]}
    first = lla.edit(lla.analyze(town_table, codebook=book), merge=[1, 2], move={"12": 0})
    second = lla.analyze(town_table.reverse(), previous=first, codebook=book, seed=3)
    assert second.ideas["theme"].reverse().equals(first.ideas["theme"])


def test_a_new_seed_takes_its_ideas_and_leaves_their_old_theme(town, town_table):
    solar, flood = (town.similar(words, 1)["theme"][0] for words in ("solar panels", "flooding"))
    first = lla.edit(town, merge=[solar, flood])
    second = lla.analyze(town_table, previous=first, codebook={"Floods": ["flood", "drains"]})
    seeded = second.ideas["theme_label"] == "Floods"
    assert seeded.filter(town.ideas["theme"] == flood).mean() > 0.8
    assert (second.ideas["theme"].filter(town.ideas["theme"] == solar) == solar).mean() > 0.8


def test_a_move_follows_its_idea_when_row_numbers_change(town_table):
    texts = town_table["text"].to_list()
    plain = lla.analyze(texts)
    idea = plain.ideas.filter(theme=1, copies=1).row(0, named=True)
    steering = {"move": {idea["id"]: 0}}
    first = lla.analyze(texts, steering=steering)
    later = ["A zoo for llamas", *texts[::-1]]
    second = lla.analyze(later, previous=first, steering=steering)
    assert second.ideas.filter(text=idea["text"])["theme"].to_list() == [0]
    assert second.assignment.moved.sum() == 1


def test_a_filter_does_not_lapse_unasked():
    table = pl.DataFrame({"text": ["Plant oaks", "More buses", "My secret"], "ok": [1, 1, 0]})
    first = lla.analyze(table, where="ok=1")
    with pytest.raises(lla.LlaError, match=r"by a filter \('ok=1'\)"):
        lla.analyze(table, previous=first)
    assert lla.analyze(table, previous=first, where="ok=1").idea_count == 2
    whole = lla.analyze(table, previous=first, where=["none"])
    assert lla.analyze(table, previous=whole).idea_count == whole.idea_count == 3


def test_previous_keeps_what_an_idea_is_until_that_is_turned_off(tmp_path):
    texts = ["Plant oak trees. " * 40 + "\n\n" + "Run night buses. " * 40, "Oak trees", "Buses"]
    rows = pl.DataFrame({"text": texts, "ward": ["North", "South", "North"]})
    rows.write_csv(source := tmp_path / "in.csv")
    command = ["analyze", str(source), "--out", out := str(tmp_path / "out")]
    assert main([*command, "--passages", "--attribute", "ward"]) == 0
    first = lla.load(out)
    assert main([*command, "--previous", out]) == 0
    assert lla.load(out).ideas.equals(first.ideas)
    with lla.Project.open(out) as project:
        whole = project.update(source, passages=False, attributes=())
        assert (len(first.ideas) > len(whole.ideas) == 3, whole.options.attributes) == (True, ())
        assert "--no-passages --attribute none" in project.steering()


def test_previous_keeps_the_attributes_of_a_table_with_no_text():
    rows = {"size": ["big", "small"] * 6, "shape": ["round", "flat", "long"] * 4}
    first = lla.analyze(rows, attributes=["size", "shape"])
    assert lla.analyze(rows, previous=first).themes.equals(first.themes)
