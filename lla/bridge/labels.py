"""What the user knows already: the events of some rows."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis import Analysis
from lla.bridge.events import find_event, first_column, name_key
from lla.errors import LlaError
from lla.io import find_column, read_table
from lla.io.cells import as_text, is_blank, text_series
from lla.io.frames import to_list
from lla.io.ids import check_texts, match_ids
from lla.io.messages import about, counted, listed
from lla.io.names import match_column
from lla.text.ragged import Flags

# A blank cell is unlabelled, so a file needs a word for "I read it, and no event applies".
NO_EVENT = ("none", "-")
LABEL_COLUMNS = ("events", "event", "labels", "label", "known", "topics", "topic")
_FILE = re.compile(r"\.[A-Za-z]{2,7}$")
_LISTS = pl.List(pl.String)


@dataclass(frozen=True, eq=False)
class Labels:
    """``given`` marks the labelled rows, and ``held`` has a 1 for each of their events."""

    given: Flags
    held: csr_array


def read_known(analysis: Analysis, known: Any) -> pl.Series:
    """Return each row's list of names, or null if it is unlabelled.

    ``known`` is a column's name, a value for each row, a dict by id, or a table with ids.
    """
    ids = analysis.ideas["id"]
    if known is None:
        return pl.Series(dtype=_LISTS).clear(len(ids))
    if isinstance(known, str):
        columns = (list(analysis.options.columns), analysis.ideas.columns)
        if any(match_column(each, known) for each in columns) or not _FILE.search(known):
            return as_lists(analysis.column(known))
    if isinstance(known, Mapping):
        table = pl.DataFrame({"id": text_series("id", list(known))})
        return _by_id(ids, table.with_columns(events=as_lists(list(known.values()))))
    if isinstance(known, str | os.PathLike | pl.DataFrame) or hasattr(known, "iterrows"):
        table = read_table(known)
        lines = labelled_table(table)
        lines = lines.with_columns(id=match_ids(lines["id"], ids))
        check_texts(table, lines["id"], ids, analysis.ideas["text"])
        return _by_id(ids, lines)
    cells = as_lists(known)
    if len(cells) != len(ids):
        raise LlaError(
            f"known has {counted(len(cells), 'value')} for {counted(len(ids), 'row')}. "
            "Give one for each row, with None where a row is not labelled."
        )
    return cells


def labelled_table(table: pl.DataFrame) -> pl.DataFrame:
    """Return the ``id`` and the list of ``events`` in each line of a table."""
    name = first_column(table, LABEL_COLUMNS) or find_column(table.columns, "events")
    ids = as_text(table[find_column(table.columns, "id")])
    return pl.DataFrame({"id": ids, "events": as_lists(table[name])})


def as_lists(cells: Any) -> pl.Series:
    """Return lists of names. Text is split at ``|``, and a blank is null.

    >>> as_lists([["a"], "a|b", [], " ", None]).to_list()
    [['a'], ['a', 'b'], [], None, None]
    """
    if not isinstance(cells, pl.Series) or cells.dtype == pl.Object:
        return pl.Series([_names(cell) for cell in to_list(cells)], dtype=_LISTS)
    if isinstance(cells.dtype, pl.List) and not cells.dtype.inner.is_nested():
        return cells.cast(_LISTS)
    text = pl.lit(as_text(cells))
    return pl.select(pl.when(~is_blank(text)).then(text.str.split("|"))).to_series()


def names_in(cells: pl.Series) -> list[str]:
    """Return the distinct event names in some lists, in alphabetical order."""
    spellings = sorted(cells.explode().drop_nulls().str.strip_chars().unique())
    names = {name_key(name): name for name in reversed(spellings)}
    return [names[key] for key in sorted(names) if key not in ("", *NO_EVENT)]


def mark_labels(cells: pl.Series, names: Sequence[str], active: Flags) -> Labels:
    """Look up the names. A row that is not active counts as unlabelled."""
    given = cells.is_not_null().to_numpy() & active
    lines = cells.to_frame("name").with_row_index("row").filter(given).explode("name").drop_nulls()
    place = dict.fromkeys(("", *NO_EVENT), -1) | {name_key(n): j for j, n in enumerate(names)}
    with about("In the known labels"):
        events = {
            name: place[name_key(name)] if name_key(name) in place else find_event(names, name)
            for name in sorted(lines["name"].unique())
        }
    event = pl.col("name").replace_strict(events, default=-1, return_dtype=pl.Int32)
    lines = lines.select("row", event=event).filter(pl.col("event") >= 0).unique()
    cell = (lines["row"].to_numpy(), lines["event"].to_numpy())
    return Labels(given, csr_array((np.ones(len(lines)), cell), (len(cells), len(names))))


def _names(cell: Any) -> list[str] | None:
    if cell is None or (isinstance(cell, float) and np.isnan(cell)):
        return None
    if np.isscalar(cell):
        return str(cell).split("|") if str(cell).strip() else None
    return [str(name) for name in to_list(cell) if name is not None]


def _by_id(ids: pl.Series, table: pl.DataFrame) -> pl.Series:
    table = table.filter(pl.col("events").is_not_null())
    if len(strangers := table.filter(~pl.col("id").is_in(ids.implode()).fill_null(False))):
        raise LlaError(
            f"The known labels are for idea {listed(strangers['id'].to_list())}, which the "
            "analysis lacks. Use the ids of this analysis."
        )
    merged = table.explode("events", empty_as_null=True).group_by("id").agg("events")
    return ids.to_frame("id").join(merged, "id", "left", maintain_order="left")["events"]
