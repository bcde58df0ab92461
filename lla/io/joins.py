"""Adding the columns of other tables to the ideas."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.ids import as_ids, id_candidates, repeated
from lla.io.messages import about, counted, listed, quoted
from lla.io.names import find_column, match_column, unique_names
from lla.io.sources import read_tables, stack
from lla.io.table import Hints, Table


def join_tables(
    ideas: Table, ids: pl.Series, id_column: str | None, sources: Any, on: str | None
) -> None:
    """Add each source's columns to `ideas`, whose rows and their order stay as they are.

    `on` names the key. Where only one of the two tables has that column, the other uses its ids.
    """
    if not isinstance(sources, list | tuple):
        sources = [] if sources is None else [sources]
    if on is not None and not sources:
        raise LlaError("--on / on= names the key of a join. Add the table with --join / join=.")
    for source in sources:
        tables = read_tables(source, Hints(columns=(on,) if on else ()))
        label = Path(source).name if isinstance(source, str | os.PathLike) else "Joined table"
        with about(label):
            side = stack(tables)
            left, right = _keys(ideas.frame.columns, side.columns, id_column, on)
            keys = as_ids(ideas.frame[left]) if left else ids
            added, findings = _look_up(keys, side, right)
        stem = label.partition(".")[0].replace("Joined table", "joined")
        names = ideas.frame.columns
        names += [f"{stem}_{name}" if name in names else name for name in added.columns]
        added.columns = unique_names(names)[ideas.frame.width :]
        ideas.frame = ideas.frame.hstack(added)
        ideas.notes += [f"{label}: {note}" for note in tables[0].notes + findings]
        ideas.paths += tuple(path for table in tables for path in table.paths)


def _keys(
    ours: list[str], theirs: list[str], id_column: str | None, on: str | None
) -> tuple[str | None, str]:
    """Return the key column on each side. None stands for the ideas' ids."""
    left = match_column(ours, on) if on else None
    right = match_column(theirs, on or id_column or "id")
    if on and not left:
        right = find_column(theirs, on)
    right = right or next(iter(id_candidates(theirs)), None)
    if right is None:
        raise LlaError(f"No column holds the key. Give --on / on= one of {listed(theirs, 20)}.")
    return left, right


def _look_up(keys: pl.Series, side: pl.DataFrame, key: str) -> tuple[pl.DataFrame, list[str]]:
    """Return the side table's row for each key, and sentences on what did not match."""
    side = side.with_columns(as_ids(side[key])).drop_nulls(key)
    if repeated(side[key]):
        side = side.unique(maintain_order=True)
    if repeats := repeated(side[key]):
        raise LlaError(
            f"Column {quoted(key)} repeats {listed(repeats)}, so an idea would match several "
            "rows. Keep one row for each, or name another key with --on / on=."
        )
    matched = keys.is_in(side[key].implode()).fill_null(False)
    if not matched.any():
        raise LlaError(
            f"Nothing in column {quoted(key)} ({listed(side[key].head(3).to_list())}) matches the "
            f"ideas ({listed(keys.head(3).to_list())}). Name the shared column with --on / on=."
        )
    findings = [f"Joined on {quoted(key)} to {counted(int(matched.sum()), 'idea')}."]
    for finding, unmatched in (
        ("No row for", keys.filter(~matched).drop_nulls().unique(maintain_order=True)),
        ("No idea for", side[key].filter(~side[key].is_in(keys.implode()))),
    ):
        if len(unmatched):
            findings.append(
                f"{finding} {counted(len(unmatched), 'id')}: {listed(unmatched.to_list())}."
            )
    return keys.to_frame(key).join(side, key, "left", maintain_order="left").drop(key), findings
