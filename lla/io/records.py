"""JSON, JSON Lines and lists of dictionaries."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.cells import text_series
from lla.io.layout import EMPTY, table_from_grid
from lla.io.messages import quoted
from lla.io.names import unique_names
from lla.io.roles import TEXT_ROLES, role_of
from lla.io.table import Table

_SPACE = re.compile(r"\s*")


def read_json(text: str) -> Table:
    """Read JSON or JSON Lines. Numbers stay as they were written, like the cells of a CSV file.

    >>> read_json('{"ideas": [{"id": 1, "body": {"en": "Trees"}}]}').frame.to_dicts()
    [{'id': '1', 'body/en': 'Trees'}]
    """
    try:
        values = list(_values(text))
        if not values:
            raise LlaError(EMPTY)
        return _unwrap(values[0]) if len(values) == 1 else table_from_records(values)
    except json.JSONDecodeError as error:
        raise LlaError(
            f"The file is not valid JSON at line {error.lineno}, column {error.colno} "
            f"({error.msg}). Mend it there, or export it again."
        ) from error
    except RecursionError:
        raise LlaError("The JSON is nested too deeply. Give a list of records.") from None


def table_from_records(records: Sequence[Any]) -> Table:
    """Make a row of each record. A nested field gets a name such as `title/en`."""
    if records and all(isinstance(record, list) for record in records):
        places = range(max(map(len, records)))
        cells = [[row[i] if i < len(row) else None for row in records] for i in places]
        return table_from_grid(pl.DataFrame(text_series(str(i), cells[i]) for i in places))
    rows = [dict(_fields(r)) if isinstance(r, Mapping) else {"text": r} for r in records]
    keys = list(dict.fromkeys(key for row in rows for key in row))
    names = unique_names(text_series("", keys))
    columns = zip(keys, names, strict=True)
    return Table(pl.DataFrame([text_series(n, [row.get(k) for row in rows]) for k, n in columns]))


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


def _unwrap(value: Any) -> Table:
    """Find the rows in one JSON value, in the shapes that web services and pandas write."""
    if not isinstance(value, dict):
        return table_from_records(value if isinstance(value, list) else [value])
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return table_from_records([value["columns"], *value["data"]])
    parts = list(value.values())
    has_text = any(role_of(key) in TEXT_ROLES for key in value)
    lists = {key: part for key, part in _fields(value) if isinstance(part, list) and part}
    records = {key: part for key, part in lists.items() if isinstance(part[0], dict)}
    if not records and len(lists) == len(parts) and len(set(map(len, parts))) == 1:
        return table_from_records(
            [dict(zip(value, r, strict=True)) for r in zip(*parts, strict=True)]
        )
    if not records and parts and all(isinstance(part, dict) for part in parts):
        if not has_text:
            return table_from_records([{"id": key} | part for key, part in value.items()])
        index = dict.fromkeys(row for part in parts for row in part)
        return table_from_records([{k: part.get(i) for k, part in value.items()} for i in index])
    is_record = any(role_of(key) in TEXT_ROLES and isinstance(value[key], str) for key in value)
    if found := records or ({} if is_record else lists):
        key = max(found, key=lambda key: len(found[key]))
        table = table_from_records(found[key])
        table.notes.append(f"Read the list {quoted(key)} of the JSON file.")
        return table
    if has_text:
        return table_from_records([value])
    return table_from_records([{"id": key, "text": part} for key, part in value.items()])
