import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.analysis.references import plain_label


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
        ({"move": {"12": "999"}}, "no theme '999'"),
        ({"move": {"12": " "}}, "no theme"),
        ({"rename": {0: "Energy"}, "move": {"12": "Enegry"}}, "Did you mean 'Energy'"),
        ({"move": {"12": "Dog parks", "13": "Dog-park"}}, "Did you mean 'Dog parks'"),
        ({"withdraw": ["12", "nobody"]}, "no idea 'nobody'"),
        ({"apart": "nobody"}, "no idea 'nobody'"),
        ({"same": ["12", "nobody"]}, "no idea 'nobody'"),
        ({"same": ["12"]}, "two ids or more"),
        ({"same": ["12", 12]}, "two different ids"),
        ({"withdraw": "12", "move": {"12": 0}}, "set aside"),
        ({"drop": 999}, "no theme '999'"),
        ({"follow": True}, "needs moved ideas"),
        ({"follow": ["12"]}, "true or false"),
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
        ('[rename]\n1 = "a"\nwithdraw = "12"', "top of the file"),
        ('withdraw = ["nobody"]', "no idea 'nobody'"),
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


PLACES = ["school", "station", "library", "market", "harbour", "museum", "church", "hospital"]
TEXTS = {
    **{f"b{n}": f"Safer bike lanes to the {place}" for n, place in enumerate(PLACES)},
    **{f"t{n}": f"Plant shady trees at the {place}" for n, place in enumerate(PLACES)},
    **{f"l{n}": f"Brighter street lamps by the {place}" for n, place in enumerate(PLACES)},
    **{f"c{n}": "Bike lanes everywhere" for n in range(3)},
    "z0": "Zorblat Quux hates bike lanes",
    "d0": "Trees for dogs and puppies",
    "d1": "Dogs and puppies like trees",
    "d2": "Puppies and dogs under trees",
    "d3": "More trees for puppies and dogs",
}
SMALL = pl.DataFrame({"id": list(TEXTS), "text": list(TEXTS.values())})
MORE = pl.DataFrame({"id": ["n0", "n1"], "text": ["Wider bike lanes", "Plant fruit trees"]})
GROWN = pl.concat([MORE, SMALL.reverse()])
EDITS = {
    "withdraw": ["z0"],
    "apart": ["c0"],
    "same": [["b0", "b1"]],
    "move": {"d0": "Pets", "d1": "Pets", "t0": "none"},
    "follow": True,
    "drop": ["lamps"],
}


@pytest.fixture(scope="module")
def small():
    return lla.analyze(SMALL, themes=3)


def cells(analysis, column, *ids):
    return [analysis.ideas[column][analysis.row_of(id)] for id in ids]


def test_a_move_can_make_a_theme_or_leave_an_idea_without_one(small):
    edited = lla.edit(small, move={"d0": "Dogs", "d1": " dogs", "b0": None, "b1": "trees"})
    assert cells(edited, "theme", "d0", "d1", "b0") == [3, 3, None]
    assert cells(edited, "theme_label", "d0") == ["Dogs"]
    assert theme_of(edited, "b1") == theme_of(edited, "d2") == theme_of(small, "t0")
    assert cells(edited, "set_aside", "b0") == [None]
    assert edited.memberships.filter(id="b0").is_empty()
    assert len(lla.edit(small, move={"b0": "Zone 1", "b1": "Zone 2"}).themes) == 5


def test_like_ideas_follow_but_not_one_that_a_person_placed(small):
    move, trees = {"d0": "Pets", "d1": "Pets"}, theme_of(small, "d3")
    edited, followed = lla.edit(small, move=move), lla.edit(small, move=move, follow=True)
    assert sizes(edited)[3] == 2
    changed = followed.ideas.filter(followed.ideas["theme"].ne_missing(edited.ideas["theme"]))
    assert changed["id", "theme"].rows() == [("d2", 3), ("d3", 3)]
    assert followed.edits.filter(kind="follow")["id", "themes"].rows() == [("d2", [3]), ("d3", [3])]
    held = lla.edit(lla.edit(small, move={"d3": trees}), move=move | {"d2": "Pets"}, follow=True)
    assert theme_of(held, "d3") == trees


