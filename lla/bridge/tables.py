"""Counts as tables: the impacts, the events with their quadrants, and the assignments."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.uncertainty import LEVEL, fisher_test, holm
from lla.bridge.counting import Counts
from lla.text.ragged import Flags, Ints
from lla.text.vectors import Floats

# By (high influence, high dependence), as in structural analysis (MICMAC).
QUADRANTS = ("autonomous", "dependent", "driver", "relay")
# B comes up with A more than chance explains.
RAISED = pl.col("significant") & (pl.col("lift").fill_null(0) > 1)
# Far finer than any interval, and coarser than the rounding of a sum.
_DIGITS = 9


def ordered_pairs(names: Sequence[str]) -> tuple[tuple[Ints, Ints], dict[str, pl.Series]]:
    """Return the cells off the diagonal, and their ``given`` and ``event`` columns."""
    given, event = np.nonzero(~np.eye(len(names), dtype=bool))
    labels = pl.Series(names, dtype=pl.String)
    return (given, event), {"given": labels.gather(given), "event": labels.gather(event)}


def impact_table(counts: Counts, names: Sequence[str], threshold: float) -> pl.DataFrame:
    """Return a row for each ordered pair, with lift = P(B | A) / P(B)."""
    cells, columns = ordered_pairs(names)
    ideas, impacts = counts.ideas, counts.impacts
    sizes = np.where(ideas > 0, ideas, np.nan)
    holders, total = counts.margin
    # These keep a NaN, and keep a rounded count inside its interval.
    low = np.minimum(counts.low.round(_DIGITS), impacts)
    high = np.maximum(counts.high.round(_DIGITS), impacts)
    p_values = independence(counts)
    matrices = {
        "probability": impacts,
        "low": low,
        "high": high,
        "lift": counts.both * total / np.outer(sizes, np.where(holders > 0, holders, np.nan)),
        "both": counts.both,
        "given_ideas": np.broadcast_to(ideas[:, None], impacts.shape),
        "event_ideas": np.broadcast_to(ideas, impacts.shape),
        "strong": impacts > threshold,
        "p_value": p_values,
        "significant": p_values < LEVEL,
    }
    return pl.DataFrame(columns | {k: each[cells] for k, each in matrices.items()}).fill_nan(None)


def independence(counts: Counts) -> Floats:
    """Test each pair once, on the table that its counts are worth, with Holm's correction."""
    ideas = counts.ideas
    holders, total = counts.margin
    tested = (ideas[:, None] > 0) & (ideas[:, None] < total) & (holders > 0) & (holders < total)
    np.fill_diagonal(tested, False)
    first, second = np.nonzero(tested if counts.directed else np.triu(tested))
    worth = np.minimum(counts.worth, counts.worth.T)[first, second].round(_DIGITS)
    table = counts.both[first, second], ideas[first], holders[second], total[second]
    p_values = np.full(counts.both.shape, np.nan)
    p_values[first, second] = holm(fisher_test(*(worth * each for each in table)))
    return p_values if counts.directed else np.fmin(p_values, p_values.T)


def event_table(counts: Counts, names: Sequence[str], impacts: pl.DataFrame) -> pl.DataFrame:
    """Return P(A), and each event's impacts summed by row and by column.

    ``outgoing`` and ``incoming`` sum P(B | A). ``influence`` and ``dependence`` sum
    P(B | A) − P(B) over the raised pairs alone, so that size by itself earns nothing.
    """
    cells, _ = ordered_pairs(names)
    share = counts.ideas / max(counts.total, 1)
    plain, excess = np.zeros((2, *counts.both.shape))
    plain[cells] = np.nan_to_num(counts.impacts[cells])
    excess[cells] = np.where(impacts.select(RAISED).to_series(), (plain - counts.usual)[cells], 0)
    present = counts.ideas > 0
    influence, dependence = excess.sum(axis=1), excess.sum(axis=0)
    quadrant = 2 * _above_mean(influence, present) + _above_mean(dependence, present)
    measures = pl.DataFrame(
        {
            "probability": share,
            "outgoing": plain.sum(axis=1),
            "incoming": plain.sum(axis=0),
            "influence": influence,
            "dependence": dependence,
            "quadrant": pl.Series(QUADRANTS).gather(quadrant),
        }
    )
    return pl.DataFrame({"event": pl.Series(names, dtype=pl.String), "ideas": counts.ideas}).hstack(
        measures.select(pl.when(pl.Series(present)).then(pl.all()).name.keep())
    )


def assignment_table(
    scores: csr_array, ids: pl.Series, names: Sequence[str], known: Flags
) -> pl.DataFrame:
    """Return a row for each idea and event, in the ideas' order and with the best event first."""
    cells = scores.tocoo()
    table = pl.DataFrame({"row": cells.row, "column": cells.col, "score": cells.data})
    table = table.filter(pl.col("score") > 0).sort("row", -pl.col("score"), "column")
    return pl.DataFrame(
        {
            "id": ids.gather(table["row"]),
            "event": pl.Series(names, dtype=pl.String).gather(table["column"]),
            "score": table["score"],
            "known": known[table["row"].to_numpy()],
        }
    )


def _above_mean(values: Floats, present: Flags) -> Flags:
    mean = values.sum() / max(present.sum(), 1)
    return (values > 0) & (values.round(_DIGITS) >= mean.round(_DIGITS))
