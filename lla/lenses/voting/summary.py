"""The findings of `support`, in sentences."""

from collections.abc import Iterator

import polars as pl

from lla.analysis.uncertainty import LEVEL, fisher_test, holm
from lla.io.messages import counted, quoted
from lla.lenses.sentences import NAMED, joined, percent
from lla.lenses.voices import Voices
from lla.lenses.voting.stances import STANCES
from lla.text.vectors import Floats

# A briefing quotes the whole statement, and most fit in this many characters.
_QUOTED = 160
# In a smaller theme, one idea moves a share by over ten points.
_ENOUGH_IDEAS = 10
_CLEAREST = {"agreed": "agreement", "divisive": "division", "opposed": "opposition"}


def tell_turnout(voices: Voices, cast: Floats) -> str:
    """Say how many votes there are."""
    if not voices.analysis.options.passages:
        return f"People cast {_votes(cast)} on {counted(len(voices), 'idea')}."
    firsts = voices.ideas("document")["document"].is_first_distinct().to_numpy()
    return (
        f"People cast {_votes(cast[firsts])} on {counted(int(firsts.sum()), 'document')}. "
        "Each passage carries the votes of its document."
    )


def tell_shares(ideas: pl.DataFrame, clear: pl.DataFrame) -> Iterator[str]:
    """Say how the ideas fared in votes for and against."""
    count = {name: int((ideas["stance"] == name).sum()) for name in (*STANCES, "unclear")}
    yield (
        f"Clearly agreed, by two votes in three or more: {counted(count['agreed'], 'idea')}. "
        f"As clearly opposed: {count['opposed']:,}. Divisive, with many votes on each side: "
        f"{count['divisive']:,}. Too few votes to tell: {count['unclear']:,}."
    )
    for name in STANCES:
        for idea in clear.filter(pl.col("stance") == name).head(1).iter_rows(named=True):
            votes = f"{idea['votes']:,.0f} for and {idea['against']:,.0f} against"
            yield f"The clearest {_CLEAREST[name]}, with {votes}: {_statement(idea)}"


def tell_rates(voices: Voices, ideas: pl.DataFrame) -> Iterator[str]:
    """Say how the ideas fared in votes in favour."""
    best = ideas.filter(pl.col("votes") == pl.col("votes").max()).sort("text", "id")
    votes = counted(int(best["votes"][0]), "vote")
    if len(best) == 1:
        yield f"Most backed, with {votes}: {_statement(best.row(0, named=True))}"
    else:
        yield f"No one idea is the most backed: {len(best):,} have {votes} each."
    dates = voices.analysis.dates
    peers = "an average idea" if dates is None else "ideas posted at about the same time"
    peers += " in the same round" * (voices.analysis.options.within is not None)
    yield (
        f"The usual votes are those of {peers}. With no votes against, an idea with few votes "
        "may be unwanted or only unseen."
    )
    if dates is None:
        yield "Ideas that were posted early have had longer to gather votes."
    elif undated := dates.gather(voices.rows).null_count():
        yield f"With no date, and so set against the average idea: {counted(undated, 'idea')}."


def tell_themes(themes: pl.DataFrame, overall: float | None) -> Iterator[str]:
    """Name the themes that are surely above or below the rest. ``overall`` is a share in favour."""
    peers = "usual" if overall is None else f"all ideas together ({percent(overall)} in favour)"
    for finding, how, sign in (("above", "more", -1), ("below", "less", 1)):
        found = themes.filter(finding=finding).sort(sign * pl.col("support").round(9), "theme")
        named = [
            f"{quoted(label)} ({value:.1f} times the usual votes)"
            if overall is None
            else f"{quoted(label)} ({percent(value)} of its votes in favour)"
            for label, value in found["label", "support"].rows()
        ]
        if named:
            yield f"Themes with clearly {how} support than {peers}: {joined(named)}."
    if themes["support"].count() > 1 and not themes["finding"].count():
        yield "No theme has clearly more or less support than the others."


def tell_divisive(themes: pl.DataFrame, ideas: pl.DataFrame) -> Iterator[str]:
    """Name the themes in which a surely larger share of the ideas is divisive, by Fisher's test."""
    stances = ideas["stance"].drop_nulls()
    divisive, themes = int((stances == "divisive").sum()), themes.filter(pl.col("ideas") > 0)
    if not divisive or len(themes) < 2:
        return
    p_values = holm(fisher_test(themes["divisive"], themes["ideas"], divisive, len(stances)))
    share, overall = pl.col("divisive") / pl.col("ideas"), divisive / len(stances)
    above = themes.with_columns(sure=p_values < LEVEL).filter(share > overall).sort(-share, "theme")
    sure = above.filter("sure")
    shown = sure if len(sure) else above.filter(pl.col("ideas") >= _ENOUGH_IDEAS)
    named = [
        f"{quoted(label)} ({some:,} of {of:,}, {percent(some / of)})"
        for label, some, of in shown["label", "divisive", "ideas"].rows()
    ]
    usual = f"than all ideas together ({percent(overall)})"
    if len(sure):
        yield f"Themes with a clearly larger share of divisive ideas {usual}: {joined(named)}."
        return
    largest = (
        f" Among themes of {_ENOUGH_IDEAS} ideas or more, it is largest in "
        f"{joined(named[:NAMED])}, which may be chance."
    )
    yield f"No theme has a clearly larger share of divisive ideas {usual}.{largest * bool(named)}"


def tell_overlooked(overlooked: pl.DataFrame) -> Iterator[str]:
    """Say how many high-ranking ideas few people voted on."""
    if len(overlooked):
        yield (
            f"High in the reading order, but seldom voted on: {counted(len(overlooked), 'idea')}, "
            f"led by {_statement(overlooked.row(0, named=True))}"
        )


def _votes(cast: Floats) -> str:
    return counted(round(cast.sum()), "vote")


def _statement(idea: dict) -> str:
    text = " ".join(idea["text"].split())
    if not text:
        return f"row {idea['id']}."
    return f"“{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}” (idea {idea['id']})."
