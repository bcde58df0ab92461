"""`support`: do people agree?

With votes against, support = for / (for + against), with Wilson's interval for an idea and a
beta-binomial one for a theme. Without them, support = votes / usual votes, with a Poisson interval.
The interval gives an idea its stance. Themes are compared by Welch's test on their ideas' ranks.
In a theme's figures, the votes on an idea count at that idea's survey weight.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.result import Result
from lla.arrays import Floats, ranks_within
from lla.errors import LlaError
from lla.groups import public_column
from lla.io.table import as_text
from lla.io.values import as_numbers
from lla.lenses.rows import Rows, active_rows
from lla.messages import (
    NAMED,
    Detail,
    bare_lines,
    counted,
    joined,
    left_out,
    percent,
    quoted,
    shortened,
)
from lla.ranking.rounds import row_rounds
from lla.stats import (
    LEVEL,
    effective_scale,
    effective_size,
    fisher_test,
    holm,
    intraclass_correlation,
    poisson_interval,
    ratio,
    round_sums,
    student_quantile,
    wilson_interval,
)

_STANCES = ("agreed", "divisive", "opposed")
# With votes in favour only, nothing shows opposition. An idea can only stand out.
_BACKED = "backed"

# Two to one is the usual bar for more than a bare majority.
_CLEAR = 2 / 3
# An idea divides people when each side surely has this share.
_SIDE = 0.25
# An overlooked idea is in this top part of the order, and this bottom part by votes cast.
_HIGH, _UNSEEN = 0.25, 0.25
_HIGHLIGHTS = 3

_support, _low, _high = pl.col("support"), pl.col("low"), pl.col("high")

Estimate = tuple[Floats, Floats, Floats]

# Fewer ideas than this say more about their own merit than about their date.
_LEAST_PEERS = 10
# One runaway idea must not raise the bar for all that were posted in its week.
_CAPPED_AT = 0.95
# A run's mean is the median of those this far to each side, which ignores a wave of spam.
_NEARBY_RUNS = 2
# A theme's lead must outlast the loss of this many ideas, those with the most votes.
_OUTLIERS = 2

# A briefing quotes the whole statement, and most fit in this many characters.
_QUOTED = 160
# A shorter first line may be a greeting, and not a title.
_LEAST_TITLE = 20
# In a smaller theme, one idea moves a share by over ten points.
_ENOUGH_IDEAS = 10
_CLEAREST = {"agreed": "agreement", "divisive": "division", "opposed": "opposition"}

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
    active, two_sided = active_rows(analysis), against is not None
    columns = [_read_votes(active, votes, "--votes / votes=")]
    if against is not None:
        columns.append(_read_votes(active, against, "--votes / against="))
    names = [column.name for column in columns]
    cast = np.sum([column.to_numpy() for column in columns], axis=0)
    _check_votes(names, cast)
    known = ~np.isnan(cast)
    rows, in_favour = active.where(known), columns[0].to_numpy()[known]
    rounds = row_rounds(analysis)

    counts = dict(zip(("votes", "against"), map(_whole, columns), strict=False))
    if two_sided:
        base = cast[known]
        own, shared = _idea_shares(in_favour, base), _theme_shares(rows, in_favour, base)
    else:
        base = _usual(rows, in_favour, rounds[rows.positions])
        own, shared = _idea_rates(in_favour, base), _theme_rates(rows, in_favour, base)
        counts["usual_votes"] = _with_nulls(base, known)
    ideas = (
        active.ideas("id", "text", "rank", "theme", "theme_label")
        .with_columns(**counts)
        .with_columns(
            **{n: _with_nulls(part, known) for n, part in zip(_ESTIMATE, own, strict=True)}
        )
        .with_columns(_stance(two_sided), copy_group=active.copy_group)
        .with_columns(round=rounds[active.positions], cast=pl.Series(cast).fill_nan(None))
    )
    clear, unseen = clearest(ideas), _overlooked(ideas)
    themes = _theme_table(rows, ideas.filter(known), shared, two_sided)
    themes = themes.with_columns(finding=_theme_findings(rows, in_favour, base))
    findings = [
        _describe_turnout(rows, cast[known]),
        *(_describe_shares(ideas, clear) if two_sided else _describe_rates(rows, ideas)),
        *_describe_themes(themes, _overall(rows, in_favour, base) if two_sided else None),
        *(_describe_divisive(rows, themes, ideas.filter(known)) if two_sided else ()),
        *_describe_overlooked(unseen),
        *left_out(len(active) - len(rows), *names),
        *rows.notes(),
    ]
    ideas, best, unseen = (table.drop(_WORKING) for table in (ideas, _highlights(clear), unseen))
    undated = not two_sided and analysis.dates is None
    hints = ("Votes mostly reward early posting. Give --date / date= to allow for that.",) * undated
    return Support(ideas, themes, best, unseen, two_sided, tuple(findings), hints)


def _read_votes(rows: Rows, name: str, option: str) -> pl.Series:
    cells = public_column(rows.analysis, name, option).gather(rows.positions)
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


def _with_nulls(values: Floats, known: np.ndarray) -> pl.Series:
    spread = np.full(len(known), np.nan)
    spread[known] = values
    return pl.Series(spread).fill_nan(None)


def _usual(rows: Rows, votes: Floats, rounds: np.ndarray) -> Floats:
    """Return the usual votes of each idea, among those of its own round."""
    dates, moments = rows.analysis.dates, np.full(len(rows), np.nan)
    if dates is not None:
        moments = dates.gather(rows.positions).dt.epoch("ms").cast(pl.Float64).to_numpy()
    usual = np.empty(len(rows))
    order = np.argsort(rounds, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(rounds[order])) + 1):
        usual[own] = _usual_votes(votes[own], moments[own], rows.idea_weights[own])
    return usual


def _usual_votes(votes: Floats, moments: Floats, weight: Floats) -> Floats:
    """Return the mean votes of the ideas posted at about the same time as each.

    The ideas are cut into about √n runs of equal ``weight`` in date order, and the running medians
    of the runs' capped means are joined by straight lines. The result sums to the votes. An idea
    with no date (NaN) gets the plain mean.

    >>> votes, moments = np.repeat([30.0, 10.0], 10), np.repeat([0.0, 1.0], 10)
    >>> _usual_votes(votes, moments, np.ones(20))[[0, -1]].tolist()
    [30.0, 10.0]
    """
    usual, dated = np.full(len(votes), votes.mean()), ~np.isnan(moments)
    known = votes[dated]
    if not known.any():
        return usual
    weight, moment = weight[dated], np.unique(moments[dated], return_inverse=True)[1]
    ties = round_sums(np.bincount(moment, weight))
    total = round(ties.sum(), 5)
    place = ((np.cumsum(ties) - ties / 2)[moment] / total).round(9)
    run = (place * max(1, min(int(total**0.5), total // _LEAST_PEERS))).astype(int)
    centres, means = [], []
    for number in np.unique(run):
        at = run == number
        capped = np.minimum(known[at], max(np.quantile(known[at], _CAPPED_AT), 1))
        centres.append(np.average(place[at], weights=weight[at]))
        # Half a vote keeps a run without votes from promising none at all.
        means.append(max(capped @ weight[at], 0.5) / weight[at].sum())
    reaches = (min(_NEARBY_RUNS, at, len(means) - 1 - at) for at in range(len(means)))
    medians = [np.median(means[at - reach : at + reach + 1]) for at, reach in enumerate(reaches)]
    curve = np.interp(place, centres, medians)
    usual[dated] = curve * known.sum() / curve.sum()
    return usual


def _idea_shares(in_favour: Floats, cast: Floats) -> Estimate:
    """Return the share of the votes that are in favour, with Wilson's interval."""
    return ratio(in_favour, cast), *wilson_interval(in_favour, cast)


