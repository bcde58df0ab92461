"""A jury's marks: read from columns, a table or a file, and summed over the criteria.

Every form becomes one long table of ``id``, ``judge``, ``criterion``, ``weight`` and ``mark``.
A null mark says that the judge has seen the idea and left it blank.
"""

import os
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.log import MARKS
from lla.analysis.options import as_list
from lla.errors import LlaError
from lla.io.ids import among, check_texts, key_column, named_ids, unknown_ids
from lla.io.read import TABLE_NAME, read_side_tables
from lla.io.table import as_typed, find_column, match_column
from lla.io.values import as_numbers
from lla.messages import about, listed, quoted
from lla.ranking.outcomes import check_magnitude, read_numbers

_KEY = ("id", "judge", "criterion")
COLUMNS = pl.Schema({name: MARKS[name] for name in (*_KEY, "weight", "mark")})


def read_marks(analysis: Analysis, judged: Any, criteria: Any = None) -> pl.DataFrame:
    """Return the long table of any form of ``judged``, or with None that of the kept marks.

    >>> import lla
    >>> table = pl.DataFrame({"id": [2, 1], "judge": "ann", "mark": ["yes", "no"]})
    >>> read_marks(lla.analyze(["Trees", "Buses"]), table)["id", "mark"].rows()
    [('1', 0.0), ('2', 1.0)]
    """
    weights = check_criteria(criteria)
    several = isinstance(judged, list | tuple) and judged
    sources = judged if several and is_table(analysis, judged[0]) else [judged]
    if judged is None:
        marks = analysis.log.marks.filter(analysis.marks["usable"])
    elif is_table(analysis, sources[0]):
        marks = _unique(pl.concat(_from_table(analysis, each, weights) for each in sources))
    else:
        marks = _from_columns(analysis, judged)
    return _weighted(marks.select(*COLUMNS), weights)


def read_pairs(analysis: Analysis, source: Any, what: str) -> pl.DataFrame:
    """Return the ``id`` and ``judge`` of a table, or of a mapping from judges to their ids."""
    if isinstance(source, Mapping):
        rows = [(str(id), str(judge)) for judge, ids in source.items() for id in as_list(ids)]
        source = pl.DataFrame(rows, {"id": pl.String, "judge": pl.String}, orient="row")
    if source is None or (isinstance(source, pl.DataFrame) and source.is_empty()):
        return COLUMNS.to_frame()["id", "judge"]
    with about(what):
        frame = read_frame(source, "judge", "mark")
        judges = as_typed(frame[find_column(frame.columns, "judge")])
        return _check_named(pl.DataFrame({"id": ids_in(analysis, frame), "judge": judges}))


def overall_marks(marks: pl.DataFrame) -> pl.DataFrame:
    """Return one ``mark`` for each ``id`` and ``judge``: the weighted mean over the criteria.

    A blank criterion lies as far from its mean, in standard deviations, as the filled ones do.

    >>> rows = [("1", "ann", "cost", 1, 2), ("1", "ann", "impact", 3, 6)]
    >>> overall_marks(pl.DataFrame(rows, COLUMNS, orient="row")).rows()
    [('1', 'ann', 5.0)]
    """
    marks = marks.drop_nulls("mark").filter(pl.col("weight") > 0)
    if marks["criterion"].n_unique() < 2:
        return marks["id", "judge", "mark"]
    criterion = marks["criterion"].fill_null("").rank("dense").to_numpy() - 1
    pairs = marks["id", "judge"].unique().sort("id", "judge")
    pair = marks.select(pl.struct("id", "judge").rank("dense")).to_series().to_numpy() - 1
    grid, weights = (
        np.full((len(pairs), criterion.max() + 1), np.nan),
        np.zeros(criterion.max() + 1),
    )
    grid[pair, criterion], weights[criterion] = marks["mark"], marks["weight"]
    mean, spread = np.nanmean(grid, axis=0), np.nanstd(grid, axis=0)
    standing = np.nanmean((grid - mean) / np.where(spread > 0, spread, 1), axis=1, keepdims=True)
    guess = (mean + spread * standing).clip(np.nanmin(grid, axis=0), np.nanmax(grid, axis=0))
    filled = np.where(np.isnan(grid), guess, grid)
    return pairs.with_columns(mark=np.average(filled, axis=1, weights=weights).round(9))


