"""The rows that have a user's numbers, in an order that the input's order cannot change."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.errors import LlaError
from lla.io import as_numbers
from lla.io.messages import counted, quoted
from lla.io.names import match_column
from lla.text.ragged import Ints, distinct
from lla.text.vectors import Floats

# Squares of larger numbers overflow.
_LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Sample:
    """Some ``rows`` in hash order, with their ``rounds`` and much-alike ``groups`` from 0."""

    rows: Ints
    rounds: Ints
    groups: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray) -> "Sample":
        """Return a part, numbered afresh."""
        rounds, groups = (distinct(each[chosen])[1] for each in (self.rounds, self.groups))
        return Sample(self.rows[chosen], rounds, groups)


def sample_of(analysis: Analysis, values: Floats) -> Sample:
    """Return the rows whose value is not NaN, and that are not set aside."""
    parsed = analysis.crowd.parsed
    rows = np.flatnonzero(parsed.active & ~np.isnan(values))
    keys = {
        "group": parsed.speaker[parsed.alike[rows]],
        "text": analysis.ideas["text"].gather(rows),
        "round": row_rounds(analysis)[rows],
        "value": values[rows],
    }
    table = pl.DataFrame(keys).with_columns(row=rows).sort(*keys)
    rounds, groups = (distinct(table[name].to_numpy())[1] for name in ("round", "group"))
    return Sample(table["row"].to_numpy(), rounds, groups)


def row_rounds(analysis: Analysis) -> Ints:
    """Return each row's round. Without ``within``, all are in round 0."""
    return np.zeros(len(analysis.ideas), np.int32) if analysis.rounds is None else analysis.rounds


def read_numbers(analysis: Analysis, given: Any, option: str) -> dict[str, Floats]:
    """Read a column, several, or one value a row. Empty cells and set-aside rows give NaN.

    >>> import lla
    >>> read_numbers(lla.analyze(["Trees", "Buses", "n/a"]), ["yes", None, "?"], "judged")
    {'judged': array([ 1., nan, nan])}
    """
    left_out = analysis.ideas["set_aside"].is_not_null().arg_true()
    numbers = {
        cells.name: as_numbers(cells.clone().scatter(left_out, None)).to_numpy()
        for cells in _columns(analysis, given, option)
    }
    for name, values in numbers.items():
        if (np.abs(values) > _LARGEST).any():
            raise LlaError(
                f"A number in {quoted(name)} is too large to add up. Correct or empty it."
            )
    return numbers


def _columns(analysis: Analysis, given: Any, option: str) -> list[pl.Series]:
    size = len(analysis.ideas)
    expected = f"Give a column's name, or one number or None for each of the {size:,} rows."
    if isinstance(given, str):
        return [analysis.column(given)]
    is_table = isinstance(given, Mapping) or getattr(given, "ndim", 1) != 1
    if is_table or isinstance(given, set | bytes | pl.DataFrame) or not isinstance(given, Iterable):
        raise LlaError(f"{option} is a {type(given).__name__}. {expected}")
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf" and len(given) == size:
        return [pl.Series(option, given.astype(float))]
    cells = given.tolist() if hasattr(given, "tolist") else list(given)
    names = [*analysis.options.columns, *analysis.ideas.columns]
    all_text = cells and all(isinstance(cell, str) for cell in cells)
    if all_text and (len(cells) != size or match_column(names, cells[0])):
        return [analysis.column(name) for name in cells]
    if len(cells) != size:
        raise LlaError(f"{option} has {counted(len(cells), 'value')}. {expected}")
    try:
        if not any(isinstance(cell, str) for cell in cells):
            return [pl.Series(option, np.array(cells, float).reshape(size))]
    except (TypeError, ValueError):
        pass  # As text, pandas' NA reads as empty, and anything else gets an error that names it.
    return [pl.Series(option, [None if cell is None else str(cell) for cell in cells], pl.String)]
