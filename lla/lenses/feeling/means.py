"""The mean polarity of themes, groups and periods, and whether they differ."""

import numpy as np
import polars as pl

from lla.analysis.uncertainty import LEVEL
from lla.graph.grouping import group_sizes
from lla.lenses.grouping.groups import corrected
from lla.lenses.significance import ratio, student_p, student_reach
from lla.lenses.voices import Voices, settled
from lla.text.ragged import Ints
from lla.text.vectors import Floats

TONES = ("positive", "neutral", "negative")
# Polarities are far from normal, and the mean of fewer ideas than this is too.
_LEAST_TESTED = 5


def mean_table(voices: Voices, tones: pl.DataFrame, cell: Ints, size: int) -> pl.DataFrame:
    """Return each cell's mean polarity with its interval, its share of each tone, and its test.

    A row whose ``cell`` is -1 counts only among the others that a cell is set against.
    """

    def total(values: Floats | float) -> Floats:
        return settled(np.bincount(cell + 1, voices.weight * values, size + 1))

    def share(held: pl.Series) -> Floats:
        rows = np.bincount(cell + 1, held.cast(pl.Float64).to_numpy(), size + 1)
        return ratio(rows[1:], group_sizes(cell, size))

    polarity = tones["polarity"].to_numpy()
    n, sums, squares = total(1), total(polarity), total(polarity**2)
    mean, reach, t, p_values = (part[1:] for part in welch(n, sums, squares))
    table = {
        "ideas": group_sizes(cell, size),
        "polarity": mean,
        "low": np.maximum(mean - reach, -1),
        "high": np.minimum(mean + reach, 1),
        **{name: share(tones["tone"] == name) for name in TONES},
        "p_value": corrected(p_values[None])[0],
    }
    side = pl.when(pl.Series(t > 0)).then(pl.lit("warmer")).otherwise(pl.lit("colder"))
    finding = pl.when(pl.col("p_value") < LEVEL).then(side)
    return pl.DataFrame(table).fill_nan(None).with_columns(finding=finding)


def welch(n: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each cell's mean, its 95% reach, and Welch's t and p-value against all the rest.

    No variance is taken to be below the pooled one: a few ideas that all score 0 are not certain
    to average 0.

    >>> mean, _, t, _ = welch(np.array([9.0, 9.0]), np.array([9.0, 0.0]), np.array([17.0, 8.0]))
    >>> mean.tolist(), t.round(2).tolist()
    ([1.0, 0.0], [2.12, -2.12])
    """
    n, sums, squares = (np.array([own, own.sum() - own]) for own in (n, sums, squares))
    mean = ratio(sums, n)
    spread = np.maximum(squares - np.nan_to_num(mean) * sums, 0)
    pooled = ratio(spread[0].sum(), np.maximum(n[0] - 1, 0).sum())
    # The floor lets two groups differ that each agree perfectly.
    error = ratio(np.maximum(np.fmax(ratio(spread, n - 1), pooled), 1e-12), n)
    freedom = error.sum(axis=0) ** 2 / ratio(error**2, n - 1).sum(axis=0)
    t = (mean[0] - mean[1]) / np.sqrt(error.sum(axis=0))
    p_values = np.where(n.min(axis=0) >= _LEAST_TESTED, student_p(t, freedom), np.nan)
    return mean[0], student_reach(np.floor(n[0]) - 1) * np.sqrt(error[0]), t, p_values
