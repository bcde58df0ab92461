"""`CrossImpact`, with its tables and its sentences.

The tables are the impacts, the events with their quadrants, the assignments, and the map between
themes and events. `ImpactAccuracy` has the precision and recall of the strong impacts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from lla.analysis.analysis import Analysis
from lla.analysis.options import check_choice
from lla.analysis.result import Result
from lla.arrays import Flags, Floats, Ints, binary
from lla.bridge.codes import positions_in
from lla.bridge.counts import Counts
from lla.bridge.events import find_event, first_column
from lla.bridge.links import ENOUGH_LABELS
from lla.errors import LlaError
from lla.io.read import read_table
from lla.io.table import as_text, unique_names
from lla.io.values import as_numbers
from lla.messages import about, counted, listed, quoted
from lla.stats import LEVEL, ratio, round_sums

# By (high influence, high dependence), as in structural analysis (MICMAC).
_QUADRANTS = ("autonomous", "dependent", "driver", "relay")
# B comes up with A more than chance explains.
_RAISED = pl.col("significant") & (pl.col("lift").fill_null(0) > 1)
# Far finer than any interval, and coarser than the rounding of a sum.
_DIGITS = 9

# A link holds this share of its theme or of its event. Each one's largest link is always shown.
_LINK_SHARE = 0.25
_LINK_WORDS = 5
_THEME_MAP = pl.Schema(
    {
        "theme": pl.Int64(),
        "theme_label": pl.String(),
        "event": pl.String(),
        "status": pl.String(),
        "ideas": pl.Int64(),
        "share_of_theme": pl.Float64(),
        "share_of_event": pl.Float64(),
        "words": pl.List(pl.String),
    }
)

_PAIR = ("given", "event")

_HEADLINES = 3


@dataclass(frozen=True, eq=False, repr=False)
class ImpactAccuracy(Result):
    """The confusion matrix of Thorleuchter and Van den Poel (2013), Table 4.

    ``cells`` has ``given``, ``event``, ``probability``, ``reference`` and ``outcome``.
    """

    title: ClassVar[str] = "Strong impacts against the reference"
    cells: pl.DataFrame
    hits: int
    false_alarms: int
    misses: int

    @property
    def precision(self) -> float | None:
        """hits / (hits + false alarms), or None if no impact is strong."""
        return _ratio(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> float | None:
        """hits / (hits + misses), or None if no impact of the reference is strong."""
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def baseline(self) -> float | None:
        """The precision of guessing: the share of the reference's impacts that are strong."""
        return _ratio(self.hits + self.misses, len(self.cells))

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"impact_accuracy": self.cells}

    def summary(self) -> list[str]:
        precision, recall, baseline = (
            "undefined" if each is None else f"{each:.0%}"
            for each in (self.precision, self.recall, self.baseline)
        )
        return [
            f"Precision is {precision} and recall is {recall} over "
            f"{counted(len(self.cells), 'impact')} (hits: {self.hits}, false alarms: "
            f"{self.false_alarms}, misses: {self.misses}). Guessing has a precision of {baseline}."
        ]


