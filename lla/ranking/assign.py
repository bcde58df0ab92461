"""`assign`: hand out the next wave of marks where they will most change who wins.

Each judge in turn, the most precise first, takes the ideas with the highest marginal knowledge
gradient. If the marks handed out so far lower an idea's variance from v₀ to v, and this judge's
would lower it to v′, that is

    (v − v′) / s · φ((merit − cut) / s),    with s² = v₀ − v′.

Before there are marks, the ideas are dealt evenly and at random, which keeps the batches alike.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import check_count
from lla.arrays import Flags, Floats, Ints, best_in_group
from lla.errors import LlaError
from lla.io.table import as_typed
from lla.messages import counted, listed, quoted
from lla.ranking.marks import read_marks, read_pairs
from lla.ranking.merit import cut_of, estimate_merit
from lla.ranking.rounds import idea_numbers, row_rounds, with_rows
from lla.ranking.shortlist import shortlist

# A list this long has reached every subject, and a longer one is slow. The rest go by rank.
_LONGEST_SHORTLIST = 500
# The text's prior takes most of a wave's time, and a wave needs only a rough one.
_PRIOR_IDEAS = 3000
# Above every log gain, so that an idea which must be read goes first.
_FIRST = 1e6


@dataclass(frozen=True, eq=False)
class Wave:
    """New ``pairs`` of ``id`` and ``judge``, the number left ``unread``, and ``notes``."""

    pairs: pl.DataFrame
    unread: int
    notes: tuple[str, ...]


def assign(
    analysis: Analysis,
    judges: Iterable[str],
    size: int,
    marks: Any = None,
    winners: int = 30,
    *,
    criteria: Any = None,
    conflicts: Any = None,
    pending: Any = None,
) -> pl.DataFrame:
    """Return ``size`` new pairs of ``id`` and ``judge``, and warn of ideas that nobody will read.

    ``marks`` and ``criteria`` are as for `learn`. ``conflicts`` of interest, and the ``pending``
    pairs that are out but not back, map judges to ids or are tables of both. See docs/jury.md.

    >>> import lla
    >>> analysis = lla.analyze(["More bike lanes", "Plant trees"])
    >>> assign(analysis, ["ann", "bob"], 2, conflicts={"bob": ["2"]}).rows()
    [('2', 'ann'), ('1', 'bob')]
    """
    asked = {"criteria": criteria, "conflicts": conflicts, "pending": pending}
    wave = plan_wave(analysis, judges, size, marks, winners, **asked)
    for note in wave.notes:
        warnings.warn(note, stacklevel=2)
    return wave.pairs


def plan_wave(
    analysis: Analysis,
    judges: Iterable[str],
    size: int,
    marks: Any = None,
    winners: int = 30,
    *,
    criteria: Any = None,
    conflicts: Any = None,
    pending: Any = None,
    busy: Iterable[str] = (),
) -> Wave:
    """Do what `assign` does, and return its warnings as notes. A ``busy`` judge gets nothing."""
    ideas, names = idea_numbers(check_analysis(analysis)), check_judges(judges)
    size, winners = check_count(size, "size"), check_count(winners, "winners")
    rows = np.flatnonzero(ideas >= 0)
    rows = rows[
        best_in_group(ideas[rows], analysis.ideas["duplicate_of"].is_null().to_numpy()[rows])
    ]
    seats = {name.lower(): seat for seat, name in enumerate(names)}

    def located(table: pl.DataFrame) -> pl.DataFrame:
        seat = pl.col("judge").str.to_lowercase().replace_strict(seats, default=-1)
        return with_rows(analysis, table["id", "judge"], ideas).select("idea", "judge", seat=seat)

    given = read_marks(analysis, marks, criteria)
    seen, done = located(given), located(given.drop_nulls("mark")).unique()
    conflicts = read_pairs(analysis, conflicts, "conflicts")
    known = {*seats, *given["judge"].unique().str.to_lowercase()}
    if unknown := sorted({n for n in conflicts["judge"] if n.lower() not in known}):
        raise LlaError(f"conflicts names {listed(unknown)}, but the judges are {listed(names)}.")
    # What a judge who has left still holds will never come back.
    out = located(read_pairs(analysis, pending, "pending")).filter(pl.col("seat") >= 0)
    out = out.join(seen, ["idea", "seat"], "anti").unique(["idea", "seat"]).sort("idea", "seat")
    closed = pl.concat([seen, out, located(conflicts), located(_own_ideas(analysis, seats))])
    closed = closed.filter(pl.col("seat") >= 0).unique(["idea", "seat"])
    barred = [closed.filter(seat=seat)["idea"].to_numpy() for seat in range(len(names))]

    readers = np.bincount(pl.concat([done, out])["idea"].to_numpy(), minlength=len(rows))
    loads = np.bincount(pl.concat([done, out])["seat"].to_numpy() + 1, minlength=len(names) + 1)
    room = (len(rows) - np.array([len(each) for each in barred])) * ~np.isin(names, list(busy))
    quotas = _quotas(size, room, loads[1:])
    if done.is_empty():
        start = _starting_points(analysis, ideas, rows, readers, size)
        picks = _deal(quotas, barred, readers, start, analysis.options.seed)
    else:
        gains = _Gains(analysis, given, rows, list(seats), winners)
        for seat in out["seat"].unique().sort():
            gains.hand(out.filter(seat=seat)["idea"].to_numpy(), seat)
        picks = _deal_by_gain(quotas, barred, readers, gains)

    chosen = np.concatenate(picks)
    pairs = pl.DataFrame(
        {
            "id": analysis.ideas["id"].gather(rows[chosen]),
            "judge": pl.Series(names).gather(np.repeat(np.arange(len(names)), quotas)),
        }
    )
    unread, notes = int((readers == 0).sum()), []
    if len(pairs) < size:
        notes.append(f"The judges can give only {counted(len(pairs), 'more mark')}, not {size:,}.")
    if unread:
        notes.append(
            f"After this wave, nobody will have read {unread:,} of the {len(rows):,} ideas."
        )
    return Wave(pairs, unread, tuple(notes))


def check_judges(judges: Any) -> list[str]:
    """Return the names in a fixed order, so that the order of the list changes nothing."""
    if isinstance(judges, str | bytes) or not isinstance(judges, Iterable):
        raise LlaError(f"judges is {quoted(judges)}. Give a list of names.")
    names = sorted("" if name is None else str(name).strip() for name in judges)
    if not names or not all(names) or len({name.lower() for name in names}) < len(names):
        raise LlaError("judges must list at least one name, with none blank and none twice.")
    return names


def _own_ideas(analysis: Analysis, seats: dict[str, int]) -> pl.DataFrame:
    """Return the ``id`` and ``judge`` of the ideas whose author has a judge's name."""
    author = analysis.options.author
    judge = pl.lit(None, pl.String) if author is None else as_typed(analysis.column(author))
    table = analysis.ideas.select("id", judge=judge)
    return table.filter(pl.col("judge").str.to_lowercase().is_in(list(seats)))


