"""The findings of `tone`, in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from lla.io.messages import counted, quoted
from lla.lenses.feeling.means import TONES
from lla.lenses.feeling.polarity import NEUTRAL
from lla.lenses.sentences import NAMED, joined, percent

if TYPE_CHECKING:
    from lla.lenses.feeling.result import Tone


def tell_tone(result: "Tone") -> Iterator[str]:
    """Say how the ideas read, which themes and groups stand out, and how tone moves."""
    tones, emotions = (result.ideas[name].drop_nulls() for name in ("tone", "emotion"))
    if len(tones):
        shares = [
            f"{percent(int((tones == name).sum()) / len(tones))} read as {name}" for name in TONES
        ]
        yield f"Of {counted(len(tones), 'idea')}, {joined(shares)}."
    felt = emotions.filter(emotions != NEUTRAL).value_counts()
    felt = felt.sort("count", "emotion", descending=[True, False])
    if named := [f"{name} ({percent(n / len(emotions))})" for name, n in felt.head(NAMED).rows()]:
        yield f"The commonest emotions: {joined(named)}."
    yield from _differences("theme", result.themes, "label")
    if result.groups is not None and result.group_emotions is not None:
        yield from _differences("group", result.groups, "group")
        over = result.group_emotions.filter(finding="over").sort("p_value", maintain_order=True)
        if named := [
            f"{emotion} in {quoted(group)} ({percent(share)} against {percent(others)})"
            for emotion, group, share, others in over[
                "emotion", "group", "share", "others_share"
            ].rows()
        ]:
            yield f"More common than in the other groups: {joined(named)}."
    if result.index is not None:
        yield from _differences(str(result.period), result.index, "name")
    if result.lags is not None and result.forecast is not None:
        yield _lead(result.lags, result.lag, str(result.period))
        yield _forecast(result.forecast)
    yield (
        "Tone is counted from words. It misses irony, a grim subject can still pass for a grim "
        "mood, and it is not support for an idea."
    )


def _differences(kind: str, table: pl.DataFrame, name: str) -> Iterator[str]:
    if table["p_value"].count() and not table["finding"].count():
        yield f"No {kind} differs in tone from the others by more than chance could explain."
    for finding, word, sign in (("warmer", "positive", -1), ("colder", "negative", 1)):
        found = table.filter(finding=finding).sort(sign * pl.col("polarity"), maintain_order=True)
        # A theme can lie below the rest and still read as positive.
        if sign > 0 and (found["polarity"] > 0).any():
            word = "less positive"
        elif sign < 0 and (found["polarity"] < 0).any():
            word = "less negative"
        else:
            word = f"more {word}"
        if named := [f"{quoted(label)} ({x:+.2f})" for label, x in found[name, "polarity"].rows()]:
            yield (
                f"{kind.title()}s that read clearly {word} than the rest, with their average tone "
                f"from −1 to +1: {joined(named)}."
            )


def _lead(lags: pl.DataFrame, lag: int | None, period: str) -> str:
    if lag is None:
        return "Tone neither leads nor follows the series by more than chance could explain."
    distance = f"the series by {counted(abs(lag), period)}"
    how = f"{'leads' if lag > 0 else 'follows'} {distance}" if lag else "moves with the series"
    correlation = lags.filter(lag=lag)["correlation"][0]
    way = "higher" if correlation > 0 else "lower"
    return f"Tone {how}: a more positive tone goes with {way} values. That shows no cause."


def _forecast(forecast: pl.DataFrame) -> str:
    if forecast.is_empty():
        return "There are too few periods to test a forecast."
    row = forecast.row(0, named=True)
    tried = counted(row["periods"], "forecast")
    if row["improves"]:
        return f"Tone cut the error of {tried} of the series by {percent(row['improvement'])}."
    return f"Tone did not clearly improve {tried} of the series."