@dataclass(frozen=True, eq=False, repr=False)
class CrossImpact(Result):
    """How often each event comes up when another does. docs/cross-impact.md has the columns.

    ``total`` ideas took part, and ``labelled`` of them had known events. ``texts`` has their
    ``id`` and ``text``. ``rank_curve`` comes with the paper's method, and ``group_impacts`` and
    ``differences`` with ``by``. With the themes as events, ``mentions`` has the ``id`` and
    ``event`` of the other themes that ideas touch on. ``notes`` are for the analyst.
    ``labels_needed`` random labels would show most links. ``counted`` has the counts of
    ``assignments`` where those of ``impacts`` are estimates.
    """

    title: ClassVar[str] = "Cross impact"
    impacts: pl.DataFrame
    events: pl.DataFrame
    assignments: pl.DataFrame
    texts: pl.DataFrame
    method: str
    threshold: float
    total: int
    labelled: int
    theme_events: pl.DataFrame = field(default_factory=_THEME_MAP.to_frame)
    to_label: pl.DataFrame = field(default_factory=pl.DataFrame)
    rank_curve: pl.DataFrame | None = None
    group_impacts: pl.DataFrame | None = None
    differences: pl.DataFrame | None = None
    notes: tuple[str, ...] = ()
    mentions: pl.DataFrame | None = None
    labels_needed: int = 0
    weighted: bool = False
    counted: Counts | None = None

    @property
    def estimated(self) -> bool:
        """Whether the counts of ``impacts`` are estimates, and not those of ``assignments``."""
        return self.method == "refined" and 0 < self.labelled < self.total

    @cached_property
    def assigned(self) -> pl.DataFrame:
        """``impacts``, with the counts and shares of the very ideas that `ideas` returns.

        An estimated share stays as ``estimate``. The interval takes in both, and a pair is only
        ``significant`` if their lifts agree.
        """
        impacts = self.impacts.with_columns(estimate="probability")
        if self.counted is None:
            return impacts
        names, p_values = self.events["event"].to_list(), np.ones(self.counted.both.shape)
        plain = impact_table(self.counted, p_values, names, self.threshold)
        return plain.with_columns(
            low=pl.min_horizontal("probability", impacts["low"]),
            high=pl.max_horizontal("probability", impacts["high"]),
            p_value=impacts["p_value"],
            significant=((pl.col("lift") > 1) == (impacts["lift"] > 1)).fill_null(False)
            & impacts["significant"],
            estimate=impacts["probability"],
        )

    @property
    def exploratory(self) -> bool:
        """Whether too few ideas are labelled to check the assignment."""
        return self.labelled < min(ENOUGH_LABELS, self.total)

    @property
    def links(self) -> pl.DataFrame:
        """The significant pairs with a lift above 1, once each, from the smaller event.

        They are ordered by the lift at the low end of their interval. With the themes as events,
        each direction is a link of its own.
        """
        sure_lift = (pl.col("low") * pl.col("lift") / pl.col("probability")).round(9)
        raised = self.impacts.filter(_RAISED).sort(-sure_lift, "given_ideas", maintain_order=True)
        if self.mentions is not None:
            return raised
        smaller, same = (
            pl.col("given_ideas") < pl.col("event_ideas"),
            pl.col("given_ideas") == pl.col("event_ideas"),
        )
        return raised.filter(smaller | same & (pl.col("given") < pl.col("event")))

    def links_in(self, impacts: pl.DataFrame) -> pl.DataFrame:
        """Return the rows of ``assigned`` for those of the `links` that it bears out, in order."""
        return self.links.select(_PAIR).join(impacts.filter(_RAISED), _PAIR, maintain_order="left")

    def matrix(self, value: str = "probability", group: object = None) -> pl.DataFrame:
        """Return a column of the impacts with a row for each given event and a null diagonal."""
        impacts, names = self.impacts, self.events["event"].to_list()
        check_choice(value, "impact column", tuple(impacts.columns[2:]))
        if group is not None:
            if self.group_impacts is None:
                raise LlaError("This result has no groups. Pass by= to get them.")
            groups = tuple(self.group_impacts["group"].unique(maintain_order=True))
            impacts = self.group_impacts.filter(group=check_choice(str(group), "group", groups))
        off_diagonal = ~np.eye(len(names), dtype=bool)
        place = np.where(off_diagonal, off_diagonal.cumsum().reshape(off_diagonal.shape) - 1, -1)
        values = impacts[value].extend_constant(None, 1)
        columns = [pl.Series(names), *(values.gather(each) for each in place.T)]
        return pl.DataFrame(dict(zip(unique_names(["given", *names]), columns, strict=True)))

    def ideas(self, given: str, event: str | None = None) -> pl.DataFrame:
        """Return the ideas behind a cell, or those of one event, by their lower ``score``."""
        names = self.events["event"].to_list()
        wanted = {names[find_event(names, each)] for each in (given, event) if each is not None}
        cells = self.assignments.filter(pl.col("event").is_in(wanted))
        if self.mentions is not None and len(wanted) > 1:
            own = pl.col("event") == names[find_event(names, given)]
            others = self.mentions.filter(pl.col("event").is_in(wanted), ~own)
            cells = pl.concat([cells.filter(own), others], how="diagonal")
        held = cells.filter(pl.len().over("id") == len(wanted)).group_by("id", maintain_order=True)
        ideas = held.agg(pl.col("score").min(), pl.col("known").first())
        shown = self.texts.join(ideas, "id", maintain_order="left")
        return shown.sort("score", descending=True, maintain_order=True)

    def against(self, reference: Any) -> ImpactAccuracy:
        """Judge the strong impacts by another result, or by a matrix in a frame or a file."""
        if isinstance(reference, CrossImpact):
            reference = reference.impacts.with_columns(pl.col("probability").fill_null(0))
        names = self.events["event"].to_list()
        return _score_impacts(self.impacts, names, reference, self.threshold)

    def tables(self) -> dict[str, pl.DataFrame]:
        main = {"impacts": self.impacts, "events": self.events, "assignments": self.assignments}
        further = {
            "impact_matrix": self.matrix(),
            "mentions": self.mentions,
            "theme_events": self.theme_events,
            "rank_curve": self.rank_curve,
            "group_impacts": self.group_impacts,
            "impact_differences": self.differences,
            "to_label": self.to_label if self.labelled < self.labels_needed else None,
        }
        return main | {
            name: each for name, each in further.items() if each is not None and len(each)
        }

    def summary(self) -> list[str]:
        return [*_basis(self), *_links(self), *_gaps(self.theme_events), *_differences(self)]

    def advice(self) -> list[str]:
        label = (
            f"For surer figures, label the {counted(len(self.to_label), 'random row')} in "
            "a copy of to_label.csv (to_label), and pass them as --known / known=."
        )
        wanted = (
            self.labelled < self.labels_needed and self.mentions is None and len(self.to_label) > 0
        )
        return [*[label] * wanted, *self.notes]


