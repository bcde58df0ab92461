"""`code`: answers → the codes of a frame → shares, agreement, suggestions and rows to code next.

`lla.bridge.codes` assigns the codes. A share is not the count of its assignments, which leans
towards the codes that are easy to recognise. It is a difference estimator (Särndal, Swensson and
Wretman, 1992, section 6.3), with p each answer's predicted chance, left out for a coded answer:

    share = (Σ coded w·y + Σ other w·p + r·Σ other w) / Σ w

r is the other answers' mean error y − p, estimated from the coded ones. That needs a random sample,
and uncertainty sampling picks none. So a fixed part of the answers is *reserved*: only those are
ever picked for being unsure, and they never serve as the sample. The part depends on the texts
alone, so a later run knows it in whatever form the codes come back.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.analysis import Analysis, check_analysis
from lla.analysis.result import Result
from lla.arrays import Flags, Floats, Ints, indicator
from lla.bridge.codes import Assignment, assign_codes, blank_labels, distinct_labels
from lla.bridge.counts import Predictions
from lla.bridge.events import Labels, mark_labels, named_events, names_in, read_events, read_known
from lla.bridge.result import assignment_table
from lla.errors import LlaError
from lla.lenses.compare import contrasts
from lla.lenses.rows import Partition, Rows, active_rows, group_rows
from lla.messages import counted, joined, listed, percent, quoted
from lla.stats import effective_size, ratio, round_sums, share_interval

# Reserved are this part of the distinct answers, and any that this share of the rows repeat.
_RESERVED, _FREQUENT, _FREQUENT_ROWS = 0.25, 0.01, 5
# A share from names and descriptions alone is about as good as a count of this many random answers.
_NAMES_WORTH = 15
# Only about this share of such assignments is right, and the interval's low end counts no others.
_NAMES_PRECISION = 0.3
# The sample's errors are smoothed by this many more, so that seeing none leaves room for some.
_UNSEEN_ERRORS = 1.0
# A sitting's work. Once half of one is done, the model picks half of the rows.
_BATCH = 100
# Agreement on fewer coded answers is mostly chance.
_LEAST_TESTED = 20
# Beyond this many, more coded answers change little.
_ENOUGH_CODED = 1000
# A suggestion needs this many uncoded answers, and this many times the other themes' share of them.
_LEAST_SUGGESTED, _SUGGESTED_LIFT = 3, 1.5
# The table has any further differences between groups.
_NAMED_DIFFERENCES = 6
# The readers speak of events. A user's own words are in quotes, and stay.
_EVENT = re.compile(r"""('.*?'(?!\w)|".*?")|\b([Ee])vent(?=s?\b)""")


@dataclass(frozen=True, eq=False, repr=False)
class Coding(Result):
    """What `code` returns. docs/coding.md describes the tables.

    ``texts`` has the ``id`` and ``text`` of the answers that the shares are of. ``coded`` counts
    those that the coder did, and ``tested`` those behind ``agreement``, a micro-averaged F1.
    ``so_far`` has the coder's own codes in the form of ``to_label``. ``non_answers`` counts the
    rows that were set aside as saying nothing.
    """

    title = "Codes"
    codes: pl.DataFrame
    assignments: pl.DataFrame
    texts: pl.DataFrame
    uncoded: pl.DataFrame
    suggestions: pl.DataFrame
    to_label: pl.DataFrame
    so_far: pl.DataFrame
    non_answers: int
    coded: int
    tested: int
    agreement: float | None
    weighted: bool
    notes: tuple[str, ...]
    _estimator: "_Estimator"

    @property
    def estimated(self) -> bool:
        """Whether a model coded any answer."""
        return self.coded < len(self.texts)

    def compare(self, by: Any) -> "CodesByGroup":
        """Return each code's share in each group. The groups' shares add up to those of ``codes``.

        ``by`` is a column's name, or a group for each row, as in `lla.compare`.
        """
        groups, estimator = group_rows(self._estimator.rows, by), self._estimator
        held = (estimator.assignment.scores[groups.rows.positions] > 0).astype(np.int8)
        table = contrasts(groups, self.codes.select("code"), held, estimator.sums(groups))
        return CodesByGroup(groups.column, table, groups.members(), self)

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {"codes": self.codes, "code_assignments": self.assignments}
        if len(self.uncoded):
            tables |= {"uncoded": self.uncoded, "code_suggestions": self.suggestions}
        if len(self.to_label):
            tables["to_code"] = pl.concat([self.to_label, self.so_far])
        return tables

    def summary(self) -> list[str]:
        lines = [self._source()]
        name, share, low, high = (
            self.codes.sort(-pl.col("share"), "code").select("code", "share", "low", "high").row(0)
        )
        if self.coded and share:
            lines.append(
                f"The commonest code is {listed([name])}, with a {'weighted ' * self.weighted}"
                f"share of {percent(share)} (likely between {percent(low)} and {percent(high)})."
            )
        if self.agreement is not None:
            lines.append(
                f"On {counted(self.tested, 'coded answer')}, each hidden from the model in turn, "
                f"its agreement with the coder is {self.agreement:.2f} (F1), where 1 is the very "
                "same codes."
            )
        if len(self.uncoded):
            lines.append(
                f"Left without a code, as none fits: {counted(len(self.uncoded), 'answer')}."
            )
        if aside := self.assignments.join(self.texts, "id", "anti")["id"].n_unique():
            lines.append(
                f"The coder also codes non-answers, so {aside:,} of those have a code. "
                "They are counted apart, and are in no share."
            )
        elif self.non_answers:
            lines.append(
                f"The shares leave out {counted(self.non_answers, 'non-answer')}, such as "
                "“Nothing” or “No comment”, even if a code is meant for them."
            )
        return lines

    def advice(self) -> list[str]:
        lines = list(self.notes)
        if len(self.suggestions):
            lines.append(f"New codes to consider: {listed(self.suggestions['label'].to_list())}.")
        if len(self.to_label) and self.coded < _ENOUGH_CODED:
            lines.append(
                f"For surer figures, code the {counted(len(self.to_label), 'row')} in a copy "
                "of to_code.csv (to_label), and pass all coded rows as --known / known=."
            )
        return lines

    def _source(self) -> str:
        answers, codes = counted(len(self.texts), "answer"), counted(len(self.codes), "code")
        if not self.estimated:
            return f"A person coded {answers} to {codes}."
        if not self.coded:
            return (
                f"A model coded {answers} to {codes}, from their names and descriptions alone. "
                "Nobody has checked it, so the shares are rough guesses."
            )
        return (
            f"Of {answers}, a person coded {self.coded:,} and a model the rest, to {codes}. The "
            "shares allow for its errors, so they differ from the counts. They hold if the person "
            "coded a random sample or the rows that were proposed."
        )


@dataclass(frozen=True, eq=False, repr=False)
class CodesByGroup(Result):
    """What `Coding.compare` returns. ``codes`` and ``members`` are as a `Comparison`'s."""

    by: str
    codes: pl.DataFrame
    members: pl.DataFrame
    coding: Coding

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Codes by {self.by}"

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"group_codes": self.codes}

    def summary(self) -> list[str]:
        if not self.coding.coded:
            return ["Nobody has checked the codes, so no difference between groups can be stated."]
        found = self.codes.drop_nulls("finding").sort("p_value", "code", "group")
        # With two groups, one's less is the other's more.
        if self.codes["group"].n_unique() == 2:
            found = found.filter(finding="over")
        named = [
            f"{quoted(name)} in {quoted(group)} ({percent(share)} against {percent(others)})"
            for name, group, share, others in found["code", "group", "share", "others_share"].rows()
        ]
        doubt = "chance and the model's errors" if self.coding.estimated else "chance"
        if not named:
            return [f"By {quoted(self.by)}, no code differs by more than {doubt} could explain."]
        return [
            f"By {quoted(self.by)}, these shares differ from the other groups' by more than "
            f"{doubt} could explain: {joined(named, _NAMED_DIFFERENCES)}."
        ]


