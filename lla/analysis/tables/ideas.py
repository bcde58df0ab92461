"""The ``ideas`` table: scores, ranks and copy groups beside the input."""

import numpy as np
import polars as pl

from lla.analysis.options import Options
from lla.analysis.rows import IDEA_COLUMNS
from lla.text.ragged import Ints, distinct
from lla.text.vectors import Floats


def round_numbers(rounds: pl.Series) -> Ints:
    """Number the rounds from 0. Spaces around a name do not count, and blanks form one round.

    >>> round_numbers(pl.Series(["b", None, "b ", "a", ""])).tolist()
    [2, 0, 2, 1, 0]
    """
    names = rounds.cast(pl.String).str.strip_chars().fill_null("")
    return names.rank("dense").cast(pl.Int32).to_numpy() - 1


def ranks(merit: Floats, rounds: Ints | None = None) -> dict[str, pl.Series]:
    """Return ``rank``, from 1 and shared by equals, and with rounds also ``overall_rank``.

    >>> ranks(np.array([0.5, -np.inf, 0.7, 0.5]))["rank"].to_list()
    [2, 4, 1, 2]
    """
    place = pl.col("merit").rank("min", descending=True).cast(pl.Int64)
    if rounds is None:
        return pl.DataFrame({"merit": merit}).select(rank=place).to_dict()
    # A row that is set aside stays behind the last idea of every round.
    inside = pl.when(pl.col("merit").is_finite()).then(place.over("round")).otherwise(place)
    table = pl.DataFrame({"merit": merit, "round": rounds})
    return table.select(rank=inside, overall_rank=place).to_dict()


def copy_groups(ids: pl.Series, leader: Ints, rounds: Ints | None = None) -> dict[str, pl.Series]:
    """Return ``duplicate_of`` and ``copies``. A group's first member is the one with the lowest id.

    >>> groups = copy_groups(pl.Series(["10", "9", "3"]), np.array([0, 0, 2]))
    >>> groups["duplicate_of"].to_list(), groups["copies"].to_list()
    (['9', None, None], [2, 2, 1])
    """
    group = np.where(leader >= 0, leader, np.arange(len(leader)))
    if rounds is not None:
        group = distinct(rounds.astype(np.int64) * len(leader) + group)[1]
    copies = np.bincount(group)[group]
    rows, id = np.flatnonzero(copies > 1), pl.col("id")
    first = pl.repeat(None, len(ids), dtype=pl.String, eager=True)
    if len(rows) == 0:
        return {"duplicate_of": first, "copies": pl.Series(copies)}
    members = (
        pl.DataFrame({"row": rows, "id": ids.gather(rows), "group": group[rows]})
        .sort(id.str.replace_all(r"\d+", ""), id.str.len_bytes(), id)
        .with_columns(first=id.first().over("group"))
        .filter(id != pl.col("first"))
        .sort("row")
    )
    return {
        "duplicate_of": first.scatter(members["row"], members["first"]),
        "copies": pl.Series(copies),
    }


def rounds_of(rows: pl.DataFrame, options: Options) -> Ints | None:
    """Return each row's round, if rounds are judged apart."""
    return None if options.within is None else round_numbers(rows[options.columns[options.within]])


def idea_table(rows: pl.DataFrame, scores: pl.DataFrame, **columns: pl.Series) -> pl.DataFrame:
    """Put our columns in their order, and the input's after them."""
    table = rows.with_columns(**scores.drop("merit").to_dict() | columns)
    ours = [name for name in IDEA_COLUMNS if name in table.columns]
    return table[ours + [name for name in table.columns if name not in ours]]
