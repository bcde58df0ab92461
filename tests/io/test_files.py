"""Encodings of side tables and of several files. All texts are model-written."""

import pytest

from lla.errors import LlaError
from lla.io.dataset import read_dataset
from lla.io.read import read_table

IDEAS = {"id": ["é1", "é2"], "text": ["More trees", "Night buses"]}
SIDE_TABLES = {
    "join": lambda path: read_dataset(IDEAS, join=path),
    "exclude": lambda path: read_dataset(IDEAS, exclude_ids=path),
    "events": read_table,
}


@pytest.mark.parametrize("read", SIDE_TABLES.values(), ids=SIDE_TABLES)
def test_a_side_table_is_refused_with_a_remedy_that_works(read, saved):
    table = "id,place\né1,Café\n"
    with pytest.raises(LlaError, match=r"side.csv: Line 2 .* Save the file as UTF-8") as refusal:
        read(saved(table.encode("cp1252"), "side.csv"))
    assert "encoding" not in str(refusal.value).partition("side.csv")[2]
    read(saved(table.encode(), "side.csv"))


def test_a_side_table_is_not_asked_for_its_sheet(saved):
    path = saved(b'{"a": [{"x": "Red oak trees"}], "b": [{"x": "Late night bus"}]}', "side.json")
    with pytest.raises(LlaError, match=r"Save the right one as a file of its own\.$"):
        read_table(path)
