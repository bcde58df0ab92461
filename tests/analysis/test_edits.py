import pytest
from polars.testing import assert_frame_equal

import lla
from lla.analysis.edits import plain_label


def sizes(analysis):
    return dict(analysis.themes["theme", "ideas"].rows())


def theme_of(analysis, id):
    return analysis.ideas.row(analysis.row_of(id), named=True)["theme"]


def test_a_rename_reaches_every_table_and_changes_nothing_else(town):
    edited = lla.edit(town, rename={0: "Largest"})
    assert edited.themes["label"][0] == "Largest" != town.themes["label"][0]
    assert set(edited.ideas.filter(theme=0)["theme_label"]) == {"Largest"}
    assert_frame_equal(edited.ideas.drop("theme_label"), town.ideas.drop("theme_label"))


def test_a_merge_keeps_the_first_number_and_the_classes_follow(town):
    rare = town.themes.filter(theme_class="anomalous")["theme"][-1]
    edited, before = lla.edit(town, merge=[0, rare]), sizes(town)
    assert sizes(edited) == {k: n for k, n in before.items() if k != rare} | {
        0: before[0] + before[rare]
    }
    moved = (town.ideas["theme"] == rare).fill_null(False)
    assert edited.ideas.filter(moved)["popular"].sum() > town.ideas.filter(moved)["popular"].sum()
    assert rare not in edited.pairs["theme"]
    assert rare not in edited.memberships["theme"]
    assert edited.ideas["rank"].equals(town.ideas["rank"])


def test_a_split_gives_new_numbers_to_the_smaller_parts(town):
    edited, count = lla.edit(town, split={0: 3}), len(town.themes)
    after = sizes(edited)
    assert after[0] + after[count] + after[count + 1] == sizes(town)[0]
    assert edited.themes["label"].n_unique() == count + 2


def test_a_move_takes_the_copies_along_and_holds_for_new_copies(town):
    idea = town.ideas.sort("copies").row(-1, named=True)
    target = int(idea["theme"] == 0)
    edited = lla.edit(town, rename={target: "Here"}, move={idea["id"]: "Here"})
    assert sizes(edited)[target] == sizes(town)[target] + idea["copies"]
    assert edited.memberships.filter(id=idea["id"])["theme", "share"].rows() == [(target, 1.0)]
    assert lla.score(edited, [idea["text"]])["theme_label"][0] == "Here"


def test_a_theme_can_be_named_by_its_label_or_a_word(town):
    solar = town.similar("solar panels", 1)["theme"][0]
    by_word = lla.edit(town, rename={"solar": "Energy"})
    assert by_word.themes.filter(label="Energy")["theme"].to_list() == [solar]
    assert lla.edit(by_word, rename={"energy ": "Power"}).themes["label"][solar] == "Power"


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"rename": {999: "x"}}, "no theme '999'"),
        ({"rename": {0: " "}}, "empty"),
        ({"rename": {0: "Same", 1: "same"}}, "Two themes"),
        ({"rename": ["a"]}, "dict"),
        ({"merge": [1]}, "two themes or more"),
        ({"split": {0: 1}}, "from 2 up"),
        ({"split": {0: 500}}, "Cannot split theme '0'"),
        ({"move": {"nobody": 0}}, "no idea 'nobody'"),
    ],
)
def test_a_bad_edit_names_its_cause(edits, message, town):
    with pytest.raises(lla.LlaError, match=message):
        lla.edit(town, **edits)


def test_a_codebook_keeps_its_themes_while_others_are_found(town_path):
    codebook = {"Cycling": ["bike", "cycle", "cyclists", "unicorn"], "Floods": "flood, drains"}
    analysis = lla.analyze(town_path, codebook=codebook)
    cycling = analysis.ideas.filter(topic="Cycling")
    assert (cycling["theme_label"] == "Cycling").mean() > 0.7
    assert "Floods" in analysis.themes["label"]
    assert len(analysis.themes) > 6
    assert any("'unicorn'" in note for note in analysis.notes)
    with pytest.raises(lla.LlaError, match="'Myths'"):
        lla.analyze(town_path, codebook={"Myths": ["unicorn"]})


def test_a_wanted_count_is_met(town_path):
    assert len(lla.analyze(town_path, themes=5).themes) == 5


def test_a_steering_file_can_be_kept_for_the_next_run(town_path, tmp_path):
    steering = tmp_path / "steering.toml"
    steering.write_text(
        'stop_words = ["town"]\nmerge = [[0, 1]]\n[synonyms]\nbike = ["bicycle"]\n'
        '[rename]\nsolar = "Energy"\n[split]\n2 = 2\n[move]\n12 = "Energy"\n',
        encoding="utf-8-sig",
    )
    first = lla.analyze(town_path, steering=steering)
    assert 1 not in first.themes["theme"]
    assert first.explain(12).idea["theme_label"] == "Energy"
    assert "town" not in first.pairs["first"]
    second = lla.analyze(town_path, steering=steering, previous=first)
    assert second.ideas["theme"].eq_missing(first.ideas["theme"]).mean() > 0.95
    assert second.explain(12).idea["theme_label"] == "Energy"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[rename]\n1 = Buses", "not valid TOML"),
        ("renames = 1", "Unknown entry 'renames'"),
        ('[rename]\n1 = "a"\nmerge = [[1, 2]]', "top of the file"),
        ('[rename]\n400 = "a"', "Steering: There is no theme '400'"),
    ],
)
def test_a_bad_steering_file_names_its_cause(content, message, town_path, tmp_path):
    (tmp_path / "steering.toml").write_text(content)
    with pytest.raises(lla.LlaError, match=message):
        lla.analyze(town_path, steering=tmp_path / "steering.toml")


def test_a_label_wins_over_words(town):
    other = next(n for n in town.themes["theme"] if n != town.similar("flood", 1)["theme"][0])
    edited = lla.edit(town, rename={other: "FLOOD"}, move={"12": " Flood"})
    assert plain_label(edited.explain(12).idea["theme_label"]) == "flood"
    assert edited.explain(12.0).idea["theme"] == other
