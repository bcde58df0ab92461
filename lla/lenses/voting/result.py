"""`support`: do people agree?"""

import re
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from lla.analysis import Analysis, Result
from lla.errors import LlaError
from lla.io import as_numbers
from lla.io.cells import as_text
from lla.io.messages import quoted
from lla.lenses.sentences import left_out
from lla.lenses.voices import Voices, voices_of
from lla.lenses.voting.stances import BACKED, STANCES, clearest, highlights, overlooked, stance
from lla.lenses.voting.summary import (
    tell_divisive,
    tell_overlooked,
    tell_rates,
    tell_shares,
    tell_themes,
    tell_turnout,
)
from lla.lenses.voting.votes import (
    idea_rates,
    idea_shares,
    theme_findings,
    theme_rates,
    theme_shares,
    usual_votes,
)
from lla.text.vectors import Floats

_ESTIMATE = ("support", "low", "high")
_WORKING = ("copy_group", "round", "cast")
# Percentages can be whole numbers, and then only their sign or their heading gives them away.
_PERCENT = "[%％]|percent|pct"


@dataclass(frozen=True, eq=False, repr=False)
class Support(Result):
    """The support of ideas and themes. docs/support.md describes the tables.

    If ``two_sided``, support is the share of votes in favour. Otherwise it is a multiple of the
    usual number of votes.
    """

    title: ClassVar[str] = "Support"

    ideas: pl.DataFrame
    themes: pl.DataFrame
    highlights: pl.DataFrame
    overlooked: pl.DataFrame
    two_sided: bool
    findings: tuple[str, ...]
    hints: tuple[str, ...] = ()

    def tables(self) -> dict[str, pl.DataFrame]:
        names = ("themes", "ideas", "highlights", "overlooked")
        return {f"support_{name}": getattr(self, name) for name in names}

    def summary(self) -> list[str]:
        return list(self.findings)

    def advice(self) -> list[str]:
        return list(self.hints)


def support(analysis: Analysis, votes: str, against: str | None = None) -> Support:
    """Return each idea's and theme's support, with a 95% interval.

    With ``against``, support = for / (for + against). Without it, support = votes / usual votes,
    where the usual votes are those of ideas posted at about the same time, if there are dates.

    >>> import lla
    >>> table = {"text": ["Plant trees", "Close the pool"], "yes": [45, 5], "no": [5, 35]}
    >>> support(lla.analyze(table), "yes", "no").ideas.select("support", "stance").rows()
    [(0.9, 'agreed'), (0.125, 'opposed')]
    """
    everyone, two_sided = voices_of(analysis), against is not None
    columns = [_read_votes(everyone, votes, "--votes / votes=")]
    if against is not None:
        columns.append(_read_votes(everyone, against, "--votes / against="))
    names = [column.name for column in columns]
    cast = np.sum([column.to_numpy() for column in columns], axis=0)
    _check_votes(names, cast)
    known = ~np.isnan(cast)
    voices, ayes = everyone.where(known), columns[0].to_numpy()[known]
    rounds = np.zeros(len(analysis.ideas), int) if analysis.rounds is None else analysis.rounds

    counts = dict(zip(("votes", "against"), map(_whole, columns), strict=False))
    if two_sided:
        base = cast[known]
        own, shared = idea_shares(ayes, base), theme_shares(voices, ayes, base)
    else:
        base = _usual(voices, ayes, rounds[voices.rows])
        own, shared = idea_rates(ayes, base), theme_rates(voices, ayes, base)
        counts["usual_votes"] = _spread(base, known)
    ideas = (
        everyone.ideas("id", "text", "rank", "theme", "theme_label")
        .with_columns(**counts)
        .with_columns(**{n: _spread(part, known) for n, part in zip(_ESTIMATE, own, strict=True)})
        .with_columns(stance(two_sided), copy_group=everyone.copy_group)
        .with_columns(round=rounds[everyone.rows], cast=pl.Series(cast).fill_nan(None))
    )
    clear, unseen = clearest(ideas), overlooked(ideas)
    themes = _theme_table(voices, ideas.filter(known), shared, two_sided)
    themes = themes.with_columns(finding=theme_findings(voices, ayes, base))
    findings = [
        tell_turnout(voices, cast[known]),
        *(tell_shares(ideas, clear) if two_sided else tell_rates(voices, ideas)),
        *tell_themes(themes, ayes.sum() / base.sum() if two_sided else None),
        *(tell_divisive(themes, ideas) if two_sided else ()),
        *tell_overlooked(unseen),
        *left_out(len(everyone) - len(voices), *names),
        *voices.notes(),
    ]
    ideas, best, unseen = (table.drop(_WORKING) for table in (ideas, highlights(clear), unseen))
    undated = not two_sided and analysis.dates is None
    hints = ("Votes mostly reward early posting. Give --date / date= to allow for that.",) * undated
    return Support(ideas, themes, best, unseen, two_sided, tuple(findings), hints)