def _quotas(size: int, room: Ints, loads: Ints) -> Ints:
    """Share a wave as evenly as each judge's ``room`` allows. Odd ones go to the least loaded.

    >>> _quotas(8, np.array([9, 1, 9]), np.array([5, 0, 2])).tolist()
    [3, 1, 4]
    """
    quotas, left = np.zeros(len(room), int), min(size, int(room.sum()))
    while left:
        able = np.flatnonzero(quotas < room)
        able = able[np.argsort(loads[able], kind="stable")][:left]
        more = np.minimum(left // len(able), (room - quotas)[able])
        quotas[able] += more
        left -= int(more.sum())
    return quotas


def _starting_points(
    analysis: Analysis, ideas: Ints, rows: Ints, readers: Ints, size: int
) -> Flags:
    """Choose the unread ideas that a first wave reaches: the shortlist's, and then by rank."""
    start = readers == 0
    if size < start.sum():
        length = min(size + int((~start).sum()), _LONGEST_SHORTLIST)
        entries = shortlist(analysis, length).select("id").with_row_index("place")
        entries = with_rows(analysis, entries, ideas)
        place = length + analysis.ideas["rank"].gather(rows).to_numpy()
        place[entries["idea"].to_numpy()] = entries["place"].to_numpy()
        start[np.lexsort((place, ~start))[size:]] = False
    return start


def _deal(quotas: Ints, barred: list[Ints], readers: Ints, start: Flags, seed: int) -> list[Ints]:
    """Give each judge the least-read ideas, at random among equals, and add them to ``readers``."""
    random, picks = np.random.default_rng(seed), [np.zeros(0, int)] * len(quotas)
    bars = np.bincount(np.concatenate(barred), minlength=len(readers))
    for seat in np.argsort([-len(each) for each in barred], kind="stable"):
        bars[barred[seat]] -= 1
        # An idea that later judges may not read goes first, so that it is not left over.
        priority = (bars + random.random(len(readers))) / len(quotas) + start - 2 * readers
        picks[seat] = _take(priority, barred[seat], quotas[seat], readers)
    return picks


class _Gains:
    """The log of what one more mark for each idea is worth, as marks are handed out."""

    def __init__(
        self, analysis: Analysis, given: pl.DataFrame, rows: Ints, names: list[str], winners: int
    ) -> None:
        merit, rounds = estimate_merit(analysis, given, _PRIOR_IDEAS), row_rounds(analysis)[rows]
        mean, sd = merit.mean[rows], merit.sd[rows]
        # Where all would win there is no cut, and marks then go to the middle of the field.
        sizes = np.bincount(rounds)
        places = np.where(sizes > winners, winners, (sizes + 1) // 2)
        self.distance = (mean - cut_of(mean, sd, rounds, places)) ** 2
        self.before, self.variance = sd**2, sd**2
        by_judge = merit.marks.group_by(pl.col("judge").str.to_lowercase()).agg(
            pl.col("precision").median()
        )
        precision = dict(by_judge.drop_nulls().rows())
        usual = np.median(list(precision.values()))
        self.precision = np.array([precision.get(name, usual) for name in names])

    def of(self, seat: int) -> Floats:
        """Return each idea's gain from one judge."""
        after = 1 / (1 / self.variance + self.precision[seat])
        shift = self.before - after
        return (np.log((self.variance - after) / np.sqrt(shift)) - self.distance / shift / 2).round(
            6
        )

    def hand(self, ideas: Ints, seat: int) -> None:
        """Count on one judge's marks for some ideas."""
        self.variance[ideas] = 1 / (1 / self.variance[ideas] + self.precision[seat])


def _deal_by_gain(quotas: Ints, barred: list[Ints], readers: Ints, gains: _Gains) -> list[Ints]:
    """Give each judge the ideas with most gain. A wave that can reach every unread idea does."""
    picks = [np.zeros(0, int)] * len(quotas)
    reach_all = quotas.sum() >= (readers == 0).sum()
    bars = np.bincount(np.concatenate(barred), minlength=len(readers))
    for seat in np.argsort(-gains.precision, kind="stable"):
        bars[barred[seat]] -= 1
        priority = np.where(reach_all & (readers == 0), _FIRST + bars, gains.of(seat))
        picks[seat] = _take(priority, barred[seat], quotas[seat], readers)
        gains.hand(picks[seat], seat)
    return picks


def _take(priority: Floats, barred: Ints, quota: int, readers: Ints) -> Ints:
    """Return the open ideas of highest priority in hash order, which tells a judge nothing."""
    if quota == 0:
        return np.zeros(0, int)
    priority[barred] = -np.inf
    least = np.partition(priority, -quota)[-quota]
    above, equal = np.flatnonzero(priority > least), np.flatnonzero(priority == least)
    taken = np.sort(np.concatenate([above, equal[: quota - len(above)]]))
    readers[taken] += 1
    return taken
