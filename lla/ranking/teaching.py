"""`learn`: rank every idea from a jury's judgements of some."""

from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from lla.analysis import Analysis
from lla.analysis.assembly import with_learned_order
from lla.analysis.learned.result import Learning
from lla.analysis.result import check_analysis
from lla.analysis.scoring import default_merit
from lla.errors import LlaError
from lla.io.messages import counted
from lla.ranking.advice import judge_next, telling_words
from lla.ranking.concordance import Bootstrap, spearman
from lla.ranking.judges import convene
from lla.ranking.places import places_of
from lla.ranking.sample import Sample, read_numbers, sample_of
from lla.ranking.training import FOLDS, train
from lla.text.ragged import Ints, run_starts
from lla.text.vectors import Floats

# Too small to pass an unjudged idea, and large enough to part two equal merits.
_NUDGE = 1e-13
# The limit on BLAS threads is process-wide, so two fits must not set and restore it at once.
_FITTING = Lock()


def learn(analysis: Analysis, judged: Any = None) -> Analysis:
    """Return an analysis whose ``rank`` follows the judgements, with the evidence in ``learning``.

    ``judged`` is a column, a column for each judge, or one number or None a row. Higher is better.
    Without it, the marks that the analysis has are used, such as those of a previous one.
    The judged ideas keep the jury's order among themselves. See docs/ranking.md.

    >>> import lla
    >>> analysis = lla.analyze(["More bike lanes", "Safer bike lanes near schools", "Plant trees"])
    >>> learn(analysis, [2, 1, 5]).ideas["rank"].to_list()
    [2, 3, 1]
    """
    check_analysis(analysis)
    columns = _kept_marks(analysis) if judged is None else read_numbers(analysis, judged, "judged")
    panel = convene(analysis, columns)
    parsed, judgement = analysis.crowd.parsed, panel.judgement
    default = default_merit(analysis.ideas, parsed.active, analysis.options.paper)
    sample = sample_of(analysis, judgement)
    # BLAS rounds a sum by how it is split among threads, and conjugate gradients magnify that.
    with _FITTING, threadpool_limits(1, user_api="blas"):
        training = train(analysis, default, sample, judgement)
    merit, blind = training.merit.copy(), training.merit.copy()
    blind[training.sample.rows] = training.blind_merit.round(9)
    merit[sample.rows] = in_jury_order(merit[sample.rows], judgement[sample.rows], sample.rounds)

    remarks, log = list(panel.remarks), analysis.log
    if judged is None:
        remarks.append("Its marks are those kept from before. To read new ones, name them again.")
    else:
        ids = analysis.ideas["id"]
        tables = [
            pl.DataFrame({"id": ids, "judge": judge, "mark": marks}).drop_nans("mark")
            for judge, marks in columns.items()
        ]
        log = log.with_marks(pl.concat(tables), ids.filter(analysis.ideas["set_aside"].is_null()))
    if not training.target.any():
        where = "" if analysis.rounds is None else " inside a round"
        remarks.append(f"No two judgements differ{where}, so nothing could be learned from them.")
    if len(training.sample) < len(sample):
        remarks.append(f"It was learned from {counted(len(training.sample), 'idea')} of them.")
    orders = {"learned": blind, "default": default, "word_count": parsed.tokens.lengths}
    taught = with_learned_order(analysis, training.weights, merit)
    learning = Learning(
        validation=_validate(orders, judgement, sample, analysis.options.seed),
        words=telling_words(analysis, training),
        judges=panel.judges,
        disagreements=panel.disagreements,
        suggestions=judge_next(taught, training, ~np.isnan(judgement)),
        trust=training.trust,
        judgement=judgement,
        blind_merit=blind,
        remarks=tuple(remarks),
    )
    return replace(taught, learning=learning, log=log)


def _kept_marks(analysis: Analysis) -> dict[str, Floats]:
    """Return each judge's usable marks by row, with NaN for none."""
    marks, ids = analysis.marks.filter("usable"), analysis.ideas.select("id")
    if marks.is_empty():
        raise LlaError("This analysis has no marks to learn from. Name their column with judged=.")
    return {
        str(judge): ids.join(own, "id", "left", maintain_order="left")["mark"].to_numpy()
        for (judge,), own in marks.group_by("judge", maintain_order=True)
    }


def in_jury_order(merit: Floats, judgement: Floats, rounds: Ints) -> Floats:
    """Deal each round's merits out again by judgement. The merit orders equal judgements.

    >>> in_jury_order(np.array([3.0, 2.0, 1.0]), np.array([0, 1, 1]), np.zeros(3, int)).round()
    array([1., 3., 2.])
    """
    order = np.lexsort((merit, judgement, rounds))
    dealt = merit[np.lexsort((merit, rounds))]
    new_round = run_starts(rounds[order])
    new = new_round | run_starts(judgement[order]) | run_starts(merit[order])
    level = np.cumsum(new) - 1
    dealt = dealt[new]
    # Levels that were dealt equal merits must still rise.
    rising = run_starts(dealt) | new_round[new]
    repeats = np.arange(len(dealt)) - np.flatnonzero(rising)[np.cumsum(rising) - 1]
    result = np.empty(len(merit))
    result[order] = (dealt + _NUDGE * repeats)[level]
    return result


def _validate(orders: dict[str, Any], judgement: Floats, sample: Sample, seed: int) -> pl.DataFrame:
    """Correlate each order with the judgements, if every fold has two ideas to compare."""
    sample = sample.take(places_of(judgement[sample.rows], sample.rounds).varied)
    figures = np.full((len(orders), 3), np.nan)
    if sample.groups.max(initial=0) + 1 >= 2 * FOLDS:
        boot, jury = Bootstrap(sample, seed), places_of(judgement[sample.rows], sample.rounds)
        for row, order in zip(figures, orders.values(), strict=True):
            estimate = spearman(places_of(order[sample.rows], sample.rounds), jury, boot)
            row[:] = estimate.value, *estimate.interval()
    table = pl.DataFrame(figures, ["correlation", "low", "high"], orient="row").fill_nan(None)
    return table.insert_column(0, pl.Series("order", list(orders)))
