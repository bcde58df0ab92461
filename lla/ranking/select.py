"""`select`: choose the winners by count or under a budget, with quotas, and give each a reason.

Every rule is a row of low ≤ A·x ≤ high, where x says which ideas win. The default aim is the
lexicographic maximum: an idea wins, in order of rank, if the rules can still be met with it. Under
a budget the minimums are filled first, or each would be left with its group's cheapest idea, and
money that a better idea could not use goes to none of less than average merit.

Upper bounds need only a greedy pass. Lower bounds may need a look ahead: a quick bound, and
where that fails an integer program, which also solves the other aim, the highest total merit (a
knapsack problem). When no x exists, a deletion filter finds an irreducible set of rules that
conflict.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy import sparse

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.options import MERIT_COLUMNS, as_list, check_choice, check_count
from lla.analysis.references import find_theme
from lla.analysis.result import Result
from lla.arrays import Flags, Floats, Ints
from lla.errors import LlaError
from lla.groups import MOST_GROUPS
from lla.io.filters import EXCLUDED
from lla.io.records import to_list
from lla.io.table import as_typed, find_column, match_column, text_series
from lla.io.values import as_numbers
from lla.messages import about, counted, joined, listed, quoted
from lla.ranking.marks import ids_in, is_table, one_spelling, read_frame
from lla.ranking.rounds import idea_numbers, round_column, row_rounds

# Money is counted in whole ten-thousandths, so that 0.1 and 0.2 fit a budget of 0.3.
_UNITS = 10_000
# Bounds the search for the highest total, and unlike a time gives one result on every machine.
_MOST_NODES = 2_000
_OPEN, _TAKEN, _RESERVED, _WEAK = -1, -2, -3, -4
_ONE_COPY = "one of each copy group"


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """Each of the ``ideas``, the winners first, with whether it is ``selected`` and the ``reason``.

    ``groups`` counts the winners under each quota, and ``rules`` has the rules in words.
    """

    title: ClassVar[str] = "Selection"
    ideas: pl.DataFrame
    groups: pl.DataFrame
    rules: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def winners(self) -> pl.DataFrame:
        """The selected ideas, best first."""
        return self.ideas.filter("selected")

    @property
    def passed_over(self) -> pl.DataFrame:
        """The ideas that lost though they rank above a winner of their round."""
        last = self._by_round(pl.col("rank").filter("selected").max())
        return self.ideas.filter(~pl.col("selected"), pl.col("rank") < last)

    def tables(self) -> dict[str, pl.DataFrame]:
        quotas = {"selection_groups": self.groups} if len(self.groups) else {}
        return {"selection": self.ideas, **quotas}

    def advice(self) -> list[str]:
        if "merit" not in self.ideas.columns or "cost" not in self.ideas.columns:
            return []
        mean = self._by_round(pl.col("merit").filter(pl.col("marks") > 0).mean())
        weak = self.ideas.filter("selected", pl.col("merit") < mean)
        return [
            f"Winners below the average merit: {len(weak):,}. --min-merit / min_merit= bars them."
        ] * bool(len(weak))

    def summary(self) -> list[str]:
        winners = self.winners
        spent = f", which cost {_amount(winners['cost'].sum())}" if "cost" in winners else ""
        return [
            f"Selected: {counted(len(winners), 'idea')}{spent}.",
            f"The rules: {'; '.join(self.rules)}.",
            *self.notes,
        ]

    def _by_round(self, figure: pl.Expr) -> pl.Expr:
        return figure.over("round") if "round" in self.ideas.columns else figure


@dataclass(frozen=True, eq=False)
class _Rule:
    """Bounds on each group's winners, or with a ``weight`` for each row on their sum.

    ``group`` has each row's group, or −1. ``names`` says of each group "in …", and ``full`` why an
    idea lost to the upper bound.
    """

    text: str
    group: Ints
    names: list[str]
    low: Any = 0.0
    high: Any = np.inf
    weight: Floats | None = None
    full: str = ""


def select(
    analysis: Analysis,
    size: int | None = None,
    budget: float | None = None,
    cost: Any = None,
    *,
    least: Any = None,
    most: Any = None,
    by: str | None = None,
    include: Any = (),
    exclude: Any = (),
    min_merit: float | None = None,
    unread: bool = False,
    aim: str = "order",
) -> Selection:
    """Choose ``size`` winners, or as many as a ``budget`` pays for, one of each copy group.

    ``cost`` is a column, a table or mapping of ids and costs, or a number a row. ``least`` and
    ``most`` are a number for each theme, or each group of ``by``; or they map a group, a column or
    "column:group" to one. ``aim`` is "order" or "total". See docs/jury.md.

    >>> import lla
    >>> taught = lla.learn(lla.analyze(["More bike lanes", "Free buses", "Plant trees"]), [1, 4, 5])
    >>> select(taught, budget=100, cost=[5, 30, 120]).ideas["id", "selected"].rows()
    [('2', True), ('3', False), ('1', False)]
    """
    ideas = check_analysis(analysis).ideas
    check_choice(aim, "aim", ("order", "total"))
    if size is None and budget is None:
        raise LlaError("Say how many ideas win with --size / size=, or give --budget / budget=.")
    if budget is not None and cost is None:
        raise LlaError("A budget needs each idea's cost. Name its column with --cost / cost=.")
    if by is not None and least is None and most is None:
        raise LlaError("--by / by= has no effect without --least / least= or --most / most=.")
    costs = None if cost is None else _read_costs(analysis, cost)
    forced, vetoed = _named_rows(analysis, include), _named_rows(analysis, exclude)
    unpriced = np.isnan(costs) if costs is not None and budget is not None else False
    reasons, notes = _barred(analysis, forced, vetoed, unpriced, min_merit, unread)

    order = ideas.select(
        pl.arg_sort_by("rank", pl.col("duplicate_of").is_not_null(), "id")
    ).to_series()
    rows = order.to_numpy()[reasons.gather(order).is_null().to_numpy()].astype(np.int64)
    copies = idea_numbers(analysis)
    quotas, groups = _quota_rules(analysis, least, most, by)
    rules = [
        _Rule(_ONE_COPY, copies, [], high=1, full="A copy of it is selected."),
        *quotas,
        *_round_rules(analysis, copies, rows, size, budget, costs, notes),
    ]
    if forced.any():
        text = f"{counted(int(forced.sum()), 'idea')} included by name"
        rules.append(_Rule(text, forced.astype(int) - 1, [""], low=forced.sum()))
    program = _Program(rules, rows)
    if aim == "order":
        fate = program.in_order(forced[rows])
        if budget is not None and min_merit is None and analysis.learning is not None:
            weak = (_below_average(analysis) & ~forced)[rows]
            if barred := program.bar_leftovers(fate, weak, row_rounds(analysis)[rows]):
                notes.append(
                    f"Money is left for {counted(barred, 'idea')} of less than average merit. "
                    "Such an idea does not win in place of a better one that costs too much."
                )
    else:
        fate = program.highest_total(_values(analysis)[rows], notes)

    selected = np.zeros(len(ideas), bool)
    selected[rows] = fate == _TAKEN
    reasons.scatter(rows, program.reasons(fate, forced[rows], row_rounds(analysis)[rows], aim))
    table = _idea_table(analysis, selected, reasons, costs)[order]
    basis = "the judges' marks" if analysis.learning else "wording alone, as there are no marks"
    way = "in order of rank" if aim == "order" else "for the highest total merit"
    notes.insert(0, f"They are chosen {way}, which rests on {basis}.")
    return Selection(
        table.sort("selected", descending=True, maintain_order=True),
        _group_table(groups, selected),
        tuple(rule.text for rule in (*rules[1:], rules[0])),
        (*notes, *_ties(analysis, rows, fate, copies)),
    )


def _read_costs(analysis: Analysis, cost: Any) -> Floats:
    """Return each row's cost, or NaN."""
    ids = analysis.ideas["id"]
    if isinstance(cost, Mapping):
        cost = pl.DataFrame(
            [text_series("id", list(cost)), text_series("cost", list(cost.values()))]
        )
    if is_table(analysis, cost):
        frame = read_frame(cost, "cost")
        with about(os.fspath(cost) if isinstance(cost, str | os.PathLike) else "cost"):
            amounts = as_numbers(frame[find_column(frame.columns, "cost")])
            table = pl.DataFrame({"id": ids_in(analysis, frame), "cost": amounts})
            table = table.drop_nulls().unique()
            if len(twice := table.filter(pl.col("id").is_duplicated())):
                raise LlaError(f"Idea {quoted(twice['id'].min())} has two costs. Keep one.")
        column = ids.to_frame().join(table, "id", "left", maintain_order="left")["cost"]
    elif isinstance(cost, str):
        column = analysis.column(cost)
    elif isinstance(cost, Iterable) and len(values := to_list(cost)) == len(ids):
        column = pl.Series("cost", values, strict=False)
    else:
        raise LlaError("cost takes a column's name, a table of id and cost, or a number a row.")
    # What stands beside an idea that cannot win must not stop the run.
    column = pl.select(pl.when(analysis.ideas["set_aside"].is_null()).then(column)).to_series()
    costs = as_numbers(column).to_numpy()
    if (costs < 0).any():
        raise LlaError(f"Idea {listed(ids.filter(costs < 0).sort().to_list())} costs less than 0.")
    return costs


