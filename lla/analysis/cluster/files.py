"""Files ↔ Dask frames. The client and every worker must see the files under the same paths."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import polars as pl

from lla.analysis.cluster.parts import as_dask_frame
from lla.errors import LlaError
from lla.io import read_table
from lla.io.messages import about, listed, reason

# A partition holds this many rows of a Parquet file at most, and about this many bytes.
PART_ROWS, PART_BYTES = 250_000, 30_000_000
# Larger text files are streamed, and so must be plain UTF-8.
WHOLE_FILE_BYTES = 50_000_000
# What file browsers and other writers leave beside the data.
_NO_DATA = re.compile(r"(?i)[._]|Thumbs\.db$|desktop\.ini$")
_SEPARATORS = ",;\t|"


def find_files(patterns: Sequence[str]) -> list[Path]:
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
