"""Compare, tone and cross impact read a group column alike."""

import pytest

import lla

TABLE = {
    "text": ["Good bus lanes for bikes", "Cheaper bus fares", "Awful bike lanes", "More buses"],
    "ward": [" north", "north ", "south", " "],
    "years": ["2024-01-05", "2024-05-01", "2025-01-01", "2025-02-01"],
    "waves": ["2024-03-01", "2024-03-01", "2024-09-01", "2024-09-01"],
    "name": ["a", "a", "b", "b"],
}
EVENTS = {"Buses": "bus fares", "Cycling": "bike lanes"}
readers = pytest.mark.parametrize(
    "read",
    [
        lambda analysis, by: lla.compare(analysis, by).groups,
        lambda analysis, by: lla.tone(analysis, by=by).groups,
        lambda analysis, by: lla.cross_impact(analysis, EVENTS, by=by).group_impacts,
    ],
    ids=["compare", "tone", "cross_impact"],
)


@readers
@pytest.mark.parametrize(
    ("by", "date", "names"),
    [
        ("ward", None, {"north", "south"}),
        ("years", "years", {"2024", "2025"}),
        ("waves", "waves", {"2024-03-01", "2024-09-01"}),
        (["x", "y", None, "x"], None, {"x", "y"}),
    ],
)
def test_every_reader_finds_the_same_groups(read, by, date, names):
    analysis = lla.analyze(TABLE, text="text", date=date, language="english")
    assert set(read(analysis, by)["group"]) == names


@readers
def test_authors_are_never_groups(read):
    analysis = lla.analyze(TABLE, text="text", author="name", language="english")
    with pytest.raises(lla.LlaError, match="holds the authors"):
        read(analysis, "name")


def test_groups_keep_their_rows_when_some_are_set_aside():
    analysis = lla.analyze({"text": ["n/a", *TABLE["text"]]}, language="english")
    known = [None, "Buses|Cycling", "Buses", "Cycling", "Buses"]
    result = lla.cross_impact(analysis, EVENTS, known=known, by=[*"zxxyy"])
    cells = result.group_impacts.filter(given="Buses")["group", "given_ideas", "both"]
    assert cells.rows() == [("x", 2, 1), ("y", 1, 0)]
