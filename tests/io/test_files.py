"""Encodings of side tables and of several files, and Parquet. All texts are model-written."""

import subprocess
import sys

import polars as pl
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


def test_one_encoding_leaves_the_other_documents_whole(tmp_path):
    files = {
        "a.txt": "Café".encode("cp1252"),
        "b.txt": "Café".encode(),
        "c.txt": "Café".encode("utf-16"),
        "d.html": '<meta charset="windows-1251"><p>Парк'.encode("cp1251"),
        "e.html": "<p>Café".encode("cp1252"),
        "f.html": '<meta charset="shift_jis"><p>Café'.encode("cp1252"),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    dataset = read_dataset(tmp_path, encoding="cp1252")
    assert dataset.texts.to_list() == ["Café", "Café", "Café", "Парк", "Café", "Café"]
    assert "b.txt: Text that is utf-8 was read as such, not as 'cp1252'." in dataset.notes


@pytest.mark.parametrize("encoding", ["cp1251", "cp932", "utf-16", "utf-16-le"])
def test_one_encoding_leaves_the_other_tables_whole(encoding, saved):
    paths = [saved("text\nНовый парк\n".encode(e), f"{e}.csv") for e in (encoding, "utf-8")]
    assert read_dataset(paths, encoding=encoding).texts.to_list() == ["Новый парк"] * 2


def test_parquet_is_read_without_pyarrow(tmp_path):
    path = tmp_path / "ideas.parquet"
    pl.DataFrame({"text": ["Trees", "Buses"], "n": [[1.5], []]}).write_parquet(path)
    program = (
        "import sys; sys.modules['pyarrow'] = None; from lla.io.read import read_table; "
        "assert read_table(sys.argv[1]).rows() == [('Trees', [1.5]), ('Buses', [])]"
    )
    subprocess.run([sys.executable, "-c", program, path], check=True)


@pytest.mark.parametrize(
    ("encoding", "text"), [("shift_jis", "9~17時"), ("iso2022_jp", "公園の木")]
)
def test_a_named_code_page_is_read_as_named(encoding, text, saved):
    path = saved(f"text\n{text}\n".encode(encoding))
    assert read_dataset(path, encoding=encoding).texts.to_list() == [text]
