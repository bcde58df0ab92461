"""Adding the columns of other tables to the ideas."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.guessing import ask, column_choice, take_or_ask
from lla.io.ids import (
    among,
    as_ids,
    as_typed,
    check_row_numbers,
    check_texts,
    is_key_name,
    key_column,
    match_ids,
    referring_columns,
    repeated,
    skeletons,
    unknown_ids,
)
from lla.io.messages import about, counted, listed, quoted
from lla.io.names import find_column, match_column, name_words, unique_names
from lla.io.sources import read_tables, stack
from lla.io.table import Hints, Table


def join_tables(
    ideas: Table,
    ids: pl.Series,
    id_column: str | None,
    sources: Any,
    on: str | None,
    *,
    guessed_numbers: bool,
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
            left, right = _keys(ideas.frame.columns, side, id_column, on)
            if on is None and not left:
                _check_key(ideas.frame.columns, side, right, ids)
            keys = as_ids(ideas.frame[left]) if left and left != id_column else ids
            side = side.with_columns(match_ids(side[right], keys))
            if guessed_numbers and not left:
                check_row_numbers(ideas.frame, ids, side[right])
            if id_column is None and not left:
                _check_rows(ideas.frame, ids, side, right)
            added, findings = _look_up(keys, side, right)
        stem = label.partition(".")[0].replace("Joined table", "joined")
        names = ideas.frame.columns
        names += [f"{stem}_{name}" if name in names else name for name in added.columns]
        added.columns = unique_names(names)[ideas.frame.width :]
        ideas.frame = ideas.frame.hstack(added)
        ideas.notes += [f"{label}: {note}" for note in tables[0].notes + findings]
        ideas.paths += tuple(path for table in tables for path in table.paths)


def _keys(
    ours: list[str], side: pl.DataFrame, id_column: str | None, on: str | None
) -> tuple[str | None, str]:
    """Return the key column on each side. None stands for the ideas' ids."""
    left = match_column(ours, on) if on else None
    right = match_column(side.columns, on) if on else None
    if on and not left:
        right = find_column(side.columns, on)
    right = right or key_column(side, id_column)
    # Every table that we write calls the ids "id". Any other name means our column of that name.
    if right and not left and name_words(right) != ["id"]:
        left = same if (same := match_column(ours, right)) != id_column else None
    if right is None:
        shared = [name for name in side.columns if match_column(ours, name)]
        keys = [name for name in shared if is_key_name(name)]
        choices = (column_choice(side[name]) for name in shared or side.columns)
        right = take_or_ask(keys, lambda: ask("No column is plainly the key.", "on", choices))
        left = left or match_column(ours, right)
    return left, right


def _check_key(ours: list[str], side: pl.DataFrame, key: str, ids: pl.Series) -> None:
    """Ask, if the key may number the table's own rows while another column names the ideas."""
    if rivals := [n for n in referring_columns(side, key, ids) if not match_column(ours, n)]:
        choices = [column_choice(side[name]) for name in (*rivals, key)]
        raise ask("Several columns could name the ideas.", "on", choices)


def _check_rows(ideas: pl.DataFrame, ids: pl.Series, side: pl.DataFrame, key: str) -> None:
    """Refuse row numbers from another order of the rows, where the table's texts show it."""
    if match_column(side.columns, "text"):
        for column in ideas.select(pl.col(pl.String)):
            check_texts(side, side[key], ids, column)


def _look_up(keys: pl.Series, side: pl.DataFrame, key: str) -> tuple[pl.DataFrame, list[str]]:
    """Return the side table's row for each key, and sentences on what did not match."""
    keyless = side.filter(pl.col(key).is_null())
    blanks = sum(any(row) for row in keyless.select(map(as_typed, keyless)).iter_rows())
    side = side.drop_nulls(key)
    if repeated(side[key]):
        side = side.unique(maintain_order=True)
    if repeats := repeated(side[key]):
        raise LlaError(
            f"Column {quoted(key)} repeats {listed(repeats)}, so an idea would match several "
            "rows. Keep one row for each, or name another key with --on / on=."
        )
    matched = keys.is_in(side[key].implode()).fill_null(False)
    strangers, lone = side[key].filter(~among(side[key], keys)), keys.filter(~matched).drop_nulls()
    if len(near := strangers.filter(among(skeletons(strangers), skeletons(lone)))):
        raise LlaError(f"{unknown_ids(near, lone)} Write column {quoted(key)} as the ideas do.")
    if not matched.any():
        raise LlaError(
            f"Nothing in column {quoted(key)} ({listed(side[key].head(3).to_list())}) matches the "
            f"ideas ({listed(keys.head(3).to_list())}). Name the shared column with --on / on=."
        )
    findings = [f"Joined on {quoted(key)} to {counted(int(matched.sum()), 'idea')}."]
    if blanks:
        findings.append(f"Not joined, as {quoted(key)} is blank: {counted(blanks, 'row')}.")
    for finding, unmatched in (
        ("No row for", lone.unique(maintain_order=True)),
        ("No idea for", strangers),
    ):
        if len(unmatched):
            findings.append(
                f"{finding} {counted(len(unmatched), 'id')}: {listed(unmatched.to_list())}."
            )
    return keys.to_frame(key).join(side, key, "left", maintain_order="left").drop(key), findings
