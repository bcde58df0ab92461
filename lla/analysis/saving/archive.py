"""Values ↔ the members of a zip file: JSON for structure, Parquet for tables, npy for arrays.

Nothing is pickled, and only the dataclasses that the reader lists can be built.
"""

import io
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np
import polars as pl
from scipy.sparse import csr_array


def put(archive: ZipFile, name: str, write: Callable[[IO[bytes]], object]) -> str:
    """Add a member. It carries no time, so that equal analyses give equal files."""
    with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
        write(member)
    return name


def pack(archive: ZipFile, name: str, value: Any) -> Any:
    """Store a value's tables and arrays under ``name``, and return the JSON that describes it."""
    if isinstance(value, pl.Series):
        return {"series": pack(archive, name, value.to_frame())}
    if isinstance(value, pl.DataFrame):
        write = partial(value.write_parquet, compression="lz4", statistics=False)
        return {"table": put(archive, f"{name}.parquet", write)}
    if isinstance(value, np.ndarray):
        return {"array": put(archive, f"{name}.npy", lambda file: np.save(file, value, False))}
    if isinstance(value, csr_array):
        parts = (value.data, value.indices, value.indptr, value.shape)
        return {"sparse": pack(archive, name, parts)}
    if is_dataclass(value):
        parts_by_name = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": [type(value).__name__, pack(archive, name, parts_by_name)]}
    if isinstance(value, Mapping):
        return {"dict": {key: pack(archive, f"{name}/{key}", value[key]) for key in value}}
    if isinstance(value, tuple | list):
        items = [pack(archive, f"{name}/{place}", item) for place, item in enumerate(value)]
        return {"tuple" if isinstance(value, tuple) else "list": items}
    return value.item() if isinstance(value, np.generic) else value


def unpack(archive: ZipFile, described: Any, records: Mapping[str, type]) -> Any:
    """Return the value that `pack` described."""
    if not isinstance(described, dict):
        return described
    ((kind, content),) = described.items()
    match kind:
        case "table":
            return pl.read_parquet(archive.read(content))
        case "array":
            return np.load(io.BytesIO(archive.read(content)), allow_pickle=False)
        case "series":
            return unpack(archive, content, records).to_series()
        case "sparse":
            *parts, shape = unpack(archive, content, records)
            matrix = csr_array(tuple(parts), shape)
            matrix.check_format()
            return matrix
        case "record":
            return records[content[0]](**unpack(archive, content[1], records))
        case "dict":
            return {key: unpack(archive, value, records) for key, value in content.items()}
    return {"tuple": tuple, "list": list}[kind](unpack(archive, each, records) for each in content)
