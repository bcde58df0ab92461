"""Which ideas the page holds, when it cannot hold them all."""

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.analysis.scoring import pair_keys
from lla.text.ragged import Ints, look_up, rows_of

# With these the page stays well under 25 MB, which mail servers commonly accept.
MOST_IDEAS = 30_000
MOST_TEXT_BYTES = 14_000_000
# Of a longer text the page holds the start.
MOST_CHARACTERS = 20_000
# So that sorting by a score starts with its true best.
_BEST_BY_SCORE = 100
_BEST_BY_PHRASE = 3
_SCORES = ("authority", "expertise", "novelty", "value")


def held_rows(analysis: Analysis, named: list[str], phrases: pl.Series) -> Ints:
    """Return the rows for the page, best rank first.

    First come the ideas that are ``named``, the best by each score and the best with each of the
    ``phrases``. Then each theme gives its best in proportion to its size, and copies come last.
    """
    ideas = analysis.ideas
    order = np.argsort(-analysis.merit, kind="stable")
    if "overall_rank" in ideas.columns:
        order = order[np.argsort(ideas["rank"].to_numpy()[order], kind="stable")]
    order = order[ideas["set_aside"].is_null().to_numpy()[order]]
    sizes = np.minimum(ideas["text"].str.len_bytes().to_numpy()[order], 4 * MOST_CHARACTERS)
    if len(order) <= MOST_IDEAS and sizes.sum() <= MOST_TEXT_BYTES:
        return order

    theme = analysis.theme_index[order] + 1
    place = pl.DataFrame({"theme": theme}).select(pl.int_range(pl.len()).over("theme"))
    turn = place.to_series().to_numpy() / np.bincount(theme)[theme]
    turn += ideas["duplicate_of"].is_not_null().to_numpy()[order]
    turn[:_BEST_BY_SCORE] = -1
    for score in _SCORES:
        values = -ideas[score].to_numpy()[order]
        turn[np.argpartition(values, min(_BEST_BY_SCORE, len(order) - 1))[:_BEST_BY_SCORE]] = -1
    turn[_first_holders(analysis, order, phrases)] = -1
    wanted = pl.Series(named, dtype=pl.String)
    turn[ideas["id"].is_in(wanted.implode()).to_numpy()[order]] = -2
    chosen = np.argsort(turn, kind="stable")[:MOST_IDEAS]
    return order[np.sort(chosen[np.cumsum(sizes[chosen]) <= MOST_TEXT_BYTES])]


def _first_holders(analysis: Analysis, order: Ints, phrases: pl.Series) -> Ints:
    """Return the places in ``order`` of the first few ideas with each phrase's pair."""
    parsed = analysis.crowd.parsed
    words = parsed.tokens.spellings.to_frame("name").with_row_index("word")
    wanted = (
        analysis.pairs.filter(pl.col("phrase").is_in(phrases.implode()))
        .join(words.select(first="name", a="word"), "first")
        .join(words.select(second="name", b="word"), "second")
    )
    keys = wanted["a"].to_numpy().astype(np.int64) << 32 | wanted["b"].to_numpy()
    pairs = look_up(pair_keys(parsed.pairs), keys)
    holders = parsed.pairs.held[:, pairs[pairs >= 0]][order].tocsc()
    turn = np.arange(holders.nnz) - holders.indptr[rows_of(holders.indptr)]
    return holders.indices[turn < _BEST_BY_PHRASE]
