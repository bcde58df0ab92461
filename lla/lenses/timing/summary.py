"""The findings of `trends`, in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from lla.io.messages import counted, quoted
from lla.lenses.sentences import joined, percent

if TYPE_CHECKING:
    from lla.lenses.timing.result import Trends

# What rises and falls is the main answer, so more of it is named than of the rest.
_NAMED_TRENDS = 5


def tell_trends(result: "Trends") -> Iterator[str]:
    """Say what time the ideas cover, and what rises, falls, bursts, arrives and peaks."""
    names = dict(result.periods.select("period", "name").rows())
    yield _coverage(result)
    yield from _changes("theme", result.themes, "label")
    if result.events is not None:
        yield from _changes("event", result.events, "event")
    for trend in ("rising", "falling"):
        if len(pairs := _largest(result.pairs, trend)):
            yield f"{trend.title()} phrases: {joined(map(quoted, pairs['phrase']), _NAMED_TRENDS)}."
    if bursts := [
        f"{quoted(name)} in {names[period]} ({percent(share)} of ideas, against {percent(usual)})"
        for name, period, share, usual in result.bursts.unique(
            "name", keep="first", maintain_order=True
        )["name", "period", "share", "usual_share"].rows()
    ]:
        yield f"Sudden leaps, against the {result.period}s around them: {joined(bursts)}."
    if arrivals := [
        f"{quoted(name)} in {names[period]}"
        for table, column in ((result.themes, "label"), (result.pairs, "phrase"))
        for name, period in table.filter("new")[column, "first_seen"].rows()
    ]:
        yield f"Absent at first, and first raised later: {joined(arrivals)}."
    # A steady theme peaks only because the number of all ideas does.
    moving = result.diffusion.filter(result.themes["trend"] != "steady").drop_nulls("m")
    if peaks := [
        f"{quoted(label)} in {names[period]} (about {m:,.0f} ideas in all, if it goes on fading)"
        for label, period, m in moving["label", "peak_period", "m"].rows()
    ]:
        yield f"By a curve fitted to their numbers, these themes have peaked: {joined(peaks)}."


def _coverage(result: "Trends") -> str:
    periods = result.periods
    empty = int((periods["ideas"] == 0).sum())
    marked = {"with no ideas": empty, "with few ideas": periods["thin"].sum() - empty}
    counts = [f"{count:,} {mark}" for mark, count in marked.items() if count]
    if len(partial := periods.filter("partial")["name"]):
        counts.append(f"{joined(partial)} only partly covered")
    marks = "; ".join(counts)
    return (
        f"The dates place {counted(int(periods['ideas'].sum()), 'idea')} in "
        f"{counted(len(periods), result.period)}, from {periods['name'][0]} to "
        f"{periods['name'][-1]}{f' ({marks})' if counts else ''}."
    )


def _largest(table: pl.DataFrame, trend: str) -> pl.DataFrame:
    change = (pl.col("late_share") - pl.col("early_share")).abs().round(9)
    return table.filter(pl.col("trend") == trend).sort(-change, maintain_order=True)


def _changes(kind: str, table: pl.DataFrame, name: str) -> Iterator[str]:
    if not table["p_value"].count():
        yield f"There are too few ideas or {kind}s to say whether any {kind} rises or falls."
    elif (table["trend"] == "steady").all():
        yield f"No {kind}'s share rises or falls by more than chance could explain."
    for trend in ("rising", "falling"):
        rows = _largest(table, trend)[name, "early_share", "late_share"].rows()
        if named := [f"{quoted(label)} ({percent(a)} to {percent(b)})" for label, a, b in rows]:
            yield (
                f"{trend.title()} {kind}s, with their share of the first and of the last third of "
                f"the ideas: {joined(named, _NAMED_TRENDS)}."
            )
