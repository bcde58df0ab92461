"""The one table that every analysis starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.columns import choose_text, join_text
from lla.io.filters import join_tables, set_aside, withdrawn_rows
from lla.io.ids import choose_ids, repeated, with_own_ids
from lla.io.read import read_tables, stack
from lla.io.table import Hints, Table, find_column, has_text, match_column
from lla.messages import about, listed


@dataclass(frozen=True)
class Dataset:
    """Ideas as they were read: one row each, in input order, none dropped.

    `ids` are unique text. `texts` are "" where blank. `columns` holds every input column but the
    ids and a lone text column named "text". `set_aside` is the reason to leave a row out, or null.
    `paths` are the files that were read, and `notes` say what was guessed. `restored` are the ids
    whose withdrawal the user took back.
    """

    ids: pl.Series
    texts: pl.Series
    columns: pl.DataFrame
    set_aside: pl.Series
    text_columns: tuple[str, ...]
    id_column: str | None
    paths: tuple[Path, ...]
    notes: tuple[str, ...]
    restored: tuple[str, ...] = ()


def read_dataset(
    source: Any,
    *,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    sheet: str | int | None = None,
    where: Any = None,
    exclude_ids: Any = (),
    restore_ids: Any = (),
    withdrawn: Sequence[str] = (),
    author: str | None = None,
    join: Any = (),
    on: str | None = None,
    text_optional: bool = False,
    encoding: str | None = None,
    date_order: str | None = None,
    whole: bool = True,
    public: bool = False,
) -> Dataset:
    """Read ideas from files, a folder, a frame or a list of texts. See docs/input.md.

    `text`, `id` and `sheet` are guessed unless given. `where` and `exclude_ids` set
    rows aside, and `date_order` says how `where` reads dates. `join` adds other tables by the key
    `on`. With `text_optional`, a table without text gives blank texts instead of an error.
    `withdrawn` are the ids that an earlier analysis withdrew, and `author` is never the id column.
    A source that is not the `whole` input may have all its rows set aside. One that is to be
    `public` raises a question if a column says that some people did not agree to that.

    >>> table = {"Idea ID": [7, 8], "Title": ["Trees", "Buses"], "Votes": [12, 3]}
    >>> dataset = read_dataset(table, where="votes>=10")
    >>> dataset.ids.to_list(), dataset.texts.to_list(), dataset.set_aside.to_list()
    (['7', '8'], ['Trees', 'Buses'], [None, 'filtered out'])
    """
    wanted = [] if text is None else [text] if isinstance(text, str | int) else list(text)
    named = tuple(str(name) for name in (*wanted, id) if name is not None)
    tables = _with_rows(read_tables(source, Hints(sheet, encoding, named, ideas=True)))
    id_column, ids, mended = _identify(tables, id, author)
    numbered = id is None and id_column is None
    ideas = Table(stack(tables), paths=tuple(path for table in tables for path in table.paths))
    ideas.questions = {name: each for table in tables for name, each in table.questions.items()}
    own_width = ideas.frame.width
    join_tables(ideas, ids, id_column, join, on, guessed_numbers=numbered)

    texts, text_columns, start = [], [], 0
    for table in tables:
        with about(table.name):
            rows = ideas.frame.slice(start, table.frame.height)
            parts = _text_parts(table, ideas.frame.columns[own_width:], wanted, text_optional)
        texts.append(join_text(rows, parts))
        text_columns += [name for part in parts for name in part if name not in text_columns]
        start += rows.height
    all_texts = pl.concat(texts).rechunk()
    if not text_optional and not has_text(all_texts):
        raise LlaError(
            f"There is no text in {listed(text_columns)}. Choose a column with --text / text=."
        )

    excluded, restored = withdrawn_rows(
        ideas, ids, id_column, exclude_ids, restore_ids, withdrawn, guessed_numbers=numbered
    )
    reasons = set_aside(ideas, excluded, where, date_order, whole, public)
    shown = [id_column] if id_column and not mended else []
    shown += text_columns if [name.lower() for name in text_columns] == ["text"] else []
    return Dataset(
        ids=ids.rechunk(),
        texts=all_texts,
        columns=ideas.frame.drop(set(shown)),
        set_aside=reasons,
        text_columns=tuple(text_columns),
        id_column=id_column,
        paths=ideas.paths,
        notes=(*_notes(tables), *ideas.notes),
        restored=restored,
    )


def _with_rows(tables: list[Table]) -> list[Table]:
    if not any(table.frame.height for table in tables):
        with about(", ".join(str(path) for table in tables for path in table.paths)):
            raise LlaError("There are no rows to read. Give at least one idea.")
    return tables


def _identify(
    tables: list[Table], wanted: str | None, author: str | None
) -> tuple[str | None, pl.Series, bool]:
    """Return the id column, the ids, and whether any was blank or repeated in its file.

    Ids that collide across files gain the file's name.
    """
    chosen, mended = [], False
    for table in tables:
        with about(table.name):
            name, given = choose_ids(table.frame, wanted, table.notes, author)
            own = with_own_ids(table.frame, given, table.notes) if name and not wanted else given
        chosen.append((name, own))
        mended |= own is not given
    names = {name for name, _ in chosen}
    ids = pl.concat([own for _, own in chosen], rechunk=True)
    if len(tables) > 1 and (None in names or repeated(ids)):
        pairs = zip(tables, chosen, strict=True)
        ids = pl.concat([f"{table.name}:" + own for table, (_, own) in pairs]).alias("id")
        for table in tables:
            table.notes.append("Each id starts with its file's name, to keep the ids apart.")
    return names.pop() if len(names) == 1 else None, ids, mended


def _text_parts(
    table: Table, joined: list[str], wanted: list[str], optional: bool
) -> list[list[str]]:
    names = table.frame.columns
    if not table.frame.height:
        table.notes.append("There are no rows.")
        return []
    if wanted:
        codes = {question: name for name, question in table.questions.items()}
        found = [
            match_column(names + joined, name)
            or codes.get(name)
            or find_column(names + joined, name)
            for name in wanted
        ]
        return [[name] for name in dict.fromkeys(found)]
    return choose_text(table, optional=optional)


def _notes(tables: list[Table]) -> list[str]:
    """Say once what holds for every file, and name the file otherwise."""
    notes = [
        note if all(note in other.notes for other in tables) else f"{table.name}: {note}"
        for table in tables
        for note in table.notes
    ]
    return list(dict.fromkeys(notes))