def test_ideas_can_follow_out_of_every_theme(small):
    edited = lla.edit(small, move={"d0": None, "d1": None}, follow=True)
    assert edited.ideas.filter(pl.col("theme").is_null())["id"].to_list() == [
        "d0",
        "d1",
        "d2",
        "d3",
    ]


def test_a_withdrawal_is_that_of_exclude_ids_and_leaves_no_word(small, tmp_path):
    taught = lla.learn(lla.edit(small, move={"z0": "Odd"}), np.arange(len(SMALL)) % 5)
    edited = lla.edit(taught, withdraw="z0")
    excluded = lla.analyze(SMALL, themes=3, exclude_ids="z0")
    same = ["id", "rank", "mixed_value", "novelty", "set_aside"]
    assert_frame_equal(edited.ideas[same], excluded.ideas[same])
    assert_frame_equal(edited.edits.tail(1), excluded.edits)
    assert lla.edit(edited, withdraw="z0").edits.equals(edited.edits)
    assert lla.learn(edited).ideas["merit"].null_count() == 1
    lla.report(edited, tmp_path / "out")
    for page in (tmp_path / "out").glob("*.html"):
        assert "zorblat" not in page.read_text("utf-8").lower()
    with zipfile.ZipFile(tmp_path / "out" / "analysis.lla") as saved:
        for name in set(saved.namelist()) - {"tables/ideas.parquet"}:
            data = saved.read(name)
            if name.endswith(".parquet"):
                data = str(pl.read_parquet(data).rows()).encode()
            assert b"zorblat" not in data.lower(), name
    restored = lla.analyze(SMALL, previous=edited, restore_ids="z0")
    assert cells(restored, "set_aside", "z0") == [None]


def test_a_restored_idea_is_placed_by_the_model_and_no_other_moves(small):
    gone = lla.edit(small, withdraw=["z0", "t1"], drop="lamps")
    back = lla.edit(gone, restore=["z0", "t1", "l0", "b0"])
    assert cells(back, "theme", "z0", "t1", "l0") == [*cells(small, "theme", "b0", "t0"), None]
    assert cells(back, "set_aside", "z0", "l0", "l1") == [None, None, "theme dropped"]
    others = ~pl.col("id").is_in(["z0", "t1", "l0"])
    assert_frame_equal(*(a.ideas.filter(others)["theme", "theme_confidence"] for a in (gone, back)))
    assert back.edits.filter(kind="restore")["id"].to_list() == ["z0", "t1", "l0"]
    assert cells(lla.edit(back, withdraw="z0"), "set_aside", "z0", "l0") == ["excluded", None]
    again = lla.edit(lla.edit(small, withdraw="z0"), restore="z0")
    same = ["theme", "rank", "mixed_value", "novelty"]
    assert_frame_equal(again.ideas[same], small.ideas[same])


def test_a_restored_idea_joins_its_copies_or_keeps_its_move(small):
    trees = theme_of(small, "t0")
    for id, other in (("c0", "c1"), ("c1", "c2"), ("c2", "c0")):
        gone = lla.edit(
            lla.edit(small, move={"b0": trees}), withdraw=[id, "b0"], move={other: None}
        )
        back = lla.edit(gone, restore=[id, "b0"])
        assert cells(back, "theme", id, other, "b0") == [None, None, trees]
        plain = lla.edit(lla.edit(small, withdraw=id), restore=id)
        assert_frame_equal(plain.ideas, small.ideas)


