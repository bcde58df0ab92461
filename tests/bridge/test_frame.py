"""`lla.CodeFrame`: the codes and the coded answers stay in step."""

import polars as pl
import pytest

import lla

FRAME = lla.CodeFrame().add({"Bus": "fares", "Tram": "", "Trees": ""})
FRAME = FRAME.mark("1", ["tram", "BUS"]).mark("2", ["Tram"]).mark("3", [])


def test_coded_answers_follow_their_codes():
    renamed = FRAME.rename("tram", "Rail", "tracks")
    assert list(renamed.codes.items()) == [("Bus", "fares"), ("Rail", "tracks"), ("Trees", "")]
    assert renamed.known == {"1": ["Bus", "Rail"], "2": ["Rail"], "3": []}
    assert FRAME.remove("Tram").known == {"1": ["Bus"], "2": [], "3": []}
    assert FRAME.remove("Tram", into="Bus").known == {"1": ["Bus"], "2": ["Bus"], "3": []}
    assert FRAME.remove("Tram").remove("Bus").remove("Trees") == lla.CodeFrame()


def test_answers_that_were_coded_without_a_code_are_to_be_read_again():
    assert FRAME.add({"bus": "routes"}).recheck == {}
    later = FRAME.add(["Noise"]).mark("2", ["Noise"])
    assert later.recheck == {"1": ["Noise"], "3": ["Noise"]}
    assert later.remove("Noise").recheck == {}


@pytest.mark.parametrize("name", ["a|b", "None", " ", "bus"])
def test_a_name_that_would_be_misread_is_refused(name):
    with pytest.raises(lla.LlaError, match="name"):
        FRAME.rename("Tram", name)


def test_coded_rows_are_read_from_a_table(town):
    first, second = town.ideas["id"][:2]
    table = pl.DataFrame({"id": [first, second], "codes": ["bus|Trees", "none"]})
    frame = lla.CodeFrame().add(["Bus", "Trees"]).add_known(town, table).mark("gone", ["Bus"])
    assert frame.known_in(town) == {first: ["Bus", "Trees"], second: []}
    with pytest.raises(lla.LlaError, match="no code 'Boat'"):
        frame.add_known(town, {first: ["Boat"]})


def test_the_first_answers_are_those_that_code_proposes(town):
    frame = lla.CodeFrame().add_themes(town)
    assert list(frame.codes) == town.themes["label"].to_list()
    ids = frame.to_code(town)["id"].to_list()
    frame = frame.mark(ids[0], [])
    proposed = lla.code(town, frame.codes, frame.known).to_label["id"].to_list()
    assert frame.to_code(town)["id"].to_list() == proposed
    assert proposed[:99] == ids[1:]
