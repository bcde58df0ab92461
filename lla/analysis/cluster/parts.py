"""Values that stay on the workers: map over them, add them up, and move rows between them."""

import io
import operator
from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import partial, reduce
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl
import pyarrow
from dask.delayed import Delayed
from dask.sizeof import sizeof

from lla.game.blocks import Block, Blocks, Other

# So many results are combined at once, so that no task ever holds them all.
_FAN_IN = 6
_BLOB = pd.ArrowDtype(pyarrow.large_binary())


def each(function: Callable[..., Any], *columns: Sequence[Any]) -> list[Delayed]:
    """Apply a function to each part. It travels once, however much it carries with it."""
    # Unlike scattered data, a task can be run again after its worker has died.
    shipped = dask.delayed(_same)(_Parcel(function))
    return [dask.delayed(_Parcel.call)(shipped, *parts) for parts in zip(*columns, strict=True)]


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
    meta = _blobs(pl.DataFrame({"to": [0]})).iloc[:0]
    spread = dd.from_delayed(each(_blobs, frames), meta=meta, verify_meta=False)
    moved = spread.set_index("to", divisions=list(range(count + 1))).persist()
    return each(_unblob, moved.to_delayed())


def as_dask_frame(frames: Sequence[Delayed], like: pl.DataFrame) -> dd.DataFrame:
    """Return polars frames as the partitions of a Dask frame."""
    convert = partial(pl.DataFrame.to_pandas, use_pyarrow_extension_array=True)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(each(convert, frames), meta=convert(like.clear()), verify_meta=False)


class SpreadBlocks(Blocks[Block]):
    """The game's blocks on the workers. Each part is a local `Blocks`."""

    def __init__(self, parts: Sequence[Delayed]) -> None:
        self.parts = keep(parts)

    def map(self, function: Callable[[Block], Other]) -> "SpreadBlocks[Other]":
        return SpreadBlocks(each(operator.methodcaller("map", function), self.parts))

    def sum(self, function: Callable[[Block], Any]) -> Any:
        return combine(each(operator.methodcaller("sum", function), self.parts), operator.add)


@sizeof.register(Blocks)
def _bytes_held(value: Any) -> int:
    """Tell Dask what the blocks weigh, so that it moves them to disk before memory runs out."""
    if isinstance(value, Blocks) or is_dataclass(value):
        return _bytes_held(list(vars(value).values()))
    return sum(map(_bytes_held, value)) if isinstance(value, list | tuple) else sizeof(value)


sizeof.register((pl.DataFrame, pl.Series), lambda table: table.estimated_size())


class _Parcel:
    """Hides a function from Dask, which would search all that it carries for further tasks."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def call(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def _same(parcel: _Parcel) -> _Parcel:
    return parcel


def _blobs(frame: pl.DataFrame) -> pd.DataFrame:
    """Pack each new part's rows as one cell, so that their types never pass through pandas."""
    groups = frame.partition_by("to", as_dict=True, include_key=False)
    blobs = [rows.write_ipc(None, compression="lz4").getvalue() for rows in groups.values()]
    targets = pd.Series([to for (to,) in groups], dtype="int64")
    return pd.DataFrame({"to": targets, "rows": pd.Series(blobs, dtype=_BLOB)})


def _unblob(blobs: pd.DataFrame) -> pl.DataFrame | None:
    frames = [pl.read_ipc(io.BytesIO(blob)) for blob in blobs["rows"]]
    return pl.concat(frames).sort("row") if frames else None
