"""From whatever a user passes to tables, one for each file.

A file's reader is chosen by its content first and its extension second.
"""

import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError, Question
from lla.io.delimited import read_delimited
from lla.io.documents import DOCUMENTS, document_text, read_folder, table_from_documents
from lla.io.files import (
    ENCODING_REMEDY,
    SLOT_BYTES,
    ZIP,
    check_cells,
    check_grid,
    check_growth,
    read_file,
    read_stream,
    room,
    to_utf8,
    unpack,
)
from lla.io.records import read_json, to_frame, with_usable_names
from lla.io.table import Hints, Table, match_column, unique_names
from lla.io.workbooks import read_workbook
from lla.io.write import without_guards
from lla.messages import about, quoted, reason

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(rb'\s*(\{\s*"|\[\s*[\[{"\]])')
_JSON_NAMES = (".json", ".jsonl", ".ndjson")
_MARKUP = re.compile(rb"(?i)\s*<(!doctype|html|\?xml|table)|\{\\rtf")
_BINARY = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|SQLite format|\$FL2|7z\xbc|Rar!|\x28\xb5\x2f\xfd")
# The fields of Parquet's FileMetaData that give sizes, which polars does not show.
_PARQUET_FOOTER = """
struct Sizes { 2: list<i32> encodings, 5: i64 count, 6: i64 size }
struct Chunk { 3: Sizes sizes }
struct RowGroup { 1: list<Chunk> columns }
struct Footer { 3: i64 rows, 4: list<RowGroup> row_groups }
"""
_DELTA_BYTE_ARRAY = 7
_USE_A_TABLE = "Export the ideas as CSV, xlsx, JSON or Parquet."


# `Path` turns the two slashes of an address into one, and a drive has a single letter.
_URL = re.compile(r"(?i)[a-z][a-z0-9+]+:[/\\]")
TABLE_NAME = re.compile(r"(?i)\S+\.(csv|tsv|txt|xls[xm]?|ods|jsonl?|ndjson|parquet|gz|zip)")


def read_tables(source: Any, hints: Hints) -> list[Table]:
    """Read a source. Tables from several files get distinct names and a common spelling of
    their columns. Tables that were read before pass through."""
    if isinstance(source, str | os.PathLike):
        return [_read_path(source, hints)]
    if hasattr(source, "read"):
        name = Path(str(getattr(source, "name", ""))).name
        return [_checked(_read_content(read_stream(source), name, hints))]
    if isinstance(source, list) and source and isinstance(source[0], Table):
        return source
    if isinstance(source, Iterator):
        source = list(source)
    if not isinstance(source, list | tuple | set) or not _are_paths(source):
        return [_checked(Table(to_frame(source)))]
    named = sorted(source, key=str) if isinstance(source, set) else source
    paths = {os.path.realpath(path): path for path in named}
    tables = [_read_path(path, hints) for path in paths.values()]
    if len(tables) > 1:
        _name_apart(tables, [Path(path).absolute() for path in paths.values()])
        _spell_alike(tables)
    return tables


def read_table(source: Any, **options: Any) -> pl.DataFrame:
    """Read one table from a file or a frame. The cells of a text file or a workbook stay text.

    `options` are `sheet` and `encoding`. Without them it is read as a side table.

    >>> import io
    >>> read_table(io.StringIO("event;description\\nFloods;rivers, rain")).rows()
    [('Floods', 'rivers, rain')]
    """
    columns = ("event", "word", "term", "code")
    if options:
        return stack(read_tables(source, Hints(columns=columns, **options)))
    return stack(read_side_tables(source, columns))


def read_side_tables(source: Any, columns: tuple[str, ...]) -> list[Table]:
    """Read a source that goes with the ideas. No option applies to it, so no refusal names one."""
    try:
        return read_tables(source, Hints(columns=columns))
    except Question as question:
        problem = str(question).rpartition(" Choose from ")[0]
        if question.option == "encoding":
            problem = problem.removesuffix(ENCODING_REMEDY)
            problem += ' Save the file as UTF-8, which Excel calls "CSV UTF-8".'
        raise LlaError(problem) from None


def stack(tables: Sequence[Table]) -> pl.DataFrame:
    """Put tables below one another. Several gain a `source` column with each one's name."""
    if len(tables) == 1:
        return tables[0].frame
    frames = [table.frame.with_columns(source=pl.lit(table.name)) for table in tables]
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        raise LlaError(
            "A column has types that do not fit together in these files. Save them in one format."
        ) from error