def _idea_rates(votes: Floats, usual: Floats) -> Estimate:
    """Return the votes as a multiple of the usual number, with a Poisson interval."""
    low, high = poisson_interval(votes)
    return ratio(votes, usual), ratio(low, usual), ratio(high, usual)


def _theme_shares(rows: Rows, in_favour: Floats, cast: Floats) -> Estimate:
    """Return Σ votes in favour / Σ votes for each theme, with a beta-binomial interval.

    The votes on one text agree with each other, by a correlation ρ. So its n votes have
    1 + (n − 1)ρ times the variance of independent ones, and a theme that rests on one much-seen
    idea gets a wide interval. The votes on one author's ideas in a theme are taken to agree alike.
    """
    share = np.nan_to_num(ratio(in_favour, cast))
    rho = intraclass_correlation(rows.theme + 1, share, cast, rows.idea_weights * (cast > 0))
    weight = rows.survey_weights
    on_text = np.bincount(rows.copy_group, weight * cast)[rows.copy_group]
    on_author = on_text * rows.idea_weights / rows.people_within(rows.theme)
    spread = cast * (weight + np.maximum(on_author - weight, 0) * rho)
    observed, total, variance = (
        rows.in_theme.T @ (weight * each) for each in (in_favour, cast, spread)
    )
    efficiency = np.nan_to_num(ratio(total, variance))
    return ratio(observed, total), *wilson_interval(observed * efficiency, total * efficiency)


