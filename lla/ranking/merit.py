"""Each idea's merit: the posterior from the judges' marks and from what its text predicts.

The marks are fitted twice. The first fit, without the text, gives the judgements that the prior
learns from. The second takes each idea's out-of-fold prediction as its prior mean, so that no mark
counts twice. Copies in one round are one idea.

A lone judge's noise cannot be measured, so those marks stand as given, on their normal scores.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from lla.analysis.analysis import Analysis
from lla.arrays import Floats, Ints, distinct
from lla.errors import LlaError
from lla.messages import listed
from lla.ranking.judges import LEAST_BETA, RELIABILITY, Panel, Ratings, fit_panel
from lla.ranking.marks import overall_marks
from lla.ranking.prior import Prior, fit_prior
from lla.ranking.rounds import idea_numbers, rank_in_rounds, round_means, row_rounds, with_rows

# The normal quantile of a two-sided 90% interval.
_Z = 1.6448536269514722
# A judge who gave this many marks, all equal, has not told the ideas apart.
_IDLE_MARKS = 10
# Small enough that the text only orders a lone judge's equal marks.
_TIE_BREAK = 1e-9
# The text is never taken to explain more than nine tenths of a lone judge's marks.
_LEAST_UNEXPLAINED = 0.1
# Enough halvings to place the cut to a millionth of the range of merit.
_BISECTIONS = 20


@dataclass(frozen=True, eq=False)
class Merit:
    """Each row's posterior ``mean`` and ``sd`` on the scale of the prior's score, and its evidence.

    ``scaled`` has the mean and the ends of its 90% interval on the judges' scale, in three rows.
    ``judgement`` rests on the marks alone, and is NaN for a row that has none of its own.
    ``ideas`` has each row's number from `idea_numbers`.
    ``marks`` has each ``row``, ``idea``, ``round``, ``judge`` and ``mark`` that was used, with the
    judge's ``offset``, ``slope`` and ``noise`` in marks, and the ``precision`` that it adds.
    ``expected`` is the mean judge's mark for the idea.
    """

    mean: Floats
    sd: Floats
    scaled: Floats
    judgement: Floats
    ideas: Ints
    marks: pl.DataFrame
    prior: Prior
    remarks: tuple[str, ...] = ()

    @property
    def counts(self) -> Ints:
        """How many judges have marked each row, or a copy of it."""
        read = self.marks["idea", "judge"].unique()["idea"].to_numpy()
        return np.bincount(read, minlength=self.ideas.max() + 2)[self.ideas]


def estimate_merit(analysis: Analysis, given: pl.DataFrame, most: int | None = None) -> Merit:
    """Fit the model to a long table of marks. ``most`` is as for `fit_prior`."""
    ideas = idea_numbers(analysis)
    marks, remarks = _usable(with_rows(analysis, overall_marks(given), ideas), given["judge"])
    # A round whose marks are all equal says nothing about the order of its ideas.
    marks = marks.with_columns(varied=pl.col("mark").n_unique().over("round") > 1)
    if not marks["varied"].any():
        where = "" if analysis.rounds is None else " inside a round"
        remarks.append(f"No two judgements differ{where}, so nothing could be learned from them.")
    alone = marks.filter("varied").select(pl.col("judge").n_unique().over("round") == 1)
    fit = _lone_judge if alone.to_series().all() else _several_judges
    merit = fit(analysis, ideas, marks, most)
    _fill_other_rounds(merit.scaled, row_rounds(analysis), marks)
    merit.scaled[:, ideas < 0] = np.nan
    return replace(merit, remarks=tuple(remarks))


def cut_of(mean: Floats, sd: Floats, rounds: Ints, winners: Ints | int) -> Floats:
    """Return, for each idea, the merit that ``winners`` ideas of its round are expected to pass.

    It solves Σ Φ((mean − cut) / sd) = winners, by bisection.

    >>> cut_of(np.array([0.0, 4.0]), np.ones(2), np.zeros(2, int), 1).round(3).tolist()
    [2.0, 2.0]
    """
    ends = (mean - 8 * sd).min(), (mean + 8 * sd).max()
    low, high = (np.full(rounds.max() + 1, end) for end in ends)
    for _ in range(_BISECTIONS):
        cut = (low + high) / 2
        too_low = np.bincount(rounds, ndtr((mean - cut[rounds]) / sd)) > winners
        low, high = np.where(too_low, cut, low), np.where(too_low, high, cut)
    return ((low + high) / 2)[rounds]


def _usable(marks: pl.DataFrame, named: pl.Series) -> tuple[pl.DataFrame, list[str]]:
    """Leave out the judges whose marks say nothing, and sort the rest in hash order."""
    judges = named.unique().sort().to_list()
    if marks.is_empty():
        where = f" by {listed(judges)}" if judges else ""
        raise LlaError(f"No idea is judged{where}. Give some a number, or yes and no.")
    idle = (pl.col("mark").n_unique() == 1) & (pl.len() >= _IDLE_MARKS)
    if len(telling := marks.remove(idle.over("judge"))):
        marks = telling
    left_out = sorted(set(judges) - set(marks["judge"].unique()))
    remark = f"Left out, as their marks are missing or never differ: {listed(left_out)}."
    return marks.sort("idea", "judge", "mark", "id"), [remark] if left_out else []


def _several_judges(
    analysis: Analysis, ideas: Ints, marks: pl.DataFrame, most: int | None
) -> Merit:
    """Fit the panel without the text, and then with it. A ``seat`` is one judge in one round."""
    rounds = row_rounds(analysis)
    numbered = marks.filter("varied").with_columns(
        read=pl.col("idea").rank("dense") - 1,
        seat=pl.struct("round", "judge").rank("dense") - 1,
    )
    rows, read, seat, values = (numbered[n].to_numpy() for n in ("row", "read", "seat", "mark"))
    seat_rounds = np.empty(seat.max() + 1, int)
    seat_rounds[seat] = rounds[rows]
    # One judge's marks for several copies are one opinion.
    pairs, pair = distinct(read.astype(np.int64) * len(seat_rounds) + seat)
    opinions = np.bincount(pair, values) / np.bincount(pair)
    ratings = Ratings(*np.divmod(pairs, len(seat_rounds)), opinions, distinct(seat_rounds)[1])

    judgement = np.full(len(ideas), np.nan)
    judgement[marks["row"].to_numpy()] = 0
    judgement[rows] = fit_panel(ratings, np.zeros(read.max() + 1)).mean[read].round(9)
    prior = fit_prior(analysis, judgement, most)
    panel = fit_panel(ratings, np.bincount(read, prior.out_of_fold[rows]) / np.bincount(read))

    place = np.full(ideas.max() + 2, -1)
    place[ideas[rows]] = read
    place = place[ideas]
    mean = np.where(place >= 0, (panel.mean / panel.beta).round(9)[place], prior.score)
    sd = np.sqrt(np.where(place >= 0, panel.variance[place], 1)) / panel.beta
    scaled = _on_average_judge(panel, seat_rounds, _ends(mean, sd) * panel.beta, rounds)
    lowest, highest = np.full((2, rounds.max() + 1), np.nan)
    np.fmin.at(lowest, rounds[rows], values)
    np.fmax.at(highest, rounds[rows], values)
    numbered = numbered.drop("read", "seat").with_columns(
        expected=scaled[0, rows],
        offset=panel.offset[seat],
        slope=panel.slope[seat],
        noise=panel.noise[seat],
        precision=(panel.beta * panel.slope / panel.noise)[seat] ** 2,
    )
    marks = pl.concat([numbered, marks.remove("varied")], how="diagonal")
    scaled = scaled.clip(lowest[rounds], highest[rounds])
    return Merit(mean, sd, scaled, judgement, ideas, marks, prior)


def _on_average_judge(panel: Panel, seat_rounds: Ints, theta: Floats, rounds: Ints) -> Floats:
    """Return the mark that the mean judge of each row's round gives θ, or NaN with no judge."""
    offset, slope = np.full((2, rounds.max() + 1), np.nan)
    offset[seat_rounds] = round_means(panel.offset, seat_rounds)
    slope[seat_rounds] = round_means(panel.slope, seat_rounds)
    return offset[rounds] + slope[rounds] * theta


