"""Giving each idea an id that is unique, and the same on every run."""

from collections.abc import Sequence

import polars as pl

from lla.errors import LlaError
from lla.io.cells import as_text
from lla.io.messages import counted, listed, quoted
from lla.io.names import find_column, name_words
from lla.io.roles import IDS, PEOPLE, Role, role_of


def as_ids(series: pl.Series) -> pl.Series:
    """Return cells as ids, with null for a blank.

    Pandas writes 12 as 12.0 in a column that has gaps, and that is undone.

    >>> as_ids(pl.Series([" 007", ""])).to_list(), as_ids(pl.Series(["12.0", None])).to_list()
    (['007', None], ['12', None])
    """
    ids = as_text(series).str.strip_chars().replace("", None)
    if ids.str.ends_with(".0").all():
        ids = ids.str.replace(r"^(\d+)\.0$", "$1")
    return ids


def id_candidates(names: Sequence[str]) -> list[str]:
    """Return the names that could be those of an id column, the likeliest first.

    >>> id_candidates(["Wikisurvey ID", "Session ID", "Idea ID", "Idea Text"])
    ['Idea ID', 'Wikisurvey ID']
    """
    sure = [name for name in names if role_of(name) is Role.ID]
    foreign = {*PEOPLE, "parent", "participant", "category", "district", "group"}
    possible = [
        name
        for name in names
        if name not in sure
        and (words := name_words(name))
        and words[-1] in IDS
        and foreign.isdisjoint(words)
    ]
    return sorted(sure, key=lambda name: (name_words(name) != ["id"], name)) + possible


def choose_ids(
    frame: pl.DataFrame, wanted: str | None, notes: list[str]
) -> tuple[str | None, pl.Series]:
    """Return the id column and its ids, or None and the row numbers from 1."""
    faults = []
    for name in id_candidates(frame.columns) if wanted is None else [wanted]:
        name = find_column(frame.columns, name)
        ids = as_ids(frame[name])
        fault = _fault(ids)
        if fault is None:
            if wanted is None:
                notes.append(f"The ids are in column {quoted(name)}.")
            return name, ids.alias("id")
        if wanted is not None:
            raise LlaError(
                f"Column {quoted(name)} {fault}. Give each row an id of its own, "
                "or leave out --id / id= to use the row numbers."
            )
        if role_of(name) is Role.ID:
            faults.append(f", as column {quoted(name)} {fault}")
    notes.append(f"The ids are the row numbers{faults[0] if faults else ''}.")
    return None, pl.int_range(1, frame.height + 1, eager=True).cast(pl.String).alias("id")


def repeated(ids: pl.Series) -> list[str]:
    """Return the ids that occur more than once."""
    if ids.hash().n_unique() == len(ids):
        return []
    return ids.filter(ids.is_duplicated()).drop_nulls().unique(maintain_order=True).to_list()


def _fault(ids: pl.Series) -> str | None:
    if blanks := ids.null_count():
        first = ids.is_null().arg_true()[0] + 1
        return f"is blank in {counted(blanks, 'row')} (first in row {first})"
    if repeats := repeated(ids):
        rounded = " (a spreadsheet has rounded them)" if "E+" in repeats[0] else ""
        return f"repeats the ids {listed(repeats)}{rounded}"
    return None