def _theme_rates(rows: Rows, votes: Floats, usual: Floats) -> Estimate:
    """Return Σ votes / Σ usual for each theme, with an interval from the spread of its ideas."""
    people = rows.people_within(rows.theme)
    sums, squares = (rows.in_theme.T @ (people * rows.survey_weights**power) for power in (1, 2))
    # At this scale the sums are effective counts, which the Poisson interval needs.
    weight = rows.survey_weights * np.append(effective_scale(sums, squares), 0.0)[rows.theme]
    votes, usual = weight * votes, weight * usual
    observed, expected = (rows.in_theme.T @ each for each in (votes, usual))
    ideas = effective_size(sums, squares)
    rate, low, high = _idea_rates(observed, expected)
    # The n rows of a campaign or an author err together, so each counts n times in the variance.
    misses = (votes - np.append(rate, 0.0)[rows.theme] * usual) ** 2 / people
    freedom = np.round(ideas - 1, 6)
    error = np.sqrt(ratio(rows.in_theme.T @ misses * ideas, freedom))
    # One idea has no spread, and a low bound of 0 says so better than none.
    reach = np.exp(np.minimum(student_quantile(np.floor(freedom)) * ratio(error, observed), 50))
    return rate, np.nan_to_num(np.minimum(low, rate / reach)), np.fmax(high, rate * reach)


def _theme_findings(rows: Rows, votes: Floats, base: Floats) -> pl.Series:
    """Say which themes' Σ votes / Σ base lies "above" or "below" that of all ideas, surely.

    Votes are too skewed for a test of means. So the ideas' own ratios must rank higher than the
    rest, by Welch's test on ranks with Holm's correction. The theme's ratio must agree, with its
    most voted ideas and without them.
    """
    own = pl.Series(ratio(votes, base).round(9)).fill_nan(None)
    place, voted = own.rank().drop_nulls().to_numpy() / len(own), rows.where(base > 0)
    survey = rows.survey_weights
    _, _, t, p_values = voted.means_against_rest(place, voted.theme, len(rows.themes))
    side = np.sign(t) * (holm(p_values) < LEVEL)
    order = np.lexsort((base, votes))
    lesser = np.empty(len(votes), bool)
    lesser[order] = ranks_within(rows.theme[order] + 1, np.arange(len(votes))) >= _OUTLIERS
    for kept in (True, lesser):
        observed, expected = (rows.in_theme.T @ (each * kept * survey) for each in (votes, base))
        side *= np.sign((ratio(observed, expected) - _overall(rows, votes, base)).round(9)) == side
    return pl.Series(np.nan_to_num(side)).replace_strict(
        {1: "above", -1: "below"}, default=None, return_dtype=pl.String
    )


def _overall(rows: Rows, votes: Floats, base: Floats) -> float:
    """Return Σ votes / Σ base over all ideas."""
    return float(ratio(*(round_sums(rows.survey_weights @ each) for each in (votes, base))))