def _read_path(given: str | os.PathLike[str], hints: Hints) -> Table:
    name = os.fspath(given)
    if name == "-":
        with about("Standard input"):
            if sys.stdin is None or sys.stdin.isatty():
                raise LlaError("Nothing is piped in. Pipe a file, or name one in place of '-'.")
            data = read_stream(getattr(sys.stdin, "buffer", sys.stdin))
            return _checked(_read_content(data, name, hints))
    if _URL.match(name):
        raise LlaError(f"{quoted(name)} is an address. Download the file, and give its path.")
    if not name.strip() or "\n" in name:
        raise LlaError(f"{quoted(name)} is not a path. Name a file, or pass texts in a list.")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (leaves an unknown ~name as it is)
    with about(name):
        if os.path.isdir(path):  # noqa: PTH112 (false for a name that is too long)
            return _checked(read_folder(path, hints.encoding))
        table = _read_content(read_file(path), path.name, hints)
        table.paths = (path,)
        return _checked(table)


def _read_content(data: bytes, name: str, hints: Hints) -> Table:
    r"""Read the bytes of the file called `name`.

    >>> _read_content(b'{"text": "Trees"}\n{"text": "Buses"}', "-", Hints()).frame.rows()
    [('Trees',), ('Buses',)]
    """
    data, extension = unpack(data, name)
    if data.startswith(b"%PDF-"):
        extension = ".pdf"
    notes: list[str] = []
    if data.startswith((ZIP, OLD_OFFICE)) and extension != ".docx":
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
    from thriftpy2.thrift import TException

    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        check_grid(scan.select(pl.len()).collect().item(), len(scan.collect_schema()), len(data))
        _check_pages(data, scan)
        # Cells that repeat a dictionary's entry share its bytes until they are worked on.
        frame = with_usable_names(scan.collect())
        check_growth(sum(map(_text_bytes, frame)), len(data))
        return Table(frame)
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        TException,
        OSError,
    ) as error:
        raise LlaError(
            f"The file cannot be read as Parquet ({reason(error)}). Export it again."
        ) from error


def _check_pages(data: bytes, scan: pl.LazyFrame) -> None:
    """Refuse a Parquet file whose pages or values, such as the items of lists, take too much."""
    from thriftpy2 import load_fp
    from thriftpy2.protocol import TCompactProtocolFactory
    from thriftpy2.utils import deserialize

    footer = load_fp(io.StringIO(_PARQUET_FOOTER), "parquet_footer_thrift").Footer()
    length = int.from_bytes(data[-8:-4], "little")
    deserialize(footer, data[-8 - length : -8], TCompactProtocolFactory(decode_response=False))
    chunks = [chunk.sizes for group in footer.row_groups for chunk in group.columns]
    check_growth(sum(max(each.size, each.count * SLOT_BYTES) for each in chunks), len(data))
    # A value that is stored as its difference from the one before shows its size only when read.
    if deltas := [each.size for each in chunks if _DELTA_BYTE_ARRAY in each.encodings]:
        rows, size = room(len(data)) // max(1, *deltas), 0
        for start in range(0, footer.rows, rows):
            size += sum(map(_text_bytes, scan.slice(start, rows).collect()))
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


def _are_paths(items: Sequence[Any] | set[Any]) -> bool:
    kinds = set(map(type, items))
    if any(issubclass(kind, os.PathLike) for kind in kinds):
        if not all(issubclass(kind, str | os.PathLike) for kind in kinds):
            raise LlaError(
                "The list mixes paths with other values. Pass only paths, or only texts."
            )
        return True
    # A mistyped name among file names must get an error, and not be analysed as a text.
    return kinds == {str} and all(
        TABLE_NAME.fullmatch(item) or os.path.isfile(item)  # noqa: PTH113 (any text is safe here)
        for item in items
    )


def _checked(table: Table) -> Table:
    check_cells(table.frame)
    return table


def _name_apart(tables: list[Table], paths: list[Path]) -> None:
    """Name each table after its file, with as many folders as it takes to tell them apart."""
    for table, path in zip(tables, paths, strict=True):
        others = [other.parts for other in paths if other != path]
        depth = 1
        while any(parts[-depth:] == path.parts[-depth:] for parts in others):
            depth += 1
        table.name = "/".join(path.parts[-depth:]).encode(errors="replace").decode()


def _spell_alike(tables: list[Table]) -> None:
    """Make "Votes" in one file and "votes" in another the same column."""
    seen: list[str] = []
    for table in sorted(tables, key=lambda table: table.name):
        own = table.frame.columns
        free = [name for name in seen if name not in own]
        names = [name if name in seen else match_column(free, name) or name for name in own]
        table.frame.columns = unique_names("input_source" if n == "source" else n for n in names)
        seen += [name for name in table.frame.columns if name not in seen]