def ordered_pairs(names: Sequence[str]) -> tuple[tuple[Ints, Ints], dict[str, pl.Series]]:
    """Return the cells off the diagonal, and their ``given`` and ``event`` columns."""
    given, event = np.nonzero(~np.eye(len(names), dtype=bool))
    labels = pl.Series(names, dtype=pl.String)
    return (given, event), {"given": labels.gather(given), "event": labels.gather(event)}


def impact_table(
    counts: Counts, p_values: Floats, names: Sequence[str], threshold: float
) -> pl.DataFrame:
    """Return a row for each ordered pair, with lift = P(B | A) / P(B)."""
    cells, columns = ordered_pairs(names)
    ideas, impacts = counts.ideas, counts.impacts
    # These keep a NaN, and keep a rounded count inside its interval.
    low = np.minimum(counts.low.round(_DIGITS), impacts)
    high = np.maximum(counts.high.round(_DIGITS), impacts)
    matrices = {
        "probability": impacts,
        "low": low,
        "high": high,
        "lift": counts.lift,
        "both": counts.both,
        "given_ideas": np.broadcast_to(ideas[:, None], impacts.shape),
        "event_ideas": np.broadcast_to(ideas, impacts.shape),
        "strong": impacts > threshold,
        "p_value": p_values,
        "significant": p_values < LEVEL,
    }
    return pl.DataFrame(columns | {k: each[cells] for k, each in matrices.items()}).fill_nan(None)