def _read_votes(voices: Voices, name: str, option: str) -> pl.Series:
    cells = voices.column(name, option)
    votes = as_numbers(cells)
    if len(negative := votes.filter(votes < 0)):
        raise LlaError(
            f"Column {quoted(votes.name)} holds negative votes, such as {negative[0]:g}. "
            "Give the votes for and the votes against as two columns of counts."
        )
    shares = (votes - votes.round()).abs() > 1e-6
    if cells.dtype == pl.String:
        shares |= cells.str.contains(_PERCENT)
    if shares.any() or re.search(_PERCENT, cells.name.lower()):
        example = as_text(cells.filter(shares) if shares.any() else cells).drop_nulls().min()
        raise LlaError(
            f"Column {quoted(votes.name)} holds shares or scores, such as {quoted(example)}, and "
            "not counts of votes. Name the columns that count the votes for and against."
        )
    return votes.round()


def _check_votes(names: list[str], cast: Floats) -> None:
    if len(set(names)) < len(names):
        raise LlaError(
            f"Column {quoted(names[0])} is given both for and against. Name two columns, or one."
        )
    if not (cast > 0).any():
        raise LlaError(
            f"No idea has a vote in {' and '.join(map(quoted, names))}. "
            "Name columns of vote counts, with 0 and not an empty cell for no votes."
        )


def _whole(votes: pl.Series) -> pl.Series:
    whole = votes.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(votes).all() else votes


def _spread(values: Floats, known: np.ndarray) -> pl.Series:
    spread = np.full(len(known), np.nan)
    spread[known] = values
    return pl.Series(spread).fill_nan(None)


def _usual(voices: Voices, votes: Floats, rounds: np.ndarray) -> Floats:
    """Return the usual votes of each idea, among those of its own round."""
    dates, moments = voices.analysis.dates, np.full(len(voices), np.nan)
    if dates is not None:
        moments = dates.gather(voices.rows).dt.epoch("ms").cast(pl.Float64).to_numpy()
    usual = np.empty(len(voices))
    order = np.argsort(rounds, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(rounds[order])) + 1):
        usual[own] = usual_votes(votes[own], moments[own], voices.weight[own])
    return usual


def _theme_table(
    voices: Voices, ideas: pl.DataFrame, estimate: tuple[Floats, ...], two_sided: bool
) -> pl.DataFrame:
    stances = STANCES if two_sided else (BACKED,)
    counts = ideas.group_by("theme").agg(
        pl.len().cast(pl.Int64).alias("ideas"),
        pl.col(["votes", "against"] if two_sided else "votes").sum(),
        *((pl.col("stance") == name).sum().cast(pl.Int64).alias(name) for name in stances),
    )
    themes = voices.themes.with_columns(**dict(zip(_ESTIMATE, estimate, strict=True)))
    themes = themes.join(counts, "theme", "left", maintain_order="left")
    return themes.with_columns(pl.col(counts.columns[1:]).fill_null(0)).fill_nan(None)