def test_the_command_and_a_steering_file_reach_a_dropped_idea(small):
    steering = {"drop": ["lamps"], "restore": ["l0"]}
    first, dropped = lla.analyze(SMALL, themes=3, steering=steering), lla.edit(small, drop="lamps")
    gap = lla.analyze(SMALL.filter(pl.col("id") != "l0"), previous=dropped)
    later = [lla.analyze(GROWN, previous=each, restore_ids="l0") for each in (dropped, gap)]
    for each in (first, lla.analyze(GROWN, previous=first, steering=steering), *later):
        for run in (each, lla.analyze(GROWN, previous=each)):
            assert cells(run, "set_aside", "l0", "l1") == [None, "theme dropped"]


def test_a_restore_does_not_get_past_a_filter():
    table = SMALL.with_columns(ward=pl.when(pl.col("id") == "z0").then(1).otherwise(2))
    analysis = lla.analyze(table, where="ward=2", exclude_ids=["z0", "b0"])
    back = lla.edit(analysis, restore=["z0", "b0"])
    assert cells(back, "set_aside", "z0", "b0") == ["filtered out", None]
    with pytest.raises(lla.LlaError, match="not withdrawn or dropped"):
        lla.edit(back, restore="z0")
    with pytest.raises(lla.LlaError, match="read again"):
        lla.edit(lla.analyze(table, where=pl.col("ward") == 2, exclude_ids="z0"), restore="z0")
    with pytest.raises(lla.LlaError, match="both withdrawn and restored"):
        lla.analyze(table, steering={"withdraw": ["b0"], "restore": ["b0"]})


def test_a_large_new_theme_draws_only_ideas_on_its_subject(town):
    found = town.ideas.filter(town.search_index.matches("the") & town.corpus.active)
    assert len(found) > 100
    edited = lla.edit(town, move={id: {"new": "No subject"} for id in found["id"]})
    assert len(lla.suggest_moves(edited)) <= 3


def test_a_withdrawn_row_leaves_its_copies_in_their_theme(small):
    for id in ("c0", "c1", "c2"):
        edited = lla.edit(small, withdraw=[id])
        rest = edited.ideas.filter(pl.col("id") != id, text=TEXTS[id])
        assert rest["theme", "copies"].rows() == [(theme_of(small, id), 2)] * 2


def test_a_drop_sets_aside_all_but_the_ideas_moved_out(small):
    edited = lla.edit(small, drop="lamps", move={"l0": "trees"})
    dropped = edited.ideas.filter(set_aside="theme dropped")
    assert dropped["id"].to_list() == [f"l{n}" for n in range(1, 8)]
    assert edited.idea_count == len(SMALL) - 7
    assert theme_of(small, "l0") not in sizes(edited)
    with pytest.raises(lla.LlaError, match="every row is set aside"):
        lla.edit(small, drop=[0, 1, 2])


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_copies_can_be_joined_and_parted_in_turn(method):
    analysis = lla.analyze(SMALL, method=method)
    joined = lla.edit(analysis, same=["t0", "c1"])
    assert cells(joined, "duplicate_of", "c0", "c2", "t0") == [None, "c0", "c0"]
    assert cells(joined, "copies", "t0") == [4]
    if method == "refined":
        assert cells(joined, "theme", "c0", "c2") == [theme_of(analysis, "t0")] * 2
        assert len(set(cells(joined, "mixed_value", "c0", "t0"))) == 1
    for id in ("t0", "c0", "c1"):
        parted = lla.edit(joined, apart=id, move={id: "Alone"})
        assert cells(parted, "copies", id, "c2") == [1, 3]
        assert parted.ideas.filter(theme_label="Alone")["id"].to_list() == [id]


def test_row_edits_keep_the_embeddings_of_the_other_rows():
    vectors = np.random.default_rng(0).normal(size=(len(SMALL), 8))
    analysis = lla.analyze(SMALL, embeddings=vectors)
    edited = lla.edit(analysis, withdraw="z0", apart="c0", move={"d0": "Pets"}, follow=True)
    assert len(edited.embeddings.vectors) == len(analysis.embeddings.vectors) - 1
    assert edited.embeddings.rows(np.arange(len(SMALL))).any(axis=1).sum() == len(SMALL) - 1


