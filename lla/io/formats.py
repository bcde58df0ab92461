"""Choosing the reader for a file, by its content first and its extension second."""

import io
import re

import polars as pl

from lla.errors import LlaError
from lla.io.decoding import to_utf8
from lla.io.delimited import read_delimited
from lla.io.documents import DOCUMENTS, document_text, table_from_documents
from lla.io.files import ZIP, unpack
from lla.io.frames import with_usable_names
from lla.io.limits import SLOT_BYTES, check_grid, check_growth, room
from lla.io.messages import reason
from lla.io.records import read_json
from lla.io.table import Hints, Table
from lla.io.workbooks import read_workbook
from lla.io.writing import without_guards

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(rb'\s*(\{\s*"|\[\s*[\[{"\]])')
_JSON_NAMES = (".json", ".jsonl", ".ndjson")
_MARKUP = re.compile(rb"(?i)\s*<(!doctype|html|\?xml|table)|\{\\rtf")
_BINARY = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|SQLite format|\$FL2|7z\xbc|Rar!|\x28\xb5\x2f\xfd")
_USE_A_TABLE = "Export the ideas as CSV, xlsx, JSON or Parquet."


def read_content(data: bytes, name: str, hints: Hints) -> Table:
    r"""Read the bytes of the file called `name`.

    >>> read_content(b'{"text": "Trees"}\n{"text": "Buses"}', "-", Hints()).frame.rows()
    [('Trees',), ('Buses',)]
    """
    data, extension = unpack(data, name)
    if data.startswith(b"%PDF-"):
        extension = ".pdf"
    notes: list[str] = []
    if data.startswith((ZIP, _OLD_OFFICE)) and extension != ".docx":
        return read_workbook(data, hints)
    if hints.sheet is not None and not (extension in _JSON_NAMES or _JSON.match(data)):
        notes.append("The file is not a workbook, so --sheet / sheet= has no effect.")
    if data.startswith(b"PAR1") or extension == ".parquet":
        table = _read_parquet(data)
    elif extension in DOCUMENTS and extension != ".txt":
        text = document_text(data, extension, hints.encoding, notes)
        table = table_from_documents([name], [text])
        notes.append("The whole document is one idea. For an idea a line, save it as .txt.")
    elif _BINARY.match(data):
        raise LlaError(f"The file is in a format that cannot be read. {_USE_A_TABLE}")
    else:
        data = to_utf8(data, hints.encoding, notes)
        table = _read_text(data, extension, hints)
    table.notes[:0] = notes
    return table


def _read_text(data: bytes, extension: str, hints: Hints) -> Table:
    if re.match(rb"\s*```", data):  # As a chat window hands it over.
        data = data.lstrip().partition(b"\n")[2].rstrip().removesuffix(b"```")
    if _MARKUP.match(data):
        raise LlaError(f"The file holds a web page, XML or rich text, not a table. {_USE_A_TABLE}")
    if extension in _JSON_NAMES or _JSON.match(data):
        return read_json(data.decode(), hints)
    table = read_delimited(data, hints.columns, prose=extension == ".txt")
    if {"id", "text", "rank"} <= set(table.frame.columns):
        # An ideas.csv that we wrote, whose apostrophes are not the authors'.
        table.frame = without_guards(table.frame)
    return table


def _read_parquet(data: bytes) -> Table:
    from pyarrow import ArrowException

    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        check_grid(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), len(data))
        _check_pages(data)
        # Cells that repeat a dictionary's entry share its bytes until they are worked on.
        frame = with_usable_names(scan.collect())
        check_growth(sum(map(_text_bytes, frame)), len(data))
        return Table(frame)
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        ArrowException,
        OSError,
    ) as error:
        raise LlaError(
            f"The file cannot be read as Parquet ({reason(error)}). Export it again."
        ) from error


def _check_pages(data: bytes) -> None:
    """Refuse a Parquet file whose pages or values, such as the items of lists, take too much."""
    from pyarrow import BufferReader, parquet

    file = parquet.ParquetFile(BufferReader(data))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    size = sum(max(each.total_uncompressed_size, each.num_values * SLOT_BYTES) for each in chunks)
    check_growth(size, len(data))
    # A value that is stored as its difference from the one before shows its size only when read.
    if deltas := [each for each in chunks if "DELTA_BYTE_ARRAY" in each.encodings]:
        rows = room(len(data)) // max(each.total_uncompressed_size for each in deltas)
        size = 0
        for batch in file.iter_batches(rows, columns=list({c.path_in_schema for c in deltas})):
            size += batch.nbytes
            check_growth(size, len(data))


def _text_bytes(column: pl.Series) -> int:
    """Return the bytes that a column holds once every repeat is written out."""
    if isinstance(column.dtype, pl.Struct):
        return sum(map(_text_bytes, column.struct.unnest()))
    if column.dtype.is_nested():
        return _text_bytes(column.explode())
    if column.dtype in (pl.Categorical, pl.Enum):
        counts = column.rename("value").value_counts()
        sizes = counts["value"].cast(pl.String).str.len_bytes().cast(pl.Int64)
        return int((sizes * counts["count"]).sum())
    if column.dtype in (pl.String, pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0