def _named_rows(analysis: Analysis, ids: Any) -> Flags:
    named = np.zeros(len(analysis.ideas), bool)
    named[[analysis.row_of(id) for id in as_list(ids) if id is not None]] = True
    return named


def _barred(
    analysis: Analysis, forced: Flags, vetoed: Flags, unpriced: Any, min_merit: Any, unread: bool
) -> tuple[pl.Series, list[str]]:
    """Return why each row cannot win, or null, and a note on each cause that is not plain."""
    ideas, aside, free = analysis.ideas, pl.col("set_aside"), pl.lit(pl.Series(~forced))
    no_cost, no_mark = "It has no cost.", "No judge has marked it."
    reason: Any = (
        pl.when(aside == EXCLUDED)
        .then(pl.lit("It was withdrawn."))
        .when(aside.is_not_null())
        .then(pl.format("It was set aside ({}).", aside))
        .when(pl.Series(vetoed))
        .then(pl.lit("The organisers ruled it out."))
    )
    is_marked = analysis.learning is not None and "marks" in ideas.columns
    if is_marked and not unread:
        reason = reason.when(free & (pl.col("marks") == 0)).then(pl.lit(no_mark))
    if min_merit is not None:
        if not is_marked:
            raise LlaError("--min-merit / min_merit= needs marks. Learn from some first.")
        floor = _number(min_merit, "min_merit")
        below = free & (pl.col("merit") < floor).fill_null(True)
        reason = reason.when(below).then(pl.lit(f"Its merit is below {floor:g}."))
    reason = reason.when(pl.Series(unpriced | np.zeros(len(ideas), bool))).then(pl.lit(no_cost))
    reasons = ideas.select(reason=reason).to_series()
    if len(clash := ideas.select("id", reasons).filter(forced).drop_nulls().sort("id")):
        raise LlaError(f"Idea {quoted(clash['id'][0])} cannot be included. {clash['reason'][0]}")
    causes = {no_mark: "no judge has marked them", no_cost: "they have no cost"}
    copies = pl.Series(idea_numbers(analysis))
    return reasons, [
        f"Left out because {cause}: {counted(count, 'idea')}."
        for text, cause in causes.items()
        if (count := copies.filter(reasons == text).n_unique())
    ]


