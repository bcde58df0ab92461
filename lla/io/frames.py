"""Tables and texts that are already in memory."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text, text_series
from lla.io.messages import reason
from lla.io.names import unique_names
from lla.io.records import table_from_records


def to_frame(source: Any) -> pl.DataFrame:
    """Return a frame, a column, a dictionary of columns, records or texts as a polars frame.

    >>> to_frame(["More trees", None]).to_dict(as_series=False)
    {'text': ['More trees', None]}
    """
    try:
        if isinstance(source, pl.LazyFrame):
            source = source.collect()
        elif isinstance(source, Mapping):
            source = _from_mapping(source)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise LlaError(
            f"The table cannot be built ({reason(error)}). Check its columns."
        ) from error
    if isinstance(source, pl.Series):
        source = source.to_frame("text")
    if isinstance(source, pl.DataFrame):
        frame = with_usable_names(source)
        # Python objects cannot be saved.
        return frame.with_columns(as_text(each) for each in frame if each.dtype == pl.Object)
    if hasattr(source, "iloc") and hasattr(source, "index"):
        return _from_pandas(source.to_frame("text") if source.ndim == 1 else source)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        return with_usable_names(pl.DataFrame(source))
    values = to_list(source)
    if any(isinstance(value, Mapping) for value in values[:1]):
        return table_from_records(values).frame
    if any(issubclass(kind, list | tuple | Mapping) for kind in set(map(type, values))):
        raise LlaError("Each idea must be one string. Join its parts, or pass a frame.")
    return text_series("text", values).to_frame()


def to_list(source: Any) -> list[Any]:
    """Return the items of an array, a series or any other iterable as Python values."""
    if not isinstance(source, Iterable) or isinstance(source, bytes | bytearray):
        raise LlaError(
            f"Cannot read a value of type {type(source).__name__}. "
            "Pass a path, a polars or pandas frame, or a list."
        )
    if isinstance(source, set | frozenset):
        return sorted(source, key=str)
    values = source.tolist() if hasattr(source, "tolist") else list(source)
    if hasattr(source, "isna"):
        return [None if gap else value for value, gap in zip(values, source.isna(), strict=True)]
    return values if isinstance(values, list) else [values]


def with_usable_names(frame: pl.DataFrame) -> pl.DataFrame:
    """Return a frame in which every column can be named in an option."""
    renamed = frame.clone()
    renamed.columns = unique_names(frame.columns)
    return renamed


def _from_mapping(source: Mapping[Any, Any]) -> pl.DataFrame:
    if all(isinstance(value, str | None) for value in source.values()):
        ids, texts = text_series("id", list(source)), text_series("text", list(source.values()))
        return pl.DataFrame([ids, texts])
    columns = zip(unique_names(source), source.values(), strict=True)
    return pl.DataFrame([_from_values(name, to_list(values)) for name, values in columns])


def _from_pandas(frame: Any) -> pl.DataFrame:
    # An index with a name is data, such as the ids. One without is only a position.
    if levels := [n for n in frame.index.names if n is not None and n not in frame.columns]:
        frame = frame.reset_index(levels)
    names = unique_names(frame.columns)
    return pl.DataFrame([_from_pandas_column(n, frame.iloc[:, i]) for i, n in enumerate(names)])


def _from_pandas_column(name: str, column: Any) -> pl.Series:
    """Convert one column. Polars' own conversion needs pyarrow for text and nullable types."""
    if zone := getattr(column.dtype, "tz", None):
        naive = _from_pandas_column(name, column.dt.tz_convert(None))
        known = getattr(zone, "key", "UTC")
        return naive.dt.replace_time_zone("UTC").dt.convert_time_zone(known)
    if hasattr(column.dtype, "isnative") and column.dtype.kind != "O":
        values = column.to_numpy()
        if values.dtype.kind in "mM":
            values = values.astype(f"{values.dtype.kind}8[us]")
        if values.dtype.kind != "c":
            return pl.Series(name, values, nan_to_null=True)
    return _from_values(name, to_list(column))


def _from_values(name: str, values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int, float}:
        return pl.Series(name, values, dtype=pl.Float64, strict=False)
    try:
        if len(kinds) == 1 and (series := pl.Series(name, values)).dtype != pl.Object:
            return series
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return text_series(name, values)
