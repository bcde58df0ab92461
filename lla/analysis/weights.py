"""Survey weights: how many people each row stands for. See docs/surveys.md.

A share is Σwy / Σw, and an interval or a test takes Kish's effective sample size (`lla.stats`).
Weights play no part in finding themes or in ranking, and a count of ideas stays a plain count.
"""

import numpy as np
import polars as pl

from lla.analysis.options import Options
from lla.arrays import Flags, Floats
from lla.errors import LlaError
from lla.io.table import as_text
from lla.io.values import as_numbers
from lla.messages import counted, quoted
from lla.stats import effective_size

# `as_numbers` would also take "yes", "45%" and "7 €", which no column of weights holds.
_NUMBER = r"^\s*[-+]?[\d.,'’\s]*\d\.?(?:[eE][-+]?\d+)?\s*$"


def read_weights(rows: pl.DataFrame, options: Options, active: Flags) -> Floats:
    """Return each row's weight, scaled to a mean of 1 over the ``active`` rows. Others weigh 0.

    >>> rows = pl.DataFrame({"id": ["a", "b", "c"], "w": ["2", "6", ""]})
    >>> read_weights(rows, Options(weight="w", columns={"w": "w"}), np.array([True, True, False]))
    array([0.5, 1.5, 0. ])
    """
    weights = active.astype(float)
    if options.weight is None:
        return weights
    ids = rows["id"].filter(active)
    cells = rows[options.columns[options.weight]].filter(active).alias(options.weight)
    if cells.dtype.is_numeric():
        _refuse(ids, cells, ~cells.cast(pl.Float64).is_finite().fill_null(False))
    else:
        _refuse(ids, cells, ~as_text(cells).str.contains(_NUMBER).fill_null(False))
    numbers = as_numbers(cells)
    _refuse(ids, cells, (numbers < 0).fill_null(True))
    if not (numbers > 0).any():
        raise LlaError(
            f"Every weight in column {quoted(cells.name)} is 0. "
            "Give --weight / weight= another column."
        )
    scaled = numbers.to_numpy() / numbers.to_numpy().max()
    # Summed in order of size, the mean does not depend on the order of the rows.
    weights[active] = scaled / np.sort(scaled).mean()
    return weights


def weight_notes(options: Options, weights: Floats, active: Flags) -> list[str]:
    """Say that the shares are weighted, and what that costs in precision."""
    if options.weight is None:
        return []
    size = float(effective_size(weights.sum(), weights @ weights))
    return [
        f"Shares are weighted by column {quoted(options.weight)}, and numbers of ideas are not. "
        f"Intervals and tests use the effective sample size: {size:,.0f} for "
        f"{counted(int(active.sum()), 'idea')}."
    ]


def _refuse(ids: pl.Series, cells: pl.Series, bad: pl.Series) -> None:
    if not bad.any():
        return
    cell, count = (as_text(cells.filter(bad))[0] or "").strip(), int(bad.sum())
    held = f"the weight {quoted(cell)}" if cell else "no weight"
    others = f" ({counted(count, 'row')} in all cannot be weighted)" * (count > 1)
    raise LlaError(
        f"The row with id {quoted(ids.filter(bad)[0])} has {held} in column {quoted(cells.name)}"
        f"{others}. Give every answer a number from 0 up, or leave the row out with --where."
    )