def _below_average(analysis: Analysis) -> Flags:
    """Tell which rows have less merit than the mean of their round's marked ideas."""
    ideas = analysis.ideas.select("merit", "marks", round=row_rounds(analysis))
    first = pl.Series(idea_numbers(analysis)).is_first_distinct()
    mean = pl.col("merit").filter(first, pl.col("marks") > 0).mean().over("round")
    return (
        ideas.select((pl.col("merit") - mean).round(9) < 0).to_series().fill_null(True).to_numpy()
    )


def _round_rules(
    analysis: Analysis,
    copies: Ints,
    rows: Ints,
    size: Any,
    budget: Any,
    costs: Floats | None,
    notes: list[str],
) -> list[_Rule]:
    """Return the size and the budget, which each round has to itself."""
    rounds, rules = row_rounds(analysis), []
    each = "" if analysis.rounds is None else " in each round"
    names = [""] * (int(rounds.max()) + 1)
    if size is not None:
        size = check_count(size, "size")
        firsts = rows[np.unique(copies[rows], return_index=True)[1]]
        low = np.minimum(np.bincount(rounds[firsts], minlength=len(names)), size)
        if budget is None and (low < size).any():
            notes.append(f"Fewer than {size:,} ideas can win{each and ' in some rounds'}.")
        text = f"{'' if budget is None else 'at most '}{counted(size, 'winner')}{each}"
        full = "Every place was taken."
        rules.append(_Rule(text, rounds, names, low * (budget is None), size, full=full))
    if budget is not None and costs is not None:
        if (amount := _number(budget, "budget")) < 0:
            raise LlaError(f"budget is {quoted(budget)}. Give 0 or more.")
        text, full = f"a budget of {_amount(amount)}{each}", "It costs more than was left."
        weight = (costs * _UNITS).round()
        rules.append(_Rule(text, rounds, names, 0, round(amount * _UNITS), weight, full))
    return rules


