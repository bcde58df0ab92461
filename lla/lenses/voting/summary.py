"""The findings of `support`, in sentences."""

from collections.abc import Iterator

import polars as pl

from lla.io.messages import counted, quoted
from lla.lenses.sentences import NAMED, joined, percent
from lla.lenses.voices import Voices
from lla.lenses.voting.stances import STANCES
from lla.text.vectors import Floats

# A briefing quotes the whole statement, and most fit in this many characters.
_QUOTED = 160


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
    count = {name: (ideas["stance"] == name).sum() for name in (*STANCES, "unclear")}
    yield (
        f"Agreed by two in three or more: {count['agreed']:,}. Divisive: {count['divisive']:,}. "
        f"Opposed: {count['opposed']:,}. Too few votes to tell: {count['unclear']:,}."
    )
    for name in STANCES:
        for idea in clear.filter(pl.col("stance") == name).head(1).iter_rows(named=True):
            votes = f"{idea['votes']:,.0f} for and {idea['against']:,.0f} against"
            yield f"Most {name}, with {votes}: {_statement(idea)}"


def tell_rates(voices: Voices, clear: pl.DataFrame) -> Iterator[str]:
    """Say how the ideas fared in votes in favour."""
    dates = voices.analysis.dates
    peers = "an average idea" if dates is None else "ideas posted at about the same time"
    yield (
        f"Support is an idea's votes as a multiple of those of {peers}. With no votes against, "
        "it cannot tell an opposed idea from an unseen one."
    )
    if dates is None:
        yield "Votes mostly reward early posting. Give --date / date= to allow for that."
    elif undated := dates.gather(voices.rows).null_count():
        yield f"With no date, and so set against the average idea: {counted(undated, 'idea')}."
    for idea in clear.head(1).iter_rows(named=True):
        votes = f"{idea['votes']:,.0f} votes, {idea['support']:.1f} times the usual number"
        yield f"Most backed, with {votes}: {_statement(idea)}"


def tell_themes(themes: pl.DataFrame, two_sided: bool) -> Iterator[str]:
    """Name the themes that are surely above or below the others, and the most contested."""
    themes = themes.drop_nulls("support")
    usual = pl.col("support").median() if two_sided else 1
    sides = {
        "most": themes.filter(pl.col("low") > usual).sort(-pl.col("low"), "theme"),
        "least": themes.filter(pl.col("high") < usual).sort("high", "theme"),
    }
    for side, chosen in sides.items():
        named = [
            f"{quoted(label)} ({f'{percent(value)} in favour' if two_sided else f'×{value:.1f}'})"
            for label, value in chosen.select("label", "support").head(NAMED).rows()
        ]
        if named:
            yield f"Themes with the {side} support: {joined(named)}."
    if len(themes) > 1 and not any(map(len, sides.values())):
        yield "No theme has clearly more or less support than the others."
    if two_sided:
        split = themes.filter(pl.col("divisive") > 1).sort(-pl.col("divisive"), "theme")
        rows = split.select("label", "divisive", "ideas").head(NAMED).rows()
        if named := [f"{quoted(label)} ({some} of {of})" for label, some, of in rows]:
            yield f"Themes with the most divisive ideas: {joined(named)}."


def tell_overlooked(overlooked: pl.DataFrame) -> Iterator[str]:
    """Say how many high-ranking ideas few people voted on."""
    if len(overlooked):
        yield (
            f"High in the reading order but little seen: {counted(len(overlooked), 'idea')}, "
            f"led by {_statement(overlooked.row(0, named=True))}"
        )


def _votes(cast: Floats) -> str:
    return counted(round(cast.sum()), "vote")


def _statement(idea: dict) -> str:
    text = " ".join(idea["text"].split())
    if not text:
        return f"row {idea['id']}."
    return f"“{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}” (idea {idea['id']})."
