"""`tone`: how do people feel?"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lla.analysis import Analysis, Result
from lla.errors import LlaError
from lla.lenses.feeling.emotions import describe_cells, emotions_held
from lla.lenses.feeling.index import against_series, index_table, read_series, spacing
from lla.lenses.feeling.scores import score_tones
from lla.lenses.feeling.summary import tell_tone
from lla.lenses.grouping.groups import contrasts, read_groups
from lla.lenses.timing.periods import read_periods
from lla.lenses.voices import Voices, voices_of


@dataclass(frozen=True, eq=False, repr=False)
class Tone(Result):
    """The tone of ideas, themes, groups and periods. docs/tone.md describes the tables.

    A table is None if its question was not asked.
    """

    title: ClassVar[str] = "Tone"

    ideas: pl.DataFrame
    themes: pl.DataFrame
    emotions: pl.DataFrame
    notes: tuple[str, ...]
    groups: pl.DataFrame | None = None
    group_emotions: pl.DataFrame | None = None
    period: str | None = None
    index: pl.DataFrame | None = None
    lags: pl.DataFrame | None = None
    forecast: pl.DataFrame | None = None

    @property
    def lag(self) -> int | None:
        """By how many periods tone leads the user's series, or None if no lag is significant."""
        if self.lags is None:
            return None
        found = self.lags.filter("significant").sort("p_value", -pl.col("correlation").abs())
        return found["lag"][0] if len(found) else None

    def tables(self) -> dict[str, pl.DataFrame]:
        names = (
            *("themes", "ideas", "emotions", "groups", "group_emotions"),
            *("index", "lags", "forecast"),
        )
        tables = {f"tone_{name}": getattr(self, name) for name in names}
        return {name: table for name, table in tables.items() if table is not None}

    def summary(self) -> list[str]:
        return [*tell_tone(self), *self.notes]


def tone(
    analysis: Analysis,
    *,
    lexicon: Any = None,
    by: str | None = None,
    series: Any = None,
    period: str | None = None,
) -> Tone:
    """Return the polarity, from −1 to 1, and the emotion of each idea, theme, group and period.

    ``lexicon`` is a table of word, category and weight, which any language but English needs.
    ``by`` names a column of groups. ``series`` is a table of date and value to set tone against.

    >>> import lla
    >>> analysis = lla.analyze(["I love the new park", "The new park is not good", "Open at nine"])
    >>> tone(analysis).ideas.select("tone", "emotion").rows()
    [('positive', 'joy'), ('negative', 'neutral'), ('neutral', 'neutral')]
    """
    everyone = voices_of(analysis)
    voices, tones, notes = score_tones(everyone, lexicon)

    def of(some: Voices) -> pl.DataFrame:
        return tones[np.searchsorted(voices.rows, some.rows)]

    scored = voices.ideas("id").hstack(tones)
    ideas = everyone.ideas("id", "text", "theme", "theme_label")
    themes, emotions = describe_cells(voices, tones, voices.themes, voices.theme)
    parts: dict[str, Any] = {}
    if by is not None:
        groups = read_groups(voices, by)
        own = of(groups.voices)
        parts["groups"], _ = describe_cells(
            groups.voices, own, groups.names.to_frame(), groups.index
        )
        parts["group_emotions"] = contrasts(groups, *emotions_held(own))
        notes += groups.notes
    asked = series is not None or period is not None
    if asked and tones["polarity"].has_nulls():
        raise LlaError("The tone lexicon gives no polarity to follow. Add 'positive' words to it.")
    if asked or _dates_vary(voices):
        given = None if series is None else read_series(series, analysis.options.date_order)
        periods = read_periods(voices, period, None if given is None else spacing(given))
        parts |= {"period": periods.unit.word, "index": index_table(periods, of(periods.voices))}
        if given is not None:
            tables = against_series(periods, parts["index"], given)
            parts |= dict(zip(("index", "lags", "forecast"), tables, strict=True))
        notes += periods.notes
    if (voices.weight < 1).any():
        notes.append("In an average tone, a campaign counts as one idea.")
    ideas = ideas.join(scored, "id", "left", maintain_order="left")
    return Tone(ideas, themes, emotions, (*notes, *voices.notes()), **parts)


def _dates_vary(voices: Voices) -> bool:
    dates = voices.analysis.dates
    return dates is not None and dates.gather(voices.rows).drop_nulls().n_unique() > 1