def code(analysis: Analysis, codes: Any, known: Any = None) -> Coding:
    """Give each answer its codes, and estimate each code's share with a 95% interval.

    ``codes`` is a list of names, a dict from name to description, a frame or a file. With None,
    they are the names in ``known``. That is a column, a table or dict by id, or for each row a list
    of names or None. Known codes stand, and teach the rest. See docs/coding.md.

    >>> import lla
    >>> analysis = lla.analyze(["Bus lanes for bikes", "Cheaper bus fares", "Plant more trees"])
    >>> result = code(analysis, ["Buses", "Cycling"], ["Buses|Cycling", "Buses", "none"])
    >>> result.codes.select("code", "ideas", pl.col("share").round(2)).rows()
    [('Buses', 2, 0.67), ('Cycling', 1, 0.33)]
    """
    active, ideas = check_analysis(analysis).corpus.active, analysis.ideas
    non_answer = ideas["set_aside"].is_in(["non-answer", "no content word"]).fill_null(False)
    with speaking_of_codes():
        cells = read_known(analysis, known)
        names = names_in(cells.filter(active | non_answer.to_numpy()))
        if codes is None and not names:
            raise LlaError("There are no codes. Give a list of them, or rows that are coded.")
        frame = named_events(names) if codes is None else read_events(codes)
        labels = mark_labels(cells, frame.names, active)
        aside = mark_labels(cells, frame.names, non_answer.to_numpy())
        assignment, notes = assign_codes(analysis, frame, labels, "refined", frame=True)
    held = assignment.scores > 0
    extra = _non_answer_codes(ideas["text"], non_answer.to_numpy(), aside)
    given = labels.given | aside.given
    assignments = assignment_table(assignment.scores + extra, ideas["id"], frame.names, given)
    reserved = _reserved(analysis)
    labelled, targets = distinct_labels(labels, analysis.corpus.distinct_index)
    tested, agreement, by_code = _agreement(assignment, labelled, targets, ~reserved[labelled])
    estimator = _Estimator(active_rows(analysis), assignment, labels, reserved)
    table = {"code": frame.names, "ideas": held.sum(axis=0)} | estimator.shares()
    table |= {"coded": labels.held.sum(axis=0).astype(int)} | by_code
    uncoded = active & (held.sum(axis=1) == 0)
    own = cells.list.join("|").replace("", "none")
    return Coding(
        codes=pl.DataFrame(table | {"non_answers": (extra > 0).sum(axis=0)}).fill_nan(None),
        assignments=assignments.rename({"event": "code"}),
        texts=ideas.select("id", "text").filter(active),
        uncoded=ideas.select("id", "text", "theme", label="theme_label").filter(uncoded),
        suggestions=_suggestions(analysis, uncoded),
        to_label=_rows_to_code(analysis, assignment.predictions, labelled, reserved),
        so_far=ideas.select("id", "text", codes=own).filter(given),
        non_answers=int(non_answer.sum()),
        coded=int(labels.given.sum()),
        tested=tested,
        agreement=agreement,
        weighted=analysis.options.weight is not None,
        notes=tuple(map(_of_codes, (*frame.notes, *notes))),
        _estimator=estimator,
    )


