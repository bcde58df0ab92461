"""Rank word pairs by nltk's association measures."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lla.errors import LlaError
from lla.text.negation import find_clauses
from lla.text.pairs import extract_pairs
from lla.text.phrases import commonest_phrases
from lla.text.tokens import Tokens, tokenize

MEASURES = (
    "likelihood_ratio",
    "pmi",
    "chi_sq",
    "student_t",
    "dice",
    "jaccard",
    "poisson_stirling",
    "raw_freq",
)


def rank_pairs(
    texts: Tokens | pl.Series | Sequence[str], measure: str = "likelihood_ratio", *, least: int = 2
) -> pl.DataFrame:
    """Return the pairs used at least ``least`` times, most strongly associated first.

    The columns are ``first``, ``second``, ``phrase``, ``uses`` and ``score``. A score comes from
    the 2 × 2 table of all pair uses by their first word and their second.

    >>> texts = ["More bike lanes", "Wider bike lanes", "Cut the cost of living", "Cut fares"]
    >>> rank_pairs(texts, "dice").select("phrase", "uses", "score").row(0)
    ('bike lanes', 2, 1.0)
    """
    from nltk.metrics import BigramAssocMeasures

    if measure not in MEASURES:
        raise LlaError(f"Unknown measure {measure!r}. Use one of: {', '.join(MEASURES)}.")
    tokens = texts if isinstance(texts, Tokens) else tokenize(texts)
    clauses = find_clauses(tokens)
    pairs = extract_pairs(tokens, clauses)
    at = np.flatnonzero(pairs.starting >= 0)
    pair = pairs.starting[at]
    uses = np.bincount(pair, minlength=len(pairs))
    margins = [np.bincount(word, uses)[word].astype(int) for word in (pairs.first, pairs.second)]
    kept = uses >= least
    tables, which = np.unique(np.column_stack([uses, *margins])[kept], axis=0, return_inverse=True)
    score = getattr(BigramAssocMeasures, measure)
    # One extra use that is neither word keeps every margin of the table above zero.
    total = len(at) + (tables[:, 1:].max(initial=0) == len(at))
    scores = [score(both, (left, right), int(total)) for both, left, right in tables.tolist()]
    at = at[kept[pair]]
    table = {
        "first": tokens.spellings.gather(pairs.first[kept]),
        "second": tokens.spellings.gather(pairs.second[kept]),
        "phrase": commonest_phrases(tokens, clauses, at, at + 1, pairs.starting[at]),
        "uses": uses[kept],
        "score": np.array(scores, float)[which],
    }
    return pl.DataFrame(table).sort(-pl.col("score"), "first", "second")
