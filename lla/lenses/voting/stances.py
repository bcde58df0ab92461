"""Which ideas are agreed, divisive or opposed, and which were overlooked."""

import polars as pl

STANCES = ("agreed", "divisive", "opposed")
# With votes in favour only, nothing shows opposition. An idea can only stand out.
BACKED = "backed"

# Two to one is the usual bar for more than a bare majority.
_CLEAR = 2 / 3
# An idea divides people when each side surely has this share.
_SIDE = 0.25
# An overlooked idea is in this top part of the order, and this bottom part by votes cast.
_HIGH, _UNSEEN = 0.25, 0.25
_HIGHLIGHTS = 3

_support, _low, _high = pl.col("support"), pl.col("low"), pl.col("high")


def stance(two_sided: bool) -> pl.Expr:
    """Name each idea's stance from ``support``, ``low`` and ``high``; "unclear" with few votes.

    >>> ideas = pl.DataFrame({"support": [0.9, 0.5, 0.5], "low": [0.8, 0.4, 0.1]})
    >>> ideas.with_columns(high=pl.Series([0.95, 0.6, 0.9])).select(stance(True))[:, 0].to_list()
    ['agreed', 'divisive', 'unclear']
    """
    if two_sided:
        named = (
            pl.when(_support >= _CLEAR, _low > 0.5)
            .then(pl.lit("agreed"))
            .when(1 - _support >= _CLEAR, _high < 0.5)
            .then(pl.lit("opposed"))
            .when(_low > _SIDE, _high < 1 - _SIDE, _support.is_between(1 - _CLEAR, _CLEAR))
            .then(pl.lit("divisive"))
        )
        return named.when(_low.is_not_null()).then(pl.lit("unclear")).alias("stance")
    backed = pl.when(_low > 1).then(pl.lit(BACKED))
    return backed.when(_low.is_not_null()).then(pl.lit("unclear")).alias("stance")


def clearest(ideas: pl.DataFrame) -> pl.DataFrame:
    """Return the ideas with a stance, the surest first, and one of each copy group.

    Backed ideas come by their votes, which is how a reader compares them.
    """
    sureness = (
        pl.when(pl.col("stance") == "opposed")
        .then(1 - _high)
        .when(pl.col("stance") == "divisive")
        .then(pl.min_horizontal(_low, 1 - _high))
        .when(pl.col("stance") == BACKED)
        .then(pl.col("votes"))
        .otherwise(_low)
    )
    return (
        ideas.filter(pl.col("stance") != "unclear")
        .sort(-sureness.round(9), "text", "id")
        .unique(["copy_group", "stance"], keep="first", maintain_order=True)
    )


def highlights(clear: pl.DataFrame) -> pl.DataFrame:
    """Return the first few ideas of each stance in each theme."""
    place = pl.int_range(pl.len()).over("theme", "stance")
    chosen = clear.filter(place < _HIGHLIGHTS, pl.col("theme").is_not_null())
    return chosen.sort("theme", "stance", maintain_order=True)


def overlooked(ideas: pl.DataFrame) -> pl.DataFrame:
    """Return the ideas high in the order on which few votes were cast, copies included."""
    seen, rank = pl.col("seen"), pl.col("rank")
    return (
        ideas.filter(pl.col("cast").is_not_null())
        .with_columns(seen=pl.col("cast").sum().over("copy_group", "round"))
        .sort("rank", "text", "id")
        .unique(["copy_group", "round"], keep="first", maintain_order=True)
        .filter(
            (rank.rank("min") <= _HIGH * pl.len()).over("round"),
            ((seen <= seen.quantile(_UNSEEN)) & (seen < seen.mean())).over("round"),
            pl.col("stance") != "opposed",
        )
        .drop("seen")
    )
