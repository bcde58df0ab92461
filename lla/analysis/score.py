"""Place and rank new rows against a fitted analysis, on its scale.

A copy of a fitted idea gets that idea's results. Any other row is scored by the model, and no new
row changes the result of another.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.documents import split_dataset
from lla.analysis.linkage import withdraw_again, withdrawals
from lla.analysis.model import place, score_rows
from lla.analysis.options import carried_names, read_rows
from lla.analysis.tables import copy_groups, idea_table, round_numbers
from lla.arrays import Floats, Ints
from lla.game.model import Rewards
from lla.io.dataset import Dataset
from lla.io.table import match_column
from lla.text.attributes import feature_lists
from lla.text.copies import MANY, count_wordings, has_negation
from lla.text.corpus import Corpus


def score_table(analysis: Analysis, dataset: Dataset) -> pl.DataFrame:
    """Return the ``ideas`` table of new rows that have been read."""
    dataset, _ = withdraw_again(dataset, analysis, withdrawals(analysis), ask=False)
    if analysis.options.passages:
        dataset = split_dataset(dataset, analysis.model.preprocessor)
    rows, corpus, scores, original = score_dataset(analysis, dataset)
    copies, fitted = np.flatnonzero(original >= 0), analysis.ideas[original[original >= 0]]
    groups = copy_groups(rows["id"], corpus.representative)
    groups["duplicate_of"].scatter(copies, fitted["duplicate_of"].fill_null(fitted["id"]))
    groups["copies"].scatter(copies, fitted["copies"])
    return idea_table(rows, scores, **groups, **_ranks(analysis, dataset, rows, scores))


def score_dataset(
    analysis: Analysis, dataset: Dataset
) -> tuple[pl.DataFrame, Corpus, pl.DataFrame, Ints]:
    """Return the rows, their words, their scores, and the fitted row that each copies, or -1."""
    model, options = analysis.model, analysis.options
    features = feature_lists(options.attributes, dataset, options.date_order)
    # Every row is distinct, so that no new row changes the result of another.
    rows, corpus = read_rows(dataset, model.preprocessor, features, copies_vote=True)
    original = _originals(analysis, dataset.texts, corpus)
    if (known := analysis.embeddings) is not None:
        # A copy takes its original's scores, so only the other rows need the model.
        texts = corpus.own_texts(np.arange(len(corpus)))
        new = known.of_texts(texts.set(pl.Series(~corpus.active | (original >= 0)), ""))
        corpus = corpus.embedded(new or replace(known, place=np.full(len(corpus), -1)))
    theme, confidence = place(model, corpus)
    scores = score_rows(model, corpus, theme, confidence, _rewards(analysis, corpus, original))
    original = _own_rows(analysis, dataset, original)
    copied = original[original >= 0]
    if len(copied):
        fitted = analysis.ideas[copied].with_columns(merit=analysis.merit[copied])
        order = np.arange(len(scores))
        order[original >= 0] = len(scores) + np.arange(len(copied))
        scores = pl.concat([scores, fitted.select(scores.columns)])[order]
    return rows, corpus, scores, original


def _own_rows(analysis: Analysis, dataset: Dataset, original: Ints) -> Ints:
    """Prefer a row's own fitted self to an equal text, which may be marked or placed otherwise."""
    rows = np.flatnonzero(original >= 0)
    if (analysis.learning is None and analysis.log.ids("apart").is_empty()) or len(rows) == 0:
        return original
    fitted = analysis.ideas.with_row_index("row").filter(pl.col("set_aside").is_null())
    asked = pl.DataFrame({"id": dataset.ids, "text": dataset.texts})
    found = asked.join(fitted["id", "text", "row"], ["id", "text"], "left", maintain_order="left")
    own = found["row"].cast(pl.Int64).fill_null(-1).to_numpy()
    return np.where((original >= 0) & (own >= 0), own, original)


def _originals(analysis: Analysis, texts: pl.Series, corpus: Corpus) -> Ints:
    """Find each row's fitted copy: the same text, or else one that says the same."""
    known = analysis.corpus
    old, new = known.copy_index.whole, known.copy_index.originals(corpus.signatures)
    rows = np.flatnonzero(np.isin(old, new[corpus.active]) & (known.representative >= 0))
    original = np.full(len(new), -1)
    if len(rows):
        fitted = pl.DataFrame(
            {"row": rows, "signature": old[rows], "text": known.texts.gather(rows)}
        ).sort("text", analysis.ideas["id"].gather(rows))
        asked = pl.DataFrame({"signature": new, "text": texts})
        for key in (["signature"], ["signature", "text"]):
            first = fitted.unique(key, keep="first")
            found = asked.join(first, key, "left", maintain_order="left")["row"].fill_null(-1)
            original = np.where(corpus.active & (found.to_numpy() >= 0), found.to_numpy(), original)
    return original


def _rewards(analysis: Analysis, corpus: Corpus, original: Ints) -> Rewards:
    """Score each row as one more wording of the fitted idea that it is much like, if any."""
    known, game = analysis.corpus, analysis.model.game
    # Records that share most of their attributes are not the same text.
    if analysis.options.attributes or analysis.model.method.copies_vote:
        return game.reward(corpus, None)
    negated = has_negation(corpus.tokens, corpus.clauses)
    asked = np.flatnonzero(corpus.active & (original < 0))
    near = known.copy_index.nearest(corpus.words.counts, negated, asked)
    rows = np.flatnonzero(near >= 0)
    votes, leading = np.zeros(len(corpus)), np.full(len(corpus), np.nan)
    if len(rows):
        cast = np.zeros(len(known.representative))
        cast[known.distinct_rows] = analysis.votes
        representative = known.near_representative[known.distinct_rows[near[rows]]]
        votes[rows] = cast[representative]
        many = (
            count_wordings(known.representative, known.near_representative)[representative] + 1
            >= MANY
        )
        leading[rows[many]] = analysis.ideas["mixed_value"].gather(representative[many]).to_numpy()
    return game.limit(game.reward_rows(corpus, votes), leading)


def _ranks(
    analysis: Analysis, dataset: Dataset, rows: pl.DataFrame, scores: pl.DataFrame
) -> dict[str, pl.Series]:
    """Rank each row in its round, if the analysis has that round, and else among all ideas."""
    merit, within = scores["merit"].to_numpy(), analysis.options.within
    last = analysis.idea_count + 1
    overall = _places(
        analysis.merit, analysis.ideas["overall_rank" if within else "rank"], last, merit
    )
    if within is None or analysis.rounds is None:
        return {"rank": pl.Series(overall)}
    inside = overall.copy()
    if name := match_column(dataset.columns.columns, within):
        both = [analysis.column(within), rows[carried_names(dataset.columns.columns)[name]]]
        fitted, new = np.split(
            round_numbers(pl.concat([each.cast(pl.String) for each in both])), [len(analysis.merit)]
        )
        for number in np.intersect1d(fitted, new):
            at = (new == number) & np.isfinite(merit)
            rivals = (fitted == number) & np.isfinite(analysis.merit)
            ranks = analysis.ideas["rank"].filter(rivals)
            inside[at] = _places(analysis.merit[rivals], ranks, len(ranks) + 1, merit[at])
    return {"rank": pl.Series(inside), "overall_rank": pl.Series(overall)}


def _places(fitted: Floats, ranks: pl.Series, last: int, merit: Floats) -> Ints:
    """Return the rank of the best fitted idea that is no better. A sample of them serves too."""
    order = np.append(np.sort(ranks.to_numpy()), last)
    return order[len(fitted) - np.searchsorted(np.sort(fitted), merit, "right")]