def check_criteria(criteria: Any) -> dict[str, float]:
    """Read a mapping, or names with or without weights, as in ``impact=2,cost``."""
    if criteria is None:
        return {}
    if isinstance(criteria, str):
        criteria = criteria.split(",")
    if isinstance(criteria, list | tuple):
        entries = [str(entry).partition("=") for entry in criteria]
        numbers = as_numbers(
            pl.Series("criteria", [w if sign else "1" for _, sign, w in entries], pl.String)
        )
        criteria = {entry[0].strip(): w for entry, w in zip(entries, numbers, strict=True)}
    weights = list(criteria.values()) if isinstance(criteria, Mapping) else []
    if not all(isinstance(w, Real) and 0 <= float(w) < np.inf for w in weights) or not any(weights):
        raise LlaError(
            "criteria gives each criterion a weight of 0 or more, and one above 0, "
            "as in 'impact=2,cost=1'."
        )
    return {str(name): float(weight) for name, weight in criteria.items()}


def is_table(analysis: Analysis, given: Any) -> bool:
    """Tell a frame or a file from a column's name and from a row's mark."""
    if isinstance(given, str):
        is_column = match_column([*analysis.options.columns, *analysis.ideas.columns], given)
        return not is_column and bool(TABLE_NAME.search(given) or os.path.isfile(given))  # noqa: PTH113
    return isinstance(given, os.PathLike) or hasattr(given, "columns")


def _from_columns(analysis: Analysis, judged: Any) -> pl.DataFrame:
    columns = read_numbers(analysis, judged, "judged")
    tables = [
        pl.DataFrame({"id": analysis.ideas["id"], "judge": judge, "mark": marks}).drop_nans("mark")
        for judge, marks in columns.items()
    ]
    # An empty column is still a judge, whom a note then names.
    blanks = [
        pl.DataFrame({"id": None, "judge": judge, "mark": None}, tables[0].schema)
        for judge, table in zip(columns, tables, strict=True)
        if table.is_empty()
    ]
    marks = pl.concat([*tables, *blanks]).with_columns(criterion=None, weight=1)
    return marks.select(*COLUMNS).cast(COLUMNS)


def _from_table(analysis: Analysis, source: Any, weights: dict[str, float]) -> pl.DataFrame:
    """Read a ``mark`` column, perhaps beside ``criterion``, or a column for each criterion."""
    is_file = isinstance(source, str | os.PathLike)
    frame = read_frame(source, "judge", "mark")
    with about(Path(source).name if is_file else "The marks"):
        mark, judge, criterion, weight = (
            match_column(frame.columns, name) for name in ("mark", "judge", "criterion", "weight")
        )
        if judge is None or not (mark or weights):
            raise LlaError(
                "It needs the columns 'id', 'judge' and 'mark', or in place of 'mark' those that "
                f"--criteria / criteria= names. It has {listed(frame.columns, 10)}."
            )
        ids = ids_in(analysis, frame, weights)
        keys = pl.DataFrame({"id": ids, "judge": as_typed(frame[judge])})
        named: dict[str, Any]
        if mark and (criterion or not weights):
            named = {mark: as_typed(frame[criterion]) if criterion else None}
        else:
            named = {find_column(frame.columns, name): pl.lit(name) for name in weights}
        shares = as_numbers(frame[weight]) if weight and criterion else 1.0
        tables = [
            keys.with_columns(criterion=name, weight=shares, mark=_numbers(frame[column], keys))
            for column, name in named.items()
        ]
        return _check_named(pl.concat(tables).cast(COLUMNS))