def assert_edited(analysis):
    assert cells(analysis, "set_aside", "z0", "l3", "t0") == ["excluded", "theme dropped", None]
    assert cells(analysis, "copies", "c0", "c1", "b0") == [1, 2, 2]
    assert set(analysis.ideas.filter(theme_label="Pets")["id"]) == {"d0", "d1", "d2", "d3"}
    assert theme_of(analysis, "c1") == theme_of(analysis, "b2")
    assert theme_of(analysis, "t0") is None


def test_every_edit_is_saved_and_carried_on(small, tmp_path):
    edited = lla.edit(small, **EDITS)
    assert_edited(edited)
    lla.save(edited, tmp_path / "saved.lla")
    loaded = lla.load(tmp_path / "saved.lla")
    assert_frame_equal(loaded.edits, edited.edits)
    assert_edited(lla.edit(loaded, same=["t3", "t4"]))
    assert_frame_equal(lla.analyze(SMALL, previous=loaded).ideas, edited.ideas)
    assert_edited(lla.analyze(GROWN, previous=loaded))
    gap = lla.analyze(GROWN.filter(~pl.col("id").is_in(["l3", "b1", "t0"])), previous=loaded)
    assert_edited(lla.analyze(GROWN, previous=gap))


def test_a_parted_idea_is_carried_on_without_its_former_copies(small):
    edited = lla.edit(small, apart="c0", move={"c0": "Alone"})
    for table in (SMALL, GROWN):
        later = lla.analyze(table, previous=edited)
        assert later.ideas.filter(theme_label="Alone")["id"].to_list() == ["c0"]


def test_a_steering_file_makes_every_edit_once(tmp_path):
    steering = tmp_path / "steering.toml"
    steering.write_text(
        'withdraw = ["z0"]\napart = ["c0"]\nsame = [["b0", "b1"]]\ndrop = ["lamps"]\n'
        'follow = true\n[move]\nd0 = "Pets"\nd1 = "Pets"\nt0 = "none"\n'
    )
    first = lla.analyze(SMALL, themes=3, steering=steering)
    assert_edited(first)
    second = lla.analyze(GROWN, steering=steering, previous=first)
    assert_edited(second)
    assert_frame_equal(second.edits, first.edits)


def test_the_suggested_moves_are_those_that_would_follow(small):
    edited = lla.edit(small, move={"d0": "Pets", "d1": "Pets"})
    offer = lla.suggest_moves(edited, ["d0", "d1"])
    assert sorted(offer["id", "text", "theme", "to"].rows()) == [
        (id, TEXTS[id], theme_of(small, id), 3) for id in ("d2", "d3")
    ]
    assert_frame_equal(lla.suggest_moves(edited), offer)
    accepted = lla.edit(edited, move=dict(offer["id", "to"].head(1).rows()))
    assert sizes(accepted)[3] == 3
    assert lla.suggest_moves(accepted)["id"].to_list() == [offer["id"][1]]
    assert lla.suggest_moves(small).schema == offer.schema
    assert lla.suggest_moves(small).is_empty()
    leaving = lla.suggest_moves(lla.edit(small, move={"d0": None, "d1": None}))
    assert leaving["to"].to_list() == [None, None]


@pytest.mark.parametrize("label", ["trees", "2030", "none", "Dogz"])
def test_a_new_theme_can_have_exactly_any_label(label, small):
    named = lla.edit(small, rename={0: "Dogs"})
    edited = lla.edit(named, move={"d0": {"new": label}, "d1": {"new": label}})
    assert edited.ideas.filter(theme_label=label)["id", "theme"].rows() == [("d0", 3), ("d1", 3)]
    with pytest.raises(lla.LlaError, match="Two themes"):
        lla.edit(edited, move={"d2": {"new": label}})


def test_of_two_moves_of_one_group_of_copies_the_later_holds(small):
    edited = lla.edit(small, move={"c0": "First", "b0": "First", "c2": "Second"})
    assert cells(edited, "theme_label", "c0", "c1", "b0") == ["Second", "Second", "First"]
