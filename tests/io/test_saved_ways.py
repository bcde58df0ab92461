"""The example corpus is the same corpus, however it was saved."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from lla.io.dataset import read_dataset
from lla.io.write import write_csv


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def in_buffer(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(rows, top=0):
    def write(buffer):
        with xlsxwriter.Workbook(buffer, {"strings_to_numbers": True}) as book:
            book.add_worksheet("About").write(0, 0, "Ideas for the town")
            sheet = book.add_worksheet("Data")
            sheet.write(0, 0, "Ideas for the town")
            for place, row in enumerate(rows, top):
                sheet.write_row(place, 0, row)

    return in_buffer(write)


def zipped(rows):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("export/ideas.csv", delimited(rows))
            archive.writestr("__MACOSX/export/._ideas.csv", "")

    return in_buffer(write)


def qualtrics(rows):
    labels = [f"Please give the {name}" for name in rows[0]]
    codes = [json.dumps({"ImportId": name}) for name in rows[0]]
    return delimited([rows[0], labels, codes, *rows[1:]])


def padded(rows):
    cells = [[delimited([[cell]]).rstrip("\n") if cell else "" for cell in row] for row in rows]
    return "\n".join(", ".join(row) for row in cells)


WAYS = {
    "clean.csv": delimited,
    "semicolons.csv": lambda rows: delimited(rows, delimiter=";"),
    "pipes.csv": lambda rows: delimited(rows, delimiter="|"),
    "tabs.tsv": lambda rows: delimited(rows, delimiter="\t"),
    "tabs.txt": lambda rows: delimited(rows, delimiter="\t"),
    "commas.txt": delimited,
    "no-extension": delimited,
    "all-quoted.csv": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "padded.csv": padded,
    "windows.CSV": lambda rows: delimited(rows, lineterminator="\r\n"),
    "old-mac.csv": lambda rows: delimited(rows, lineterminator="\r"),
    "empty-lines.csv": lambda rows: "\n" + delimited(rows, lineterminator="\n\n") + ",,,\n  \n",
    "trailing-commas.csv": lambda rows: delimited([*row, "", ""] for row in rows),
    "bom.csv": lambda rows: delimited(rows).encode("utf-8-sig"),
    "utf-16.txt": lambda rows: delimited(rows, delimiter="\t").encode("utf-16"),
    "cp1252.csv": lambda rows: delimited(rows).encode("cp1252"),
    "sep.csv": lambda rows: "sep=;\n" + delimited(rows, delimiter=";"),
    "title.csv": lambda rows: "Ideas, as exported\n\n" + delimited(rows),
    "details.csv": lambda rows: "Title,Town ideas\nDate,2025-01-01\n" + delimited(rows),
    "totals.csv": lambda rows: delimited([*rows, ["Total", "", "", "", "", "912"]]),
    "pasted.csv": lambda rows: delimited([*rows[:100], rows[0], *rows[100:]]),
    "fenced.csv": lambda rows: f"```csv\n{delimited(rows)}```\n",
    "qualtrics.csv": qualtrics,
    "capitals.csv": lambda rows: delimited([["ID", "Text ", *rows[0][2:]], *rows[1:]]),
    "packed.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "packed.csv.bz2": lambda rows: bz2.compress(delimited(rows).encode()),
    "packed.csv.xz": lambda rows: lzma.compress(delimited(rows).encode()),
    "packed.zip": zipped,
    "book.xlsx": workbook,
    "title.xlsx": lambda rows: workbook(rows, top=2),
    "book-misnamed.csv": workbook,
    "text-misnamed.xls": lambda rows: delimited(rows, delimiter="\t"),
    "records.json": lambda rows: json.dumps(records(rows), indent=1),
    "wrapped.json": lambda rows: json.dumps({"title": "Town", "data": {"ideas": records(rows)}}),
    "columns.json": lambda rows: pd.DataFrame(records(rows)).to_json(),
    "split.json": lambda rows: pd.DataFrame(records(rows)).to_json(orient="split"),
    "lists.json": lambda rows: json.dumps(pd.DataFrame(records(rows)).to_dict("list")),
    "lines.jsonl": lambda rows: "\n".join(map(json.dumps, records(rows))),
    "table.parquet": lambda rows: in_buffer(pl.DataFrame(records(rows)).write_parquet),
}


def assert_is_example(dataset, rows):
    expected = pl.DataFrame(records(rows))
    assert dataset.ids.to_list() == expected["id"].to_list()
    assert dataset.texts.to_list() == expected["text"].to_list()
    others = dataset.columns.select(pl.all().cast(pl.String).fill_null(""))
    assert others.equals(expected.drop("id", "text"))
    assert dataset.set_aside.count() == 0


@pytest.mark.parametrize("name", WAYS)
def test_a_file_saved_another_way(name, example_rows, saved):
    path = saved(WAYS[name](example_rows), name)
    dataset = read_dataset(path, encoding="cp1252" if name == "cp1252.csv" else None)
    assert_is_example(dataset, example_rows)
    assert dataset.paths == (path,)


@pytest.mark.parametrize(
    "build",
    [
        pl.DataFrame,
        pl.LazyFrame,
        pd.DataFrame,
        lambda records: pd.DataFrame(records).set_index("id"),
        lambda records: pd.DataFrame(records).astype("category"),
        list,
    ],
)
def test_a_table_in_memory(build, example_rows):
    assert_is_example(read_dataset(build(records(example_rows))), example_rows)


def test_standard_input(example_rows, monkeypatch):
    piped = io.BytesIO(delimited(example_rows).encode("utf-16"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert_is_example(read_dataset("-"), example_rows)


def test_our_own_csv(example_rows, tmp_path):
    rows = [[*example_rows[0], "rank"], *([*row, "1"] for row in example_rows[1:])]
    write_csv(pl.DataFrame(records(rows)), tmp_path / "ideas.csv")
    assert_is_example(read_dataset(tmp_path / "ideas.csv"), rows)


@pytest.mark.parametrize("name", ["lines.txt", "lines.csv", "quoted.csv"])
@pytest.mark.parametrize("header", [[], ["text"]])
def test_only_the_texts(name, header, example_rows, saved):
    texts = [" ".join(row[1].split()) for row in example_rows[1:] if row[1].strip()]
    lines = header + texts
    content = delimited([line] for line in lines) if name == "quoted.csv" else "\n".join(lines)
    assert read_dataset(saved(content, name)).texts.to_list() == texts