def first_to_code(analysis: Analysis, coded: Flags) -> pl.DataFrame:
    """Return the rows that `code` proposes while it has no model, without the ``coded`` ones."""
    index = analysis.corpus.distinct_index
    return _rows_to_code(analysis, None, index[coded & (index >= 0)], _reserved(analysis))


@contextmanager
def speaking_of_codes() -> Iterator[None]:
    """Reword the errors of the readers, which speak of events."""
    try:
        yield
    except LlaError as error:
        error.args = (_of_codes(str(error)),)
        raise


def _of_codes(message: str) -> str:
    """Reword a message about events.

    >>> _of_codes("Event 'Street events' is not among the events.")
    "Code 'Street events' is not among the codes."
    """
    message = message.replace(", or give none to use the themes", "").replace("'event'", "'code'")
    return _EVENT.sub(lambda found: found[1] or ("Code" if found[2] == "E" else "code"), message)


def _non_answer_codes(texts: pl.Series, non_answer: Flags, labels: Labels) -> csr_array:
    """Give a non-answer the codes of most coded ones with its text, or else of most coded ones."""
    rows = np.flatnonzero(non_answer)
    if not labels.held.nnz:
        return labels.held
    keys = texts.gather(rows).str.to_lowercase().str.replace_all(r"\W", "")
    wordings = indicator(keys.rank("dense").to_numpy().astype(int) - 1)
    sums, sizes = (wordings.T @ labels.held[rows]).toarray(), wordings.T @ labels.given[rows]
    shares = np.where(sizes[:, None] > 0, ratio(sums, sizes[:, None]), sums.sum(0) / sizes.sum())
    inferred = (wordings @ csr_array(shares.round(6) * (shares > 0.5))).tocoo()
    waiting = ~labels.given[rows[inferred.row]]
    cells = inferred.data[waiting], (rows[inferred.row[waiting]], inferred.col[waiting])
    return labels.held + csr_array(cells, labels.held.shape)


