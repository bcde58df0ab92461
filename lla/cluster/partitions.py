"""Dask plumbing: a connection, files as partitions, and map, reduce and shuffle over them.

A part is a `Delayed` value, usually a polars frame, that stays on the workers. The client and
every worker must see the files under the same paths.
"""

import glob
import io
import logging
import operator
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import is_dataclass
from functools import partial, reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow
from dask.delayed import Delayed
from dask.sizeof import sizeof
from distributed import Client, KilledWorker, LocalCluster

from lla.errors import LlaError
from lla.io.read import read_table
from lla.messages import about, listed, quoted, reason
from lla.parallel import Block, Blocks, Other

_CONNECT_SECONDS = 2
# Workers that are started together with their scheduler need a moment to join it.
_WORKER_SECONDS = 20
# A worker's tasks hold about half of this at most.
_WORKER_BYTES = 2e9
# So many results are combined at once, so that no task ever holds them all.
_FAN_IN = 6
_BLOB = pd.ArrowDtype(pyarrow.large_binary())
# A partition holds this many rows of a Parquet file at most, and about this many bytes.
PART_ROWS, PART_BYTES = 250_000, 30_000_000
# Larger text files are streamed, and so must be plain UTF-8.
WHOLE_FILE_BYTES = 50_000_000
# What file browsers and other writers leave beside the data.
_NO_DATA = re.compile(r"(?i)[._]|Thumbs\.db$|desktop\.ini$")
_SEPARATORS = ",;\t|"


@contextmanager
def open_files(
    patterns: Sequence[str], scheduler: str, out: str | None, **hints: Any
) -> Iterator[tuple[dd.DataFrame, list[Path]]]:
    """Connect to a scheduler, and yield the files as one frame, with their paths."""
    paths = _find_files(patterns)
    # Workers on other machines can see the output folder, but not our temporary one.
    shared = next(filter(Path.exists, Path(out).resolve().parents if out else ()), None)
    with connect(scheduler), TemporaryDirectory(prefix=".lla-", dir=shared) as staging:
        yield read_parts(paths, Path(staging), **hints), paths


@contextmanager
def connect(address: str) -> Iterator[Client]:
    """Work on the scheduler at an address, or with "local" on one that listens on loopback only."""
    with ExitStack() as stack:
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": 1e12})
        )
        target = stack.enter_context(_local_cluster()) if address == "local" else address
        try:
            client = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise LlaError(
                f"No Dask scheduler answers at {quoted(address)} ({reason(error)}). Give the "
                "address that `dask scheduler` prints, or --scheduler local."
            ) from error
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise LlaError(
                f"The scheduler has no worker. Start one with: dask worker {address}"
            ) from None
        try:
            yield client
        except KilledWorker as error:
            raise LlaError(
                "Workers died again and again on one part, which usually means too little "
                "memory. Give each worker thread 2 GB, or use smaller partitions."
            ) from error


def _find_files(patterns: Sequence[str]) -> list[Path]:
    """Return the files that names, folders or patterns such as `parts/*.parquet` stand for."""
    paths = []
    for pattern in patterns:
        if Path(pattern).is_dir():
            found = [str(p) for p in Path(pattern).iterdir() if not _NO_DATA.match(p.name)]
        else:
            found = [pattern] if Path(pattern).exists() else glob.glob(pattern)  # noqa: PTH207
        if not (files := [Path(name).resolve() for name in sorted(found) if Path(name).is_file()]):
            raise LlaError(f"{pattern}: No file has this name or pattern. Check the path.")
        paths += files
    return list(dict.fromkeys(paths))


def read_parts(paths: Sequence[Path], staging: Path, **hints: Any) -> dd.DataFrame:
    """Return the files as one frame. A large text file is first streamed into ``staging``."""
    plans = [dask.delayed(_plan)(p, staging / f"{n}.parquet", hints) for n, p in enumerate(paths)]
    planned = dask.compute(*plans)
    schema = planned[0][0]
    for path, (other, _) in zip(paths, planned, strict=True):
        if set(other) != set(schema):
            raise LlaError(
                f"{path.name} and {paths[0].name} differ in the columns "
                f"{listed(sorted(set(other) ^ set(schema)))}. Give every file the same columns."
            )
    empty = pl.concat(
        [pl.DataFrame(schema=s)[list(schema)] for s, _ in planned], how="vertical_relaxed"
    )
    pieces = [piece for _, own in planned for piece in own]
    return as_dask_frame([dask.delayed(_read)(*p, empty.schema, hints) for p in pieces], empty)


def write_parts(frame: dd.DataFrame, folder: Path) -> None:
    """Have the workers write a Parquet file each, named so that they sort in row order."""
    name = "part-{:06d}.parquet".format
    frame.to_parquet(str(folder.resolve()), write_index=False, name_function=name)


def each(function: Callable[..., Any], *columns: Sequence[Any]) -> list[Delayed]:
    """Apply a function to each part. It travels once, however much it carries with it."""
    # Unlike scattered data, a task can be run again after its worker has died.
    shipped = dask.delayed(_identity)(_Opaque(function))
    return [dask.delayed(_Opaque.call)(shipped, *parts) for parts in zip(*columns, strict=True)]


def keep(parts: Sequence[Delayed]) -> list[Delayed]:
    """Compute the parts once, and keep them on the workers."""
    return list(dask.persist(*parts))


def combine(parts: Sequence[Delayed], function: Callable[[Any, Any], Any]) -> Any:
    """Reduce the parts on the workers, always in the same order, and fetch the result."""
    while len(parts) > 1:
        groups = [list(parts[at : at + _FAN_IN]) for at in range(0, len(parts), _FAN_IN)]
        parts = each(partial(reduce, function), groups)
    return parts[0].compute()