def _theme_table(
    rows: Rows, ideas: pl.DataFrame, estimate: tuple[Floats, ...], two_sided: bool
) -> pl.DataFrame:
    stances = _STANCES if two_sided else (_BACKED,)
    counts = ideas.group_by("theme").agg(
        pl.len().cast(pl.Int64).alias("ideas"),
        pl.col(["votes", "against"] if two_sided else "votes").sum(),
        *((pl.col("stance") == name).sum().cast(pl.Int64).alias(name) for name in stances),
    )
    themes = rows.themes.with_columns(**dict(zip(_ESTIMATE, estimate, strict=True)))
    themes = themes.join(counts, "theme", "left", maintain_order="left")
    return themes.with_columns(pl.col(counts.columns[1:]).fill_null(0)).fill_nan(None)


def _stance(two_sided: bool) -> pl.Expr:
    """Name each idea's stance from ``support``, ``low`` and ``high``; "unclear" with few votes.

    >>> ideas = pl.DataFrame({"support": [0.9, 0.5, 0.5], "low": [0.8, 0.4, 0.1]})
    >>> ideas.with_columns(high=pl.Series([0.95, 0.6, 0.9])).select(_stance(True))[:, 0].to_list()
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
    backed = pl.when(_low > 1).then(pl.lit(_BACKED))
    return backed.when(_low.is_not_null()).then(pl.lit("unclear")).alias("stance")


def clearest(ideas: pl.DataFrame) -> pl.DataFrame:
    """Return the ideas with a stance, the surest first, and one of each copy group.

    Backed ideas come by their votes, which is how a reader compares them.
    """
    certainty = (
        pl.when(pl.col("stance") == "opposed")
        .then(1 - _high)
        .when(pl.col("stance") == "divisive")
        .then(pl.min_horizontal(_low, 1 - _high))
        .when(pl.col("stance") == _BACKED)
        .then(pl.col("votes"))
        .otherwise(_low)
    )
    return (
        ideas.filter(pl.col("stance") != "unclear")
        .sort(-certainty.round(9), "text", "id")
        .unique(["copy_group", "stance"], keep="first", maintain_order=True)
    )


def _highlights(clear: pl.DataFrame) -> pl.DataFrame:
    """Return the first few ideas of each stance in each theme."""
    place = pl.int_range(pl.len()).over("theme", "stance")
    chosen = clear.filter(place < _HIGHLIGHTS, pl.col("theme").is_not_null())
    return chosen.sort("theme", "stance", maintain_order=True)


def _overlooked(ideas: pl.DataFrame) -> pl.DataFrame:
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


def _describe_turnout(rows: Rows, cast: Floats) -> str:
    """Say how many votes there are."""
    if not rows.analysis.options.passages:
        return f"People cast {_votes(cast)} on {counted(len(rows), 'idea')}."
    firsts = rows.ideas("document")["document"].is_first_distinct().to_numpy()
    return (
        f"People cast {_votes(cast[firsts])} on {counted(int(firsts.sum()), 'document')}. "
        "Each passage carries the votes of its document."
    )


def _describe_shares(ideas: pl.DataFrame, clear: pl.DataFrame) -> Iterator[str]:
    """Say how the ideas fared in votes for and against."""
    count = {name: int((ideas["stance"] == name).sum()) for name in (*_STANCES, "unclear")}
    yield Detail(
        f"Clearly agreed, by two votes in three or more: {counted(count['agreed'], 'idea')}. "
        f"As clearly opposed: {count['opposed']:,}. Divisive, with many votes on each side: "
        f"{count['divisive']:,}. Too few votes to tell: {count['unclear']:,}."
    )
    for name in _STANCES:
        for idea in clear.filter(pl.col("stance") == name).head(1).iter_rows(named=True):
            votes = f"{idea['votes']:,.0f} for and {idea['against']:,.0f} against"
            yield f"The clearest {_CLEAREST[name]}, with {votes}: {_statement(idea)}"


def _describe_rates(rows: Rows, ideas: pl.DataFrame) -> Iterator[str]:
    """Say how the ideas fared in votes in favour."""
    best = ideas.filter(pl.col("votes") == pl.col("votes").max()).sort("text", "id")
    votes = counted(int(best["votes"][0]), "vote")
    if len(best) == 1:
        yield f"Most backed, with {votes}: {_statement(best.row(0, named=True))}"
    else:
        yield f"No one idea is the most backed: {len(best):,} have {votes} each."
    dates = rows.analysis.dates
    peers = "an average idea" if dates is None else "ideas posted at about the same time"
    peers += " in the same round" * (rows.analysis.options.within is not None)
    yield (
        f"The usual votes are those of {peers}. With no votes against, an idea with few votes "
        "may be unwanted or only unseen."
    )
    if dates is None:
        yield "Ideas that were posted early have had longer to gather votes."
    elif undated := dates.gather(rows.positions).null_count():
        yield f"With no date, and so set against the average idea: {counted(undated, 'idea')}."


def _describe_themes(themes: pl.DataFrame, overall: float | None) -> Iterator[str]:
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


def _describe_divisive(rows: Rows, themes: pl.DataFrame, ideas: pl.DataFrame) -> Iterator[str]:
    """Name the themes in which a surely larger share of the ideas is divisive, by Fisher's test."""
    divisive, weight = (ideas["stance"] == "divisive").to_numpy(), rows.survey_weights
    kept = (themes["ideas"] > 0).to_numpy()
    if not (weight * divisive).any() or kept.sum() < 2:
        return
    terms = np.column_stack([weight * divisive, weight, weight**2])
    plain, own, rest = (
        (rows.in_theme.T @ (terms * people[:, None]))[kept]
        for people in (np.ones(len(rows)), rows.people_within(rows.theme), rows.sample_weights)
    )
    hits, sums, squares = np.stack([own.T, (rows.sample_weights @ terms - rest).T], axis=1)
    hits, sizes = round_sums(np.array([hits, sums]) * effective_scale(sums, squares))
    p_values = holm(fisher_test(hits[0], sizes[0], hits.sum(axis=0), sizes.sum(axis=0)))
    share, overall = pl.col("share"), _overall(rows, divisive, np.ones(len(rows)))
    shares = np.nan_to_num(ratio(*round_sums(plain.T[:2])))
    sure_more = (p_values < LEVEL) & (hits[0] > np.maximum(hits[1] * ratio(*sizes), 1))
    themes = themes.filter(kept).with_columns(share=shares, sure=sure_more)
    above = themes.filter(share > overall).sort(-share, "theme")
    sure = above.filter("sure")
    shown = sure if len(sure) else above.filter(pl.col("ideas") >= _ENOUGH_IDEAS)
    named = [
        f"{quoted(label)} ({some:,} of {of:,}, {percent(part)}{' weighted' * rows.weighted})"
        for label, some, of, part in shown["label", "divisive", "ideas", "share"].rows()
    ]
    usual = f"than all ideas together ({percent(overall)})"
    if len(sure):
        yield f"Themes with a clearly larger share of divisive ideas {usual}: {joined(named)}."
        return
    largest = (
        f" Among themes of {_ENOUGH_IDEAS} ideas or more, it is largest in "
        f"{joined(named[:NAMED])}, which may be chance."
    )
    none = f"No theme has a clearly larger share of divisive ideas {usual}."
    yield Detail(none + largest * bool(named))


def _describe_overlooked(overlooked: pl.DataFrame) -> Iterator[str]:
    """Say how many high-ranking ideas few people voted on."""
    if len(overlooked):
        yield Detail(
            f"High in the reading order, but seldom voted on: {counted(len(overlooked), 'idea')}, "
            f"led by {_statement(overlooked.row(0, named=True))}"
        )


def _votes(cast: Floats) -> str:
    return counted(round(cast.sum()), "vote")


def _statement(idea: dict) -> str:
    """Quote an idea's start: its title alone, if it has one that says enough."""
    lines = bare_lines(idea["text"])
    if not (text := " ".join(lines)):
        return f"row {idea['id']}."
    if len(lines) > 1 and _LEAST_TITLE <= len(lines[0]) < _QUOTED:
        return f"“{lines[0]} …” (idea {idea['id']})."
    return f"“{shortened(text, _QUOTED)}” (idea {idea['id']})."
