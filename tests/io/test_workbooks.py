"""Workbooks as people lay them out, and small files that would fill the memory."""

import gzip
import io
import re
import zipfile

import polars as pl
import pytest
import xlsxwriter
import xlwt

from lla.errors import LlaError
from lla.io import files
from lla.io.dataset import read_dataset
from lla.io.read import read_table

IDEAS = [["ward", "text"], ["North", "Oaks"], [None, "Elms"], [None, "Limes"], [None, "Buses"]]
MERGED = [("North", "Oaks"), ("North", "Elms"), ("North", "Limes"), (None, "Buses")]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def xlsx(rows, more=lambda book, sheet: None, at=(0, 0), edit=lambda xml: xml):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Ideas")
        for place, row in enumerate(rows, at[0]):
            sheet.write_row(place, at[1], row)
        more(book, sheet)
    archive = zipfile.ZipFile(content)
    members = {name: archive.read(name) for name in archive.namelist()}
    path = "xl/worksheets/sheet1.xml"
    return zipped(members | {path: edit(members[path].decode())})


def ods(*rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Ideas">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def row(*cells, times=1):
    opening = f'<table:table-row table:number-rows-repeated="{times}">'
    return f"{opening}{''.join(cells)}</table:table-row>"


def cell(text="", times=1, span=1):
    sizes = f'table:number-columns-repeated="{times}" table:number-rows-spanned="{span}"'
    value = f' office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    return f"<table:table-cell {sizes}{value if text else '/>'}"


def xls(write):
    book, content = xlwt.Workbook(), io.BytesIO()
    write(book.add_sheet("Ideas"))
    book.save(content)
    return content.getvalue()


def encoded_parquet(encoding, rows=110):
    from pyarrow import chunked_array, parquet, table

    content = io.BytesIO()
    texts = table({"text": chunked_array([["a" * 1_000_000]]).take([0] * rows)})
    parquet.write_table(
        texts, content, compression="zstd", use_dictionary=False, column_encoding=encoding
    )
    return content.getvalue()


def test_parquet_that_stores_differences_is_read():
    content = io.BytesIO(encoded_parquet("DELTA_BYTE_ARRAY", 2))
    assert read_table(content)["text"].str.len_bytes().to_list() == [1_000_000] * 2


def parquet(frame):
    content = io.BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


def read(content):
    return read_table(io.BytesIO(content))


@pytest.mark.parametrize("at", [(0, 0), (3, 2)])
def test_a_cell_merged_down_fills_its_rows(at):
    def merge(book, sheet):
        sheet.merge_range(at[0] + 1, at[1], at[0] + 3, at[1], "North")

    assert read(xlsx(IDEAS, merge, at)).rows() == MERGED


def test_merged_cells_in_the_other_formats():
    def write(sheet):
        sheet.write(1, 1, "ward")
        sheet.write_merge(2, 4, 1, 1, "North")
        for place, (_, text) in enumerate(IDEAS, 1):
            sheet.write(place, 2, text)

    covered = "<table:covered-table-cell/>"
    book = ods(
        row(cell(times=9), times=2),
        row(cell(), cell("ward"), cell("text")),
        row(cell(), cell("North", span=3), cell("Oaks")),
        *(row(cell(), covered, cell(text)) for text in ("Elms", "Limes")),
        row(cell(times=2), cell("Buses"), cell(times=16_000)),
        row(cell(times=16_384), times=1_000_000),
    )
    assert read(xls(write)).rows() == read(book).rows() == MERGED


def test_a_merged_title_and_a_tall_row_add_no_idea():
    def merge(book, sheet):
        sheet.merge_range("A1:B2", "Ideas for the town")
        sheet.merge_range("A5:A6", "South")
        sheet.merge_range("B5:B6", "Elms")

    assert read(xlsx(IDEAS[:2], merge, (2, 0))).rows() == [("North", "Oaks"), ("South", "Elms")]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#DIV/0!"])
def test_an_error_cell_is_empty(error):
    book = xlsx(
        [["text", "sum"], ["#SPILL!"], ["Elms", 3]],
        lambda book, sheet: sheet.write_formula("B2", "=A1/A2", None, "#REF!"),
        edit=lambda xml: xml.replace("#REF!", error),
    )
    assert read(book).rows() == [("#SPILL!", None), ("Elms", "3")]


def test_a_numeric_cell_stays_a_number_and_text_stays_text():
    rows = [["text", "mark", "typed", "n"], ["Oaks", 4.125, "1.200", 7], ["Elms", 5, "5", 8]]
    assert read(xlsx(rows)).rows() == [("Oaks", 4.125, "1.200", "7"), ("Elms", 5.0, "5", "8")]


@pytest.mark.parametrize(
    "edit",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace('"', "'"),
    ],
)
def test_a_sheet_as_other_programs_write_it(edit, monkeypatch):
    book = xlsx([["id", "text"], [1, "Oaks"], [2, "Elms"]], edit=edit)
    assert read(book).rows() == [("1", "Oaks"), ("2", "Elms")]
    monkeypatch.setattr(files, "SLOT_BYTES", files.FREE_BYTES)
    with pytest.raises(LlaError, match="3 rows and 2 columns"):
        read(book)


