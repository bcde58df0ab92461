"""Several judges' marks → one judgement an idea, whatever each judge's harshness and scale."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.arrays import Floats, Ints
from lla.errors import LlaError
from lla.messages import listed
from lla.ranking.outcomes import Sample, rank_in_rounds, sample_of

# An offset shrinks as if one more shared idea had shown none, so a single one cannot decide it.
_PRIOR_IDEAS = 0.5
_FEWEST_SHARED = 5
_DISPUTES = 20


@dataclass(frozen=True, eq=False)
class Panel:
    """Each row's ``judgement`` or NaN, and the tables of the judges and of their disagreements."""

    judgement: Floats
    judges: pl.DataFrame
    disagreements: pl.DataFrame
    remarks: tuple[str, ...]


def convene(analysis: Analysis, columns: dict[str, Floats]) -> Panel:
    """Even out the judges inside each round, and average them."""
    filled = {name: marks for name, marks in columns.items() if not np.isnan(marks).all()}
    if not filled:
        raise LlaError(
            f"No idea is judged in {listed(list(columns))}. Give some a number, or yes and no."
        )
    varied = {name: m for name, m in filled.items() if np.nanmin(m) < np.nanmax(m)} or filled
    idle = [name for name in columns if name not in varied]
    remarks = (
        (f"Left out, as their marks are missing or never differ: {listed(idle)}.",) if idle else ()
    )
    names = sorted(varied)
    marks = np.column_stack([varied[name] for name in names])
    sample = sample_of(analysis, np.fmax.reduce(marks, axis=1))
    marks = marks[sample.rows]
    evened = marks.copy()
    if len(names) > 1:
        by_round = np.argsort(sample.rounds, kind="stable")
        for rows in np.split(by_round, np.cumsum(np.bincount(sample.rounds))[:-1]):
            evened[rows] = even_out(marks[rows])
    judgement = np.full(len(analysis.ideas), np.nan)
    judgement[sample.rows] = np.nanmean(evened, axis=1)
    judges = _judge_table(names, marks, evened, sample.rounds)
    return Panel(judgement, judges, _disputes(analysis, sample, names, marks, evened), remarks)


def even_out(marks: Floats) -> Floats:
    """Standardise each judge's column, then remove the offsets that shared ideas reveal.

    A judge who was handed only strong ideas is thus not mistaken for a mild one.

    >>> even_out(np.array([[1.0, 70.0], [3.0, 90.0]])).tolist()
    [[-1.0, -1.0], [1.0, 1.0]]
    """
    centred = marks - _column_means(marks)
    spread = np.sqrt(_column_means(centred**2)).round(12)
    standard = centred / np.where(spread > 0, spread, np.inf)
    return (standard - _offsets(standard)).round(9)


def _column_means(marks: Floats) -> Floats:
    return np.nansum(marks, axis=0) / np.maximum((~np.isnan(marks)).sum(axis=0), 1)


def _offsets(marks: Floats) -> Floats:
    """Fit mark = the idea's quality + the judge's offset, by least squares."""
    seen = (~np.isnan(marks)).astype(float)
    links = np.diag(seen.sum(axis=0) + _PRIOR_IDEAS) - seen.T @ (seen / seen.sum(1, keepdims=True))
    return np.linalg.solve(links, np.nansum(marks - np.nanmean(marks, 1, keepdims=True), axis=0))


def _judge_table(names: list[str], marks: Floats, evened: Floats, rounds: Ints) -> pl.DataFrame:
    means = _column_means(marks)
    mildness = means + _offsets(marks - means)
    table = {
        "judge": names,
        "ideas": (~np.isnan(marks)).sum(axis=0),
        "mean": means,
        "spread": np.nanstd(marks, axis=0),
        "harshness": mildness.mean() - mildness,
        "agreement": [_agreement(evened, judge, rounds) for judge in range(len(names))],
    }
    return pl.DataFrame(table).fill_nan(None)


def _agreement(evened: Floats, judge: int, rounds: Ints) -> float:
    """Return Spearman's ρ of one judge with the mean of the others, on their shared ideas."""
    own, others = evened[:, judge], np.delete(evened, judge, axis=1)
    shared = ~np.isnan(own) & ~np.isnan(others).all(axis=1)
    if shared.sum() < _FEWEST_SHARED:
        return np.nan
    sides = own[shared], np.nanmean(others[shared], axis=1)
    u, v = (rank_in_rounds(side, rounds[shared]).centred for side in sides)
    return float(u @ v / np.sqrt((u @ u) * (v @ v))) if u.any() and v.any() else np.nan


def _disputes(
    analysis: Analysis, sample: Sample, names: list[str], marks: Floats, evened: Floats
) -> pl.DataFrame:
    gap = (np.nanmax(evened, axis=1) - np.nanmin(evened, axis=1)).round(6)
    widest = np.argsort(-gap, kind="stable")[: min(_DISPUTES, np.count_nonzero(gap))]
    columns = {"gap": pl.Series(gap[widest])}
    for side, find in (("highest", np.nanargmax), ("lowest", np.nanargmin)):
        judge = find(evened[widest], axis=1)
        columns[f"{side}_judge"] = pl.Series(names).gather(judge)
        columns[f"{side}_mark"] = pl.Series(marks[widest, judge])
    return analysis.ideas["id", "text"][sample.rows[widest]].with_columns(**columns)
