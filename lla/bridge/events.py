"""The list of events: names, descriptions and expected shares."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lla.errors import LlaError
from lla.io import as_numbers, read_table
from lla.io.cells import as_text, text_series
from lla.io.messages import listed, quoted
from lla.io.names import match_column
from lla.text.vectors import Floats

_NAME = ("event", "events", "name", "event name", "title", "topic", "label")
_DESCRIPTION = ("description", "descriptions", "definition", "text", "keywords", "words")
_SHARE = ("share", "expected share", "expected", "prior")


@dataclass(frozen=True, eq=False)
class Events:
    """Events in the user's order. ``shares`` is NaN where no share of the ideas is expected."""

    names: list[str]
    descriptions: list[str]
    shares: Floats
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.names)


def name_key(name: object) -> str:
    """Return what two spellings of one name have in common.

    >>> name_key(" Crude  OIL")
    'crude oil'
    """
    return " ".join(str(name).casefold().split())


def find_event(names: Sequence[str], wanted: object) -> int:
    """Return the position of the event that a user means."""
    keys = [name_key(name) for name in names]
    if name_key(wanted) not in keys:
        raise LlaError(f"There is no event {quoted(wanted)}. Choose from {listed(names, 30)}.")
    return keys.index(name_key(wanted))


def first_column(table: pl.DataFrame, wanted: Sequence[str]) -> str | None:
    """Return the column that has the earliest of some usual names."""
    return next(filter(None, (match_column(table.columns, name) for name in wanted)), None)


def named_events(names: Sequence[str]) -> Events:
    """Return events that have nothing but a name."""
    return Events(list(names), [""] * len(names), np.full(len(names), np.nan))


def read_events(source: Any) -> Events:
    """Read events from a file, a frame, a list of names, or a dict from name to description.

    >>> events = read_events({"Floods": "rain", "Buses": {"description": "fares", "share": "20%"}})
    >>> events.descriptions, events.shares.tolist()
    (['rain', 'fares'], [nan, 0.2])
    """
    table = _table(source)
    if table.is_empty():
        raise LlaError("The list of events is empty. Add events, or give none to use the themes.")
    share, description = first_column(table, _SHARE), first_column(table, _DESCRIPTION)
    name = first_column(table, _NAME)
    unusual = name is None and description is None and table.columns[0] != "column_1"
    spare = (each for each in table.columns if each not in (name, description, share))
    name, description = name or next(spare, None), description or next(spare, None)
    if name is None:
        raise LlaError("The events have no names. Add a column 'event'.")
    names = _checked_names(as_text(table[name]).fill_null("").to_list())
    bare = named_events(names)
    return Events(
        names,
        as_text(table[description]).fill_null("").to_list() if description else bare.descriptions,
        _checked_shares(names, as_numbers(table[share]).to_numpy()) if share else bare.shares,
        (f"The events' first line, {quoted(name)}, was read as a header.",) if unusual else (),
    )


def _table(source: Any) -> pl.DataFrame:
    if isinstance(source, set | frozenset):
        source = sorted(source, key=str)
    if isinstance(source, list | tuple) and not any(isinstance(e, Mapping) for e in source):
        pairs = [e if isinstance(e, list | tuple) and len(e) == 2 else (e, "") for e in source]
        return _from_pairs(pairs)
    if isinstance(source, Mapping):
        if all(isinstance(source.get(column), list) for column in ("event", "description")):
            return read_table(source)
        return _from_pairs(list(source.items()))
    if isinstance(source, pl.Series):
        return source.to_frame("event")
    readable = hasattr(source, "columns") or hasattr(source, "read")
    if readable or isinstance(source, str | os.PathLike | list):
        return read_table(source)
    raise LlaError(
        f"Cannot read events from a value of type {type(source).__name__}. "
        'Pass a file, a frame, or a dict such as {"Floods": "rivers and drains"}.'
    )


def _from_pairs(pairs: Sequence[Sequence[Any]]) -> pl.DataFrame:
    details = [each if isinstance(each, Mapping) else {"description": each} for _, each in pairs]
    for (name, _), detail in zip(pairs, details, strict=True):
        if extra := sorted(set(map(str, detail)) - {"description", "share"}):
            raise LlaError(
                f"Event {quoted(name)} has the key {listed(extra)}. Use 'description' and 'share'."
            )
    columns = {
        "event": [name for name, _ in pairs],
        "description": [_prose(detail.get("description")) for detail in details],
        "share": [detail.get("share") for detail in details],
    }
    return pl.DataFrame([text_series(name, cells) for name, cells in columns.items()])


def _prose(description: Any) -> Any:
    if isinstance(description, Iterable) and not isinstance(description, str):
        return ", ".join(sorted(map(str, description)))
    return description


def _checked_names(names: list[str]) -> list[str]:
    keys = [name_key(name) for name in names]
    if "" in keys:
        raise LlaError(f"Event number {keys.index('') + 1} has an empty name. Name or remove it.")
    key, uses = Counter(keys).most_common(1)[0]
    if uses > 1:
        name = quoted(names[keys.index(key)])
        raise LlaError(f"The event name {name} is repeated. Rename one, or merge the descriptions.")
    return names


def _checked_shares(names: list[str], shares: Floats) -> Floats:
    for event in np.flatnonzero((shares < 0) | (shares > 1))[:1]:
        raise LlaError(
            f"Event {quoted(names[event])} has the share {shares[event]:g}. "
            "Give a number from 0 to 1, or a percentage such as 20%."
        )
    return shares