def _reserved(analysis: Analysis) -> Flags:
    """Mark the distinct answers, which are in hash order, that may be picked on purpose."""
    index = analysis.corpus.distinct_index
    rows = np.bincount(index[index >= 0])
    last = np.arange(len(rows)) >= (1 - _RESERVED) * len(rows)
    return last | (rows >= max(_FREQUENT * rows.sum(), _FREQUENT_ROWS))


def picked_rows(analysis: Analysis, labels: Labels) -> Flags:
    """Mark the coded rows that `code` may have proposed for being unsure or frequent.

    Its random proposals are the first answers in hash order, but for any that the coder skipped.
    A sample that is spread over that order was drawn some other way, and none of it is marked.
    """
    index, reserved = analysis.corpus.distinct_index, _reserved(analysis)
    sample = np.flatnonzero(np.isin(np.flatnonzero(~reserved), index[labels.given]))
    proposed = 0 < len(sample) < np.count_nonzero(~reserved) and np.median(sample) < len(sample)
    return labels.given & reserved[index] & bool(proposed)


@dataclass(frozen=True, eq=False)
class _Estimator:
    """The difference estimator of each code's share, among all active ``rows`` or in groups."""

    rows: Rows
    assignment: Assignment
    labels: Labels
    reserved: Flags

    def shares(self) -> dict[str, Floats]:
        """Return each code's share, and Wilson's interval at the sample size that has its variance.

        The variance is that of counting all people, share·(1 − share) / Kish's n, plus the model's.
        """
        rows = self.rows
        whole = Partition(rows, np.zeros(len(rows), int), 1)
        sums, own, error = self.sums(whole)[..., 0]
        share = round_sums(sums / rows.survey_weights.sum())
        size = 1 / (1 / whole.sizes + np.minimum(error, 1 / _NAMES_WORTH))
        shares = np.array([share, round_sums(own / round_sums(whole.weight_sums[0]))])
        low, high = share_interval(shares, size)
        if not self.labels.given.any():
            low = share_interval(_NAMES_PRECISION * shares, size)[0]
        return {"share": share, "low": low.round(6), "high": high.round(6)}

    def sums(self, cells: Partition) -> Floats:
        """Return the estimate that `contrasts` takes, for each code (row) and cell (column)."""
        cell = np.full(len(self.rows.analysis.ideas), -1)
        cell[cells.rows.positions] = cells.index
        weights, people = self.rows.analysis.weights, np.zeros(len(cell))
        people[cells.rows.positions] = cells.rows.test_weights
        sums, own, error = self._by_cell(weights, cell, len(cells))
        if (cells.rows.sample_weights < 1).any():
            own = self._by_cell(people, cell, len(cells))[1]
        return np.array([sums.T, own.T, error.T])

    def _by_cell(self, weights: Floats, cell: Ints, size: int) -> tuple[Floats, Floats, Floats]:
        """Return each cell's sums to show and to test, and its shares' variance over p(1 − p).

        A model may misread one group's wording, so a test corrects each cell by its own coded rows.
        That is noisy. The sums to show take the correction of all rows, and the part 1 − v / d² of
        a cell's own departure d from it, whose variance is v. They add up to the sums of all rows.
        """
        predictions, labels = self.assignment.predictions, self.labels
        members = indicator(cell + 1, size + 1).T
        if predictions is None or not labels.given.any():
            sums = (members.multiply(weights) @ (self.assignment.scores > 0)).toarray()[1:]
            return (
                sums,
                sums,
                np.full(sums.shape, float(not labels.given[self.rows.positions].all())),
            )
        _, waiting, overall, _ = _totals(weights, predictions, labels, self.reserved)
        chances = predictions.left_out
        chances = _scaled(chances, 1, waiting @ chances, waiting.sum(), overall)
        found = []
        for at in range(-1, size):
            known, left, *estimate = _totals(
                weights * (cell == at), predictions, labels, self.reserved
            )
            found.append((known, left.sum(), left @ chances, *estimate))
        known, room, pooled, own, variance = map(np.array, zip(*found, strict=True))
        shrunk = pooled + (own - pooled) * np.fmax(1 - ratio(variance, (own - pooled) ** 2), 0)
        sums = known + _scaled(shrunk, room[:, None], shrunk.sum(axis=0), room.sum(), overall)
        share = sums.sum(axis=0) / weights.sum()
        labelled = np.unique(predictions.distinct_index[labels.given])
        # The variance is smoothed, so the share that it is set against must be too.
        smoothing = _UNSEEN_ERRORS / (np.count_nonzero(~self.reserved[labelled]) + _NAMES_WORTH)
        error = ratio(
            variance, (members @ weights)[:, None] ** 2 * (share * (1 - share) + smoothing)
        )
        return round_sums(sums[1:]), round_sums(known + own)[1:], np.fmin(error[1:], 1).round(9)


