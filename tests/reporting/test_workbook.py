from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

import lla
from lla.reporting import workbook

TEXTS = ["=1+1 more bike lanes", "@SUM(A1) bike lanes", "<r><t>trees</t></r>", "Bell\x07 tower"]


def sheet_rows(book, name):
    return [dict(zip(next(book[name].values), row, strict=True)) for row in book[name].values][1:]


def test_the_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    table = {
        "text": TEXTS,
        "votes": ["3", "-4", "", "10"],
        "postcode": ["007", "120", "5", "6"],
        "day": [date(2025, 1, day) for day in range(1, 5)],
        "=name": [0.5, float("nan"), float("inf"), None],
    }
    analysis = lla.analyze(pl.DataFrame(table))
    book = openpyxl.load_workbook(lla.report(analysis, tmp_path, xlsx=True) / "report.xlsx")
    assert book.sheetnames == ["ideas", "themes", "pairs", "respondents", "crosstab"]
    assert all(cell.data_type != "f" for sheet in book for row in sheet for cell in row)
    rows = sheet_rows(book, "ideas")
    assert [row["text"].strip() for row in rows[:3]] == TEXTS[:3]
    assert [row["votes"] for row in rows] == [3, -4, None, 10]
    assert [row["rank"] for row in rows] == analysis.ideas["rank"].to_list()
    assert (rows[0]["id"], rows[0]["postcode"], rows[0]["=name"]) == ("1", "007", 0.5)
    assert rows[3]["day"].date() == date(2025, 1, 4)


def test_the_workbook_changes_no_digit(tmp_path):
    given = {
        "tweet": [1234567890123456789, 7],
        "price": ["1.200", "45"],
        "version": ["1.10", "1.1"],
        "count": [123456789012345, -7],
    }
    workbook.write_workbook({"ideas": pl.DataFrame(given)}, tmp_path / "book.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "book.xlsx")["ideas"].values)[1:]
    assert rows == [
        ("1234567890123456789", "1.200", "1.10", 123456789012345),
        ("7", "45", "1.1", -7),
    ]


def test_a_long_table_continues_on_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 2)
    tables = {"ideas": pl.DataFrame({"n": range(5)}), "none": pl.DataFrame(schema={"n": pl.String})}
    workbook.write_workbook(tables, tmp_path / "book.xlsx")
    book = openpyxl.load_workbook(tmp_path / "book.xlsx")
    assert book.sheetnames == ["ideas", "ideas_2", "ideas_3", "none"]
    assert [row["n"] for name in book.sheetnames for row in sheet_rows(book, name)] == [*range(5)]


@pytest.mark.parametrize("addressed", [0, 1_000_000])
def test_every_kind_of_cell_comes_back_as_it_was(tmp_path, monkeypatch, addressed):
    monkeypatch.setattr(workbook, "_ADDRESSED_CELLS", addressed)
    monkeypatch.setattr(workbook, "_BLOCK_CELLS", 10)
    texts = [" a & b ", None, "x\r\ny\tz", "_x0041_x0042_", "</t></is>", "é🎉\x07", "{}$1"]
    table = pl.DataFrame(
        {
            "text": texts,
            "number": [1.5, None, 1e-12, -3.0, 1e21, 0.0, 2.0],
            "truth": [None, True, False, True, None, False, True],
            "moment": [datetime(2025, 1, 31, 13, 5), *[None] * 5, datetime(1950, 6, 1)],
        }
    )
    workbook.write_workbook({"all": table, "none": table.clear()}, path := tmp_path / "a.xlsx")
    assert pl.read_excel(path, drop_empty_rows=False).rows() == table.rows()
    book = openpyxl.load_workbook(path, read_only=True)
    assert (book["all"].calculate_dimension(), book["none"].max_row) == ("A1:D8", 1)
    assert [row[1:] for row in book["all"].values][1:] == table.drop("text").rows()
    book.close()