def _quota_rules(
    analysis: Analysis, least: Any, most: Any, by: str | None
) -> tuple[list[_Rule], list[tuple[str, pl.Series, Ints, Floats, Floats]]]:
    """Return the quotas, and for each column its groups, their rows and their bounds."""
    asked: dict[str | None, list[tuple[bool, str | None, int]]] = {}
    for is_low, name, given in ((True, "least", least), (False, "most", most)):
        entries = given if isinstance(given, Mapping) else {} if given is None else {None: given}
        for key, count in entries.items():
            column, group = _quota_target(analysis, key, by)
            asked.setdefault(column, []).append((is_low, group, check_count(count, name, 0)))
    rules, tables = [], []
    for column, quotas in asked.items():
        cells = group_cells(analysis, column)
        groups = cells.drop_nulls().unique().sort()
        index = (cells.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()
        noun, private = column or "theme", column is not None and column == analysis.options.author
        names = [f" in {noun} {quoted(name)}" for name in groups]
        names = [" by one author"] * len(names) if private else names
        bounds = {True: np.zeros(len(names)), False: np.full(len(names), np.inf)}
        for is_low, group, count in quotas:
            # A quota for one group takes the place of that for all.
            own = [name for side, name, _ in quotas if side == is_low and name is not None]
            covered = (~groups.is_in(own) if group is None else groups == group).to_numpy()
            bounds[is_low][covered] = count
            where = f" for each {'other ' * bool(own)}{noun}"
            where = where if group is None else names[covered.argmax()]
            rules.append(
                _Rule(
                    f"at {'least' if is_low else 'most'} {count:,}{where}",
                    np.where(np.append(covered, False)[index], index, -1),
                    names,
                    low=count * covered * is_low,
                    high=np.inf if is_low else count,
                    full=f"The limit of {counted(count, 'winner')}{{}} was reached.",
                )
            )
        if not private and len(groups) <= MOST_GROUPS:
            tables.append((noun, groups, index, bounds[True], bounds[False]))
    return rules, tables


def _quota_target(analysis: Analysis, key: Any, by: str | None) -> tuple[str | None, str | None]:
    """Return a quota's column, or None for the themes, and its group, or None for each."""

    def column_of(name: str | None) -> str | None:
        carried = match_column(list(analysis.options.columns), name or "")
        is_ours = name is None or (carried is None and name.lower() in ("theme", "themes"))
        return None if is_ours else analysis.column(str(name)).name

    def groups_of(column: str | None) -> list[str]:
        return group_cells(analysis, column).drop_nulls().unique().sort().to_list()

    column = column_of(by)
    if key is None:
        return column, None
    if isinstance(key, str) and not match_column(groups_of(column), key):
        columns = [*analysis.options.columns, "theme"]
        if match_column(columns, key) or key == "theme":
            return column_of(key), None
        first, colon, rest = key.partition(":")
        if colon and (match_column(columns, first) or first == "theme"):
            column, key = column_of(first), rest.strip()
    if column is None:
        return None, analysis.model.catalog["theme_label"][find_theme(analysis, key)]
    if (group := match_column(groups_of(column), str(key))) is None:
        raise LlaError(
            f"Column {quoted(column)} has no group {quoted(key)}. "
            f"It has {listed(groups_of(column), 10)}."
        )
    return column, group


def group_cells(analysis: Analysis, column: str | None) -> pl.Series:
    """Return each row's group. A row that is set aside has none, so it makes no group."""
    cells = analysis.ideas["theme_label"] if column is None else analysis.column(column)
    cells = as_typed(cells).set(analysis.ideas["set_aside"].is_not_null(), None)
    return cells if column is None else cells.to_frame().select(one_spelling(pl.first()))[:, 0]


class _Program:
    """The rules as bounds on A·x, with a column for each idea that can win, best first.

    An idea's fate is `_TAKEN`, the row of A that it would break, or `_RESERVED` if it would leave
    too little for a lower bound.
    """

    def __init__(self, rules: list[_Rule], rows: Ints) -> None:
        self.rules, self.size = rules, len(rows)
        self.minimums_first = any(rule.weight is not None for rule in rules)
        blocks, low, high = [], [], []
        for rule in rules:
            group, count = rule.group[rows], max(len(rule.names), int(rule.group.max()) + 1)
            held = np.flatnonzero(group >= 0)
            weight = np.ones(len(rows)) if rule.weight is None else rule.weight[rows]
            blocks.append(sparse.csr_array((weight[held], (group[held], held)), (count, len(rows))))
            low.append(np.broadcast_to(rule.low, count))
            high.append(np.broadcast_to(rule.high, count))
        self.matrix = sparse.vstack(blocks, format="csr")
        self.columns = self.matrix.tocsc()
        self.low, self.high = np.concatenate(low, dtype=float), np.concatenate(high, dtype=float)
        self.rule = np.repeat(np.arange(len(rules)), list(map(len, low)))

    def in_order(self, forced: Flags) -> Ints:
        """Return the fates under the lexicographic maximum."""
        fate, used = self._start()
        for idea in np.flatnonzero(forced).tolist():
            self._take(idea, fate, used)
        witness = None
        while True:
            rest, total = self._greedy(fate.copy(), used.copy())
            if (total >= self.low).all() and (total <= self.high).all():
                return rest
            if witness is None:
                witness = self._solve(fate)
                if witness is None:
                    raise self._conflict()
            # The witness meets every rule, so its next idea wins unless an earlier one can.
            while (used < self.low).any():
                is_open = self._candidates(fate, used)
                idea = int((witness & is_open).argmax())
                earlier = is_open & (np.arange(self.size) < idea)
                if earlier.any() and (better := self._solve(fate, one_of=earlier)) is not None:
                    witness = better
                    continue
                fate[earlier] = _RESERVED
                self._take(idea, fate, used)

    def bar_leftovers(self, fate: Ints, weak: Flags, rounds: Ints) -> int:
        """Turn down, and count, the weak winners that rank below an idea that cost too much.

        The worst go first, so those that a minimum needs are their groups' best.
        """
        total, barred = self.matrix @ (fate == _TAKEN).astype(float), 0
        too_dear = np.isin(fate, [_RESERVED, *self._budget_rows()])
        for idea in self._winners_below(fate, too_dear, rounds)[::-1].tolist():
            rows = self._rows_of(idea)
            rows = rows[self.low[rows] > 0]
            if weak[idea] and (total[rows] > self.low[rows]).all():
                fate[idea], barred = _WEAK, barred + 1
                total[rows] -= 1
        return barred

    def highest_total(self, values: Floats, notes: list[str]) -> Ints:
        """Return the fates under the highest sum of values."""
        fate, used = self._start()
        best = self._solve(fate, values=values, notes=notes)
        if best is None:
            raise self._conflict()
        for idea in np.flatnonzero(best).tolist():
            self._take(idea, fate, used)
        return np.where(fate == _OPEN, _RESERVED, fate)

    def reasons(self, fate: Ints, forced: Flags, rounds: Ints, aim: str) -> pl.Series:
        """Put each fate into words."""
        won = fate == _TAKEN
        total = self.matrix @ won.astype(float)
        # A copy of a winner is told so, whatever else it would break. Copies are the first rule.
        copy = self.columns.indices[self.columns.indptr[:-1]]
        fate = np.where(~won & (total[copy] > 0), 0, fate)
        words = {
            _TAKEN: "It ranks among the best that the rules allow.",
            _RESERVED: "What was left was needed to meet the other rules.",
            _WEAK: "Its merit is below the average, and better ideas went without.",
        }
        for row in np.unique(fate[fate >= 0]).tolist():
            words[row] = self.rules[self.rule[row]].full.format(self._name(row))
        if aim == "total":
            words = dict.fromkeys(words, "Other ideas give more merit in all.") | {
                0: self.rules[0].full,
                _TAKEN: "It is in the set with the most merit in all.",
            }
        reasons = pl.Series(fate).replace_strict(words, return_dtype=pl.String)
        if aim == "order":
            cheap = self._winners_below(fate, np.isin(fate, self._budget_rows()), rounds)
            reasons.scatter(cheap, "The budget still had room for it, but not for a better idea.")
        lost = (fate == _RESERVED) | np.isin(fate, self._round_rows())
        for idea in self._winners_below(fate, lost, rounds).tolist():
            tight = [r for r in self._rows_of(idea) if total[r] == self.low[r] and self._name(r)]
            if tight and aim == "order":
                least = counted(int(self.low[tight[0]]), "winner")
                reasons[idea] = f"It makes up the minimum of {least}{self._name(tight[0])}."
        return reasons.scatter(np.flatnonzero(forced), "The organisers included it by name.")

    def _winners_below(self, fate: Ints, is_lost: Flags, rounds: Ints) -> Ints:
        """Return the winners that rank below one of these losers in their round."""
        first, lost = np.full(rounds.max(initial=0) + 1, self.size), np.flatnonzero(is_lost)
        np.minimum.at(first, rounds[lost], lost)
        return np.flatnonzero((fate == _TAKEN) & (np.arange(self.size) > first[rounds]))

    def _budget_rows(self) -> Ints:
        return np.flatnonzero(np.array([rule.weight is not None for rule in self.rules])[self.rule])

    def _round_rows(self) -> Ints:
        """Return the rows of the size and the budget, whose groups have no names."""
        return np.flatnonzero(np.array([rule.names[:1] == [""] for rule in self.rules])[self.rule])

    def _name(self, row: int) -> str:
        names = self.rules[self.rule[row]].names
        return names[row - np.searchsorted(self.rule, self.rule[row])] if names else ""

    def _rows_of(self, idea: int) -> Ints:
        return self.columns.indices[self.columns.indptr[idea] : self.columns.indptr[idea + 1]]

    def _start(self) -> tuple[Ints, Floats]:
        fate, entries = np.full(self.size, _OPEN), self.matrix.tocoo()
        over = entries.data > self.high[entries.row]
        fate[entries.col[over]] = entries.row[over]
        return fate, np.zeros(len(self.low))

    def _take(self, idea: int, fate: Ints, used: Floats) -> None:
        """Let an idea win, and close those that no longer fit."""
        fate[idea], rows, start = _TAKEN, self._rows_of(idea), self.columns.indptr[idea]
        used[rows] += self.columns.data[start : start + len(rows)]
        for row in rows:
            span = slice(*self.matrix.indptr[row : row + 2])
            over = self.matrix.indices[span][self.matrix.data[span] > self.high[row] - used[row]]
            fate[over[fate[over] == _OPEN]] = row

    def _candidates(self, fate: Ints, used: Floats) -> Flags:
        """Tell which ideas may win next."""
        if self.minimums_first and (unmet := used < self.low).any():
            return (fate == _OPEN) & (unmet.astype(float) @ self.matrix > 0)
        return fate == _OPEN

    def _greedy(self, fate: Ints, used: Floats) -> tuple[Ints, Floats]:
        while (is_open := self._candidates(fate, used)).any():
            if not self._reserve(fate, used):
                self._take(int(is_open.argmax()), fate, used)
        return fate, used

    def _reserve(self, fate: Ints, used: Floats) -> bool:
        """Close the ideas that leave less than the unmet minimums need at their cheapest.

        The bound closes no idea that could win, and spares most selections the solver.
        """
        is_open, limits = fate == _OPEN, self._round_rows()
        unmet = np.setdiff1d(np.flatnonzero(used < self.low), limits)
        for rule in np.unique(self.rule[unmet]):
            rows = unmet[self.rule[unmet] == rule]
            members = self.matrix[rows].tocoo()
            group, idea = members.row[is_open[members.col]], members.col[is_open[members.col]]
            for limit in limits[self.high[limits] < np.inf]:
                weight = self.matrix[[limit]].toarray()[0]
                cheapest = np.full(len(rows), weight.max())
                np.minimum.at(cheapest, group, weight[idea])
                weight[idea] -= cheapest[group]
                spare = self.high[limit] - used[limit] - cheapest @ (self.low - used)[rows]
                fate[is_open & (weight > spare)] = _RESERVED
        return bool((fate[is_open] != _OPEN).any())

    def _solve(
        self,
        fate: Ints,
        *,
        one_of: Flags | None = None,
        values: Floats | None = None,
        kept: Flags | None = None,
        notes: list[str] | None = None,
    ) -> Flags | None:
        """Return winners that agree with the fates and meet the ``kept`` rows, or None."""
        from scipy.optimize import Bounds, LinearConstraint, milp

        kept = np.ones(len(self.low), bool) if kept is None else kept
        kept = kept & ((self.low > 0) | (self.matrix.sum(axis=1) > self.high))
        matrix, low, high = self.matrix[kept], self.low[kept], self.high[kept]
        if not self.size:
            return None if low.any() else np.zeros(0, bool)
        scale = 1 / np.maximum(matrix.max(axis=1).toarray().ravel(), 1)
        scaled = (matrix * scale[:, None]).tocsc()
        # The solver of SciPy 1.14 takes only 32-bit indices.
        scaled.indices, scaled.indptr = scaled.indices.astype("i4"), scaled.indptr.astype("i4")
        limits = [LinearConstraint(scaled, low * scale, high * scale)]
        if one_of is not None:
            limits.append(LinearConstraint(one_of[None].astype(float), lb=1))
        # Any solution is a witness, but one that favours the first ideas spares further searches.
        gains = 1 / np.cumsum(fate == _OPEN).clip(1) ** 2 if values is None else values
        exact = {"mip_rel_gap": 0, "node_limit": _MOST_NODES}
        while True:
            found = milp(
                -gains,
                constraints=limits,
                integrality=1,
                bounds=Bounds(fate == _TAKEN, (fate == _TAKEN) | (fate == _OPEN)),
                options={"presolve": False} | ({"mip_rel_gap": 1} if values is None else exact),
            )
            if found.x is None:
                return None
            won = found.x > 0.5
            if (matrix @ won.astype(float) <= high).all():
                break
            # The solver's tolerance let a sum pass that is over the budget.
            limits.append(LinearConstraint(won[None].astype(float), ub=won.sum() - 1))
        if notes is not None and not found.success:
            notes.append(f"The search was cut short: a total {found.mip_gap:.2%} higher may exist.")
        return won

    def _conflict(self) -> LlaError:
        """Name rules that cannot all be met, though any fewer of them can."""
        members = np.diff(self.matrix.indptr)
        if len(short := np.flatnonzero(members < self.low)):
            return LlaError(
                f"The rule “{self.rules[self.rule[short[0]]].text}” cannot be met: "
                f"{counted(int(members[short[0]]), 'idea')}{self._name(short[0])} can win. "
                "Lower it, or have more ideas marked."
            )
        needed, nothing = np.ones(len(self.rules), bool), np.full(self.size, _OPEN)
        for rule in range(len(self.rules)):
            needed[rule] = False
            needed[rule] = self._solve(nothing, kept=needed[self.rule]) is not None
        texts = [f"“{rule.text}”" for rule, kept in zip(self.rules, needed, strict=True) if kept]
        return LlaError(f"These rules conflict: {joined(texts, len(texts))}. Relax one of them.")


def _values(analysis: Analysis) -> Floats:
    """Return the merits, or without marks each idea's percentile, which can be summed."""
    if analysis.learning is not None and "merit" in analysis.ideas.columns:
        return analysis.ideas["merit"].fill_null(0).to_numpy()
    return 1 - (analysis.ideas["rank"].to_numpy() - 1) / len(analysis.ideas)


def _ties(analysis: Analysis, rows: Ints, fate: Ints, copies: Ints) -> list[str]:
    """Report the losers that a winner leads by nothing but its id, or a lone judge's by wording."""
    merit = analysis.merit.round(6) if analysis.learning else analysis.merit
    table = pl.DataFrame({"merit": merit, "round": row_rounds(analysis), "copy": copies})
    won, lost = table[rows[fate == _TAKEN]], table[rows[fate != _TAKEN]]
    tied = lost.join(won, "copy", "anti").join(won, ["merit", "round"], "semi")["copy"].n_unique()
    return [f"Not selected, though tied with a winner: {counted(tied, 'idea')}."] * bool(tied)


def _idea_table(
    analysis: Analysis, selected: Flags, reasons: pl.Series, costs: Floats | None
) -> pl.DataFrame:
    ideas = analysis.ideas
    merit = MERIT_COLUMNS if analysis.learning else ()
    return ideas.select(
        "id",
        pl.when(pl.col("set_aside").ne_missing(EXCLUDED)).then("text"),
        pl.Series("selected", selected),
        reasons,
        "rank",
        *round_column(analysis),
        *([] if costs is None else [pl.Series("cost", costs, nan_to_null=True)]),
        *(name for name in merit if name in ideas.columns),
        "theme",
        "theme_label",
    )


def _group_table(
    groups: list[tuple[str, pl.Series, Ints, Floats, Floats]], selected: Flags
) -> pl.DataFrame:
    rows = [
        (noun, name, int((selected & (index == at)).sum()), int(low[at]), most)
        for noun, names, index, low, high in groups
        for at, name in enumerate(names)
        for most in [int(high[at]) if high[at] < np.inf else None]
    ]
    counts = dict.fromkeys(("selected", "least", "most"), pl.Int64)
    return pl.DataFrame(rows, {"by": pl.String, "group": pl.String, **counts}, orient="row")


def _number(value: Any, name: str) -> float:
    """Return a finite number, which may be written as in a cell."""
    if isinstance(value, str):
        value = as_numbers(pl.Series(name, [value]))[0]
    if isinstance(value, bool) or not isinstance(value, Real) or not np.isfinite(float(value)):
        raise LlaError(f"{name} is {quoted(value)}. Give a number.")
    return float(value)


def _amount(value: Any) -> str:
    return f"{value:,.2f}".removesuffix(".00")