def read_frame(source: Any, *columns: str) -> pl.DataFrame:
    """Read a table whose header should hold ``id`` and the given columns."""
    return read_side_tables(source, ("id", *columns))[0].frame


def ids_in(analysis: Analysis, frame: pl.DataFrame, criteria: Iterable[str] = ()) -> pl.Series:
    """Return the ids that a table names, and refuse one that is no idea's."""
    ids = analysis.ideas["id"]
    key = key_column(frame, analysis.options.id) or find_column(frame.columns, "id")
    named = named_ids(frame, key, ids, [*analysis.options.columns, *criteria])
    if len(unknown := named.filter(~among(named, ids)).drop_nulls()):
        raise LlaError(unknown_ids(unknown.unique().sort(), ids))
    check_texts(frame, named, ids, analysis.ideas["text"])
    return named


def _numbers(cells: pl.Series, keys: pl.DataFrame) -> pl.Series:
    """Read a column of marks, and say whose it is if one cannot be read."""
    try:
        marks = as_numbers(cells)
    except LlaError:
        for row in cells.arg_unique().sort():
            id, judge = keys.row(row)
            with about(f"Row {row + 2}, by {quoted(judge)} for idea {quoted(id)}"):
                as_numbers(cells[row : row + 1])
        raise
    check_magnitude(marks.to_numpy(), cells.name)
    return marks


def _check_named(table: pl.DataFrame) -> pl.DataFrame:
    """Refuse a mark that belongs to nobody, and drop the rows that hold nothing."""
    filled = pl.col("mark").is_not_null() if "mark" in table.columns else pl.lit(True)
    for name in ("id", "judge"):
        if len(rows := table.select(pl.arg_where(filled & pl.col(name).is_null()))):
            raise LlaError(f"Row {rows.item(0, 0) + 2} has no {name}. Fill it in.")
    return table.drop_nulls(["id", "judge"])


def one_spelling(names: pl.Expr) -> pl.Expr:
    """Spell each name one way, whatever its case."""
    return names.min().over(names.str.normalize().str.to_lowercase())


def _unique(marks: pl.DataFrame) -> pl.DataFrame:
    """Spell each name one way, and count a row that was sent twice once."""
    marks = marks.with_columns(one_spelling(pl.col(name)) for name in _KEY[1:])
    marks = marks.unique().sort(pl.all(), nulls_last=True)
    if len(twice := marks.drop_nulls("mark").filter(pl.col("mark").n_unique().over(_KEY) > 1)):
        id, judge, criterion = twice[_KEY].row(0)
        raise LlaError(
            f"{quoted(judge)} gave idea {quoted(id)} both {twice['mark'][0]:g} and "
            f"{twice['mark'][1]:g}{f' for {quoted(criterion)}' if criterion else ''}. "
            "Keep one, or tell them apart in a column 'criterion'."
        )
    return marks.sort(*_KEY, "mark", nulls_last=True).unique(
        _KEY, keep="first", maintain_order=True
    )


def _weighted(marks: pl.DataFrame, weights: dict[str, float]) -> pl.DataFrame:
    """Give each criterion its one weight."""
    found = marks["criterion"].unique().sort().to_list()
    if None in found and len(found) > 1:
        raise LlaError(f"Some marks name no criterion. Give each one of {listed(found[1:])}.")
    if weights and found:
        matched = {name: name and match_column(list(weights), name) for name in found}
        if set(matched.values()) != set(weights):
            have = "name none" if None in found else f"have {listed(found)}"
            raise LlaError(f"criteria names {listed(list(weights))}, but the marks {have}.")
        given = {name: weights[str(key)] for name, key in matched.items()}
        return marks.with_columns(weight=pl.col("criterion").replace_strict(given))
    weight = pl.col("weight")
    marks = marks.with_columns(weight.fill_null(weight.max().over("criterion")).fill_null(1))
    if len(odd := marks.filter((weight < 0) | (weight.n_unique().over("criterion") > 1))):
        raise LlaError(f"Give the criterion {quoted(odd['criterion'][0])} one weight of 0 or more.")
    return marks
