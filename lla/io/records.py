"""Tables from records: JSON, JSON Lines, and the frames, dicts and lists that are in memory."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.columns import INHERITED, TEXT_ROLES, Role, choose_table, role_of
from lla.io.files import SLOT_BYTES, check_grid
from lla.io.headers import EMPTY, table_from_grid
from lla.io.table import Hints, Table, as_text, text_series, unique_names
from lla.messages import reason

# The name of a list that is the whole file.
TOP_LEVEL = "top level"
# More lists than this are one for each person or place, and no menu to choose from.
MOST_LISTS = 200

_SPACE = re.compile(r"\s*")


def read_json(text: str, hints: Hints) -> Table:
    """Read JSON or JSON Lines. Numbers stay as they were written, like the cells of a CSV file.

    >>> read_json('{"ideas": [{"id": 1, "body": {"en": "Trees"}}]}', Hints()).frame.to_dicts()
    [{'id': '1', 'body/en': 'Trees'}]
    """
    try:
        values = list(_values(text))
        if not values:
            raise LlaError(EMPTY)
        lists = _unwrap(values[0]) if len(values) == 1 else {TOP_LEVEL: values}
        _check_lists(len(lists))
        tables: dict[str, Table] = {}
        for name, records in lists.items():
            tables |= (
                _with_nested(name, records) if hints.ideas else {name: _table_from_records(records)}
            )
        return choose_table(tables, hints, nested=tables.keys() - lists.keys())
    except json.JSONDecodeError as error:
        raise LlaError(
            f"The file is not valid JSON at line {error.lineno}, column {error.colno} "
            f"({error.msg}). Mend it there, or export it again."
        ) from error
    except RecursionError:
        raise LlaError("The JSON is nested too deeply. Give a list of records.") from None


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
        return _table_from_records(values).frame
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


def _table_from_records(records: Sequence[Any]) -> Table:
    """Make a row of each record. A nested field gets a name such as `title/en`."""
    if records and all(isinstance(record, list) for record in records):
        places = range(max(map(len, records)))
        _check_size(len(records), len(places), sum(map(len, records)))
        cells = [[row[i] if i < len(row) else None for row in records] for i in places]
        return table_from_grid(pl.DataFrame(text_series(str(i), cells[i]) for i in places))
    rows = [dict(_fields(r)) if isinstance(r, Mapping) else {"text": r} for r in records]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    _check_size(len(rows), len(keys), sum(map(len, rows)))
    names = unique_names(text_series("", keys))
    columns = zip(keys, names, strict=True)
    return Table(pl.DataFrame([text_series(n, [row.get(k) for row in rows]) for k, n in columns]))


def _check_size(rows: int, columns: int, values: int) -> None:
    check_grid(rows, columns, values * SLOT_BYTES, "Give every record the same fields.")


def _check_lists(count: int) -> None:
    if count > MOST_LISTS:
        raise LlaError(
            f"The JSON holds more than the limit of {MOST_LISTS} lists. Give one list of records."
        )


def _values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(
        parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
    )
    end = 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield value


def _fields(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _fields(value, f"{prefix}{key}/")
        else:
            yield f"{prefix}{key}", value


def _with_nested(name: str, records: list[Any], around: Table | None = None) -> dict[str, Table]:
    """Return a list as a table, and one more table for each field that holds lists.

    `around` has a row for each record, with the fields of the record that it is nested in.
    """
    if around is None:
        table = _table_from_records(records)
    else:
        field = name.rpartition("/")[2]
        table = _table_from_records([r if isinstance(r, dict) else {field: r} for r in records])
        own = table.frame.columns
        table.frame = around.frame.select(pl.exclude(own)).hstack(table.frame)
    items: dict[str, list[Any]] = {}
    rows: dict[str, list[int]] = {}
    for row, record in enumerate(records):
        for key, value in _fields(record) if isinstance(record, dict) else ():
            if isinstance(value, list) and value:
                inner = list(_flattened(value))
                items.setdefault(key, []).extend(inner)
                rows.setdefault(key, []).extend([row] * len(inner))
    tables = {name: table}
    outer = table.frame.drop(items, strict=False)
    outer = outer.rename(lambda n: INHERITED + n)
    nested = sum(map(len, items.values()))
    _check_size(nested, outer.width, nested + outer.height * outer.width)
    for key, inner in items.items():
        # A body may come as a list of its paragraphs.
        if inner and (isinstance(inner[0], dict) or role_of(key) is not Role.BODY):
            path = key if name == TOP_LEVEL else f"{name}/{key}"
            tables |= _with_nested(path, inner, Table(outer[rows[key]] if outer.width else outer))
            _check_lists(len(tables))
    return tables


def _flattened(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flattened(value) if isinstance(value, list) else [value]


def _unwrap(value: Any) -> dict[str, list[Any]]:
    """Find the lists of rows in one JSON value, in the shapes that services and pandas write."""
    if not isinstance(value, dict):
        return {TOP_LEVEL: value if isinstance(value, list) else [value]}
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return {TOP_LEVEL: [value["columns"], *value["data"]]}
    parts = list(value.values())
    if parts and all(map(_is_idea, parts)):
        return {TOP_LEVEL: _keyed(value)}
    has_text = any(role_of(key) in TEXT_ROLES for key in value)
    lists = {key: part for key, part in _fields(value) if isinstance(part, list) and part}
    lists |= {
        key: _keyed(part)
        for key, part in value.items()
        if isinstance(part, dict) and len(part) > 1 and all(map(_is_idea, part.values()))
    }
    has_records = any(isinstance(part[0], dict) for part in lists.values())
    if not has_records and lists.keys() == value.keys() and len(set(map(len, parts))) == 1:
        return {TOP_LEVEL: [dict(zip(value, r, strict=True)) for r in zip(*parts, strict=True)]}
    if not has_records and parts and all(isinstance(part, dict) for part in parts):
        if not has_text:
            return {TOP_LEVEL: _keyed(value)}
        index = dict.fromkeys(row for part in parts for row in part)
        _check_size(len(index), len(parts), sum(map(len, parts)))
        return {TOP_LEVEL: [{k: part.get(i) for k, part in value.items()} for i in index]}
    if has_records or (lists and not _is_idea(value)) or any(map(_is_text_name, lists)):
        return lists
    if has_text:
        return {TOP_LEVEL: [value]}
    return {TOP_LEVEL: [{"id": key, "text": part} for key, part in value.items()]}


def _is_text_name(key: str) -> bool:
    return role_of(key) in (Role.IDEA, Role.REMARK)


def _is_idea(value: Any) -> bool:
    """Tell whether a value is one record with a text."""
    return isinstance(value, dict) and any(
        isinstance(part, str) and role_of(key) in TEXT_ROLES for key, part in value.items()
    )


def _keyed(records: dict[str, Any]) -> list[Any]:
    return [{"id": key} | record for key, record in records.items()]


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
