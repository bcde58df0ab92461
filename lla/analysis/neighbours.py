"""The ideas nearest to one idea or text, found on demand in one pass over the corpus."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.options import check_count
from lla.errors import LlaError
from lla.text import tokenize
from lla.text.vectors import word_vectors

if TYPE_CHECKING:
    from lla.analysis.result import Analysis


def similar_ideas(analysis: "Analysis", text: str, size: int) -> pl.DataFrame:
    """Return the ideas most like a new text."""
    if not isinstance(text, str):
        raise LlaError("similar() takes one text. For many, use lla.score.")
    counts = tokenize([text], analysis.model.reading).words.counts
    return nearest_ideas(analysis, counts, check_count(size, "size"))


def nearest_ideas(
    analysis: "Analysis", counts: csr_array, size: int, outside: int = -1
) -> pl.DataFrame:
    """Return the ideas nearest to one row of word counts, but none that ``outside`` leads."""
    crowd = analysis.crowd
    known = len(crowd.idf)
    # A word that the corpus lacks weighs as much as its rarest, and matches nothing.
    idf = np.pad(crowd.idf, (0, max(counts.shape[1] - known, 0)), "maximum")
    query = np.zeros(len(idf))
    query[counts.indices] = word_vectors(counts, idf).data
    cosine = (crowd.vectors @ query[:known]).round(9)
    leader = crowd.leader[crowd.voters]
    found = np.flatnonzero((cosine > 0) & (leader == crowd.voters) & (leader != outside))
    best = found[np.argsort(-cosine[found], kind="stable")[:size]]
    ideas = analysis.ideas
    leaders = ideas.select(pl.coalesce("duplicate_of", "id").gather(crowd.voters[best]).alias("id"))
    shown = ideas.select("id", "text", "rank", "theme", "theme_label", "copies")
    return leaders.with_columns(similarity=cosine[best]).join(shown, "id", maintain_order="left")