def event_table(counts: Counts, names: Sequence[str], impacts: pl.DataFrame) -> pl.DataFrame:
    """Return P(A), and each event's impacts summed by row and by column.

    ``outgoing`` and ``incoming`` sum P(B | A). ``influence`` and ``dependence`` sum
    P(B | A) − P(B) over the raised pairs alone, so that size by itself earns nothing.
    """
    cells, _ = ordered_pairs(names)
    share = counts.weighted.diagonal() / (counts.weight or 1)
    plain, excess = np.zeros((2, *counts.both.shape))
    plain[cells] = np.nan_to_num(counts.impacts[cells])
    excess[cells] = np.where(impacts.select(_RAISED).to_series(), (plain - counts.usual)[cells], 0)
    present = counts.ideas > 0
    influence, dependence = excess.sum(axis=1), excess.sum(axis=0)
    quadrant = 2 * _above_mean(influence, present) + _above_mean(dependence, present)
    measures = pl.DataFrame(
        {
            "probability": share,
            "outgoing": plain.sum(axis=1),
            "incoming": plain.sum(axis=0),
            "influence": influence,
            "dependence": dependence,
            "quadrant": pl.Series(_QUADRANTS).gather(quadrant),
        }
    )
    return pl.DataFrame({"event": pl.Series(names, dtype=pl.String), "ideas": counts.ideas}).hstack(
        measures.select(pl.when(pl.Series(present)).then(pl.all()).name.keep())
    )


def assignment_table(
    scores: csr_array, ids: pl.Series, names: Sequence[str], known: Flags
) -> pl.DataFrame:
    """Return a row for each idea and event, in the ideas' order and with the best event first."""
    cells = scores.tocoo()
    table = pl.DataFrame({"row": cells.row, "column": cells.col, "score": cells.data})
    table = table.filter(pl.col("score") > 0).sort("row", -pl.col("score"), "column")
    return pl.DataFrame(
        {
            "id": ids.gather(table["row"]),
            "event": pl.Series(names, dtype=pl.String).gather(table["column"]),
            "score": table["score"],
            "known": known[table["row"].to_numpy()],
        }
    )


def _above_mean(values: Floats, present: Flags) -> Flags:
    mean = values.sum() / max(present.sum(), 1)
    return (values > 0) & (values.round(_DIGITS) >= mean.round(_DIGITS))


def map_themes(analysis: Analysis, scores: csr_array, names: Sequence[str]) -> pl.DataFrame:
    """Return the links between themes and events, with the words that mark their shared ideas.

    A theme in which most ideas have no event gets a row without one, and so does the reverse.
    """
    themes, none = analysis.themes, len(names)
    theme = positions_in(analysis.ideas["theme"], themes["theme"])
    held = binary(scores)
    cells = hstack([held, csr_array((np.diff(held.indptr) == 0)[:, None])], "coo")
    rows, events = (each[theme[cells.row] >= 0] for each in (cells.row, cells.col))
    keys = theme[rows] * (none + 1) + events
    shared = np.bincount(keys, minlength=len(themes) * (none + 1)).reshape(-1, none + 1)
    weights, sizes = analysis.weights, held.sum(axis=0)
    weighted = round_sums(np.bincount(keys, weights[rows], shared.size)).reshape(shared.shape)
    of_theme = ratio(
        weighted, round_sums(np.bincount(theme + 1, weights, len(themes) + 1))[1:, None]
    )
    of_event = ratio(weighted, np.concatenate([round_sums(weights @ held), [0]]))

    linked = np.fmax(of_theme, of_event) >= _LINK_SHARE
    linked[:, none] = of_theme[:, none] > 0.5
    linked[np.arange(len(themes)), shared[:, :none].argmax(axis=1)] |= ~linked.any(axis=1)
    linked[:, :none] |= shared[:, :none] == shared[:, :none].max(axis=0, initial=0)
    linked &= shared > 0
    at, event = np.nonzero(linked)
    link = np.where(linked.ravel(), linked.cumsum() - 1, -1)[keys]
    table = {
        "theme": themes["theme"].gather(at),
        "theme_label": themes["label"].gather(at),
        "event": pl.Series([*names, None], dtype=pl.String).gather(event),
        "status": np.where(event == none, "uncovered", "linked"),
        "ideas": shared[linked],
        "share_of_theme": of_theme[linked],
        "share_of_event": of_event[linked],
        "words": _link_words(analysis, link[link >= 0], rows[link >= 0], len(at)),
    }
    links = pl.DataFrame(table, _THEME_MAP).fill_nan(None)
    unwritten = [
        {"event": names[j], "status": "unwritten", "ideas": 0} for j in (sizes == 0).nonzero()[0]
    ]
    links = links.sort("theme", -pl.col("ideas"), maintain_order=True)
    return pl.concat([links, pl.DataFrame(unwritten, links.schema)])


