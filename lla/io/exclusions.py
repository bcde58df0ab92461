"""The rows to leave out, each with its reason."""

import codecs
import os
import re
from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text, text_series
from lla.io.conditions import apply_where
from lla.io.files import read_file
from lla.io.frames import to_list
from lla.io.ids import (
    among,
    as_typed,
    check_row_numbers,
    key_column,
    match_ids,
    referring_columns,
    unknown_ids,
)
from lla.io.messages import about, counted, listed, quoted
from lla.io.names import match_column, name_words
from lla.io.roles import IDS, PERSONS, Role, role_of
from lla.io.sources import TABLE_NAME, read_table
from lla.io.table import Table

EXCLUDED = "excluded"
REJECTED = "rejected by moderator"
RETIRED = "retired by author"
TEST = "test or spam"
FILTERED = "filtered out"
# What the reader calls the columns of a file that has no header.
_OUR_NAME = re.compile(r"text|column_\d+")
# A column that answers, row by row, whether the idea is to go.
_DECISION = re.compile(r"(?i)withdr|exclu|remov|delet|hide|keep|publish|consent|retir|zurück|lösch")
_NO = r"(?i)^(no?|false|0|nein|non|nee|nej)$"

# A platform's column, the cells that mark a row as no idea, and the reason. A "status" or "state"
# of "rejected" is not here: it says that an idea was not adopted, which is an outcome to study.
MODERATION = {
    "moderated": (r"^(-1(\.0)?|rejected)$", REJECTED),
    "moderation": ("^(rejected|spam|hidden)$", REJECTED),
    "moderation status": ("^(rejected|spam|hidden)$", REJECTED),
    "hidden at": (r"\d", REJECTED),
    "retired at": (r"\d", RETIRED),
    "withdrawn at": (r"\d", RETIRED),
    "status": (
        "^(survey (preview|test)|(survey preview |imported )?spam|offline .*preview)$",
        TEST,
    ),
}
# An export of numeric values gives Qualtrics' status as a sum: 1 preview, 2 test and 8 spam.
_QUALTRICS_CODES = "|^(1|2|8|9|12|17)$"


def set_aside(ideas: Table, excluded: pl.Series, where: Any, date_order: str | None) -> pl.Series:
    """Return why each row is left out, or null, and add the findings to the table's notes."""
    kept, named = apply_where(ideas.frame, () if where is None else where, date_order)
    causes = [(excluded, EXCLUDED)]
    is_qualtrics = {"ResponseId", "StartDate"} <= set(ideas.frame.columns)
    for column in ideas.frame:
        key = " ".join(name_words(column.name.removeprefix("node/")))
        if key not in MODERATION or any(name_words(n) == name_words(column.name) for n in named):
            continue
        marks, why = MODERATION[key]
        marks += _QUALTRICS_CODES if is_qualtrics and why == TEST else ""
        marked = as_text(column).str.strip_chars().str.contains(f"(?i){marks}").fill_null(False)
        if marked.any():
            causes.append((marked, why))
            ideas.notes.append(
                f"Left out {counted(int(marked.sum()), 'row')} as {why}. "
                f"A --where / where= on column {quoted(column.name)} replaces this rule."
            )
    causes.append((~kept, FILTERED))
    first = pl.coalesce(pl.when(rows).then(pl.lit(why)) for rows, why in causes)
    reasons = pl.select(set_aside=first).to_series()
    if not reasons.has_nulls():
        raise LlaError(
            f"Every row is left out ({', '.join(reasons.unique().sort())}). "
            "Change --where / where= or --exclude-ids / exclude_ids=."
        )
    return reasons


def withdrawn_rows(
    ideas: Table,
    ids: pl.Series,
    id_column: str | None,
    exclude_ids: Any,
    restore_ids: Any,
    earlier: Sequence[str],
    *,
    guessed_numbers: bool,
) -> tuple[pl.Series, tuple[str, ...]]:
    """Return which rows are withdrawn, and the ids of the withdrawals that are taken back.

    A row is withdrawn if it is named, or if it is marked so in a table that lla wrote. `earlier`
    are the ids that a previous analysis withdrew. They may be named though their rows are gone.
    """
    marked = pl.repeat(False, len(ids), eager=True)
    if "set_aside" in ideas.frame.columns:
        marked = as_typed(ideas.frame["set_aside"]).eq_missing(EXCLUDED)
    stored = pl.Series(earlier, dtype=pl.String)
    known = pl.concat([ids, stored.alias(ids.name)])
    named = _read_ids(exclude_ids, ideas, known, id_column)
    if guessed_numbers:
        check_row_numbers(ideas.frame, ids, named)
    if len(named) and len(unknown := named.filter(~among(named, known))):
        raise LlaError(
            f"{unknown_ids(unknown, ids)} Correct --exclude-ids / exclude_ids=, with commas "
            "between the ids, or name their column with --id / id=."
        )
    withdrawn = pl.concat([ids.filter(marked), stored.alias(ids.name)])
    restored = _read_ids(restore_ids, ideas, withdrawn, id_column)
    if len(unknown := restored.filter(~among(restored, withdrawn))):
        raise LlaError(
            f"No withdrawn idea has the id {listed(unknown.to_list())}. Withdrawn are: "
            f"{listed(withdrawn.unique(maintain_order=True).to_list(), 20) or 'none'}. "
            "Correct --restore-ids / restore_ids=, or add --previous / previous=."
        )
    if len(both := named.filter(among(named, restored))):
        raise LlaError(
            f"Idea {listed(both.to_list())} is both excluded and restored. Name it only once."
        )
    if marked.any():
        marked &= ~among(ids, restored)
    return (marked | among(ids, named) if len(named) else marked), tuple(restored)


