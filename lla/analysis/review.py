"""What an analyst needs to check an analysis: why ideas are in their themes, and doubtful copies.

Each table is made on demand. None changes the analysis; `edit` acts on what the analyst decides.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from lla.analysis.log import Log
from lla.analysis.model import Model
from lla.arrays import Floats, Ints, group_sums, indicator, ranks_within
from lla.graph.mixture import pair_votes
from lla.hashing import hash_strings
from lla.text.copies import near_misses
from lla.text.corpus import Corpus

# So many words explain an idea's place in the report too, and so many themes fit on a line.
_EVIDENCE, _ALTERNATIVES = 4, 3


def placement_table(model: Model, corpus: Corpus, theme: Ints, rows: Ints) -> pl.DataFrame:
    """Return the ``evidence`` for some rows' themes, and their ``alternatives``, best first.

    ``theme`` is each row's index. A word is evidence if the theme's other ideas use it at least as
    often as the rest do: (inside − 1) / size ≥ (ideas − inside + 1) / (all − size + 1).
    """
    counts, spellings = corpus.words.counts, corpus.tokens.spellings
    # A spelling can be a word of each of two languages, which a reader takes for one.
    names = spellings.gather(counts[rows].indices).unique().sort()
    words = spellings.is_in(names.implode()).arg_true().to_numpy()
    name = names.search_sorted(spellings.gather(words)).to_numpy().astype(int)
    held = (counts[:, words] @ indicator(name, len(names))).sign()
    cells, group = held[rows].sorted_indices().tocoo(), np.where(corpus.active, theme + 1, -1)
    users, column = group_sums(held, group, model.themes.count + 1), cells.col
    own, sizes = theme[rows][cells.row] + 1, np.bincount(group[corpus.active], minlength=1)
    users = users.toarray().astype(np.int64)
    inside, ideas = users[own, column], users.sum(axis=0)[column]
    size = np.maximum(sizes[own], 1)
    lift = (inside - 1) / size / ((ideas - inside + 1) / (sizes.sum() - size + 1))
    kept = np.flatnonzero((lift >= 1) & (own > 0) & (ranks_within(cells.row, lift) < _EVIDENCE))
    kept = kept[np.argsort(-lift[kept], kind="stable")]
    cited = {"word": names.gather(column[kept]), "inside": inside[kept], "ideas": ideas[kept]}

    scores, numbers = _theme_scores(model, corpus, rows), model.catalog["theme"].to_numpy()
    scores[(theme[rows, None] == np.arange(len(numbers))) | ~corpus.active[rows, None]] = -np.inf
    best = np.argsort(-scores, axis=1, kind="stable")[:, :_ALTERNATIVES]
    row, place = np.nonzero(np.isfinite(np.take_along_axis(scores, best, 1)))
    lists = {
        "evidence": _by_row(pl.DataFrame(cited).to_struct(), cells.row[kept], len(rows)),
        "alternatives": _by_row(pl.Series(numbers[best[row, place]]), row, len(rows)),
    }
    return pl.DataFrame(lists)


def _by_row(values: pl.Series, row: Ints, size: int) -> pl.Series:
    """Return a list of its values for each row, which may be empty."""
    owned = pl.DataFrame({"row": np.append(np.arange(size), row)}).with_columns(
        value=pl.concat([values.clear(size), values])
    )
    return owned.group_by("row", maintain_order=True).agg(pl.col("value").slice(1))["value"]


def _theme_scores(model: Model, corpus: Corpus, rows: Ints) -> Floats:
    """Return how well each row fits each theme, or −∞ where nothing ties it to that theme."""
    themes = model.themes
    if themes.by_pairs:
        pairs = replace(corpus.pairs, held=corpus.pairs.held[rows])
        votes = pair_votes(pairs, themes.word_theme).toarray()
        return np.where(votes > 0, votes, -np.inf)
    scores = np.empty((len(rows), themes.count))
    for block in themes.blocks(corpus.words.take(rows)):
        ties = themes.markers if themes.eligible is None else themes.eligible
        # An embedding is near some theme whatever the words are.
        tied = block.uses @ ties > 0 if block.cosine is None else block.cosine > 0
        scores[block.rows] = np.where(tied, block.scores, -np.inf)
    return scores


def copy_table(ideas: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Return the groups of copies, largest first.

    ``text`` is the commonest wording. ``likeness`` is the least Jaccard index between its words, as
    they were spelt, and those of another wording. ``key`` is a digest of the wordings.
    """
    group = corpus.representative
    rows = np.flatnonzero(corpus.active & (np.bincount(group + 1)[group + 1] > 1))
    id, words = pl.col("id"), pl.col("text").str.to_lowercase().str.extract_all(r"\w+")
    wordings = (
        ideas["id", "text"][rows]
        .with_columns(group=group[rows])
        .sort(id.str.len_bytes(), id)
        .group_by("group", "text", maintain_order=True)
        .agg(ids="id")
        .sort(pl.col("ids").list.len(), descending=True, maintain_order=True)
        .with_columns(words=words, at=pl.int_range(pl.len()))
    )
    words, first = pl.col("words"), pl.col("first")
    shared = words.list.set_intersection(first).list.len() / words.list.set_union(first).list.len()
    return (
        wordings.with_columns(first=words.gather(pl.first("at").over("group")))
        .with_columns(likeness=shared.fill_nan(1), key=hash_strings(wordings["text"]))
        .group_by("group", maintain_order=True)
        .agg(
            pl.col("text").first(),
            pl.col("ids").explode(),
            pl.col("likeness").min(),
            pl.col("key").sum().cast(pl.String),
            wordings=pl.len().cast(pl.Int64),
        )
        .with_columns(copies=pl.col("ids").list.len().cast(pl.Int64))
        .sort(-pl.col("copies"), "text", pl.col("ids").list.first())
        .select("text", "copies", "wordings", "likeness", "ids", "key")
    )


def near_miss_table(ideas: pl.DataFrame, corpus: Corpus, log: Log) -> pl.DataFrame:
    """Return pairs of ideas that are no copies, yet seem to say the same, longest first.

    They are found among the fit's near duplicates. Ideas that an analyst parted are left out.
    ``key`` is a digest of the two texts.
    """
    group, near, texts = corpus.representative, corpus.near_representative, ideas["text"]
    rows = corpus.distinct_rows[group[corpus.distinct_rows] == corpus.distinct_rows]
    rows = rows[np.bincount(near[rows], minlength=len(near))[near[rows]] > 1]
    rows = rows[~ideas["id"].is_in(log.ids("apart").implode()).to_numpy()[rows]]
    sent = np.bincount(group[corpus.active], minlength=len(group))
    rows = rows[np.argsort(-sent[rows], kind="stable")]
    first, second = near_misses(corpus.tokens, corpus.clauses, corpus.texts, rows)
    # People seldom hit on the same long text by chance.
    order = np.argsort(-np.diff(corpus.words.offsets)[first], kind="stable")
    first, second = first[order], second[order]
    table = {
        "id": ideas["id"].gather(first),
        "text": texts.gather(first),
        "copies": sent[first],
        "other_id": ideas["id"].gather(second),
        "other_text": texts.gather(second),
        "other_copies": sent[second],
        "key": pl.Series(hash_strings(texts.gather(first)) + hash_strings(texts.gather(second))),
    }
    return pl.DataFrame(table).cast({"key": pl.String})