def _link_words(analysis: Analysis, links: Ints, rows: Ints, count: int) -> list[list[str]]:
    """Rank each link's words by c·ln(share in the link / share overall). Copies count once."""
    corpus = analysis.corpus
    words = corpus.distinct_words.counts
    members = csr_array(
        (np.ones(len(rows)), (links, corpus.distinct_index[rows])), (count, words.shape[0])
    )
    members.data[:] = 1
    uses = members @ binary(words)
    uses.sort_indices()
    best = []
    for link, size in enumerate(np.diff(members.indptr)):
        span = slice(*uses.indptr[link : link + 2])
        word, ideas = uses.indices[span], uses.data[span]
        score = ideas * np.log(ideas / size * (words.shape[0] + 1) / corpus.word_ideas[word])
        top = word[np.argsort(-score, kind="stable")[:_LINK_WORDS]]
        best.append(corpus.tokens.spellings.gather(top).to_list())
    return best


def _score_impacts(
    impacts: pl.DataFrame, names: list[str], reference: Any, threshold: float
) -> ImpactAccuracy:
    """Compare the cells that the reference fills. An impact without a probability is not strong."""
    with about("In the reference"):
        theirs = _read_reference(read_table(reference), names)
    cells = impacts.join(theirs, _PAIR, maintain_order="left")
    if cells.is_empty():
        raise LlaError("The reference has no value for two different events. Fill in its cells.")
    ours, truth = pl.col("strong"), pl.col("reference") > threshold
    outcome = (
        pl.when(ours & truth)
        .then(pl.lit("hit"))
        .when(ours)
        .then(pl.lit("false alarm"))
        .when(truth)
        .then(pl.lit("miss"))
        .otherwise(pl.lit("neither"))
    )
    cells = cells.select(*_PAIR, "probability", "reference", outcome=outcome)
    tallies = (int((cells["outcome"] == each).sum()) for each in ("hit", "false alarm", "miss"))
    return ImpactAccuracy(cells, *tallies)