def _read_ids(given: Any, ideas: Table, known: pl.Series, id_column: str | None) -> pl.Series:
    """Return the ids that were given, and those in any files among them."""
    given = [] if given is None else given
    items = [given] if isinstance(given, str | Real | os.PathLike) else to_list(given)
    if not items:
        return known.clear()
    typed = text_series("id", [item for item in items if not isinstance(item, os.PathLike)])
    entries = match_ids(typed, known).drop_nulls()
    strangers = entries.filter(~among(entries, known))
    files = [entry for entry in strangers if _names_a_file(entry, known)]
    parts = [_split(entries.filter(~entries.is_in(files)), known)]
    for path in (*(item for item in items if isinstance(item, os.PathLike)), *files):
        parts.append(_ids_in_file(Path(path), ideas.frame, known, id_column).alias("id"))
        ideas.paths += (Path(path),)
    return pl.concat(parts).drop_nulls().unique(maintain_order=True)


def _split(entries: pl.Series, known: pl.Series) -> pl.Series:
    """Read "4,17" as two ids, unless an idea has that very id."""
    entries = match_ids(entries, known).drop_nulls()
    whole = among(entries, known)
    parts = [part for entry in entries.filter(~whole) for part in entry.split(",")]
    return pl.concat([entries.filter(whole), match_ids(text_series(entries.name, parts), known)])


def _names_a_file(entry: str, known: pl.Series) -> bool:
    # A mistyped name gets an error about the file. The ids of documents are such names too.
    looks_so = TABLE_NAME.fullmatch(entry) and not any(id in known for id in entry.split(","))
    return bool(looks_so) or os.path.isfile(entry)  # noqa: PTH113 (any text is safe here)


def _ids_in_file(path: Path, ideas: pl.DataFrame, known: pl.Series, ours: str | None) -> pl.Series:
    """Read a table with an id column, or a bare list: one id a line, or one line of ids."""
    with about(str(path)):
        if not read_file(path).removeprefix(codecs.BOM_UTF8).strip():
            return known.clear()
    frame = read_table(path)
    with about(str(path)):
        if name := key_column(frame, ours):
            _check_heading(name, ideas, ours)
            _check_other_columns(frame, name, ideas, known)
            return match_ids(frame[name], known)
        lines = [
            [cell for cell in row if cell] for row in frame.select(map(as_typed, frame)).rows()
        ]
        # A bare list has no header, so its first line may be among the names.
        lines.insert(0, [name for name in frame.columns if not _OUR_NAME.fullmatch(name)])
        lines = [_split(text_series("id", line), known).drop_nulls().to_list() for line in lines]
        lines = [line for line in lines if line]
        # Where every id has a digit, a first line without one is a heading.
        if (
            len(lines) > 1
            and known.str.contains(r"\d").all()
            and not re.search(r"\d", str(lines[0]))
        ):
            for heading in lines.pop(0):
                _check_heading(heading, ideas, ours)
        if len(lines) > 1 and min(map(len, lines)) > 1:
            raise LlaError(
                "No column is named for the ids. Give theirs the name 'id', or list one id a line."
            )
        return text_series("id", [id for line in lines for id in line])


def _check_heading(name: str, ideas: pl.DataFrame, ours: str | None) -> None:
    """Refuse a list whose heading says that it holds something else than the ideas' ids."""
    same, words = match_column(ideas.columns, name), name_words(name)
    if same is not None and words != ["id"]:
        # Without an id column, `check_row_numbers` compares the values themselves.
        is_other = same != ours and (ours is not None or role_of(name) is Role.DETAIL)
    elif words in (["row"], ["row", "number"], ["line"]):
        is_other = ours is not None
    else:
        is_other = bool(words) and words[-1] in IDS and not set(words).isdisjoint(PERSONS)
    if is_other:
        raise LlaError(
            f"The list is headed {quoted(name)}, but the ideas' ids are "
            f"{f'in column {quoted(ours)}' if ours else 'the row numbers'}. "
            "List those under the heading 'id', or choose other ids with --id / id=."
        )


def _check_other_columns(
    table: pl.DataFrame, key: str, ideas: pl.DataFrame, known: pl.Series
) -> None:
    """Refuse a table in which a column of its own may say which ideas are meant."""
    own = table.select(n for n in table.columns if n == key or not match_column(ideas.columns, n))
    if rivals := referring_columns(own, key, known):
        raise LlaError(f"The columns {listed([key, *rivals])} could each hold the ids. Keep one.")
    for column in own.drop(key):
        if _DECISION.search(column.name) and as_typed(column).str.contains(_NO).any():
            raise LlaError(
                f"Column {quoted(column.name)} says no for some rows, but every listed idea would "
                "be taken. Keep only the rows that you mean, and delete that column."
            )
