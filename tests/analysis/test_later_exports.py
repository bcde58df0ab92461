"""A withdrawn idea stays out of a later export that has lost or repeated its id or its row."""

import pytest

import lla

SECRET = "My neighbour parks his van across the school gate"
OTHERS = [("1", "Plant more oaks"), ("2", "Run late buses"), ("3", "Build cycle lanes")]


def table(rows, keyed):
    return [{"id": id, "text": text} if keyed else {"text": text} for id, text in rows]


@pytest.mark.parametrize(
    ("keyed", "later"),
    [
        (True, [(None, SECRET)]),
        (True, [("4", SECRET), ("4", f"{SECRET} daily")]),
        (False, [("", SECRET), ("", SECRET)]),
    ],
    ids=["blank id", "revised under the same id", "exported twice"],
)
def test_it_stays_withdrawn(keyed, later):
    first = lla.analyze(table([*OTHERS, ("4", SECRET)], keyed), exclude_ids="4")
    second = lla.analyze(table([*later, *OTHERS], keyed), previous=first)
    assert second.ideas["set_aside"].to_list() == ["excluded"] * len(later) + [None] * 3