def fetch(frames: Sequence[Delayed]) -> pl.DataFrame:
    """Bring small frames to the client, as one."""
    return pl.concat(dask.compute(*frames), how="vertical_relaxed")


def regroup(frames: Sequence[Delayed], count: int) -> list[Delayed]:
    """Send each row to the new part, from 0 to ``count`` − 1, that its column ``to`` names."""
    meta = _pack(pl.DataFrame({"to": [0]})).iloc[:0]
    spread = dd.from_delayed(each(_pack, frames), meta=meta, verify_meta=False)
    moved = spread.set_index("to", divisions=list(range(count + 1))).persist()
    return each(_unpack, moved.to_delayed())


def as_dask_frame(frames: Sequence[Delayed], like: pl.DataFrame) -> dd.DataFrame:
    """Return polars frames as the partitions of a Dask frame."""
    convert = partial(pl.DataFrame.to_pandas, use_pyarrow_extension_array=True)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(each(convert, frames), meta=convert(like.clear()), verify_meta=False)


def _local_cluster() -> LocalCluster:
    from distributed.system import MEMORY_LIMIT

    workers = max(1, min(os.cpu_count() or 1, int(MEMORY_LIMIT // _WORKER_BYTES)))
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        scheduler_port=0,
        # Even without a dashboard the scheduler serves HTTP, by default on every interface.
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        env={"POLARS_MAX_THREADS": "1"},
    )


class SpreadBlocks(Blocks[Block]):
    """The game's blocks on the workers. Each part is a local `Blocks`."""

    def __init__(self, parts: Sequence[Delayed]) -> None:
        self.parts = keep(parts)

    def map(self, function: Callable[[Block], Other]) -> "SpreadBlocks[Other]":
        return SpreadBlocks(each(operator.methodcaller("map", function), self.parts))

    def sum(self, function: Callable[[Block], Any]) -> Any:
        return combine(each(operator.methodcaller("sum", function), self.parts), operator.add)


@sizeof.register(Blocks)
def _size_in_bytes(value: Any) -> int:
    """Tell Dask what the blocks weigh, so that it moves them to disk before memory runs out."""
    if isinstance(value, Blocks) or is_dataclass(value):
        return _size_in_bytes(list(vars(value).values()))
    return sum(map(_size_in_bytes, value)) if isinstance(value, list | tuple) else sizeof(value)


sizeof.register((pl.DataFrame, pl.Series), lambda table: table.estimated_size())


class _Opaque:
    """Hides a function from Dask, which would search all that it carries for further tasks."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def call(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def _identity(opaque: _Opaque) -> _Opaque:
    return opaque


def _pack(frame: pl.DataFrame) -> pd.DataFrame:
    """Pack each new part's rows as one cell, so that their types never pass through pandas."""
    groups = frame.partition_by("to", as_dict=True, include_key=False)
    blobs = [rows.write_ipc(None, compression="lz4").getvalue() for rows in groups.values()]
    targets = pd.Series([to for (to,) in groups], dtype="int64")
    return pd.DataFrame({"to": targets, "rows": pd.Series(blobs, dtype=_BLOB)})


def _unpack(blobs: pd.DataFrame) -> pl.DataFrame | None:
    frames = [pl.read_ipc(io.BytesIO(blob)) for blob in blobs["rows"]]
    return pl.concat(frames).sort("row") if frames else None


def _plan(path: Path, staged: Path, hints: dict) -> tuple[pl.Schema, list[tuple[Path, int, int]]]:
    """Return a file's columns, and the first row and size of each part; -1 for a whole file."""
    if path.suffix.lower() not in (".parquet", ".pq"):
        if path.exists() and path.stat().st_size > WHOLE_FILE_BYTES:
            return _plan(_stage(path, staged), staged, hints)
        return read_table(path, **hints).schema, [(path, 0, -1)]
    with about(path.name):
        try:
            scan = pl.scan_parquet(path, glob=False)
            schema, rows = scan.collect_schema(), scan.select(pl.len()).collect().item()
            sampled = scan.head(1000).collect()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise LlaError(
                f"A worker cannot read this as Parquet ({reason(error)}). "
                "Check the file, and that every worker sees it under this path."
            ) from error
    step = max(1, min(PART_ROWS, int(PART_BYTES * len(sampled) / (sampled.estimated_size() + 1))))
    return schema, [(path, start, step) for start in range(0, max(rows, 1), step)]


def _stage(path: Path, staged: Path) -> Path:
    with about(path.name):
        try:
            _scan_text(path).sink_parquet(staged, row_group_size=PART_ROWS // 10)
        except (OSError, pl.exceptions.PolarsError) as error:
            raise LlaError(
                f"A file of over {WHOLE_FILE_BYTES / 1e6:g} MB must be Parquet, or well-formed "
                f"UTF-8 CSV or JSON Lines ({reason(error)}). Convert it, or split it."
            ) from error
    return staged


def _scan_text(path: Path) -> pl.LazyFrame:
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return pl.scan_ndjson(path, infer_schema_length=None)
    scans = [pl.scan_csv(path, separator=s, infer_schema=False, glob=False) for s in _SEPARATORS]
    return max(scans, key=lambda scan: len(scan.collect_schema()))


def _read(path: Path, start: int, size: int, schema: pl.Schema, hints: dict) -> pl.DataFrame:
    if size < 0:
        return read_table(path, **hints)[list(schema)].cast(schema)
    return pl.scan_parquet(path, glob=False).slice(start, size).collect()[list(schema)].cast(schema)