def _read_reference(table: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Read a list of cells, or a matrix with the given event in its first column."""
    wanted = [("given",), ("event",), ("probability", "impact", "strong")]
    columns = [first_column(table, each) for each in wanted]
    if None in columns:
        if table.width < 2:
            raise LlaError("There is no matrix. Give the columns given, event and probability.")
        texts = pl.DataFrame([as_text(each).alias(str(j)) for j, each in enumerate(table)])
        headers = {str(j): name for j, name in enumerate(table.columns)}
        table = texts.unpivot(index="0").with_columns(pl.col("variable").replace(headers))
    else:
        table = table.select(columns)
    given, event, value = table.get_columns()
    cells = pl.DataFrame(
        {
            "given": _spelled(given, names),
            "event": _spelled(event, names),
            "reference": as_numbers(value),
        }
    ).filter(pl.col("given") != pl.col("event"), pl.col("reference").is_not_null())
    for fault, remedy in (
        (~pl.col("reference").is_between(0, 1), "is not from 0 to 1. Give a probability"),
        (pl.struct(_PAIR).is_duplicated(), "is given twice. Keep one"),
    ):
        for first, second, _ in cells.filter(fault).head(1).rows():
            raise LlaError(f"The impact of {quoted(first)} on {quoted(second)} {remedy}.")
    return cells


def _spelled(cells: pl.Series, names: list[str]) -> pl.Series:
    texts = as_text(cells).fill_null("")
    spelled = {each: names[find_event(names, each)] for each in texts.unique(maintain_order=True)}
    return texts.replace(spelled)


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _basis(result: CrossImpact) -> list[str]:
    placed = f"{result.assignments['id'].n_unique():,} of {counted(result.total, 'idea')}"
    if result.mentions is not None:
        return [
            f"The events are the themes. {placed} are in one, and "
            f"{result.mentions['id'].n_unique():,} also touch on another, to judge by their words.",
            "These figures are exploratory: similar wording can raise an overlap.",
        ]
    lines = [f"{placed} belong to at least one of {counted(len(result.events), 'event')}."]
    if 0 < result.labelled < result.total:
        lines.append(
            f"The events of {counted(result.labelled, 'idea')} were given. The others are placed "
            "by their words, which misses some and misplaces others."
        )
    if result.exploratory:
        basis = "few ideas were" if result.labelled else "no idea was"
        lines.append(
            f"These figures are exploratory: {basis} placed by a reader, so sizes may be far off, "
            "and similar wording can raise an overlap."
        )
    return lines


def _links(result: CrossImpact) -> list[str]:
    impacts = result.assigned
    if impacts.is_empty():
        return ["There is only one event, and it takes two to come up together."]
    links = result.links_in(impacts)
    pairs = len({frozenset(pair) for pair in links["given", "event"].rows()})
    checked, evidence = result.labelled == result.total, "words that are separate for the two"
    if result.labelled:
        evidence = f"the labels, or by {evidence}"
    lines = [
        f"Of {counted(len(impacts) // 2, 'pair')} of events, {pairs or 'none'} "
        f"come{'s' * (pairs <= 1)} up together more often than chance explains"
        f"{'' if checked else f', to judge by {evidence}'}. "
        "This shows what people write about together, not what causes what."
    ]
    for link in links.head(_HEADLINES).iter_rows(named=True):
        also, peers = "are also on", "all ideas"
        if result.mentions is not None:
            also, peers = "also touch on", "all ideas outside that theme"
        line = (
            f"Of {counted(link['given_ideas'], 'idea')} on {quoted(link['given'])}, "
            f"{link['both']:,} {also} {quoted(link['event'])}: {link['probability']:.0%}"
            f"{' (weighted)' * result.weighted}, "
            f"against {link['probability'] / link['lift']:.1%} of {peers}."
        )
        if result.estimated:
            whole = result.impacts.filter(given=link["given"], event=link["event"])
            line += (
                f" Allowing for misplaced ideas, the estimate is {link['estimate']:.0%}, "
                f"against {link['estimate'] / whole['lift'].item():.1%}."
            )
        lines.append(line)
    strong = impacts.filter("strong")
    if doubtful := len(strong.remove(_RAISED)):
        lines.append(
            f"In {counted(len(strong), 'case')}, over {result.threshold:.0%} of one event's ideas "
            f"are also on another. {'Size or chance' if checked else 'Size, chance or wording'} "
            f"can explain {doubtful:,} of them, which thus show no link."
        )
    return lines


def _gaps(theme_events: pl.DataFrame) -> list[str]:
    uncovered = theme_events.filter(status="uncovered")["theme_label"].to_list()
    unwritten = theme_events.filter(status="unwritten")["event"].to_list()
    lines = []
    if uncovered:
        lines.append(f"Themes in which most ideas have no event: {listed(uncovered, 3)}.")
    if unwritten:
        lines.append(f"No idea was found for {listed(unwritten)}.")
    return lines


def _differences(result: CrossImpact) -> list[str]:
    if result.differences is None:
        return []
    real, about = result.differences.filter("significant"), "an estimated " * result.estimated
    if real.is_empty():
        return ["In which events go together, the groups differ by no more than chance explains."]
    return [
        f"The groups differ in {counted(len(real), 'impact')}.",
        *(
            f"Ideas on {quoted(cell['given'])} are also on {quoted(cell['event'])} in "
            f"{about}{cell['probability']:.0%} of cases{' (weighted)' * result.weighted} for "
            f"{quoted(cell['group'])}, and in "
            f"{cell['other_probability']:.0%} for {quoted(cell['other'])}."
            for cell in real.head(_HEADLINES).iter_rows(named=True)
        ),
    ]
