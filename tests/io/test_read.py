import datetime as dt
import gzip
import io
import json
import sys
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from lla.errors import LlaError
from lla.io import files
from lla.io.dataset import read_dataset
from lla.io.read import read_table

PDF = b"""%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length 38>>stream
BT /F 12 Tf 9 50 Td (Quiet parks) Tj ET
endstream endobj
trailer<</Root 1 0 R>>"""


@pytest.mark.parametrize(
    "build",
    [list, tuple, iter, pl.Series, pd.Series, np.array, lambda texts: pd.array(texts, "string")],
)
def test_a_column_of_texts(build):
    dataset = read_dataset(build(["Oaks\r\nElms", None, "text"]))
    assert dataset.texts.to_list() == ["Oaks\nElms", "", "text"]
    assert dataset.ids.to_list() == ["1", "2", "3"]


def test_odd_values_among_texts():
    assert read_dataset(["a\ud83d", float("nan"), 42]).texts.to_list() == ["a?", "", "42"]


def test_a_pandas_frame_keeps_its_types():
    frame = pd.DataFrame(
        {
            "text": ["Oaks", None],
            "big": pd.array([2**62 + 1, None], "Int64"),
            "score": [0.5, np.nan],
            "at": pd.to_datetime(["2024-01-01 12:00", None]).tz_localize("Europe/Paris"),
            "mixed": [1, "a"],
            "tags": [["a"], []],
            7: [True, False],
        }
    )
    noon = dt.datetime(2024, 1, 1, 11, tzinfo=dt.UTC)
    assert read_dataset(frame).columns.rows() == [
        (2**62 + 1, 0.5, noon, "1", ["a"], True),
        (None, None, None, "a", [], False),
    ]


@pytest.mark.parametrize(
    "value",
    [
        ["Oaks", "Elms"],
        {"ideas": ["Oaks", "Elms"], "count": 2},
        {"a": "Oaks", "b": "Elms"},
        {"a": {"text": "Oaks"}, "b": {"text": "Elms"}},
        [["id", "text"], [1, "Oaks"], [2, "Elms"]],
        [{"id": 1, "body": {"en": "Oaks"}}, {"id": "x", "body": {"en": "Elms"}, "tags": [{}]}],
    ],
)
def test_shapes_of_json(value, saved):
    assert read_dataset(saved(json.dumps(value), "ideas.json")).texts.to_list() == ["Oaks", "Elms"]


def test_sheets(tmp_path):
    path = tmp_path / "ideas.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Empty")
        book.add_worksheet("Old").write_column(0, 0, ["text", "Elms"])
        sheet = book.add_worksheet("New")
        sheet.write_column(0, 0, ["id", *range(1, 1500), "007"])
        sheet.write_column(0, 1, ["text", *["Oaks"] * 1499, "NA"])
    dataset = read_dataset(path)
    assert (dataset.ids[0], dataset.ids[-1], dataset.texts[-1]) == ("1", "007", "NA")
    assert "'New'" in dataset.notes[0] and "'Old'" in dataset.notes[0]
    assert read_table(path, sheet="old").rows() == read_table(path, sheet=2).rows() == [("Elms",)]
    with pytest.raises(LlaError, match="'Empty', 'Old', 'New'"):
        read_dataset(path, sheet="Ideas")
    with pytest.raises(LlaError, match="'Empty' is empty"):
        read_dataset(path, sheet=1)


def test_a_folder_of_documents(saved, tmp_path):
    saved("Oaks\r\nElms\n", "a.txt")
    saved("# Buses", "more/b.md")
    saved("<style>p{}</style><p>Caf&eacute;s</p>", "c.HTML")
    saved(PDF, "e.pdf")
    word = docx.Document()
    word.add_paragraph("Trams")
    word.add_table(1, 1).cell(0, 0).text = "in a table"
    word.save(tmp_path / "d.docx")
    for other in ("photo.png", ".hidden.txt", "~$d.docx", "out/report.html", "out/analysis.lla"):
        saved("x", other)
    dataset = read_dataset(tmp_path)
    assert dict(zip(dataset.ids, dataset.texts, strict=True)) == {
        "a.txt": "Oaks\nElms",
        "c.HTML": "Cafés",
        "d.docx": "Trams\nin a table",
        "e.pdf": "Quiet parks",
        "more/b.md": "# Buses",
    }
    assert len(dataset.paths) == 5
    assert any("'photo.png'" in note for note in dataset.notes)