def _lone_judge(analysis: Analysis, ideas: Ints, marks: pl.DataFrame, most: int | None) -> Merit:
    """Regress the marks' normal scores on the prediction, and map back by interpolation."""
    rounds, judgement = row_rounds(analysis), np.full(len(ideas), np.nan)
    judgement[marks["row"].to_numpy()] = marks["mark"].to_numpy()
    prior = fit_prior(analysis, judgement, most)
    rows = marks.filter("varied")["row"].to_numpy()
    predicted, own = prior.out_of_fold[rows], rounds[rows]
    z = ndtri(rank_in_rounds(judgement[rows], own).centred + 0.5)
    z, x = z - round_means(z, own), predicted - round_means(predicted, own)
    # The slope is shrunk to 1, as the prediction is of a standardised mark.
    beta = max(((x * z).sum() + 1) / ((x * x).sum() + 1), LEAST_BETA)
    level = (z / beta + round_means(predicted, own)).round(9)
    unexplained = max((((z - beta * x) ** 2).sum() + 1) / (len(z) + 1), _LEAST_UNEXPLAINED)

    count = np.bincount(ideas[rows], minlength=ideas.max() + 2)
    shared = np.bincount(ideas[rows], level, len(count)) / np.maximum(count, 1)
    read = count[ideas] > 0
    mean = np.where(read, shared[ideas], prior.score)
    mean[rows] = level
    sd = np.sqrt(unexplained * np.where(read, 1 - RELIABILITY, 1)) / beta
    scaled = _ends(mean, sd)
    knots = pl.DataFrame({"round": own, "level": level, "mark": judgement[rows]}).unique()
    by_round = np.split(np.argsort(rounds, kind="stable"), np.bincount(rounds).cumsum()[:-1])
    for (number,), part in knots.sort("level").partition_by("round", as_dict=True).items():
        at = by_round[number]
        scaled[:, at] = np.interp(scaled[:, at], part["level"], part["mark"])
    mean[read] += _TIE_BREAK * prior.score[read]
    precision = beta**2 / unexplained * RELIABILITY / (1 - RELIABILITY)
    unknown = dict.fromkeys(("expected", "offset", "slope", "noise"), pl.lit(None, pl.Float64))
    marks = marks.with_columns(**unknown, precision=precision)
    return Merit(mean, sd, scaled, judgement, ideas, marks, prior)


def _ends(mean: Floats, sd: Floats) -> Floats:
    return mean + _Z * sd * np.array([[0], [-1], [1]])


def _fill_other_rounds(scaled: Floats, rounds: Ints, marks: pl.DataFrame) -> None:
    """A round whose marks never differ has no scale, so only its marked ideas get a merit."""
    scaled[:, ~np.isin(rounds, marks.filter("varied")["round"].unique().to_numpy())] = np.nan
    flat = marks.remove("varied")
    scaled[0, flat["row"].to_numpy()] = flat["mark"].to_numpy()
