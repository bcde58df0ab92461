"""From whatever a user passes to tables, one for each file."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.documents import read_folder
from lla.io.files import read_file, read_stream
from lla.io.formats import read_content
from lla.io.frames import to_frame
from lla.io.limits import check_cells
from lla.io.messages import about, quoted
from lla.io.names import match_column, unique_names
from lla.io.table import Hints, Table

# `Path` turns the two slashes of an address into one, and a drive has a single letter.
_URL = re.compile(r"(?i)[a-z][a-z0-9+]+:[/\\]")
TABLE_NAME = re.compile(r"(?i)\S+\.(csv|tsv|txt|xlsx?|jsonl?|parquet|gz|zip)")


def read_table(
    source: Any, *, sheet: str | int | None = None, encoding: str | None = None
) -> pl.DataFrame:
    """Read one table from a file or a frame. The cells of a text file or a workbook stay text.

    >>> import io
    >>> read_table(io.StringIO("event;description\\nFloods;rivers, rain")).rows()
    [('Floods', 'rivers, rain')]
    """
    return stack(read_tables(source, Hints(sheet, encoding, ("event", "word", "term", "code"))))


def read_tables(source: Any, hints: Hints) -> list[Table]:
    """Read a source. Tables from several files get distinct names and a common spelling of
    their columns."""
    if isinstance(source, str | os.PathLike):
        return [_read_path(source, hints)]
    if hasattr(source, "read"):
        name = Path(str(getattr(source, "name", ""))).name
        return [_checked(read_content(read_stream(source), name, hints))]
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


def _read_path(given: str | os.PathLike[str], hints: Hints) -> Table:
    name = os.fspath(given)
    if name == "-":
        with about("Standard input"):
            if sys.stdin is None or sys.stdin.isatty():
                raise LlaError("Nothing is piped in. Pipe a file, or name one in place of '-'.")
            data = read_stream(getattr(sys.stdin, "buffer", sys.stdin))
            return _checked(read_content(data, name, hints))
    if _URL.match(name):
        raise LlaError(f"{quoted(name)} is an address. Download the file, and give its path.")
    if not name.strip() or "\n" in name:
        raise LlaError(f"{quoted(name)} is not a path. Name a file, or pass texts in a list.")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (leaves an unknown ~name as it is)
    with about(name):
        if os.path.isdir(path):  # noqa: PTH112 (false for a name that is too long)
            return _checked(read_folder(path, hints.encoding))
        table = read_content(read_file(path), path.name, hints)
        table.paths = (path,)
        return _checked(table)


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
