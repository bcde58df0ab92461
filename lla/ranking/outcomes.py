"""Read an outcome, and find the ideas that it can compare."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lla.analysis import Analysis
from lla.errors import LlaError
from lla.io.messages import counted, quoted
from lla.ranking.places import Places, places_of
from lla.ranking.sample import Sample, read_numbers, sample_of
from lla.text.vectors import Floats


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each row's outcome, and the ``sample`` that it compares, with its ``places`` there.

    A yes/no outcome has the values 1 and 0, and ``chosen`` counts the sample's 1s.
    """

    name: str
    values: Floats
    sample: Sample
    places: Places
    chosen: int | None
    remarks: tuple[str, ...]


def read_outcome(analysis: Analysis, given: Any) -> Outcome:
    """Read a column, or one value a row. Of two values, the higher is yes."""
    columns = read_numbers(analysis, given, "outcome")
    if len(columns) > 1:
        raise LlaError(f"outcome names {len(columns)} columns. Evaluate one at a time.")
    ((name, values),) = columns.items()
    active, remarks = analysis.crowd.leader >= 0, []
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
    sample = known.take(places_of(values[known.rows], known.rounds).varied)
    remarks += _round_remarks(analysis, name, known, sample)
    if analysis.learning is not None:
        remarks.append(
            "The rank is learned. For a fair test, a judged idea is ranked here without its own "
            "judgement, and so not quite as in the list of ideas."
        )
    chosen = int(values[sample.rows].sum()) if len(levels) == 2 else None
    places = places_of(values[sample.rows], sample.rounds)
    return Outcome(name, values, sample, places, chosen, tuple(remarks))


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
