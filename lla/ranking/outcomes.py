"""Read a user's numbers about the ideas, and the outcome that `evaluate` tests against."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.arrays import Floats
from lla.errors import LlaError
from lla.io.table import match_column
from lla.io.values import as_numbers
from lla.messages import counted, quoted
from lla.ranking.rounds import RoundRanks, Sample, rank_in_rounds, sample_of

# Squares of larger numbers overflow.
_LARGEST = 1e100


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
        check_magnitude(values, name)
    return numbers


def check_magnitude(values: Floats, name: str) -> None:
    """Refuse numbers that no statistic can be computed from."""
    if (np.abs(values) > _LARGEST).any():
        raise LlaError(f"A number in {quoted(name)} is too large to add up. Correct or empty it.")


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


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each row's outcome, and the ``sample`` that it compares, with its ``ranks`` there.

    A yes/no outcome has the values 1 and 0, and ``chosen`` counts the sample's 1s.
    """

    name: str
    values: Floats
    sample: Sample
    ranks: RoundRanks
    chosen: int | None
    remarks: tuple[str, ...]


def read_outcome(analysis: Analysis, given: Any) -> Outcome:
    """Read a column, or one value a row. Of two values, the higher is yes."""
    columns = read_numbers(analysis, given, "outcome")
    if len(columns) > 1:
        raise LlaError(f"outcome names {len(columns)} columns. Evaluate one at a time.")
    ((name, values),) = columns.items()
    active, remarks = analysis.corpus.active, []
    levels, empty = np.unique(values[~np.isnan(values)]), int(np.isnan(values[active]).sum())
    if levels.tolist() == [1] and empty:
        values, levels = np.nan_to_num(values), np.array([0, 1])
        remarks.append(
            f"Only the chosen ideas are marked, so {counted(empty, 'empty cell')} mean no."
        )
    elif empty:
        remarks.append(f"Left out for an empty outcome: {counted(empty, 'idea')}.")
    if len(levels) < 2:
        found = f"is {levels[0]:g} for every idea" if len(levels) else "is empty"
        raise LlaError(f"The outcome {quoted(name)} {found}. Choose a column that varies.")
    if len(levels) == 2 and levels.tolist() != [0, 1]:
        values = (values - levels[0]) / (levels[1] - levels[0])
        remarks.append(f"The outcome has two values: {levels[1]:g} is yes and {levels[0]:g} is no.")
    if len(levels) > 2 and levels[0] < 0:
        remarks.append(f"In the total, each outcome counts from the lowest, {levels[0]:g}.")
    known = sample_of(analysis, values)
    sample = known.take(rank_in_rounds(values[known.rows], known.rounds).varied)
    remarks += _round_remarks(analysis, name, known, sample)
    if analysis.learning is not None:
        remarks.append(
            "The rank is learned. For a fair test, a judged idea is ranked here without its own "
            "judgement, and so not quite as in the list of ideas."
        )
    chosen = int(values[sample.rows].sum()) if len(levels) == 2 else None
    ranked = rank_in_rounds(values[sample.rows], sample.rounds)
    return Outcome(name, values, sample, ranked, chosen, tuple(remarks))


def _round_remarks(analysis: Analysis, name: str, known: Sample, sample: Sample) -> list[str]:
    if (within := analysis.options.within) is None:
        return []
    if len(sample) == 0:
        raise LlaError(
            f"The outcome {quoted(name)} never varies inside a round of {quoted(within)}. "
            "Choose another outcome, or leave out --within / within=."
        )
    rounds = counted(int(sample.rounds.max()) + 1, "round")
    remarks = [f"Ideas are compared only inside their round: {rounds} of {quoted(within)}."]
    if flat := len(known) - len(sample):
        remarks.append(f"Left out, as their round has only one outcome: {counted(flat, 'idea')}.")
    return remarks