def test_a_missing_reader_gives_the_install_command(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(LlaError, match=r"pip install.*documents"):
        read_dataset(saved(PDF, "a.pdf"))


def test_several_files_keep_their_ids_in_any_order(saved):
    paths = [
        saved("id,text,Votes,source\n1,Oaks,3,web\n", "north/ideas.csv"),
        saved("ID;Comment;votes\n1;Elms;4\n", "south/ideas.csv"),
        saved("Buses\n", "late.txt"),
    ]
    for named in (paths, paths[::-1], [str(path) for path in paths], [*paths, paths[0]]):
        dataset = read_dataset(named)
        rows = zip(dataset.ids, dataset.texts, dataset.columns["Votes"], strict=True)
        assert set(rows) == {
            ("north/ideas.csv:1", "Oaks", "3"),
            ("south/ideas.csv:1", "Elms", "4"),
            ("late.txt:1", "Buses", None),
        }
        assert len(dataset.ids) == 3
    assert dataset.columns["source"][2] == "late.txt"
    assert dataset.columns["input_source"][0] == "web"


def test_ids_that_do_not_collide_stay_as_they_are(saved):
    paths = [saved("id,text\n1,Oaks\n", "a.csv"), saved("id,text\n2,Elms\n", "b.csv")]
    dataset = read_dataset([*paths, saved("id,text\n", "none.csv")])
    assert (dataset.ids.to_list(), dataset.id_column) == (["1", "2"], "id")


def test_a_name_is_never_a_pattern(saved, tmp_path):
    assert read_dataset(str(saved("text\nOaks\n", "ideas [1].csv"))).texts.to_list() == ["Oaks"]
    with pytest.raises(LlaError, match="no such file"):
        read_dataset(str(tmp_path / "*.csv"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\ufeff \n,,\n", "empty"),
        ("a.csv", '""\n', "empty"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.csv", "text\n", "no rows"),
        ("a.csv", "id,text\n1,\n2, \n", "no text"),
        ("a.csv", "<!DOCTYPE html><p>Sign in", "web page"),
        ("a.csv", b"\x89PNG\r\n\x1a\n", "format"),
        ("a.csv.gz", gzip.compress(b"text\nOaks\n")[:-9], "cut short"),
        ("a.xlsx", b"PK\x03\x04 broken", "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0 locked", "password"),
        ("a.json", '[{"text": "Oaks"},\n{"text"', "line 2"),
        ("a.json", "[]", "no rows"),
        ("a.json", "[" * 5000, "nested"),
        ("a.parquet", b"PAR1 broken", "Parquet"),
        ("a.pdf", b"%PDF-1.4 broken", "cannot be read"),
        ("a.docx", "broken", "cannot be read"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_gets_one_line(name, content, cause, saved):
    with pytest.raises(LlaError, match=cause) as caught:
        read_dataset(saved(content, name))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("https://example.invalid/ideas.csv", "Download"),
        ([Path("s3://bucket/ideas.csv")], "Download"),
        (["missing.csv", "absent.csv"], "no such file"),
        ("Oaks\nElms", "list"),
        ("x" * 5000, "cannot be opened"),
        ([], "no rows"),
        ([None, " "], "no text"),
        ([["Oaks", "Elms"]], "one string"),
        (None, "NoneType"),
        ({"id": [1], "text": ["a", "b"]}, "columns"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_source_names_its_cause(source, cause):
    with pytest.raises(LlaError, match=cause):
        read_dataset(source)


def test_limits(saved, monkeypatch):
    monkeypatch.setattr(files, "FILE_BYTES", 1000)
    monkeypatch.setattr(files, "CELL_BYTES", 100)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.csv", "Oaks\n" * 300)
    for content, cause in (
        ("Oaks\n" * 300, "holds more"),
        (gzip.compress(b"Oaks\n" * 300), "unpacks to"),
        (archive.getvalue(), "unpacks to"),
        ("text\nOaks\n" + "a" * 101, "Row 2 of column 'text'"),
    ):
        with pytest.raises(LlaError, match=cause):
            read_dataset(saved(content))


def test_a_column_of_python_objects_becomes_text():
    frame = pl.DataFrame({"text": ["Trees"], "size": pl.Series([1j], dtype=pl.Object)})
    assert read_dataset(frame).columns.rows() == [("1j",)]