def test_far_cells_that_are_only_formatted_or_on_another_sheet_do_no_harm():
    def more(book, sheet):
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
        other = book.add_worksheet("Old")
        other.write("A1", "x")
        other.write("XFD1048576", "x")
        other.hide()

    assert read_dataset(io.BytesIO(xlsx(IDEAS[:2], more))).texts.to_list() == ["Oaks"]


LONG = "plant more trees " * 1800


def repeated(dtype=pl.String):
    return pl.Series("text", [LONG], dtype).gather([0] * 5000).to_frame()


def far_xls_cell(sheet):
    sheet.write(0, 0, "text")
    sheet.write(65_535, 255, "x")


def shared_xls_string(sheet):
    for place in range(5000):
        sheet.write(place, 0, LONG)


# Each is just past its limit, so that a broken guard fails the test and not the machine.
TOO_LARGE = {
    "far cell": (lambda: xlsx(IDEAS, lambda _, s: s.write("H1048576", "x")), "'Ideas'.*1,048,576"),
    "shared string": (lambda: xlsx([[LONG]] * 5000), "100 MB"),
    "merged text": (
        lambda: xlsx([[0, 1]] * 5000, lambda _, s: s.merge_range("A1:A5000", LONG)),
        "Unm",
    ),
    "xls far cell": (lambda: xls(far_xls_cell), "65,536 rows and 256 columns"),
    "xls shared string": (lambda: xls(shared_xls_string), "100 MB"),
    "ods repeats": (lambda: ods(row(cell("x", 1000), times=7000)), "7,000 rows and 1,000 columns"),
    "ods text": (lambda: ods(row(cell(LONG), times=5000)), "100 MB"),
    "ods spaces": (lambda: ods(row(cell('a<text:s text:c="101000000"/>'))), "100 MB"),
    "gzip": (lambda: gzip.compress(b"a\n" * 6_000_000), "Unpack it"),
    "zip": (lambda: zipped({"a.csv": b"a," * 6_000_000}), "Unpack it"),
    "parquet rows": (lambda: parquet(pl.select(text=pl.repeat("a", 7_000_000))), "7,000,000 rows"),
    "parquet list": (lambda: parquet(pl.select(n=pl.repeat(0, 7_000_000).implode())), "100 MB"),
    "parquet pages": (lambda: encoded_parquet("PLAIN"), "100 MB"),
    "parquet deltas": (lambda: encoded_parquet("DELTA_BYTE_ARRAY"), "100 MB"),
    "parquet dictionary": (lambda: parquet(repeated()), "100 MB"),
    "parquet categories": (lambda: parquet(repeated(pl.Categorical)), "100 MB"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_small_file_that_would_fill_the_memory_is_refused(name):
    build, cause = TOO_LARGE[name]
    with pytest.raises(LlaError, match=cause):
        read(build())