def _scaled(
    parts: Floats, most: Floats | float, summed: Floats, room: float, wanted: Floats
) -> Floats:
    """Move ``parts`` towards 0 or their ``most``, so that their sum, of ``room``, is ``wanted``.

    >>> _scaled(np.array([0.0, 0.5]), 1, np.array(0.5), 2, np.array(1.25)).tolist()
    [0.5, 0.75]
    """
    down, up = np.fmin(ratio(wanted, summed), 1), np.fmax(ratio(wanted - summed, room - summed), 0)
    return (parts * down + (most - parts) * up).round(9)


def debiased(analysis: Analysis, predictions: Predictions, labels: Labels) -> Predictions:
    """Move the uncoded answers' chances towards 0 or 1, to sum to the difference estimate."""
    _, waiting, expected, _ = _totals(analysis.weights, predictions, labels, _reserved(analysis))
    chances, summed = predictions.final, waiting @ predictions.final
    scaled = _scaled(chances, 1, summed, waiting.sum(), expected)
    return replace(predictions, final=np.where(waiting[:, None] > 0, scaled, chances))


def _totals(
    weights: Floats, predictions: Predictions, labels: Labels, reserved: Flags
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the coded sums, each uncoded answer's weight, their estimated sums and variance."""
    index, count = predictions.distinct_index, len(reserved)
    labelled, targets = distinct_labels(labels, index)
    # A copy of a coded answer takes its codes, so only the other answers are in doubt.
    waiting = round_sums(np.bincount(index + 1, weights * ~labels.given, count + 1)[1:])
    counted_in = weights @ labels.held + waiting[labelled] @ targets
    waiting[labelled] = 0
    mean_weight = round_sums(np.bincount(index + 1, weights)[1:] / np.bincount(index + 1)[1:])
    errors = targets - predictions.left_out[labelled]
    mean_error, variance = _other_errors(errors, labelled, reserved, mean_weight, waiting)
    expected = waiting @ predictions.left_out + waiting.sum() * mean_error
    return counted_in, waiting, np.clip(expected, 0, waiting.sum()), variance


def _other_errors(
    errors: Floats, labelled: Ints, reserved: Flags, weights: Floats, waiting: Floats
) -> tuple[Floats, Floats]:
    """Return the uncoded answers' mean error, and the variance of their summed errors.

    The sample estimates the errors of all distinct answers, and those seen are taken off that.
    Choosing the unsure answers changes which errors are left, but not that total.
    """
    in_sample = ~reserved[labelled]
    own, sample = weights[labelled][in_sample], errors[in_sample]
    size, others = effective_size(own.sum(), own @ own), weights.sum() - weights[labelled].sum()
    if not size or not waiting.any():
        return np.zeros(errors.shape[1]), np.full(errors.shape[1], np.inf if waiting.any() else 0)
    mean = own @ sample / own.sum()
    spread = (own**2 @ (sample - mean) ** 2 / (own @ own) * size + _UNSEEN_ERRORS) / size
    mean_error = (weights.sum() * mean - weights[labelled] @ errors) / others
    # The errors of a small sample are mostly chance, so the model keeps some say.
    mean_error *= size / (size + 1)
    unsampled = max(1 / size - weights @ weights / weights.sum() ** 2, 0)
    estimating = (waiting.sum() * weights.sum() / others) ** 2 * unsampled
    # An answer that many gave is wrong for all of them at once.
    repeating = waiting @ np.maximum(waiting - weights, 0)
    return mean_error, spread * (estimating + repeating)


def _agreement(
    assignment: Assignment, labelled: Ints, targets: Floats, in_sample: Flags
) -> tuple[int, float | None, dict[str, Floats]]:
    """Compare the sample's codes with their leave-one-out predictions.

    Return the sample's size, the micro-averaged F1, and each code's precision, recall and κ.
    """
    size, names = int(in_sample.sum()), ("precision", "recall", "kappa")
    if assignment.predictions is None or assignment.cuts is None or size < _LEAST_TESTED:
        return 0, None, dict.fromkeys(names, np.full(targets.shape[1], np.nan))
    ours = assignment.predictions.left_out[labelled[in_sample]] > assignment.cuts
    theirs = targets[in_sample] >= 0.5
    both, said, true = (ours & theirs).sum(axis=0), ours.sum(axis=0), theirs.sum(axis=0)
    chance = 2 * said * true / size
    figures = ratio(both, said), ratio(both, true), ratio(2 * both - chance, said + true - chance)
    f1 = float(2 * both.sum() / (said + true).sum()) if true.any() else None
    return size, f1, dict(zip(names, figures, strict=True))


def _suggestions(analysis: Analysis, uncoded: Flags) -> pl.DataFrame:
    """Return the themes in which uncoded answers gather, each with its surest such answer."""
    rows = analysis.ideas.select(
        "id", "text", "theme", "theme_confidence", label="theme_label", uncoded=pl.Series(uncoded)
    )
    rows = rows.with_columns(weight=analysis.weights).filter(analysis.corpus.active)
    left, weight = pl.col("uncoded"), pl.col("weight")
    example = (
        pl.col("text")
        .filter(left)
        .sort_by(-pl.col("theme_confidence").filter(left), pl.col("text").filter(left))
    )
    themes = rows.group_by("theme", "label").agg(
        ideas=left.sum().cast(pl.Int64),
        size=pl.len(),
        share_of_theme=(weight.filter(left).sum() / weight.sum()).round(9).fill_nan(None),
        example=example.first(),
    )
    share = pl.col("ideas") / pl.col("size")
    elsewhere = (int(uncoded.sum()) - pl.col("ideas")) / (len(rows) - pl.col("size")).clip(1)
    gathered = (share > 0.5) | (share > _SUGGESTED_LIFT * elsewhere)
    return (
        themes.drop_nulls("theme")
        .filter(gathered, pl.col("ideas") >= _LEAST_SUGGESTED)
        .sort(-pl.col("ideas"), "theme")
        .select("theme", "label", "ideas", "share_of_theme", "example")
    )


def _rows_to_code(
    analysis: Analysis, predictions: Predictions | None, labelled: Ints, reserved: Flags
) -> pl.DataFrame:
    """Return random answers in turn with the reserved ones whose rows have the most doubt."""
    index = analysis.corpus.distinct_index
    waiting = np.ones(len(reserved), bool)
    waiting[labelled] = False
    random, unsure = np.flatnonzero(waiting & ~reserved), np.flatnonzero(waiting & reserved)
    rows, turns = np.bincount(index + 1)[1:][unsure], np.arange(len(unsure)) + 0.5
    if predictions is not None and len(labelled) >= _BATCH // 2:
        chances = predictions.left_out[unsure]
        doubt = rows * (chances * (1 - chances)).sum(axis=1)
        unsure = unsure[np.argsort(-doubt.round(6), kind="stable")]
    else:
        # With no model to be unsure, only the answers that many gave go before the random ones.
        unsure = unsure[np.argsort(-rows, kind="stable")]
        turns[np.count_nonzero(rows >= _FREQUENT_ROWS) :] += len(random)
    order = np.argsort(np.concatenate([np.arange(len(random)), turns]), kind="stable")[:_BATCH]
    return blank_labels(analysis, np.concatenate([random, unsure])[order], "codes")
