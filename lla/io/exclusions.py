"""The rows to leave out, each with its reason."""

import codecs
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text, text_series
from lla.io.conditions import apply_where
from lla.io.files import read_file
from lla.io.frames import to_list
from lla.io.headers import known_names
from lla.io.ids import as_ids, id_candidates
from lla.io.messages import about, counted, listed, quoted
from lla.io.names import name_words
from lla.io.sources import TABLE_NAME, read_table
from lla.io.table import Table

EXCLUDED = "excluded"
REJECTED = "rejected by moderator"
FILTERED = "filtered out"

# A moderation column's name, and the cells that mark a rejection. A plain "status" or "state" of
# "rejected" is not here: it says that an idea was not adopted, which is an outcome to study.
MODERATION = {
    "moderated": r"^(-1(\.0)?|rejected)$",
    "moderation": "^(rejected|spam|hidden)$",
    "moderation status": "^(rejected|spam|hidden)$",
    "hidden at": r"\d",
}


def set_aside(
    ideas: Table, ids: pl.Series, where: Any, exclude_ids: Any, date_order: str | None
) -> pl.Series:
    """Return why each row is left out, or null, and add the findings to the table's notes."""
    kept, named = apply_where(ideas.frame, () if where is None else where, date_order)
    rejected = pl.repeat(False, len(ids), eager=True)
    for column in ideas.frame:
        marks = MODERATION.get(" ".join(name_words(column.name)))
        if marks and not any(name_words(name) == name_words(column.name) for name in named):
            marked = as_text(column).str.strip_chars().str.contains(f"(?i){marks}").fill_null(False)
            rejected |= marked
            if marked.any():
                ideas.notes.append(
                    f"Left out {counted(int(marked.sum()), 'row')} that a moderator rejected. "
                    f"A --where / where= on column {quoted(column.name)} replaces this rule."
                )
    unwanted = _read_ids(exclude_ids, ideas, ids)
    excluded = ids.is_in(unwanted.implode()) if len(unwanted) else pl.lit(False)
    if len(unwanted) and len(unknown := unwanted.filter(~unwanted.is_in(ids.implode()))):
        ideas.notes.append(f"No idea has these ids to exclude: {listed(unknown.to_list())}.")
    reasons = pl.select(
        set_aside=pl.when(excluded)
        .then(pl.lit(EXCLUDED))
        .when(rejected)
        .then(pl.lit(REJECTED))
        .when(~kept)
        .then(pl.lit(FILTERED))
    ).to_series()
    if not reasons.has_nulls():
        raise LlaError(
            f"Every row is left out ({', '.join(reasons.unique().sort())}). "
            "Change --where / where= or --exclude-ids / exclude_ids=."
        )
    return reasons


def _read_ids(given: Any, ideas: Table, known: pl.Series) -> pl.Series:
    """Return the ids that were given, and those in any files among them."""
    if given is None:
        given = []
    values: list[Any] = []
    items: list[Any] = [given] if isinstance(given, str | int | os.PathLike) else to_list(given)
    is_lone = len(items) == 1
    for item in items:
        if isinstance(item, os.PathLike) or (is_lone and _names_a_file(item, known)):
            values += _ids_in_file(Path(item), known)
            ideas.paths += (Path(item),)
        else:
            values.append(item)
    if not values:
        return known.clear()
    entries = text_series("id", values).drop_nulls()
    # "4,17" is two ids, unless an idea has that very id.
    is_id = entries.str.strip_chars().is_in(known.implode())
    ids = pl.concat([entries.filter(is_id), entries.filter(~is_id).str.split(",").explode()])
    return as_ids(ids).drop_nulls().unique(maintain_order=True)


def _names_a_file(item: Any, known: pl.Series) -> bool:
    if not isinstance(item, str) or item in known:
        return False
    # A mistyped name must get an error, or the ideas that it lists would reach the report.
    # The ids of documents are such names too.
    looks_so = TABLE_NAME.fullmatch(item) and not any(id in known for id in item.split(","))
    return bool(looks_so) or os.path.isfile(item)  # noqa: PTH113 (any text is safe here)


def _ids_in_file(path: Path, known: pl.Series) -> Sequence[str | None]:
    """Read a table with an id column, or a bare list with lines or commas between the ids."""
    with about(str(path)):
        if not read_file(path).removeprefix(codecs.BOM_UTF8).strip():
            return []
    frame = read_table(path)
    if names := id_candidates(frame.columns):
        return as_ids(frame[names[0]]).to_list()
    if frame.width > 1 and known_names(frame.columns):
        raise LlaError(f"{path}: No column holds the ids to exclude. Give one the name 'id'.")
    # A bare list has no header, so its first line may be among the names.
    cells = [name for name in frame.columns if name in known]
    cells += [cell for column in frame for cell in as_ids(column).drop_nulls()]
    return cells
